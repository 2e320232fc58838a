use serde_json::{Value, json};

use super::*;

fn changed(event_type: &str, changes: Value) -> String {
    let mut payload: Value = serde_json::from_str(&sample(event_type).unwrap()).unwrap();
    payload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    payload.to_string()
}

fn suffix(event: &Event) -> UrlEnding {
    samples::signing(event, b"", "", |signing| named("bacen").sign(signing)).unwrap().url_ending
}

#[test]
fn each_event_is_a_list_of_one_and_a_test_is_an_empty_list() {
    for (event_type, list, path) in
        [("bacen.pix", "pix", "/pix"), ("bacen.rec", "recs", "/rec"), ("bacen.cobr", "cobsr", "/cobr")]
    {
        let payload = sample(event_type).unwrap().replacen('{', r#"{ "extra":1.50,"#, 1);
        assert_eq!(body(named("bacen"), event_type, &payload), format!(r#"{{"{list}":[{payload}]}}"#));

        let test = named("bacen").test_event(Uuid::nil(), ACCOUNT, &[event_type.to_owned()]);
        assert_eq!(written(named("bacen"), &test), format!(r#"{{"{list}":[]}}"#));
        assert_eq!(
            [suffix(&event(event_type, &payload)), suffix(&test)],
            [path, path].map(|path| UrlEnding::Text(path.into()))
        );
    }
}

#[test]
fn only_a_pix_with_a_txid_is_for_a_chave() {
    let chave = |changes| checked("bacen.pix", changed("bacen.pix", changes).as_bytes()).unwrap().chave;
    assert_eq!(chave(json!({"txid": "a"})).as_deref(), Some("pix@shop.example"));
    assert_eq!(chave(json!({"txid": null})), None);
}

#[test]
fn a_broken_pattern_is_named_by_its_path() {
    let refund = json!({"id": "1", "rtrId": "D".repeat(32), "valor": "1.00", "horario": {}, "status": "DEVOLVIDO"});
    assert!(checked("bacen.pix", changed("bacen.pix", json!({"devolucoes": [refund]})).as_bytes()).is_ok());
    for (event_type, changes, error) in [
        ("bacen.pix", json!({"valor": 30.5}), "payload.valor must be a string with two decimal places"),
        ("bacen.pix", json!({"valor": "30.5"}), "payload.valor must be a string with two decimal places"),
        ("bacen.pix", json!({"valor": "-1.00"}), "payload.valor must be a string with two decimal places"),
        ("bacen.pix", json!({"chave": null}), "payload.chave can't be blank"),
        ("bacen.pix", json!({"endToEndId": "E".repeat(33)}), "payload.endToEndId must be a string of 32 letters"),
        ("bacen.pix", json!({"txid": "pedido-88"}), "payload.txid must be a string of 1 to 35 letters"),
        ("bacen.pix", json!({"horario": "2026-12-25 12:00:00Z"}), "payload.horario must be a time"),
        ("bacen.pix", json!({"devolucoes": refund}), "payload.devolucoes must be a list"),
        ("bacen.pix", json!({"devolucoes": [refund, 5]}), "payload.devolucoes.1 must be an object"),
        ("bacen.rec", json!({"atualizacao": [{"status": "CRIADA"}]}), "payload.atualizacao.0.data can't be blank"),
        ("bacen.cobr", json!({"status": "APROVADA"}), "payload.status must be one of"),
    ] {
        let refusal = checked(event_type, changed(event_type, changes).as_bytes()).unwrap_err().to_string();
        assert!(refusal.starts_with(error), "{refusal}");
    }
}
