//! A rollback: one player steers a squad among bystanders, and the server shoves it now and then.
//!
//! Each contender is a program that takes `rollback COUNT`, and prints what [`report`] does.

use std::time::Duration;

use crate::DT;

/// How many entities the client predicts.
pub const SQUAD: usize = 50;
/// How many ticks a timed rollback runs again.
pub const DEPTH_TICKS: u64 = 20;
/// The length of a tick, and of a frame.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000_u64.div_ceil(60));
/// How far the server moves the squad, which the client cannot foresee.
pub const SHOVE: f32 = 0.25;

const SHOVES: usize = 200;
const SHOVE_PERIOD_TICKS: usize = 4;

/// A server and its one client.
pub trait Session {
    /// Moves the server's squad by [`SHOVE`] in x.
    fn shove(&mut self);
    /// Advances the clock by a tick, and updates the server.
    fn serve(&mut self);
    /// Runs a frame of the client, with this input.
    fn frame(&mut self, stick: [f32; 2]);
    /// How many rollbacks the client has made, and how many ticks they ran again.
    fn rollbacks(&self) -> (u64, u64);
    /// How many entities the client has.
    fn arrived(&mut self) -> usize;
    /// Where the squad is on the server, and where the client predicts it.
    fn squads(&mut self) -> [Vec<[f32; 2]>; 2];
}

/// Where an entity starts. The first [`SQUAD`] are the player's.
pub fn start(index: usize) -> [f32; 2] {
    [(index % 300) as f32, (index / 300) as f32]
}

/// A tick of movement. Returns the new position and velocity.
#[inline]
pub fn steer(position: [f32; 2], velocity: [f32; 2], stick: [f32; 2]) -> ([f32; 2], [f32; 2]) {
    let velocity = [0, 1].map(|axis| {
        velocity[axis] + (stick[axis] * 8.0 - velocity[axis]).clamp(-40.0 * DT, 40.0 * DT)
    });
    let position = [0, 1].map(|axis| position[axis] + velocity[axis] * DT);
    (position, velocity)
}

/// Prints the microseconds of each frame with a rollback of [`DEPTH_TICKS`] after `name`, and of
/// each without a rollback after `name-steady`.
///
/// Each library picks its own lead over the server, so this looks for the latency that gives that
/// depth. `connect` takes the number of entities and the latency each way.
pub fn report<S: Session>(name: &str, count: usize, connect: impl Fn(usize, Duration) -> S) {
    let times = |frames: &[Frame], depth: u64| {
        let frames = frames.iter().filter(|frame| frame.depth == depth);
        Vec::from_iter(frames.map(|frame| frame.microseconds))
    };
    let frames = (100..200)
        .step_by(4)
        .map(Duration::from_millis)
        .find_map(|latency| {
            let is_deep_enough = |count| {
                let frames = play(connect(count, latency), count);
                (times(&frames, DEPTH_TICKS).len() > SHOVES / 2).then_some(frames)
            };
            is_deep_enough(SQUAD).and_then(|_| is_deep_enough(count))
        })
        .expect("no latency gives rollbacks of the wanted depth");
    for (suffix, depth) in [("", DEPTH_TICKS), ("-steady", 0)] {
        for time in times(&frames, depth) {
            println!("{name}{suffix} {time}");
        }
    }
}

struct Frame {
    microseconds: f64,
    /// How many ticks it ran again.
    depth: u64,
}

fn play(mut session: impl Session, count: usize) -> Vec<Frame> {
    const REST: [f32; 2] = [0.0; 2];
    let mut waited = (0..10_000).map(|_| {
        step(&mut session, REST);
        session.arrived()
    });
    assert!(waited.any(|arrived| arrived == count), "no world arrived");
    (0..300).for_each(|_| _ = step(&mut session, REST));

    let before = session.rollbacks().0;
    let frames = Vec::from_iter((0..SHOVES * SHOVE_PERIOD_TICKS).map(|tick| {
        if tick % SHOVE_PERIOD_TICKS == 0 {
            session.shove();
        }
        step(&mut session, [(tick as f32 * 0.05).sin(), 0.5])
    }));
    (0..90).for_each(|_| _ = step(&mut session, REST));

    // A client that ran the ticks again wrongly would need more rollbacks than there were shoves.
    assert_eq!(session.rollbacks().0 - before, SHOVES as u64);
    let [mut served, mut predicted] = session.squads();
    for squad in [&mut served, &mut predicted] {
        squad.sort_by(|a, b| a[0].total_cmp(&b[0]));
    }
    assert_eq!(served, predicted);
    let steered = served.iter().filter(|position| position[1] > 50.0);
    assert_eq!(steered.count(), SQUAD, "the input did not arrive");
    frames
}

fn step(session: &mut impl Session, stick: [f32; 2]) -> Frame {
    session.serve();
    let before = session.rollbacks().1;
    let milliseconds = crate::crowd::milliseconds_of(|| session.frame(stick));
    Frame {
        microseconds: milliseconds * 1e3,
        depth: session.rollbacks().1 - before,
    }
}
