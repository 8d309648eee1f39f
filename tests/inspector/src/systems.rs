use crate::schema::*;
use std::sync::atomic::Ordering;

pub fn walk(hero: WalkRow, cx: &mut WalkContext) {
    hero.position.value += hero.controls.direction * cx.singleton::<Rules>().speed;
}

pub fn judge(cx: &mut JudgeContext) {
    for strike in cx.received::<Strike>() {
        let is_bent = strike.damage == crate::BENT_DAMAGE && crate::BENDS.load(Ordering::Relaxed);
        cx.send(Hit::new(strike.victim, strike.damage + u16::from(is_bent)));
    }
    for say in cx.received::<Say>() {
        assert!(say.text.as_str() != "crash", "told to crash");
        if say.text.as_str() == "build" {
            cx.spawn(Stone::default());
        }
    }
}

pub fn wound(mortal: WoundRow, cx: &mut WoundContext) {
    for hit in cx.received::<Hit>() {
        mortal.health.current = mortal.health.current.saturating_sub(hit.damage);
        cx.insert(mortal.entity, Burning::new(hit.damage));
    }
    if mortal.health.current == 0 {
        cx.despawn(mortal.entity);
    }
}

pub fn tally(cx: &mut TallyContext) {
    let count = cx.received::<Hit>().count() as u32;
    cx.singleton_mut::<Score>().hits += count;
}

pub fn ring(row: RingRow, cx: &mut RingContext) {
    row.bell.has_rung = cx.reached(row.bell.at);
}

pub fn smoke(_: &mut SmokeContext) {}
