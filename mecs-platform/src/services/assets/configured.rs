//! Publishes the assets that the operator's file names.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use mecs_platform_client::protocol::FileInfo;
use mecs_platform_client::protocol::limits::{FILE_BYTES_MAX, FILES_MAX};
use walkdir::{DirEntry, WalkDir};

use super::{Files, add_release, check_path, store};
use crate::StartError;
use crate::app::App;
use crate::failure::{Failure, Result, at_most};
use crate::store::sql;

pub(super) const ORIGIN: &str = "config";

pub(crate) async fn publish_configured(app: &App) -> Result<(), StartError> {
    for (name, game) in &app.config().games {
        if let Some(path) = &game.assets {
            let fail = |failure| {
                StartError::new(format!("cannot publish the assets of `{name}`: {failure}"))
            };
            publish(app, name, &app.config().folder.join(path))
                .await
                .map_err(fail)?;
        }
    }
    Ok(())
}

async fn publish(app: &App, game: &str, root: &Path) -> Result<()> {
    let mut files = Files::new();
    for found in read_files(root)? {
        let (name, bytes) = found?;
        let file = FileInfo::of(&bytes);
        store(&app.database, &file, &bytes).await?;
        files.insert(name, file);
    }
    // A restart with the same files must not undo what an operator has published since.
    let last: Option<String> = sql!(
        "SELECT files FROM releases WHERE game = $1 AND origin = $2 ORDER BY version DESC LIMIT 1",
        game,
        ORIGIN
    )
    .value(&app.database)
    .await?;
    if last != Some(serde_json::to_string(&files)?) {
        add_release(&app.database, game, &files, ORIGIN).await?;
    }
    Ok(())
}

/// For `mecs-platform publish`, which takes a folder as the file's `assets` does.
pub fn read_asset_files(
    root: &Path,
) -> Result<impl Iterator<Item = Result<(String, Vec<u8>), StartError>>, StartError> {
    Ok(read_files(root)
        .map_err(StartError::new)?
        .map(|found| found.map_err(StartError::new)))
}

/// The name and the bytes of each file, which are read one at a time.
fn read_files(root: &Path) -> Result<impl Iterator<Item = Result<(String, Vec<u8>)>> + use<>> {
    let found = find_files(root)?;
    if found.is_empty() {
        return Err(at(root, &"it has no files"));
    }
    Ok(found.into_iter().map(|(name, path)| {
        check_path(&name)?;
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(FILE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| at(&path, &error))?;
        match bytes.len() > FILE_BYTES_MAX {
            true => Err(at(
                &path,
                &format!("it is larger than {} MiB", FILE_BYTES_MAX >> 20),
            )),
            false => Ok((name, bytes)),
        }
    }))
}

/// Each file under `root`, with its name in the version. `root` may itself be the one file.
fn find_files(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    // Assets may have any extension, so an editor's backups need a rule of their own.
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(mecs_model::folder::is_hidden(&name) || name.ends_with('~'))
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_wanted)
    {
        let entry = entry.map_err(|error| Failure::invalid(error.to_string()))?;
        if entry.path().is_file() {
            let parts = entry.path().iter().rev().take(entry.depth().max(1));
            let parts: Option<Vec<_>> = parts.map(OsStr::to_str).collect();
            let mut parts = parts.ok_or_else(|| at(entry.path(), &"its name is not UTF-8"))?;
            parts.reverse();
            found.push((parts.join("/"), entry.into_path()));
            at_most(found.len(), FILES_MAX, "files")?;
        }
    }
    Ok(found)
}

fn at(path: &Path, cause: &dyn std::fmt::Display) -> Failure {
    Failure::invalid(format!("{}: {cause}", path.display()))
}
