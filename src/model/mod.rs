//! Ids, states, secrets and the records that the rest pass around. No I/O.

mod actor;
mod attempt;
pub mod chave;
mod delivery;
pub mod duration;
pub mod email;
mod event;
mod field_errors;
mod filter;
pub mod id;
pub mod json;
pub mod limits;
mod messages;
mod rate;
mod request;
mod role;
mod vault;
mod webhook;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use actor::{Actor, ActorKind, User};
pub use attempt::{Attempt, ErrorKind, Evidence, Failure, ResentAfter, Response};
pub use delivery::{ErasureStage, HeldReason, ItemKind, JobKind, JobState, ReadAs, Reason, Status, Verdict};
pub use event::{Event, IdKind, OrderingKey, PaymentIds, Revision};
pub use field_errors::{FieldErrors, refuse_invisible};
pub use filter::{EventFilter, Filter, Part, PartKind, abridged, accounts_within};
pub use id::Clock;
pub(crate) use messages::message;
pub use messages::{Language, Message};
pub use rate::{LogThrottle, Spacing};
pub use request::{HeaderCase, Headers, UrlEnding};
pub use role::{Permission, Role};
pub use vault::{KeyId, MasterKey, Purpose, Vault, VaultError};
pub use webhook::{
    ClientCertificate, Credentials, CustomHeader, OAuth2, PreviousSecret, WebhookOptions, WebhookSecrets,
};

pub type AccountId = i64;
/// A webhook's held deliveries wait in one lane for each host that they go to, so that a dead host holds up no other.
pub type Lane = i16;
pub type Time = chrono::DateTime<chrono::Utc>;

/// This account holds the operator's notices. Merchants' ids start at 1.
pub const NOTICES_ACCOUNT: AccountId = 0;

/// This is the lane of a webhook's own host.
pub const OWN_LANE: Lane = 0;

/// Declares an enum that is stored, sent and typed as one snake_case word.
macro_rules! word_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, sqlx::Type, utoipa::ToSchema,
            strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames,
        )]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[sqlx(type_name = "text", rename_all = "snake_case", no_pg_array)]
        pub enum $name { $($(#[$doc])* $variant),+ }

        impl sqlx::postgres::PgHasArrayType for $name {
            fn array_type_info() -> sqlx::postgres::PgTypeInfo {
                <&str as sqlx::postgres::PgHasArrayType>::array_type_info()
            }
        }
    };
}
pub(crate) use word_enum;

/// No panic can leave the data behind one of our mutexes half changed, so a poisoned one is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
