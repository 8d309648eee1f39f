//! The nearest entity, by searching rings that double in radius.

use super::grid_hits::Lent;
use super::{Grid, Point};
use crate::primitives::Entity;

impl<P: Point> Grid<P> {
    /// The entity nearest to `center` and within `radius`; of several as near, the lowest.
    ///
    /// The cost follows the distance to the answer, so the radius may be infinite.
    pub fn nearest(&self, center: P, radius: P::Radius) -> Option<Entity> {
        self.nearest_where(center, radius, |_| true)
    }

    /// As [`nearest`](Self::nearest), among the entities that `filter` accepts.
    ///
    /// `filter` is asked only about entities that would beat the best so far. Which those are, and
    /// their order, is not part of the world's state: to stay deterministic, it must have no
    /// effects, and draw no random numbers.
    pub fn nearest_where(
        &self,
        center: P,
        radius: P::Radius,
        mut filter: impl FnMut(Entity) -> bool,
    ) -> Option<Entity> {
        let radius: f64 = radius.into();
        if radius < 0.0 || radius.is_nan() {
            return None;
        }
        let mut searched = None;
        let mut ring = self.lattice.cell_size;
        loop {
            let is_last = 1.5 * ring >= radius
                || self.lattice.around(center, ring).cell_count() > self.entries.len();
            let outer = if is_last { radius } else { ring };
            let found = self.nearest_in_ring(center, searched, outer, &mut filter);
            if is_last || found.is_some() {
                return found;
            }
            searched = Some(P::squared(outer));
            ring *= 2.0;
        }
    }

    /// Searches within `radius`, but beyond the squared distance `searched`.
    #[inline]
    fn nearest_in_ring(
        &self,
        center: P,
        searched: Option<P::Squared>,
        radius: f64,
        filter: &mut impl FnMut(Entity) -> bool,
    ) -> Option<Entity> {
        let mut found = Lent::take();
        let hits = found.hits();
        self.scan(center, radius, hits, false);
        let mut best = None;
        for &index in &hits.indexes[..hits.count] {
            let entry = &self.entries[index as usize];
            let distance = entry.point.squared_distance(center);
            let is_better = best.is_none_or(|best| (distance, entry.entity) < best);
            if is_better && searched.is_none_or(|inner| distance > inner) && filter(entry.entity) {
                best = Some((distance, entry.entity));
            }
        }
        best.map(|(_, entity)| entity)
    }
}
