//! Finds and decodes the files of a schema folder.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Checked, Diagnostic, Source, limits};

/// The schema files under a folder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Folder {
    /// The files that could be read, sorted by path.
    pub sources: Vec<Source>,
    /// What could not be read.
    pub errors: Vec<Diagnostic>,
}

impl Folder {
    /// Reads every `*.toml` under `root`, in any letter case, as UTF-8 or UTF-16.
    ///
    /// Names that start with `.`, `#` or `~` are hidden files or editors' backups, and are skipped.
    /// Symbolic links are followed, and a file that several paths lead to is read once.
    pub fn read(root: impl AsRef<Path>) -> Self {
        let root = root.as_ref();
        let mut folder = Self::default();
        if let Err(limit) = folder
            .find_files(root)
            .and_then(|files| folder.read_files(files))
        {
            folder.errors.push(Diagnostic::error(format!(
                "`{}` holds {limit}",
                shown(root)
            )));
        } else if folder.sources.is_empty() && folder.errors.is_empty() {
            let message = format!("`{}` holds no `.toml` file", shown(root));
            let help = "add one that starts with `[schema]` and `name = \"my_game\"`";
            folder
                .errors
                .push(Diagnostic::error(message).with_help(help));
        }
        folder
    }

    /// Checks the schema, if all of it could be read.
    pub fn check(&self) -> Checked {
        if self.errors.is_empty() {
            crate::check(&self.sources)
        } else {
            Checked {
                schema: None,
                diagnostics: self.errors.clone(),
            }
        }
    }

    /// The error is the limit that was passed.
    fn find_files(&mut self, root: &Path) -> Result<Vec<PathBuf>, String> {
        let mut files = Vec::new();
        let mut seen = HashSet::new();
        let mut entries_left = limits::FOLDER_ENTRIES;
        let mut pending = vec![root.to_owned()];
        while let Some(path) = pending.pop() {
            let is_folder = path == root || path.is_dir();
            if !is_folder
                && !path
                    .extension()
                    .is_some_and(|e| e.eq_ignore_ascii_case("toml"))
            {
                continue;
            }
            if !seen.insert(fs::canonicalize(&path).unwrap_or_else(|_| path.clone())) {
                continue;
            }
            if !is_folder {
                files.push(path);
                continue;
            }
            match list(&path, entries_left + 1) {
                Ok(entries) => {
                    entries_left = entries_left.checked_sub(entries.len()).ok_or_else(|| {
                        format!("more than {} files and folders", limits::FOLDER_ENTRIES)
                    })?;
                    pending.extend(entries.into_iter().rev().filter(|entry| !is_hidden(entry)));
                }
                Err(error) => self.errors.push(unreadable("folder", &path, &error)),
            }
        }
        if files.len() > limits::FILES {
            return Err(format!("more than {} schema files", limits::FILES));
        }
        Ok(files)
    }

    fn read_files(&mut self, files: Vec<PathBuf>) -> Result<(), String> {
        let mut bytes_left = limits::SOURCE_BYTES;
        for path in files {
            let bytes = match read_at_most(&path, bytes_left + 1) {
                Ok(bytes) => bytes,
                Err(error) => {
                    self.errors.push(unreadable("file", &path, &error));
                    continue;
                }
            };
            bytes_left = bytes_left.checked_sub(bytes.len()).ok_or_else(|| {
                let limit = limits::SOURCE_BYTES >> 20;
                format!(
                    "more than {limit} MiB of schema; `{}` passes the limit",
                    shown(&path)
                )
            })?;
            match decode(&bytes) {
                Ok(text) => self.sources.push(Source::new(shown(&path), &text)),
                Err(line) => {
                    let message = format!("`{}` is not valid text at line {line}", shown(&path));
                    self.errors
                        .push(Diagnostic::error(message).with_help("save it as UTF-8"));
                }
            }
        }
        Ok(())
    }
}

fn list(folder: &Path, most: usize) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?
        .take(most)
        .map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(['.', '#', '~']))
}

fn read_at_most(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(most as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The error is the number of the first line that cannot be decoded.
fn decode(bytes: &[u8]) -> Result<String, usize> {
    // TOML starts with an ASCII character and holds no NUL, so a zero byte gives UTF-16 away.
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => u16::from_be_bytes,
        _ => {
            let text = std::str::from_utf8(bytes);
            return text
                .map(str::to_owned)
                .map_err(|e| last_line(&bytes[..e.valid_up_to()]));
        }
    };
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| last_line(text.as_bytes()))?);
    }
    if odd_byte.is_empty() {
        Ok(text)
    } else {
        Err(last_line(text.as_bytes()))
    }
}

fn last_line(text: &[u8]) -> usize {
    text.split(|&byte| byte == b'\n').count()
}

fn unreadable(what: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!(
        "cannot read the schema {what} `{}`: {error}",
        shown(path)
    ))
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}
