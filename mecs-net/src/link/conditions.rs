//! A model of a bad network.

use std::time::Duration;

use crate::transport::Time;

/// How a simulated path treats datagrams, in each direction alike. The default is a perfect path.
///
/// ```
/// # use {mecs_net::link::Conditions, std::time::Duration};
/// let mobile = Conditions::default().latency(Duration::from_millis(60)).loss(0.05).seed(7);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conditions {
    latency: Duration,
    jitter: Duration,
    loss: f64,
    burst_length: f64,
    duplication: f64,
    reordering: f64,
    reordering_delay: Duration,
    bandwidth: Option<(u32, Duration)>,
    seed: u64,
}

impl Conditions {
    /// The delay one way. A round trip takes twice this.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// A further delay, from zero to this, for each datagram on its own. It can reorder them.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The share of datagrams lost, from 0 to 1.
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Groups the losses into runs of this mean length, without changing their share.
    pub fn burst_length(self, burst_length: f64) -> Self {
        Self {
            burst_length,
            ..self
        }
    }

    /// The share of datagrams that arrive twice, from 0 to 1.
    pub fn duplication(self, duplication: f64) -> Self {
        Self {
            duplication,
            ..self
        }
    }

    /// Holds this share of datagrams back by `delay`, so that later ones overtake them.
    pub fn reordering(self, share: f64, delay: Duration) -> Self {
        Self {
            reordering: share,
            reordering_delay: delay,
            ..self
        }
    }

    /// A bottleneck, which drops a datagram that would wait longer than `queue` for its turn.
    pub fn bandwidth(self, bytes_per_second: u32, queue: Duration) -> Self {
        Self {
            bandwidth: Some((bytes_per_second, queue)),
            ..self
        }
    }

    /// The same seed and traffic give the same fates.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

/// Decides the fate of each datagram in one direction.
pub(super) struct Shaper {
    pub conditions: Conditions,
    random: fastrand::Rng,
    is_in_burst: bool,
    bottleneck_free_at: Time,
}

impl Shaper {
    /// One for each direction, with independent luck.
    pub fn pair(conditions: &Conditions) -> [Self; 2] {
        let mut random = fastrand::Rng::with_seed(conditions.seed);
        [(); 2].map(|()| Self {
            conditions: conditions.clone(),
            random: fastrand::Rng::with_seed(random.u64(..)),
            is_in_burst: false,
            bottleneck_free_at: Time::default(),
        })
    }

    /// Calls `arrive` with the time of each copy that gets through.
    pub fn shape(&mut self, now: Time, bytes: usize, mut arrive: impl FnMut(Time)) {
        let mut departure = now;
        if let Some((bytes_per_second, queue)) = self.conditions.bandwidth {
            if bytes_per_second == 0 || self.bottleneck_free_at - now > queue {
                return;
            }
            departure = now.max(self.bottleneck_free_at)
                + Duration::from_secs(bytes as u64) / bytes_per_second;
            self.bottleneck_free_at = departure;
        }
        if self.is_lost() {
            return;
        }
        let Self {
            conditions, random, ..
        } = self;
        for _ in 0..1 + usize::from(random.f64() < conditions.duplication) {
            let jitter =
                (Time::from_unix(conditions.jitter).nanoseconds() as f64 * random.f64()) as u64;
            let mut arrival = departure + conditions.latency + Duration::from_nanos(jitter);
            if random.f64() < conditions.reordering {
                arrival += conditions.reordering_delay;
            }
            arrive(arrival);
        }
    }

    /// A two-state chain whose long-run share of losses is `loss`.
    fn is_lost(&mut self) -> bool {
        let Conditions {
            loss, burst_length, ..
        } = self.conditions;
        // Independent losses already come in runs of 1 / (1 - loss).
        let is_bursty = burst_length * (1.0 - loss) > 1.0;
        let chance = match (is_bursty, self.is_in_burst) {
            (false, _) => loss,
            (true, true) => 1.0 - 1.0 / burst_length,
            (true, false) => loss / (burst_length * (1.0 - loss)),
        };
        self.is_in_burst = self.random.f64() < chance;
        self.is_in_burst
    }
}
