//! Two servers that differ only in what one client may not see, on the same bad networks.

use crate::network::{any_send_rate, bad_path};
use crate::secrets::{ANN, Guest, Table, content};
use crate::seeds::for_seeds;
use fastrand::Rng;
use mecs_net::link::Conditions;
use mecs_net::{Join, Match};
use mecs_network_tests::onlooker;
use mecs_network_tests::sight::*;
use std::sync::{Arc, Mutex};

const CLIENTS: usize = 5;
const BUSY_TICKS: u32 = 150;

#[test]
fn hidden_values_change_no_datagram_and_every_replica_ends_with_what_it_may_see() {
    for_seeds(60, |seed| {
        let [plain, scrambled] = [false, true].map(|scrambles| play(seed, scrambles));
        assert!(plain.lines().count() > 10);
        let difference = plain
            .lines()
            .zip(scrambled.lines())
            .position(|(a, b)| a != b);
        assert_eq!((difference, plain.len()), (None, scrambled.len()));
    });
}

/// Changes what a player may not see just before each frame is sent, and undoes that afterwards.
struct Scrambler {
    player: PlayerId,
    random: Rng,
    /// The world as the tick left it.
    original: Option<World>,
    changed: Vec<Entity>,
    ghosts: Vec<Entity>,
}

impl Scrambler {
    fn scramble(&mut self, world: &mut World) {
        let (original, random) = (self.original.insert(world.clone()), &mut self.random);
        // Nobody can see these, and they have a page of slots to themselves.
        self.ghosts
            .retain(|&ghost| random.bool() || !world.despawn(ghost));
        self.ghosts.push(world.spawn(Ghost::default()));
        for unit in Vec::from_iter(original.entities()) {
            if self.ghosts.contains(&unit) || random.bool() {
                continue;
            }
            self.changed.push(unit);
            if !world.sees(self.player, unit) {
                (0..3).for_each(|_| systems::change(world, unit, random));
                if world.sees(self.player, unit) {
                    restore(world, original, unit);
                }
            } else if self.player.is_none() || world.get(unit) != Some(&Owner::new(self.player)) {
                // The player must not learn why it sees this one, either.
                world.insert(unit, Hand::new([random.u8(..); 4]));
                world.insert(unit, Landmark);
                world.remove::<Seen>(unit);
            } else {
                world.insert(unit, Cloak::new(random.u64(..2)));
            }
        }
    }

    fn undo(&mut self, world: &mut World) {
        if let Some(original) = self.original.take() {
            self.changed
                .drain(..)
                .for_each(|unit| restore(world, &original, unit));
            self.ghosts
                .iter()
                .for_each(|&ghost| world.send(Poke::new(ghost, PlayerId::NONE)));
        }
    }
}

fn restore(world: &mut World, original: &World, unit: Entity) {
    macro_rules! each {
        ($($component:ident)*) => {$(
            world.remove::<$component>(unit);
            original.get::<$component>(unit).map(|&value| world.insert(unit, value));
        )*};
    }
    each!(Owner Position Velocity Tile Health Atlas Hand Tome Seen Side Cloak Sensor Eye Landmark);
    (!original.is_enabled::<Health>(unit)).then(|| world.disable::<Health>(unit));
    (!original.is_enabled::<Side>(unit)).then(|| world.disable::<Side>(unit));
}

/// Returns every datagram to and from the first client.
fn play(seed: u64, scrambles: bool) -> String {
    let (random, mut units) = (&mut Rng::with_seed(seed), Vec::new());
    let mut world = World::new(scrambles.into());
    world.set_content(content(scrambles.into()));
    let ghost = world.spawn(Ghost::default());
    world.despawn(ghost);
    (0..random.u32(..500)).for_each(|_| systems::edit(&mut world, &mut units, random));
    let is_spectator = random.u8(..6) == 0;
    let see_all = !is_spectator && random.bool();
    let scrambler = Arc::new(Mutex::new(Scrambler {
        player: if is_spectator { PlayerId::NONE } else { ANN },
        random: Rng::with_seed(!seed),
        original: None,
        changed: Vec::new(),
        ghosts: Vec::new(),
    }));
    let (hook, end) = (scrambler.clone(), Arc::new(Mutex::new(Tick::MAX)));
    let last_tick = end.clone();
    let game = Match::from(world)
        .send_rate(any_send_rate(seed))
        .spectators_see_all(see_all)
        .after_tick(move |game| {
            if scrambles && game.world().now() < *last_tick.lock().unwrap() {
                hook.lock().unwrap().scramble(game.world_mut());
            }
        });
    let (mut table, mut log) = (Table::new(game), String::new());
    let step = |table: &mut Table| {
        table.step();
        scrambler.lock().unwrap().undo(table.world());
    };
    let role = |is_spectator| {
        if is_spectator {
            Join::default().spectator()
        } else {
            Join::default()
        }
    };
    let first = connect(&mut table, role(is_spectator), random);
    table.guests.push(first);
    while !table.guests[0].client.is_ready() {
        step(&mut table);
    }
    for _ in 0..BUSY_TICKS {
        let (index, is_spectator) = (random.usize(..CLIENTS * 12), random.u8(..4) == 0);
        if index >= CLIENTS * 9 && table.guests.len() < CLIENTS {
            let guest = connect(&mut table, role(is_spectator), random);
            table.guests.push(guest);
        } else if let Some(token) = table
            .guests
            .get(index)
            .and_then(|it| it.client.seat_token())
        {
            table.guests[index]
                .link
                .0
                .set_conditions(Conditions::default().loss(1.0));
            let guest = connect(
                &mut table,
                Join::default().resume(token),
                &mut Rng::with_seed(index as u64 ^ seed),
            );
            let old = std::mem::replace(&mut table.guests[index], guest);
            log += if index == 0 {
                old.link.1.lock().unwrap().clone()
            } else {
                String::new()
            }
            .as_str();
        }
        (0..random.u8(..8)).for_each(|_| systems::edit(table.world(), &mut units, random));
        step(&mut table);
        let checked = table.guests.get(random.usize(..CLIENTS * 4));
        assert!(
            checked
                .and_then(|it| it.client.check_hash())
                .is_none_or(|it| it.matches())
        );
    }
    log += &table.guests[0].link.1.lock().unwrap();
    *end.lock().unwrap() = Tick::new(0);
    units
        .iter()
        .for_each(|&unit| _ = table.world().remove::<Velocity>(unit));
    table.assert_converges(see_all);
    log
}

fn connect(table: &mut Table, join: Join<onlooker::Schema>, random: &mut Rng) -> Guest {
    let (conditions, config) = bad_path(random);
    table.connect(conditions, join.connection(config))
}
