//! A batch of spawns does exactly what single spawns do.

use super::*;
use crate::seeds::for_seeds;
use mecs_runtime::View;
use mecs_runtime::replay::{RecordOptions, Replay};

#[test]
fn batches_fill_holes_and_new_pages_as_single_spawns_do() {
    for_seeds(6, |random| {
        let (mut worlds, mut views) = ([World::new(0), World::new(0)], [View::new(), View::new()]);
        let file = tempfile::NamedTempFile::new().unwrap();
        worlds[1]
            .record_file(file.path(), RecordOptions::new())
            .unwrap();
        for _ in 0..8 {
            let count = random.choice([0, 1, 63, 64, 65, 128, 700]).unwrap();
            if random.bool() {
                let singles = Vec::from_iter((0..count).map(|it| worlds[0].spawn(thing(it))));
                // Its length is not known beforehand.
                let things = (0..)
                    .map(thing)
                    .take_while(|it| it.note.value < count.into());
                assert_eq!(worlds[1].spawn_batch(things), singles);
            } else {
                worlds[0].send(Wave::new(count, false));
                worlds[1].send(Wave::new(count, true));
            }
            let doomed = Vec::from_iter(worlds[0].entities().filter(|_| random.u8(..4) == 0));
            for (world, view) in worlds.iter_mut().zip(&mut views) {
                world.audit_tick().unwrap();
                view.update(world);
                doomed.iter().for_each(|&it| _ = world.despawn(it));
            }
            assert_eq!(worlds[0].differences(&worlds[1], 3), []);
            assert_eq!(views[0].spawned(), views[1].spawned());
            assert_eq!(views[0].added::<Flag>(), views[1].added::<Flag>());
            let found = worlds
                .each_ref()
                .map(|it| digest(it.index::<Plane>().within(Vec2::ZERO, 99.0)));
            assert_eq!(found[0], found[1]);
        }
        worlds[1].stop_recording().unwrap();
        let mut replay = Replay::<Schema>::open(std::fs::read(file.path()).unwrap()).unwrap();
        replay.play().unwrap();
        assert_eq!(replay.world().hash(), worlds[0].hash());
    });
}

#[test]
fn an_iterator_that_panics_leaves_only_whole_entities() {
    let mut world = World::new(0);
    let things = (0..).map(|it| {
        if it < 100 {
            thing(it)
        } else {
            panic!("no more")
        }
    });
    let spawn = std::panic::AssertUnwindSafe(|| world.spawn_batch(things));
    assert!(std::panic::catch_unwind(spawn).is_err());
    let mut expected = World::new(0);
    expected.spawn_batch((0..world.entity_count() as u32).map(thing));
    assert_eq!(world.differences(&expected, 3), []);
    assert_eq!(world.spawn(thing(0)), expected.spawn(thing(0)));
}
