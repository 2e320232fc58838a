//! What PostgreSQL does alone on this machine: 64 clients, one 400-byte insert a commit.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::process::Command;

use crate::measure::WARM_UP;
use crate::testbed::Testbed;

const TABLE: &str = "CREATE TABLE baseline (id bigserial PRIMARY KEY, body text NOT NULL)";
const SCRIPT: &str = "INSERT INTO baseline (body) VALUES (repeat('x', 400));\n";

/// Returns the commits a second.
pub async fn rate(testbed: &Testbed, time: Duration) -> anyhow::Result<f64> {
    let mut connection = testbed.connect().await?;
    sqlx::raw_sql(TABLE).execute(&mut connection).await?;
    pgbench(testbed, WARM_UP).await?;
    let rate = pgbench(testbed, time).await?;
    sqlx::raw_sql("DROP TABLE baseline").execute(&mut connection).await?;
    Ok(rate)
}

async fn pgbench(testbed: &Testbed, time: Duration) -> anyhow::Result<f64> {
    let mut script = tempfile::NamedTempFile::new()?;
    script.write_all(SCRIPT.as_bytes())?;
    let mut command = Command::new(pixhook::embedded::bin_dir()?.join("pgbench"));
    command.args(["--no-vacuum", "--protocol=prepared", "--client=64", "--jobs=2", "--file"]).arg(script.path());
    command.arg(format!("--time={}", time.as_secs())).arg(&testbed.deployment.database_url);
    let output = command.env("LC_ALL", "C").kill_on_drop(true).output().await.context("cannot run pgbench")?;
    ensure!(output.status.success(), "pgbench: {}", String::from_utf8_lossy(&output.stderr).trim());
    let printed = String::from_utf8_lossy(&output.stdout);
    let rate = printed.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse().ok());
    rate.context("pgbench printed no rate")
}
