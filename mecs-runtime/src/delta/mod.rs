//! The interface between a world and replication, with the schema's types erased.
//!
//! | Type | For | Does |
//! |---|---|---|
//! | [`Reader`], [`ViewReader`] | Both ends | Reads a world or a view by id |
//! | [`Leader`], with a [`ChangeFeed`] | The server | Reports what changed, and takes players and inputs |
//! | [`Viewer`] | The server | Says what one client may have |
//! | [`Follower`] | A client | Applies what the server dictates |
//! | [`Predictor`] | A client | Runs the predicted systems |
//! | [`Assets`] | Both ends | Holds the part of the content that clients get |
//!
//! `mecs-net` is always of this crate's version, so nothing here is promised to anyone else. Every
//! function is safe to call with any bytes: they are checked before they become values.

mod assets;
mod follower;
mod leader;
mod predictor;
mod viewer;

pub use crate::blend::{Span, is_teleport, shift};
pub use crate::held::{VIEWPOINT_STEPS, join_flags, mark_flags, repeat_ticks};
pub use crate::index::kind::IndexSearch;
pub use crate::origin::Origin;
pub use crate::primitives::bit_set::Bits;
pub use crate::primitives::frame_list::FrameList;
pub use crate::sight::Access;
pub use crate::world::ViewReader;
pub use assets::Assets;
pub use follower::Follower;
pub use leader::{Change, ChangeFeed, Leader, Outgoing};
pub use predictor::{PredictedSystems, Predictor};
pub use viewer::Viewer;

use crate::primitives::{Entity, PlayerId, Random, Runs, WORD_BITS};
use crate::reflect::{AssetId, ComponentId, IndexId, TypeId, Types};
use crate::world::{RawWorld, World};
use std::ops::Range;

/// Slots in a page.
pub const PAGE_SLOTS: usize = crate::storage::PAGE_SLOTS;

/// The largest component or message, in bytes.
pub const VALUE_BYTES_MAX: usize = crate::declared::WIRE_SIZE_MAX;

/// The highest generation of a live entity. The lowest is 1.
pub const GENERATION_MAX: u32 = crate::storage::GENERATION_MAX;

/// A world to read by id.
#[derive(Clone, Copy)]
pub struct Reader<'w>(&'w RawWorld);

/// A component of a live entity, or a singleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held<'w> {
    /// The entity's, or 0 for a singleton.
    pub generation: u32,
    /// False only while it is disabled.
    pub enabled: bool,
    /// The value.
    pub bytes: &'w [u8],
}

impl<'w> Reader<'w> {
    /// Erases a world's types.
    pub fn new<S>(world: &'w World<S>) -> Self {
        Self(&world.raw)
    }

    /// The tick that will run next.
    pub fn now(self) -> u64 {
        self.0.tick
    }

    /// What a slot holds of a component. A singleton is at slot 0.
    #[inline]
    pub fn held(self, id: ComponentId, slot: u32) -> Option<Held<'w>> {
        let column = self.0.store.column(id);
        let bytes = column.bytes(slot)?;
        let is_singleton = column.shape.storage == crate::reflect::Storage::Singleton;
        Some(Held {
            generation: if is_singleton {
                0
            } else {
                self.0.store.entities.stamp(slot)
            },
            enabled: column.active().contains(slot),
            bytes,
        })
    }

    /// The generation of the entity that lives in a slot.
    #[inline]
    pub fn generation(self, slot: u32) -> Option<u32> {
        Some(self.0.store.entities.stamp(slot)).filter(|&stamp| stamp <= GENERATION_MAX)
    }

    /// Who has a component, enabled or not, or with `None` every entity; in order.
    pub fn entities(self, id: Option<ComponentId>) -> impl Iterator<Item = Entity> + 'w {
        let store = &self.0.store;
        let slots = id.map_or(&store.entities.alive, |id| &store.column(id).present);
        (slots.iter()).map(|slot| Entity::new(slot, store.entities.stamp(slot)))
    }

    /// The components that some entity in a slot's page has had, in order.
    #[inline]
    pub fn components_near(self, slot: u32) -> &'w [ComponentId] {
        self.0.store.columns_near(slot)
    }

    /// Among the 64 slots of a word: those that have a component, and those where it is enabled.
    #[inline]
    pub fn word(self, id: ComponentId, word: usize) -> [u64; 2] {
        let column = self.0.store.column(id);
        [column.present.word(word), column.active().word(word)]
    }

    /// Appends the values of those `bits` of a word.
    #[inline]
    pub fn copy_word(self, id: ComponentId, word: usize, bits: u64, out: &mut Vec<u8>) {
        (self.0.store.column(id)).for_each_run(word, bits, |run| out.extend_from_slice(run));
    }

    /// Appends the generations of those `bits` of a word.
    #[inline]
    pub fn copy_generations(self, word: usize, bits: u64, out: &mut Vec<u8>) {
        let stamps = &self.0.store.entities.stamps[word * WORD_BITS..];
        Runs(bits).for_each(|run| out.extend_from_slice(bytemuck::cast_slice(&stamps[run])));
    }

    /// The entities that have an owner, in order. On a server, ask after a drain.
    pub fn owned(self) -> impl Iterator<Item = (PlayerId, Entity)> + 'w {
        let slots = self.0.sight.owned().iter();
        slots.filter_map(move |slot| Some((self.owner(slot)?, self.0.store.entities.at(slot))))
    }

    /// Whose a slot is, as for `owned`.
    #[inline]
    pub fn owner(self, slot: u32) -> Option<PlayerId> {
        self.0.sight.owner(slot)
    }

    /// The value of an input that the last tick had from the owner of a slot.
    ///
    /// # Panics
    /// If the component is no input.
    pub fn owners_input(self, id: ComponentId, slot: u32) -> &'w [u8] {
        (self.0.held.value(id, self.owner(slot))).expect("the caller names an input")
    }

    /// The seed of the predicted systems' random streams.
    pub fn predicted_key(self) -> u64 {
        (self.0.predicted_key).unwrap_or_else(|| Random::predicted_key(self.0.seed))
    }

    /// Visits what a search of an index finds, with its distance for a cast. `None` if the search
    /// does not suit the index.
    pub fn search(
        self,
        id: IndexId,
        search: IndexSearch<'_>,
        visit: impl FnMut(Entity, Option<f32>),
    ) -> Option<()> {
        let (world, info) = (self.0, self.0.info);
        let index = world.indexes.refresh(id, &world.store, &world.journal, 1);
        index.search(&info[info[id].ty], search, visit)
    }

    /// One asset record.
    pub fn asset(self, asset: AssetId, id: u32) -> Option<&'w [u8]> {
        self.0.content.bytes(asset, id)
    }

    /// The asset records of the world's content. It copies nothing.
    pub fn assets(self) -> Assets {
        Assets {
            info: self.0.info,
            records: self.0.content.clone(),
        }
    }
}

/// Where each number in a value lies, in order; none is wider than 8 bytes. They cover all of the
/// value but its padding.
pub fn scalars(types: Types<'_>, id: TypeId) -> Vec<Range<usize>> {
    types.scalars(id)
}

/// Checks that bytes are a value of a type, and that its floats are finite.
///
/// # Errors
/// Names the field and what is wrong with it.
pub fn check_input(types: Types<'_>, ty: TypeId, bytes: &[u8]) -> Result<(), String> {
    types.check(ty, bytes).map_err(|error| error.to_string())?;
    types.find_non_finite(ty, bytes).map_or(Ok(()), |path| {
        Err(format!(
            "invalid `{}` at `{path}`: a number is not finite",
            types.get(ty).name
        ))
    })
}
