//! Where a new project gets the MECS crates from.

use std::fs;
use std::path::{Path, PathBuf};

use crate::answer::{Failure, Result};
use crate::text::shown;
use crate::toml::quoted;

#[derive(Debug, PartialEq)]
pub enum Origin {
    Checkout(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
    Registry,
}

impl Origin {
    /// What a manifest says of the crate in this folder of the repository.
    pub fn dependency(&self, folder: &str) -> String {
        match self {
            Self::Checkout(path) => format!("{{ path = {} }}", quoted(&shown(&path.join(folder)))),
            Self::Git { url, revision } => {
                let revision = revision
                    .as_ref()
                    .map(|it| format!(", rev = {}", quoted(it)));
                format!(
                    "{{ git = {}{} }}",
                    quoted(url),
                    revision.unwrap_or_default()
                )
            }
            Self::Registry => quoted(env!("CARGO_PKG_VERSION")),
        }
    }

    /// What a Unity project's manifest says of the C# package.
    pub fn unity_package(&self) -> Result<String> {
        match self {
            Self::Checkout(path) => Ok(local_package(&path.join("unity"))),
            Self::Git { url, revision } => {
                // Unity takes a URL for git's only if it starts with `git`, or ends in `.git`.
                let prefix = if url.starts_with("git") { "" } else { "git+" };
                let revision = revision
                    .as_ref()
                    .map_or(String::new(), |it| format!("#{it}"));
                Ok(format!("{prefix}{url}?path=/unity{revision}"))
            }
            Self::Registry => Err(Failure::misuse(
                "Unity gets its package from a checkout of MECS or its git URL; name one with `--mecs`",
            )),
        }
    }

    /// Like `dependency`, with one more key, such as `optional = true`.
    pub fn dependency_with(&self, folder: &str, key: &str) -> String {
        let plain = self.dependency(folder);
        match plain.strip_suffix(" }") {
            Some(open) => format!("{open}, {key} }}"),
            None => format!("{{ version = {plain}, {key} }}"),
        }
    }

    pub fn named(place: &str) -> Result<Self> {
        if place.contains("://") {
            let url = place.to_owned();
            return Ok(Self::Git {
                url,
                revision: None,
            });
        }
        Self::checkout(Path::new(place)).ok_or_else(|| {
            Failure::misuse(format!(
                "`{place}` is neither a checkout of MECS nor a URL such as `https://…` or `ssh://git@…`"
            ))
        })
    }

    fn checkout(path: &Path) -> Option<Self> {
        let path = path
            .canonicalize()
            .ok()
            .filter(|it| it.to_str().is_some())?;
        path.join("mecs-runtime/Cargo.toml")
            .is_file()
            .then_some(Self::Checkout(path))
    }

    pub fn of_this_tool() -> Result<Self> {
        let program = std::env::current_exe().ok();
        let record = program
            .and_then(|it| fs::read_to_string(it.parent()?.parent()?.join(".crates.toml")).ok());
        let built_in = || Self::checkout(Path::new(env!("CARGO_MANIFEST_DIR")).parent()?);
        let origin = record.and_then(|it| Self::recorded(&it)).or_else(built_in);
        origin.ok_or_else(|| {
            Failure::misuse(
                "the checkout that this tool was built from is gone; name one with `--mecs`",
            )
        })
    }

    /// `cargo install` notes the source of each program, as `"name version (kind+url#revision)"`.
    fn recorded(record: &str) -> Option<Self> {
        let line = record
            .lines()
            .find(|line| line.starts_with(concat!("\"", env!("CARGO_PKG_NAME"), " ")))?;
        match line
            .split_once('(')?
            .1
            .rsplit_once(")\"")?
            .0
            .split_once('+')?
        {
            ("git", source) => {
                let (url, revision) = source.rsplit_once('#')?;
                let url = url.split('?').next()?.to_owned();
                Some(Self::Git {
                    url,
                    revision: Some(revision.to_owned()),
                })
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }
}

/// How Unity and npm name a package in a folder.
pub fn local_package(path: &Path) -> String {
    // A canonical path on Windows starts so, and they take only a plain one.
    format!("file:{}", shown(path).trim_start_matches(r"\\?\"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_from_git_starts_projects_on_its_own_revision() {
        let record = |source| format!("[v1]\n\"mecs-cli 0.1.0 ({source})\" = [\"mecs\"]\n");
        let origin =
            Origin::recorded(&record("git+https://example.com/mecs?branch=main#0a1b")).unwrap();
        let line = "{ git = \"https://example.com/mecs\", rev = \"0a1b\" }";
        assert_eq!(origin.dependency("mecs-net"), line);
        let package = "git+https://example.com/mecs?path=/unity#0a1b";
        assert_eq!(origin.unity_package().ok().as_deref(), Some(package));
        assert!(Origin::Registry.unity_package().is_err());
        assert_eq!(
            Origin::recorded(&record("path+file:///mecs/mecs-cli")),
            None
        );
    }
}
