//! Real and virtual time.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use crate::transport::Time;

/// Where virtual time starts, after the Unix epoch.
const MANUAL_START: Duration = Duration::from_secs(1_000_000_000);

/// A source of [`Time`]. Its clones tell the same time.
#[derive(Clone, Debug)]
pub struct Clock {
    manual: Option<Arc<AtomicU64>>,
}

impl Clock {
    /// Real time: the system's date at first use, carried on by its monotonic clock.
    pub fn real() -> Self {
        Self { manual: None }
    }

    /// Virtual time, which stands still between calls to [`advance`](Self::advance).
    pub fn manual() -> Self {
        Self {
            manual: Some(Arc::new(Time::from_unix(MANUAL_START).nanoseconds().into())),
        }
    }

    /// The time.
    pub fn now(&self) -> Time {
        static ORIGIN: LazyLock<(Time, Instant)> =
            LazyLock::new(|| (SystemTime::now().into(), Instant::now()));
        match &self.manual {
            Some(nanoseconds) => Time::from_nanoseconds(nanoseconds.load(Ordering::SeqCst)),
            None => ORIGIN.0 + ORIGIN.1.elapsed(),
        }
    }

    /// Lets time pass: a manual clock jumps, and the real one sleeps.
    pub fn advance(&self, duration: Duration) {
        match &self.manual {
            Some(nanoseconds) => {
                let later = |now| Some((Time::from_nanoseconds(now) + duration).nanoseconds());
                let _ = nanoseconds.fetch_update(Ordering::SeqCst, Ordering::SeqCst, later);
            }
            None => std::thread::sleep(duration),
        }
    }

    /// Whether this is virtual time.
    pub fn is_manual(&self) -> bool {
        self.manual.is_some()
    }
}
