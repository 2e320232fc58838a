//! `pixhook token` and `pixhook user`: who may call the internal and admin APIs, and who may sign in to the pages.

use std::path::Path;

use anyhow::Context;
use serde_json::json;
use uuid::Uuid;

use super::database::{actor, commit};
use super::output::{self, Format};
use super::{flags, input};
use crate::model::{AccountId, Role, User};
use crate::ops::access::tokens::{self, Token};
use crate::ops::access::users::{self, NewPassword};
use crate::ops::provider::{Addresses, Site};
use crate::ops::{self, Change, Ops};

pub type TokenArgs = flags::Subcommands<TokenAction>;

#[derive(clap::Subcommand)]
pub enum TokenAction {
    /// Make a token, and print it this once
    Create {
        /// An admin may do all, support may read and resend, a viewer may read, and a dashboard may make portal links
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

pub async fn run_token(TokenArgs { action, format }: TokenArgs, ops: &Ops) -> anyhow::Result<()> {
    match action {
        TokenAction::Create { role, name } => {
            let created = commit(ops, async |change| tokens::create(change, &name, role).await).await?;
            if !format.json {
                output::note(format!("Made {role} token {}. It is shown only this once:", created.record.id));
            }
            format.print(&created, &created.token)
        }
        TokenAction::List => {
            let tokens = tokens::list(ops).await?;
            let table = token_table(&tokens);
            format.print(&json!({"tokens": tokens}), table)
        }
        TokenAction::Revoke { id } => {
            let token = commit(ops, async |change| tokens::revoke(change, id).await).await?;
            format.print(&token, format!("Revoked the {} token {}.", token.role, output::clean(&token.name)))
        }
    }
}

fn token_table(tokens: &[Token]) -> String {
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
    let header = ["id", "name", "role", "ends in", "created", "by", "last used"];
    output::table(header, rows, "No tokens. Make one with `pixhook token create`.")
}

pub type UserArgs = flags::Subcommands<UserAction>;

#[derive(clap::Subcommand)]
pub enum UserAction {
    /// Add an operator, or one of an account's people, and print the link that sets their password
    Create {
        email: String,
        /// The account whose portal they use. Without it they are an operator, and use the console
        #[arg(long)]
        account: Option<AccountId>,
        /// admin; support, for an operator who may see and resend; or viewer, for someone who may only see
        #[arg(long, default_value = "admin", value_parser = role)]
        role: Role,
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
    /// Change a user's role, and list the tokens that they made
    Role {
        email: String,
        /// admin, support or viewer
        #[arg(value_parser = role)]
        role: Role,
        #[command(flatten)]
        tokens: TheirTokens,
    },
    /// Remove a user, which signs them out everywhere, and list the tokens that they made
    Remove {
        email: String,
        #[command(flatten)]
        tokens: TheirTokens,
    },
}

#[derive(clap::Args)]
pub struct TheirTokens {
    /// Also revoke those tokens, which stops every service that uses one
    #[arg(long)]
    revoke_tokens: bool,
}

#[derive(clap::Args)]
pub struct WayIn {
    /// Read the password from standard input, and make no link
    #[arg(long)]
    password_stdin: bool,
    /// Where the link starts. By default it is the site's own setting, below, or else http://127.0.0.1:8080
    #[arg(long, value_name = "URL")]
    origin: Option<url::Url>,
    #[command(flatten)]
    addresses: Addresses,
}

pub async fn run_user(UserArgs { action, format }: UserArgs, ops: &Ops) -> anyhow::Result<()> {
    match action {
        UserAction::Create { email, account, role, way_in } => {
            let password = way_in.password().await?;
            let mut change = ops.change(actor()).await?;
            let user = users::create(&mut change, &email, account, role).await?;
            way_in.give(change, &user, password, format).await
        }
        UserAction::List => {
            let users = users::all(ops).await?;
            let header = ["email", "account", "role", "last signed in"];
            let table =
                output::table(header, users.iter().map(row), "No users yet. Add one with `pixhook user create`.");
            format.print(&json!({"users": users}), table)
        }
        UserAction::Reset { email, way_in } => {
            let user = users::by_email(ops, &email).await?;
            let password = way_in.password().await?;
            way_in.give(ops.change(actor()).await?, &user, password, format).await
        }
        UserAction::Role { email, role, tokens } => {
            let user = users::by_email(ops, &email).await?;
            let done = format!("{} now has the role {role}.", output::clean(email.trim()));
            tokens.after(ops, &user, async |change| users::set_role(change, user.id, role).await, done, format).await
        }
        UserAction::Remove { email, tokens } => {
            let user = users::by_email(ops, &email).await?;
            let done = format!("Removed {}.", output::clean(email.trim()));
            tokens.after(ops, &user, async |change| users::remove(change, user.id).await, done, format).await
        }
    }
}

impl TheirTokens {
    /// Changes a user, and revokes their tokens in the same transaction or else tells of them.
    async fn after(
        self,
        ops: &Ops,
        user: &User,
        work: impl AsyncFnOnce(&mut Change) -> ops::Result<User>,
        mut done: String,
        format: Format,
    ) -> anyhow::Result<()> {
        let made = tokens::made_by(ops, user).await?;
        let mut change = ops.change(actor()).await?;
        let user = work(&mut change).await?;
        for token in made.iter().filter(|_| self.revoke_tokens) {
            tokens::revoke(&mut change, token.id).await?;
        }
        change.commit().await?;
        if !made.is_empty() {
            let state =
                if self.revoke_tokens { "are revoked" } else { "STILL WORK. End one with `pixhook token revoke`" };
            done += &format!(" The tokens that they made {state}:\n\n{}", token_table(&made));
        }
        format.print(&json!({"user": user, "tokens": made, "tokens_revoked": self.revoke_tokens}), done)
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
        let ops = change.ops.clone();
        let (user, link) = users::link(&mut change, user.id).await?;
        change.commit().await?;
        let console_passwords = ops::cluster::settings_with(&ops, Default::default()).await?.console_passwords;
        if user.account_id.is_none() && console_passwords == Some(false) {
            output::note("The console takes no passwords, so they need no link: they sign in with single sign-on.");
        }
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

fn role(word: &str) -> Result<Role, &'static str> {
    word.parse().ok().filter(|role| Role::of_people(true).contains(role)).ok_or("expected admin, support or viewer")
}
