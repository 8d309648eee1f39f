//! The entities within a radius or a box. No answer, and no order of calls, depends on how the
//! entries happen to lie.

use core::fmt;
use core::iter::FusedIterator;
use core::ops::Range;

use super::cells::Area;
use super::hits::{Bases, HitBuffer, positions};
use super::{Point, Table};
use crate::index::LookLog;
use crate::primitives::Entity;

impl<P: Point> Table<P> {
    pub(super) fn within(&self, center: P, radius: P::Radius) -> Within<'_, P> {
        self.in_entity_order(self.scan(center, radius.into()))
    }

    pub(super) fn within_box(&self, min: P, max: P) -> Within<'_, P> {
        let (low, high, mut found) = (min.coordinates(), max.coordinates(), HitBuffer::take());
        let is_inside = |point: P| {
            let at = point.coordinates();
            (0..P::AXES).fold(true, |is_inside, axis| {
                is_inside & (low[axis] <= at[axis]) & (at[axis] <= high[axis])
            })
        };
        let area = self.lattice.between(min, max);
        self.candidates_in_bounds(area, |range| self.gather(range, found.hits(), is_inside));
        self.in_entity_order(found)
    }

    fn in_entity_order(&self, mut found: HitBuffer) -> Within<'_, P> {
        found.hits().sort_by_entity(&self.entities);
        Within {
            table: self,
            remaining: 0..found.hits().count,
            found,
            log: None,
        }
    }

    #[inline(always)]
    pub(super) fn for_each_within(&self, center: P, radius: f64, mut visit: impl FnMut(Entity, P)) {
        let mut bases = Bases::default();
        if let Some(hits) = self.search_windows(center, radius, &mut bases) {
            let (entities, points) = (&self.entities[..], &self.points[..self.entities.len()]);
            for index in positions(hits, &bases) {
                visit(entities[index], points[index]);
            }
        } else if self.is_in_order() && self.len() > 0 && radius >= 0.0 {
            let (limit, area) = (P::squared(radius), self.bounds);
            let Area { low, high } = self.lattice.around_in(area, center, radius);
            let (width, height) = (area.extent(0), area.extent(1));
            for z in low[2] as usize..high[2] as usize + 1 {
                for y in low[1] as usize..high[1] as usize + 1 {
                    let row = (z * height + y) * width;
                    let (start, end) = (row + low[0] as usize, row + high[0] as usize + 1);
                    let range = self.starts[start] as usize..self.starts[end] as usize;
                    for (&point, &entity) in
                        self.points[range.clone()].iter().zip(&self.entities[range])
                    {
                        if (point.squared_distance(center) <= limit)
                            & (P::NOWHERE.is_some() || entity.is_some())
                        {
                            visit(entity, point);
                        }
                    }
                }
            }
        } else {
            for index in self.scan_by_cell(center, radius).hits().indexes() {
                visit(self.entities[index], self.points[index]);
            }
        }
    }

    #[inline(never)]
    fn scan_by_cell(&self, center: P, radius: f64) -> HitBuffer {
        let mut found = self.scan(center, radius);
        self.sort_by_cell(found.hits());
        found
    }

    /// Visits the entities up to a tenth beyond `radius`, and says which are within it. They come in
    /// any order, and some perhaps twice.
    #[inline]
    pub(in crate::index) fn for_each_near(
        &self,
        center: P,
        radius: f64,
        mut visit: impl FnMut(Entity, bool),
    ) {
        // Rounded up, so that a small radius on whole numbers has a margin too.
        let margin = P::STEPS_PER_UNIT.map_or(radius / 10.0, |steps| {
            (radius * steps / 10.0).ceil() / steps
        });
        let limit = P::squared(radius);
        for index in self.scan(center, radius + margin).hits().indexes() {
            visit(
                self.entities[index],
                center.squared_distance(self.points[index]) <= limit,
            );
        }
    }
}

/// The entities that [`Grid::within`](super::Grid::within) or
/// [`Grid::within_box`](super::Grid::within_box) found, in entity order.
pub struct Within<'a, P: Point> {
    table: &'a Table<P>,
    found: HitBuffer,
    remaining: Range<usize>,
    log: Option<&'a LookLog>,
}

impl<'a, P: Point> Within<'a, P> {
    /// Yields each entity with its indexed point, which spares looking that up.
    #[inline]
    pub fn with_points(mut self) -> impl ExactSizeIterator<Item = (Entity, P)> {
        (self.remaining.clone()).map(move |position| {
            let (entity, index) = self.visit(position);
            (entity, self.table.points[index])
        })
    }

    #[inline]
    pub(super) fn noting_neighbours(self, log: Option<&'a LookLog>) -> Self {
        Self { log, ..self }
    }

    /// Returns a hit's entity and the index of its entry.
    #[inline]
    fn visit(&mut self, position: usize) -> (Entity, usize) {
        let index = self.found.hits().indexes[position] as usize;
        let entity = self.table.entities[index];
        self.log.inspect(|log| log.note_neighbour(entity));
        (entity, index)
    }
}

impl<P: Point> Iterator for Within<'_, P> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        let position = self.remaining.next()?;
        Some(self.visit(position).0)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.remaining.size_hint()
    }
}

impl<P: Point> ExactSizeIterator for Within<'_, P> {}
impl<P: Point> FusedIterator for Within<'_, P> {}

impl<P: Point> fmt::Debug for Within<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Within")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
