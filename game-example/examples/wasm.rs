//! Skirmish as a WebAssembly module, with no clock, file or socket. `wasm.mjs` runs it.
#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "for the import and the export")]

use game_example::bot;
use game_example::schema::World;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// The next byte of a save, or -1 after the last.
    safe fn read_byte() -> i32;
}

/// Lets bots play the host's save for a while, and returns the world's hash. Traps on a bad save.
#[unsafe(no_mangle)]
pub extern "C" fn simulate(ticks: u32) -> u64 {
    let save: Vec<u8> = std::iter::from_fn(|| read_byte().try_into().ok()).collect();
    let mut world = World::load(&save).expect("the host has a save of Skirmish");
    for _ in 0..ticks {
        bot::play_all(&mut world);
        world.tick();
    }
    world.hash()
}
