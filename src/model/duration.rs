//! Durations as settings spell them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// This is longer than any setting needs, and short enough to add to any time.
const LONGEST: Duration = Duration::from_hours(100 * 365 * 24);
const AMBIGUOUS: &str = "this unit is ambiguous: write min for minutes, or months";

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    // The library reads a capital as months, which nobody who means minutes would notice.
    if has_unit(text, "M") {
        return Err(AMBIGUOUS);
    }
    let duration = humantime::parse_duration(text.trim()).ok().filter(|duration| *duration <= LONGEST);
    duration.ok_or("expected a duration of up to 100 years, as in 250ms, 30s, 2min, 4h or 90d")
}

fn has_unit(text: &str, unit: &str) -> bool {
    text.split(|letter: char| !letter.is_alphabetic()).any(|word| word == unit)
}

/// A limit of days or years, or `off`, which is longer than any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub Duration);

impl Period {
    pub const OFF: Self = Self(Duration::MAX);

    /// Returns a length that is safe to add to any time.
    pub fn length(self) -> Duration {
        self.0.min(LONGEST)
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("off") {
            return Ok(Self::OFF);
        }
        if has_unit(text, "m") {
            return Err(AMBIGUOUS);
        }
        let length = parse(text)?;
        // Other programs take 0 for "no limit".
        if length.is_zero() { Err("0 is ambiguous: write off for no limit") } else { Ok(Self(length)) }
    }
}

/// It is written in the largest unit that leaves no remainder.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::OFF {
            return f.write_str("off");
        }
        let nanos = self.0.as_nanos().max(1);
        for unit in ["y", "months", "d", "h", "min", "s", "ms"] {
            let size = humantime::parse_duration(&format!("1{unit}")).map_err(|_| fmt::Error)?.as_nanos();
            if nanos.is_multiple_of(size) {
                return write!(f, "{}{unit}", nanos / size);
            }
        }
        write!(f, "{nanos}ns")
    }
}

impl TryFrom<String> for Period {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_written_as_it_was_meant_or_refused() {
        for text in ["off", "5y", "6months", "90d", "36h", "2min", "90s", "250ms"] {
            assert_eq!(text.parse::<Period>().unwrap().to_string(), text);
        }
        for text in ["6m", "6M", "1y 6m", "6 m", "0", "0d"] {
            assert!(text.parse::<Period>().unwrap_err().contains("ambiguous"), "{text}");
        }
        assert_eq!((parse("2m"), parse("15M")), (Ok(Duration::from_secs(120)), Err(AMBIGUOUS)));
    }
}
