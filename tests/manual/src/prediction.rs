//! This page has a schema of its own.

mod schema {
    mecs_runtime::include_schema!("duel");
}

use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{Entropy, ListenerConfig};
use mecs_net::{Admission, Client, Join, Server};
use schema::*;
use std::error::Error;
use std::time::Duration;

include!(concat!(env!("OUT_DIR"), "/prediction/examples.rs"));

#[test]
fn a_hero_answers_at_once_hits_what_was_drawn_and_is_corrected_only_by_the_host() {
    let (clock, mut world) = (Clock::manual(), World::new(0));
    let [hero, victim] = [(); 2].map(|()| world.spawn(()));
    world.insert(hero, Owner::new(PlayerId::new(1)));
    world.insert(hero, Controls::default());
    world.insert(hero, Position::default());
    let link = LocalLink::server(clock.clone());
    let path = link.client(Conditions::default().latency(Duration::from_millis(100)));
    let mut client = Client::new(path, link.local_address(), Join::default()).unwrap();
    let config = ListenerConfig::new(Admission::Open);
    let mut server = Server::new(link, world, config, Entropy::default());
    let (mut drawn, mut hits, mut heard) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..200 {
        let world = server.game_mut().world_mut();
        world.insert(victim, Position::new(Vec2::new(number as f32, 50.0)));
        if number == 180 {
            world.insert(hero, Position::new(Vec2::Y));
        }
        clock.advance(Duration::from_micros(16_667));
        server.update().unwrap();
        let controls = match number {
            120 => Controls::new(Vec2::X, Vec2::ZERO, false),
            150 => Controls::new(Vec2::ZERO, drawn[1], true),
            _ => Controls::default(),
        };
        drawn.clear();
        frame(&mut client, controls, |place| drawn.push(place)).unwrap();
        if [119, 121].contains(&number) {
            assert_eq!(drawn[0].x > 0.0, number == 121);
        }
        hits.extend(
            client
                .scene()
                .view()
                .messages::<Hit>()
                .map(|hit| hit.victim),
        );
        heard.extend(complaints(&client));
    }
    assert_eq!(hits, [victim]);
    let [complaint] = &heard[..] else {
        panic!("{heard:?}")
    };
    assert!(complaint.contains("`Position.value` of 0v1, from `Walk`, was predicted as"));
}
