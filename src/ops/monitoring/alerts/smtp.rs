//! Handing a mail to the operator's mail server.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use lettre::message::Mailbox;
use lettre::transport::smtp::client::{Certificate, CertificateStore, Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::letter::Letter;
use crate::model::email;
use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args, Clone)]
pub struct MailSettings {
    /// The mail server that tells merchants of failing webhooks: smtp[s]://[user:password@]host[:port]
    // Kept as text, because clap would print a value that it refuses, password and all.
    #[arg(long, env = "PIXHOOK_SMTP_URL", hide_env_values = true)]
    smtp_url: Option<String>,

    /// Who that mail is from, as in alerts@example.com
    #[arg(long, env = "PIXHOOK_MAIL_FROM")]
    mail_from: Option<String>,
}

pub struct Smtp {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

pub enum SendError {
    /// The server will not take this mail.
    Refused(String),
    /// The server may take this mail later, and others now.
    Deferred(String),
    /// The server takes no mail just now.
    Unavailable(String),
}

impl MailSettings {
    /// Gives nothing if mail is off. An error never repeats the URL.
    pub fn load(&self, ca_file: Option<&Path>) -> anyhow::Result<Option<Smtp>> {
        let (url, from) = match (&self.smtp_url, &self.mail_from) {
            (Some(url), Some(from)) => (url.trim(), from.trim()),
            (None, _) => return Ok(None),
            (Some(_), None) => bail!("PIXHOOK_SMTP_URL needs PIXHOOK_MAIL_FROM"),
        };
        let mut from: Mailbox =
            from.parse().context("PIXHOOK_MAIL_FROM must be one address, as in alerts@example.com")?;
        from.email = email::for_mail_server(from.email.as_ref())?;
        let malformed = || anyhow!("PIXHOOK_SMTP_URL must be smtp[s]://[user:password@]host[:port][?tls=required]");
        let builder = AsyncSmtpTransport::<Tokio1Executor>::from_url(url).map_err(|_| malformed())?;
        let tls = tls_for(&Url::parse(url).map_err(|_| malformed())?, ca_file)?;
        Ok(Some(Smtp { transport: builder.tls(tls).build(), from }))
    }
}

/// The library would send a password in clear to a plain `smtp` URL, and would not trust `PIXHOOK_CA_FILE`.
fn tls_for(url: &Url, ca_file: Option<&Path>) -> anyhow::Result<Tls> {
    let asked = url.query_pairs().next().map(|(_, value)| value);
    let mode = match (url.scheme(), asked.as_deref(), url.password()) {
        ("smtps", ..) => Tls::Wrapper,
        (_, Some("required"), _) => Tls::Required,
        (_, _, Some(_)) if !outbound::is_loopback(url) => Tls::Required,
        (_, None, None) => return Ok(Tls::None),
        _ => Tls::Opportunistic,
    };
    let host = url.host_str().unwrap_or_default().to_owned();
    let mut parameters = TlsParameters::builder(host).certificate_store(CertificateStore::None);
    for root in outbound::trusted_roots(ca_file)? {
        parameters = parameters.add_root_certificate(Certificate::from_der(root.to_vec())?);
    }
    Ok(mode(parameters.build()?))
}

impl Smtp {
    pub(super) async fn send(&self, letter: &Letter<'_>, recipients: &[String]) -> Result<(), SendError> {
        match tokio::time::timeout(TIMEOUT, self.send_to_all_or_each(letter, recipients)).await {
            Ok(result) => result,
            Err(_) => Err(SendError::Unavailable("the mail server did not answer in time".to_owned())),
        }
    }

    /// A mail fails whole if the server refuses one recipient, so each is then tried alone.
    async fn send_to_all_or_each(&self, letter: &Letter<'_>, recipients: &[String]) -> Result<(), SendError> {
        let mut result = self.send_to(letter, recipients).await;
        if matches!(result, Err(SendError::Refused(_) | SendError::Deferred(_))) && recipients.len() > 1 {
            for (number, alone) in (1..).zip(recipients.chunks(1)) {
                let sent = self.send_to(letter, alone).await;
                if let Err(SendError::Refused(cause) | SendError::Deferred(cause) | SendError::Unavailable(cause)) =
                    &sent
                {
                    tracing::warn!(account_id = letter.account.id, cause, "alert address {number} was not mailed");
                }
                // The mail counts as sent once any recipient has it.
                if result.is_err() {
                    result = sent;
                }
            }
        }
        result
    }

    async fn send_to(&self, letter: &Letter<'_>, recipients: &[String]) -> Result<(), SendError> {
        let message = letter.to_message(&self.from, recipients);
        let message = message.map_err(|error| SendError::Refused(error.to_string()))?;
        let Err(error) = self.transport.send(message).await else { return Ok(()) };
        match error.status().map(u16::from) {
            // The library itself refuses an accent before the @, to a server without SMTPUTF8.
            None if error.is_client() && !recipients.concat().is_ascii() => Err(SendError::Refused(error.to_string())),
            // These replies are about the server or our own credentials, and so would meet every mail.
            None | Some(421 | 454 | 530..540) => Err(SendError::Unavailable(error.to_string())),
            Some(..500) => Err(SendError::Deferred(error.to_string())),
            Some(_) => Err(SendError::Refused(error.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_leaves_this_machine_only_under_tls() {
        let tls = |url: &str| tls_for(&url.parse().unwrap(), None).unwrap();
        assert!(matches!(tls("smtp://mail.example"), Tls::None));
        assert!(matches!(tls("smtp://a:b@mail.example:587"), Tls::Required(_)));
        assert!(matches!(tls("smtp://a:b@mail.example?tls=opportunistic"), Tls::Required(_)));
        assert!(matches!(tls("smtp://a:b@127.0.0.1:25"), Tls::Opportunistic(_)));
        assert!(matches!(tls("smtps://mail.example"), Tls::Wrapper(_)));
    }
}
