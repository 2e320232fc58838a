//! What the next page says of the change that led to it. Only its name travels, in a cookie.

use super::view::View;

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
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
}

impl Notice {
    pub fn text(self, v: &View) -> &'static str {
        match self {
            Self::Saved => v.t("Saved."),
            Self::Replayed => v.t("Replayed. The new attempt appears below as soon as it ends."),
            Self::Tested => v.t("A test event is on its way. The result appears below."),
            Self::Stopped => v.t("Stopped. What was already done stays done."),
            Self::Resumed => v.t("Sending has resumed."),
            Self::Deleted => v.t("The webhook was deleted. Its history stays."),
            Self::Revoked => v.t("Revoked. It no longer works."),
            Self::Removed => v.t("The user was removed and signed out."),
            Self::PasswordSet => v.t("Your password is set. Sign in with it."),
        }
    }
}
