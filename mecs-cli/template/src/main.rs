//! A server and two clients in one process. Each client steers, and sees both avatars move.
//! Given a path, it records the match there.

use std::error::Error;
use std::time::{Duration, Instant};

use mecs_net::{Client, Host, Join};
use mecs_runtime::replay::RecordOptions;

use my_game::schema::{Content, Controls, Owner, Position, Schema, Vec2, World};

const PATIENCE: Duration = Duration::from_secs(30);

fn main() -> Result<(), Box<dyn Error>> {
    // Whoever knows the seed can work out every random number, so players must not be able to guess it.
    let mut world = World::new(getrandom::u64()?);
    let content = concat!(env!("CARGO_MANIFEST_DIR"), "/content");
    world.set_content(Content::from_folder(content)?);
    if let Some(path) = std::env::args_os().nth(1) {
        world.record_file(path, RecordOptions::new())?;
    }

    // `Host::listen` and `Client::connect` do the same over UDP.
    let (host, _game) = Host::local(world)?;
    let mut clients = Vec::new();
    for _ in 0..2 {
        let mut client = host.connect(Join::default())?;
        client.wait_until_ready(PATIENCE)?;
        clients.push(client);
    }

    let start = Instant::now();
    while !clients.iter().all(sees_both_move) {
        if start.elapsed() > PATIENCE {
            return Err("the avatars did not move".into());
        }
        for (client, direction) in clients.iter_mut().zip([Vec2::X, Vec2::Y]) {
            client.set_input(Controls::new(direction))?;
            client.update()?;
        }
        std::thread::sleep(Duration::from_millis(10));
    }

    for (client, number) in clients.iter().zip(1..) {
        for (_, (owner, position)) in client.scene().select::<(&Owner, &Position)>() {
            let (player, Vec2 { x, y }) = (owner.player.get(), position.value);
            println!("client {number} sees player {player} at {x:.1}, {y:.1}");
        }
    }
    Ok(())
}

fn sees_both_move(client: &Client<Schema>) -> bool {
    let avatars = client.scene().select::<(&Owner, &Position)>();
    let moved = avatars.filter(|(_, (_, position))| position.value.length() > 1.0);
    moved.count() == 2
}
