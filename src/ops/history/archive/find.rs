//! Finding archived events by an id. It needs only the archive, so it works when the database is lost.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use chrono::{NaiveDate, TimeDelta};
use futures_util::{StreamExt, TryStreamExt, stream};
use uuid::Uuid;

use super::files;
use crate::archive::{Archive, Error, Group, Location, Reader, Result, Row};
use crate::model::{FieldErrors, Filter, IdKind, Time, id};
use crate::ops::history::events::EventDetail;
use crate::ops::input::filter::{Params, Search};

/// This many files are probed at once.
const CONCURRENCY: usize = 16;
/// A file that is replaced while it is read is read again, this many times at most.
const RETRIES: usize = 3;

/// An event must match every part that is given.
#[derive(Clone)]
pub struct Query {
    filter: Filter,
    delivery_id: Option<Uuid>,
}

pub struct Found {
    /// These are in the order of their ids.
    pub events: Vec<EventDetail>,
    pub has_more: bool,
}

pub async fn find(location: &Location, query: &Query, limit: usize) -> Result<Found> {
    let archive = location.open().await?;
    archive.id().await?.ok_or_else(|| Error::NoMarker { url: location.to_string() })?;

    let mut days = archive.days().await?;
    days.retain(|day| query.days().contains(day));
    let listings = stream::iter(days).map(|day| archive.files_of_day(day)).buffered(CONCURRENCY);
    let names: Vec<String> = listings.try_concat().await?;

    // After a restore an event can be in two files. The later file's row replaces the earlier one's.
    let mut events = BTreeMap::new();
    let mut searches = stream::iter(&names).map(|name| search(&archive, name, query, limit)).buffered(CONCURRENCY);
    while events.len() <= limit
        && let Some(found) = searches.try_next().await?
    {
        events.extend(found.into_iter().map(|event| (event.id, event)));
    }
    events.values_mut().for_each(EventDetail::write_bodies);
    Ok(Found { has_more: events.len() > limit, events: events.into_values().take(limit).collect() })
}

async fn search(archive: &Archive, name: &str, query: &Query, limit: usize) -> Result<Vec<EventDetail>> {
    let mut retries = 0;
    loop {
        let query = query.clone();
        match archive.read(name, move |reader| query.search(reader, limit)).await {
            Err(Error::Conflict) if retries < RETRIES => retries += 1,
            result => return result,
        }
    }
}

impl Query {
    /// Takes `delivery_id`, and a filter's `event_id`, payment ids, `since` and `until`.
    pub fn parse(mut params: Params, now: Time) -> std::result::Result<Self, FieldErrors> {
        let delivery_id = params.id("delivery_id");
        Ok(Self { filter: Search::parse(params, now)?.filter, delivery_id })
    }

    /// Returns the times at which a match can have been published, if its deliveries were made within `fan_out`.
    fn times(&self, fan_out: TimeDelta) -> RangeInclusive<Time> {
        let event_time = self.filter.event_id.map(id::time_of);
        let delivery_time = self.delivery_id.map(id::time_of);
        let starts = [self.filter.since, event_time, delivery_time.map(|time| time - fan_out)];
        let ends = [self.filter.until, event_time, delivery_time.map(|time| time + fan_out)];
        let start = starts.into_iter().flatten().max().unwrap_or(Time::MIN_UTC);
        let end = ends.into_iter().flatten().min().unwrap_or(Time::MAX_UTC);
        start..=end
    }

    fn days(&self) -> RangeInclusive<NaiveDate> {
        let times = self.times(TimeDelta::days(1));
        times.start().date_naive()..=times.end().date_naive()
    }

    /// Stops soon after `limit` matches.
    fn search(&self, reader: &Reader, limit: usize) -> Result<Vec<EventDetail>> {
        let mut found = Vec::new();
        for group in reader.groups() {
            if found.len() > limit || !self.may_be_in(&group)? {
                continue;
            }
            for row in group.rows()?.into_iter().filter(|row| self.matches(row)).take(limit + 1) {
                found.push(files::to_event(row)?);
            }
        }
        Ok(found)
    }

    fn may_be_in(&self, group: &Group) -> Result<bool> {
        let times = self.times(TimeDelta::seconds(group.longest_fan_out_seconds()?));
        let ids = group.id_range()?;
        if id::time_of(*ids.end()) < *times.start() || id::time_of(*ids.start()) > *times.end() {
            return Ok(false);
        }
        for (kind, id) in self.filter.payment_ids() {
            if !may_hold(group, kind, id)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn matches(&self, row: &Row) -> bool {
        let Filter { event_id, since, until, .. } = &self.filter;
        event_id.is_none_or(|id| id == row.id)
            && since.is_none_or(|since| row.inserted_at >= since)
            && until.is_none_or(|until| row.inserted_at < until)
            && self.filter.payment_ids().all(|(kind, id)| row.payment_ids.has(kind, id))
            && self.delivery_id.is_none_or(|id| files::has_delivery(row, id))
    }
}

fn may_hold(group: &Group, kind: IdKind, id: &str) -> Result<bool> {
    for column in kind.columns() {
        if group.may_hold(column, id)? {
            return Ok(true);
        }
    }
    let tagged = kind.tag(id);
    Ok(group.other_ids()?.iter().any(|ids| ids.contains(&tagged)))
}
