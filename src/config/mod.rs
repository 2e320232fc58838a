//! Settings. Each is a flag and a variable, and variables may come from `.env`.

mod database;
mod database_url;
mod delivery;
pub mod variables;

use std::net::SocketAddr;
use std::str::FromStr;
use std::time::Duration;

pub use database::{Database, Opened};
use ipnet::IpNet;

use crate::model::duration::{self, Period};
use crate::{ops, outbound, telemetry};

#[derive(clap::Args, Clone)]
pub struct Serve {
    /// Address and port to serve on
    #[arg(long, env = "PIXHOOK_LISTEN", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,

    /// What this node does
    #[arg(long, env = "PIXHOOK_ROLE", default_value = "all", ignore_case = true)]
    pub role: NodeRole,

    /// Allow the embedded database with another role than `all`, or an address beyond loopback
    #[arg(long, env = "PIXHOOK_EMBEDDED", value_parser = clap::builder::BoolishValueParser::new())]
    pub embedded: bool,

    /// Comma-separated CIDRs of the proxies whose X-Forwarded-For is believed
    #[arg(long, env = "PIXHOOK_TRUSTED_PROXIES", value_delimiter = ',', value_parser = network)]
    pub trusted_proxies: Vec<IpNet>,

    /// Requests a minute that this node's merchant API takes from one address
    #[arg(long, env = "PIXHOOK_MERCHANT_RATE", default_value_t = 90_000, value_parser = clap::value_parser!(u32).range(1..))]
    pub merchant_rate: u32,

    /// How long a node goes on serving after SIGTERM, while /readyz fails: 5s, or 0s with the embedded database
    #[arg(long, env = "PIXHOOK_SHUTDOWN_DELAY", value_parser = duration::parse)]
    pub shutdown_delay: Option<Duration>,

    #[command(flatten)]
    pub dispatch: delivery::DeliveryFlags,

    #[command(flatten)]
    pub outbound: outbound::Settings,

    #[command(flatten)]
    pub notices: ops::monitoring::notices::Settings,

    #[command(flatten)]
    pub people: People,

    #[command(flatten)]
    pub logs: telemetry::LogSettings,
}

impl Serve {
    /// Returns those of the cluster's settings that this node was given.
    pub fn of_cluster(&self, retention: Option<Period>) -> ops::cluster::Settings {
        ops::cluster::Settings {
            retention,
            hold_limit: self.dispatch.hold_limit,
            notice_after: self.notices.notice_after.map(Period),
            console_passwords: self.people.sign_on.console_passwords,
        }
    }
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Pages and mail")]
pub struct People {
    #[command(flatten)]
    pub addresses: ops::provider::Addresses,

    #[command(flatten)]
    pub brand: ops::provider::BrandSettings,

    #[command(flatten)]
    pub sign_on: ops::access::single_sign_on::SignOnSettings,

    #[command(flatten)]
    pub mail: ops::monitoring::alerts::MailSettings,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum NodeRole {
    /// Accepts and sends
    All,
    /// Accepts, and never sends
    Api,
    /// Sends, and serves only health and metrics
    Worker,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.trim().parse().map_err(|_| "expected an IP address and a port, as in 127.0.0.1:8080")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    if let Ok(address) = std::net::IpAddr::from_str(text) {
        return Ok(address.into());
    }
    text.parse().map_err(|_| "expected an IP address or a CIDR, as in 10.0.0.0/8")
}
