//! Learning who an operator is from an OpenID provider, by the authorization code flow with PKCE.
//!
//! The provider's description and keys are read afresh each time, so a rotation needs no restart.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::StatusCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::id_token::{Claims, Expected, KeySet, verify};
use crate::model::abridged;
use crate::outbound::{self, ClientProof};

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
    id_token_signing_alg_values_supported: Option<Vec<String>>,
    prompt_values_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: Option<String>,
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
    pub email: Option<String>,
    /// This is `None` if the provider does not say.
    pub is_verified: Option<bool>,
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
            .user_agent(outbound::USER_AGENT)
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
    /// With `ask_again`, it does not take whoever is signed in there already.
    pub async fn begin(&self, callback: String, ask_again: bool) -> anyhow::Result<(Url, Challenge)> {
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
        let prompt = ask_again.then(|| ("prompt", provider.prompt_for_account()));
        Ok((Url::parse_with_params(&provider.authorization_endpoint, query.into_iter().chain(prompt))?, challenge))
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
        let tokens = self.exchange(&provider, &form).await.context("the provider gave no ID token for the code")?;
        let keys: KeySet = fetch(self.http.get(&provider.jwks_uri)).await.context("cannot read the provider's keys")?;
        let expected = Expected {
            issuer: &self.issuer,
            client_id: &self.client_id,
            client_secret: &self.client_secret,
            algorithms: &provider.id_token_signing_alg_values_supported.unwrap_or_else(|| vec!["RS256".to_owned()]),
            nonce: &challenge.nonce,
        };
        let mut claims = verify(&tokens.id_token, &keys, &expected).context("the ID token is not valid")?;

        // The standard lets a provider keep these claims for its UserInfo endpoint.
        let is_silent = claims.email().is_none() || claims.is_email_verified().is_none();
        if is_silent && let Some((endpoint, token)) = provider.userinfo_endpoint.zip(tokens.access_token) {
            let info: Claims =
                fetch(self.http.get(endpoint).bearer_auth(token)).await.context("cannot read the UserInfo")?;
            ensure!(info.is_about_the_same(&claims), "the UserInfo is about someone else than the ID token");
            if info.email().is_some() {
                claims = info;
            }
        }
        Ok(Identity { email: claims.email().map(str::to_owned), is_verified: claims.is_email_verified() })
    }

    /// A provider does not spend the code on a client that it has not recognised.
    async fn exchange(&self, provider: &Provider, form: &[(&str, &str)]) -> anyhow::Result<Tokens> {
        let mut answer = (StatusCode::UNAUTHORIZED, Value::Null);
        for proof in ClientProof::all(&self.client_id, &self.client_secret) {
            let request = self.http.post(&provider.token_endpoint);
            answer = send(match proof {
                ClientProof::Basic(authorization) => request.header("authorization", authorization).form(form),
                ClientProof::InBody(fields) => request.form(&[form, &fields].concat()),
            })
            .await?;
            if !ClientProof::was_refused(answer.0.as_u16(), &answer.1) {
                break;
            }
        }
        // Microsoft Entra ID tells only in its description that a secret has expired.
        let described =
            abridged(&answer.1["error_description"].as_str().unwrap_or_default().replace(&self.client_secret, "***"));
        read(answer).map_err(|error| anyhow!("{error} {described}"))
    }

    async fn discover(&self) -> anyhow::Result<Provider> {
        let url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let provider: Provider = fetch(self.http.get(url)).await.context("cannot read the provider's configuration")?;
        ensure!(provider.issuer == self.issuer, "PIXHOOK_OIDC_ISSUER must be exactly {:?}", provider.issuer);
        Ok(provider)
    }
}

impl Provider {
    /// Every provider must take `login`, but Google's then offers no other account.
    fn prompt_for_account(&self) -> &'static str {
        let is_listed = self.prompt_values_supported.iter().flatten().any(|value| value == "select_account");
        if is_listed || self.issuer == "https://accounts.google.com" { "select_account" } else { "login" }
    }
}

async fn fetch<T: DeserializeOwned>(request: reqwest::RequestBuilder) -> anyhow::Result<T> {
    read(send(request).await?)
}

/// A body that is not JSON becomes null.
async fn send(request: reqwest::RequestBuilder) -> anyhow::Result<(StatusCode, Value)> {
    let reply = request.header("accept", "application/json").send().await?;
    Ok((reply.status(), reply.json().await.unwrap_or_default()))
}

fn read<T: DeserializeOwned>((status, body): (StatusCode, Value)) -> anyhow::Result<T> {
    ensure!(body.is_object(), "it answered {status}, and no JSON");
    ensure!(status.is_success(), "it answered {status}, with the error {}", body["error"]);
    Ok(T::deserialize(body)?)
}
