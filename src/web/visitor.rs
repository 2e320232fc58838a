//! Who may reach a handler. Only an [`Admin`] can open a change, so no page can forget to refuse a viewer.

use std::net::IpAddr;
use std::ops::Deref;

use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, OptionalFromRequestParts, Path};
use axum::response::{IntoResponse, Redirect, Response};
use http::request::Parts;
use serde::de::DeserializeOwned;

use super::cookies;
use super::form::{self, Form};
use super::notice::Notice;
use super::problem::{PageResult, Problem};
use super::view::View;
use crate::model::{Actor, ActorKind, User};
use crate::ops::merchants::accounts::Account;
use crate::ops::{self, Change, Ops, Scope};

/// Anyone, signed in or not.
#[derive(Clone)]
pub struct Guest {
    pub v: View,
    pub ops: Ops,
    pub address: IpAddr,
    pub origin: String,
    /// This is the token of the sign-in that the cookie names.
    pub token: Option<String>,
}

/// Someone who is signed in to this site.
pub struct Visitor {
    guest: Guest,
    pub user: User,
    pub scope: Scope,
}

/// A visitor who may change things.
pub struct Admin(Visitor);

/// The ids in a path. One that is malformed names nothing.
pub struct Id<T>(pub T);

impl Guest {
    /// Leads to a path inside this site.
    pub fn go(&self, path: &str) -> PageResult {
        Ok(Redirect::to(&format!("{}{path}", self.v.root())).into_response())
    }

    pub fn done(&self, notice: Notice, path: &str) -> PageResult {
        Ok((cookies::set(self.v.site, cookies::NOTICE, notice.into(), false), self.go(path)?).into_response())
    }

    pub fn acting_as(&self, user: &User) -> Actor {
        Actor { kind: ActorKind::User, name: user.email.clone(), address: Some(self.address) }
    }
}

impl Visitor {
    /// Finds a merchant's own account, or the one that an operator's form names.
    pub async fn account(&self, form: &Form) -> Result<Account, Problem> {
        let id = self.scope.account_id().or_else(|| form.typed("account_id").parse().ok());
        Ok(ops::merchants::accounts::get(&self.ops, id.ok_or(Problem::NotFound)?).await?)
    }
}

impl Admin {
    pub async fn change(&self) -> ops::Result<Change> {
        self.ops.change(self.acting_as(&self.user)).await
    }
}

impl<S: Sync> FromRequestParts<S> for Guest {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Response> {
        parts.extensions.remove().ok_or_else(|| Problem::NotFound.into_response())
    }
}

impl<S: Sync> FromRequestParts<S> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let guest = Guest::from_request_parts(parts, state).await?;
        let Some(user) = guest.v.user.clone() else {
            let next = form::query([("next", guest.v.here.as_str())]);
            return Err(guest.go(&format!("/sign-in?{next}")).into_response());
        };
        Ok(Self { guest, scope: user.account_id.map_or(Scope::Operator, Scope::Merchant), user })
    }
}

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let visitor = Visitor::from_request_parts(parts, state).await?;
        if visitor.v.may_change() { Ok(Self(visitor)) } else { Err(Problem::ReadOnly.into_response()) }
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send + 'static> FromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        parts.extract::<Path<T>>().await.map(|Path(id)| Self(id)).map_err(|_| Problem::NotFound)
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send + 'static> OptionalFromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Option<Self>, Problem> {
        let path: Option<Path<T>> = parts.extract().await.map_err(|_| Problem::NotFound)?;
        Ok(path.map(|Path(id)| Self(id)))
    }
}

impl Deref for Visitor {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        &self.guest
    }
}

impl Deref for Admin {
    type Target = Visitor;

    fn deref(&self) -> &Visitor {
        &self.0
    }
}
