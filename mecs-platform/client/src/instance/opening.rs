//! Putting an assigned match on the host, new or from its checkpoint.

use std::sync::{Arc, Mutex};

use mecs_net::{Match, MatchHandle};
use mecs_runtime::primitives::{PlayerId, Tick};
use mecs_runtime::save::LoadOptions;
use mecs_runtime::{Content, World};

use super::backlog::Tape;
use super::game::{CRASHED, guarded};
use super::{Desk, Game, GameError, Shared, may_pass};
use crate::play::{PlayError, lock};
use crate::protocol::Assignment;

/// A match on the host. Whoever needs both locks takes the match's first.
pub(super) struct Hosted<G: Game> {
    pub handle: MatchHandle<G::Schema>,
    pub rules: Arc<Mutex<Rules<G>>>,
    pub first_tick: Tick,
    pub tape: Tape,
    pub content: Content<G::Schema>,
    pub options: LoadOptions<G::Schema>,
    /// The players that came with the checkpoint.
    pub resumed: Vec<PlayerId>,
}

/// The game's part of a match.
pub(super) struct Rules<G: Game> {
    pub game: G,
    pub desk: Desk<G::Schema>,
}

/// Why a match is not on the host.
pub(super) enum Obstacle {
    /// It may be, later.
    Passing(String),
    /// It never will be. The cause is for the log, and the outcome for anyone.
    Lasting { cause: String, outcome: String },
}

pub(super) fn open<G: Game>(
    shared: &Shared<G>,
    assignment: &Assignment,
) -> Result<Hosted<G>, Obstacle> {
    let name = assignment.tenure.match_id.as_str();
    if shared.host.matches().iter().any(|game| game.name() == name) {
        return Err(Obstacle::Passing("its last epoch is still here".into()));
    }
    let outcome = CRASHED.into();
    let opened = guarded(|| try_open(shared, assignment));
    let opened = opened.map_err(|cause| Obstacle::Lasting { cause, outcome })?;
    opened.map_err(|error| {
        let cause = error.to_string();
        match error.downcast_ref() {
            Some(PlayError::Platform(error)) if may_pass(error) => Obstacle::Passing(cause),
            _ => Obstacle::Lasting {
                outcome: format!("the match cannot start: {cause}"),
                cause,
            },
        }
    })
}

fn try_open<G: Game>(shared: &Shared<G>, assignment: &Assignment) -> Result<Hosted<G>, GameError> {
    let (server, tenure) = (&shared.server, &assignment.tenure);
    let mut game = (shared.factory)(assignment)?;
    let options = game.load_options();
    let checkpoint = match assignment.resumes {
        true => server.checkpoint(tenure).map_err(PlayError::Platform)?,
        false => None,
    };
    let mut world = match (&checkpoint, assignment.assets) {
        (Some(checkpoint), _) => World::load_with(&checkpoint.save, &options)?,
        (None, Some(version)) => game.new_world(shared.contents.get(server, version, &options)?)?,
        (None, None) => game.new_world(Content::new())?,
    };
    let (tape, content, first_tick) = (Tape::default(), world.content(), world.now());
    if let Some(options) = game.record_options()
        && let Err(error) = world.record(tape.clone(), options)
    {
        let id = &tenure.match_id;
        shared.log(format_args!("match {id}: there is no replay: {error}"));
    }
    let mut played =
        Match::new(tenure.match_id.as_str(), world).players_max(assignment.players_max as usize);
    for seat in checkpoint.iter().flat_map(|checkpoint| &checkpoint.seats) {
        played.hold_seat(PlayerId::new(seat.player), seat.account.as_str());
    }
    let resumed = played.seats().map(|(player, _)| player).collect();
    let played = game.open(played);
    let desk = Desk::new();
    let rules = Arc::new(Mutex::new(Rules { game, desk }));
    let hooked = rules.clone();
    let handle = shared.host.add(played.after_tick(move |played| {
        let Rules { game, desk } = &mut *lock(&hooked);
        desk.tick = Tick::new(played.world().now().get().saturating_sub(1));
        game.after_tick(played, desk);
    }))?;
    Ok(Hosted {
        handle,
        rules,
        first_tick,
        tape,
        content,
        options,
        resumed,
    })
}
