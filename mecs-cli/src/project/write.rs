//! Writes the files of an edit: all of them, or none.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use mecs_runtime::save::write_file;
use mecs_source::Source;

use super::encoding::encode_like;
use crate::answer::{Failure, Result};
use crate::project::{Files, Folders};
use crate::text::shown;

/// Texts have `\n` line ends. `None` is no file.
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileChange {
    pub fn reversed(&self) -> Self {
        Self {
            path: self.path.clone(),
            before: self.after.clone(),
            after: self.before.clone(),
        }
    }
}

pub fn write_all(folders: &Folders, expected: &Files, changes: &[FileChange]) -> Result<()> {
    // Two tools at once take turns. Where a folder cannot be locked, the comparison is all there is.
    let _lock = fs::File::open(&folders.schema).inspect(|folder| _ = folder.lock());
    let changed = |what: &str| {
        Failure::refusal(format!(
            "nothing was changed, since {what} changed meanwhile"
        ))
    };
    let mut steps = Vec::new();
    for change in changes {
        folders.admit(&change.path)?;
        let old = read(&change.path)?;
        if old
            .as_deref()
            .map(|it| decode(&change.path, it))
            .transpose()?
            != change.before
        {
            return Err(changed(&format!("`{}`", shown(&change.path))));
        }
        let like = old.as_deref().unwrap_or_default();
        let new = change.after.as_deref().map(|text| encode_like(like, text));
        steps.push((&change.path, old, new));
    }
    // The edit was checked together with all the other files.
    if Files::read(folders)? != *expected {
        return Err(changed("another file of the project"));
    }
    for (done, (path, _, new)) in steps.iter().enumerate() {
        if let Err(error) = put(path, new.as_deref()) {
            let restored = steps[..done]
                .iter()
                .map(|(path, old, _)| put(path, old.as_deref()));
            let stuck: Vec<_> = restored
                .filter_map(|it| Some(it.err()?.to_string()))
                .collect();
            return Err(Failure::refusal(match stuck.is_empty() {
                true => format!("{error}; nothing was changed"),
                false => format!("{error}; the edit is half made: {}", stuck.join("; ")),
            }));
        }
    }
    Ok(())
}

fn put(path: &Path, bytes: Option<&[u8]>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    match bytes {
        Some(bytes) => fs::create_dir_all(folder).and_then(|()| write_file(path, bytes)),
        // A content folder without a file is an error, so an emptied one goes too.
        None => fs::remove_file(path).map(|()| _ = fs::remove_dir(folder)),
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = fs::metadata(path).and_then(|file| match file.is_file() {
        true => fs::read(path),
        false => Err(io::Error::other("it is not a regular file")),
    });
    match bytes {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Failure::refusal(format!(
            "cannot read `{}`: {error}",
            shown(path)
        ))),
    }
}

fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let source = Source::from_bytes(shown(path), bytes);
    Ok(source
        .map_err(|error| Failure::refusal(error.message))?
        .text()
        .to_owned())
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    read(path)?.map(|bytes| decode(path, &bytes)).transpose()
}
