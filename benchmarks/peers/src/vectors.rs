//! Loops over plain vectors: no handles, no change tracking, no holes.

use bench_workloads::motion::{self, Body, Scene};
use bench_workloads::{DT, Digest, Workload, changes, creatures, heavy, round_trip, workload};

#[derive(Default)]
struct Bodies {
    positions: Vec<[f32; 3]>,
    velocities: Vec<[f32; 3]>,
}

impl Bodies {
    fn new(scene: Scene) -> Self {
        let mut alive = vec![true; scene.spawned];
        for index in scene.doomed((0..scene.spawned).collect()) {
            alive[index] = false;
        }
        let mut bodies = Self {
            positions: Vec::with_capacity(scene.alive()),
            velocities: Vec::with_capacity(scene.alive()),
        };
        scene
            .bodies()
            .zip(alive)
            .filter(|(_, alive)| *alive)
            .for_each(|(body, _)| bodies.push(body));
        bodies
    }

    fn push(&mut self, body: Body) {
        self.positions.push(body.position);
        self.velocities.push(body.velocity);
    }

    fn digest(&mut self) -> Digest {
        self.positions
            .iter()
            .zip(&self.velocities)
            .map(|(p, v)| motion::digest(p, v))
            .sum()
    }
}

/// Moves the bodies row by row.
pub fn movement(scene: Scene) -> Box<dyn Workload> {
    let step = |bodies: &mut Bodies| {
        for (position, velocity) in bodies.positions.iter_mut().zip(&bodies.velocities) {
            motion::advance(position, velocity);
        }
    };
    workload(Bodies::new(scene), step, Bodies::digest)
}

/// Moves the bodies as one run of floats, which vectorises perfectly.
pub fn movement_flattened(scene: Scene) -> Box<dyn Workload> {
    let step = |bodies: &mut Bodies| {
        let positions = bodies.positions.as_flattened_mut();
        for (position, velocity) in positions.iter_mut().zip(bodies.velocities.as_flattened()) {
            *position += velocity * DT;
        }
    };
    workload(Bodies::new(scene), step, Bodies::digest)
}

/// Moves only the bodies that have a velocity, from a list of where they lie.
pub fn movement_listed(scene: Scene) -> Box<dyn Workload> {
    let moving = scene.bodies().zip(0..).filter(|(body, _)| body.moves());
    let list: Vec<u32> = moving.map(|(_, index)| index).collect();
    let step = move |bodies: &mut Bodies| {
        for index in list.iter().map(|&index| index as usize) {
            motion::advance(&mut bodies.positions[index], &bodies.velocities[index]);
        }
    };
    workload(Bodies::new(scene), step, Bodies::digest)
}

/// Updates the bar of each changed health on the spot.
pub fn consume_changes(count: usize) -> Box<dyn Workload> {
    let mut picker = changes::Picker::new((0..count).collect());
    let healths: Vec<u32> = (0..count as u32).collect();
    let bars: Vec<u32> = healths.iter().map(|&health| changes::bar(health)).collect();
    workload(
        (healths, bars),
        move |(healths, bars)| {
            for index in picker.pick() {
                healths[index] += 1;
                bars[index] = changes::bar(healths[index]);
            }
        },
        |(healths, bars)| {
            healths
                .iter()
                .zip(bars)
                .map(|(h, b)| changes::digest(*h, *b))
                .sum()
        },
    )
}

/// Reads every position by index, in random order.
pub fn random_get(count: usize) -> Box<dyn Workload> {
    let positions = Bodies::new(Scene::new(count)).positions;
    let order = motion::shuffled((0..count as u32).collect());
    workload(
        0,
        move |total| {
            *total = order
                .iter()
                .fold(*total, |sum, &i| motion::tally(sum, &positions[i as usize]))
        },
        |total| Digest::number(*total),
    )
}

/// Fills and empties a column of options.
pub fn insert_remove(count: usize) -> Box<dyn Workload> {
    let positions = Bodies::new(Scene::new(count)).positions;
    round_trip(
        vec![None; count],
        |shields| {
            shields
                .iter_mut()
                .zip(0..)
                .for_each(|(shield, n)| *shield = Some(n))
        },
        |shields| shields.fill(None),
        move |shields| {
            let rows = positions.iter().zip(shields);
            rows.filter_map(|(position, shield)| Some(motion::shield_digest(position, (*shield)?)))
                .sum()
        },
    )
}

/// Pushes bodies, then clears the vectors.
pub fn spawn_despawn(count: usize) -> Box<dyn Workload> {
    round_trip(
        Bodies::default(),
        move |bodies| (0..count as u32).for_each(|n| bodies.push(Body::numbered(n))),
        |bodies| {
            bodies.positions.clear();
            bodies.velocities.clear();
        },
        Bodies::digest,
    )
}

/// Runs the creatures' state machine over a vector for each component.
pub fn branchy(count: usize) -> Box<dyn Workload> {
    let columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = creatures::population(count)
        .map(|c| (c.position, c.velocity, c.energy, c.mood, c.leash))
        .collect();
    workload(
        columns,
        |(positions, velocities, energies, moods, leashes)| {
            let rows = positions
                .iter_mut()
                .zip(velocities)
                .zip(energies)
                .zip(moods)
                .zip(leashes);
            rows.for_each(|((((p, v), energy), mood), leash)| {
                creatures::behave(p, v, energy, mood, *leash)
            });
        },
        |(positions, velocities, energies, moods, _)| {
            let rows = positions.iter().zip(velocities).zip(energies).zip(moods);
            rows.map(|(((p, v), energy), mood)| creatures::digest(p, v, *energy, *mood))
                .sum()
        },
    )
}

/// Runs the heavy rows on one thread.
pub fn heavy(count: usize) -> Box<dyn Workload> {
    workload(
        (0..count).map(heavy::seed).collect::<Vec<_>>(),
        |values| {
            values
                .iter_mut()
                .for_each(|value| *value = heavy::churn(*value))
        },
        |values| values.iter().map(|&value| Digest::number(value)).sum(),
    )
}

/// Copies the component bytes of two scenes in turn over those of a third.
pub fn memcpy(scene: Scene) -> Box<dyn Workload> {
    let mut sources = [scene, scene.reseeded()].map(Bodies::new);
    let step = move |copy: &mut Bodies| {
        sources.swap(0, 1);
        copy.positions.copy_from_slice(&sources[0].positions);
        copy.velocities.copy_from_slice(&sources[0].velocities);
    };
    workload(
        Bodies::new(scene.reseeded().reseeded()),
        step,
        Bodies::digest,
    )
}
