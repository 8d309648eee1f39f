//! `mecs diff` agrees with what loading a file and joining a server really do.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::process::Command;

use bumpalo::Bump;
use mecs_cli::diff::changes;
use mecs_cli::edit::{Action, Edit};
use mecs_cli::language::Kind;
use mecs_codegen::{Source, model};
use mecs_runtime::delta::Leader;
use mecs_runtime::reflect::{ComponentId, SchemaInfo, Types};
use mecs_runtime::replay::RecordOptions;
use mecs_runtime::save::LoadError;
use mecs_runtime::{Content, Schema, Simulation, World};

use crate::{Game, PREDICTED, REALM, TOUR, assert_has, open, repository};

/// Lets the runtime load files with whichever schema was chosen last.
struct Chosen;

thread_local!(static CHOSEN: Cell<Option<&'static SchemaInfo<'static>>> = const { Cell::new(None) });

#[allow(unsafe_code)]
// SAFETY: no Rust type belongs to this schema, so its values are only ever bytes.
unsafe impl Schema for Chosen {
    const INFO: &'static SchemaInfo<'static> = &SchemaInfo::new("", 1, 0, Types::new(&[]));

    fn info() -> &'static SchemaInfo<'static> {
        CHOSEN.get().unwrap()
    }
}

/// It ticks only while the schema has no systems.
impl Simulation for Chosen {
    const DRIVERS: &'static [mecs_runtime::__private::Driver] = &[];
}

#[derive(Clone, Copy)]
struct Version(&'static model::Schema, &'static SchemaInfo<'static>);

impl Version {
    fn of(schema: model::Schema) -> Self {
        let (schema, arena): (_, &Bump) =
            (&*Box::leak(Box::new(schema)), Box::leak(Box::default()));
        Self(schema, arena.alloc(schema.tables(arena)))
    }

    fn choose(self) {
        CHOSEN.set(Some(self.1));
    }
}

fn refused<T>(outcome: Result<T, LoadError>) -> BTreeSet<String> {
    match outcome {
        Ok(_) => BTreeSet::new(),
        Err(LoadError::WouldLose(losses)) => losses.into_iter().map(|it| it.subject).collect(),
        Err(other) => panic!("{other}"),
    }
}

fn foretold(old: &model::Schema, new: &model::Schema) -> BTreeSet<String> {
    let losses = changes(old, new).into_iter().filter(|it| it.breaks_saves);
    losses.map(|it| it.name).collect()
}

#[test]
fn a_real_save_is_refused_for_exactly_what_was_foretold() {
    let save = include_bytes!("../../../tests/world/tests/format-1/ledger.save");
    let read = |name| {
        open(&repository().join("tests/world/schemas").join(name))
            .schema
            .unwrap()
    };
    let (old, lossy) = (read("ledger"), Version::of(read("ledger_lossy")));
    lossy.choose();
    let losses = refused(World::<Chosen>::load(save));
    assert_eq!((losses.len(), losses), (26, foretold(&old, lossy.0)));
}

#[test]
fn resources_and_reactions_are_refused_for_exactly_what_was_foretold() {
    let save = include_bytes!("../../../tests/world/tests/format-2/realm.save");
    let old = Game::of(REALM).open().schema.unwrap();
    let cases: &[(&[&str], &[&str])] = &[
        (&["remove message Cheer --references"], &[]),
        (&["rename resource Ledger Books"], &[]),
        (&["remove resource Ledger --references"], &["Ledger"]),
        (&["remove resource Ledger --references --allow-loss"], &[]),
        (
            &[
                "remove resource Ledger --references",
                "add singleton Ledger fields.a=u8",
            ],
            &["Ledger"],
        ),
        (&["rename component Burning Aflame"], &[]),
        (&["remove system Observe", "remove system Scar"], &[]),
        (&["remove component Burning --references --allow-loss"], &[]),
        (
            &[
                "set field Parent.entity on_despawn=clear",
                "set archetype Thing --unset optional",
            ],
            &[],
        ),
        (&["remove message Ping --references"], &["Ping"]),
        (&["remove field Burning.heat --allow-loss"], &[]),
    ];
    for &(edits, expected) in cases {
        let game = Game::of(REALM);
        edits.iter().for_each(|line| _ = game.ok(line));
        let new = Version::of(game.open().schema.unwrap());
        new.choose();
        let losses = refused(World::<Chosen>::load(save));
        assert_eq!(losses, foretold(&old, new.0), "{edits:?}");
        assert_eq!(Vec::from_iter(losses), expected, "{edits:?}");
    }
}

#[test]
fn a_save_has_the_engines_declarations_but_shows_none() {
    let game = Game::of(PREDICTED);
    Version::of(game.open().schema.unwrap()).choose();
    let save = World::<Chosen>::new(1).save();
    assert_has(&String::from_utf8_lossy(&save), "Origin<Entity>");
    game.write("a.save", save);
    let shown = game.ok("inspect a.save --all");
    assert!(
        shown.contains("Controls") && !shown.contains('<'),
        "{shown}"
    );
    game.refuses(
        "inspect a.save --with Origin<Entity>",
        2,
        "has no component",
    );
}

#[test]
fn a_held_input_is_recorded_under_its_own_name_and_goes_with_its_key() {
    let game = Game::of(
        "schema = { name = 'x', owner = 'Owner.player' }
        component.Owner.fields.player = 'PlayerId'
        component.Keys = { input = true, history = 4, fields.bits = 'u8' }",
    );
    let old = Version::of(game.open().schema.unwrap());
    old.choose();
    let mut world = World::<Chosen>::new(1);
    world
        .record_file(game.path("a.replay"), RecordOptions::new())
        .unwrap();
    let player = world.join();
    for bits in 1..=3 {
        assert!(
            Leader::new(&mut world)
                .set_input(player, ComponentId(0), &[bits])
                .unwrap()
        );
        assert!(world.set_viewpoint(player, 0.5));
        world.tick();
    }
    world.stop_recording().unwrap();
    let inputs = &game.json("inspect a.replay")["replay"]["inputs"];
    assert_eq!(*inputs, serde_json::json!({ "Keys": 3 }));

    let save = world.save();
    game.ok("set component Keys --unset input --unset history");
    let new = Version::of(game.open().schema.unwrap());
    new.choose();
    let losses = [
        refused(World::<Chosen>::load(&save)),
        foretold(old.0, new.0),
    ];
    assert_eq!(losses, [BTreeSet::new(), BTreeSet::new()]);
}

#[test]
fn a_removed_schedule_takes_its_kept_messages_with_it() {
    let schema = |more: &str| {
        let text = format!("schema.name = 'x'\nmessage.Echo.to = 'systems'\n{more}");
        let checked = mecs_codegen::check(&[Source::new("", &text)]);
        (checked.schema).unwrap_or_else(|| panic!("{}", checked.diagnostics[0]))
    };
    let old = schema(
        "system.Hear = { schedule = 'night', sends = ['Echo'], receives_previous = ['Echo'] }",
    );
    assert_eq!(
        Vec::from_iter(foretold(&old, &schema(""))),
        ["Echo", "night"]
    );
    assert_eq!(
        foretold(&old, &schema("schema.removed = ['night']")),
        BTreeSet::new()
    );
}

/// Each with the values that are hardest to fit into another type.
const TYPES: &str = "
    bool: true | u8: 255 | u16: 65535 | u32: 4294967295 | u64: 18446744073709551615
    Tick: 18446744073709551615 | i8: -128 | i16: -32767 | i32: -2147483647
    i64: -9223372036854775807 | f32: 0.1/1e30 | f64: 0.1 | Fixed: -32767.99998
    Vec2: [0.1, 0.1] | Vec3: [0.1, 0.1, 0.1] | Vec4: [0.1, 0.1, 0.1, 0.1] | Quat: [0, 0, 0, 1]
    IVec2: [2147483647, 1] | IVec3: [2147483647, 1, 1] | Entity: 'none' | PlayerId: 'none'
    FixedVec2: [-32767.99998, -32767.99998] | FixedVec3: [-32767.99998, 1, -32767.99998]
    Data: { X.a = 255 }/'Y' | Wider: { X = { a = 65535, b = 1 } }/{ Y.c = 1 } | Shed: 'X'/'Y'
    Shifted: { W.c = 65535 }/'Y' | Opt<Data>: 'none'/{ X.a = 255 }/'Y' | Nested: { X.a.X.a = 255 }/{ X.a = 'Y' }/'Y'
    Str<2>: 'ab' | Str<4>: 'abcd' | Asset<Box>: '' | Asset<Other>: '' | Prefab<A>: '' | Prefab<B>: ''
    Two: 'X'/'Y' | Three: 'X'/'Y'/'Z' | Merged: 'W' | Dropped: 'X' | Bits: ['X', 'Y'] | Bit: ['X']
    Small: { a = 255 } | Large: { a = 65535, b = 1 } | Moved: { c = 65535 }
    Opt<u8>: 255/'none' | Opt<u16>: 65535/'none' | Opt<Small>: { a = 255 }/'none'
    Opt<Entity>: 'none'/['none'] | List<Asset<Box>, 2>: []/['', '']
    [u8; 1]: 255 | [u8; 3]: 255 | [[u8; 3]; 1]: 255
    List<u8, 1>: []/[255] | List<u16, 3>: []/[65535, 1, 1] | List<Large, 1>: []/[{ a = 65535 }]";

const DECLARED: &str = "
    schema.name = 'x'
    archetype = { A.components = [], B.components = [] }
    asset.Other.fields.a = 'u8'
    enum.Two.variants = ['Y', 'X']
    enum.Three.variants = ['X', 'Y', 'Z']
    enum.Merged.variants = [{ name = 'W', renamed_from = ['X', 'Y'] }]
    enum.Dropped = { variants = ['X'], removed = ['Y'] }
    enum.Data.variants = [{ name = 'X', fields.a = 'u8' }, 'Y']
    enum.Wider.variants = [{ name = 'Y', fields.c = 'u8' }, { name = 'X', fields = { b = 'u8', a = 'u16' } }]
    enum.Shed.variants = [{ name = 'X', removed = ['a'] }, 'Y']
    enum.Shifted.variants = ['Y', { name = 'W', renamed_from = 'X', fields.c = { type = 'u16', renamed_from = 'a' } }]
    enum.Nested.variants = [{ name = 'X', fields.a = 'Data' }, 'Y']
    flags = { Bits.flags = ['X', 'Y'], Bit.flags = ['X'] }
    struct.Small.fields.a = 'u8'
    struct.Large.fields = { b = 'u8', a = 'u16' }
    struct.Moved = { fields.c = { type = 'u16', renamed_from = 'a' }, removed = ['b'] }";

#[test]
fn a_change_of_type_loses_data_exactly_when_some_value_is_refused() {
    let entries = TYPES
        .split(['|', '\n'])
        .filter_map(|it| it.trim().split_once(": "));
    let versions = entries.map(|(ty, values)| {
        let text = format!("{DECLARED}\nasset.Box.fields.it = '{ty}'");
        let checked = mecs_codegen::check(&[Source::new("", &text)]);
        let version = Version::of(
            checked
                .schema
                .unwrap_or_else(|| panic!("{}", checked.diagnostics[0])),
        );
        let records = values
            .split('/')
            .zip(0..)
            .map(|(it, n)| format!("asset.Box.r{n}.it = {it}\n"));
        version.choose();
        let content =
            Content::<Chosen>::from_sources(&[Source::new("", &records.collect::<String>())]);
        (ty, version, content.unwrap().to_bundle())
    });
    let versions: Vec<_> = versions.collect();
    assert_eq!(versions.len(), 55);
    for (from, old, bundle) in &versions {
        for (to, new, _) in &versions {
            new.choose();
            let loads = refused(Content::<Chosen>::from_bundle(bundle)).is_empty();
            assert_eq!(foretold(old.0, new.0).is_empty(), loads, "{from} to {to}");
        }
    }
}

#[test]
fn a_changed_variant_is_refused_for_exactly_what_was_foretold() {
    let versions = [
        ("'X'", "'X'"),
        ("{ name = 'X', removed = ['a'] }", "'X'"),
        ("{ name = 'X', fields.a = 'u8' }", "{ X.a = 255 }"),
        (
            "{ name = 'X', fields = { b = 'u8', a = 'u16' } }",
            "{ X.a = 65535 }",
        ),
        (
            "{ name = 'X', fields.c = { type = 'u8', renamed_from = 'a' } }",
            "{ X.c = 255 }",
        ),
        (
            "{ name = 'W', renamed_from = 'X', fields.a = 'u8' }",
            "{ W.a = 255 }",
        ),
    ];
    let versions = versions.map(|(variant, value)| {
        let text =
            format!("schema.name = 'x'\nasset.Box.fields.it = 'E'\nenum.E.variants = [{variant}]");
        let version = Version::of(
            mecs_codegen::check(&[Source::new("", &text)])
                .schema
                .unwrap(),
        );
        version.choose();
        let record = Source::new("", &format!("asset.Box.r.it = {value}"));
        (
            variant,
            version,
            Content::<Chosen>::from_sources(&[record])
                .unwrap()
                .to_bundle(),
        )
    });
    for (from, old, bundle) in &versions {
        for (to, new, _) in &versions {
            new.choose();
            // A forgotten former name matters only to files that are older than this one.
            let changes = changes(old.0, new.0).into_iter();
            let losses = changes.filter(|it| it.breaks_saves && !it.change.contains("former name"));
            let losses = BTreeSet::from_iter(losses.map(|it| it.name));
            assert_eq!(
                losses,
                refused(Content::<Chosen>::from_bundle(bundle)),
                "{from} to {to}"
            );
        }
    }
}

#[test]
fn none_migrates_to_no_item_and_back() {
    let bundle = |ty: &str, value: &str| {
        let text = format!("{DECLARED}\nasset.Box.fields.it = {ty}");
        Version::of(
            mecs_codegen::check(&[Source::new("", &text)])
                .schema
                .unwrap(),
        )
        .choose();
        let text = format!("asset.Box.r.it = {value}\nprefab.p.archetype = 'A'");
        let content = Content::<Chosen>::from_sources(&[Source::new("", &text)]);
        content.unwrap().to_bundle()
    };
    let pairs = [
        [("'Entity'", "'none'"), ("'Opt<Entity>'", "'none'")],
        [("'PlayerId'", "'none'"), ("'List<PlayerId, 2>'", "[]")],
        [
            ("{ type = 'Asset<Box>', default = 'r' }", "''"),
            ("'Opt<Asset<Box>>'", "[]"),
        ],
        [("'Asset<Box>'", "'r'"), ("'Opt<Asset<Box>>'", "'r'")],
        [
            ("'[Prefab<A>; 2]'", "['', 'p']"),
            ("'[Opt<Prefab<A>>; 2]'", "[[], 'p']"),
        ],
        [("'u8'", "0"), ("'Opt<u8>'", "0")],
    ];
    for [from, to] in pairs.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
        let (old, expected) = (bundle(from.0, from.1), bundle(to.0, to.1));
        let migrated = Content::<Chosen>::from_bundle(&old).unwrap();
        assert!(migrated.to_bundle() == expected, "{from:?} to {to:?}");
    }
}

#[test]
fn some_change_breaks_the_wire_exactly_when_the_fingerprint_differs() {
    let mut pool = Vec::new();
    let mut add = |kind, names: &str, settings: &str| {
        for name in names.split(' ') {
            let sets = settings
                .split(' ')
                .map(|it| Action::Set(vec![it.parse().unwrap()]));
            let remove = Action::Remove {
                with_references: true,
                allow_loss: false,
            };
            let actions = sets.chain([
                remove,
                Action::Rename(format!("{}2", name.replace('.', ""))),
            ]);
            pool.extend(actions.map(|action| Edit {
                kind,
                name: name.into(),
                action,
            }));
        }
    };
    let fields = "fields.x=u8 fields.y=Slot fields.z=Opt<Team> fields.w=Prefab<Unit> doc=a";
    let component = format!(
        "replicate=true replicate=false enableable=true storage=sparse {fields} \
         input=true input=false history=4 history=8 teleport=2"
    );
    add(Kind::Component, "Position Member Bag Hidden", &component);
    add(
        Kind::Singleton,
        "Score Crowd",
        &format!("replicate=true replicate=false {fields}"),
    );
    add(
        Kind::Message,
        "Steer Stepped",
        &format!("to=systems to=clients delivery=reliable {fields}"),
    );
    add(Kind::Struct, "Slot", "fields.x=u8 fields=count:u8,item:u16");
    add(Kind::Asset, "Weapon", fields);
    add(Kind::Enum, "Team", "variants+=Green variants=Blue,Red");
    add(
        Kind::Variant,
        "Team.Red Team.Blue",
        "fields.x=u8 fields.x=FixedVec2 fields.y=Slot fields={}",
    );
    add(Kind::Flags, "Buttons", "flags+=Duck flags=Jump,Fire");
    add(
        Kind::Field,
        "Slot.count Score.points Crowd.count Steer.hurry",
        "type=i64 default=1",
    );
    add(Kind::Const, "SLOTS", "value=4");
    add(Kind::Archetype, "Unit", "components+=Bag");
    add(Kind::Schema, "schema", "tick_rate=5 name=other");

    let start = Game::of(TOUR);
    start.ok("add component Owner fields.player=PlayerId");
    start.ok("set schema owner=Owner.player");
    let start = start.open();
    let mut verdicts = [0, 0];
    for seed in 0..80 {
        let (mut random, mut project) = (fastrand::Rng::with_seed(seed), start.clone());
        for _ in 0..6 {
            let Ok(plan) = pool[random.usize(..pool.len())].plan(&project) else {
                continue;
            };
            for before in [&start, &project] {
                let [old, new] = [before, &plan.after].map(|it| it.schema.as_ref().unwrap());
                let (differs, changes) = (old.fingerprint != new.fingerprint, changes(old, new));
                assert_eq!(
                    changes.iter().any(|it| it.breaks_wire),
                    differs,
                    "seed {seed}: {changes:#?}"
                );
                verdicts[usize::from(differs)] += 1;
            }
            project = plan.after;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 120), "{verdicts:?}");
}

#[test]
fn the_exit_code_follows_the_classes_that_are_allowed() {
    let game = Game::of(TOUR);
    game.write("old/game.toml", TOUR);
    game.ok("set field Crowd.count type=u64");
    assert_has(
        &game.ok("diff old"),
        "safe  field `Crowd.count` was `u32`, and is `u64`\n1 change",
    );
    game.ok("set field Score.points type=u8");
    let lines = [
        "diff old schema",
        "diff old --allow wire",
        "diff old --allow wire,saves",
    ];
    assert_eq!(lines.map(|line| game.run(line).code), [1, 1, 0]);
    assert_eq!(game.json("diff old")["changes"][1]["breaks_saves"], true);
    game.write("old/bad.toml", "[");
    game.refuses("diff old", 2, "has errors");
}

#[test]
fn revisions_are_read_from_git() {
    let game = Game::of(TOUR);
    game.write("schema/.hidden.toml", "[");
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        // A hook that runs the tests sets these to its own repository.
        git.env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE");
        git.args(line.split(' '))
            .current_dir(game.path(""))
            .output()
    };
    if git("init").is_err() {
        return game.refuses("diff HEAD", 2, "cannot run git");
    }
    for edit in [
        "check",
        "add component Mana replicate=true --file more/é.TOML",
    ] {
        game.ok(edit);
        assert!(
            git("add -A").unwrap().status.success() && git("commit -m x").unwrap().status.success()
        );
    }
    assert_has(
        &game.run("diff HEAD~ HEAD").out,
        "wire  component `Mana` is new\n1 change",
    );
    assert_has(&game.ok("diff HEAD"), "0 changes");
    game.ok("add record Weapon.pike");
    assert!(
        git("add -A").unwrap().status.success() && git("commit -m x").unwrap().status.success()
    );
    game.ok("rename record Weapon.pike lance");
    assert_has(
        &game.ok("diff HEAD"),
        "record `Weapon.lance` was called `pike`\n1 change",
    );
    game.refuses("diff absent", 2, "neither a folder nor a git revision");
}
