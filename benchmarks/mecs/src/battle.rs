//! The battle, with targeted messages, `reached` timers and the engine's grid.

use bench_workloads::battle::{Field, Recruit, digest};
use bench_workloads::{Workload, workload};

use schema::*;

mod schema {
    mecs_runtime::include_schema!("battle");
}

/// The battle in MECS.
pub fn battle(field: Field) -> Box<dyn Workload> {
    let mut world = World::new(1);
    world.singleton_mut::<Arena>().population = field.population;
    for recruit in field.armies() {
        world.spawn(unit(recruit));
    }
    workload(world, World::tick, |world| {
        let units = world.select::<(&Serial, &Position, &Health, &Weapon)>();
        let digests = units.map(|(entity, (serial, position, health, weapon))| {
            let slowed_until = world.get::<Slowed>(entity).map(|slowed| slowed.until.get());
            digest(
                serial.value,
                position.value.into(),
                health.value,
                weapon.ready_at.get(),
                slowed_until,
            )
        });
        digests.sum()
    })
}

fn unit(recruit: Recruit) -> Unit {
    Unit {
        serial: Serial::new(recruit.serial),
        position: Position::new(recruit.position.into()),
        goal: Goal::new(recruit.goal.into()),
        health: Health::new(recruit.health),
        weapon: Weapon::new(Tick::new(recruit.ready_at), recruit.damage, recruit.chills),
        ..Default::default()
    }
}

mod systems {
    use bench_workloads::battle::{
        self, Field, PERSONAL_SPACE, RANGE, RELOAD_TICKS, SLOW_TICKS, Steering,
    };

    use super::schema::*;

    pub fn aim(unit: AimRow, cx: &mut AimContext) {
        let from = unit.position.value;
        let current = cx.get::<Position>(unit.target.entity);
        if current.is_some_and(|enemy| battle::in_range(from.into(), enemy.value.into())) {
            return;
        }
        // `nearest_where` would settle a tie by entity order, which the peers cannot reproduce.
        let mut aim = battle::Aim::new(from.into(), unit.serial.value);
        cx.index::<Nearby>()
            .for_each_within(from, RANGE, |other, position| {
                aim.consider(other, position.into(), || {
                    cx.get::<Serial>(other).unwrap().value
                });
            });
        unit.target.entity = aim.target.unwrap_or(Entity::NONE);
    }

    pub fn fire(unit: FireRow, cx: &mut FireContext) {
        let target = unit.target.entity;
        if target.is_some() && cx.reached(unit.weapon.ready_at) {
            unit.weapon.ready_at = cx.now() + RELOAD_TICKS;
            cx.send(Hit::new(target, unit.weapon.damage));
            if unit.weapon.chills {
                cx.send(Chill::new(target));
            }
        }
    }

    pub fn slow(unit: SlowRow, cx: &mut SlowContext) {
        if cx.received::<Chill>().next().is_some() {
            let until = cx.now() + SLOW_TICKS;
            cx.insert(unit.entity, Slowed::new(until));
        } else if unit.slowed.is_some_and(|slowed| cx.reached(slowed.until)) {
            cx.remove::<Slowed>(unit.entity);
        }
    }

    pub fn steer(unit: SteerRow, cx: &mut SteerContext) {
        let mut steering = Steering::new(unit.position.value.into());
        cx.index::<Nearby>().for_each_within(
            unit.position.value,
            PERSONAL_SPACE,
            |_, neighbour| {
                steering.avoid(neighbour.into());
            },
        );
        let has_target = unit.target.entity.is_some();
        unit.velocity.value = steering
            .velocity(unit.goal.value.into(), has_target, unit.slowed.is_some())
            .into();
    }

    pub fn movement(unit: MovementRow, cx: &mut MovementContext) {
        unit.position.value += unit.velocity.value * cx.dt();
    }

    pub fn take_hits(unit: TakeHitsRow, cx: &mut TakeHitsContext) {
        unit.health.value -= cx.received::<Hit>().map(|hit| hit.damage).sum::<i32>();
        if unit.health.value <= 0 {
            cx.despawn(unit.entity);
            cx.send(Fallen::new(unit.serial.value));
        }
    }

    pub fn reinforce(cx: &mut ReinforceContext) {
        let field = Field {
            population: cx.singleton::<Arena>().population,
        };
        for fallen in cx.received::<Fallen>() {
            cx.spawn(super::unit(field.successor(fallen.serial)));
        }
    }
}
