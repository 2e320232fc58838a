//! The settings of sending, with each dialect's retries and time-out.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::dialect::{Schedule, Schedules, bacen, fypay, owem, standard};
use crate::dispatch;
use crate::model::duration::{self, Period};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Delivery")]
pub struct DeliveryFlags {
    /// How long a delivery may be held while its webhook has no success: the cluster's, or else 72h
    #[arg(long, env = "PIXHOOK_HOLD_LIMIT")]
    pub hold_limit: Option<Period>,

    /// How long a stopping node waits for attempts in flight
    #[arg(long, env = "PIXHOOK_SHUTDOWN_GRACE", default_value = "15s", value_parser = duration::parse)]
    shutdown_grace: Duration,

    #[command(flatten)]
    schedules: ScheduleFlags,
}

impl DeliveryFlags {
    pub fn with_hold_limit(&self, hold_limit: Period) -> dispatch::Settings {
        let schedules = self.schedules.clone().into();
        dispatch::Settings { hold_limit: hold_limit.length(), shutdown_grace: self.shutdown_grace, schedules }
    }
}

const GUARD: RangeInclusive<Duration> = Duration::from_millis(1)..=*Schedule::DELAY.end();

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Retries and time-outs")]
struct ScheduleFlags {
    /// Waits between the attempts of an owem delivery; n delays mean n + 1 attempts
    #[arg(long, env = "PIXHOOK_OWEM_RETRY_DELAYS", default_value = owem::RETRY_DELAYS, value_parser = delays)]
    owem_retry_delays: Delays,

    /// How long one owem attempt may take
    #[arg(long, env = "PIXHOOK_OWEM_TIMEOUT", default_value = owem::TIMEOUT, value_parser = timeout)]
    owem_timeout: Duration,

    /// An owem delivery whose first attempt has not started by this age expires; or `off`
    #[arg(long, env = "PIXHOOK_OWEM_EXPIRE_AFTER", default_value = owem::EXPIRE_AFTER, value_parser = expiry_guard)]
    owem_expire_after: ExpiryGuard,

    /// Waits between the attempts of a fypay delivery
    #[arg(long, env = "PIXHOOK_FYPAY_RETRY_DELAYS", default_value = fypay::RETRY_DELAYS, value_parser = delays)]
    fypay_retry_delays: Delays,

    /// How long one fypay attempt may take
    #[arg(long, env = "PIXHOOK_FYPAY_TIMEOUT", default_value = fypay::TIMEOUT, value_parser = timeout)]
    fypay_timeout: Duration,

    /// Waits between the attempts of a standard delivery; each grows by up to 10% at random
    #[arg(long, env = "PIXHOOK_STANDARD_RETRY_DELAYS", default_value = standard::RETRY_DELAYS, value_parser = delays)]
    standard_retry_delays: Delays,

    /// How long one standard attempt may take
    #[arg(long, env = "PIXHOOK_STANDARD_TIMEOUT", default_value = standard::TIMEOUT, value_parser = timeout)]
    standard_timeout: Duration,

    /// Waits between the attempts of a bacen delivery
    #[arg(long, env = "PIXHOOK_BACEN_RETRY_DELAYS", default_value = bacen::RETRY_DELAYS, value_parser = delays)]
    bacen_retry_delays: Delays,

    /// How long one bacen attempt may take
    #[arg(long, env = "PIXHOOK_BACEN_TIMEOUT", default_value = bacen::TIMEOUT, value_parser = timeout)]
    bacen_timeout: Duration,
}

// clap would take a bare `Vec` for a repeated flag, and a bare `Option` for an absent one.
#[derive(Clone, Debug)]
struct Delays(Vec<Duration>);

#[derive(Clone, Debug)]
struct ExpiryGuard(Option<Duration>);

impl From<ScheduleFlags> for Schedules {
    fn from(flags: ScheduleFlags) -> Self {
        let schedule = |delays: Delays, timeout| Schedule { retry_delays: delays.0, timeout, expire_after: None };
        let expire_after = flags.owem_expire_after.0;
        Self(vec![
            ("owem", Schedule { expire_after, ..schedule(flags.owem_retry_delays, flags.owem_timeout) }),
            ("fypay", schedule(flags.fypay_retry_delays, flags.fypay_timeout)),
            ("standard", schedule(flags.standard_retry_delays, flags.standard_timeout)),
            ("bacen", schedule(flags.bacen_retry_delays, flags.bacen_timeout)),
        ])
    }
}

fn within(text: &str, allowed: RangeInclusive<Duration>) -> Option<Duration> {
    duration::parse(text).ok().filter(|duration| allowed.contains(duration))
}

fn delays(text: &str) -> Result<Delays, String> {
    if text.trim().eq_ignore_ascii_case("none") {
        return Ok(Delays(Vec::new()));
    }
    let delays: Option<Vec<_>> = text.split(',').map(|delay| within(delay, Schedule::DELAY)).collect();
    let most = Schedule::MOST_DELAYS;
    delays.filter(|delays| delays.len() <= most).map(Delays).ok_or_else(|| {
        format!("expected up to {most} durations of at most 30d with commas between, such as 30s,2m,1h, or none")
    })
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    within(text, Schedule::TIMEOUT).ok_or("expected a duration from 1ms to 1h, such as 30s")
}

fn expiry_guard(text: &str) -> Result<ExpiryGuard, &'static str> {
    if text.trim().eq_ignore_ascii_case("off") {
        return Ok(ExpiryGuard(None));
    }
    within(text, GUARD)
        .map(|age| ExpiryGuard(Some(age)))
        .ok_or("expected a duration from 1ms to 30d, such as 5m, or off")
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;
    use crate::dialect::Dialect;
    use crate::model::{Attempt, ErrorKind, Failure, Response, Time, Verdict};

    const MINUTE: u64 = 60;
    const HOUR: u64 = 3_600;

    fn parse(flags: &[&str]) -> Result<Schedules, clap::Error> {
        let command =
            ScheduleFlags::augment_args(clap::Command::new("test")).no_binary_name(true).mut_args(|arg| arg.env(None));
        ScheduleFlags::from_arg_matches(&command.try_get_matches_from(flags)?).map(Schedules::from)
    }

    fn named(name: &str) -> &'static Dialect {
        Dialect::built_in(name).unwrap()
    }

    fn noon() -> Time {
        "2026-12-25T12:00:00Z".parse().unwrap()
    }

    fn answered(status: u16, retry_after: Option<&str>) -> Attempt {
        let reply = Response { status, retry_after: retry_after.map(str::to_owned), ..Response::default() };
        Attempt::new(noon(), Duration::ZERO, Ok(reply), Response::failure)
    }

    /// The waits between attempts that all end this way, up to the one that exhausts the schedule.
    fn waits(schedules: &Schedules, dialect: &Dialect, attempt: &Attempt) -> Vec<Duration> {
        let wait = |spent| match schedules.verdict(dialect, spent, attempt) {
            Verdict::RetryAfter(wait) => Some(wait),
            Verdict::Exhausted => None,
            other => panic!("{other:?}"),
        };
        (0..).map_while(wait).collect()
    }

    #[test]
    fn owem_and_fypay_keep_their_exact_schedules_whatever_the_failure() {
        let schedules = parse(&[]).unwrap();
        let owem = [30, 2 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 4 * HOUR].map(Duration::from_secs);
        let fypay = [30, MINUTE, 3 * MINUTE, 5 * MINUTE, 15 * MINUTE].map(Duration::from_secs);
        let timed_out = Attempt::new(
            noon(),
            Duration::ZERO,
            Err(Failure::new(ErrorKind::Timeout, ErrorKind::Timeout.describe(None))),
            Response::failure,
        );
        for attempt in [answered(500, None), answered(410, None), answered(429, Some("9999")), timed_out] {
            assert_eq!(waits(&schedules, named("owem"), &attempt), owem);
            assert_eq!(waits(&schedules, named("fypay"), &attempt), fypay);
        }
        for (dialect, timeout, guard) in
            [(named("owem"), 30, Some(300)), (named("fypay"), 10, None), (named("standard"), 30, None)]
        {
            assert_eq!(schedules.timeout(dialect), Duration::from_secs(timeout));
            assert_eq!(schedules.expire_after(dialect), guard.map(Duration::from_secs));
            assert_eq!(schedules.verdict(dialect, 99, &answered(299, None)), Verdict::Delivered);
        }
    }

    #[test]
    fn standard_adds_up_to_a_tenth_to_each_of_its_delays() {
        let delays = [5, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];
        let schedules = parse(&[]).unwrap();
        let runs: Vec<_> = (0..100).map(|_| waits(&schedules, named("standard"), &answered(500, None))).collect();
        assert_ne!(runs[0], runs[1]);
        for run in runs {
            assert_eq!(run.len(), delays.len());
            for (wait, delay) in run.into_iter().zip(delays.map(Duration::from_secs)) {
                assert!(delay <= wait && wait <= delay + delay / 10, "{wait:?} for {delay:?}");
            }
        }
    }

    #[test]
    fn standard_obeys_gone_and_retry_after() {
        let schedules = parse(&[]).unwrap();
        let verdict =
            |spent, status, retry_after| schedules.verdict(named("standard"), spent, &answered(status, retry_after));
        assert_eq!([verdict(0, 410, None), verdict(9, 410, None)], [Verdict::Gone; 2]);
        assert_eq!(verdict(9, 429, Some("60")), Verdict::Exhausted);
        for (retry_after, seconds) in [
            ("120", 120),
            ("Fri, 25 Dec 2026 13:00:00 GMT", HOUR),
            ("86401", 24 * HOUR),
            ("99999999999999999999999999", 24 * HOUR),
            ("1", 5),
            ("-60", 5),
            ("soon", 5),
            ("", 5),
            ("Fri, 25 Dec 2026 11:00:00 GMT", 5),
        ] {
            let verdict = verdict(0, 503, Some(retry_after));
            assert!(
                matches!(verdict, Verdict::RetryAfter(wait) if wait.as_secs() == seconds),
                "{retry_after}: {verdict:?}"
            );
        }
    }

    #[test]
    fn settings_replace_the_defaults_or_name_the_form_expected() {
        let schedules =
            parse(&["--owem-retry-delays=250ms, 2m", "--owem-expire-after=off", "--fypay-retry-delays=none"]).unwrap();
        let failed = answered(500, None);
        assert_eq!(waits(&schedules, named("owem"), &failed), [250, 120_000].map(Duration::from_millis));
        assert!(waits(&schedules, named("fypay"), &failed).is_empty());
        assert_eq!(schedules.expire_after(named("owem")), None);

        for flag in [
            "--owem-retry-delays=30,60",
            "--standard-retry-delays=2M",
            "--fypay-timeout=0s",
            "--owem-expire-after=never",
        ] {
            let error = parse(&[flag]).unwrap_err().to_string();
            assert!(error.contains("such as"), "{error}");
        }
    }
}
