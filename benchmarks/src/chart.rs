//! Draws each row that has a peer as a bar: MECS's reading over that of the quickest peer.

use std::fmt::Write;

use crate::report::{Outcome, Report};
use crate::row::{MECS, Role};

const WIDTH: f64 = 760.0;
const ROW_HEIGHT: f64 = 18.0;
const TOP: f64 = 56.0;
/// Where a ratio of 1 is, and how far from it one of 10.
const EVEN: f64 = 560.0;
const DECADE: f64 = 130.0;

/// An SVG file.
pub fn draw(reports: &[Report]) -> String {
    let mut bars = Vec::from_iter(reports.iter().filter_map(ratio));
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let x_of = |ratio: f64| EVEN + DECADE * ratio.clamp(0.001, 10.0).log10();
    let bottom = TOP + ROW_HEIGHT * bars.len() as f64;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='10' y='22' font-size='15'>MECS over the quickest peer, in time or bytes. Less is better.</text>\n",
        bottom + 10.0
    );
    for ratio in [0.001, 0.01, 0.1, 1.0, 10.0] {
        let (x, top) = (x_of(ratio), TOP - 4.0);
        _ = writeln!(svg, "<path d='M{x:.0} {top}V{bottom}' stroke='#ccc'/>");
        _ = writeln!(
            svg,
            "<text x='{x:.0}' y='{}' text-anchor='middle'>{ratio}</text>",
            top - 6.0
        );
    }
    for (index, (name, ratio)) in bars.into_iter().enumerate() {
        let (y, end) = (TOP + ROW_HEIGHT * index as f64, x_of(ratio));
        let (left, width, line) = (end.min(EVEN), (end - EVEN).abs(), y + 11.0);
        let (colour, label) = if ratio <= 1.0 {
            ("#2b7bba", EVEN)
        } else {
            ("#d9730d", end)
        };
        _ = writeln!(
            svg,
            "<text x='10' y='{line}'>{name}</text>\
             <rect x='{left:.1}' y='{y}' width='{width:.1}' height='13' fill='{colour}'/>\
             <text x='{:.0}' y='{line}'>{ratio:.*}</text>",
            label + 6.0,
            if ratio < 0.1 { 3 } else { 2 }
        );
    }
    svg + "</svg>\n"
}

fn ratio(report: &Report) -> Option<(&str, f64)> {
    let Outcome::Measured { readings, .. } = &report.outcome else {
        return None;
    };
    let peers = readings.iter().filter(|it| it.role == Role::Peer);
    let quickest = peers.map(|it| it.value).reduce(f64::min)?;
    let mecs = readings.iter().find(|it| it.name == MECS)?;
    Some((&report.name, mecs.value / quickest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Reading;

    #[test]
    fn a_row_is_drawn_against_its_quickest_peer_and_only_if_it_has_one() {
        let report = |name: &str, role| {
            let readings = vec![
                Reading::single(MECS, Role::Mecs, 1.0),
                Reading::single("slow", role, 8.0),
                Reading::single("quick", role, 4.0),
            ];
            Report {
                name: name.into(),
                title: String::new(),
                outcome: Outcome::judge("ns", readings, &[]).unwrap(),
            }
        };
        let svg = draw(&[report("raced", Role::Peer), report("alone", Role::Limit)]);
        assert!(svg.contains(">raced<") && svg.contains(">0.25<") && !svg.contains("alone"));
    }
}
