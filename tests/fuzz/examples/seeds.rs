//! Writes each target's first inputs to `corpus/`, and a dictionary for those that read TOML.
//! Run it in `tests/fuzz`.

use mecs_network_tests::{cheats, churn, direct::Direct, duel, field, sight};
use mecs_runtime::content::Source;
use mecs_runtime::replay::RecordOptions;
use std::error::Error;
use std::fs;

type Outcome = Result<(), Box<dyn Error>>;

const CONTENT: &str = include_str!("orders.toml");
const WORDS: &str = r#"variants fields name default type renamed_from on_despawn "despawn" "remove" "clear"
    optional [resource. [enum. receives receives_previous reads writes Added< Removed< OneOf< Opt< List<
    FixedVec2 FixedVec3 Entity grid cell key components. Tactics Track "Idle" "Flee" Move Attack Cast Guard nan inf
    owner "owner" replicate [visibility. shown viewer index radius"#;

fn main() -> Outcome {
    for (target, folder, extension) in [
        ("schema", "../../mecs-codegen/tests/valid", "toml"),
        ("schema", "../../mecs-codegen/tests/invalid", "toml"),
        ("schema", "../world/schemas/realm", "toml"),
        ("schema", "../world/schemas/sight", "toml"),
        ("schema", "../world/schemas/realm_next", "toml"),
        (
            "content",
            "../world/tests/conformance/content/invalid",
            "toml",
        ),
    ] {
        copy(target, folder, extension)?;
    }
    for target in ["bundle", "replay", "save"] {
        copy(target, "../world/tests/format-1", target)?;
        copy(target, "../world/tests/format-2", target)?;
    }
    let content = field::Content::from_sources(&[Source::new("orders.toml", CONTENT)])?;
    write("content", "orders", CONTENT.as_bytes())?;
    write("bundle", "orders", &content.to_bundle())?;
    (0..4).try_for_each(play)?;
    (0..32).try_for_each(cheat)?;

    let lines = WORDS.split_whitespace().map(|word| format!("{word:?}\n"));
    Ok(fs::write("corpus/toml.dict", lines.collect::<String>())?)
}

/// A short match of a host's edits and messages, as a replay, a save and datagrams.
fn play(seed: u8) -> Outcome {
    let (name, random) = (
        format!("churn-{seed}"),
        &mut fastrand::Rng::with_seed(seed.into()),
    );
    let (mut direct, mut datagrams) = (Direct::new(field::World::new(0)), Vec::new());
    (direct.world).record_file(format!("corpus/replay/{name}"), RecordOptions::new())?;
    for _ in 0..8 {
        (0..20).for_each(|_| churn::edit(&mut direct.world, random));
        let payloads = direct.tick();
        direct.deliver(&payloads);
        datagrams.extend(payloads.into_iter().map(|payload| payload.bytes));
    }
    direct.world.stop_recording()?;
    // These leave reactions and messages waiting.
    (0..40).for_each(|_| churn::edit(&mut direct.world, random));
    write("save", &name, &direct.world.save())?;
    let (mut secrets, mut units) = (Direct::with_secrets(sight::World::new(0)), Vec::new());
    (0..100).for_each(|_| sight::systems::edit(&mut secrets.world, &mut units, random));
    write(
        "replica",
        &format!("secrets-{seed}"),
        &secrets.tick()[0].bytes,
    )?;
    write("replica", &name, &datagrams.join(&[0xff; 2][..]))?;
    write(
        "replica",
        &format!("script-{seed}"),
        &[&[0, seed][..], &[4; 64]].concat(),
    )
}

/// A player who holds some buttons: the payloads of that client, and the bases of its server.
fn cheat(buttons: u8) -> Outcome {
    use duel::{Buttons, Controls, Vec2};
    let held = Buttons::from_bits_truncate(buttons);
    let controls = Controls::new(Vec2::X, Vec2::Y, held);
    let payloads = (0..8).map(|frame| {
        let mut payload = cheats::samples(2 * frame, 99_999, controls, 2);
        // One of these is the number of columns that asks for bases.
        payload[0] = buttons;
        payload
    });
    let steps = (1..12).map(|tick| {
        let mut snapshot = cheats::snapshot();
        snapshot[8] = tick;
        [vec![buttons, 1, 1 + buttons % 3], snapshot].concat()
    });
    let name = format!("buttons-{buttons}");
    write("held", &name, &Vec::from_iter(payloads).join(&b"--"[..]))?;
    write("base", &name, &Vec::from_iter(steps).join(&b"--"[..]))
}

fn copy(target: &str, folder: &str, extension: &str) -> Outcome {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == extension) {
            let name = path.to_string_lossy().replace(['/', '\\'], "-");
            write(
                target,
                name.trim_start_matches(['.', '-']),
                &fs::read(path)?,
            )?;
        }
    }
    Ok(())
}

fn write(target: &str, name: &str, bytes: &[u8]) -> Outcome {
    fs::create_dir_all(format!("corpus/{target}"))?;
    Ok(fs::write(format!("corpus/{target}/{name}"), bytes)?)
}
