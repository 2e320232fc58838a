//! The stated limits on input. `docs/limits.md` lists them for users.

pub const EVENT_BYTES: usize = 256 * 1024;
pub const EVENT_NESTING: usize = 64;
pub const BATCH_EVENTS: usize = 1_000;
pub const BATCH_BYTES: usize = 8 * 1024 * 1024;
pub const OTHER_BODY_BYTES: usize = 64 * 1024;

pub const URL_CHARS: usize = 2_048;
pub const DESCRIPTION_CHARS: usize = 500;
pub const NAME_CHARS: usize = 200;
pub const SECRET_CHARS: usize = 256;
pub const IDEMPOTENCY_KEY_CHARS: usize = 256;
pub const ORDERING_KEY_CHARS: usize = 256;
pub const HEADER_VALUE_CHARS: usize = 4_096;
/// This holds for each of a webhook's OAuth 2 client id, client secret and scope.
pub const OAUTH2_FIELD_CHARS: usize = 2_048;
/// This holds for a webhook's client certificate with its chain, and for its key.
pub const PEM_BYTES: usize = 16 * 1024;
/// A longer payment id, such as an `external_id`, is delivered, but cannot be searched for.
pub const PAYMENT_ID_CHARS: usize = 256;
/// An event can be found by this many ids, beyond the first of each kind.
pub const OTHER_PAYMENT_IDS: usize = 100;

pub const ALERT_EMAILS: usize = 5;
pub const CUSTOM_HEADERS: usize = 5;
/// A webhook's `rate_limit` is at most this many requests a second.
pub const RATE_LIMIT: i32 = 10_000;
pub const WEBHOOKS_PER_ACCOUNT: i64 = 50;
pub const REPLY_EXCERPT_BYTES: usize = 1024;
pub const ACCOUNTS_IN_FILTER: usize = 5_000;
pub const PAGE_DEFAULT: i64 = 100;
pub const PAGE_MAX: i64 = 1_000;
/// Counting for a bulk change stops just past this.
pub const EXACT_COUNT: i64 = 1_000_000;
/// A shorter text would select the events of many people.
pub const ERASED_TEXT_MIN_CHARS: usize = 8;

/// A template writes at most this much for a body.
pub const BODY_BYTES: usize = 1024 * 1024;
pub const DIALECT_FILE_BYTES: usize = 32 * 1024;
pub const SAMPLE_BYTES: usize = 16 * 1024;
pub const OWN_EVENT_TYPES: usize = 1_000;
