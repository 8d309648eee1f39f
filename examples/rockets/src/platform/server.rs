//! The managed server: the platform starts it, and gives it the matches that its queues make.

use std::time::Duration;

use mecs_net::Match;
use mecs_platform_client::AssetCache;
use mecs_platform_client::instance::{Arrival, Desk, Game, GameError, Instance, Report};
use mecs_platform_client::protocol::Assignment;
use rockets::schema::*;

const MATCH_TICKS: u64 = 180 * TICK_RATE as u64;
/// A lost player's seat goes to backfill only after this.
const RECONNECT_GRACE: Duration = Duration::from_secs(10);

pub fn run() -> crate::Result {
    let cache = AssetCache::new(super::data_folder().join("cache"));
    Ok(Instance::from_environment(cache)?.run(TeamMatch::new)?)
}

struct TeamMatch {
    seed: u64,
    goal: u32,
}

impl TeamMatch {
    fn new(assignment: &Assignment) -> Result<Self, GameError> {
        let last_team = assignment.roster.iter().map(|member| member.team).max();
        let fits = last_team <= Some(1) && assignment.players_max as usize <= MEMBERS_MAX;
        if assignment.queue.is_none() || !fits {
            return Err(format!(
                "it needs a queue of two teams, with at most {MEMBERS_MAX} players"
            )
            .into());
        }
        Ok(Self {
            seed: assignment.seed,
            goal: if assignment.mode == "quick" { 2 } else { 10 },
        })
    }
}

impl Game for TeamMatch {
    type Schema = Schema;

    fn new_world(&mut self, _: Content) -> Result<World, GameError> {
        let mut world = World::new(self.seed);
        *world.singleton_mut() = Contest::new(world.now() + MATCH_TICKS, self.goal, [0, 0]);
        Ok(world)
    }

    fn open(&mut self, game: Match<Schema>) -> Match<Schema> {
        game.reconnect_grace(RECONNECT_GRACE)
    }

    /// A backfill arrives as the first players did, with the team of the seat that it fills.
    fn welcome(&mut self, game: &mut Match<Schema>, arrival: &Arrival<Schema>) {
        if let Some(team) = arrival.team {
            let team = Team::ALL[team as usize];
            game.world_mut().send(Enlist::new(arrival.player, team));
        }
    }

    fn after_tick(&mut self, game: &mut Match<Schema>, _: &mut Desk<Schema>) {
        let contest = *game.world().singleton::<Contest>();
        if contest.is_over(game.world().now()) {
            let [red, blue] = contest.kills;
            let (most, least) = (red.max(blue), red.min(blue));
            game.end(&match contest.leader() {
                Some(team) => format!("{} wins {most} to {least}", team.name()),
                None => format!("A draw at {most} each"),
            });
        }
    }

    /// The platform also ends matches, as when everyone has left. Those change no rating.
    fn conclude(&mut self, game: &Match<Schema>, report: &mut Report<Schema>) {
        let contest = game.world().singleton::<Contest>();
        if contest.is_over(game.world().now()) {
            let [red, blue] = contest.kills;
            report.places([1 + u32::from(red < blue), 1 + u32::from(blue < red)]);
        }
    }
}
