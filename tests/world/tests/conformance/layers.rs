//! Dependencies point down.

use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

/// What `cargo tree` prints of what a build needs.
fn tree(arguments: &str) -> String {
    let output = Command::new(env!("CARGO"))
        .current_dir(root())
        .args("tree --offline --edges normal,build --prefix none".split(' '))
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The MECS crates that a package depends on directly, with every feature on.
fn dependencies(package: &str) -> Vec<String> {
    let tree = tree(&format!("--all-features --depth 1 -p {package}"));
    let names = tree
        .lines()
        .skip(1)
        .filter_map(|line| line.split(' ').next());
    let ours = names.filter(|name| name.starts_with("mecs-") || *name == "game-example");
    ours.map(str::to_owned).collect()
}

/// The lines of code, less comments, under a folder that contain one of the patterns.
fn lines_with(folder: PathBuf, patterns: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(lines_with(path, patterns));
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let matching = code.filter(|line| patterns.iter().any(|pattern| line.contains(pattern)));
        found.extend(matching.map(|line| format!("{}: {}", path.display(), line.trim())));
    }
    found
}

#[test]
fn each_crate_depends_only_on_those_below_it() {
    assert_eq!(dependencies("mecs-build"), ["mecs-codegen"]);
    for (package, below) in [
        ("mecs-model", &[][..]),
        ("mecs-codegen", &["mecs-model"]),
        ("mecs-runtime", &["mecs-model"]),
        ("mecs-net", &["mecs-model", "mecs-runtime"]),
        (
            "mecs-inspector",
            &["mecs-model", "mecs-net", "mecs-runtime"],
        ),
    ] {
        for dependency in dependencies(package) {
            assert!(
                below.contains(&dependency.as_str()),
                "{package} depends on {dependency}"
            );
        }
    }
}

#[test]
fn primitives_import_nothing_else_from_the_runtime() {
    let lines = lines_with(
        root().join("mecs-runtime/src/primitives"),
        &["crate::", "super::super"],
    );
    let outward: Vec<_> = lines
        .iter()
        .filter(|line| !line.contains("crate::primitives") && !line.contains("$crate::"))
        .collect();
    assert_eq!(outward, [""; 0]);
}

#[test]
fn the_runtime_has_no_socket() {
    assert_eq!(
        lines_with(root().join("mecs-runtime/src"), &["net::", "Socket"]),
        [""; 0]
    );
}

#[test]
fn the_example_uses_only_public_interfaces() {
    assert_eq!(
        lines_with(root().join("game-example/src"), &["__private"]),
        [""; 0]
    );
}

#[test]
fn a_game_builds_the_platforms_client_only_on_request_and_its_services_never() {
    let built = |arguments: &str| {
        let tree = tree(arguments);
        let mut names: Vec<_> = tree.lines().filter_map(|it| it.split(' ').next()).collect();
        names.retain(|name| {
            name.starts_with("mecs-platform") || ["axum", "sqlx", "tokio", "ureq"].contains(name)
        });
        names.sort_unstable();
        names.dedup();
        names.join(" ")
    };
    assert_eq!(built("-p game-example"), "");
    assert_eq!(
        built("-p game-example --features platform"),
        "mecs-platform-client ureq"
    );
    // `cargo run` at the root has the features that any member asks for.
    let features = tree("--workspace --depth 0 --format {p}:{f}");
    let game = features.lines().find(|it| it.starts_with("game-example "));
    assert!(
        game.unwrap().ends_with(":cli,default,net,terminal"),
        "{features}"
    );
}
