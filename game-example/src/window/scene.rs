//! What stands where in this frame, with the little history that animation needs.

use crate::play::Session;
use crate::schema::*;
use std::collections::BTreeMap;

/// How long a wound flashes.
const FLASH_SECONDS: f32 = 0.15;
/// How quickly a unit turns to where it walks, in shares of the angle a second.
const TURN_RATE: f32 = 12.0;

#[derive(Default)]
pub struct Scene {
    /// Units and bases.
    pub figures: BTreeMap<Entity, Figure>,
    /// What each kind of unit was last seen to be. A replica has no prefabs to say.
    pub classes: BTreeMap<Asset<UnitKind>, Classes>,
}

#[derive(Clone, Copy)]
pub struct Figure {
    pub place: Vec2,
    /// A unit vector.
    pub facing: Vec2,
    pub team: Team,
    pub body: Body,
    pub health: Health,
    /// One when it has just been wounded, fading to zero.
    pub flash: f32,
}

impl Scene {
    /// Moves on by `seconds`, to what the session shows now.
    pub fn advance(&mut self, session: &Session, seconds: f32) {
        let world = session.world();
        let middle = world.singleton::<Terrain>().size() / 2.0;
        let before = std::mem::take(&mut self.figures);
        for row in world.query::<Mortals>() {
            let Some(place) = session.position(row.entity) else {
                continue;
            };
            let mut figure = Figure {
                place,
                facing: (middle - place).normalize_or(Vec2::X),
                team: row.owner.team,
                body: *row.body,
                health: *row.health,
                flash: 0.0,
            };
            if let Some(last) = before.get(&row.entity) {
                figure.follow(last, seconds);
            }
            if let Some(kind) = world.get::<Kind>(row.entity) {
                self.classes.insert(kind.id, row.body.classes);
            }
            self.figures.insert(row.entity, figure);
        }
    }
}

impl Figure {
    fn follow(&mut self, last: &Self, seconds: f32) {
        let heading = (self.place - last.place).normalize_or(last.facing);
        let turn = last.facing.angle_to(heading) * (1.0 - (-TURN_RATE * seconds).exp());
        self.facing = Vec2::from_angle(turn).rotate(last.facing).normalize();
        self.flash = match self.health.current < last.health.current {
            true => 1.0,
            false => (last.flash - seconds / FLASH_SECONDS).max(0.0),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A unit that faced east, after a tenth of a second of walking south.
    fn turned_in(frames: u8) -> Vec2 {
        let mut figure = Figure {
            place: Vec2::ZERO,
            facing: Vec2::X,
            team: Team::Red,
            body: Body::default(),
            health: Health::default(),
            flash: 0.0,
        };
        for _ in 0..frames {
            let last = figure;
            figure.place.y += 0.1;
            figure.follow(&last, 0.1 / f32::from(frames));
        }
        figure.facing
    }

    #[test]
    fn units_turn_equally_fast_at_any_frame_rate() {
        assert!(turned_in(2).y > 0.5);
        assert!(turned_in(2).distance(turned_in(24)) < 1e-3);
    }
}
