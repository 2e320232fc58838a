//! What every page knows of its reader, and writes with. Templates call it `v`.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use chrono::{FixedOffset, SecondsFormat, TimeDelta};
use ipnet::IpNet;

use super::cookies::Notice;
use super::{assets, paging};
use crate::dialect::{Registry, Schedules, SignedWith};
use crate::model::{Language, Message, Permission, Status, Time, User};
use crate::ops::access::sign_ins;
use crate::ops::access::single_sign_on::SingleSignOn;
use crate::ops::brake::Brake;
use crate::ops::history::deliveries::Delivery;
use crate::ops::merchants::accounts::Account;
use crate::ops::provider::{Addresses, Brand, Site};

#[derive(Clone)]
pub struct View {
    pub site: Site,
    pub language: Language,
    pub zone: FixedOffset,
    pub now: Time,
    /// This holds the page's path and query.
    pub here: String,
    pub user: Option<User>,
    /// The portal belongs to this account. The console has none.
    pub account: Option<Account>,
    /// Only the console is told that it is on.
    pub brake: Brake,
    pub notice: Option<Notice>,
    /// Each of the page's forms carries this, so that sending one twice has one effect.
    pub form_id: String,
    pub settings: Arc<Settings>,
    pub registry: Arc<Registry>,
}

impl View {
    pub fn root(&self) -> &'static str {
        self.site.root()
    }

    pub fn is_console(&self) -> bool {
        self.site == Site::Console
    }

    pub fn brand(&self) -> &Brand {
        self.settings.brand_of(self.site)
    }

    /// Whether merchants may choose a dialect that signs with the account's key.
    pub fn offers_account_key(&self) -> bool {
        self.registry.choices(false).iter().any(|dialect| dialect.signed_with() == SignedWith::AccountKey)
    }

    pub fn takes_passwords(&self) -> bool {
        !self.is_console() || self.settings.console_passwords
    }

    pub fn has_single_sign_on(&self) -> bool {
        self.is_console() && self.settings.single_sign_on.is_some()
    }

    /// Says whether the reader signed in with no password, by single sign-on or a hand-off link.
    pub fn is_vouched_for(&self) -> bool {
        self.user.as_ref().is_some_and(|user| user.vouched_at.is_some())
    }

    /// Says whether such a sign-in is too old to stand in for a password.
    pub fn must_sign_in_again(&self) -> bool {
        self.user.as_ref().and_then(|user| user.vouched_at).is_some_and(|at| self.now - at >= sign_ins::FRESH_FOR)
    }

    /// An inactive account's keys are refused, so its people may not change things here instead.
    pub fn is_locked(&self) -> bool {
        self.account.as_ref().is_some_and(|account| !account.is_active)
    }

    pub fn is_me(&self, user: &User) -> bool {
        self.user.as_ref().is_some_and(|me| me.id == user.id)
    }

    fn may(&self, permission: Permission) -> bool {
        self.user.as_ref().is_some_and(|user| user.role.may(permission)) && !self.is_locked()
    }

    pub fn may_change(&self) -> bool {
        self.may(Permission::Change)
    }

    pub fn may_resend(&self) -> bool {
        self.may(Permission::Resend)
    }

    /// Says whether this reader may cancel and retract, and so also undo that.
    pub fn may_withdraw(&self) -> bool {
        self.may_change() && self.is_console()
    }

    /// Says whether this reader may replay the delivery by itself.
    pub fn may_replay(&self, delivery: &Delivery) -> bool {
        let is_allowed = if delivery.is_cancelled_or_retracted() { self.may_withdraw() } else { self.may_resend() };
        is_allowed && !delivery.erased && !delivery.webhook_deleted
    }

    pub fn may_tick(&self, delivery: &Delivery) -> bool {
        !delivery.retracted && (self.may_replay(delivery) || self.may_withdraw())
    }

    pub fn may_cancel(&self, delivery: &Delivery) -> bool {
        self.may_withdraw() && delivery.status == Status::Pending
    }

    /// Gives the first part of the path inside the site, which picks the menu's entry.
    pub fn section(&self) -> &str {
        self.here.split('?').next().and_then(|path| path.split('/').nth(2)).unwrap_or_default()
    }

    pub fn next_page(&self, cursor: &str) -> String {
        paging::next(&self.here, cursor)
    }

    pub fn previous_page(&self) -> Option<String> {
        paging::previous(&self.here)
    }

    pub fn asset(&self, name: &str) -> String {
        format!("{}/assets/{name}?{}", self.root(), *assets::VERSION)
    }

    /// Gives the text of a code in `locales/`, in the reader's language.
    pub fn t(&self, code: &'static str) -> &'static str {
        self.language.plain_text(code).unwrap_or(code)
    }

    /// Gives a text that has one argument.
    pub fn fill(&self, code: &'static str, argument: &'static str, value: impl Display) -> String {
        self.say(&Message::new(code).with(argument, value))
    }

    /// Gives a text whose form depends on its `$count`.
    pub fn plural(&self, code: &'static str, count: &i64) -> String {
        self.say(&Message::new(code).with("count", count))
    }

    pub fn say(&self, message: &Message) -> String {
        message.text(self.language)
    }

    pub fn number(&self, number: &i64) -> String {
        self.language.number(number.unsigned_abs())
    }

    pub fn milliseconds(&self, milliseconds: f64) -> String {
        match milliseconds {
            ..999.5 => format!("{milliseconds:.0} ms"),
            ..60_000.0 => format!("{:.1} s", milliseconds / 1_000.0).replace('.', self.language.pick(".", ",")),
            _ => self.span(TimeDelta::milliseconds(milliseconds as i64)),
        }
    }

    pub fn time(&self, time: &Time) -> String {
        let form = self.language.pick("%-d %b %Y, %H:%M:%S", "%d/%m/%Y %H:%M:%S");
        format!("{} {}", time.with_timezone(&self.zone).format(form), self.zone_name())
    }

    pub fn machine_time(&self, time: &Time) -> String {
        time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
    }

    /// Names the zone, as in "UTC" and "UTC−3".
    pub fn zone_name(&self) -> String {
        let minutes = self.zone.local_minus_utc() / 60;
        let sign = if minutes < 0 { '−' } else { '+' };
        match (minutes.abs() / 60, minutes.abs() % 60) {
            (0, 0) => "UTC".to_owned(),
            (hours, 0) => format!("UTC{sign}{hours}"),
            (hours, minutes) => format!("UTC{sign}{hours}:{minutes:02}"),
        }
    }

    /// Words a time as in "5 min ago" and "in 2 h".
    pub fn relative(&self, time: &Time) -> String {
        let span = self.span((*time - self.now).abs());
        if *time > self.now { self.fill("time-ahead", "span", span) } else { self.fill("time-ago", "span", span) }
    }

    pub fn hold_limit_in_words(&self) -> String {
        self.span(TimeDelta::from_std(self.settings.hold_limit).unwrap_or_default())
    }

    fn span(&self, span: TimeDelta) -> String {
        match span.num_seconds() {
            ..60 => format!("{} s", span.num_seconds().max(1)),
            60..3_600 => format!("{} min", span.num_minutes()),
            3_600..172_800 => format!("{} h", span.num_hours()),
            _ => self.fill("span-days", "days", span.num_days()),
        }
    }
}

/// Gives the zone that is this many minutes east of UTC.
pub fn zone(minutes: &str) -> Option<FixedOffset> {
    FixedOffset::east_opt(i32::from(minutes.parse::<i16>().ok()?) * 60)
}

pub struct Settings {
    pub trusted_proxies: Vec<IpNet>,
    /// This is how long a delivery may be held while its webhook has no success.
    pub hold_limit: Duration,
    pub schedules: Schedules,
    pub addresses: Addresses,
    pub brand: Brand,
    pub single_sign_on: Option<SingleSignOn>,
    pub console_passwords: bool,
}

impl Settings {
    /// The console keeps pixhook's own look.
    pub fn brand_of(&self, site: Site) -> &Brand {
        if site == Site::Portal { &self.brand } else { Brand::NONE }
    }
}

/// The dialog that shows a new secret, once.
#[derive(Template)]
#[template(path = "secret.html")]
pub struct Secret<'a> {
    pub v: &'a View,
    pub title: &'a str,
    pub advice: &'a str,
    /// Each value comes after its label.
    pub values: &'a [(&'a str, &'a str)],
    /// The dialog leads on to this path inside the site.
    pub next: &'a str,
}
