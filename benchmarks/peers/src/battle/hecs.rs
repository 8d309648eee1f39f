//! The battle as plain hecs loops.

use bench_workloads::battle::{self, Field, SLOW_TICKS};
use bench_workloads::{Workload, workload};
use hecs::{Entity, World};

use super::grid::Grid;
use super::{
    Goal, Health, Hit, Inspected, Position, Serial, Slowed, Target, Velocity, Weapon, digest, unit,
};

/// The battle in hecs.
pub fn hecs(field: Field) -> Box<dyn Workload> {
    let mut world = World::new();
    world.extend(field.armies().map(unit::<Entity>));
    let battle = Battle {
        world,
        field,
        now: 0,
        grid: Grid::new(field),
        hits: Vec::new(),
        chilled: Vec::new(),
        thawed: Vec::new(),
        fallen: Vec::new(),
    };
    workload(battle, Battle::tick, |battle| {
        battle
            .world
            .query_mut::<Inspected>()
            .into_iter()
            .map(digest)
            .sum()
    })
}

struct Battle {
    world: World,
    field: Field,
    now: u64,
    grid: Grid<Entity>,
    hits: Vec<Hit<Entity>>,
    chilled: Vec<Entity>,
    thawed: Vec<Entity>,
    fallen: Vec<(Entity, u32)>,
}

impl Battle {
    fn tick(&mut self) {
        let units = self
            .world
            .query_mut::<(Entity, &Position, &Serial)>()
            .into_iter();
        self.grid
            .rebuild(units.map(|(entity, position, serial)| (entity, position.0, serial.0)));
        self.aim();
        self.fire();
        self.steer_and_move();
        self.take_hits();
        self.update_slows();
        self.replace_fallen();
        self.now += 1;
    }

    fn aim(&mut self) {
        let positions = self.world.view::<&Position>();
        let mut units = self
            .world
            .query::<(&Position, &Serial, &mut Target<Entity>)>();
        units.iter().for_each(|(position, serial, target)| {
            let current = target.0.and_then(|entity| positions.get(entity));
            if !current.is_some_and(|enemy| battle::in_range(position.0, enemy.0)) {
                target.0 = self.grid.nearest_enemy(position.0, serial.0);
            }
        });
    }

    fn fire(&mut self) {
        let units = self
            .world
            .query_mut::<(&Target<Entity>, &mut Weapon)>()
            .into_iter();
        units.for_each(|(target, weapon)| {
            if let Some(hit) = weapon.fire(target, self.now) {
                self.hits.push(hit);
            }
        });
    }

    fn steer_and_move(&mut self) {
        let units = self.world.query_mut::<(
            &Position,
            &Goal,
            &Target<Entity>,
            Option<&Slowed>,
            &mut Velocity,
        )>();
        units
            .into_iter()
            .for_each(|(position, goal, target, slowed, velocity)| {
                velocity.0 = self.grid.steering(position.0).velocity(
                    goal.0,
                    target.0.is_some(),
                    slowed.is_some(),
                );
            });
        let units = self
            .world
            .query_mut::<(&mut Position, &Velocity)>()
            .into_iter();
        units.for_each(|(position, velocity)| battle::advance(&mut position.0, velocity.0));
    }

    fn take_hits(&mut self) {
        let mut units = self
            .world
            .view_mut::<(&mut Health, &Serial, Option<&mut Slowed>)>();
        for hit in self.hits.drain(..) {
            let (health, serial, slowed) = units.get_mut(hit.target).unwrap();
            if health.take(hit.damage) {
                self.fallen.push((hit.target, serial.0));
            }
            match slowed {
                Some(slowed) if hit.chills => slowed.until = self.now + SLOW_TICKS,
                None if hit.chills => self.chilled.push(hit.target),
                _ => {}
            }
        }
    }

    fn update_slows(&mut self) {
        let slows = self.world.query_mut::<(Entity, &Slowed)>().into_iter();
        self.thawed.extend(
            slows
                .filter(|(_, slowed)| self.now >= slowed.until)
                .map(|(entity, _)| entity),
        );
        for entity in self.thawed.drain(..) {
            self.world.remove_one::<Slowed>(entity).unwrap();
        }
        for entity in self.chilled.drain(..) {
            self.world
                .insert_one(
                    entity,
                    Slowed {
                        until: self.now + SLOW_TICKS,
                    },
                )
                .unwrap();
        }
    }

    fn replace_fallen(&mut self) {
        for (entity, serial) in self.fallen.drain(..) {
            self.world.despawn(entity).unwrap();
            self.world
                .spawn(unit::<Entity>(self.field.successor(serial)));
        }
    }
}
