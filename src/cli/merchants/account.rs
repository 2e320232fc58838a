//! `pixhook account`: the merchants.

use anyhow::ensure;
use serde_json::json;

use crate::cli::database::commit;
use crate::cli::flags::{self, Accounts, Page};
use crate::cli::input;
use crate::cli::output::{self, Format};
use crate::cli::terminal::Consent;
use crate::model::AccountId;
use crate::ops::access::api_keys;
use crate::ops::merchants::accounts::{self, Account, AccountChanges, AccountQuery, NewAccount};
use crate::ops::merchants::signing_key;
use crate::ops::{Ops, Scope, jobs, webhooks};

pub type Args = flags::Subcommands<Action>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Open an account for a merchant
    Create {
        name: String,
        /// The id that your own systems know the merchant by. Without it, the next free one
        #[arg(long)]
        id: Option<AccountId>,
        /// Your own id of it, if that is not a number. Publishers may send it as account_reference
        #[arg(long)]
        reference: Option<String>,
    },
    /// List accounts
    List {
        /// A whole id or reference, or a part of a name
        search: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// Show an account, with its API keys and webhooks
    Show { id: AccountId },
    /// Change an account's name
    Rename { id: AccountId, name: String },
    /// Set your own id of an account
    Reference {
        id: AccountId,
        /// With none, it is removed
        reference: Option<String>,
    },
    /// Refuse the API keys of one account or several, and hold their deliveries
    Disable {
        #[command(flatten)]
        cohort: Cohort,
        /// Return only once none of their attempts is in flight
        #[arg(long)]
        wait: bool,
    },
    /// Undo `disable`, and send what was held
    Enable(Cohort),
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

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Cohort {
    /// Accounts' ids
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Accounts' ids, with commas between
    #[arg(long, value_name = "IDS")]
    account: Vec<String>,
    /// Accounts' references, with commas between
    #[arg(long, value_name = "REFERENCES")]
    account_reference: Vec<String>,
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    let update = async |id, changes: AccountChanges| {
        let account = commit(ops, async |change| accounts::update(change, id, changes).await).await?;
        format.print(&account, output::fields(fields(&account)))
    };
    match action {
        Action::Create { name, id, reference } => {
            let new = NewAccount { name, id, reference, ..NewAccount::default() };
            let account = commit(ops, async |change| accounts::create(change, new).await).await?;
            format.print(&account, output::fields(fields(&account)))
        }
        Action::List { search, page } => {
            let page =
                accounts::list(ops, &AccountQuery { search, cursor: page.cursor, limit: Some(page.limit) }).await?;
            let rows = page.accounts.iter().map(|account| fields(account).map(|(_, value)| value));
            let table = output::table(["id", "reference", "name", "state", "created"], rows, "No accounts found.");
            format.print(&page, flags::paged(table, page.next_cursor.as_ref()))
        }
        Action::Show { id } => show(ops, id, format).await,
        Action::Rename { id, name } => {
            update(id, AccountChanges { name: Some(name), ..AccountChanges::default() }).await
        }
        Action::Reference { id, reference } => {
            update(id, AccountChanges { reference: Some(reference), ..AccountChanges::default() }).await
        }
        Action::Disable { cohort, wait } => set_active(ops, cohort, false, wait, format).await,
        Action::Enable(cohort) => set_active(ops, cohort, true, false, format).await,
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

async fn set_active(ops: &Ops, cohort: Cohort, is_active: bool, wait: bool, format: Format) -> anyhow::Result<()> {
    let flags =
        Accounts { account: [cohort.ids, cohort.account].concat(), account_reference: cohort.account_reference };
    let ids = flags.existing(ops).await?;
    let before = commit(ops, async |change| accounts::set_active(change, &ids, is_active).await).await?;
    if wait {
        let replays = jobs::replays_reaching(ops, &ids).await?;
        let advice = format!("`pixhook job stop` these, and run this again: {}", output::list(&replays));
        ensure!(replays.is_empty(), "they are disabled, but replays may queue more for them. {advice}");
        accounts::wait_for_attempts(ops, &ids).await?;
    }

    let already: Vec<AccountId> = before.iter().filter(|one| one.is_active == is_active).map(|one| one.id).collect();
    let after: Vec<Account> = before.into_iter().map(|one| Account { is_active, ..one }).collect();
    if let [only] = &after[..] {
        return format.print(only, output::fields(fields(only)));
    }
    let verb = if is_active { "Enabled" } else { "Disabled" };
    let mut text = format!("{verb} {}.", output::count(ids.len() - already.len(), "account", "accounts"));
    if !already.is_empty() {
        text += &format!(" {verb} already: {}", output::list(&already));
    }
    format.print(&json!({"accounts": after, "unchanged": already}), text)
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

fn fields(account: &Account) -> [(&'static str, String); 5] {
    [
        ("id", account.id.to_string()),
        ("reference", output::or_dash(account.reference.as_ref())),
        ("name", account.name.clone()),
        ("state", if account.is_active { "active" } else { "disabled" }.to_owned()),
        ("created", output::time(account.created_at)),
    ]
}

fn alert_emails(account: &Account) -> (&'static str, String) {
    ("alert emails", output::list(&account.alert_emails))
}
