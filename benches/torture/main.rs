//! Sends events through three nodes while everything around them breaks, then checks that nothing was lost.
//! `docs/guarantees.md` gives the method.

mod accounts;
mod acts;
mod address;
mod archive;
mod checker;
mod drills;
mod faults;
mod operator;
mod options;
mod publishers;
mod reader;
mod receiver;
mod records;
#[path = "../rig/mod.rs"]
pub mod rig;
mod sabotage;
mod script;
mod summary;
mod tokens;
mod traces;
mod webhooks;

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Parser;
use rustix::process::Signal;
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use accounts::Accounts;
use address::Address;
use checker::{Evidence, Index};
use drills::{Drills, Findings};
use faults::{Faults, Fleet};
use operator::{Admin, Operator};
use options::{NODES, Options, POOL_SIZE, RETRY_DELAYS, TAKE_OVER, TIMEOUT};
use publishers::Publishers;
use reader::Reader;
use receiver::Receiver;
use records::Records;
use rig::cluster::Cluster;
use rig::node::Deployment;
use rig::progress;

/// The API shows this many pages of the newest events once the random faults are over.
const PAGES_OF_BODIES: usize = 50;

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
    let archive_folder = TempDir::with_prefix("pixhook-archive-")?;
    let deployment = deploy(options, address.url("torture"), archive_folder.path()).await?;

    let mut nodes = futures_util::future::try_join_all((0..NODES).map(|_| deployment.start())).await?;
    let receiver = Receiver::start(options)?;
    let accounts = Accounts::add(options, &nodes[0].admin, receiver.hosts).await?;
    let reader = Mutex::new(Reader::new(&nodes[0].admin, accounts.all[0].id).await?);
    let mut standby = make_standby(cluster).await?;

    let (fleet, time) = (&Fleet::new(&nodes), Duration::from_secs(options.seconds));
    let token = &deployment.publisher_token;
    let publishers = &Publishers {
        seed: options.seed,
        token,
        fleet,
        accounts: &accounts,
        numbers_used: Cell::new(0),
        answered_below: watch::Sender::new(0),
    };
    let operator = Operator {
        options,
        admin: Admin::new(&deployment, fleet).await?,
        accounts: &accounts,
        database_url: &deployment.database_url,
        archive_folder: archive_folder.path(),
        acts: RefCell::default(),
    };
    let all_faults = async {
        let published = CancellationToken::new();
        let publishing = async {
            let _ends_the_faults = published.drop_guard_ref();
            publishers.publish(publishers.next_numbers(options.events), time).await
        };
        let random = Faults { options, deployment: &deployment, until: &published };
        let operating = operator.work(&publishers.answered_below, &published);
        let (acknowledgements, faults, ()) =
            tokio::try_join!(publishing, random.inflict(fleet, &mut nodes, cluster), operating)?;
        tokio::try_join!(drain(&deployment), operator.read_bodies(PAGES_OF_BODIES))?;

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
    let mut reader = reader.into_inner();
    reader.catch_up(fleet).await?;
    operator.erase_last_payer().await?;
    let acts = operator.acts.into_inner();
    for node in &mut nodes {
        node.stop(Signal::TERM).await?;
    }

    progress::step("checking");
    let mut database = PgConnection::connect(&deployment.database_url).await?;
    let records = Records::read(&mut database, archive_folder.path()).await?;
    let leftovers =
        traces::of_payers(&mut database, archive_folder.path(), acts.erasures.iter().map(|one| one.payer)).await?;
    let mut visits = receiver.visits();
    checker::forget_undone(&mut visits, &drills);
    acknowledgements.sort_by_key(|acknowledgement| acknowledgement.number);
    let index = Index::of(&accounts, &acknowledgements);
    Ok(Evidence { accounts, acknowledgements, acts, faults, records, leftovers, visits, reader, drills, index })
}

async fn deploy(options: &Options, database_url: String, archive_folder: &Path) -> anyhow::Result<Deployment> {
    let mut deployment = Deployment::new(database_url).await?;
    deployment.set("PIXHOOK_POOL_SIZE", POOL_SIZE.to_string());
    for name in ["PIXHOOK_OWEM_TIMEOUT", "PIXHOOK_STANDARD_TIMEOUT"] {
        deployment.set(name, humantime::format_duration(TIMEOUT).to_string());
    }
    for name in ["PIXHOOK_OWEM_RETRY_DELAYS", "PIXHOOK_STANDARD_RETRY_DELAYS"] {
        deployment.set(name, RETRY_DELAYS.join(","));
    }
    deployment.set("PIXHOOK_RETENTION", format!("{}s", options.retention.as_secs()));
    deployment.set("PIXHOOK_ARCHIVE_URL", format!("file://{}", archive_folder.display()));
    sabotage::install(&mut PgConnection::connect(&deployment.database_url).await?, &options.sabotage).await?;
    Ok(deployment)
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
