//! The spatial index, as its readers see it.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod cast;
mod cells;
mod hits;
mod nearest;
mod point;
mod search;
mod segment;
mod table;
#[cfg(test)]
mod tests;
mod waking;

pub use cast::Cast;
pub(super) use point::Metric;
pub use point::Point;
pub use search::Within;

use core::fmt;
use std::sync::Arc;

use super::topic::LookLog;
use crate::primitives::Entity;
use cells::{Area, Lattice};
use table::Table;

/// Finds entities by place, exactly as a scan of them all would.
///
/// A point is within a radius when `point.distance_squared(center) <= radius * radius`, so one with
/// a NaN never is. A negative or NaN radius finds nothing. Coordinates are unbounded. Queries are
/// quickest when the cell size is near their radius.
pub struct Grid<P: Point> {
    pub(super) table: Arc<Table<P>>,
    /// Takes what each answer depends on, so that the row can sleep until that changes.
    pub(super) log: Option<Arc<LookLog>>,
    /// Its bit in an `Interest`'s `grids`, or 0 if all of its searches are to take topics.
    pub(super) mark: u32,
}

impl<P: Point> Grid<P> {
    pub(super) fn new(cell_size: f32) -> Self {
        Self::of(Table::new(cell_size))
    }

    fn of(table: Table<P>) -> Self {
        Self {
            table: Arc::new(table),
            log: None,
            mark: 0,
        }
    }

    /// Another grid, with each entity where `place` puts it, if anywhere.
    pub(crate) fn moved(&self, place: impl FnMut(Entity, P) -> Option<P>) -> Self {
        Self::of(self.table.moved(place))
    }

    /// How many entities it holds.
    pub fn len(&self) -> usize {
        self.note(|_| Area::everywhere::<P>());
        self.table.len()
    }

    /// Whether it holds no entity.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entities at most `radius` from `center`, in entity order.
    #[inline(always)]
    pub fn within(&self, center: P, radius: P::Radius) -> Within<'_, P> {
        let log = self.note_around(center, radius.into());
        self.table.within(center, radius).noting_neighbours(log)
    }

    /// The entities in the box from `min` to `max`, borders included, in entity order.
    ///
    /// A corner may be infinite. If one has a NaN, or `min` exceeds `max` on an axis, the box is
    /// empty.
    pub fn within_box(&self, min: P, max: P) -> Within<'_, P> {
        self.note(|lattice| lattice.between(min, max));
        self.table.within_box(min, max)
    }

    /// Calls `visit` with each entity at most `radius` from `center`, and its point.
    ///
    /// It goes cell by cell, and in entity order within a cell, so it is quicker than
    /// [`within`](Self::within). That order is deterministic too, but changes with the index's
    /// `cell`.
    #[inline(always)]
    pub fn for_each_within(&self, center: P, radius: P::Radius, mut visit: impl FnMut(Entity, P)) {
        let log = self.note_around(center, radius.into());
        self.table.for_each_within(
            center,
            radius.into(),
            #[inline(always)]
            |entity, point| {
                log.inspect(|log| log.note_neighbour(entity));
                visit(entity, point);
            },
        );
    }

    /// The entity nearest to `center` and within `radius`; of several as near, the lowest.
    ///
    /// It searches rings that grow in radius. So the cost follows the distance to the answer, and
    /// the radius may be infinite.
    pub fn nearest(&self, center: P, radius: P::Radius) -> Option<Entity> {
        self.nearest_where(center, radius, |_| true)
    }

    /// As [`nearest`](Self::nearest), among the entities that `filter` accepts.
    ///
    /// `filter` is asked only about entities that would beat the best so far. It may have effects,
    /// such as drawing random numbers: which entities it sees, and in what order, is deterministic,
    /// though it changes with the index's `cell`.
    pub fn nearest_where(
        &self,
        center: P,
        radius: P::Radius,
        filter: impl FnMut(Entity) -> bool,
    ) -> Option<Entity> {
        let found = self.table.nearest_where(center, radius.into(), filter);
        self.note_around(center, found.map_or(radius.into(), |(_, ring)| ring));
        found.map(|(entity, _)| entity)
    }

    /// The entities at most `radius` from the segment between `from` and `to`.
    ///
    /// Each comes with the distance from `from` to the spot on the segment that is nearest to it.
    /// They are in order of that `f32`, and then in entity order. An end that is infinite or NaN
    /// finds nothing.
    ///
    /// It costs what the cells along the segment do, or one scan of the entities if that is less.
    pub fn cast(&self, from: P, to: P, radius: P::Radius) -> Cast {
        self.note(|lattice| cast::area_of(lattice, [from, to], radius.into()));
        self.table.cast(from, to, radius)
    }

    /// Returns the log, if that is to be told of the neighbours that the search finds.
    #[inline(always)]
    fn note_around(&self, center: P, radius: f64) -> Option<&LookLog> {
        let log = self.log.as_deref()?;
        (self.table.note_around(log, self.mark, center, radius)).then_some(log)
    }

    #[inline(always)]
    fn note(&self, area: impl FnOnce(Lattice) -> Area) {
        if let Some(log) = &self.log {
            let Area { low, high } = area(self.table.lattice);
            log.note_cells(low, high);
        }
    }
}

impl<P: Point> Clone for Grid<P> {
    fn clone(&self) -> Self {
        self.note(|_| Area::everywhere::<P>());
        Self {
            table: self.table.clone(),
            log: None,
            mark: 0,
        }
    }
}

impl<P: Point> fmt::Debug for Grid<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("cell_size", &self.table.lattice.cell_size)
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
