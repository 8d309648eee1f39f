//! The members of `Schema` that name an index.

use super::code::Code;
use super::docs::summary;
use super::names::{Scope, Types};
use crate::model::{Index, IndexKind, Primitive, Schema, TypeKind};
use crate::roles::roles;

pub(super) fn emit(types: &Types<'_>, scope: &mut Scope, code: &mut Code) {
    let (schema, roles) = (types.schema, roles(types.schema));
    let indexes = schema.indexes.values().filter(|it| has_all(schema, it));
    let indexes: Vec<_> = indexes.collect();
    let names = scope.claim_all(indexes.iter().map(|index| index.name.text.as_str()));
    for (index, name) in indexes.into_iter().zip(names) {
        let field = types.name(index.ty);
        let ty = match index.kind {
            IndexKind::Key => format!("Mecs::Keys<Schema, {field}>"),
            IndexKind::Grid { .. } => {
                let radius = match schema[index.ty].kind {
                    TypeKind::Primitive(Primitive::Vec2 | Primitive::Vec3) => "float",
                    TypeKind::Primitive(Primitive::IVec2 | Primitive::IVec3) => "int",
                    _ => "Mecs::Fixed",
                };
                format!("Mecs::Grid<Schema, {field}, {radius}>")
            }
        };
        let (_, number) = roles[&schema[index.component].record];
        code.lines(&summary(&index.doc));
        code.lines(&format!(
            "public static {ty} {name} => new(\"{}\", {number}, {});",
            index.name.text, index.offset
        ));
    }
}

/// Whether a client has all that decides an index's entries. With less, its searches would be wrong.
fn has_all(schema: &Schema, index: &Index) -> bool {
    let terms = index.query.iter().flat_map(|&query| {
        let it = &schema[query];
        [&it.fetch, &it.with, &it.without, &it.any, &it.disabled]
    });
    (terms.flatten().chain([&index.component])).all(|&id| schema[id].replicate)
}
