//! How time grows with the number of entities, and with the width of the schema.

use bench_mecs::{bodies, scatter};
use bench_peers::{battle, vectors};
use bench_workloads::Workload;
use bench_workloads::battle::{Field, SETTLING_TICKS};
use bench_workloads::motion::Scene;

use super::{NO_SLOWER, if_wide, short};
use crate::row::Baseline::Named;
use crate::row::Role::{self, Limit, Mecs, Peer};
use crate::row::{Bound, Contender, MECS, Method, Row, Target, Timed};

type Build = fn(usize) -> Box<dyn Workload>;

const MOVE: Build = |count| bodies::movement(Scene::new(count));
const FEW: &str = "mecs/narrow";

pub fn rows() -> Vec<Row> {
    const VECTORS: ([&str; 2], Role) = (["vectors/1x", "vectors/10x"], Limit);
    let mut rows = Vec::new();
    let loops: [(_, _, Build, Build); 2] = [
        ("move", "Move", MOVE, |count| {
            vectors::movement_flattened(Scene::new(count))
        }),
        (
            "spawn",
            "Spawn and despawn",
            bodies::spawn_despawn,
            vectors::spawn_despawn,
        ),
    ];
    for (name, title, mecs, plain) in loops {
        for count in [10_000, 100_000, 1_000_000] {
            rows.push(tenfold(
                name,
                title,
                count,
                VECTORS.0,
                Timed::per_step(sizes(count, mecs, plain, VECTORS)),
            ));
        }
    }
    rows.extend([500, 5_000].map(tenfold_battle));
    rows.extend([
        larger(
            "messages",
            "A message from each of 100k entities to a random one",
            scatter::messages,
            100_000,
            10,
            20.0,
        ),
        larger(
            "keys",
            "A scattered 1% of 100k entities change their keys",
            scatter::keys,
            100_000,
            10,
            20.0,
        ),
        larger(
            "nearest",
            "Four searches for the nearest of 10k, from 300 cells away",
            scatter::nearest,
            10_000,
            100,
            10.0,
        ),
        unused(
            "query",
            "Move",
            if_wide!(wide_and_narrow(
                |count| bench_mecs_wide::crowded::movement(Scene::new(count)),
                MOVE
            )),
        ),
        unused(
            "spawn",
            "Spawn and despawn",
            if_wide!(wide_and_narrow(
                bench_mecs_wide::crowded::spawn_despawn,
                bodies::spawn_despawn
            )),
        ),
    ]);
    rows
}

/// MECS alone, with `count` entities and with so many `times` that.
fn larger(name: &str, title: &str, build: Build, count: usize, times: usize, limit: f64) -> Row {
    let sizes = [("small", count), (MECS, count * times)];
    let contenders = sizes.map(|(name, count)| Contender::new(name, Mecs, build, count));
    let title = format!("{title}, and the same with {times} times the entities");
    let timed = Timed::per_step(contenders.into());
    Row::new(format!("scale-{name}"), title, timed).at_most(limit, Named("small"))
}

fn tenfold_battle(count: usize) -> Row {
    const HECS: [&str; 2] = ["hecs/1x", "hecs/10x"];
    let mecs: Build = |count| {
        bench_mecs::battle::battle(Field {
            population: count as u32,
        })
    };
    let hecs: Build = |count| {
        battle::hecs(Field {
            population: count as u32,
        })
    };
    let timed = Timed {
        settling_steps: SETTLING_TICKS,
        ..Timed::per_step(sizes(count, mecs, hecs, (HECS, Peer)))
    };
    tenfold("battle", "A battle of", count, HECS, timed)
}

/// MECS at two sizes, and beside it `other`, which checks its results and shows what caches cost.
fn sizes(
    count: usize,
    mecs: Build,
    other: Build,
    ([small, large], role): ([&'static str; 2], Role),
) -> Vec<Contender> {
    let entrants = [
        ("mecs/1x", Mecs, mecs, 1),
        ("mecs/10x", Mecs, mecs, 10),
        (small, role, other, 1),
        (large, role, other, 10),
    ];
    let contender = |(name, role, build, times)| Contender {
        group: times,
        ..Contender::new(name, role, build, count * times)
    };
    entrants.map(contender).into()
}

fn tenfold(
    name: &str,
    title: &str,
    count: usize,
    [small, large]: [&'static str; 2],
    timed: Timed,
) -> Row {
    let (from, to) = (short(count), short(count * 10));
    Row::new(
        format!("scale-{name}-{to}"),
        format!("{title} {from} entities, and ten times as many"),
        timed,
    )
    .target(Target {
        subject: "mecs/10x",
        bound: Bound::AtMost(15.0),
        baseline: Named("mecs/1x"),
    })
    .target(Target {
        subject: large,
        bound: Bound::None,
        baseline: Named(small),
    })
}

fn unused(name: &str, title: &str, method: Method) -> Row {
    let title = format!("{title} 100k entities with 500 unused components declared, and without");
    Row::new(format!("unused-{name}"), title, method).at_most(NO_SLOWER, Named(FEW))
}

#[cfg(feature = "wide")]
fn wide_and_narrow(wide: Build, narrow: Build) -> Timed {
    Timed::per_entity(
        super::COUNT,
        crate::row::contenders(super::COUNT, &[(MECS, Mecs, wide), (FEW, Mecs, narrow)]),
    )
}
