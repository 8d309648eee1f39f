//! A small shooter: heroes run, dash, launch rockets and fire a hitscan.

use bench_workloads::rollback::steer;

pub use schema::*;

mod schema {
    mecs_runtime::include_schema!("duel");
}

pub fn hero(player: PlayerId, place: Vec2) -> Hero {
    Hero {
        owner: Owner::new(player),
        position: Position::new(place),
        ..Default::default()
    }
}

pub fn run(hero: RunRow, cx: &mut RunContext) {
    if hero.controls.buttons.contains(Buttons::DASH) && cx.reached(hero.legs.dash_at) {
        hero.legs.dash_at = cx.now() + 60;
        hero.legs.velocity = hero.controls.stick * 16.0;
    }
    let (position, velocity) = steer(
        hero.position.value.into(),
        hero.legs.velocity.into(),
        hero.controls.stick.into(),
    );
    (hero.position.value, hero.legs.velocity) = (position.into(), velocity.into());
}

pub fn launch(hero: LaunchRow, cx: &mut LaunchContext) {
    if hero.controls.buttons.contains(Buttons::ROCKET) && cx.reached(hero.launcher.ready_at) {
        hero.launcher.ready_at = cx.now() + 15;
        hero.launcher.fired += 1;
        let place = hero.position.value;
        let velocity = (hero.controls.aim - place).normalize_or(Vec2::X) * 25.0;
        cx.spawn(Rocket {
            owner: *hero.owner,
            flight: Flight::new(place, velocity, cx.now() + 90),
        });
    }
}

pub fn fly(rocket: FlyRow, cx: &mut FlyContext) {
    rocket.flight.place += rocket.flight.velocity * cx.dt();
    if cx.reached(rocket.flight.ends_at) {
        cx.despawn(rocket.entity);
    }
}

pub fn snipe(hero: SnipeRow, cx: &mut SnipeContext) {
    if hero.controls.buttons.contains(Buttons::HITSCAN) && cx.reached(hero.rifle.ready_at) {
        let (from, target) = (hero.position.value, hero.rifle.target);
        let direction = (hero.controls.aim - from).normalize_or(Vec2::X);
        let miss = |centre: Option<Vec2>| {
            centre.map_or(f32::INFINITY, |it| direction.perp_dot(it - from).abs())
        };
        let seen = cx.as_seen_by(hero.owner.player);
        hero.rifle.rewound_miss = miss(seen.interpolate(target, |at: &Position| at.value));
        hero.rifle.present_miss = miss(cx.get::<Position>(target).map(|at| at.value));
        hero.rifle.ready_at = cx.now() + 10;
    }
}
