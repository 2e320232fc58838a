//! Sends events through three nodes while everything around them breaks, then checks that nothing was lost.
//! `docs/benchmark.md` gives the method.

mod address;
mod checker;
mod drills;
mod faults;
mod order;
mod publishers;
mod reader;
mod receiver;
mod records;
#[path = "../rig/mod.rs"]
pub mod rig;
mod sabotage;
mod summary;

use std::cell::Cell;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Parser;
use serde_json::json;
use sqlx::{Connection, PgConnection};
use tokio::sync::Mutex;
use uuid::Uuid;

use address::Address;
use checker::Evidence;
use drills::{Drills, Findings};
use faults::Fleet;
use publishers::Publishers;
use reader::Reader;
use receiver::Receiver;
use rig::cluster::Cluster;
use rig::node::{Deployment, Node};
use rig::progress;
use sabotage::Sabotage;

const NODES: usize = 3;
/// A small pool is soon used up, which shows whether a node keeps to it.
const POOL_SIZE: i64 = 8;
const ACCOUNTS: usize = 20;
/// A payment is this many events with consecutive numbers, all for one account.
const STEPS: u64 = 5;
const TIMEOUT: Duration = Duration::from_secs(2);
/// pixhook promises to take over a dead node's deliveries within the time-out plus 10 s.
const TAKE_OVER: Duration = TIMEOUT.saturating_add(Duration::from_secs(10));
const RETRY_DELAYS: [&str; 5] = ["100ms", "200ms", "300ms", "500ms", "1s"];

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench torture --", about = "Checks that pixhook loses nothing under faults")]
struct Options {
    /// Decides the faults and what the receivers do
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// How many events to publish among the random faults
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(500..=10_000_000))]
    events: u64,

    /// The time over which those events and faults are spread
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(10..=3_600))]
    seconds: u64,

    /// Break pixhook on purpose, with triggers in its database, to see the checker fail
    #[arg(long, value_delimiter = ',')]
    sabotage: Vec<Sabotage>,

    /// Use neither `ordered` nor `rate_limit`, which 1.0.0 does not have
    #[arg(long)]
    plain_webhooks: bool,

    /// Added by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

struct Account {
    id: i64,
    is_ordered: bool,
    /// Each with its path at the receiver.
    webhooks: Vec<(Uuid, String)>,
}

fn account_of(accounts: &[Account], event_number: u64) -> &Account {
    &accounts[(event_number / STEPS) as usize % accounts.len()]
}

fn main() -> ExitCode {
    rig::run(async {
        let options = Options::parse();
        progress::step("starting PostgreSQL and the nodes");
        let mut cluster = Cluster::create().await?;
        let evidence = torture(&options, &mut cluster).await;
        cluster.stop().await;
        progress::finish();

        let evidence = evidence?;
        let rules = checker::check(&evidence);
        summary::print(&options, &evidence, &rules);
        let logs = rig::node::log_directory();
        ensure!(rules.iter().all(|rule| rule.breaches.is_empty()), "rules were broken; see {}", logs.display());
        Ok(())
    })
}

async fn torture(options: &Options, cluster: &mut Cluster) -> anyhow::Result<Evidence> {
    cluster.create_database("torture").await?;
    let address = Address::of(cluster)?;
    let mut deployment = Deployment::new(rig::node::executable()?, address.url("torture")).await?;
    deployment.set("PIXHOOK_POOL_SIZE", POOL_SIZE.to_string());
    for name in ["PIXHOOK_OWEM_TIMEOUT", "PIXHOOK_STANDARD_TIMEOUT"] {
        deployment.set(name, humantime::format_duration(TIMEOUT).to_string());
    }
    for name in ["PIXHOOK_OWEM_RETRY_DELAYS", "PIXHOOK_STANDARD_RETRY_DELAYS"] {
        deployment.set(name, RETRY_DELAYS.join(","));
    }
    sabotage::install(&mut PgConnection::connect(&deployment.database_url).await?, &options.sabotage).await?;
    let mut nodes = futures_util::future::try_join_all((0..NODES).map(|_| deployment.start())).await?;
    let receiver = Receiver::start(options.seed)?;
    let accounts = add_accounts(options, &nodes[0], &receiver).await?;
    let reader = Mutex::new(Reader::new(&nodes[0].admin, accounts[0].id).await?);
    let mut standby = make_standby(cluster).await?;

    let (fleet, time) = (&Fleet::new(&nodes), Duration::from_secs(options.seconds));
    let token = &deployment.publisher_token;
    let publishers = &Publishers { seed: options.seed, token, fleet, accounts: &accounts, numbers_used: Cell::new(0) };
    let all_faults = async {
        let publishing = publishers.publish(publishers.next_numbers(options.events), time);
        let breaking = faults::inflict(options.seed, time, &deployment, fleet, &mut nodes, cluster);
        let (acknowledgements, faults) = tokio::try_join!(publishing, breaking)?;
        drain(&deployment).await?;

        let drills = Drills {
            deployment: &deployment,
            cluster,
            standby: &mut standby,
            address: &address,
            publishers,
            fleet,
            reader: &reader,
            findings: Findings::default(),
        };
        anyhow::Ok((acknowledgements, faults, drills.run().await?))
    };
    let ended = tokio::select! {
        ended = all_faults => ended,
        error = follow_feed(&reader, fleet) => Err(error),
    };
    standby.stop().await;
    let (mut acknowledgements, mut faults, mut drills) = ended?;
    acknowledgements.append(&mut drills.acknowledgements);
    faults.append(&mut drills.faults);

    drain(&deployment).await?;
    nodes.iter_mut().try_for_each(Node::ensure_alive)?;
    let mut reader = reader.into_inner();
    reader.catch_up(fleet).await?;
    progress::step("checking");
    // The receiver is read last, so it has seen all that the database knows of.
    let records = records::read(&mut PgConnection::connect(&deployment.database_url).await?).await?;
    let mut visits = receiver.visits();
    checker::forget_undone(&mut visits, &drills);
    Ok(Evidence { accounts, acknowledgements, faults, records, visits, reader, drills })
}

async fn make_standby(cluster: &mut Cluster) -> anyhow::Result<Cluster> {
    cluster.stop().await;
    let mut standby = cluster.copy().await?;
    cluster.start(&[]).await?;
    standby.start_as_standby().await?;
    Ok(standby)
}

/// Ends only if the feed gives an answer that it never should.
async fn follow_feed(reader: &Mutex<Reader>, fleet: &Fleet) -> anyhow::Error {
    loop {
        if let Err(error) = reader.lock().await.read_page(fleet).await {
            return error;
        }
        tokio::time::sleep(reader::PAUSE).await;
    }
}

/// Every fourth account has a second webhook, in another dialect. Every third has ordered webhooks, and two have a
/// rate limit, of which one is ordered too.
async fn add_accounts(options: &Options, node: &Node, receiver: &Receiver) -> anyhow::Result<Vec<Account>> {
    // The limit is an account's average rate, so each retry and each fault makes deliveries wait for it.
    let rate_limit = (options.events / options.seconds / ACCOUNTS as u64).clamp(5, 10_000);
    let mut accounts = Vec::new();
    for index in 0..ACCOUNTS {
        let is_ordered = index % 3 == 0 && !options.plain_webhooks;
        let mut fields = json!({});
        if is_ordered {
            fields["ordered"] = json!(true);
        }
        if [2, 3].contains(&index) && !options.plain_webhooks {
            fields["rate_limit"] = json!(rate_limit);
        }
        let mut account = Account { id: node.admin.add_account().await?, is_ordered, webhooks: Vec::new() };
        for dialect in if index % 4 == 0 { &["owem", "standard"][..] } else { &["owem"] } {
            let path = format!("/{index}/{dialect}");
            let url = format!("http://{}{path}", receiver.address);
            fields["dialect"] = json!(dialect);
            account.webhooks.push((node.admin.add_webhook(account.id, &url, &fields).await?, path));
        }
        accounts.push(account);
    }
    Ok(accounts)
}

/// Waits until the queue is empty or has stopped shrinking. The checker judges what is left.
async fn drain(deployment: &Deployment) -> anyhow::Result<()> {
    let mut database = PgConnection::connect(&deployment.database_url).await?;
    let (mut fewest, mut shrunk_at) = (i64::MAX, Instant::now());
    while fewest > 0 && shrunk_at.elapsed() < TAKE_OVER * 3 {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let queued = sqlx::query_scalar("SELECT count(*) FROM delivery_queue").fetch_one(&mut database).await?;
        if queued < fewest {
            progress::step(format_args!("waiting for {queued} deliveries"));
            (fewest, shrunk_at) = (queued, Instant::now());
        }
    }
    Ok(())
}
