//! Whatever a server sends as bases, a client that predicts from them can draw its scene, or ends.
#![no_main]

use mecs_network_tests::cheats::{FalseServer, base};
use mecs_network_tests::duel::*;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let (mut server, mut frame) = (FalseServer::start(), 0);
    for step in mecs_fuzz::split(script, *b"--").take(32) {
        // A step has the player's buttons, and then a whole payload or a snapshot.
        let (buttons, payload) = match *step {
            [buttons, 0, ref payload @ ..] => (buttons, payload.to_vec()),
            [buttons, gap, late, ref snapshot @ ..] => {
                frame += u64::from(gap);
                (buttons, base(frame, late.into(), snapshot))
            }
            _ => (0, Vec::new()),
        };
        let buttons = Buttons::from_bits_truncate(buttons);
        _ = (server.client).set_input(Controls::new(Vec2::Y, Vec2::ZERO, buttons));
        _ = server.send(&payload);
        let client = &server.client;
        client.audit();
        for (entity, _) in client.scene().select::<&Position>() {
            assert!(client.interpolate_all::<Position>(entity).is_some());
        }
    }
});
