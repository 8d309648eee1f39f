//! A server and one client in virtual time.

use std::time::Duration;

use bench_workloads::rollback::TICK;
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig, Time};
use mecs_net::{Admission, Client, Join, Server};
use mecs_runtime::primitives::PlayerId;
use mecs_runtime::{Schema, Simulation, World};

/// A round trip of 200 ms.
pub fn calm() -> Conditions {
    Conditions::default().latency(Duration::from_millis(100))
}

/// The same, with up to 20 ms more for each datagram and 5% of them lost, each way.
pub fn rough(seed: u64) -> Conditions {
    let jitter = Duration::from_millis(20);
    calm().jitter(jitter).loss(0.05).seed(seed)
}

pub struct Session<S: Simulation, C: Schema = S> {
    pub server: Server<S>,
    pub client: Client<C>,
    clock: Clock,
    next_update: Time,
}

impl<S: Simulation, C: Schema> Session<S, C> {
    /// Returns once the client has joined an empty world.
    pub fn new(conditions: Conditions) -> Self {
        Self::through(conditions, |link| link)
    }

    /// The same, with the client's link wrapped.
    pub fn through<L: Link + 'static>(
        conditions: Conditions,
        wrap: impl FnOnce(LocalLink) -> L,
    ) -> Self {
        let (clock, mut entropy) = (Clock::manual(), Entropy::insecure_from_seed(1));
        let link = LocalLink::server(clock.clone());
        let join = Join::default().entropy(entropy.fork());
        let client = Client::new(wrap(link.client(conditions)), link.local_address(), join);
        let config = ListenerConfig::new(Admission::Open);
        let mut session = Self {
            server: Server::new(link, World::new(1), config, entropy),
            client: client.unwrap(),
            next_update: clock.now(),
            clock,
        };
        while !session.client.is_ready() {
            session.wait(TICK);
            session.client.update().unwrap();
        }
        session
    }

    pub fn player(&self) -> PlayerId {
        self.client.player().unwrap()
    }

    pub fn world(&mut self) -> &mut World<S> {
        self.server.game_mut().world_mut()
    }

    /// Lets time pass, and updates the server whenever it asks to be.
    pub fn wait(&mut self, duration: Duration) {
        let end = self.clock.now() + duration;
        while self.next_update <= end {
            self.clock.advance(self.next_update - self.clock.now());
            // A real server also wakes for each datagram.
            let poll = self.clock.now() + Duration::from_millis(2);
            self.next_update = self.server.update().unwrap().min(poll);
        }
        self.clock.advance(end - self.clock.now());
    }
}
