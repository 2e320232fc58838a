//! Verifying an OpenID provider's ID token. Only what security rests on is checked, since providers differ in the rest.

use anyhow::{Context, anyhow, ensure};
use jsonwebtoken::errors::ErrorKind;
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

/// What an ID token or the UserInfo says. They stay JSON, so that an odd one does not spoil the rest.
#[derive(Deserialize)]
pub struct Claims(Value);

impl Claims {
    pub fn is_about_the_same(&self, other: &Self) -> bool {
        self.0["sub"] == other.0["sub"]
    }

    pub fn email(&self) -> Option<&str> {
        self.0["email"].as_str()
    }

    /// Gives nothing if the provider does not say. Microsoft Entra ID says it only as `xms_edov`.
    pub fn is_email_verified(&self) -> Option<bool> {
        let said = [&self.0["email_verified"], &self.0["xms_edov"]].into_iter().find(|claim| !claim.is_null())?;
        // Some providers write the boolean in quotes.
        Some(*said == true || *said == "true" || *said == "1")
    }
}

pub fn verify(token: &str, keys: &KeySet, expected: &Expected<'_>) -> anyhow::Result<Claims> {
    // This fails only if it has been done already.
    let _ = jsonwebtoken_openssl::install_default();
    let header = jsonwebtoken::decode_header(token).context("its header or its algorithm cannot be read")?;
    let is_announced = expected.algorithms.iter().any(|name| name.parse().ok() == Some(header.alg));
    ensure!(is_announced, "the provider does not list {:?} among its algorithms", header.alg);

    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
    validation.set_issuer(&[expected.issuer]);
    validation.set_audience(&[expected.client_id]);
    let Claims(claims) = decode(token, &keys_for(&header, keys, expected), &validation)?;
    match claims.get("azp") {
        Some(asked_by) => ensure!(asked_by == expected.client_id, "it was made for another client"),
        None => ensure!(claims["aud"].get(1).is_none(), "it has several audiences, and no azp to say which asked"),
    }
    ensure!(claims["nonce"] == expected.nonce, "its nonce is that of another sign-on");
    Ok(Claims(claims))
}

fn keys_for(header: &Header, keys: &KeySet, expected: &Expected<'_>) -> Vec<DecodingKey> {
    // An HMAC is keyed with the client's secret, and never with anything that the provider publishes.
    if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
        return vec![DecodingKey::from_secret(expected.client_secret.as_bytes())];
    }
    let is_named = |key: &&Value| header.kid.as_ref().is_none_or(|kid| key["kid"] == *kid) && key["use"] != "enc";
    let read = |key| DecodingKey::from_jwk(&Jwk::deserialize(key).ok()?).ok();
    keys.keys.iter().filter(is_named).filter_map(read).collect()
}

/// A token that names no key may have been signed with any of them.
fn decode(token: &str, keys: &[DecodingKey], validation: &Validation) -> anyhow::Result<Claims> {
    for key in keys {
        let cause = match jsonwebtoken::decode(token, key, validation).map_err(jsonwebtoken::errors::Error::into_kind) {
            Ok(decoded) => return Ok(decoded.claims),
            Err(ErrorKind::InvalidIssuer) => "its issuer is not PIXHOOK_OIDC_ISSUER".to_owned(),
            Err(ErrorKind::InvalidAudience) => "its audience is not PIXHOOK_OIDC_CLIENT_ID".to_owned(),
            Err(ErrorKind::ExpiredSignature) => "it has expired, or this machine's clock is wrong".to_owned(),
            Err(ErrorKind::MissingRequiredClaim(name)) => format!("it has no {name}"),
            Err(_) => continue,
        };
        return Err(anyhow!(cause));
    }
    Err(anyhow!("none of the provider's keys verifies its signature"))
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
        let published = |key| json!(Jwk::from_encoding_key(key, Algorithm::RS256).unwrap());
        let keys = KeySet { keys: vec![published(&new_key()), json!({"kty": "unknown"}), published(&key)] };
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
        let public_key_as_secret = EncodingKey::from_secret(keys.keys[2]["n"].as_str().unwrap().as_bytes());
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
