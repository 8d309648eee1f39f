//! A small game in which each thing that can change a value does so at a known tick.

/// The generated code.
pub mod schema {
    mecs_runtime::include_schema!("yard");
}
mod systems;

use mecs_runtime::replay::RecordOptions;
use schema::*;
use std::path::Path;
use std::sync::atomic::AtomicBool;

/// Text that a page must not take for markup.
pub const MARKUP: &str = "<img src=x onerror=\"document.title='owned'\"><b>";
/// A strike of this damage does one more while [`BENDS`] is set, as if the game's code had changed.
pub const BENT_DAMAGE: u16 = 13;
/// See [`BENT_DAMAGE`].
pub static BENDS: AtomicBool = AtomicBool::new(false);

/// Player 1's.
pub const HERO: Entity = Entity::new(0, 1);
/// Player 2's. Player 1 does not see it.
pub const RIVAL: Entity = Entity::new(1, 1);
/// The rival carries it.
pub const LANTERN: Entity = Entity::new(512, 1);

fn content(speed: f32) -> Content {
    let mut content = Content::new();
    content.insert("longbow", Weapon::new(9.0)).unwrap();
    content.singleton_mut::<Rules>().speed = speed;
    content
}

/// Two players with a hero each, a lantern, and stones in rows of 1,000.
pub fn world(stones: u32) -> World {
    let mut world = World::new(7);
    world.set_content(content(0.5));
    for (team, x) in [(1, 0.0), (2, 30.0)] {
        let owner = Owner::new(world.join());
        world.spawn(Hero {
            owner,
            position: Position::new(Vec2::new(x, -5.0)),
            purse: Purse::new(team.into()),
            seen: Seen::new(team | 2),
            viewer: Viewer::new(team),
            ..Default::default()
        });
    }
    let position = Position::new(Vec2::new(31.0, -9.0));
    let carried = Carried::new(RIVAL);
    assert_eq!(world.spawn(Lantern { position, carried }), LANTERN);
    for number in 0..stones {
        let position = Position::new(Vec2::new((number % 1000) as f32, (number / 1000) as f32));
        let health = Health::new(1 + (number % 97) as u16, 0.0);
        world.spawn(Stone { position, health });
    }
    let order = Order::Go {
        goal: Vec2::new(3.0, 4.0),
    };
    let route = [IVec2::new(1, 2), IVec2::new(5, 6)][..].try_into().unwrap();
    world.insert(
        HERO,
        Brain {
            order: order.into(),
            route,
            ..Default::default()
        },
    );
    world.insert(HERO, Health::new(100, 0.1));
    world.insert(HERO, Gear::new(Asset::named("longbow")));
    world.insert(HERO, Aim::new(RIVAL));
    world.insert(HERO, Bell::new(Tick::new(80), false));
    world.insert(RIVAL, Motto::new(MARKUP.try_into().unwrap()));
    world.set_name(HERO, "Åsa the Bold");
    world.set_name(RIVAL, MARKUP);
    world
}

/// Plays on to a tick. The first strike does this much damage.
pub fn play(world: &mut World, end: u64, damage: u16) {
    let [first, second] = [1, 2].map(PlayerId::new);
    while world.now().get() < end {
        match world.now().get() {
            10 => _ = world.set_input(first, Controls::new(Vec2::X)),
            20 => _ = world.set_input(first, Controls::new(Vec2::ZERO)),
            50 => _ = world.input(first, Strike::new(RIVAL, damage)),
            60 => _ = world.input(second, Say::new(MARKUP.try_into().unwrap())),
            120 => _ = world.insert(HERO, Purse::new(u64::MAX - 1)),
            130 => _ = world.disable::<Burning>(RIVAL),
            150 => world.set_content(content(2.0)),
            250 => _ = world.input(first, Strike::new(RIVAL, 100)),
            _ => {}
        }
        world.tick();
    }
}

/// Records 300 ticks, with a keyframe after each 100.
pub fn record(path: &Path, damage: u16, values: bool) {
    let (mut world, options) = (world(3), RecordOptions::new().keyframe_interval(100));
    world.record_file(path, options.values(values)).unwrap();
    play(&mut world, 300, damage);
    world.stop_recording().unwrap();
}
