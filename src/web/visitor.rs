//! Who may reach a handler. Only [`Support`] or an [`Admin`] can open a change, so no page can forget to refuse a viewer.

use std::net::IpAddr;
use std::ops::Deref;

use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, OptionalFromRequestParts, Path};
use axum::response::{IntoResponse, Redirect, Response};
use http::StatusCode;
use http::request::Parts;
use serde::de::DeserializeOwned;

use super::cookies::{self, Notice};
use super::form::{self, Form};
use super::problem::{PageResult, Problem};
use super::view::View;
use crate::model::{AccountId, Actor, User, message};
use crate::ops::access::sign_ins;
use crate::ops::merchants::accounts::Account;
use crate::ops::{self, Change, Ops, Scope};

/// Anyone, signed in or not.
#[derive(Clone)]
pub struct Guest {
    pub v: View,
    pub ops: Ops,
    pub address: IpAddr,
    /// This is where the browser reaches the site, as in `https://hooks.example.com`.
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

/// A visitor who may resend.
pub struct Support(Visitor);

/// A visitor who may change anything.
pub struct Admin(Support);

/// The ids in a path. One that is malformed names nothing.
pub struct Id<T>(pub T);

impl Guest {
    /// Leads to a path inside this site.
    pub fn go(&self, path: &str) -> PageResult {
        Ok(Redirect::to(&format!("{}{path}", self.v.root())).into_response())
    }

    /// Leads to `page` if that is a page of this site.
    pub fn back_to(&self, page: &str, notice: Notice) -> PageResult {
        self.done(notice, &self.v.site.own_page(page)[self.v.root().len()..])
    }

    pub fn done(&self, notice: Notice, path: &str) -> PageResult {
        Ok((cookies::set(self.v.site, cookies::NOTICE, &cookies::encode(&notice), false), self.go(path)?)
            .into_response())
    }

    /// Sets a cookie that must not travel in clear if the site is reached over TLS.
    pub fn secret_cookie(&self, name: &str, value: &str) -> cookies::SetCookie {
        cookies::set(self.v.site, name, value, self.origin.starts_with("https:"))
    }

    /// Starts the sign-in that `token` stands for, and leads to `next` if that is a page of this site.
    pub fn signed_in(&self, token: &str, next: &str) -> PageResult {
        Ok((self.secret_cookie(cookies::SIGN_IN, token), Redirect::to(self.v.site.own_page(next))).into_response())
    }

    /// Ends the sign-in that the browser's cookie names, if there is one.
    pub async fn sign_out(&self) -> ops::Result<()> {
        let Some(token) = &self.token else { return Ok(()) };
        sign_ins::sign_out(&self.ops, token).await
    }
}

impl Visitor {
    pub fn actor(&self) -> Actor {
        self.user.acting_from(self.address)
    }

    /// Finds a merchant's own account, or the one that an operator's form names.
    pub async fn account(&self, form: &Form) -> Result<Account, Problem> {
        let (own, named) = (self.scope.account_id(), form.typed("account_id").parse().ok());
        self.require_own(named.as_slice())?;
        Ok(ops::merchants::accounts::get(&self.ops, own.or(named).ok_or(Problem::NotFound)?).await?)
    }

    /// Another tab may have signed in to another account since the page that names these was opened.
    pub fn require_own(&self, named: &[AccountId]) -> Result<(), Problem> {
        if self.scope.account_id().is_some_and(|own| named.iter().any(|id| *id != own)) {
            return Err(Problem::Refused(StatusCode::CONFLICT, message!("form-of-another-account")));
        }
        Ok(())
    }
}

impl Support {
    pub async fn change(&self) -> ops::Result<Change> {
        self.ops.change(self.actor()).await
    }

    /// Makes a change that is one step.
    pub async fn commit<T>(&self, work: impl AsyncFnOnce(&mut Change) -> ops::Result<T>) -> ops::Result<T> {
        let mut change = self.change().await?;
        let result = work(&mut change).await?;
        change.commit().await?;
        Ok(result)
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
            let unsaved = (!parts.method.is_safe()).then_some(("unsaved", "true"));
            let next = form::query([("next", guest.v.here.as_str())].into_iter().chain(unsaved));
            return Err(guest.go(&format!("/sign-in?{next}")).into_response());
        };
        Ok(Self { guest, scope: Scope::of(user.account_id), user })
    }
}

impl<S: Sync> FromRequestParts<S> for Support {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let visitor = Visitor::from_request_parts(parts, state).await?;
        if visitor.v.may_resend() { Ok(Self(visitor)) } else { Err(Problem::NotPermitted.into_response()) }
    }
}

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let support = Support::from_request_parts(parts, state).await?;
        if support.v.may_change() { Ok(Self(support)) } else { Err(Problem::NotPermitted.into_response()) }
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

impl Deref for Support {
    type Target = Visitor;

    fn deref(&self) -> &Visitor {
        &self.0
    }
}

impl Deref for Admin {
    type Target = Support;

    fn deref(&self) -> &Support {
        &self.0
    }
}
