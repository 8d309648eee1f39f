//! `struct Schema`: the fingerprint, the tick rate, the constants and the indexes.

use super::code::Code;
use super::docs::summary;
use super::indexes;
use super::names::{Scope, Types, primitive};
use crate::model::{Constant, Value};

pub(super) fn emit(types: &Types<'_>, code: &mut Code) {
    let schema = types.schema;
    code.lines(&summary(&schema.doc));
    code.block("public readonly struct Schema : Mecs::ISchema", |code| {
        code.lines(&format!(
            "/// <summary>Equal for schemas whose servers and clients can talk.</summary>\n\
             public const ulong Fingerprint = {:#018x};\n\
             /// <summary>Ticks a second.</summary>\n\
             public const int TickRate = {};",
            schema.fingerprint, schema.tick_rate
        ));
        let written = schema.constants.values().map(|c| c.name.text.as_str());
        let mut scope = Scope::of_struct("Schema", &["Fingerprint", "TickRate"]);
        let names = scope.claim_all(written);
        for (constant, name) in schema.constants.values().zip(names) {
            code.lines(&summary(&constant.doc));
            code.lines(&declaration(constant, &name));
        }
        indexes::emit(types, &mut scope, code);
        code.gap();
        code.lines("ulong Mecs::ISchema.Fingerprint => Fingerprint;");
    });
}

fn declaration(constant: &Constant, name: &str) -> String {
    let ty = match (constant.ty, &constant.value) {
        (Some(ty), _) => primitive(ty),
        (None, &Value::Unsigned(length)) if i32::try_from(length).is_err() => "uint".into(),
        (None, _) => "int".into(),
    };
    let infinity = |is_negative| match is_negative {
        true => format!("{ty}.NegativeInfinity"),
        false => format!("{ty}.PositiveInfinity"),
    };
    let literal = match constant.value {
        Value::Bool(value) => value.to_string(),
        Value::Unsigned(value) => value.to_string(),
        Value::Signed(value) => value.to_string(),
        Value::F32(value) if value.is_infinite() => infinity(value < 0.0),
        Value::F64(value) if value.is_infinite() => infinity(value < 0.0),
        Value::F32(value) => format!("{value:?}f"),
        Value::F64(value) => format!("{value:?}d"),
        Value::Fixed(value) => {
            let bits = value.to_bits();
            return format!("public static {ty} {name} => {ty}.FromBits({bits});");
        }
        _ => unreachable!("a constant is a number or a boolean"),
    };
    format!("public const {ty} {name} = {literal};")
}
