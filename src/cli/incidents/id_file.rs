//! Delivery ids out of whatever a merchant sends: a list, a spreadsheet's export, a pasted message.

use uuid::Uuid;
use uuid::fmt::Hyphenated;

#[derive(Debug, Default, PartialEq)]
pub struct IdFile {
    pub ids: Vec<Uuid>,
    /// These are words that were meant as ids, but were cut short or mistyped.
    pub damaged: Vec<String>,
    /// These are the numbers of the lines that hold text but no id, such as a header.
    pub skipped_lines: Vec<usize>,
}

pub fn parse(text: &str) -> IdFile {
    let mut file = IdFile::default();
    for (number, line) in (1..).zip(text.lines()) {
        let found_before = file.ids.len() + file.damaged.len();
        // Word processors and mail programs turn hyphens into dashes.
        let line = line.replace(|c| matches!(c, '\u{2010}'..='\u{2015}' | '\u{2212}'), "-");
        let line = take_hyphenated(&line, &mut file.ids);
        for word in line.split(|c: char| !c.is_alphanumeric() && c != '-').map(|word| word.trim_matches('-')) {
            match Uuid::try_parse(word) {
                // An end-to-end id can be 32 hex digits too, but it starts with a letter.
                Ok(id) if word.starts_with('0') => file.ids.push(id),
                _ if resembles_id(word) => file.damaged.push(word.to_owned()),
                _ => {}
            }
        }
        if file.ids.len() + file.damaged.len() == found_before && line.contains(char::is_alphanumeric) {
            file.skipped_lines.push(number);
        }
    }
    file
}

/// Finds ids wherever they stand, as in `evt-ID`, `%2FID` or `\nID`, and returns the rest of the line.
fn take_hyphenated(mut line: &str, ids: &mut Vec<Uuid>) -> String {
    let mut rest = String::new();
    while let Some(first) = line.chars().next() {
        let found = line.get(..Hyphenated::LENGTH).and_then(|start| Uuid::try_parse(start).ok());
        ids.extend(found);
        rest.push(if found.is_some() { ' ' } else { first });
        line = &line[if found.is_some() { Hyphenated::LENGTH } else { first.len_utf8() }..];
    }
    rest
}

/// A date has too few digits for this, and an end-to-end id has no hyphen.
fn resembles_id(word: &str) -> bool {
    word.matches('-').count() >= 2 && word.chars().filter(char::is_ascii_hexdigit).count() >= 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_ids_among_other_text_and_keeps_damaged_ones_apart() {
        let file = parse(
            "X-Owem-Event-Id;Data;E2E\n\
             \"019B57AA-0000-7000-8000-00000000000A\";2026-12-25T10:00:00-03:00;E12345678202612251200a1B2c3D4e5F\n\
             ;;\n\
             - 019b57aa-0000-7000-8000-00000000000b, 019b57aa-0000-7000-8000-0000000\n\
             Obrigado\n",
        );
        let ids = ["019b57aa-0000-7000-8000-00000000000a", "019b57aa-0000-7000-8000-00000000000b"];
        assert_eq!(file.ids, ids.map(|id| id.parse::<Uuid>().unwrap()));
        assert_eq!(file.damaged, ["019b57aa-0000-7000-8000-0000000"]);
        assert_eq!(file.skipped_lines, [1, 5]);
    }

    #[test]
    fn an_id_counts_whatever_touches_it() {
        let id = "019b57aa-0000-7000-8000-00000000000a";
        for line in ["evt-ID", "idID", "nºID", "a%2FID%2C", r"\nID\n", "ID-retry", "x_ID.json", "ID-ID"] {
            let file = parse(&line.replace("ID", id));
            assert_eq!((file.ids.len(), file.damaged.len()), (line.matches("ID").count(), 0), "{line}");
        }
        assert_eq!(parse(&id.replace('-', "\u{2011}")).ids, [id.parse::<Uuid>().unwrap()]);
    }
}
