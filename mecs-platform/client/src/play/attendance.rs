//! Staying in a match while its servers come and go.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use mecs_net::Client;
use mecs_runtime::Schema;

use super::lobby::is_cut_off;
use super::{Lobby, PlayError};
use crate::protocol::{JoinMatch, MatchId, Seat};
use crate::{Error, Player};

type Entry<S> = Result<(Client<S>, Seat), PlayError>;

/// A player's place in one match, which outlasts any one connection to it.
pub struct Attendance<S> {
    lobby: Lobby<S>,
    player: Player,
    match_id: MatchId,
    epoch: u32,
    how: JoinMatch,
    state: State<S>,
}

// An engine such as Bevy keeps it among data that threads share.
const _: () = {
    fn _is_shareable<S: Schema>(attendance: Attendance<S>) -> impl Send + Sync {
        attendance
    }
};

enum State<S> {
    Connected,
    /// The thread gives up once `_wanted` is dropped.
    Rejoining {
        thread: JoinHandle<Entry<S>>,
        _wanted: Arc<()>,
    },
    Over,
}

impl<S: Schema> Attendance<S> {
    pub(super) fn new(lobby: &Lobby<S>, player: &Player, seat: &Seat, how: JoinMatch) -> Self {
        Self {
            lobby: lobby.clone(),
            player: player.clone(),
            match_id: seat.match_id.clone(),
            epoch: seat.epoch,
            how,
            state: State::Connected,
        }
    }

    /// Updates the client that came with this attendance. It never waits.
    ///
    /// If the connection is lost, the old replica stands still while another thread finds the match
    /// again. Then `client` is replaced, and its view reports the whole world as new. That world
    /// may be some seconds older, if the match resumed from a checkpoint.
    ///
    /// # Errors
    /// If the match has ended or sent the player away, or could not be found again in time.
    pub fn update(&mut self, client: &mut Client<S>) -> Result<(), PlayError> {
        self.state = match std::mem::replace(&mut self.state, State::Over) {
            State::Rejoining { thread, .. } if thread.is_finished() => {
                let entry = thread.join();
                let (new, seat) = entry.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                (*client, self.epoch) = (new, seat.epoch);
                State::Connected
            }
            state => state,
        };
        match (client.update(), &self.state) {
            (Ok(()), _) | (_, State::Rejoining { .. }) => Ok(()),
            (Err(error), State::Connected) if is_cut_off(&error) => Ok(self.rejoin()?),
            (Err(error), _) => Err(error.into()),
        }
    }

    /// Whether the connection is lost, and a new one is being made.
    pub fn is_rejoining(&self) -> bool {
        matches!(self.state, State::Rejoining { .. })
    }

    /// The match.
    pub fn match_id(&self) -> &MatchId {
        &self.match_id
    }

    /// The match's epoch when the client connected. It grows with each move to a server.
    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    fn rejoin(&mut self) -> Result<(), Error> {
        let (lobby, player) = (self.lobby.clone(), self.player.clone());
        let (id, how) = (self.match_id.clone(), self.how.clone());
        let _wanted = Arc::new(());
        let wanted = Arc::downgrade(&_wanted);
        let thread = thread::Builder::new().name("mecs-rejoin".into());
        let thread = thread.spawn(move || {
            let is_cancelled = || wanted.strong_count() == 0;
            lobby.enter(&player, || player.join(&id, &how), is_cancelled)
        })?;
        self.state = State::Rejoining { thread, _wanted };
        Ok(())
    }
}
