//! Delivery ids out of whatever a merchant sends: a list, a spreadsheet's export, a pasted message.

use uuid::Uuid;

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
        for word in line.split(|c: char| !c.is_alphanumeric() && c != '-').map(|word| word.trim_matches('-')) {
            match Uuid::try_parse(word) {
                // An end-to-end id can be 32 hex digits too, but it starts with a letter.
                Ok(id) if word.contains('-') || word.starts_with('0') => file.ids.push(id),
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
}
