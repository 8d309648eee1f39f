//! What all vectors have in common: construction, conversion and operators.

/// Defines a vector type. Each operator names the scalar function that it applies to every axis.
macro_rules! vector {
    (
        $(#[$attribute:meta])*
        $name:ident: [$scalar:ident; $count:literal] {
            $($axis:ident $unit:ident $negative:ident $with:ident),+
        }
        mint: $($mint:ident),+;
        operators: $add:ident, $sub:ident, $mul:ident, $div:ident, $neg:ident;
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq)]
        #[repr(C)]
        pub struct $name {
            $(
                #[doc = concat!("The ", stringify!($axis), " coordinate.")]
                pub $axis: $scalar,
            )+
        }

        impl $name {
            /// 0 on every axis, and the default.
            pub const ZERO: Self = Self::splat(vector!(@whole $scalar 0));
            /// 1 on every axis.
            pub const ONE: Self = Self::splat(vector!(@whole $scalar 1));
            $(
                #[doc = concat!("One step along ", stringify!($axis), ".")]
                pub const $unit: Self = Self { $axis: Self::ONE.x, ..Self::ZERO };
                #[doc = concat!("One step back along ", stringify!($axis), ".")]
                pub const $negative: Self = Self { $axis: vector!(@whole $scalar -1), ..Self::ZERO };
            )+

            /// The vector with these coordinates.
            #[inline]
            pub const fn new($($axis: $scalar),+) -> Self {
                Self { $($axis),+ }
            }

            /// The vector with `value` on every axis.
            #[inline]
            pub const fn splat(value: $scalar) -> Self {
                Self { $($axis: value),+ }
            }

            /// The vector with these coordinates.
            #[inline]
            pub const fn from_array([$($axis),+]: [$scalar; $count]) -> Self {
                Self { $($axis),+ }
            }

            /// The coordinates.
            #[inline]
            pub const fn to_array(self) -> [$scalar; $count] {
                [$(self.$axis),+]
            }

            $(
                #[doc = concat!("The same vector with another ", stringify!($axis), ".")]
                #[inline]
                #[must_use]
                pub const fn $with(self, $axis: $scalar) -> Self {
                    Self { $axis, ..self }
                }
            )+

            /// Applies `function` to each coordinate.
            #[inline]
            #[must_use]
            pub fn map(self, mut function: impl FnMut($scalar) -> $scalar) -> Self {
                Self { $($axis: function(self.$axis)),+ }
            }

            /// `self.max(low).min(high)`.
            #[inline]
            #[must_use]
            pub fn clamp(self, low: Self, high: Self) -> Self {
                self.max(low).min(high)
            }

            #[inline]
            fn zip(self, other: Self, function: impl Fn($scalar, $scalar) -> $scalar) -> Self {
                Self { $($axis: function(self.$axis, other.$axis)),+ }
            }
        }

        vector!(@operator $name $scalar: Add add AddAssign add_assign $add);
        vector!(@operator $name $scalar: Sub sub SubAssign sub_assign $sub);
        vector!(@operator $name $scalar: Mul mul MulAssign mul_assign $mul);
        vector!(@operator $name $scalar: Div div DivAssign div_assign $div);

        impl core::ops::Mul<$name> for $scalar {
            type Output = $name;

            #[inline]
            fn mul(self, vector: $name) -> $name {
                vector * self
            }
        }

        impl core::ops::Neg for $name {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                self.map($scalar::$neg)
            }
        }

        impl core::iter::Sum for $name {
            fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
                vectors.fold(Self::ZERO, |sum, vector| sum + vector)
            }
        }

        impl From<[$scalar; $count]> for $name {
            #[inline]
            fn from(array: [$scalar; $count]) -> Self {
                Self::from_array(array)
            }
        }

        impl From<$name> for [$scalar; $count] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.to_array()
            }
        }

        $(
            impl From<mint::$mint<$scalar>> for $name {
                #[inline]
                fn from(vector: mint::$mint<$scalar>) -> Self {
                    Self::from_array(vector.into())
                }
            }

            impl From<$name> for mint::$mint<$scalar> {
                #[inline]
                fn from(vector: $name) -> Self {
                    vector.to_array().into()
                }
            }
        )+

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_tuple(stringify!($name))$(.field(&self.$axis))+.finish()
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                for (index, coordinate) in self.to_array().iter().enumerate() {
                    f.write_str(if index == 0 { "[" } else { ", " })?;
                    // `Display` writes -0.0 and 1e38 as integers, which TOML reads as 0 or refuses.
                    let wide = f64::from(*coordinate);
                    if f.precision().is_none() && (wide.abs() >= 1e16 || wide.to_bits() == 1 << 63) {
                        core::fmt::Debug::fmt(coordinate, f)?;
                    } else {
                        core::fmt::Display::fmt(coordinate, f)?;
                    }
                }
                f.write_str("]")
            }
        }
    };
    // For the vectors that have `try_normalize`.
    (@normalize_or) => {
        /// [`try_normalize`](Self::try_normalize), or else `fallback`.
        #[inline]
        #[must_use]
        pub fn normalize_or(self, fallback: Self) -> Self {
            self.try_normalize().unwrap_or(fallback)
        }

        /// [`try_normalize`](Self::try_normalize), or else zero.
        #[inline]
        #[must_use]
        pub fn normalize_or_zero(self) -> Self {
            self.normalize_or(Self::ZERO)
        }
    };
    (@whole Fixed $number:literal) => { Fixed::from_int($number) };
    (@whole $scalar:ident $number:literal) => { $number as $scalar };
    (@operator $name:ident $scalar:ident:
        $operator:ident $method:ident $assign:ident $assign_method:ident $function:ident
    ) => {
        impl core::ops::$operator for $name {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $scalar::$function)
            }
        }

        impl core::ops::$operator<$scalar> for $name {
            type Output = Self;

            #[inline]
            fn $method(self, scalar: $scalar) -> Self {
                self.zip(Self::splat(scalar), $scalar::$function)
            }
        }

        impl core::ops::$assign for $name {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = self.zip(other, $scalar::$function);
            }
        }

        impl core::ops::$assign<$scalar> for $name {
            #[inline]
            fn $assign_method(&mut self, scalar: $scalar) {
                *self = self.zip(Self::splat(scalar), $scalar::$function);
            }
        }
    };
}

pub(super) use vector;
