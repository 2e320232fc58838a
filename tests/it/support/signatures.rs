//! Signatures as a merchant computes them, with none of pixhook's code.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};

use super::Received;

pub fn hmac_sha256(key: impl AsRef<[u8]>, message: &str) -> Vec<u8> {
    Hmac::<sha2::Sha256>::new_from_slice(key.as_ref()).unwrap().chain_update(message).finalize().into_bytes().to_vec()
}

impl Received {
    /// In whichever dialect it is. Of several signatures, one is enough.
    pub fn is_signed_with(&self, secret: &str) -> bool {
        if let Some(given) = self.header("webhook-signature") {
            return given.split(' ').any(|given| given == self.standard_signature(secret));
        }
        if let Some(timestamp) = self.header("X-Owem-Timestamp") {
            let digest = hex::encode(hmac_sha256(secret, &format!("{timestamp}.{}", self.text())));
            return self.header("X-Owem-Signature") == Some(&format!("sha256={digest}"));
        }
        self.header("X-Avista-Signature") == Some(&hex::encode(hmac_sha256(secret, self.text())))
    }

    pub fn standard_signature(&self, secret: &str) -> String {
        let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
        let signed = format!("{}.{}.{}", self.delivery_id(), self.header("webhook-timestamp").unwrap(), self.text());
        format!("v1,{}", BASE64_STANDARD.encode(hmac_sha256(key, &signed)))
    }
}
