//! The drivers write and report exactly the right rows, at every size and density of holes.

use crate::seeds::for_seeds;
use crate::worlds::Worlds;
use fastrand::Rng;
use mecs_runtime::Component;

mecs_runtime::include_schema!("sizes");

fn paint(brush: &Brush, bytes: &mut [u8]) {
    bytes[usize::from(brush.at) % bytes.len()] = brush.byte;
}

mod systems {
    use super::*;

    macro_rules! painters {
        ($($system:ident $row:ident $field:ident,)*) => {$(
            pub fn $system<S>(row: $row, _: &mut Context<S>) {
                paint(row.brush, &mut row.$field.bytes);
            }
        )*};
    }

    painters! {
        paint1 Paint1Row bytes1,
        paint2 Paint2Row bytes2,
        paint3 Paint3Row bytes3,
        paint4 Paint4Row bytes4,
        paint6 Paint6Row bytes6,
        paint7 Paint7Row bytes7,
        paint8 Paint8Row bytes8,
        paint12 Paint12Row bytes12,
        paint16 Paint16Row bytes16,
        paint20 Paint20Row bytes20,
        paint32 Paint32Row bytes32,
        paint36 Paint36Row bytes36,
        paint64 Paint64Row bytes64,
        paint100 Paint100Row bytes100,
        paint_sparse PaintSparseRow sparse,
    }

    pub fn gather(row: GatherRow, cx: &mut GatherContext) {
        *row.gathered = Gathered::new(
            cx.singleton::<AOdd>().bytes[2],
            cx.singleton::<BAligned>().number,
            cx.singleton::<CVast>().bytes[199],
            cx.singleton::<DFilling>().bytes[111],
            cx.singleton::<ELate>().number,
        );
    }

    pub fn paint_pair(row: PaintPairRow, _: &mut PaintPairContext) {
        let (pair, toggle) = (
            row.pair.map(|it| &mut it.bytes[..]),
            row.toggle.map(|it| &mut it.bytes[..]),
        );
        pair.into_iter()
            .chain(toggle)
            .for_each(|bytes| paint(row.brush, bytes));
    }
}

/// How many of every 100 slots are holes, or are asleep.
const PERCENTAGES: [u8; 7] = [0, 2, 10, 40, 70, 90, 99];

/// Paints the entities that have `T` a few times, and checks each value and what counts as changed.
fn check<T: Component<Schema = Schema> + Default>(holes: u8, random: &mut Rng) {
    let mut worlds = Worlds::<Schema>::new(0);
    let fork = random.fork();
    let entities = worlds.edit(|world| scatter::<T>(world, holes, &mut fork.clone()));
    let mut views = [(); 4].map(|()| View::new());
    for asleep in [
        0,
        0,
        PERCENTAGES[random.usize(..7)],
        PERCENTAGES[random.usize(..7)],
    ] {
        for &entity in &entities {
            if random.u8(..100) >= asleep {
                let brush = Brush::new(random.u8(..), random.u8(..2) << 7);
                worlds.edit(|world| world.insert(entity, brush));
            }
        }
        let (mut expected, mut changed) = (Vec::new(), Vec::new());
        for &entity in &entities {
            let Some(old) = worlds.get::<T>(entity).map(T::as_wire_bytes) else {
                continue;
            };
            let mut new = old.to_vec();
            let enabled = worlds
                .inspect(entity)
                .unwrap()
                .components()
                .all(|it| it.enabled || it.info.name != worlds.info()[T::ID].name);
            if enabled && !worlds.has::<Skipped>(entity) {
                paint(worlds.get(entity).unwrap(), &mut new);
            }
            changed.extend((new != old).then_some(entity));
            expected.push((entity, new));
        }
        let mut changes = |worlds: &mut Worlds<Schema>| {
            let mut views = views.iter_mut();
            worlds.edit(|world| {
                let view = views.next().unwrap();
                view.update(world);
                view.changed::<T>().to_vec()
            })
        };
        changes(&mut worlds);
        worlds.tick();
        assert_eq!(
            changes(&mut worlds),
            changed,
            "{}, {holes}% holes",
            std::any::type_name::<T>()
        );
        for (entity, bytes) in expected {
            assert_eq!(worlds.get::<T>(entity).unwrap().as_wire_bytes(), bytes);
        }
    }
}

/// Spawns a few words of entities, with holes of every kind among them.
fn scatter<T: Component<Schema = Schema> + Default>(
    world: &mut World,
    holes: u8,
    random: &mut Rng,
) -> Vec<Entity> {
    let entities: Vec<_> = (0..200).map(|_| world.spawn(())).collect();
    for &entity in &entities {
        world.insert(entity, Toggle::default());
        world.insert(entity, T::default());
        match (random.u8(..100) < holes).then(|| random.u8(..4)) {
            None => {}
            Some(0) => _ = world.despawn(entity),
            Some(1) => _ = world.remove::<T>(entity),
            Some(2) => _ = world.insert(entity, Skipped),
            Some(_) => {
                _ = (
                    world.disable::<Toggle>(entity),
                    random.bool() && world.insert(entity, Skipped),
                )
            }
        }
    }
    entities
}

#[test]
fn exactly_the_painted_rows_change() {
    let checks = [
        check::<Bytes1>,
        check::<Bytes2>,
        check::<Bytes3>,
        check::<Bytes4>,
        check::<Bytes6>,
        check::<Bytes7>,
        check::<Bytes8>,
        check::<Bytes12>,
        check::<Bytes16>,
        check::<Bytes20>,
        check::<Bytes32>,
        check::<Bytes36>,
        check::<Bytes64>,
        check::<Bytes100>,
        check::<Pair>,
        check::<Toggle>,
        check::<Sparse>,
    ];
    for_seeds(1, |random| {
        for check in checks {
            PERCENTAGES
                .into_iter()
                .for_each(|holes| check(holes, random));
        }
    });
}

#[test]
fn rows_read_the_newest_singletons_of_every_size() {
    let mut worlds = Worlds::<Schema>::new(0);
    let entities = worlds.edit(|world| scatter::<Gathered>(world, 0, &mut Rng::with_seed(0)));
    for n in [10, 20] {
        let (wide, late) = (u64::MAX - u64::from(n), u32::MAX - u32::from(n));
        worlds.edit(|world| {
            world.singleton_mut::<AOdd>().bytes[2] = n;
            world.singleton_mut::<BAligned>().number = wide;
            world.singleton_mut::<CVast>().bytes[199] = n + 1;
            world.singleton_mut::<DFilling>().bytes[111] = n + 2;
            world.singleton_mut::<ELate>().number = late;
        });
        worlds.tick();
        let expected = Gathered::new(n, wide, n + 1, n + 2, late);
        for &entity in &entities {
            assert_eq!(worlds.get(entity), Some(&expected));
        }
    }
}
