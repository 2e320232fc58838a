//! Hashing and checking passwords with Argon2id, away from the threads that deliver.

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::model::{FieldErrors, message};

const MIN_CHARS: usize = 12;
const MAX_CHARS: usize = 256;

/// Each hash takes a core and 19 MiB, so a flood of sign-ins waits here.
static AT_ONCE: Semaphore = Semaphore::const_new(1);

/// The hash of a password that is good enough to be set. It is made before a transaction opens, since it may have to wait.
pub struct NewPassword(pub(super) String);

impl NewPassword {
    pub async fn new(password: &str) -> Result<Self, FieldErrors> {
        let mut errors = FieldErrors::default();
        errors.check_line("password", password, MAX_CHARS);
        if password.chars().count() < MIN_CHARS {
            errors.add("password", message!("too-short", min = MIN_CHARS));
        }
        errors.into_result()?;
        hash(password).await.map(Self).ok_or_else(|| FieldErrors::one("password", message!("password-not-hashed")))
    }
}

/// With no hash to check it takes as long, so that the time does not tell who is a user.
pub(super) async fn matches(password: &str, stored: Option<String>) -> bool {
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
