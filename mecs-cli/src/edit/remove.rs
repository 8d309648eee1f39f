//! Removes an item, and on request what names it.

use super::draft::Draft;
use super::references::{self, References};
use super::{Change, Input, Setting};
use crate::answer::Result;
use crate::catalogue::{Catalogue, Item};
use crate::language::Kind;

pub fn remove(draft: &mut Draft<'_>, item: &Item, with_references: bool) -> Result<()> {
    let references = match with_references {
        true => Some(References {
            schema: draft.project.valid_schema()?,
            item,
        }),
        false => None,
    };
    let project = draft.project;
    for (side, source) in project.files.all() {
        draft.remove(side, source.path(), &|word| {
            references::defines(item, side, word)
                || references.is_some_and(|it| it.is_removable(side, word))
        })?;
    }
    Ok(())
}

/// Former names go too, or a save from before a rename would still be refused.
pub fn list_as_removed(draft: &mut Draft<'_>, catalogue: &Catalogue, item: &Item) -> Result<()> {
    use Kind::{Archetype, Asset, Component, Message, Singleton};
    let holder = match item.kind {
        Component | Singleton | Asset | Message | Archetype => catalogue.find(None, "schema")?,
        kind if kind.is_part() => catalogue.find(Kind::named(&item.path[0]), item.owner())?,
        _ => return Ok(()),
    };
    let mut names = draft.former_names(item);
    names.push(item.own_name().to_owned());
    let change = Change::Append(Input::Json(names.into()));
    draft.apply(holder, &[Setting::new("removed", change)])
}
