//! What is behind a handle: a client, read by numbers and bytes. Nothing here is `unsafe`.

use super::lobby::Attend;
use super::numbers::{Numbers, Role};
use super::status::{Ending, Failure, Status};
use crate::client::Erased;
use crate::link::Conditions;
use crate::{Client, ClientError, Correction, HashCheck};
use mecs_runtime::Schema;
use mecs_runtime::delta::{Held, Reader, ViewReader};
use mecs_runtime::primitives::{Entity, Tick};
use mecs_runtime::reflect::ComponentId;
use std::any::Any;

/// A client as of its last update. What is not yet known is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct State {
    /// The replica's `now()`.
    pub now: u64,
    /// [`Client::interpolated_tick`].
    pub interpolated_tick: f64,
    /// The time to the server and back.
    pub round_trip_seconds: f64,
    /// [`Client::player`].
    pub player: u32,
    /// 1 if [`Client::is_ready`].
    pub is_ready: u32,
    /// [`Client::seat_token`].
    pub seat_token: [u8; 16],
}

/// A [`HashCheck`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Hashes {
    /// The tick that was compared.
    pub tick: u64,
    /// The server's hash of what this client may have.
    pub server: u64,
    /// The hash of what it had.
    pub replica: u64,
}

/// A client's prediction as of its last update.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Prediction {
    /// [`Client::predicted_tick`], or 0 unless the client is predicting.
    pub tick: f64,
    /// How many [`corrections`](crate::ClientStatistics::corrections) there have been.
    pub corrections: u64,
}

/// Which of a client's two worlds to read.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Replica,
    Scene,
}

/// What [`list`](super::list) copies. The first three and `Hidden` ignore the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum List {
    /// Every entity.
    Entities = 0,
    /// The entities that the last update brought.
    Spawned = 1,
    /// The entities that it took away.
    Despawned = 2,
    /// The entities that have a component, enabled or not.
    Holders = 3,
    /// The entities that gained it in the last update.
    Added = 4,
    /// The entities on which it changed. A singleton that changed gives one entity, which is none.
    Changed = 5,
    /// The entities that lost it.
    Removed = 6,
    /// A component's values, in the order of its holders.
    Values = 7,
    /// The messages of one type that the last update brought.
    Messages = 8,
    /// Those of the despawned that only left sight.
    Hidden = 9,
    /// As `Values`, but each as [`interpolate`](super::interpolate) gives it.
    Blends = 10,
}

impl List {
    const ALL: [Self; 11] = [
        Self::Entities,
        Self::Spawned,
        Self::Despawned,
        Self::Holders,
        Self::Added,
        Self::Changed,
        Self::Removed,
        Self::Values,
        Self::Messages,
        Self::Hidden,
        Self::Blends,
    ];
}

/// The caller's own server, of any schema.
pub(super) trait AnyServer: Send {
    fn note_update(&self);
    /// The message of the panic that ended its match.
    fn crash(&self) -> Option<String>;
}

trait AnyClient: Any + Send {
    fn update(&mut self) -> Result<(), ClientError>;
    fn keep_alive(&mut self);
    fn state(&mut self) -> State;
    fn set_conditions(&mut self, conditions: Conditions);
    fn check_hash(&self) -> Option<HashCheck>;
    fn prediction(&mut self) -> Prediction;
    fn server_entity(&self, entity: Entity) -> Option<Entity>;
    fn audit(&self) -> Vec<Correction>;
    fn leave(&mut self);
    fn readers(&self, source: Source) -> (Reader<'_>, ViewReader<'_>);
    fn erased(&mut self) -> Erased<'_>;
}

impl<S: Schema> AnyClient for Client<S> {
    fn update(&mut self) -> Result<(), ClientError> {
        self.update()
    }

    fn keep_alive(&mut self) {
        let is_loaded = self.erased().is_loaded();
        match is_loaded {
            true => self.keep_alive(),
            false => self.load(),
        }
    }

    fn state(&mut self) -> State {
        let round_trip = self.erased().round_trip();
        State {
            now: self.world().now().get(),
            interpolated_tick: self.interpolated_tick().unwrap_or_default(),
            round_trip_seconds: round_trip.unwrap_or_default().as_secs_f64(),
            player: self.player().unwrap_or_default().get(),
            is_ready: self.is_ready().into(),
            seat_token: self.seat_token().map_or([0; 16], |token| token.to_bytes()),
        }
    }

    fn set_conditions(&mut self, conditions: Conditions) {
        self.set_conditions(conditions);
    }

    fn check_hash(&self) -> Option<HashCheck> {
        self.check_hash()
    }

    fn prediction(&mut self) -> Prediction {
        Prediction {
            tick: self.predicted_tick().unwrap_or_default(),
            corrections: self.erased().corrections(),
        }
    }

    fn server_entity(&self, entity: Entity) -> Option<Entity> {
        self.server_entity(entity)
    }

    fn audit(&self) -> Vec<Correction> {
        self.audit()
    }

    fn leave(&mut self) {
        self.leave();
    }

    fn readers(&self, source: Source) -> (Reader<'_>, ViewReader<'_>) {
        let (world, view) = match source {
            Source::Replica => (self.world(), self.view()),
            Source::Scene => (&**self.scene(), self.scene().view()),
        };
        (Reader::new(world), ViewReader::new(view))
    }

    fn erased(&mut self) -> Erased<'_> {
        self.erased()
    }
}

/// An [`Attend`] for a client of any schema.
type AnyAttend = Box<dyn FnMut(&mut dyn Any) -> Result<bool, String> + Send>;

pub(super) struct Session {
    attend: Option<AnyAttend>,
    /// Kept for any client that replaces this one.
    conditions: Option<Conditions>,
    client: Box<dyn AnyClient>,
    /// Dropped after the client, so that the client can close its connection first.
    server: Option<Box<dyn AnyServer>>,
    numbers: Numbers,
    /// The bytes of the latest list or blend.
    scratch: Vec<u8>,
}

const ABSENT: (Status, &[u8]) = (Status::Absent, &[]);

impl Session {
    pub(super) fn new<S: Schema>(client: Client<S>, server: Option<Box<dyn AnyServer>>) -> Self {
        Self {
            attend: None,
            conditions: None,
            client: Box::new(client),
            server,
            numbers: Numbers::new(S::info()),
            scratch: Vec::new(),
        }
    }

    pub(super) fn attended<S: Schema>(client: Client<S>, mut attend: Attend<S>) -> Self {
        let attend = move |it: &mut dyn Any| attend(it.downcast_mut().expect("it is of `S`"));
        Self {
            attend: Some(Box::new(attend)),
            ..Self::new(client, None)
        }
    }

    pub(super) fn update(&mut self) -> (State, Result<Status, Failure>) {
        self.server.iter().for_each(|server| server.note_update());
        let outcome = match &mut self.attend {
            Some(attend) => attend(&mut *self.client),
            None => (self.client.update().map(|()| false)).map_err(|error| error.to_string()),
        };
        if let Some(conditions) = self.attend.as_ref().and(self.conditions.clone()) {
            self.client.set_conditions(conditions);
        }
        // A server keeps a panic's message from its clients, but this one is the caller's own.
        let outcome = outcome.map_err(|error| match self.server.as_ref().and_then(|s| s.crash()) {
            Some(cause) => Failure::new(Status::Ended, format!("{error}: {cause}")),
            None => Failure::new(Status::Ended, error),
        });
        let status = outcome.map(|is_rejoining| match is_rejoining {
            true => Status::Rejoining,
            false => Status::Ok,
        });
        (self.client.state(), status)
    }

    pub(super) fn set_conditions(&mut self, conditions: Conditions) {
        self.client.set_conditions(conditions.clone());
        self.conditions = Some(conditions);
    }

    /// The bytes that `find` gives for one of the worlds.
    pub(super) fn collect(
        &mut self,
        source: Source,
        find: impl FnOnce(Reader<'_>, &Numbers, &mut Vec<u8>) -> Result<(), Failure>,
    ) -> Result<&[u8], Failure> {
        self.scratch.clear();
        find(
            self.client.readers(source).0,
            &self.numbers,
            &mut self.scratch,
        )?;
        Ok(&self.scratch)
    }

    pub(super) fn keep_alive(&mut self) -> (State, Result<Status, Failure>) {
        self.client.keep_alive();
        let ending = (self.client.erased().ending()).map(|it| Failure::new(Status::Ended, it));
        (self.client.state(), ending.map_or(Ok(Status::Ok), Err))
    }

    pub(super) fn ending(&mut self) -> Ending {
        (self.client.erased().ending()).map_or(Ending::None, Ending::of)
    }

    pub(super) fn check_hash(&self) -> Option<Hashes> {
        self.client.check_hash().map(|check| Hashes {
            tick: check.tick.get(),
            server: check.server,
            replica: check.replica,
        })
    }

    pub(super) fn leave(&mut self) {
        self.attend = None;
        self.client.leave();
    }

    pub(super) fn keep_scene(&self) {
        self.client.readers(Source::Scene);
    }

    pub(super) fn prediction(&mut self) -> Prediction {
        self.client.prediction()
    }

    pub(super) fn server_entity(&self, entity: Entity) -> Option<Entity> {
        self.client.server_entity(entity).filter(|it| it.is_some())
    }

    pub(super) fn audit(&self) -> String {
        let lines = self.client.audit().into_iter().map(|it| format!("{it}\n"));
        lines.collect()
    }

    pub(super) fn is_alive(&self, source: Source, entity: Entity) -> bool {
        let (world, _) = self.client.readers(source);
        world.generation(entity.slot()) == Some(entity.generation())
    }

    pub(super) fn list(
        &mut self,
        source: Source,
        list: u32,
        number: u32,
    ) -> Result<&[u8], Failure> {
        let found = List::ALL.into_iter().find(|&known| known as u32 == list);
        let list = found.ok_or_else(|| Failure::invalid(format!("there is no list {list}")))?;
        if list == List::Blends {
            return self.blends(source, number);
        }
        let ((world, view), out) = (self.client.readers(source), &mut self.scratch);
        out.clear();
        let id = match list {
            List::Entities | List::Spawned | List::Despawned | List::Hidden => None,
            _ => match (list, self.numbers.role(number)?) {
                (List::Messages, Role::ToClients(id)) => {
                    view.messages(id)
                        .for_each(|value| out.extend(padded(value)));
                    return Ok(out);
                }
                (List::Messages, _) => {
                    return Err(self.numbers.is_not(number, "a message to clients"));
                }
                (List::Values, Role::Component(id)) => {
                    let holders = world.entities(Some(id));
                    let values = holders.filter_map(|entity| held(world, id, entity));
                    values.for_each(|value| out.extend(padded(value.bytes)));
                    return Ok(out);
                }
                (_, Role::Component(id)) | (List::Changed, Role::Singleton(id)) => Some(id),
                _ => return Err(self.numbers.is_not(number, "a replicated component")),
            },
        };
        let [added, changed, removed] = view.changes(id);
        let push = |entity: Entity| out.extend(entity.to_bits().to_le_bytes());
        match list {
            List::Spawned | List::Added => added.iter().copied().for_each(push),
            List::Changed => changed.iter().copied().for_each(push),
            List::Despawned | List::Removed => removed.iter().copied().for_each(push),
            List::Hidden => view.hidden().iter().copied().for_each(push),
            _ => world.entities(id).for_each(push),
        }
        Ok(out)
    }

    fn blends(&mut self, source: Source, number: u32) -> Result<&[u8], Failure> {
        let Role::Component(id) = self.numbers.role(number)? else {
            return Err(self.numbers.is_not(number, "a replicated component"));
        };
        let holders = Vec::from_iter(self.client.readers(source).0.entities(Some(id)));
        self.list(source, List::Values as u32, number)?;
        let (client, mut blend) = (self.client.erased(), Vec::new());
        let size = self.numbers.info[self.numbers.info[id].ty].size.max(1);
        for (entity, value) in holders.into_iter().zip(self.scratch.chunks_exact_mut(size)) {
            if client.interpolate(id, entity, &mut blend) {
                value.copy_from_slice(padded(&blend));
            }
        }
        Ok(&self.scratch)
    }

    pub(super) fn get(
        &self,
        source: Source,
        number: u32,
        key: u64,
        size: usize,
    ) -> Result<(Status, &[u8]), Failure> {
        let (world, _) = self.client.readers(source);
        let found = match self.numbers.sized(number, size)? {
            Role::Component(id) => held(world, id, Entity::from_bits(key)),
            Role::Singleton(id) => world.held(id, 0),
            Role::Asset(id) => {
                let record = key.try_into().ok().and_then(|key| world.asset(id, key));
                return Ok(record.map_or(ABSENT, |bytes| (Status::Ok, bytes)));
            }
            _ => {
                let wanted = "a replicated component, singleton or asset";
                return Err(self.numbers.is_not(number, wanted));
            }
        };
        Ok(found.map_or(ABSENT, |found| match found.enabled {
            true => (Status::Ok, padded(found.bytes)),
            false => (Status::Disabled, padded(found.bytes)),
        }))
    }

    pub(super) fn interpolate(
        &mut self,
        number: u32,
        entity: Entity,
        size: usize,
    ) -> Result<(Status, &[u8]), Failure> {
        let Role::Component(id) = self.numbers.sized(number, size)? else {
            return Err(self.numbers.is_not(number, "a replicated component"));
        };
        Ok(
            match self
                .client
                .erased()
                .interpolate(id, entity, &mut self.scratch)
            {
                true => (Status::Ok, padded(&self.scratch)),
                false => ABSENT,
            },
        )
    }

    pub(super) fn send(&mut self, number: u32, value: &[u8]) -> Result<Tick, Failure> {
        let Role::ToServer(id) = self.numbers.sized(number, value.len())? else {
            return Err(self.numbers.is_not(number, "a message to the server"));
        };
        Ok(self.client.erased().send(id, value)?)
    }

    pub(super) fn set_input(&mut self, number: u32, value: &[u8]) -> Result<(), Failure> {
        let info = self.numbers.info;
        match self.numbers.sized(number, value.len())? {
            Role::Component(id) | Role::Input(id) if info[id].input.is_some() => {
                Ok(self.client.erased().set_input(id, value)?)
            }
            _ => Err(self.numbers.is_not(number, "a held input")),
        }
    }
}

fn held(world: Reader<'_>, id: ComponentId, entity: Entity) -> Option<Held<'_>> {
    let held = world.held(id, entity.slot());
    held.filter(|held| held.generation == entity.generation())
}

/// Neither C nor C# has a type of no bytes.
fn padded(value: &[u8]) -> &[u8] {
    if value.is_empty() { &[0] } else { value }
}
