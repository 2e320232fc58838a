//! UUIDv7 that hold their time to the microsecond (RFC 9562, section 6.2, method 3), so that
//! a range of time is a range of ids and needs no index of its own.

use uuid::Uuid;

use super::Time;

const LAST_MICROS: i64 = (1 << 48) * 1_000 - 1;

pub(super) fn at_micros(micros: i64, random: u64) -> Uuid {
    let micros = micros.clamp(0, LAST_MICROS) as u64;
    let fraction = ((micros % 1_000) << 12).div_ceil(1_000);
    Uuid::from_u64_pair((micros / 1_000) << 16 | 0x7000 | fraction, 0b10 << 62 | random >> 2)
}

pub fn time_of(id: Uuid) -> Time {
    let (high, _) = id.as_u64_pair();
    let micros = (high >> 16) * 1_000 + (((high & 0xfff) * 1_000) >> 12);
    Time::from_timestamp_micros(micros as i64).unwrap_or_default()
}

/// No id made at or after `time` is less than this, and every id made before is.
pub fn first_at(time: Time) -> Uuid {
    at_micros(time.timestamp_micros(), 0)
}

/// Makes an id of the microsecond after this one's.
pub fn new_after(id: Uuid) -> Uuid {
    at_micros(time_of(id).timestamp_micros() + 1, rand::random())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_keeps_every_microsecond_and_sorts_by_it() {
        for micros in 1_798_000_000_000_000..1_798_000_000_002_000 {
            let id = at_micros(micros, u64::MAX);
            assert_eq!(id.get_version_num(), 7);
            assert_eq!(time_of(id).timestamp_micros(), micros);
            assert!(first_at(time_of(id)) <= id && id < at_micros(micros + 1, 0));
        }
    }
}
