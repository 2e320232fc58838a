//! Verifying the ID token in which an OpenID provider says who has signed in.

use anyhow::{Context, ensure};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::Value;

/// The provider's public keys. They stay JSON, so that one of an unknown kind does not spoil the rest.
#[derive(Deserialize)]
pub struct KeySet {
    keys: Vec<Value>,
}

pub struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub client_secret: &'a str,
    /// The provider says that it signs with these.
    pub algorithms: &'a [String],
    pub nonce: &'a str,
}

#[derive(Deserialize)]
pub struct Claims {
    pub sub: String,
    pub email: Option<String>,
    pub email_verified: Option<Value>,
    nonce: Option<String>,
    /// The client that asked for the token, which may have other audiences too.
    azp: Option<String>,
}

impl Claims {
    /// Some providers write the boolean in quotes.
    pub fn is_email_verified(&self) -> bool {
        self.email_verified.as_ref().is_some_and(|verified| *verified == true || *verified == "true")
    }
}

pub fn verify(token: &str, keys: &KeySet, expected: &Expected<'_>) -> anyhow::Result<Claims> {
    // This fails only if it has been done already.
    let _ = jsonwebtoken_openssl::install_default();
    let header = jsonwebtoken::decode_header(token)?;
    let is_announced = expected.algorithms.iter().any(|name| name.parse().ok() == Some(header.alg));
    ensure!(is_announced, "the provider does not list {:?} among its algorithms", header.alg);

    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
    validation.set_issuer(&[expected.issuer]);
    validation.set_audience(&[expected.client_id]);
    let claims: Claims = jsonwebtoken::decode(token, &key_for(&header, keys, expected)?, &validation)?.claims;
    ensure!(claims.azp.as_deref().is_none_or(|azp| azp == expected.client_id), "it was made for another client");
    ensure!(claims.nonce.as_deref() == Some(expected.nonce), "its nonce is that of another sign-on");
    Ok(claims)
}

fn key_for(header: &Header, keys: &KeySet, expected: &Expected<'_>) -> anyhow::Result<DecodingKey> {
    // An HMAC is keyed with the client's secret, and never with anything that the provider publishes.
    if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
        return Ok(DecodingKey::from_secret(expected.client_secret.as_bytes()));
    }
    let is_named = |key: &&Value| header.kid.as_ref().is_none_or(|kid| key["kid"] == *kid) && key["use"] != "enc";
    let key = keys.keys.iter().find(is_named).context("its key is not one of the provider's")?;
    Ok(DecodingKey::from_jwk(&Jwk::deserialize(key)?)?)
}

#[cfg(test)]
mod tests {
    use jsonwebtoken::EncodingKey;
    use serde_json::json;

    use super::*;

    fn new_key() -> EncodingKey {
        EncodingKey::from_rsa_der(&openssl::rsa::Rsa::generate(2048).unwrap().private_key_to_der().unwrap())
    }

    #[test]
    fn a_token_that_is_false_in_any_one_way_is_refused() {
        let _ = jsonwebtoken_openssl::install_default();
        let key = new_key();
        let keys = KeySet { keys: vec![json!(Jwk::from_encoding_key(&key, Algorithm::RS256).unwrap())] };
        let algorithms = ["RS256", "HS256", "none"].map(str::to_owned);
        let expected = Expected {
            issuer: "https://id.example",
            client_id: "console",
            client_secret: "hush",
            algorithms: &algorithms,
            nonce: "n-1",
        };
        let now = jsonwebtoken::get_current_timestamp();
        let good = json!({"iss": "https://id.example", "aud": "console", "sub": "7", "exp": now + 300, "nonce": "n-1"});
        let sign = |algorithm, claims: &Value, key| jsonwebtoken::encode(&Header::new(algorithm), claims, key).unwrap();
        let is_taken = |token: &str| verify(token, &keys, &expected).is_ok();

        let (secret, other_key) = (EncodingKey::from_secret(b"hush"), new_key());
        let public_key_as_secret = EncodingKey::from_secret(keys.keys[0]["n"].as_str().unwrap().as_bytes());
        assert!(is_taken(&sign(Algorithm::RS256, &good, &key)) && is_taken(&sign(Algorithm::HS256, &good, &secret)));
        assert!(!is_taken(&sign(Algorithm::RS256, &good, &other_key)));
        assert!(!is_taken(&sign(Algorithm::RS512, &good, &key)));
        assert!(!is_taken(&sign(Algorithm::HS256, &good, &public_key_as_secret)));
        let payload = sign(Algorithm::RS256, &good, &key).split('.').nth(1).unwrap().to_owned();
        assert!(!is_taken(&format!("eyJhbGciOiJub25lIn0.{payload}.")));

        for (name, wrong) in [
            ("iss", json!("https://other.example")),
            ("aud", json!("other")),
            ("azp", json!("other")),
            ("exp", json!(now - 300)),
            ("nonce", json!("n-2")),
        ] {
            let mut claims = good.clone();
            claims[name] = wrong;
            assert!(!is_taken(&sign(Algorithm::RS256, &claims, &key)), "a wrong {name}");
            claims.as_object_mut().unwrap().remove(name);
            assert_eq!(is_taken(&sign(Algorithm::RS256, &claims, &key)), name == "azp", "no {name}");
        }
    }
}
