//! Whatever a server sends as state, a client's world stays valid and within its memory limit.
#![no_main]

use mecs_network_tests::direct::{Direct, play_mutated};
use mecs_network_tests::field::World;
use mecs_network_tests::sight;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes {
    [0, script @ ..] => play_mutated(script),
    _ => {
        let mut direct = Direct::new(World::new(0));
        let mut with_secrets = Direct::with_secrets(sight::World::new(0));
        for payload in mecs_fuzz::split(bytes, [0xff; 2]) {
            let _ = direct.receive(payload);
            let _ = with_secrets.receive(payload);
        }
        direct.assert_valid();
        with_secrets.assert_valid();
    }
});
