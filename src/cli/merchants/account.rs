//! `pixhook account`: the merchants.

use serde_json::json;

use crate::cli::database::commit;
use crate::cli::flags::{self, Page};
use crate::cli::input;
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::model::AccountId;
use crate::ops::access::api_keys;
use crate::ops::merchants::accounts::{self, Account, AccountChanges, AccountQuery, NewAccount};
use crate::ops::merchants::signing_key;
use crate::ops::{Ops, Scope, webhooks};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Open an account for a merchant
    Create {
        name: String,
        /// The id that your own systems know the merchant by. Without it, the next free one
        #[arg(long)]
        id: Option<AccountId>,
    },
    /// List accounts
    List {
        /// A whole id, or a part of a name
        search: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// Show an account, with its API keys and webhooks
    Show { id: AccountId },
    /// Change an account's name
    Rename { id: AccountId, name: String },
    /// Refuse an account's API keys, and hold its deliveries
    Disable { id: AccountId },
    /// Undo `disable`, and send what was held
    Enable { id: AccountId },
    /// Set the addresses that are mailed when one of an account's webhooks fails
    AlertEmails {
        id: AccountId,
        /// Up to five. With none, nobody is mailed
        #[arg(value_delimiter = ',')]
        emails: Vec<String>,
    },
    /// Make or replace the key that signs an account's FyPay webhooks, and print it this once
    SigningKey {
        id: AccountId,
        /// The key to use, or - to read it from standard input. Without it, a random one
        #[arg(long)]
        key: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let update = async |id, changes: AccountChanges| {
        let account = commit(ops, async |change| accounts::update(change, id, changes).await).await?;
        format.print(&account, output::fields(fields(&account)))
    };
    match action {
        Action::Create { name, id } => {
            let new = NewAccount { name, id, ..NewAccount::default() };
            let account = commit(ops, async |change| accounts::create(change, new).await).await?;
            format.print(&account, output::fields(fields(&account)))
        }
        Action::List { search, page } => {
            let page =
                accounts::list(ops, &AccountQuery { search, cursor: page.cursor, limit: Some(page.limit) }).await?;
            let rows = page.accounts.iter().map(|account| fields(account).map(|(_, value)| value));
            let table = output::table(["id", "name", "state", "created"], rows, "No accounts found.");
            format.print(&page, flags::paged(table, page.next_cursor.as_ref()))
        }
        Action::Show { id } => show(ops, id, format).await,
        Action::Rename { id, name } => {
            update(id, AccountChanges { name: Some(name), ..AccountChanges::default() }).await
        }
        Action::Disable { id } => {
            update(id, AccountChanges { is_active: Some(false), ..AccountChanges::default() }).await
        }
        Action::Enable { id } => {
            update(id, AccountChanges { is_active: Some(true), ..AccountChanges::default() }).await
        }
        Action::AlertEmails { id, emails } => {
            let changes = AccountChanges { alert_emails: Some(emails), ..AccountChanges::default() };
            let account = commit(ops, async |change| accounts::update(change, id, changes).await).await?;
            format.print(&account, output::fields(fields(&account).into_iter().chain([alert_emails(&account)])))
        }
        Action::SigningKey { id, key, consent } => {
            let key = input::secret(key)?;
            if signing_key::get(ops, id).await?.is_some() {
                consent.ask(&format!("Replace the key of account {id}? The present one stops signing at once."))?;
            }
            let created = commit(ops, async |change| signing_key::replace(change, id, key.as_deref()).await).await?;
            format.print(&created, output::shown_once([("key", created.key.clone())]))
        }
    }
}

async fn show(ops: &Ops, id: AccountId, format: Format) -> anyhow::Result<()> {
    let account = accounts::get(ops, id).await?;
    let signing_key = signing_key::get(ops, id).await?;
    let keys = api_keys::list(ops, id).await?;
    let webhooks = webhooks::list(ops, Scope::Operator, id).await?;

    let hint = signing_key.as_ref().map(|key| format!("ends in {}, made {}", key.last4, output::time(key.created_at)));
    let summary = output::fields(
        fields(&account).into_iter().chain([alert_emails(&account), ("signing key", output::or_dash(hint))]),
    );
    let rows = webhooks.iter().map(|webhook| {
        let state = super::webhook::state(webhook.is_active);
        [webhook.id.to_string(), webhook.dialect.to_string(), state, webhook.url.clone()]
    });
    let table = output::table(["webhook", "dialect", "state", "url"], rows, "No webhooks.");
    let text = format!("{summary}\n\n{}\n\n{table}", super::key::table(&keys));
    format.print(&json!({"account": account, "signing_key": signing_key, "api_keys": keys, "webhooks": webhooks}), text)
}

fn fields(account: &Account) -> [(&'static str, String); 4] {
    [
        ("id", account.id.to_string()),
        ("name", account.name.clone()),
        ("state", if account.is_active { "active" } else { "disabled" }.to_owned()),
        ("created", output::time(account.created_at)),
    ]
}

fn alert_emails(account: &Account) -> (&'static str, String) {
    ("alert emails", output::list(&account.alert_emails))
}
