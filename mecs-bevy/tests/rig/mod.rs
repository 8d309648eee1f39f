//! A server and a headless app, in virtual time.

use std::sync::Arc;
use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use mecs_bevy::{Connection, MecsPlugin, SceneEntities, SceneEntity};
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Client, Join, Server};
use mecs_runtime::Simulation;

pub struct Rig<S: Simulation> {
    pub app: App,
    pub server: Server<S>,
    /// Players without an app.
    pub others: Vec<Client<S>>,
    link: Arc<LocalLink>,
    clock: Clock,
    entropy: Entropy,
}

impl<S: Simulation> Rig<S> {
    pub fn new(world: mecs_runtime::World<S>, plugin: MecsPlugin<S>) -> Self {
        let (clock, mut entropy) = (Clock::manual(), Entropy::insecure_from_seed(1));
        let link = Arc::new(LocalLink::server(clock.clone()));
        let config = ListenerConfig::new(Admission::Open);
        let mut app = App::new();
        app.add_plugins(plugin);
        Self {
            server: Server::new(link.clone(), world, config, entropy.fork()),
            others: Vec::new(),
            app,
            link,
            clock,
            entropy,
        }
    }

    /// It has a round trip of 100 ms.
    pub fn client(&mut self) -> Client<S> {
        let path = Conditions::default().latency(Duration::from_millis(50));
        let join = Join::default().entropy(self.entropy.fork());
        Client::new(self.link.client(path), self.link.local_address(), join).unwrap()
    }

    pub fn connect(&mut self) {
        let connection = Connection::new(self.client());
        self.app.insert_resource(connection);
    }

    pub fn connection(&mut self) -> Mut<'_, Connection<S>> {
        self.app.world_mut().resource_mut()
    }

    /// Runs frames of 5 ms, and checks after each that the app has exactly the scene's entities.
    pub fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.step();
            let mut shown = self.all::<SceneEntity>();
            shown.sort_by_key(|(_, handle)| handle.0);
            let world = self.app.world();
            let scene = world.get_resource::<Connection<S>>().map(|it| it.scene());
            let entities = world.resource::<SceneEntities<S>>();
            let expected = (scene.into_iter().flat_map(|scene| scene.entities()))
                .map(|handle| (entities.get(handle).unwrap(), SceneEntity(handle)));
            assert_eq!(shown, Vec::from_iter(expected));
        }
    }

    pub fn step(&mut self) {
        self.clock.advance(Duration::from_millis(5));
        self.server.update().unwrap();
        self.others.iter_mut().for_each(|it| it.update().unwrap());
        self.app.update();
    }

    pub fn all<T: Component + Copy>(&mut self) -> Vec<(Entity, T)> {
        let world = self.app.world_mut();
        let mut query = world.query::<(Entity, &T)>();
        Vec::from_iter(query.iter(world).map(|(entity, value)| (entity, *value)))
    }

    #[track_caller]
    pub fn only<T: Component + Copy>(&mut self) -> (Entity, T) {
        let all = self.all();
        assert_eq!(all.len(), 1);
        all[0]
    }

    /// Keeps every `M` from now on, for [`heard`](Self::heard).
    pub fn listen<M: Message + Clone>(&mut self) {
        let keep = |mut new: MessageReader<M>, mut heard: ResMut<Heard<M>>| {
            heard.0.extend(new.read().cloned());
        };
        self.app.insert_resource(Heard::<M>(Vec::new()));
        self.app.add_systems(bevy_app::Update, keep);
    }

    pub fn heard<M: Message + Clone>(&self) -> Vec<M> {
        self.app.world().resource::<Heard<M>>().0.clone()
    }
}

#[derive(Resource)]
struct Heard<M: Message>(Vec<M>);
