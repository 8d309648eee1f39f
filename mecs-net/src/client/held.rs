//! A player's held input, from `set_input` until the server has it.
//!
//! A *sample* is taken whenever the input clock passes a frame. Prediction uses the very samples
//! that are sent. Each payload repeats those that the server has yet to acknowledge, for as long as they
//! can be in time or have a tap in them.

use crate::protocol::{HeldHeader, InputLayout, Sample};
use crate::ring::Ring;
use mecs_runtime::delta::{VIEWPOINT_STEPS, join_flags, repeat_ticks};
use mecs_runtime::reflect::{ComponentId, SchemaInfo};
use std::collections::VecDeque;

/// Payloads that are older than this many count as lost.
const IN_FLIGHT_MAX: usize = 256;

pub(super) struct HeldInput {
    pub(super) layout: InputLayout,
    repeat_ticks: u32,
    /// The next sample's values.
    joined: Vec<u8>,
    last: Vec<u8>,
    /// By component: how many samples have been taken since it was set.
    ages: Vec<u32>,
    /// What was on the screen when the player last gave an input, if that was since the last sample.
    viewpoint: Option<(u64, f32)>,
    samples: Ring<Vec<u8>>,
    /// The frames from the first sample that was taken to the last. A stall may leave some out.
    pub(super) sampled: std::ops::Range<u64>,
    /// The first frame that the server may lack, and the last that a payload has had.
    unacknowledged: u64,
    sent: u64,
    /// Each payload's number, and the frame after its last.
    in_flight: VecDeque<(u64, u64)>,
    /// Whether a payload is due although it would have no new sample.
    pub(super) must_send: bool,
    buffers: [Vec<u8>; 2],
}

impl HeldInput {
    pub(super) fn new(info: &'static SchemaInfo<'static>) -> Self {
        let layout = InputLayout::new(info);
        Self {
            repeat_ticks: repeat_ticks(info),
            joined: layout.default.clone(),
            last: layout.default.clone(),
            ages: vec![1; layout.components().len()],
            viewpoint: None,
            samples: Ring::new(3 * layout.lifetime_frames()),
            sampled: 0..0,
            unacknowledged: 0,
            sent: 0,
            in_flight: VecDeque::new(),
            must_send: false,
            buffers: Default::default(),
            layout,
        }
    }

    /// `value` is a valid one of the input `id`.
    pub(super) fn set(&mut self, id: ComponentId, value: &[u8]) {
        let position = self.layout.components().partition_point(|it| it.0 < id);
        let at = self.layout.components()[position].1.clone();
        if std::mem::take(&mut self.ages[position]) > 0 {
            self.joined[at.clone()].fill(0);
        }
        join_flags(
            &mut self.joined[at.clone()],
            value,
            &self.layout.flags[at.clone()],
        );
        self.last[at].copy_from_slice(value);
    }

    /// Notes what is on the screen as the player gives an input.
    pub(super) fn look(&mut self, moment: (u64, f32)) {
        self.viewpoint = Some(moment);
    }

    /// Takes the samples of some frames. `drawn` has been on the screen since the last update.
    pub(super) fn sample(&mut self, frames: std::ops::Range<u64>, drawn: (u64, f32)) {
        let frames = frames.start.max(self.sampled.end)..frames.end;
        if frames.is_empty() {
            return;
        }
        if self.sampled.is_empty() {
            self.sampled.start = frames.start;
        }
        if frames.start > self.sampled.end {
            self.unacknowledged = frames.start;
        }
        self.sampled.end = frames.end;
        let (seen, fraction) = self.viewpoint.take().unwrap_or(drawn);
        for frame in frames {
            let behind = (frame.saturating_sub(seen) as f64 - f64::from(fraction))
                * f64::from(VIEWPOINT_STEPS);
            let stored = self.samples.put(frame);
            stored.clear();
            stored.extend((behind as u32).to_le_bytes());
            stored.extend_from_slice(&self.joined);
            stored.extend_from_slice(&self.last);
            for ((_, at), age) in self.layout.components().iter().zip(&mut self.ages) {
                *age = age.saturating_add(1);
                if *age > self.repeat_ticks {
                    self.last[at.clone()].copy_from_slice(&self.layout.default[at.clone()]);
                }
            }
            self.joined.copy_from_slice(&self.last);
        }
    }

    pub(super) fn get(&self, frame: u64) -> Option<Sample<'_>> {
        self.samples
            .get(frame)
            .map(|stored| self.layout.sample(stored))
    }

    /// Writes the next payload if one is due, and returns its length. A sample that was sent more than
    /// `slack_frames` ago would come too late.
    pub(super) fn write(
        &mut self,
        mut header: HeldHeader,
        (number, slack_frames): (u64, u64),
        payload: &mut [u8],
    ) -> usize {
        let end = self.sampled.end;
        if !std::mem::take(&mut self.must_send) && self.sent >= end {
            return 0;
        }
        let oldest = end
            .saturating_sub(self.layout.lifetime_frames())
            .max(self.unacknowledged);
        // If they do not all fit, the new ones go first, with as many of the old as leaves room for.
        let unsent = self.sent.clamp(oldest, end.max(oldest));
        let timely = unsent.min(end.saturating_sub(slack_frames + 1)).max(oldest);
        let first = (oldest..timely).find(|&late| self.has_other_flags(late, timely));
        let mut repeats = unsent - first.unwrap_or(timely);
        self.sent = loop {
            header.first_frame = unsent - repeats;
            let reached = self.encode(&header, payload.len());
            if reached == end || repeats == 0 {
                break reached;
            }
            repeats /= 2;
        };
        if self.in_flight.len() == IN_FLIGHT_MAX {
            self.in_flight.pop_front();
        }
        self.in_flight.push_back((number, self.sent));
        let out = &self.buffers[0];
        payload[..out.len()].copy_from_slice(out);
        out.len()
    }

    /// Whether a frame's sample has a flag that another's lacks. Only flags count when they are late.
    fn has_other_flags(&self, frame: u64, other: u64) -> bool {
        self.get(frame)
            .zip(self.get(other))
            .is_some_and(|(sample, other)| {
                let mut bytes = sample
                    .joined
                    .iter()
                    .zip(other.joined)
                    .zip(&self.layout.flags);
                bytes.any(|((byte, other), flags)| byte & !other & flags != 0)
            })
    }

    /// Fills the first buffer with as many samples as fit, and returns the frame after the last.
    fn encode(&mut self, header: &HeldHeader, capacity: usize) -> u64 {
        let [out, previous] = &mut self.buffers;
        out.clear();
        previous.clear();
        previous.resize(self.layout.sample_size(), 0);
        header.write(out);
        for frame in header.first_frame..self.sampled.end {
            let start = out.len();
            let stored = self
                .samples
                .get(frame)
                .expect("the ring outlasts a sample's lifetime");
            self.layout.write(stored, previous, out);
            if out.len() > capacity {
                out.truncate(start);
                return frame;
            }
        }
        self.sampled.end
    }

    /// Takes the server's answer to a payload.
    pub(super) fn answer(&mut self, number: u64, has_arrived: bool) {
        let Ok(position) = self.in_flight.binary_search_by_key(&number, |it| it.0) else {
            return;
        };
        if has_arrived {
            self.unacknowledged = self.unacknowledged.max(self.in_flight[position].1);
            self.in_flight.drain(..=position);
        } else {
            self.must_send |= position + 1 == self.in_flight.len();
        }
    }
}
