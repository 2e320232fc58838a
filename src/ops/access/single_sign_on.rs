//! Learning who an operator is from an OpenID provider, by the authorization code flow with PKCE, and verifying
//! the ID token that says so.
//!
//! The provider's description and keys are read afresh each time, so a rotation needs no restart.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Header, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(8);

#[derive(clap::Args, Clone)]
pub struct SignOnSettings {
    /// The OpenID provider that signs operators in to the console, as its tokens name it
    #[arg(long, env = "PIXHOOK_OIDC_ISSUER")]
    oidc_issuer: Option<String>,

    /// pixhook's client id at that provider
    #[arg(long, env = "PIXHOOK_OIDC_CLIENT_ID")]
    oidc_client_id: Option<String>,

    /// That client's secret
    #[arg(long, env = "PIXHOOK_OIDC_CLIENT_SECRET", hide_env_values = true)]
    oidc_client_secret: Option<String>,

    /// With false, single sign-on is the only way in to the console: the cluster's, or else true
    #[arg(long, env = "PIXHOOK_CONSOLE_PASSWORDS", hide_possible_values = true)]
    #[arg(action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub console_passwords: Option<bool>,
}

pub struct SingleSignOn {
    issuer: String,
    client_id: String,
    client_secret: String,
    http: reqwest::Client,
}

/// The provider's description of itself.
#[derive(Deserialize)]
struct Provider {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    userinfo_endpoint: Option<String>,
    jwks_uri: String,
    id_token_signing_alg_values_supported: Vec<String>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

/// The browser keeps this while it is at the provider. It ties the answer to the browser that asked.
#[derive(Serialize, Deserialize)]
pub struct Challenge {
    pub state: String,
    nonce: String,
    verifier: String,
}

/// Who the provider says has signed in.
pub struct Identity {
    pub email: String,
    pub is_verified: bool,
}

impl SignOnSettings {
    /// Gives nothing if single sign-on is off. It does not call the provider, so a node starts while that is down.
    pub fn load(&self, ca_file: Option<&Path>) -> anyhow::Result<Option<SingleSignOn>> {
        let (issuer, id, secret) = match (&self.oidc_issuer, &self.oidc_client_id, &self.oidc_client_secret) {
            (Some(issuer), Some(id), Some(secret)) => (issuer, id, secret),
            (None, None, None) if self.console_passwords != Some(false) => return Ok(None),
            (None, None, None) => {
                bail!("PIXHOOK_CONSOLE_PASSWORDS=false needs PIXHOOK_OIDC_ISSUER, or nobody could sign in")
            }
            _ => {
                bail!("PIXHOOK_OIDC_ISSUER, PIXHOOK_OIDC_CLIENT_ID and PIXHOOK_OIDC_CLIENT_SECRET must be set together")
            }
        };
        let issuer = issuer.trim().to_owned();
        let url = Url::parse(&issuer).context("PIXHOOK_OIDC_ISSUER must be a URL")?;
        let is_safe = url.scheme() == "https" || outbound::is_loopback(&url);
        ensure!(is_safe, "PIXHOOK_OIDC_ISSUER must use https, unless it is on this machine");
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(outbound::tls_config(ca_file)?)
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT)
            .build()?;
        Ok(Some(SingleSignOn {
            issuer,
            client_id: id.trim().to_owned(),
            client_secret: secret.trim().to_owned(),
            http,
        }))
    }
}

impl SingleSignOn {
    /// Returns where to send the browser. The provider sends it back to `callback`.
    pub async fn begin(&self, callback: String) -> anyhow::Result<(Url, Challenge)> {
        let provider = self.discover().await?;
        let random = || BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
        let challenge = Challenge { state: random(), nonce: random(), verifier: random() };
        let query = [
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &callback),
            ("scope", "openid email"),
            ("state", &challenge.state),
            ("nonce", &challenge.nonce),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&challenge.verifier))),
            ("code_challenge_method", "S256"),
        ];
        Ok((Url::parse_with_params(&provider.authorization_endpoint, query)?, challenge))
    }

    /// Exchanges the code that the browser brought back. The caller has compared the `state`.
    pub async fn identify(&self, callback: String, code: &str, challenge: Challenge) -> anyhow::Result<Identity> {
        let provider = self.discover().await?;
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &callback),
            ("code_verifier", &challenge.verifier),
        ];
        let authorization = outbound::client_authorization(&self.client_id, &self.client_secret);
        let exchange = self.http.post(&provider.token_endpoint).header("authorization", authorization).form(&form);
        let tokens: Tokens = fetch(exchange).await.context("the provider gave no ID token for the code")?;
        let keys: KeySet = fetch(self.http.get(&provider.jwks_uri)).await.context("cannot read the provider's keys")?;
        let expected = Expected {
            issuer: &self.issuer,
            client_id: &self.client_id,
            client_secret: &self.client_secret,
            algorithms: &provider.id_token_signing_alg_values_supported,
            nonce: &challenge.nonce,
        };
        let mut claims = verify(&tokens.id_token, &keys, &expected).context("the ID token is not valid")?;

        // The standard lets a provider keep these claims for its UserInfo endpoint.
        if claims.email.is_none() || claims.email_verified.is_none() {
            let endpoint = provider.userinfo_endpoint.context("the provider gave no verified email address")?;
            let request = self.http.get(endpoint).bearer_auth(&tokens.access_token);
            let info: Claims = fetch(request).await.context("cannot read the UserInfo")?;
            ensure!(info.sub == claims.sub, "the UserInfo is about someone else than the ID token");
            claims = info;
        }
        let is_verified = claims.is_email_verified();
        Ok(Identity { email: claims.email.context("the provider gave no email address")?, is_verified })
    }

    async fn discover(&self) -> anyhow::Result<Provider> {
        let url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let provider: Provider = fetch(self.http.get(url)).await.context("cannot read the provider's configuration")?;
        ensure!(provider.issuer == self.issuer, "PIXHOOK_OIDC_ISSUER must be exactly {:?}", provider.issuer);
        Ok(provider)
    }
}

async fn fetch<T: DeserializeOwned>(request: reqwest::RequestBuilder) -> anyhow::Result<T> {
    let reply = request.header("accept", "application/json").send().await?;
    let status = reply.status();
    let body: serde_json::Value = reply.json().await.with_context(|| format!("it answered {status}, and no JSON"))?;
    ensure!(status.is_success(), "it answered {status}, with the error {}", body["error"]);
    Ok(T::deserialize(body)?)
}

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
