//! Corrections in ten minutes of restless play.

use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::Conditions;

use crate::games::duel::{self, Buttons, Controls, Launcher, Vec2};
use crate::session::{Session, calm, rough};

const SECONDS: u32 = 600;
const FRAME_RATES: [u32; 3] = [30, 60, 144];

/// Prints the number of corrections.
pub fn report_calm() {
    let counts = FRAME_RATES.map(|rate| play(calm(), rate, 1).0);
    println!("mecs {}", counts.iter().sum::<u64>());
    for (rate, count) in FRAME_RATES.iter().zip(counts) {
        println!("mecs/{rate}-fps {count}");
    }
}

/// Prints corrections as a percentage of ticks, for the worst of five seeds.
pub fn report_rough() {
    let shares = FRAME_RATES.map(|rate| {
        let runs = (1..=5).map(|seed| play(rough(seed), rate, seed));
        let shares = runs.map(|(corrections, ticks)| 100.0 * corrections as f64 / ticks as f64);
        shares.fold(0.0, f64::max)
    });
    println!("mecs {}", shares.into_iter().fold(0.0, f64::max));
    for (rate, share) in FRAME_RATES.iter().zip(shares) {
        println!("mecs/{rate}-fps {share}");
    }
}

/// The input of a player who turns the stick in every frame, dashes about once in two seconds, and
/// taps for a rocket about three times a second.
pub fn restless(random: &mut Rng, frame_rate: u32) -> Controls {
    let mut buttons = Buttons::default();
    for (button, per_second) in [(Buttons::DASH, 0.5), (Buttons::ROCKET, 3.0)] {
        if random.f32() * (frame_rate as f32) < per_second {
            buttons |= button;
        }
    }
    let mut vector = || Vec2::new(random.f32() * 2.0 - 1.0, random.f32() * 2.0 - 1.0);
    Controls::new(vector(), vector() * 50.0, buttons)
}

/// Returns the corrections, and the ticks predicted.
fn play(conditions: Conditions, frame_rate: u32, seed: u64) -> (u64, u64) {
    let mut session = Session::<duel::Schema>::new(conditions);
    let hero = duel::hero(session.player(), Vec2::ZERO);
    let hero = session.world().spawn(hero);
    let mut random = Rng::with_seed(seed);
    for _ in 0..SECONDS * frame_rate {
        session.wait(Duration::from_secs(1) / frame_rate);
        let controls = restless(&mut random, frame_rate);
        session.client.set_input(controls).unwrap();
        session.client.update().unwrap();
    }
    let statistics = session.client.statistics();
    assert!(statistics.predicted_ticks > u64::from(SECONDS * 59));
    assert!(session.world().get::<Launcher>(hero).unwrap().fired > SECONDS);
    (statistics.corrections, statistics.predicted_ticks)
}
