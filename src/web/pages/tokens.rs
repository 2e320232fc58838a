//! The bearer tokens of publishers and scripts.

use askama::Template;
use uuid::Uuid;

use crate::model::Role;
use crate::ops;
use crate::ops::access::tokens::{self, CreatedToken, Token};
use crate::web::cookies::Notice;
use crate::web::form::{Form, WHOLE};
use crate::web::problem::{PageResult, page};
use crate::web::view::{Secret, View};
use crate::web::visitor::{Admin, Id, Visitor};
use crate::web::words::{self, Options};

#[derive(Template)]
#[template(path = "tokens.html")]
struct List<'a> {
    v: &'a View,
    tokens: Vec<Token>,
}

#[derive(Template)]
#[template(path = "token_form.html")]
struct FormPage<'a> {
    v: &'a View,
    form: &'a Form,
}

impl FormPage<'_> {
    fn roles(&self) -> Options {
        words::options(|role| self.v.role(role))
    }
}

pub async fn list(visitor: Visitor) -> PageResult {
    page(&List { v: &visitor.v, tokens: tokens::list(&visitor.ops).await? })
}

pub async fn blank(admin: Admin) -> PageResult {
    let mut form = Form::default();
    form.add("role", Role::Publisher);
    page(&FormPage { v: &admin.v, form: &form })
}

pub async fn create(admin: Admin, mut form: Form) -> PageResult {
    let v = &admin.v;
    match add(&admin, &form).await {
        Ok(created) => page(&Secret {
            v,
            title: v.t("the-new-token"),
            advice: v.t("new-token-advice"),
            values: &[(v.t("token"), &created.token)],
            next: "/tokens",
        }),
        Err(error) => {
            form.refuse(error, WHOLE)?;
            form.page(&FormPage { v, form: &form })
        }
    }
}

async fn add(admin: &Admin, form: &Form) -> ops::Result<CreatedToken> {
    let role = form.choice("role")?;
    admin.commit(async |change| tokens::create(change, form.typed("name"), role).await).await
}

pub async fn revoke(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    admin.commit(async |change| tokens::revoke(change, id).await).await?;
    admin.done(Notice::Revoked, "/tokens")
}
