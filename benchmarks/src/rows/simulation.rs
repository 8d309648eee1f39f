//! Systems with more to do than one addition: branches, threads and a whole battle.

use std::thread::available_parallelism;

use bench_peers::{battle, bevy, flecs, gecs, hecs, shipyard, vectors};
use bench_workloads::battle::{Field, SETTLING_TICKS};
use bench_workloads::motion::Scene;

use super::{COUNT, NO_SLOWER, short};
use crate::row::Baseline::{FastestPeer, Named};
use crate::row::Role::{Limit, Mecs, Peer};
use crate::row::{Bound, Entrant, MECS, Method, Row, Target, Timed, contenders};

const ONE_THREAD: &str = "mecs/1-thread";
const TWO_THREADS: &str = "mecs/2-threads";

/// A battle dies down, so a row that timed more ticks than this would depend on how far it got.
const BATTLE_TICKS_MAX: usize = 1000;
/// By then nobody fights, and a tenth of the units still push each other about.
const STALEMATE_TICKS: usize = 16_000;

pub fn rows() -> Vec<Row> {
    let heavy: &[Entrant<usize>] = &[
        (TWO_THREADS, Mecs, |count| {
            bench_mecs::heavy::churn(count, 2)
        }),
        (ONE_THREAD, Mecs, |count| bench_mecs::heavy::churn(count, 1)),
        ("vectors", Limit, vectors::heavy),
    ];
    let light: &[Entrant<usize>] = &[
        (TWO_THREADS, Mecs, |count| {
            bench_mecs::bodies::movement_on_threads(Scene::new(count), 2)
        }),
        (ONE_THREAD, Mecs, |count| {
            bench_mecs::bodies::movement_on_threads(Scene::new(count), 1)
        }),
        ("vectors", Limit, |count| {
            vectors::movement(Scene::new(count))
        }),
    ];
    vec![
        falling(),
        branchy(),
        threads("heavy", 20_000, heavy, 0.6),
        threads("heavy", 100, heavy, NO_SLOWER),
        threads("light", 100, light, NO_SLOWER),
        whole_battle(500, "", SETTLING_TICKS, 0.7),
        whole_battle(500, "-late", STALEMATE_TICKS, 0.7),
        whole_battle(50_000, "", SETTLING_TICKS, 0.6),
    ]
}

fn falling() -> Row {
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, bench_mecs::particles::falling),
        ("hecs", Peer, hecs::falling),
    ];
    let title = "100k rows write two vectors, read a singleton and rarely branch";
    let timed = Timed::per_entity(COUNT, contenders(COUNT, entrants));
    Row::new("particles", title, timed).at_most(0.8, FastestPeer)
}

fn branchy() -> Row {
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, bench_mecs::creatures::branchy),
        ("bevy_ecs", Peer, bevy::branchy),
        ("flecs_ecs", Peer, flecs::branchy),
        ("gecs", Peer, gecs::branchy),
        ("hecs", Peer, hecs::branchy),
        ("shipyard", Peer, shipyard::branchy),
        ("vectors", Limit, vectors::branchy),
    ];
    let timed = Timed::per_entity(COUNT, contenders(COUNT, entrants));
    Row::new(
        "branchy",
        "A state machine over 5 components of 100k rows",
        timed,
    )
    .at_most(1.1, FastestPeer)
}

fn threads(weight: &str, count: usize, entrants: &[Entrant<usize>], limit: f64) -> Row {
    let method = if available_parallelism().is_ok_and(|cores| cores.get() > 1) {
        Timed::per_entity(count, contenders(count, entrants)).into()
    } else {
        Method::Skipped("it needs two cores".into())
    };
    let size = short(count);
    Row::new(
        format!("threads-{weight}-{size}"),
        format!("A {weight} `each` system on {size} rows"),
        method,
    )
    .target(Target {
        subject: TWO_THREADS,
        bound: Bound::AtMost(limit),
        baseline: Named(ONE_THREAD),
    })
}

fn whole_battle(population: u32, suffix: &str, first_tick: usize, limit: f64) -> Row {
    let entrants: &[Entrant<Field>] = &[
        (MECS, Mecs, bench_mecs::battle::battle),
        ("bevy_ecs", Peer, battle::bevy),
        ("hecs", Peer, battle::hecs),
    ];
    let timed = Timed {
        settling_steps: first_tick,
        steps_max: BATTLE_TICKS_MAX,
        ..Timed::per_step(contenders(Field { population }, entrants))
    };
    let size = short(population as usize);
    Row::new(
        format!("battle-{size}{suffix}"),
        format!("A tick of a battle of {size} units, from tick {first_tick}, on one thread"),
        timed,
    )
    .at_most(limit, FastestPeer)
}
