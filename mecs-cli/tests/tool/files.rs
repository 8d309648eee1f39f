//! Files as people save them, and as other programs change them.

use std::fs;

use mecs_cli::edit::{Action, Edit};
use mecs_cli::language::Kind;

use crate::{ARMOURY, Game, TOUR, assert_has};

fn rename() -> Edit {
    Edit {
        kind: Kind::Component,
        name: "Bag".into(),
        action: Action::Rename("Sack".into()),
    }
}

#[test]
fn a_file_keeps_its_encoding_its_mark_and_its_line_ends() {
    let plain = Game::tour();
    plain.ok("rename component Bag Sack");
    let savers: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replacen('\n', "\r\n", 3).into(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| {
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for (number, save) in savers.into_iter().enumerate() {
        let game = Game::empty();
        game.write("schema/game.toml", save(TOUR));
        game.write("content/armoury.toml", save(ARMOURY));
        game.ok("rename component Bag Sack");
        for file in ["schema/game.toml", "content/armoury.toml"] {
            assert!(
                fs::read(game.path(file)).unwrap() == save(&plain.read(file)),
                "{number} {file}"
            );
        }
    }
}

#[test]
fn an_edit_is_refused_if_any_file_changed_meanwhile() {
    for (file, text) in [("content/armoury.toml", "# gone"), ("content/new.toml", "")] {
        let game = Game::tour();
        let plan = rename().plan(&game.open()).unwrap();
        game.write(file, text);
        let before = game.files();
        assert_has(&plan.write().unwrap_err().error, "changed meanwhile");
        assert!(game.files() == before);
    }
}

#[test]
fn a_file_that_cannot_be_written_restores_the_others() {
    let game = Game::tour();
    let last = game.path("content/armoury.toml");
    let mut permissions = fs::metadata(&last).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&last, permissions).unwrap();
    game.refuses(
        "rename component Bag Sack",
        1,
        "read-only; nothing was changed",
    );
}

#[test]
fn tools_that_run_at_once_lose_no_edit() {
    let game = Game::of("schema.name = 'x'\n");
    let codes: Vec<_> = std::thread::scope(|scope| {
        let game = &game;
        let runs: Vec<_> = (0..6)
            .map(|n| scope.spawn(move || game.run(&format!("add component C{n}")).code))
            .collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    let text = game.read("schema/game.toml");
    assert!(codes.contains(&0));
    for (number, code) in codes.into_iter().enumerate() {
        assert_eq!(text.contains(&format!("C{number}")), code == 0, "{text}");
    }
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let game = Game::tour();
    game.refuses(
        &format!(
            "set field Slot.item default={}",
            "[".repeat(30_000) + &"]".repeat(30_000)
        ),
        1,
        "error",
    );
    game.refuses(
        &format!("set prefab guard {}a=1", "a.".repeat(30_000)),
        1,
        "error",
    );
    game.write(
        "schema/deep.toml",
        format!("a = {}", "[{b=".repeat(100_000)),
    );
    game.refuses("list", 1, "is not valid TOML");
}
