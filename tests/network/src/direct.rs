//! A publisher and a replica with nothing between them, so that a test decides each datagram's fate.

use crate::{churn, field, onlooker, sight, state, viewer};
use mecs_net::__private::{Publisher, Replica, StateError, Subscription};
use mecs_net::transport::PAYLOAD_BYTES_MAX;
use mecs_runtime::delta::{Follower, Leader, Reader, Viewer};
use mecs_runtime::{Schema, Simulation, View, World};

/// What a replica here may take.
pub const MEMORY_BYTES_MAX: usize = 32 << 20;

/// A server's world and one client's.
pub struct Direct<S = field::Schema, C = viewer::Schema> {
    /// The server's world.
    pub world: World<S>,
    /// The client's world.
    pub seen: World<C>,
    /// The client's end.
    pub replica: Replica,
    /// The server's end.
    pub subscription: Subscription,
    publisher: Publisher,
    sent_count: u64,
}

/// A state datagram.
#[derive(Clone)]
pub struct Payload {
    /// What [`Subscription::answer`] knows it by.
    pub tag: u64,
    /// Its payload.
    pub bytes: Vec<u8>,
}

impl Direct {
    /// With a client that has nothing.
    pub fn new(world: field::World) -> Self {
        Self::of(world, Viewer::of_everything())
    }

    /// Puts a client that has nothing in the place of this one.
    pub fn rejoin(&mut self) {
        self.seen = World::new(0);
        self.replica = Replica::new(self.seen.info(), MEMORY_BYTES_MAX);
        self.subscription = Subscription::new(&self.publisher, Viewer::of_everything());
    }
}

impl Direct<sight::Schema, onlooker::Schema> {
    /// The same for the first player, in a schema with secrets.
    pub fn with_secrets(world: sight::World) -> Self {
        Self::of(world, Viewer::of(sight::PlayerId::new(1)))
    }
}

impl<S: Simulation, C: Schema> Direct<S, C> {
    fn of(world: World<S>, viewer: Viewer) -> Self {
        let (publisher, seen) = (
            Publisher::new(world.info(), world.now().get()),
            World::new(0),
        );
        Self {
            replica: Replica::new(seen.info(), MEMORY_BYTES_MAX),
            subscription: Subscription::new(&publisher, viewer),
            publisher,
            sent_count: 0,
            world,
            seen,
        }
    }

    /// Runs a tick, and returns up to `count_max` of the datagrams that are then due.
    pub fn tick_within(&mut self, count_max: usize) -> Vec<Payload> {
        self.world.tick();
        let covered = self.subscription.covered();
        (self.publisher).capture(&mut Leader::new(&mut self.world), covered, |_| {});
        self.subscription
            .advance(&mut self.publisher, Reader::new(&self.world));
        let payloads = std::iter::from_fn(|| {
            self.sent_count += 1;
            let (tag, mut bytes) = (self.sent_count, Vec::new());
            let is_due =
                (self.subscription).write(&mut self.publisher, &mut bytes, PAYLOAD_BYTES_MAX, tag);
            assert!(bytes.len() <= PAYLOAD_BYTES_MAX);
            is_due.then_some(Payload { tag, bytes })
        });
        payloads.take(count_max).collect()
    }

    /// Runs a tick, and returns its datagrams.
    pub fn tick(&mut self) -> Vec<Payload> {
        self.tick_within(usize::MAX)
    }

    /// Gives the client a payload, and returns whether it was kept.
    ///
    /// # Errors
    /// If the client would disconnect.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<bool, StateError> {
        self.replica
            .receive(&mut Follower::new(&mut self.seen), bytes)
    }

    /// Delivers datagrams, and answers each at once.
    pub fn deliver(&mut self, payloads: &[Payload]) {
        for payload in payloads {
            let is_kept = self.receive(&payload.bytes).expect("the server is sound");
            self.subscription.answer(payload.tag, is_kept);
        }
    }

    /// Runs a tick over a perfect network, and returns the bytes sent.
    pub fn step(&mut self) -> usize {
        let payloads = self.tick();
        self.deliver(&payloads);
        payloads.iter().map(|payload| payload.bytes.len()).sum()
    }

    /// Asserts that all of the client's world can be read, and holds only valid values.
    pub fn assert_valid(&self) {
        self.replica.check_hash(Reader::new(&self.seen));
        let types = self.seen.info().types;
        for (name, _, bytes) in state::of_client(&self.seen).values().flatten() {
            assert_eq!(
                types.check(types.find(name).expect("it is declared"), bytes),
                Ok(())
            );
        }
    }

    /// Asserts that the client has exactly the server's replicated state, and knows it.
    #[track_caller]
    pub fn assert_converged(&self) {
        assert_eq!(state::of_client(&self.seen), state::of_server(&self.world));
        let check = self.replica.check_hash(Reader::new(&self.seen));
        assert!(check.is_some_and(|check| check.matches()), "{check:?}");
    }
}

/// Plays a match, with the datagrams changed as `script` says: its first byte is a seed, and each
/// four after it pick a datagram's fate. Whatever arrives, the client's world stays valid.
pub fn play_mutated(script: &[u8]) {
    let Some((&seed, script)) = script.split_first() else {
        return;
    };
    let random = &mut fastrand::Rng::with_seed(seed.into());
    mutate(Direct::new(field::World::new(0)), script, |world| {
        churn::edit(world, random)
    });
    let mut units = Vec::new();
    mutate(
        Direct::with_secrets(sight::World::new(0)),
        script,
        |world| sight::systems::edit(world, &mut units, random),
    );
}

fn mutate<S: Simulation, C: Schema>(
    mut direct: Direct<S, C>,
    script: &[u8],
    mut edit: impl FnMut(&mut World<S>),
) {
    let mut view = View::new();
    let mut steps = script.as_chunks::<4>().0.iter().take(64);
    while steps.len() > 0 {
        (0..12).for_each(|_| edit(&mut direct.world));
        for (mut payload, &[fate, low, high, value]) in direct.tick().into_iter().zip(&mut steps) {
            let at = usize::from(u16::from_le_bytes([low, high])) % payload.bytes.len();
            match fate % 8 {
                0 => payload.bytes[at] ^= value,
                1 => payload.bytes.truncate(at),
                2 => payload.bytes.insert(at, value),
                3 => drop(
                    payload
                        .bytes
                        .splice(at.., script.iter().copied().take(1000)),
                ),
                _ => {}
            }
            // A client would stop at an error. Going on reaches more states.
            let is_kept = direct.receive(&payload.bytes).unwrap_or(false);
            direct.subscription.answer(payload.tag, is_kept);
        }
        view.update(&mut direct.seen);
    }
    direct.assert_valid();
}
