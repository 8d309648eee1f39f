//! How matches end.

use crate::field::*;
use game_example::bot;
use game_example::schema::*;

fn is_over(world: &World) -> bool {
    world.singleton::<Standing>().phase == Phase::Over
}

fn winner(world: &World) -> Option<Team> {
    world.singleton::<Standing>().winner.get()
}

#[test]
fn a_side_without_bases_is_disbanded_and_the_last_one_wins() {
    let mut world = begun(Setup::new(3, 9));
    world.despawn(world.base_of(Team::Red));
    world.tick();
    assert_eq!(
        world.singleton::<Standing>().defeated[..3],
        [true, false, false]
    );
    assert_eq!(world.index::<Armies>().get(Team::Red).count(), 0);
    assert!(!is_over(&world));

    let base = world.base_of(Team::Green);
    world.get_mut::<Health>(base).unwrap().current = 1;
    let besieger = world.enlist(Team::Blue, "archer", world.place_of(base) + Vec2::X * 2.0);
    world.attempt(BLUE, attack(&[besieger], base));
    world.until(100, is_over);
    assert_eq!(winner(&world), Some(Team::Blue));
    let finished = world.sent::<Finished>().map(|side| side.has_won);
    assert_eq!(finished.collect::<Vec<_>>(), [false, true, false]);
}

#[test]
fn losing_the_last_bases_together_is_a_draw() {
    let mut world = duel();
    world.despawn(world.base_of(Team::Red));
    world.despawn(world.base_of(Team::Blue));
    world.tick();
    assert!(is_over(&world));
    assert_eq!(winner(&world), None);
}

#[test]
fn a_tie_plays_on_until_one_side_leads_and_then_all_is_final() {
    let mut world = duel();
    world.singleton_mut::<Rules>().score_to_win = 2;
    world.advance(300);
    assert!(!is_over(&world));

    let point = world.query::<CapturePoints>().next().unwrap().entity;
    world.insert(point, Owner::new(Team::Blue));
    world.tick();
    assert_eq!(winner(&world), Some(Team::Blue));
    let ledgers = |world: &World| {
        (
            *world.singleton::<Scoreboard>(),
            *world.singleton::<Treasury>(),
        )
    };
    let last = ledgers(&world);
    let train = Train::new(world.base_of(Team::Red), Asset::named("archer"));
    assert_eq!(world.attempt(RED, train), Some(Refusal::NotPlaying));
    world.advance(200);
    assert_eq!(ledgers(&world), last);
}

#[test]
fn a_bot_beats_an_idle_player() {
    let mut world = begun(Setup::new(2, 24));
    while !is_over(&world) && world.now().get() < 3600 {
        for action in bot::decide(&world, BLUE, 1) {
            action.input(&mut world, BLUE);
        }
        world.tick();
    }
    assert_eq!(winner(&world), Some(Team::Blue));
}

#[test]
fn bots_fight_their_matches_to_an_end_and_either_side_may_win() {
    let mut winners = Vec::new();
    for seed in 1..=4 {
        let mut world = crate::determinism::bot_match(seed, Setup::new(2, 24));
        while !is_over(&world) && world.now().get() < 3600 {
            bot::play_all(&mut world);
            world.tick();
            assert_eq!(
                world
                    .sent::<Refused>()
                    .filter(|refused| refused.reason != Refusal::NotYours)
                    .count(),
                0
            );
        }
        let [red, blue, ..] = world.singleton::<Scoreboard>().tallies;
        assert!(
            red.kills >= 5 && blue.kills >= 5,
            "seed {seed}: {red:?}, {blue:?}"
        );
        winners.push(winner(&world).unwrap_or_else(|| panic!("seed {seed} has no winner")));
    }
    assert!(
        winners.contains(&Team::Red) && winners.contains(&Team::Blue),
        "{winners:?}"
    );
}
