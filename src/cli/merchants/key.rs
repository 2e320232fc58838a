//! `pixhook key`: the API keys with which merchants call their API.

use serde_json::json;

use crate::cli::database::commit;
use crate::cli::{flags, output};
use crate::model::AccountId;
use crate::ops::access::api_keys::{self, ApiKey, NewApiKey};
use crate::ops::{Ops, Scope};

pub type Args = flags::Subcommands<Action>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make an API key, and print its secret this once
    Create {
        /// The account that it is for
        #[arg(long, value_name = "ID")]
        account: AccountId,
        /// An address or CIDR that may use it; repeat it, or put commas between
        #[arg(long = "allow-ip", required = true, value_delimiter = ',', value_name = "ADDRESS")]
        allowed_ips: Vec<String>,
        /// It may read webhooks and deliveries, and change nothing
        #[arg(long)]
        read_only: bool,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
    },
    /// List an account's API keys
    List {
        /// The account whose keys to list
        #[arg(long, value_name = "ID")]
        account: AccountId,
    },
    /// Stop an API key from working
    Revoke { client_id: String },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    match action {
        Action::Create { account, allowed_ips, read_only, description } => {
            let permissions = read_only.then(|| vec![api_keys::READ.to_owned()]);
            let new = NewApiKey { allowed_ips, permissions, description };
            let created = commit(ops, async |change| api_keys::create(change, account, new).await).await?;
            created.warnings.iter().for_each(output::note);
            let pair = [("client id", created.key.client_id.clone()), ("client secret", created.client_secret.clone())];
            format.print(&created, output::shown_once(pair))
        }
        Action::List { account } => {
            let keys = api_keys::list(ops, account).await?;
            format.print(&json!({"api_keys": keys}), table(&keys))
        }
        Action::Revoke { client_id } => {
            let key = commit(ops, async |change| api_keys::revoke(change, Scope::Operator, &client_id).await).await?;
            format.print(&key, format!("Revoked {} of account {}.", key.client_id, key.account_id))
        }
    }
}

pub fn table(keys: &[ApiKey]) -> String {
    let rows = keys.iter().map(|key| {
        [
            key.client_id.clone(),
            output::list(&key.allowed_ips),
            output::list(&key.permissions),
            output::or_dash(key.last4.as_ref()),
            output::time(key.created_at),
            output::or_dash(key.created_by.as_ref()),
            output::or_dash(key.last_used_at.map(output::time)),
            output::or_dash(key.description.as_ref()),
        ]
    });
    let header = ["client id", "allowed from", "permissions", "ends in", "created", "by", "last used", "description"];
    output::table(header, rows, "No API keys.")
}
