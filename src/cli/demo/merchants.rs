//! The made-up merchants of `demo --serve`, and how their servers behave.

use std::time::Duration;

use axum::routing::post;
use http::StatusCode;

use crate::dialect::Dialect;
use crate::model::AccountId;

pub struct Merchant {
    pub id: AccountId,
    pub name: &'static str,
    /// Its share of the traffic.
    pub weight: u32,
    pub dialect: Dialect,
    pub endpoints: &'static [Endpoint],
}

pub struct Endpoint {
    pub path: &'static str,
    pub description: &'static str,
    /// It subscribes to the event types that start with this.
    pub wants: &'static str,
    habit: Habit,
}

#[derive(Clone, Copy)]
enum Habit {
    Sound,
    Flaky,
    Slow,
    Down,
    WrongSecret,
}

const fn endpoint(path: &'static str, description: &'static str, wants: &'static str, habit: Habit) -> Endpoint {
    Endpoint { path, description, wants, habit }
}

pub const MERCHANTS: &[Merchant] = &[
    Merchant {
        id: 10014,
        name: "Padaria Exemplo",
        weight: 6,
        dialect: Dialect::Owem,
        endpoints: &[
            endpoint("/padaria/pedidos", "Loja virtual", "pix.", Habit::Sound),
            endpoint("/padaria/erp", "ERP, para conciliação", "pix.charge.paid", Habit::Flaky),
            endpoint("/padaria/financeiro", "Pagamentos a fornecedores", "pix.payout.", Habit::WrongSecret),
        ],
    },
    Merchant {
        id: 10015,
        name: "Mercado Modelo",
        weight: 8,
        dialect: Dialect::Owem,
        endpoints: &[endpoint("/mercado/pix", "Frente de caixa", "pix.", Habit::Sound)],
    },
    Merchant {
        id: 10016,
        name: "Farmácia Fictícia",
        weight: 3,
        dialect: Dialect::Fypay,
        endpoints: &[endpoint("/farmacia/transacoes", "Entregas", "", Habit::Sound)],
    },
    Merchant {
        id: 10017,
        name: "Livraria Amostra",
        weight: 2,
        dialect: Dialect::Standard,
        endpoints: &[endpoint("/livraria/eventos", "Assinaturas", "pix.", Habit::Slow)],
    },
    Merchant {
        id: 10018,
        name: "Oficina de Teste",
        weight: 1,
        dialect: Dialect::Owem,
        endpoints: &[endpoint("/oficina/webhook.php", "Ordens de serviço", "pix.", Habit::Down)],
    },
];

/// Every merchant's endpoints, on one server.
pub fn servers() -> axum::Router {
    let endpoints = MERCHANTS.iter().flat_map(|merchant| merchant.endpoints);
    endpoints.fold(axum::Router::new(), |router, endpoint| {
        router.route(endpoint.path, post(|_body: bytes::Bytes| answer(endpoint.habit)))
    })
}

async fn answer(habit: Habit) -> (StatusCode, &'static str) {
    let millis =
        if matches!(habit, Habit::Slow) { rand::random_range(300..2_400) } else { rand::random_range(15..140) };
    tokio::time::sleep(Duration::from_millis(millis)).await;
    match habit {
        Habit::Flaky if rand::random_ratio(1, 3) => {
            (StatusCode::INTERNAL_SERVER_ERROR, r#"{"error":"could not get a database connection"}"#)
        }
        Habit::Down => (StatusCode::BAD_GATEWAY, "<html><body><h1>502 Bad Gateway</h1></body></html>"),
        Habit::WrongSecret => (StatusCode::UNAUTHORIZED, r#"{"error":"assinatura inválida"}"#),
        Habit::Sound | Habit::Flaky | Habit::Slow => (StatusCode::OK, r#"{"received":true}"#),
    }
}
