//! Taking over another sender's accounts and webhooks, and keeping in step with it.
//!
//! The same pass runs twice: once to check every row, and once to store them. It goes a few hundred rows to a
//! transaction, since the event feed waits for any transaction that has written. Running it again finishes one that
//! was cut short.

mod batch;
mod report;

use std::collections::{BTreeMap, HashMap};

use batch::Batch;
pub use report::{AccountName, Counts, Report};
use uuid::Uuid;

use crate::model::{AccountId, Actor, message};
use crate::ops::webhooks::NewWebhook;
use crate::ops::{Ops, Result};
use crate::store::merchants::{accounts, webhooks};

const ROWS_IN_BATCH: usize = 500;
/// This many references or webhooks are read at a time.
const PAGE: usize = 5_000;

pub struct Row {
    pub line: usize,
    /// These are the columns that it has, also blank ones. What has none stays as it is stored.
    pub columns: Vec<String>,
    /// A row has this or the reference, or both.
    pub account_id: Option<AccountId>,
    pub account_reference: Option<String>,
    pub account_name: Option<String>,
    pub account_is_active: Option<bool>,
    pub signing_key: Option<String>,
    pub webhook: Option<NewWebhook>,
}

/// A file's rows by their accounts. It keeps only their lines, and reads each row again when it comes to it.
#[derive(Default)]
pub struct Import {
    /// Without this, what is stored already must agree with its row.
    pub updates: bool,
    /// Accounts with an id come first, so that no new account takes an id that a later row gives.
    lines: BTreeMap<AccountName, Vec<usize>>,
    /// These are the ids that rows give beside their references.
    ids: HashMap<String, AccountId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// It goes on past bad rows, to report them all.
    Check,
    /// It stops before the first batch that has a bad row.
    Store,
}

impl Import {
    /// Fails with what is wrong with the row.
    pub fn add(&mut self, row: Row) -> std::result::Result<(), String> {
        let name = match (row.account_id, row.account_reference) {
            (Some(id), Some(reference)) if *self.ids.entry(reference.clone()).or_insert(id) != id => {
                return Err(message!("reference-taken", reference).to_string());
            }
            (Some(id), _) => AccountName::Id(id),
            (None, reference) => AccountName::Reference(reference.unwrap_or_default()),
        };
        self.lines.entry(name).or_default().push(row.line);
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.lines.values().map(Vec::len).sum()
    }

    /// Puts the rows that give only a reference with those that give its account's id. Call it after the last `add`.
    pub async fn join_references(&mut self, ops: &Ops) -> Result<()> {
        let mut by_reference = self.lines.split_off(&AccountName::Reference(String::new())).into_iter().peekable();
        let in_file = std::mem::take(&mut self.ids);
        while by_reference.peek().is_some() {
            let some: Vec<_> = by_reference.by_ref().take(PAGE).collect();
            let references: Vec<&str> = some.iter().filter_map(|(name, _)| name.reference()).collect();
            let stored = accounts::ids_of(&ops.db.pool, &references).await?;
            for (name, lines) in some {
                let id = name.reference().and_then(|reference| in_file.get(reference).or(stored.get(reference)));
                let joined = self.lines.entry(id.copied().map_or(name, AccountName::Id)).or_default();
                joined.extend(lines);
                joined.sort_unstable();
            }
        }
        Ok(())
    }

    /// `read` gives the row on a line, and `progress` is told how many more rows are done.
    pub async fn run(
        &self,
        ops: &Ops,
        actor: Actor,
        pass: Pass,
        mut read: impl FnMut(usize) -> Option<Row>,
        mut progress: impl FnMut(usize),
    ) -> Result<Report> {
        let mut report = Report::default();
        let mut rest = self.lines.iter().peekable();
        while let Some((first, _)) = rest.peek().copied() {
            // A batch's new ids are found before any of its own are stored, so it has accounts of one kind.
            let is_alike = |name: &AccountName| name.reference().is_some() == first.reference().is_some();
            let (mut accounts, mut count) = (Vec::new(), 0);
            while let Some((name, lines)) = rest.next_if(|(name, _)| count < ROWS_IN_BATCH && is_alike(name)) {
                count += lines.len();
                accounts.push((name, lines.iter().filter_map(|line| read(*line)).collect()));
            }

            let mut change = ops.change(actor.clone()).await?;
            let batch = Batch::plan(&mut change, self, pass, accounts, &mut report).await?;
            if pass == Pass::Store {
                if !report.bad_rows.is_empty() {
                    return Ok(report);
                }
                batch.store(&mut change).await?;
            }
            change.commit().await?;
            progress(count);
        }
        if self.updates {
            list_lacking(ops, &mut report).await?;
        }
        Ok(report)
    }
}

/// Those of the file's own accounts come first, since a cohort's file lacks all the others.
async fn list_lacking(ops: &Ops, report: &mut Report) -> Result<()> {
    let (mut lacking, mut after) = (Vec::new(), Uuid::nil());
    loop {
        let page = ops.look_up(async |tx| webhooks::page(tx, after, PAGE as i64).await).await?;
        let Some(last) = page.last() else { break };
        after = last.webhook_id;
        lacking.extend(page.into_iter().filter(|stored| !report.webhook_lines.contains_key(&stored.webhook_id)));
    }
    lacking.sort_by_key(|stored| (!report.account_ids.contains(&stored.account_id), stored.account_id));
    report.lacking_in_its_accounts = lacking.partition_point(|stored| report.account_ids.contains(&stored.account_id));
    report.lacking = Some(lacking);
    Ok(())
}
