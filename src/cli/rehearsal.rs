//! `pixhook dialect check --against`: comparing a dialect with a recording, a line at a time.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, ensure};

use super::output::{self, Format};
use super::{input, terminal};
use crate::dialect::Dialect;
use crate::dialect::comparison::{Comparison, Difference};
use crate::ops::registry::rehearsal::Rehearsal;

/// This has room for the largest payload, and for the largest body with every character escaped.
const LINE_BYTES: u64 = 8 * 1024 * 1024;

pub fn run(dialect: Dialect, recording: &Path, format: Format) -> anyhow::Result<()> {
    let cannot_read = || format!("cannot read {}", recording.display());
    let (mut reader, mut rehearsal) = (BufReader::new(input::open(recording)?), Rehearsal::new(dialect));
    let (counter, mut bytes) = (terminal::counter("lines compared"), Vec::new());
    for number in 1.. {
        bytes.clear();
        let length = reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes).with_context(cannot_read)?;
        match str::from_utf8(&bytes).map(|line| line.trim_start_matches('\u{feff}').trim()) {
            _ if length == 0 => break,
            _ if length as u64 == LINE_BYTES && !bytes.ends_with(b"\n") => {
                reader.skip_until(b'\n').with_context(cannot_read)?;
                rehearsal.add_line(number, Err("the line is over 8 MiB"));
            }
            Ok("") => {}
            line => rehearsal.add_line(number, line.map_err(|_| "the line is not UTF-8 text")),
        }
        counter.inc(1);
    }
    drop(counter);

    let Rehearsal { comparison, without_url, .. } = rehearsal;
    ensure!(comparison.compared > 0, "{} has no line to compare", recording.display());
    if without_url > 0 {
        let lines = output::count(without_url, "line has", "lines have");
        output::note(format!("The dialect adds to the URL, and {lines} no request.url to compare that with."));
    }
    format.print(&comparison, describe(&comparison, "line", "lines"))?;
    ensure!(comparison.different == 0, "some lines differ from what the dialect writes, or cannot be read");
    Ok(())
}

pub fn describe(comparison: &Comparison, one: &str, many: &str) -> String {
    let (all, different) = (output::count(comparison.compared, one, many), indicatif::HumanCount(comparison.different));
    let mut lines =
        vec![format!("{different} of {all} {}.\n", if comparison.different == 1 { "differs" } else { "differ" })];
    for Difference { kind, example, count, places } in &comparison.differences {
        let example = example.as_ref().map(|example| format!(": {example}")).unwrap_or_default();
        lines.push(output::clean(&format!("{} × {kind}{example}", indicatif::HumanCount(*count))));
        let (noun, more) =
            (if *count == 1 { one } else { many }, if *count > places.len() as u64 { ", …" } else { "" });
        lines.push(format!("  {noun} {}{more}", output::list(places).replace('"', "")));
    }
    if !comparison.headers_not_written.is_empty() {
        let names = output::clean(&output::list(&comparison.headers_not_written));
        lines.push(format!("Recorded headers that the dialect does not write: {names}"));
    }
    lines.join("\n").trim_end().to_owned()
}
