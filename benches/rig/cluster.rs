//! A throwaway PostgreSQL at stock settings, with `fsync` on.

use anyhow::Context;
use pixhook::embedded::Postgres;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use tempfile::TempDir;

pub struct Cluster {
    postgres: Option<Postgres>,
    directory: TempDir,
}

impl Cluster {
    pub async fn create() -> anyhow::Result<Self> {
        let mut cluster = Self { postgres: None, directory: TempDir::with_prefix("pixhook-bench-")? };
        cluster.start(&[]).await?;
        Ok(cluster)
    }

    pub async fn start(&mut self, settings: &[&str]) -> anyhow::Result<()> {
        self.postgres = Some(Postgres::open_with(self.directory.path(), settings).await?);
        Ok(())
    }

    pub async fn stop(&mut self) {
        if let Some(postgres) = self.postgres.take() {
            postgres.close().await;
        }
    }

    /// The process id of the server, whose children are all its other processes.
    pub fn pid(&self) -> anyhow::Result<i32> {
        let file = std::fs::read_to_string(self.running()?.data_dir().join("postgres/postmaster.pid"))?;
        Ok(file.lines().next().unwrap_or_default().parse()?)
    }

    pub async fn connect(&self) -> anyhow::Result<PgConnection> {
        Ok(self.running()?.options().connect().await?)
    }

    pub async fn execute(&self, sql: String) -> anyhow::Result<()> {
        let mut connection = self.connect().await?;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await?;
        Ok(connection.close().await?)
    }

    /// Returns its URL, which stays the same when the server restarts.
    pub async fn create_database(&self, name: &str) -> anyhow::Result<String> {
        self.execute(format!("CREATE DATABASE {name}")).await?;
        Ok(self.running()?.url_of(name))
    }

    fn running(&self) -> anyhow::Result<&Postgres> {
        self.postgres.as_ref().context("PostgreSQL is stopped")
    }
}
