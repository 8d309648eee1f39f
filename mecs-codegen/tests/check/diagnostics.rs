//! Each schema in `invalid` and `warned` has a snapshot of its diagnostics.

use mecs_codegen::{Severity, Source, Style, check};

use crate::{accepted, cases, checked, rendered};

fn match_snapshots(folder: &str, severity: Severity) {
    for (name, sources) in cases(folder) {
        let checked = check(&sources);
        assert_eq!(
            checked.schema.is_some(),
            severity == Severity::Warning,
            "{name}"
        );
        assert!(!checked.diagnostics.is_empty(), "{name}");
        assert!(
            checked.diagnostics.iter().all(|d| d.severity == severity),
            "{name}"
        );
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, rendered(&checked));
        });
    }
}

#[test]
fn invalid_schemas_give_their_errors() {
    match_snapshots("invalid", Severity::Error);
}

#[test]
fn doubtful_schemas_give_their_warnings() {
    match_snapshots("warned", Severity::Warning);
}

#[test]
fn valid_schemas_are_accepted() {
    for (_, sources) in cases("valid") {
        accepted(check(&sources));
    }
}

#[test]
fn a_label_counts_characters_not_bytes() {
    let checked = checked("\r\ncomponent.A = { doc = 'ééé', fields.x = 'Opt<u7>' }");
    let label = &checked.diagnostics[0].labels[0];
    assert_eq!(
        (&*label.file, label.line, label.column, label.end_column),
        ("test.toml", 2, 46, 48)
    );
}

#[test]
fn an_error_far_along_a_line_keeps_its_place() {
    let doc = "x".repeat(5000);
    let text = rendered(&checked(&format!(
        "system.A = {{ doc = '{doc}', each = 'Nope' }}"
    )));
    assert!(
        text.contains("test.toml:1:5031") && text.len() < 300,
        "{text}"
    );
}

#[test]
fn raw_control_characters_never_reach_the_terminal() {
    let text = "[component.A] # \x1b]0;title\x07 \u{9b}2J \u{202e}\nx = 1";
    let output = rendered(&check(&[Source::new("\x1b[2J.toml", text)]));
    assert!(
        output.contains("␛[2J.toml") && output.contains("␛]0;title␇ �2J �"),
        "{output}"
    );
}

#[test]
fn colour_is_used_only_when_asked_for() {
    let checked = checked("system.A.each = 'Nope'");
    assert!(
        checked.diagnostics[0]
            .render(Style::Colored)
            .contains('\x1b')
    );
    assert!(!checked.diagnostics[0].render(Style::Plain).contains('\x1b'));
}

#[test]
fn the_examples_of_the_reference_make_one_clean_schema() {
    let page = include_str!("../../../docs/schema.md");
    let examples = page
        .split("```toml")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let checked = check(
        &examples
            .map(|text| Source::new("schema.md", text))
            .collect::<Vec<_>>(),
    );
    assert_eq!(rendered(&checked), "");
    assert_eq!(accepted(checked).constants.len(), 3);
}

#[test]
fn the_schemas_of_the_other_pages_are_accepted() {
    let example = |page: &'static str| {
        let block = page.split("```toml").nth(1).unwrap();
        Source::new("page.md", block.split("```").next().unwrap())
    };
    let saves = accepted(check(&[example(include_str!("../../../docs/saves.md"))]));
    assert_eq!(saves.removed, ["Mana", "Ghost"]);
    let networking = accepted(check(&[
        Source::new("name.toml", "schema.name = 'arena'"),
        example(include_str!("../../../docs/networking.md")),
    ]));
    assert!(networking.components.values().all(|it| it.replicate));
}
