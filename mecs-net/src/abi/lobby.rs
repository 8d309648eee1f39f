//! Slow calls to a service that finds matches. This crate knows no such service: it carries words to
//! the one that the game names, and back.
//!
//! Each question runs on a thread of the library's own, so no call waits, and a caller's runtime can
//! unload its code while one is under way.

use super::session::Session;
use super::status::{Failure, Status};
use crate::Client;
use mecs_runtime::Schema;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

/// What the `lobby` of [`export_client!`](crate::export_client) opens. It answers the words of a
/// question, and may block. Its second argument says whether the caller has given up.
pub type Lobby<S> = Box<dyn Fn(&[&str], &dyn Fn() -> bool) -> Answer<S> + Send + Sync>;

/// Updates a client in place of [`Client::update`], and may replace it. It gives whether the
/// connection is being made anew, or why the client has ended.
pub type Attend<S> = Box<dyn FnMut(&mut Client<S>) -> Result<bool, String> + Send>;

/// What a [`Lobby`] says.
pub struct Answer<S> {
    /// For the caller.
    pub words: Vec<String>,
    /// The client that the question has connected, if any.
    pub client: Option<(Client<S>, Attend<S>)>,
}

/// The words as one text, and the client.
type Reply = (String, Option<Session>);
type Ask = Arc<dyn Fn(&[&str], &dyn Fn() -> bool) -> Reply + Send + Sync>;

/// What is behind a handle.
pub(super) enum Item {
    Lobby(Ask),
    /// The thread is told to give up once `_wanted` is dropped.
    Asked {
        thread: Option<JoinHandle<Reply>>,
        _wanted: Arc<()>,
    },
    /// With the handle of its client, or 0.
    Answered(String, u64),
}

impl Item {
    pub(super) fn of_lobby<S: Schema>(lobby: Lobby<S>) -> Self {
        Self::Lobby(Arc::new(move |words, is_cancelled| {
            let Answer { words, client } = lobby(words, is_cancelled);
            // A word may be a stranger's, and must not pass for two.
            let words = Vec::from_iter(words.iter().map(|it| it.replace('\0', "\u{fffd}")));
            let session = client.map(|(client, attend)| Session::attended(client, attend));
            (words.join("\0"), session)
        }))
    }

    pub(super) fn ask(&self, text: &[u8]) -> Result<Self, Failure> {
        let Self::Lobby(ask) = self else {
            return Err(Failure::invalid(
                "the handle is a question's, not a lobby's",
            ));
        };
        let text = String::from_utf8(text.to_vec());
        let text = text.map_err(|_| Failure::invalid("`words` is not UTF-8"))?;
        let (ask, _wanted) = (ask.clone(), Arc::new(()));
        let wanted = Arc::downgrade(&_wanted);
        let thread = thread::Builder::new()
            .name("mecs-lobby".into())
            .spawn(move || ask(&words(&text), &|| wanted.strong_count() == 0))
            .map_err(|error| Failure::new(Status::CannotStart, error))?;
        Ok(Self::Asked {
            thread: Some(thread),
            _wanted,
        })
    }

    /// The answer, once it has come. `adopt` gives its client a handle.
    pub(super) fn answer(
        &mut self,
        adopt: impl FnOnce(Session) -> u64,
    ) -> Result<Option<(&str, u64)>, Failure> {
        if let Self::Asked { thread, .. } = self
            && let Some(thread) = thread.take_if(|thread| thread.is_finished())
        {
            let reply = thread.join();
            let (text, session) = reply.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            *self = Self::Answered(text, session.map_or(0, adopt));
        }
        match self {
            Self::Lobby(_) => Err(Failure::invalid(
                "the handle is a lobby's, not a question's",
            )),
            Self::Asked { .. } => Ok(None),
            Self::Answered(text, client) => Ok(Some((text, *client))),
        }
    }
}

pub(super) fn words(text: &str) -> Vec<&str> {
    text.split('\0').collect()
}
