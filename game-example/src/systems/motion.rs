//! Steering and moving.

use crate::schema::*;

/// Units that are closer than this push each other away.
const PERSONAL_SPACE: f32 = 1.0;
/// Paces a second, for two units in the same place.
const PUSH_SPEED: f32 = 5.0;
/// A unit stands still sooner than creep, so that it can fall asleep.
const LEAST_SPEED: f32 = 0.5;
const ARRIVAL_DISTANCE: f32 = 0.8;
/// Within this distance a unit looks for a straight way, before it follows the flow field.
const SHORTCUT_DISTANCE: f32 = 10.0;

pub fn steering(unit: SteeringRow, cx: &mut SteeringContext) {
    if unit.attention.is_resting {
        return;
    }
    let (Some(kind), Some(&Position { value: here })) =
        (cx.asset(unit.kind.id), cx.get(unit.entity))
    else {
        return;
    };
    let way = if unit.target.in_range {
        Vec2::ZERO
    } else if unit.target.enemy.is_some() {
        unit.target.seen_at - here
    } else if unit.order.stance == Stance::Guard {
        Vec2::ZERO
    } else if here.distance(unit.order.spot) < ARRIVAL_DISTANCE {
        cx.send(Arrived::new(unit.entity));
        Vec2::ZERO
    } else {
        way_to_goal(cx, here, unit.order, unit.owner.team)
    };

    let speed = kind.speed * unit.slowed.map_or(1.0, |slowed| slowed.factor);
    let velocity = way.normalize_or_zero() * speed + push_from_neighbours(cx, unit.entity, here);
    unit.velocity.value = if velocity.length() >= LEAST_SPEED {
        velocity.clamp_length_max(speed)
    } else {
        Vec2::ZERO
    };
}

fn way_to_goal(cx: &mut SteeringContext, here: Vec2, order: &Order, team: Team) -> Vec2 {
    let terrain = cx.singleton::<Terrain>();
    if here.distance(order.spot) < SHORTCUT_DISTANCE && terrain.is_clear(here, order.spot) {
        return order.spot - here;
    }
    let goal = Terrain::tile_towards(here, order.goal);
    let route = cx.index::<RoutesByGoal>().get(goal).next();
    let field = route.and_then(|route| cx.get::<FlowField>(route));
    let Some(field) = field.filter(|field| field.users.contains(team.into())) else {
        cx.send(RouteWanted::new(goal, team));
        return order.goal - here;
    };
    let tile = Terrain::tile_at(here);
    match field.headings[tile.y as usize][tile.x as usize] {
        // It is on the goal's tile, or about to cross into the next sector.
        Heading::Nowhere => order.goal - here,
        heading => heading.step().as_vec2(),
    }
}

fn push_from_neighbours(cx: &mut SteeringContext, unit: Entity, here: Vec2) -> Vec2 {
    let mut push = Vec2::ZERO;
    for (other, there) in cx
        .index::<Nearby>()
        .within(here, PERSONAL_SPACE)
        .with_points()
    {
        if other != unit {
            let away = (here - there)
                .try_normalize()
                .unwrap_or_else(|| cx.random().unit_vec2());
            push += away * (1.0 - here.distance(there) / PERSONAL_SPACE);
        }
    }
    push * PUSH_SPEED
}

pub fn movement(unit: MovementRow, cx: &mut MovementContext) {
    let terrain = cx.singleton::<Terrain>();
    let from = unit.position.value;
    let to = from + unit.velocity.value * cx.dt();
    // An edit of the map may have put a wall on the unit, and then it must be able to leave.
    let may_enter =
        |point| terrain.is_open(point) || (terrain.contains(point) && !terrain.is_open(from));
    let choices = [to, Vec2::new(to.x, from.y), Vec2::new(from.x, to.y)];
    unit.position.value = choices
        .into_iter()
        .find(|&point| may_enter(point))
        .unwrap_or(from);
}
