//! The rules of the battle. No result depends on the order in which units are visited.
//!
//! In a tick, seeing the positions that it began with, each unit:
//!
//! 1. keeps its target while that lives and is in range, or else aims at the nearest enemy;
//! 2. fires at it, if reloaded;
//! 3. steers away from its neighbours and, without a target, towards its goal; then moves;
//! 4. takes its hits. A chilling hit slows it from the next tick on, until the slow runs out.
//!
//! At the end of the tick the dead are despawned, and each one's successor spawns elsewhere.

use fastrand::Rng;

use crate::{DT, Digest};

/// A place or a direction on the field.
pub type Point = [f32; 2];

/// How far a unit shoots.
pub const RANGE: f32 = 4.0;
/// Units closer than this push each other apart.
pub const PERSONAL_SPACE: f32 = 2.0;
/// Ticks between a unit's shots.
pub const RELOAD_TICKS: u64 = 30;
/// Ticks from a chilling hit until the slow is removed.
pub const SLOW_TICKS: u64 = 20;
/// Ticks to run before timing, by which units are dying and being replaced on every tick.
pub const SETTLING_TICKS: usize = 300;

const AREA_PER_UNIT: f32 = 20.0;
const MARCH_LENGTH_MAX: f32 = 30.0;
const SPEED: f32 = 4.0;
/// Pushes are summed as integers of this many steps, because float sums depend on their order.
const PUSH_SCALE: f32 = 4096.0;

/// A square field whose density of units is the same at every size.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// How many units are alive between ticks. It is even.
    pub population: u32,
}

impl Field {
    /// The length of a side. Pushes can take a unit a little outside.
    #[inline]
    pub fn side(self) -> f32 {
        (self.population as f32 * AREA_PER_UNIT).sqrt()
    }

    /// The units that the battle starts with.
    pub fn armies(self) -> impl Iterator<Item = Recruit> {
        (0..self.population).map(move |serial| self.recruit(serial))
    }

    /// The unit that replaces the one numbered `serial`, on the same team.
    #[inline]
    pub fn successor(self, serial: u32) -> Recruit {
        self.recruit(serial.wrapping_add(self.population))
    }

    #[inline]
    fn recruit(self, serial: u32) -> Recruit {
        let mut rng = Rng::with_seed(serial.into());
        let side = self.side();
        let position = [rng.f32() * side, rng.f32() * side];
        // Goals beyond an edge are mirrored. Clamped, many would share a corner and pile up there.
        let goal = position.map(|axis| {
            let goal = (axis + (rng.f32() * 2.0 - 1.0) * MARCH_LENGTH_MAX).abs();
            side - (side - goal).abs()
        });
        Recruit {
            serial,
            position,
            goal,
            health: rng.i32(50..150),
            ready_at: rng.u64(..RELOAD_TICKS),
            damage: rng.i32(5..20),
            chills: rng.u8(..4) == 0,
        }
    }
}

/// The values that a unit is spawned with. It starts still and without a target.
#[derive(Clone, Copy, Debug)]
pub struct Recruit {
    /// Names the unit in every library. Even serials fight odd ones.
    pub serial: u32,
    /// Where it starts.
    pub position: Point,
    /// Where it marches.
    pub goal: Point,
    /// It dies at zero or below.
    pub health: i32,
    /// The first tick on which it may fire, so that the first armies do not fire in volleys.
    pub ready_at: u64,
    /// What its shots take from the target's health.
    pub damage: i32,
    /// Whether its shots slow the target.
    pub chills: bool,
}

/// Whether a unit at `from` can shoot one at `to`.
#[inline(always)]
pub fn in_range(from: Point, to: Point) -> bool {
    length_squared(offset(from, to)) < RANGE * RANGE
}

/// The search for the nearest enemy in range.
pub struct Aim<E> {
    from: Point,
    serial: u32,
    /// Distance squared, then serial: a tie must not fall to any library's own entity order.
    best: (f32, u32),
    /// The nearest enemy so far.
    pub target: Option<E>,
}

impl<E> Aim<E> {
    /// Starts the search of the unit numbered `serial`, which stands at `from`.
    #[inline(always)]
    pub fn new(from: Point, serial: u32) -> Self {
        Self {
            from,
            serial,
            best: (RANGE * RANGE, 0),
            target: None,
        }
    }

    /// Considers a unit, asking for its serial only if it is near enough to matter.
    #[inline(always)]
    pub fn consider(&mut self, unit: E, position: Point, serial: impl FnOnce() -> u32) {
        let distance_squared = length_squared(offset(self.from, position));
        if distance_squared <= self.best.0 {
            let serial = serial();
            if serial % 2 != self.serial % 2 && (distance_squared, serial) < self.best {
                self.best = (distance_squared, serial);
                self.target = Some(unit);
            }
        }
    }
}

/// The sum of the pushes on one unit.
pub struct Steering {
    position: Point,
    push: [i32; 2],
}

impl Steering {
    /// Starts with no push on the unit at `position`.
    #[inline(always)]
    pub fn new(position: Point) -> Self {
        Self {
            position,
            push: [0; 2],
        }
    }

    /// Adds a neighbour's push. The unit itself, and units outside its personal space, add none.
    #[inline(always)]
    pub fn avoid(&mut self, neighbour: Point) {
        let away = offset(neighbour, self.position);
        let overlap = PERSONAL_SPACE * PERSONAL_SPACE - length_squared(away);
        // Clamping is faster than a branch, which a scan of whole cells would mispredict.
        let overlap = if overlap > 0.0 { overlap } else { 0.0 };
        self.push[0] += (away[0] * overlap * PUSH_SCALE) as i32;
        self.push[1] += (away[1] * overlap * PUSH_SCALE) as i32;
    }

    /// The unit's velocity for this tick.
    #[inline(always)]
    pub fn velocity(self, goal: Point, has_target: bool, slowed: bool) -> Point {
        let mut velocity = self.push.map(|axis| axis as f32 / PUSH_SCALE);
        let ahead = offset(self.position, goal);
        let distance_squared = length_squared(ahead);
        if !has_target && distance_squared > 1.0 {
            let scale = SPEED / distance_squared.sqrt();
            velocity = [
                velocity[0] + ahead[0] * scale,
                velocity[1] + ahead[1] * scale,
            ];
        }
        if slowed {
            velocity.map(|axis| axis * 0.5)
        } else {
            velocity
        }
    }
}

/// Moves a unit by one tick.
#[inline(always)]
pub fn advance(position: &mut Point, velocity: Point) {
    *position = [
        position[0] + velocity[0] * DT,
        position[1] + velocity[1] * DT,
    ];
}

/// The digest of one unit.
pub fn digest(
    serial: u32,
    position: Point,
    health: i32,
    ready_at: u64,
    slowed_until: Option<u64>,
) -> Digest {
    Digest::number(serial)
        .then(Digest::floats(&position))
        .then(Digest::number(health.cast_unsigned()))
        .then(Digest::number(ready_at))
        .then(Digest::number(slowed_until.unwrap_or(0)))
}

#[inline(always)]
fn offset(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

#[inline(always)]
fn length_squared([x, y]: Point) -> f32 {
    x * x + y * y
}
