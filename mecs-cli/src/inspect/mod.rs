//! Saves, content bundles and replays, read through their own type tables.

mod census;
mod report;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use clap::Args;
use mecs_inspector::{Inspector, Page};
use mecs_model::diagnostic::{closest, or_list};
use mecs_runtime::reflect::is_derived;
use mecs_runtime::replay::Survey;
use mecs_runtime::save::{FileKind, MEMORY_LIMIT_DEFAULT, Snapshot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Failure, Result};
use crate::text::shown;
use report::Report;

const LIMIT_DEFAULT: usize = 20;

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inspect {
    /// A save, a content bundle or a replay
    pub file: PathBuf,
    /// A second file, to list where the two differ
    pub other: Option<PathBuf>,
    /// List entities and their values
    #[arg(long)]
    #[serde(default)]
    entities: bool,
    /// List the entities that have all of these components
    #[arg(long, value_name = "COMPONENT", value_delimiter = ',')]
    #[serde(default)]
    with: Vec<String>,
    /// List the entities that have none of these components
    #[arg(long, value_name = "COMPONENT", value_delimiter = ',')]
    #[serde(default)]
    without: Vec<String>,
    /// Give every entity, singleton and asset record; as JSON, this is an export
    #[arg(long)]
    #[serde(default)]
    all: bool,
    /// The most entities or differences to list [default: 20, or no limit with `all`]
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
    /// The tick of a replay's keyframe to read; by default the last
    #[arg(long, value_name = "TICK")]
    keyframe: Option<u64>,
    /// Serve the inspector's page on it, to this machine alone, until stopped
    #[arg(long, conflicts_with_all = ["entities", "with", "without", "all", "limit", "keyframe"])]
    #[serde(skip)]
    pub web: bool,
    /// The page's port [default: a free one]
    #[arg(long, requires = "web")]
    #[serde(skip)]
    port: Option<u16>,
}

/// Where the page is.
#[derive(Serialize)]
pub struct Served {
    address: String,
    #[serde(skip)]
    pub page: Page,
}

impl Answer for Served {}

impl fmt::Display for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.page)
    }
}

/// Opens a file for the inspector's questions, without its game.
pub fn open_alone(path: &Path) -> Result<Inspector> {
    let named = |error| Failure::misuse(format!("`{}`: {error}", shown(path)));
    length_of(path).map_err(named)?;
    Inspector::read(path).map_err(Failure::refusal)
}

struct Opened {
    kind: FileKind,
    bytes: usize,
    snapshot: Snapshot,
    recording: Option<Survey>,
}

impl Opened {
    /// A bundle opens as a blank world, whose tick, hash and singletons are not the bundle's.
    fn is_world(&self) -> bool {
        self.kind != FileKind::Bundle
    }
}

/// Which entities to list.
struct Selection {
    with: Vec<String>,
    without: Vec<String>,
    limit: usize,
}

impl Inspect {
    pub fn serve(&self) -> Result<Served> {
        let mut inspector = open_alone(&self.file)?;
        if let Some(other) = &self.other {
            inspector = inspector.compare_with(open_alone(other)?);
        }
        let page = (inspector.serve(self.port.unwrap_or(0))).map_err(Failure::refusal)?;
        let address = page.address().into();
        Ok(Served { address, page })
    }

    pub fn run(&self) -> Result<Report> {
        let mut filters = self.with.iter().chain(&self.without).peekable();
        let selects = self.entities || self.all || filters.peek().is_some();
        if selects && self.other.is_some() {
            return Err(Failure::misuse(
                "two files are compared whole; name one to list its entities",
            ));
        }
        let file = self.open(&self.file)?;
        let other = self.other.as_deref().map(|it| self.open(it)).transpose()?;
        if self.keyframe.is_some() && other.iter().chain([&file]).all(|it| it.recording.is_none()) {
            return Err(Failure::misuse(format!("a {} has no keyframes", file.kind)));
        }
        let limit = (self.limit).unwrap_or(if self.all { usize::MAX } else { LIMIT_DEFAULT });
        if let Some(other) = other {
            return Ok(Report::differences(&file.snapshot, &other.snapshot, limit));
        }
        let components = file.snapshot.info().components.iter();
        let names = components
            .filter(|it| it.storage.is_on_entities() && !is_derived(it.name))
            .map(|it| it.name);
        if let Some(unknown) = filters.find(|name| names.clone().all(|it| it != *name)) {
            let known =
                closest(unknown, names.clone()).map_or_else(|| or_list(names), |it| or_list([it]));
            return Err(Failure::misuse(format!(
                "the file has no component `{unknown}`; try {known}"
            )));
        }
        let selection = (selects || self.limit.is_some()).then(|| Selection {
            with: self.with.clone(),
            without: self.without.clone(),
            limit,
        });
        Ok(Report::contents(file, selection, self.all))
    }

    fn open(&self, path: &Path) -> Result<Opened> {
        let named = |error: &dyn std::fmt::Display| format!("`{}`: {error}", shown(path));
        let bytes = read(path).map_err(|error| Failure::misuse(named(&error)))?;
        let damaged = |error| Failure::refusal(named(&error));
        let kind = FileKind::of(&bytes)
            .ok_or_else(|| Failure::refusal(named(&"this is not a MECS save, bundle or replay")))?;
        let recording =
            (kind == FileKind::Replay).then(|| Survey::read(&bytes, MEMORY_LIMIT_DEFAULT));
        let recording = recording.transpose().map_err(damaged)?;
        let mut state = &bytes[..];
        if let Some(Survey { keyframes, .. }) = &recording {
            let mut latest = keyframes.iter().rev();
            let found = latest.find(|(tick, _)| self.keyframe.is_none_or(|it| it == *tick));
            let ticks = || or_list(keyframes.iter().map(|(tick, _)| tick));
            let absent = || Failure::misuse(named(&format!("no such keyframe; try {}", ticks())));
            state = &bytes[found.ok_or_else(absent)?.1.clone()];
        }
        Ok(Opened {
            kind,
            bytes: bytes.len(),
            snapshot: Snapshot::read(state, MEMORY_LIMIT_DEFAULT).map_err(damaged)?,
            recording,
        })
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let length = length_of(path)?;
    // A recording may still be growing.
    let mut bytes = Vec::with_capacity(length as usize);
    fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Refuses what cannot be read whole.
fn length_of(path: &Path) -> std::io::Result<u64> {
    let limit = MEMORY_LIMIT_DEFAULT as u64;
    match fs::metadata(path)? {
        file if !file.is_file() => Err(std::io::Error::other("it is not a regular file")),
        file if file.len() > limit => Err(std::io::Error::other(format!(
            "it is larger than {} MiB",
            limit >> 20
        ))),
        file => Ok(file.len()),
    }
}
