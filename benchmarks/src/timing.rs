//! Races a row's contenders.
//!
//! They take turns in short rounds, so a slow spell of the machine falls on all alike, and each
//! reads the lower quartile of its rounds. All take the same number of steps, so the results
//! compared at the end cover every step that was timed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bench_workloads::Workload;

use crate::report::Reading;
use crate::row::{Contender, Timed};

const ROUNDS_MIN: usize = 21;
/// A turn this long dwarfs the cost of reading the clock.
const TURN_WANTED: Duration = Duration::from_micros(100);
/// Where contenders are far apart, the slowest one's turn sets the number of steps instead.
const TURN_MAX: Duration = Duration::from_millis(5);

/// Times the contenders for about `budget`. Fails if their results differ.
pub fn race(timed: &Timed, budget: Duration) -> Result<Vec<Reading>> {
    let mut workloads: Vec<_> = timed
        .contenders
        .iter()
        .map(|contender| settled(timed, contender))
        .collect();
    let steps = steps_per_turn(&mut workloads);
    let mut samples = vec![Vec::new(); workloads.len()];
    let mut order: Vec<_> = (0..workloads.len()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let (start, rounds_max) = (Instant::now(), timed.steps_max / (steps as usize + 1));
    while samples[0].len() < ROUNDS_MIN
        || (start.elapsed() < budget && samples[0].len() < rounds_max)
    {
        rng.shuffle(&mut order);
        for &index in &order {
            let elapsed = turn(&mut *workloads[index], steps);
            samples[index].push(per_unit(timed, elapsed, steps.into()));
        }
    }
    check_agreement(&timed.contenders, &mut workloads)?;
    let readings = timed.contenders.iter().zip(samples);
    Ok(readings
        .map(|(contender, samples)| Reading::sampled(contender.name, contender.role, samples))
        .collect())
}

/// Steps one contender for `duration`, and returns its mean in the row's unit.
pub fn alone(timed: &Timed, contender: &Contender, duration: Duration) -> f64 {
    let mut workloads = [settled(timed, contender)];
    let batch = steps_per_turn(&mut workloads);
    let (mut elapsed, mut steps) = (Duration::ZERO, 0);
    while steps == 0 || (elapsed < duration && steps < timed.steps_max as u64) {
        elapsed += workloads[0].time(batch);
        steps += u64::from(batch);
    }
    per_unit(timed, elapsed, steps)
}

fn settled(timed: &Timed, contender: &Contender) -> Box<dyn Workload> {
    let mut workload = (contender.build)();
    (0..timed.settling_steps).for_each(|_| workload.step());
    workload
}

fn steps_per_turn(workloads: &mut [Box<dyn Workload>]) -> u32 {
    let (mut fastest, mut slowest) = (f64::MAX, 0.0_f64);
    for workload in workloads {
        let step = turn(&mut **workload, 1)
            .min(turn(&mut **workload, 1))
            .as_secs_f64()
            .max(1e-9);
        (fastest, slowest) = (fastest.min(step), slowest.max(step));
    }
    (TURN_WANTED.as_secs_f64() / fastest)
        .min(TURN_MAX.as_secs_f64() / slowest)
        .ceil() as u32
}

/// Times `steps` steps after an untimed one, which refills the caches that the others emptied.
fn turn(workload: &mut dyn Workload, steps: u32) -> Duration {
    workload.step();
    workload.time(steps)
}

fn per_unit(timed: &Timed, elapsed: Duration, steps: u64) -> f64 {
    elapsed.as_nanos() as f64 / steps as f64 / timed.divisor
}

fn check_agreement(contenders: &[Contender], workloads: &mut [Box<dyn Workload>]) -> Result<()> {
    let digests: Vec<_> = workloads
        .iter_mut()
        .map(|workload| workload.digest())
        .collect();
    for (index, contender) in contenders.iter().enumerate() {
        let name = contender.name;
        let mut others = (0..contenders.len())
            .filter(|&i| i != index && contenders[i].group == contender.group)
            .peekable();
        ensure!(
            others.peek().is_some(),
            "no other contender checks the result of `{name}`"
        );
        ensure!(
            digests[index] != Default::default(),
            "`{name}` has no rows to check"
        );
        let differing: Vec<_> = others
            .filter(|&i| digests[i] != digests[index])
            .map(|i| contenders[i].name)
            .collect();
        ensure!(
            differing.is_empty(),
            "`{name}` computed a different result from `{}`",
            differing.join("`, `")
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use bench_workloads::{Digest, workload};

    use super::*;
    use crate::row::Role;

    fn race_counters(strides: [u64; 3]) -> Result<Vec<Reading>> {
        let counter = |stride| {
            workload(
                0,
                move |count| *count += stride,
                |count| Digest::number(*count),
            )
        };
        let entrants = ["a", "b", "c"].into_iter().zip(strides);
        let contenders =
            entrants.map(|(name, stride)| Contender::new(name, Role::Peer, counter, stride));
        race(&Timed::per_step(contenders.collect()), Duration::ZERO)
    }

    #[test]
    fn contenders_that_do_the_same_work_agree() {
        assert_eq!(race_counters([1, 1, 1]).unwrap().len(), 3);
    }

    #[test]
    fn a_contender_with_another_result_fails_the_row() {
        let error = race_counters([1, 1, 2]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "`a` computed a different result from `c`"
        );
    }
}
