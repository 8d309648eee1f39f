//! The drivers write and report exactly the right rows, at every size and density of holes.

use crate::seeds::for_seeds;
use crate::worlds::Worlds;
use fastrand::Rng;
use mecs_runtime::Component;
use std::collections::BTreeSet;

mecs_runtime::include_schema!("sizes");

fn paint(brush: &Brush, bytes: &mut [u8]) {
    bytes[usize::from(brush.at) % bytes.len()] = brush.byte;
}

/// Depends on every byte, on its place, and on which values are there.
fn total(values: [Option<&[u8]>; 7]) -> u64 {
    let mix = |total: u64, byte: &u8| total.wrapping_mul(257) ^ u64::from(*byte);
    (values.into_iter()).fold(1, |total, bytes| {
        bytes.unwrap_or(&[9]).iter().fold(total, mix)
    })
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

    pub fn sum(row: SumRow, _: &mut SumContext) {
        row.total.value = total([
            Some(&row.bytes3.bytes),
            Some(&row.bytes12.bytes),
            Some(&row.bytes36.bytes),
            row.bytes32.map(|it| &it.bytes[..]),
            row.toggle.map(|it| &it.bytes[..]),
            row.sparse.map(|it| &it.bytes[..]),
            row.skipped.map(|_| &[][..]),
        ]);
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
fn scattered_rows_of_a_large_world_are_each_called_once() {
    let mut worlds = Worlds::<Schema>::new(0);
    let entities = worlds.edit(|world| {
        let entities = Vec::from_iter((0..10 * 4096).map(|_| world.spawn(())));
        for (index, &entity) in entities.iter().enumerate() {
            world.insert(entity, Bytes12::default());
            (index % 3 == 0).then(|| world.insert(entity, Skipped));
        }
        entities
    });
    worlds.tick();
    let mut random = Rng::with_seed(0);
    // From a few words in each group to several lists in a row, each time around one thick word.
    for (byte, count) in (1..).zip([90, 400, 3000]) {
        let scattered = (0..count).map(|_| random.usize(..entities.len()));
        let woken = BTreeSet::from_iter(scattered.chain(20_000..20_100));
        for &index in &woken {
            worlds.edit(|world| world.insert(entities[index], Brush::new(11, byte)));
        }
        let matching = Vec::from_iter(woken.into_iter().filter(|index| index % 3 != 0));
        // The second call of a row shows that the first was seen to change it.
        for calls in [matching.len(), matching.len(), 0] {
            worlds.tick();
            assert_eq!(worlds.calls("Paint12"), calls as u64, "{count} rows");
        }
        let is_painted =
            |&index: &usize| worlds.get::<Bytes12>(entities[index]).unwrap().bytes[11] == byte;
        assert_eq!(
            Vec::from_iter((0..entities.len()).filter(is_painted)),
            matching
        );
    }
}

#[test]
fn rows_read_their_own_values_of_every_kind() {
    fn bytes<const N: usize>(random: &mut Rng) -> [u8; N] {
        std::array::from_fn(|_| random.u8(..))
    }
    for_seeds(1, |random| {
        for holes in PERCENTAGES {
            let (mut worlds, fork) = (Worlds::<Schema>::new(0), random.fork());
            let entities = worlds.edit(|world| {
                let random = &mut fork.clone();
                let entities = scatter::<Total>(world, holes, random);
                for (index, &entity) in entities.iter().enumerate() {
                    world.insert(entity, Bytes3::new(bytes(random)));
                    world.insert(entity, Bytes12::new(bytes(random)));
                    world.insert(entity, Bytes36::new(bytes(random)));
                    world.insert(entity, Toggle::new(bytes(random)));
                    // The first word has none.
                    if index >= 64 && random.bool() {
                        world.insert(entity, Bytes32::new(bytes(random)));
                        world.insert(entity, Sparse::new(bytes(random)));
                    }
                }
                entities
            });
            worlds.tick();
            for entity in entities.into_iter().filter(|&it| worlds.has::<Total>(it)) {
                let toggle =
                    (worlds.get::<Toggle>(entity)).filter(|_| worlds.is_enabled::<Toggle>(entity));
                let expected = total([
                    worlds.get::<Bytes3>(entity).map(|it| &it.bytes[..]),
                    worlds.get::<Bytes12>(entity).map(|it| &it.bytes[..]),
                    worlds.get::<Bytes36>(entity).map(|it| &it.bytes[..]),
                    worlds.get::<Bytes32>(entity).map(|it| &it.bytes[..]),
                    toggle.map(|it| &it.bytes[..]),
                    worlds.get::<Sparse>(entity).map(|it| &it.bytes[..]),
                    worlds.has::<Skipped>(entity).then_some(&[]),
                ]);
                assert_eq!(
                    worlds.get(entity),
                    Some(&Total::new(expected)),
                    "{holes}% holes"
                );
            }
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
