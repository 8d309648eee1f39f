//! Generated code under the strictest lints, in both editions, and at sizes past the usual limits.

use super::{Project, TOUR, idle_systems};

const STRICT: &str = "//! Several schemas in one crate.
#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic, rustdoc::all)]
// Every stable lint on source code that rustc allows by default.
#![deny(
    absolute_paths_not_starting_with_crate, ambiguous_negative_literals,
    closure_returning_async_block, deprecated_in_future, deprecated_safe_2024,
    deref_into_dyn_supertrait, edition_2024_expr_fragment_specifier, elided_lifetimes_in_paths,
    explicit_outlives_requirements, ffi_unwind_calls, if_let_rescope, impl_trait_overcaptures,
    impl_trait_redundant_captures, keyword_idents_2018, keyword_idents_2024, let_underscore_drop,
    macro_use_extern_crate, meta_variable_misuse, missing_copy_implementations,
    missing_debug_implementations, missing_docs, missing_unsafe_on_extern, non_ascii_idents,
    redundant_imports, redundant_lifetimes, rust_2021_incompatible_closure_captures,
    rust_2021_incompatible_or_patterns, rust_2021_prefixes_incompatible_syntax,
    rust_2021_prelude_collisions, rust_2024_guarded_string_incompatible_syntax,
    rust_2024_incompatible_pat, rust_2024_prelude_collisions, single_use_lifetimes,
    tail_expr_drop_order, trivial_casts, trivial_numeric_casts, unit_bindings, unnameable_types,
    unreachable_pub, unsafe_attr_outside_unsafe, unsafe_op_in_unsafe_fn, unstable_features,
    unused_crate_dependencies, unused_extern_crates, unused_import_braces, unused_lifetimes,
    unused_macro_rules, unused_qualifications, unused_results, variant_size_differences
)]
";

/// A library with a public module and a private one of each schema, which nothing uses.
fn strict_library(name: &str, edition: u32) -> Project {
    let hostile = include_str!("../../../../../mecs-codegen/tests/valid/hostile.toml");
    let predicted = include_str!("../../../../../mecs-codegen/tests/valid/predicted.toml");
    let predicted_types = predicted.replace("\"predicted\"", "\"predicted-types\"");
    let viewer = include_str!("../../../schemas/viewer/viewer.toml");
    let build = r#"for name in ["tour", "hostile-names", "empty", "predicted"] {
        mecs_build::Builder::new(name).systems("self::systems").compile();
    }
    for name in ["viewer", "predicted-types"] {
        mecs_build::Builder::new(name).types_only().compile();
    }"#;
    let project = Project::new(name, edition, build);
    let mut library = STRICT.to_owned();
    for (name, text) in [
        ("tour", TOUR),
        ("hostile-names", hostile),
        ("empty", "schema.name = 'empty'"),
        ("viewer", viewer),
        ("predicted", predicted),
        ("predicted-types", &predicted_types),
    ] {
        project.write(&format!("{name}/schema.toml"), text);
        let schema = mecs_codegen::Folder::read(project.path(name))
            .check()
            .schema
            .unwrap();
        let systems = if matches!(name, "viewer" | "predicted-types") {
            String::new()
        } else {
            idle_systems(&schema)
        };
        let (module, body) = (
            name.replace('-', "_"),
            format!("mecs_runtime::include_schema!({name:?});\n{systems}"),
        );
        library += &format!(
            "/// Public.\npub mod {module} {{\n{body}}}\nmod private_{module} {{\n{body}}}\n"
        );
    }
    project.write("src/lib.rs", &library);
    project
}

#[test]
fn generated_code_passes_the_strictest_lints_in_both_editions() {
    for edition in [2021, 2024] {
        let project = strict_library(&format!("strict{edition}"), edition);
        // A minimal toolchain has no clippy, and still has rustc's lints.
        let has_clippy = project.try_cargo("clippy --version").is_ok();
        project.cargo(if has_clippy { "clippy" } else { "check" });
    }
}

#[test]
fn hostile_docs_give_rustdoc_no_warning_and_no_doctest() {
    let project = strict_library("documented", 2024);
    project.cargo("doc --no-deps");
    let log = project.cargo("test --doc");
    assert!(log.contains("running 0 tests"), "{log}");
}

/// Past 12 × 12, a row's tuples nest twice.
const COMPONENTS: usize = 150;

#[test]
fn many_components_in_one_row_and_a_thousand_variants_work() {
    let each = |count, text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<String>();
    let names = each(COMPONENTS, &|number| format!("'C{number}', "));
    let schema = format!(
        "schema.name = 'wide'\n\
         enum.Kind.variants = [{}]\n\
         struct.Padded.fields = {{ kind = 'Kind', flag = 'bool' }}\n\
         singleton.Kinds.fields.all = '[Padded; 100]'\n\
         archetype.Wide.components = [{names}]\n\
         query.Everything.fetch = [{names}]\n\
         system.Number = {{ each = 'Everything', writes = [{names}] }}\n{}",
        each(1000, &|number| format!("'V{number}', ")),
        each(COMPONENTS, &|number| format!(
            "component.C{number}.fields.value = 'u8'\n"
        )),
    );
    let main = format!(
        "mecs_runtime::include_schema!(\"wide\");
        mod systems {{
            pub fn number(row: crate::NumberRow, _: &mut crate::NumberContext) {{ {} }}
        }}
        fn main() {{
            let mut world = World::new(0);
            let entity = world.spawn(Wide::default());
            world.tick();
            world.get_mut::<C149>(entity).unwrap().value = 0;
            world.tick();
            world.singleton_mut::<Kinds>().all[99].kind = Kind::V999;
            assert_eq!(Padded::from_wire_bytes(&[0xe7, 3, 0, 0]).unwrap().kind, Kind::V999);
            assert!(Padded::from_wire_bytes(&[0xe8, 3, 0, 0]).is_err());
            assert_eq!(world.query::<Everything>().next().unwrap().c145.value, 145);
            println!(\"{{}}\", world.inspect(entity).unwrap());
            println!(\"{{}}\", world.inspect_singletons().next().unwrap().value.field(\"all\").unwrap().element(99).unwrap());
        }}",
        each(COMPONENTS, &|number| format!("row.c{number}.value = {number};")),
    );
    let project = Project::new("wide", 2024, r#"mecs_build::compile("schema");"#);
    project.write("schema/wide.toml", &schema);
    project.write("src/main.rs", &main);
    let log = project.cargo("run");
    for number in 0..COMPONENTS {
        assert!(
            log.contains(&format!(" C{number} {{ value: {number} }}")),
            "{log}"
        );
    }
    assert!(log.contains("kind: V999"), "{log}");
}
