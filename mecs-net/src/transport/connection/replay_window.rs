//! Which of the peer's datagrams have arrived: the replay window, and the source of acks.
//!
//! Acks are not themselves acknowledged. Each arrival is instead reported in [`ACK_REPEATS`] acks.

use std::time::Duration;

use super::frame::{ACK_HEADER_BYTES, Ack, Receipt, write_run};
use super::statistics::LOSS_WEIGHT;
use super::{FIRST_NUMBER, WINDOW};
use crate::transport::Time;
use crate::transport::wire::{VARINT_BYTES_MAX, Writer};

const ACK_REPEATS: usize = 8;
/// An ack reaches at least this far back.
const ACK_SPAN_MIN: u64 = 32;
const ACK_RUN_BYTES_MAX: usize = 1024;
/// The least time between an ack and one that needs a datagram of its own, by default.
const ACK_INTERVAL: Duration = Duration::from_millis(4);

pub(super) struct ReplayWindow {
    /// A ring, by number, of the [`WINDOW`] datagrams up to `newest`.
    receipts: Box<[Receipt]>,
    pub newest: u64,
    newest_at: Time,
    /// The oldest arrival before the next ack, before the last, and so on.
    oldest_unreported: [u64; ACK_REPEATS],
    ack_is_wanted: bool,
    acked_at: Time,
    pub ack_interval: Duration,
    pub loss: f32,
}

impl ReplayWindow {
    pub fn new() -> Self {
        Self {
            receipts: vec![Receipt::Missing; WINDOW as usize].into(),
            newest: FIRST_NUMBER - 1,
            newest_at: Time::default(),
            oldest_unreported: [u64::MAX; ACK_REPEATS],
            ack_is_wanted: false,
            acked_at: Time::default(),
            ack_interval: ACK_INTERVAL,
            loss: 0.0,
        }
    }

    /// Whether this number is neither a repeat nor too old to tell.
    pub fn is_new(&self, number: u64) -> bool {
        number > self.newest
            || (number >= self.oldest() && self.receipt(number) == Receipt::Missing)
    }

    pub fn record(&mut self, now: Time, number: u64, receipt: Receipt, wants_ack: bool) {
        let decay = |steps: u64| (1.0 - LOSS_WEIGHT).powi(steps.min(WINDOW) as i32);
        if number > self.newest {
            for skipped in (self.newest + 1..number).take(WINDOW as usize) {
                self.receipts[slot(skipped)] = Receipt::Missing;
            }
            self.loss = (1.0 - (1.0 - self.loss) * decay(number - self.newest - 1)) * decay(1);
            (self.newest, self.newest_at) = (number, now);
        } else {
            self.loss = (self.loss - LOSS_WEIGHT * decay(self.newest - number)).max(0.0);
        }
        self.receipts[slot(number)] = receipt;
        if wants_ack {
            self.ack_is_wanted = true;
            self.oldest_unreported[0] = self.oldest_unreported[0].min(number);
        }
    }

    /// When an ack should go even with nothing else to send.
    pub fn ack_deadline(&self) -> Time {
        if self.ack_is_wanted {
            self.acked_at + self.ack_interval
        } else {
            Time::NEVER
        }
    }

    /// Adds an ack, if there is something to report and room for it.
    pub fn write_ack(&mut self, now: Time, writer: &mut Writer) {
        let unreported = self.oldest_unreported.into_iter().fold(u64::MAX, u64::min);
        if unreported == u64::MAX || writer.room() <= ACK_HEADER_BYTES {
            return;
        }
        let floor = unreported
            .min(self.newest - ACK_SPAN_MIN)
            .max(self.oldest());
        let mut buffer = [0; ACK_RUN_BYTES_MAX];
        let mut runs = Writer::new(&mut buffer);
        let mut end = self.newest + 1;
        while end > floor && runs.room() >= VARINT_BYTES_MAX {
            let receipt = self.receipt(end - 1);
            let length = (floor..end)
                .rev()
                .take_while(|&number| self.receipt(number) == receipt)
                .count() as u64;
            write_run(&mut runs, length, receipt);
            end -= length;
        }
        if writer.room() >= ACK_HEADER_BYTES + runs.len() {
            Ack::write(writer, self.newest, now - self.newest_at, runs.written());
            self.oldest_unreported.rotate_right(1);
            self.oldest_unreported[0] = u64::MAX;
            self.ack_is_wanted = false;
            self.acked_at = now;
        }
    }

    fn oldest(&self) -> u64 {
        FIRST_NUMBER.max(self.newest + 1 - WINDOW)
    }

    fn receipt(&self, number: u64) -> Receipt {
        self.receipts[slot(number)]
    }
}

fn slot(number: u64) -> usize {
    (number % WINDOW) as usize
}
