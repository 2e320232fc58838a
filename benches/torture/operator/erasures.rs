//! Erasing a payer, and looking for its text as soon as pixhook says that it is gone.

use std::time::Instant;

use chrono::Utc;
use serde_json::json;
use tokio::time::sleep;

use super::{Operator, PAUSE, count};
use crate::acts::Erasure;
use crate::options::TAKE_OVER;
use crate::rig::progress;
use crate::script::Payer;
use crate::traces;

const ERASURES: &str = "/api/admin/erasures";

impl Operator<'_> {
    /// All of the payer's events must have been acknowledged, since an erasure covers no later ones.
    pub(super) async fn erase(&self, payer: Payer) -> anyhow::Result<()> {
        progress::step(format_args!("erasing {payer}"));
        let text = payer.to_string();
        let answer = self.admin.post(ERASURES, json!({"containing": text, "now": payer.is_erased_now()})).await?;
        let job = self.follow(ERASURES, &answer).await?;
        let during = answer.during.start..Utc::now();
        progress::step(format_args!("{payer} is erased"));

        // Events move only from the database to the archive, so this order misses none.
        let mut traces = self.read(async |database| traces::in_database(database, &text).await).await?;
        traces.extend(traces::in_archive(self.archive_folder, &text).await?);
        let (erased_in_database, erased_in_archive) = (count(&job, "erased")?, count(&job, "erased_in_archive")?);
        let erasure = Erasure { payer, during, erased_in_database, erased_in_archive, traces };
        self.acts.borrow_mut().erasures.push(erasure);
        Ok(())
    }

    /// A short run's faults end before anything is archived, so the last erasure waits for the archive.
    /// The checker judges one that stays empty.
    pub async fn erase_last_payer(&self) -> anyhow::Result<()> {
        let columns = self.read(async |database| traces::in_database(database, Payer::STEM).await).await?;
        self.acts.borrow_mut().columns_with_payers = columns;

        let (payer, end) = (Payer::LAST_TO_LEAVE, Instant::now() + self.options.retention + TAKE_OVER);
        while Instant::now() < end {
            let files = traces::in_archive(self.archive_folder, &payer.to_string()).await?;
            if files.iter().any(|place| place.contains("payload")) {
                self.acts.borrow_mut().files_with_last_payer = files;
                break;
            }
            sleep(PAUSE).await;
        }
        self.erase(payer).await
    }
}
