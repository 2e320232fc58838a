//! Reading `DATABASE_URL` as `psql` would.
//!
//! The driver ignores what it does not know. Here, whatever asks for protection is honoured or
//! refused by name, and any other unknown parameter gets a warning.

use anyhow::{Context, anyhow, bail, ensure};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use super::variables::value_of;

const INVALID: &str = "invalid DATABASE_URL: expected postgres://user:password@host:port/database";

/// The driver reads these by itself.
const DRIVER_PARAMETERS: [&str; 9] = [
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "statement-cache-capacity",
];

/// Each of these variables applies where the URL lacks its parameter.
const VARIABLES: [(&str, &str); 17] = [
    ("PGSSLMODE", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLKEY", "sslkey"),
    ("PGREQUIRESSL", "requiressl"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGGSSENCMODE", "gssencmode"),
    ("PGREQUIREAUTH", "require_auth"),
    ("PGREQUIREPEER", "requirepeer"),
    ("PGSSLCERTMODE", "sslcertmode"),
    ("PGSSLCRL", "sslcrl"),
    ("PGSSLCRLDIR", "sslcrldir"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGSERVICE", "service"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
];

pub struct DatabaseUrl {
    pub options: PgConnectOptions,
    pub warnings: Vec<String>,
    /// Whether the server's certificate must come from `sslrootcert`, and from none of the system's authorities.
    pub has_own_roots: bool,
}

struct Parameter {
    name: String,
    value: String,
    /// How a message names it. No message shows a value.
    label: String,
}

impl DatabaseUrl {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let text = text.trim();
        ensure!(text.starts_with("postgres://") || text.starts_with("postgresql://"), INVALID);
        let url: Url = text.parse().map_err(|error| anyhow!("{INVALID} ({error})"))?;

        let mut mode = None;
        let mut roots = None;
        let mut needs_tls = false;
        let mut warnings = vec![];
        for parameter in parameters(&url) {
            let Parameter { name, value, label } = &parameter;
            ensure!(!value.contains("?ssl"), "the value of {label} holds a second `?`; join parameters with `&`");
            match (name.as_str(), value.to_lowercase().as_str()) {
                ("sslmode", value) => {
                    let expected = "expected disable, allow, prefer, require, verify-ca or verify-full";
                    mode = Some(value.parse().map_err(|_| anyhow!("invalid {label}: {expected}"))?);
                }
                ("sslrootcert", _) => roots = Some(parameter),
                ("sslcert" | "sslkey", _) => {}
                ("ssl" | "requiressl", "true" | "1") => needs_tls = true,
                // The driver does what these ask for anyway.
                ("channel_binding" | "gssencmode", "prefer" | "disable")
                | ("ssl_min_protocol_version", "tlsv1" | "tlsv1.1" | "tlsv1.2")
                | ("sslnegotiation", "postgres")
                | ("sslcertmode", "allow")
                | ("sslsni", "1") => {}
                (name, _) if DRIVER_PARAMETERS.contains(&name) || name.starts_with("options[") => {}
                (name, value) if asks_for_protection(name, value) => bail!(
                    "{label} asks for a protection that pixhook does not know or cannot give; remove it, and use \
                     sslmode=verify-full to encrypt the connection and check the server"
                ),
                _ => warnings.push(format!("{label} is not supported, and is ignored")),
            }
        }

        let mut options: PgConnectOptions = text.parse().map_err(|error| anyhow!("{INVALID} ({error})"))?;
        if needs_tls && matches!(mode, None | Some(PgSslMode::Disable | PgSslMode::Allow | PgSslMode::Prefer)) {
            mode = Some(PgSslMode::Require);
        }
        let mut has_own_roots = false;
        match (roots, mode) {
            (Some(roots), _) if roots.value == "system" => {
                let is_strict = matches!(mode, None | Some(PgSslMode::VerifyFull));
                ensure!(is_strict, "{} is `system`, which needs sslmode=verify-full", roots.label);
                mode = Some(PgSslMode::VerifyFull);
                // The driver would look for a file of that name. It adds the system's roots to this empty list.
                options = options.ssl_root_cert_from_pem(vec![]);
            }
            (Some(roots), Some(PgSslMode::VerifyCa | PgSslMode::VerifyFull)) => {
                read_roots(&roots)?;
                has_own_roots = true;
            }
            // With roots at hand, `psql` checks the certificate in this mode too.
            (Some(roots), Some(PgSslMode::Require)) if read_roots(&roots).is_ok() => {
                mode = Some(PgSslMode::VerifyCa);
                has_own_roots = true;
            }
            _ => {}
        }
        Ok(Self { options: options.ssl_mode(mode.unwrap_or_default()), warnings, has_own_roots })
    }
}

/// Returns the URL's parameters, and those of the `PG` variables that it leaves open.
fn parameters(url: &Url) -> Vec<Parameter> {
    let mut parameters = vec![];
    for (spelling, value) in url.query_pairs() {
        let name = match &*spelling {
            "ssl-mode" => "sslmode",
            "ssl-root-cert" | "ssl-ca" => "sslrootcert",
            "ssl-cert" => "sslcert",
            "ssl-key" => "sslkey",
            name => name,
        };
        // A password with a bare `?` in it ends up here, followed by its `@`.
        let shown = if spelling.contains('@') { "a parameter" } else { &spelling };
        let label = format!("{shown} in DATABASE_URL");
        parameters.push(Parameter { name: name.to_owned(), value: value.into_owned(), label });
    }
    for (variable, name) in VARIABLES {
        if let Some(value) = value_of(variable)
            && parameters.iter().all(|parameter| parameter.name != name)
        {
            parameters.push(Parameter { name: name.to_owned(), value, label: variable.to_owned() });
        }
    }
    parameters
}

fn asks_for_protection(name: &str, value: &str) -> bool {
    if ["false", "0", "no", "off", "disable"].contains(&value) {
        return false;
    }
    let name = name.to_lowercase();
    let words = ["ssl", "tls", "cert", "encrypt", "secure", "require", "binding"];
    words.iter().any(|word| name.contains(word)) || value.starts_with("require") || value.starts_with("verify")
}

/// The driver's own error would not say which file it could not read.
fn read_roots(roots: &Parameter) -> anyhow::Result<()> {
    // The driver also takes the certificates themselves in `PGSSLROOTCERT`.
    if !roots.value.trim_start().starts_with("-----BEGIN") {
        std::fs::read(&roots.value).with_context(|| format!("cannot read {} ({})", roots.label, roots.value))?;
    }
    Ok(())
}

/// Explains a refused certificate, above all one that `psql` would have accepted.
pub fn certificate_advice(error: &str) -> Option<&'static str> {
    const ADVICE: [(&str, &str); 4] = [
        (
            "UnsupportedCertVersion",
            "The server's certificate is X.509 version 1, which psql accepts and pixhook does not. \
             Issue it again with a subjectAltName, which makes it version 3",
        ),
        (
            "CaUsedAsEndEntity",
            "The server's certificate is marked as an authority's, which psql accepts and pixhook does not. \
             Issue it again with basicConstraints=CA:FALSE and a subjectAltName",
        ),
        (
            "not valid for name",
            "The URL's host must be in the certificate's subjectAltName. psql also accepts it in the common name, \
             and pixhook does not",
        ),
        (
            "UnknownIssuer",
            "Set sslrootcert to the file of the authority that issued the server's certificate. Unlike psql, \
             pixhook does not look in ~/.postgresql",
        ),
    ];
    ADVICE.into_iter().find(|(sign, _)| error.contains(sign)).map(|(_, advice)| advice)
}
