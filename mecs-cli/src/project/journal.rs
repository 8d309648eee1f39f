//! The record of an edit to several files, from which the next run finishes it after a crash.
//!
//! It is on disk from before the first file is replaced until after the last. It may also come with
//! a stranger's project, so it can only change files that the schema or the content is read from.

use std::fs;
use std::io;
use std::path::PathBuf;

use mecs_runtime::save::write_file;
use serde::{Deserialize, Serialize};

use super::write::{FileChange, read_text};
use super::{Files, Folders};
use crate::answer::{Failure, Result};
use crate::language::Side;
use crate::text::shown;

#[derive(Serialize, Deserialize)]
struct Entry {
    side: Side,
    /// From the side's folder, since the next run may start anywhere.
    file: PathBuf,
    before: String,
    after: String,
}

/// Hidden, so that it is never read as part of the schema.
fn path(folders: &Folders) -> PathBuf {
    folders.schema.join(".mecs-edit.json")
}

pub fn exists(folders: &Folders) -> bool {
    path(folders).symlink_metadata().is_ok()
}

/// An edit of one file needs no record. Nor does a new system's function, which rustc asks for.
pub fn begin(folders: &Folders, files: &Files, changes: &[FileChange]) -> io::Result<()> {
    let entries = changes.iter().filter_map(|change| {
        let mut sides = [Side::Schema, Side::Content].into_iter();
        let side = sides.find(|&side| files.text(side, &shown(&change.path)).is_some())?;
        Some(Entry {
            side,
            file: change.path.strip_prefix(folders.of(side)?).ok()?.into(),
            before: change.before.clone()?,
            after: change.after.clone()?,
        })
    });
    match &entries.collect::<Vec<_>>()[..] {
        [] | [_] => Ok(()),
        entries => write_file(path(folders), &serde_json::to_vec_pretty(entries)?),
    }
}

/// A record that stays has nothing left to do, so the next run tries again.
pub fn end(folders: &Folders) {
    _ = fs::remove_file(path(folders));
}

/// What is left of the edit. That is nothing if it never started, or if it was taken back by hand.
pub fn rest(folders: &Folders) -> Result<Vec<FileChange>> {
    let path = path(folders);
    let stuck = |cause: String| {
        Failure::refusal(format!(
            "an edit was cut off, and cannot be finished: {cause}; delete its record `{}`, then \
             mend what `mecs check` finds",
            shown(&path)
        ))
    };
    folders.admit(&path)?;
    let text = read_text(&path).map_err(|failure| stuck(failure.error))?;
    let entries: Vec<Entry> = serde_json::from_str(&text.unwrap_or_default())
        .map_err(|_| stuck("the record is damaged".into()))?;
    let (files, mut rest, mut has_started) = (Files::read(folders)?, Vec::new(), false);
    for Entry {
        side,
        file,
        before,
        after,
    } in entries
    {
        let path = folders.of(side).map_or(file.clone(), |it| it.join(&file));
        match files.text(side, &shown(&path)) {
            Some(text) if text == after => has_started = true,
            Some(text) if text == before => {
                let (before, after) = (Some(before), Some(after));
                rest.push(FileChange {
                    path,
                    before,
                    after,
                });
            }
            _ => return Err(stuck(format!("`{}` has changed since", shown(&path)))),
        }
    }
    Ok(if has_started { rest } else { Vec::new() })
}
