//! Reaching, changing and copying entities by handle.

use bench_mecs::{batches, bodies};
use bench_peers::{bevy, flecs, gecs, hecs, shipyard, vectors};
use bench_workloads::motion::Scene;

use super::COUNT;
use crate::row::Baseline::{FastestPeer, Named};
use crate::row::Role::{Aside, Limit, Mecs, Peer};
use crate::row::{Bound, Entrant, MECS, Row, Target, Timed, contenders};

pub fn rows() -> Vec<Row> {
    vec![
        changes(),
        random_get(),
        insert_remove(),
        spawn_despawn(),
        spawn_batch(),
        clone(),
    ]
}

fn changes() -> Row {
    const CHANGED: &str = "bevy_ecs/Changed";
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, bench_mecs::changes::consume),
        (CHANGED, Peer, bevy::consume_changes),
        ("shipyard/modified", Aside, shipyard::consume_changes),
        ("vectors", Limit, vectors::consume_changes),
    ];
    let timed = Timed::per_step(contenders(1_000_000, entrants));
    Row::new(
        "changes-1m",
        "Change 100 random rows of 1m, then run their consumer",
        timed,
    )
    .at_most(0.04, Named(CHANGED))
}

fn random_get() -> Row {
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, bodies::random_get),
        ("bevy_ecs", Peer, bevy::random_get),
        ("flecs_ecs", Peer, flecs::random_get),
        ("gecs", Peer, gecs::random_get),
        ("hecs", Peer, hecs::random_get),
        ("shipyard", Peer, shipyard::random_get),
        ("vectors", Limit, vectors::random_get),
    ];
    each_entity(
        "get",
        "Get a component of 100k entities in random order",
        entrants,
    )
    .at_most(1.1, FastestPeer)
}

fn insert_remove() -> Row {
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, bodies::insert_remove),
        ("bevy_ecs/table", Peer, bevy::insert_remove),
        ("bevy_ecs/sparse", Peer, bevy::insert_remove_sparse),
        ("flecs_ecs/table", Peer, flecs::insert_remove),
        (
            "flecs_ecs/unfragmented",
            Peer,
            flecs::insert_remove_unfragmented,
        ),
        ("hecs", Peer, hecs::insert_remove),
        ("shipyard", Peer, shipyard::insert_remove),
        ("vectors", Limit, vectors::insert_remove),
    ];
    each_entity(
        "insert-remove",
        "Insert a component on 100k entities, then remove it",
        entrants,
    )
    .at_most(0.5, FastestPeer)
}

fn spawn_despawn() -> Row {
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, bodies::spawn_despawn),
        ("bevy_ecs", Peer, bevy::spawn_batch::<true>),
        ("flecs_ecs", Peer, flecs::spawn_batch::<true>),
        ("gecs", Peer, gecs::spawn_despawn),
        ("hecs/spawn", Peer, hecs::spawn_despawn),
        ("hecs/spawn_batch", Peer, hecs::spawn_batch::<true>),
        ("shipyard", Peer, shipyard::spawn_despawn),
        ("vectors", Limit, vectors::spawn_despawn),
    ];
    each_entity(
        "spawn-despawn",
        "Spawn 100k entities, then despawn them",
        entrants,
    )
    .at_most(0.5, Named("hecs"))
    .at_most(2.0, FastestPeer)
}

fn spawn_batch() -> Row {
    const BY_SYSTEM: &str = "mecs/system";
    let entrants: &[Entrant<usize>] = &[
        (MECS, Mecs, batches::by_host),
        (BY_SYSTEM, Mecs, batches::by_system),
        ("bevy_ecs", Peer, bevy::spawn_batch::<false>),
        ("flecs_ecs", Peer, flecs::spawn_batch::<false>),
        ("hecs", Peer, hecs::spawn_batch::<false>),
        ("shipyard", Peer, shipyard::spawn_batch),
    ];
    each_entity("spawn-batch", "Spawn 100k entities in one call", entrants)
        .at_most(1.0, FastestPeer)
        .target(Target {
            subject: BY_SYSTEM,
            bound: Bound::AtMost(1.0),
            baseline: FastestPeer,
        })
}

fn clone() -> Row {
    let entrants: &[Entrant<Scene>] = &[
        (MECS, Mecs, bodies::clone_from),
        ("memcpy", Limit, vectors::memcpy),
    ];
    let timed = Timed::per_step(contenders(Scene::new(COUNT), entrants));
    Row::new(
        "clone",
        "Clone a world of 100k into another, against a memcpy of its components",
        timed,
    )
    .at_most(2.0, Named("memcpy"))
}

fn each_entity(name: &str, title: &str, entrants: &[Entrant<usize>]) -> Row {
    Row::new(
        name,
        title,
        Timed::per_entity(COUNT, contenders(COUNT, entrants)),
    )
}
