//! A webhook's options, and how the seed draws them.

use std::cell::OnceCell;

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::options::Random;
use crate::receiver::{CUSTOM_HEADER, Envelope, Hosts};
use crate::script::{CONFIRMED, PAID};

pub const FILE_DIALECT: &str = "from-file";
const PASSWORD: &str = "open-sesame";

#[derive(Clone, Copy, PartialEq)]
pub enum Login {
    None,
    Basic,
    OAuth2,
}

#[derive(Clone)]
pub struct Webhook {
    /// It is set once pixhook has the webhook.
    pub id: OnceCell<Uuid>,
    /// Its path, its user's name and its custom header's value are made of this.
    pub name: String,
    pub dialect: &'static str,
    pub events: &'static [&'static str],
    pub is_ordered: bool,
    pub rate_limit: Option<u64>,
    pub max_concurrency: Option<u64>,
    pub has_custom_header: bool,
    pub login: Login,
    pub follows_callback_url: bool,
}

/// Draws `count` webhooks, of which each is to get `rate` events a second.
///
/// Each option is dealt from a shuffled deck of its own. The seed so decides the combinations, and no run lacks a value.
pub fn draw(random: &mut Random, prefix: &str, count: usize, rate: u64) -> Vec<Webhook> {
    const EVENTS: [&[&str]; 5] = [&[PAID], &[PAID, CONFIRMED], &["*"], &["pix.charge.*"], &[PAID, "pix.payout.*"]];
    // Order and a rate limit share a deck, so that some webhook has both.
    let mut paces = vec![(true, true), (false, true), (true, false), (true, false), (true, false)];
    paces.resize(12, (false, false));

    let paces = deal(random, count, &paces);
    let dialects = deal(random, count, &[FILE_DIALECT, "owem", "standard"]);
    let events = deal(random, count, &EVENTS);
    let ceilings = deal(random, count, &[true, false, false]);
    let custom_headers = deal(random, count, &[true, false]);
    let logins = deal(random, count, &[Login::OAuth2, Login::Basic, Login::None, Login::None]);
    let callbacks = deal(random, count, &[true, false, false]);

    let webhook = |place: usize| {
        let (is_ordered, has_rate_limit) = paces[place];
        Webhook {
            id: OnceCell::new(),
            name: format!("{prefix}-{place}"),
            dialect: dialects[place],
            events: events[place],
            is_ordered,
            // Both limits are a little above what the traffic needs, so each fault makes deliveries wait for them.
            rate_limit: has_rate_limit.then(|| (rate * random.random_range(130..=160_u64) / 100).clamp(8, 10_000)),
            max_concurrency: ceilings[place].then(|| (rate / 10 + random.random_range(1..=4_u64)).min(256)),
            has_custom_header: custom_headers[place],
            login: logins[place],
            follows_callback_url: callbacks[place],
        }
    };
    (0..count).map(webhook).collect()
}

fn deal<T: Copy>(random: &mut Random, count: usize, values: &[T]) -> Vec<T> {
    let mut deck: Vec<T> = values.iter().copied().cycle().take(count).collect();
    deck.shuffle(random);
    deck
}

impl Webhook {
    pub fn takes(&self, event_type: &str) -> bool {
        self.events.iter().any(|pattern| event_type.starts_with(pattern.trim_end_matches('*')))
    }

    /// What registers it.
    pub fn fields(&self, hosts: Hosts) -> Value {
        let name = &self.name;
        let user = if self.login == Login::Basic { format!("{name}:{PASSWORD}@") } else { String::new() };
        let mut fields = json!({
            "url": format!("http://{user}{}/{name}", hosts.webhooks),
            "allow_insecure": true,
            "dialect": self.dialect,
            "events": self.events,
            "ordered": self.is_ordered,
            "rate_limit": self.rate_limit,
            "max_concurrency": self.max_concurrency,
            "follows_callback_url": self.follows_callback_url,
        });
        if self.has_custom_header {
            fields["headers"] = json!([{"key": CUSTOM_HEADER, "value": name}]);
        }
        if self.login == Login::OAuth2 {
            let token_url = format!("http://{}/{name}", hosts.tokens);
            fields["oauth2"] = json!({"token_url": token_url, "client_id": name, "client_secret": PASSWORD});
        }
        fields
    }

    /// The hash of the envelope that its request must have, for an event with this callback's path.
    pub fn envelope(&self, hosts: Hosts, callback_path: Option<String>) -> u64 {
        // Credentials are for the webhook's own host alone.
        if let Some(path) = callback_path.as_deref().filter(|_| self.follows_callback_url) {
            return Envelope { host: hosts.callbacks, path, authorization: None, custom_header: None }.hashed();
        }
        let (name, path) = (&self.name, format!("/{}", self.name));
        let authorization = match self.login {
            Login::None => None,
            Login::Basic => Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{PASSWORD}")))),
            Login::OAuth2 => Some(format!("Bearer {name}")),
        };
        let custom_header = self.has_custom_header.then_some(name.as_str());
        Envelope { host: hosts.webhooks, path: &path, authorization: authorization.as_deref(), custom_header }.hashed()
    }
}
