//! The made-up merchants of `demo --serve`, and how their servers behave.

use std::time::Duration;

use axum::routing::post;
use http::StatusCode;

use crate::dialect::Dialect;
use crate::model::AccountId;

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
