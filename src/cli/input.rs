//! The files that commands read whole.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, ensure};

const MAX_MEBIBYTES: u64 = 128;

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> anyhow::Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?))
}

pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let max_bytes = MAX_MEBIBYTES * 1024 * 1024;
    // A buffer that grew by doubling would need the file's size twice.
    let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |file| file.len().min(max_bytes)) as usize + 1);
    let length = open(path)?.take(max_bytes + 1).read_to_end(&mut bytes);
    let length = length.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(length as u64 <= max_bytes, "{} is larger than {MAX_MEBIBYTES} MiB: split it", path.display());
    Ok(bytes)
}

/// Reads a text file, with no byte-order mark and with `\n` as its only line end.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let text = String::from_utf8(read(path)?).with_context(|| {
        format!("{} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")", path.display())
    })?;
    Ok(with_plain_lines(text))
}

/// Reads a file of ids. They are ASCII, so the encoding of the text around them does not matter.
/// A byte-order mark tells UTF-16.
pub fn read_ids(path: &Path) -> anyhow::Result<String> {
    Ok(with_plain_lines(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned()))
}

/// It works in place, since the text may be large.
pub fn with_plain_lines(mut text: String) -> String {
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    let (mut bytes, mut previous) = (text.into_bytes(), 0);
    bytes.retain_mut(|byte| {
        let ends_a_pair = (std::mem::replace(&mut previous, *byte), *byte) == (b'\r', b'\n');
        if *byte == b'\r' {
            *byte = b'\n';
        }
        !ends_a_pair
    });
    String::from_utf8(bytes).expect("only ASCII has changed")
}

/// Returns a secret given as a flag, or for `-` on standard input, where no process list or shell history shows it.
pub fn secret(flag: Option<String>) -> anyhow::Result<Option<String>> {
    match flag.as_deref() {
        Some("-") => Ok(Some(read_text(Path::new("-"))?.trim_end_matches('\n').to_owned())),
        _ => Ok(flag),
    }
}
