//! Checks a field's `default` against its type.

use crate::diagnostic::{Draft, and_list};
use crate::fingerprint;
use crate::model::{Member, RecordId, Scalar, TypeId, TypeKind, Value};
use crate::parse::{Item, Node};
use crate::resolve::Resolver;
use crate::source::Text;

impl Resolver<'_, '_> {
    /// Spares each default a search through a long enum.
    pub(super) fn index_members(&mut self) {
        let enums = self
            .schema
            .enums
            .values()
            .map(|decl| (decl.ty, &decl.variants));
        let flags = self
            .schema
            .flags
            .values()
            .map(|decl| (decl.ty, &decl.flags));
        for (ty, members) in enums.chain(flags) {
            let keys = members.iter().map(|member| (ty, member.name.text.clone()));
            self.member_positions.extend(keys.zip(0..));
        }
    }

    pub(super) fn default_value(&mut self, node: &Node, ty: TypeId) -> Option<Value> {
        match self.schema[ty].kind {
            TypeKind::Scalar(scalar) => self.scalar_value(node, scalar),
            TypeKind::Str(capacity) => self
                .or_report(node.str(capacity as usize))
                .map(|text| Value::Str(text.into())),
            TypeKind::Asset(_) => self.or_report(named_value(node, "an asset record")),
            TypeKind::Prefab(_) => self.or_report(named_value(node, "a prefab")),
            TypeKind::Enum(_) => Some(Value::Variant(self.member(node, ty)? as u16)),
            TypeKind::Flags(_) => {
                let Item::Array(items) = &node.item else {
                    return self.or_report(Err(node.expected("a list of flags")));
                };
                let bits: Vec<_> = items.iter().map(|item| self.member(item, ty)).collect();
                bits.into_iter()
                    .try_fold(0, |set, bit| Some(set | 1 << bit?))
                    .map(Value::Flags)
            }
            TypeKind::Record(record) => self.struct_value(node, record),
            TypeKind::Opt(item) if node.is_none() => self.empty_opt(node, item),
            TypeKind::Opt(item) => Some(Value::Some(Box::new(self.default_value(node, item)?))),
            TypeKind::Array(item, _) if !matches!(node.item, Item::Array(_)) => {
                Some(Value::Repeat(Box::new(self.default_value(node, item)?)))
            }
            TypeKind::Array(item, length) => {
                let items = self.or_report(items(node, length, length, &self.schema[ty].name))?;
                all(items.iter().map(|node| self.default_value(node, item)))
            }
            TypeKind::List(item, capacity) => {
                let items = self.or_report(items(node, 0, capacity, &self.schema[ty].name))?;
                all(items.iter().map(|node| self.default_value(node, item)))
            }
        }
    }

    fn scalar_value(&mut self, node: &Node, scalar: Scalar) -> Option<Value> {
        let name = scalar.name();
        match (scalar, scalar.lanes()) {
            (_, Some((lane, count))) => {
                let items = self.or_report(items(node, count, count, name))?;
                all(items.iter().map(|node| self.simple_value(node, lane)))
            }
            (Scalar::Entity | Scalar::PlayerId, _) if node.is_none() => Some(Value::None),
            (Scalar::Entity | Scalar::PlayerId, _) => {
                let draft = Draft::error(format!("the default of `{name}` is always none"))
                    .at(node.span, "")
                    .help("remove `default`");
                self.or_report(Err(draft))
            }
            _ => self.simple_value(node, scalar),
        }
    }

    fn empty_opt(&mut self, node: &Node, item: TypeId) -> Option<Value> {
        let could_be_a_value = match self.schema[item].kind {
            TypeKind::Str(_) | TypeKind::Asset(_) | TypeKind::Prefab(_) => true,
            TypeKind::Enum(id) => self.schema[id]
                .variants
                .iter()
                .any(|v| v.name.text == "none"),
            _ => false,
        };
        if !could_be_a_value {
            return Some(Value::None);
        }
        let message = format!("\"none\" could be empty or a `{}`", self.schema[item].name);
        let draft = Draft::error(message).at(node.span, "");
        self.or_report(Err(draft.help("remove it: an `Opt` starts empty")))
    }

    /// The position of a variant or flag.
    fn member(&mut self, node: &Node, ty: TypeId) -> Option<usize> {
        let Some(name) = node.as_text() else {
            let what = format!("a name from `{}` in quotes", self.schema[ty].name);
            return self.or_report(Err(node.expected(&what)));
        };
        if let Some(&position) = self.member_positions.get(&(ty, name.text.clone())) {
            return Some(position);
        }
        let (noun, members): (_, &[Member]) = match self.schema[ty].kind {
            TypeKind::Enum(id) => ("variant", &self.schema[id].variants),
            TypeKind::Flags(id) => ("flag", &self.schema[id].flags),
            _ => return None,
        };
        let names = || members.iter().map(|member| member.name.text.as_str());
        let draft = Draft::error(format!("`{}` has no {noun} {name}", self.schema[ty].name));
        let advice = || format!("it has {}", and_list(names()));
        self.report
            .add_unknown(draft.at(name.span, ""), &name.text, names(), advice);
        None
    }

    fn struct_value(&mut self, node: &Node, record: RecordId) -> Option<Value> {
        let Item::Table(entries) = &node.item else {
            let what = format!("a table with fields of `{}`", self.schema[record].name);
            return self.or_report(Err(node.expected(&what)));
        };
        let field = |(name, node): &(Text, Node)| {
            let position = self.field_named(record, name)?;
            Some((
                position,
                self.default_value(node, self.schema[record].fields[position].ty)?,
            ))
        };
        let fields: Vec<_> = entries.iter().map(field).collect();
        let mut fields: Vec<_> = fields.into_iter().collect::<Option<_>>()?;
        fields.sort_by_key(|&(position, _)| position);
        Some(Value::Fields(fields))
    }
}

/// Checks every item, also after one has failed.
fn all(items: impl Iterator<Item = Option<Value>>) -> Option<Value> {
    let items: Vec<_> = items.collect();
    items.into_iter().collect::<Option<_>>().map(Value::Items)
}

fn items<'n>(node: &'n Node, least: u32, most: u32, ty: &str) -> Result<&'n [Node], Draft> {
    let Item::Array(items) = &node.item else {
        return Err(node.expected(&format!("a list for `{ty}`")));
    };
    node.check_length(items.len(), least as usize, most as usize, ty)?;
    Ok(items)
}

fn named_value(node: &Node, what: &str) -> Result<Value, Draft> {
    match &node.item {
        Item::String(name) if name.is_empty() => Ok(Value::None),
        Item::String(name) => Ok(Value::Asset {
            name: name.clone(),
            id: fingerprint::asset_id(name),
        }),
        _ => Err(node.expected(&format!("the name of {what} in quotes"))),
    }
}
