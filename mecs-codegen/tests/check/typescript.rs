//! The TypeScript back end. `.ci/web` compiles and loads what these snapshots show.

use mecs_codegen::typescript::generate;
use mecs_codegen::{Source, check};

use super::{accepted, cases};

const HOSTILE: &str = r#"
    schema = { name = "a", doc = "Ends */ no\u2028comment\n\n/ @ts-nocheck" }
    const = { ENDLESS = -inf, WIDE = { value = 18446744073709551615, type = "u64" }, constructor = 1 }
    enum.string.variants = ["kind", { name = "fields", fields = { kind = "u8", fields = "constants" } }]
    flags.constants.flags = ["new", "toString", "constructor"]
    struct.Infinity.fields = { delete = "[Opt<Opt<u8>>; 2]", class = "string" }
    struct.Array.fields = { length = "List<Infinity, 2>" }
    struct.keyof.fields = { Vec2 = "IVec2" }
    component.schema = { replicate = true, fields = { schema = "keyof", size = "Array" } }
    message.undefined.to = "server"
"#;

#[test]
fn hostile_names_and_docs_have_their_snapshots() {
    let others = cases("valid")
        .into_iter()
        .filter(|it| it.0.starts_with("hostile"));
    let own = (
        "hostile_typescript".to_owned(),
        vec![Source::new("a.toml", HOSTILE)],
    );
    for (name, sources) in others.chain([own]) {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}.ts"), generate(&accepted(check(&sources))));
        });
    }
}
