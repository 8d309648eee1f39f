//! Allocations in a client's frames, apart from those of the server and the in-process link.

use std::hint::black_box;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::{Conditions, Link, LocalLink};
use mecs_net::transport::{Datagram, Time};

use crate::allocator::{allocations, uncounted};
use crate::corrections::restless;
use crate::games::duel::{self, Buttons, Flight, Position, Vec2};
use crate::session::{Session, calm, rough};

const BOTS: usize = 100;
const FRAME_RATE: u32 = 144;
const FRAMES: u32 = 10_000;

pub fn report() {
    println!("mecs {}", play(calm(), Buttons::DASH));
    println!("mecs/rough {}", play(rough(1), Buttons::DASH));
    let all = Buttons::DASH | Buttons::ROCKET;
    println!("mecs/rockets {}", play(calm(), all));
}

/// Counts over `FRAMES` frames, after as many to warm up. The player presses only `buttons`.
fn play(conditions: Conditions, buttons: Buttons) -> usize {
    let mut session = Session::<duel::Schema>::through(conditions, Uncounted);
    let bot = session.world().join();
    for player in std::iter::repeat_n(bot, BOTS).chain([session.player()]) {
        session.world().spawn(duel::hero(player, Vec2::ZERO));
    }
    let (mut random, mut drawn) = (Rng::with_seed(1), 0);
    let mut frame = |_| {
        let [mut own, mut other] = [(); 2].map(|()| restless(&mut random, FRAME_RATE));
        (own.buttons, other.buttons) = (own.buttons & buttons, other.buttons & Buttons::DASH);
        session.world().set_input(bot, other);
        session.wait(Duration::from_secs(1) / FRAME_RATE);
        let client = &mut session.client;
        allocations(|| {
            client.set_input(own).unwrap();
            client.update().unwrap();
            let places = client.scene().entities().filter_map(|entity| {
                let hero = client.interpolate(entity, |at: &Position| at.value);
                hero.or_else(|| client.interpolate(entity, |it: &Flight| it.place))
            });
            drawn = places.map(black_box).count();
        })
    };
    (0..FRAMES).for_each(|index| _ = frame(index));
    let count = (0..FRAMES).map(frame).sum();
    assert!(drawn > BOTS && session.client.statistics().predicted_ticks > 0);
    count
}

/// Leaves out the queues that stand in for the network.
struct Uncounted(LocalLink);

impl Link for Uncounted {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        uncounted(|| self.0.send(datagram))
    }

    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
        uncounted(|| self.0.receive(datagram, timeout))
    }

    fn now(&self) -> Time {
        self.0.now()
    }

    fn local_address(&self) -> SocketAddr {
        self.0.local_address()
    }

    fn is_real_time(&self) -> bool {
        false
    }
}
