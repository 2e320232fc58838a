//! Logs on standard error: lines for a person, or JSON for a collector.

use std::fmt::{self, Debug};
use std::io::{self, IsTerminal};
use std::sync::OnceLock;

use tracing::Level;
use tracing::field::Field;
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;

/// This many lines may wait for standard error to be read. Later ones are dropped.
const WAITING_LINES: usize = 4_096;

static DROPPED: OnceLock<ErrorCounter> = OnceLock::new();

/// Dropping it writes the lines that still wait.
pub type LogGuard = WorkerGuard;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Logs")]
pub struct LogSettings {
    /// How each line of the log is written
    #[arg(long, env = "PIXHOOK_LOG_FORMAT", value_name = "PIXHOOK_LOG_FORMAT")]
    #[arg(global = true, ignore_case = true, default_value = "text")]
    log_format: Format,

    /// The least severe lines to log
    #[arg(long, env = "PIXHOOK_LOG_LEVEL", value_name = "PIXHOOK_LOG_LEVEL")]
    #[arg(global = true, ignore_case = true, default_value = "info")]
    log_level: Severity,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Format {
    Text,
    Json,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Severity {
    Error,
    Warn,
    Info,
    Debug,
}

/// Starts the log, and may be called only once. A thread of its own writes the lines, so that no work ever waits
/// for their reader.
pub fn start_logging(settings: &LogSettings) -> LogGuard {
    let level = match settings.log_level {
        Severity::Error => Level::ERROR,
        Severity::Warn => Level::WARN,
        Severity::Info => Level::INFO,
        Severity::Debug => Level::DEBUG,
    };
    // Below `error`, libraries log URLs, statements and a line for each slow request.
    let filter = Targets::new().with_target("pixhook", level).with_default(Level::ERROR);
    // The pool logs each of its tries to connect, and `store` reports their cause once.
    let filter = filter.with_target("sqlx_core::pool", tracing::level_filters::LevelFilter::OFF);
    let queue = NonBlockingBuilder::default().lossy(true).buffered_lines_limit(WAITING_LINES);
    let (writer, guard) = queue.finish(io::stderr());
    DROPPED.get_or_init(|| writer.error_counter());
    // The library would report its own errors straight to standard error, and could wait there.
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).log_internal_errors(false).with_target(false);
    let lines = match settings.log_format {
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        Format::Text => {
            let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
            lines.with_ansi(colour).with_timer(Millis).fmt_fields(debug_fn(write_field).delimited(" ")).boxed()
        }
    };
    tracing_subscriber::registry().with(lines).with(filter).init();
    guard
}

/// Brings the metric of dropped lines up to date.
pub fn count_dropped_lines() {
    let dropped = DROPPED.get().map_or(0, ErrorCounter::dropped_lines);
    metrics::counter!("pixhook_log_lines_dropped_total").absolute(dropped as u64);
}

struct Millis;

impl FormatTime for Millis {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        write!(writer, "{}", chrono::Utc::now().format("%FT%T%.3fZ"))
    }
}

/// The library's own format lets a `%value` break the line or drive the terminal.
fn write_field(writer: &mut Writer<'_>, field: &Field, value: &dyn Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(writer, "{field}=")?;
    }
    for letter in format!("{value:?}").chars() {
        if letter.is_control() {
            write!(writer, "{}", letter.escape_default())?;
        } else {
            writer.write_char(letter)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_value_cannot_break_its_line_or_drive_the_terminal() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let logger = tracing_subscriber::fmt()
            .with_writer(Arc::new(file.reopen().unwrap()))
            .with_ansi(false)
            .without_time()
            .with_target(false)
            .fmt_fields(debug_fn(write_field).delimited(" "));
        let name = "São\n ERROR \u{1b}[2J\u{9b}";
        tracing::subscriber::with_default(logger.finish(), || tracing::info!(%name, "saw {name}"));

        let escaped = r"São\n ERROR \u{1b}[2J\u{9b}";
        assert_eq!(std::fs::read_to_string(file).unwrap(), format!(" INFO saw {escaped} name={escaped}\n"));
    }
}
