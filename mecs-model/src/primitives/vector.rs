//! Float vectors. Sums run from x onwards and nothing is fused, so every target rounds alike.

use core::ops::{Add, Div, Mul, Sub};

use super::vector_basics::vector;
use super::{IVec2, IVec3, math};

vector! {
    /// A point or direction in the plane.
    Vec2: [f32; 2] { x X NEG_X with_x, y Y NEG_Y with_y }
    mint: Vector2, Point2;
    operators: add, sub, mul, div, neg;
}

vector! {
    /// A point or direction in space.
    Vec3: [f32; 3] { x X NEG_X with_x, y Y NEG_Y with_y, z Z NEG_Z with_z }
    mint: Vector3, Point3;
    operators: add, sub, mul, div, neg;
}

vector! {
    /// Four floats.
    Vec4: [f32; 4] { x X NEG_X with_x, y Y NEG_Y with_y, z Z NEG_Z with_z, w W NEG_W with_w }
    mint: Vector4;
    operators: add, sub, mul, div, neg;
}

macro_rules! float_methods {
    ($name:ident: $($later_axis:ident),+) => {
        impl $name {
            /// The dot product.
            #[inline]
            pub fn dot(self, other: Self) -> f32 {
                self.x * other.x $(+ self.$later_axis * other.$later_axis)+
            }

            /// The square of the length, which needs no square root.
            #[inline]
            pub fn length_squared(self) -> f32 {
                self.dot(self)
            }

            /// The length.
            #[inline]
            pub fn length(self) -> f32 {
                self.length_squared().sqrt()
            }

            /// The square of the distance to `other`, which needs no square root.
            #[inline]
            pub fn distance_squared(self, other: Self) -> f32 {
                (self - other).length_squared()
            }

            /// The distance to `other`.
            #[inline]
            pub fn distance(self, other: Self) -> f32 {
                (self - other).length()
            }

            /// The same direction at length 1. A zero vector gives NaNs, which
            /// [`normalize_or_zero`](Self::normalize_or_zero) avoids.
            #[inline]
            #[must_use]
            pub fn normalize(self) -> Self {
                self / self.length()
            }

            /// The same direction at length 1, unless the length is zero, infinite or NaN.
            #[inline]
            pub fn try_normalize(self) -> Option<Self> {
                let length = self.length();
                (length > 0.0 && length.is_finite()).then(|| self / length)
            }

            vector!(@normalize_or);

            /// Shortens the vector to `limit` if it is longer. A negative limit counts as zero.
            #[inline]
            #[must_use]
            pub fn clamp_length_max(self, limit: f32) -> Self {
                let limit = if limit < 0.0 { 0.0 } else { limit };
                let squared = self.length_squared();
                if squared > limit * limit { self * (limit / squared.sqrt()) } else { self }
            }

            /// Moves at most `step` towards `target`, and lands on it exactly.
            #[inline]
            #[must_use]
            pub fn move_towards(self, target: Self, step: f32) -> Self {
                let offset = target - self;
                let distance = offset.length();
                if distance <= step || distance == 0.0 {
                    target
                } else {
                    self + offset * (step / distance)
                }
            }

            /// `self + (to - self) * t`.
            #[inline]
            #[must_use]
            pub fn lerp(self, to: Self, t: f32) -> Self {
                self + (to - self) * t
            }

            /// Bounces off a surface whose `normal` has length 1.
            #[inline]
            #[must_use]
            pub fn reflect(self, normal: Self) -> Self {
                self - normal * (2.0 * self.dot(normal))
            }

            /// [`math::min`] on each axis.
            #[inline]
            #[must_use]
            pub fn min(self, other: Self) -> Self {
                self.zip(other, math::min)
            }

            /// [`math::max`] on each axis.
            #[inline]
            #[must_use]
            pub fn max(self, other: Self) -> Self {
                self.zip(other, math::max)
            }

            /// The least coordinate, by [`math::min`].
            #[inline]
            pub fn min_element(self) -> f32 {
                [$(self.$later_axis),+].into_iter().fold(self.x, math::min)
            }

            /// The greatest coordinate, by [`math::max`].
            #[inline]
            pub fn max_element(self) -> f32 {
                [$(self.$later_axis),+].into_iter().fold(self.x, math::max)
            }

            /// Each coordinate without its sign.
            #[inline]
            #[must_use]
            pub fn abs(self) -> Self {
                self.map(f32::abs)
            }

            /// Each coordinate rounded down.
            #[inline]
            #[must_use]
            pub fn floor(self) -> Self {
                self.map(f32::floor)
            }

            /// Each coordinate rounded up.
            #[inline]
            #[must_use]
            pub fn ceil(self) -> Self {
                self.map(f32::ceil)
            }

            /// Each coordinate rounded to the nearest whole number, halves away from zero.
            #[inline]
            #[must_use]
            pub fn round(self) -> Self {
                self.map(f32::round)
            }

            /// Whether no coordinate is infinite or NaN.
            #[inline]
            pub fn is_finite(self) -> bool {
                self.x.is_finite() $(&& self.$later_axis.is_finite())+
            }

            /// Whether any coordinate is NaN.
            #[inline]
            pub fn is_nan(self) -> bool {
                self.x.is_nan() $(|| self.$later_axis.is_nan())+
            }

            /// Whether the vectors differ by at most `tolerance` on every axis.
            #[inline]
            pub fn abs_diff_eq(self, other: Self, tolerance: f32) -> bool {
                (self - other).abs().to_array().iter().all(|&gap| gap <= tolerance)
            }
        }
    };
}
float_methods!(Vec2: y);
float_methods!(Vec3: y, z);
float_methods!(Vec4: y, z, w);

impl Vec2 {
    /// The direction `angle` radians from the x axis towards the y axis.
    #[inline]
    pub fn from_angle(angle: f32) -> Self {
        Self::new(math::cos(angle), math::sin(angle))
    }

    /// The angle from the x axis, in [-π, π].
    #[inline]
    pub fn to_angle(self) -> f32 {
        math::atan2(self.y, self.x)
    }

    /// The angle that turns this direction into `other`, in [-π, π].
    #[inline]
    pub fn angle_to(self, other: Self) -> f32 {
        math::atan2(self.perp_dot(other), self.dot(other))
    }

    /// The angle between two directions, in [0, π].
    #[inline]
    pub fn angle_between(self, other: Self) -> f32 {
        self.angle_to(other).abs()
    }

    /// Turns `other` by this vector's angle, and scales it by this vector's length.
    #[inline]
    #[must_use]
    pub fn rotate(self, other: Self) -> Self {
        other * self.x + other.perp() * self.y
    }

    /// A quarter turn, from x towards y.
    #[inline]
    #[must_use]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The plane's cross product: positive if `other` lies to the left.
    #[inline]
    pub fn perp_dot(self, other: Self) -> f32 {
        self.x * other.y - self.y * other.x
    }

    /// Adds a z coordinate.
    #[inline]
    pub const fn extend(self, z: f32) -> Vec3 {
        Vec3::new(self.x, self.y, z)
    }

    /// Converts as `as i32` does: towards zero, saturating, and NaN to 0.
    #[inline]
    pub const fn as_ivec2(self) -> IVec2 {
        IVec2::new(self.x as i32, self.y as i32)
    }
}

impl Vec3 {
    /// The cross product.
    #[inline]
    #[must_use]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.truncate().perp_dot(other.truncate()),
        )
    }

    /// The angle between two directions, in [0, π].
    #[inline]
    pub fn angle_between(self, other: Self) -> f32 {
        math::atan2(self.cross(other).length(), self.dot(other))
    }

    /// Adds a w coordinate.
    #[inline]
    pub const fn extend(self, w: f32) -> Vec4 {
        Vec4::new(self.x, self.y, self.z, w)
    }

    /// Drops z.
    #[inline]
    pub const fn truncate(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    /// Converts as `as i32` does: towards zero, saturating, and NaN to 0.
    #[inline]
    pub const fn as_ivec3(self) -> IVec3 {
        self.truncate().as_ivec2().extend(self.z as i32)
    }
}

impl Vec4 {
    /// Drops w.
    #[inline]
    pub const fn truncate(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }
}
