//! Saving and loading.

use bench_mecs::bodies;
use bench_peers::vectors;
use bench_workloads::Workload;
use bench_workloads::motion::Scene;

use crate::row::Baseline::Named;
use crate::row::Role::{Limit, Mecs};
use crate::row::{MECS, Row, Timed, contenders};

pub fn rows() -> Vec<Row> {
    vec![
        row("save-1m", "Save 1m bodies to a new vector", bodies::save),
        row("load-1m", "Load 1m bodies into a new world", bodies::load),
    ]
}

fn row(name: &str, title: &str, build: fn(Scene) -> Box<dyn Workload>) -> Row {
    let entrants = [(MECS, Mecs, build), ("memcpy", Limit, vectors::memcpy)];
    let timed = Timed::per_step(contenders(Scene::new(1_000_000), &entrants));
    let title = format!("{title}, against a memcpy of their components");
    Row::new(name, title, timed).at_most(3.0, Named("memcpy"))
}
