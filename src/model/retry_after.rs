//! `Retry-After`, as servers really write it.

use std::time::Duration;

use chrono::{DateTime, NaiveTime};

use super::Time;

/// Nobody asks for a wait of over thirty years, so a larger number is a Unix time.
const UNIX_SECONDS: std::ops::Range<f64> = 1e9..1e10;
const UNIX_MILLISECONDS: std::ops::Range<f64> = 1e12..1e13;

/// A time counts from the reply's own `date`, since the server's clock may differ from ours.
pub fn wait(header: &str, date: Option<&str>, now: Time) -> Option<Duration> {
    let until = match (parse_time(header), parse_seconds(header)) {
        (Some(time), _) => time,
        (_, Some(number)) if UNIX_SECONDS.contains(&number) => Time::from_timestamp_millis((number * 1e3) as i64)?,
        (_, Some(number)) if UNIX_MILLISECONDS.contains(&number) => Time::from_timestamp_millis(number as i64)?,
        (_, Some(seconds)) => return Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        (None, None) => return humantime::parse_duration(header.trim()).ok(),
    };
    (until - date.and_then(parse_time).unwrap_or(now)).to_std().ok()
}

/// A proxy joins a repeated header with a comma.
fn parse_seconds(text: &str) -> Option<f64> {
    let first = text.split(',').next()?.trim();
    // This is how .NET writes a duration.
    if let Ok(clock) = NaiveTime::parse_from_str(first, "%H:%M:%S%.f") {
        return Some((clock - NaiveTime::MIN).as_seconds_f64());
    }
    first.parse().ok().filter(|_| first.starts_with(|letter: char| letter.is_ascii_digit()))
}

fn parse_time(text: &str) -> Option<Time> {
    let text = text.trim();
    if let Ok(time) = httpdate::parse_http_date(text) {
        return Some(time.into());
    }
    // The day of the week adds nothing, and may be wrong or in another language.
    let without_weekday = text.split_once(',').map_or(text, |(_, rest)| rest).replace("UTC", "GMT");
    let time = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(without_weekday.trim()));
    Some(time.ok()?.to_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_asks_for_the_same_wait() {
        let now: Time = "2026-12-05T12:00:00Z".parse().unwrap();
        for header in [
            " 90 ",
            "90.0",
            "90, 90",
            "90s",
            "00:01:30",
            "90 seconds",
            "1796472090",
            "1796472090000",
            "Sat, 05 Dec 2026 12:01:30 GMT",
            "Saturday, 05-Dec-26 12:01:30 GMT",
            "Sat Dec  5 12:01:30 2026",
            "Mon, 5 Dec 2026 12:01:30 UTC",
            "Sat, 05 Dec 2026 09:01:30 -0300",
            "2026-12-05T09:01:30.000-03:00",
        ] {
            assert_eq!(wait(header, None, now), Some(Duration::from_secs(90)), "{header}");
        }
        assert_eq!(wait("0.5", None, now), Some(Duration::from_millis(500)));
        let an_hour_behind = wait("Sat, 05 Dec 2026 11:01:30 GMT", Some("Sat, 05 Dec 2026 11:00:00 GMT"), now);
        assert_eq!(an_hour_behind, Some(Duration::from_secs(90)));
        for header in ["", "-5", "NaN", "inf", "soon", "Sat, 05 Dec 2026 11:00:00 GMT"] {
            assert_eq!(wait(header, None, now), None, "{header}");
        }
    }
}
