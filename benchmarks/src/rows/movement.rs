//! `position += velocity * dt` over worlds of different shapes.

use bench_peers::{bevy, flecs, gecs, hecs, shipyard, vectors};
use bench_workloads::motion::{ARCHETYPE_COUNT, Scene};

use super::{COUNT, if_wide, short};
use crate::cpu_level::CpuLevel;
use crate::row::Baseline::{FastestPeer, Named};
use crate::row::Role::{Aside, Limit, Mecs, Peer};
use crate::row::{Bound, Entrant, MECS, Row, Target, Timed, contenders};

const SET_IF_NEQ: &str = "bevy_ecs/set_if_neq";
const MILLION: usize = 1_000_000;

const MOVEMENT: &[Entrant<Scene>] = &[
    (MECS, Mecs, bench_mecs::bodies::movement),
    ("mecs/viewed", Mecs, bench_mecs::bodies::movement_viewed),
];
const PLAIN_LOOPS: &[Entrant<Scene>] = &[
    ("bevy_ecs/for_each", Peer, bevy::movement),
    ("bevy_ecs/contiguous", Peer, bevy::movement_contiguous),
    (SET_IF_NEQ, Aside, bevy::movement_set_if_neq),
    ("flecs_ecs", Peer, flecs::movement),
    ("gecs", Peer, gecs::movement),
    ("hecs/for_each", Peer, hecs::movement),
    ("hecs/prepared", Peer, hecs::movement_prepared),
    ("shipyard", Peer, shipyard::movement),
    ("vectors/rows", Limit, vectors::movement),
    ("vectors/flattened", Limit, vectors::movement_flattened),
];

/// Worlds in which every body moves, with and without holes.
pub fn dense(cpu_level: CpuLevel) -> Vec<Row> {
    let (prefix, flags) = match cpu_level {
        CpuLevel::Baseline => ("", "default flags"),
        CpuLevel::V3 => ("v3-", "everyone built for x86-64-v3"),
    };
    let mut rows = Vec::new();
    for (despawned_percent, limit) in [(0, 0.5), (10, 1.1), (50, 1.5)] {
        for spawned in [10_000, COUNT] {
            let scene = Scene {
                despawned_percent,
                ..Scene::new(spawned)
            };
            let timed = Timed::per_entity(
                scene.alive(),
                contenders(scene, &[MOVEMENT, PLAIN_LOOPS].concat()),
            );
            let (name, holes) = match despawned_percent {
                0 => ("move".into(), String::new()),
                percent => (
                    format!("holes{percent}"),
                    format!(" after {percent}% are despawned at random"),
                ),
            };
            let size = short(spawned);
            let title = format!("Move {size} Vec3 rows{holes}, {flags}");
            let row = Row::new(
                format!("{prefix}{name}-{size}"),
                title,
                Timed { cpu_level, ..timed },
            );
            rows.push(match (cpu_level, despawned_percent) {
                (CpuLevel::Baseline, _) => row.at_most(limit, FastestPeer),
                (CpuLevel::V3, 0) => row
                    .at_most(1.5, FastestPeer)
                    .at_most(0.5, Named(SET_IF_NEQ)),
                (CpuLevel::V3, _) => row.target(Target {
                    subject: MECS,
                    bound: Bound::None,
                    baseline: FastestPeer,
                }),
            });
        }
    }
    rows
}

pub fn others() -> Vec<Row> {
    vec![scattered(), at_rest(), fragmented()]
}

fn scattered() -> Row {
    const MARKED: &[Entrant<Scene>] = &[
        ("bevy_ecs/marker", Aside, bevy::movement_marked),
        ("hecs/marker", Aside, hecs::movement_marked),
        ("vectors/listed", Limit, vectors::movement_listed),
    ];
    let scene = Scene {
        moving_percent: 1,
        ..Scene::new(MILLION)
    };
    let timed = Timed::per_entity(
        MILLION,
        contenders(scene, &[MOVEMENT, PLAIN_LOOPS, MARKED].concat()),
    );
    Row::new(
        "scattered-1m",
        "1m rows, a scattered 1% moving; a marker is a hand-kept `Moving`",
        timed,
    )
    .at_most(0.07, FastestPeer)
}

fn at_rest() -> Row {
    let method = if_wide!({
        const WATCHED: &[Entrant<Scene>] = &[(MECS, Mecs, bench_mecs_wide::at_rest)];
        let scene = Scene {
            moving_percent: 0,
            ..Scene::new(MILLION)
        };
        Timed::per_step(contenders(scene, &[WATCHED, PLAIN_LOOPS].concat()))
    });
    Row::new(
        "rest-1m",
        "1m rows at rest: a tick of 200 systems, against one plain pass",
        method,
    )
    .at_most(0.005, FastestPeer)
}

fn fragmented() -> Row {
    let entrants: &[Entrant<Scene>] = &[
        (MECS, Mecs, bench_mecs::fragmented::movement),
        ("bevy_ecs/for_each", Peer, bevy::fragmented),
        ("bevy_ecs/contiguous", Peer, bevy::fragmented_contiguous),
        ("flecs_ecs", Peer, flecs::fragmented),
        ("gecs", Peer, gecs::fragmented),
        ("hecs", Peer, hecs::fragmented),
        ("shipyard", Peer, shipyard::fragmented),
        ("vectors", Limit, vectors::movement),
    ];
    let title = format!("Move 100k rows spawned in turn into {ARCHETYPE_COUNT} archetypes");
    Row::new(
        "archetypes",
        title,
        Timed::per_entity(COUNT, contenders(Scene::new(COUNT), entrants)),
    )
    .at_most(1.1, FastestPeer)
}
