//! Learning who an operator is from an OpenID provider, by the authorization code flow with PKCE.
//!
//! The provider's description and keys are read afresh each time, so a rotation needs no restart.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use futures_util::future::BoxFuture;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims};
use openidconnect::{
    AsyncHttpClient, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};

use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(8);

type DiscoveredClient =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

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

    /// With false, single sign-on is the only way in to the console
    #[arg(long, env = "PIXHOOK_CONSOLE_PASSWORDS", default_value = "true", hide_possible_values = true)]
    #[arg(action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub console_passwords: bool,
}

pub struct SingleSignOn {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: ClientSecret,
    http: Http,
}

/// The browser keeps this while it is at the provider. It ties the answer to the browser that asked.
#[derive(Serialize, Deserialize)]
pub struct Challenge {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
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
            (None, None, None) if self.console_passwords => return Ok(None),
            (None, None, None) => {
                bail!("PIXHOOK_CONSOLE_PASSWORDS=false needs PIXHOOK_OIDC_ISSUER, or nobody could sign in")
            }
            _ => {
                bail!("PIXHOOK_OIDC_ISSUER, PIXHOOK_OIDC_CLIENT_ID and PIXHOOK_OIDC_CLIENT_SECRET must be set together")
            }
        };
        let issuer = IssuerUrl::new(issuer.trim().to_owned()).context("PIXHOOK_OIDC_ISSUER must be a URL")?;
        let is_safe = issuer.url().scheme() == "https" || outbound::is_loopback(issuer.url());
        ensure!(is_safe, "PIXHOOK_OIDC_ISSUER must use https, unless it is on this machine");
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(outbound::tls_config(ca_file)?)
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT);
        Ok(Some(SingleSignOn {
            issuer,
            client_id: ClientId::new(id.trim().to_owned()),
            client_secret: ClientSecret::new(secret.trim().to_owned()),
            http: Http(http.build()?),
        }))
    }
}

impl SingleSignOn {
    /// Returns where to send the browser. The provider sends it back to `callback`.
    pub async fn begin(&self, callback: String) -> anyhow::Result<(url::Url, Challenge)> {
        let client = self.client(callback).await?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let flow = CoreAuthenticationFlow::AuthorizationCode;
        let request = client.authorize_url(flow, CsrfToken::new_random, Nonce::new_random);
        let (url, state, nonce) = request.add_scope(Scope::new("email".to_owned())).set_pkce_challenge(challenge).url();
        Ok((url, Challenge { state: state.into_secret(), nonce, verifier }))
    }

    /// Exchanges the code that the browser brought back. The caller has compared the `state`.
    pub async fn identify(&self, callback: String, code: &str, challenge: Challenge) -> anyhow::Result<Identity> {
        let client = self.client(callback).await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned()))?;
        let tokens = exchange.set_pkce_verifier(challenge.verifier).request_async(&self.http).await;
        let tokens = tokens.context("the provider gave no token for the code")?;
        let id_token = tokens.id_token().context("the provider gave no ID token")?;
        let claims =
            id_token.claims(&client.id_token_verifier(), &challenge.nonce).context("the ID token is not valid")?;
        if let (Some(email), Some(is_verified)) = (claims.email(), claims.email_verified()) {
            return Ok(Identity { email: email.to_string(), is_verified });
        }

        // The standard lets a provider keep these claims for its UserInfo endpoint.
        let request = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))?;
        let info: CoreUserInfoClaims = request.request_async(&self.http).await.context("cannot read the UserInfo")?;
        let email = info.email().context("the provider gave no email address")?.to_string();
        Ok(Identity { email, is_verified: info.email_verified() == Some(true) })
    }

    async fn client(&self, callback: String) -> anyhow::Result<DiscoveredClient> {
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await;
        let metadata = metadata.context("cannot read the provider's configuration")?;
        let client =
            CoreClient::from_provider_metadata(metadata, self.client_id.clone(), Some(self.client_secret.clone()));
        Ok(client.set_redirect_uri(RedirectUrl::new(callback)?))
    }
}

/// The library's own adapter is for another version of reqwest.
struct Http(reqwest::Client);

impl<'a> AsyncHttpClient<'a> for Http {
    type Error = reqwest::Error;
    type Future = BoxFuture<'a, reqwest::Result<HttpResponse>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let reply = self.0.execute(request.try_into()?).await?;
            let mut response = HttpResponse::default();
            *response.status_mut() = reply.status();
            *response.headers_mut() = reply.headers().clone();
            *response.body_mut() = reply.bytes().await?.into();
            Ok(response)
        })
    }
}
