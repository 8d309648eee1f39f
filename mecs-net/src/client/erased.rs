//! A client without its schema's types, for the C ABI.

use super::raw::RawClient;
use super::{Client, InputError};
use mecs_runtime::Schema;
use mecs_runtime::delta::{Reader, ViewReader};
use mecs_runtime::primitives::{Entity, Tick};
use mecs_runtime::reflect::{ComponentId, MessageId};
use std::cell::RefCell;
use std::sync::RwLockWriteGuard;
use std::time::Duration;

pub(crate) struct Erased<'a> {
    pub(crate) world: Reader<'a>,
    pub(crate) view: ViewReader<'a>,
    /// If the client keeps one.
    scene: Option<Reader<'a>>,
    raw: RwLockWriteGuard<'a, RawClient>,
}

impl<S: Schema> Client<S> {
    pub(crate) fn erased(&mut self) -> Erased<'_> {
        Erased {
            world: Reader::new(&self.world),
            view: ViewReader::new(&self.view),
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

    /// Replaces `out` with a component as [`Client::interpolate`] blends it, number by number.
    /// Returns whether the entity has it.
    pub(crate) fn interpolate(&self, id: ComponentId, entity: Entity, out: &mut Vec<u8>) -> bool {
        let (types, ty, out) = (self.raw.info.types, self.raw.info[id].ty, RefCell::new(out));
        let blended = self
            .raw
            .with_span((entity, id), [Some(self.world), self.scene], |span| {
                let is_valid = [span.from, span.to]
                    .iter()
                    .all(|it| types.check(ty, it).is_ok());
                is_valid.then(|| span.write(types, ty, &mut out.borrow_mut()))
            });
        blended.is_some()
    }

    pub(crate) fn round_trip(&self) -> Option<Duration> {
        self.raw.connection()?.statistics().round_trip
    }
}
