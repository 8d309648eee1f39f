//! What a call can fail with.

use std::fmt;
use std::time::Duration;

use crate::protocol::{Code, Problem};

/// Why a call failed. It is safe to print.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The platform said no.
    Refused(Problem),
    /// No whole answer came. The request may or may not have taken effect.
    Unreachable(String),
    /// The answer is not the platform's, or a file does not match its hash.
    BadAnswer(String),
    /// An address or a credential is missing or malformed, so nothing was sent.
    Setup(String),
    /// A local file cannot be read or written.
    Io(std::io::Error),
}

impl Error {
    /// The platform's reason, if it gave one.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Refused(problem) => Some(problem.code),
            _ => None,
        }
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        use Code::{NotReady, Throttled, TooSlow, Unavailable};
        matches!(self, Self::Unreachable(_))
            || matches!(
                self.code(),
                Some(NotReady | Throttled | TooSlow | Unavailable)
            )
    }

    /// How long the platform asked the caller to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused(problem) => problem.retry_after_seconds.map(Duration::from_secs),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Refused(problem) => problem.message.clone(),
            Self::Unreachable(cause) => format!("cannot reach the platform: {cause}"),
            Self::BadAnswer(cause) => format!("the platform's answer is wrong: {cause}"),
            Self::Setup(cause) => cause.clone(),
            Self::Io(error) => error.to_string(),
        };
        // The text may be a stranger's, and goes to terminals.
        f.write_str(&text.replace(char::is_control, "\u{fffd}"))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}
