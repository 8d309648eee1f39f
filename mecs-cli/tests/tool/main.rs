//! The tool as its users meet it, and its agreement with the generator and the runtime.

mod cargo;
mod checking;
mod content;
mod diffs;
mod editor;
mod edits;
mod files;
mod generating;
mod inspecting;
mod json_schema;
mod manual;
mod mcp;
mod prediction;
mod reading;
mod realm;
mod renames;
mod starting;
mod tutorial;
mod visibility;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mecs_cli::project::{Folders, Project};
use serde_json::Value;

const TOOL: &str = env!("CARGO_BIN_EXE_mecs");
const TOUR: &str = include_str!("../../../tests/world/schemas/tour/tour.toml");
const REALM: &str = include_str!("../../../tests/world/schemas/realm/realm.toml");
const PREDICTED: &str = include_str!("../../../mecs-codegen/tests/valid/predicted.toml");
const CARDS: &str = include_str!("../../../tests/dotnet/cards/schema/cards.toml");
const ORDERS: &str = r#"asset.Spell.fire.power = 1

[prefab.scout]
archetype = "Thing"
components.Brain.order.Move.goal = [3, 4]
components.Brain.queue = ["Idle", { Move = { goal = [5, 6], is_urgent = false } }]

[prefab.mage]
archetype = "Thing"
components.Brain = { order = { Cast = { spells = ["fire"], word = "Move" } }, stance = "Guard" }

[prefab.pupil]
extends = "mage"
"#;
const ARMOURY: &str = r#"# The armoury.

[asset.Weapon.sword]   # the usual one
damage = 5

[prefab.guard]
archetype = "Unit"
components.Member.team = "Blue"
components.Bag = { weapon = "sword", label = "Blue", slots = [{ item = "SLOTS", count = 1 }] }
"#;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A project in a folder of its own.
struct Game(tempfile::TempDir);

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Game {
    fn empty() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("mecs café ")
                .tempdir()
                .unwrap(),
        )
    }

    fn of(schema: &str) -> Self {
        let game = Self::empty();
        game.write("schema/game.toml", schema);
        game
    }

    fn tour() -> Self {
        let game = Self::of(TOUR);
        game.write("content/armoury.toml", ARMOURY);
        game
    }

    fn realm() -> Self {
        let game = Self::of(REALM);
        game.write("content/orders.toml", ORDERS);
        game
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut pending) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => _ = files.insert(path.clone(), fs::read(path).unwrap()),
            }
        }
        files
    }

    fn open(&self) -> Project {
        open(self.0.path())
    }

    fn run(&self, line: &str) -> Ran {
        run_in(self.0.path(), line)
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, 0, "mecs {line}\n{}{}", ran.out, ran.err);
        ran.out
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --format json")).out).unwrap()
    }

    /// The command fails with this code and these words, and changes no file.
    #[track_caller]
    fn refuses(&self, line: &str, code: i32, words: &str) {
        let before = self.files();
        let ran = self.run(line);
        assert!(
            ran.err.contains(words),
            "mecs {line}\n{}{}",
            ran.out,
            ran.err
        );
        assert_eq!(ran.code, code, "mecs {line}\n{}", ran.err);
        assert!(self.files() == before, "mecs {line} changed a file");
    }
}

fn open(folder: &Path) -> Project {
    Project::open(&Folders::find(Some(folder), None).unwrap()).unwrap()
}

/// Arguments are split at spaces, and `·` is a space inside one.
fn run_in(folder: &Path, line: &str) -> Ran {
    let arguments = line.split(' ').map(|word| word.replace('·', " "));
    let output = Command::new(TOOL)
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap();
    Ran {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
