//! Converts between kinds of number, where no value changes.

use crate::reflect::{Kind, TypeInfo, unsigned};

/// One step of a `Fixed`.
const FIXED_ONE: f64 = 65_536.0;

/// How a number, or each axis of a vector, is stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Unsigned(usize),
    Signed(usize),
    F32,
    F64,
    Fixed,
}

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Format {
    pub(super) fn of(info: &TypeInfo<'_>) -> Option<Self> {
        Some(match info.kind {
            Kind::U8 | Kind::U16 | Kind::U32 | Kind::U64 | Kind::Tick => Self::Unsigned(info.size),
            Kind::I8 | Kind::I16 | Kind::I32 | Kind::I64 => Self::Signed(info.size),
            Kind::IVec2 | Kind::IVec3 => Self::Signed(4),
            Kind::F32 | Kind::Vec2 | Kind::Vec3 | Kind::Vec4 => Self::F32,
            Kind::F64 => Self::F64,
            Kind::Fixed => Self::Fixed,
            _ => return None,
        })
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::Unsigned(size) | Self::Signed(size) => size,
            Self::F32 | Self::Fixed => 4,
            Self::F64 => 8,
        }
    }

    pub(super) fn read(self, bytes: &[u8]) -> Number {
        self.decode(unsigned(bytes))
    }

    fn decode(self, bits: u64) -> Number {
        let unused_bits = 64 - 8 * self.size();
        match self {
            Self::Unsigned(_) => Number::Integer((bits << unused_bits >> unused_bits).into()),
            Self::Signed(_) => {
                Number::Integer(((bits << unused_bits).cast_signed() >> unused_bits).into())
            }
            Self::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            Self::F64 => Number::Float(f64::from_bits(bits)),
            Self::Fixed => Number::Float(f64::from(bits as i32) / FIXED_ONE),
        }
    }

    /// The number's bits in this format, if reading them gives it back.
    pub(super) fn encode(self, number: Number) -> Option<u64> {
        let (integer, float) = match number {
            Number::Integer(integer) => (integer, integer as f64),
            Number::Float(float) => (float as i128, float),
        };
        let bits = match self {
            Self::Unsigned(_) | Self::Signed(_) => integer as u64,
            Self::F32 => (float as f32).to_bits().into(),
            Self::F64 => float.to_bits(),
            Self::Fixed => (float * FIXED_ONE) as i32 as u64,
        };
        self.decode(bits).equals(number).then_some(bits)
    }
}

impl Number {
    pub(super) fn equals(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Integer(integer), Self::Float(float))
            | (Self::Float(float), Self::Integer(integer)) => {
                integer as f64 == float && float as i128 == integer
            }
        }
    }
}
