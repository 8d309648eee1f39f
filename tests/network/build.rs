//! Compiles the test schema, and other versions of it.

use mecs_build::Builder;
use std::path::PathBuf;
use std::{env, fs, io};

/// Declarations that the server does not have.
const OWN: &str =
    "[component.Animated]\n[system.Listen]\nreceives = [\"Say\", \"Steer\", \"Wish\"]\n";
const ECHO: &str = "[system.Echo]\nreceives = [\"Say\", \"Steer\"]\nsends = [\"Said\"]\n";

fn main() -> io::Result<()> {
    Builder::new("schemas/field").compile();
    Builder::new("../world/schemas/sight")
        .systems("crate::sight::systems")
        .compile();
    let sight = fs::read_to_string("../world/schemas/sight/sight.toml")?;
    let (_, sight) = sight
        .split_once("name = \"sight\"")
        .expect("it has that name");
    builder(
        "onlooker",
        "",
        &sight.replace("[asset.Booty]", "[asset.Treasure]"),
    )?
    .types_only()
    .compile();
    Builder::new("schemas/duel")
        .systems("crate::duel")
        .compile();
    let duel = fs::read_to_string("schemas/duel/duel.toml")?;
    let (_, duel) = duel
        .split_once("name = \"duel\"")
        .expect("it has that name");
    builder("spectacle", "", duel)?.types_only().compile();
    let keys = ["input = true", "history = 32", "predict = true"];
    let unpredicted = keys
        .iter()
        .fold(duel.to_owned(), |text, key| text.replace(key, ""));
    builder("unpredicted", "", &unpredicted)?
        .types_only()
        .compile();
    let read = |name| fs::read_to_string(format!("schemas/field/{name}.toml"));
    let first_wire = read("wire")?;
    let wire = first_wire.clone() + &read("orders")?;
    let drifted = wire
        .replace(r#"max = "u16""#, r#"max = "u32""#)
        .replace(r#""Blue"]"#, r#""Blue", "Green"]"#)
        .replace("[component.Marked]", "[component.Flagged]");
    let server = read("server")?.replace("[schema]\nname = \"field\"", "");
    builder("viewer", OWN, &wire)?.types_only().compile();
    builder("drifted", OWN, &drifted)?.types_only().compile();
    builder("mirror", &server, &wire)?.types_only().compile();
    builder("first", ECHO, &first_wire)?
        .systems("crate::first")
        .compile();
    Ok(())
}

fn builder(name: &str, own: &str, wire: &str) -> io::Result<Builder> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join(name);
    let file = folder.join("client.toml");
    let text = format!("[schema]\nname = \"{name}\"\n{own}\n{wire}");
    // Writing again would make cargo run this script again.
    if fs::read_to_string(&file).ok().as_ref() != Some(&text) {
        fs::create_dir_all(&folder)?;
        fs::write(file, text)?;
    }
    Ok(Builder::new(folder))
}
