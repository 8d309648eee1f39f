//! What MECS costs in memory and in build time.

use anyhow::{Result, ensure};
use bench_mecs::bodies;
use bench_peers::{bevy, gecs, hecs, shipyard, vectors};
use bench_workloads::motion::Scene;

use super::if_wide;
use crate::allocator::retained_bytes;
use crate::builds::{self, BEVY, SCHEMA_EDIT, SYSTEM_EDIT};
use crate::project::repository;
use crate::report::Reading;
use crate::row::Baseline::{Absolute, Named};
use crate::row::Role::{Limit, Mecs, Peer};
use crate::row::{Bound, Entrant, MECS, Method, Row, Target};

const KIB: f64 = 1024.0;
const MIB: f64 = 1024.0 * KIB;
const MILLION: usize = 1_000_000;
const BUDGET: &str = "budget";

pub fn memory() -> Vec<Row> {
    let empty = if_wide!(Method::measured("KiB", || {
        let (_world, bytes) = retained_bytes(bench_mecs_wide::empty_world);
        Ok(vec![Reading::single(MECS, Mecs, bytes / KIB)])
    }));
    vec![
        Row::new(
            "memory-1m",
            "Heap of 1m bodies; the budget is 1.15 of their component bytes, plus 8 bytes each",
            Method::measured("MiB", million_bodies),
        )
        .at_most(1.0, Named(BUDGET)),
        Row::new(
            "memory-sparse",
            "Heap added by a sparse 1 KiB component on a scattered 0.1% of 1m entities",
            Method::measured("MiB", sparse_component),
        )
        .below(3.0, Absolute),
        Row::new(
            "memory-empty",
            "An empty world of 100 component types",
            empty,
        )
        .below(64.0, Absolute),
    ]
}

pub fn build_times() -> Vec<Row> {
    let edit_loop = if repository().join("game-example/Cargo.toml").is_file() {
        Method::measured("s", builds::edit_loop)
    } else {
        Method::Skipped("this checkout has no `game-example`".into())
    };
    vec![
        Row::new(
            "build-generator",
            "The generator on 500 components and 200 systems, in an unoptimised build script",
            Method::measured("s", || builds::generator(500, 200)),
        )
        .below(1.0, Absolute),
        Row::new(
            "build-edit",
            "From an edit of Skirmish to a running debug binary",
            edit_loop,
        )
        .target(Target {
            subject: SCHEMA_EDIT,
            bound: Bound::AtMost(3.0),
            baseline: Absolute,
        })
        .target(Target {
            subject: SYSTEM_EDIT,
            bound: Bound::AtMost(1.5),
            baseline: Absolute,
        }),
        Row::new(
            "build-clean",
            "A new project's first debug build",
            Method::measured("s", builds::clean_build),
        )
        .at_most(0.5, Named(BEVY)),
    ]
}

/// flecs is left out, because it allocates through C, where the counter cannot see.
fn million_bodies() -> Result<Vec<Reading>> {
    let entrants: [Entrant<Scene>; _] = [
        (MECS, Mecs, bodies::movement),
        ("bevy_ecs", Peer, bevy::movement),
        ("gecs", Peer, gecs::movement),
        ("hecs", Peer, hecs::movement),
        ("shipyard", Peer, shipyard::movement),
        ("vectors", Limit, vectors::movement),
    ];
    let mut readings = Vec::new();
    let mut expected = None;
    for (name, role, build) in entrants {
        let (mut workload, bytes) = retained_bytes(|| {
            let mut workload = build(Scene::new(MILLION));
            (0..3).for_each(|_| workload.step());
            workload
        });
        let digest = workload.digest();
        ensure!(
            *expected.get_or_insert(digest) == digest,
            "`{name}` computed a different result from `{MECS}`"
        );
        readings.push(Reading::single(name, role, bytes / MIB));
    }
    let budget = (1.15 * size_of::<bench_workloads::motion::Body>() as f64 + 8.0) * MILLION as f64;
    readings.push(Reading::single(BUDGET, Limit, budget / MIB));
    Ok(readings)
}

fn sparse_component() -> Result<Vec<Reading>> {
    const HOLDERS: usize = MILLION / 1000;
    let heap = |holders| {
        let (journals, bytes) =
            retained_bytes(|| bench_mecs::sparse::Journals::new(MILLION, holders));
        ensure!(
            journals.count() == holders,
            "{} of {holders} components are present",
            journals.count()
        );
        Ok(bytes)
    };
    Ok(vec![
        Reading::single(MECS, Mecs, (heap(HOLDERS)? - heap(0)?) / MIB),
        Reading::single("component bytes", Limit, HOLDERS as f64 * KIB / MIB),
    ])
}
