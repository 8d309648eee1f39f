//! Which rows a change to a grid wakes.
//!
//! Most rows search around their own entry. Distance is the same both ways, so a search around a change
//! finds all of those that can see it, and they need no topics. Nor does a look at the *neighbour* that such
//! a search has just given.

use super::cells::Area;
use super::{Point, Table};
use crate::index::topic::{Interest, LookLog, Woken, topics_of};
use crate::primitives::{BitSet, bytes_of};

/// An [`Interest`]'s reach counts this many parts to a cell.
const PARTS_PER_CELL: f64 = 64.0;
/// All of a system's rows are woken from as far as any searched, so a wider search takes a topic.
const REACH_MAX: u32 = 2 * PARTS_PER_CELL as u32 + 1;
/// One search covers both ends of a move of up to this many parts.
const SHORT_MOVE: u32 = 4;

/// A longer one could have an infinite square, and so end at infinity, where no search finds anything.
const SHORT_MOVE_MAX: f64 = 1e18;

/// A change to a slot's entry. One that came or went has the same point twice.
#[derive(Clone, Copy)]
pub(in crate::index) struct Move<P> {
    pub(super) slot: u32,
    pub(super) ends: [P; 2],
}

impl<P: Point> Table<P> {
    /// Returns whether the search finds neighbours. It cannot if the grid's `mark` is 0.
    #[cold]
    pub(super) fn note_around(&self, log: &LookLog, mark: u32, center: P, radius: f64) -> bool {
        let parts = radius * self.lattice.cells_per_unit * PARTS_PER_CELL;
        let reach = (parts as u32).saturating_add(1);
        let is_own = |point: P| bytes_of(&point) == bytes_of(&center);
        let finds_neighbours =
            mark != 0 && reach <= REACH_MAX && self.point_of(log.row()).is_some_and(is_own);
        if finds_neighbours {
            log.note_reach(reach, mark);
        } else {
            let Area { low, high } = self.lattice.around(center, radius);
            log.note_cells(low, high);
        }
        finds_neighbours
    }

    /// As [`Structure::wake_since`](crate::index::kind::Structure::wake_since).
    pub(in crate::index) fn wake_since(
        &self,
        count: u64,
        interest: Interest,
        touched: &mut BitSet,
        mut wake: impl FnMut(Woken) -> Option<()>,
    ) -> Option<()> {
        // No radius in whole steps is larger, and the square of two must not overflow.
        let limit = P::STEPS_PER_UNIT.map_or(f64::INFINITY, |steps| f64::from(i32::MAX) / steps);
        let length =
            |parts: u32| limit.min(f64::from(parts) * self.lattice.cell_size / PARTS_PER_CELL);
        let short = length(SHORT_MOVE).min(SHORT_MOVE_MAX);
        let radius = P::reach(P::reach(length(interest.reach)) + P::reach(short));
        for &Move { slot, ends } in self.changes.since(count)? {
            if interest.levels != 0 {
                let cells = ends.map(|end| self.lattice.cell(end));
                for &cell in &cells[usize::from(cells[0] == cells[1])..] {
                    topics_of(cell, P::AXES, interest.levels, &mut wake)?;
                }
            }
            if interest.reach != 0 {
                // No search finds an entry that has gone, or is at a NaN.
                wake(Woken::Row(slot))?;
                touched.remove(slot);
                self.wake_near(ends[0], radius, &mut wake)?;
                let is_short = ends[0].squared_distance(ends[1]) <= P::squared(short);
                if !is_short {
                    self.wake_near(ends[1], radius, &mut wake)?;
                }
            }
        }
        let mut points = touched.iter().filter_map(|slot| self.point_of(slot));
        points.try_for_each(|point| self.wake_near(point, radius, &mut wake))
    }

    fn wake_near(
        &self,
        point: P,
        radius: f64,
        wake: &mut impl FnMut(Woken) -> Option<()>,
    ) -> Option<()> {
        let mut outcome = Some(());
        self.for_each_within(point, radius, |entity, _| {
            outcome = wake(Woken::Row(entity.slot()))
        });
        outcome
    }
}
