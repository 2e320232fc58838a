//! Signing in and out: with a password, or by a hand-off link from the provider's own dashboard.
//! All of it is in the database, so any node serves any visitor.

use std::net::IpAddr;

use chrono::TimeDelta;
use ipnet::IpNet;
use serde_json::json;
use utoipa::ToSchema;

use super::users::{self, Link};
use super::{digest, new_token, tries_key};
use crate::model::{AccountId, Actor, ActorKind, FieldErrors, Message, Role, User, message, word_enum};
use crate::ops::input::params::{Input, Params, parse_word};
use crate::ops::merchants::accounts;
use crate::ops::{Change, Error, Ops, Result};
use crate::store;
use crate::store::access::sign_ins::{Counter, NewLink};
use crate::store::history::audit::Entry;

pub(super) const LIFETIME: TimeDelta = TimeDelta::hours(12);
/// For this long, a sign-in that had no password stands in for one.
pub const FRESH_FOR: TimeDelta = TimeDelta::minutes(5);
const THROTTLE_WINDOW: TimeDelta = TimeDelta::minutes(15);
/// This many wrong passwords are allowed in a window for one user from one network. It is far below the next limit,
/// so that a guesser in one place cannot lock the user out everywhere.
const TRIES_FOR_USER_ON_NETWORK: i32 = 5;
/// This many are allowed in a window from one network, and for one user from anywhere.
const TRIES_IN_ALL: i32 = 50;

/// Why a password was not accepted. Only a right one tells that the user exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PasswordError {
    Wrong,
    Throttled,
    /// It is right, but was typed at the console by one of an account's people.
    OfPortal,
}

impl PasswordError {
    pub fn message(self) -> Message {
        match self {
            Self::Wrong | Self::OfPortal => message!("wrong-password"),
            Self::Throttled => message!("too-many-passwords"),
        }
    }
}

pub type Checked<T> = std::result::Result<T, PasswordError>;

pub struct Credentials<'a> {
    pub email: &'a str,
    pub password: &'a str,
    /// The console takes only operators, and the portal only accounts' people.
    pub operator: bool,
    pub address: IpAddr,
}

/// Returns the token that stands for the new sign-in.
pub async fn sign_in(ops: &Ops, credentials: Credentials<'_>) -> Result<Checked<String>> {
    let Ok(email) = users::check_email(credentials.email) else { return Ok(Err(PasswordError::Wrong)) };
    let password_hash = match check(ops, Credentials { email: &email, ..credentials }).await? {
        Ok(password_hash) => password_hash,
        Err(error) => return Ok(Err(error)),
    };
    let token = begin(ops, &email, Some(&password_hash), credentials.address).await?;
    Ok(token.ok_or(PasswordError::Wrong))
}

/// Signs in the operator who has an address that single sign-on has verified, if there is one.
pub async fn sign_in_vouched(ops: &Ops, email: &str, address: IpAddr) -> Result<Option<String>> {
    // Unicode's lower case would turn some other letters into ASCII ones, and so one address into another.
    begin(ops, &email.to_ascii_lowercase(), None, address).await
}

async fn begin(ops: &Ops, email: &str, password_hash: Option<&str>, address: IpAddr) -> Result<Option<String>> {
    let actor = Actor { kind: ActorKind::User, name: email.to_owned(), address: Some(address), ..Actor::system() };
    let mut change = ops.change(actor).await?;
    let token = new_token();
    let expires_at = ops.db.clock.now() + LIFETIME;
    let user =
        store::access::sign_ins::insert(&mut change.tx, &digest(&token), email, password_hash, expires_at).await?;
    let Some(user) = user else { return Ok(None) };
    change.audit(users::entry("user.sign_in", &user)).await?;
    change.commit().await?;
    Ok(Some(token))
}

/// Asks a signed-in user for their password again, under the same throttle.
pub async fn confirm(ops: &Ops, user: &User, password: &str, address: IpAddr) -> Result<Checked<()>> {
    let credentials = Credentials { email: &user.email, password, operator: user.account_id.is_none(), address };
    Ok(check(ops, credentials).await?.map(drop))
}

pub async fn user(ops: &Ops, token: &str) -> Result<Option<User>> {
    let hash = digest(token);
    match store::access::sign_ins::user(&ops.db.pool, &hash).await? {
        Some(user) => Ok(Some(user)),
        None => Ok(store::access::sign_ins::visitor_of_link(&ops.db.pool, &hash).await?),
    }
}

pub async fn sign_out(ops: &Ops, token: &str) -> Result<()> {
    Ok(store::access::sign_ins::delete(&ops.db.pool, &digest(token)).await?)
}

/// Returns the stored hash if the password matches it. A try is counted first and given back if it
/// was right, so that guesses sent together cannot pass the limit.
async fn check(ops: &Ops, credentials: Credentials<'_>) -> Result<Checked<String>> {
    let pool = &ops.db.pool;
    let email_hash = &tries_key(credentials.email, credentials.operator);
    let network = &network_of(credentials.address);
    let counters = [
        (Counter { email_hash, network }, TRIES_FOR_USER_ON_NETWORK),
        (Counter { email_hash: &[], network }, TRIES_IN_ALL),
        (Counter { email_hash, network: "" }, TRIES_IN_ALL),
    ];
    for (counter, limit) in &counters {
        if store::access::sign_ins::count_try(pool, counter, ops.db.clock.now() + THROTTLE_WINDOW).await? > *limit {
            return Ok(Err(PasswordError::Throttled));
        }
    }
    // The portal faces the internet, so it never confirms an operator's password.
    let stored = store::access::users::password_hash(pool, credentials.email).await?;
    let (stored, is_operator) = stored.filter(|(_, is_operator)| credentials.operator || !is_operator).unzip();
    if !users::password_matches(credentials.password, stored.clone()).await {
        return Ok(Err(PasswordError::Wrong));
    }
    for (counter, _) in &counters {
        store::access::sign_ins::uncount_try(pool, counter).await?;
    }
    Ok(stored.filter(|_| is_operator == Some(credentials.operator)).ok_or(PasswordError::OfPortal))
}

/// One IPv6 customer has a whole /64.
fn network_of(address: IpAddr) -> String {
    let address = address.to_canonical();
    IpNet::new_assert(address, if address.is_ipv4() { 32 } else { 64 }).trunc().to_string()
}

const LINK_LIFETIME: TimeDelta = TimeDelta::minutes(5);

word_enum! {
    /// What a user may do: an admin sees and changes, a viewer only sees.
    UserRole {
        Admin,
        Viewer,
    }
}

#[derive(ToSchema)]
pub struct NewPortalLink {
    #[schema(value_type = UserRole, required)]
    pub role: Option<UserRole>,
    /// The portal and the audit log call the person so.
    #[schema(required, min_length = 1, max_length = 200, examples("owner@shop.example"))]
    pub name: String,
}

impl Input for NewPortalLink {
    fn read(params: &mut Params) -> Self {
        Self { role: params.take("role", parse_word), name: params.get("name").unwrap_or_default() }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        errors.check_name("name", &self.name);
        errors.add_from("role", self.role.ok_or(message!("blank")));
        errors
    }
}

pub async fn create_portal_link(change: &mut Change, account_id: AccountId, new: NewPortalLink) -> Result<Link> {
    accounts::require(change, account_id).await?;
    new.check().into_result()?;

    let clock = &change.ops.db.clock;
    let link = Link { token: new_token(), expires_at: clock.now() + LINK_LIFETIME };
    let row = NewLink {
        id: clock.new_id(),
        account_id,
        role: if new.role == Some(UserRole::Admin) { Role::Admin } else { Role::Viewer },
        name: new.name.trim(),
        token_id: change.actor.id,
        link_hash: &digest(&link.token),
        expires_at: link.expires_at,
    };
    store::access::sign_ins::insert_link(&mut change.tx, &row).await?;
    let details = json!({"name": row.name, "role": row.role});
    let subject = Some(row.id.to_string());
    change.audit(Entry { action: "portal_link.create", account_id: Some(account_id), subject, details }).await?;
    Ok(link)
}

/// Spends a link, and returns the token that stands for the new sign-in.
pub async fn sign_in_by_link(ops: &Ops, link_token: &str, address: IpAddr) -> Result<String> {
    let mut change = ops.change(Actor::system()).await?;
    let token = new_token();
    let expires_at = ops.db.clock.now() + LIFETIME;
    let visitor =
        store::access::sign_ins::spend_link(&mut change.tx, &digest(link_token), &digest(&token), expires_at).await?;
    let visitor = visitor.ok_or(Error::NotFound("link"))?;

    change.actor = visitor.acting_from(address);
    let details = json!({"name": visitor.email, "role": visitor.role});
    let subject = Some(visitor.id.to_string());
    change.audit(Entry { action: "user.sign_in", account_id: visitor.account_id, subject, details }).await?;
    change.commit().await?;
    Ok(token)
}
