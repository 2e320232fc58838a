//! What a caller may say about a webhook, and the rules for each field and option. They are the same for the APIs,
//! the pages, the commands and the import.

use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::CredentialChanges;
use crate::dialect::{Dialect, Registry};
use crate::model::{
    AccountId, Credentials, CustomHeader, FieldErrors, Message, PreviousSecret, Time, WebhookOptions, WebhookSecrets,
    limits, message,
};
use crate::ops::Scope;
use crate::ops::input::params::{Input, Params};
use crate::ops::input::value::{FromValue, Value, list_of_objects};
use crate::outbound::Target;
use crate::store::monitoring::notice_webhook;

/// A walk over webhooks starts after the lowest id or before the highest. The third takes the operator's notices.
const RESERVED_IDS: [Uuid; 3] = [Uuid::nil(), Uuid::max(), notice_webhook::WEBHOOK_ID];

/// A provider's way of writing, signing and retrying.
#[derive(ToSchema)]
#[schema(as = Dialect)]
#[expect(dead_code, reason = "it only gives the description of the API a name for this kind of text")]
pub struct DialectName(String);

#[derive(Default, ToSchema)]
#[schema(examples(json!({"url": "https://shop.example/hooks/pix", "events": ["pix.charge.paid"]})))]
pub struct NewWebhook {
    /// Only an import gives one.
    #[serde(skip)]
    pub id: Option<Uuid>,
    /// Requests go to this URL. A `user:password@` in it is sent as Basic authentication.
    #[schema(required, min_length = 1, max_length = 2048)]
    pub url: String,
    /// The names come from the dialect's catalogue. `*` and patterns such as `pix.payout.*` also take later types.
    #[schema(required, min_items = 1)]
    pub events: Vec<String>,
    /// Without it, the webhook gets the operator's default.
    #[schema(value_type = Option<DialectName>)]
    pub dialect: Option<String>,
    /// A `bacen.pix` webhook gets the payments to this PIX key. No other takes one.
    #[schema(max_length = 77)]
    pub chave: Option<String>,
    /// Without it, a random one is made.
    #[schema(max_length = 256)]
    pub secret: Option<String>,
    /// Only an import gives one.
    #[serde(skip)]
    pub previous_secret: Option<String>,
    /// Only an import gives one, and always beside a previous secret.
    #[serde(skip)]
    pub secret_rotated_at: Option<Time>,
    /// True makes a webhook with no secret, if its dialect allows that. Only the admin API takes it.
    #[schema(required = false)]
    pub unsigned: bool,
    #[schema(max_length = 500)]
    pub description: Option<String>,
    /// True permits an `http` URL.
    #[schema(required = false)]
    pub allow_insecure: bool,
    /// This is true by default. False makes the webhook start paused.
    pub is_active: Option<bool>,
    /// These headers are sent with each request.
    #[schema(required = false, max_items = 5)]
    pub headers: Vec<CustomHeader>,
    #[serde(flatten)]
    pub options: WebhookOptions,
    #[serde(flatten)]
    pub credentials: CredentialChanges,
    /// The caller sent these fields, which are none of the above.
    #[serde(skip)]
    pub ignored: Vec<String>,
}

/// A caller may send back what it has read.
const ONLY_IN_REPLIES: &[&str] = &[
    "authentication",
    "unreadable",
    "created_at",
    "updated_at",
    "secret_rotated_at",
    "ignored",
    "failed_while_paused",
];

impl Input for NewWebhook {
    const ONLY_IN_REPLIES: &[&str] = ONLY_IN_REPLIES;

    fn read(params: &mut Params) -> Self {
        Self {
            id: None,
            url: params.get("url").unwrap_or_default(),
            events: params.get("events").unwrap_or_default(),
            dialect: params.get_word("dialect"),
            chave: params.get("chave"),
            secret: params.get("secret"),
            previous_secret: None,
            secret_rotated_at: None,
            unsigned: params.get("unsigned").unwrap_or_default(),
            description: params.get("description"),
            allow_insecure: params.get("allow_insecure").unwrap_or_default(),
            is_active: params.get("is_active"),
            headers: params.get("headers").unwrap_or_default(),
            options: WebhookOptions::read(params),
            credentials: CredentialChanges::read(params),
            ignored: params.unread_names(),
        }
    }
}

impl NewWebhook {
    /// Finds the dialect that it asks for, among those that this caller may choose.
    pub fn dialect_in<'a>(&self, registry: &'a Registry, scope: Scope) -> Result<&'a Dialect, FieldErrors> {
        let chosen = registry.choose(self.dialect.as_deref(), scope == Scope::Operator);
        chosen.map_err(|message| FieldErrors::one("dialect", message))
    }

    /// Gives the rules that it breaks.
    pub fn check_in(&self, registry: &Registry, scope: Scope) -> FieldErrors {
        let mut errors = check_description(self.description.as_deref());
        errors.add_from("url", Target::parse_new(&self.url));
        errors.merge(self.credentials.applied_to(&Credentials::default()).1);
        errors.merge(self.options.check());
        if self.id.is_some_and(|id| RESERVED_IDS.contains(&id)) {
            errors.add("webhook_id", message!("id-reserved"));
        }
        if self.unsigned && scope != Scope::Operator {
            errors.add("unsigned", message!("operator-only"));
        }
        match self.dialect_in(registry, scope) {
            Ok(dialect) => errors.merge(self.check_for(dialect)),
            Err(unknown) => {
                errors.merge(unknown);
                // What one built-in dialect refuses in a header, all dialects do.
                errors.merge(registry.dialects()[0].check_custom_headers(&self.headers));
            }
        }
        errors
    }

    fn check_for(&self, dialect: &Dialect) -> FieldErrors {
        let mut errors = dialect.check_subscription(&self.events, &[], self.chave.as_deref());
        errors.merge(dialect.check_custom_headers(&self.headers));
        errors.add_from("secret", dialect.new_secret(self.secret.as_deref()));
        if let Some(previous) = &self.previous_secret {
            errors.add_from("previous_secret", dialect.new_secret(Some(previous)));
        }
        if self.unsigned && !dialect.profile.may_be_unsigned {
            errors.add("unsigned", message!("unsigned-in-dialect", dialect));
        } else if self.unsigned && self.secret.is_some() {
            errors.add("unsigned", message!("unsigned-with-secret"));
        }
        errors
    }

    /// Gives the secrets as they are stored. It takes a webhook that has passed its check.
    pub fn secrets(&self, dialect: &Dialect) -> WebhookSecrets {
        let as_stored = |given: Option<&str>| dialect.new_secret(given).ok().flatten();
        let previous = self.previous_secret.as_ref().and_then(|previous| {
            Some(PreviousSecret { secret: as_stored(Some(previous))?, replaced_at: self.secret_rotated_at? })
        });
        WebhookSecrets {
            url: self.url.trim().to_owned(),
            secret: as_stored(self.secret.as_deref()).filter(|_| !self.unsigned),
            previous,
            headers: self.headers.clone(),
            credentials: self.credentials.applied_to(&Credentials::default()).0,
        }
    }
}

/// What is left out stays as it is.
#[derive(Default, ToSchema)]
#[schema(examples(json!({"is_active": false})))]
pub struct WebhookChanges {
    #[schema(min_length = 1, max_length = 2048)]
    pub url: Option<String>,
    #[schema(min_items = 1)]
    pub events: Option<Vec<String>>,
    /// Null removes it.
    #[schema(value_type = Option<String>, max_length = 77)]
    pub chave: Option<Option<String>>,
    /// Null removes it.
    #[schema(value_type = Option<String>, max_length = 500)]
    pub description: Option<Option<String>>,
    pub allow_insecure: Option<bool>,
    /// False pauses the webhook: its deliveries are held until it is true again.
    pub is_active: Option<bool>,
    /// This replaces the whole list.
    #[schema(max_items = 5)]
    pub headers: Option<Vec<HeaderChange>>,
    #[serde(flatten)]
    pub options: OptionChanges,
    #[serde(flatten)]
    pub credentials: CredentialChanges,
    /// The dialect cannot change, so any but the present one is refused.
    #[schema(value_type = Option<DialectName>)]
    pub dialect: Option<String>,
    /// This field is refused. Rotate the secret instead.
    pub secret: Option<String>,
    /// These three may only be sent back as they were read.
    #[serde(skip)]
    pub id: Option<Uuid>,
    #[serde(skip)]
    pub account_id: Option<AccountId>,
    #[serde(skip)]
    pub unsigned: Option<bool>,
}

#[derive(Clone, Deserialize, ToSchema)]
pub struct HeaderChange {
    pub key: String,
    /// Without it, a header that the webhook already has keeps its value.
    #[schema(max_length = 4096)]
    pub value: Option<String>,
}

impl FromValue for Vec<HeaderChange> {
    fn from_value(value: Value<'_>) -> Result<Self, Message> {
        list_of_objects(value, &["key"], &["value"])
    }
}

impl Input for WebhookChanges {
    const ONLY_IN_REPLIES: &[&str] = ONLY_IN_REPLIES;

    fn read(params: &mut Params) -> Self {
        Self {
            url: params.get("url"),
            events: params.get("events"),
            description: params.get_removable("description"),
            allow_insecure: params.get("allow_insecure"),
            is_active: params.get("is_active"),
            headers: params.get("headers"),
            options: OptionChanges::read(params),
            credentials: CredentialChanges::read(params),
            dialect: params.get_word("dialect"),
            chave: params.get_removable("chave"),
            secret: params.get("secret"),
            id: params.get("id"),
            account_id: params.get("account_id"),
            unsigned: params.get("unsigned"),
        }
    }

    /// Applies the rules that hold whichever webhook is changed.
    fn check(&self) -> FieldErrors {
        let description = self.description.as_ref().and_then(Option::as_deref);
        let mut errors = check_description(description);
        errors.add_from("url", self.url.as_deref().map(Target::parse).transpose());
        errors.merge(self.options.check());
        if self.secret.is_some() {
            errors.add("secret", message!("secret-fixed"));
        }
        errors
    }
}

/// Gives the headers that result from `wanted`, and what is wrong with them.
pub(super) fn changed_headers(
    dialect: &Dialect,
    present: &[CustomHeader],
    wanted: Vec<HeaderChange>,
) -> (Vec<CustomHeader>, FieldErrors) {
    let mut errors = FieldErrors::default();
    let mut headers = Vec::new();
    for (number, HeaderChange { key, value }) in (1..).zip(wanted) {
        let kept =
            || present.iter().find(|header| header.key.eq_ignore_ascii_case(&key)).map(|kept| kept.value.clone());
        match value.or_else(kept) {
            Some(value) => headers.push(CustomHeader { key, value }),
            None => errors.add("headers", message!("header-needs-value", number)),
        }
    }
    errors.merge(dialect.check_custom_headers(&headers));
    (headers, errors)
}

pub(super) fn without_repeats(events: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    events.into_iter().filter(|name| seen.insert(name.clone())).collect()
}

fn check_description(description: Option<&str>) -> FieldErrors {
    let mut errors = FieldErrors::default();
    errors.check_line("description", description.unwrap_or_default(), limits::DESCRIPTION_CHARS);
    errors
}

/// An option that is `None` here stays as it is.
#[derive(Clone, Copy, Default, ToSchema)]
pub struct OptionChanges {
    /// Null removes it.
    #[schema(value_type = Option<i32>, minimum = 1)]
    pub max_concurrency: Option<Option<i32>>,
    /// Null removes it.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 10_000)]
    pub rate_limit: Option<Option<i32>>,
    pub ordered: Option<bool>,
    pub follows_callback_url: Option<bool>,
}

impl OptionChanges {
    pub fn applied_to(self, present: WebhookOptions) -> WebhookOptions {
        WebhookOptions {
            max_concurrency: self.max_concurrency.unwrap_or(present.max_concurrency),
            rate_limit: self.rate_limit.unwrap_or(present.rate_limit),
            ordered: self.ordered.unwrap_or(present.ordered),
            follows_callback_url: self.follows_callback_url.unwrap_or(present.follows_callback_url),
        }
    }
}

impl Input for OptionChanges {
    fn read(params: &mut Params) -> Self {
        Self {
            max_concurrency: params.get_removable("max_concurrency"),
            rate_limit: params.get_removable("rate_limit"),
            ordered: params.get_switch("ordered"),
            follows_callback_url: params.get_switch("follows_callback_url"),
        }
    }

    fn check(&self) -> FieldErrors {
        self.applied_to(WebhookOptions::default()).check()
    }
}

impl Input for WebhookOptions {
    fn read(params: &mut Params) -> Self {
        OptionChanges::read(params).applied_to(Self::default())
    }

    fn check(&self) -> FieldErrors {
        let Self { max_concurrency, rate_limit, ordered: _, follows_callback_url: _ } = *self;
        let mut errors = FieldErrors::default();
        if max_concurrency.is_some_and(|ceiling| ceiling < 1) {
            errors.add("max_concurrency", message!("not-positive"));
        }
        if rate_limit.is_some_and(|limit| !(1..=limits::RATE_LIMIT).contains(&limit)) {
            errors.add("rate_limit", message!("out-of-range", min = 1, max = limits::RATE_LIMIT));
        }
        errors
    }
}
