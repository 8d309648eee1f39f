//! What is inspected: a file, with its game or alone, or a running match.

use crate::error::{Error, Result};
use crate::history::{History, Pass, Played, Stored};
#[cfg(feature = "net")]
use crate::live::Live;
use crate::questions::{self, Subject};
use mecs_runtime::replay::{Game, Playback, Reel};
use mecs_runtime::save::{FileKind, LoadError, LoadOptions, MEMORY_LIMIT_DEFAULT, Snapshot};
use mecs_runtime::{Simulation, World};
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, thread};

/// Answers questions about a match, for its [page](Self::serve) or for a [program](Self::ask).
pub struct Inspector {
    name: String,
    /// `save`, `replay`, `bundle` or `match`.
    kind: &'static str,
    source: Source,
    other: Option<Box<Self>>,
}

enum Source {
    File(History),
    #[cfg(feature = "net")]
    Live(Live),
}

impl Inspector {
    /// Opens a save or a replay with its game, which can then play to any tick.
    ///
    /// # Errors
    /// If the file does not load. The message names it.
    pub fn open<S: Simulation>(path: impl AsRef<Path>, options: &LoadOptions<S>) -> Result<Self> {
        let game = Game::new(options);
        Self::of_file(path.as_ref(), Some(&game), |kind, bytes| match kind {
            FileKind::Replay => play(game.clone(), bytes),
            FileKind::Save => Ok(History::loaded(Playback::of(World::load_with(
                &bytes, options,
            )?))),
            _ => alone(kind, bytes),
        })
    }

    /// Opens a save, a bundle or a replay without its game, to show what the file itself holds.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_file(path.as_ref(), None, alone)
    }

    fn of_file(
        path: &Path,
        game: Option<&Game>,
        open: impl FnOnce(FileKind, Vec<u8>) -> Result<History>,
    ) -> Result<Self> {
        let named = |error: Error| Error::new(format_args!("cannot open {path:?}: {error}"));
        let bytes = Game::read_file(game, path).map_err(|error| match error {
            LoadError::Io { .. } => error.into(),
            _ => named(error.into()),
        })?;
        let unknown = || named(Error::new("this is not a MECS save, bundle or replay"));
        let kind = FileKind::of(&bytes).ok_or_else(unknown)?;
        let name = path.file_name().unwrap_or(path.as_os_str());
        Ok(Self {
            name: name.to_string_lossy().into(),
            kind: match kind {
                FileKind::Replay => "replay",
                FileKind::Save => "save",
                _ => "bundle",
            },
            source: Source::File(open(kind, bytes).map_err(named)?),
            other: None,
        })
    }

    /// Follows a match that a [`Host`](mecs_net::Host) runs. The match does no work for it until the
    /// first question. From then on it records into memory, and the last ten minutes can be visited.
    ///
    /// ```
    /// # use arena::schema::*;
    /// let (host, game) = mecs_net::Host::local(World::new(42))?;
    /// let page = mecs_inspector::Inspector::of_match(game).serve(0)?;
    /// assert!(page.address().starts_with("http://127.0.0.1:"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "net")]
    pub fn of_match<S: Simulation>(game: mecs_net::MatchHandle<S>) -> Self {
        Self {
            name: game.name().into(),
            kind: "match",
            source: Source::Live(Live::new(game)),
            other: None,
        }
    }

    /// Sets for how long a match goes on recording after the last question: two minutes by default.
    /// An open page asks all the time.
    #[cfg(feature = "net")]
    #[must_use]
    pub fn linger(mut self, time: std::time::Duration) -> Self {
        if let Source::Live(live) = &mut self.source {
            live.linger = time;
        }
        self
    }

    /// Sets what to compare this with, such as the replay of another run.
    #[must_use]
    pub fn compare_with(mut self, other: Self) -> Self {
        self.other = Some(Box::new(other));
        self
    }

    /// Answers a question, such as `{"ask": "value", "entity": "12v1", "field": "Health", "tick": 90}`.
    /// `docs/inspector.md` lists those that keep their form from release to release.
    ///
    /// # Errors
    /// If the question is malformed, or has no answer.
    pub fn ask(&self, question: Value) -> Result<Value> {
        let other = self.other.as_deref().map(Self::subject).transpose()?;
        questions::answer(question, &self.subject()?, other.as_ref())
    }

    fn subject(&self) -> Result<Subject<'_>> {
        Ok(Subject {
            name: &self.name,
            kind: self.kind,
            history: match &self.source {
                Source::File(history) => history.clone(),
                #[cfg(feature = "net")]
                Source::Live(live) => History::Played(live.played()?),
            },
            #[cfg(feature = "net")]
            live: match &self.source {
                Source::Live(live) => Some(live),
                Source::File(_) => None,
            },
        })
    }
}

fn alone(kind: FileKind, bytes: Vec<u8>) -> Result<History> {
    Ok(match kind {
        FileKind::Replay => History::Stored(Arc::new(Stored::new(Reel::read(bytes)?))),
        _ => History::single(Snapshot::read(&bytes, MEMORY_LIMIT_DEFAULT)?),
    })
}

/// Starts the pass over a recording, which ends early if the inspector is dropped.
fn play(game: Game, recording: Vec<u8>) -> Result<History> {
    let played = Played::new(game, recording)?;
    let history = History::Played(played.clone());
    history.at(Some(history.span().0))?;
    let (played, mut pass) = (Arc::downgrade(&played), Pass::new());
    let thread = thread::Builder::new().name("mecs-inspector".into());
    let run = move || while played.upgrade().is_some_and(|it| pass.step(&it)) {};
    thread.spawn(run).map_err(Error::new)?;
    Ok(history)
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector")
            .field(self.kind, &self.name)
            .finish_non_exhaustive()
    }
}
