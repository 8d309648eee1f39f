//! When a system runs, and why.

use std::fmt;

use mecs_codegen::model::{Edge, Reason, Schema, SystemId};
use serde::Serialize;

use crate::catalogue::Item;
use crate::language::Kind;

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
pub struct Step {
    first: String,
    then: String,
    pub because: String,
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
    pub fn of(schema: &Schema, edge: &Edge) -> Self {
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
            Reason::Message(_) if schema[edge.after].predict && !schema[edge.before].predict => {
                format!(
                    "{first} sends `{subject}`, which {then} receives on the server only, since {first} is not predicted"
                )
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

/// The component, singleton, resource or message that an edge is about.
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
