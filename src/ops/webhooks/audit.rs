//! What the audit log says of a webhook. It never holds a secret.

use serde_json::json;

use super::Unsealed;
use super::credentials::summaries;
use crate::model::WebhookSecrets;
use crate::outbound::masks::without_query;
use crate::store::history::audit::Entry;
use crate::store::merchants::webhooks::Row;

/// A webhook as it was before a change.
pub(super) struct Snapshot {
    entry: Entry,
    secrets: WebhookSecrets,
    chave: Option<String>,
}

impl Unsealed {
    pub(super) fn entry(&self, action: &'static str) -> Entry {
        entry(action, &self.row, Some(&self.secrets))
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot { entry: self.entry("webhook.update"), secrets: self.secrets.clone(), chave: self.row.chave.clone() }
    }

    /// A change to a part that the log may not hold is named, without its values.
    pub(super) fn update_entry(&self, before: &Snapshot) -> Entry {
        let mut entry = self.entry("webhook.update").compared_with(&before.entry);
        let (old, new) = (&before.secrets, &self.secrets);
        let changed = &mut entry.details["changed"];
        for (name, differs) in [
            ("url", old.url != new.url),
            ("headers", old.headers != new.headers),
            ("oauth2", old.credentials.oauth2 != new.credentials.oauth2),
            ("chave", before.chave != self.row.chave),
        ] {
            if differs && changed.get(name).is_none() {
                changed[name] = json!({});
            }
        }
        entry
    }
}

pub(super) fn entry(action: &'static str, row: &Row, secrets: Option<&WebhookSecrets>) -> Entry {
    // A URL's query may be a secret too.
    let url = without_query(&row.shown_url);
    let headers = secrets.iter().flat_map(|secrets| &secrets.headers);
    let header_names: Vec<&str> = headers.map(|header| header.key.as_str()).collect();
    let mut details = json!({
        "url": url, "dialect": row.dialect, "events": row.events, "is_active": row.is_active,
        "headers": header_names, "description": row.description, "allow_insecure": row.allow_insecure,
    });
    let (oauth2, certificate) = secrets.map(|secrets| summaries(&secrets.credentials)).unwrap_or_default();
    if let Some(oauth2) = oauth2 {
        details["oauth2"] = json!({"token_url": without_query(&oauth2.token_url), "client_id": oauth2.client_id});
    }
    if let Some(certificate) = certificate {
        details["client_certificate"] = json!(certificate);
    }
    for (name, value) in row.options.by_name() {
        details[name] = value;
    }
    Entry { action, account_id: Some(row.account_id), subject: Some(row.id.to_string()), details }
}
