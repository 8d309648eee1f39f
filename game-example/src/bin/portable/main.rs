//! A match that needs no clock, file or socket, and so runs on any platform. It reads content from
//! standard input, and prints the hash of `simulate --seed 1 --players 8 --units 500`.
//!
//! ```sh
//! cat game-example/content/*.toml | cargo run --release --bin portable
//! ```

use game_example::schema::{Content, Setup, World};
use game_example::{bot, new_match};
use mecs_runtime::content::Source;
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let content = Content::from_sources(&[Source::new("input", &host::read()?)])?;
    let mut world = new_match(1, Setup::new(8, 500), content)?;
    bot::join_all(&mut world);
    for _ in 0..2 {
        for _ in 0..1800 {
            bot::play_all(&mut world);
            world.tick();
        }
        // Saves must work everywhere too.
        world = World::load(&world.save())?;
    }
    host::print_hash(world.hash());
    Ok(())
}

#[cfg(not(target_family = "wasm"))]
mod host {
    pub fn read() -> std::io::Result<String> {
        std::io::read_to_string(std::io::stdin())
    }

    pub fn print_hash(hash: u64) {
        println!("hash {hash:016x}");
    }
}

/// WebAssembly has no standard streams, so `host.mjs` stands in for them.
#[cfg(target_family = "wasm")]
#[allow(unsafe_code, reason = "imports need it")]
mod host {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        /// Gives -1 after the last byte.
        safe fn read_byte() -> i32;
        pub safe fn print_hash(hash: u64);
    }

    pub fn read() -> Result<String, std::string::FromUtf8Error> {
        String::from_utf8(std::iter::from_fn(|| read_byte().try_into().ok()).collect())
    }
}
