//! Who asks for a change: a token, a key, a command, or a user who has signed in.

use std::net::IpAddr;

use serde::Serialize;
use uuid::Uuid;

use super::{AccountId, Role, Time, word_enum};

word_enum! {
    /// The way in that a change took.
    ActorKind {
        Token,
        ApiKey,
        User,
        /// Someone whom a hand-off link has let in, under any name that its maker chose.
        PortalLink,
        Command,
        System,
    }
}

/// The author of a change, as the audit log names them.
#[derive(Clone, Debug)]
pub struct Actor {
    pub kind: ActorKind,
    /// A user and a bearer token have one.
    pub id: Option<Uuid>,
    pub name: String,
    pub address: Option<IpAddr>,
    /// A key, a command and pixhook itself are admins of all that they can reach.
    pub role: Role,
}

impl Actor {
    /// Returns the actor of the changes that pixhook makes by itself.
    pub fn system() -> Self {
        Self { kind: ActorKind::System, id: None, name: "pixhook".to_owned(), address: None, role: Role::Admin }
    }
}

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct User {
    pub id: Uuid,
    /// A visitor who came by a hand-off link has the name that the link gave.
    pub email: String,
    /// The user signs in to this account's portal. An operator has no account.
    pub account_id: Option<AccountId>,
    pub role: Role,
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
        let came_by_link = self.vouched_at.is_some() && self.account_id.is_some();
        let kind = if came_by_link { ActorKind::PortalLink } else { ActorKind::User };
        Actor { kind, id: Some(self.id), name: self.email.clone(), address: Some(address), role: self.role }
    }
}
