//! OAuth 2's client-credentials grant, with an API key as the client.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Json;
use axum::extract::{ConnectInfo, Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CACHE_CONTROL;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::app::while_database_answers;
use crate::api::body;
use crate::api::merchant::{KeyChecks, key_checks};
use crate::api::reply::{ApiError, with_retry_after};
use crate::model::limits;
use crate::ops::access::api_keys::{self, ApiKey};
use crate::ops::input::params::{Input, Params};

const GRANT: &str = "client_credentials";

pub fn routes() -> OpenApiRouter<Arc<KeyChecks>> {
    OpenApiRouter::new().routes(routes!(issue_token))
}

/// The API key stands here, or in the `Authorization` header as `Basic`.
#[derive(ToSchema)]
struct TokenRequest {
    #[schema(example = "client_credentials")]
    grant_type: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    access_token: String,
    token_type: &'static str,
    /// The token lasts this many seconds.
    expires_in: u64,
    /// It follows from the key's permissions, whatever scope was asked for.
    scope: String,
}

/// A refusal in the form that RFC 6749 gives it.
#[derive(Serialize, ToSchema)]
struct TokenRefusal {
    #[serde(skip)]
    status: StatusCode,
    error: &'static str,
    error_description: String,
}

impl Input for TokenRequest {
    fn read(params: &mut Params) -> Self {
        Self {
            grant_type: params.get("grant_type"),
            client_id: params.get("client_id"),
            client_secret: params.get("client_secret"),
        }
    }
}

/// Get a bearer token for an API key
#[utoipa::path(post, path = "/oauth/token",
    request_body(content((TokenRequest = "application/x-www-form-urlencoded"), (TokenRequest = "application/json"))),
    responses(
        (status = 200, description = "The token", body = Token),
        (status = "default", description = "The request or the key is refused", body = TokenRefusal),
    ),
)]
async fn issue_token(
    State(checks): State<Arc<KeyChecks>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Result<Response, TokenRefusal> {
    let ops = &checks.app.ops;
    let (parts, body) = request.into_parts();
    let asked = read(&body::read(body, limits::OTHER_BODY_BYTES).await?)?;
    if asked.grant_type.is_some_and(|grant| grant != GRANT) {
        let refusal = TokenRefusal::from(ApiError::bad_request(format!("grant_type must be {GRANT}")));
        return Err(TokenRefusal { error: "unsupported_grant_type", ..refusal });
    }
    let in_body = asked.client_id.zip(asked.client_secret).map(|(id, secret)| format!("{id}:{secret}"));
    let pair = key_checks::key_in_header(&parts.headers).or(in_body);
    let pair =
        pair.ok_or_else(|| ApiError::unauthorized("Send client_id and client_secret, as Basic or in the body"))?;

    let issue = async {
        let (key, _secret) = key_checks::authenticate(ops, Some(pair)).await?;
        let address = checks.allowed_address(&key, &parts.headers, peer)?;
        checks.count(address)?;
        let _permit = ops.limiter.for_account(key.account_id).await?;
        let mut change = ops.change(key.acting_from(address)).await?;
        let access_token = api_keys::issue_access_token(&mut change, &key).await?;
        change.commit().await?;
        let expires_in = api_keys::ACCESS_TOKEN_LIFETIME.as_secs();
        Ok(Token { access_token, token_type: "Bearer", expires_in, scope: scope(&key) })
    };
    let token = while_database_answers(&ops.db, issue).await?;
    Ok(([(CACHE_CONTROL, "no-store")], Json(token)).into_response())
}

/// Clients label their bodies carelessly, so the first character tells JSON from a form.
fn read(body: &[u8]) -> Result<TokenRequest, ApiError> {
    let params = match body.trim_ascii_start().first() {
        Some(b'{') => body::json_fields(body)?,
        _ => Params::from_form(form_urlencoded::parse(body)),
    };
    // RFC 6749 has a token endpoint ignore unknown parameters.
    Ok(params.ignoring_unknown().into_input()?)
}

fn scope(key: &ApiKey) -> String {
    let mut scopes = Vec::new();
    for (permission, action) in [(api_keys::READ, "read"), (api_keys::WRITE, "write")] {
        if key.may(permission) {
            for resource in ["webhook", "webhookrec", "webhookcobr"] {
                scopes.push(format!("{resource}.{action}"));
            }
        }
    }
    scopes.join(" ")
}

impl From<ApiError> for TokenRefusal {
    fn from(refusal: ApiError) -> Self {
        let error = match refusal.status.as_u16() {
            401 => "invalid_client",
            403 => "unauthorized_client",
            429 | 503 => "temporarily_unavailable",
            _ => "invalid_request",
        };
        Self { status: refusal.status, error, error_description: refusal.text() }
    }
}

impl IntoResponse for TokenRefusal {
    fn into_response(self) -> Response {
        with_retry_after((self.status, Json(self)).into_response())
    }
}
