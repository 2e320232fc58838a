//! A PIX key, in the forms of the Banco Central's key directory (DICT).

use uuid::Uuid;

use super::{Message, email, message, refuse_invisible};

pub const MAX_CHARS: usize = 77;

/// Writes a key as the directory does, where that is certain. The error is a message for its field.
pub fn parse(text: &str) -> Result<String, Message> {
    refuse_invisible(text)?;
    let text = text.trim();
    let key = if text.contains('@') {
        email::parse_public(text).ok().filter(|address| address.is_ascii() && address.len() <= MAX_CHARS)
    } else if let Ok(random_key) = Uuid::try_parse(text) {
        Some(random_key.to_string())
    } else {
        phone(text).or_else(|| tax_id(text))
    };
    key.ok_or(message!("chave-invalid"))
}

/// Gives the text by which two keys are compared. One in no known form equals only itself, in any letter case.
pub fn comparable(text: &str) -> String {
    parse(text).unwrap_or_else(|_| text.trim().to_lowercase())
}

fn phone(text: &str) -> Option<String> {
    let digits: String = text.strip_prefix('+').unwrap_or(text).chars().filter(|c| !" ().-".contains(*c)).collect();
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) || digits.starts_with('0') {
        return None;
    }
    let is_mobile = |national: &str| national.len() == 11 && national.as_bytes()[2] == b'9';
    let is_certain = match digits.strip_prefix("55") {
        _ if text.starts_with('(') && is_mobile(&digits) => return Some(format!("+55{digits}")),
        Some(national) if text.starts_with('+') => (10..=11).contains(&national.len()),
        // Without its plus, it could also be a CNPJ from which a spreadsheet has dropped a zero.
        Some(national) => is_mobile(national) && tax_id(&format!("0{digits}")).is_none(),
        None => text.starts_with('+') && (8..=15).contains(&digits.len()),
    };
    is_certain.then(|| format!("+{digits}"))
}

/// Reads a CPF or a CNPJ, with or without its punctuation.
pub fn tax_id(text: &str) -> Option<String> {
    let text = text.to_ascii_uppercase();
    let shape: String = text.chars().map(|c| if c.is_ascii_alphanumeric() { 'x' } else { c }).collect();
    let id: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
    // The weights of the check digits rise from 2 at the right. A CNPJ's start again after 9.
    let weights = match shape.as_str() {
        "xxxxxxxxxxx" | "xxxxxxxxx-xx" | "xxx.xxx.xxx-xx" if id.bytes().all(|byte| byte.is_ascii_digit()) => 2..=11,
        "xxxxxxxxxxxxxx" | "xxxxxxxx/xxxx-xx" | "xx.xxx.xxx/xxxx-xx" => 2..=9,
        _ => return None,
    };
    let values: Vec<u32> = id.bytes().map(|byte| u32::from(byte - b'0')).collect();
    let checks = |place: usize| {
        let sum: u32 =
            values[..place].iter().rev().zip(weights.clone().cycle()).map(|(value, weight)| value * weight).sum();
        values[place] == sum * 10 % 11 % 10
    };
    (checks(id.len() - 2) && checks(id.len() - 1)).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_written_as_the_directory_does_or_refused() {
        for (typed, key) in [
            ("123.456.789-09", "12345678909"),
            (" 52998224725 ", "52998224725"),
            ("11.222.333/0001-81", "11222333000181"),
            ("12.abc.345/01de-35", "12ABC34501DE35"),
            ("5561988887777", "+5561988887777"),
            ("+55 (61) 98888-7777", "+5561988887777"),
            ("(61) 98888-7777", "+5561988887777"),
            ("+14155552671", "+14155552671"),
            ("Pix@Shop.example", "pix@shop.example"),
            ("40A0932D19184EEE845D35A2DA1690DC", "40a0932d-1918-4eee-845d-35a2da1690dc"),
        ] {
            assert_eq!(parse(typed).as_deref(), Ok(key), "{typed}");
        }
        for typed in [
            "1,23457E+13",
            "1.23457E+13",
            "61988887777",
            "529 98224-725",
            "12345678900",
            "1234567890",
            "11222333000180",
            "+5561",
            "joão@shop.example",
            "pix@shop",
            "12345678909\u{200b}",
            "my key",
        ] {
            assert!(parse(typed).is_err(), "{typed}");
        }
    }
}
