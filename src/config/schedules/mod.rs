//! The settings of each dialect's retries and time-out.

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::dialect::{Schedule, Schedules, defaults};
use crate::model::duration;

const GUARD: RangeInclusive<Duration> = Duration::from_millis(1)..=*Schedule::DELAY.end();

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Retries and time-outs")]
pub struct ScheduleFlags {
    /// Waits between the attempts of an owem delivery; n delays mean n + 1 attempts
    #[arg(long, env = "PIXHOOK_OWEM_RETRY_DELAYS", default_value = defaults::OWEM_RETRY_DELAYS, value_parser = delays)]
    owem_retry_delays: Delays,

    /// How long one owem attempt may take
    #[arg(long, env = "PIXHOOK_OWEM_TIMEOUT", default_value = defaults::OWEM_TIMEOUT, value_parser = timeout)]
    owem_timeout: Duration,

    /// An owem delivery whose first attempt has not started by this age expires; or `off`
    #[arg(long, env = "PIXHOOK_OWEM_EXPIRE_AFTER", default_value = defaults::OWEM_EXPIRE_AFTER, value_parser = expiry_guard)]
    owem_expire_after: ExpiryGuard,

    /// Waits between the attempts of a fypay delivery
    #[arg(long, env = "PIXHOOK_FYPAY_RETRY_DELAYS", default_value = defaults::FYPAY_RETRY_DELAYS, value_parser = delays)]
    fypay_retry_delays: Delays,

    /// How long one fypay attempt may take
    #[arg(long, env = "PIXHOOK_FYPAY_TIMEOUT", default_value = defaults::FYPAY_TIMEOUT, value_parser = timeout)]
    fypay_timeout: Duration,

    /// Waits between the attempts of a standard delivery; each grows by up to 10% at random
    #[arg(long, env = "PIXHOOK_STANDARD_RETRY_DELAYS", default_value = defaults::STANDARD_RETRY_DELAYS, value_parser = delays)]
    standard_retry_delays: Delays,

    /// How long one standard attempt may take
    #[arg(long, env = "PIXHOOK_STANDARD_TIMEOUT", default_value = defaults::STANDARD_TIMEOUT, value_parser = timeout)]
    standard_timeout: Duration,

    /// Waits between the attempts of a bacen delivery
    #[arg(long, env = "PIXHOOK_BACEN_RETRY_DELAYS", default_value = defaults::BACEN_RETRY_DELAYS, value_parser = delays)]
    bacen_retry_delays: Delays,

    /// How long one bacen attempt may take
    #[arg(long, env = "PIXHOOK_BACEN_TIMEOUT", default_value = defaults::BACEN_TIMEOUT, value_parser = timeout)]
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
