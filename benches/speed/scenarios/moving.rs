//! The commands that move a provider in.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::HumanCount;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::bench::Bench;
use crate::rig::event;
use crate::testbed::Testbed;
use crate::usage;

/// The feed waits for this transaction.
const OLDEST_WRITER: &str = "
    SELECT coalesce(extract(epoch FROM clock_timestamp() - min(xact_start)), 0)::float8
    FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND backend_type = 'client backend'";

const DIALECT: &str = r#"
name = "old"
timeout = "10s"
retry_delays = ["1m"]
body = '{"id":{{ event.id }},"merchant":{{ account_reference }},"amount":{{ payload.centavos | decimal(2, 2) }}}'
headers = { X-Signature = "{{ body | hmac_sha256(secret) | hex }}" }
events = { paid = {} }
"#;

#[derive(Default)]
struct Cost {
    seconds: f64,
    mib: f64,
    feed_seconds: f64,
}

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    import(bench, 20_000, 10.0).await?;
    import(bench, 200_000, 100.0).await?;
    rehearse(bench).await
}

async fn import(bench: &mut Bench, rows: u64, most_seconds: f64) -> anyhow::Result<()> {
    let (testbed, rows) = (bench.testbed().await?, bench.scaled(rows));
    bench.step(format_args!("importing {}", HumanCount(rows)));
    let row = |_| {
        let (reference, secret) = (uuid::Uuid::from_u128(rand::random()), hex::encode(rand::random::<[u8; 32]>()));
        format!("{reference},https://shop.example/{reference},pix.charge.paid pix.payout.*,{secret}")
    };
    let file = file_of(["account_reference,url,events,secret".to_owned()].into_iter().chain((0..rows).map(row)))?;

    let Cost { seconds, mib, feed_seconds } = cost(&testbed, &["import", &file.path().to_string_lossy()]).await?;
    ensure!(testbed.figure("SELECT count(*)::float8 FROM webhooks").await? == rows as f64, "rows are missing");
    let measured = format!("{seconds:.1} s, in {mib:.0} MiB; the feed waited {feed_seconds:.2} s at most");
    let is_met = seconds < most_seconds && mib <= 256.0;
    bench.report.judge(
        format!("Import of {}", HumanCount(rows)),
        measured,
        format!("{most_seconds} s, 256 MiB"),
        is_met,
    );
    Ok(())
}

/// An event that no webhook takes still has its account's webhooks read and cached. Nothing is sent.
pub async fn cache(bench: &mut Bench) -> anyhow::Result<()> {
    const OF_ACCOUNT: u64 = 50;
    let (testbed, accounts) = (bench.testbed().await?, bench.scaled(8_000));
    let row = |index: u64| {
        let (shop, secret) = (index / OF_ACCOUNT, hex::encode(rand::random::<[u8; 32]>()));
        format!(
            "shop-{shop},https://shop-{shop}.example/webhooks/{index},pix.payout.confirmed pix.payout.failed,{secret}"
        )
    };
    let header = ["account_reference,url,events,secret".to_owned()];
    let file = file_of(header.into_iter().chain((0..accounts * OF_ACCOUNT).map(row)))?;
    cost(&testbed, &["import", &file.path().to_string_lossy()]).await?;

    let node = testbed.start().await?;
    let publisher = testbed.publisher(&node)?;
    let event = |shop| json!({"account_reference": format!("shop-{shop}"), "event_type": event::TYPE, "payload": {}});
    for batch in Vec::from_iter((0..accounts).map(event)).chunks(100) {
        publisher.post("/api/internal/events/batch", json!({"events": batch})).await?;
    }
    ensure!(testbed.figure("SELECT count(*)::float8 FROM events").await? == accounts as f64, "events are missing");
    let memory = usage::peak_memory_mib(node.pid)?;
    let what = format!("A node that has met {} webhooks", HumanCount(accounts * OF_ACCOUNT));
    bench.report.judge(what, format!("peak {memory:.0} MiB"), "under 256 MiB", memory < 256.0);
    Ok(())
}

async fn rehearse(bench: &mut Bench) -> anyhow::Result<()> {
    use hmac::{KeyInit, Mac};

    let (testbed, lines) = (bench.testbed().await?, bench.scaled(100_000));
    bench.step("rehearsing");
    let signer = hmac::Hmac::<sha2::Sha256>::new_from_slice(b"their-secret")?;
    let line = |number: u64| {
        let body = format!(r#"{{"id":"evt_{number}","merchant":"mer_1","amount":{number}.50}}"#);
        let signature = hex::encode(signer.clone().chain_update(&body).finalize().into_bytes());
        let line = json!({
            "account_reference": "mer_1", "event_type": "paid", "event_id": format!("evt_{number}"), "secret": "their-secret",
            "payload": {"centavos": number * 100 + 50, "note": "n".repeat(350)},
            "request": {"headers": {"X-Signature": signature}, "body": body},
        });
        line.to_string()
    };
    let (dialect, recording) = (file_of([DIALECT.to_owned()].into_iter())?, file_of((0..lines).map(line))?);

    let [dialect_path, recording_path] = [&dialect, &recording].map(|file| file.path().to_string_lossy());
    let Cost { seconds, mib, .. } =
        cost(&testbed, &["dialect", "check", &dialect_path, "--against", &recording_path]).await?;
    let measured = format!("{seconds:.1} s, in {mib:.0} MiB");
    bench.report.judge(format!("Rehearsal of {}", HumanCount(lines)), measured, "10 s", seconds < 10.0);
    Ok(())
}

fn file_of(lines: impl Iterator<Item = String>) -> anyhow::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    for line in lines {
        writeln!(file, "{line}")?;
    }
    Ok(file)
}

/// Runs a command to its end, and looks at it every 20 ms.
async fn cost(testbed: &Testbed, arguments: &[&str]) -> anyhow::Result<Cost> {
    let (mut cost, mut connection, began) = (Cost::default(), testbed.connect().await?, Instant::now());
    let mut process =
        testbed.deployment.command()?.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let pid = process.id().context("the command has no process id")?.try_into()?;
    loop {
        if let Some(status) = process.try_wait()? {
            ensure!(status.success(), "pixhook {} failed", arguments[0]);
            return Ok(Cost { seconds: began.elapsed().as_secs_f64(), ..cost });
        }
        // A process that has just ended has no memory to read.
        cost.mib = usage::peak_memory_mib(pid).unwrap_or(cost.mib);
        cost.feed_seconds = cost.feed_seconds.max(sqlx::query_scalar(OLDEST_WRITER).fetch_one(&mut connection).await?);
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
