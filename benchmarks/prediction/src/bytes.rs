//! Bytes a second each way, as a player steers a squad with a stick that moves in every tick.

use bench_workloads::rollback::TICK;
use mecs_net::Client;
use mecs_runtime::primitives::Vec2;
use mecs_runtime::{Schema, Simulation};

use crate::games::{plain, squad};
use crate::session::{Session, calm};

const SECONDS: u32 = 20;

pub fn report(owned: usize) {
    let mut session = Session::<squad::Schema>::new(calm());
    let player = session.player();
    squad::populate(session.world(), player, owned, owned);
    play("mecs", session, |client, stick| {
        client.set_input(squad::Controls::new(stick)).unwrap();
    });

    let mut session = Session::<plain::Schema>::new(calm());
    let player = session.player();
    plain::populate(session.world(), player, owned);
    play("unpredicted", session, |client, stick| {
        client.send(plain::Steer::new(stick)).unwrap();
    });
}

fn play<S: Simulation, C: Schema>(
    name: &str,
    mut session: Session<S, C>,
    steer: impl Fn(&mut Client<C>, Vec2),
) {
    // The first half lets the connection settle.
    let [before, after] = [0, 1].map(|half| {
        for tick in half * SECONDS * 60..(half + 1) * SECONDS * 60 {
            let (sine, cosine) = (tick as f32 * 0.05).sin_cos();
            session.wait(TICK);
            steer(&mut session.client, Vec2::new(cosine, sine));
            session.client.update().unwrap();
        }
        session.client.statistics().connection
    });
    let rate = |bytes: u64| bytes as f64 / f64::from(SECONDS);
    let down = rate(after.bytes_received - before.bytes_received);
    println!("{name}/down {down}");
    println!("{name}/up {}", rate(after.bytes_sent - before.bytes_sent));
}
