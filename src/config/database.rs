//! The settings that every command shares, and opening the database that they name.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use ipnet::IpNet;

use super::database_url::{DatabaseUrl, certificate_advice};
use crate::archive::Location;
use crate::dialect::{self, Offer};
use crate::embedded::{self, Postgres};
use crate::model::duration::Period;
use crate::model::{MasterKey, Vault, VaultError};
use crate::ops::Ops;
use crate::ops::brake;
use crate::ops::limiter::Limiter;
use crate::outbound::Guard;
use crate::store::registry::RegistryCache;
use crate::store::{Db, describe_error, master_key, migrations};

// Secrets are kept as text, because clap would print a value that it refuses.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Database")]
pub struct Database {
    /// postgres://user:password@host/database. Without it, pixhook runs an embedded PostgreSQL
    #[arg(long, global = true, env = "DATABASE_URL", hide_env_values = true)]
    pub database_url: Option<String>,

    /// Where the embedded database and its master key are kept
    #[arg(long, global = true, env = "PIXHOOK_DATA_DIR")]
    pub data_dir: Option<PathBuf>,

    /// 64 hex digits that encrypt stored secrets. Required with DATABASE_URL
    #[arg(long, global = true, env = "PIXHOOK_MASTER_KEY", hide_env_values = true)]
    pub master_key: Option<String>,

    /// The master key that `pixhook rekey` is replacing
    #[arg(long, global = true, env = "PIXHOOK_MASTER_KEY_PREVIOUS", hide_env_values = true)]
    pub master_key_previous: Option<String>,

    /// Whether to bring the schema up to date at the start
    #[arg(long, global = true, env = "PIXHOOK_MIGRATE", default_value = "true", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    pub migrate: bool,

    /// The most connections in the pool. A node that accepts events opens up to two more
    #[arg(long, global = true, env = "PIXHOOK_POOL_SIZE", default_value_t = 16)]
    #[arg(value_parser = clap::value_parser!(u32).range(4..=1_000))]
    pub pool_size: u32,

    /// How long a finished event is kept, or off. A node records it, unless the cluster's period is longer
    #[arg(long, global = true, env = "PIXHOOK_RETENTION")]
    pub retention: Option<Period>,

    /// file:///a/folder or s3://bucket/prefix, to which events go when they are no longer kept
    #[arg(long, global = true, env = "PIXHOOK_ARCHIVE_URL")]
    pub archive_url: Option<String>,

    /// PEM file of more roots for the certificate of the archive's store, beside the system's
    #[arg(long, global = true, env = "PIXHOOK_CA_FILE", value_name = "PIXHOOK_CA_FILE")]
    pub ca_file: Option<PathBuf>,

    /// Comma-separated CIDRs that webhooks may reach although they are private
    #[arg(long, global = true, env = "PIXHOOK_ALLOW_NETWORKS", value_delimiter = ',', value_parser = super::network)]
    pub allow_networks: Vec<IpNet>,

    /// The dialect of a registration that names none
    #[arg(long, global = true, env = "PIXHOOK_DEFAULT_DIALECT", default_value = dialect::DEFAULT)]
    pub default_dialect: String,

    /// Comma-separated dialects that merchants may choose. Without it, they may choose any
    #[arg(long = "dialects", global = true, env = "PIXHOOK_DIALECTS", value_delimiter = ',')]
    pub offered_dialects: Vec<String>,
}

pub struct Opened {
    pub ops: Ops,
    pub embedded: Option<Postgres>,
}

impl Database {
    pub async fn open(&self) -> anyhow::Result<Opened> {
        let current = key("PIXHOOK_MASTER_KEY", self.master_key.as_deref())?;
        let previous = key("PIXHOOK_MASTER_KEY_PREVIOUS", self.master_key_previous.as_deref())?;
        const NO_KEY: &str = "PIXHOOK_MASTER_KEY is required with DATABASE_URL: make one with `openssl rand -hex 32`";
        ensure!(current.is_some() || self.database_url.is_none(), NO_KEY);
        let archive = self.archive()?;
        let offer = self.offer()?;

        let (db, embedded) = self.connect().await?;
        if self.migrate {
            migrations::apply(&db.pool, show_progress).await?;
        }
        migrations::require(&db.pool).await?;

        let current = match (current, &embedded) {
            (None, Some(postgres)) => key("master.key", Some(&postgres.master_key()?))?,
            (current, _) => current,
        };
        let vault = Vault { current: current.context(NO_KEY)?, previous };
        let required = master_key::required(&db.pool, vault.current.id()).await?;
        ensure!(required.into_iter().all(|key| vault.holds(key)), "wrong master key: {}", VaultError::UnknownKey);

        let guard = Guard::new(self.allow_networks.clone());
        let limiter = Arc::new(Limiter::new(db.pool.options().get_max_connections()));
        let ops = Ops {
            db,
            vault: Arc::new(vault),
            guard,
            archive,
            limiter,
            last_uses: Arc::default(),
            registry_cache: Arc::new(RegistryCache::new(offer)),
            changed: Arc::default(),
        };
        brake::pause_if_copied(&ops).await?;
        Ok(Opened { ops, embedded })
    }

    /// Returns how many migrations were missing. It needs no master key.
    pub async fn migrate_only(&self) -> anyhow::Result<usize> {
        let (db, embedded) = self.connect().await?;
        let applied = migrations::apply(&db.pool, show_progress).await;
        close(db, embedded).await;
        applied
    }

    pub fn url(&self) -> anyhow::Result<Option<DatabaseUrl>> {
        self.database_url.as_deref().map(DatabaseUrl::parse).transpose()
    }

    pub fn archive(&self) -> anyhow::Result<Option<Location>> {
        self.archive_url.as_deref().map(|url| Location::new(url, self.ca_file.as_deref())).transpose()
    }

    fn offer(&self) -> anyhow::Result<Offer> {
        let plain = |name: &String| name.trim().to_lowercase();
        let to_merchants = self.offered_dialects.iter().map(plain).filter(|name| !name.is_empty()).collect();
        let offer = Offer { default: plain(&self.default_dialect), to_merchants };
        ensure!(
            offer.includes(&offer.default),
            "PIXHOOK_DIALECTS lacks {}, which is the default. Add it, or set PIXHOOK_DEFAULT_DIALECT",
            offer.default
        );
        Ok(offer)
    }

    async fn connect(&self) -> anyhow::Result<(Db, Option<Postgres>)> {
        let (options, embedded) = match self.url()? {
            Some(url) => (url.options, None),
            None => {
                let data_dir = self.data_dir.clone().unwrap_or_else(embedded::default_data_dir);
                let postgres = Postgres::open(&data_dir).await?;
                (postgres.options(), Some(postgres))
            }
        };
        let server = format!("{}:{}", options.get_host(), options.get_port());
        let db = Db::connect(options, self.pool_size).await;
        Ok((db.map_err(|error| cannot_connect(&server, &error))?, embedded))
    }
}

impl Opened {
    pub async fn close(self) {
        close(self.ops.db, self.embedded).await;
    }
}

async fn close(db: Db, embedded: Option<Postgres>) {
    // A silent database must not keep the process from ending.
    let _ = tokio::time::timeout(Duration::from_secs(1), db.close()).await;
    if let Some(postgres) = embedded {
        postgres.close().await;
    }
}

/// A node has a log, and a command has only standard error.
fn show_progress(line: &str) {
    if tracing::enabled!(tracing::Level::ERROR) {
        tracing::info!("{line}");
    } else {
        let _ = writeln!(std::io::stderr(), "{line}");
    }
}

fn key(name: &str, digits: Option<&str>) -> anyhow::Result<Option<MasterKey>> {
    digits.map(str::parse).transpose().map_err(|expected| anyhow!("invalid {name}: {expected}"))
}

fn cannot_connect(server: &str, error: &sqlx::Error) -> anyhow::Error {
    let cause = describe_error(error);
    match certificate_advice(&cause) {
        Some(advice) => anyhow!("cannot connect to the database at {server}: {cause}. {advice}"),
        None => anyhow!("cannot connect to the database at {server}: {cause}"),
    }
}
