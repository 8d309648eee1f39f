//! From an index's stored structure to what a reader is given.

use super::grid::Metric;
use super::key::{KeyIndex, cell_of, tag_of};
use super::topic::{Interest, LookLog, Woken, topics_of};
use super::{Descendants, Grid, Matches};
use crate::declared::Schema;
use crate::primitives::{
    BitSet, Entity, FixedVec2, FixedVec3, IVec2, IVec3, Value, Vec2, Vec3, bytes_of,
};
use crate::reflect::{IndexId, IndexInfo, Kind, SchemaInfo, TypeInfo};
use std::marker::PhantomData;
use std::sync::Arc;

/// An `[index]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index",
    label = "not declared as `[index.{Self}]`"
)]
pub trait Index: 'static {
    /// The schema that declares it.
    type Schema: Schema;
    /// How it is searched: a [`Grid`](crate::index::Grid) or [`Keys`](crate::index::Keys).
    type Kind: IndexKind;
    /// Its entry in the tables.
    const ID: IndexId;
}

/// A way of searching an index.
pub trait IndexKind {
    /// What a reader is given.
    type View<'w>;
    #[doc(hidden)]
    fn view(structure: &Structure) -> Self::View<'_>;
    /// Says that the row in a slot is about to search.
    #[doc(hidden)]
    #[inline(always)]
    fn look_ahead(_structure: &Structure, _slot: u32) {}
}

/// Entities by the value of a field.
#[derive(Clone, Copy)]
pub struct Keys<'w, K> {
    pub(super) index: &'w KeyIndex,
    log: Option<&'w LookLog>,
    key: PhantomData<K>,
}

impl<'w, K: Value> Keys<'w, K> {
    #[inline]
    pub(super) fn new(index: &'w KeyIndex, log: Option<&'w LookLog>) -> Self {
        Self {
            index,
            log,
            key: PhantomData,
        }
    }

    /// The entities whose field equals `key`, in order.
    #[inline]
    pub fn get(self, key: K) -> Matches<'w> {
        if let Some(log) = self.log {
            let cell = cell_of(tag_of(bytes_of(&key)));
            log.note_cells(cell, cell);
        }
        self.index.get(bytes_of(&key))
    }
}

impl<'w> Keys<'w, Entity> {
    /// The entities whose field names `root`, those whose field names one of them, and so on.
    ///
    /// It goes depth first: each entity comes just before its own descendants, and siblings come in
    /// entity order. Each comes once and `root` never does, even in a cycle. It allocates nothing,
    /// however deep the tree.
    #[inline]
    pub fn descendants(self, root: Entity) -> Descendants<'w> {
        Descendants::new(self, root)
    }
}

impl<K: Value> IndexKind for Keys<'static, K> {
    type View<'w> = Keys<'w, K>;

    #[inline]
    fn view(structure: &Structure) -> Keys<'_, K> {
        match &structure.0 {
            Stored::Keys(index, log) => Keys::new(index, log.as_deref()),
            _ => unreachable!("an index's type and its table come from one declaration"),
        }
    }
}

/// A search of an index of any type. Each key, point and radius is given as its bytes.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the method of that name")]
pub enum IndexSearch<'a> {
    Get(&'a [u8]),
    Descendants(&'a [u8]),
    Within(&'a [u8], [u8; 4]),
    Nearest(&'a [u8], [u8; 4]),
    WithinBox(&'a [u8], &'a [u8]),
    Cast(&'a [u8], &'a [u8], [u8; 4]),
}

/// In a grid with more, a search around a change would mostly find entities that are not looking.
const ENTRIES_PER_LOOKER: usize = 2;

/// An index's entries.
pub struct Structure(Stored);

macro_rules! structures {
    ($($point:ident),*) => {
        enum Stored {
            $($point(Grid<$point>),)*
            Keys(Arc<KeyIndex>, Option<Arc<LookLog>>),
        }

        $(impl IndexKind for Grid<$point> {
            type View<'w> = &'w Self;

            #[inline(always)]
            fn look_ahead(structure: &Structure, slot: u32) {
                Self::view(structure).table.look_ahead(slot);
            }

            #[inline]
            fn view(structure: &Structure) -> &Self {
                match &structure.0 {
                    Stored::$point(grid) => grid,
                    _ => unreachable!("an index's type and its table come from one declaration"),
                }
            }
        })*

        impl Structure {
            pub(super) fn new(schema: &SchemaInfo<'_>, index: &IndexInfo<'_>) -> Self {
                Self(match (index.cell, schema[index.ty].kind) {
                    $((Some(cell), Kind::$point) => Stored::$point(Grid::new(cell)),)*
                    (_, Kind::Entity) => Stored::Keys(KeyIndex::of_entities().into(), None),
                    _ => Stored::Keys(KeyIndex::new(schema[index.ty].size).into(), None),
                })
            }

            /// The same entries, for a reader whose searches go in a log. It has this many `lookers`, and
            /// this index at a `position` in its manifest.
            pub(crate) fn share(&self, log: Option<Arc<LookLog>>, lookers: usize, position: usize) -> Self {
                Self(match &self.0 {
                    $(Stored::$point(grid) => {
                        let is_worth_searching = grid.table.len() <= ENTRIES_PER_LOOKER * lookers;
                        let mark = Interest::mark(position) * u32::from(is_worth_searching);
                        Stored::$point(Grid { table: grid.table.clone(), log, mark })
                    })*
                    Stored::Keys(index, _) => Stored::Keys(index.clone(), log),
                })
            }

            pub(super) fn keep_changes(&mut self) {
                match &mut self.0 {
                    $(Stored::$point(grid) => Arc::make_mut(&mut grid.table).changes.is_kept = true,)*
                    Stored::Keys(index, _) => Arc::make_mut(index).changes.is_kept = true,
                }
            }

            pub(crate) fn change_count(&self) -> u64 {
                match &self.0 {
                    $(Stored::$point(grid) => grid.table.changes.count(),)*
                    Stored::Keys(index, _) => index.changes.count(),
                }
            }

            /// Tells `wake` whom the changes after the first `count` may concern. A grid adds the neighbours of the
            /// `touched`, having taken those that moved out of that set. Returns `None` if some changes are forgotten,
            /// or once `wake` does.
            pub(crate) fn wake_since(&self, count: u64, interest: Interest, touched: &mut BitSet, mut wake: impl FnMut(Woken) -> Option<()>) -> Option<()> {
                match &self.0 {
                    $(Stored::$point(grid) => grid.table.wake_since(count, interest, touched, wake),)*
                    Stored::Keys(index, _) => {
                        index.changes.since(count)?.iter().try_for_each(|&cell| topics_of(cell, 0, 1, &mut wake))
                    }
                }
            }

            /// Whether filling it anew beats updating this many entries.
            pub(super) fn prefers_refill(&self, updates: usize) -> bool {
                match &self.0 {
                    $(Stored::$point(grid) => updates * 4 > grid.table.len(),)*
                    Stored::Keys(..) => false,
                }
            }

            pub(super) fn clear(&mut self) {
                match &mut self.0 {
                    $(Stored::$point(grid) => Arc::make_mut(&mut grid.table).clear(),)*
                    Stored::Keys(index, _) => Arc::make_mut(index).clear(),
                }
            }

            /// Adds entries from the bytes of their fields, after `clear` and in order of slot.
            #[inline]
            pub(super) fn push<'a>(&mut self, entries: impl Iterator<Item = (Entity, &'a [u8])>) {
                match &mut self.0 {
                    $(Stored::$point(grid) => {
                        Arc::make_mut(&mut grid.table).push(entries.map(|(entity, field)| (entity, point_in(field))))
                    })*
                    Stored::Keys(index, _) => {
                        let index = Arc::make_mut(index);
                        entries.for_each(|(entity, field)| index.set(entity, field));
                    }
                }
            }

            /// Replaces what the slots of a batch of entries held.
            pub(super) fn set(&mut self, entries: &[(Entity, &[u8])]) {
                match &mut self.0 {
                    $(Stored::$point(grid) => {
                        let table = Arc::make_mut(&mut grid.table);
                        entries.iter().for_each(|&(entity, field)| table.set(entity, point_in(field)));
                    })*
                    Stored::Keys(index, _) => {
                        index.prefetch(entries);
                        self.push(entries.iter().copied());
                    }
                }
            }

            /// Visits a grid's entities up to a tenth beyond `radius` from the point with these bytes.
            /// It is told whether each is within `radius` itself.
            #[inline]
            pub(crate) fn for_each_near(&self, center: &[u8], radius: f64, visit: impl FnMut(Entity, bool)) {
                match &self.0 {
                    $(Stored::$point(grid) => grid.table.for_each_near(bytemuck::pod_read_unaligned(center), radius, visit),)*
                    Stored::Keys(..) => {}
                }
            }

            /// Whether the points with these bytes are within `radius` of each other, as the grid measures.
            pub(crate) fn are_within(&self, points: [&[u8]; 2], radius: f64) -> bool {
                match &self.0 {
                    $(Stored::$point(_) => {
                        let [first, second] = points.map(bytemuck::pod_read_unaligned::<$point>);
                        first.squared_distance(second) <= $point::squared(radius)
                    })*
                    Stored::Keys(..) => false,
                }
            }

            /// Visits what a search finds, with its distance for a cast. `field` is the indexed type.
            /// `None` if the search does not suit the index.
            pub(crate) fn search(&self, field: &TypeInfo<'_>, search: IndexSearch<'_>, mut visit: impl FnMut(Entity, Option<f32>)) -> Option<()> {
                use bytemuck::{cast, try_pod_read_unaligned as read};
                let plain = |entity| visit(entity, None);
                match (&self.0, search) {
                    $((Stored::$point(grid), search) => match search {
                        IndexSearch::Within(center, radius) => grid.within(read(center).ok()?, cast(radius)).for_each(plain),
                        IndexSearch::Nearest(center, radius) => grid.nearest(read(center).ok()?, cast(radius)).into_iter().for_each(plain),
                        IndexSearch::WithinBox(min, max) => grid.within_box(read(min).ok()?, read(max).ok()?).for_each(plain),
                        IndexSearch::Cast(from, to, radius) => {
                            let hits = grid.cast(read(from).ok()?, read(to).ok()?, cast(radius));
                            hits.for_each(|(entity, distance)| visit(entity, Some(distance)));
                        }
                        IndexSearch::Get(_) | IndexSearch::Descendants(_) => return None,
                    },)*
                    (Stored::Keys(index, _), IndexSearch::Get(key)) if key.len() == field.size => index.get(key).for_each(plain),
                    (Stored::Keys(index, _), IndexSearch::Descendants(root)) if matches!(field.kind, Kind::Entity) => {
                        Descendants::new(Keys::new(index, None), read(root).ok()?).for_each(plain);
                    }
                    (Stored::Keys(..), _) => return None,
                }
                Some(())
            }

            pub(super) fn remove(&mut self, slot: u32) {
                match &mut self.0 {
                    $(Stored::$point(grid) => Arc::make_mut(&mut grid.table).remove(slot),)*
                    Stored::Keys(index, _) => Arc::make_mut(index).remove(slot),
                }
            }

            pub(super) fn commit(&mut self, queries: usize) {
                match &mut self.0 {
                    $(Stored::$point(grid) => {
                        let table = Arc::make_mut(&mut grid.table);
                        table.commit();
                        table.expect_queries(queries);
                    })*
                    Stored::Keys(..) => {}
                }
            }
        }
    };
}

structures!(Vec2, Vec3, IVec2, IVec3, FixedVec2, FixedVec3);

#[inline(always)]
fn point_in<P: bytemuck::Pod>(field: &[u8]) -> P {
    bytemuck::pod_read_unaligned(&field[..size_of::<P>()])
}
