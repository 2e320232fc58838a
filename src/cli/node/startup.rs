//! What must be settled in the process's environment before any other thread starts.

use clap::Command;

use crate::config::{Database, variables};
use crate::outbound;

pub fn load_env_file() -> anyhow::Result<()> {
    for (name, value) in variables::read_env_file()? {
        if std::env::var_os(&name).is_none() {
            set_variable(&name, &value);
        }
    }
    Ok(())
}

/// Reads only the shared secrets and this command's own, since its user may have no right to the others.
pub fn load_secret_files(program: &Command, command: &Command) -> anyhow::Result<()> {
    let settings = program.get_arguments().chain(command.get_arguments());
    for (name, secret) in variables::secrets_from_files(settings)? {
        set_variable(&name, &secret);
    }
    Ok(())
}

/// Checks `DATABASE_URL`, and returns its warnings.
///
/// The driver trusts the system's authorities beside those in `sslrootcert`, and only these two variables
/// can stop it. So every other TLS client must take the system's from [`outbound::system_roots`].
pub fn prepare_database_url(database: &Database) -> anyhow::Result<Vec<String>> {
    let Some(url) = database.url()? else { return Ok(vec![]) };
    if url.has_own_roots {
        outbound::system_roots();
        set_variable("SSL_CERT_FILE", "/dev/null");
        set_variable("SSL_CERT_DIR", "");
    }
    Ok(url.warnings)
}

fn set_variable(name: &str, value: &str) {
    // SAFETY: `cli::run` calls this module before it starts the log's thread and the runtime.
    unsafe { std::env::set_var(name, value) }
}
