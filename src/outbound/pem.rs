//! PEM, as people really join and paste it.

use base64::prelude::{BASE64_STANDARD, Engine};
use openssl::pkcs12::Pkcs12;
use openssl::x509::X509;
use rustls::pki_types::CertificateDer;

use crate::model::{Message, message};

const CERTIFICATE: &str = "CERTIFICATE";

/// Takes a file's bytes. OpenSSL writes names between the blocks in Latin-1, and those do not matter.
pub fn text_of(file: &[u8]) -> Result<String, Message> {
    refuse_binary(file)?;
    Ok(encoding_rs::UTF_8.decode(file).0.into_owned())
}

/// Refuses a text of which [`certificates`] would pass over a part. Stored texts are spared this.
pub fn require_whole(text: &str) -> Result<(), Message> {
    if let Ok(decoded) = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()) {
        refuse_binary(&decoded)?;
    }
    let labels: Vec<String> = blocks(text)?.iter().map(|block| block.tag().to_owned()).collect();
    let is_known = |label: &&String| *label == CERTIFICATE || label.ends_with(" KEY") || label.ends_with(" PARAMETERS");
    if let Some(label) = labels.iter().find(|label| !is_known(label)) {
        return Err(message!("pem-other-block", label = label.escape_debug().take(40).collect::<String>()));
    }
    // The reader passes over a block that has lost a dash, or its first line or its last.
    let read = labels.iter().filter(|label| *label == CERTIFICATE).count();
    let is_whole = ["BEGIN CERTIFICATE", "END CERTIFICATE"].iter().all(|line| text.matches(line).count() == read);
    if is_whole { Ok(()) } else { Err(message!("pem-damaged")) }
}

/// Returns the certificates, of which there must be at least one.
pub fn certificates(text: &str) -> Result<Vec<CertificateDer<'static>>, Message> {
    let found = blocks(text)?.into_iter().filter(|block| block.tag() == CERTIFICATE);
    let found: Vec<CertificateDer> = found.map(|block| block.into_contents().into()).collect();
    if found.is_empty() { Err(message!("pem-no-certificate")) } else { Ok(found) }
}

/// Returns the first private key that has no passphrase, in DER.
pub fn private_key(text: &str) -> Option<Vec<u8>> {
    let is_key = |block: &pem::Pem| matches!(block.tag(), "PRIVATE KEY" | "RSA PRIVATE KEY" | "EC PRIVATE KEY");
    Some(blocks(text).ok()?.into_iter().find(is_key)?.into_contents())
}

fn blocks(text: &str) -> Result<Vec<pem::Pem>, Message> {
    // The reader takes what stands before an empty line for headers. Text from JSON or a variable has `\n` spelt out.
    let text = text.replace(r"\r", "").replace(r"\n", "\n");
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    pem::parse_many(one_line).map_err(|_| message!("pem-damaged"))
}

fn refuse_binary(bytes: &[u8]) -> Result<(), Message> {
    if Pkcs12::from_der(bytes).is_ok() {
        return Err(message!("pem-is-pkcs12"));
    }
    if X509::from_der(bytes).is_ok() { Err(message!("pem-is-der")) } else { Ok(()) }
}
