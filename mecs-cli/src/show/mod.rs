//! One item in full: as written, as laid out, and what uses it.

mod layout;
pub mod order;
pub mod uses;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Result};
use crate::catalogue::{Catalogue, Item};
use crate::language::{Kind, reacted_to};
use crate::project::Project;
use crate::text::write_columns;
use crate::toml::{Form, Outline};
use crate::visibility::Sent;
use layout::Layout;
use order::Order;
use uses::Uses;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// Needed only where two items have one name
    pub kind: Option<Kind>,
    /// Such as `Health`, `Health.max`, `Order.Move.goal`, `Weapon.bow` or `schema`
    pub name: String,
}

impl Show {
    pub fn run(&self, project: &Project) -> Result<Shown> {
        project.valid_schema()?;
        let catalogue = Catalogue::complete(project)?;
        let item = match reacted_to(&self.name) {
            Some(component) => catalogue.find(Some(Kind::Component), component)?,
            None => catalogue.find(self.kind, &self.name)?,
        };
        Ok(Shown::of(project, item))
    }
}

#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    item: Item,
    /// Its keys and their values.
    toml: Vec<String>,
    layout: Option<Layout>,
    order: Option<Order>,
    sent: Option<Sent>,
    #[serde(flatten)]
    uses: Uses,
}

impl Shown {
    /// While the schema has errors, this is only what is written.
    pub fn of(project: &Project, item: &Item) -> Self {
        let schema = project.schema.as_ref();
        Self {
            item: item.clone(),
            toml: written(project, item),
            layout: schema.and_then(|schema| Layout::of(schema, item)),
            uses: schema.map_or_else(Uses::default, |schema| Uses::of(project, schema, item)),
            order: schema.and_then(|schema| Order::of(schema, item)),
            sent: schema.and_then(|schema| Sent::of(schema, item.kind, &item.name)),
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
            let mut uses = self.uses.rows();
            uses.extend((self.sent.iter()).map(|it| ["clients".to_owned(), it.to_string()]));
            if !uses.is_empty() {
                writeln!(f)?;
            }
            write_columns(f, 0, &uses)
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
            item.kind,
            item.label(),
            item.file,
            item.line
        )?;
        let is_doc = |line: &str| !item.doc.is_empty() && line.starts_with("doc = ");
        (item.doc.lines()).try_for_each(|line| writeln!(f, "{line}"))?;
        write!(f, "{}", self.consequences())?;
        let mut written = self.toml.iter().filter(|it| !is_doc(it)).peekable();
        if written.peek().is_some() {
            writeln!(f)?;
        }
        written.try_for_each(|line| writeln!(f, "{line}"))
    }
}
