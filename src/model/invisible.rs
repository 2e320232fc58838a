//! Characters that nobody sees, and that come with pasted text.

use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

use super::{Message, message};

/// Refuses them in a text that must be exact, such as an address. The error is a message for its field.
pub fn refuse(text: &str) -> Result<(), Message> {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let is_invisible = |letter: &char| ignorable.contains(*letter) || (letter.is_whitespace() && !letter.is_ascii());
    match text.trim().chars().find(is_invisible) {
        Some(letter) => Err(message!("invisible-character", code = format!("U+{:04X}", u32::from(letter)))),
        None => Ok(()),
    }
}
