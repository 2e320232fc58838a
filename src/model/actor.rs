//! Who asks for a change, and what they may do.

use std::net::IpAddr;

use uuid::Uuid;

use super::word_enum;

word_enum! {
    /// What a bearer token may do.
    Role {
        Admin,
        Viewer,
        Publisher,
        Metrics,
    }
}

impl Role {
    /// Says whether this role may do all that `other` may.
    pub fn includes(self, other: Self) -> bool {
        self == other || self == Self::Admin || (self, other) == (Self::Viewer, Self::Metrics)
    }
}

word_enum! {
    /// The way in that a change took.
    ActorKind {
        Token,
        ApiKey,
        User,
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
}

impl Actor {
    /// Returns the actor of the changes that pixhook makes by itself.
    pub fn system() -> Self {
        Self { kind: ActorKind::System, id: None, name: "pixhook".to_owned(), address: None }
    }
}
