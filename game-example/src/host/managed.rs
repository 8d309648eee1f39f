//! One round as a match of the platform.

use super::LENGTH_FACTOR;
use super::rounds::Rounds;
use crate::new_match;
use crate::schema::*;
use mecs_net::Match;
use mecs_platform_client::instance::{Arrival, Desk, Game, GameError, Report};
use mecs_platform_client::protocol::{Assignment, ScoreRule};

const UNITS_PER_SIDE: u32 = 12;
/// How long the outcome is shown before the match ends.
const CURTAIN_TICKS: u64 = 180;

/// What a managed server does for one match. Bots play the sides that no account does.
pub struct Managed {
    seed: u64,
    setup: Setup,
    length: Length,
    rounds: Rounds,
}

impl Managed {
    /// For a match of the mode `default`, or of `quick`, which is a fifth as long.
    ///
    /// # Errors
    /// If it has another mode, or more seats than there are teams.
    pub fn new(assignment: &Assignment) -> Result<Self, GameError> {
        let factor = match assignment.mode.as_str() {
            "default" => LENGTH_FACTOR,
            "quick" => 1,
            mode => {
                return Err(format!("the modes are `default` and `quick`, not {mode:?}").into());
            }
        };
        let sides = assignment.players_max.max(2);
        if sides as usize > MAX_TEAMS {
            return Err(format!("a match has at most {MAX_TEAMS} seats, not {sides}").into());
        }
        Ok(Self {
            seed: assignment.seed,
            setup: Setup::new(sides as u8, UNITS_PER_SIDE * sides),
            length: Length::new(factor),
            rounds: Rounds::default(),
        })
    }
}

impl Game for Managed {
    type Schema = Schema;

    fn new_world(&mut self, content: Content) -> Result<World, GameError> {
        let mut world = new_match(self.seed, self.setup, content)?;
        *world.singleton_mut() = self.length;
        Ok(world)
    }

    fn open(&mut self, game: Match<Schema>) -> Match<Schema> {
        self.rounds = Rounds::resume(game.world(), &guests(&game));
        game
    }

    fn welcome(&mut self, game: &mut Match<Schema>, arrival: &Arrival<Schema>) {
        let world = game.world_mut();
        if let Ok(Profile { career }) = arrival.profile()
            && career.matches > 0
        {
            let record = format!("(has won {} of {})", career.wins, career.matches);
            world.input(arrival.player, Say::new(Str::truncated(&record)));
        }
    }

    fn after_tick(&mut self, game: &mut Match<Schema>, desk: &mut Desk<Schema>) {
        for killed in game.world().sent::<Killed>() {
            desk.event(killed, account_of(game, killed.killer));
        }
        for finished in game.world().sent::<Finished>() {
            desk.event(finished, account_of(game, finished.team));
        }
        let (guests, standing) = (guests(game), *game.world().singleton::<Standing>());
        if standing.phase == Phase::Over {
            if guests.is_empty() || game.world().now().since(standing.since) >= CURTAIN_TICKS {
                let winner = standing.winner.get();
                game.end(&winner.map_or("A draw".into(), |team| format!("{} wins", team.name())));
            }
        } else if !guests.is_empty() {
            self.rounds.seat(game.world_mut(), &guests);
            self.rounds.play(game.world_mut(), &guests);
        }
    }

    fn conclude(&mut self, game: &Match<Schema>, report: &mut Report<Schema>) {
        let standing = game.world().singleton::<Standing>();
        if standing.phase != Phase::Over {
            return;
        }
        for team in game.world().singleton::<Setup>().sides() {
            let Some(account) = account_of(game, team) else {
                continue;
            };
            let tally = game.world().singleton::<Scoreboard>().tallies[team.index()];
            let wins = u32::from(standing.winner.get() == Some(team));
            report.score("wins", account, wins.into(), ScoreRule::Add);
            report.score("kills", account, tally.kills.into(), ScoreRule::Best);
            report.edit_profile(account, move |Profile { career }: &mut Profile| {
                career.matches += 1;
                career.wins += wins;
                career.kills = career.kills.saturating_add(tally.kills);
                career.best_score = career.best_score.max(tally.score);
            });
        }
    }
}

fn guests(game: &Match<Schema>) -> Vec<PlayerId> {
    game.seats().map(|(player, _)| player).collect()
}

/// Who plays a side, unless a bot does.
fn account_of(game: &Match<Schema>, team: Team) -> Option<&str> {
    let seat = game.world().singleton::<Roster>().seats.get(team.index())?;
    let mut seats = game.seats();
    seats.find_map(|(player, account)| (player == seat.player).then_some(account))
}
