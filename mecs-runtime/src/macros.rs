//! The `unsafe impl`s of generated types, behind compile-time checks, so that a user's crate can
//! forbid unsafe code.
//!
//! Invoke them in a module that imports nothing, naming types as `super::Name`: no name from a
//! schema is then in scope to capture a local or shadow a primitive.

use crate::primitives::{Part, Validity, Value};

/// Implements `Schema` with a static's tables, and `Wire` for each declared type with its entry.
#[doc(hidden)]
#[macro_export]
macro_rules! __schema {
    ($schema:ty = $info:path { $($type:ty: $id:literal),* $(,)? } $(predicted by $drivers:expr)?) => {
        // SAFETY: `info` checks the tables, and the runtime calls it before it uses them.
        unsafe impl $crate::Schema for $schema {
            const INFO: &'static $crate::reflect::SchemaInfo<'static> = &$info;
            $(const PREDICTED: &'static dyn ::core::any::Any = &$drivers;)?

            #[inline]
            fn info() -> &'static $crate::reflect::SchemaInfo<'static> {
                static __CHECKED: $crate::__private::Once = $crate::__private::Once::new();
                let info = <Self as $crate::Schema>::INFO;
                __CHECKED.call_once(|| {
                    $crate::__private::verify::tables(info, const { &[$((
                        <$type as $crate::Wire>::TYPE,
                        $crate::primitives::Part::of::<$type>(0),
                    )),*] })
                });
                info
            }
        }
        // SAFETY: `info` checks the type against its entry.
        $(unsafe impl $crate::Wire for $type {
            type Schema = $schema;
            const TYPE: $crate::reflect::TypeId = $crate::reflect::TypeId::new($id);
        })*
    };
}

/// Takes `impl`s of the runtime's `unsafe` traits, and fails the build unless the schema's tables
/// bear them out. It accepts only the traits that `verify::impls` has a check for.
#[doc(hidden)]
#[macro_export]
macro_rules! __verified {
    ($(impl $trait:ident $(<$argument:ty>)? for $type:ty { $($items:tt)* })*) => {$(
        // SAFETY: the check below proves what the trait asks.
        unsafe impl $crate::__private::$trait $(<$argument>)? for $type { $($items)* }
        const _: () = $crate::__private::verify::impls::$trait(
            ::core::marker::PhantomData::<($type, ($($argument)?))>,
        );
    )*};
}

/// Makes a `#[repr(C)]` struct a `Value`, `Zeroable` and `NoUninit`.
///
/// It lists every field, padding included, with its offset.
///
/// ```
/// # use mecs_runtime::__private::value_struct;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(C)]
/// struct Door { width: u16, open: bool, _pad0: mecs_runtime::primitives::Padding<1> }
/// value_struct!(Door: size 4, align 2 { width: 0, open: 2, _pad0: 3 });
/// ```
///
/// Implicit padding is refused:
///
/// ```compile_fail,E0080
/// # use mecs_runtime::__private::value_struct;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(C)]
/// struct Door { width: u16, open: bool }
/// value_struct!(Door: size 4, align 2 { width: 0, open: 2 });
/// ```
///
/// So is a field that is not a `Value`:
///
/// ```compile_fail,E0277
/// # use mecs_runtime::__private::value_struct;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(C)]
/// struct Door { key: core::num::NonZeroU8 }
/// value_struct!(Door: size 1, align 1 { key: 0 });
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __value_struct {
    (@value $name:path: size $size:tt, align $align:tt {
        $($field:ident: $offset:literal),* $(,)?
    }) => {
        const _: () = {
            // Fails unless each field is listed exactly once.
            let _ = |$name { $($field: _),* }: &$name| ();
            $crate::__private::assert_layout::<$name>($size, $align, &[$($offset),*]);
        };
        // SAFETY: the checks above prove that fields which are `Value`s fill the struct.
        unsafe impl $crate::primitives::Value for $name {
            type Align = $crate::primitives::Align<$align>;
            const VALIDITY: $crate::primitives::Validity = $crate::primitives::Validity::Fields(
                const { &[$($crate::__private::field(
                    ::core::mem::offset_of!($name, $field),
                    |__value: &$name| &__value.$field,
                )),*] },
            );
        }
        // SAFETY: `Value` implies it.
        unsafe impl $crate::bytemuck::Zeroable for $name {}
    };
    ($name:path: $($layout:tt)*) => {
        $crate::__value_struct!(@value $name: $($layout)*);
        // SAFETY: `Value` implies it.
        unsafe impl $crate::bytemuck::NoUninit for $name {}
    };
}

/// As `value_struct!`, and `Pod` too. A field with invalid bit patterns is refused: `bool`, an
/// enum, flags, `Opt`, `List`, `Str` or `Padding`.
///
/// ```compile_fail,E0277
/// # use mecs_runtime::__private::pod_struct;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(C)]
/// struct Door { open: bool }
/// pod_struct!(Door: size 1, align 1 { open: 0 });
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __pod_struct {
    ($name:path: size $size:literal, align $align:literal {
        $($field:ident: $offset:literal),* $(,)?
    }) => {
        $crate::__value_struct!(@value $name: size $size, align $align { $($field: $offset),* });
        const _: () = {
            $($crate::__private::assert_pod_field(|__value: &$name| &__value.$field);)*
        };
        // SAFETY: it is a `Value`, and each of its fields is `Pod`.
        unsafe impl $crate::bytemuck::Pod for $name {}
    };
}

/// Makes a `#[repr(u8)]` or `#[repr(u16)]` enum a `Value`, `Zeroable`, `NoUninit` and `Variants`.
///
/// ```
/// # use mecs_runtime::__private::value_enum;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(u8)]
/// enum Team { Red, Blue }
/// value_enum!(Team: u8 { Red, Blue });
/// ```
///
/// The variants must count up from zero:
///
/// ```compile_fail,E0080
/// # use mecs_runtime::__private::value_enum;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(u8)]
/// enum Team { Red = 1, Blue }
/// value_enum!(Team: u8 { Red, Blue });
/// ```
///
/// And they must fill the integer:
///
/// ```compile_fail,E0080
/// # use mecs_runtime::__private::value_enum;
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(u8, align(2))]
/// enum Team { Red, Blue }
/// value_enum!(Team: u16 { Red, Blue });
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __value_enum {
    ($name:path: $repr:ty { $($variant:ident),+ $(,)? }) => {
        const _: () = $crate::__private::assert_enum::<$repr>(
            // SAFETY: the compiler refuses to evaluate this if a variant has padding.
            &[$((
                <$name>::$variant as usize,
                unsafe { ::core::mem::transmute::<$name, $repr>(<$name>::$variant) } as usize,
            )),+],
        );
        // SAFETY: the check above proves that it is as large as its integer, with a variant 0.
        unsafe impl $crate::primitives::Value for $name {
            type Align = <$repr as $crate::primitives::Value>::Align;
            const VALIDITY: $crate::primitives::Validity =
                $crate::primitives::Validity::Below([$(Self::$variant),+].len());
        }
        // SAFETY: `Value` implies it.
        unsafe impl $crate::bytemuck::Zeroable for $name {}
        // SAFETY: `Value` implies it.
        unsafe impl $crate::bytemuck::NoUninit for $name {}

        impl $crate::primitives::Variants for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                let __name = match self {
                    $(Self::$variant => ::core::stringify!($variant),)+
                };
                __name.trim_start_matches("r#")
            }
        }
    };
}

/// Gives a struct with one private field, `bits`, its flag constants, methods, operators and
/// `Debug`, and makes it a `Value`. Each flag has its constant's name, its bit and its schema name.
///
/// ```
/// # use mecs_runtime::__private::value_flags;
/// #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
/// #[repr(transparent)]
/// struct Buttons { bits: u8 }
/// value_flags!(Buttons: u8 {
///     /// The trigger.
///     FIRE = 0 "Fire",
///     JUMP = 1 "Jump",
/// });
/// assert_eq!(format!("{:?}", !Buttons::empty()), "Buttons(Fire | Jump)");
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __value_flags {
    ($name:path: $repr:ty {
        $($(#[$attribute:meta])* $flag:ident = $bit:literal $text:literal),* $(,)?
    }) => {
        $crate::__value_struct!($name: size { ::core::mem::size_of::<$repr>() }, align {
            ::core::mem::size_of::<$repr>()
        } { bits: 0 });

        impl $name {
            $(
                $(#[$attribute])*
                pub const $flag: Self = Self { bits: 1 << $bit };
            )*

            /// No flag set.
            #[inline]
            #[must_use]
            pub const fn empty() -> Self {
                Self { bits: 0 }
            }

            /// Every flag set.
            #[inline]
            #[must_use]
            pub const fn all() -> Self {
                Self { bits: 0 $(| 1 << $bit)* }
            }

            /// The flags as a number. The first one declared is the lowest bit.
            #[inline]
            #[must_use]
            pub const fn bits(self) -> $repr {
                self.bits
            }

            /// The flags with these bits, unless a bit belongs to no flag.
            #[inline]
            #[must_use]
            pub const fn from_bits(bits: $repr) -> ::core::option::Option<Self> {
                if Self::all().contains(Self { bits }) {
                    ::core::option::Option::Some(Self { bits })
                } else {
                    ::core::option::Option::None
                }
            }

            /// The flags with these bits, ignoring bits that belong to no flag.
            #[inline]
            #[must_use]
            pub const fn from_bits_truncate(bits: $repr) -> Self {
                Self::all().intersection(Self { bits })
            }

            /// Whether no flag is set.
            #[inline]
            #[must_use]
            pub const fn is_empty(self) -> bool {
                self.bits == 0
            }

            /// Whether all of `flags` are set.
            #[inline]
            #[must_use]
            pub const fn contains(self, flags: Self) -> bool {
                flags.difference(self).is_empty()
            }

            /// Whether any of `flags` is set.
            #[inline]
            #[must_use]
            pub const fn intersects(self, flags: Self) -> bool {
                !self.intersection(flags).is_empty()
            }

            /// `self | flags`.
            #[inline]
            #[must_use]
            pub const fn union(self, flags: Self) -> Self {
                Self { bits: self.bits | flags.bits }
            }

            /// `self & flags`.
            #[inline]
            #[must_use]
            pub const fn intersection(self, flags: Self) -> Self {
                Self { bits: self.bits & flags.bits }
            }

            /// `self - flags`: those set here but not in `flags`.
            #[inline]
            #[must_use]
            pub const fn difference(self, flags: Self) -> Self {
                Self { bits: self.bits & !flags.bits }
            }

            /// `self ^ flags`: those set in exactly one of the two.
            #[inline]
            #[must_use]
            pub const fn symmetric_difference(self, flags: Self) -> Self {
                Self { bits: self.bits ^ flags.bits }
            }

            /// Sets `flags`.
            #[inline]
            pub const fn insert(&mut self, flags: Self) {
                *self = self.union(flags);
            }

            /// Clears `flags`.
            #[inline]
            pub const fn remove(&mut self, flags: Self) {
                *self = self.difference(flags);
            }

            /// Flips `flags`.
            #[inline]
            pub const fn toggle(&mut self, flags: Self) {
                *self = self.symmetric_difference(flags);
            }

            /// Sets `flags` if `on`, and clears them if not.
            #[inline]
            pub const fn set(&mut self, flags: Self, on: bool) {
                if on { self.insert(flags) } else { self.remove(flags) }
            }
        }

        $crate::__value_flags!(@operator $name: BitOr bitor BitOrAssign bitor_assign union);
        $crate::__value_flags!(@operator $name: BitAnd bitand BitAndAssign bitand_assign intersection);
        $crate::__value_flags!(@operator $name: BitXor bitxor BitXorAssign bitxor_assign symmetric_difference);
        $crate::__value_flags!(@operator $name: Sub sub SubAssign sub_assign difference);

        impl ::core::ops::Not for $name {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                Self::all().difference(self)
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::debug_flags(
                    f,
                    ::core::stringify!($name),
                    &[$(($text, self.contains(Self::$flag))),*],
                )
            }
        }
    };
    (@operator $name:path:
        $operator:ident $method:ident $assign:ident $assign_method:ident $function:ident
    ) => {
        impl ::core::ops::$operator for $name {
            type Output = Self;

            #[inline]
            fn $method(self, flags: Self) -> Self {
                self.$function(flags)
            }
        }

        impl ::core::ops::$assign for $name {
            #[inline]
            fn $assign_method(&mut self, flags: Self) {
                *self = self.$function(flags);
            }
        }
    };
}

/// Describes the field that a closure borrows, which must be a `Value`.
pub const fn field<S, F: Value>(offset: usize, _borrow: fn(&S) -> &F) -> Part {
    Part::of::<F>(offset)
}

/// Compiles only if the field that a closure borrows is `Pod`.
pub const fn assert_pod_field<S, F: bytemuck::Pod>(_borrow: fn(&S) -> &F) {}

/// Checks a struct against the size, alignment and offsets that the schema gives it.
pub const fn assert_layout<S: Value>(size: usize, align: usize, offsets: &[usize]) {
    let Validity::Fields(fields) = S::VALIDITY else {
        panic!("it is not a struct")
    };
    let (mut index, mut end) = (0, 0);
    while index < fields.len() {
        let Part { offset, size, .. } = fields[index];
        assert!(
            offset == offsets[index],
            "a field is not at the offset that the schema gives it"
        );
        assert!(
            offset == end,
            "the struct has implicit padding between fields"
        );
        end += size;
        index += 1;
    }
    assert!(
        end == size_of::<S>(),
        "the struct has implicit padding at its end"
    );
    assert!(
        end == size,
        "the struct is not of the size that the schema gives it"
    );
    assert!(
        size.is_multiple_of(align) && align_of::<S>() <= align,
        "the struct is not aligned as the schema says"
    );
}

/// Checks that an enum's variants count up from zero. Each gives its discriminant and its bytes.
pub const fn assert_enum<Repr>(discriminants: &[(usize, usize)]) {
    assert!(
        size_of::<Repr>() <= 2,
        "an enum is stored as a `u8` or a `u16`"
    );
    let mut index = 0;
    while index < discriminants.len() {
        assert!(
            discriminants[index].0 == index && discriminants[index].1 == index,
            "the variants do not count up from zero"
        );
        index += 1;
    }
}

/// Prints `Buttons(Fire | Jump)`, given the type's path and whether each flag is set.
pub fn debug_flags(
    f: &mut core::fmt::Formatter<'_>,
    type_path: &str,
    flags: &[(&str, bool)],
) -> core::fmt::Result {
    let name = type_path
        .rsplit([':', '#', ' '])
        .next()
        .unwrap_or(type_path);
    write!(f, "{name}(")?;
    for (index, (flag, _)) in flags.iter().filter(|(_, is_set)| *is_set).enumerate() {
        write!(f, "{}{flag}", if index == 0 { "" } else { " | " })?;
    }
    f.write_str(")")
}
