//! What the walls stop.

use crate::schema::*;

impl Arena {
    /// Whether a square that reaches `radius` from `center` overlaps a wall.
    pub fn blocks(&self, center: Vec2, radius: f32) -> bool {
        let overlaps =
            |wall: &Wall| (wall.min - center).max(center - wall.max).max_element() < radius;
        self.walls.iter().any(overlaps)
    }

    /// How far a ray goes before it meets a wall. `way` has length 1.
    pub fn range(&self, from: Vec2, way: Vec2) -> f32 {
        let entries = self.walls.iter().filter_map(|wall| {
            let (a, b) = ((wall.min - from) / way, (wall.max - from) / way);
            let (entry, exit) = (a.min(b).max_element(), a.max(b).min_element());
            (entry <= exit && exit >= 0.0).then_some(math::max(entry, 0.0))
        });
        entries.fold(self.size.length(), math::min)
    }

    /// Whether no wall stands between two places.
    pub fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.range(from, (to - from).normalize_or(Vec2::X)) >= from.distance(to)
    }
}
