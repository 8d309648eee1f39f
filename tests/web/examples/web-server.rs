//! Serves a test game on loopback, and answers each line of its input with one, until that ends.
//! Its argument is `meadow`, `tickets` for the same with tickets, `shapes`, or `instance` under the platform.

use std::error::Error;
use std::time::Duration;

use meadow::schema::*;
use mecs_net::link::{Clock, UdpLink, WebSocketConfig, WebSocketLink};
use mecs_net::transport::{Claims, Entropy, ListenerConfig, Role, TicketKey};
use mecs_net::{Admission, Host, Join, Match, MatchHandle};
use mecs_platform_client::AssetCache;
use mecs_platform_client::instance::{Desk, Game, GameError, Instance, Report};
use mecs_runtime::Simulation;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

struct Meadow;

impl Game for Meadow {
    type Schema = Schema;

    fn new_world(&mut self, _: Content) -> std::result::Result<World, GameError> {
        Ok(World::new(1))
    }

    /// Whoever speaks ends the match, with more events than one page holds.
    fn after_tick(&mut self, game: &mut Match<Schema>, desk: &mut Desk<Schema>) {
        let Some(&said) = game.world().sent::<Said>().next() else {
            return;
        };
        let speaker = game.seats().find(|seat| seat.0 == said.by);
        for _ in 0..250 {
            desk.event(&said, speaker.map(|seat| seat.1));
        }
        game.end("somebody spoke");
    }

    fn conclude(&mut self, _: &Match<Schema>, report: &mut Report<Schema>) {
        report.places([1, 2]);
    }
}

fn main() -> Result {
    let key = TicketKey::generate(&mut Entropy::default());
    let admission = match std::env::args().nth(1).as_deref() {
        Some("instance") => {
            return Ok(Instance::from_environment(AssetCache::new("cache"))?.run(|_| Ok(Meadow))?);
        }
        Some("shapes") => {
            let _served = serve(Admission::Open, shapes::world())?;
            std::io::stdin().lines().for_each(drop);
            return Ok(());
        }
        Some("tickets") => Admission::Tickets(key.clone()),
        _ => Admission::Open,
    };
    let (host, game) = serve(admission, World::new(1))?;
    let mut natives = Vec::new();
    for line in std::io::stdin().lines() {
        let answer = match Vec::from_iter(line?.split(' '))[..] {
            ["ticket", account] => {
                let claims = Claims::new("", account, Role::Player)?;
                let expires = Clock::real().now() + Duration::from_secs(60);
                key.issue(&claims, expires, &mut Entropy::default())
                    .to_text()
            }
            ["native", text] => {
                let mut client = host.connect(Join::default())?;
                client.wait_until_ready(Duration::from_secs(30))?;
                client.send(Say::new(Str::truncated(text)))?;
                client.update()?;
                let player = client.player().unwrap_or_default().get();
                natives.push(client);
                player.to_string()
            }
            ref words => game.with(|game| obey(game, words))?.to_string(),
        };
        println!("{answer}");
    }
    Ok(())
}

fn serve<S: Simulation>(
    admission: Admission,
    world: mecs_runtime::World<S>,
) -> Result<(Host<S>, MatchHandle<S>)> {
    let address = "127.0.0.1:0".parse()?;
    let link = WebSocketLink::new(UdpLink::bind(address)?, address, WebSocketConfig::default())?;
    let address = link.web_address();
    let host = Host::start(link, ListenerConfig::new(admission), 1)?;
    let game = host.add(world)?;
    println!("ws://{address}");
    Ok((host, game))
}

/// Gives the number of seats.
fn obey(game: &mut Match<Schema>, words: &[&str]) -> Result<usize> {
    match words {
        ["sheep", count] => {
            for number in 0..count.parse::<u32>()? {
                let place = Vec2::new((number % 32) as f32, (number / 32 % 32) as f32);
                let (position, wool) = (Position::new(place), Wool::new(number as u8));
                game.world_mut().spawn(Sheep { position, wool });
            }
        }
        ["put", entity, x] => {
            let position = Position::new(Vec2::X * x.parse::<f32>()?);
            game.world_mut()
                .insert(Entity::from_bits(entity.parse()?), position);
        }
        ["despawn", entity] => _ = game.world_mut().despawn(Entity::from_bits(entity.parse()?)),
        ["kick", player] => _ = game.kick(PlayerId::new(player.parse()?), "<b>out</b>"),
        ["seats"] => {}
        _ => return Err(format!("there is no command {words:?}").into()),
    }
    Ok(game.seats().count())
}
