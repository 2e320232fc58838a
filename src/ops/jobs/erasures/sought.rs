//! Whether a text names a payer: the whole document, phone, address or words, however they are written.

use std::borrow::Cow;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use percent_encoding::percent_decode_str;
use regex::{Regex, escape};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::{Message, ReadAs, chave, json, limits, message, refuse_invisible};

/// JSON inside a string, or a URL inside that, is one more layer of escapes.
const MOST_LAYERS: usize = 16;
const LETTER_OR_DIGIT: &str = r"\p{L}\p{N}";
/// This may stand between the groups of a number.
const GAP: &str = r"[ ./()\p{Pd}]";
/// This says that the number after it is a CPF or a CNPJ.
const DOCUMENT_LABEL: &str = r"(?:cpf|cnpj|doc|tax)[a-z_]*[^\p{L}\p{N}]{0,8}";

/// This has no `Debug`, to keep the text out of logs.
#[derive(Clone)]
pub struct Sought {
    pub typed: String,
    pub read_as: ReadAs,
    /// It has the length of a CPF or a CNPJ, and may be a mistyped one.
    pub has_wrong_check_digits: bool,
    pattern: Regex,
    /// A stranger's CPF may have the digits of a phone.
    same_digits_as_document: Option<Regex>,
}

impl Sought {
    pub fn parse(typed: &str) -> Result<Self, Message> {
        refuse_invisible(typed)?;
        let text = without_wrapping(typed);
        if typed.contains(char::is_control) {
            Err(message!("control-character"))
        } else if typed.chars().count() > limits::PAYMENT_ID_CHARS {
            Err(message!("too-long", max = limits::PAYMENT_ID_CHARS))
        } else if text.chars().count() < limits::ERASED_TEXT_MIN_CHARS || !text.contains(char::is_alphanumeric) {
            Err(message!("too-short", min = limits::ERASED_TEXT_MIN_CHARS))
        } else {
            Ok(Self::new(typed))
        }
    }

    pub fn new(typed: &str) -> Self {
        let text = fold(without_wrapping(typed));
        let bare: String = text.chars().filter(|c| !" ./-()+".contains(*c)).collect();
        let read_as = kind_of(&text, &bare);
        let mut forms = match read_as {
            ReadAs::Cpf => document(&bare, &[3, 3, 3, 2], "000"),
            ReadAs::Cnpj => document(&bare, &[2, 3, 3, 4, 2], "0"),
            ReadAs::Phone => phone(&text, &bare),
            ReadAs::Address => address(&text),
            ReadAs::Words => words(&text),
        };
        // Its punctuation may be in none of the usual places.
        if matches!(read_as, ReadAs::Cpf | ReadAs::Cnpj | ReadAs::Phone) {
            forms.push(whole_number(&escape(&text)));
        }
        let may_be_document = matches!(read_as, ReadAs::Cpf | ReadAs::Cnpj)
            || (read_as == ReadAs::Phone && text == bare && bare.len() == 11);
        let compile = |pattern: &str| Regex::new(pattern).expect("the text is escaped");
        let as_document = || compile(&format!("{DOCUMENT_LABEL}{}", national(&bare)));
        Self {
            typed: typed.to_owned(),
            read_as,
            has_wrong_check_digits: may_be_document && chave::tax_id(&bare).is_none(),
            pattern: compile(&forms.join("|")),
            same_digits_as_document: (read_as == ReadAs::Phone && !may_be_document).then(as_document),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let mut layer = json::unescape(text);
        for _ in 0..MOST_LAYERS {
            let folded = fold(&layer);
            let rest = self.same_digits_as_document.as_ref().map(|other| other.replace_all(&folded, " "));
            if self.pattern.is_match(rest.as_deref().unwrap_or(&folded)) {
                return true;
            }
            let of_json = json::unescape(&layer);
            let of_url = percent_decode_str(&of_json).decode_utf8_lossy();
            let decoded = decode_html_entities(&of_url);
            if decoded == layer {
                break;
            }
            layer = Cow::Owned(decoded.into_owned());
        }
        false
    }
}

/// People paste a number with its label, and an address with its brackets.
fn without_wrapping(typed: &str) -> &str {
    static WRAPPED: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"(?:cpf|cnpj|tel|telefone|fone|celular)[ :]+([\d(+][a-z\d ./()-]{9,})";
        let address = r#"[<"']?(?:mailto:)?([^\s<>"]+@[^\s<>"']+)[>"']?"#;
        Regex::new(&format!("(?i)^(?:{number}|{address})$")).expect("a constant pattern")
    });
    WRAPPED.captures(typed).map_or(typed, |found| found.extract::<1>().1[0])
}

/// Banks write names in capitals and without accents.
fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() {
            folded.push(c.to_ascii_lowercase());
        } else {
            folded.extend(c.nfkd().filter(|part| !is_combining_mark(*part)).flat_map(char::to_lowercase));
        }
    }
    folded
}

/// `bare` is the text without a number's punctuation.
fn kind_of(text: &str, bare: &str) -> ReadAs {
    if text.contains('@') && !text.contains(char::is_whitespace) {
        return ReadAs::Address;
    }
    let is_tax_id = chave::tax_id(text).is_some();
    if !bare.bytes().all(|byte| byte.is_ascii_digit()) {
        let has_cnpj_shape = bare.len() == 14 && bare.is_ascii() && text.len() == 18 && text.as_bytes()[10] == b'/';
        return if is_tax_id || has_cnpj_shape { ReadAs::Cnpj } else { ReadAs::Words };
    }
    // Eleven digits can be a CPF or a mobile phone. Check digits, or two digits set apart at the end, make a CPF.
    let ends_as_cpf = text.rsplit([' ', '.', '-', '/']).next().is_some_and(|last| last.len() == 2);
    match bare.len() {
        8..=15 if text.starts_with(['+', '(']) => ReadAs::Phone,
        11 if is_tax_id || ends_as_cpf || bare.as_bytes()[2] != b'9' => ReadAs::Cpf,
        10 | 11 => ReadAs::Phone,
        12 | 13 if bare.starts_with("55") || bare.starts_with('0') => ReadAs::Phone,
        14 => ReadAs::Cnpj,
        _ => ReadAs::Words,
    }
}

/// Returns the patterns of a CPF or a CNPJ. Banks' files pad one with zeros, and a JSON number drops its own.
fn document(number: &str, lengths: &[usize], padding: &str) -> Vec<String> {
    let as_integer = format!("{DOCUMENT_LABEL}{}(?:{})", escape(number.trim_start_matches('0')), end(".", "0-9"));
    vec![whole_number(&format!("(?:{padding})?{}", grouped(number, lengths))), as_integer, key_in_br_code(number)]
}

/// A Brazilian number is the same with and without its country's code.
fn phone(text: &str, digits: &str) -> Vec<String> {
    if text.starts_with('+') && !digits.starts_with("55") {
        return vec![whole_number(&grouped(digits, &vec![1; digits.len()]))];
    }
    let national = national(digits);
    let forms = match national.len() {
        10 => grouped(national, &[2, 4, 4]),
        // WhatsApp writes many mobile numbers as they were before they got a ninth digit. No landline begins so.
        11 if national.as_bytes()[3] >= b'6' => {
            let shorter = [&national[..2], &national[3..]].concat();
            format!("(?:{}|{})", grouped(national, &[2, 1, 4, 4]), grouped(&shorter, &[2, 4, 4]))
        }
        11 => grouped(national, &[2, 1, 4, 4]),
        other => grouped(national, &vec![1; other]),
    };
    vec![whole_number(&format!("(?:(?:00)?55{GAP}{{0,3}})?0?{forms}")), key_in_br_code(&format!("+55{national}"))]
}

fn national(digits: &str) -> &str {
    let national = digits.strip_prefix("55").filter(|rest| rest.len() >= 10).unwrap_or(digits);
    national.strip_prefix('0').unwrap_or(national)
}

fn address(text: &str) -> Vec<String> {
    let (before, after) = (start("_", r".+'\-", LETTER_OR_DIGIT), end(r".\-", LETTER_OR_DIGIT));
    vec![format!("(?:{before}){}(?:{after})", escape(text)), key_in_br_code(text)]
}

fn words(text: &str) -> Vec<String> {
    let of_char = |c: char| match c {
        '\'' | '’' => "['’` ]?".to_owned(),
        // This is what is left of an accented letter in a reply that is not UTF-8.
        'a' | 'e' | 'i' | 'o' | 'u' | 'c' => format!("[{c}\u{fffd}]"),
        _ => escape(&c.to_string()),
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    let patterns: Vec<String> = words.iter().map(|word| word.chars().map(of_char).collect()).collect();
    let name = words.join(" ");
    vec![
        // A form writes a space as a plus.
        format!("(?:{}){}(?:{})", start("", ".", "0-9"), patterns.join(r"[\s+_]+"), end(".", "0-9")),
        format!("5802br59{:02}{}60", name.len(), escape(&name)),
    ]
}

/// A BR Code ("Pix copia e cola") has no separators: each value follows its field's number and its own length.
fn key_in_br_code(key: &str) -> String {
    format!(r"br\.gov\.bcb\.pix01{:02}{}", key.len(), escape(key))
}

/// A label may touch it, since a charge's `txid` can have no punctuation. A spreadsheet may have added `.0`.
fn whole_number(pattern: &str) -> String {
    format!(r"(?:{}|\p{{L}}{{3}}){pattern}(?:\.0)?(?:{})", start("", ".", "0-9"), end(".", "0-9"))
}

/// Returns the pattern of a number whose groups may have punctuation between them.
fn grouped(number: &str, lengths: &[usize]) -> String {
    let mut groups = Vec::new();
    let mut rest = number;
    for length in lengths {
        let (group, later) = rest.split_at(*length);
        groups.push(escape(group));
        rest = later;
    }
    // With a point only near its end it would be an amount.
    let with_points = format!("{}{GAP}{{1,3}}{}", groups[0], groups[1..].join(&format!("{GAP}{{0,3}}")));
    format!("(?:{with_points}|{})", groups.join(&format!("[{GAP}--.]{{0,3}}")))
}

/// Returns what may stand before a match: neither a letter, a digit or one of `more`, nor one of the `joiners` that
/// links it to one of `linked`.
fn start(more: &str, joiners: &str, linked: &str) -> String {
    format!("^|[^{LETTER_OR_DIGIT}{more}{joiners}]|(?:^|[^{linked}])[{joiners}]")
}

/// Does the same for what follows a match. A `\u` may be a letter of the next layer.
fn end(joiners: &str, linked: &str) -> String {
    format!(r"$|[^{LETTER_OR_DIGIT}{joiners}\\]|[{joiners}](?:$|[^{linked}])|\\(?:$|[^u])")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(typed: &[&str], read_as: ReadAs, found: &[&str], not_found: &[&str]) {
        for typed in typed {
            let sought = Sought::parse(typed).unwrap();
            assert_eq!(sought.read_as, read_as, "{typed}");
            let wrong = found.iter().filter(|text| !sought.is_in(text));
            let wrong: Vec<_> = wrong.chain(not_found.iter().filter(|text| sought.is_in(text))).collect();
            assert!(wrong.is_empty(), "{typed}: {wrong:?}");
        }
    }

    #[test]
    fn a_number_is_found_whole_with_or_without_its_punctuation() {
        check(
            &["52998224725", "529.982.247-25", "529 982 247 25"],
            ReadAs::Cpf,
            &[r#"{"cpf":52998224725}"#, "529982247-25", "529.982.247.25", "CPF52998224725", r"a\n\u00352998224725."],
            &["152998224725", "529982247250", "529982247.25", "0.52998224725", "52998224725.5", "E52998224725a"],
        );
        check(
            &["12abc34501de35", "12.ABC.345/01DE-35"],
            ReadAs::Cnpj,
            &["12ABC34501DE35", r"12.abc.345\/01de-35", "12.ABC.345%2F01DE-35"],
            &["X12ABC34501DE35", "12.ABC.345/01DE-351"],
        );
        check(
            &["+5561988887777", "(61) 98888-7777", "61988887777", "55 61 98888 7777", "061 98888-7777"],
            ReadAs::Phone,
            &["+55 (61) 9 8888-7777", "5561988887777", "tel:61988887777", "(061) 98888.7777", "%2B5561988887777"],
            &["4461988887777", "+55 62 98888-7777", "619.888.877-77"],
        );
        check(&["+1 415 555 2671"], ReadAs::Phone, &["+1 (415) 555-2671"], &["+44155552671"]);
    }

    #[test]
    fn the_forms_of_banks_and_br_codes_are_found_and_a_label_tells_a_phone_from_a_cpf() {
        let code = |key: &str| {
            format!("00020126330014BR.GOV.BCB.PIX01{:02}{key}520400005802BR5913JOAO DA SILVA6008BRASILIA", key.len())
        };
        let cpf =
            ["00001234567890", r#"{"cpf": 1234567890}"#, "SILVA01234567890.0", "012.345.678–90", &code("01234567890")];
        check(&["CPF: 012.345.678-90"], ReadAs::Cpf, &cpf, &[r#"{"time": 1234567890}"#, &code("01234567890123")]);
        let phone = ["11987654374", "551187654374", &code("+5511987654374")];
        check(&["+5511987654374"], ReadAs::Phone, &phone, &[r#"{"payer_document":"11987654374"}"#, "cpf_11987654374"]);
        check(
            &["<ana@loja.example>"],
            ReadAs::Address,
            &["ana&#64;loja.example", &code("ana@loja.example")],
            &[&code("ana@loja.example.br")],
        );
        check(&["João da Silva"], ReadAs::Words, &[&code("x"), "Jo&atilde;o da Silva", "Jo%E3o_da_Silva"], &[]);
        check(&["Maria D'Ávila"], ReadAs::Words, &["MARIA D AVILA", "Maria D’Ávila", "MARIA DAVILA"], &[]);

        let is_doubtful = |typed| Sought::new(typed).has_wrong_check_digits;
        assert_eq!(
            ["52998224726", "529.982.247-26", "52998224725", "+5552998224726"].map(is_doubtful),
            [true, true, false, false]
        );
        assert!(Sought::parse("52998224725\n12345678909").is_err());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(25),
            failure_persistence: None,
            ..Default::default()
        })]
        #[test]
        fn whatever_is_typed_finds_itself(typed in r"[0-9 ./()+-]{8,20}|[0-9a-zÃé@ .*'/-]{8,20}") {
            if let Ok(sought) = Sought::parse(typed.trim()) {
                assert!(sought.is_in(&serde_json::json!({"payer": typed}).to_string()));
            }
        }
    }

    #[test]
    fn an_address_or_words_are_found_whole_in_any_case_and_under_any_escapes() {
        check(
            &["Ana@Loja.example"],
            ReadAs::Address,
            &["'ANA@loja.example'", r"para\nana\u0040loja.example.", "?to=ana%40loja.example&", "ana@loja.example_7"],
            &["mariana@loja.example", "m.ana@loja.example", "m_ana@loja.example", "ana@loja.example.br"],
        );
        check(
            &["João da Silva", "JOAO  DA SILVA"],
            ReadAs::Words,
            &[r#""{\"n\":\"JO\\u00c3O DA\\tSILVA\"}""#, "Joa\u{303}o da Silva Souza", "n=Jo%C3%A3o+da+Silva"],
            &["João da Silvana", r#"["João","da Silva"]"#, r"João da Silva\\u00e7"],
        );
        check(&[r#"Maria 😀 "Mel""#], ReadAs::Words, &[r#"\ud83d, Maria \ud83d\ude00 \"Mel\""#], &[]);
        check(&[r"C:\u0041na (.*)"], ReadAs::Words, &[r"\é C:\\u0041na (.*)"], &["C:Ana (x)"]);
    }
}
