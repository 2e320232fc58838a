//! Telling the operator how far an upgrade has come.

use std::time::{Duration, Instant};

const BETWEEN_UPDATES: Duration = Duration::from_secs(5);

pub struct Progress<'a> {
    report: &'a (dyn Fn(&str) + Sync),
    version: usize,
    last_version: usize,
    updated_at: Option<Instant>,
}

impl<'a> Progress<'a> {
    pub fn new(report: &'a (dyn Fn(&str) + Sync), last_version: usize) -> Self {
        Self { report, version: 0, last_version, updated_at: None }
    }

    pub fn move_to(&mut self, version: usize) {
        if version != self.version {
            self.version = version;
            self.updated_at = None;
        }
    }

    /// A migration's first update is reported at once. Later ones are dropped if they come too soon.
    pub fn update(&mut self, state: &str) {
        if self.updated_at.is_none_or(|at| at.elapsed() >= BETWEEN_UPDATES) {
            self.updated_at = Some(Instant::now());
            self.say(state);
        }
    }

    pub fn applied(&self) {
        self.say("applied");
    }

    fn say(&self, state: &str) {
        (self.report)(&format!("migration {} of {}: {state}", self.version, self.last_version));
    }
}
