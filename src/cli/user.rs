//! `pixhook user`: the people who may sign in to the console and the portal.

use std::path::Path;

use anyhow::Context;
use serde_json::json;

use super::database::commit;
use super::input;
use super::output::{self, Format};
use crate::model::{AccountId, User, UserRole};
use crate::ops::access::users::{self, NewPassword};
use crate::ops::provider::{Addresses, Site};
use crate::ops::{Change, Ops};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add an operator, or one of an account's people, and print the link that sets their password
    Create {
        email: String,
        /// The account whose portal they use. Without it they are an operator, and use the console
        #[arg(long)]
        account: Option<AccountId>,
        /// admin, or viewer for someone who may see and not change
        #[arg(long, default_value = "admin", value_parser = role)]
        role: UserRole,
        #[command(flatten)]
        way_in: WayIn,
    },
    /// List operators and accounts' people
    List,
    /// Print a one-time link that sets a new password
    Reset {
        email: String,
        #[command(flatten)]
        way_in: WayIn,
    },
    /// Remove a user, which signs them out everywhere
    Remove { email: String },
}

#[derive(clap::Args)]
struct WayIn {
    /// Read the password from standard input, and make no link
    #[arg(long)]
    password_stdin: bool,
    /// Where the link starts. By default it is the site's own setting, below, or else http://127.0.0.1:8080
    #[arg(long, value_name = "URL")]
    origin: Option<url::Url>,
    #[command(flatten)]
    addresses: Addresses,
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    match action {
        Action::Create { email, account, role, way_in } => {
            let password = way_in.password().await?;
            let mut change = ops.change(super::actor()).await?;
            let user = users::create(&mut change, &email, account, role).await?;
            way_in.give(change, &user, password, format).await
        }
        Action::List => {
            let users = users::all(ops).await?;
            let header = ["email", "account", "role", "last signed in"];
            let table =
                output::table(header, users.iter().map(row), "No users yet. Add one with `pixhook user create`.");
            format.print(&json!({"users": users}), table)
        }
        Action::Reset { email, way_in } => {
            let user = users::by_email(ops, &email).await?;
            let password = way_in.password().await?;
            way_in.give(ops.change(super::actor()).await?, &user, password, format).await
        }
        Action::Remove { email } => {
            let user = users::by_email(ops, &email).await?;
            commit(ops, async |change| users::remove(change, user.id).await).await?;
            format.print(&json!({"user": user}), format!("Removed {}.", output::clean(&user.email)))
        }
    }
}

impl WayIn {
    async fn password(&self) -> anyhow::Result<Option<NewPassword>> {
        if !self.password_stdin {
            return Ok(None);
        }
        let line = input::read_text(Path::new("-")).context("cannot read the password")?;
        Ok(Some(NewPassword::new(line.trim_end_matches('\n')).await?))
    }

    async fn give(
        &self,
        mut change: Change,
        user: &User,
        password: Option<NewPassword>,
        format: Format,
    ) -> anyhow::Result<()> {
        let email = output::clean(&user.email);
        if let Some(password) = password {
            let user = users::set_password(&mut change, user.id, &password).await?;
            change.commit().await?;
            return format.print(&json!({"user": user}), format!("{email} can now sign in with that password."));
        }
        let (user, link) = users::link(&mut change, user.id).await?;
        change.commit().await?;
        let (site, path) = (Site::of(&user), users::link_path(&link));
        let url = match &self.origin {
            Some(origin) => site.url(origin.as_str().trim_end_matches('/'), &path),
            None => self.addresses.link(site, &path, "http://127.0.0.1:8080"),
        };
        let until = output::time(link.expires_at);
        let text = format!("Give this link to {email}. It sets their password, once, until {until}:\n\n  {url}");
        format.print(&json!({"user": user, "link": url, "link_expires_at": link.expires_at}), text)
    }
}

fn row(user: &User) -> [String; 4] {
    let account = user.account_id.map_or_else(|| "operator".to_owned(), |id| id.to_string());
    [user.email.clone(), account, user.role.to_string(), output::or_dash(user.signed_in_at.map(output::time))]
}

fn role(word: &str) -> Result<UserRole, &'static str> {
    word.parse().map_err(|_| "expected admin or viewer")
}
