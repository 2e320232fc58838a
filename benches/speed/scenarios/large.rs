//! Publishes that are large, or that make many deliveries.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::bench::Bench;
use crate::load::Flood;
use crate::receiver::{Answer, FIRST_LIVE, Receiver};
use crate::rig::event;
use crate::rig::wire::Wire;
use crate::testbed::Merchants;
use crate::{measure, usage};

const WEBHOOKS: u64 = 50;
const MINUTE: Duration = Duration::from_secs(60);
const STORED: &str = "SELECT count(*)::float8 FROM events";
const DELIVERED: &str = "SELECT count(*)::float8 FROM webhook_deliveries WHERE status = 'delivered'";

pub async fn fan_out(bench: &mut Bench) -> anyhow::Result<()> {
    let flood = Flood { connections: 4, batch: bench.scaled(1_000).min(1_000) };
    let events = 4 * flood.batch;
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let wide = Merchants::add_with(&node, 1, WEBHOOKS, json!({}), Receiver::plain(Answer::AtOnce, FIRST_LIVE)?).await?;
    let other = Merchants::healthy(&node).await?;
    let publisher = testbed.publisher(&node)?;

    let is_done = Cell::new(false);
    let batches = async {
        let began = Instant::now();
        let refused = testbed.route(&[&node], &wide).flood(flood, MINUTE, Some(events)).await?;
        is_done.set(true);
        anyhow::Ok((refused.events, began.elapsed()))
    };
    let singles = async {
        let mut times = Vec::new();
        while !is_done.get() {
            let event = event::to_json(other.all[0].account_id, times.len() as u64, None)?;
            let began = Instant::now();
            publisher.post("/api/internal/events", event).await?;
            times.push(began.elapsed());
            sleep(Duration::from_millis(20)).await;
        }
        Ok(times)
    };
    let ((refused, took), times) = tokio::try_join!(batches, singles)?;

    let what = format!("Four batches of {} at once, for an account with 50 webhooks", HumanCount(flood.batch));
    bench.report.judge(what, format!("answered in {took:.1?}; {refused} events refused"), "none refused", refused == 0);
    let worst = times.iter().copied().max().unwrap_or(Duration::MAX);
    let measured = format!("the slowest of {} took {worst:.0?}", times.len());
    bench.report.judge("Another account's publishes meanwhile", measured, "1 s", worst <= Duration::from_secs(1));
    Ok(())
}

pub async fn heavy_templates(bench: &mut Bench) -> anyhow::Result<()> {
    const NESTED_LOOP: &str =
        "{% for a in payload.list %}{% for b in payload.list %}{% endfor %}{% endfor %}{{ payload }}";
    const SWELLING: &str = "[{% for _ in payload.list %}{{ payload }},{% endfor %}0]";
    let count = bench.scaled(20);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let publisher = testbed.publisher(&node)?;
    let flood = async |name: &str, body: &str, webhooks: u64, answer: Answer, items: usize| {
        let file = format!("name = '{name}'\ntimeout = '1h'\nretry_delays = []\n[events.'{}']\n", event::TYPE);
        let file = format!("{file}sample = '{{\"list\": []}}'\nbody = '{body}'");
        testbed.deployment.run(&["dialect", "add", "-"], &file).await?;
        let receiver = Receiver::plain(answer, FIRST_LIVE)?;
        let merchants = Merchants::add_with(&node, 1, webhooks, json!({"dialect": name}), receiver).await?;
        for number in 0..count {
            let mut event = padded(merchants.all[0].account_id, number, 5 * 1024)?;
            event["payload"]["list"] = json!(vec![0; items]);
            publisher.post("/api/internal/events", event).await?;
        }
        anyhow::Ok(merchants)
    };
    let healthy = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &healthy);
    measure::latency(&route, sleep(measure::WARM_UP)).await?;

    let looping = async {
        let merchants = flood("looping", NESTED_LOOP, 25, Answer::AtOnce, 980).await?;
        let all_arrived = measure::wait_until(2 * MINUTE, || merchants.receiver.requests() == count * 25).await;
        ensure!(all_arrived, "the long templates' requests did not all arrive");
        Ok(())
    };
    let mut looped = Ok(());
    let worst = measure::latency(&route, async { looped = looping.await }).await?.worst;
    looped?;
    let what = "Another account, beside 25 webhooks whose template takes nearly a million steps";
    bench.report.judge(what, format!("worst {worst:.1} ms"), "under 250 ms", worst < 250.0);

    let hanging = flood("swelling", SWELLING, WEBHOOKS, Answer::Never, 180).await?;
    sleep(bench.run_time() * 4).await;
    let (memory, requests) = (usage::peak_memory_mib(node.pid)?, hanging.receiver.requests());
    ensure!(requests > 0, "no large body was sent");
    let what = "Events of 6 KiB that are written as 1 MiB, to 50 webhooks that hang";
    bench.report.judge(what, format!("peak {memory:.1} MiB; {requests} in flight"), "under 192 MiB", memory < 192.0);
    Ok(())
}

pub async fn events(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(80);
    let deliveries = count * WEBHOOKS;
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let receiver = Receiver::plain(Answer::After(Duration::from_millis(200)), FIRST_LIVE)?;
    let merchants = Merchants::add_with(&node, 4, WEBHOOKS, json!({}), receiver).await?;
    let publisher = testbed.publisher(&node)?;

    let began = Instant::now();
    let publish = async |number: u64| {
        let account_id = merchants.all[(number % 4 * WEBHOOKS) as usize].account_id;
        publisher.post("/api/internal/events", padded(account_id, number, 255 * 1024)?).await.map(drop)
    };
    stream::iter(0..count).map(&publish).buffer_unordered(4).try_collect::<()>().await?;
    while (testbed.figure(DELIVERED).await? as u64) < deliveries && began.elapsed() < 2 * MINUTE {
        sleep(Duration::from_millis(250)).await;
    }
    let arrived = merchants.receiver.requests();
    ensure!(arrived == deliveries, "{arrived} requests arrived for {deliveries} deliveries");

    let memory = usage::peak_memory_mib(node.pid)?;
    bench.report.judge(
        format!("{count} events of 256 KiB, to 4 accounts with 50 webhooks each"),
        format!("peak {memory:.1} MiB; all {} arrived in {:.1?}", HumanCount(deliveries), began.elapsed()),
        "under 192 MiB; all arrive",
        memory < 192.0,
    );
    Ok(())
}

/// The receiver hangs, so the first large requests keep all the memory that their account may have.
pub async fn behind_large(bench: &mut Bench) -> anyhow::Result<()> {
    let count = bench.scaled(100);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let receiver = Receiver::plain(Answer::Never, FIRST_LIVE)?;
    let merchants = Merchants::add_with(&node, 1, WEBHOOKS, json!({}), receiver).await?;
    let (publisher, tracker) = (testbed.publisher(&node)?, &merchants.receiver.tracker);

    node.admin.post("/api/admin/pause", json!({})).await?;
    let small = FIRST_LIVE + count;
    for number in tracker.issue(count + 1, Instant::now()) {
        let padding = if number == small { 0 } else { 255 * 1024 };
        publisher.post("/api/internal/events", padded(merchants.all[0].account_id, number, padding)?).await?;
    }
    let resumed_at = Instant::now();
    node.admin.post("/api/admin/resume", json!({})).await?;

    measure::wait_until(MINUTE, || !tracker.timings(small).is_empty()).await;
    let waited = tracker.timings(small).pop().context("the small event did not arrive")?.1 - resumed_at;
    let what = format!("A small event, behind {count} large ones that wait for memory");
    bench.report.judge(what, format!("waits {waited:.2?}"), "under 1 s", waited < Duration::from_secs(1));
    Ok(())
}

pub async fn chunks(bench: &mut Bench) -> anyhow::Result<()> {
    let (size, whole) = peak_for_a_batch(bench, false).await?;
    let (_, chunked) = peak_for_a_batch(bench, true).await?;
    bench.report.judge(
        format!("A batch of {} in one-byte chunks", DecimalBytes(size as u64)),
        format!("peak {chunked:.1} MiB, against {whole:.1} MiB sent whole"),
        "no more, within 10%",
        chunked <= whole * 1.1,
    );
    Ok(())
}

/// Returns the batch's size, and the peak memory of a new node that has taken and delivered it.
async fn peak_for_a_batch(bench: &mut Bench, in_chunks: bool) -> anyhow::Result<(usize, f64)> {
    let count = bench.scaled(1_000).min(1_000);
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let events = (0..count).map(|number| padded(merchants.all[0].account_id, number, 5_580));
    let body = serde_json::to_vec(&json!({"events": events.collect::<Result<Vec<_>, _>>()?}))?;

    let (address, token) = (node.address, &testbed.deployment.publisher_token);
    let mut request = format!("POST /api/internal/events/batch HTTP/1.1\r\nHost: {address}\r\n").into_bytes();
    request.extend(format!("Authorization: Bearer {token}\r\nContent-Type: application/json\r\n").bytes());
    if in_chunks {
        request.extend(b"Transfer-Encoding: chunked\r\n\r\n");
        request.extend(body.iter().flat_map(|byte| [b'1', b'\r', b'\n', *byte, b'\r', b'\n']));
        request.extend(b"0\r\n\r\n");
    } else {
        request.extend(format!("Content-Length: {}\r\n\r\n", body.len()).bytes());
        request.extend(&body);
    }
    let mut wire = Wire::new(TcpStream::connect(address).await?);
    timeout(MINUTE, wire.write(&request)).await??;
    let reply = timeout(MINUTE, wire.read()).await??;
    ensure!(reply.subject() == "200", "the batch got {}", reply.subject());
    ensure!(testbed.figure(STORED).await? == count as f64, "the batch was not stored whole");
    let have_arrived = measure::wait_until(MINUTE, || merchants.receiver.requests() == count).await;
    ensure!(have_arrived, "the batch's events did not all arrive");
    Ok((body.len(), usage::peak_memory_mib(node.pid)?))
}

fn padded(account_id: i64, number: u64, padding: usize) -> std::io::Result<Value> {
    let mut event = event::to_json(account_id, number, None)?;
    event["payload"]["padding"] = json!("x".repeat(padding));
    Ok(event)
}
