//! The Banco Central's API Pix, version 2.9.0: a list of one item, sent to the URL plus a suffix.
//!
//! It has no signature. Receivers rely on the client certificate.

use bytes::Bytes;

use super::check::Shape::{self, Date, Id, List, Money, OneOf, Record, Text, Time};
use super::check::{Check, Field, optional, required};
use super::json::Object;
use super::rules::{Amounts, Profile, Rules, kind};
use super::{EventKind, Schedule, Signed, SignedWith, Signing, TEST_EVENT, Writing};
use crate::model::{FieldErrors, Message, UrlEnding, chave, message};

pub const NAME: &str = "bacen";
pub const PIX: &str = "bacen.pix";
pub const REC: &str = "bacen.rec";
pub const COBR: &str = "bacen.cobr";

pub const RETRY_DELAYS: &str = "30s,2m,5m,10m,20m,40m,80m,160m,320m,640m";
pub const TIMEOUT: &str = "30s";

const CATALOGUE: &[EventKind] = &[
    kind(PIX, &[], message!("event-bacen-pix")),
    kind(REC, &[], message!("event-bacen-rec")),
    kind(COBR, &[], message!("event-bacen-cobr")),
];

struct Callback {
    event_type: &'static str,
    suffix: &'static str,
    /// The body's one member, which holds the list.
    list: &'static str,
    item: &'static [Field],
}

const CALLBACKS: &[Callback] = &[
    Callback { event_type: PIX, suffix: "/pix", list: "pix", item: PIX_FIELDS },
    Callback { event_type: REC, suffix: "/rec", list: "recs", item: REC_FIELDS },
    Callback { event_type: COBR, suffix: "/cobr", list: "cobsr", item: COBR_FIELDS },
];

pub(super) fn profile() -> Profile {
    let usual = Profile::new(NAME, "API Pix (Banco Central)", CATALOGUE, Schedule::documented(RETRY_DELAYS, TIMEOUT));
    Profile { signed_with: SignedWith::Nothing, routes_by_chave: true, amounts: Some(Amounts::ReaisAsText), ..usual }
}

pub(super) struct Bacen;

impl Rules for Bacen {
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        given.map_or(Ok(None), |_| Err(message!("secret-unused", dialect = NAME)))
    }

    fn body(&self, Writing { event, .. }: &Writing) -> Result<Bytes, Message> {
        let Some(Callback { list, .. }) = callback(&event.event_type) else { return Ok(event.payload.clone()) };
        Ok([format!(r#"{{"{list}":["#).as_bytes(), &event.payload[..], &b"]}"[..]].concat().into())
    }

    fn sign(&self, Signing { event, .. }: &Signing, signed: &mut Signed) -> Result<(), Message> {
        let is_tested = |callback: &&Callback| event.event_type == TEST_EVENT && event.payload == empty_list(callback);
        if let Some(callback) = callback(&event.event_type).or_else(|| CALLBACKS.iter().find(is_tested)) {
            signed.url_ending = UrlEnding::Text(callback.suffix.into());
        }
        Ok(())
    }

    fn check_payload(&self, kind: &EventKind, check: &mut Check) {
        if let Some(callback) = callback(&kind.name) {
            check.fields(callback.item);
        }
        // The payment has happened, so its event is kept all the same.
        let key = check.payload.get("chave").filter(|_| kind.name == PIX).and_then(|member| member.text());
        if key.is_some_and(|key| chave::parse(&key).is_err()) {
            check.warnings.push(message!("warning-not-chave"));
        }
    }

    /// The specification notifies only a Pix that has a `txid`.
    fn chave_of(&self, payload: &Object) -> Option<String> {
        payload.get("txid")?.text()?;
        Some(chave::comparable(&payload.get("chave")?.text()?))
    }

    fn check_subscription(&self, events: &[String], chave: Option<&str>) -> FieldErrors {
        let mut errors = FieldErrors::default();
        match (events, chave) {
            (_, _) if events.iter().any(|name| *name != events[0]) => errors.add("events", message!("one-event-only")),
            ([first, ..], Some(chave)) if first == PIX && !chave.trim().is_empty() => {
                errors.add_from("chave", chave::parse(chave));
            }
            ([first, ..], _) if first == PIX => errors.add("chave", message!("blank")),
            (_, Some(_)) => errors.add("chave", message!("chave-unused")),
            (_, None) => {}
        }
        errors
    }

    /// A made-up Pix could pass for a real one, so a test is an empty list.
    fn test_payload(&self, events: &[String]) -> String {
        empty_list(events.first().and_then(|name| callback(name)).unwrap_or(&CALLBACKS[0]))
    }
}

fn callback(event_type: &str) -> Option<&'static Callback> {
    CALLBACKS.iter().find(|callback| callback.event_type == event_type)
}

fn empty_list(callback: &Callback) -> String {
    format!(r#"{{"{}":[]}}"#, callback.list)
}

const END_TO_END_ID: Shape = Id(32, 32);
const REC_ID: Shape = Id(29, 29);

const PIX_FIELDS: &[Field] = &[
    required("endToEndId", END_TO_END_ID),
    required("valor", Money),
    required("horario", Time),
    // The specification makes it optional, and receivers need it to know whose Pix this is.
    required("chave", Text(chave::MAX_CHARS)),
    optional("txid", Id(1, 35)),
    optional("infoPagador", Text(140)),
    optional("devolucoes", List(&REFUND)),
    optional("componentesValor", PARTS_OF_AMOUNT),
];

const REFUND: Shape = Record(&[
    required("id", Id(1, 35)),
    required("rtrId", END_TO_END_ID),
    required("valor", Money),
    required("horario", Record(&[optional("solicitacao", Time), optional("liquidacao", Time)])),
    required("status", OneOf(&["EM_PROCESSAMENTO", "DEVOLVIDO", "NAO_REALIZADO"])),
    optional("descricao", Text(140)),
    optional("motivo", Text(140)),
]);

const AMOUNT: Shape = Record(&[required("valor", Money)]);
const CASH: Shape = Record(&[
    required("valor", Money),
    required("modalidadeAgente", OneOf(&["AGTEC", "AGTOT", "AGPSS"])),
    required("prestadorDoServicoDeSaque", Id(8, 8)),
]);
const PARTS_OF_AMOUNT: Shape = Record(&[
    optional("original", AMOUNT),
    optional("saque", CASH),
    optional("troco", CASH),
    optional("juros", AMOUNT),
    optional("multa", AMOUNT),
    optional("abatimento", AMOUNT),
    optional("desconto", AMOUNT),
]);

const REC_STATUS: Shape = OneOf(&["CRIADA", "APROVADA", "REJEITADA", "EXPIRADA", "CANCELADA"]);
const JOURNEY: Shape = OneOf(&["JORNADA_1", "JORNADA_2", "JORNADA_3", "JORNADA_4", "AGUARDANDO_DEFINICAO"]);
const REC_FIELDS: &[Field] = &[
    required("idRec", REC_ID),
    required("status", REC_STATUS),
    required("atualizacao", List(&Record(&[required("status", REC_STATUS), required("data", Time)]))),
    optional("encerramento", CLOSURE),
    optional("ativacao", Record(&[required("tipoJornada", JOURNEY)])),
];

const COBR_STATUS: Shape = OneOf(&["CRIADA", "ATIVA", "CONCLUIDA", "EXPIRADA", "REJEITADA", "CANCELADA"]);
const COBR_FIELDS: &[Field] = &[
    required("idRec", REC_ID),
    required("txid", Id(26, 35)),
    required("status", COBR_STATUS),
    required("atualizacao", List(&Record(&[required("status", COBR_STATUS), required("data", Time)]))),
    optional("encerramento", CLOSURE),
    optional("tentativas", List(&TRY)),
    optional("pix", List(&PIX_OF_CHARGE)),
];

const TRY_STATUS: Shape = OneOf(&["SOLICITADA", "AGENDADA", "PAGA", "CANCELADA", "REJEITADA", "EXPIRADA"]);
const TRY: Shape = Record(&[
    required("dataLiquidacao", Date),
    required("tipo", OneOf(&["AGND", "NTAG", "RIFL"])),
    required("endToEndId", END_TO_END_ID),
    required("status", TRY_STATUS),
    required("atualizacao", List(&Record(&[required("status", TRY_STATUS), required("data", Time)]))),
    optional("rejeicao", REJECTION),
]);

const PIX_OF_CHARGE: Shape = Record(&[
    required("endToEndId", END_TO_END_ID),
    required("txid", Id(1, 35)),
    required("valor", Money),
    required("horario", Time),
    optional("devolucoes", List(&REFUND)),
]);

/// The lists of codes grow with each version of the specification, so any code is taken.
const CODE: Shape = Id(1, 35);
const REJECTION: Shape = Record(&[required("codigo", CODE), required("descricao", Text(400))]);
const CANCELLATION: Shape =
    Record(&[required("solicitante", Text(35)), required("codigo", CODE), required("descricao", Text(400))]);
const CLOSURE: Shape = Record(&[optional("rejeicao", REJECTION), optional("cancelamento", CANCELLATION)]);
