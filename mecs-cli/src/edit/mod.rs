//! Adding, changing, removing and renaming.
//!
//! An edit is made in memory and checked as a whole project. Only then is it a `Plan`, which can be
//! shown, written and undone.

mod add;
mod draft;
mod encoding;
mod plan;
pub(crate) mod references;
mod settings;
mod write;

use std::path::PathBuf;

use crate::answer::{Failure, Result};
use crate::catalogue::{Catalogue, Item, name_at};
use crate::language::{Kind, Side};
use crate::project::Project;
use crate::toml::{dotted, quoted, spliced};
use draft::Draft;
pub use plan::{Edited, Plan};
use references::References;
pub use settings::{Change, Input, Setting};

#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: Kind,
    pub name: String,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Add {
        settings: Vec<Setting>,
        /// Inside the schema or content folder.
        file: Option<PathBuf>,
        /// The Rust file that gets a system's function.
        append_to: Option<PathBuf>,
    },
    Set(Vec<Setting>),
    Remove {
        with_references: bool,
        allow_loss: bool,
    },
    Rename(String),
}

impl Edit {
    pub fn plan(&self, project: &Project) -> Result<Plan> {
        let catalogue = Catalogue::complete(project)?;
        let mut draft = Draft::new(project);
        let existing = || catalogue.find(Some(self.kind), &self.name);
        if self.kind == Kind::Schema && !matches!(self.action, Action::Set(_)) {
            return Err(Failure::misuse(
                "a project has one `[schema]`, which `set` changes",
            ));
        }
        let item = match &self.action {
            Action::Add { settings, file, .. } => {
                let item = add::place(self, file.as_deref(), project, &catalogue)?;
                draft.add(&item, settings)?;
                item
            }
            Action::Set(settings) if settings.is_empty() => {
                return Err(Failure::misuse("say what to set, as in `replicate=true`"));
            }
            Action::Set(settings) => {
                draft.apply(existing()?, settings)?;
                existing()?.clone()
            }
            &Action::Remove {
                with_references,
                allow_loss,
            } => {
                remove(&mut draft, existing()?, with_references)?;
                if allow_loss {
                    list_as_removed(&mut draft, &catalogue, existing()?)?;
                }
                existing()?.clone()
            }
            Action::Rename(new) => rename(&mut draft, &catalogue, existing()?, new)?,
        };
        Plan::new(self, item, project, draft.files)
    }
}

fn remove(draft: &mut Draft<'_>, item: &Item, with_references: bool) -> Result<()> {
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
fn list_as_removed(draft: &mut Draft<'_>, catalogue: &Catalogue, item: &Item) -> Result<()> {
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

/// Gives the item under its new name.
fn rename(draft: &mut Draft<'_>, catalogue: &Catalogue, item: &Item, new: &str) -> Result<Item> {
    let has_owner = item.kind.is_part() || item.kind == Kind::Record;
    let bare = new
        .strip_prefix(item.owner())
        .and_then(|it| it.strip_prefix('.'));
    let new = bare.filter(|_| has_owner).unwrap_or(new);
    if item.kind == Kind::Values {
        return Err(Failure::misuse(
            "values have the name of their singleton; rename that",
        ));
    }
    let mut renamed = item.clone();
    renamed.path.pop();
    renamed.path.push(new.to_owned());
    renamed.name = name_at(item.kind, &renamed.keys());
    add::require_unused(catalogue, item.kind, &renamed.name)?;

    let project = draft.project;
    let schema = project.valid_schema()?;
    let references = References { schema, item };
    for (side, source) in project.files.all() {
        draft.change(side, source.path(), |outline| {
            let mut splices = Vec::new();
            outline.words(&mut |word, span| {
                let mut places = references.within(side, word);
                if references::defines(item, side, word) {
                    places.push(0..word.text.len());
                }
                if !places.is_empty() {
                    let places = places.into_iter().map(|place| (place, new.to_owned()));
                    let text = spliced(word.text, places.collect());
                    splices.push((
                        span,
                        if word.is_key {
                            dotted(&[&text])
                        } else {
                            quoted(&text)
                        },
                    ));
                }
            });
            Some(spliced(outline.text, splices))
        })?;
    }

    // Nothing that outlives the files holds a constant's name, and content has no former names.
    if item.kind.side() == Side::Schema && item.kind != Kind::Const {
        let mut names = draft.former_names(item);
        let is_undoing = names.iter().any(|name| name == new);
        names.retain(|name| name != new);
        let old = item.own_name();
        let change = match (names.is_empty(), is_undoing) {
            (true, _) => Change::Put(Input::Json(old.into())),
            (false, true) => Change::Put(Input::Json([names, vec![old.into()]].concat().into())),
            (false, false) => Change::Append(Input::Json(old.into())),
        };
        draft.apply(&renamed, &[Setting::new("renamed_from", change)])?;
    }
    Ok(renamed)
}
