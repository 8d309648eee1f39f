//! A crowd to replicate. It moves outside of what is timed.
//!
//! Each contender is a program of its own, so that the other rows build without them. It takes a
//! [`Measure`] as its arguments, and prints its samples.

use fastrand::Rng;

use crate::DT;

const COUNT: usize = 10_000;
/// Both of each walker's two `u16`.
pub const HEALTH: u16 = 100;
/// A server learns that a tick arrived just before it runs the sixth after.
pub const ACK_DELAY_TICKS: usize = 6;
/// How many clients the timed rows have.
pub const CLIENTS: usize = 64;

const SPEED_MAX: f32 = 5.0;

/// What a contender is asked for.
pub enum Measure {
    /// `first`: the bytes of the first full state.
    First(Crowd),
    /// `bytes PERCENT steady|rolled`: one client's payload in each tick.
    Bytes(Crowd),
    /// `time PERCENT steady|rolled`: the server's milliseconds in each tick.
    Time(Crowd),
}

impl Measure {
    /// Reads the program's arguments.
    pub fn from_arguments() -> Option<Self> {
        let arguments: Vec<_> = std::env::args().skip(1).collect();
        let crowd = || {
            Some(Crowd::new(
                arguments.get(1)?.parse().ok()?,
                arguments.get(2)? == "rolled",
            ))
        };
        match arguments.first()?.as_str() {
            "first" => Some(Self::First(Crowd::new(0, false))),
            "bytes" => crowd().map(Self::Bytes),
            "time" => crowd().map(Self::Time),
            _ => None,
        }
    }
}

/// Prints a line for each sample.
pub fn report(samples: impl IntoIterator<Item = f64>) {
    samples.into_iter().for_each(|sample| println!("{sample}"));
}

/// How long this thread had a processor for `work`. A peer's tick is too long for a wall clock,
/// which would count every interruption.
pub fn milliseconds_of(work: impl FnOnce()) -> f64 {
    let start = cpu_time::ThreadTime::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// 10,000 walkers.
pub struct Crowd {
    /// Where each is now.
    pub positions: Vec<[f32; 3]>,
    /// Each mover's index, and its velocity in x and z.
    movers: Vec<(usize, [f32; 2])>,
    is_rolled: bool,
    random: Rng,
}

impl Crowd {
    /// A scattered `percent` move, with new velocities in each tick if `is_rolled`.
    fn new(percent: u8, is_rolled: bool) -> Self {
        let mut random = Rng::with_seed(1);
        let positions = (0..COUNT).map(|_| [random.f32() * 1000.0, 0.0, random.f32() * 1000.0]);
        let positions = positions.collect();
        let mut indexes = random.choose_multiple(0..COUNT, COUNT * usize::from(percent) / 100);
        indexes.sort_unstable();
        let movers = indexes
            .into_iter()
            .map(|index| (index, velocity(&mut random)));
        Self {
            positions,
            movers: movers.collect(),
            is_rolled,
            random,
        }
    }

    /// Moves on by a tick, and reports each mover's index and position.
    pub fn step(&mut self, mut report: impl FnMut(usize, [f32; 3])) {
        for (index, speed) in &mut self.movers {
            if self.is_rolled {
                *speed = velocity(&mut self.random);
            }
            let position = &mut self.positions[*index];
            position[0] += speed[0] * DT;
            position[2] += speed[1] * DT;
            report(*index, *position);
        }
    }
}

/// Uniform over the disc of allowed velocities.
fn velocity(random: &mut Rng) -> [f32; 2] {
    let (sine, cosine) = (random.f32() * std::f32::consts::TAU).sin_cos();
    let speed = SPEED_MAX * random.f32().sqrt();
    [cosine * speed, sine * speed]
}
