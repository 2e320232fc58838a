//! Which state of the operator's dialects and event types is meant.

/// Each change to them raises it. It is 0 until the first, and then the microsecond of the latest,
/// because a counter would give a lost commit's number to another change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Revision(i64);

impl Revision {
    /// This is later than any other.
    pub const NEWEST: Self = Self(i64::MAX);
}
