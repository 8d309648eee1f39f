//! A simulated network, in plain numbers.

use super::status::Failure;
use crate::link;
use std::time::Duration;

const SECONDS_MAX: f64 = 60.0;

/// [`link::Conditions`] for [`set_conditions`](super::set_conditions). All zeros are a perfect
/// path. A time is from 0 to 60 seconds, and a share from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
#[allow(missing_docs, reason = "`link::Conditions` describes each")]
pub struct Conditions {
    pub latency_seconds: f64,
    pub jitter_seconds: f64,
    pub loss: f64,
    pub burst_length: f64,
    pub duplication: f64,
    pub reordering: f64,
    pub reordering_delay_seconds: f64,
    pub queue_seconds: f64,
    /// 0 for no bottleneck.
    pub bytes_per_second: u32,
    pub seed: u32,
}

impl Conditions {
    pub(super) fn check(self) -> Result<link::Conditions, Failure> {
        let up_to = |max: f64, value: f64, name: &str| match (0.0..=max).contains(&value) {
            true => Ok(value),
            false => Err(Failure::invalid(format!(
                "the {name} is {value}, and must be from 0 to {max}"
            ))),
        };
        let time = |seconds, name| up_to(SECONDS_MAX, seconds, name).map(Duration::from_secs_f64);
        let queue = time(self.queue_seconds, "queue in seconds")?;
        let conditions = link::Conditions::default()
            .latency(time(self.latency_seconds, "latency in seconds")?)
            .jitter(time(self.jitter_seconds, "jitter in seconds")?)
            .loss(up_to(1.0, self.loss, "loss")?)
            .burst_length(up_to(1e6, self.burst_length, "burst length")?)
            .duplication(up_to(1.0, self.duplication, "duplication")?)
            .reordering(
                up_to(1.0, self.reordering, "reordering")?,
                time(self.reordering_delay_seconds, "reordering delay in seconds")?,
            )
            .seed(self.seed.into());
        Ok(match self.bytes_per_second {
            0 => conditions,
            rate => conditions.bandwidth(rate, queue),
        })
    }
}
