//! A shooter that uses all of prediction.

mecs_runtime::include_schema!("duel");

/// How far a hero walks in a tick.
pub const STEP: f32 = 0.125;
/// How far a blink goes.
pub const BLINK: f32 = 20.0;
/// How long a rocket flies.
pub const FUSE_TICKS: u64 = 40;

pub(crate) fn welcome(cx: &mut WelcomeContext) {
    for joined in cx.received::<PlayerJoined>() {
        cx.spawn(Fighter {
            owner: Owner::new(joined.player),
            side: Side::new(1 << (joined.player.get() % 2)),
            ..Fighter::default()
        });
    }
}

pub(crate) fn walk(row: WalkRow, cx: &mut WalkContext) {
    let mut next = row.position.value + row.velocity.value;
    if let Some(controls) = row.controls {
        let blinks = controls.buttons.contains(Buttons::BLINK);
        next += controls.direction * if blinks { BLINK } else { STEP };
        row.velocity.value = row.velocity.value.move_towards(Vec2::ZERO, 1.0 / 64.0);
    }
    for knock in cx.received::<Knock>() {
        row.velocity.value += knock.push;
    }
    if cx.index::<Obstacles>().nearest(next, 1.0).is_none() {
        row.position.value = next;
    }
}

pub(crate) fn shoot(row: ShootRow, cx: &mut ShootContext) {
    let count = match row.controls.buttons {
        buttons if buttons.contains(Buttons::SPREAD) => 8,
        buttons => u32::from(buttons.contains(Buttons::FIRE)),
    };
    let speed = cx.asset(row.gun.weapon).map_or(0.5, |weapon| weapon.speed);
    for pellet in 0..count.min(row.gun.ammo) {
        let stray = if pellet > 0 {
            cx.random().unit_vec2()
        } else {
            Vec2::X
        };
        row.gun.ammo -= 1;
        row.gun.last = cx.spawn(Rocket {
            owner: *row.owner,
            position: *row.position,
            velocity: Velocity::new(stray * speed),
            fuse: Fuse::new(cx.now() + FUSE_TICKS),
            ..Rocket::default()
        });
        cx.spawn(Smoke {
            owner: *row.owner,
            trail: Trail::new(row.gun.last),
        });
        cx.send(Fired::new(row.gun.last, row.owner.player));
    }
}

pub(crate) fn fly(row: FlyRow, cx: &mut FlyContext) {
    row.wobble.value = cx.random().u32();
    if cx.reached(row.fuse.until) {
        cx.despawn(row.entity);
        cx.send(Exploded::new(row.entity, row.position.value));
        let mut owned = cx.index::<Owned>().get(row.owner.player);
        if let Some(hero) = owned.find(|&it| cx.has::<Hero>(it)) {
            cx.send(Counted::new(hero));
        }
    }
}

pub(crate) fn tally(row: TallyRow, cx: &mut TallyContext) {
    row.score.explosions += cx.received::<Counted>().count() as u32;
    for taunt in cx
        .received::<Taunt>()
        .filter(|it| it.player == row.owner.player)
    {
        (row.score.taunts, row.score.last_taunted) = (row.score.taunts + 1, taunt.at);
    }
    match row.controls.buttons.contains(Buttons::GUARD) {
        true => cx.disable::<Shield>(row.entity),
        false => cx.enable::<Shield>(row.entity),
    }
}

pub(crate) fn follow(row: FollowRow, cx: &mut FollowContext) {
    let seen = cx.as_seen_by(row.owner.player);
    row.watch.at = (seen.interpolate(row.watch.target, |at: &Position| at.value)).into();
}

/// Reports where the shooter saw each other hero, and whom they aimed at.
pub(crate) fn zap(row: ZapRow, cx: &mut ZapContext) {
    if !row.controls.buttons.contains(Buttons::ZAP) {
        return;
    }
    let grid = cx.as_seen_by(row.owner.player).index::<Targets>();
    let hit = grid
        .within(row.controls.aim, 0.05)
        .next()
        .unwrap_or(Entity::NONE);
    for target in cx.entities::<Heroes>().filter(|&it| it != row.entity) {
        let seen = cx.as_seen_by(row.owner.player);
        if let Some(drawn) = seen.interpolate(target, |at: &Position| at.value) {
            cx.send(Zapped::new(target, drawn, hit));
        }
    }
}
