//! Blends two values of any type, field by field.

use crate::Lerp;
use mecs_runtime::bytemuck::{self, Pod};
use mecs_runtime::primitives::{Fixed, Quat, Vec2, Vec3, Vec4};
use mecs_runtime::reflect::{Kind, TypeId, Types};

/// Moves `value` a fraction `t` of the way to `to`. What cannot be blended stays, and so does a
/// list, since its items may have changed places.
pub(super) fn blend(types: Types<'_>, ty: TypeId, value: &mut [u8], to: &[u8], t: f32) {
    if value == to {
        return;
    }
    let info = types.get(ty);
    let is_present = |option: &[u8]| option[0] == 1;
    let blends_option = is_present(value) && is_present(to);
    let mut part = |ty: TypeId, offset: usize| {
        let place = offset..offset + types.get(ty).size;
        blend(types, ty, &mut value[place.clone()], &to[place], t);
    };
    match info.kind {
        Kind::Struct(fields) => (fields.iter()).for_each(|field| part(field.type_id, field.offset)),
        Kind::Array { item, len } => {
            (0..len).for_each(|index| part(item, index * (info.size / len)));
        }
        Kind::Opt { item } if blends_option => part(item, info.align),
        Kind::F32 => lerp::<f32>(value, to, t),
        Kind::F64 => lerp::<f64>(value, to, t),
        Kind::Fixed => lerp::<Fixed>(value, to, t),
        Kind::Vec2 => lerp::<Vec2>(value, to, t),
        Kind::Vec3 => lerp::<Vec3>(value, to, t),
        Kind::Vec4 => lerp::<Vec4>(value, to, t),
        Kind::Quat => lerp::<Quat>(value, to, t),
        _ => {}
    }
}

fn lerp<T: Lerp + Pod>(value: &mut [u8], to: &[u8], t: f32) {
    let [from, to] = [&*value, to].map(bytemuck::pod_read_unaligned::<T>);
    value.copy_from_slice(bytemuck::bytes_of(&from.lerp(to, t)));
}
