//! What the output and the wire fingerprint do and do not depend on.

use mecs_codegen::rust::{Options, generate};
use mecs_codegen::{Source, check};

use crate::{ARENA, accepted, cases, valid};

#[test]
fn file_names_line_ends_and_declaration_order_never_change_the_output() {
    for (name, sources) in cases("valid") {
        let expected = accepted(check(&sources));
        let expected_code = generate(&expected, &Options::default());
        for seed in 0..8 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut tables: Vec<_> = sources
                .iter()
                .flat_map(|s| s.text().split("\n\n["))
                .collect();
            random.shuffle(&mut tables);
            let mut files = vec![String::new(); random.usize(1..6)];
            for table in tables {
                let bracket = if table.starts_with(['[', '#']) {
                    ""
                } else {
                    "["
                };
                let file = random.usize(..files.len());
                files[file] +=
                    &format!("{bracket}{table}\n").replace('\n', ["\n", "\r\n"][file % 2]);
            }
            let source = |text: &String| Source::new(format!("/{}.toml", random.u32(..)), text);
            let schema = accepted(check(&files.iter().map(source).collect::<Vec<_>>()));
            assert!(schema == expected, "{name}, seed {seed}");
            assert!(
                generate(&schema, &Options::default()) == expected_code,
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn the_fingerprint_of_the_sample_is_pinned() {
    let schema = accepted(check(&[Source::new("arena.toml", ARENA)]));
    insta::assert_snapshot!(format!("{:016x}", schema.fingerprint));
}

const WIRE: &str = "
    enum.Team.variants = ['Red', 'Blue']
    flags.Keys.flags = ['Up', 'Down']
    struct.Slot.fields = { team = 'Team', count = { type = 'u8', default = 1, doc = 'Many.' } }
    component.Bag = { replicate = true, fields.slots = 'List<Slot, 4>' }
    component.Secret.fields.code = 'u32'
    singleton.Score = { replicate = true, fields.points = 'i16' }
    singleton.Local.fields.seen = 'i64'
    asset.Gun.fields = { range = 'f32', fires = 'Prefab<Shot>' }
    archetype = { Shot.components = [], Shell.components = [] }
    message.Input = { to = 'server', fields.keys = 'Keys' }
    message.Boom = { to = 'clients', fields.at = 'Vec2' }
    message.Inner.fields.hops = 'u64'
";

fn fingerprint_after(from: &str, to: &str) -> u64 {
    assert!(WIRE.contains(from), "{from}");
    valid(&WIRE.replace(from, to)).fingerprint
}

#[test]
fn the_fingerprint_follows_what_crosses_the_wire() {
    for (from, to) in [
        ("'Red', 'Blue'", "'Blue', 'Red'"),
        ("'Down'", "'Down', 'Left'"),
        ("count", "amount"),
        ("'u8'", "'i8'"),
        ("Slot, 4", "Slot, 5"),
        ("Bag", "Sack"),
        ("Bag = {", "Bag = { enableable = true,"),
        (
            "component.Secret",
            "component.Secret.replicate = true\ncomponent.Secret",
        ),
        ("'i16'", "'u16'"),
        ("range", "reach"),
        ("<Shot>", "<Shell>"),
        ("'Vec2'", "'IVec2'"),
        ("Boom = {", "Boom = { delivery = 'unreliable',"),
    ] {
        assert_ne!(
            fingerprint_after(from, to),
            valid(WIRE).fingerprint,
            "{from} -> {to}"
        );
    }
    let at_rate = |rate| accepted(check(&[Source::new("", &ARENA.replace("= 60", rate))]));
    assert_ne!(at_rate("= 30").fingerprint, at_rate("= 60").fingerprint);
}

#[test]
fn the_fingerprint_ignores_what_stays_on_the_server() {
    for (from, to) in [
        ("default = 1", "default = 2"),
        ("Many.", "Few."),
        ("Secret", "Aardvark"),
        ("'i64'", "'[u8; 9]'"),
        ("hops", "jumps"),
        (
            "Bag = {",
            "Bag = { storage = 'sparse', renamed_from = 'Pouch',",
        ),
        (
            "asset.Gun",
            "system.Fill.writes = ['Bag']\nenum.Aaa.variants = ['A']\nasset.Gun",
        ),
    ] {
        assert_eq!(
            fingerprint_after(from, to),
            valid(WIRE).fingerprint,
            "{from} -> {to}"
        );
    }
}
