//! A server and its clients on an in-process network, in virtual time.

use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Config, Datagram, Entropy, ListenerConfig, Time};
use mecs_net::{Admission, Client, ClientError, Join, Match, Server};
pub use mecs_network_tests::cheats::TICK;
use mecs_network_tests::field::{Schema as Field, World};
use mecs_network_tests::state;
pub use mecs_network_tests::viewer::Schema as Viewer;
use mecs_network_tests::viewer::{Said, Steered};
use mecs_runtime::Schema;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub fn milliseconds(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Any of loss, delay, duplication, reordering and a tight budget.
pub fn bad_path(random: &mut fastrand::Rng) -> (Conditions, Config) {
    let conditions = Conditions::default()
        .seed(random.u64(..))
        .loss(random.f64() * 0.3)
        .burst_length(1.0 + random.f64() * 2.0)
        .latency(milliseconds(random.u64(..=260)))
        .jitter(milliseconds(random.u64(..=40)))
        .duplication(random.f64() * 0.1)
        .reordering(random.f64() * 0.2, milliseconds(random.u64(..100)));
    let mut config = Config::client();
    if random.u8(..4) == 0 {
        config.receive_bytes_per_second_max = 24_000;
    }
    (conditions, config)
}

/// Half of all seeds send after every tick.
pub fn any_send_rate(seed: u64) -> u32 {
    [60, 20, 60, 10, 60, 30, 60, 12][seed as usize % 8]
}

pub struct Network {
    pub server: Server<Field>,
    pub link: Arc<LocalLink>,
    pub guests: Vec<Guest>,
    pub entropy: Entropy,
}

pub struct Guest {
    pub client: Client<Viewer>,
    pub link: Arc<LocalLink>,
    pub said: Vec<Said>,
    pub steered: Vec<Steered>,
    pub error: Option<ClientError>,
}

impl Network {
    pub fn new(game: impl Into<Match<Field>>) -> Self {
        Self::with_config(game, ListenerConfig::new(Admission::Open))
    }

    pub fn with_config(game: impl Into<Match<Field>>, config: ListenerConfig) -> Self {
        let link = Arc::new(LocalLink::server(Clock::manual()));
        let mut entropy = Entropy::insecure_from_seed(1);
        Self {
            server: Server::new(link.clone(), game, config, entropy.fork()),
            link,
            guests: Vec::new(),
            entropy,
        }
    }

    pub fn world(&mut self) -> &mut World {
        self.server.game_mut().world_mut()
    }

    /// A client that `step` does not update.
    pub fn connect<S: Schema>(&mut self, link: impl Link + 'static, join: Join<S>) -> Client<S> {
        let join = join.entropy(self.entropy.fork());
        Client::new(link, self.link.local_address(), join).unwrap()
    }

    /// Starts to connect a guest, and returns its position.
    pub fn add(&mut self, conditions: Conditions, join: Join<Viewer>) -> usize {
        let link = Arc::new(self.link.client(conditions));
        let client = self.connect(link.clone(), join);
        self.guests.push(Guest {
            client,
            link,
            said: Vec::new(),
            steered: Vec::new(),
            error: None,
        });
        self.guests.len() - 1
    }

    /// Adds a guest, and runs until it is ready or has failed.
    pub fn join(&mut self, conditions: Conditions, join: Join<Viewer>) -> usize {
        let index = self.add(conditions, join);
        self.run_until(|network| {
            let guest = &network.guests[index];
            guest.client.is_ready() || guest.error.is_some()
        });
        index
    }

    pub fn join_default(&mut self) -> usize {
        self.join(Conditions::default(), Join::default())
    }

    /// Lets time pass, and then updates the guests but not the server.
    pub fn step_guests(&mut self, time: Duration) {
        self.link.clock().advance(time);
        self.guests.iter_mut().for_each(Guest::update);
    }

    pub fn step(&mut self, time: Duration) {
        self.link.clock().advance(time);
        self.server.update().unwrap();
        self.guests.iter_mut().for_each(Guest::update);
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step(TICK));
    }

    /// Runs for a minute at most. Returns how many ticks it took.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> u32 {
        for ticks in 0..3600 {
            if is_done(self) {
                return ticks;
            }
            self.step(TICK);
        }
        panic!("it did not happen within a minute");
    }

    /// Runs until every connected guest has a whole tick after this one, which is to be at rest.
    /// Then their replicas must equal the server's world.
    #[track_caller]
    pub fn assert_converges(&mut self) {
        let tick = self.world().now() + 1;
        self.run_until(|network| {
            network.connected().all(|client| {
                client.complete_through() >= Some(tick)
                    && client.check_hash().is_some_and(|check| check.tick >= tick)
            })
        });
        let expected = state::of_server(self.world());
        assert!(self.connected().count() > 0);
        for client in self.connected() {
            assert_eq!(state::of_client(client.world()), expected);
            assert!(client.check_hash().unwrap().matches());
        }
    }

    fn connected(&self) -> impl Iterator<Item = &Client<Viewer>> {
        let guests = self.guests.iter().filter(|guest| guest.error.is_none());
        guests.map(|guest| &guest.client)
    }
}

impl Guest {
    pub fn update(&mut self) {
        self.error = self.client.update().err();
        self.said.extend(self.client.view().messages::<Said>());
        self.steered
            .extend(self.client.view().messages::<Steered>());
    }
}

/// A client's link that notes what passes, with `>` for what it sends.
pub struct Tapped(pub LocalLink, pub Arc<Mutex<String>>);

impl Tapped {
    fn note(&self, direction: char, datagram: &Datagram) {
        let hex = hex::encode(datagram.bytes());
        *self.1.lock().unwrap() += &format!("{direction} {hex}\n");
    }
}

impl Link for Tapped {
    fn send(&self, datagram: &Datagram) -> std::io::Result<()> {
        self.note('>', datagram);
        self.0.send(datagram)
    }

    fn receive(&self, datagram: &mut Datagram, wait: Duration) -> std::io::Result<bool> {
        let has_arrived = self.0.receive(datagram, wait)?;
        if has_arrived {
            self.note('<', datagram);
        }
        Ok(has_arrived)
    }

    fn now(&self) -> Time {
        self.0.now()
    }

    fn local_address(&self) -> SocketAddr {
        self.0.local_address()
    }
}
