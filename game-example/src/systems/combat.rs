//! Picking targets, shooting, slowing and dying.

use crate::schema::*;

/// The least time between two searches, which cost more than all else that a unit does.
const SEARCH_TICKS: u64 = 24;

pub fn targeting(lookout: TargetingRow, cx: &mut TargetingContext) {
    if lookout.attention.is_resting {
        return;
    }
    let order = lookout.order.copied().unwrap_or_default();
    let weapon = cx.asset(lookout.armament.weapon);
    let Some(weapon) = weapon.filter(|_| order.stance != Stance::Move) else {
        *lookout.target = Target::default();
        return;
    };
    let Some(&Position { value: here }) = cx.get(lookout.entity) else {
        return;
    };
    let aim_at = |enemy| {
        cx.get::<Owner>(enemy)
            .filter(|&owner| owner != lookout.owner)?;
        let there = cx.get::<Position>(enemy)?.value;
        let distance = here.distance(there);
        let in_range = distance - cx.get::<Body>(enemy)?.radius <= weapon.range;
        // A unit that went for an enemy in the fog would point at it.
        let is_seen = distance <= weapon.sight
            && cx.get::<Seen>(enemy)?.is_by(lookout.owner.team)
            && cx.singleton::<Terrain>().is_clear(here, there);
        is_seen.then_some(Target::new(enemy, there, in_range))
    };
    let ordered = aim_at(order.target);
    let mut target = ordered.or_else(|| aim_at(lookout.target.enemy));
    let is_settled = ordered.is_some() || target.is_some_and(|target| target.in_range);
    if !is_settled && cx.reached(lookout.search.next) {
        lookout.search.next = cx.now() + SEARCH_TICKS;
        let is_fair_game = |other| aim_at(other).is_some();
        let nearest = cx
            .index::<Nearby>()
            .nearest_where(here, weapon.sight, is_fair_game);
        target = nearest.and_then(aim_at);
    }
    *lookout.target = target.unwrap_or_default();
}

pub fn firing(shooter: FiringRow, cx: &mut FiringContext) {
    let (armament, target) = (shooter.armament, shooter.target);
    if shooter.attention.is_resting || !target.in_range || !cx.reached(armament.loaded_at) {
        return;
    }
    let (Some(weapon), Some(&Position { value: from })) =
        (cx.asset(armament.weapon), cx.get(shooter.entity))
    else {
        return;
    };
    armament.loaded_at = cx.now() + u64::from(weapon.reload_ticks);

    let (to, attacker) = (target.seen_at, shooter.owner.team);
    let Some(speed) = weapon.projectile_speed.get() else {
        return cx.send(Hit::new(target.enemy, to, armament.weapon, attacker));
    };
    let ticks = (from.distance(to) / (speed * cx.dt())) as u32;
    let flight = Flight {
        launched: cx.now(),
        lands: cx.now() + u64::from(ticks) + 1,
        from,
        to,
        victim: target.enemy,
        weapon: armament.weapon,
        attacker,
        ..Default::default()
    };
    let [shooter, victim] =
        [shooter.entity, target.enemy].map(|end| cx.get::<Seen>(end).copied().unwrap_or_default());
    let seen = Seen::new(shooter.by.intersection(victim.by));
    cx.spawn(Projectile { flight, seen });
}

pub fn impact(projectile: ImpactRow, cx: &mut ImpactContext) {
    let flight = projectile.flight;
    if cx.reached(flight.lands) {
        cx.send(Hit::new(
            flight.victim,
            flight.to,
            flight.weapon,
            flight.attacker,
        ));
        cx.despawn(projectile.entity);
    }
}

pub fn slowing(unit: SlowingRow, cx: &mut SlowingContext) {
    let slows = cx
        .received::<Hit>()
        .filter_map(|hit| cx.asset(hit.weapon)?.slow.get());
    if let Some(slow) = slows.last() {
        let until = cx.now() + u64::from(slow.ticks);
        cx.insert(unit.entity, Slowed::new(until, slow.factor));
    } else if unit.slowed.is_some_and(|slowed| cx.reached(slowed.until)) {
        cx.remove::<Slowed>(unit.entity);
    }
}

pub fn wounding(victim: WoundingRow, cx: &mut WoundingContext) {
    for hit in cx.received::<Hit>() {
        let Some(weapon) = cx.asset(hit.weapon) else {
            continue;
        };
        let is_weak = weapon.bonus_against.intersects(victim.body.classes);
        let damage = weapon
            .damage
            .saturating_add(if is_weak { weapon.bonus } else { 0 });
        victim.health.current = victim.health.current.saturating_sub(damage);
        if victim.health.current == 0 {
            cx.send(Killed::new(
                victim.entity,
                hit.at,
                victim.owner.team,
                hit.attacker,
            ));
            return cx.despawn(victim.entity);
        }
    }
}
