//! Finds the entities along a segment.
//!
//! The segment is cut into slices across its longest axis, and the box around each slice is
//! searched. The boxes only have to be large enough: `Segment::hit` alone decides the answer.

use core::fmt;
use core::iter::FusedIterator;
use core::ops::Range;

use super::cells::{Area, Lattice};
use super::hits::HitBuffer;
use super::segment::Segment;
use super::{Point, Table};
use crate::primitives::Entity;

/// The boxes grow by this fraction of the numbers that they come from, which covers all rounding.
const MARGIN: f64 = 1e-12;

/// The cells that can hold a hit of a cast.
pub(super) fn area_of<P: Point>(lattice: Lattice, ends: [P; 2], radius: f64) -> Area {
    let scale = magnitude(ends.into_iter().flat_map(P::coordinates));
    let [from, to] =
        ends.map(|end| lattice.around(end, (radius + scale * MARGIN) * (1.0 + MARGIN)));
    from.including(to.low).including(to.high)
}

impl<P: Point> Table<P> {
    pub(super) fn cast(&self, from: P, to: P, radius: P::Radius) -> Cast {
        let mut found = HitBuffer::take();
        let along = &mut found.hits().along;
        along.clear();
        if let Some(segment) = Segment::new(from, to, radius.into()) {
            self.candidates_along(&segment, |range| {
                let live = range
                    .map(|index| self.entry(index))
                    .filter(|entry| entry.0.is_some());
                along.extend(live.filter_map(|(entity, at)| Some((entity, segment.hit(at)?))));
            });
        }
        // No distance is negative, so their bits are in the same order.
        along.sort_unstable_by_key(|&(entity, distance)| (distance.to_bits(), entity));
        along.dedup();
        Cast {
            remaining: 0..along.len(),
            found,
        }
    }

    /// Calls `visit` with ranges of entries that hold every hit. They may overlap, but add up to
    /// at most twice the entries.
    pub(super) fn candidates_along(
        &self,
        segment: &Segment<P>,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let (lattice, bounds, offset) = (self.lattice, self.bounds, segment.offset);
        let is_longer = |a: usize, b: usize| offset[a].abs() > offset[b].abs();
        let main = (1..P::AXES).fold(
            0,
            |main, axis| if is_longer(axis, main) { axis } else { main },
        );
        let others = (0..P::AXES).filter(|&axis| axis != main);
        let slopes = offset.map(|it| if it == 0.0 { 0.0 } else { it / offset[main] });

        // Measuring from the end nearer to the origin keeps the margin small when the other is far.
        let mut ends = [segment.from, segment.to].map(P::coordinates);
        if magnitude(ends[0]) > magnitude(ends[1]) {
            ends.reverse();
        }
        let [near, far] = ends;
        let spans = (0..P::AXES).flat_map(|axis| lattice.span(bounds.low[axis], bounds.high[axis]));
        let scale = magnitude(far).min(magnitude(near) + magnitude(spans));
        let reach = P::reach(segment.radius) * (1.0 + MARGIN) + scale * MARGIN;

        let (least, most) = (near[main].min(far[main]), near[main].max(far[main]));
        let first = lattice.along(least - reach).max(bounds.low[main]);
        let last = lattice.along(most + reach).min(bounds.high[main]);
        if first > last {
            return;
        }
        let reach_cells = reach * lattice.cells_per_unit;
        let thickness = (2.0 + reach_cells).min(f64::from(last - first + 1)) as i32;
        let cell_count = others
            .clone()
            .fold(f64::from(last - first + 1), |count, axis| {
                let drift = slopes[axis].abs() * (f64::from(thickness) + 2.0 * reach_cells);
                // An infinite reach can make a NaN, which `min` drops.
                count * (drift + 2.0 * reach_cells + 2.0).min(bounds.extent(axis) as f64)
            });
        let everything = 0..self.entities.len();
        if cell_count > everything.end as f64 {
            return visit(everything);
        }

        // Cells can share a bucket or a chain, so many slices may lead to the same crowd.
        let mut budget = Some(everything.end);
        for start in (first..=last).step_by(thickness as usize) {
            let mut area = bounds;
            (area.low[main], area.high[main]) = (start, last.min(start + (thickness - 1)));
            let [low, high] = lattice.span(area.low[main], area.high[main]);
            let slice = [low - reach, high + reach].map(|it| it.clamp(least, most) - near[main]);
            for axis in others.clone() {
                let [a, b] = slice.map(|it| near[axis] + it * slopes[axis]);
                area.low[axis] = lattice.along(a.min(b) - reach);
                area.high[axis] = lattice.along(a.max(b) + reach);
            }
            self.candidates_in_bounds(area, |range| {
                budget = budget.and_then(|left| left.checked_sub(range.len()));
                if budget.is_some() {
                    visit(range);
                }
            });
            if budget.is_none() {
                return visit(everything);
            }
        }
    }
}

fn magnitude(coordinates: impl IntoIterator<Item = f64>) -> f64 {
    coordinates.into_iter().map(f64::abs).fold(0.0, f64::max)
}

/// The entities that [`Grid::cast`](super::Grid::cast) found, each with its distance along the segment, nearest first.
pub struct Cast {
    found: HitBuffer,
    remaining: Range<usize>,
}

impl Iterator for Cast {
    type Item = (Entity, f32);

    #[inline]
    fn next(&mut self) -> Option<(Entity, f32)> {
        let position = self.remaining.next()?;
        Some(self.found.hits().along[position])
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.remaining.size_hint()
    }
}

impl ExactSizeIterator for Cast {}
impl FusedIterator for Cast {}

impl fmt::Debug for Cast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cast")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
