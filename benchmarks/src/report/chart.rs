//! A bar for each ratio that has a target, on a logarithmic axis through 1.
//!
//! The picture brings its own background, so it is legible on a light page and on a dark one.

use super::{limit, number};
use crate::outcome::Outcome;

const WIDTH: f64 = 920.0;
const LEFT: f64 = 370.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 84.0;
const STEP: f64 = 22.0;
/// The axis runs from 2⁻³ to 2³; a longer bar is cut off there.
const OCTAVES: i32 = 3;

const STYLE: &str = "<style>
svg { --page: #ffffff; --ink: #1f2328; --faint: #59636e; --grid: #d8dee4; --met: #1f77b4; --missed: #d95f02 }
@media (prefers-color-scheme: dark) {
  svg { --page: #161b22; --ink: #e6edf3; --faint: #9ba7b4; --grid: #373e47; --met: #58a6ff; --missed: #f0883e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink, #1f2328) }
.title { font-size: 16px; font-weight: 600 }
.faint { fill: var(--faint, #59636e) }
.page { fill: var(--page, #ffffff) }
.grid { stroke: var(--grid, #d8dee4) }
.even { stroke: var(--faint, #59636e) }
.target { stroke: var(--ink, #1f2328); stroke-width: 2 }
.met { fill: var(--met, #1f77b4) }
.missed { fill: var(--missed, #d95f02) }
</style>
";

struct Bar<'a> {
    label: String,
    against: &'a str,
    ratio: f64,
    at_most: f64,
}

/// Rows at ten times their size are left to the table: they would double the chart.
fn bars(outcomes: &[Outcome]) -> Vec<Bar<'_>> {
    let lines = outcomes.iter().flat_map(|outcome| outcome.lines.iter().map(move |l| (outcome, l)));
    let bars = lines.filter_map(|(Outcome { row, .. }, line)| {
        let check = line.check.as_ref()?;
        let against = check.against.as_deref().filter(|_| !row.ends_with(" x10"))?;
        let label = match line.contender.strip_prefix("ours_") {
            Some(variant) => format!("{row} ({variant})"),
            None => row.clone(),
        };
        Some(Bar { label, against, ratio: check.value, at_most: check.at_most? })
    });
    bars.collect()
}

fn x_of(ratio: f64) -> f64 {
    let offset = (ratio.log2() / f64::from(OCTAVES)).clamp(-1.0, 1.0);
    LEFT.midpoint(RIGHT) + offset * (RIGHT - LEFT) / 2.0
}

fn text(x: f64, y: f64, anchor: &str, class: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x:.1}' y='{y}' text-anchor='{anchor}' class='{class}'>{content}</text>\n")
}

fn upright(x: f64, top: f64, bottom: f64, class: &str) -> String {
    format!("<line x1='{x:.1}' x2='{x:.1}' y1='{top}' y2='{bottom}' class='{class}'/>\n")
}

pub(super) fn svg(outcomes: &[Outcome]) -> String {
    let bars = bars(outcomes);
    let bottom = TOP + STEP * bars.len() as f64;
    let height = bottom + 16.0;
    let title = "Our time or memory, as a multiple of each row's yardstick";
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' role='img'>\n<title>{title}</title>\n{STYLE}\
         <rect width='{WIDTH}' height='{height}' rx='6' class='page'/>\n"
    );
    svg += &text(20.0, 28.0, "start", "title", title);
    let key =
        "Further left is better. The upright mark is the target. Bars stop at the axis's ends.";
    svg += &text(20.0, 48.0, "start", "faint", key);
    for octave in -OCTAVES..=OCTAVES {
        let (x, whole) = (x_of(2_f64.powi(octave)), 1 << octave.abs());
        let label = if octave < 0 { format!("1/{whole}") } else { format!("{whole}×") };
        svg += &text(x, TOP - 8.0, "middle", "faint", &label);
        svg += &upright(x, TOP, bottom, if octave == 0 { "even" } else { "grid" });
    }
    for (bar, row) in bars.iter().zip(0..) {
        let y = TOP + STEP * f64::from(row);
        let (baseline, top) = (y + 15.0, y + 4.0);
        let verdict = if bar.ratio <= bar.at_most { "met" } else { "missed" };
        let (end, even) = (x_of(bar.ratio), x_of(1.0));
        let (x, width) = (end.min(even), (end - even).abs().max(1.0));
        svg += &text(20.0, baseline, "start", "label", &bar.label);
        svg += &text(220.0, baseline, "start", "faint", &format!("against {}", bar.against));
        svg += &format!(
            "<rect x='{x:.1}' y='{top}' width='{width:.1}' height='14' class='{verdict}'/>\n"
        );
        svg += &upright(x_of(bar.at_most), y + 2.0, y + 20.0, "target");
        svg += &text(RIGHT + 64.0, baseline, "end", "label", &number(bar.ratio));
        svg += &text(
            RIGHT + 76.0,
            baseline,
            "start",
            verdict,
            &format!("target {}: {verdict}", limit(bar.at_most)),
        );
    }
    svg + "</svg>\n"
}
