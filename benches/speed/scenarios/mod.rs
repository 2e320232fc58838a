//! The scenarios, in the order that they run.

mod archive;
mod backlog;
mod cost;
mod history;
mod isolation;
mod large;
mod lifelike;
mod light;
mod lookups;
mod moving;
mod order;
mod overload;
mod pace;
mod soak;
mod svix;
mod throughput;

use history::History;

use crate::bench::Bench;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Scenario {
    /// The main load and the latency of the server at --svix-url, if there is one
    Svix,
    /// The main rate and the baseline, with memory, CPU, bytes stored and WAL
    Main,
    /// The CPU for an event, against that of the build at --beside
    Cost,
    /// From publish to arrival, at 200 events a second
    Latency,
    /// The CPU that a node uses with nothing to do
    Idle,
    /// The main load, to an HTTPS receiver
    Https,
    /// The main load with the database 2 ms away, to 2,000 HTTPS receivers that take 150 ms
    Remote,
    /// The main load in a dialect from a file
    Template,
    /// The main load, spread over 1,000 accounts
    Accounts,
    /// Publishing in batches of 500
    Batches,
    /// Three nodes on one database
    Nodes,
    /// The main load while an old snapshot stays open
    Snapshot,
    /// The console, just after the main load
    Overview,
    /// A healthy endpoint beside 200 that hang
    Hanging,
    /// Memory while 2,000 HTTPS endpoints hang, in the handshake and after it
    HangingTls,
    /// 5,000 events at once, to an endpoint that takes a second
    Burst,
    /// More publishing than the database can commit
    Overload,
    /// A healthy endpoint while 2,000 that were healthy hang
    Outage,
    /// A healthy endpoint beside 8 busy ones that answer 504 after 29 s
    Gateways,
    /// A healthy webhook beside two slow ones of its account, on a node with 64 slots
    SmallNode,
    /// A receiver that always answers 429
    Refusing,
    /// 200 events through nginx's limit_req, with nothing set
    Nginx,
    /// The same with rate_limit, on three nodes
    RateLimit,
    /// PostgreSQL's CPU while 20,000 paused webhooks hold deliveries
    Paused,
    /// Three steps of 1,000 payouts to an ordered webhook that often fails
    Payouts,
    /// The main load, to an ordered webhook
    Ordered,
    /// A backlog of one ordering key
    OneKey,
    /// Another key, behind 60,000 deliveries of a stuck one
    StuckKey,
    /// Batches for an account with 50 webhooks, beside another account's publishes
    FanOut,
    /// Memory while 256 KiB events go to 200 webhooks
    LargeEvents,
    /// A small event, behind large ones that wait for memory
    BehindLarge,
    /// Latency beside long templates, and memory beside large bodies
    HeavyTemplates,
    /// Memory for a 6 MB batch in one-byte chunks
    Chunks,
    /// A fresh node, 20 ms from the database, with 1,000 accounts' retries due
    Distant,
    /// Importing 20,000 and 200,000 webhooks, and a rehearsal of 100,000 requests
    Moving,
    /// Memory once a node has met 400,000 webhooks
    Cache,
    /// Exporting and archiving half a million lifelike events
    Export,
    /// Draining 200,000 due retries
    Retries,
    /// The main load beside a million deliveries held for a dead endpoint
    Held,
    /// The main load with 5 million deliveries stored, against 500,000
    Stored,
    /// Each filter's first page, with 5 million stored
    Search,
    /// The console's overview and search, with 5 million stored
    Pages,
    /// A bulk replay of 200,000 beside a live endpoint, with 5 million stored
    Replay,
    /// 20,000 accounts and random ids, with 10 million stored, searched, exported and archived; runs only when named
    Lifelike,
    /// The lifelike load while retention archives as fast as events come; runs only when named
    Archive,
    /// A long steady load under a short retention; runs only when named
    Soak,
}

impl Scenario {
    /// The first scenario that needs the large history seeds it, and leaves it in `large` for the others.
    pub async fn run(self, bench: &mut Bench, large: &mut Option<History>) -> anyhow::Result<()> {
        match self {
            Self::Svix => svix::measure(bench).await,
            Self::Main => throughput::main_rate(bench).await,
            Self::Cost => cost::beside_another_build(bench).await,
            Self::Latency => light::latency(bench).await,
            Self::Idle => light::idle(bench).await,
            Self::Https => throughput::https(bench).await,
            Self::Remote => throughput::remote(bench).await,
            Self::Template => throughput::template(bench).await,
            Self::Accounts => throughput::accounts(bench).await,
            Self::Batches => throughput::batches(bench).await,
            Self::Nodes => throughput::nodes(bench).await,
            Self::Snapshot => throughput::snapshot(bench).await,
            Self::Overview => lookups::overview(bench).await,
            Self::Hanging => backlog::hanging(bench).await,
            Self::HangingTls => backlog::hanging_tls(bench).await,
            Self::Burst => backlog::burst(bench).await,
            Self::Overload => overload::run(bench).await,
            Self::Outage => isolation::outage(bench).await,
            Self::Gateways => isolation::gateways(bench).await,
            Self::SmallNode => isolation::small_node(bench).await,
            Self::Refusing => pace::refusing(bench).await,
            Self::Nginx => pace::nginx(bench).await,
            Self::RateLimit => pace::rate_limit(bench).await,
            Self::Paused => light::paused(bench).await,
            Self::Payouts => order::payouts(bench).await,
            Self::Ordered => order::main_load(bench).await,
            Self::OneKey => order::one_key(bench).await,
            Self::StuckKey => order::stuck_key(bench).await,
            Self::FanOut => large::fan_out(bench).await,
            Self::LargeEvents => large::events(bench).await,
            Self::BehindLarge => large::behind_large(bench).await,
            Self::HeavyTemplates => large::heavy_templates(bench).await,
            Self::Chunks => large::chunks(bench).await,
            Self::Distant => backlog::distant(bench).await,
            Self::Moving => moving::run(bench).await,
            Self::Cache => moving::cache(bench).await,
            Self::Export => archive::small_history(bench).await,
            Self::Retries => backlog::retries(bench).await,
            Self::Held => backlog::held(bench).await,
            Self::Stored => history::stored(bench, large).await,
            Self::Search => lookups::search(bench, large).await,
            Self::Pages => lookups::pages(bench, large).await,
            Self::Replay => history::replay(bench, large).await,
            Self::Lifelike => lifelike::run(bench).await,
            Self::Archive => archive::beside_sending(bench).await,
            Self::Soak => soak::run(bench).await,
        }
    }
}
