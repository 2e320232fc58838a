//! The shapes of the overview's chart, on a canvas 100 high.

use super::view::View;
use crate::ops::monitoring::overview::{Activity, Overview, Window};

const COLUMN_WIDTH: usize = 10;
/// One failure among thousands must still be seen.
const LEAST_HEIGHT: f64 = 1.5;
const TIMES_SHOWN: usize = 5;

pub struct Chart {
    pub width: usize,
    /// The labels run from the top down.
    pub scale: [String; 3],
    pub times: Vec<String>,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub x: usize,
    pub summary: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub outcome: &'static str,
    pub y: f64,
    pub height: f64,
}

impl Chart {
    pub fn new(v: &View, overview: &Overview) -> Self {
        let series = &overview.series;
        let top = round_up(series.iter().map(|span| span.delivered + span.failed + span.expired).max().unwrap_or(0));
        let form =
            if overview.window == Window::Week { v.language.pick("%-d %b %H:%M", "%d/%m %H:%M") } else { "%H:%M" };
        let marks = (0..TIMES_SHOWN).filter_map(|n| series.get(n * series.len().saturating_sub(1) / (TIMES_SHOWN - 1)));
        Self {
            width: series.len() * COLUMN_WIDTH,
            scale: [top, top / 2, 0].map(|count| v.number(&count)),
            times: marks.map(|span| span.start.with_timezone(&v.zone).format(form).to_string()).collect(),
            columns: series.iter().enumerate().map(|(n, span)| column(v, n * COLUMN_WIDTH, span, top)).collect(),
        }
    }
}

fn column(v: &View, x: usize, span: &Activity, top: i64) -> Column {
    let mut column = Column { x, summary: v.time(&span.start), bars: Vec::new() };
    let mut y = 100.0;
    for (outcome, label, count) in [
        ("delivered", v.t("delivered"), span.delivered),
        ("expired", v.t("expired"), span.expired),
        ("failed", v.t("failed"), span.failed),
    ] {
        column.summary += &format!("\n{label}: {}", v.number(&count));
        if count > 0 {
            let height = (count as f64 * 100.0 / top as f64).max(LEAST_HEIGHT);
            y -= height;
            column.bars.push(Bar { outcome, y, height });
        }
    }
    column
}

/// Gives a round number that is at least `count`, and has a round half.
fn round_up(count: i64) -> i64 {
    let step = (10_i64.pow(count.max(1).ilog10()) / 2).max(1) * 2;
    (count.max(1) + step - 1) / step * step
}
