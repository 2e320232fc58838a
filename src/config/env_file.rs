//! Reading `.env` from the working directory. A variable that is already set wins.

use anyhow::{Context, bail};

pub fn load() -> anyhow::Result<()> {
    let text = match std::fs::read_to_string(".env") {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        text => text.context("cannot read .env as UTF-8 text")?,
    };
    if let Some(index) = text.lines().position(|line| line.contains(['\0', '\r'])) {
        bail!(".env, line {}: holds a NUL or a lone CR; save the file as UTF-8, with LF or CRLF line ends", index + 1);
    }
    // The library refuses a last line that ends in a space and no line break.
    let Err(error) = dotenvy::from_read(format!("{text}\n").as_bytes()) else { return Ok(()) };
    // Its own message would print the line, and the line may hold a secret.
    let dotenvy::Error::LineParse(fragment, _) = error else { return Err(error).context("cannot read .env") };
    let fragment = fragment.lines().next().unwrap_or_default().trim_end();
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let line = text.lines().position(|line| line.contains(fragment) && !is_comment(line)).unwrap_or_default() + 1;
    bail!(".env, line {line}: expected NAME=value, with a value that has spaces in quotes, and each quote closed")
}
