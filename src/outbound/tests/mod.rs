//! What the integration tests cannot arrange: names with chosen addresses, and inputs by the thousand.

mod addresses;
mod connections;
mod urls;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(20), failure_persistence: None, cases: 1_000, ..Config::default() }
}
