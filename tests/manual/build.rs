//! Compiles the examples' schemas, and copies the manual's examples to `$OUT_DIR/<page>/`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for page in [
        "content",
        "inspector",
        "networking",
        "patterns",
        "prediction",
        "replays",
        "saves",
        "visibility",
        "world",
    ] {
        let path = format!("../../docs/{page}.md");
        println!("cargo::rerun-if-changed={path}");
        let text = fs::read_to_string(path)?.replace("\r\n", "\n");
        let folder = out.join(page);
        fs::create_dir_all(&folder)?;
        update(&folder.join("examples.rs"), &blocks(&text, "rust"))?;
        update(&folder.join("examples.toml"), &blocks(&text, "toml"))?;
    }
    mecs_build::compile("schema");
    // The TOML of these pages is a whole schema.
    for page in ["patterns", "prediction", "visibility"] {
        mecs_build::Builder::new(out.join(page))
            .systems(&format!("crate::{page}"))
            .compile();
    }
    Ok(())
}

/// Cargo watches a schema's folder, so writing to it every time would rerun this script every time.
fn update(file: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(file).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(file, text)
}

/// The fenced blocks of one language, but for a whole project, which `tests/world` builds.
fn blocks(page: &str, language: &str) -> String {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language))
        .filter(|block| !block.starts_with("\n// build.rs"))
        .collect()
}
