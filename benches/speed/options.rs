//! The flags that say how long and how large a run is.

use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    /// How many runs a median is taken of
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=99))]
    pub runs: u32,

    /// How long one run publishes
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=600))]
    pub seconds: u32,

    /// Multiplies the numbers of stored deliveries, accounts and endpoints
    #[arg(long, default_value_t = 1.0, value_parser = scale)]
    pub scale: f64,

    /// Where to write the chart
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/speed.svg"))]
    pub chart: PathBuf,

    /// A Svix server on this machine to compare with, as in http://127.0.0.1:8071
    #[arg(long, requires = "svix_token")]
    pub svix_url: Option<url::Url>,

    /// A bearer token for that server
    #[arg(long, requires = "svix_url")]
    pub svix_token: Option<String>,

    /// Another build of pixhook, whose CPU the `cost` scenario compares with
    #[arg(long, value_name = "EXECUTABLE")]
    pub beside: Option<PathBuf>,

    /// How long the soak lasts
    #[arg(long, default_value = "20m", value_parser = humantime::parse_duration)]
    pub soak_time: Duration,

    /// Events a second during the soak
    #[arg(long, default_value_t = 2_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub soak_rate: u32,

    /// Added by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale| (0.001..=10.0).contains(scale)).ok_or("expected a number from 0.001 to 10")
}
