//! Values as JSON and as text, with names in place of the ids of records and prefabs.

use std::collections::HashMap;
use std::fmt;

use mecs_runtime::primitives::Asset;
use mecs_runtime::reflect::{Kind, Scalar, ValueRef};
use mecs_runtime::save::Snapshot;
use serde::{Serialize, Serializer};

/// By the name of the asset, or an empty one for prefabs, and then by id.
pub struct Names(HashMap<String, HashMap<u32, String>>);

impl Names {
    pub fn of(save: &Snapshot) -> Self {
        let entry = |name: &str| (Asset::<()>::named(name).id(), name.to_owned());
        let assets = save.info().assets().map(|(id, asset)| {
            let records = save.records(id).map(|(name, _)| entry(name));
            (asset.name.to_owned(), records.collect())
        });
        let prefabs = (String::new(), save.prefabs().map(entry).collect());
        Self(assets.chain([prefabs]).collect())
    }

    pub fn on<'a>(&'a self, value: ValueRef<'a>) -> Named<'a> {
        Named { names: self, value }
    }
}

#[derive(Clone, Copy)]
pub struct Named<'a> {
    names: &'a Names,
    value: ValueRef<'a>,
}

impl<'a> Named<'a> {
    /// What it refers to, if it is a reference and the content has that.
    fn referent(self) -> Option<&'a str> {
        let (table, id) = match (self.value.type_info().kind, self.value.scalar()?) {
            (Kind::Asset { name }, Scalar::Asset(id)) => (name, id),
            (_, Scalar::Prefab(id)) => ("", id),
            _ => return None,
        };
        Some(self.names.0.get(table)?.get(&id)?)
    }

    fn write(self, f: &mut fmt::Formatter<'_>, items_left: &mut usize) -> fmt::Result {
        if let Some(name) = self.referent() {
            return write!(f, "{name:?}");
        }
        match (self.value.scalar(), self.value.type_info().kind) {
            (Some(scalar), _) => write!(f, "{scalar}"),
            (_, Kind::Struct([])) => f.write_str("{}"),
            (_, Kind::Struct(_)) => {
                let mut separator = "{";
                for (field, value) in self.value.fields() {
                    write!(
                        f,
                        "{} {}: ",
                        std::mem::replace(&mut separator, ","),
                        field.name
                    )?;
                    self.names.on(value).write(f, items_left)?;
                }
                f.write_str(" }")
            }
            (_, Kind::Opt { .. }) => match self.value.element(0) {
                Some(value) => self.names.on(value).write(f, items_left),
                None => f.write_str("none"),
            },
            _ => {
                f.write_str("[")?;
                for (index, item) in self.value.elements().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    let Some(fewer) = items_left.checked_sub(1) else {
                        return write!(f, "... {} more]", self.value.elements().len() - index);
                    };
                    *items_left = fewer;
                    self.names.on(item).write(f, items_left)?;
                }
                f.write_str("]")
            }
        }
    }
}

/// Long lists are cut short. JSON has all of them.
impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &mut 64)
    }
}

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { names, value } = *self;
        if let Some(name) = self.referent() {
            return out.serialize_str(name);
        }
        let Some(scalar) = value.scalar() else {
            return match value.type_info().kind {
                Kind::Struct(_) => {
                    out.collect_map(value.fields().map(|(field, it)| (field.name, names.on(it))))
                }
                Kind::Opt { .. } => value.element(0).map(|it| names.on(it)).serialize(out),
                _ => out.collect_seq(value.elements().map(|it| names.on(it))),
            };
        };
        let words = value.bytes().as_chunks::<4>().0.iter().copied();
        match scalar {
            Scalar::Bool(value) => value.serialize(out),
            Scalar::Unsigned(value) => value.serialize(out),
            Scalar::Signed(value) => value.serialize(out),
            Scalar::F32(value) => Float(value).serialize(out),
            Scalar::F64(value) => Float(value).serialize(out),
            Scalar::Fixed(value) => value.to_f64().serialize(out),
            Scalar::Vec2(_) | Scalar::Vec3(_) | Scalar::Vec4(_) | Scalar::Quat(_) => {
                out.collect_seq(words.map(|word| Float(f32::from_le_bytes(word))))
            }
            Scalar::IVec2(_) | Scalar::IVec3(_) => out.collect_seq(words.map(i32::from_le_bytes)),
            Scalar::Entity(it) => it.is_some().then(|| it.to_string()).serialize(out),
            Scalar::PlayerId(it) => it.is_some().then(|| it.get()).serialize(out),
            Scalar::Tick(tick) => tick.get().serialize(out),
            Scalar::Asset(id) | Scalar::Prefab(id) => (id != 0).then_some(id).serialize(out),
            Scalar::Enum { name: text, .. } | Scalar::Str(text) => text.serialize(out),
            Scalar::Flags { bits, flags } => {
                let set = flags
                    .iter()
                    .zip(0..64)
                    .filter(|(_, bit)| bits >> bit & 1 == 1);
                out.collect_seq(set.map(|(flag, _)| flag.name))
            }
            other => out.collect_str(&other),
        }
    }
}

/// JSON has no number for these: `"inf"`, `"-inf"` and `"NaN"`.
struct Float<T>(T);

impl<T: Copy + Into<f64> + Serialize> Serialize for Float<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.into() {
            wide if f64::is_finite(wide) => self.0.serialize(out),
            wide => out.collect_str(&wide),
        }
    }
}
