//! Outcomes as numbers, and the text behind a failure.

use crate::transport::{CloseReason, ConnectError};
use crate::{ClientError, InputError};
use std::cell::RefCell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call went, as an `int32_t`. A failure is negative, and [`last_error`](super::last_error)
/// explains it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[non_exhaustive]
pub enum Status {
    /// It was done.
    Ok = 0,
    /// There is no such entity, component, record or hash, or no answer yet.
    Absent = 1,
    /// The component was copied, and is disabled.
    Disabled = 2,
    /// A lobby's client has lost its connection, and is making another. Its worlds stand still, and
    /// the next update that is `Ok` reports all of the new ones as spawned.
    Rejoining = 3,
    /// A pointer is null, though it has to lead to some bytes.
    NullPointer = -1,
    /// The handle was closed, or never opened.
    ClosedHandle = -2,
    /// The caller's fingerprint is not the library's, or its [`VERSION`](super::VERSION) is a later one.
    Mismatch = -3,
    /// A number, size, text or value is not valid.
    InvalidArgument = -4,
    /// The address is unknown, or the socket or server cannot be set up.
    CannotStart = -5,
    /// The connection was refused, or has ended. The replica stays readable.
    Ended = -6,
    /// The client is not in a match, only watches, or has sent too much.
    CannotSend = -7,
    /// Rust code panicked. From then on that handle can only be closed.
    Panicked = -8,
}

/// How a connection has ended, as a `uint32_t`, which tells whether to try again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Ending {
    /// It has not.
    None = 0,
    /// The server was not reached, or went silent. The seat may still be held.
    Lost = 1,
    /// The server did not admit the client.
    Refused = 2,
    /// The two ends differ in their protocol, schema or content.
    Mismatch = 3,
    /// Either end closed it, or found a fault in the other.
    Closed = 4,
}

impl Ending {
    pub(super) fn of(error: &ClientError) -> Self {
        match error {
            ClientError::Connect(ConnectError::TimedOut(_) | ConnectError::Link(_))
            | ClientError::Closed(CloseReason::TimedOut | CloseReason::Stalled) => Self::Lost,
            ClientError::Connect(ConnectError::VersionMismatch { .. })
            | ClientError::SchemaMismatch(_)
            | ClientError::ContentMismatch(_) => Self::Mismatch,
            ClientError::Connect(_) => Self::Refused,
            _ => Self::Closed,
        }
    }
}

#[derive(Debug)]
pub(super) struct Failure {
    status: Status,
    text: String,
}

impl Failure {
    pub(super) fn new(status: Status, text: impl Display) -> Self {
        let text = text.to_string();
        Self { status, text }
    }

    pub(super) fn invalid(text: impl Display) -> Self {
        Self::new(Status::InvalidArgument, text)
    }

    pub(super) fn of_start(error: &ClientError, text: impl Display) -> Self {
        match error {
            ClientError::BadName(_) => Self::invalid(text),
            _ => Self::new(Status::CannotStart, text),
        }
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        match error {
            InputError::Invalid(reason) => Self::invalid(reason),
            other => Self::new(Status::CannotSend, other),
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(super) fn last_error() -> String {
    LAST_ERROR.with_borrow(String::clone)
}

/// Runs a call, and turns its failure or panic into a status.
pub(super) fn guard(call: impl FnOnce() -> Result<Status, Failure>) -> Status {
    let failure = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(status)) => return status,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = format!("Rust code panicked: {}", crate::sync::message_of(&*panic));
            // Dropping it could panic again, and so could dropping that panic.
            if let Err(again) = catch_unwind(AssertUnwindSafe(|| drop(panic))) {
                std::mem::forget(again);
            }
            Failure::new(Status::Panicked, text)
        }
    };
    // A thread that is ending may have no locals left.
    let _ = LAST_ERROR.try_with(|last| last.replace(failure.text));
    failure.status
}
