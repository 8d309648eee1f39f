//! Motion between two values of any type, number by number. A server that rewinds and a client that
//! draws both use this, so that they agree.

use crate::declared::Wire;
use crate::primitives::{Fixed, FixedVec2, FixedVec3, Lerp, Quat, Vec2, Vec3, Vec4};
use crate::reflect::{ComponentId, Kind, SchemaInfo, TypeId, Types};
use bytemuck::{Pod, pod_read_unaligned};

/// A component's values in two ticks, and how far a moment is from the first to the second.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// The earlier value.
    pub from: &'a [u8],
    /// The later value.
    pub to: &'a [u8],
    /// From 0 to 1.
    pub fraction: f32,
}

impl<'a> Span<'a> {
    /// A value that does not move.
    pub fn still(value: &'a [u8]) -> Self {
        Self {
            from: value,
            to: value,
            fraction: 0.0,
        }
    }

    /// A move that takes so many `ticks`. A teleport happens all at once, at their end.
    #[inline]
    pub fn of_move(
        (info, id): (&SchemaInfo<'_>, ComponentId),
        [from, to]: [&'a [u8]; 2],
        ticks: f32,
        fraction: f32,
    ) -> Self {
        match fraction <= 0.0 || from == to || is_teleport((info, id), [from, to], ticks) {
            true => Self::still(from),
            false => Self { from, to, fraction },
        }
    }

    /// A part of the value, blended. `None` if the bytes are not a `T`.
    #[inline]
    pub fn field<T: Wire, V: Lerp>(self, value: impl Fn(&T) -> V) -> Option<V> {
        let read = |bytes| T::from_wire_bytes(bytes).ok().map(|it| value(&it));
        match self.fraction > 0.0 {
            true => Some(read(self.from)?.lerp(read(self.to)?, self.fraction)),
            false => read(self.from),
        }
    }

    /// As `write`, but it copies nothing of a value that does not move.
    #[inline]
    pub fn bytes(self, types: Types<'_>, ty: TypeId, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if self.fraction <= 0.0 {
            return self.from;
        }
        self.write(types, ty, buffer);
        buffer
    }

    /// Replaces `out` with the whole value, blended. What cannot be blended is as in `from`.
    pub fn write(self, types: Types<'_>, ty: TypeId, out: &mut Vec<u8>) {
        self.from.clone_into(out);
        if self.fraction > 0.0 {
            for_each_number(types, ty, 0, &[self.from, self.to], &mut |number, at| {
                (number.lerp)(&mut out[at..], &self.to[at..], self.fraction);
            });
        }
    }
}

/// Whether one of a component's vectors has gone further than its `teleport` allows in so many ticks.
#[inline]
pub fn is_teleport(
    (info, id): (&SchemaInfo<'_>, ComponentId),
    [from, to]: [&[u8]; 2],
    ticks: f32,
) -> bool {
    info[id].teleport.is_some_and(|limit| {
        let mut is_far = false;
        for_each_number(
            info.types,
            info[id].ty,
            0,
            &[from, to],
            &mut |number, at| {
                is_far |= (number.distance)(&from[at..], &to[at..]) > limit * ticks;
            },
        );
        is_far
    })
}

/// Moves `value` by `share` of the way that leads from `from` to `to`.
pub fn shift(types: Types<'_>, ty: TypeId, value: &mut [u8], [from, to]: [&[u8]; 2], share: f32) {
    let mut copy = [0; crate::declared::WIRE_SIZE_MAX];
    copy[..value.len()].copy_from_slice(value);
    for_each_number(types, ty, 0, &[&copy, from, to], &mut |number, at| {
        (number.shift)(&mut value[at..], [&from[at..], &to[at..]], share);
    });
}

/// What can be done with one type of number or vector, at the start of some bytes.
struct Number {
    lerp: fn(&mut [u8], &[u8], f32),
    shift: fn(&mut [u8], [&[u8]; 2], f32),
    /// Zero for what is no place.
    distance: fn(&[u8], &[u8]) -> f32,
}

fn read<T: Pod>(bytes: &[u8]) -> T {
    pod_read_unaligned(&bytes[..size_of::<T>()])
}

fn write<T: Pod>(bytes: &mut [u8], value: T) {
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

macro_rules! number {
    ($ty:ty, $distance:expr) => {
        number!($ty, $distance, |value: $ty, from: $ty, to: $ty| value
            + (to - from))
    };
    ($ty:ty, $distance:expr, $shift:expr) => {
        &Number {
            lerp: |value, to, t| write(value, Lerp::lerp(read::<$ty>(value), read(to), t)),
            shift: |value, [from, to], share| {
                let from: $ty = read(from);
                write(
                    value,
                    $shift(read(value), from, Lerp::lerp(from, read(to), share)),
                );
            },
            distance: |from, to| $distance(read::<$ty>(from), read::<$ty>(to)),
        }
    };
}

/// Visits each number that all of `values` have, with its offset. It leaves out enums, and lists,
/// whose items may have changed places.
fn for_each_number(
    types: Types<'_>,
    ty: TypeId,
    at: usize,
    values: &[&[u8]],
    visit: &mut dyn FnMut(&Number, usize),
) {
    let info = types.get(ty);
    let mut part = |ty, offset| for_each_number(types, ty, at + offset, values, visit);
    let number = match info.kind {
        Kind::Struct(fields) => return fields.iter().for_each(|it| part(it.type_id, it.offset)),
        Kind::Array { item, len } => {
            return (0..len).for_each(|n| part(item, n * (info.size / len)));
        }
        Kind::Opt { item } if values.iter().all(|it| it[at] == 1) => return part(item, info.align),
        Kind::F32 => number!(f32, |_, _| 0.0),
        Kind::F64 => number!(f64, |_, _| 0.0),
        Kind::Fixed => number!(Fixed, |_, _| 0.0),
        Kind::Vec2 => number!(Vec2, Vec2::distance),
        Kind::Vec3 => number!(Vec3, Vec3::distance),
        Kind::Vec4 => number!(Vec4, Vec4::distance),
        Kind::FixedVec2 => number!(FixedVec2, |a, b| FixedVec2::distance(a, b).to_f32()),
        Kind::FixedVec3 => number!(FixedVec3, |a, b| FixedVec3::distance(a, b).to_f32()),
        Kind::Quat => number!(Quat, |_, _| 0.0, |value: Quat, from: Quat, to: Quat| {
            to * from.inverse() * value
        }),
        _ => return,
    };
    visit(number, at);
}
