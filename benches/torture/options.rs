//! The command line, and the settings that every run has.

use std::time::Duration;

use clap::Parser;
use rand::SeedableRng;
pub use rand::rngs::Xoshiro256PlusPlus as Random;

use crate::rig::scramble;
use crate::sabotage::Sabotage;

pub const NODES: usize = 3;
/// A small pool is soon used up, which shows whether a node keeps to it.
pub const POOL_SIZE: i64 = 8;
pub const TIMEOUT: Duration = Duration::from_secs(2);
/// pixhook promises to take over a dead node's deliveries within the time-out plus 10 s.
pub const TAKE_OVER: Duration = TIMEOUT.saturating_add(Duration::from_secs(10));
pub const RETRY_DELAYS: [&str; 5] = ["100ms", "200ms", "300ms", "500ms", "1s"];

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench torture --", about = "Checks that pixhook loses nothing under faults")]
pub struct Options {
    /// Decides the webhooks' options, the faults, and what the receivers and the operator do
    #[arg(long, default_value_t = 1)]
    pub seed: u64,

    /// How many events to publish among the random faults
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(500..=10_000_000))]
    pub events: u64,

    /// The least time over which those events are spread
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(10..=14_400))]
    pub seconds: u64,

    /// Multiplies the pauses between faults
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    pub calm: u32,

    /// The age at which events move to the archive; it must outlast the restore drill
    #[arg(long, default_value = "45s", value_parser = humantime::parse_duration)]
    pub retention: Duration,

    /// Break pixhook on purpose, with triggers in its database, to see the checker fail
    #[arg(long, value_delimiter = ',')]
    pub sabotage: Vec<Sabotage>,

    /// Added by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

/// Each of these has random numbers of its own, so that its draws do not depend on the others' timing.
pub enum Stream {
    Faults(u32),
    Operator(u32),
    Webhooks,
}

impl Options {
    /// How many payers are erased among the faults, and how many webhooks are added late.
    /// An erasure searches every event, so more of them would take the run's time out of proportion.
    pub fn milestones(&self) -> u64 {
        (self.events / 250_000).clamp(2, 5)
    }

    pub fn random(&self, stream: Stream) -> Random {
        let stream = match stream {
            Stream::Faults(number) => number,
            Stream::Operator(number) => 100 + number,
            Stream::Webhooks => 200,
        };
        Random::seed_from_u64(scramble(self.seed) ^ u64::from(stream))
    }
}
