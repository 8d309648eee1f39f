//! The point types that a grid can index, and what "within a radius" means for each.

use crate::primitives::{Fixed, FixedVec2, FixedVec3, IVec2, IVec3, Value, Vec2, Vec3};

/// A type that a [`Grid`](super::Grid) can index: any vector of two or three axes.
pub trait Point: Value + Metric<<Self as Point>::Radius> {
    /// `f32` for float vectors, `i32` for integer ones, and `Fixed` for fixed-point ones.
    type Radius: Copy + Into<f64>;
}

/// Not exported, which seals [`Point`].
pub trait Metric<Radius>: Copy {
    /// A squared distance.
    type Squared: Copy + PartialOrd;

    const AXES: usize;
    const ORIGIN: Self;
    /// A point that is within no radius of anything, if the type has one.
    const NOWHERE: Option<Self>;
    /// What makes every coordinate a whole number when multiplied by it. Floats have none.
    const STEPS_PER_UNIT: Option<f64>;

    /// An absent axis is 0.
    fn coordinates(self) -> [f64; 3];

    fn squared_distance(self, other: Self) -> Self::Squared;

    /// The greatest squared distance within a radius that is neither negative nor NaN.
    fn squared(radius: f64) -> Self::Squared;

    /// No point within `radius` is further than this along any axis.
    fn reach(radius: f64) -> f64;
}

macro_rules! points {
    ($($point:ident: $radius:ident, $squared:ident, $axes:literal, $nowhere:expr, $steps:expr;)*) => {$(
        impl Point for $point {
            type Radius = $radius;
        }

        impl Metric<$radius> for $point {
            type Squared = $squared;

            const AXES: usize = $axes;
            const ORIGIN: Self = Self::ZERO;
            const NOWHERE: Option<Self> = $nowhere;
            const STEPS_PER_UNIT: Option<f64> = $steps;

            #[inline]
            fn coordinates(self) -> [f64; 3] {
                let axes = self.to_array();
                core::array::from_fn(|axis| axes.get(axis).map_or(0.0, |&value| value.into()))
            }

            #[inline]
            fn squared_distance(self, other: Self) -> $squared {
                self.distance_squared(other)
            }

            #[inline]
            fn squared(radius: f64) -> $squared {
                let steps = (radius * Self::STEPS_PER_UNIT.unwrap_or(1.0)) as $squared;
                steps * steps
            }

            #[inline]
            fn reach(radius: f64) -> f64 {
                if Self::STEPS_PER_UNIT.is_some() { radius } else { float_reach(radius) }
            }
        }
    )*};
}

points! {
    Vec2: f32, f32, 2, Some(Vec2::splat(f32::NAN)), None;
    Vec3: f32, f32, 3, Some(Vec3::splat(f32::NAN)), None;
    IVec2: i32, u64, 2, None, Some(1.0);
    IVec3: i32, u64, 3, None, Some(1.0);
    FixedVec2: Fixed, u64, 2, None, Some(Fixed::ONE.to_bits() as f64);
    FixedVec3: Fixed, u64, 3, None, Some(Fixed::ONE.to_bits() as f64);
}

/// Allows for the three ways in which `f32` squares let a point in from beyond the radius: they
/// round, a tiny one becomes zero, and a huge one becomes infinite.
#[inline]
fn float_reach(radius: f64) -> f64 {
    if radius < 1e19 {
        radius * 1.000_001 + 1e-18
    } else {
        f64::INFINITY
    }
}
