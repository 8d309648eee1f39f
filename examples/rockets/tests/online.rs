//! Whole matches in virtual time, at a round trip of 200 ms.

use std::path::Path;
use std::time::Duration;

use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Client, Join, Server};
use mecs_runtime::replay::{RecordOptions, Replay};
use mecs_runtime::save::LoadOptions;
use rockets::bots;
use rockets::schema::*;

/// Frames do not line up with ticks, as on a real display.
const FRAME: Duration = Duration::from_millis(10);
const SECOND: u32 = 100;

fn steady() -> Conditions {
    Conditions::default().latency(Duration::from_millis(100))
}

fn rough() -> Conditions {
    steady().jitter(Duration::from_millis(20)).loss(0.05)
}

struct Game {
    clock: Clock,
    server: Server<Schema>,
    client: Client<Schema>,
}

impl Game {
    /// The client has joined, and stood still for two seconds.
    fn new(world: World, conditions: Conditions) -> Self {
        let (clock, mut entropy) = (Clock::manual(), Entropy::insecure_from_seed(1));
        let link = LocalLink::server(clock.clone());
        let join = Join::default().entropy(entropy.fork());
        let client = Client::new(link.client(conditions), link.local_address(), join).unwrap();
        let server = Server::new(link, world, ListenerConfig::new(Admission::Open), entropy);
        let mut game = Self {
            clock,
            server,
            client,
        };
        game.hold(Controls::default(), 2 * SECOND);
        game
    }

    fn hold(&mut self, controls: Controls, frames: u32) {
        for _ in 0..frames {
            self.clock.advance(FRAME);
            self.server.update().unwrap();
            self.client.set_input(controls).unwrap();
            self.client.update().unwrap();
        }
    }

    fn world(&mut self) -> &mut World {
        self.server.game_mut().world_mut()
    }

    fn me(&self) -> PlayerId {
        self.client.player().unwrap()
    }

    fn drawn(&self, player: PlayerId) -> Vec2 {
        let hero = hero_of(self.client.scene(), player);
        self.client
            .interpolate(hero, |position: &Position| position.value)
            .unwrap()
    }

    fn shown<M: mecs_runtime::ToClients<Schema = Schema>>(&self) -> usize {
        self.client.scene().view().messages::<M>().count()
    }

    fn put(&mut self, player: PlayerId, at: Vec2) {
        let hero = hero_of(self.world(), player);
        self.world().insert(hero, Position::new(at));
    }
}

fn hero_of(world: &World, player: PlayerId) -> Entity {
    world
        .query::<Scorers>()
        .find(|hero| hero.owner.player == player)
        .unwrap()
        .entity
}

/// The client and one other player, four metres apart in the open.
fn duel(mut world: World, conditions: Conditions) -> (Game, PlayerId) {
    let other = world.join();
    let mut game = Game::new(world, conditions);
    game.put(game.me(), Vec2::new(10.0, 9.0));
    game.put(other, Vec2::new(14.0, 9.0));
    game.hold(Controls::default(), SECOND);
    (game, other)
}

#[test]
fn a_key_and_a_click_show_long_before_the_server_hears_of_them() {
    let mut game = Game::new(World::new(1), steady());
    let before = game.drawn(game.me());
    game.hold(Controls::new(Vec2::Y, Vec2::NEG_X, Buttons::ROCKET), 3);
    assert!(game.drawn(game.me()).y > before.y);
    assert_eq!(game.client.scene().query::<Rockets>().count(), 1);
    assert_eq!(game.world().query::<Rockets>().count(), 0);
}

#[test]
fn undisturbed_play_is_never_corrected() {
    let mut game = Game::new(World::new(1), steady());
    let (mut random, mut blasts, mut beams) = (Random::new(2), 0, 0);
    for _ in 0..100 {
        let buttons = [Buttons::ROCKET, Buttons::RAIL, Buttons::DASH][random.below(3_usize)];
        let controls = Controls::new(random.unit_vec2(), random.unit_vec2(), buttons);
        for _ in 0..random.range(1..60) {
            game.hold(controls, 1);
            blasts += game.shown::<Blast>();
            beams += game.shown::<Beam>();
            assert_eq!(game.client.audit().first().map(ToString::to_string), None);
        }
    }
    assert!(blasts > 10 && beams > 10, "{blasts} blasts, {beams} beams");
    assert_eq!(game.client.statistics().corrections, 0);
}

/// Fires the rail at the drawn centre of a player who runs to and fro. Returns the shots and the
/// hits that the server confirmed.
fn snipe_at_a_dodger(game: &mut Game, dodger: PlayerId) -> (usize, usize) {
    let (mut shots, mut hits) = (0, 0);
    for frame in 0..21 * SECOND {
        let hero = hero_of(game.world(), dodger);
        let place = game.world().get::<Position>(hero).unwrap().value;
        game.put(dodger, place.with_x(14.0));
        game.world().insert(hero, Health::default());
        let way = if (frame + 25) / 50 % 2 == 0 {
            Vec2::Y
        } else {
            Vec2::NEG_Y
        };
        game.world()
            .set_input(dodger, Controls::new(way, way, Buttons::default()));

        // The last second is for the last shot's answer.
        let buttons = if frame < 20 * SECOND {
            Buttons::RAIL
        } else {
            Buttons::default()
        };
        game.hold(
            Controls::new(
                Vec2::ZERO,
                game.drawn(dodger) - game.drawn(game.me()),
                buttons,
            ),
            1,
        );
        shots += game.shown::<Beam>();
        hits += game.shown::<Hit>();
    }
    (shots, hits)
}

#[test]
fn the_rail_hits_what_the_screen_shows() {
    for conditions in [steady(), rough()] {
        let (mut game, dodger) = duel(World::new(1), conditions);
        assert_eq!(snipe_at_a_dodger(&mut game, dodger), (18, 18));
    }
}

#[test]
fn a_match_with_rewound_shots_replays() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rewound.replay");
    let mut world = World::new(1);
    world.record_file(&path, RecordOptions::new()).unwrap();
    let (mut game, dodger) = duel(world, rough());
    let (_, hits) = snipe_at_a_dodger(&mut game, dodger);
    game.world().stop_recording().unwrap();

    // Each step checks the tick's hash.
    let mut replay = Replay::<Schema>::open_file(&path, &LoadOptions::new()).unwrap();
    let mut replayed = 0;
    while replay.step().unwrap() {
        replayed += replay.world().sent::<Hit>().len();
    }
    assert!(hits > 0);
    assert_eq!(replayed, hits);
}

#[test]
fn a_push_from_the_server_corrects_the_hero_and_ammunition_stays_private() {
    let (mut game, gunner) = duel(World::new(1), steady());
    let (me, corrections) = (game.me(), game.client.statistics().corrections);
    game.world().set_input(
        gunner,
        Controls::new(Vec2::ZERO, Vec2::NEG_X, Buttons::ROCKET),
    );
    game.hold(Controls::default(), 2 * SECOND);

    let hero = hero_of(game.world(), me);
    let truth = game.world().get::<Position>(hero).unwrap().value;
    assert!(truth.x < 9.0, "{truth:?}");
    assert!(game.drawn(me).distance(truth) < 0.01);
    assert!(game.client.statistics().corrections > corrections);
    let scene = game.client.scene();
    assert!(scene.has::<Launcher>(hero_of(scene, me)));
    assert!(!scene.has::<Launcher>(hero_of(scene, gunner)));
}

#[test]
fn a_respawn_is_drawn_as_a_jump() {
    let (mut game, other) = duel(World::new(1), steady());
    let (players, grave) = ([game.me(), other], Vec2::new(29.0, 2.0));
    for player in players {
        game.put(player, grave);
        let (hero, until) = (hero_of(game.world(), player), game.world().now() + 90);
        game.world().insert(hero, Dead::new(until));
    }
    game.hold(Controls::default(), SECOND);
    let mut places = [vec![], vec![]];
    for _ in 0..2 * SECOND {
        game.hold(Controls::default(), 1);
        for (places, player) in places.iter_mut().zip(players) {
            places.push(game.drawn(player));
        }
    }
    for mut places in places {
        places.dedup();
        assert_eq!(places.len(), 2, "{places:?}");
        assert_eq!(places[0], grave);
    }
}

#[test]
fn bots_score_and_stay_out_of_the_walls() {
    let mut world = World::new(1);
    let players = [(); 4].map(|()| world.join());
    for _ in 0..60 * TICK_RATE {
        bots::drive(&mut world, &players);
        world.audit_tick().unwrap();
        let arena = world.singleton::<Arena>();
        for hero in world.query::<Living>() {
            assert!(!arena.blocks(hero.position.value, HERO_RADIUS));
        }
    }
    assert!(world.query::<Scorers>().all(|hero| hero.score.kills > 0));
}

/// A world in which teams race to `goal` kills, for five minutes.
fn contest(goal: u32) -> World {
    let mut world = World::new(1);
    *world.singleton_mut() = Contest::new(world.now() + 18_000, goal, [0, 0]);
    world
}

#[test]
fn shots_pass_through_a_teammate_and_are_predicted_so() {
    for buttons in [Buttons::RAIL, Buttons::ROCKET] {
        let mut world = contest(10);
        let (mate, enemy) = (world.join(), world.join());
        let mut game = Game::new(world, steady());
        assert_eq!(game.world().query::<Scorers>().count(), 0);
        // The teammate stands in the line of fire, and in the blast.
        for (player, team, x) in [
            (game.me(), Team::Red, 3.0),
            (mate, Team::Red, 9.0),
            (enemy, Team::Blue, 10.5),
        ] {
            game.world().send(Enlist::new(player, team));
            game.hold(Controls::default(), 5);
            game.put(player, Vec2::new(x, 9.0));
        }
        game.hold(Controls::default(), SECOND);
        let corrections = game.client.statistics().corrections;
        let (mut victims, mut click) = (vec![], Some(Controls::new(Vec2::ZERO, Vec2::X, buttons)));
        for _ in 0..2 * SECOND {
            game.hold(click.take().unwrap_or_default(), 1);
            let beams = game.client.scene().view().messages::<Beam>();
            victims.extend(beams.map(|beam| beam.victim));
        }
        let expected = (buttons == Buttons::RAIL).then(|| hero_of(game.client.scene(), enemy));
        assert_eq!(victims, expected.as_slice());
        assert_eq!(game.client.statistics().corrections, corrections);
        let is_hurt = [mate, enemy].map(|player| {
            let hero = hero_of(game.world(), player);
            game.world().get::<Health>(hero).unwrap().points < HEALTH_MAX
        });
        assert_eq!(is_hurt, [false, true]);
    }
}

#[test]
fn a_team_of_bots_wins_by_its_members_kills() {
    let mut world = contest(10);
    let players = [(); 4].map(|()| world.join());
    for (&player, &team) in players.iter().zip(Team::ALL.iter().cycle()) {
        world.send(Enlist::new(player, team));
    }
    while !world.singleton::<Contest>().is_over(world.now()) {
        bots::drive(&mut world, &players);
        world.audit_tick().unwrap();
    }
    let mut kills = [0, 0];
    for hero in world.query::<Scorers>() {
        let team = world.singleton::<Teams>().of(hero.owner.player).unwrap();
        kills[team as usize] += hero.score.kills;
    }
    let contest = world.singleton::<Contest>();
    assert_eq!(contest.kills, kills);
    assert!(kills[contest.leader().unwrap() as usize] >= 10);
}

#[test]
fn a_tie_at_the_goal_plays_on_until_time_is_up() {
    let (tie, end) = (Contest::new(Tick::new(100), 2, [2, 2]), Tick::new(100));
    assert!(!tie.is_over(Tick::new(99)) && tie.is_over(end));
    assert_eq!(tie.leader(), None);
    assert!(!Contest::default().is_over(end));
}

#[test]
fn a_player_who_leaves_while_being_enlisted_leaves_nothing_behind() {
    let mut world = contest(10);
    let player = world.join();
    world.audit_tick().unwrap();
    world.send(Enlist::new(player, Team::Blue));
    world.leave(player);
    world.audit_tick().unwrap();
    assert_eq!(world.query::<Scorers>().count(), 0);
    assert_eq!(world.singleton::<Teams>().of(player), None);
}
