//! What an import has found or done. It names fields and never their values, which may be secrets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;
use uuid::Uuid;

use crate::model::AccountId;
use crate::ops::{Error, Result};
use crate::store::merchants::webhooks::Listed;

/// An account, as a file names it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(untagged)]
pub enum AccountName {
    #[strum(to_string = "{0}")]
    Id(AccountId),
    #[strum(to_string = "{0}")]
    Reference(String),
}

impl AccountName {
    pub(super) fn reference(&self) -> Option<&str> {
        if let Self::Reference(reference) = self { Some(reference) } else { None }
    }
}

#[derive(Default, Serialize)]
pub struct Report {
    pub accounts: Counts,
    pub signing_keys: Counts,
    pub webhooks: Counts,
    /// These accounts have a webhook that signs with the account's key, and no key.
    pub accounts_without_key: BTreeSet<AccountName>,
    pub changes: Vec<Changed>,
    /// These stored webhooks have no row. Only an update looks for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lacking: Option<Vec<Listed>>,
    /// This many of the first of those are of accounts that the file names.
    #[serde(skip)]
    pub lacking_in_its_accounts: usize,
    /// This says what is wrong with each bad row, by line.
    #[serde(skip)]
    pub bad_rows: BTreeMap<usize, String>,
    /// This holds the line that first named each webhook.
    #[serde(skip)]
    pub(super) webhook_lines: HashMap<Uuid, usize>,
    #[serde(skip)]
    pub(super) account_ids: HashSet<AccountId>,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub new: usize,
    pub changed: usize,
    pub unchanged: usize,
}

#[derive(Serialize)]
pub struct Changed {
    pub line: usize,
    pub account_id: AccountId,
    /// There is none if the fields are the account's.
    pub webhook_id: Option<Uuid>,
    pub fields: Vec<String>,
}

impl Counts {
    /// Counts one thing, and says whether it must be written.
    pub(super) fn add(&mut self, is_new: bool, differs: bool) -> bool {
        match (is_new, differs) {
            (true, _) => self.new += 1,
            (false, true) => self.changed += 1,
            (false, false) => self.unchanged += 1,
        }
        is_new || differs
    }
}

impl Report {
    pub fn has_work(&self) -> bool {
        [&self.accounts, &self.signing_keys, &self.webhooks].iter().any(|counts| counts.new + counts.changed > 0)
    }

    /// Notes an error against its row. A fault of our own ends the import.
    pub(super) fn note(&mut self, line: usize, result: Result<()>) -> Result<()> {
        match result {
            Ok(()) => {}
            Err(ours @ (Error::Database(_) | Error::Vault(_))) => return Err(ours),
            Err(error) => {
                let causes = self.bad_rows.entry(line).or_default();
                if !causes.is_empty() {
                    causes.push_str("; ");
                }
                causes.push_str(&error.to_string());
            }
        }
        Ok(())
    }
}
