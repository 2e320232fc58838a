//! Registering a webhook, and changing one.

use askama::Template;
use uuid::Uuid;

use super::webhooks::show_secret;
use crate::dialect::Dialect;
use crate::model::{AccountId, CustomHeader, FieldErrors, WebhookOptions, limits, message};
use crate::ops;
use crate::ops::input::params::{Input, Params};
use crate::ops::merchants::accounts::Account;
use crate::ops::webhooks::{self, CreatedWebhook, HeaderChange, NewWebhook, Webhook, WebhookChanges};
use crate::web::cookies::Notice;
use crate::web::edit;
use crate::web::form::Form;
use crate::web::problem::{PageResult, Problem};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id};
use crate::web::webhook_options::{self, OptionField};

const PATTERNS: &str = "event_patterns";

#[derive(Template)]
#[template(path = "webhook_form.html")]
struct Page<'a> {
    v: &'a View,
    form: &'a Form,
    /// A new webhook will belong to this account.
    account: Option<&'a Account>,
    /// This is the webhook that is being changed.
    present: Option<&'a Webhook>,
}

impl Page<'_> {
    fn dialects(&self) -> Vec<&Dialect> {
        match self.present {
            Some(webhook) => webhook.known_dialect().into_iter().collect(),
            None => self.v.registry.choices(self.v.is_console()),
        }
    }

    fn header_rows(&self) -> Vec<(&str, &str)> {
        header_rows(self.form).chain(std::iter::repeat(("", ""))).take(limits::CUSTOM_HEADERS).collect()
    }

    fn options(&self) -> Vec<OptionField> {
        webhook_options::fields(self.v, &WebhookOptions::default())
    }

    fn uses_credentials(&self) -> bool {
        webhook_options::uses_credentials(self.form)
            || self.present.is_some_and(|webhook| webhook.client_certificate.is_some())
    }

    /// Tells whether the fields under "More options" hold a value or an error, and so must be shown.
    fn uses_more_options(&self) -> bool {
        let is_used = |name: &str| self.form.text(name).is_some() || !self.form.errors_of(name).is_empty();
        let has_option = self.options().iter().any(|option| is_used(option.name));
        let has_header = is_used("headers") || header_rows(self.form).next().is_some();
        is_used("secret") || has_option || has_header
    }
}

/// Each dialect has its own boxes, so that without the script a tick under another is not taken.
fn events_field(dialect: &Dialect) -> String {
    format!("events.{dialect}")
}

fn events(form: &Form, dialect: &Dialect) -> Vec<String> {
    form.all(&events_field(dialect)).into_iter().map(str::to_owned).chain(form.list(PATTERNS)).collect()
}

/// Without the script the field is there under every dialect, and counts only under its own.
fn chave(form: &Form, dialect: &Dialect) -> Option<String> {
    form.text("chave").filter(|_| dialect.profile.routes_by_chave).map(str::to_owned)
}

fn header_rows(form: &Form) -> impl Iterator<Item = (&str, &str)> {
    let rows = form.all("header_key").into_iter().zip(form.all("header_value"));
    rows.map(|(key, value)| (key.trim(), value.trim())).filter(|row| *row != ("", ""))
}

fn read_options<T: Input>(v: &View, form: &Form) -> Result<T, FieldErrors> {
    let names = WebhookOptions::default().by_name();
    Params::from_form(names.keys().map(|name| (name, v.language.without_groups(form.typed(name))))).into_input()
}

fn refuse(form: &mut Form, error: ops::Error) -> Result<(), Problem> {
    form.refuse(error, "url")?;
    // The API's wording is for a list, and here there are boxes.
    if let Some(errors) = form.errors.0.get_mut("events").filter(|errors| **errors == [message!("blank")]) {
        *errors = vec![message!("choose-an-event")];
    }
    // A box cannot hold a wrong name, so that was typed among the patterns.
    let is_of_patterns = form.errors_of("events").iter().any(|error| error.code() == "invalid-events");
    if is_of_patterns && form.text(PATTERNS).is_some() {
        let errors = form.errors.0.remove("events").unwrap_or_default();
        form.errors.0.insert(PATTERNS.to_owned(), errors);
    }
    Ok(())
}

pub async fn blank(admin: Admin, asked: Form) -> PageResult {
    let account = admin.account(&asked).await?;
    let mut form = Form::default();
    form.add("dialect", &admin.v.registry.offer.default);
    form.page(&Page { v: &admin.v, form: &form, account: Some(&account), present: None })
}

pub async fn create(admin: Admin, mut form: Form) -> PageResult {
    let account = admin.account(&form).await?;
    match register(&admin, account.id, &form).await {
        Ok(CreatedWebhook { webhook, secret: Some(secret), .. }) => show_secret(&admin.v, webhook.id, &secret),
        Ok(CreatedWebhook { webhook, secret: None, .. }) => {
            admin.done(Notice::Saved, &format!("/webhooks/{}", webhook.id))
        }
        Err(error) => {
            refuse(&mut form, error)?;
            form.page(&Page { v: &admin.v, form: &form, account: Some(&account), present: None })
        }
    }
}

async fn register(admin: &Admin, account_id: AccountId, form: &Form) -> ops::Result<CreatedWebhook> {
    let chosen = admin.v.registry.choose(Some(form.typed("dialect")), admin.v.is_console());
    let dialect = chosen.map_err(|message| FieldErrors::one("dialect", message))?;
    let new = NewWebhook {
        url: form.typed("url").to_owned(),
        events: events(form, dialect),
        dialect: Some(dialect.to_string()),
        chave: chave(form, dialect),
        secret: form.text("secret").map(str::to_owned),
        description: form.text("description").map(str::to_owned),
        allow_insecure: form.is_ticked("allow_insecure"),
        headers: header_rows(form).map(|(key, value)| CustomHeader { key: key.into(), value: value.into() }).collect(),
        options: read_options(&admin.v, form)?,
        credentials: webhook_options::read_credentials(form),
        ..NewWebhook::default()
    };
    admin.commit(async |change| webhooks::create(change, admin.scope, account_id, new).await).await
}

pub async fn filled(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    let webhook = webhooks::get(&admin.ops, admin.scope, id).await?.revealed_if(true);
    let form = edit::begin(form_of(&admin.v, &webhook)?);
    form.page(&Page { v: &admin.v, form: &form, account: None, present: Some(&webhook) })
}

fn form_of(v: &View, webhook: &Webhook) -> ops::Result<Form> {
    let mut form = Form::default();
    form.add("url", &webhook.url);
    form.add("chave", webhook.chave.as_deref().unwrap_or_default());
    form.add("description", webhook.description.as_deref().unwrap_or_default());
    for option in webhook_options::fields(v, &webhook.options) {
        form.add(option.name, option.value);
    }
    form.add("allow_insecure", if webhook.allow_insecure { "true" } else { "" });
    webhook_options::fill_credentials(&mut form, webhook);
    let (patterns, types): (Vec<&str>, Vec<&str>) =
        webhook.events.iter().map(String::as_str).partition(|name| name.ends_with('*'));
    form.add(PATTERNS, patterns.join(", "));
    for event in types {
        form.add(&events_field(webhook.known_dialect()?), event);
    }
    for header in &webhook.headers {
        form.add("header_key", &header.key);
        form.add("header_value", "");
    }
    Ok(form)
}

pub async fn update(admin: Admin, Id(id): Id<Uuid>, mut form: Form) -> PageResult {
    let Err(error) = save(&admin, id, &mut form).await else {
        return admin.done(Notice::Saved, &format!("/webhooks/{id}"));
    };
    refuse(&mut form, error)?;
    let webhook = webhooks::get(&admin.ops, admin.scope, id).await?;
    form.page(&Page { v: &admin.v, form: &form, account: None, present: Some(&webhook) })
}

async fn save(admin: &Admin, id: Uuid, form: &mut Form) -> ops::Result<()> {
    let mut change = admin.change().await?;
    let webhook = webhooks::lock(&mut change, admin.scope, id).await?.shown_to(&mut change, admin.scope).await?;
    edit::merge(&admin.v, form, &form_of(&admin.v, &webhook)?)?;

    let header = |(key, value): (&str, &str)| HeaderChange {
        key: key.to_owned(),
        value: (!value.is_empty()).then(|| value.to_owned()),
    };
    let changes = WebhookChanges {
        url: Some(form.typed("url").to_owned()),
        events: Some(events(form, webhook.known_dialect()?)),
        chave: Some(chave(form, webhook.known_dialect()?)),
        description: Some(form.text("description").map(str::to_owned)),
        allow_insecure: Some(form.is_ticked("allow_insecure")),
        headers: Some(header_rows(form).map(header).collect()),
        options: read_options(&admin.v, form)?,
        credentials: webhook_options::read_credentials(form),
        ..WebhookChanges::default()
    };
    webhooks::update(&mut change, admin.scope, id, changes).await?;
    change.commit().await
}
