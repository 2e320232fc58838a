//! Whether a text names a payer: the whole document, phone, address or words, however they are written.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use regex::{Regex, escape};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::{Message, ReadAs, chave, json, limits, message, refuse_invisible};

/// JSON inside a string, or a URL inside that, is one more layer of escapes.
const MOST_LAYERS: usize = 16;
const LETTER_OR_DIGIT: &str = r"\p{L}\p{N}";

/// This has no `Debug`, to keep the text out of logs.
#[derive(Clone)]
pub struct Sought {
    pub typed: String,
    pub read_as: ReadAs,
    pattern: Regex,
}

impl Sought {
    pub fn parse(typed: &str) -> Result<Self, Message> {
        refuse_invisible(typed)?;
        let length = typed.chars().count();
        if length < limits::ERASED_TEXT_MIN_CHARS || !typed.contains(char::is_alphanumeric) {
            return Err(message!("too-short", min = limits::ERASED_TEXT_MIN_CHARS));
        }
        if length > limits::PAYMENT_ID_CHARS {
            return Err(message!("too-long", max = limits::PAYMENT_ID_CHARS));
        }
        Ok(Self::new(typed))
    }

    pub fn new(typed: &str) -> Self {
        let text = fold(typed);
        let bare: String = text.chars().filter(|c| !" ./-()+".contains(*c)).collect();
        let read_as = kind_of(&text, &bare);
        let itself = match read_as {
            ReadAs::Cpf => grouped(&bare, &[3, 3, 3, 2]),
            ReadAs::Cnpj => grouped(&bare, &[2, 3, 3, 4, 2]),
            ReadAs::Phone => phone(&text, &bare),
            // A form writes a space as a plus.
            ReadAs::Address | ReadAs::Words => text.split_whitespace().map(escape).collect::<Vec<_>>().join(r"[\s+]+"),
        };
        let (before, after) = match read_as {
            ReadAs::Address => (start("_", r".+'\-", LETTER_OR_DIGIT), end(r".\-", LETTER_OR_DIGIT)),
            // A charge's `txid` can have no punctuation to set a label apart.
            ReadAs::Cpf | ReadAs::Cnpj => (start("", ".", "0-9") + "|cpf|cnpj", end(".", "0-9")),
            ReadAs::Phone | ReadAs::Words => (start("", ".", "0-9"), end(".", "0-9")),
        };
        let pattern = Regex::new(&format!("(?:{before})(?:{itself})(?:{after})")).expect("the text is escaped");
        Self { typed: typed.to_owned(), read_as, pattern }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let mut layer = json::unescape(text);
        for _ in 0..MOST_LAYERS {
            if self.pattern.is_match(&fold(&layer)) {
                return true;
            }
            let decoded = percent_decode_str(&json::unescape(&layer)).decode_utf8_lossy().into_owned();
            if decoded == layer {
                break;
            }
            layer = Cow::Owned(decoded);
        }
        false
    }
}

/// Banks write names in capitals and without accents.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect()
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
    let with_points = format!("{}[ ./()-]{{1,3}}{}", groups[0], groups[1..].join("[ ./()-]{0,3}"));
    format!("(?:{with_points}|{})", groups.join("[ /()-]{0,3}"))
}

/// A Brazilian number is the same with and without its country's code.
fn phone(text: &str, digits: &str) -> String {
    let national = match digits.strip_prefix("55") {
        Some(national) if digits.len() > 11 => national,
        _ if text.starts_with('+') => return grouped(digits, &vec![1; digits.len()]),
        _ => digits,
    };
    let national = national.strip_prefix('0').unwrap_or(national);
    let lengths = match national.len() {
        10 => vec![2, 4, 4],
        11 => vec![2, 1, 4, 4],
        other => vec![1; other],
    };
    format!("(?:55[ .(-]{{0,3}})?0?{}", grouped(national, &lengths))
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
