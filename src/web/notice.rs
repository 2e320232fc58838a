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
            Self::Saved => v.t("notice-saved"),
            Self::Replayed => v.t("notice-replayed"),
            Self::Tested => v.t("notice-tested"),
            Self::Stopped => v.t("notice-stopped"),
            Self::Resumed => v.t("notice-resumed"),
            Self::Deleted => v.t("notice-deleted"),
            Self::Revoked => v.t("notice-revoked"),
            Self::Removed => v.t("notice-removed"),
            Self::PasswordSet => v.t("notice-password-set"),
        }
    }
}
