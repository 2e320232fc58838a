//! A throwaway PostgreSQL at stock settings, with `fsync` on.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use pixhook::embedded::Postgres;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use tempfile::TempDir;
use tokio::process::Command;

pub struct Cluster {
    postgres: Option<Postgres>,
    directory: TempDir,
}

impl Cluster {
    pub async fn create() -> anyhow::Result<Self> {
        let mut cluster = Self::without_files()?;
        cluster.start(&[]).await?;
        Ok(cluster)
    }

    fn without_files() -> std::io::Result<Self> {
        Ok(Self { postgres: None, directory: TempDir::with_prefix("pixhook-bench-")? })
    }

    /// A stopped server with the same files. This one must be stopped too.
    pub async fn copy(&self) -> anyhow::Result<Self> {
        let copy = Self::without_files()?;
        copy.replace_files(self).await?;
        Ok(copy)
    }

    /// Both servers must be stopped.
    pub async fn replace_files(&self, source: &Self) -> anyhow::Result<()> {
        if self.files().exists() {
            tokio::fs::remove_dir_all(self.files()).await?;
        }
        let status = Command::new("cp").arg("-a").arg(source.files()).arg(self.files()).status().await?;
        ensure!(status.success(), "cannot copy PostgreSQL's files");
        Ok(())
    }

    /// It answers queries and refuses writes. It follows no primary, so its data stays as it was.
    pub async fn start_as_standby(&mut self) -> anyhow::Result<()> {
        std::fs::write(self.files().join("standby.signal"), "")?;
        self.start(&[]).await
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

    pub fn socket_path(&self) -> anyhow::Result<PathBuf> {
        Ok(self.running()?.socket_path())
    }

    fn files(&self) -> PathBuf {
        self.directory.path().join("postgres")
    }

    fn running(&self) -> anyhow::Result<&Postgres> {
        self.postgres.as_ref().context("PostgreSQL is stopped")
    }
}
