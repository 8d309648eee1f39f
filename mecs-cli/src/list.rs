//! The items of a project, with where each is written.

use std::fmt;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Result};
use crate::catalogue::{Catalogue, Item};
use crate::language::Kind;
use crate::project::Project;
use crate::text::write_columns;

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Only this kind. Fields, variants and flags are listed only on request or in a search
    kind: Option<Kind>,
    /// Only what has this text in its name or doc
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
}

impl List {
    pub fn run(&self, project: &Project) -> Result<Listed> {
        let mut items = Catalogue::complete(project)?.items;
        items.retain(|item| {
            let is_shown = self.search.is_some() || !item.kind.is_part();
            self.kind.map_or(is_shown, |kind| kind == item.kind)
                && self.search.as_ref().is_none_or(|it| item.matches(it))
        });
        items.sort_by(|a, b| (a.kind, a.owner()).cmp(&(b.kind, b.owner())));
        Ok(Listed { items })
    }
}

#[derive(Serialize)]
pub struct Listed {
    items: Vec<Item>,
}

impl Answer for Listed {}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.items.iter().map(|item| {
            let place = format!("{}:{}", item.file, item.line);
            let doc = item.doc.lines().next().unwrap_or_default();
            [item.kind.to_string(), item.label(), place, doc.into()]
        });
        write_columns(f, 0, &rows.collect::<Vec<_>>())
    }
}
