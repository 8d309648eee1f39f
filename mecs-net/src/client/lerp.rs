//! Values that can be blended between ticks.

use mecs_runtime::primitives::{Fixed, Quat, Vec2, Vec3, Vec4};

/// A value that [`Client::interpolate`](crate::Client::interpolate) can blend.
pub trait Lerp {
    /// The value a fraction `t` of the way from `self` to `to`.
    #[must_use]
    fn lerp(self, to: Self, t: f32) -> Self;
}

macro_rules! lerp_as {
    ($($ty:ty => $blend:expr,)*) => {$(
        impl Lerp for $ty {
            fn lerp(self, to: Self, t: f32) -> Self {
                $blend(self, to, t)
            }
        }
    )*};
}

lerp_as! {
    f32 => mecs_runtime::primitives::math::lerp,
    f64 => |from, to, t: f32| mecs_runtime::primitives::math::lerp(from, to, f64::from(t)),
    Fixed => |from, to, t| Fixed::lerp(from, to, Fixed::from_f32(t)),
    Vec2 => Vec2::lerp,
    Vec3 => Vec3::lerp,
    Vec4 => Vec4::lerp,
    Quat => Quat::slerp,
}
