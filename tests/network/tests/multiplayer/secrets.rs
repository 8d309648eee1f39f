//! Hidden information, case by case.

use crate::memory;
use crate::network::{TICK, Tapped, milliseconds};
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Client, Join, Match, Server};
use mecs_network_tests::direct::Direct;
use mecs_network_tests::sight::*;
use mecs_network_tests::{onlooker, state};
use std::mem::take;
use std::sync::{Arc, Mutex};

pub const ANN: PlayerId = PlayerId::new(1);
const BOB: PlayerId = PlayerId::new(2);

/// A server and its guests, in virtual time.
pub struct Table {
    pub server: Server<Schema>,
    pub guests: Vec<Guest>,
    link: Arc<LocalLink>,
    entropy: Entropy,
}

pub struct Guest {
    pub client: Client<onlooker::Schema>,
    pub link: Arc<Tapped>,
    /// All that its views have reported.
    pub despawned: Vec<Entity>,
    pub hidden: Vec<Entity>,
    pub poked: Vec<Entity>,
}

impl Table {
    pub fn new(game: impl Into<Match<Schema>>) -> Self {
        let (link, mut entropy) = (
            Arc::new(LocalLink::server(Clock::manual())),
            Entropy::insecure_from_seed(1),
        );
        let server = Server::new(
            link.clone(),
            game,
            ListenerConfig::new(Admission::Open),
            entropy.fork(),
        );
        Self {
            server,
            guests: Vec::new(),
            link,
            entropy,
        }
    }

    /// With Ann and Bob.
    pub fn for_two(game: impl Into<Match<Schema>>) -> Self {
        let mut table = Self::new(game);
        (0..2).for_each(|_| table.join(Join::default()));
        table
    }

    pub fn world(&mut self) -> &mut World {
        self.server.game_mut().world_mut()
    }

    pub fn connect(&mut self, conditions: Conditions, join: Join<onlooker::Schema>) -> Guest {
        let link = Arc::new(Tapped(
            self.link.client(conditions),
            Arc::new(Mutex::default()),
        ));
        let client = Client::new(
            link.clone(),
            self.link.local_address(),
            join.entropy(self.entropy.fork()),
        );
        Guest {
            client: client.unwrap(),
            link,
            despawned: Vec::new(),
            hidden: Vec::new(),
            poked: Vec::new(),
        }
    }

    fn join(&mut self, join: Join<onlooker::Schema>) {
        let guest = self.connect(Conditions::default(), join);
        self.guests.push(guest);
        self.settle();
    }

    pub fn step(&mut self) {
        self.link.clock().advance(TICK);
        self.server.update().unwrap();
        for guest in &mut self.guests {
            guest.client.update().unwrap();
            let view = guest.client.view();
            guest.despawned.extend(view.despawned());
            guest.hidden.extend(view.hidden());
            guest
                .poked
                .extend(view.messages::<onlooker::Poked>().map(|it| it.unit));
        }
    }

    /// Runs until every guest has a whole tick after this one, and a right hash of it.
    #[track_caller]
    pub fn settle(&mut self) {
        let tick = self.world().now() + 1;
        for _ in 0..3600 {
            self.step();
            let checks = Vec::from_iter(self.guests.iter().map(|it| it.client.check_hash()));
            assert!(checks.iter().flatten().all(|check| check.matches()));
            if checks
                .iter()
                .all(|check| check.is_some_and(|it| it.tick >= tick))
            {
                return;
            }
        }
        panic!("it did not settle within a minute");
    }

    /// Asserts that each guest has exactly what it may see.
    #[track_caller]
    pub fn assert_converges(&mut self, spectators_see_all: bool) {
        self.settle();
        let world = self.server.game_mut().world_mut();
        for Guest { client, .. } in &self.guests {
            let (mut expected, player) =
                (state::of_server(world), client.player().unwrap_or_default());
            let sees_all = spectators_see_all && player.is_none();
            expected.retain(|&unit, components| {
                let is_public = |it: &(String, _, _)| it.0 != "Hand" && it.0 != "Tome";
                if !sees_all && (player.is_none() || world.get(unit) != Some(&Owner::new(player))) {
                    components.retain(is_public);
                }
                components.iter().any(is_public)
                    && (sees_all || unit.is_none() || world.sees(player, unit))
            });
            assert_eq!(state::of_client(client.world()), expected, "{player:?}");
        }
    }

    fn has(&self, guest: usize, unit: Entity) -> bool {
        self.guests[guest].client.world().is_alive(unit)
    }
}

pub fn ghost(by: Teams) -> Ghost {
    Ghost {
        seen: Seen::new(by),
        health: Health::new(7, Entity::NONE),
    }
}

/// Ann is red and Bob is blue.
pub fn with_sides() -> (World, [Entity; 2]) {
    let mut world = World::new(0);
    let sides = [(ANN, Teams::RED), (BOB, Teams::BLUE)].map(|(player, teams)| {
        let side = world.spawn(());
        world.insert(side, Owner::new(player));
        world.insert(side, Side::new(teams));
        side
    });
    (world, sides)
}

#[test]
fn a_hidden_entity_costs_no_byte_and_comes_into_sight_whole() {
    let bytes_with = |is_busy: bool| {
        let (mut world, _) = with_sides();
        let [stays, dies] = [(); 2].map(|()| world.spawn(ghost(Teams::BLUE)));
        let mut direct = Direct::with_secrets(world);
        let bytes = Vec::from_iter((0..20).map(|points| {
            if is_busy {
                direct.world.insert(dies, Health::new(points, stays));
                (points == 10).then(|| direct.world.despawn(dies));
            }
            direct.step()
        }));
        direct.world.insert(stays, Seen::new(Teams::RED));
        direct.step();
        assert_eq!(
            direct.seen.get(stays),
            Some(&onlooker::Health::new(7, Entity::NONE))
        );
        bytes
    };
    assert_eq!(bytes_with(true), bytes_with(false));
}

#[test]
fn leaving_sight_is_told_from_dying() {
    let (mut world, _) = with_sides();
    let [hides, dies, hides_and_dies] = [(); 3].map(|()| world.spawn(ghost(Teams::RED)));
    let mut table = Table::for_two(world);
    // The news is lost for a while, and meanwhile must not come to include the death.
    table.guests[0]
        .link
        .0
        .set_conditions(Conditions::default().loss(1.0));
    table.world().insert(hides, Seen::new(Teams::BLUE));
    table.world().insert(hides_and_dies, Seen::new(Teams::BLUE));
    table.world().despawn(dies);
    table.step();
    table.world().despawn(hides_and_dies);
    table.step();
    table.guests[0].link.0.set_conditions(Conditions::default());
    table.assert_converges(false);
    assert_eq!(table.guests[0].despawned, [hides, dies, hides_and_dies]);
    assert_eq!(table.guests[0].hidden, [hides, hides_and_dies]);
    assert_eq!(
        (&table.guests[1].despawned[..], &table.guests[1].hidden[..]),
        (&[hides_and_dies][..], &[][..])
    );
}

#[test]
fn a_successor_in_its_slot_does_not_turn_leaving_sight_into_dying() {
    for (is_lost, is_updated) in [(true, true), (false, false), (true, false)] {
        let (mut world, mut random) = (with_sides().0, fastrand::Rng::with_seed(1));
        let mut unit = world.spawn(ghost(Teams::RED));
        let mut table = Table::for_two(world);
        let step = |table: &mut Table| match is_updated {
            true => table.step(),
            false => {
                table.link.clock().advance(TICK);
                table.server.update().unwrap();
                table.guests[0].client.keep_alive();
            }
        };
        // Each letter is the end of one entity of the slot: it hides first, or dies in sight.
        for fates in ["hdhhdhhh", "h", "d", "hd", "dh", "hh"] {
            let (first, path) = (unit, Conditions::default().loss(is_lost.into()));
            table.guests[0].link.0.set_conditions(path);
            for fate in fates.chars() {
                if fate == 'h' {
                    table.world().insert(unit, Seen::new(Teams::empty()));
                    (0..2).for_each(|_| step(&mut table));
                }
                table.world().despawn(unit);
                unit = table.world().spawn(ghost(Teams::RED));
                assert_eq!(unit.slot(), first.slot());
                // The largest component shares its chunk with the news.
                let atlas = Atlas::new(std::array::from_fn(|_| random.u64(..)));
                table.world().insert(unit, atlas);
                (0..2).for_each(|_| step(&mut table));
            }
            table.guests[0].link.0.set_conditions(Conditions::default());
            table.assert_converges(false);
            let guest = &mut table.guests[0];
            let case = format!("{fates}, lost {is_lost}, updated {is_updated}");
            assert_eq!(take(&mut guest.despawned), [first], "{case}");
            assert_eq!(
                take(&mut guest.hidden) == [first],
                fates.starts_with('h'),
                "{case}"
            );
            // Time for the acknowledgement.
            table.settle();
        }
    }
}

#[test]
fn hiding_and_showing_leave_no_ghost_whichever_datagrams_arrive_in_whichever_order() {
    for script in 0..1 << 10 {
        let (mut world, _) = with_sides();
        let unit = world.spawn(ghost(Teams::RED));
        world.insert(unit, Atlas::default());
        let (mut direct, mut payloads) = (Direct::with_secrets(world), Vec::new());
        direct.step();
        for step in 0..4 + script % 2 {
            let by = [Teams::BLUE, Teams::RED][step % 2];
            direct.world.insert(unit, Seen::new(by));
            direct.world.insert(unit, Health::new(step as u16, unit));
            direct.world.remove::<Atlas>(unit);
            payloads.extend(direct.tick());
        }
        let random = &mut fastrand::Rng::with_seed(script as u64);
        random.shuffle(&mut payloads);
        for payload in payloads {
            let is_kept = random.bool() && direct.receive(&payload.bytes).unwrap();
            direct
                .subscription
                .answer(payload.tag, is_kept && random.bool());
        }
        direct.step();
        let expected = (script % 2 == 0).then_some(onlooker::Health::new(3, unit));
        assert_eq!(direct.seen.get(unit).copied(), expected);
        assert!(
            direct.seen.is_alive(unit) == expected.is_some()
                && !direct.seen.has::<onlooker::Atlas>(unit)
        );
    }
}

#[test]
fn a_hand_follows_its_owner_while_acknowledgements_are_in_flight() {
    let mut world = World::new(0);
    let seat = world.spawn(());
    world.insert(seat, Owner::new(ANN));
    let mut table = Table::for_two(world);
    table.guests[0]
        .link
        .0
        .set_conditions(Conditions::default().latency(milliseconds(100)));
    for card in 0..30 {
        table.world().insert(seat, Hand::new([card; 4]));
        table
            .world()
            .insert(seat, Owner::new(if card < 20 { ANN } else { BOB }));
        table.step();
        let hands = [0, 1].map(|guest| {
            table.guests[guest]
                .client
                .world()
                .get::<onlooker::Hand>(seat)
                .map(|it| it.cards[0])
        });
        assert!(hands[0] < Some(20) && hands[1] == (card >= 20).then_some(card));
    }
    table.assert_converges(false);
    assert!(table.has(0, seat) && !table.guests[0].client.world().has::<onlooker::Hand>(seat));
}

#[test]
fn a_player_who_changes_team_gets_the_other_sight_and_keeps_what_both_have() {
    let (mut world, [side, _]) = with_sides();
    let [red, blue, both] =
        [Teams::RED, Teams::BLUE, Teams::all()].map(|by| world.spawn(ghost(by)));
    world.insert(both, Health::new(1, blue));
    let mut table = Table::for_two(world);
    let foe = table.guests[0]
        .client
        .world()
        .get::<onlooker::Health>(both)
        .unwrap()
        .foe;
    assert!(foe == blue && !table.has(0, blue) && table.has(1, blue));
    table.world().insert(side, Side::new(Teams::BLUE));
    table.assert_converges(false);
    assert!(table.has(0, blue) && table.guests[0].despawned == [red]);
}

#[test]
fn a_message_goes_to_those_who_see_its_target_or_just_did() {
    let (mut world, _) = with_sides();
    let unit = world.spawn(ghost(Teams::RED));
    let mut table = Table::for_two(world);
    let mut poke = |by, only| {
        match by {
            Some(by) => table.world().insert(unit, Seen::new(by)),
            None => table.world().despawn(unit),
        };
        table.world().send(Poke::new(unit, only));
        table.settle();
        [0, 1].map(|guest| std::mem::take(&mut table.guests[guest].poked).len())
    };
    assert_eq!(poke(Some(Teams::RED), PlayerId::NONE), [1, 0]);
    assert_eq!(poke(Some(Teams::BLUE), PlayerId::NONE), [1, 1]);
    assert_eq!(poke(Some(Teams::BLUE), PlayerId::NONE), [0, 1]);
    assert_eq!(poke(Some(Teams::BLUE), ANN), [1, 0]);
    assert_eq!(poke(None, PlayerId::NONE), [0, 1]);
    assert_eq!(poke(None, PlayerId::NONE), [0, 0]);
}

#[test]
fn spectators_see_only_what_no_rule_hides_unless_the_match_says_so() {
    for see_all in [false, true] {
        let (mut world, [side, _]) = with_sides();
        let unit = world.spawn(ghost(Teams::all()));
        world.insert(side, Hand::default());
        let mut table = Table::new(Match::from(world).spectators_see_all(see_all));
        table.join(Join::default().spectator());
        table.assert_converges(see_all);
        let has_hand = table.guests[0].client.world().has::<onlooker::Hand>(side);
        assert_eq!(
            (table.has(0, side), table.has(0, unit), has_hand),
            (true, see_all, see_all)
        );
    }
}

pub fn content(gold: u32) -> Content {
    let mut content = Content::new();
    content.insert("chest", Booty::new(gold)).unwrap();
    content.insert("ace", Card::new(11)).unwrap();
    content
}

#[test]
fn a_server_only_asset_stays_there() {
    let mut world = World::new(0);
    world.set_content(content(5));
    let table = Table::for_two(world);
    let seen = table.guests[0].client.world();
    assert_eq!(
        seen.asset(Asset::named("ace")),
        Some(&onlooker::Card::new(11))
    );
    assert_eq!(
        seen.asset::<onlooker::Treasure>(Asset::named("chest")),
        None
    );
}

#[test]
fn a_new_world_replaces_what_each_client_sees() {
    let (mut world, _) = with_sides();
    let unit = world.spawn(ghost(Teams::RED));
    let mut table = Table::for_two(world);
    let earlier = table.world().clone();
    let (mut next, _) = with_sides();
    assert_eq!(next.spawn(ghost(Teams::BLUE)), unit);
    *table.world() = next;
    table.assert_converges(false);
    assert!(!table.has(0, unit) && table.has(1, unit));
    table.world().clone_from(&earlier);
    table.assert_converges(false);
    assert!(table.has(0, unit) && !table.has(1, unit));
}

#[test]
fn a_client_that_arrives_as_the_match_ends_gets_its_last_sight() {
    let (mut world, _) = with_sides();
    let unit = world.spawn(ghost(Teams::RED));
    world.set_content(content(5));
    let mut table = Table::new(world);
    let mut guest = table.connect(
        Conditions::default().latency(milliseconds(50)),
        Join::default(),
    );
    while guest.client.update().is_ok() {
        table.step();
        if table.server.game().clients().count() > 0 {
            table.server.game_mut().end("over");
        }
    }
    assert!(guest.client.world().is_alive(unit));
}

#[test]
fn what_a_client_has_left_behind_is_freed() {
    let mut world = World::new(0);
    let mut spawn = |x: i32| {
        world.spawn(Unit {
            position: Position::new(Vec2::X * x as f32),
        })
    };
    let eye = spawn(0);
    (0..20_000).for_each(|x| _ = spawn(x));
    world.insert(eye, Eye);
    world.insert(eye, Owner::new(ANN));
    let mut direct = Direct::with_secrets(world);
    direct.step();
    let before = memory::held();
    for x in (0..20_000).step_by(20).chain([0; 200]) {
        direct.world.insert(eye, Position::new(Vec2::X * x as f32));
        direct.step();
    }
    // The replica's world keeps a generation and a position for each slot, which is 12 bytes.
    let bytes_a_slot = (memory::held() - before) / 20_000;
    assert!(bytes_a_slot < 24, "{bytes_a_slot}");
}

#[test]
fn a_death_that_systems_hear_of_a_tick_later_still_reaches_its_witnesses() {
    for (ticks_later, expected) in [(1, 1), (2, 0)] {
        let (mut world, _) = with_sides();
        let unit = world.spawn(ghost(Teams::RED));
        let mut table = Table::for_two(world);
        table.world().despawn(unit);
        (0..ticks_later).for_each(|_| table.step());
        table.world().send(Poke::new(unit, PlayerId::NONE));
        table.settle();
        assert_eq!(
            [0, 1].map(|guest| table.guests[guest].poked.len()),
            [expected, 0]
        );
    }
}

#[test]
fn no_datagram_has_only_a_part_of_a_small_entity() {
    let mut direct = Direct::with_secrets(World::new(0));
    let units = Vec::from_iter((0..600).map(|_| direct.world.spawn(ghost(Teams::empty()))));
    let random = &mut fastrand::Rng::with_seed(1);
    for round in 0..30 {
        for &unit in units.iter().filter(|_| round == 0 || random.bool()) {
            direct.world.insert(unit, Owner::new(ANN));
            direct.world.insert(unit, Hand::new([round; 4]));
            direct.world.insert(unit, Health::new(round.into(), unit));
        }
        // This gives the cells of one entity different bases.
        units.iter().for_each(|&unit| {
            _ = direct
                .world
                .insert(unit, Position::new(Vec2::X * f32::from(round)))
        });
        for payload in direct.tick_within(5) {
            let is_kept = random.bool() && direct.receive(&payload.bytes).unwrap();
            direct.subscription.answer(payload.tag, is_kept);
            for unit in direct.seen.entities() {
                let health = direct.seen.get::<onlooker::Health>(unit).unwrap();
                assert_eq!(
                    health.points,
                    u16::from(direct.seen.get::<onlooker::Hand>(unit).unwrap().cards[0])
                );
                assert!(
                    direct.seen.has::<onlooker::Owner>(unit)
                        && direct.seen.has::<onlooker::Position>(unit)
                );
            }
        }
    }
    assert_eq!(direct.seen.entity_count(), units.len());
}

#[test]
fn a_large_first_state_waits_for_acknowledgements_and_is_not_called_complete_early() {
    let (mut world, _) = with_sides();
    let units = Vec::from_iter((0..40_000).map(|_| world.spawn(ghost(Teams::RED))));
    let mut direct = Direct::with_secrets(world);
    let payloads = Vec::from_iter((0..5).flat_map(|_| direct.tick()));
    direct.deliver(&payloads);
    assert_eq!(direct.seen.entity_count(), 16_384);
    direct.world.despawn(units[39_999]);
    for _ in 0..5 {
        assert!(
            direct.replica.complete_through().is_none() || direct.seen.entity_count() == 40_001
        );
        direct.step();
    }
    assert!(direct.replica.complete_through().is_some() && direct.seen.entity_count() == 40_001);
}
