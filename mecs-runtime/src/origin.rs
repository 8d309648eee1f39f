//! Which call spawned an entity.
//!
//! A client cannot know the handle that the server will give to a predicted spawn. So both ends name
//! the entity by where it came from: that pairs the two copies, and seeds their random streams alike.

use crate::primitives::{Entity, Random};
use crate::reflect::{ComponentId, unsigned};
use crate::storage::Store;

/// The value of the engine's component on what a predicted system has spawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// A hash of the system, its row, and how many spawns the call had made before.
    pub source: u64,
    /// The tick of the call.
    pub tick: u64,
}

impl Origin {
    pub(crate) fn new(system_name_hash: u64, row: Entity, earlier_spawns: u64, tick: u64) -> Self {
        let source = Random::for_call(0, earlier_spawns, system_name_hash, row).u64();
        Self { source, tick }
    }

    /// From the component's 16 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self {
            source: unsigned(&bytes[..8]),
            tick: unsigned(&bytes[8..]),
        }
    }

    pub(crate) fn to_bytes(self) -> [u8; 16] {
        bytemuck::cast([self.source, self.tick])
    }

    /// What stands for an entity's handle wherever the server and a client must agree.
    #[inline]
    pub(crate) fn identity(store: &Store, origins: Option<ComponentId>, entity: Entity) -> Entity {
        let origin = origins.and_then(|id| store.column(id).bytes(entity.slot()));
        origin.map(Self::from_bytes).map_or(entity, |origin| {
            Entity::from_bits(Random::new(origin.source ^ origin.tick).u64())
        })
    }
}
