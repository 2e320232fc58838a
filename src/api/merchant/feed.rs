//! The event feed.

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::App;
use crate::api::caller::Reader;
use crate::api::extract::{OwnerId, QueryParams};
use crate::api::filters::PagingQuery;
use crate::api::reply::{ApiResult, Worked};
use crate::ops::history::feed::{self, FeedPage};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(read_feed))
}

/// Read all the account's events, oldest first
///
/// A reader that follows `next_cursor` gets each event exactly once, subscribed or not.
#[utoipa::path(get, path = "/events", params(PagingQuery), responses(
    (status = 200, description = "The next events; none if the reader has caught up", body = Worked<FeedPage>),
    (status = 410, description = "The cursor is older than the retention period, or a restore of the database has overtaken it"),
))]
async fn read_feed(
    OwnerId(account_id): OwnerId,
    reader: Reader,
    QueryParams(params): QueryParams,
) -> ApiResult<FeedPage> {
    Ok(Worked::new(feed::read(&reader.ops, account_id, params).await?))
}
