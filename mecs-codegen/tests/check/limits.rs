//! Each limit admits its own value and refuses one more. Long chains do not overflow the stack.

use mecs_codegen::limits::*;
use mecs_codegen::rust::{Options, generate};

use crate::{checked, rendered, valid};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn names(count: usize) -> String {
    format!("[{}]", lines(count, |n| format!("'N{n}',")))
}

#[track_caller]
fn only_error(declarations: &str) -> String {
    let checked = checked(declarations);
    assert!(
        checked.schema.is_none() && checked.diagnostics.len() == 1,
        "{}",
        rendered(&checked)
    );
    checked.diagnostics[0].message.clone()
}

#[track_caller]
fn boundary(limit: usize, schema: impl Fn(usize) -> String, message: &str) {
    valid(&schema(limit));
    assert_eq!(only_error(&schema(limit + 1)), message);
}

#[test]
fn declarations() {
    let schema = |count| lines(count, |n| format!("const.C{n} = 1"));
    boundary(
        DECLARATIONS,
        schema,
        "the schema has more than 16384 declarations",
    );
}

#[test]
fn source_bytes() {
    assert_eq!(
        only_error(&"#".repeat(SOURCE_BYTES)),
        "the schema is larger than 8 MiB"
    );
}

#[test]
fn name_length() {
    let message = format!("`{}...` is not a valid name", "A".repeat(NAME_LENGTH));
    boundary(
        NAME_LENGTH,
        |length| format!("[component.{}]", "A".repeat(length)),
        &message,
    );
}

#[test]
fn fields() {
    let schema = |count| lines(count, |n| format!("struct.S.fields.f{n} = 'u8'"));
    boundary(FIELDS, schema, "`S` has 1025 fields, but the limit is 1024");
}

#[test]
fn variants_and_flags() {
    let variants = |count| format!("enum.E.variants = {}", names(count));
    boundary(
        VARIANTS,
        variants,
        "`E` has 16385 variants, but the limit is 16384",
    );
    let flags = |count| format!("flags.F.flags = {}", names(count));
    boundary(FLAGS, flags, "`F` has 65 flags, but the limit is 64");
}

#[test]
fn query_components() {
    let schema = |count| {
        lines(count, |n| format!("component.N{n} = {{}}")) + "query.Q.with = " + &names(count)
    };
    boundary(
        QUERY_COMPONENTS,
        schema,
        "`Q` names 257 components, but the limit is 256",
    );
}

#[test]
fn sizes() {
    let sized = |kind| move |size| format!("{kind}.A.fields.x = '[u8; {size}]'");
    boundary(
        WIRE_BYTES as usize,
        sized("component"),
        "`A` is 1025 bytes, but its limit is 1024",
    );
    boundary(
        TYPE_BYTES as usize,
        sized("asset"),
        "a length must be from 1 to 16777216",
    );
}

fn struct_chain(count: usize, innermost: &str) -> String {
    lines(count, |n| match n {
        0 => format!("struct.S0.fields.x = '{innermost}'"),
        _ => format!("struct.S{n}.fields.x = 'S{}'", n - 1),
    })
}

#[test]
fn type_depth() {
    let message = "this type is nested more than 24 levels deep";
    let opts = |n| {
        format!(
            "struct.S.fields.x = '{}u8{}'",
            "Opt<".repeat(n),
            ">".repeat(n)
        )
    };
    boundary(TYPE_DEPTH, opts, message);
    boundary(TYPE_DEPTH, |depth| struct_chain(depth + 1, "u8"), message);
    assert_eq!(only_error(&opts(100_000)), message);
    assert_eq!(only_error(&struct_chain(5000, "u8")), message);
    assert_eq!(
        only_error(&struct_chain(5000, "S4999")),
        "`S0` contains itself"
    );
}

#[test]
fn toml_depth() {
    let dotted = "a.".repeat(60);
    for text in [
        format!("x = {}", "[".repeat(100_000)),
        format!("{}x = 1", "a.".repeat(100_000)),
        format!(
            "x = {}1{}",
            format!("{{ {dotted}a = ").repeat(60),
            "}".repeat(60)
        ),
    ] {
        assert_eq!(only_error(&text), "this is nested more than 64 levels deep");
    }
}

#[test]
fn default_bytes() {
    let field =
        |n, size| format!("struct.S.fields.f{n} = {{ type = '[u8; {size}]', default = 1 }}");
    boundary(
        DEFAULT_BYTES,
        |size| field(0, size),
        "this default is larger than 65536 bytes",
    );
    let many = |count| lines(count, |n| field(n, DEFAULT_BYTES));
    let message = "all defaults together pass 4194304 bytes here";
    boundary(ALL_DEFAULTS_BYTES / DEFAULT_BYTES, many, message);
}

#[test]
fn edges() {
    let schema = |receivers| {
        let senders = lines(512, |n| format!("system.S{n}.sends = ['M']"));
        senders + &lines(receivers, |n| format!("system.R{n}.receives = ['M']")) + "[message.M]"
    };
    boundary(
        EDGES / 512,
        schema,
        "the systems have more than 262144 ordering edges",
    );
}

#[test]
fn a_ring_of_thousands_of_systems_gives_one_short_error() {
    let system = |n| {
        let next = (n + 1) % 3000;
        format!("component.C{n} = {{}}\nsystem.S{n} = {{ writes = ['C{n}'], reads = ['C{next}'] }}")
    };
    let checked = checked(&lines(3000, system));
    assert!(
        checked.diagnostics[0]
            .message
            .ends_with("and 2984 more wait for each other in a cycle")
    );
    assert!(rendered(&checked).lines().count() < 250);
}

#[test]
fn errors_past_the_limit_are_counted() {
    let checked = checked(&lines(DIAGNOSTICS + 7, |n| {
        format!("system.S{n}.each = 'Nope'")
    }));
    assert_eq!(checked.diagnostics.len(), DIAGNOSTICS + 1);
    assert_eq!(
        checked.diagnostics[DIAGNOSTICS].message,
        "further errors are not shown: 7"
    );
}

#[test]
fn code_does_not_grow_with_a_singleton() {
    let code_size = |length| {
        let text =
            format!("singleton.Map.fields = {{ a = '[Quat; {length}]', b = 'Str<{length}>' }}");
        generate(&valid(&text), &Options::default()).len()
    };
    assert!(code_size(900_000) < code_size(1) + 500);
}
