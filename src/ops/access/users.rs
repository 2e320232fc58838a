//! Adding and removing the people who may sign in, their passwords, and the one-time links that set those.
//! Passwords are hashed with Argon2id, away from the threads that deliver.

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use chrono::TimeDelta;
use serde_json::json;
use tokio::sync::Semaphore;
use uuid::Uuid;

use super::{digest, new_token, tries_key};
use crate::model::{AccountId, FieldErrors, Permission, Role, Time, User, email, message};
use crate::ops::{Change, Error, Ops, Result};
use crate::store;
use crate::store::history::audit::Entry;

const LINK_LIFETIME: TimeDelta = TimeDelta::hours(24);

/// A token that works once, until it expires.
pub struct Link {
    pub token: String,
    pub expires_at: Time,
}

/// Gives the path of a password link inside its user's site. Logs leave out a query more often than a path.
pub fn link_path(link: &Link) -> String {
    format!("/join?token={}", link.token)
}

/// Adds an operator, or with `account_id` one of that account's people.
/// They cannot sign in until they have a password.
pub async fn create(change: &mut Change, email: &str, account_id: Option<AccountId>, role: Role) -> Result<User> {
    let email = email::parse(email).map_err(|message| FieldErrors::one("email", message))?;
    check_role(role, account_id)?;
    if let Some(account_id) = account_id {
        crate::ops::merchants::accounts::lock(change, account_id).await?;
    }
    let user =
        store::access::users::insert(&mut change.tx, change.ops.db.clock.new_id(), &email, account_id, role).await?;
    let user = user.ok_or_else(|| FieldErrors::one("email", message!("taken")))?;
    change.audit(entry("user.create", &user)).await?;
    Ok(user)
}

fn check_role(role: Role, account_id: Option<AccountId>) -> std::result::Result<(), FieldErrors> {
    let roles = Role::of_people(account_id.is_none());
    let refusal = || FieldErrors::one("role", message!("not-one-of", choices = Role::list(roles, ", ")));
    roles.contains(&role).then_some(()).ok_or_else(refusal)
}

pub async fn get(ops: &Ops, id: Uuid) -> Result<User> {
    store::access::users::by_id(&ops.db.pool, id).await?.ok_or(Error::NotFound("user"))
}

async fn lock(change: &mut Change, id: Uuid) -> Result<User> {
    store::access::users::lock(&mut change.tx, id).await?.ok_or(Error::NotFound("user"))
}

pub async fn all(ops: &Ops) -> Result<Vec<User>> {
    Ok(store::access::users::all(&ops.db.pool).await?)
}

/// Lists one account's users, or the operators.
pub async fn of(ops: &Ops, account_id: Option<AccountId>) -> Result<Vec<User>> {
    Ok(store::access::users::of(&ops.db.pool, account_id).await?)
}

pub async fn by_email(ops: &Ops, email: &str) -> Result<User> {
    store::access::users::by_email(&ops.db.pool, &check_email(email)?).await?.ok_or(Error::NotFound("user"))
}

/// Any earlier link stops working. The present password works until this one is used.
pub async fn link(change: &mut Change, id: Uuid) -> Result<(User, Link)> {
    let token = new_token();
    let expires_at = change.ops.db.clock.now() + LINK_LIFETIME;
    let user = store::access::users::set_link(&mut change.tx, id, &digest(&token), expires_at, &change.actor).await?;
    let user = user.ok_or(Error::NotFound("user"))?;
    change.audit(entry("user.link", &user)).await?;
    Ok((user, Link { token, expires_at }))
}

/// Returns the user as they were, which tells whether a link was still waiting.
pub async fn revoke_link(change: &mut Change, id: Uuid) -> Result<User> {
    let user = lock(change, id).await?;
    if user.link_expires_at.is_some() {
        store::access::users::clear_link(&mut change.tx, id).await?;
        change.audit(entry("user.revoke_link", &user)).await?;
    }
    Ok(user)
}

/// Finds whose link this is, while it is good.
pub async fn by_link(ops: &Ops, token: &str) -> Result<User> {
    store::access::users::by_link(&ops.db.pool, &digest(token)).await?.ok_or(Error::NotFound("link"))
}

pub async fn use_link(change: &mut Change, token: &str, password: &NewPassword) -> Result<User> {
    let user = store::access::users::by_link(&mut *change.tx, &digest(token)).await?.ok_or(Error::NotFound("link"))?;
    set_password(change, user.id, password).await
}

/// Signs the user out everywhere, and lifts any throttle on them.
pub async fn set_password(change: &mut Change, id: Uuid, password: &NewPassword) -> Result<User> {
    let user =
        store::access::users::set_password(&mut change.tx, id, &password.0).await?.ok_or(Error::NotFound("user"))?;
    store::access::sign_ins::delete_all(&mut change.tx, id).await?;
    store::access::sign_ins::forget_tries(&mut change.tx, &tries_key(&user.email, user.account_id.is_none())).await?;
    change.audit(entry("user.set_password", &user)).await?;
    Ok(user)
}

/// Their sign-ins go on, with the new role. Someone who is no longer an admin loses the links that they made.
pub async fn set_role(change: &mut Change, id: Uuid, role: Role) -> Result<User> {
    keep_an_admin(change, id).await?;
    let before = lock(change, id).await?;
    check_role(role, before.account_id)?;
    store::access::users::set_role(&mut change.tx, id, role).await?;
    if !role.may(Permission::Change) {
        store::access::users::end_links_made_by(&mut change.tx, id).await?;
    }
    let user = User { role, ..before.clone() };
    change.audit(entry("user.update", &user).compared_with(&entry("user.update", &before))).await?;
    Ok(user)
}

/// Removes a user, which also ends their sign-ins and the links that they made.
pub async fn remove(change: &mut Change, id: Uuid) -> Result<User> {
    keep_an_admin(change, id).await?;
    let user = store::access::users::delete(&mut change.tx, id).await?.ok_or(Error::NotFound("user"))?;
    store::access::users::end_links_made_by(&mut change.tx, id).await?;
    change.audit(entry("user.remove", &user)).await?;
    Ok(user)
}

/// An admin may remove or demote anyone else, and only while still an admin. So the console always keeps one.
/// A command needs none, since it can make another.
async fn keep_an_admin(change: &mut Change, changed_id: Uuid) -> Result<()> {
    let admins = store::access::users::lock_admins(&mut change.tx).await?;
    match change.actor.id {
        Some(own) if own == changed_id => Err(Error::Conflict(message!("cannot-change-yourself"))),
        Some(own) if !admins.contains(&own) => Err(Error::Conflict(message!("no-longer-an-admin"))),
        _ => Ok(()),
    }
}

/// Returns the address as it is stored. It takes all that 1.0.0 took, so that those users can still be found.
pub(super) fn check_email(email: &str) -> std::result::Result<String, FieldErrors> {
    let email = email.trim().to_lowercase();
    let mut errors = FieldErrors::default();
    errors.check_line("email", &email, email::MAX_CHARS);
    let has_both_parts = email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    if !has_both_parts || email.contains(char::is_whitespace) {
        errors.add("email", message!("not-email"));
    }
    errors.into_result().map(|()| email)
}

pub(super) fn entry(action: &'static str, user: &User) -> Entry {
    let details = json!({"email": user.email, "role": user.role});
    Entry { action, account_id: user.account_id, subject: Some(user.id.to_string()), details }
}

const PASSWORD_MIN_CHARS: usize = 12;
const PASSWORD_MAX_CHARS: usize = 256;

/// Each hash takes a core and 19 MiB, so a flood of sign-ins waits here.
static AT_ONCE: Semaphore = Semaphore::const_new(1);

/// The hash of a password that is good enough to be set. It is made before a transaction opens, since it may have to wait.
pub struct NewPassword(String);

impl NewPassword {
    pub async fn new(password: &str) -> std::result::Result<Self, FieldErrors> {
        let mut errors = FieldErrors::default();
        errors.check_line("password", password, PASSWORD_MAX_CHARS);
        if password.chars().count() < PASSWORD_MIN_CHARS {
            errors.add("password", message!("too-short", min = PASSWORD_MIN_CHARS));
        }
        errors.into_result()?;
        hash(password).await.map(Self).ok_or_else(|| FieldErrors::one("password", message!("password-not-hashed")))
    }
}

/// With no hash to check it takes as long, so that the time does not tell who is a user.
pub(super) async fn password_matches(password: &str, stored: Option<String>) -> bool {
    let Some(stored) = stored else {
        hash(password).await;
        return false;
    };
    let password = password.to_owned();
    in_turn(move || Argon2::default().verify_password(password.as_bytes(), stored.as_str()).ok()).await.is_some()
}

async fn hash(password: &str) -> Option<String> {
    let password = password.to_owned();
    in_turn(move || Argon2::default().hash_password(password.as_bytes()).ok().map(|hash| hash.to_string())).await
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    let turn = AT_ONCE.acquire().await.ok()?;
    // The thread holds the turn, because it goes on working after a caller hangs up.
    let work = move || {
        let _turn = turn;
        work()
    };
    tokio::task::spawn_blocking(work).await.ok()?
}
