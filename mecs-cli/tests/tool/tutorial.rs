//! Follows `docs/tutorial.md`, block by block.

use std::fs;

use crate::cargo::{cargo, new_project};
use crate::{Game, assert_has, repository, run_in};

#[test]
fn its_files_and_commands_make_a_game_whose_last_key_hides_the_round_trip() {
    let page = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let mut blocks = page.split("```").skip(1).step_by(2);
    assert!(blocks.next().unwrap().contains("mecs new shooter\n"));
    let game = Game::empty();
    new_project(&game, "shooter");

    let mut delays_ms = Vec::new();
    for block in blocks {
        match block.split_once('\n').unwrap() {
            ("sh", lines) => {
                for line in lines.lines() {
                    let printed = run(&game, line);
                    if line == "cargo run" {
                        assert_has(&printed, "score: 10\n");
                        delays_ms.push(key_to_screen_ms(&printed));
                    }
                }
            }
            (_, text) => write(&game, text),
        }
    }
    assert!(matches!(delays_ms[..], [(200..), 0..200]), "{delays_ms:?}");

    let schema = game.read("shooter/schema/game.toml");
    let without_velocity = schema.replace("replicate = \"owner\", ", "");
    game.write("shooter/schema/game.toml", without_velocity);
    let checked = run_in(&game.path("shooter"), "check");
    assert_eq!(checked.code, 1);
    let printed = checked.out + &checked.err;
    for part in ["`Movement`", "`Velocity`", "replicate = \"owner\""] {
        assert_has(&printed, part);
    }
}

fn key_to_screen_ms(printed: &str) -> u32 {
    let (_, rest) = printed.split_once("key to screen: ").expect(printed);
    rest.split(' ').next().unwrap().parse().unwrap()
}

fn run(game: &Game, line: &str) -> String {
    let folder = game.path("shooter");
    let (succeeded, printed) = if let Some(arguments) = line.strip_prefix("mecs ") {
        let ran = run_in(&folder, arguments);
        (ran.code == 0, ran.out + &ran.err)
    } else {
        let (setting, arguments) = line.split_once("cargo ").unwrap();
        let variables = Vec::from_iter(setting.trim().split_once('='));
        cargo(&folder, arguments, &variables)
    };
    assert!(succeeded, "{line}\n{printed}");
    printed
}

fn write(game: &Game, text: &str) {
    let (title, body) = text.split_once('\n').unwrap();
    let file = format!("shooter/{}", title.split([' ', ',']).nth(1).unwrap());
    if !title.ends_with("continued") {
        return game.write(&file, body);
    }
    let before = game.read(&file);
    let is_replaced = |item: &&str| {
        let head = item.trim_start().split_inclusive('(').next().unwrap();
        head.starts_with("pub fn") && body.contains(head)
    };
    let kept = before
        .split_inclusive("\n}\n")
        .filter(|item| !is_replaced(item));
    game.write(&file, format!("{}\n{body}", kept.collect::<String>()));
}
