//! A match depends on its seed, setup and content, and on nothing else.

use crate::field::content;
use game_example::schema::*;
use game_example::{bot, new_match};

pub fn bot_match(seed: u64, setup: Setup) -> World {
    let mut world = new_match(seed, setup, content()).unwrap();
    bot::join_all(&mut world);
    world
}

fn play(world: &mut World, ticks: u64) -> u64 {
    for _ in 0..ticks {
        bot::play_all(world);
        world.tick();
    }
    world.hash()
}

/// Any change to the rules, the content or the engine's semantics shows here. If it is meant, accept
/// the new value with `cargo insta review`.
#[test]
fn the_hash_of_a_match_is_pinned() {
    let hash = play(&mut bot_match(1, Setup::new(4, 48)), 3600);
    insta::assert_snapshot!("hash", format!("{hash:016x}"));
}

#[test]
fn skipping_and_threads_change_nothing() {
    // The large match has enough rows to be split across threads.
    for (setup, rounds, ticks) in [(Setup::new(3, 36), 12, 100), (Setup::new(8, 5000), 2, 16)] {
        let mut worlds = [(true, 1), (false, 1), (true, 4)].map(|(skipping, threads)| {
            let mut world = bot_match(2, setup);
            world.set_skipping(skipping);
            world.set_threads(threads);
            world
        });
        for round in 0..rounds {
            let hashes = worlds.each_mut().map(|world| play(world, ticks));
            assert_eq!(hashes, [hashes[0]; 3], "{setup:?}, round {round}");
        }
    }
}

#[test]
fn a_whole_match_passes_the_audit() {
    let mut world = bot_match(3, Setup::new(2, 24));
    while world.singleton::<Standing>().phase != Phase::Over {
        assert!(world.now().get() < 3600);
        bot::play_all(&mut world);
        world.audit_tick().unwrap();
    }
}

/// What a player's client would have of a world, in the same slots.
fn as_seen_by(world: &World, player: PlayerId) -> World {
    let mut seen = world.clone();
    let hidden: Vec<_> = world
        .entities()
        .filter(|&it| !seen.sees(player, it))
        .collect();
    for entity in hidden {
        seen.despawn(entity);
    }
    *seen.singleton_mut() = Treasury::default();
    *seen.singleton_mut() = BotSeed::default();
    for entity in world.entities() {
        if world.get(entity) != Some(&Commander::new(player)) {
            seen.remove::<Order>(entity);
            seen.remove::<Barracks>(entity);
            seen.remove::<Purse>(entity);
        }
        seen.remove::<Velocity>(entity);
        seen.remove::<Armament>(entity);
        seen.remove::<Target>(entity);
        seen.remove::<Search>(entity);
        seen.remove::<Attention>(entity);
        seen.remove::<Income>(entity);
        seen.remove::<Seen>(entity);
        seen.remove::<Vision>(entity);
        seen.remove::<Viewer>(entity);
    }
    for found in seen.entities().filter_map(|it| seen.inspect(it)) {
        assert!(
            found.components().all(|it| it.info.replicate),
            "remove the rest, above: {found}"
        );
    }
    seen
}

#[test]
fn bots_decide_the_same_without_what_their_clients_would_lack() {
    let mut world = bot_match(4, Setup::new(4, 48));
    let mut decisions = 0;
    for _ in 0..300 {
        play(&mut world, 4);
        for player in world.players() {
            let actions = bot::decide(&world, player, 4);
            assert_eq!(bot::decide(&as_seen_by(&world, player), player, 4), actions);
            decisions += actions.len();
        }
    }
    assert!(decisions > 20);
}
