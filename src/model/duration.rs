//! Durations as settings spell them.

use std::time::Duration;

/// This is longer than any setting needs, and short enough to add to any time.
const LONGEST: Duration = Duration::from_hours(100 * 365 * 24);

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(text.trim()).ok().filter(|duration| *duration <= LONGEST);
    duration.ok_or("expected a duration of up to 100 years, as in 250ms, 30s, 2m, 4h or 90d")
}
