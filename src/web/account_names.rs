//! Accounts by name, since a number alone does not tell a person whose deliveries they are about to change.

use std::collections::HashMap;

use super::view::View;
use crate::model::AccountId;
use crate::ops::merchants::accounts;
use crate::ops::{self, Ops};

#[derive(Default)]
pub struct AccountNames(HashMap<AccountId, String>);

impl AccountNames {
    /// The portal is told no other account's name, whatever its filter asks for.
    pub async fn read(ops: &Ops, v: &View, ids: impl IntoIterator<Item = AccountId>) -> ops::Result<Self> {
        let ids = Vec::from_iter(ids);
        if !v.is_console() || ids.is_empty() {
            return Ok(Self::default());
        }
        Ok(Self(accounts::names(ops, &ids).await?))
    }

    pub fn has(&self, id: AccountId) -> bool {
        self.0.contains_key(&id)
    }

    /// Gives an account as in "Padaria Central (101)".
    pub fn of(&self, id: &AccountId) -> String {
        self.0.get(id).map_or_else(|| id.to_string(), |name| format!("{name} ({id})"))
    }
}

/// There is no name for the account that holds the operator's notices.
pub async fn account_name(ops: &Ops, id: AccountId) -> ops::Result<Option<String>> {
    Ok(accounts::names(ops, &[id]).await?.remove(&id))
}
