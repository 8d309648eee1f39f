//! Real and virtual time.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use crate::sync::lock;
use crate::transport::Time;

/// Where virtual time starts, after the Unix epoch.
const MANUAL_START: Duration = Duration::from_secs(1_000_000_000);
/// A longer gap between two readings of a running host's clock means that the process was suspended.
const READING_GAP_MAX: Duration = Duration::from_secs(1);

/// A source of [`Time`]. Its clones tell the same time.
#[derive(Clone, Debug)]
pub struct Clock(Source);

#[derive(Clone, Debug)]
enum Source {
    Real,
    Manual(Arc<Mutex<Time>>),
    /// The last reading, and when it was made.
    Process(Arc<Mutex<(Time, Instant)>>),
}

impl Clock {
    /// Real time: the system's date at first use, carried on by its monotonic clock.
    pub fn real() -> Self {
        Self(Source::Real)
    }

    /// Virtual time, which stands still between calls to [`advance`](Self::advance).
    pub fn manual() -> Self {
        Self(Source::Manual(Arc::new(
            Time::from_unix(MANUAL_START).into(),
        )))
    }

    /// Real time, less the time for which a phone or a debugger has suspended this process. A server
    /// and a client that were suspended together then do not take each other for dead.
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    pub(crate) fn of_process() -> Self {
        Self(Source::Process(Arc::new(
            (Self::real().now(), Instant::now()).into(),
        )))
    }

    /// The time.
    pub fn now(&self) -> Time {
        static ORIGIN: LazyLock<(Time, Instant)> =
            LazyLock::new(|| (SystemTime::now().into(), Instant::now()));
        match &self.0 {
            Source::Real => ORIGIN.0 + ORIGIN.1.elapsed(),
            Source::Manual(time) => *lock(time),
            Source::Process(reading) => {
                let (time, read_at) = &mut *lock(reading);
                let before = std::mem::replace(read_at, Instant::now());
                *time += (*read_at - before).min(READING_GAP_MAX);
                *time
            }
        }
    }

    /// Lets time pass: a manual clock jumps, and the real one sleeps.
    pub fn advance(&self, duration: Duration) {
        match &self.0 {
            Source::Manual(time) => *lock(time) += duration,
            _ => std::thread::sleep(duration),
        }
    }

    /// Whether this is virtual time.
    pub fn is_manual(&self) -> bool {
        matches!(self.0, Source::Manual(_))
    }
}
