//! One round as a match of the platform.

use super::LENGTH_FACTOR;
use super::rounds::Rounds;
use crate::new_match;
use crate::schema::*;
use mecs_net::Match;
use mecs_platform_client::instance::{Arrival, Desk, Game, GameError, Report};
use mecs_platform_client::protocol::{Assignment, ScoreRule};

const UNITS_PER_SIDE: u32 = 12;
/// Enough for a game of orders, and a server then holds far more matches.
const SEND_RATE: u32 = 20;
/// How long the outcome is shown before the match ends.
const OUTCOME_TICKS: u64 = 180;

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

    fn open(&mut self, mut game: Match<Schema>) -> Match<Schema> {
        self.rounds = Rounds::resume(game.world(), &clients(&game));
        // A checkpoint of the first release has no stints.
        if stints(game.world()).next().is_none() {
            note_stints(&mut game, true);
        }
        game.send_rate(SEND_RATE)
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
            let stint = stint_of(game.world(), finished.team);
            let credited = stint.filter(|(_, stint)| is_most_of_round(game.world(), stint));
            desk.event(finished, credited.map(|(_, stint)| &*stint.account));
        }
        let (clients, standing) = (clients(game), *game.world().singleton::<Standing>());
        if standing.phase == Phase::Over {
            if clients.is_empty() || game.world().now().since(standing.since) >= OUTCOME_TICKS {
                let winner = standing.winner.get();
                game.end(&winner.map_or("A draw".into(), |team| format!("{} wins", team.name())));
            }
        } else if !clients.is_empty() {
            self.rounds.seat(game.world_mut(), &clients);
            note_stints(game, self.rounds.is_waiting(game.world()));
            self.rounds.play(game.world_mut(), &clients);
        }
    }

    fn conclude(&mut self, game: &Match<Schema>, report: &mut Report<Schema>) {
        let standing = game.world().singleton::<Standing>();
        if standing.phase != Phase::Over {
            return;
        }
        for stint in stints(game.world()) {
            let (account, team) = (&*stint.account, stint.team);
            let tally = game.world().singleton::<Scoreboard>().tallies[team.index()];
            let (kills, score) = (
                tally.kills - stint.inherited.kills,
                tally.score - stint.inherited.score,
            );
            let matches = u32::from(is_most_of_round(game.world(), stint));
            let wins = matches * u32::from(standing.winner.get() == Some(team));
            report.score("wins", account, wins.into(), ScoreRule::Add);
            report.score("kills", account, kills.into(), ScoreRule::Best);
            report.edit_profile(account, move |Profile { career }: &mut Profile| {
                career.matches += matches;
                career.wins += wins;
                career.kills = career.kills.saturating_add(kills);
                career.best_score = career.best_score.max(score);
            });
        }
    }
}

/// Keeps one `Stint` for each side that an account plays. It is in the world, so that it moves with
/// the match. Whoever comes before anyone has moved has missed nothing.
fn note_stints(game: &mut Match<Schema>, is_unplayed: bool) {
    for team in game.world().singleton::<Setup>().sides() {
        let account = account_of(game, team).map(Str::truncated);
        let world = game.world_mut();
        let old = stint_of(world, team).map(|(entity, stint)| (entity, stint.account));
        if old.map(|old| old.1) == account {
            continue;
        }
        if let Some((entity, _)) = old {
            world.despawn(entity);
        }
        if let Some(account) = account {
            let mut stint = Stint::new(account, team, 0, Tally::default());
            if !is_unplayed {
                stint.ticks_missed = world.now().get();
                stint.inherited = world.singleton::<Scoreboard>().tallies[team.index()];
            }
            world.spawn(Credit { stint });
        }
    }
}

fn stint_of(world: &World, team: Team) -> Option<(Entity, &Stint)> {
    let entity = world.index::<Stints>().get(team).next()?;
    Some((entity, world.get(entity)?))
}

fn stints(world: &World) -> impl Iterator<Item = &Stint> {
    let sides = world.singleton::<Setup>().sides();
    sides.filter_map(|team| Some(stint_of(world, team)?.1))
}

/// Whether a finished round's win or loss is the account's, and not that of the bot before it.
fn is_most_of_round(world: &World, stint: &Stint) -> bool {
    2 * stint.ticks_missed <= world.singleton::<Standing>().since.get()
}

fn clients(game: &Match<Schema>) -> Vec<PlayerId> {
    game.seats().map(|(player, _)| player).collect()
}

/// Who plays a side, unless a bot does.
fn account_of(game: &Match<Schema>, team: Team) -> Option<&str> {
    let seat = game.world().singleton::<Roster>().seats.get(team.index())?;
    let mut seats = game.seats();
    seats.find_map(|(player, account)| (player == seat.player).then_some(account))
}
