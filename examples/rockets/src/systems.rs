//! The rules. Each is written once: the client runs the first five too, and the engine does the rest.

use crate::schema::*;

// Lengths are in metres, and speeds in metres a second.
const WALK_SPEED: f32 = 7.0;
const DASH_SPEED: f32 = 22.0;
const ROCKET_SPEED: f32 = 18.0;
/// No pile of pushes carries a hero through a wall, or as far in a tick as a teleport.
const SPEED_MAX: f32 = 30.0;
const ACCELERATION: f32 = 70.0;

const LAUNCH_TICKS: u64 = 20;
const REFILL_TICKS: u64 = 75;
const DEAD_TICKS: u64 = 90;

pub fn walk(hero: WalkRow, cx: &mut WalkContext) {
    let controls = if hero.dead.is_some() {
        Controls::default()
    } else {
        *hero.controls
    };
    // A client can send a vector of any length.
    let way = controls.walk.normalize_or_zero();
    hero.heading.value = controls.aim.normalize_or(hero.heading.value);

    let mut velocity = hero
        .velocity
        .value
        .move_towards(way * WALK_SPEED, ACCELERATION * cx.dt());
    if controls.buttons.contains(Buttons::DASH) && cx.reached(hero.dash.ready_at) {
        hero.dash.ready_at = cx.now() + DASH_TICKS;
        velocity = way.normalize_or(hero.heading.value) * DASH_SPEED;
    }
    // Only the server sends `Hit`. The client learns of the push from a correction.
    for hit in cx.received::<Hit>() {
        velocity = (velocity + hit.push).clamp_length_max(SPEED_MAX);
    }

    // Each axis stops by itself, so a hero slides along a wall.
    let arena = cx.singleton::<Arena>();
    let is_blocked = |velocity| arena.blocks(hero.position.value + velocity * cx.dt(), HERO_RADIUS);
    if is_blocked(velocity.with_y(0.0)) {
        velocity.x = 0.0;
    }
    if is_blocked(velocity) {
        velocity.y = 0.0;
    }
    hero.velocity.value = velocity;
}

pub fn movement(mover: MovementRow, cx: &mut MovementContext) {
    match cx.received::<Respawn>().last() {
        Some(respawn) => mover.position.value = respawn.at,
        None => mover.position.value += mover.velocity.value * cx.dt(),
    }
}

pub fn launch(hero: LaunchRow, cx: &mut LaunchContext) {
    let launcher = hero.launcher;
    if launcher.rockets < ROCKETS_MAX && cx.reached(launcher.refill_at) {
        launcher.rockets += 1;
        launcher.refill_at = cx.now() + REFILL_TICKS;
    }
    let is_pressed = hero.controls.buttons.contains(Buttons::ROCKET);
    if is_pressed && launcher.rockets > 0 && cx.reached(launcher.ready_at) {
        let now = cx.now();
        *launcher = Launcher::new(now + LAUNCH_TICKS, now + REFILL_TICKS, launcher.rockets - 1);
        cx.spawn(Rocket {
            owner: *hero.owner,
            position: *hero.position,
            heading: *hero.heading,
            velocity: Velocity::new(hero.heading.value * ROCKET_SPEED),
            ..Default::default()
        });
    }
}

pub fn detonate(rocket: DetonateRow, cx: &mut DetonateContext) {
    let (by, at) = (rocket.owner.player, rocket.position.value);
    // A rocket meets heroes where its owner saw them, so both ends agree on when it explodes.
    let targets = cx.as_seen_by(by).index::<Targets>();
    let is_enemy = |hero| cx.singleton::<Teams>().is_enemy(by, cx.get(hero));
    let meets_enemy = targets
        .nearest_where(at, HERO_RADIUS + 0.2, is_enemy)
        .is_some();
    // It explodes before its next step would enter a wall, so that the wall does not smother the blast.
    let meets_wall =
        cx.singleton::<Arena>().range(at, rocket.heading.value) < ROCKET_SPEED * cx.dt() + 0.05;
    if meets_enemy || meets_wall {
        cx.send(Blast::new(by, at));
        cx.despawn(rocket.entity);
    }
}

pub fn snipe(hero: SnipeRow, cx: &mut SnipeContext) {
    if hero.controls.buttons.contains(Buttons::RAIL) && cx.reached(hero.rail.ready_at) {
        hero.rail.ready_at = cx.now() + RAIL_TICKS;
        let (by, from, way) = (hero.owner.player, hero.position.value, hero.heading.value);
        let range = cx.singleton::<Arena>().range(from, way);
        // Lag compensation: the targets stand where this player's screen showed them.
        let targets = cx.as_seen_by(by).index::<Targets>();
        let mut met = targets.cast(from, from + way * range, HERO_RADIUS);
        let (victim, range) = met
            .find(|&(other, _)| cx.singleton::<Teams>().is_enemy(by, cx.get(other)))
            .unwrap_or((Entity::NONE, range));
        cx.send(Beam::new(by, from, from + way * range, victim));
    }
}

pub fn seat(cx: &mut SeatContext) {
    let starts = cx.singleton::<Arena>().starts;
    let hero = |player, start: usize| Hero {
        owner: Owner::new(player),
        position: Position::new(starts[start % starts.len()]),
        ..Default::default()
    };
    // With teams, a hero waits for the host to say which it is on.
    if !cx.singleton::<Contest>().has_teams() {
        for joined in cx.received::<PlayerJoined>() {
            cx.spawn(hero(joined.player, joined.player.get() as usize));
        }
    }
    for &Enlist { player, team, .. } in cx.received::<Enlist>() {
        let has_left = cx.received::<PlayerLeft>().any(|it| it.player == player);
        let members = &mut cx.singleton_mut::<Teams>().members;
        let mates = members.iter().filter(|it| it.team == team).count();
        if !has_left && members.push(Member::new(player, team)).is_ok() {
            // The even starts are on the left.
            cx.spawn(hero(player, team as usize + 2 * mates));
        }
    }
    for left in cx.received::<PlayerLeft>() {
        let members = &mut cx.singleton_mut::<Teams>().members;
        members.retain(|member| member.player != left.player);
        for entity in cx.index::<ByOwner>().get(left.player) {
            cx.despawn(entity);
        }
    }
}

pub fn strike(cx: &mut StrikeContext) {
    for beam in cx
        .received::<Beam>()
        .filter(|beam| beam.victim != Entity::NONE)
    {
        let push = (beam.to - beam.from).normalize_or_zero() * 8.0;
        cx.send(Hit::new(beam.victim, beam.by, push, 35, Weapon::Rail));
    }
    for blast in cx.received::<Blast>() {
        let targets = cx.as_seen_by(blast.by).index::<Targets>();
        for (victim, place) in targets.within(blast.at, BLAST_RADIUS).with_points() {
            let is_enemy = cx.singleton::<Teams>().is_enemy(blast.by, cx.get(victim));
            if is_enemy && cx.singleton::<Arena>().is_clear(blast.at, place) {
                let force = 1.2 - place.distance(blast.at) / BLAST_RADIUS;
                let push = (place - blast.at).normalize_or_zero() * force * 18.0;
                cx.send(Hit::new(
                    victim,
                    blast.by,
                    push,
                    (force * 45.0) as u8,
                    Weapon::Rocket,
                ));
            }
        }
    }
}

pub fn wound(hero: WoundRow, cx: &mut WoundContext) {
    for hit in cx.received::<Hit>() {
        if (1..=hit.damage).contains(&hero.health.points) {
            cx.insert(hero.entity, Dead::new(cx.now() + DEAD_TICKS));
            cx.send(Killed::new(hero.entity, hit.by));
        }
        hero.health.points = hero.health.points.saturating_sub(hit.damage);
    }
    if hero.dead.is_some_and(|dead| cx.reached(dead.until)) {
        let starts = cx.singleton::<Arena>().starts;
        let start = starts[cx.random().below(starts.len())];
        *hero.health = Health::default();
        cx.remove::<Dead>(hero.entity);
        cx.send(Respawn::new(hero.entity, start));
    }
}

pub fn tally(hero: TallyRow, cx: &mut TallyContext) {
    let kills = cx
        .received::<Killed>()
        .filter(|killed| killed.by == hero.owner.player);
    hero.score.kills += kills.count() as u32;
}

pub fn tally_teams(cx: &mut TallyTeamsContext) {
    for killed in cx.received::<Killed>() {
        if let Some(team) = cx.singleton::<Teams>().of(killed.by) {
            cx.singleton_mut::<Contest>().kills[team as usize] += 1;
        }
    }
}
