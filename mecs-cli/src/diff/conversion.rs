//! Whether every value of an old type migrates to a new one. A test holds this to real loads.

use std::collections::{HashMap, HashSet};

use mecs_codegen::model::{Field, Member, Scalar, Schema, TypeId, TypeKind};

use super::declarations::pair;

pub struct Conversions<'s> {
    old: &'s Schema,
    new: &'s Schema,
    /// Two versions of one declaration, whose losses are reported there.
    versions: HashSet<(TypeId, TypeId)>,
    known: HashMap<(TypeId, TypeId), bool>,
}

impl<'s> Conversions<'s> {
    pub fn new(old: &'s Schema, new: &'s Schema, versions: HashSet<(TypeId, TypeId)>) -> Self {
        let known = HashMap::new();
        Self {
            old,
            new,
            versions,
            known,
        }
    }

    pub fn can_lose(&mut self, from: TypeId, to: TypeId) -> bool {
        if let Some(&answer) = self.known.get(&(from, to)) {
            return answer;
        }
        let answer = !self.versions.contains(&(from, to)) && self.work_out(from, to);
        self.known.insert((from, to), answer);
        answer
    }

    fn work_out(&mut self, from: TypeId, to: TypeId) -> bool {
        let (old, new) = (self.old, self.new);
        let (before, after) = (items(old, from), items(new, to));
        if before.is_some() || after.is_some() {
            let (item, least, most) = before.unwrap_or((from, 1, 1));
            let (new_item, _, room) = after.unwrap_or((to, 1, 1));
            return most > room || (least == 0 && after.is_none()) || self.can_lose(item, new_item);
        }
        let is_gone =
            |old: &String, name: &String, former: &[String]| old != name && !former.contains(old);
        match (old[from].kind, new[to].kind) {
            (TypeKind::Scalar(from), TypeKind::Scalar(to)) => !holds_all(from, to),
            (TypeKind::Str(from), TypeKind::Str(to)) => from > to,
            (TypeKind::Asset(from), TypeKind::Asset(to)) => {
                let to = &new[new[to].record];
                is_gone(&old[from].name.text, &to.name.text, &to.renamed_from)
            }
            (TypeKind::Prefab(from), TypeKind::Prefab(to)) => is_gone(
                &old[from].name.text,
                &new[to].name.text,
                &new[to].renamed_from,
            ),
            (TypeKind::Enum(from), TypeKind::Enum(to)) => {
                loses_member(&old[from].variants, &new[to].variants, &new[to].removed)
            }
            (TypeKind::Flags(from), TypeKind::Flags(to)) => {
                loses_member(&old[from].flags, &new[to].flags, &new[to].removed)
            }
            (TypeKind::Record(from), TypeKind::Record(to)) => {
                let (from, to) = (&old[from].fields, &new[to]);
                let mut partners = from.iter().zip(pair_fields(from, &to.fields));
                partners.any(|(field, partner)| match partner {
                    Some(partner) => self.can_lose(field.ty, to.fields[partner].ty),
                    None => !to.removed.contains(&field.name.text),
                })
            }
            _ => true,
        }
    }
}

pub fn pair_fields(old: &[Field], new: &[Field]) -> Vec<Option<usize>> {
    let new = new.iter().map(|it| ((), &*it.name.text, &*it.renamed_from));
    pair(old.iter().map(|it| ((), &*it.name.text)), new)
}

/// Several old variants or flags may become one.
pub fn pair_members(old: &[Member], new: &[Member]) -> Vec<Option<usize>> {
    let claims = new.iter().enumerate().flat_map(|(position, member)| {
        let names = member.renamed_from.iter().chain([&member.name.text]);
        names.map(move |name| (name, position))
    });
    let claims: HashMap<_, _> = claims.collect();
    old.iter()
        .map(|it| claims.get(&it.name.text).copied())
        .collect()
}

fn loses_member(old: &[Member], new: &[Member], removed: &[String]) -> bool {
    let mut partners = old.iter().zip(pair_members(old, new));
    partners.any(|(member, partner)| partner.is_none() && !removed.contains(&member.name.text))
}

/// A container's item, and the least and most that it holds.
fn items(schema: &Schema, ty: TypeId) -> Option<(TypeId, u32, u32)> {
    match schema[ty].kind {
        TypeKind::Array(item, length) => Some((item, length, length)),
        TypeKind::List(item, capacity) => Some((item, 0, capacity)),
        TypeKind::Opt(item) => Some((item, 0, 1)),
        _ => None,
    }
}

fn holds_all(from: Scalar, to: Scalar) -> bool {
    use Scalar::{F32, F64, Fixed, I8, I16, I32, I64, Quat, Tick, U8, U16, U32, U64};
    match (from, to) {
        _ if from == to => true,
        (Quat, _) | (_, Quat) => false,
        (U8, U16 | I16 | Fixed)
        | (I8, I16 | Fixed)
        | (I16, Fixed)
        | (U8 | U16, U32)
        | (U8 | U16 | I8 | I16, I32 | F32)
        | (U8 | U16 | U32 | U64 | Tick, U64 | Tick)
        | (U8 | U16 | U32 | I8 | I16 | I32, I64 | F64)
        | (F32 | Fixed, F64) => true,
        _ => (from.lanes().zip(to.lanes()))
            .is_some_and(|((from, count), (to, room))| from == to && count <= room),
    }
}
