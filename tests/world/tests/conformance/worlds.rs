//! One world, run in every way that must not matter.

use mecs_runtime::__private::Way;
use mecs_runtime::{ScheduleName, Simulation, World};
use std::fmt::Debug;
use std::ops::Deref;

/// Whether each world skips, and on how many threads it runs. The middle two do without AVX2.
const MODES: [(bool, usize); 4] = [(true, 1), (false, 1), (true, 4), (false, 4)];

/// A world for each mode, whose hashes are compared after every run. It reads as the first.
pub struct Worlds<S>([World<S>; MODES.len()]);

impl<S: Simulation> Worlds<S> {
    pub fn new(seed: u64) -> Self {
        Self(MODES.map(|mode| {
            let mut world = World::new(seed);
            set_mode(&mut world, mode);
            world
        }))
    }

    /// Makes every world a copy of one that skips on one thread.
    pub fn roll_back(&mut self, past: &World<S>) {
        for (world, mode) in self.0.iter_mut().zip(MODES) {
            world.clone_from(past);
            set_mode(world, mode);
        }
    }

    /// Does the same to every world, and expects the same answer.
    #[track_caller]
    pub fn edit<R: PartialEq + Debug>(&mut self, mut edit: impl FnMut(&mut World<S>) -> R) -> R {
        let [first, others @ ..] = self.0.each_mut().map(&mut edit);
        for (other, mode) in others.iter().zip(&MODES[1..]) {
            assert_eq!(&first, other, "(skipping, threads) = {mode:?}");
        }
        first
    }

    #[track_caller]
    pub fn tick(&mut self) {
        self.advance(World::tick);
    }

    #[track_caller]
    pub fn ticks(&mut self, count: usize) {
        for _ in 0..count {
            self.tick();
        }
    }

    #[track_caller]
    pub fn run(&mut self, schedule: impl ScheduleName<S, Outcome = ()> + Copy, dt: f32) {
        self.advance(|world| world.run(schedule, dt));
    }

    /// Ticks until a tick calls no system at all.
    #[track_caller]
    pub fn settle(&mut self) {
        for _ in 0..20 {
            self.tick();
            if self.called().is_empty() {
                return;
            }
        }
        panic!("still awake: {:?}", self.called());
    }

    /// The systems that the last run called with skipping on, each with its number of calls.
    pub fn called(&self) -> Vec<(&'static str, u64)> {
        calls(&self.0[0])
    }

    /// How often the last run called a system with skipping on.
    pub fn calls(&self, system: &str) -> u64 {
        let mut statistics = self.statistics();
        statistics.find(|it| it.name == system).unwrap().calls
    }

    #[track_caller]
    fn advance(&mut self, run: impl Fn(&mut World<S>)) {
        // Each world's drivers go another way in each tick.
        let ways = [Way::Blocks, Way::Lanes, Way::InPlace].into_iter().cycle();
        let mut ways = ways.skip(self.now().get() as usize % 3);
        self.edit(|world| {
            mecs_runtime::__private::switches(world).way = ways.next();
            world.reset_statistics();
            run(world);
            (world.now(), world.hash())
        });
        assert_eq!(calls(&self.0[0]), calls(&self.0[2]), "threads skip alike");
    }
}

fn set_mode<S: Simulation>(world: &mut World<S>, (skipping, threads): (bool, usize)) {
    world.set_skipping(skipping);
    world.set_threads(threads);
    let switches = mecs_runtime::__private::switches(world);
    switches.split_all = true;
    switches.portable = skipping == (threads > 1);
}

fn calls<S: Simulation>(world: &World<S>) -> Vec<(&'static str, u64)> {
    let called = world.statistics().filter(|it| it.calls > 0);
    called.map(|it| (it.name, it.calls)).collect()
}

impl<S> Deref for Worlds<S> {
    type Target = World<S>;

    fn deref(&self) -> &World<S> {
        &self.0[0]
    }
}
