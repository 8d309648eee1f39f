//! Held input, prediction, the scene and lag compensation.

mod clocks;
mod held;
mod history;
mod hostile;
mod peaks;
mod rollbacks;
mod scene;
mod simulation;
mod spawns;

use crate::network::{TICK, milliseconds};
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Client, Correction, Join, Match, Server};
use mecs_network_tests::duel::*;
use std::sync::Arc;
use std::time::Duration;

/// A path with this round trip.
fn path(round_trip_milliseconds: u64) -> Conditions {
    Conditions::default().latency(milliseconds(round_trip_milliseconds / 2))
}

fn walking(direction: Vec2) -> Controls {
    Controls::new(direction, Vec2::ZERO, Buttons::empty())
}

fn pressing(buttons: Buttons) -> Controls {
    Controls::new(Vec2::ZERO, Vec2::ZERO, buttons)
}

fn hero_of(world: &World, player: PlayerId) -> Option<Entity> {
    let mut heroes = world.select::<(&Owner, &Hero)>();
    heroes
        .find(|(_, (owner, _))| owner.player == player)
        .map(|it| it.0)
}

fn rockets(world: &World) -> Vec<Entity> {
    world.select::<&Fuse>().map(|it| it.0).collect()
}

/// A server in virtual time, with players whose frames all take `frame_time`.
struct Duel {
    server: Server<Schema>,
    link: Arc<LocalLink>,
    entropy: Entropy,
    players: Vec<Player>,
    frame_time: Duration,
}

struct Player {
    client: Client<Schema>,
    link: Arc<LocalLink>,
    /// What it sets in each frame.
    controls: Controls,
    // All that its scene has reported.
    fired: Vec<Fired>,
    exploded: Vec<Exploded>,
    zapped: Vec<Zapped>,
    new_rockets: Vec<Entity>,
    lost_rockets: Vec<Entity>,
    corrections: Vec<Correction>,
}

impl Duel {
    fn new(game: impl Into<Match<Schema>>) -> Self {
        Self::admitting(game, Admission::Open)
    }

    fn admitting(game: impl Into<Match<Schema>>, admission: Admission) -> Self {
        let link = Arc::new(LocalLink::server(Clock::manual()));
        let (mut entropy, config) = (
            Entropy::insecure_from_seed(1),
            ListenerConfig::new(admission),
        );
        Self {
            server: Server::new(link.clone(), game, config, entropy.fork()),
            link,
            entropy,
            players: Vec::new(),
            frame_time: TICK,
        }
    }

    /// With one player, who has been there for a second.
    fn at(round_trip_milliseconds: u64) -> Self {
        let mut duel = Self::new(World::new(7));
        duel.join(path(round_trip_milliseconds));
        duel
    }

    fn connect<S: mecs_runtime::Schema>(
        &mut self,
        path: Conditions,
        join: Join<S>,
    ) -> (Client<S>, Arc<LocalLink>) {
        let (link, join) = (
            Arc::new(self.link.client(path)),
            join.entropy(self.entropy.fork()),
        );
        (
            Client::new(link.clone(), self.link.local_address(), join).unwrap(),
            link,
        )
    }

    fn add(&mut self, path: Conditions, join: Join<Schema>) {
        let (client, link) = self.connect(path, join);
        self.players.push(Player {
            client,
            link,
            controls: Controls::default(),
            fired: Vec::new(),
            exploded: Vec::new(),
            zapped: Vec::new(),
            new_rockets: Vec::new(),
            lost_rockets: Vec::new(),
            corrections: Vec::new(),
        });
    }

    fn join(&mut self, path: Conditions) {
        self.add(path, Join::default());
        self.run_until(|duel| {
            duel.players
                .last()
                .unwrap()
                .client
                .predicted_tick()
                .is_some()
        });
        self.run_for(1000);
    }

    fn world(&mut self) -> &mut World {
        self.server.game_mut().world_mut()
    }

    fn me(&mut self) -> &mut Player {
        &mut self.players[0]
    }

    fn hero(&self) -> Entity {
        self.players[0].hero()
    }

    /// The server goes on at its own rate.
    fn pass(&mut self, time: Duration) {
        let end = self.link.now() + time;
        while self.link.now() < end {
            let due = self
                .server
                .update()
                .unwrap()
                .max(self.link.now() + milliseconds(1));
            self.link.clock().advance(due.min(end) - self.link.now());
        }
        self.server.update().unwrap();
    }

    fn frame(&mut self) {
        self.pass(self.frame_time);
        self.players.iter_mut().for_each(Player::update);
    }

    fn run_for(&mut self, time_milliseconds: u64) {
        let end = self.link.now() + milliseconds(time_milliseconds);
        self.run_until(|duel| duel.link.now() >= end);
    }

    /// Returns how many frames it took.
    #[track_caller]
    fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> u32 {
        for frames in 0..20_000 {
            if is_done(self) {
                return frames;
            }
            self.frame();
        }
        panic!("it did not happen");
    }

    /// Presses and releases between two frames, and runs until a tick has had that.
    fn tap(&mut self, buttons: Buttons) {
        let me = self.me();
        me.client
            .set_input(Controls {
                buttons,
                ..me.controls
            })
            .unwrap();
        let ticks = me.client.statistics().predicted_ticks;
        self.run_until(|duel| duel.me().client.statistics().predicted_ticks > ticks);
    }

    fn on_server<T: mecs_runtime::Component<Schema = Schema>>(&self) -> T {
        *self.server.game().world().get::<T>(self.hero()).unwrap()
    }
}

impl Player {
    fn hero(&self) -> Entity {
        hero_of(self.client.scene(), self.client.player().unwrap()).unwrap()
    }

    fn get<T: mecs_runtime::Component<Schema = Schema>>(&self) -> T {
        *self.client.scene().get::<T>(self.hero()).unwrap()
    }

    fn drawn(&self, entity: Entity) -> Vec2 {
        self.client
            .interpolate(entity, |at: &Position| at.value)
            .unwrap()
    }

    fn update(&mut self) {
        self.client.set_input(self.controls).unwrap();
        self.client.update().unwrap();
        let view = self.client.scene().view();
        self.fired.extend(view.messages::<Fired>());
        self.exploded.extend(view.messages::<Exploded>());
        self.zapped.extend(view.messages::<Zapped>());
        self.new_rockets.extend(view.added::<Fuse>());
        self.lost_rockets.extend(view.removed::<Fuse>());
        self.corrections.extend(self.client.audit());
    }

    #[track_caller]
    fn assert_exact(&self) {
        let first = self.corrections.first().map(Correction::to_string);
        assert_eq!((self.client.statistics().corrections, first), (0, None));
    }
}
