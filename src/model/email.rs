//! Email addresses, as people type them.

use super::{Message, message, refuse_invisible};

pub const MAX_CHARS: usize = 254;

/// Takes one bare address, and returns it as it is stored.
pub fn parse(text: &str) -> Result<String, Message> {
    refuse_invisible(text)?;
    let text = text.trim().to_lowercase();
    // The standard allows almost anything between quotes, but nobody means to type that.
    let is_plain = !text.contains(|letter: char| letter.is_whitespace() || "\"[".contains(letter));
    let is_valid = text.chars().count() <= MAX_CHARS && text.parse::<lettre::Address>().is_ok();
    if is_plain && is_valid { Ok(text) } else { Err(message!("not-email")) }
}

/// Also requires a whole domain, as the address of a real person has.
pub fn parse_public(text: &str) -> Result<String, Message> {
    let address = parse(text)?;
    let has_dot = address.rsplit('@').next().is_some_and(|domain| domain.contains('.'));
    if has_dot { Ok(address) } else { Err(message!("not-email")) }
}

/// Writes the domain as Punycode, which every mail server takes.
pub fn for_mail_server(address: &str) -> Result<lettre::Address, lettre::address::AddressError> {
    let typed: lettre::Address = address.parse()?;
    let domain = url::Host::parse(typed.domain()).map_or_else(|_| typed.domain().to_owned(), |host| host.to_string());
    lettre::Address::new(typed.user(), domain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_one_bare_address() {
        assert_eq!(parse_public(" Ana.D'Ávila+pix@Loja.example\n").as_deref(), Ok("ana.d'ávila+pix@loja.example"));
        assert!(parse("admin@localhost").is_ok() && parse_public("admin@localhost").is_err());
        for text in [
            "a@x.example,b@x.example",
            "a@x.example;b@x.example",
            "a@x.example,",
            "a@x.example.",
            "a@@x.example",
            "a@x..example",
            "Ana <a@x.example>",
            "<a@x.example>",
            "mailto:a@x.example",
            "\"a,b\"@x.example",
            "a@x.example\r\nBcc: b@x.example",
            "a\0@x.example",
            "a@x.example\u{200b}",
            "a\u{feff}@x.example",
            "@x.example",
            "",
        ] {
            assert!(parse(text).is_err(), "{text:?}");
        }
    }
}
