use serde_json::json;

use super::*;
use crate::dialect::file::{Mistake, Version};

const HEAD: &str = "name = \"acme\"\ntimeout = \"10s\"\nretry_delays = [\"30s\"]\n";

fn file(body: &str, rest: &str) -> String {
    format!("{HEAD}body = '''{body}'''\n{rest}\n[events.\"boleto.paid\"]\nname = \"PAGO\"\n")
}

pub fn try_body(template: &str, payload: &str) -> Result<String, Mistake> {
    try_file(&file(template, ""), payload)
}

fn try_file(source: &str, payload: &str) -> Result<String, Mistake> {
    let dialect = Version::read(source)?.into_dialect();
    let written = samples::writing(&event("boleto.paid", payload), |writing| dialect.body(writing));
    written.map(|body| String::from_utf8(body.into()).unwrap()).map_err(|cause| Mistake::new(0, cause))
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
        ("{{ [payload.no.such[3].member | default(none), payload.gone, 1 if payload.no] }}", "[null,null,null]"),
        ("{{ [0 < payload.count < 3, 2.0 in [1, payload.count], 'id' not in payload.items[0]] }}", "[true,true,false]"),
        ("{{ [payload.at < '2025-12-31T23:00:00-03:00', 10 ** -2, -payload.count, 1_0.50] }}", "[true,0.01,-2,10.50]"),
        (
            "{{ [payload.at == '2025-12-31T22:00:00.000-03:00', '007' == '7', '12e4' + '5'] }}",
            r#"[true,false,"12e45"]"#,
        ),
        ("{% set a, b = 1, 2 %}{% if a > b %}0{% elif b > a %}{{ {a: b} }}{% else %}0{% endif %}", r#"{"1":2}"#),
        (
            "[{% for name in payload if name[0] == 'c' %}{{ name ~ loop.index ~ loop.last }},{% endfor %}0]",
            r#"["city1false","count2true",0]"#,
        ),
        ("{% for none_ in [] %}1{% else %}{{ payload.items[0] == {'id': 1.0} }}{% endfor %}", "true"),
        ("{{ 1 if payload.city == 'São' and payload.count > 1 and payload.gone is none else 0 }}", "1"),
        ("{{ 'n-' ~ payload.city ~ payload.gone | default ~ payload.count }}", r#""n-São2""#),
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
fn what_has_no_sure_meaning_fails_by_name() {
    let payload = r#"{"reais":30,"cents":5,"valor":"9.50","gone":null,"list":[{"a":1},{}]}"#;
    for (template, cause) in [
        ("{{ 'PAID' if payload.status != 'refunded' else 'REFUNDED' }}", "payload.status is absent"),
        ("[{% for item in payload.list %}{{ item.a }},{% endfor %}0]", "item.a is absent"),
        ("[{% for item in payload.lista %}1{% endfor %}]", "payload.lista is absent"),
        ("{{ {'a': payload.no} }}", "payload.no is absent"),
        ("{{ 'n-' ~ payload.gone }}", "null is not text"),
        ("{{ payload.valor < '100.00' }}", "held as text"),
        ("{{ payload.valor * 100 }}", "held as text"),
        ("{{ payload.reais }}.{{ payload.cents }}", "one JSON value"),
        ("{{ payload.reais }}00", "one JSON value"),
        ("0.{{ payload.cents }}", "one JSON value"),
        ("{{ '9,50' < '1.000,00' }}", "held as text"),
        ("{{ '1.0E7' > '200.00' }}", "held as text"),
        ("{{ '30,00' + '9,50' }}", "held as text"),
        ("{{ payload.valor == '9.5' }}", "held as text"),
        ("{{ 1 if '0' else 0 }}", "held as text"),
        ("{{ '2026-03-01T22:00:00-0300' < event.time }}", "RFC 3339"),
        ("{{ payload.reais / 7 }}", "would have to round"),
        ("{{ 'x' ~ (payload.valor | sha256) }}", "add | hex"),
        ("{% set sum = 0 %}{% for n in [1] %}{% set sum = sum + n %}{% endfor %}{{ sum }}", "cannot change sum"),
    ] {
        let refusal = try_body(template, payload).unwrap_err().cause;
        assert!(refusal.contains(cause), "{template}: {refusal}");
    }
}

#[test]
fn a_file_may_take_an_absent_member_for_null() {
    let body = "[{{ payload.no.such }},{{ 'n-' ~ payload.no ~ payload.gone }},{{ payload.no | decimal(2, 2) }},\
                {{ payload.gone is defined }},{{ payload.no == 'a' }}{% for one in payload.no %},1{% endfor %}]";
    let written = try_file(&file(body, "absent = 'null'"), r#"{"gone":null}"#);
    assert_eq!(written.as_deref(), Ok(r#"[null,"n-",null,false,false]"#));
    assert!(try_file(&file("{{ payload.no < 5 }}", "absent = 'null'"), "{}").is_err());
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
        ("3.0E5", 4, 2, "30.00"),
        ("null", 4, 2, "null"),
    ] {
        assert_eq!(decimal(amount, scale, places).as_deref(), Ok(expected));
    }
    for (amount, cause) in
        [("300050", "round"), ("1e999999999", "400 digits"), ("\"hush\"", "not a number"), ("[]", "not a number")]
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
            "{{ payload.id }}|{{ payload.yes }}|{{ payload.list }}|{{ payload.no | default }}|{{ attempt }}",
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
        (&format!("{{% set a = 'x' %}}{}1", "{% set a = a ~ a %}".repeat(60)), "too many steps"),
        (&format!("{{% set a = 1 %}}{}1", "{% set a = [a, a] %}".repeat(60)), "too many steps"),
        (&format!("{{% set a = 1 %}}{}{{{{ a == a }}}}", "{% set a = [a] %}".repeat(1_500)), "nested too deeply"),
        ("{{ payload.text | replace('x', payload.text) }}", "too many steps"),
        ("{{ 2 ** 1000000000 }}", "400 digits"),
        ("{{ 1 ** 1000000000 }}", "too many steps"),
    ] {
        let refusal = try_body(template, &payload).unwrap_err().cause;
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn no_depth_of_nesting_overflows_a_stack() {
    let deep = |before: &str, after: &str, times| format!("{{{{ {}1{} }}}}", before.repeat(times), after.repeat(times));
    for (before, after) in
        [("-", ""), ("not ", ""), ("(", ")"), ("[", "]"), ("", "+1"), ("", "|hex"), ("", "[0]"), ("1 if 1 else ", "")]
    {
        let most = 32_000 / (before.len() + after.len());
        assert!(Version::read_new(&file(&deep(before, after, most), "")).is_err(), "{before}{after}");
    }
    assert_eq!(try_body(&deep("", "+1", 195), "{}").as_deref(), Ok("196"));
    let arms = format!("{{%if 0%}}{}{{%else%}}1{{%endif%}}", "{%elif 0%}".repeat(3_000));
    assert_eq!(try_body(&arms, "{}").as_deref(), Ok("1"));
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
        (file("\n{\n\"a\": {{ paylod.id }}\n}", ""), 6, "paylod is not an input"),
        (file("{{ event.tipo }}", ""), 4, "event.tipo is not an input"),
        (file("{{ secret }}", ""), 4, "secret is not an input"),
        (file("\n[1,\n{{ payload | }}]", ""), 6, "syntax error"),
        (file("\n[1,\n{{ payload | md5 }}]", ""), 6, "md5"),
        (file("\n[1,\n\"n-{{ account_id }}\"]", ""), 6, "between quotes"),
        (file("{{ account_id / 7 }}", ""), 4, "would have to round"),
        (file("{{ 1 if true else payload | md5 }}", ""), 4, "md5 is not a filter"),
        (file("{{ payload | decimal(2) }}", ""), 4, "decimal takes 2 arguments"),
        (file("{% if payload.x %}\"evt_{{ payload.x }}\"{% else %}null{% endif %}", ""), 4, "between quotes"),
        (file("{{ null }}", ""), 4, "as none"),
        (file("{{ payload.items() }}", ""), 4, "no functions"),
        (file("{}", "absent = 'skip'"), 5, "unknown variant"),
        (file("{}", "[ids]\nordering_key = 'id'"), 6, "payload.pix.id"),
        (file("{}", "[ids]\nexternal_id = 'payload.idd'") + "sample = '{\"id\": 1}'", 7, "payload.idd"),
        (file("{{ payload }}", "[events.'webhook.test']"), 5, "a test would pass for boleto.paid"),
        (file("{\"a\": {{ payload.a }},}", ""), 4, "the body is not JSON"),
        (file("{% include 'x' %}", ""), 4, "include"),
        (format!("{good}#{}", "x".repeat(32 * 1024)), 1, "over 32 KiB"),
    ] {
        let mistake = Version::read_new(&source).err().unwrap_or_else(|| panic!("accepted:\n{source}"));
        assert!(mistake.line == line && mistake.cause.contains(cause), "{mistake}, in:\n{source}");
    }
}

#[test]
fn a_test_holds_no_payment() {
    let events = "[events.z]\n[events.y]\nsample = '{\"a\": 1}'\n[events.x]\nsample = '{\"a\": 2}'\n";
    let fixed = r#"{"id":"00000000-0000-0000-0000-000000000000","event":"webhook.test","test":true}"#;
    let own = "[events.\"webhook.test\"]\nname = 'PING'\n";
    for (tables, expected) in [(events, fixed), (&format!("{events}{own}"), r#"["PING",{}]"#)] {
        let source = format!("{HEAD}body = '[{{{{ event.name }}}},{{{{ payload }}}}]'\n{tables}");
        let dialect = Version::read_new(&source).unwrap().into_dialect();
        assert_eq!(written(&dialect, &dialect.test_event(Uuid::nil(), ACCOUNT, &[])), expected);
    }
}

#[test]
fn a_receiver_is_told_to_drop_only_what_is_surely_a_repeat() {
    for (body, rest, expected) in [
        ("{{ payload }}", "[ids]\ntransaction_id = 'payload.id'", Repeats::CannotBeTold),
        ("{{ {'id': 'evt_' ~ event.id} }}", "", Repeats::SameBody),
        ("{{ event.id[:8] }}", "", Repeats::CannotBeTold),
        ("[{% if payload.status %}{{ event.id }}{% endif %}]", "", Repeats::CannotBeTold),
        ("[]", "[headers]\nId = 'd-{{ delivery_id }}'", Repeats::SameHeader("Id".to_owned())),
        ("[]", "[headers]\nId = '{{ delivery_id }}-{{ attempt }}'", Repeats::CannotBeTold),
    ] {
        let source = file(body, rest) + r#"sample = '{"id": 1, "status": "paid"}'"#;
        assert_eq!(Version::read_new(&source).unwrap().into_dialect().profile.repeats, expected, "{body} {rest}");
    }
}

#[test]
fn a_member_that_no_sample_has_is_named_however_it_is_reached() {
    let body = "{% set all = payload.items %}[{% for item in all %}{{ item.amuont }},{{ item.amount }},{% endfor %}\
                {{ payload.items.amount }},{{ payload.items[0].amount }},{{ event.id }}]";
    let source = file(body, "absent = 'null'") + r#"sample = '{"items": [{"amount": 1}]}'"#;
    let named =
        ["payload.items[].amuont", "payload.items.amount"].map(|path| format!("No sample has {path}. Is it misspelt?"));
    assert_eq!(Version::read_new(&source).unwrap().warnings(), named);
}
