use crate::schema::*;

pub fn seat(cx: &mut SeatContext) {
    for joined in cx.received::<PlayerJoined>() {
        cx.spawn(Hero {
            owner: Owner::new(joined.player),
            ..Hero::default()
        });
    }
    for left in cx.received::<PlayerLeft>() {
        for entity in cx.index::<ByOwner>().get(left.player) {
            cx.despawn(entity);
        }
    }
    for say in cx.received::<Say>() {
        cx.send(Said::new(say.player, say.text));
    }
}

pub fn walk(mover: WalkRow, cx: &mut WalkContext) {
    if let Some(controls) = mover.controls {
        assert!(controls.walk.x != 13.0, "an unlucky step");
        mover.position.value += controls.walk * 6.0 * cx.dt();
    } else if let Some(wool) = mover.wool {
        let angle = cx.now().get() as f32 / 50.0 + f32::from(wool.shade);
        mover.position.value += Vec2::from_angle(angle) * cx.dt();
    }
}

pub fn throw(hero: ThrowRow, cx: &mut ThrowContext) {
    if hero.controls.throw {
        cx.send(Thrown::new(hero.owner.player));
        cx.spawn(Stone {
            owner: *hero.owner,
            position: *hero.position,
            flight: Flight::new(cx.now() + 120),
        });
    }
}

pub fn land(stone: LandRow, cx: &mut LandContext) {
    if cx.reached(stone.flight.until) {
        cx.despawn(stone.entity);
    }
}
