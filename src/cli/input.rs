//! The files that commands read whole.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, ensure};

const MAX_MEBIBYTES: u64 = 64;

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(cannot_read)?)
    };
    let mut bytes = Vec::new();
    let max_bytes = MAX_MEBIBYTES * 1024 * 1024;
    let length = source.take(max_bytes + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    ensure!(length as u64 <= max_bytes, "{} is larger than {MAX_MEBIBYTES} MiB: split it", path.display());
    Ok(bytes)
}

/// Reads a text file, with no byte-order mark and with `\n` as its only line end.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let text = String::from_utf8(read(path)?).with_context(|| {
        format!("{} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")", path.display())
    })?;
    Ok(with_plain_lines(&text))
}

/// Reads a file of ids. They are ASCII, so the encoding of the text around them does not matter.
/// A byte-order mark tells UTF-16.
pub fn read_ids(path: &Path) -> anyhow::Result<String> {
    Ok(with_plain_lines(&encoding_rs::UTF_8.decode(&read(path)?).0))
}

pub fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Returns a secret given as a flag, or for `-` on standard input, where no process list or shell history shows it.
pub fn secret(flag: Option<String>) -> anyhow::Result<Option<String>> {
    match flag.as_deref() {
        Some("-") => Ok(Some(read_text(Path::new("-"))?.trim_end_matches('\n').to_owned())),
        _ => Ok(flag),
    }
}
