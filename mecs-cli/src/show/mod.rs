//! One item in full: as written, as laid out, and what uses it.

mod layout;
pub mod order;
pub mod uses;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::answer::{Answer, Result};
use crate::catalogue::{Catalogue, Item};
use crate::language::Kind;
use crate::project::Project;
use crate::text::write_columns;
use crate::toml::{Form, Outline};
use layout::Layout;
use order::Order;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// Needed only where two items have one name
    pub kind: Option<Kind>,
    /// Such as `Health`, `Health.max`, `Weapon.bow` or `schema`
    pub name: String,
}

impl Show {
    pub fn run(&self, project: &Project) -> Result<Shown> {
        project.valid_schema()?;
        let catalogue = Catalogue::complete(project)?;
        Ok(Shown::of(project, catalogue.find(self.kind, &self.name)?))
    }
}

#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    item: Item,
    /// Its keys, as TOML.
    written: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<Layout>,
    /// Lists of names, by how they use it.
    uses: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Order>,
}

impl Shown {
    /// While the schema has errors, this is only what is written.
    pub fn of(project: &Project, item: &Item) -> Self {
        let schema = project.schema.as_ref();
        let uses = schema.map_or(Vec::new(), |schema| uses::of(project, schema, item));
        let uses = uses.into_iter().filter(|(_, names)| !names.is_empty());
        Self {
            item: item.clone(),
            written: written(project, item),
            layout: schema.and_then(|schema| Layout::of(schema, item)),
            uses: uses
                .map(|(how, names)| (how.into(), names.into()))
                .collect(),
            order: schema.and_then(|schema| Order::of(schema, item)),
        }
    }

    /// What the checker worked out, without what is written.
    pub fn consequences(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            if let Some(layout) = &self.layout {
                write!(f, "\n{layout}")?;
            }
            if let Some(order) = &self.order {
                write!(f, "\n{order}")?;
            }
            let uses = self.uses.iter().map(|(how, names)| {
                let names = names.as_array().into_iter().flatten();
                let names: Vec<_> = names.filter_map(Value::as_str).collect();
                [how.replace('_', " "), names.join(", ")]
            });
            if !self.uses.is_empty() {
                writeln!(f)?;
            }
            write_columns(f, "", 0, &uses.collect::<Vec<_>>())
        })
    }
}

fn written(project: &Project, item: &Item) -> Vec<String> {
    let (path, mut lines) = (item.keys(), Vec::new());
    // Only a singleton's values may be spread over files.
    let sources = project.files.of(item.kind.side()).iter();
    let sources = sources.filter(|it| item.kind == Kind::Values || it.path() == item.file);
    for outline in sources.filter_map(|source| Outline::of(source.text())) {
        let value = outline.value(&path);
        let text = value.map(|value| &outline.text[value.span.clone()]);
        match (
            value.map(|value| &value.form),
            item.kind.shorthand().zip(text),
        ) {
            (Some(Form::Table(_)), Some(("name", text))) => lines.push(text.to_owned()),
            (Some(Form::Table(_)), _) | (_, None) => lines.extend(outline.lines_under(&path)),
            (_, Some((key, text))) => lines.push(format!("{key} = {text}")),
        }
    }
    lines
}

impl Answer for Shown {}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let item = &self.item;
        writeln!(
            f,
            "{} {}  ({}:{})",
            item.kind, item.name, item.file, item.line
        )?;
        let is_doc = |line: &str| !item.doc.is_empty() && line.starts_with("doc = ");
        (item.doc.lines()).try_for_each(|line| writeln!(f, "{line}"))?;
        write!(f, "{}", self.consequences())?;
        let mut written = self.written.iter().filter(|it| !is_doc(it)).peekable();
        if written.peek().is_some() {
            writeln!(f)?;
        }
        written.try_for_each(|line| writeln!(f, "{line}"))
    }
}
