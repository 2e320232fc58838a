//! Mailing merchants whose webhooks fail. It is a chore, and holds no connection to the database while it sends.

mod letter;
mod smtp;

use std::time::Duration;

use super::notices;
use crate::model::{AccountId, LogThrottle};
use crate::ops::merchants::accounts;
use crate::ops::provider::{Addresses, Brand};
use crate::ops::{Ops, Result};
use crate::store::monitoring::incidents as store;
use letter::Letter;
use smtp::SendError;
pub use smtp::{MailSettings, Smtp};

/// An account gets at most one mail in this time. The next one tells all that has happened meanwhile.
const BETWEEN_MAILS: Duration = Duration::from_hours(1);
/// This is how soon a mail is tried again when the server takes none, and then when it has put off only this one.
const RETRY_AFTER: Duration = Duration::from_secs(5);
const RETRY_DEFERRED_AFTER: Duration = Duration::from_mins(1);

pub struct Alerter {
    smtp: Smtp,
    brand: Brand,
    addresses: Addresses,
    failing_for: Duration,
    complaints: LogThrottle<()>,
}

impl Alerter {
    pub fn new(smtp: Smtp, brand: Brand, addresses: Addresses, failing_for: Duration) -> Self {
        let complaints = LogThrottle::new(Duration::from_mins(1));
        Self { smtp, brand, addresses, failing_for, complaints }
    }

    /// Mails at most one account, and returns how long to rest.
    pub async fn step(&mut self, ops: &Ops) -> Result<Duration> {
        // If this node dies now, the mail may have gone. So the claim lasts as long as the pause after a mail.
        match store::claim_for_mail(&ops.db.pool, BETWEEN_MAILS).await? {
            Some(account_id) => self.mail(ops, account_id).await,
            None => Ok(notices::check_interval(self.failing_for)),
        }
    }

    async fn mail(&self, ops: &Ops, account_id: AccountId) -> Result<Duration> {
        let pool = &ops.db.pool;
        let account = accounts::get(ops, account_id).await?;
        let alerts = store::to_mail(pool, account_id).await?;
        if alerts.is_empty() || account.alert_emails.is_empty() {
            store::end_mail(pool, account_id, &[], RETRY_AFTER).await?;
            return Ok(Duration::ZERO);
        }
        let letter = Letter::new(&self.brand, &self.addresses, &account, &alerts);
        match self.smtp.send(&letter, &account.alert_emails).await {
            Ok(()) => store::end_mail(pool, account_id, &alerts, BETWEEN_MAILS).await?,
            Err(SendError::Refused(cause)) => {
                tracing::warn!(account_id, cause, "a mail was refused, and will be tried again in an hour");
            }
            Err(SendError::Deferred(cause)) => {
                self.complain(&cause);
                store::end_mail(pool, account_id, &[], RETRY_DEFERRED_AFTER).await?;
            }
            Err(SendError::Unavailable(cause)) => {
                self.complain(&cause);
                store::end_mail(pool, account_id, &[], RETRY_AFTER).await?;
                return Ok(RETRY_AFTER);
            }
        }
        Ok(Duration::ZERO)
    }

    fn complain(&self, cause: &str) {
        if self.complaints.allows(()) {
            tracing::warn!(cause, "cannot send mail, and will try again");
        }
    }
}
