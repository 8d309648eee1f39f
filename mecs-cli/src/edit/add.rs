//! Where a new item goes.

use std::path::Path;

use super::Edit;
use crate::answer::{Failure, Result};
use crate::catalogue::{Catalogue, Item};
use crate::language::{Kind, Side};
use crate::project::{Project, would_be_read};
use crate::text::shown;
use crate::toml::owned;

/// The item that `edit` adds, as it will be found afterwards.
pub fn place(
    edit: &Edit,
    file: Option<&Path>,
    project: &Project,
    catalogue: &Catalogue,
) -> Result<Item> {
    let (kind, name) = (edit.kind, edit.name.as_str());
    require_unused(catalogue, kind, name)?;
    let split = |example: &str| {
        let error = || Failure::misuse(format!("name a {kind} with its owner, as in `{example}`"));
        name.split_once('.').ok_or_else(error)
    };
    let mut home = None;
    let path = match kind {
        Kind::Field | Kind::Variant | Kind::Flag => {
            let (owner, part) = split("Owner.name")?;
            let owner = catalogue.find(None, owner)?;
            let (owner, part) = match (owner.kind, kind, part.split_once('.')) {
                (Kind::Enum, Kind::Field, Some((variant, field))) => {
                    let variant = format!("{}.{variant}", owner.name);
                    (catalogue.find(Some(Kind::Variant), &variant)?, field)
                }
                (Kind::Enum, Kind::Field, None) => {
                    return Err(Failure::misuse(format!(
                        "the enum `{0}` cannot have a field, but a variant can, as in `{0}.Variant.{part}`",
                        owner.name
                    )));
                }
                _ => (owner, part),
            };
            let Some((_, key)) = owner.kind.parts().filter(|parts| parts.0 == kind) else {
                let (what, owner) = (owner.kind, &owner.name);
                return Err(Failure::misuse(format!(
                    "the {what} `{owner}` cannot have a {kind}"
                )));
            };
            if file.is_some() {
                return Err(Failure::misuse(format!(
                    "a {kind} goes in the file of its owner"
                )));
            }
            home = Some(owner.file.clone());
            [owner.keys(), vec![key, part]].concat()
        }
        Kind::Record => {
            let (asset, record) = split("Weapon.bow")?;
            catalogue.find(Some(Kind::Asset), asset)?;
            vec!["asset", asset, record]
        }
        Kind::Values => vec!["singleton", name],
        _ => vec![kind.word(), name],
    };
    let file = match (home, file) {
        (Some(home), _) => home,
        (_, Some(file)) => named_file(project, kind.side(), file)?,
        _ => usual_file(project, catalogue, kind, &path)?,
    };
    Ok(Item {
        kind,
        name: name.to_owned(),
        file,
        line: 0,
        doc: String::new(),
        role: None,
        path: owned(&path),
    })
}

/// The checker cannot be left to refuse a name in use, since TOML merges some tables of one name.
pub fn require_unused(catalogue: &Catalogue, kind: Kind, name: &str) -> Result<()> {
    let mut rivals =
        Kind::all().filter(|it| *it == kind || it.is_declaration() && kind.is_declaration());
    match rivals.find_map(|rival| catalogue.get(rival, name)) {
        Some(Item {
            kind, file, line, ..
        }) => Err(Failure::refusal(format!(
            "{kind} `{name}` is in {file}:{line} already"
        ))),
        None => Ok(()),
    }
}

/// The file with `[schema]`, or the content file that has the last item of this kind.
fn usual_file(
    project: &Project,
    catalogue: &Catalogue,
    kind: Kind,
    path: &[&str],
) -> Result<String> {
    let mut latest = catalogue.items.iter().rev();
    let like = match kind.side() {
        Side::Schema => catalogue.get(Kind::Schema, ""),
        Side::Content => {
            latest.find(|it| it.kind == kind && (kind != Kind::Record || it.owner() == path[1]))
        }
    };
    match (like, project.files.of(kind.side()).first()) {
        (Some(item), _) => Ok(item.file.clone()),
        (None, Some(first)) => Ok(first.path().to_owned()),
        (None, None) => named_file(project, kind.side(), Path::new("content.toml")),
    }
}

fn named_file(project: &Project, side: Side, file: &Path) -> Result<String> {
    let folder = (project.folders.of(side))
        .ok_or_else(|| Failure::misuse("found no content folder; name it with `--content`"))?;
    let [from_here, home] = [file, folder].map(|it| std::path::absolute(it).unwrap_or_default());
    let file = from_here.strip_prefix(home).unwrap_or(file);
    if !would_be_read(file) {
        return Err(Failure::misuse(format!(
            "`{}` would not be read: name a `.toml` file inside `{}` that is not hidden",
            shown(file),
            shown(folder)
        )));
    }
    let path = folder.join(file.components().collect::<std::path::PathBuf>());
    project.folders.admit(&path)?;
    Ok(shown(&path))
}
