//! A person who signs in to the console or the portal.

use serde::Serialize;
use uuid::Uuid;

use super::{AccountId, Stored, Time, word_enum};

word_enum! {
    /// What a user may do: an admin sees and changes, a viewer only sees.
    UserRole {
        Admin,
        Viewer,
    }
}

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct User {
    pub id: Uuid,
    pub email: String,
    /// The user signs in to this account's portal. An operator has no account.
    pub account_id: Option<AccountId>,
    pub role: Stored<UserRole>,
    pub has_password: bool,
    pub created_at: Time,
    pub signed_in_at: Option<Time>,
}
