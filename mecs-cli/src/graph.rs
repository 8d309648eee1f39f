//! Systems, their stages and the data between them, as Mermaid or DOT.
//!
//! Labels hold only the schema's names, which are identifiers, and fixed words. Nodes are numbered, so that a name
//! such as `end` or `graph` is never a keyword.

use std::collections::{BTreeMap, BTreeSet};

use clap::{Args, ValueEnum};
use mecs_codegen::model::{Rule, Schedule, Schema};
use mecs_model::diagnostic::and_list;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::answer::{Failure, Generated, Result};
use crate::catalogue::system_label;
use crate::project::Project;
use crate::show::order::subject;
use crate::show::uses::{Access, ENGINE, accesses, inputs};

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Graph {
    /// The language to draw in
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    lang: Notation,
    /// Draw all the data that systems and visibility rules touch, in place of the edges that order them
    #[arg(long)]
    #[serde(default)]
    data: bool,
    /// Only this schedule
    #[arg(long, value_name = "NAME")]
    schedule: Option<String>,
}

#[derive(Clone, Copy, Default, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Notation {
    #[default]
    Mermaid,
    Dot,
}

#[derive(Default)]
struct Drawing<'s> {
    /// A title, and the node and label of each system.
    stages: Vec<(String, Vec<(String, String)>)>,
    /// By label.
    data: BTreeMap<&'s str, String>,
    arrows: Vec<Arrow>,
}

struct Arrow {
    from: String,
    to: String,
    label: String,
    is_dashed: bool,
}

impl Graph {
    pub fn run(&self, project: &Project) -> Result<Generated> {
        let schema = project.valid_schema()?;
        let names = schema.schedules.values().map(|it| &it.name.text);
        if let Some(name) = &self.schedule
            && names.clone().all(|it| it != name)
        {
            let names = and_list(names);
            return Err(Failure::misuse(format!(
                "there is no schedule `{name}`, only {names}"
            )));
        }
        let mut drawing = Drawing::default();
        for schedule in schema.schedules.values() {
            if (self.schedule.as_ref()).is_none_or(|name| *name == schedule.name.text) {
                drawing.add_stages(schema, schedule);
                match self.data {
                    true => drawing.add_data(schema, schedule),
                    false => drawing.add_order(schema, schedule),
                }
            }
        }
        if self.data && self.schedule.is_none() {
            drawing.add_rules(schema);
        }
        drawing.add_engine(schema);
        let lines = match self.lang {
            Notation::Mermaid => drawing.mermaid(),
            Notation::Dot => drawing.dot(),
        };
        let text = lines.join("\n") + "\n";
        Ok(Generated { text })
    }
}

impl<'s> Drawing<'s> {
    fn add_stages(&mut self, schema: &Schema, schedule: &Schedule) {
        for (stage, number) in schedule.stages.iter().zip(1..) {
            let systems =
                (stage.iter()).map(|&id| (format!("s{}", id.index()), system_label(&schema[id])));
            let title = format!("{}, stage {number}", schedule.name);
            self.stages.push((title, systems.collect()));
        }
    }

    fn add_order(&mut self, schema: &Schema, schedule: &Schedule) {
        for edges in (schedule.edges).chunk_by(|a, b| (a.before, a.after) == (b.before, b.after)) {
            let subjects: BTreeSet<_> = edges.iter().map(|it| subject(schema, it.reason)).collect();
            self.arrows.push(Arrow {
                from: format!("s{}", edges[0].before.index()),
                to: format!("s{}", edges[0].after.index()),
                label: Vec::from_iter(subjects).join(", "),
                is_dashed: false,
            });
        }
    }

    fn add_data(&mut self, schema: &'s Schema, schedule: &Schedule) {
        for &id in &schedule.order {
            for (access, name) in accesses(schema, &schema[id]) {
                let data = self.node(name);
                let system = format!("s{}", id.index());
                let (from, to, label) = match access {
                    Access::Writes => (system, data, "writes"),
                    Access::Sends => (system, data, "sends"),
                    Access::Spawns => (system, data, "spawns"),
                    Access::Reads | Access::Receives => (data, system, ""),
                    Access::Added => (data, system, "added"),
                    Access::Removed => (data, system, "removed"),
                    Access::ReadsPrevious | Access::ReceivesPrevious => (data, system, "previous"),
                };
                let (label, is_dashed) = (label.to_owned(), label == "previous");
                self.arrows.push(Arrow {
                    from,
                    to,
                    label,
                    is_dashed,
                });
            }
        }
    }

    fn add_rules(&mut self, schema: &'s Schema) {
        for it in &schema.visibility {
            let inputs = match it.rule {
                Rule::Bits {
                    ref shown,
                    ref viewer,
                } => [
                    ("shown", &schema[shown.component].name),
                    ("viewer", &schema[viewer.component].name),
                ],
                Rule::Range { index, viewer, .. } => [
                    ("index", &schema[index].name),
                    ("viewer", &schema[viewer].name),
                ],
            };
            let owner = (schema.owner.as_ref()).map(|it| ("owner", &schema[it.component].name));
            for (key, input) in inputs.into_iter().chain(owner) {
                let (from, to) = (self.node(&input.text), self.node(&it.name.text));
                self.arrows.push(Arrow {
                    from,
                    to,
                    label: key.to_owned(),
                    is_dashed: false,
                });
            }
        }
    }

    /// The writer of the inputs that have been drawn.
    fn add_engine(&mut self, schema: &Schema) {
        for name in inputs(schema) {
            if let Some(to) = self.data.get(name).cloned() {
                let from = self.node(ENGINE);
                self.arrows.push(Arrow {
                    from,
                    to,
                    label: "writes".into(),
                    is_dashed: false,
                });
            }
        }
    }

    /// The node of a declaration other than a system.
    fn node(&mut self, name: &'s str) -> String {
        let fresh = format!("d{}", self.data.len());
        self.data.entry(name).or_insert(fresh).clone()
    }

    fn mermaid(&self) -> Vec<String> {
        // Mermaid reads labels as Markdown, in which `_a_` is emphasis.
        let quoted = |label: &str| format!("\"{}\"", label.replace('_', "#95;"));
        let mut lines = vec!["flowchart TB".to_owned()];
        for (number, (title, systems)) in self.stages.iter().enumerate() {
            lines.push(format!("  subgraph g{number} [{}]", quoted(title)));
            lines.extend(
                systems
                    .iter()
                    .map(|(node, name)| format!("    {node}[{}]", quoted(name))),
            );
            lines.push("  end".into());
        }
        lines.extend(
            self.data
                .iter()
                .map(|(name, node)| format!("  {node}([{}])", quoted(name))),
        );
        lines.extend(self.arrows.iter().map(|arrow| {
            let line = if arrow.is_dashed { "-.->" } else { "-->" };
            match arrow.label.as_str() {
                "" => format!("  {} {line} {}", arrow.from, arrow.to),
                label => format!("  {} {line}|{}| {}", arrow.from, quoted(label), arrow.to),
            }
        }));
        lines
    }

    fn dot(&self) -> Vec<String> {
        // Without `newrank`, Graphviz ranks each stage by itself, and can lose an edge between two.
        let mut lines = vec!["digraph {\n  newrank=true;\n  node [shape=box];".to_owned()];
        for (number, (title, systems)) in self.stages.iter().enumerate() {
            lines.push(format!(
                "  subgraph cluster_{number} {{\n    label=\"{title}\";"
            ));
            lines.extend(
                systems
                    .iter()
                    .map(|(node, name)| format!("    {node} [label=\"{name}\"];")),
            );
            lines.push("  }".into());
        }
        for (name, node) in &self.data {
            lines.push(format!("  {node} [label=\"{name}\", shape=ellipse];"));
        }
        for Arrow {
            from,
            to,
            label,
            is_dashed,
        } in &self.arrows
        {
            let style = if *is_dashed { ", style=dashed" } else { "" };
            lines.push(format!("  {from} -> {to} [label=\"{label}\"{style}];"));
        }
        lines.push("}".into());
        lines
    }
}
