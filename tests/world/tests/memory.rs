//! Opening a file stays within its memory limit, and a world's memory follows its entities. That needs
//! an allocator that measures, so it is a binary of its own, with one test.

use frames::Frames;
use mecs_runtime::primitives::Entity;
use mecs_runtime::replay::{RecordOptions, Replay};
use mecs_runtime::save::{LoadError, LoadOptions, Snapshot};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[allow(dead_code)]
#[path = "conformance/saves/frames.rs"]
mod frames;
#[allow(dead_code)]
#[path = "conformance/ledger.rs"]
mod ledger;
#[allow(dead_code)]
#[path = "conformance/ledger_next.rs"]
mod ledger_next;

mod traces {
    mecs_runtime::include_schema!("traces");

    mod systems {
        pub fn notice(_: &mut super::NoticeContext) {}
    }
}

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Measuring;

#[allow(unsafe_code)]
// SAFETY: the system's allocator does all of the work. The default `realloc` calls the other two.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

fn bytes_of<T>(value: T) -> usize {
    let before = HELD.load(Relaxed);
    drop(value);
    before - HELD.load(Relaxed)
}

/// Raises the limit in small steps until the file opens, and holds every attempt to its limit.
fn assert_bounded<T>(case: &str, mut open: impl FnMut(usize) -> Result<T, LoadError>) {
    for limit in std::iter::successors(Some(100_000), |limit| Some(limit + limit / 6)) {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        let outcome = open(limit).map(drop);
        let used = PEAK.load(Relaxed) - before;
        assert!(used <= limit, "{case}: {used} bytes used of {limit}");
        match outcome {
            Ok(()) => return assert!(limit > 400_000, "{case} is too small to show anything"),
            Err(LoadError::TooLarge { .. }) => {}
            Err(error) => panic!("{case}: {error}"),
        }
    }
}

fn scattered<T: mecs_runtime::Component<Schema = ledger::Schema>>(
    world: &mut ledger::World,
    gap: usize,
    value: T,
) {
    for index in 0..60 * 512 {
        let entity = world.spawn(());
        if index % gap == 0 {
            world.insert(entity, value);
        }
    }
}

#[test]
fn memory_stays_within_its_bounds() {
    no_file_takes_more_than_its_limit();
    histories_and_reactions_count_against_the_limit();
    a_history_follows_the_entities_that_have_one();
    a_world_frees_what_its_dead_held();
    scattered_survivors_keep_only_their_pages();
}

fn no_file_takes_more_than_its_limit() {
    use ledger::*;
    type Fill = fn(&mut World);
    let cases: [(&str, Fill); 8] = [
        ("one value a page", |world| {
            scattered(world, 512, Sample::default())
        }),
        ("one sparse value a word", |world| {
            scattered(world, 64, Bag::default())
        }),
        ("values that grow", |world| {
            (0..10_000).for_each(|_| _ = world.spawn(Unit::default()))
        }),
        ("dead slots", |world| {
            let crowd = world.spawn_batch(vec![Unit::default(); 200 * 512]);
            crowd.into_iter().for_each(|it| _ = world.despawn(it));
        }),
        ("players", |world| {
            (0..30_000).for_each(|_| _ = world.join())
        }),
        ("inputs", |world| {
            (0..20_000).for_each(|_| _ = world.input(PlayerId::new(1), Order::default()))
        }),
        ("names", |world| {
            for _ in 0..5000 {
                let entity = world.spawn(());
                world.set_name(entity, "n");
            }
        }),
        ("content", |world| {
            let mut content = Content::new();
            for name in (0..600).map(|number| number.to_string()) {
                content.insert(&name, Weapon::default()).unwrap();
                content.insert_prefab(&name, Unit::default()).unwrap();
            }
            world.set_content(content);
        }),
    ];
    for (case, fill) in cases {
        let mut world = sample();
        fill(&mut world);
        let save = world.save();
        assert_bounded(case, |limit| Snapshot::read(&save, limit));
        assert_bounded(case, |limit| {
            ledger_next::World::load_with(&save, &LoadOptions::new().memory_limit(limit))
        });
    }

    let mut file = Frames::split(&sample().save()).unwrap();
    let tables = &mut file.frames[0].1;
    // An enum of 20,000 variants goes after the last type, which is where the components begin.
    let (count_at, variants) = (4 + "ledger".len() + 4, 20_000_u32);
    let end = tables
        .windows(7)
        .position(|text| text == b"Whistle")
        .unwrap()
        + 7
        + 8;
    let mut added = [
        &[65, 1, 0, 0, 0, b'E', 2, 0, 0, 0][..],
        &variants.to_le_bytes(),
    ]
    .concat();
    (0..variants).for_each(|number| added.extend(format!("\x04\0\0\0{number:04x}").bytes()));
    tables.splice(end..end, added);
    tables[count_at] += 1;
    let file = file.join();
    assert_bounded("tables", |limit| Snapshot::read(&file, limit));

    let (replay, _) = recording(RecordOptions::new().hash_interval(0), 3000);
    let mut copies = vec![replay; 40];
    assert_bounded("events", |limit| {
        Replay::<Schema>::open_with(
            copies.pop().unwrap(),
            &LoadOptions::new().memory_limit(limit),
        )
    });
}

/// A world of 100,000 bare entities, of which the last and every `gap`th before it is edited.
fn traced(gap: usize, edit: fn(&mut traces::World, Entity)) -> traces::World {
    let mut world = traces::World::new(0);
    let crowd = Vec::from_iter((0..100_000).map(|_| world.spawn(())));
    for _ in 0..3 {
        world.tick();
        (crowd.iter().rev().step_by(gap)).for_each(|&entity| edit(&mut world, entity));
    }
    world
}

fn extend_trail(world: &mut traces::World, entity: Entity) {
    world.insert(entity, traces::Trail::new(world.now().get() as u32));
}

fn histories_and_reactions_count_against_the_limit() {
    use traces::*;
    type Edit = fn(&mut World, Entity);
    let cases: [(&str, Edit); 3] = [
        ("a history", extend_trail),
        ("losses", |world, entity| match world.now().get() {
            3 => _ = world.remove::<Mark>(entity),
            _ => _ = world.insert(entity, Mark::new(1)),
        }),
        ("a relation", |world, entity| {
            world.insert(entity, Bond::new(entity));
        }),
    ];
    for (case, edit) in cases {
        for gap in [1, 64, 100_000] {
            let save = traced(gap, edit).save();
            assert_bounded(&format!("{case}, {gap} apart"), |limit| {
                let options = LoadOptions::new().content(Content::new());
                World::load_with(&save, &options.memory_limit(limit))
            });
        }
    }
}

fn a_history_follows_the_entities_that_have_one() {
    let added = bytes_of(traced(100_000, extend_trail)) - bytes_of(traced(1, |_, _| {}));
    assert!(added < 2 * 100_000, "one trail takes {added} bytes");
}

fn a_world_frees_what_its_dead_held() {
    use ledger::*;
    for stride in [1, 1000] {
        let (before, mut world) = (HELD.load(Relaxed), World::new(0));
        let crowd = world.spawn_batch(vec![Unit::default(); 100_000]);
        world.tick();
        for (index, unit) in crowd.into_iter().enumerate() {
            if index % stride != 0 || index / stride >= 100 {
                world.despawn(unit);
            }
        }
        world.tick();
        let held = HELD.load(Relaxed) - before;
        assert!(held < 8 * 100_000, "{held} bytes are held after the peak");
        let copy = world.clone();
        assert!(HELD.load(Relaxed) - before <= 2 * held, "stride {stride}");
        assert_eq!(copy.hash(), world.hash());
    }
}

fn scattered_survivors_keep_only_their_pages() {
    use ledger::*;
    let (mut world, mut view) = (World::new(0), View::new());
    let crowd = world.spawn_batch(vec![Unit::default(); 100_000]);
    for &unit in &crowd {
        world.get_mut::<Health>(unit);
    }
    world.tick();
    view.update(&mut world);
    for unit in crowd.into_iter().filter(|it| it.slot() % 50 != 0) {
        world.despawn(unit);
    }
    for _ in 0..300 {
        world.tick();
        view.update(&mut world);
    }
    let copy = bytes_of(world.clone());
    let (view, world) = (bytes_of(view), bytes_of(world));
    assert!(view < 10 * 100_000, "a view keeps {view} bytes");
    assert!(world < copy * 5 / 4, "{world} bytes, and a copy {copy}");
}
