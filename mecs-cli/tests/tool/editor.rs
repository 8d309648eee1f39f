//! The editor, by its keys and what its screen of 80 by 24 shows.

use mecs_cli::editor::Editor;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::{ARMOURY, Game, PREDICTED, TOUR, assert_has};

/// `⏎` is Enter, `⇥` Tab, `⎋` Escape, and `⌧` Ctrl-U. Gives the screen afterwards.
fn press(editor: &mut Editor, keys: &str) -> String {
    for key in keys.chars() {
        editor.handle(Event::Key(match key {
            '⏎' => KeyCode::Enter.into(),
            '⇥' => KeyCode::Tab.into(),
            '⎋' => KeyCode::Esc.into(),
            '→' => KeyCode::Right.into(),
            '←' => KeyCode::Left.into(),
            '↓' => KeyCode::Down.into(),
            '⌫' => KeyCode::Backspace.into(),
            '⇟' => KeyCode::PageDown.into(),
            '⌧' => KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL),
            _ => KeyCode::Char(key).into(),
        }));
    }
    screen(editor, 80, 24)
}

fn screen(editor: &mut Editor, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| editor.draw(frame)).unwrap();
    terminal.backend().to_string()
}

#[test]
fn a_search_leads_to_a_layout_and_its_writer() {
    let game = Game::tour();
    let screen = press(&mut Editor::new(game.open()), "/position⎋");
    assert_has(&screen, "0     8  value  Vec2");
    assert_has(&screen, "written by");
    assert_has(&screen, "0 left under the cap of 8");
}

#[test]
fn errors_show_as_they_are_typed_and_stop_the_save() {
    let game = Game::tour();
    let editor = &mut Editor::new(game.open());
    assert_has(&press(editor, "/Slot.item⎋⏎⌧u6"), "error: ");
    assert_has(&press(editor, "⏎"), "nothing was changed");
    assert_eq!(game.read("schema/game.toml"), TOUR);
    assert_has(&press(editor, "4"), "16 bytes, aligned to 8, 7 of padding");
    assert_has(&press(editor, "⏎"), "Saved: changed field `Slot.item`");
    assert_eq!(
        game.read("schema/game.toml"),
        TOUR.replace("item = \"u16\"", "item = \"u64\"")
    );
}

#[test]
fn edits_of_each_sort_are_undone_and_redone() {
    let game = Game::of(TOUR);
    let (editor, start) = (&mut Editor::new(game.open()), game.files());
    press(editor, "a⏎Mana⇥now: u8⇥ ⏎");
    assert_has(
        &game.read("schema/game.toml"),
        "[component.Mana]\nfields.now = \"u8\"\nreplicate = true\n",
    );
    press(editor, "r⌧Magic⏎/Hidden⎋d ⏎3ar⏎axe⇥7⏎");
    assert_eq!(
        game.read("content/content.toml"),
        "[asset.Weapon.axe]\ndamage = 7\n"
    );
    let schema = game.read("schema/game.toml");
    assert!(schema.contains("[component.Magic]") && !schema.contains("Hidden"));
    let end = game.files();
    assert_has(&press(editor, "uuuuu"), "nothing to undo");
    assert!(game.files() == start && !game.path("content").exists());
    press(editor, "UUUU");
    assert!(game.files() == end);
}

#[test]
fn a_system_is_added_with_suggested_names_and_shows_its_function() {
    let game = Game::tour();
    let screen = press(&mut Editor::new(game.open()), "2a⏎Look⇥V→⇥Sc→, N→⏎");
    assert_has(
        &screen,
        "pub fn look(_row: LookRow, _cx: &mut LookContext) {}",
    );
    assert_has(
        &game.read("schema/game.toml"),
        "each = \"Visible\"\nreads = [\"Score\", \"Nearby\"]\n",
    );
}

#[test]
fn a_variant_gains_a_field_and_a_reaction_is_suggested() {
    let game = Game::realm();
    let editor = &mut Editor::new(game.open());
    assert_has(&press(editor, "/Order.Idle⎋a"), "field of Order.Idle");
    assert_has(
        &press(editor, "↓⏎mood⇥u8⏎"),
        "added field `Order.Idle.mood`",
    );
    assert_has(&press(editor, "⏎⌧Sta→⏎"), "changed field `Order.Idle.mood`");
    press(editor, "2a⏎Look⇥⇥⇥⇥⇥⇥⇥Added<Ai→⏎");
    let schema = game.read("schema/game.toml");
    assert_has(&schema, r#"{ name = "Idle", fields.mood = "Stance" },"#);
    assert_has(&schema, r#"receives = ["Added<Aim>"]"#);
}

#[test]
fn a_form_has_the_keys_of_prediction() {
    let game = Game::of(PREDICTED);
    let editor = &mut Editor::new(game.open());
    assert_has(&press(editor, "/Controls⎋"), "the engine, from its");
    assert_has(
        &press(editor, "/Stamina⎋⏎⇥⇥⇥ "),
        "error: `Walk` cannot write the input",
    );
    assert_has(&press(editor, " ⇥16⏎"), "changed component `Stamina`");
    assert_has(&game.read("schema/game.toml"), "history = 16\n");
    assert_has(&press(editor, "2"), "Shoot (predicted)");
}

#[test]
fn a_prefab_has_a_row_for_each_field() {
    let game = Game::tour();
    let editor = &mut Editor::new(game.open());
    assert_has(&press(editor, "/guard⎋⏎"), "Member.team");
    press(editor, "⇥⇥⇥⇥⇥⇥⌧Red⏎");
    assert_eq!(
        game.read("content/armoury.toml"),
        ARMOURY.replace("team = \"Blue\"", "team = \"Red\"")
    );
}

#[test]
fn what_another_program_wrote_is_neither_overwritten_nor_undone() {
    let game = Game::tour();
    let editor = &mut Editor::new(game.open());
    press(editor, "/Weapon.sword⎋⏎0");
    let theirs = format!("{ARMOURY}# theirs\n");
    game.write("content/armoury.toml", &theirs);
    assert_has(&press(editor, "⏎"), "nothing was changed");
    press(editor, "⏎");
    assert_eq!(
        game.read("content/armoury.toml"),
        theirs.replace("= 5", "= 50")
    );
    game.write("content/armoury.toml", &theirs);
    assert_has(&press(editor, "u"), "Cannot undo");
}

#[test]
fn a_broken_project_opens_on_its_problems_and_can_be_mended() {
    let game =
        Game::of("schema.name = 'x'\n[component.A]\ndoc = \"\\u001b[2J\"\nreplicat = true\n");
    let editor = &mut Editor::new(game.open());
    assert_has(&press(editor, ""), "did you mean `replicate`?");
    assert_has(&press(editor, "1"), "\\u{1b}[2J");
    assert_has(&press(editor, "⏎⇥⇥⇥⇥⇥⇥⇥⇥⇥⇥⌧⏎"), "Problems (0)");
}

#[test]
fn errors_that_an_edit_leaves_are_called_errors() {
    let game = Game::of("schema.name = 'x'\ncomponent.A.fields = { a = 'u9', b = 'u7' }\n");
    assert_has(&press(&mut Editor::new(game.open()), "/A.a⎋⏎⌫8"), "error: ");
}

#[test]
fn a_doc_in_quotation_marks_keeps_them() {
    let game = Game::of("schema.name = 'x'\ncomponent.A.doc = '\"Go\"'\n");
    press(&mut Editor::new(game.open()), "⏎⇥⇥⇥⇥⇥⇥←←!⏎");
    assert_eq!(game.json("show A")["doc"], "\"Go!\"");
}

#[test]
fn random_keys_on_any_screen_leave_a_valid_project() {
    let keys: Vec<_> = "⏎⏎⏎⏎⇥⇥⎋⎋→←↓↓↓⌫⇟⌧ /?1234aaadreuUjjGé界,=[".chars().collect();
    for seed in 0..4 {
        let (game, mut random) = (Game::tour(), fastrand::Rng::with_seed(seed));
        let editor = &mut Editor::new(game.open());
        for _ in 0..60 {
            let burst: String = (0..6).map(|_| keys[random.usize(..keys.len())]).collect();
            press(editor, &burst);
            screen(editor, random.u16(1..30), random.u16(..12));
        }
        assert_eq!(game.open().errors().count(), 0, "seed {seed}");
    }
}

#[test]
fn replication_is_picked_and_a_rule_is_changed() {
    let game = Game::of(crate::CARDS);
    let editor = &mut Editor::new(game.open());
    assert_has(&press(editor, "/Hand⎋"), "the owner");
    assert_has(&press(editor, "⏎"), "< owner >");
    assert_has(&press(editor, "←"), "clients may see more than before");
    press(editor, "⎋/Side⎋⏎  ⏎");
    assert_has(&press(editor, "/Card⎋⏎"), "< true >");
    press(editor, " ⏎/Range⎋⏎⇥⇥⌧Her→⇥⌧5⏎");
    let schema = game.read("schema/game.toml");
    assert_has(&schema, "fields.mask = \"Mask\"\nreplicate = \"owner\"\n");
    assert_has(&schema, "\"Asset<Bonus>\" }\nreplicate = false\n");
    assert_has(&schema, "viewer = \"Heroes\"\nradius = 5\n");
}
