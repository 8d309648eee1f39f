//! A player that needs no person. It keeps no state, and plays from a server's world or a client's scene.

use crate::schema::*;

/// How long a bot keeps to one plan.
const PLAN_TICKS: u64 = 30;
/// How far from its enemy it likes to stand, in metres.
const DISTANCE: f32 = 7.0;

/// Gives each of a server's bots its controls for the next tick.
pub fn drive(world: &mut World, bots: &[PlayerId]) {
    for &bot in bots {
        world.set_input(bot, controls(world, bot));
    }
}

/// Circles the nearest enemy, and now and then fires roughly at it.
pub fn controls(world: &World, player: PlayerId) -> Controls {
    let mut living = world.query::<Living>();
    let Some(hero) = living.find(|hero| hero.owner.player == player) else {
        return Controls::default();
    };
    let (arena, here) = (world.singleton::<Arena>(), hero.position.value);
    let is_enemy = |hero| world.singleton::<Teams>().is_enemy(player, world.get(hero));
    let enemy = world
        .index::<Targets>()
        .nearest_where(here, f32::INFINITY, is_enemy);
    let enemy = enemy.and_then(|enemy| world.get::<Position>(enemy));
    let goal = enemy.map_or(arena.size / 2.0, |enemy| enemy.value);
    let ahead = (goal - here).normalize_or(Vec2::X);
    let has_shot = enemy.is_some() && arena.is_clear(here, goal);

    // The same seed gives the same choices until the plan runs out. Bots change plans at different times.
    let number = u64::from(player.get());
    let mut plan = Random::new((number << 32) + (world.now().get() + 7 * number) / PLAN_TICKS);
    let side = if plan.chance(0.5) {
        ahead.perp()
    } else {
        -ahead.perp()
    };
    let approach = if has_shot && here.distance(goal) < DISTANCE {
        -ahead
    } else {
        ahead
    };
    let aim = ahead + plan.unit_vec2() * 0.2;
    let mut buttons = Buttons::default();
    for (button, chance) in [
        (Buttons::ROCKET, 0.3),
        (Buttons::RAIL, 0.15),
        (Buttons::DASH, 0.1),
    ] {
        if plan.chance(chance) && has_shot {
            buttons |= button;
        }
    }
    Controls::new(side + approach * 0.7, aim, buttons)
}
