//! What each numbered event says. A number decides it all, so a receiver or the checker can write the event again.

use std::fmt::{self, Display};
use std::io::Write;

use crate::options::Options;
use crate::rig::{event, scramble};

/// A payment is this many events with consecutive numbers, all for one account and of one payer.
pub const STEPS: u64 = 5;

pub const PAID: &str = event::TYPE;
/// The middle step has this type, which some webhooks do not take.
pub const CONFIRMED: &str = "pix.payout.confirmed";

/// One event in this many is refused every time, so that some schedules run out.
const DOOMED_ONE_IN: u64 = 199;

/// It is shown as the text that its payloads have, and that an erasure looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Payer(u64);

impl Payer {
    /// Every payer's text begins with this.
    pub const STEM: &str = "titular";
    /// This one pays from the first event on, and is erased when all else is over.
    pub const LAST_TO_LEAVE: Self = Self(0);

    /// Whether its erasure fails pending deliveries instead of waiting for them.
    pub fn is_erased_now(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

impl Display for Payer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{:04}", Self::STEM, self.0)
    }
}

#[derive(Clone, Copy)]
pub struct Script {
    events: u64,
    milestones: u64,
}

impl Script {
    pub fn new(options: &Options) -> Self {
        Self { events: options.events, milestones: options.milestones() }
    }

    /// The event numbers at which a payer leaves and a late webhook is added. No later event is that payer's.
    pub fn milestones(self) -> impl Iterator<Item = (u64, Payer)> {
        let number = move |place: u64| (self.events * place / (self.milestones + 2)).next_multiple_of(STEPS);
        (1..=self.milestones).map(move |place| (number(place), Payer(place)))
    }

    pub fn payer_of(self, number: u64) -> Payer {
        let (payment, payers) = (number / STEPS, (self.events / 150).clamp(10, 1_000));
        // A payer makes the last payment before it leaves, so that its erasure meets pending deliveries.
        if let Some((_, leaving)) = self.milestones().find(|(end, _)| end / STEPS == payment + 1) {
            return leaving;
        }
        let payer = Payer(if payment < payers { payment } else { scramble(payment) % payers });
        let has_left = self.milestones().any(|(end, leaving)| leaving == payer && number >= end);
        if has_left { Payer(payer.0 + payers) } else { payer }
    }

    /// Whether receivers refuse it every time. A leaving payer's last events are so, which keeps them pending.
    pub fn is_doomed(self, number: u64) -> bool {
        number.is_multiple_of(DOOMED_ONE_IN) || self.milestones().any(|(end, _)| (end - 2..end).contains(&number))
    }

    /// Whether they refuse it slowly too. An erasure that does not wait then meets a request whose reply comes after it.
    pub fn is_slow(self, number: u64) -> bool {
        self.milestones().any(|(end, leaving)| leaving.is_erased_now() && number + 1 == end)
    }

    pub fn payload(self, number: u64) -> std::io::Result<Vec<u8>> {
        let mut payload = Vec::with_capacity(384);
        event::write_payload(&mut payload, number)?;
        // One more member goes in before the closing brace.
        payload.pop();
        write!(payload, r#","payer_name":"{}"}}"#, self.payer_of(number))?;
        Ok(payload)
    }
}

pub fn type_of(number: u64) -> &'static str {
    if number % STEPS == STEPS / 2 { CONFIRMED } else { PAID }
}
