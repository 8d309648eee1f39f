//! The input clock, and how soon a key shows.

use super::*;
use mecs_net::transport::{Datagram, Time};
use std::sync::Mutex;

fn lead(duel: &mut Duel) -> f64 {
    duel.me().client.predicted_tick().unwrap() - duel.world().now().get() as f64
}

#[test]
fn a_key_moves_the_hero_on_the_screen_within_a_tick_at_any_round_trip() {
    for round_trip in [0, 50, 100, 200, 300] {
        let mut duel = Duel::at(round_trip);
        duel.frame_time = milliseconds(2);
        for press in 0..10 {
            duel.run_for(100 + 3 * press);
            let (hero, start) = (duel.hero(), duel.link.now() + duel.frame_time);
            let before = duel.me().drawn(hero);
            duel.me().controls = walking(Vec2::X);
            duel.run_until(|duel| duel.me().drawn(hero) != before);
            assert!(
                duel.link.now() - start <= TICK,
                "{round_trip}: {:?}",
                duel.link.now() - start
            );
            duel.me().controls = Controls::default();
        }
    }
}

#[test]
fn a_client_at_10_frames_a_second_or_500_keeps_a_bounded_lead_and_is_exact() {
    for (frame_milliseconds, lead_max) in [(100, 28.0), (2, 10.0)] {
        let mut duel = Duel::new(World::new(7));
        duel.frame_time = milliseconds(frame_milliseconds);
        duel.join(path(200));
        for step in 0..100 {
            duel.me().controls = walking(Vec2::from_angle(step as f32));
            duel.run_for(100);
            let lead = lead(&mut duel);
            assert!(
                (5.0..lead_max).contains(&lead),
                "{frame_milliseconds}: {lead}"
            );
        }
        duel.me().assert_exact();
    }
}

/// A link whose clock is ahead of the server's by an amount that the test sets.
struct Skewed(LocalLink, Arc<Mutex<Duration>>);

impl Link for Skewed {
    fn send(&self, datagram: &Datagram) -> std::io::Result<()> {
        self.0.send(datagram)
    }

    fn receive(&self, datagram: &mut Datagram, wait: Duration) -> std::io::Result<bool> {
        self.0.receive(datagram, wait)
    }

    fn now(&self) -> Time {
        self.0.now() + *self.1.lock().unwrap()
    }

    fn local_address(&self) -> std::net::SocketAddr {
        self.0.local_address()
    }
}

#[test]
fn a_client_whose_clock_jumps_or_drifts_keeps_a_bounded_lead() {
    for (jump_milliseconds, drift_microseconds) in [(150, 0), (5000, 0), (0, 300)] {
        let (mut duel, skew) = (Duel::at(100), Arc::new(Mutex::new(Duration::ZERO)));
        let link = Skewed(duel.link.client(path(100)), skew.clone());
        duel.me().client = Client::new(link, duel.link.local_address(), Join::default()).unwrap();
        duel.run_for(2000);
        *skew.lock().unwrap() += milliseconds(jump_milliseconds);
        let mut last = 0.0;
        for frame in 0..900 {
            *skew.lock().unwrap() += Duration::from_micros(drift_microseconds);
            duel.frame();
            let (tick, lead) = (duel.me().client.predicted_tick().unwrap(), lead(&mut duel));
            let range = if frame < 600 { 0.0..76.0 } else { 3.0..9.0 };
            assert!(
                tick >= last && range.contains(&lead),
                "{jump_milliseconds}, {frame}: {lead}"
            );
            last = tick;
        }
    }
}

#[test]
fn a_long_rest_is_followed_by_no_long_rollback() {
    let mut duel = Duel::at(200);
    duel.run_for(20_000);
    let (before, hero) = (duel.me().client.statistics().rollback_ticks, duel.hero());
    duel.world().insert(hero, Position::new(Vec2::X));
    duel.run_for(1000);
    assert_eq!(duel.me().get::<Position>().value, Vec2::X);
    let ticks = duel.me().client.statistics().rollback_ticks - before;
    assert!((12..=17).contains(&ticks), "{ticks}");
}

#[test]
fn prediction_stops_soon_after_the_server_is_last_heard_and_a_stall_runs_no_missed_ticks() {
    let mut duel = Duel::at(200);
    duel.me().controls = walking(Vec2::X);
    duel.me().link.set_conditions(path(200).loss(1.0));
    let before = duel.me().client.statistics().predicted_ticks;
    duel.run_for(5000);
    assert!(duel.me().client.statistics().predicted_ticks - before < 60);
    duel.me().link.set_conditions(path(200));
    duel.run_for(3000);

    let before = duel.me().client.statistics();
    for _ in 0..300 {
        duel.pass(TICK);
        duel.me().client.keep_alive();
    }
    duel.frame();
    let after = duel.me().client.statistics();
    assert!(
        after.predicted_ticks + after.rollback_ticks
            - before.predicted_ticks
            - before.rollback_ticks
            < 40
    );
    duel.me().controls = Controls::default();
    duel.run_for(2000);
    assert_eq!(duel.me().get::<Position>(), duel.on_server());
}
