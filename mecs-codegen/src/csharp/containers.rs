//! Arrays, lists, options, strings and enums with data. C# 9 has no generic lengths, so each is a
//! struct of its own.
//!
//! A container declares one integer, which gives it its alignment, and reaches its items as spans.
//! A first item as that field would let a runtime pass an array of floats as if it had only one.

use super::code::Code;
use super::docs::summary;
use super::names::{Scope, Types, primitive};
use crate::model::{Enum, TypeId};

pub(super) fn array(types: &Types<'_>, id: TypeId, item: TypeId, length: u32, code: &mut Code) {
    let (name, ty) = (types.name(id), types.name(item));
    container(types, id, code, |code| {
        code.lines(&format!(
            "public const int Length = {length};\n\n\
             public {name}(System::ReadOnlySpan<{ty}> items) : this() => Mecs::Inline.CopyExactly(items, Items);"
        ));
        sequence(types, item, 0, "Length", code);
        let fill = |value| match types.is_large(item) {
            false => format!("value.Items.Fill({value});"),
            true => format!("foreach (ref {ty} item in value.Items) item = {value};"),
        };
        code.default_property(&name, types.default_of(item).map(fill).as_slice());
    });
}

pub(super) fn list(types: &Types<'_>, id: TypeId, item: TypeId, capacity: u32, code: &mut Code) {
    let (name, ty) = (types.name(id), types.name(item));
    let (offset, passed) = (types.schema[item].list_header_size(), types.passed(item));
    container(types, id, code, |code| {
        code.lines(&format!(
            "public const int Capacity = {capacity};\n\n\
             public {name}(System::ReadOnlySpan<{ty}> items) : this() {{ foreach ({ty} item in items) Add(item); }}\n\n\
             public readonly int Count => Mecs::Inline.Count(in this);\n\
             public void Add({passed} item) {{ Mecs::Inline.SetCount(ref this, Count + 1, Capacity); Items[Count - 1] = item; }}\n\
             public void RemoveAt(int index) {{ Mecs::Inline.RemoveAt(Items, index); Mecs::Inline.SetCount(ref this, Count - 1, Capacity); }}\n\
             public void Clear() => this = default;"
        ));
        sequence(types, item, offset, "Count", code);
    });
}

pub(super) fn opt(types: &Types<'_>, id: TypeId, item: TypeId, code: &mut Code) {
    let (name, ty, offset) = (types.name(id), types.name(item), types.schema[item].align);
    let passed = types.passed(item);
    container(types, id, code, |code| {
        code.lines(&format!(
            "public {name}({passed} value) {{ _head = 1; Items[0] = value; }}\n\
             public static implicit operator {name}({passed} value) => new(value);\n\n\
             public readonly bool HasValue => _head != 0;\n\
             public readonly {ty} Value => HasValue ? Items[0] : throw Mecs::Inline.NoValue();\n\
             public readonly bool TryGet(out {ty} value) {{ value = Items[0]; return HasValue; }}"
        ));
        items(&ty, offset, "1", code);
    });
}

/// An enum with data. Each variant with fields is a struct of its own, and `kind` lists them all.
pub(super) fn one_of(types: &Types<'_>, item: &Enum, kind: &str, code: &mut Code) {
    let (schema, name) = (types.schema, types.name(item.ty));
    let offset = schema[item.ty].align;
    let members = Scope::of_struct(&name, &["Default"]).claim_all(["Kind", "TryGet"].into_iter());
    let (tag, try_get) = (&members[0], &members[1]);
    let variants = item.variants.iter().enumerate();
    let payloads = variants.filter_map(|(index, it)| Some((index, schema[it.payload?].ty)));
    container(types, item.ty, code, |code| {
        code.lines(&format!("public readonly {kind} {tag} => ({kind})_head;"));
        code.gap();
        code.block(&format!("public {name}({kind} kind) : this()"), |code| {
            let count = item.variants.len();
            code.lines(&format!(
                "if ((uint)kind >= {count}) throw new System::ArgumentOutOfRangeException(nameof(kind));\n\
                 _head = ({})kind;", primitive(item.repr)
            ));
            for (index, payload) in payloads.clone() {
                if let Some(default) = types.default_of(payload) {
                    code.lines(&format!("if (_head == {index}) this = new({default});"));
                }
            }
        });
        code.lines(&format!(
            "public static implicit operator {name}({kind} kind) => new(kind);"
        ));
        for (index, payload) in payloads {
            let (ty, passed) = (types.name(payload), types.passed(payload));
            let view = format!(
                "System::Span<{ty}> items = default; Mecs::Inline.View(in this, {offset}, 1, ref items);"
            );
            code.gap();
            code.lines(&format!(
                "public {name}({passed} value) : this() {{ _head = {index}; {view} items[0] = value; }}\n\
                 public static implicit operator {name}({passed} value) => new(value);\n\
                 public readonly bool {try_get}(out {ty} value) {{ {view} value = _head == {index} ? items[0] : default; return _head == {index}; }}"
            ));
        }
        let first = format!("value = new(default({kind}));");
        let steps = (!schema[item.ty].zero_default).then_some(first);
        code.default_property(&name, steps.as_slice());
    });
}

pub(super) fn text(types: &Types<'_>, id: TypeId, code: &mut Code) {
    let (name, capacity) = (types.name(id), types.schema[id].size);
    container(types, id, code, |code| {
        code.lines(&format!(
            "public const int Capacity = {capacity};\n\n\
             public {name}(System::ReadOnlySpan<char> text) => this = Mecs::Inline.FromText<{name}>(text);\n\
             public static {name} Truncated(System::ReadOnlySpan<char> text) => Mecs::Inline.Truncated<{name}>(text);\n\n\
             public readonly System::ReadOnlySpan<byte> AsSpan() => Mecs::Inline.UpToNul(Items);\n\
             public override readonly string ToString() => System::Text.Encoding.UTF8.GetString(AsSpan());"
        ));
        items("byte", 0, "Capacity", code);
    });
}

fn container(types: &Types<'_>, id: TypeId, code: &mut Code, body: impl FnOnce(&mut Code)) {
    let ty = &types.schema[id];
    let head = match ty.align {
        1 => "byte",
        2 => "ushort",
        4 => "uint",
        _ => "ulong",
    };
    code.gap();
    code.lines(&summary(&format!("The schema's `{}`.", ty.name)));
    code.structure(&types.name(id), ty.size, &[], |code| {
        code.lines(&format!("[Interop::FieldOffset(0)] private {head} _head;"));
        code.gap();
        body(code);
    });
}

/// What arrays and lists share.
fn sequence(types: &Types<'_>, item: TypeId, offset: u32, count: &str, code: &mut Code) {
    let ty = &types.name(item);
    code.gap();
    // A setter takes its value by value.
    code.lines(&match types.is_large(item) {
        false => format!(
            "public {ty} this[int index] {{ readonly get => Items[index]; set => Items[index] = value; }}"
        ),
        true => format!("public readonly ref {ty} this[int index] => ref Items[index];"),
    });
    code.lines(&format!(
        "public readonly System::ReadOnlySpan<{ty}> AsSpan() => Items;\n\
         public System::Span<{ty}> AsWritableSpan() => Items;\n\
         public readonly System::ReadOnlySpan<{ty}>.Enumerator GetEnumerator() => AsSpan().GetEnumerator();"
    ));
    items(ty, offset, count, code);
}

fn items(ty: &str, offset: u32, count: &str, code: &mut Code) {
    code.lines(&format!(
        "private readonly System::Span<{ty}> Items \
         {{ get {{ System::Span<{ty}> items = default; Mecs::Inline.View(in this, {offset}, {count}, ref items); return items; }} }}"
    ));
}
