//! One match's calls to the platform.
//!
//! A call that gets no answer may have taken effect. So each is safe to repeat, and is repeated until
//! the platform has said yes or no.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Mutex;

use mecs_net::Match;
use mecs_runtime::save::LoadOptions;

use super::backlog::ReplayQueue;
use super::edit::Edit;
use super::game::Game;
use super::report::{Effects, Report};
use super::shared::{Shared, is_retryable};
use super::state::State;
use crate::Error;
use crate::play::lock;
use crate::protocol::limits::{
    BATCH_EVENTS_MAX, BATCH_JSON_BYTES_MAX, EVENT_JSON_BYTES_MAX, OUTCOME_CHARACTERS_MAX,
    PLAYER_DATA_BYTES_MAX, REPLAY_PART_BYTES_MAX,
};
use crate::protocol::{
    Account, AccountId, Checkpoint, Code, EventBatch, MatchResult, PlayerData, PlayerWrite, Tenure,
    UnappliedEdit,
};

/// Why an upload is not done. A refusal is none of these: it is logged, and that is the end of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Halt {
    /// Try again.
    Later,
    /// The match is another server's now.
    Fenced,
}

impl Halt {
    pub fn worst<const N: usize>(outcomes: [Result<(), Self>; N]) -> Result<(), Self> {
        let halts = outcomes.into_iter().filter_map(Result::err);
        halts.max().map_or(Ok(()), Err)
    }
}

pub(super) struct Uploader<'a, G: Game> {
    shared: &'a Shared<G>,
    tenure: &'a Tenure,
    /// The checkpoint that is being uploaded. [`State::uploading`] has what goes with it.
    pub checkpoint: Option<Checkpoint>,
    /// Whether that has its changes to players' data.
    is_prepared: bool,
    /// The batches sent in this epoch, and how many of those came before the last checkpoint.
    batches_sent: usize,
    batches_before: usize,
    replay_offset: u64,
    /// The part under way.
    replay_part: Vec<u8>,
    /// The last complaint, which is not logged twice in a row.
    complaint: String,
}

impl<'a, G: Game> Uploader<'a, G> {
    pub fn new(shared: &'a Shared<G>, tenure: &'a Tenure) -> Self {
        Self {
            shared,
            tenure,
            checkpoint: None,
            is_prepared: false,
            batches_sent: 0,
            batches_before: 0,
            replay_offset: 0,
            replay_part: Vec::new(),
            complaint: String::new(),
        }
    }

    pub fn log(&self, text: impl Display) {
        let Tenure { match_id, epoch } = self.tenure;
        (self.shared).log(format_args!("match {match_id}, epoch {epoch}: {text}"));
    }

    pub fn note_delay(&mut self, cause: &str) {
        self.complain(format!("waiting: {cause}"));
    }

    fn complain(&mut self, text: String) {
        if text != self.complaint {
            self.log(&text);
            self.complaint = text;
        }
    }

    /// Gives `None` for a refusal.
    fn settle<T>(&mut self, what: &str, answer: Result<T, Error>) -> Result<Option<T>, Halt> {
        let error = match answer {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        if error.code() == Some(Code::StaleVersion) {
            self.is_prepared = false;
            return Err(Halt::Later);
        }
        if is_retryable(&error) {
            self.note_delay(&error.to_string());
            return Err(Halt::Later);
        }
        if matches!(error.code(), Some(Code::Fenced | Code::Unauthenticated)) {
            self.complain(format!("dropped: {error}"));
            return Err(Halt::Fenced);
        }
        self.complain(format!("the platform refused {what}: {error}"));
        Ok(None)
    }

    pub fn fetch_account(&mut self, id: &AccountId) -> Result<Option<Account>, Halt> {
        self.settle("to give an account", self.shared.server.account_of(id))
    }

    /// Also notes it in [`State::profiles`]: as empty, if the platform refuses.
    pub fn fetch_data(
        &mut self,
        state: &Mutex<State<G>>,
        id: &AccountId,
    ) -> Result<Option<PlayerData>, Halt> {
        let answer = (self.shared.server).player_data(&self.shared.registration.game, id);
        let data = self.settle("to give a player's data", answer)?;
        let bytes = data.as_ref().map(|data| data.bytes.clone());
        lock(state)
            .profiles
            .insert(id.clone(), bytes.unwrap_or_default());
        Ok(data)
    }

    /// Sends what waits of the replay, if it is due or there is much. It sends no more than it found,
    /// however fast the match adds to that.
    pub fn send_replay(&mut self, replay: &ReplayQueue, is_due: bool) -> Result<(), Halt> {
        let mut left = Some(replay.len())
            .filter(|&len| is_due || len >= REPLAY_PART_BYTES_MAX)
            .unwrap_or(0);
        while left > 0 || !self.replay_part.is_empty() {
            if self.replay_part.is_empty() {
                let Some(part) =
                    self.settle("the replay", replay.take_part().map_err(Error::Io))?
                else {
                    replay.discard();
                    break;
                };
                left = left.saturating_sub(part.len());
                self.replay_part = part;
            }
            let server = &self.shared.server;
            let answer = server.append_replay(self.tenure, self.replay_offset, &self.replay_part);
            if self.settle("more of the replay", answer)?.is_none() {
                replay.discard();
                left = 0;
            }
            self.replay_offset += std::mem::take(&mut self.replay_part).len() as u64;
        }
        Ok(())
    }

    pub fn begin_checkpoint(&mut self, state: &Mutex<State<G>>, game: &Match<G::Schema>) {
        self.checkpoint = lock(state).begin_checkpoint(game);
        if self.checkpoint.is_none() {
            self.complain("the world is too large for a checkpoint".into());
        }
    }

    /// Sends the checkpoint that is under way, if there is one. Its events go first, since the
    /// checkpoint is what makes them count.
    pub fn send_checkpoint(&mut self, state: &Mutex<State<G>>) -> Result<(), Halt> {
        let Some(mut checkpoint) = self.checkpoint.take() else {
            return Ok(());
        };
        let is_stored = match self.try_checkpoint(state, &mut checkpoint) {
            Ok(is_stored) => is_stored,
            Err(halt) => {
                self.checkpoint = Some(checkpoint);
                return Err(halt);
            }
        };
        (self.batches_before, self.is_prepared) = (self.batches_sent, false);
        let state = &mut *lock(state);
        let edits = state.uploading.take().map(|effects| effects.edits);
        if is_stored {
            state.stored_sequence = Some(checkpoint.sequence);
            let writes = checkpoint.players.into_iter();
            state
                .profiles
                .extend(writes.map(|write| (write.account, write.bytes)));
        } else {
            // They go with the next checkpoint or the result, which the events also wait for.
            state
                .desk
                .effects
                .edits
                .splice(..0, edits.unwrap_or_default());
        }
        Ok(())
    }

    /// Whether the platform has stored it.
    fn try_checkpoint(
        &mut self,
        state: &Mutex<State<G>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool, Halt> {
        self.send_events(state)?;
        // Data is read again only after a refusal, since an unanswered try may have changed it.
        if !self.is_prepared {
            let edits = oldest_effects(&mut lock(state)).edits.clone();
            (checkpoint.players, checkpoint.unapplied) = self.prepare(state, &edits)?;
            self.is_prepared = true;
        }
        let answer = (self.shared.server).save_checkpoint(self.tenure, checkpoint);
        Ok(self.settle("a checkpoint", answer)?.is_some())
    }

    fn send_events(&mut self, state: &Mutex<State<G>>) -> Result<(), Halt> {
        loop {
            let index = self.batches_sent - self.batches_before;
            let (json, loss) = {
                let state = &mut *lock(state);
                let events = &mut oldest_effects(state).events;
                let json = (index < events.batch_count()).then(|| events.batch(index));
                (json, events.loss.take())
            };
            if let Some(cause) = loss {
                self.log(format_args!("some events are lost: {cause}"));
            }
            let Some(json) = json else { return Ok(()) };
            let batch = json.and_then(|json| Ok(serde_json::from_slice::<EventBatch>(&json)?));
            let answer = batch.map_err(Error::Io).and_then(|batch| {
                let send = |batch: &_| self.shared.server.send_events(self.tenure, batch);
                send_in_parts(batch, self.batches_sent as u64, send)
            });
            self.settle("a batch of events", answer)?;
            self.batches_sent += 1;
        }
    }

    /// Reads the players' data, and makes the edits to it.
    fn prepare(
        &mut self,
        state: &Mutex<State<G>>,
        edits: &[Edit<G::Schema>],
    ) -> Result<(Vec<PlayerWrite>, Vec<UnappliedEdit>), Halt> {
        let mut by_account: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for edit in edits {
            by_account.entry(edit.account()).or_default().push(edit);
        }
        let (options, mut writes, mut unapplied) =
            (lock(state).options.clone(), Vec::new(), Vec::new());
        for (account, edits) in by_account {
            let Some(data) = self.fetch_data(state, account)? else {
                continue;
            };
            let mut bytes = data.bytes.clone();
            for edit in edits {
                match apply_within_limit(edit, &bytes, &options) {
                    Ok(edited) => bytes = edited.into(),
                    Err(cause) => {
                        self.complain(format!(
                            "an edit of the data of {account} does not apply: {cause}"
                        ));
                        let bytes = edit
                            .record(&[], &options)
                            .map(|change| change.after)
                            .unwrap_or_default();
                        unapplied.push(UnappliedEdit {
                            account: account.clone(),
                            cause,
                            bytes,
                        });
                    }
                }
            }
            if bytes != data.bytes {
                writes.push(PlayerWrite {
                    account: account.clone(),
                    replaces: data.version,
                    bytes,
                });
            }
        }
        Ok((writes, unapplied))
    }

    /// Sends the last events and the result. The platform applies only a tenure's first result, so a
    /// repeat need not be the same.
    pub fn finish(
        &mut self,
        state: &Mutex<State<G>>,
        report: &Report<G::Schema>,
    ) -> Result<(), Halt> {
        self.send_events(state)?;
        let earlier = lock(state).desk.effects.edits.clone();
        let mut result = bare_result(&report.outcome);
        result.places.clone_from(&report.places);
        result.scores.clone_from(&report.scores);
        (result.players, result.unapplied) =
            self.prepare(state, &[&earlier[..], &report.edits].concat())?;
        let Some(refusal) = self.send_result(&result)? else {
            return Ok(());
        };
        // The match must end all the same, and the edits made during it still count.
        let outcome = format!("the result was refused: {refusal}");
        let mut result = bare_result(&outcome);
        (result.players, result.unapplied) = self.prepare(state, &earlier)?;
        match self.send_result(&result)? {
            Some(_) => self.finish_without_result(&outcome),
            None => Ok(()),
        }
    }

    pub fn finish_without_result(&mut self, outcome: &str) -> Result<(), Halt> {
        self.send_result(&bare_result(outcome)).map(drop)
    }

    /// Gives the reason if it is refused.
    fn send_result(&mut self, result: &MatchResult) -> Result<Option<String>, Halt> {
        let answer = self.shared.server.finish(self.tenure, result);
        let refusal = answer.as_ref().err().map(Error::to_string);
        if self.settle("the result", answer)?.is_some() {
            self.log(format_args!("finished: {}", result.outcome));
        }
        Ok(refusal)
    }
}

/// Only the platform knows how long a batch is as JSON. One that it finds too large goes in parts
/// that cannot be. A repeat gives each part the same sequence number.
fn send_in_parts(
    mut batch: EventBatch,
    number: u64,
    mut send: impl FnMut(&EventBatch) -> Result<(), Error>,
) -> Result<(), Error> {
    const PART_EVENTS: usize = BATCH_JSON_BYTES_MAX / EVENT_JSON_BYTES_MAX;
    batch.sequence = number * BATCH_EVENTS_MAX.div_ceil(PART_EVENTS) as u64;
    match send(&batch) {
        Err(error) if error.code() == Some(Code::TooLarge) => {}
        answer => return answer,
    }
    for part in std::mem::take(&mut batch.events).chunks(PART_EVENTS) {
        batch.events = part.to_vec();
        send(&batch)?;
        batch.sequence += 1;
    }
    Ok(())
}

/// The effects of the checkpoint that is under way or, if there is none, those that go with the result.
fn oldest_effects<G: Game>(state: &mut State<G>) -> &mut Effects<G::Schema> {
    state.uploading.as_mut().unwrap_or(&mut state.desk.effects)
}

/// The platform would refuse the whole checkpoint or result for one player's data that is too large.
fn apply_within_limit<S: mecs_runtime::Schema>(
    edit: &Edit<S>,
    bytes: &[u8],
    options: &LoadOptions<S>,
) -> Result<Vec<u8>, String> {
    let edited = edit.apply(bytes, options)?;
    match edited.len() {
        ..=PLAYER_DATA_BYTES_MAX => Ok(edited),
        len => Err(format!(
            "it takes {len} bytes, and the limit is {PLAYER_DATA_BYTES_MAX}"
        )),
    }
}

/// An outcome is one short line.
fn bare_result(outcome: &str) -> MatchResult {
    let words = outcome.split(|it: char| it.is_whitespace() || it.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>();
    MatchResult {
        outcome: line
            .join(" ")
            .chars()
            .take(OUTCOME_CHARACTERS_MAX)
            .collect(),
        ..MatchResult::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{Event, ProblemFields};

    #[test]
    fn a_batch_that_is_too_large_is_stored_in_parts_once_and_in_order() {
        let (mut stored, count) = (BTreeMap::new(), BATCH_EVENTS_MAX as u64);
        for number in [0, 0, 1] {
            let events = (0..count).map(|index| Event {
                message: "Hit".into(),
                tick: number * count + index,
                account: None,
                value: Default::default(),
            });
            let batch = EventBatch {
                sequence: 0,
                tables: Default::default(),
                names: Vec::new(),
                events: events.collect(),
            };
            let send = |part: &EventBatch| {
                if part.events.len() * EVENT_JSON_BYTES_MAX > BATCH_JSON_BYTES_MAX {
                    let problem = ProblemFields {
                        code: Code::TooLarge,
                        message: String::new(),
                        retry_after_seconds: None,
                    };
                    return Err(Error::Refused(problem.into()));
                }
                stored.entry(part.sequence).or_insert(part.events.clone());
                Ok(())
            };
            send_in_parts(batch, number, send).unwrap();
        }
        assert!(
            stored
                .values()
                .flatten()
                .map(|event| event.tick)
                .eq(0..2 * count)
        );
    }
}
