//! One player's held input, from its arrival until its tick.

use crate::protocol::{InputLayout, Sample};
use crate::replication::{BitReader, Malformed};
use mecs_runtime::delta::{Leader, VIEWPOINT_STEPS};
use mecs_runtime::primitives::PlayerId;

#[derive(Default)]
pub(super) struct HeldQueue {
    /// In order. Their samples lie end to end in `samples`.
    frames: Vec<u64>,
    samples: Vec<u8>,
    /// Samples come many times. None up to this frame counts again.
    received: u64,
    /// The frame of the last sample that the world was given, and the value that it repeats.
    pub(super) applied: u64,
    repeated: Vec<u8>,
    pub(super) late: u64,
    pub(super) refused: u64,
}

impl HeldQueue {
    /// For a new connection, whose clock may be behind the last one's.
    pub(super) fn restart(&mut self) {
        self.frames.clear();
        self.samples.clear();
        self.received = self.applied;
    }

    /// Reads the samples from `first_frame` on. The tick that follows `now` is the next to run.
    pub(super) fn receive(
        &mut self,
        layout: &InputLayout,
        (reader, first_frame): (&mut BitReader<'_>, u64),
        now: u64,
        [previous, stored]: &mut [Vec<u8>; 2],
    ) -> Result<(), Malformed> {
        // No honest client is further ahead, and this bounds the queue.
        let wanted =
            now.saturating_sub(layout.lifetime_frames())..now + 3 * layout.lifetime_frames();
        previous.clear();
        previous.resize(layout.sample_size(), 0);
        for frame in first_frame..wanted.end {
            if reader.is_empty() {
                break;
            }
            layout.read(reader, previous, stored)?;
            if frame <= self.received || frame < wanted.start {
                continue;
            }
            self.received = frame;
            let sample = layout.sample(stored);
            if layout.is_valid(sample.joined) && layout.is_valid(sample.last) {
                self.late += u64::from(frame < now);
                self.frames.push(frame);
                self.samples.extend_from_slice(stored);
            } else {
                self.refused += 1;
            }
        }
        Ok(())
    }

    /// Gives the world one sample for the tick after `now`: the newest that is due, with the taps
    /// of any that came too late for their own.
    pub(super) fn apply(
        &mut self,
        layout: &InputLayout,
        (world, player): (&mut Leader<'_>, PlayerId),
        now: u64,
        joined: &mut Vec<u8>,
    ) {
        let (count, size) = (
            self.frames.partition_point(|&it| it <= now),
            layout.sample_size(),
        );
        let mut due = self.samples[..count * size]
            .chunks_exact(size)
            .map(|it| layout.sample(it));
        let Some(newest) = due.next_back() else {
            return;
        };
        self.applied = self.frames[count - 1];
        let is_late = self.applied < now;
        (if is_late { newest.last } else { newest.joined }).clone_into(joined);
        self.repeated.resize(joined.len(), 0);
        for late in due.chain(is_late.then_some(newest)) {
            layout.add_late_flags(joined, late, &self.repeated);
        }
        let lateness = (now - self.applied).saturating_mul(VIEWPOINT_STEPS.into());
        let behind = newest
            .behind
            .saturating_add(lateness.try_into().unwrap_or(u32::MAX));
        layout.apply(
            Sample {
                behind,
                joined,
                ..newest
            },
            world,
            player,
        );
        newest.last.clone_into(&mut self.repeated);
        self.frames.drain(..count);
        self.samples.drain(..count * size);
    }
}
