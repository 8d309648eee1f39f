//! Inputs, history and predicted systems in the tables, the fingerprint and the generated code.

use bumpalo::Bump;
use mecs_codegen::model::Schema;
use mecs_codegen::{Source, check, csharp, rust};
use mecs_model::reflect::{SchemaInfo, TypeId, is_derived};
use mecs_model::wire::listing;

use crate::{accepted, rendered};

const PREDICTED: &str = include_str!("../valid/predicted.toml");

/// The sample with some texts replaced.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> Schema {
    let text = edits.iter().fold(PREDICTED.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    });
    let checked = check(&[Source::new("test.toml", &text)]);
    assert_eq!(rendered(&checked), "");
    accepted(checked)
}

const NO_PREDICT: (&str, &str) = ("predict = true", "");
const NO_HISTORY: (&str, &str) = ("history = ", "# ");

fn derived_types(info: &SchemaInfo<'_>) -> Vec<String> {
    let describe = |ty: TypeId| {
        let fields = info[ty].fields().iter();
        let fields =
            fields.map(|it| format!(" {}@{}:{}", it.name, it.offset, info[it.type_id].name));
        format!(
            "{}{:?}{}",
            info[ty].name,
            info[ty].renamed_from,
            String::from_iter(fields)
        )
    };
    let messages = info.messages.iter().map(|it| it.ty);
    let types = messages.chain(info.components.iter().map(|it| it.ty));
    types
        .filter(|&ty| is_derived(info[ty].name))
        .map(describe)
        .collect()
}

#[test]
fn the_tables_have_what_the_keys_ask_for() {
    let arena = Bump::new();
    let info = edited(&[]).tables(&arena);
    assert_eq!(
        derived_types(&info),
        [
            "Input<Aim>[] player@0:PlayerId age@4:u32 value@8:Aim",
            "Input<Controls>[\"Input<Pad>\"] player@0:PlayerId age@4:u32 value@8:Controls",
            "Past<Pose>[] entity@0:Entity from@8:Tick until@16:Tick value@24:Pose",
            "Past<Position>[\"Past<Place>\"] entity@0:Entity from@8:Tick until@16:Tick value@24:Position",
            "Viewpoint<PlayerId>[] player@0:PlayerId age@4:u32 value@8:u32",
            "Origin<Entity>[] source@0:u64 tick@8:Tick",
        ]
    );
    let component = |name| info.components.iter().find(|it| it.name == name).unwrap();
    let (controls, position) = (component("Controls"), component("Position"));
    assert_eq!(info[controls.input.unwrap()].name, "Input<Controls>");
    assert!(!controls.replicate);
    let history = position.history.unwrap();
    assert_eq!(
        (history.ticks, info[history.message].name, position.teleport),
        (32, "Past<Position>", Some(4.5))
    );
    assert_eq!(info[info.viewpoint.unwrap()].name, "Viewpoint<PlayerId>");
    let origin = info[info.origin.unwrap()];
    assert_eq!((origin.name, origin.replicate), ("Origin<Entity>", false));
    let predicted = info.systems.iter().filter(|it| it.predict);
    assert!(predicted.map(|it| it.name).eq(["Shoot", "Walk"]));
}

#[test]
fn nothing_is_derived_unless_a_key_asks_for_it() {
    let arena = Bump::new();
    let info = edited(&[("spawns = ", "# ")]).tables(&arena);
    assert!(info.predicts() && info.origin.is_none());
    let info = edited(&[NO_PREDICT, NO_HISTORY, ("input = true", "input = false")]).tables(&arena);
    assert_eq!(derived_types(&info), [""; 0]);
}

#[test]
fn the_fingerprint_and_the_listing_count_inputs_and_having_a_history() {
    let wire = |edits: &[(&str, &str)]| {
        let schema = edited(edits);
        (schema.fingerprint, listing(&schema.tables(&Bump::new())))
    };
    let before = wire(&[]);
    assert_eq!(before.1["`Controls`"], "a held input {walk, buttons}");
    assert_eq!(
        before.1["`Aim`"],
        "a replicated component and a held input {angle}"
    );
    for edit in [
        NO_PREDICT,
        ("REWIND = 32", "REWIND = 8"),
        ("teleport = ", "# "),
        ("history = 1024", ""),
    ] {
        assert_eq!(wire(&[edit]), before, "{edit:?}");
    }
    for edit in [
        NO_HISTORY,
        ("\"Dash\"", "\"Duck\""),
        ("walk = \"Vec2\"", "walk = \"Vec3\""),
        ("input = true\nreplicate = true", "replicate = true"),
        ("input = true\nreplicate = true", "input = true"),
    ] {
        let after = wire(&[edit]);
        assert!(after.0 != before.0 && after.1 != before.1, "{edit:?}");
    }
}

#[test]
fn inputs_may_fill_their_limit() {
    let schema = edited(&[("angle = \"f64\"", "angle = \"[u8; 244]\"")]);
    let inputs = schema.components.values().filter(|it| it.input.is_some());
    let bytes: u32 = inputs.map(|it| schema[schema[it.record].ty].size).sum();
    assert_eq!(bytes, mecs_codegen::limits::INPUT_BYTES);
}

#[test]
fn only_a_build_with_predicted_systems_hands_them_to_clients() {
    let has_drivers = |edits: &[(&str, &str)], options| {
        rust::generate(&edited(edits), &options).contains("predicted by")
    };
    assert!(has_drivers(&[], rust::Options::default()));
    assert!(!has_drivers(&[], rust::Options::types_only()));
    assert!(!has_drivers(&[NO_PREDICT], rust::Options::default()));
}

#[test]
fn what_is_derived_has_no_type_in_rust_or_csharp() {
    let schemas = [
        edited(&[]),
        edited(&[NO_PREDICT, NO_HISTORY, ("input = true", "")]),
    ];
    let [with, without] = schemas.map(|schema| {
        let code = rust::generate(&schema, &rust::Options::default())
            + &csharp::generate(&schema, &csharp::Options::default());
        let types = code.lines().filter_map(|line| line.split_once(" struct "));
        Vec::from_iter(types.filter_map(|it| it.1.split(' ').next().map(str::to_owned)))
    });
    assert_eq!(with, without);
    assert_eq!(with.iter().filter(|it| *it == "Controls").count(), 2);
}
