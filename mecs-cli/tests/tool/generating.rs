//! `mecs generate` prints what the build generates, or says that it cannot know.

use crate::{Game, TOUR, assert_has, repository, run_in};

#[test]
fn it_prints_what_the_back_ends_give() {
    let schema = crate::open(repository()).schema.unwrap();
    let rust = mecs_codegen::rust::generate(&schema, &Default::default());
    assert!(run_in(repository(), "generate").out == rust);
    let csharp = mecs_codegen::csharp::generate(&schema, &Default::default());
    assert!(run_in(repository(), "generate --lang csharp").out == csharp);
    let typescript = mecs_codegen::typescript::generate(&schema);
    assert!(run_in(repository(), "generate --lang typescript").out == typescript);
    Game::tour().refuses("generate --namespace Game", 2, "for another language");
}

#[test]
fn it_takes_the_options_of_the_build_script() {
    let game = Game::of(TOUR);
    for (script, language, flags) in [
        (
            r#"mecs_build::compile("schema")"#,
            "rust",
            "--systems crate::systems",
        ),
        (
            r#"mecs_build::compile(FOLDER)"#,
            "rust",
            "--systems crate::systems",
        ),
        (
            r#"mecs_build::Builder::new(FOLDER).types_only().compile()"#,
            "rust",
            "--types-only",
        ),
        (
            "// mecs_build::compile(\"schema\");\r\n\
             renamed::Builder::new(\r\n r\"schema\",\r\n).types_only().systems(\"crate::rules\").compile()",
            "rust",
            "--systems crate::rules",
        ),
        (
            r#"mecs_build::Builder::new("schema").systems(MODULE).csharp(FILE).typescript(FILE).csharp_namespace("A.B").compile()"#,
            "csharp",
            "--namespace A.B",
        ),
    ] {
        game.write("build.rs", format!("fn main() {{\n{script};\n}}"));
        let ran = game.run(&format!("generate --lang {language}"));
        assert_eq!(ran.err, "");
        assert!(
            ran.out == game.ok(&format!("generate --lang {language} {flags}")),
            "{script}"
        );
    }
}

#[test]
fn it_says_where_it_cannot_know_them() {
    let game = Game::of(TOUR);
    assert_has(&game.run("generate").err, "note: found no build script");
    assert_has(
        &game.json("generate")["notes"].to_string(),
        "default options",
    );
    game.write("build.rs", "(".repeat(100_000) + &")".repeat(100_000));
    assert_has(&game.run("generate").err, "note: found no build script");
    for (script, cause) in [
        (
            r#"Builder::new("schema").systems(MODULE).compile();"#,
            "computes",
        ),
        (
            r#"let it = Builder::new("schema"); it.types_only().compile();"#,
            "computes",
        ),
        (
            r#"compile("schema"); fn compile(it: &str) { Builder::new(it).types_only().compile() }"#,
            "computes",
        ),
        (
            r#"if VIEWS { Builder::new("schema").types_only().compile() } else { compile("schema") }"#,
            "compiles the schema in two ways",
        ),
    ] {
        game.write(
            "build.rs",
            format!("use mecs_build::*; fn main() {{ {script} }}"),
        );
        game.refuses("generate", 2, &format!("since `build.rs` {cause}"));
        game.ok("generate --types-only");
    }
}

#[test]
fn of_several_crates_it_takes_the_one_that_it_is_in_or_that_has_the_systems() {
    let game = Game::of(TOUR);
    let script =
        |options: &str| format!("mecs_build::Builder::new(\"../schema\"){options}.compile();");
    game.write("client/Cargo.toml", "package.build = 'make.rs'");
    game.write("client/make.rs", script(".types_only()"));
    game.write("server/build.rs", script(".systems(\"crate::rules\")"));
    assert!(game.ok("generate") == game.ok("generate --systems crate::rules"));
    assert!(run_in(&game.path("client"), "generate").out == game.ok("generate --types-only"));
    game.write("bots/build.rs", script(""));
    game.refuses("generate", 2, "give different options");
    assert_has(&game.ok("generate server"), "crate::rules::walk(");
}
