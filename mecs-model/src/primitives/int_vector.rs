//! Integer vectors, which overflow in a debug build just as in a release build.

use super::vector_basics::vector;
use super::{Vec2, Vec3};

vector! {
    /// A cell or step on a plane grid. Operators wrap on overflow; dividing by zero panics.
    #[derive(Eq, Hash)]
    IVec2: [i32; 2] { x X NEG_X with_x, y Y NEG_Y with_y }
    mint: Vector2, Point2;
    operators: wrapping_add, wrapping_sub, wrapping_mul, wrapping_div, wrapping_neg;
}

vector! {
    /// A cell or step on a solid grid. Operators wrap on overflow; dividing by zero panics.
    #[derive(Eq, Hash)]
    IVec3: [i32; 3] { x X NEG_X with_x, y Y NEG_Y with_y, z Z NEG_Z with_z }
    mint: Vector3, Point3;
    operators: wrapping_add, wrapping_sub, wrapping_mul, wrapping_div, wrapping_neg;
}

macro_rules! integer_methods {
    ($name:ident: $($axis:ident),+) => {
        impl $name {
            /// The dot product, saturating.
            #[inline]
            pub fn dot(self, other: Self) -> i64 {
                let exact = 0 $(+ i128::from(self.$axis) * i128::from(other.$axis))+;
                exact.clamp(i64::MIN.into(), i64::MAX.into()) as i64
            }

            /// The square of the length, exactly.
            #[inline]
            pub fn length_squared(self) -> u64 {
                self.distance_squared(Self::ZERO)
            }

            /// The square of the distance to `other`, saturating.
            #[inline]
            pub fn distance_squared(self, other: Self) -> u64 {
                0_u64 $(.saturating_add(u64::from(self.$axis.abs_diff(other.$axis)).pow(2)))+
            }

            /// The number of steps to `other` along the axes.
            #[inline]
            pub fn manhattan_distance(self, other: Self) -> u64 {
                0 $(+ u64::from(self.$axis.abs_diff(other.$axis)))+
            }

            /// The number of steps to `other` when a diagonal counts as one.
            #[inline]
            pub fn chebyshev_distance(self, other: Self) -> u32 {
                0_u32 $(.max(self.$axis.abs_diff(other.$axis)))+
            }

            /// The lesser coordinate on each axis.
            #[inline]
            #[must_use]
            pub fn min(self, other: Self) -> Self {
                self.zip(other, i32::min)
            }

            /// The greater coordinate on each axis.
            #[inline]
            #[must_use]
            pub fn max(self, other: Self) -> Self {
                self.zip(other, i32::max)
            }

            /// The least coordinate.
            #[inline]
            pub fn min_element(self) -> i32 {
                i32::MAX $(.min(self.$axis))+
            }

            /// The greatest coordinate.
            #[inline]
            pub fn max_element(self) -> i32 {
                i32::MIN $(.max(self.$axis))+
            }

            /// Each coordinate without its sign. `i32::MIN` wraps to itself.
            #[inline]
            #[must_use]
            pub fn abs(self) -> Self {
                self.map(i32::wrapping_abs)
            }

            /// -1, 0 or 1 on each axis.
            #[inline]
            #[must_use]
            pub fn signum(self) -> Self {
                self.map(i32::signum)
            }
        }
    };
}
integer_methods!(IVec2: x, y);
integer_methods!(IVec3: x, y, z);

impl IVec2 {
    /// A quarter turn, from x towards y.
    #[inline]
    #[must_use]
    pub const fn perp(self) -> Self {
        Self::new(self.y.wrapping_neg(), self.x)
    }

    /// The plane's cross product, exactly: positive if `other` lies to the left.
    #[inline]
    pub fn perp_dot(self, other: Self) -> i64 {
        i64::from(self.x) * i64::from(other.y) - i64::from(self.y) * i64::from(other.x)
    }

    /// Adds a z coordinate.
    #[inline]
    pub const fn extend(self, z: i32) -> IVec3 {
        IVec3::new(self.x, self.y, z)
    }

    /// The nearest float vector.
    #[inline]
    pub const fn as_vec2(self) -> Vec2 {
        Vec2::new(self.x as f32, self.y as f32)
    }
}

impl IVec3 {
    /// The cross product, wrapping.
    #[inline]
    #[must_use]
    pub fn cross(self, other: Self) -> Self {
        let turned = |vector: Self| Self::new(vector.y, vector.z, vector.x);
        turned(self * turned(other) - turned(self) * other)
    }

    /// Drops z.
    #[inline]
    pub const fn truncate(self) -> IVec2 {
        IVec2::new(self.x, self.y)
    }

    /// The nearest float vector.
    #[inline]
    pub const fn as_vec3(self) -> Vec3 {
        self.truncate().as_vec2().extend(self.z as f32)
    }
}
