//! Compiles the schemas between which players' data moves, and the guide's examples.

use std::path::Path;
use std::{env, fs};

fn main() {
    extract_examples("platform-games", &["server.rs", "client.rs"]);
    extract_examples("matchmaking", &["queue.rs", "doubles.rs"]);
    extract_examples("accounts", &["sign_in.rs"]);
    for folder in ["schemas/before", "schemas/after", "schemas/later"] {
        mecs_build::Builder::new(folder).types_only().compile();
    }
}

/// Writes each of a page's Rust blocks as an expression, for a test to include.
fn extract_examples(page: &str, names: &[&str]) {
    let path = format!("../../docs/{page}.md");
    println!("cargo::rerun-if-changed={path}");
    let (text, out) = (
        fs::read_to_string(&path).unwrap(),
        env::var_os("OUT_DIR").unwrap(),
    );
    let blocks: Vec<_> = text.split("```rust").skip(1).collect();
    assert_eq!(
        blocks.len(),
        names.len(),
        "{path} has an example that is not compiled"
    );
    for (name, block) in names.iter().zip(blocks) {
        let (code, _) = block.split_once("```").unwrap();
        fs::write(Path::new(&out).join(name), format!("{{{code}}}")).unwrap();
    }
}
