//! A player's calls to the platform: logging in, a party, the queue and the result. They all block.

use std::thread;
use std::time::{Duration, Instant};

use mecs_net::Client;
use mecs_net::link::Conditions;
use mecs_platform_client::play::{Attendance, Lobby, PlayError};
use mecs_platform_client::protocol::{MatchState, QueueWish, Rating};
use mecs_platform_client::{AssetCache, Platform, Player};
use rockets::schema::{Schema, Team, Teams, Variants};

use crate::Result;

pub const CANCELLED: &str = "You left the queue";
const GAME: &str = "rockets";
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How long a server may take to hand in a result.
const RESULT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Session {
    player: Player,
    lobby: Lobby<Schema>,
    queue: String,
}

/// A place in one match.
pub struct Seat {
    attendance: Attendance<Schema>,
    rating_before: Rating,
}

impl Seat {
    /// In place of `client.update()`. It fails once the match is over.
    pub fn update(&mut self, client: &mut Client<Schema>) -> Result {
        Ok(self.attendance.update(client)?)
    }
}

impl Session {
    /// The same name at the same address is the same guest, and so has the same rating.
    pub fn log_in(
        platform: &Platform,
        name: &str,
        queue: &str,
        conditions: Conditions,
    ) -> Result<Self> {
        let file =
            format!("{name} at {}", platform.url()).replace(|it: char| !it.is_alphanumeric(), "-");
        let folder = super::data_folder();
        let player = platform.kept_guest(name, folder.join("logins").join(file))?;
        // An earlier run may have left this guest in a party, or with a seat from another queue.
        player.leave_party()?;
        if let Some(old) = player
            .queue_status()?
            .matched
            .filter(|it| it.queue != queue)
        {
            player.leave_match(&old.match_id)?;
        }
        let lobby = Lobby::new(GAME, AssetCache::new(folder.join("cache")));
        Ok(Self {
            player,
            lobby: lobby.terms(move |join| join.conditions(conditions.clone())),
            queue: queue.to_owned(),
        })
    }

    /// Invites a friend, or without one accepts an invitation, and waits until the party has both.
    pub fn form_party(&self, friend: Option<&str>) -> Result {
        match friend {
            Some(friend) => _ = self.player.invite(friend)?,
            None => println!("Have your friend add: --party {}", self.player.account().id),
        }
        println!("Waiting for your friend. Ctrl-C cancels");
        loop {
            let status = self.player.party()?;
            if status.party.is_some_and(|party| party.members.len() > 1) {
                return Ok(());
            }
            match status.invitations.first() {
                Some(invitation) if friend.is_none() => {
                    _ = self.player.accept_invitation(&invitation.party)?
                }
                _ => thread::sleep(POLL_INTERVAL),
            }
        }
    }

    /// Waits in the queue, and says how that goes. It gives nothing if it was cancelled.
    pub fn find_match(
        &self,
        say: impl Fn(&str),
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Option<(Client<Schema>, Seat)>> {
        let (mut said, mut asked_at) = (String::new(), Instant::now());
        let look = || {
            if asked_at.elapsed() > POLL_INTERVAL {
                asked_at = Instant::now();
                let words = self
                    .describe_wait()
                    .unwrap_or_else(|error| Some(error.to_string()));
                if let Some(words) = words.filter(|words| *words != said) {
                    say(&words);
                    said = words;
                }
            }
            is_cancelled()
        };
        let wish = QueueWish::default().queue(&self.queue);
        let (client, attendance) = match self.lobby.queue(&self.player, &wish, look) {
            Err(PlayError::LeftQueue) if is_cancelled() => {
                // The cancel may have come too late.
                if let Some(seat) = self.player.queue_status()?.matched {
                    self.player.leave_match(&seat.match_id)?;
                }
                return Ok(None);
            }
            found => found?,
        };
        let rating_before = self.rating()?;
        Ok(Some((
            client,
            Seat {
                attendance,
                rating_before,
            },
        )))
    }

    /// Says how a match went. If its connection has not ended, the seat is given up for backfill.
    pub fn finish(&self, client: Client<Schema>, seat: &Seat, ending: Result) -> Result<String> {
        let teams = client.world().singleton::<Teams>();
        let team = client.player().and_then(|me| teams.of(me));
        let (id, start) = (seat.attendance.match_id(), Instant::now());
        drop(client);
        let Err(reason) = ending else {
            self.player.leave_match(id)?;
            return Ok(
                "You left the match\nIf the others play it out, it counts for you too".into(),
            );
        };
        // The players hear of the end before the platform does.
        let outcome = loop {
            let info = self.player.match_info(id)?;
            if info.state == MatchState::Ended {
                break info
                    .outcome
                    .unwrap_or_default()
                    .replace(char::is_control, " ");
            } else if start.elapsed() > RESULT_TIMEOUT {
                return Err(reason);
            }
            thread::sleep(POLL_INTERVAL);
        };
        let (before, after) = (&seat.rating_before, self.rating()?);
        let rating = match after.matches > before.matches {
            true => format!(
                "Your rating went from {:.0} to {:.0}",
                before.rating, after.rating
            ),
            false => format!(
                "This match was not rated for you: you stay at {:.0}",
                after.rating
            ),
        };
        let team = team.map_or("no team", Team::name);
        Ok(format!("{outcome}\nYou played for {team}\n{rating}"))
    }

    fn describe_wait(&self) -> Result<Option<String>> {
        let status = self.player.queue_status()?;
        let Some(waiting) = status.waiting else {
            return Ok(status.matched.map(|_| "Joining the match".into()));
        };
        let queues = self.player.queues(GAME)?;
        let queue = queues.iter().find(|queue| queue.name == self.queue);
        Ok(queue.map(|queue| match waiting.absent.is_empty() {
            true => format!(
                "Waiting for a match: {} s, {} in the queue",
                waiting.seconds, queue.players
            ),
            false => "Waiting for your friend to queue".into(),
        }))
    }

    fn rating(&self) -> Result<Rating> {
        let ratings = self.player.ratings(GAME, &self.player.account().id)?;
        let rating = ratings.into_iter().find(|it| it.queue == self.queue);
        Ok(rating.ok_or("the platform no longer has this queue")?)
    }
}
