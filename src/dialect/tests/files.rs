use serde_json::json;

use super::*;
use crate::dialect::file::{Mistake, Version};

const HEAD: &str = "name = \"acme\"\ntimeout = \"10s\"\nretry_delays = [\"30s\"]\n";

fn file(body: &str, rest: &str) -> String {
    format!("{HEAD}body = '''{body}'''\n{rest}\n[events.\"boleto.paid\"]\nname = \"PAGO\"\n")
}

fn try_body(template: &str, payload: &str) -> Result<String, Mistake> {
    let dialect = Version::read(&file(template, ""))?.into_dialect();
    let written = dialect.body(&samples::writing(&event("boleto.paid", payload)));
    written
        .map(|body| String::from_utf8(body.into()).unwrap())
        .map_err(|cause| Mistake { line: 0, cause: cause.to_string() })
}

fn signed(tables: &str, payload: &str) -> Result<Signed, Message> {
    let dialect = Version::read(&file("{{ payload }}", tables)).unwrap().into_dialect();
    samples::signing(&event("boleto.paid", payload), b"what do ya want for nothing?", "Jefe", |one| dialect.sign(one))
}

fn header(template: &str, payload: &str) -> http::HeaderValue {
    signed(&format!("[headers]\nX = '''{template}'''"), payload).unwrap().headers.get("x").unwrap().clone()
}

#[test]
fn a_payloads_value_keeps_its_bytes_at_any_depth() {
    for value in [
        r#""S\u00e3o Jos\u00e9 \/ \ud83d\ude00""#,
        r#""São \"José\"\\""#,
        r#""\",\"admin\":true,\"x\":\"""#,
        r#""{{ secret }}""#,
        "10.50",
        "1E+400",
        "-0",
        "123456789012345678901234567890",
        "true",
        "null",
        r#"{ "z" : [1.0 , "\u0041"], "a":{} }"#,
    ] {
        let payload = format!(r#"{{"a":{value},"b":{{"c":[0,{value}]}}}}"#);
        let template = r#"[{{ payload.a }},{{ payload.b.c[1] }},{{ {"x": [payload.a]} }},{{ payload }}]"#;
        assert_eq!(try_body(template, &payload).unwrap(), format!(r#"[{value},{value},{{"x":[{value}]}},{payload}]"#));
    }
}

#[test]
fn a_template_can_compare_join_and_loop() {
    let payload =
        r#"{"city":"S\u00e3o","count":2,"items":[{"id":1},{"id":"b"}],"gone":null,"at":"2026-01-01T01:00:00Z"}"#;
    for (template, body) in [
        ("{{ payload.no.such[3].member }}", "null"),
        ("{{ 1 if payload.city == 'São' and payload.count > 1 and payload.gone is none else 0 }}", "1"),
        ("{{ 'n-' ~ payload.city ~ payload.gone ~ payload.count }}", r#""n-São2""#),
        ("{{ [payload.gone | default('x'), payload.count | string, payload.city | upper] }}", r#"["x","2","SÃO"]"#),
        ("[{% for item in payload.items %}{{ item.id }}{% if not loop.last %},{% endif %}{% endfor %}]", r#"[1,"b"]"#),
        ("{{ [event.type, event.name, account_id] }}", r#"["boleto.paid","PAGO",10014]"#),
        ("{{ [event.time, event.time | unix] }}", r#"["2026-12-25T12:00:00.000Z",1798200000]"#),
        ("{{ payload.at | strftime('%Y-%m-%d %H:%M', '-03:00') }}", r#""2025-12-31 22:00""#),
    ] {
        assert_eq!(try_body(template, payload).as_deref(), Ok(body), "{template}");
    }
}

#[test]
fn decimal_moves_the_point_and_never_rounds() {
    let decimal = |amount: &str, scale, places| {
        try_body(&format!("{{{{ payload.a | decimal({scale}, {places}) }}}}"), &format!(r#"{{"a":{amount}}}"#))
    };
    for (amount, scale, places, expected) in [
        ("300000", 4, 2, "30.00"),
        ("100", 4, 2, "0.01"),
        ("0", 4, 2, "0.00"),
        ("-1050", 2, 2, "-10.50"),
        ("30.5", 0, 2, "30.50"),
        ("\"030.00\"", 0, 0, "30"),
        ("99999999999999999999999900", 4, 2, "9999999999999999999999.99"),
        ("null", 4, 2, "null"),
    ] {
        assert_eq!(decimal(amount, scale, places).as_deref(), Ok(expected));
    }
    for (amount, cause) in
        [("300050", "round"), ("3e5", "plain digits"), ("\"hush\"", "plain digits"), ("[]", "plain digits")]
    {
        let refusal = decimal(amount, 4, 2).unwrap_err().cause;
        assert!(refusal.contains(cause) && !refusal.contains(amount), "{refusal}");
    }
}

/// The digests are those of RFC 2202 and RFC 4231, case 2.
#[test]
fn headers_and_the_query_hold_text() {
    let payload = r#"{"id":"a b&\u00e7","yes":true,"list":[1, 2],"bad":"x\r\nHost: y"}"#;
    for (template, text) in [
        ("{{ body | hmac_sha1(secret) | hex }}", "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"),
        ("{{ body | hmac_sha256(secret) | hex }}", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"),
        ("{{ (body | hmac_sha512('SmVmZQ' | base64_decode) | hex)[:16] }}", "164b7a7bfcf819e2"),
        ("{{ 'abc' | sha256 | base64 }}", "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0="),
        (
            "{{ payload.id }}|{{ payload.yes }}|{{ payload.list }}|{{ payload.no }}|{{ attempt }}",
            "a b&ç|true|[1, 2]||1",
        ),
        ("{{ now | unix_ms }}", "1798200000000"),
    ] {
        assert_eq!(header(template, payload).as_bytes(), text.as_bytes(), "{template}");
    }
    let query = signed("[query]\n\"data.id\" = '{{ payload.id }}'\nbad = '{{ payload.bad }}'", payload).unwrap();
    assert_eq!(query.url_ending, UrlEnding::Query("data.id=a+b%26%C3%A7&bad=x%0D%0AHost%3A+y".to_owned()));
    let split = signed("[headers]\nX = '{{ payload.bad }}'", payload).err().unwrap().to_string();
    assert!(split.contains("Line 6") && split.contains("line break"), "{split}");
}

#[test]
fn a_header_that_could_show_the_secret_is_never_stored() {
    for (template, is_hidden) in [
        ("{{ secret }}", true),
        ("Basic {{ ('u:' ~ secret) | base64 }}", true),
        ("{{ body | hmac_sha256(secret) | hex }},{{ secret }}", true),
        ("key={{ secret }},sha256={{ body | hmac_sha256(secret) | hex }}", true),
        ("{{ secret ~ ':' ~ (body | sha256 | hex) }}", true),
        ("{{ (body | hmac_sha256(secret) | hex) ~ secret }}", true),
        ("hmac_sha256({{ secret }})", true),
        ("{{ body | hmac_sha512( secret[1:] ) | base64 }}", false),
        ("{% set key = secret %}{{ key }}", true),
        ("t={{ now | unix }},v1={{ body | hmac_sha256(secret) | hex }}", false),
    ] {
        assert_eq!(header(template, "{}").is_sensitive(), is_hidden, "{template}");
    }
}

#[test]
fn work_and_output_are_bounded() {
    let payload = json!({"list": vec![0; 2_000], "text": "x".repeat(200_000)}).to_string();
    for (template, cause) in [
        ("{% for a in payload.list %}{% for b in payload.list %}{% endfor %}{% endfor %}1", "too many steps"),
        ("[{% for a in payload.list %}{{ payload.text }},{% endfor %}1]", "more than 1024 KiB"),
    ] {
        let refusal = try_body(template, &payload).unwrap_err().cause;
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn each_mistake_is_named_with_its_line() {
    let good = file("{}", "");
    for (source, line, cause) in [
        (good.replace("timeout", "time_out"), 2, "unknown field `time_out`"),
        (good.replace("\"10s\"", "\"10\""), 2, "timeout is a duration"),
        (good.replace("\"30s\"]", "\"30s\",\n\"soon\"]"), 4, "a delay is a duration"),
        (good.replace("\"acme\"", "\"owem\""), 1, "built-in"),
        (good.replace("\"acme\"", "\"Acme Pay\""), 1, "name must be"),
        (good.replace("\"acme\"", "acme"), 1, "quoted"),
        (good.replace("boleto.paid", "boleto pago"), 6, "the event's name must be"),
        (good.replace("name = \"PAGO", "nome = \"PAGO"), 7, "unknown field `nome`"),
        (format!("{good}sample = '[1]'"), 8, "sample must be a JSON object"),
        (format!("{HEAD}[events.a]"), 4, "no body"),
        (file("{}", "success = [200, 302]"), 5, "from 200 to 299"),
        (file("{}", "[headers]\nContent-Length = '1'"), 6, "set by pixhook"),
        (file("{}", "[headers]\nA = '1'\na = '2'"), 7, "given twice"),
        (file("{}", "[headers]\nA = '{{ body | sha256 }}'"), 6, "add | hex"),
        (file("\n{\n\"a\": {{ paylod.id }}\n}", ""), 6, "paylod.id is not an input"),
        (file("{{ event.tipo }}", ""), 4, "event.tipo is not an input"),
        (file("{{ secret }}", ""), 4, "secret is not an input"),
        (file("\n[1,\n{{ payload | }}]", ""), 6, "syntax error"),
        (file("\n[1,\n{{ payload | md5 }}]", ""), 6, "md5"),
        (file("\n[1,\n\"n-{{ account_id }}\"]", ""), 6, "between quotes"),
        (file("{{ account_id / 100 }}", ""), 4, "floating point"),
        (file("{\"a\": {{ payload.a }},}", ""), 4, "the body is not JSON"),
        (file("{% include 'x' %}", ""), 4, "include"),
        (format!("{good}#{}", "x".repeat(32 * 1024)), 1, "over 32 KiB"),
    ] {
        let mistake = Version::read_new(&source).err().unwrap_or_else(|| panic!("accepted:\n{source}"));
        assert!(mistake.line == line && mistake.cause.contains(cause), "{mistake}, in:\n{source}");
    }
}

#[test]
fn a_test_is_the_first_sample_unless_the_file_has_its_own() {
    let events = "[events.z]\n[events.y]\nsample = '{\"a\": 1}'\n[events.x]\nsample = '{\"a\": 2}'\n";
    let own = "[events.\"webhook.test\"]\nname = 'PING'\n";
    for (tables, expected) in [(events, r#"["webhook.test",{"a":1}]"#), (&format!("{events}{own}"), r#"["PING",{}]"#)] {
        let source = format!("{HEAD}body = '[{{{{ event.name }}}},{{{{ payload }}}}]'\n{tables}");
        let dialect = Version::read_new(&source).unwrap().into_dialect();
        assert_eq!(written(&dialect, &dialect.test_event(Uuid::nil(), ACCOUNT, &[])), expected);
    }
}
