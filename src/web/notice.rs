//! What the next page says of the change that led to it. It travels in a cookie, and so holds no text.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Notice {
    Saved,
    Replayed,
    Tested,
    Stopped,
    Resumed,
    Deleted,
    Revoked,
    Removed,
    PasswordSet,
    NothingTicked,
    FailedInPause { count: i64 },
    ReplayedSome { done: i64, left_out: i64 },
    CancelledSome { done: i64, left_out: i64 },
}

impl Notice {
    pub fn is_warning(self) -> bool {
        match self {
            Self::ReplayedSome { left_out, .. } | Self::CancelledSome { left_out, .. } => left_out > 0,
            other => matches!(other, Self::NothingTicked | Self::FailedInPause { .. }),
        }
    }
}
