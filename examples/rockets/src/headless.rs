//! A bot plays through a client, and reports how prediction went.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mecs_net::Client;
use rockets::bots;
use rockets::schema::*;

/// Plays until `length` has passed or `update` fails.
pub fn play(
    client: &mut Client<Schema>,
    length: Duration,
    mut update: impl FnMut(&mut Client<Schema>) -> crate::Result,
) -> crate::Result {
    let me = client
        .player()
        .ok_or("the server gave this client no seat")?;
    let (mut beams, mut seen, mut confirmed, mut taken) = (0, 0, 0, 0);
    let mut corrected = BTreeMap::<&str, u32>::new();
    let (start, mut ending) = (Instant::now(), Ok(()));
    while ending.is_ok() && start.elapsed() < length {
        std::thread::sleep(Duration::from_millis(8));
        client.set_input(bots::controls(client.scene(), me))?;
        ending = update(client);

        let scene = client.scene();
        for beam in scene.view().messages::<Beam>().filter(|beam| beam.by == me) {
            beams += 1;
            seen += u32::from(beam.victim != Entity::NONE);
        }
        for hit in scene.view().messages::<Hit>() {
            confirmed += u32::from(hit.by == me && hit.weapon == Weapon::Rail);
            taken += u32::from(scene.get(hit.victim) == Some(&Owner::new(me)));
        }
        for correction in client.audit() {
            *corrected.entry(correction.component).or_default() += 1;
        }
    }

    let figures = client.statistics();
    let round_trip = figures.connection.round_trip.unwrap_or_default();
    let rate = |bytes| bytes as f64 / 1000.0 / start.elapsed().as_secs_f64();
    let (down, up) = (
        rate(figures.connection.bytes_received),
        rate(figures.connection.bytes_sent),
    );
    println!("round trip    {} ms", round_trip.as_millis());
    println!("traffic       {down:.1} kB/s down, {up:.1} kB/s up");
    println!("predicted     {} ticks", figures.predicted_ticks);
    println!(
        "rollbacks     {}, which ran {} ticks again",
        figures.rollbacks, figures.rollback_ticks
    );
    println!(
        "corrections   {}, with {taken} hits taken",
        figures.corrections
    );
    for (component, count) in corrected {
        // A correction of no component is an entity that only one side had.
        let name = if component.is_empty() {
            "(entity)"
        } else {
            component
        };
        println!("  {name:<12}{count}");
    }
    println!(
        "rail          {beams} shots, {seen} seen to hit, {confirmed} confirmed by the server"
    );
    for hero in client.scene().query::<Scorers>() {
        let (player, kills) = (hero.owner.player, hero.score.kills);
        let mark = if player == me { " (this client)" } else { "" };
        println!("player {:<7}{kills} kills{mark}", player.get());
    }
    ending
}
