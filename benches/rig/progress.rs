//! Progress goes to standard error and results to standard output, so results can be saved alone.

use std::sync::LazyLock;

use indicatif::ProgressBar;

static LINE: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::new_spinner);

pub fn step(what: impl std::fmt::Display) {
    let seconds = LINE.elapsed().as_secs();
    let line = format!("[{:02}:{:02}] {what}", seconds / 60, seconds % 60);
    if LINE.is_hidden() { eprintln!("{line}") } else { LINE.set_message(line) }
}

pub fn print(result: impl std::fmt::Display) {
    LINE.suspend(|| println!("{result}"));
}

pub fn finish() {
    LINE.finish_and_clear();
}
