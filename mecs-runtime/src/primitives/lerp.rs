//! Values that can be blended between two ticks.

use super::{Fixed, FixedVec2, FixedVec3, Quat, Vec2, Vec3, Vec4, math};

/// A value that interpolation can blend.
pub trait Lerp {
    /// The value a fraction `t` of the way from `self` to `to`.
    #[must_use]
    fn lerp(self, to: Self, t: f32) -> Self;
}

macro_rules! lerp_as {
    ($($ty:ty => $blend:expr,)*) => {$(
        impl Lerp for $ty {
            #[inline]
            fn lerp(self, to: Self, t: f32) -> Self {
                $blend(self, to, t)
            }
        }
    )*};
}

lerp_as! {
    f32 => math::lerp,
    f64 => |from, to, t: f32| math::lerp(from, to, f64::from(t)),
    Fixed => |from, to, t| Fixed::lerp(from, to, Fixed::from_f32(t)),
    FixedVec2 => |from, to, t| FixedVec2::lerp(from, to, Fixed::from_f32(t)),
    FixedVec3 => |from, to, t| FixedVec3::lerp(from, to, Fixed::from_f32(t)),
    Vec2 => Vec2::lerp,
    Vec3 => Vec3::lerp,
    Vec4 => Vec4::lerp,
    Quat => Quat::slerp,
}
