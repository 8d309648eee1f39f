//! Simulates a bad network: delay, loss, duplication, reordering and a bottleneck.
//!
//! A [`Shaper`] decides when each datagram arrives, if at all, from a seeded random stream. A
//! [`DelayQueue`] holds it until then. The same seed and traffic always give the same arrivals.

use super::Link;
use crate::sync::lock;
use crate::transport::{Datagram, Time};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::time::Duration;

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

/// Like a socket's buffer, a full queue drops what arrives.
const DATAGRAMS_MAX: usize = 1 << 14;

/// Gives datagrams back when they are due, and in order of entry when that ties. It reuses their
/// storage.
#[derive(Default)]
pub(super) struct DelayQueue {
    /// The due time, the order of entry, and an index into `slots`.
    order: BinaryHeap<Reverse<(Time, u64, usize)>>,
    slots: Vec<Datagram>,
    free: Vec<usize>,
    entered: u64,
}

impl DelayQueue {
    pub fn push(&mut self, due: Time, peer: SocketAddr, bytes: &[u8]) {
        if self.order.len() == DATAGRAMS_MAX {
            return;
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Datagram::default());
            self.slots.len() - 1
        });
        self.slots[slot].write(peer, |writer| writer.bytes(bytes));
        self.order.push(Reverse((due, self.entered, slot)));
        self.entered += 1;
    }

    pub fn next_due(&self) -> Time {
        self.order
            .peek()
            .map_or(Time::NEVER, |Reverse((due, ..))| *due)
    }

    pub fn peek(&self, now: Time) -> Option<&Datagram> {
        let &Reverse((due, _, slot)) = self.order.peek()?;
        (due <= now).then(|| &self.slots[slot])
    }

    pub fn discard_next(&mut self) {
        self.free
            .extend(self.order.pop().map(|Reverse((.., slot))| slot));
    }

    pub fn pop_into(&mut self, now: Time, datagram: &mut Datagram) -> bool {
        let Some(due) = self.peek(now) else {
            return false;
        };
        datagram.copy_from(due);
        self.discard_next();
        true
    }
}

/// How long a wait may overlook a datagram that another thread has since delayed.
const WAIT_SLICE: Duration = Duration::from_millis(2);

/// Applies [`Conditions`] to what a link sends and receives.
///
/// It has no thread: delayed datagrams move only during `send` and `receive`, so their timing is
/// as fine as those calls are frequent.
pub struct Conditioned<L> {
    link: L,
    outward: Mutex<Direction>,
    inward: Mutex<Direction>,
}

struct Direction {
    shaper: Shaper,
    queue: DelayQueue,
}

impl<L: Link> Conditioned<L> {
    /// Wraps `link`.
    pub fn new(link: L, conditions: Conditions) -> Self {
        let [outward, inward] = Shaper::pair(&conditions).map(|shaper| {
            Mutex::new(Direction {
                shaper,
                queue: DelayQueue::default(),
            })
        });
        Self {
            link,
            outward,
            inward,
        }
    }

    /// Changes the path from now on, but not its seed. What is under way arrives as it would have.
    pub fn set_conditions(&self, conditions: &Conditions) {
        for direction in [&self.outward, &self.inward] {
            lock(direction).shaper.conditions = conditions.clone();
        }
    }

    /// Sends what is due. A datagram that fails is lost, and the last failure is returned.
    fn release(&self, now: Time) -> io::Result<()> {
        let queue = &mut lock(&self.outward).queue;
        let mut outcome = Ok(());
        while let Some(datagram) = queue.peek(now) {
            match self.link.send(datagram) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                result => outcome = result.and(outcome),
            }
            queue.discard_next();
        }
        outcome
    }
}

impl<L: Link> Link for Conditioned<L> {
    fn send(&self, datagram: &Datagram) -> io::Result<()> {
        let now = self.now();
        lock(&self.outward).enter(now, datagram);
        self.release(now)
    }

    fn receive(&self, datagram: &mut Datagram, timeout: Duration) -> io::Result<bool> {
        let deadline = self.now() + timeout;
        loop {
            let now = self.now();
            // A failed send is not a failure of the link.
            let _ = self.release(now);
            let mut inward = lock(&self.inward);
            if inward.queue.pop_into(now, datagram) {
                return Ok(true);
            }
            let wait = WAIT_SLICE.min(deadline.min(inward.queue.next_due()) - now);
            if self.link.receive(datagram, wait)? {
                inward.enter(self.now(), datagram);
            } else if now >= deadline || self.now() == now {
                return Ok(false);
            }
        }
    }

    fn now(&self) -> Time {
        self.link.now()
    }

    fn local_address(&self) -> SocketAddr {
        self.link.local_address()
    }

    fn is_real_time(&self) -> bool {
        self.link.is_real_time()
    }
}

impl Direction {
    fn enter(&mut self, now: Time, datagram: &Datagram) {
        let bytes = datagram.bytes();
        self.shaper.shape(now, bytes.len(), |due| {
            self.queue.push(due, datagram.peer, bytes)
        });
    }
}
