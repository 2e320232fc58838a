//! Handing someone over from the provider's own dashboard to the portal.

use axum::extract::State;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::Writer;
use crate::api::extract::OwnerId;
use crate::api::json::JsonBody;
use crate::api::reply::{ApiResultWithStatus, Worked};
use crate::inbound::requested_origin;
use crate::model::Time;
use crate::ops::access::sign_ins::{self, NewPortalLink};
use crate::ops::provider::Site;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_portal_link))
}

#[derive(Serialize, ToSchema)]
struct PortalLink {
    /// Send the person's browser here. It starts with `PIXHOOK_PUBLIC_URL`, or else with this request's own address.
    url: String,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Time,
}

/// Make a link that signs one person in to the account's portal
#[utoipa::path(post, path = "/portal-links", request_body = NewPortalLink, responses(
    (status = 201, description = "The link, which works once, for 5 minutes", body = Worked<PortalLink>),
))]
async fn create_portal_link(
    State(app): State<App>,
    headers: HeaderMap,
    OwnerId(owner): OwnerId,
    mut writer: Writer,
    JsonBody(new): JsonBody<NewPortalLink>,
) -> ApiResultWithStatus<PortalLink> {
    let link = sign_ins::create_portal_link(&mut writer.change, owner, new).await?;
    let url = app.addresses.link(Site::Portal, &format!("/enter?token={}", link.token), &requested_origin(&headers));
    Ok((StatusCode::CREATED, Worked::new(PortalLink { url, expires_at: link.expires_at })))
}
