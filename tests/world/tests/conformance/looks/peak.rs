//! A world that has lost most of its entities. It frees memory and has frames of its own in files.

use super::*;
use crate::saves::damage::mutate;
use crate::saves::frames::Frames;
use crate::seeds::for_seeds;
use crate::worlds::Worlds;
use mecs_runtime::View;
use mecs_runtime::replay::{RecordOptions, Replay, ReplayError};
use mecs_runtime::save::{LoadError, LoadOptions};

const SAVE: &[u8] = include_bytes!("../../format-2/thin.save");
const PEAK: usize = 64 * 512;
const STRIDE: usize = 331;

/// Leaves 100 things, with many dead slots between them.
fn rise_and_fall(world: &mut World) {
    let crowd = world.spawn_batch(vec![Watcher::default(); PEAK]);
    for (seed, group) in (0..).zip(crowd.chunks(STRIDE)) {
        let Thing {
            spot, badge, note, ..
        } = thing(seed);
        world.insert(group[0], spot);
        world.insert(group[0], badge);
        world.insert(group[0], note);
        world.insert(group[0], Flag);
        let eye = Eye {
            way: Way::Within,
            from: spot.value,
            radius: 9.0,
            ..Eye::default()
        };
        world.insert(group[0], eye);
        if seed % 4 == 0 {
            world.disable::<Badge>(group[0]);
        }
        group[1..].iter().for_each(|&it| _ = world.despawn(it));
    }
    world.spawn(thing(0));
}

fn thin() -> World {
    let mut world = World::new(0);
    rise_and_fall(&mut world);
    world
}

#[test]
fn it_goes_on_through_shrinking_and_growing_as_a_loaded_copy_does() {
    let (mut worlds, mut view) = (Worlds::<Schema>::new(0), View::new());
    worlds.edit(rise_and_fall);
    let mut watched = World::clone(&worlds);
    for tick in 0..6 {
        let mut loaded = World::load(&worlds.save()).unwrap();
        let step = |world: &mut World| {
            world.send(Wave::new(tick * 300, true));
            world.insert(Entity::new(0, 1), thing(tick).spot)
        };
        worlds.edit(step);
        worlds.tick();
        for world in [&mut loaded, &mut watched] {
            step(world);
            world.tick();
            assert_eq!(world.differences(&worlds, 3), []);
        }
        view.update(&mut watched);
        assert_eq!(view.changed::<Spot>().len(), usize::from(tick > 0));
    }
}

#[test]
fn survivors_keep_their_values_as_their_pages_refill_and_are_copied() {
    for_seeds(3, |random| {
        let mut shrunk = thin();
        shrunk.tick();
        let mut loaded = World::load(&shrunk.save()).unwrap();
        let mut copies = [shrunk.clone(), World::new(0)];
        for _ in 0..12 {
            let (count, seed) = (random.usize(..900), random.u32(..));
            let living = Vec::from_iter(loaded.entities());
            let chosen = living[random.usize(..living.len())];
            for world in [&mut shrunk, &mut loaded] {
                let born = world.spawn_batch(vec![Watcher::default(); count]);
                for (entity, seed) in born.into_iter().zip(seed % 100..) {
                    match seed % 97 {
                        0 => world.insert(entity, thing(seed).spot),
                        1 => world.insert(entity, thing(seed).badge),
                        _ => world.remove::<Eye>(entity).is_some(),
                    };
                }
                world.despawn(chosen);
                world.tick();
            }
            let copy = &mut copies[random.usize(..2)];
            copy.clone_from(&shrunk);
            assert_eq!(shrunk.differences(&loaded, 3), []);
            assert_eq!(copy.differences(&loaded, 3), []);
            if random.bool() {
                std::mem::swap(copy, &mut shrunk);
            }
        }
    });
}

#[test]
fn a_save_follows_the_living_and_keeps_every_generation() {
    let (mut world, mut fresh) = (thin(), World::new(0));
    assert!(world.save() == SAVE, "other bytes need a new format number");
    for entity in world.entities() {
        let copy = fresh.spawn(());
        fresh.insert(copy, world.get::<Eye>(entity).copied().unwrap_or_default());
        fresh.insert(copy, *world.get::<Badge>(entity).unwrap());
        fresh.insert(copy, *world.get::<Spot>(entity).unwrap());
        fresh.insert(copy, Note::default());
        fresh.insert(copy, Saw::default());
    }
    assert!(SAVE.len() < 2 * fresh.save().len());
    let mut loaded = World::load(SAVE).unwrap();
    assert_eq!(loaded.hash(), world.hash());
    assert_eq!([&loaded, &world].map(World::entity_count), [100; 2]);
    assert_eq!(loaded.spawn(Watcher::default()), Entity::new(1, 2));
    assert_eq!(world.spawn(Watcher::default()), Entity::new(1, 2));
}

#[test]
fn a_damaged_save_is_refused_or_opens_sound() {
    for_seeds(200, |random| {
        let options = LoadOptions::new().memory_limit(8 << 20);
        let mut file = Frames::split(SAVE).unwrap();
        mutate(&mut file, random);
        if let Ok(world) = World::load_with(&file.join(), &options) {
            assert_eq!(World::load(&world.save()).unwrap().hash(), world.hash());
        }
    });
    let outcome = World::load_with(SAVE, &LoadOptions::new().memory_limit(100_000));
    assert!(matches!(outcome, Err(LoadError::TooLarge { .. })));
}

#[test]
fn a_replay_checks_every_tick_and_finds_the_one_that_differs() {
    let (mut world, file) = (World::new(0), tempfile::NamedTempFile::new().unwrap());
    world
        .record_file(file.path(), RecordOptions::new().values(true))
        .unwrap();
    world.tick();
    rise_and_fall(&mut world);
    (0..3).for_each(|_| world.tick());
    world.stop_recording().unwrap();
    let bytes = std::fs::read(file.path()).unwrap();
    let mut replay = Replay::<Schema>::open(bytes.clone()).unwrap();
    replay.play().unwrap();
    assert_eq!(replay.world().hash(), world.hash());

    let mut file = Frames::split(&bytes).unwrap();
    let mut checks = file.frames.iter_mut().filter(|frame| frame.0 == b'Q');
    checks.nth(1).unwrap().1[0] ^= 1;
    let outcome = Replay::<Schema>::open(file.join()).unwrap().play();
    assert!(matches!(outcome, Err(ReplayError::Diverged(it)) if it.tick == Tick::new(2)));
}
