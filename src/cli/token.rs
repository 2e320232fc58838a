//! `pixhook token`: bearer tokens for the internal and admin APIs.

use serde_json::json;
use uuid::Uuid;

use super::database::commit;
use super::flags;
use super::output::{self, Format};
use crate::model::Role;
use crate::ops::Ops;
use crate::ops::access::tokens;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, and print it this once
    Create {
        /// A publisher may only publish, metrics may only read /metrics, a viewer may only read, and an admin may do all
        #[arg(long, value_parser = flags::word::<Role>())]
        role: Role,
        /// Who or what will use it, as the audit log should name them
        #[arg(long)]
        name: String,
    },
    /// List the tokens in force
    List,
    /// Stop a token from working
    Revoke {
        /// As `pixhook token list` shows it
        id: Uuid,
    },
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    match action {
        Action::Create { role, name } => {
            let created = commit(ops, async |change| tokens::create(change, &name, role).await).await?;
            if !format.json {
                output::note(format!("Made {role} token {}. It is shown only this once:", created.record.id));
            }
            format.print(&created, &created.token)
        }
        Action::List => {
            let tokens = tokens::list(ops).await?;
            let rows = tokens.iter().map(|token| {
                [
                    token.id.to_string(),
                    token.name.clone(),
                    token.role.to_string(),
                    output::or_dash(token.last4.as_ref()),
                    output::time(token.created_at),
                    output::or_dash(token.created_by.as_ref()),
                    output::or_dash(token.last_used_at.map(output::time)),
                ]
            });
            let table = output::table(
                ["id", "name", "role", "ends in", "created", "by", "last used"],
                rows,
                "No tokens. Make one with `pixhook token create`.",
            );
            format.print(&json!({"tokens": tokens}), table)
        }
        Action::Revoke { id } => {
            let token = commit(ops, async |change| tokens::revoke(change, id).await).await?;
            format.print(&token, format!("Revoked the {} token {}.", token.role, output::clean(&token.name)))
        }
    }
}
