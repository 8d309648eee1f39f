//! Fixed-point vectors. Products are summed in wide integers, so only a result can saturate.

use core::ops::{Add, Div, DivAssign, Mul, MulAssign, Sub};

use super::vector_basics::vector;
use super::{Fixed, IVec2, IVec3, Vec2, Vec3, math};

/// The bits of [`Fixed::ONE`].
const ONE: i128 = Fixed::ONE.to_bits() as i128;

vector! {
    /// A point or direction in the plane, in fixed point. It rounds and saturates as [`Fixed`] does.
    #[derive(Eq, Hash)]
    FixedVec2: [Fixed; 2] { x X NEG_X with_x, y Y NEG_Y with_y }
    mint: Vector2, Point2;
    operators: add, sub, mul, div, neg;
}

vector! {
    /// A point or direction in space, in fixed point. It rounds and saturates as [`Fixed`] does.
    #[derive(Eq, Hash)]
    FixedVec3: [Fixed; 3] { x X NEG_X with_x, y Y NEG_Y with_y, z Z NEG_Z with_z }
    mint: Vector3, Point3;
    operators: add, sub, mul, div, neg;
}

#[inline]
fn wide(number: Fixed) -> i128 {
    number.to_bits().into()
}

#[inline]
fn saturate(bits: i128) -> Fixed {
    Fixed::from_bits(bits.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

/// `a * b - c * d`, rounded once.
#[inline]
fn difference_of_products(a: Fixed, b: Fixed, c: Fixed, d: Fixed) -> Fixed {
    saturate((wide(a) * wide(b) - wide(c) * wide(d)) / ONE)
}

macro_rules! fixed_methods {
    (
        $name:ident $as_fixed:ident, $float:ident $as_float:ident, $integer:ident $as_integer:ident:
        $($axis:ident),+
    ) => {
        impl $name {
            /// [`Fixed::from_bits`] on each axis.
            #[inline]
            pub const fn from_bits(bits: $integer) -> Self {
                Self { $($axis: Fixed::from_bits(bits.$axis)),+ }
            }

            /// [`Fixed::to_bits`] on each axis.
            #[inline]
            pub const fn to_bits(self) -> $integer {
                $integer { $($axis: self.$axis.to_bits()),+ }
            }

            /// The nearest float vector.
            #[inline]
            pub const fn $as_float(self) -> $float {
                $float { $($axis: self.$axis.to_f32()),+ }
            }

            /// Each coordinate rounded down, as by [`Fixed::to_int`].
            #[inline]
            pub const fn $as_integer(self) -> $integer {
                $integer { $($axis: self.$axis.to_int()),+ }
            }

            /// The dot product.
            #[inline]
            pub fn dot(self, other: Self) -> Fixed {
                saturate(self.wide_dot(other) / ONE)
            }

            /// The square of the length times 2³², exactly. A `Fixed` would be full at a length of
            /// 182.
            #[inline]
            pub fn length_squared(self) -> u64 {
                self.to_bits().length_squared()
            }

            /// The length, rounded down.
            #[inline]
            pub fn length(self) -> Fixed {
                self.distance(Self::ZERO)
            }

            /// The square of the distance to `other` times 2³². It is exact below a distance of
            /// 65536, and saturates there.
            #[inline]
            pub fn distance_squared(self, other: Self) -> u64 {
                self.to_bits().distance_squared(other.to_bits())
            }

            /// The distance to `other`, rounded down.
            #[inline]
            pub fn distance(self, other: Self) -> Fixed {
                saturate(self.distance_squared(other).isqrt().into())
            }

            /// Whether `other` is at most `radius` away, exactly and without a square root.
            #[inline]
            pub fn is_within(self, other: Self, radius: Fixed) -> bool {
                u64::try_from(radius.to_bits())
                    .is_ok_and(|bits| self.distance_squared(other) <= bits * bits)
            }

            /// The same direction at length 1, unless the vector is zero.
            #[inline]
            pub fn try_normalize(self) -> Option<Self> {
                (self != Self::ZERO).then(|| Self::ZERO.step_towards(self, Fixed::ONE))
            }

            vector!(@normalize_or);

            /// Shortens the vector to `limit` if it is longer. A negative limit counts as zero.
            #[inline]
            #[must_use]
            pub fn clamp_length_max(self, limit: Fixed) -> Self {
                Self::ZERO.move_towards(self, limit.max(Fixed::ZERO))
            }

            /// Moves at most `step` towards `target`, and lands on it exactly.
            #[inline]
            #[must_use]
            pub fn move_towards(self, target: Self, step: Fixed) -> Self {
                if self == target || self.is_within(target, step) {
                    target
                } else {
                    self.step_towards(target, step)
                }
            }

            /// [`Fixed::lerp`] on each axis.
            #[inline]
            #[must_use]
            pub fn lerp(self, to: Self, t: Fixed) -> Self {
                self.zip(to, |from, to| from.lerp(to, t))
            }

            /// Bounces off a surface whose `normal` has length 1.
            #[inline]
            #[must_use]
            pub fn reflect(self, normal: Self) -> Self {
                let twice = 2 * self.wide_dot(normal);
                self.zip(normal, |own, normal| saturate(wide(own) - wide(normal) * twice / (ONE * ONE)))
            }

            /// The lesser coordinate on each axis.
            #[inline]
            #[must_use]
            pub fn min(self, other: Self) -> Self {
                self.zip(other, Fixed::min)
            }

            /// The greater coordinate on each axis.
            #[inline]
            #[must_use]
            pub fn max(self, other: Self) -> Self {
                self.zip(other, Fixed::max)
            }

            /// The least coordinate.
            #[inline]
            pub fn min_element(self) -> Fixed {
                Fixed::from_bits(self.to_bits().min_element())
            }

            /// The greatest coordinate.
            #[inline]
            pub fn max_element(self) -> Fixed {
                Fixed::from_bits(self.to_bits().max_element())
            }

            /// -1, 0 or 1 on each axis.
            #[inline]
            #[must_use]
            pub fn signum(self) -> Self {
                self.to_bits().signum().$as_fixed()
            }

            fixed_methods!(@each abs floor ceil round fract);

            #[inline]
            fn wide_dot(self, other: Self) -> i128 {
                0 $(+ wide(self.$axis) * wide(other.$axis))+
            }

            /// Moves by `step` in the direction of a `target` that is elsewhere.
            fn step_towards(self, target: Self, step: Fixed) -> Self {
                // Without these, the distance of points a few steps apart would be far off.
                const EXTRA_BITS: u32 = 30;
                let squared = 0 $(+ (wide(target.$axis) - wide(self.$axis)).pow(2))+;
                let distance = (squared << (2 * EXTRA_BITS)).isqrt();
                let step = wide(step) << EXTRA_BITS;
                self.zip(target, |from, to| {
                    saturate(wide(from) + (wide(to) - wide(from)) * step / distance)
                })
            }
        }

        impl $float {
            /// [`Fixed::from_f32`] on each axis: the nearest, saturating, and NaN to 0.
            #[inline]
            pub const fn $as_fixed(self) -> $name {
                $name { $($axis: Fixed::from_f32(self.$axis)),+ }
            }
        }

        impl $integer {
            /// [`Fixed::from_int`] on each axis, which saturates.
            #[inline]
            pub const fn $as_fixed(self) -> $name {
                $name { $($axis: Fixed::from_int(self.$axis)),+ }
            }
        }

        fixed_methods!(@by_integer $name: Mul mul MulAssign mul_assign);
        fixed_methods!(@by_integer $name: Div div DivAssign div_assign);
    };
    (@each $($method:ident)+) => {$(
        #[doc = concat!("[`Fixed::", stringify!($method), "`] on each axis.")]
        #[inline]
        #[must_use]
        pub fn $method(self) -> Self {
            self.map(Fixed::$method)
        }
    )+};
    (@by_integer $name:ident: $operator:ident $method:ident $assign:ident $assign_method:ident) => {
        impl $operator<i32> for $name {
            type Output = Self;

            #[inline]
            fn $method(self, whole: i32) -> Self {
                self.map(|coordinate| coordinate.$method(whole))
            }
        }

        impl $assign<i32> for $name {
            #[inline]
            fn $assign_method(&mut self, whole: i32) {
                *self = $operator::$method(*self, whole);
            }
        }
    };
}
fixed_methods!(FixedVec2 as_fixed_vec2, Vec2 as_vec2, IVec2 as_ivec2: x, y);
fixed_methods!(FixedVec3 as_fixed_vec3, Vec3 as_vec3, IVec3 as_ivec3: x, y, z);

impl FixedVec2 {
    /// The direction `angle` radians from the x axis towards the y axis.
    #[inline]
    pub fn from_angle(angle: Fixed) -> Self {
        let angle = angle.to_f64();
        Self::from_array([math::cos(angle), math::sin(angle)].map(Fixed::from_f64))
    }

    /// The angle from the x axis, in [-π, π].
    #[inline]
    pub fn to_angle(self) -> Fixed {
        Self::X.angle_to(self)
    }

    /// The angle that turns this direction into `other`, in [-π, π].
    #[inline]
    pub fn angle_to(self, other: Self) -> Fixed {
        let across = self.to_bits().perp_dot(other.to_bits());
        Fixed::from_f64(math::atan2(across as f64, self.wide_dot(other) as f64))
    }

    /// Turns `other` by this vector's angle, and scales it by this vector's length.
    #[inline]
    #[must_use]
    pub fn rotate(self, other: Self) -> Self {
        Self::new(
            difference_of_products(self.x, other.x, self.y, other.y),
            self.dot(Self::new(other.y, other.x)),
        )
    }

    /// A quarter turn, from x towards y.
    #[inline]
    #[must_use]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The plane's cross product: positive if `other` lies to the left.
    #[inline]
    pub fn perp_dot(self, other: Self) -> Fixed {
        difference_of_products(self.x, other.y, self.y, other.x)
    }

    /// Adds a z coordinate.
    #[inline]
    pub const fn extend(self, z: Fixed) -> FixedVec3 {
        FixedVec3::new(self.x, self.y, z)
    }
}

impl FixedVec3 {
    /// The cross product.
    #[inline]
    #[must_use]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            difference_of_products(self.y, other.z, self.z, other.y),
            difference_of_products(self.z, other.x, self.x, other.z),
            difference_of_products(self.x, other.y, self.y, other.x),
        )
    }

    /// Drops z.
    #[inline]
    pub const fn truncate(self) -> FixedVec2 {
        FixedVec2::new(self.x, self.y)
    }
}
