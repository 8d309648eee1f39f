//! Resolves the names and lengths in a field's type.

use super::Resolver;
use super::scope::{ARCHETYPE, ASSET, COMPONENT, Symbol, Wanted};
use crate::limits;
use crate::model::{Id, Primitive, RecordId, TypeKind};
use crate::parse::type_syntax::{self, TypeSyntax};
use crate::parse::{Item, Node};
use crate::report::Draft;
use crate::source::Text;

/// A resolved type that has no layout yet.
pub(crate) enum FieldType {
    /// A kind that holds no `TypeId`.
    Leaf(TypeKind),
    Opt(Box<FieldType>),
    Array(Box<FieldType>, u32),
    List(Box<FieldType>, u32),
}

impl FieldType {
    /// What its containers hold, or else itself.
    pub fn leaf(&self) -> TypeKind {
        match self {
            Self::Leaf(kind) => *kind,
            Self::Opt(item) | Self::Array(item, _) | Self::List(item, _) => item.leaf(),
        }
    }
}

const PRIMITIVE_NAMES: [&str; Primitive::ALL.len()] = {
    let mut names = [""; Primitive::ALL.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = Primitive::ALL[index].name();
        index += 1;
    }
    names
};

const TYPE: Wanted<TypeKind> = Wanted {
    what: "a field type",
    pick: |symbol| match symbol {
        Symbol::Enum(id) => Some(TypeKind::Enum(id)),
        Symbol::Flags(id) => Some(TypeKind::Flags(id)),
        Symbol::Struct(id) => Some(TypeKind::Record(id)),
        _ => None,
    },
    built_in: &PRIMITIVE_NAMES,
    advice: |symbol| match symbol {
        Symbol::Asset(_) => Some("refer to an asset with `Asset<T>`"),
        Symbol::Archetype(_) => {
            Some("refer to an entity with `Entity`, or to a prefab with `Prefab<A>`")
        }
        Symbol::Component(_) | Symbol::Singleton(_) | Symbol::Message(_) => {
            Some("move its fields to a `[struct]`, and use that in both places")
        }
        _ => None,
    },
};

impl Resolver<'_, '_> {
    pub(super) fn field_type(&mut self, text: &Text) -> Option<FieldType> {
        let syntax = self.or_report(type_syntax::parse(text))?;
        self.resolve_syntax(&syntax)
    }

    /// The type of the `value` of a built-in message, which no declared field can have.
    pub(super) fn component_type(&mut self, name: &Text) -> Option<FieldType> {
        let symbol = Symbol::Component(self.look_up(name, &COMPONENT)?);
        let record = self.scope.records.iter().position(|it| *it == symbol)?;
        Some(FieldType::Leaf(TypeKind::Record(RecordId::from_index(
            record,
        ))))
    }

    fn resolve_syntax(&mut self, syntax: &TypeSyntax) -> Option<FieldType> {
        Some(match syntax {
            TypeSyntax::Named(name) => FieldType::Leaf(self.named_type(name)?),
            TypeSyntax::Asset(name) => {
                FieldType::Leaf(TypeKind::Asset(self.look_up(name, &ASSET)?))
            }
            TypeSyntax::Prefab(name) => {
                FieldType::Leaf(TypeKind::Prefab(self.look_up(name, &ARCHETYPE)?))
            }
            TypeSyntax::Str(length) => FieldType::Leaf(TypeKind::Str(self.length(length)?)),
            TypeSyntax::Opt(item) => FieldType::Opt(Box::new(self.resolve_syntax(item)?)),
            TypeSyntax::Array(item, length) => {
                let (item, length) = self.resolve_syntax(item).zip(self.length(length))?;
                FieldType::Array(Box::new(item), length)
            }
            TypeSyntax::List(item, length) => {
                let (item, length) = self.resolve_syntax(item).zip(self.length(length))?;
                FieldType::List(Box::new(item), length)
            }
        })
    }

    fn named_type(&mut self, name: &Text) -> Option<TypeKind> {
        let is_declared = self.scope.entries.contains_key(name.text.as_str());
        if let Some(primitive) =
            Primitive::named(&name.text).filter(|it| it.is_reserved() || !is_declared)
        {
            return Some(TypeKind::Primitive(primitive));
        }
        if let Some(advice) = type_syntax::advice(&name.text).filter(|_| !is_declared) {
            let draft = Draft::error(format!("{name} is not a field type")).at(name.span, "");
            return self.or_report(Err(draft.help(advice)));
        }
        Some(match self.look_up(name, &TYPE)? {
            TypeKind::Enum(id) if self.schema[id].has_data() => TypeKind::OneOf(id),
            kind => kind,
        })
    }

    fn length(&mut self, word: &Text) -> Option<u32> {
        let item = if word.text.starts_with(|c: char| c.is_ascii_digit()) {
            let digits = word.text.replace('_', "");
            if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                let draft = Draft::error(format!("{word} is not a length")).at(word.span, "");
                return self.or_report(Err(draft.help("use decimal digits, or a constant")));
            }
            Item::Integer(digits.parse().unwrap_or(i128::MAX))
        } else {
            Item::String(word.text.clone())
        };
        self.count(
            &Node {
                item,
                span: word.span,
            },
            "a length",
            limits::TYPE_BYTES,
        )
    }
}
