//! The rates of a run as a bar chart.

use indicatif::HumanCount;

const WIDTH: usize = 820;
const TOP: usize = 48;
const ROW: usize = 28;
const LEFT: f64 = 350.0;
const LONGEST_BAR: f64 = 400.0;

pub struct Bar {
    pub label: String,
    pub rate: f64,
    pub is_pixhook: bool,
}

pub fn svg(bars: &[Bar]) -> String {
    let highest = bars.iter().map(|bar| bar.rate).fold(1.0, f64::max);
    let draw = |(index, bar): (usize, &Bar)| {
        let top = TOP + index * ROW;
        let line = top + 15;
        let length = bar.rate / highest * LONGEST_BAR;
        let colour = if bar.is_pixhook { "#0f766e" } else { "#94a3b8" };
        format!(
            r#"<text x="{}" y="{line}" text-anchor="end">{}</text>
<rect x="{LEFT}" y="{top}" width="{length:.0}" height="20" rx="2" fill="{colour}"/>
<text x="{:.0}" y="{line}">{}</text>
"#,
            LEFT - 10.0,
            bar.label,
            LEFT + length + 6.0,
            HumanCount(bar.rate.round() as u64),
        )
    };
    let height = TOP + bars.len() * ROW + 12;
    let drawn: String = bars.iter().enumerate().map(draw).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="13" fill="#1e293b">
<title>Events a second</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="{LEFT}" y="30" font-size="15" font-weight="bold">Events a second, pixhook in green</text>
{drawn}</svg>
"##
    )
}
