//! Writes the wide schemas and their system functions, then compiles them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bench_workloads::schemas::{unused_components, watchers};

const BODIES: &str = include_str!("../mecs/schemas/bodies/bodies.toml");
/// With `Movement`, they make 200 systems.
const WATCHERS: usize = 199;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    let renamed = |name: &str| BODIES.replace("name = \"bodies\"", &format!("name = {name:?}"));
    compile(
        &out,
        "crowded",
        format!("{BODIES}\n{}", unused_components(500)),
    );
    compile(
        &out,
        "watched",
        format!("{}\n{}", renamed("watched"), watchers(WATCHERS)),
    );
    compile(
        &out,
        "empty",
        format!("[schema]\nname = \"empty\"\n\n{}", unused_components(100)),
    );

    let names = (0..WATCHERS)
        .map(|n| format!("(watch{n}, Watch{n}Row, Watch{n}Context, mirror{n}, Mirror{n})"));
    fs::write(
        out.join("watchers.rs"),
        format!("watchers!({});", names.collect::<Vec<_>>().join(", ")),
    )
    .unwrap();
}

fn compile(out: &Path, module: &str, schema: String) {
    let folder = out.join("schemas").join(module);
    let file = folder.join("schema.toml");
    fs::create_dir_all(&folder).unwrap();
    fs::write(&file, schema).unwrap();
    // Cargo watches the schema, and would take a fresh time stamp for an edit on every build.
    for path in [&file, &folder] {
        let _ = File::open(path).and_then(|opened| opened.set_modified(SystemTime::UNIX_EPOCH));
    }
    mecs_build::Builder::new(folder)
        .systems(&format!("crate::{module}::systems"))
        .compile();
}
