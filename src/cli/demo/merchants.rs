//! The made-up merchants of `demo --serve`: how their servers behave, and their payments.
//! Those are the dialects' sample events, each with an amount, ids and times of its own.

use std::time::Duration;

use anyhow::Context;
use axum::routing::post;
use http::StatusCode;
use rand::distr::{Alphanumeric, SampleString};
use rand::seq::IndexedRandom;
use serde_json::{Map, Value, json};

use crate::cli::output;
use crate::dialect::{self, Dialect};
use crate::model::{AccountId, Time};

pub struct Merchant {
    pub id: AccountId,
    pub name: &'static str,
    /// This is its share of the traffic.
    pub weight: u32,
    dialect: &'static str,
    pub endpoints: &'static [Endpoint],
}

pub struct Endpoint {
    pub path: &'static str,
    pub description: &'static str,
    /// It subscribes to the event types that start with this.
    pub event_prefix: &'static str,
    behaviour: Behaviour,
}

#[derive(Clone, Copy)]
enum Behaviour {
    Healthy,
    Flaky,
    Slow,
    Down,
    WrongSecret,
}

const fn endpoint(
    path: &'static str,
    description: &'static str,
    event_prefix: &'static str,
    behaviour: Behaviour,
) -> Endpoint {
    Endpoint { path, description, event_prefix, behaviour }
}

pub const MERCHANTS: &[Merchant] = &[
    Merchant {
        id: 10014,
        name: "Padaria Exemplo",
        weight: 6,
        dialect: "owem",
        endpoints: &[
            endpoint("/padaria/pedidos", "Loja virtual", "pix.", Behaviour::Healthy),
            endpoint("/padaria/erp", "ERP, para conciliação", "pix.charge.paid", Behaviour::Flaky),
            endpoint("/padaria/financeiro", "Pagamentos a fornecedores", "pix.payout.", Behaviour::WrongSecret),
        ],
    },
    Merchant {
        id: 10015,
        name: "Mercado Modelo",
        weight: 8,
        dialect: "owem",
        endpoints: &[endpoint("/mercado/pix", "Frente de caixa", "pix.", Behaviour::Healthy)],
    },
    Merchant {
        id: 10016,
        name: "Farmácia Fictícia",
        weight: 3,
        dialect: "fypay",
        endpoints: &[endpoint("/farmacia/transacoes", "Entregas", "", Behaviour::Healthy)],
    },
    Merchant {
        id: 10017,
        name: "Livraria Amostra",
        weight: 2,
        dialect: "standard",
        endpoints: &[endpoint("/livraria/eventos", "Assinaturas", "pix.", Behaviour::Slow)],
    },
    Merchant {
        id: 10018,
        name: "Oficina de Teste",
        weight: 1,
        dialect: "owem",
        endpoints: &[endpoint("/oficina/webhook.php", "Ordens de serviço", "pix.", Behaviour::Down)],
    },
];

/// Serves every merchant's endpoints on one server.
pub fn servers() -> axum::Router {
    let endpoints = MERCHANTS.iter().flat_map(|merchant| merchant.endpoints);
    let mut router = axum::Router::new();
    for endpoint in endpoints {
        router = router.route(endpoint.path, post(|_body: bytes::Bytes| answer(endpoint.behaviour)));
    }
    router
}

async fn answer(behaviour: Behaviour) -> (StatusCode, &'static str) {
    let millis =
        if matches!(behaviour, Behaviour::Slow) { rand::random_range(300..2_400) } else { rand::random_range(15..140) };
    tokio::time::sleep(Duration::from_millis(millis)).await;
    match behaviour {
        Behaviour::Flaky if rand::random_ratio(1, 3) => {
            (StatusCode::INTERNAL_SERVER_ERROR, r#"{"error":"could not get a database connection"}"#)
        }
        Behaviour::Down => (StatusCode::BAD_GATEWAY, "<html><body><h1>502 Bad Gateway</h1></body></html>"),
        Behaviour::WrongSecret => (StatusCode::UNAUTHORIZED, r#"{"error":"assinatura inválida"}"#),
        Behaviour::Healthy | Behaviour::Flaky | Behaviour::Slow => (StatusCode::OK, r#"{"received":true}"#),
    }
}

impl Merchant {
    pub fn dialect(&self) -> &'static Dialect {
        Dialect::built_in(self.dialect).expect("the demo's dialects are built in")
    }
}

/// This lists what can happen to a payment, and how often.
const EVENT_SEQUENCES: &[(&[&str], u32)] = &[
    (&["pix.charge.created", "pix.charge.paid"], 24),
    (&["pix.charge.created", "pix.charge.expired"], 4),
    (&["pix.payout.processing", "pix.payout.confirmed"], 4),
    (&["pix.payout.processing", "pix.payout.failed"], 1),
    (&["pix.refund.requested", "pix.refund.completed"], 2),
    (&["pix.infraction.created"], 1),
    (&["CashIn"], 24),
    (&["CashOut"], 5),
    (&["CashInReversal"], 2),
    (&["MedCreated"], 1),
];

pub struct Payment {
    pub order: String,
    pub event_types: &'static [&'static str],
    end_to_end_id: String,
    number: u64,
    cents: u32,
    at: Time,
}

impl Payment {
    pub fn invent(dialect: &Dialect, number: u64, at: Time) -> anyhow::Result<Self> {
        let is_known = |name: &str| dialect.catalogue().iter().any(|kind| kind.name == name);
        let mut random = rand::rng();
        let chance = |(events, weight): &(&[&str], u32)| if is_known(events[0]) { *weight } else { 0 };
        let sequence = EVENT_SEQUENCES.choose_weighted(&mut random, chance)?;
        let end_to_end_id =
            format!("E12345678{}{}", at.format("%Y%m%d%H%M"), Alphanumeric.sample_string(&mut random, 11));
        let cents = rand::random_range(45..4_800) * 10;
        Ok(Self { order: format!("pedido-{number}"), event_types: sequence.0, end_to_end_id, number, cents, at })
    }

    pub fn payload(&self, event_type: &str) -> anyhow::Result<String> {
        let sample = dialect::sample(event_type).with_context(|| format!("{event_type} has no sample"))?;
        let mut members: Map<String, Value> = serde_json::from_str(&sample)?;
        let amount = |name| members.get(name).and_then(Value::as_f64);
        let is_credit = amount("finalAmount") < amount("originalAmount");
        let in_reais = |cents: u32| json!(f64::from(cents) / 100.0);
        for (name, value) in &mut members {
            *value = match name.as_str() {
                "amount" if value.is_u64() => json!(self.cents * 100),
                "amount" | "originalAmount" => in_reais(self.cents),
                "feeAmount" => in_reais(FEE_CENTS),
                "finalAmount" => in_reais(if is_credit { self.cents - FEE_CENTS } else { self.cents + FEE_CENTS }),
                "external_id" | "externalId" => json!(self.order),
                "end_to_end_id" | "endToEndId" => json!(self.end_to_end_id),
                "transactionId" => json!(self.number.to_string()),
                "description" => json!(format!("Pedido nº {}", self.number)),
                "expires_at" | "defense_deadline" => json!(output::time(self.at + chrono::TimeDelta::days(7))),
                _ if value.as_str().is_some_and(|text| text.parse::<Time>().is_ok()) => json!(output::time(self.at)),
                _ => continue,
            };
        }
        Ok(Value::Object(members).to_string())
    }
}

const FEE_CENTS: u32 = 25;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sequence_can_be_published_and_found_by_its_order() {
        let payment = Payment::invent(Dialect::built_in(dialect::DEFAULT).unwrap(), 88, Time::default()).unwrap();
        for event_type in EVENT_SEQUENCES.iter().flat_map(|(events, _)| *events) {
            let payload = payment.payload(event_type).unwrap();
            let ids = dialect::Registry::built_in(Default::default())
                .check_event(Some(1), event_type, payload.as_bytes())
                .unwrap()
                .payment_ids;
            let is_found = ids.external_id.as_ref() == Some(&payment.order)
                || ids.end_to_end_id.as_ref() == Some(&payment.end_to_end_id);
            assert!(is_found, "{event_type}: {payload}");
        }
    }
}
