//! The C# back end. `.ci/dotnet` compiles and runs what these snapshots show.

use mecs_codegen::csharp::{Options, generate};
use mecs_codegen::{Source, check};

use super::{accepted, cases, valid};

#[test]
fn hostile_names_and_docs_have_their_snapshots() {
    let hostile = |(name, _): &(String, _)| name.starts_with("hostile") || name == "later_names";
    for (name, sources) in cases("valid").into_iter().filter(hostile) {
        let code = generate(&accepted(check(&sources)), &Options::default());
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}.cs"), code);
        });
    }
}

fn namespace(schema_name: &str, options: &Options) -> String {
    let header = format!("schema.name = '{schema_name}'");
    let code = generate(&accepted(check(&[Source::new("a.toml", &header)])), options);
    let found = code
        .lines()
        .find_map(|line| line.strip_prefix("namespace "));
    found.unwrap().to_owned()
}

#[test]
fn every_schema_name_gives_a_namespace_of_its_own() {
    for (name, expected) in [
        ("space-race_2", "SpaceRace2"),
        ("class", "Class"),
        ("2048", "Game2048"),
        ("_", "Game"),
        ("mecs", "MecsGame"),
    ] {
        assert_eq!(namespace(name, &Options::default()), expected);
    }
}

#[test]
fn a_chosen_namespace_is_escaped_or_refused() {
    let options = Options::with_namespace("Studio.event").unwrap();
    assert_eq!(namespace("a", &options), "Studio.@event");
    let long = "a".repeat(101);
    for bad in ["", "A..B", "1st", "A { }", "é", "__arglist", "Mecs", &long] {
        let error = Options::with_namespace(bad).unwrap_err().to_string();
        assert!(error.contains("cannot be the C# namespace"), "{error}");
    }
}

#[test]
fn an_input_has_one_number_whether_or_not_it_is_replicated() {
    let text = "schema = { name = 'a', owner = 'Owner.player' }
        component.Owner.fields.player = 'PlayerId'
        component.Aim = { input = true, fields.angle = 'f32' }
        component.Keys = { input = true, replicate = true, fields.down = 'u8' }
        message.Shot.to = 'clients'";
    let schema = accepted(check(&[Source::new("a.toml", text)]));
    let code = generate(&schema, &Options::default());
    for (head, number) in [
        (
            "Keys : Mecs::IComponent<Schema>, Mecs::IInput<Schema>, System",
            0,
        ),
        ("Shot : Mecs::IToClients<Schema>, System", 2),
        ("Aim : Mecs::IInput<Schema>, System", 3),
    ] {
        let (_, body) = code.split_once(head).expect(head);
        let (_, found) = body.split_once("IWire.Number => ").unwrap();
        assert!(found.starts_with(&format!("{number};")), "{head}");
    }
}

#[test]
fn what_stays_on_the_server_changes_no_number() {
    let numbers = |extra: &str| {
        let wire = "component.M.replicate = true\nmessage.N.to = 'clients'";
        let code = generate(&valid(&format!("{wire}\n{extra}")), &Options::default());
        let lines = code.lines().filter(|line| line.contains("IWire.Number"));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(numbers("").len(), 2);
    assert_eq!(numbers("[component.A]\n[message.B]"), numbers(""));
}
