//! How C# spells the schema's names and types.

use mecs_model::sort::{sort_by, sort_by_key};
use std::collections::{HashMap, HashSet};

use heck::ToUpperCamelCase;

use super::code::is_large;
use crate::model::{Primitive, Schema, TypeId, TypeKind};

/// What every struct inherits.
const INHERITED: [&str; 7] = [
    "Equals",
    "Finalize",
    "GetHashCode",
    "GetType",
    "MemberwiseClone",
    "ReferenceEquals",
    "ToString",
];

/// The members that generated code gives a struct. No type may have a member of its own name.
const GENERATED: [&str; 3] = ["Default", "Equals", "GetHashCode"];

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "abstract", "as", "base", "bool", "break", "byte", "case", "catch", "char", "checked", "class",
    "const", "continue", "decimal", "default", "delegate", "do", "double", "else", "enum", "event",
    "explicit", "extern", "false", "finally", "fixed", "float", "for", "foreach", "goto", "if",
    "implicit", "in", "int", "interface", "internal", "is", "lock", "long", "namespace", "new",
    "null", "object", "operator", "out", "override", "params", "private", "protected", "public",
    "readonly", "ref", "return", "sbyte", "sealed", "short", "sizeof", "stackalloc", "static",
    "string", "struct", "switch", "this", "throw", "true", "try", "typeof", "uint", "ulong",
    "unchecked", "unsafe", "ushort", "using", "virtual", "void", "volatile", "while",
];

pub(super) fn escaped(name: &str) -> String {
    let mark = if KEYWORDS.contains(&name) { "@" } else { "" };
    format!("{mark}{name}")
}

/// A name that is in PascalCase already stays as written, with any run of capitals that it has.
pub(super) fn pascal(name: &str) -> String {
    let is_pascal = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.contains(|c: char| c.is_ascii_lowercase())
        && !name.contains(['_', '-', '.', '<']);
    match is_pascal {
        true => name.to_owned(),
        false => name.to_upper_camel_case(),
    }
}

/// The constructor's parameter for a member.
pub(super) fn parameter(member: &str) -> String {
    escaped(&(member[..1].to_ascii_lowercase() + &member[1..]))
}

/// The names in one namespace or type. A name that is taken gains `_`, then `_2`, `_3` and so on.
#[derive(Default)]
pub(super) struct Scope {
    taken: HashSet<String>,
    attempts: HashMap<String, u32>,
}

impl Scope {
    pub fn without<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            taken: reserved.into_iter().map(str::to_owned).collect(),
            ..Self::default()
        }
    }

    pub fn of_struct(name: &str, members: &[&str]) -> Self {
        Self::without([name].iter().chain(&INHERITED).chain(members).copied())
    }

    fn claim(&mut self, wanted: &str) -> String {
        let attempt = self.attempts.entry(wanted.to_owned()).or_default();
        loop {
            let name = match *attempt {
                0 => wanted.to_owned(),
                1 => format!("{wanted}_"),
                number => format!("{wanted}_{number}"),
            };
            *attempt += 1;
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }

    /// The C# names, in the order given. Those that need no conversion choose first.
    pub fn claim_all<'a>(&mut self, written: impl Iterator<Item = &'a str>) -> Vec<String> {
        let (mut names, is_converted): (Vec<_>, Vec<_>) = written
            .map(|text| (pascal(text), pascal(text) != text))
            .unzip();
        let mut order: Vec<_> = (0..names.len()).collect();
        sort_by_key(&mut order, |&index| is_converted[index]);
        for index in order {
            names[index] = self.claim(&names[index]);
        }
        names
    }
}

/// The C# spelling of each of a schema's types.
pub(super) struct Types<'a> {
    pub schema: &'a Schema,
    pub namespace: String,
    /// By type: its own name, or for a type of the package what a container's name calls it.
    names: Vec<String>,
    /// For each enum with data, the plain enum of its variants.
    pub kinds: HashMap<TypeId, String>,
}

impl<'a> Types<'a> {
    pub fn new(schema: &'a Schema, namespace: String) -> Self {
        let mut scope = Scope::without(["Schema"].into_iter().chain(GENERATED));
        let declared = schema.types.iter().filter(|(_, ty)| match ty.kind {
            TypeKind::Record(id) => !schema[id].name.is_internal(),
            kind => matches!(
                kind,
                TypeKind::Enum(_) | TypeKind::OneOf(_) | TypeKind::Flags(_)
            ),
        });
        // By name, so that a new field's type cannot change who wins a collision.
        let mut declared: Vec<_> = declared.map(|(id, ty)| (ty.name.as_str(), id)).collect();
        sort_by(&mut declared, Ord::cmp);
        let mut names = vec![String::new(); schema.types.len()];
        let claimed = scope.claim_all(declared.iter().map(|&(name, _)| name));
        for ((_, id), name) in declared.into_iter().zip(claimed) {
            names[id.index()] = name;
        }
        let mut kinds = HashMap::new();
        for (id, ty) in schema.types.iter() {
            let of = |item: TypeId| &names[item.index()];
            names[id.index()] = match ty.kind {
                TypeKind::OneOf(_) => {
                    kinds.insert(id, scope.claim(&format!("{}Kind", of(id))));
                    continue;
                }
                TypeKind::Enum(_) | TypeKind::Flags(_) | TypeKind::Record(_) => continue,
                TypeKind::Primitive(primitive) => pascal(primitive.name()),
                TypeKind::Asset(asset) => format!("{}Asset", of(schema[schema[asset].record].ty)),
                TypeKind::Prefab(prefab) => format!("{}Prefab", pascal(&schema[prefab].name.text)),
                TypeKind::Array(item, length) => scope.claim(&format!("{}Array{length}", of(item))),
                TypeKind::List(item, length) => scope.claim(&format!("{}List{length}", of(item))),
                TypeKind::Opt(item) => scope.claim(&format!("Opt{}", of(item))),
                TypeKind::Str(length) => scope.claim(&format!("Str{length}")),
            };
        }
        Self {
            schema,
            namespace,
            names,
            kinds,
        }
    }

    /// For where only a type can stand.
    pub fn name(&self, id: TypeId) -> String {
        let schema = self.schema;
        match schema[id].kind {
            TypeKind::Primitive(kind) => primitive(kind),
            TypeKind::Asset(asset) if !schema[asset].replicate => {
                "Mecs::Asset<Mecs::ServerOnly>".into()
            }
            TypeKind::Asset(asset) => {
                let record = &schema[schema[asset].record];
                format!("Mecs::Asset<{}>", self.name(record.ty))
            }
            TypeKind::Prefab(_) => "Mecs::PrefabId".into(),
            _ => self.names[id.index()].clone(),
        }
    }

    /// For a parameter.
    pub fn passed(&self, id: TypeId) -> String {
        let modifier = if self.is_large(id) { "in " } else { "" };
        format!("{modifier}{}", self.name(id))
    }

    pub fn is_large(&self, id: TypeId) -> bool {
        is_large(self.schema[id].size)
    }

    /// The expression for a type's default, unless that is all zeros.
    pub fn default_of(&self, id: TypeId) -> Option<String> {
        match self.schema[id].kind {
            _ if self.schema[id].zero_default => None,
            TypeKind::Primitive(Primitive::Quat) => Some("Mecs::Quat.Identity".into()),
            // In an expression, a member could hide the type.
            _ => Some(format!(
                "global::{}.{}.Default",
                self.namespace,
                self.name(id)
            )),
        }
    }
}

pub(super) fn primitive(kind: Primitive) -> String {
    String::from(match kind {
        Primitive::Bool => "bool",
        Primitive::U8 => "byte",
        Primitive::U16 => "ushort",
        Primitive::U32 => "uint",
        Primitive::U64 => "ulong",
        Primitive::I8 => "sbyte",
        Primitive::I16 => "short",
        Primitive::I32 => "int",
        Primitive::I64 => "long",
        Primitive::F32 => "float",
        Primitive::F64 => "double",
        other => return format!("Mecs::{}", other.name()),
    })
}
