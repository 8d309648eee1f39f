//! What a connection measures.

use std::time::Duration;

/// The weight of one datagram in a recent share of loss.
pub(super) const LOSS_WEIGHT: f32 = 1.0 / 128.0;
const OUTLIER_MARGIN: Duration = Duration::from_millis(100);

/// A connection's figures. Bytes are those of whole datagrams, without UDP and IP headers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// The smoothed round trip, without the time that the peer held its acknowledgement. `None`
    /// until the first is measured.
    pub round_trip: Option<Duration>,
    /// The mean deviation of the round trip.
    pub jitter: Duration,
    /// The recent share of sent datagrams that were lost, from 0 to 1.
    pub send_loss: f32,
    /// The recent share of the peer's datagrams that did not arrive, from 0 to 1.
    pub receive_loss: f32,
    /// The pace that sending is held to.
    pub send_bytes_per_second: u32,
    /// Datagrams sent.
    pub datagrams_sent: u64,
    /// Datagrams presumed lost and not acknowledged since.
    pub datagrams_lost: u64,
    /// Authentic datagrams taken.
    pub datagrams_received: u64,
    /// Datagrams dropped as forged, repeated, too old, or over a limit.
    pub datagrams_dropped: u64,
    /// Bytes sent.
    pub bytes_sent: u64,
    /// Bytes of the datagrams taken.
    pub bytes_received: u64,
    /// Bytes of reliable messages that wait to be sent or acknowledged.
    pub reliable_bytes_queued: usize,
    /// Bytes held for reliable messages that are incomplete or not yet polled.
    pub reassembly_bytes: usize,
}

/// The moving mean and mean deviation of a duration.
#[derive(Default)]
pub(super) struct Estimate {
    mean: Option<Duration>,
    deviation: Duration,
}

impl Estimate {
    pub fn add(&mut self, sample: Duration) {
        let mean = self.mean.unwrap_or(sample);
        self.deviation = (self.deviation * 7 + mean.abs_diff(sample)) / 8;
        self.mean = Some((mean * 7 + sample) / 8);
    }

    /// Clips a sample far above the rest, so that one stall is soon forgotten. A lasting rise
    /// still gets through, as the deviation grows.
    pub fn add_clipped(&mut self, sample: Duration) {
        let ceiling = self
            .mean
            .map(|mean| mean + self.deviation * 4 + OUTLIER_MARGIN);
        self.add(sample.min(ceiling.unwrap_or(sample)));
    }

    pub fn mean(&self) -> Option<Duration> {
        self.mean
    }

    pub fn deviation(&self) -> Duration {
        self.deviation
    }
}
