//! The bytes of a checked default. Zeros are never written, so a huge type costs nothing.

use crate::limits;
use crate::model::{RecordId, Scalar, Schema, TypeId, TypeKind, Value};

/// The bytes without trailing zeros, or `None` if they pass the limit.
pub(super) fn encode(schema: &Schema, ty: TypeId, value: &Value) -> Option<Vec<u8>> {
    let mut image = Image {
        schema,
        bytes: Vec::new(),
    };
    image.value(0, ty, value)?;
    Some(image.bytes)
}

/// Every write is at a higher offset than the one before.
struct Image<'a> {
    schema: &'a Schema,
    bytes: Vec<u8>,
}

impl Image<'_> {
    fn value(&mut self, at: u32, ty: TypeId, value: &Value) -> Option<()> {
        let schema = self.schema;
        match (schema[ty].kind, value) {
            (TypeKind::Record(record), Value::Fields(given)) => self.record(at, record, given),
            (TypeKind::Opt(item), Value::Some(value)) => {
                self.write(at, &[1])?;
                self.value(at + schema[item].align, item, value)
            }
            (TypeKind::Array(item, length), Value::Repeat(value)) => {
                self.repeat(at, item, length, |image| image.value(at, item, value))
            }
            (TypeKind::Array(item, _), Value::Items(values)) => self.items(at, item, values),
            (TypeKind::List(item, _), Value::Items(values)) => {
                self.write(at, &(values.len() as u32).to_le_bytes())?;
                self.items(at + schema[item].list_header_size(), item, values)
            }
            (_, Value::Items(lanes)) => (at..)
                .step_by(4)
                .zip(lanes)
                .try_for_each(|(at, lane)| self.simple(at, 4, lane)),
            _ => self.simple(at, schema[ty].size, value),
        }
    }

    fn simple(&mut self, at: u32, size: u32, value: &Value) -> Option<()> {
        match value {
            Value::Bool(value) => self.write(at, &[u8::from(*value)]),
            Value::Int(value) => self.write(at, &value.to_le_bytes()[..size as usize]),
            Value::F32(value) => self.write(at, &value.to_le_bytes()),
            Value::F64(value) => self.write(at, &value.to_le_bytes()),
            Value::Fixed(bits) => self.write(at, &bits.to_le_bytes()),
            Value::Str(text) => self.write(at, text.as_bytes()),
            Value::Asset { id, .. } => self.write(at, &id.to_le_bytes()),
            Value::Variant(position) => self.write(at, &position.to_le_bytes()),
            Value::Flags(bits) => self.write(at, &bits.to_le_bytes()),
            _ => Some(()),
        }
    }

    fn items(&mut self, at: u32, item: TypeId, values: &[Value]) -> Option<()> {
        let offsets = (at..).step_by(self.schema[item].size as usize);
        offsets
            .zip(values)
            .try_for_each(|(at, value)| self.value(at, item, value))
    }

    fn record(&mut self, at: u32, record: RecordId, given: &[(usize, Value)]) -> Option<()> {
        let mut given = given.iter().peekable();
        for (position, field) in self.schema[record].fields.iter().enumerate() {
            let at = at + field.offset;
            match (given.next_if(|entry| entry.0 == position), &field.default) {
                (Some((_, value)), _) => self.value(at, field.ty, value)?,
                (None, Some(default)) => self.write(at, &default.bytes)?,
                (None, None) => self.type_default(at, field.ty)?,
            }
        }
        Some(())
    }

    fn type_default(&mut self, at: u32, ty: TypeId) -> Option<()> {
        match self.schema[ty].kind {
            _ if self.schema[ty].zero_default => Some(()),
            TypeKind::Scalar(Scalar::Quat) => self.write(at + 12, &1_f32.to_le_bytes()),
            TypeKind::Record(record) => self.record(at, record, &[]),
            TypeKind::Array(item, length) => {
                self.repeat(at, item, length, |image| image.type_default(at, item))
            }
            _ => Some(()),
        }
    }

    /// Has `first` write one item, and copies it to the others.
    fn repeat(
        &mut self,
        at: u32,
        item: TypeId,
        length: u32,
        first: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        first(self)?;
        let bytes = self.bytes.get(at as usize..).unwrap_or_default().to_vec();
        if bytes.is_empty() {
            return Some(());
        }
        let size = self.schema[item].size;
        (1..length).try_for_each(|index| self.write(at + index * size, &bytes))
    }

    fn write(&mut self, at: u32, bytes: &[u8]) -> Option<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else {
            return Some(());
        };
        if at as usize + last >= limits::DEFAULT_BYTES {
            return None;
        }
        self.bytes.resize(at as usize, 0);
        self.bytes.extend_from_slice(&bytes[..=last]);
        Some(())
    }
}
