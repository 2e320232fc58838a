//! What became of each event that was meant for one receiver.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::ensure;

/// An event is lost when nothing has arrived for this long, or when the whole wait is this long.
const SILENCE: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

pub struct Tracker {
    first: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tracks: Vec<Track>,
    arrived: u64,
    /// Counts the events that were acknowledged and have not arrived yet.
    awaited: u64,
    repeated: u64,
    unknown: u64,
}

#[derive(Clone, Copy)]
struct Track {
    sent: Instant,
    arrived: Option<Instant>,
    acknowledged: bool,
}

impl Tracker {
    pub fn starting_at(first: u64) -> Self {
        Self { first, state: Mutex::default() }
    }

    pub fn next_number(&self) -> u64 {
        self.first + self.state().tracks.len() as u64
    }

    pub fn arrived(&self) -> u64 {
        self.state().arrived
    }

    /// Returns the numbers of `count` new events.
    pub fn issue(&self, count: u64, sent: Instant) -> Range<u64> {
        let tracks = &mut self.state().tracks;
        let start = self.first + tracks.len() as u64;
        tracks.resize(tracks.len() + count as usize, Track { sent, arrived: None, acknowledged: false });
        start..start + count
    }

    pub fn acknowledge(&self, number: u64) {
        let state = &mut *self.state();
        let track = &mut state.tracks[(number - self.first) as usize];
        track.acknowledged = true;
        if track.arrived.is_none() {
            state.awaited += 1;
        }
    }

    /// Awaits `count` events that are in the database already.
    pub fn expect(&self, count: u64) {
        for number in self.issue(count, Instant::now()) {
            self.acknowledge(number);
        }
    }

    pub fn arrive(&self, number: Option<u64>) {
        let state = &mut *self.state();
        let index = number.and_then(|number| number.checked_sub(self.first));
        match index.and_then(|index| state.tracks.get_mut(index as usize)) {
            None => state.unknown += 1,
            Some(Track { arrived: Some(_), .. }) => state.repeated += 1,
            Some(track) => {
                track.arrived = Some(Instant::now());
                state.arrived += 1;
                if track.acknowledged {
                    state.awaited -= 1;
                }
            }
        }
    }

    /// Returns when each event from number `from` on was sent, and when it arrived.
    pub fn timings(&self, from: u64) -> Vec<(Instant, Instant)> {
        let tracks = &self.state().tracks[(from - self.first) as usize..];
        tracks.iter().filter_map(|track| Some((track.sent, track.arrived?))).collect()
    }

    /// Returns how long after `began` each event arrived, the earliest first.
    pub fn arrivals_since(&self, began: Instant) -> Vec<Duration> {
        let mut times: Vec<Duration> = self.timings(self.first).iter().map(|(_, arrived)| *arrived - began).collect();
        times.sort();
        times
    }

    /// Waits for every acknowledged event, and fails if any is lost or repeated.
    pub async fn drain(&self) -> anyhow::Result<()> {
        let began = Instant::now();
        let mut seen = self.arrived();
        let mut seen_at = began;
        while self.state().awaited > 0 && seen_at.elapsed() < SILENCE && began.elapsed() < LONGEST_WAIT {
            tokio::time::sleep(Duration::from_millis(20)).await;
            if self.arrived() > seen {
                (seen, seen_at) = (self.arrived(), Instant::now());
            }
        }
        let State { awaited, repeated, unknown, .. } = *self.state();
        ensure!(awaited == 0, "{awaited} acknowledged events had not arrived after {:.0?}", began.elapsed());
        ensure!(repeated == 0, "{repeated} requests were repeats");
        ensure!(unknown == 0, "{unknown} requests held no event that was sent to this receiver");
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
