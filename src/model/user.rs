//! A person who signs in to the console or the portal.

use std::net::IpAddr;

use serde::Serialize;
use uuid::Uuid;

use super::{AccountId, Actor, ActorKind, Time, word_enum};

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
    /// A visitor who came by a hand-off link has the name that the link gave.
    pub email: String,
    /// The user signs in to this account's portal. An operator has no account.
    pub account_id: Option<AccountId>,
    pub role: UserRole,
    pub has_password: bool,
    pub created_at: Time,
    pub signed_in_at: Option<Time>,
    /// This is set while a link that sets the password is waiting to be used.
    #[sqlx(default)]
    pub link_expires_at: Option<Time>,
    #[sqlx(default)]
    pub link_made_by: Option<String>,
    /// The present sign-in had no password. Single sign-on or a hand-off link vouched for it at this time.
    #[serde(skip)]
    #[sqlx(default)]
    pub vouched_at: Option<Time>,
}

impl User {
    pub fn acting_from(&self, address: IpAddr) -> Actor {
        Actor { kind: ActorKind::User, id: Some(self.id), name: self.email.clone(), address: Some(address) }
    }
}
