//! Why a player is not in a match.

use std::fmt;

use mecs_net::ClientError;

use crate::Error;

/// Why a match could not be joined or stayed in, or its data not be read.
#[derive(Debug)]
#[non_exhaustive]
pub enum PlayError {
    /// The platform refused, or could not be reached.
    Platform(Error),
    /// The game server refused, or the connection has ended.
    Connection(ClientError),
    /// A player's data, or on a server the game's content, does not load with this schema, for this reason.
    Unreadable(String),
    /// The player is no longer in the queue: they left it, or no match was found in time.
    LeftQueue,
}

impl fmt::Display for PlayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Platform(error) => error.fmt(f),
            Self::Connection(error) => error.fmt(f),
            Self::Unreadable(cause) => f.write_str(cause),
            Self::LeftQueue => f.write_str("the queue was left, or had no match in time"),
        }
    }
}

impl std::error::Error for PlayError {}

impl From<Error> for PlayError {
    fn from(error: Error) -> Self {
        Self::Platform(error)
    }
}

impl From<std::io::Error> for PlayError {
    fn from(error: std::io::Error) -> Self {
        Self::Platform(error.into())
    }
}

impl From<ClientError> for PlayError {
    fn from(error: ClientError) -> Self {
        Self::Connection(error)
    }
}
