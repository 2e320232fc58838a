//! More publishing than can be committed: first too many publishers, then a database that takes nothing.

use std::time::Duration;

use indicatif::HumanCount;
use tokio::time::sleep;

use crate::bench::Bench;
use crate::load::Flood;
use crate::measure::{self, Growth};
use crate::testbed::Merchants;
use crate::usage;

const CROWDED: Duration = Duration::from_secs(2);
/// Long enough for publishers to be refused, and to come back, more than once.
const STALLED: Duration = Duration::from_secs(20);

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let singles = Flood { connections: bench.scaled(1_000) as usize, batch: 1 };
    let batches = Flood { connections: bench.scaled(16) as usize, batch: 500 };
    let testbed = bench.testbed().await?;
    let node = testbed.start().await?;
    let merchants = Merchants::healthy(&node).await?;
    let route = testbed.route(&[&node], &merchants);

    let mut locker = testbed.connect().await?;
    let stall = async {
        sleep(CROWDED).await;
        sqlx::raw_sql("BEGIN; LOCK events IN SHARE MODE").execute(&mut locker).await?;
        let waiting = async {
            sleep(STALLED).await;
            Ok(())
        };
        let ((), memory) =
            measure::sampling(Duration::from_millis(100), || usage::memory_mib(node.pid), waiting).await?;
        sqlx::raw_sql("COMMIT").execute(&mut locker).await?;
        anyhow::Ok(Growth::of(&memory))
    };
    let time = CROWDED + STALLED + CROWDED;
    let (singles, batches, memory) =
        tokio::try_join!(route.flood(singles, time, None), route.flood(batches, time, None), stall)?;
    route.settle().await?;

    let refused = singles.events + batches.events;
    let bare = singles.without_retry_after + batches.without_retry_after;
    bench.report.judge(
        "Publishing faster than the database commits",
        format!("{} events refused with 503; {bare} replies without Retry-After", HumanCount(refused)),
        "503 with Retry-After; none lost",
        refused > 0 && bare == 0,
    );
    bench.report.judge("Memory meanwhile", memory.in_mib(), Growth::TARGET, memory.is_flat());
    Ok(())
}
