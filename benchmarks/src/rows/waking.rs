//! Skipping, in systems whose rows look beyond themselves.

use bench_mecs::lookers::{Look, looking};

use super::NO_SLOWER;
use crate::row::Baseline::Named;
use crate::row::Role::Mecs;
use crate::row::{Entrant, MECS, Row, Timed, contenders};

const NO_SKIPPING: &str = "mecs/no-skipping";

pub fn rows() -> Vec<Row> {
    let entrants: &[Entrant<(Look, f32)>] = &[
        (MECS, Mecs, |(look, share)| looking(look, share, true)),
        (NO_SKIPPING, Mecs, |(look, share)| {
            looking(look, share, false)
        }),
    ];
    let mut rows = Vec::new();
    for (name, look) in [
        ("entity", Look::Entity),
        ("key", Look::Key),
        ("grid", Look::Grid),
    ] {
        for (movers, share, limit) in [
            ("few", 0.001, 0.05),
            ("some", 0.05, NO_SLOWER),
            ("all", 1.0, NO_SLOWER),
        ] {
            let timed = Timed {
                settling_steps: 30,
                ..Timed::per_step(contenders((look, share), entrants))
            };
            let percent = share * 100.0;
            let title = format!("100k rows that each look at another {name}, {percent}% moving");
            let row = Row::new(format!("wake-{name}-{movers}"), title, timed);
            rows.push(row.at_most(limit, Named(NO_SKIPPING)));
        }
    }
    rows
}
