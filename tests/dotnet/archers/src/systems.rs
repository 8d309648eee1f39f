use crate::schema::*;

pub fn seat(cx: &mut SeatContext) {
    for joined in cx.received::<PlayerJoined>() {
        let mut hero = Hero::default();
        hero.owner.player = joined.player;
        cx.spawn(hero);
    }
}

pub fn shoving(cx: &mut ShovingContext) {
    for shove in cx.received::<Shove>() {
        cx.send(Shoved::new(shove.hero));
    }
}

pub fn walk(hero: WalkRow, cx: &mut WalkContext) {
    hero.position.east += hero.controls.walk;
    hero.position.shoves += cx.received::<Shoved>().count() as u32;
}

/// It fires in every tick that has the button down, so a tap that lasted two would show.
pub fn shoot(hero: ShootRow, cx: &mut ShootContext) {
    if hero.controls.is_firing {
        let mut arrow = Arrow::default();
        (arrow.owner.player, arrow.flight.start) = (hero.owner.player, cx.now());
        *hero.bow = Bow::new(hero.bow.shots + 1, cx.spawn(arrow));
        cx.send(Shot::new(hero.bow.newest, cx.now()));
    }
}

pub fn fly(arrow: FlyRow, _: &mut FlyContext) {
    arrow.flight.distance += 1.0;
}
