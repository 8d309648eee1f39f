//! When a system runs, and why.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use clap::Args;
use mecs_codegen::model::{Edge, Reason, Schema, SystemId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Failure, Result};
use crate::catalogue::{Catalogue, Item};
use crate::language::Kind;
use crate::project::Project;

#[derive(Serialize)]
pub struct Order {
    schedule: String,
    /// Both from 1.
    position: usize,
    stage: usize,
    function: String,
    /// The edges that lead to it, then those that lead on.
    after: Vec<Step>,
    before: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    first: String,
    then: String,
    because: String,
}

impl Order {
    pub fn of(schema: &Schema, item: &Item) -> Option<Self> {
        let id = system_named(schema, &item.name).filter(|_| item.kind == Kind::System)?;
        let (system, schedule) = (&schema[id], &schema[schema[id].schedule]);
        let steps = |end: fn(&Edge) -> SystemId| {
            let edges = schedule.edges.iter().filter(|edge| end(edge) == id);
            edges.map(|edge| Step::of(schema, edge)).collect()
        };
        Some(Self {
            schedule: schedule.name.text.clone(),
            position: system.position + 1,
            stage: system.stage + 1,
            function: system.name.snake.clone(),
            after: steps(|edge| edge.after),
            before: steps(|edge| edge.before),
        })
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (function, position, schedule) = (&self.function, self.position, &self.schedule);
        writeln!(
            f,
            "`{function}` is number {position} in `{schedule}`, stage {}",
            self.stage
        )?;
        for step in &self.after {
            writeln!(f, "after {}: {}", step.first, step.because)?;
        }
        (self.before.iter()).try_for_each(|it| writeln!(f, "before {}: {}", it.then, it.because))
    }
}

pub fn system_named(schema: &Schema, name: &str) -> Option<SystemId> {
    (schema.systems.ids()).find(|&id| schema[id].name.text == name)
}

impl Step {
    fn of(schema: &Schema, edge: &Edge) -> Self {
        let (first, then) = (&schema[edge.before].name, &schema[edge.after].name);
        let subject = subject(schema, edge.reason);
        let written = |how: String| format!("{first} writes `{subject}`, which {then} {how}");
        let because = match edge.reason {
            Reason::Each(query, _) | Reason::Query(query, _) => {
                written(format!("fetches in `{}`", schema[query].name))
            }
            Reason::Index(index, _) => written(format!("reads through `{}`", schema[index].name)),
            Reason::PreviousComponent(_) | Reason::PreviousSingleton(_) => {
                format!("{first} has `{subject}` in `reads_previous`, and {then} writes it")
            }
            Reason::Message(_) => format!("{first} sends `{subject}`, which {then} receives"),
            _ => written("reads".into()),
        };
        Self {
            first: first.text.clone(),
            then: then.text.clone(),
            because,
        }
    }
}

/// The component, singleton or message that an edge is about.
pub fn subject(schema: &Schema, reason: Reason) -> &str {
    match reason {
        Reason::ReadsComponent(id)
        | Reason::Each(_, id)
        | Reason::Query(_, id)
        | Reason::Index(_, id)
        | Reason::PreviousComponent(id) => &schema[id].name.text,
        Reason::ReadsSingleton(id) | Reason::PreviousSingleton(id) => &schema[id].name.text,
        Reason::Message(id) => &schema[id].name.text,
        _ => "data",
    }
}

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
