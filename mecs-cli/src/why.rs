//! Why one system runs before another.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use clap::Args;
use mecs_codegen::model::{Edge, SystemId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Failure, Result};
use crate::catalogue::Catalogue;
use crate::language::Kind;
use crate::project::Project;
use crate::show::order::{Step, system_named};

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// A system
    system: String,
    /// Another system
    other: String,
}

#[derive(Serialize)]
pub struct Explained {
    first: String,
    then: String,
    /// The shortest chain of edges. It is empty if only the order of names decides.
    chain: Vec<Step>,
}

impl Why {
    pub fn run(&self, project: &Project) -> Result<Explained> {
        let (schema, catalogue) = (project.valid_schema()?, Catalogue::complete(project)?);
        let find = |name: &str| {
            catalogue.find(Some(Kind::System), name)?;
            system_named(schema, name).ok_or_else(|| Failure::misuse("no such system"))
        };
        let mut pair = [find(&self.system)?, find(&self.other)?];
        pair.sort_by_key(|&id| schema[id].position);
        let [first, then] = pair.map(|id| &schema[id]);
        if pair[0] == pair[1] {
            return Err(Failure::misuse("name two different systems"));
        }
        if first.schedule != then.schedule {
            let [a, b] = [first, then].map(|it| (&it.name, &schema[it.schedule].name));
            return Err(Failure::misuse(format!(
                "`{}` is in the schedule `{}` and `{}` in `{}`, so they have no order",
                a.0, a.1, b.0, b.1
            )));
        }
        let chain = shortest_chain(&schema[first.schedule].edges, pair);
        Ok(Explained {
            first: first.name.text.clone(),
            then: then.name.text.clone(),
            chain: chain.iter().map(|edge| Step::of(schema, edge)).collect(),
        })
    }
}

/// The edges are sorted by the system that runs first.
fn shortest_chain(edges: &[Edge], [first, last]: [SystemId; 2]) -> Vec<Edge> {
    let (mut reached_by, mut pending) = (HashMap::new(), VecDeque::from([first]));
    while let Some(system) = pending.pop_front() {
        let onward = &edges[edges.partition_point(|edge| edge.before < system)..];
        for edge in onward.iter().take_while(|edge| edge.before == system) {
            reached_by.entry(edge.after).or_insert_with(|| {
                pending.push_back(edge.after);
                *edge
            });
        }
    }
    let back = std::iter::successors(reached_by.get(&last), |edge| reached_by.get(&edge.before));
    let mut chain: Vec<_> = back.copied().collect();
    chain.reverse();
    chain
}

impl Answer for Explained {}

impl fmt::Display for Explained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} runs before {}:", self.first, self.then)?;
        if self.chain.is_empty() {
            writeln!(
                f,
                "  nothing makes it: of the systems that are ready, the smallest name runs"
            )?;
        }
        (self.chain.iter()).try_for_each(|step| writeln!(f, "  {}", step.because))
    }
}
