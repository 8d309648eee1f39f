//! Peers that lie about time, input and bases.

use super::*;
use crate::hostile::random_bytes;
use mecs_net::ClientError;
use mecs_network_tests::cheats::{Cheat, FalseServer, HERO, base, samples, snapshot, varints};

impl Duel {
    fn cheat(&mut self) -> Cheat {
        let (link, entropy) = (self.link.clone(), self.entropy.fork());
        Cheat::join(&link, entropy, || self.pass(TICK))
    }

    /// Lets a tick pass after a cheat's payload.
    fn take(&mut self, cheat: &mut Cheat, payload: &[u8]) {
        cheat.send(payload);
        self.pass(TICK);
    }
}

#[test]
fn no_claim_about_time_rewinds_beyond_the_history() {
    let mut duel = Duel::new(World::new(7));
    let target = duel.world().spawn(Dummy {
        velocity: Velocity::new(Vec2::X),
        ..Dummy::default()
    });
    let mut cheat = duel.cheat();
    duel.pass(milliseconds(2000));
    for (lateness, behind, granted) in
        [(50, 0, 32.0), (9, 0, 9.0), (0, u32::MAX, 32.0), (0, 0, 0.0)]
    {
        let (now, place) = (
            duel.world().now().get(),
            duel.world().get::<Position>(target).unwrap().value,
        );
        duel.take(
            &mut cheat,
            &samples(now - lateness, behind, pressing(Buttons::ZAP), 0),
        );
        let drawn = Vec::from_iter(duel.world().sent::<Zapped>().map(|it| it.drawn.x));
        assert_eq!(drawn, [place.x - granted], "{lateness}, {behind}");
    }
}

#[test]
fn inputs_for_other_ticks_make_no_hero_quicker_and_invalid_ones_reach_no_system() {
    let mut duel = Duel::new(World::new(7));
    let mut cheat = duel.cheat();
    duel.pass(milliseconds(2000));
    let (hero, now) = (
        hero_of(duel.world(), PlayerId::new(1)).unwrap(),
        duel.world().now().get(),
    );
    duel.take(
        &mut cheat,
        &samples(now - 100, 0, walking(Vec2::splat(f32::INFINITY)), 50),
    );
    duel.take(&mut cheat, &samples(u64::MAX, 0, walking(Vec2::X), 9));
    assert_eq!(
        duel.server.game().clients().next().unwrap().inputs_refused,
        11
    );
    assert_eq!(duel.world().get(hero), Some(&Position::default()));

    duel.take(&mut cheat, &samples(now - 100, 0, walking(Vec2::X), 1000));
    assert_eq!(duel.world().get(hero), Some(&Position::new(Vec2::X * STEP)));
    // The server keeps three seconds of those, and the last repeats.
    duel.pass(milliseconds(6000));
    assert_eq!(
        duel.world().get(hero),
        Some(&Position::new(Vec2::X * STEP * 195.0))
    );
}

#[test]
fn random_payloads_from_clients_leave_the_match_running() {
    let (mut duel, random) = (Duel::at(0), &mut fastrand::Rng::with_seed(1));
    for _ in 0..50 {
        let mut cheat = duel.cheat();
        for _ in 0..3 {
            let start = varints(&[
                random.u64(..16),
                random.u64(..) >> random.u8(..64),
                duel.world().now().get(),
            ]);
            duel.take(&mut cheat, &[start, random_bytes(random, 12)].concat());
        }
        duel.frame();
    }
    duel.tap(Buttons::FIRE);
    duel.run_until(|duel| duel.on_server::<Gun>().last.is_some());
}

/// What becomes of a client whose server sends this snapshot as its base, frame after frame.
fn outcome_of(snapshot: &[u8]) -> Result<Client<Schema>, ClientError> {
    let mut server = FalseServer::start();
    (1..10).try_for_each(|frame| server.send(&base(frame, frame, snapshot)))?;
    Ok(server.client)
}

#[test]
fn a_damaged_base_never_panics_or_outgrows_the_limit() {
    let snapshot = snapshot();
    let client = outcome_of(&snapshot).unwrap();
    assert!(client.scene().get::<Position>(HERO).unwrap().value.x > 0.0);

    let mut errors = std::collections::BTreeSet::new();
    for (at, byte) in (0..snapshot.len()).flat_map(|at| [(at, 0x7f), (at, 0xff)]) {
        let mut damaged = snapshot.clone();
        damaged[at] = byte;
        errors.extend(outcome_of(&damaged).err().map(|error| error.to_string()));
    }
    for cause in [
        "a base is out of range",
        "this client's limit",
        "`Controls`",
    ] {
        assert!(
            errors.iter().any(|it| it.contains(cause)),
            "{cause}: {errors:#?}"
        );
    }
}
