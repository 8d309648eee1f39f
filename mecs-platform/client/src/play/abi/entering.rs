//! The questions that give a client.

use mecs_net::Client;
use mecs_net::abi::Attend;
use mecs_runtime::Schema;

use super::words::given;
use super::{IsCancelled, State};
use crate::play::{Attendance, PlayError, lock};
use crate::protocol::{JoinMatch, MatchId, QueueWish, QuickJoin};

type Entered<S> = (MatchId, (Client<S>, Attend<S>));

impl<S: Schema> State<S> {
    /// Nothing, for a question of another kind.
    pub(super) fn enter(
        &self,
        question: &[&str],
        is_cancelled: IsCancelled,
    ) -> Result<Option<Entered<S>>, PlayError> {
        let (player, mut how) = (self.player(), JoinMatch::default());
        let (player, (client, seat)) = match *question {
            ["quick_join", mode] => {
                let (player, mode) = (player?, given(mode).map(Into::into));
                let wish = QuickJoin { mode };
                let ask = || player.quick_join(&self.game, &wish);
                let entry = self.lobby.enter(&player, ask, is_cancelled)?;
                (player, entry)
            }
            ["join", id, spectator] => {
                how.spectator = spectator == "true";
                let player = player?;
                let ask = || player.join(&id.into(), &how);
                let entry = self.lobby.enter(&player, ask, is_cancelled)?;
                (player, entry)
            }
            ["queue", queue, region] => {
                let [queue, region] = [queue, region].map(|it| given(it).map(Into::into));
                let (player, wish) = (player?, QueueWish { queue, region });
                let _turn = lock(&self.queue_turn);
                let entry = self.lobby.enter_by_queue(&player, &wish, is_cancelled)?;
                (player, entry)
            }
            _ => return Ok(None),
        };
        let mut attendance = Attendance::new(&self.lobby, &player, &seat, how);
        let attend: Attend<S> = Box::new(move |client| match attendance.update(client) {
            Ok(()) => Ok(attendance.is_rejoining()),
            Err(error) => Err(error.to_string()),
        });
        Ok(Some((seat.match_id, (client, attend))))
    }
}
