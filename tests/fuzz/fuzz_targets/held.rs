//! Whatever a client sends as held input, the match runs on, and its systems get only finite numbers.
#![no_main]

use mecs_net::link::{Clock, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Server};
use mecs_network_tests::cheats::{Cheat, TICK};
use mecs_network_tests::duel::*;
use std::sync::Arc;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let link = Arc::new(LocalLink::server(Clock::manual()));
    let (mut world, mut entropy) = (World::new(0), Entropy::insecure_from_seed(1));
    // Something to rewind.
    world.spawn(Dummy {
        velocity: Velocity::new(Vec2::X),
        ..Dummy::default()
    });
    let config = ListenerConfig::new(Admission::Open);
    let mut server = Server::new(link.clone(), world, config, entropy.fork());
    let mut pass = || {
        link.clock().advance(TICK);
        server.update().unwrap();
        for (_, controls) in server.game().world().select::<&Controls>() {
            assert!(controls.direction.is_finite() && controls.aim.is_finite());
        }
    };
    let mut cheat = Cheat::join(&link, entropy, &mut pass);
    for payload in mecs_fuzz::split(script, *b"--").take(32) {
        cheat.send(payload);
        pass();
    }
});
