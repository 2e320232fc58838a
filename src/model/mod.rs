//! Ids, states, secrets and the records that the rest pass around. No I/O.

mod actor;
mod attempt;
pub mod chave;
mod clock;
mod delivery;
pub mod duration;
pub mod email;
mod erasure;
mod event;
mod field_errors;
mod filter;
mod headers;
pub mod id;
pub mod invisible;
pub mod json;
pub mod limits;
mod lock;
mod log_throttle;
mod messages;
mod rate;
mod retry_after;
mod revision;
mod url_ending;
mod user;
mod vault;
mod webhook;
mod webhook_options;

pub use actor::{Actor, ActorKind, Role};
pub use attempt::{Attempt, ErrorKind, Evidence, Failure, ResentAfter, Response};
pub use clock::Clock;
pub use delivery::{HeldReason, Reason, ReplayState, Status, Verdict};
pub use erasure::{ErasureStage, ErasureState};
pub use event::{Event, OrderingKey, PaymentIds};
pub use field_errors::FieldErrors;
pub use filter::{EventFilter, Filter, Part, PartKind};
pub use headers::{HeaderCase, Headers};
pub use lock::lock;
pub use log_throttle::LogThrottle;
pub(crate) use messages::message;
pub use messages::{Language, Message};
pub use rate::Spacing;
pub use revision::Revision;
pub use url_ending::UrlEnding;
pub use user::{User, UserRole};
pub use vault::{KeyId, MasterKey, Purpose, Vault, VaultError};
pub use webhook::{ClientCertificate, Credentials, CustomHeader, OAuth2, PreviousSecret, WebhookSecrets};
pub use webhook_options::WebhookOptions;

pub type AccountId = i64;
pub type Time = chrono::DateTime<chrono::Utc>;

/// This account holds the operator's notices. Merchants' ids start at 1.
pub const NOTICES_ACCOUNT: AccountId = 0;

/// Declares an enum that is stored, sent and typed as one snake_case word.
macro_rules! word_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, Hash,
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
