//! A refusal in the form that the API Pix gives it, which is RFC 7807's.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::error::{ApiError, with_retry_after};
use crate::ops;

#[derive(Serialize, ToSchema)]
pub struct Problem {
    /// It ends in the specification's name for the error.
    #[serde(rename = "type")]
    kind: String,
    title: &'static str,
    status: u16,
    detail: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(inline)]
    violacoes: Vec<Violation>,
}

#[derive(Serialize, ToSchema)]
struct Violation {
    propriedade: String,
    razao: String,
}

impl Problem {
    /// Gives a refusal of the request's content the name `invalid`. The specification has only 400 for those.
    pub fn naming(invalid: &str, error: impl Into<ApiError>) -> Self {
        let error: ApiError = error.into();
        let (status, name, title) = match error.status.as_u16() {
            400 | 409 | 422 => (400, invalid, "Requisição inválida."),
            status @ (401 | 403) => (status, "AcessoNegado", "Acesso negado."),
            404 => (404, "WebhookNaoEncontrado", "Webhook não encontrado."),
            status @ (429 | 503) => (status, "ServicoIndisponivel", "Serviço indisponível."),
            status => (status, "RequisicaoInvalida", "Requisição inválida."),
        };
        let mut violacoes = Vec::new();
        for (field, messages) in error.fields().into_iter().flat_map(|errors| &errors.0) {
            let property = if field == "url" { "webhookUrl" } else { field };
            for message in messages {
                violacoes.push(Violation { propriedade: property.to_owned(), razao: message.to_string() });
            }
        }
        let kind = format!("https://pix.bcb.gov.br/api/v2/error/{name}");
        Self { kind, title, status, detail: error.text(), violacoes }
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        Self::naming("RequisicaoInvalida", error)
    }
}

impl From<ops::Error> for Problem {
    fn from(error: ops::Error) -> Self {
        ApiError::from(error).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_REQUEST);
        with_retry_after((status, [(CONTENT_TYPE, "application/problem+json")], Json(self)).into_response())
    }
}
