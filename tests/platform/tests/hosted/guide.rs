//! The examples of the platform's pages, which the build script extracts. They are only compiled.
#![allow(dead_code, unused_variables, non_local_definitions)]

use game_example::schema::*;
use mecs_platform_client::play::Lobby;
use mecs_platform_client::{Platform, Player};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn server() -> Outcome {
    include!(concat!(env!("OUT_DIR"), "/server.rs"));
    Ok(())
}

fn client(url: &str, draw: fn(&World, bool)) -> Outcome {
    include!(concat!(env!("OUT_DIR"), "/client.rs"))
}

fn queue(
    player: Player,
    friend: Player,
    lobby: Lobby<Schema>,
    is_cancelled: fn() -> bool,
) -> Outcome {
    include!(concat!(env!("OUT_DIR"), "/queue.rs"));
    Ok(())
}

fn doubles() {
    use mecs_net::Match;
    use mecs_platform_client::instance::{Arrival, Desk, Game, GameError, Report};
    use mecs_runtime::primitives::PlayerId;

    struct Doubles {
        seed: u64,
    }
    fn put_on_team(_: &mut Match<Schema>, _: PlayerId, _: Option<u32>) {}
    fn winner(_: &Match<Schema>) -> Option<u32> {
        None
    }
    include!(concat!(env!("OUT_DIR"), "/doubles.rs"));
}

fn sign_in(platform: Platform, open_in_browser: fn(&str)) -> Outcome {
    include!(concat!(env!("OUT_DIR"), "/sign_in.rs"));
    Ok(())
}
