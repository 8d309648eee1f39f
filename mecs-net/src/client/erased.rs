//! A client without its schema's types, for the C ABI.

use super::raw::RawClient;
use super::{Client, ClientError, InputError};
use mecs_runtime::Schema;
use mecs_runtime::delta::Reader;
use mecs_runtime::primitives::{Entity, Tick};
use mecs_runtime::reflect::{ComponentId, MessageId};
use std::cell::RefCell;
use std::sync::RwLockWriteGuard;
use std::time::Duration;

pub(crate) struct Erased<'a> {
    world: Reader<'a>,
    /// If the client keeps one.
    scene: Option<Reader<'a>>,
    raw: RwLockWriteGuard<'a, RawClient>,
}

impl<S: Schema> Client<S> {
    pub(crate) fn erased(&mut self) -> Erased<'_> {
        Erased {
            world: Reader::new(&self.world),
            scene: self.scene.get().map(|scene| Reader::new(&scene.world)),
            raw: self.raw.write(),
        }
    }
}

impl Erased<'_> {
    /// `id` goes to the server.
    pub(crate) fn send(&mut self, id: MessageId, value: &[u8]) -> Result<Tick, InputError> {
        self.raw.send(id, value)
    }

    /// `id` is a held input.
    pub(crate) fn set_input(&mut self, id: ComponentId, value: &[u8]) -> Result<(), InputError> {
        self.raw.set_input(id, value)
    }

    /// See [`RawClient::interpolate`].
    pub(crate) fn interpolate(&self, id: ComponentId, entity: Entity, out: &mut Vec<u8>) -> bool {
        (self.raw).interpolate((entity, id), [Some(self.world), self.scene], out)
    }

    /// Why the connection has ended, even if no update has reported that yet.
    pub(crate) fn ending(&self) -> Option<&ClientError> {
        self.raw.ending.as_ref()
    }

    /// Whether the whole world has ever arrived.
    pub(crate) fn is_loaded(&self) -> bool {
        self.raw.complete_through.is_some()
    }

    pub(crate) fn corrections(&self) -> u64 {
        (self.raw.prediction.as_ref()).map_or(0, |it| it.counts.corrections)
    }

    pub(crate) fn round_trip(&self) -> Option<Duration> {
        self.raw.connection()?.statistics().round_trip
    }
}

impl RawClient {
    /// Replaces `out` with a component as [`Client::interpolate`] blends it, number by number.
    /// Returns whether the entity has it.
    pub(super) fn interpolate(
        &self,
        (entity, id): (Entity, ComponentId),
        worlds: [Option<Reader<'_>>; 2],
        out: &mut Vec<u8>,
    ) -> bool {
        let (types, ty, out) = (self.info.types, self.info[id].ty, RefCell::new(out));
        let blended = self.with_span((entity, id), worlds, |span| {
            let is_value = |bytes| types.check(ty, bytes).is_ok();
            let is_valid = types.takes_any_bytes(ty) || is_value(span.from) && is_value(span.to);
            is_valid.then(|| span.write(types, ty, &mut out.borrow_mut()))
        });
        // Unlike a blended field, a whole value can name a predicted spawn.
        if let Some((prediction, ())) = self.running_prediction().zip(blended) {
            types.map_entities(ty, out.into_inner(), &|it| prediction.spawns.to_scene(it));
        }
        blended.is_some()
    }
}
