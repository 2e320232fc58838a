//! Trying a webhook.

use http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::Writer;
use crate::api::extract::Id;
use crate::api::reply::{ApiResultWithStatus, Worked};
use crate::ops::webhooks::{self, TestEvent};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(test_webhook))
}

/// Send `webhook.test` to a webhook, subscribed or not
#[utoipa::path(post, path = "/webhooks/{id}/test", responses(
    (status = 202, description = "The event is stored", body = Worked<TestEvent>),
))]
async fn test_webhook(Id(id): Id, mut writer: Writer) -> ApiResultWithStatus<TestEvent> {
    Ok((StatusCode::ACCEPTED, Worked::new(webhooks::send_test(&mut writer.change, writer.scope, id).await?)))
}
