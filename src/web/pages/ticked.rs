//! Replaying or cancelling the deliveries that are ticked on a list, or the one whose page is open.

use axum::Router;
use axum::routing::post;
use uuid::Uuid;

use crate::ops::history::deliveries;
use crate::ops::jobs::cancellations;
use crate::ops::provider::Site;
use crate::web::cookies::Notice;
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, Problem};
use crate::web::visitor::Admin;

/// A box has the second name if its row was shown as cancelled.
const ID: &str = "id";
const CANCELLED_ID: &str = "cancelled_id";

pub fn routes(site: Site) -> Router {
    let routes = Router::new().route("/deliveries/replay", post(replay));
    if site == Site::Console { routes.route("/deliveries/cancel", post(cancel)) } else { routes }
}

async fn replay(admin: Admin, form: Form) -> PageResult {
    let (ids, cancelled_ids) = (ticked(&form, ID)?, ticked(&form, CANCELLED_ID)?);
    let mut change = admin.change().await?;
    let usual = deliveries::replay_unless_cancelled(&mut change, admin.scope, &ids).await?;
    let once_cancelled = deliveries::replay_many(&mut change, admin.scope, &cancelled_ids).await?;
    change.commit().await?;
    let done = (usual.replayed.len() + once_cancelled.replayed.len()) as i64;
    go_back(&admin, &form, |asked| Notice::ReplayedSome { done, left_out: asked - done })
}

async fn cancel(admin: Admin, form: Form) -> PageResult {
    let done = cancellations::by_ids(&admin.ops, admin.actor(), &ticked(&form, ID)?).await?;
    go_back(&admin, &form, |asked| Notice::CancelledSome { done, left_out: asked - done })
}

fn ticked(form: &Form, name: &str) -> Result<Vec<Uuid>, Problem> {
    let values = form.all(name);
    if values.len() > ROWS as usize {
        return Err(Problem::TooLarge);
    }
    values.into_iter().map(|value| value.parse().map_err(|_| Problem::NotFound)).collect()
}

/// `outcome` is given the number of boxes that were ticked.
fn go_back(admin: &Admin, form: &Form, outcome: impl FnOnce(i64) -> Notice) -> PageResult {
    let asked = form.all(ID).len() + form.all(CANCELLED_ID).len();
    let notice = if asked == 0 { Notice::NothingTicked } else { outcome(asked as i64) };
    let page = admin.v.site.own_page(form.typed("next"));
    admin.done(notice, &page[admin.v.root().len()..])
}
