//! A real nginx in front of a receiver, which answers 429 above five requests a second.

use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, ensure};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::measure;
use crate::rig::wire;

pub struct Nginx {
    pub url: String,
    _process: Child,
    _directory: TempDir,
}

impl Nginx {
    pub async fn limiting(upstream_url: &str) -> anyhow::Result<Self> {
        let address = wire::listen()?.local_addr()?;
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {{}}
             http {{
                 access_log off;
                 client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
                 limit_req_zone $server_port zone=hook:1m rate=5r/s;
                 server {{
                     listen {address};
                     location / {{ limit_req zone=hook burst=5 nodelay; limit_req_status 429; proxy_pass {upstream_url}; }}
                 }}
             }}"
        );
        let directory = TempDir::with_prefix("pixhook-nginx-")?;
        std::fs::write(directory.path().join("nginx.conf"), settings)?;
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(directory.path()).kill_on_drop(true);
        let process = command.spawn().context("cannot run nginx")?;
        let listens = measure::wait_until(Duration::from_secs(10), || TcpStream::connect(address).is_ok()).await;
        ensure!(listens, "nginx did not start");
        Ok(Self { url: format!("http://{address}/"), _process: process, _directory: directory })
    }
}
