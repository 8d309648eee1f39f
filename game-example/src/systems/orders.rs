//! What players tell their units, and when units think about it.

use super::players::acting_team;
use crate::formation;
use crate::schema::*;

const BUSY_TURN_TICKS: u64 = 8;
const IDLE_TURN_TICKS: u64 = 32;

pub fn orders(cx: &mut OrdersContext) {
    for arrived in cx.received::<Arrived>() {
        if let Some(order) = cx.get_mut::<Order>(arrived.unit) {
            *order = Order::default();
        }
    }
    for command in cx.received::<Command>() {
        if let Err(reason) = obey(cx, command) {
            cx.send_to(command.player, Refused::new(reason));
        }
    }
}

/// Only `command.player` can be trusted: the engine filled it in.
fn obey(cx: &mut OrdersContext, command: &Command) -> Result<(), Refusal> {
    let owner = Owner::new(acting_team(cx, command.player)?);
    let order = order_from(cx, command, owner)?;
    let mut units = command.units;
    units.retain(|&unit| cx.has::<Order>(unit) && cx.get(unit) == Some(&owner));
    if units.is_empty() {
        return Err(Refusal::NotYours);
    }
    let terrain = cx.singleton::<Terrain>();
    for (&unit, offset) in units.iter().zip(formation::offsets()) {
        let spot = order.goal + offset;
        let is_reachable = terrain.is_open(spot) && terrain.is_clear(order.goal, spot);
        let spot = if is_reachable { spot } else { order.goal };
        if let Some(current) = cx.get_mut::<Order>(unit) {
            *current = Order { spot, ..order };
        }
    }
    Ok(())
}

fn order_from(cx: &OrdersContext, command: &Command, owner: Owner) -> Result<Order, Refusal> {
    let towards = |goal, stance| match cx.singleton::<Terrain>().is_open(goal) {
        true => Ok(Order::new(goal, goal, Entity::NONE, stance)),
        false => Err(Refusal::Blocked),
    };
    match command.intent.get() {
        Intent::Guard => Ok(Order::default()),
        Intent::Move { goal } => towards(goal, Stance::Move),
        Intent::Attack { goal } => towards(goal, Stance::Attack),
        Intent::Hunt { target } => {
            // A player can send any handle, and must not learn whether a hidden one is alive.
            let is_enemy = cx.sees(command.player, target)
                && cx.has::<Body>(target)
                && cx.get(target) != Some(&owner);
            let position = cx.get::<Position>(target).filter(|_| is_enemy);
            let goal = position.ok_or(Refusal::NoSuchEnemy)?.value;
            Ok(Order::new(goal, goal, target, Stance::Attack))
        }
    }
}

pub fn attend(mind: AttendRow, cx: &mut AttendContext) {
    let is_busy = mind.target.enemy.is_some()
        || mind
            .order
            .is_some_and(|order| order.stance != Stance::Guard)
        || mind
            .velocity
            .is_some_and(|velocity| velocity.value != Vec2::ZERO);
    let period = if is_busy {
        BUSY_TURN_TICKS
    } else {
        IDLE_TURN_TICKS
    };
    // The slot staggers the turns, so that every tick has an equal share of them.
    let last_turn = mind.attention.last_turn;
    let wait = period - (last_turn.get() + u64::from(mind.entity.slot())) % period;

    mind.attention.is_resting = !cx.reached(last_turn + wait);
    if !mind.attention.is_resting {
        mind.attention.last_turn = cx.now();
    }
}
