//! The specification's routes for the webhook of a key, of recurrences and of recurring charges, and its
//! refusals, whose form is RFC 7807's.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, MatchedPath, RawPathParams, Request};
use axum::response::{IntoResponse, Response};
use chrono::DateTime;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use serde::Serialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::body::JsonBody;
use crate::api::caller::{OwnerId, QueryParams, Reader, Writer};
use crate::api::reply::{ApiError, with_retry_after};
use crate::dialect::bacen;
use crate::model::{FieldErrors, Message, Time, limits, message};
use crate::ops::input::params::{Input, Params};
use crate::ops::webhooks::Webhook;
use crate::ops::webhooks::api_pix::{self, Subject};
use crate::ops::{self, Ops};

/// Each of the three paths has the same three handlers.
pub fn routes() -> OpenApiRouter<App> {
    let (schemas, described, handlers) = routes!(put_webhook, show_webhook, delete_webhook);
    let mut router = OpenApiRouter::new().routes(routes!(list_webhooks));
    for path in ["/webhook/{chave}", "/webhookrec", "/webhookcobr"] {
        let mut paths = described.clone();
        paths.paths = paths.paths.into_values().map(|item| (path.to_owned(), item)).collect();
        router = router.routes((schemas.clone(), paths, handlers.clone()));
    }
    router
}

/// The webhook that the path names.
struct Named {
    ops: Ops,
    may_change: bool,
    subject: Subject,
    /// The specification's name for a refused change of it.
    invalid: &'static str,
}

impl FromRequestParts<App> for Named {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let OwnerId(account_id) = OwnerId::from_request_parts(parts, app).await?;
        let Reader { ops, may_change, .. } = Reader::from_request_parts(parts, app).await?;
        let values = RawPathParams::from_request_parts(parts, app).await;
        let values = values.map_err(|_| ApiError::bad_request("The chave in the path is not UTF-8"))?;
        let chave = values.iter().next().map(|(_, chave)| chave.to_owned());
        let path = parts.extensions.get::<MatchedPath>().map(MatchedPath::as_str).unwrap_or_default();
        let (event_type, invalid) = match path.rsplit('/').next() {
            Some("webhookrec") => (bacen::REC, "WebhookRecOperacaoInvalida"),
            Some("webhookcobr") => (bacen::COBR, "WebhookCobROperacaoInvalida"),
            _ => (bacen::PIX, "WebhookOperacaoInvalida"),
        };
        Ok(Self { ops, may_change, subject: Subject { account_id, event_type, chave }, invalid })
    }
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct PixWebhookUrl {
    #[schema(max_length = 2048, example = "https://shop.example/webhook")]
    webhook_url: String,
    /// It may only repeat the path's.
    #[serde(skip)]
    chave: Option<String>,
}

impl Input for PixWebhookUrl {
    const ONLY_IN_REPLIES: &[&str] = &["criacao"];

    fn read(params: &mut Params) -> Self {
        Self { webhook_url: params.get("webhookUrl").unwrap_or_default(), chave: params.get("chave") }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PixWebhook {
    webhook_url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    chave: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    criacao: Time,
}

impl From<Webhook> for PixWebhook {
    fn from(webhook: Webhook) -> Self {
        Self { webhook_url: webhook.url, chave: webhook.chave, criacao: webhook.created_at }
    }
}

/// Register a webhook, or change its URL
#[utoipa::path(put, path = "/one", request_body = PixWebhookUrl, responses(
    (status = 200, description = "It is registered. The reply has no body"),
    (status = "default", description = "The request is refused", body = Problem, content_type = "application/problem+json"),
))]
async fn put_webhook(named: Named, writer: Result<Writer, ApiError>, request: Request) -> Result<(), Problem> {
    let Named { subject, invalid, .. } = named;
    let read = JsonBody::<PixWebhookUrl>::from_request(request, &()).await;
    let JsonBody(PixWebhookUrl { webhook_url, chave }) = read.map_err(|error| Problem::naming(invalid, error))?;
    let mut writer = writer?;
    api_pix::put(&mut writer.change, subject, webhook_url, chave).await.map_err(|error| Problem::naming(invalid, error))
}

/// Show a webhook
#[utoipa::path(get, path = "/one", responses(
    (status = 200, description = "The webhook", body = PixWebhook),
    (status = "default", description = "The request is refused", body = Problem, content_type = "application/problem+json"),
))]
async fn show_webhook(Named { ops, may_change, subject, .. }: Named) -> Result<Json<PixWebhook>, Problem> {
    Ok(Json(api_pix::get(&ops, &subject).await?.revealed_if(may_change).into()))
}

/// Delete a webhook
#[utoipa::path(delete, path = "/one", responses(
    (status = 204, description = "Its pending deliveries fail, and their history stays"),
    (status = "default", description = "The request is refused", body = Problem, content_type = "application/problem+json"),
))]
async fn delete_webhook(named: Named, writer: Result<Writer, ApiError>) -> Result<StatusCode, Problem> {
    let mut writer = writer?;
    api_pix::delete(&mut writer.change, &named.subject).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// It takes those registered at this time or later.
    #[param(value_type = Option<String>, format = DateTime)]
    inicio: Option<Time>,
    /// It takes those registered at this time or earlier.
    #[param(value_type = Option<String>, format = DateTime)]
    fim: Option<Time>,
    #[param(rename = "paginacao.paginaAtual", required = false, default = 0)]
    page: u32,
    #[param(rename = "paginacao.itensPorPagina", required = false, default = 100, minimum = 1, maximum = 1_000)]
    page_size: u32,
}

impl Input for Search {
    fn read(params: &mut Params) -> Self {
        // A client may leave an offset's plus sign unencoded, which a query reads as a space.
        let time = |text: &str| {
            let time = DateTime::parse_from_rfc3339(&text.replace(' ', "+"));
            time.map(|time| time.to_utc()).map_err(|_| message!("shape-time"))
        };
        let search = Self {
            inicio: params.take("inicio", time),
            fim: params.take("fim", time),
            page: params.take("paginacao.paginaAtual", |text| within(text, 0, i32::MAX as u32)).unwrap_or(0),
            page_size: params
                .take("paginacao.itensPorPagina", |text| within(text, 1, limits::PAGE_MAX as u32))
                .unwrap_or(limits::PAGE_DEFAULT as u32),
        };
        if search.inicio.zip(search.fim).is_some_and(|(start, end)| end < start) {
            params.refuse_others(FieldErrors::one("fim", message!("before-inicio")));
        }
        search
    }
}

fn within(text: &str, min: u32, max: u32) -> Result<u32, Message> {
    let number = text.parse().ok().filter(|number| (min..=max).contains(number));
    number.ok_or_else(|| message!("not-whole-number-in-range", min, max))
}

#[derive(Serialize, ToSchema)]
struct PixWebhookPage {
    #[schema(inline)]
    parametros: Parameters,
    webhooks: Vec<PixWebhook>,
}

#[derive(Serialize, ToSchema)]
struct Parameters {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    inicio: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    fim: Option<Time>,
    #[schema(inline)]
    paginacao: Paging,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Paging {
    pagina_atual: u32,
    itens_por_pagina: u32,
    quantidade_de_paginas: usize,
    quantidade_total_de_itens: usize,
}

/// List the webhooks of the account's keys
#[utoipa::path(get, path = "/webhook", params(Search), responses(
    (status = 200, description = "Oldest first", body = PixWebhookPage),
    (status = "default", description = "The request is refused", body = Problem, content_type = "application/problem+json"),
))]
async fn list_webhooks(named: Named, QueryParams(params): QueryParams) -> Result<Json<PixWebhookPage>, Problem> {
    let Search { inicio, fim, page, page_size } =
        params.into_input().map_err(|errors| Problem::naming("WebhookConsultaInvalida", errors))?;
    let mut found = api_pix::list(&named.ops, named.subject.account_id).await?;
    found.retain(|webhook| inicio.is_none_or(|start| start <= webhook.created_at));
    found.retain(|webhook| fim.is_none_or(|end| webhook.created_at <= end));

    let paginacao = Paging {
        pagina_atual: page,
        itens_por_pagina: page_size,
        quantidade_de_paginas: found.len().div_ceil(page_size as usize).max(1),
        quantidade_total_de_itens: found.len(),
    };
    let on_page = found.into_iter().skip(page as usize * page_size as usize).take(page_size as usize);
    let webhooks = on_page.map(|webhook| webhook.revealed_if(named.may_change).into()).collect();
    Ok(Json(PixWebhookPage { parametros: Parameters { inicio, fim, paginacao }, webhooks }))
}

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
