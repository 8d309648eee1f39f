//! Why there is no answer.

use mecs_runtime::replay::ReplayError;
use mecs_runtime::save::LoadError;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a file cannot be inspected, or a question has no answer.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
    needs_game: bool,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            needs_game: false,
        }
    }

    /// `lack` says what the file alone does not have.
    pub(crate) fn without_game(lack: impl fmt::Display) -> Self {
        Self {
            message: format!("{lack}; open the file with the game's own inspector for that"),
            needs_game: true,
        }
    }

    /// Whether the game's own code could answer what its file alone cannot.
    pub fn needs_game(&self) -> bool {
        self.needs_game
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// It is what `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::new(error)
    }
}

impl From<ReplayError> for Error {
    fn from(error: ReplayError) -> Self {
        Self::new(error)
    }
}

/// No lock here guards an update that a panic could leave half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
