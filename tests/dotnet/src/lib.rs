//! A test game with every field type, exported as any game would be.
#![forbid(unsafe_code)]

mod systems;

use schema::*;

/// The generated types.
pub mod schema {
    mecs_runtime::include_schema!("shapes");
}

mecs_net::export_client!(Schema, host = start);

fn start(settings: &str) -> Result<World, String> {
    assert!(settings != "panic", "asked to panic");
    match settings {
        "" => Ok(world()),
        "crowd" => {
            let mut world = world();
            (0..5000).for_each(|_| _ = world.spawn(Crate::default()));
            Ok(world)
        }
        "row" => Ok(row()),
        "terrain" => {
            let (mut world, mut content) = (World::new(0), Content::new());
            let mut hills = Terrain::default();
            (hills.pair[1].heights[2499], hills.notes) = (7.0, Str::truncated("steep"));
            hills.maybe = Opt::some(hills.pair[1]);
            content.insert("hills", hills).expect("it is the only one");
            world.set_content(content);
            Ok(world)
        }
        _ => Err(format!("unknown settings: {settings}")),
    }
}

/// One entity with the [`sample`] and a disabled tag, and one that moves.
pub fn world() -> World {
    let mut world = World::new(0);
    let mut content = Content::new();
    let sword = Gear::new(1.5, Asset::named("épée"));
    content.insert("sword", sword).expect("it is the only one");
    world.set_content(content);
    let (specimen, mover) = (world.spawn(()), world.spawn(()));
    world.insert(specimen, Specimen::new(sample()));
    world.insert(specimen, Marked);
    world.disable::<Marked>(specimen);
    world.insert(mover, Motion::default());
    world
}

/// Ten specimens at `x` = 0 to 9. Each is the child of the one at half its `x`, and the odd ones are marked.
fn row() -> World {
    let (mut world, mut placed) = (World::new(0), Vec::new());
    for x in 0..10 {
        let (entity, fixed) = (world.spawn(()), Fixed::from_f32(x as f32));
        let every = Every {
            vec2: Vec2::X * x as f32,
            vec3: Vec3::X * x as f32,
            ivec2: IVec2::X * x,
            ivec3: IVec3::X * x,
            fixed_vec2: FixedVec2::new(fixed, Fixed::ZERO),
            fixed_vec3: FixedVec3::new(fixed, Fixed::ZERO, Fixed::ZERO),
            entity: placed.get(x as usize / 2).copied().unwrap_or_default(),
            text: Str::truncated(&format!("é{}", x % 3)),
            ..Every::default()
        };
        world.insert(entity, Specimen::new(every));
        if x % 2 == 1 {
            world.insert(entity, Marked);
        }
        placed.push(entity);
    }
    world
}

/// A value that differs from the default in all but `nothing`. `Values.cs` spells out the same one.
pub fn sample() -> Every {
    let word = |text| Str::truncated(text);
    let fixed = Fixed::from_f64;
    let orders = [
        Order::Idle,
        Order::Move {
            goal: Vec2::new(44.5, 45.5),
            is_urgent: true,
        },
        Order::Attack {
            target: Entity::new(46, 47),
            stance: Stance::Guard { arc: 48 }.into(),
        },
        Order::Cast {
            power: 49.5,
            gear: Asset::named("sword"),
            word: word("fg"),
        },
    ];
    Every {
        yes: false,
        u64: 0xfedc_ba98_7654_3210,
        u8: 200,
        u16: 60_000,
        u32: 4_000_000_000,
        i8: -100,
        i16: -30_000,
        i32: -2_000_000_000,
        i64: i64::MIN + 1,
        f32: 0.1,
        f64: -1e-300,
        fixed: Fixed::from_f64(-1234.567),
        vec2: Vec2::new(1.5, -2.5),
        vec3: Vec3::new(3.0, 4.0, 5.0),
        vec4: Vec4::new(6.0, 7.0, 8.0, 9.0),
        ivec2: IVec2::new(-10, 11),
        ivec3: IVec3::new(12, -13, 14),
        quat: Quat::from_xyzw(0.1, 0.2, 0.3, 0.4),
        entity: Entity::from_bits(16 << 32 | 15),
        player: PlayerId::new(17),
        tick: Tick::new(1 << 40),
        gear: Asset::named("épée"),
        prefab: Prefab::named("big crate"),
        team: Team::Green,
        wide: Wide::V256,
        bits8: Bits8::F0 | Bits8::F2,
        bits16: Bits16::F8,
        bits32: Bits32::F16,
        bits64: Bits64::F0 | Bits64::F32,
        padded: Padded::new(true, 18.5, 19),
        text: Str::truncated("aé€😀z"),
        bools: [true, false, true],
        floats: [20.5, 21.5, 22.5],
        grid: [[23, 24], [25, 26]],
        structs: [Padded::new(false, 27.5, 28), Padded::new(true, 29.5, 30)],
        some_byte: Opt::some(31),
        some_double: Opt::some(32.5),
        some_float: Opt::some(33.5),
        nested: Opt::some(Opt::some(34)),
        bytes: list(&[35, 36, 37]),
        many: list(&[true; 257]),
        shorts: list(&[-1]),
        longs: list(&[u64::MAX, 38]),
        words: list(&[word("ab"), word("cde")]),
        gears: list(&[Asset::named("sword")]),
        fixed_vec2: FixedVec2::new(Fixed::MIN, Fixed::MAX),
        fixed_vec3: FixedVec3::new(fixed(39.5), fixed(-40.25), fixed(41.0)),
        stance: Stance::Flee.into(),
        turn: Turn::By {
            step: FixedVec2::new(fixed(42.5), fixed(43.0)),
        }
        .into(),
        orders: list(&orders.map(OneOf::from)),
        fallback: Opt::some(Order::Idle.into()),
        ..Every::default()
    }
}

fn list<T: mecs_runtime::primitives::Value, const N: usize>(items: &[T]) -> List<T, N> {
    let mut list = List::new();
    list.extend_from_slice(items).expect("they fit");
    list
}
