//! Key to screen: from the frame that reads a key to the first that draws the hero elsewhere.

use std::time::Duration;

use bench_workloads::rollback::TICK;
use mecs_net::Client;
use mecs_net::link::Conditions;
use mecs_runtime::Schema;
use mecs_runtime::primitives::Vec2;

use crate::games::squad;
use crate::session::Session;

const FRAME_RATES: [u32; 4] = [30, 60, 144, 240];
const PRESSES: u32 = 48;

/// Prints the longest wait at each frame rate, in ticks.
pub fn report(round_trip_milliseconds: usize) {
    let latency = Duration::from_millis(round_trip_milliseconds as u64) / 2;
    macro_rules! waits {
        ($schema:ident, $rate:expr) => {
            waits(
                latency,
                $rate,
                |client: &mut Client<$schema::Schema>, stick| {
                    client.set_input($schema::Controls::new(stick)).unwrap();
                    client.update().unwrap();
                    let hero = client.scene().entities().next()?;
                    client.interpolate(hero, |at: &$schema::Position| at.value)
                },
            )
        };
    }
    let worst = |waits: &[f64]| waits.iter().copied().fold(0.0, f64::max);
    let predicted = FRAME_RATES.map(|rate| waits!(squad, rate));
    let viewed = FRAME_RATES.map(|rate| waits!(bench_viewer, rate));
    println!("mecs {}", worst(&predicted.concat()));
    for (rate, waits) in FRAME_RATES.iter().zip(predicted) {
        println!("mecs/{rate}-fps {}", worst(&waits));
    }
    println!("types_only {}", worst(&viewed.concat()));
}

fn waits<C: Schema>(
    latency: Duration,
    frame_rate: u32,
    draw: impl Fn(&mut Client<C>, Vec2) -> Option<Vec2>,
) -> Vec<f64> {
    let mut session = Session::<squad::Schema, C>::new(Conditions::default().latency(latency));
    let player = session.player();
    squad::populate(session.world(), player, 1, 1);
    let period = Duration::from_secs(1) / frame_rate;
    let mut frame = |after: Duration, stick: Vec2| {
        session.wait(after);
        draw(&mut session.client, stick)
    };
    let waits = (0..PRESSES).map(|press| {
        // One longer frame moves the next press to another phase of the tick.
        frame(period + TICK * press / PRESSES, Vec2::ZERO);
        let rest = (0..2 * frame_rate).fold(None, |_, _| frame(period, Vec2::ZERO));
        assert_eq!(Some(rest.unwrap()), frame(period, Vec2::ZERO));
        let frames = (0..frame_rate).find(|_| frame(period, Vec2::X).unwrap() != rest.unwrap());
        (period * frames.expect("the hero never moved")).div_duration_f64(TICK)
    });
    waits.collect()
}
