//! Structs, components, singletons, assets and messages.

use super::code::Code;
use super::docs::summary;
use super::names::{Scope, Types, parameter};
use crate::model::{Field, Primitive, Record, TypeKind};
use crate::roles::{is_for_clients, roles};

pub(super) fn emit(types: &Types<'_>, code: &mut Code) {
    let roles = roles(types.schema);
    for (id, record) in types
        .schema
        .records
        .iter()
        .filter(|it| is_for_clients(types.schema, it.1))
    {
        let (name, role) = (types.name(record.ty), roles.get(&id));
        let written = record.fields.iter().map(|field| field.name.text.as_str());
        let members = Scope::of_struct(&name, &["Default"]).claim_all(written);
        let interfaces = role.map_or(&[][..], |(interfaces, _)| interfaces);
        // C# has no type of no bytes.
        let size = types.schema[record.ty].size.max(1);
        code.gap();
        code.lines(&summary(&record.doc));
        code.structure(&name, size, interfaces, |code| {
            for (field, member) in record.fields.iter().zip(&members) {
                declare(types, field, member, code);
            }
            constructor(types, record, &members, code);
            default(types, record, &members, code);
            if let Some((_, number)) = role {
                code.gap();
                code.lines(&format!("readonly int Mecs::IWire.Number => {number};"));
            }
        });
    }
}

fn declare(types: &Types<'_>, field: &Field, member: &str, code: &mut Code) {
    let ty = types.name(field.ty);
    let place = format!("[Interop::FieldOffset({})]", field.offset);
    let kind = types.schema[field.ty].kind;
    // A runtime may fail to load a struct `T` that has a field of `Asset<T>`, however indirectly.
    if let TypeKind::Asset(_) = kind {
        code.lines(&format!("{place} private uint _{member};"));
    }
    code.lines(&summary(&field.doc));
    code.lines(&match kind {
        TypeKind::Asset(_) => format!(
            "public {ty} {member} {{ readonly get => new(_{member}); set => _{member} = value.Id; }}"
        ),
        TypeKind::Primitive(Primitive::Bool) => {
            format!("{place} [Interop::MarshalAs(Interop::UnmanagedType.U1)] public bool {member};")
        }
        _ => format!("{place} public {ty} {member};"),
    });
}

fn constructor(types: &Types<'_>, record: &Record, members: &[String], code: &mut Code) {
    let fields = record.fields.iter().zip(members);
    let given = fields.filter(|(field, _)| !field.stamped);
    let parameters: Vec<_> = given
        .clone()
        .map(|(field, member)| format!("{} {}", types.passed(field.ty), parameter(member)))
        .collect();
    if parameters.is_empty() {
        return;
    }
    code.gap();
    let (name, parameters) = (types.name(record.ty), parameters.join(", "));
    code.block(&format!("public {name}({parameters}) : this()"), |code| {
        for (_, member) in given {
            code.lines(&format!("{member} = {};", parameter(member)));
        }
    });
}

fn default(types: &Types<'_>, record: &Record, members: &[String], code: &mut Code) {
    let step = |(field, member): (&Field, &String)| match &field.default {
        Some(default) if default.is_empty() => None,
        Some(default) => {
            let bytes: Vec<_> = default.iter().map(u8::to_string).collect();
            let (offset, bytes) = (field.offset, bytes.join(", "));
            Some(format!(
                "Mecs::Inline.Write(ref value, {offset}, new byte[] {{ {bytes} }}); // {member}"
            ))
        }
        None => Some(format!("value.{member} = {};", types.default_of(field.ty)?)),
    };
    let steps: Vec<_> = record.fields.iter().zip(members).filter_map(step).collect();
    code.default_property(&types.name(record.ty), &steps);
}
