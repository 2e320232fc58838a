//! The database's address as the nodes know it: a link to a server's socket, which a switchover moves.

use std::path::PathBuf;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use tempfile::TempDir;

use crate::rig::cluster::Cluster;

pub struct Address(TempDir);

impl Address {
    pub fn of(cluster: &Cluster) -> anyhow::Result<Self> {
        let address = Self(TempDir::with_prefix_in("pixhook-address-", "/tmp")?);
        address.move_to(cluster)?;
        Ok(address)
    }

    pub fn url(&self, database: &str) -> String {
        let host = percent_encode(self.0.path().as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        format!("postgres://pixhook@{host}:5432/{database}?sslmode=disable")
    }

    /// New connections go to this server. The open ones stay where they are.
    pub fn move_to(&self, cluster: &Cluster) -> anyhow::Result<()> {
        let draft = self.path("draft");
        std::os::unix::fs::symlink(cluster.socket_path()?, &draft)?;
        Ok(std::fs::rename(draft, self.path(".s.PGSQL.5432"))?)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}
