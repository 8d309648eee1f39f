//! The code that the manual shows, built and run as a reader would.

use super::Project;

/// The fenced blocks of one language, in order.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_readme_moves_what_moves_and_skips_what_rests() {
    let readme = include_str!("../../../../README.md");
    let project = Project::new("readme", 2024, r#"mecs_build::compile("schema");"#);
    project.write("schema/arena.toml", blocks(readme, "toml").next().unwrap());
    let system = blocks(readme, "rust").next().unwrap();
    project.write(
        "src/systems.rs",
        &format!("use crate::schema::*;\n{system}"),
    );
    project.write("src/main.rs", include_str!("fixtures/readme.rs"));
    assert_eq!(project.cargo("run --quiet"), "x = 1.00 after 61 calls\n");
}
