//! Times the inspector on Skirmish, and leaves the files that it used in a folder.
//!
//! ```sh
//! bench-inspector FOLDER          # the figures
//! bench-inspector --serve FILE    # the page, for `web/tests/inspector/measure.js`
//! ```

use anyhow::{Result, bail};
use game_example::schema::{Content, Health, Position, Schema, Setup, Unit, Vec2, World};
use game_example::{bot, new_match};
use mecs_inspector::Inspector;
use mecs_net::{Host, Match};
use mecs_runtime::replay::{RecordOptions, Tap};
use mecs_runtime::save::LoadOptions;
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};

const TEN_MINUTES: u64 = 36_000;
const CROWD: u32 = 1_000_000;

fn main() -> Result<()> {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [flag, files @ ..] if flag == "--serve" => Ok(mecs_inspector::run::<Schema>(files)?),
        [folder] => {
            std::fs::create_dir_all(folder)?;
            replay(&Path::new(folder).join("match.replay"))?;
            crowd(&Path::new(folder).join("crowd.save"))?;
            server()
        }
        _ => bail!("name a folder for the files, or `--serve` and a file"),
    }
}

/// Four bots, in a match that is too long for any of them to win on points.
fn skirmish(units: u32) -> Result<World> {
    let content = concat!(env!("CARGO_MANIFEST_DIR"), "/../../game-example/content");
    let mut world = new_match(1, Setup::new(4, units), Content::from_folder(content)?)?;
    world.singleton_mut::<game_example::schema::Length>().factor = 100;
    bot::join_all(&mut world);
    Ok(world)
}

fn open(path: &Path) -> Result<Inspector> {
    Ok(Inspector::open(path, &LoadOptions::<Schema>::new())?)
}

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let began = Instant::now();
    let result = work()?;
    let time = began.elapsed();
    drop(result);
    Ok(time.as_secs_f64() * 1000.0)
}

fn report(what: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("{what:<58} median {median:>8.2} ms, worst {worst:>8.2} ms");
}

/// All that the page asks to draw its first view at a tick.
fn screen(inspector: &Inspector, tick: Option<u64>) -> Result<()> {
    for question in [
        json!({ "ask": "census", "tick": tick }),
        json!({ "ask": "entities", "tick": tick, "limit": 128 }),
        json!({ "ask": "entity", "tick": tick }),
    ] {
        std::hint::black_box(inspector.ask(question)?.to_string());
    }
    Ok(())
}

fn replay(path: &Path) -> Result<()> {
    let mut world = skirmish(48)?;
    world.record_file(path, RecordOptions::new())?;
    for _ in 0..TEN_MINUTES {
        bot::play_all(&mut world);
        world.tick();
    }
    world.stop_recording()?;
    let standing = world.singleton::<game_example::schema::Standing>();
    println!(
        "the match ends with {} entities, {:?} since tick {}",
        world.entity_count(),
        standing.phase,
        standing.since
    );

    // Each of these is a whole interval after its keyframe, and the pass has yet to get there.
    let cold = (3..=10).map(|minute| {
        let inspector = open(path)?;
        milliseconds(|| screen(&inspector, Some(3600 * minute)))
    });
    report(
        "the longest seek, just after opening",
        cold.collect::<Result<_>>()?,
    );

    let inspector = open(path)?;
    let pass = milliseconds(|| {
        while inspector.ask(json!({ "ask": "status" }))?["checked"] != TEN_MINUTES {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    })?;
    report("the pass that checks it and leaves checkpoints", vec![pass]);
    let warm =
        (1..=200).map(|it| milliseconds(|| screen(&inspector, Some(it * 22_247 % TEN_MINUTES))));
    report("a seek, after that pass", warm.collect::<Result<_>>()?);
    let plot = json!({ "ask": "plot", "from": 0, "to": TEN_MINUTES, "series": [[null, "Treasury.gold[0]"]] });
    report(
        "a plot of every tick",
        vec![milliseconds(|| Ok(inspector.ask(plot)?))?],
    );
    Ok(())
}

fn crowd(path: &Path) -> Result<()> {
    let mut world = skirmish(0)?;
    for number in 0..CROWD {
        let (angle, radius) = (number as f32 * 0.618, (number % 9973) as f32);
        world.spawn(Unit {
            position: Position::new(Vec2::from_angle(angle + radius / 2000.0) * radius),
            health: Health::new((number * 31 % 100) as u16, 100),
            ..Default::default()
        });
    }
    world.save_file(path)?;
    println!(
        "the save has {} MB",
        std::fs::metadata(path)?.len() / 1_000_000
    );
    let pauses = (0..3).map(|_| {
        let began = Instant::now();
        let tap = Tap::open(&mut world, RecordOptions::new())?;
        let pause = began.elapsed();
        tap.close(&mut world);
        Ok(pause.as_secs_f64() * 1000.0)
    });
    report(
        "a server's pause for a keyframe of it",
        pauses.collect::<Result<_>>()?,
    );
    drop(world);

    let first_screen = |open: &dyn Fn() -> Result<Inspector>| -> Result<Vec<f64>> {
        let once = || {
            let inspector = open()?;
            inspector.ask(json!({ "ask": "schema" }))?;
            screen(&inspector, None).map(|()| inspector)
        };
        (0..3).map(|_| milliseconds(once)).collect()
    };
    report(
        "the first screen of the save, from the file alone",
        first_screen(&|| Ok(Inspector::read(path)?))?,
    );
    report(
        "the first screen of the save, with the game",
        first_screen(&|| open(path))?,
    );
    let inspector = Inspector::read(path)?;
    for (what, mut question) in [
        (
            "a search by value in it",
            json!({ "search": "Health.current < 50" }),
        ),
        ("a search by word", json!({ "search": "archer" })),
        ("a sort", json!({ "sort": "Health.current" })),
        (
            "a scroll",
            json!({ "sort": "Health.current", "offset": 900_000 }),
        ),
    ] {
        (question["ask"], question["limit"]) = (json!("entities"), json!(128));
        report(what, vec![milliseconds(|| Ok(inspector.ask(question)?))?]);
    }
    Ok(())
}

fn server() -> Result<()> {
    // Two equal worlds tick in turns, and one is tapped as the inspector taps it.
    let mut worlds = [skirmish(2000)?, skirmish(2000)?];
    let tap = Tap::open(&mut worlds[1], RecordOptions::new().hash_interval(60))?;
    let mut times = [Duration::ZERO; 2];
    for tick in 0..1200 {
        for side in [tick % 2, 1 - tick % 2] {
            bot::play_all(&mut worlds[side]);
            let began = Instant::now();
            worlds[side].tick();
            times[side] += began.elapsed();
        }
        tap.take();
    }
    let [plain, tapped] = times.map(|it| it.as_secs_f64() * 1e6 / 1200.0);
    println!("a tick of 2,000 units takes {plain:.0} µs, and {tapped:.0} µs while it is inspected");

    let game = Match::from(skirmish(2000)?).after_tick(|game| bot::play_all(game.world_mut()));
    let (_host, game) = Host::local(game)?;
    let (inspector, began) = (Inspector::of_match(game.clone()), Instant::now());
    let (before, mut count) = (game.with(|it| it.statistics()), 0);
    while began.elapsed() < Duration::from_secs(5) {
        let asks = ["systems", "entities", "messages", "difference", "clients"];
        let _: Value = inspector.ask(json!({ "ask": asks[count % asks.len()] }))?;
        count += 1;
    }
    let after = game.with(|it| it.statistics());
    let rate = (after.ticks - before.ticks) as f64 / began.elapsed().as_secs_f64();
    let skipped = after.ticks_skipped - before.ticks_skipped;
    println!(
        "under {count} questions without a pause, it runs {rate:.1} ticks a second and leaves out {skipped}"
    );
    Ok(())
}
