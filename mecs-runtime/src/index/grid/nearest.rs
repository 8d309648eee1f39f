//! Finds the nearest entity, in rings that grow until one has an answer.
//!
//! A filter may have effects, so what it is asked depends only on the entries within the last ring.

use super::cells::{Area, Buckets};
use super::hits::HitBuffer;
use super::{Point, Table};
use crate::primitives::Entity;

/// A ring of up to this many cells is searched whole, and a larger one row by row.
const SMALL_RING_CELLS: f64 = 4.0;
/// Rings double up to this many cells, and then grow faster.
const DOUBLING_CELLS_MAX: f64 = 1024.0;
/// The square of a radius this large is about to overflow an `f32`.
const RING_MAX: f64 = 1e19;

impl<P: Point> Table<P> {
    /// Returns the entity, and the radius of the ring that had it.
    pub(super) fn nearest_where(
        &self,
        center: P,
        radius: f64,
        mut filter: impl FnMut(Entity) -> bool,
    ) -> Option<(Entity, f64)> {
        if radius < 0.0 || radius.is_nan() {
            return None;
        }
        let cell = self.lattice.cell_size;
        // The squared radius within which the filter has refused everything.
        let (mut ring, mut refused) = (cell, None);
        loop {
            let is_last = 1.5 * ring >= radius || ring >= RING_MAX;
            ring = if is_last { radius } else { ring };
            let mut best = None;
            let mut consider = |entity, point: P| {
                let distance = point.squared_distance(center);
                let is_best = best.is_none_or(|best| (distance, entity) < best)
                    && refused.is_none_or(|inner| distance > inner)
                    && filter(entity);
                best = if is_best {
                    Some((distance, entity))
                } else {
                    best
                };
                is_best
            };
            match ring <= SMALL_RING_CELLS * cell {
                true => self.for_each_within(center, ring, |entity, at| _ = consider(entity, at)),
                false => self.narrow_down(center, ring, consider),
            }
            if is_last || best.is_some() || self.is_all_within(center, ring) {
                return best.map(|(_, entity)| (entity, ring));
            }
            refused = Some(P::squared(ring));
            ring *= if ring < DOUBLING_CELLS_MAX * cell {
                2.0
            } else {
                64.0
            };
        }
    }

    /// As `for_each_within`, but it may leave out what is further than a point that `visit` accepted.
    fn narrow_down(&self, center: P, radius: f64, mut visit: impl FnMut(Entity, P) -> bool) {
        let (lattice, from) = (self.lattice, center.coordinates());
        let area = lattice.around(center, radius).intersection(self.bounds);
        let mut reach = P::reach(radius);
        if area.cell_count() == 0 {
            return;
        } else if area.cell_count() > Buckets::count_max(self.len()) || reach == f64::INFINITY {
            return self.for_each_within(center, radius, |entity, at| _ = visit(entity, at));
        }
        let gap = |axis: usize, cell: i32| {
            let [low, high] = lattice.span(cell, cell);
            ((low - from[axis]).max(from[axis] - high) - lattice.cell_size / 1024.0).max(0.0)
        };
        let mut found = HitBuffer::take();
        let hits = found.hits();
        area.for_each_row(|y, z| {
            let spare = reach * reach - gap(1, y).powi(2) - gap(2, z).powi(2);
            if spare < 0.0 {
                return;
            }
            let [left, right] =
                [-1.0, 1.0].map(|side| lattice.along(from[0] + side * spare.sqrt()));
            let row = Area {
                low: [left, y, z],
                high: [right, y, z],
            };
            hits.count = 0;
            self.candidates_in_bounds(row, |range| self.gather_within(range, hits, center, radius));
            self.sort_by_cell(hits);
            for (entity, point) in hits.indexes().map(|index| self.entry(index)) {
                // Another row may share this one's bucket or chain.
                if (self.is_in_order() || lattice.cell(point)[1..] == [y, z])
                    && visit(entity, point)
                {
                    let offsets = point
                        .coordinates()
                        .into_iter()
                        .zip(from)
                        .map(|(to, from)| to - from);
                    reach = reach.min(P::reach(length(offsets) * 1.000_01));
                }
            }
        });
    }

    /// Whether no entry can be outside a ring.
    fn is_all_within(&self, center: P, ring: f64) -> bool {
        let offsets = (0..P::AXES).zip(center.coordinates()).map(|(axis, from)| {
            let [low, high] = self
                .lattice
                .span(self.bounds.low[axis], self.bounds.high[axis]);
            (from - low).abs().max((high - from).abs())
        });
        let step = P::STEPS_PER_UNIT.map_or(0.0, f64::recip);
        self.len() == 0 || length(offsets) * 1.001 + step <= ring
    }
}

fn length(offsets: impl Iterator<Item = f64>) -> f64 {
    offsets.map(|it| it * it).sum::<f64>().sqrt()
}
