//! The questions that give a client.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use mecs_net::Client;
use mecs_net::abi::Attend;
use mecs_runtime::Schema;

use super::words::given;
use super::{IsCancelled, State};
use crate::Player;
use crate::play::{Attendance, PlayError, lock};
use crate::protocol::{JoinMatch, MatchId, QueueWish, QuickJoin, Seat};

const LOOK_INTERVAL: Duration = Duration::from_millis(20);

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
                let player = player?;
                let entry = self.queue(&player, &QueueWish { queue, region }, is_cancelled)?;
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

    /// The platform holds each poll for seconds, in which a player who has given up could be matched.
    /// So another thread polls, and this one is free to leave at once.
    fn queue(
        &self,
        player: &Player,
        wish: &QueueWish,
        is_cancelled: IsCancelled,
    ) -> Result<(Client<S>, Seat), PlayError> {
        let _turn = lock(&self.queue_turn);
        if is_cancelled() {
            return Err(PlayError::LeftQueue);
        }
        let (lobby, has_given_up) = (&self.lobby, AtomicBool::new(false));
        let wait = || lobby.enter_by_queue(player, wish, || has_given_up.load(Ordering::SeqCst));
        thread::scope(|scope| {
            let waiter = thread::Builder::new().name("mecs-queue".into());
            let waiter = waiter.spawn_scoped(scope, wait)?;
            while !waiter.is_finished() {
                if is_cancelled() {
                    has_given_up.store(true, Ordering::SeqCst);
                    // If this fails or comes before the entry, the waiter leaves in its turn.
                    _ = player.leave_queue();
                    break;
                }
                thread::sleep(LOOK_INTERVAL);
            }
            (waiter.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
