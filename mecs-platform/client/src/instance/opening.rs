//! Putting an assigned match on the host, new or from its checkpoint.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use mecs_model::primitives::id_of;
use mecs_net::Match;
use mecs_runtime::content::ContentErrors;
use mecs_runtime::primitives::{PlayerId, Tick};
use mecs_runtime::save::{LoadError, Snapshot};
use mecs_runtime::{Content, Schema, World};

use super::access::Access;
use super::backlog::{ContentNames, Events, ReplayQueue};
use super::game::{Game, GameError};
use super::panics::{CRASHED, guarded};
use super::report::{Desk, Effects};
use super::shared::{Shared, is_retryable};
use super::spool::Spool;
use super::state::{Hosted, State};
use crate::play::{PlayError, lock};
use crate::protocol::limits::SEED_BITS;
use crate::protocol::{Assignment, ContentName};

/// Why a match is not on the host.
pub(super) enum Obstacle {
    /// It may be, later.
    Transient(String),
    /// It never will be. The cause is for the log, and the outcome for anyone.
    Permanent { cause: String, outcome: String },
}

pub(super) fn open<G: Game>(
    shared: &Shared<G>,
    assignment: &Assignment,
    access: &Access,
) -> Result<Hosted<G>, Obstacle> {
    let name = assignment.tenure.match_id.as_str();
    if shared.host.matches().iter().any(|game| game.name() == name) {
        return Err(Obstacle::Transient("its last epoch is still here".into()));
    }
    let outcome = CRASHED.into();
    let opened = guarded(|| try_open(shared, assignment, access));
    let opened = opened.map_err(|cause| Obstacle::Permanent { cause, outcome })?;
    opened.map_err(|error| {
        let cause = error.to_string();
        let outcome = format!("the match cannot start: {}", for_players(&error, &cause));
        match error.downcast_ref() {
            Some(PlayError::Platform(error)) if is_retryable(error) => Obstacle::Transient(cause),
            _ => Obstacle::Permanent { outcome, cause },
        }
    })
}

/// Errors from loading quote content or state, which players must not see.
fn for_players<'a>(error: &GameError, cause: &'a str) -> &'a str {
    if error.is::<ContentErrors>() {
        "its content does not load"
    } else if error.is::<PlayError>() || error.is::<LoadError>() {
        let first_line = cause.lines().next().unwrap_or_default();
        first_line.trim_end_matches(':')
    } else {
        cause
    }
}

fn try_open<G: Game>(
    shared: &Shared<G>,
    assignment: &Assignment,
    access: &Access,
) -> Result<Hosted<G>, GameError> {
    let (server, tenure) = (&shared.server, &assignment.tenure);
    let mut given = assignment.clone();
    if <G::Schema as Schema>::info().has_secrets() {
        // The seed is then the key to every secret, and a player could try all keys of 53 bits.
        given.seed |= u64::from(given.seed_high) << SEED_BITS;
    }
    let mut game = (shared.factory)(&given)?;
    let options = game.load_options();
    let stored = match assignment.resumes {
        true => server.checkpoint(tenure).map_err(PlayError::Platform)?,
        false => None,
    };
    let stored_sequence = stored.as_ref().map(|checkpoint| checkpoint.sequence);
    let spool = Spool::new(&shared.spool_folder, tenure);
    let unsent = spool.find(stored_sequence);
    let header = unsent.as_ref().map(|unsent| &unsent.header);
    let checkpoint = header.map(|header| &header.checkpoint).or(stored.as_ref());
    let outcome = header
        .and_then(|header| header.outcome.as_ref())
        .or(assignment.end.as_ref());

    let mut world = match (checkpoint, assignment.assets) {
        (Some(checkpoint), _) => World::load_with(&checkpoint.save, &options)?,
        (None, Some(version)) => game.new_world(shared.contents.get(server, version, &options)?)?,
        (None, None) => game.new_world(Content::new())?,
    };
    // From here on the options serve players' data, whose ids must follow the content's renames.
    let options = options.content(world.content());
    let (replay, tick, id) = (ReplayQueue::default(), world.now(), &tenure.match_id);
    if let Some(options) = game.record_options()
        && let Err(error) = world.record(replay.clone(), options)
    {
        shared.log(format_args!("match {id}: there is no replay: {error}"));
    }
    let tables = Content::<G::Schema>::new().to_bundle();
    let mut effects = Effects {
        events: Events::new(tables.into(), names_of(&world.content())?.into()),
        edits: Vec::new(),
    };
    let mut played = Match::new(id.as_str(), world).players_max(assignment.players_max as usize);
    let mut welcomed = BTreeSet::new();
    for seat in checkpoint.iter().flat_map(|checkpoint| &checkpoint.seats) {
        let player = PlayerId::new(seat.player);
        if played.hold_seat(player, seat.account.as_str()) && !seat.awaits_welcome {
            welcomed.insert(player);
        }
    }
    // Any account may watch, and a player can make a second one.
    let mut played = game.open(played).spectators_see_all(false);
    access.enforce(&mut played);
    if let Some(outcome) = outcome {
        played.end(outcome);
    }
    let is_urgent = unsent.is_some();
    if let Some(unsent) = unsent {
        unsent.add_to(&mut effects)?;
    }

    let state = Arc::new(Mutex::new(State {
        game,
        options,
        desk: Desk {
            tick,
            effects,
            is_urgent,
        },
        uploading: None,
        sequence: u64::from(tenure.epoch) << 32,
        stored_sequence,
        welcomed,
        profiles: Default::default(),
        spool,
        spooled: None,
    }));
    let hooked = state.clone();
    let handle = shared.host.add(played.after_tick(move |played| {
        let state = &mut *lock(&hooked);
        state.desk.tick = Tick::new(played.world().now().get().saturating_sub(1));
        state.game.after_tick(played, &mut state.desk);
        state.spool_if_ended(played);
    }))?;
    shared.log(format_args!(
        "match {id}, epoch {}: running from tick {tick}",
        tenure.epoch
    ));
    Ok(Hosted {
        handle,
        state,
        replay,
    })
}

fn names_of<S: Schema>(content: &Content<S>) -> Result<ContentNames, LoadError> {
    let (content, mut names) = (
        Snapshot::read(&content.to_bundle(), usize::MAX)?,
        ContentNames::new(),
    );
    let records = content.info().assets().flat_map(|(id, asset)| {
        content
            .records(id)
            .map(|(name, _)| (Some(asset.name.to_owned()), name.to_owned()))
    });
    for (asset, name) in records.chain(content.prefabs().map(|name| (None, name.to_owned()))) {
        names
            .entry(id_of(&name))
            .or_default()
            .push(ContentName { asset, name });
    }
    Ok(names)
}
