//! What the next page says of the change that led to it. Only its name travels, in a cookie.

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
