//! Turns a message's bytes into JSON, through the type table that came with them.

use std::collections::HashMap;

use mecs_platform_client::protocol::{Code, EventBatch};
use mecs_runtime::reflect::{Kind, Scalar, ValueRef};
use mecs_runtime::save::Snapshot;
use serde::ser::{Serialize, Serializer};

use crate::failure::{Failure, Result};
use crate::text::tidy;

const TABLES_MEMORY_BYTES_MAX: usize = 64 << 20;
/// Names are repeated for each value, so JSON can be far longer than the bytes.
const EVENT_JSON_BYTES_MAX: usize = 64 << 10;
const BATCH_JSON_BYTES_MAX: usize = 32 << 20;

/// The names of records by asset and id. Prefabs have the empty asset.
type Names<'a> = HashMap<(&'a str, u32), &'a str>;

/// Each event's fields, as a JSON object.
pub(super) fn fields(batch: &EventBatch) -> Result<Vec<String>> {
    let tables = Snapshot::read(&batch.tables, TABLES_MEMORY_BYTES_MAX).map_err(|error| {
        Failure::invalid(format!("`tables` is not a bundle or a save: {error}"))
    })?;
    let info = tables.info();
    let messages: HashMap<_, _> = info
        .messages()
        .map(|(_, message)| (message.name, message.ty))
        .collect();
    let mut names: Names = tables
        .prefabs()
        .map(|name| (("", id_of(name)), name))
        .collect();
    for (id, asset) in info.assets() {
        names.extend(
            tables
                .records(id)
                .map(|(name, _)| ((asset.name, id_of(name)), name)),
        );
    }
    let (mut buffer, mut bytes_left) = (vec![0; EVENT_JSON_BYTES_MAX], BATCH_JSON_BYTES_MAX);
    let events = batch.events.iter().enumerate().map(|(index, event)| {
        let wrong = |cause: &dyn std::fmt::Display| {
            format!("event {index}, `{}`: {cause}", tidy(&event.message, 100))
        };
        let ty = messages.get(event.message.as_str());
        let ty = ty.ok_or_else(|| Failure::invalid(wrong(&"`tables` has no such message")))?;
        let value = ValueRef::new(info.types, *ty, &event.value)
            .map_err(|error| Failure::invalid(wrong(&error)))?;
        let mut output = std::io::Cursor::new(&mut buffer[..bytes_left.min(EVENT_JSON_BYTES_MAX)]);
        serde_json::to_writer(
            &mut output,
            &Fields {
                value,
                names: &names,
            },
        )
        .map_err(|_| {
            Failure::new(
                Code::TooLarge,
                wrong(&"as JSON, an event may take 64 KiB and a batch 32 MiB"),
            )
        })?;
        let length = output.position() as usize;
        bytes_left -= length;
        Ok(String::from_utf8_lossy(&buffer[..length]).into_owned())
    });
    events.collect()
}

fn id_of(name: &str) -> u32 {
    mecs_runtime::primitives::Asset::<()>::named(name).id()
}

struct Fields<'a> {
    value: ValueRef<'a>,
    names: &'a Names<'a>,
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { value, names } = *self;
        let part = |value| Self { value, names };
        let kind = value.type_info().kind;
        let Some(scalar) = value.scalar() else {
            return match kind {
                Kind::Struct(_) => out.collect_map(
                    value
                        .fields()
                        .map(|(field, value)| (field.name, part(value))),
                ),
                Kind::Opt { .. } => value.element(0).map(part).serialize(out),
                _ => out.collect_seq(value.elements().map(part)),
            };
        };
        let axes = ["x", "y", "z", "w"].into_iter();
        let lanes = || value.bytes().as_chunks::<4>().0.iter().copied();
        match scalar {
            Scalar::Bool(flag) => out.serialize_bool(flag),
            Scalar::Unsigned(number) => out.serialize_u64(number),
            Scalar::Signed(number) => out.serialize_i64(number),
            Scalar::F32(number) => out.serialize_f32(number),
            Scalar::F64(number) => out.serialize_f64(number),
            Scalar::Fixed(number) => out.serialize_f64(number.to_f64()),
            Scalar::Tick(tick) => out.serialize_u64(tick.get()),
            Scalar::Vec2(_) | Scalar::Vec3(_) | Scalar::Vec4(_) | Scalar::Quat(_) => {
                out.collect_map(axes.zip(lanes().map(f32::from_le_bytes)))
            }
            Scalar::IVec2(_) | Scalar::IVec3(_) => {
                out.collect_map(axes.zip(lanes().map(i32::from_le_bytes)))
            }
            Scalar::Entity(entity) => entity.is_some().then(|| entity.to_string()).serialize(out),
            Scalar::PlayerId(player) => player.is_some().then(|| player.get()).serialize(out),
            Scalar::Asset(0) | Scalar::Prefab(0) => out.serialize_none(),
            Scalar::Asset(id) | Scalar::Prefab(id) => {
                let asset = if let Kind::Asset { name } = kind {
                    name
                } else {
                    ""
                };
                match names.get(&(asset, id)) {
                    Some(name) => out.serialize_str(name),
                    None => out.serialize_u32(id),
                }
            }
            Scalar::Enum { name, .. } | Scalar::Str(name) => out.serialize_str(name),
            Scalar::Flags { bits, flags } => out.collect_seq(
                flags
                    .iter()
                    .zip(0..64)
                    .filter(|flag| bits >> flag.1 & 1 == 1)
                    .map(|flag| flag.0.name),
            ),
            other => out.collect_str(&other),
        }
    }
}
