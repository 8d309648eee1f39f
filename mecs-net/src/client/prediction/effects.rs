//! Shows each message of the player's predicted systems once, although every run of its tick sends it,
//! and the server does too.
//!
//! The copies may differ after a correction, so they are paired by type and frame, not by value.

use mecs_runtime::reflect::{MessageId, SchemaInfo};

/// A reliable message takes no longer than this, or its connection has ended.
const WAIT_SECONDS_MAX: u64 = 10;
/// No more than this many are remembered, whatever a server sends.
const SHOWN_MAX: usize = 1 << 16;

pub(in crate::client) struct Effects {
    shift_frames_max: u64,
    wait_frames_max: u64,
    /// By type and frame.
    shown: Vec<Shown>,
}

struct Shown {
    key: (MessageId, u64),
    /// Whether the present prediction has sent it, and whether the server has.
    has_copy: [bool; 2],
}

/// Who has sent a copy.
#[derive(Clone, Copy)]
pub(in crate::client) enum Sender {
    Prediction,
    Server,
}

impl Effects {
    pub(super) fn new(info: &SchemaInfo<'_>) -> Self {
        Self {
            shift_frames_max: super::shift_ticks_max(info),
            wait_frames_max: WAIT_SECONDS_MAX * u64::from(info.tick_rate),
            shown: Vec::new(),
        }
    }

    /// Whether a message has yet to be shown. From now on it has been.
    pub(in crate::client) fn is_new(&mut self, sender: Sender, id: MessageId, frame: u64) -> bool {
        let [start, end] = [
            frame.saturating_sub(self.shift_frames_max),
            frame + self.shift_frames_max + 1,
        ]
        .map(|frame| self.shown.partition_point(|it| it.key < (id, frame)));
        let unpaired = self.shown[start..end]
            .iter_mut()
            .filter(|it| !it.has_copy[sender as usize]);
        if let Some(earlier) = unpaired.min_by_key(|it| it.key.1.abs_diff(frame)) {
            earlier.has_copy[sender as usize] = true;
            return false;
        }
        if self.shown.len() < SHOWN_MAX {
            let (key, mut has_copy) = ((id, frame), [false; 2]);
            has_copy[sender as usize] = true;
            let position = self.shown.partition_point(|it| it.key <= key);
            self.shown.insert(position, Shown { key, has_copy });
        }
        true
    }

    /// The ticks that follow a frame will run again. One a little earlier may turn up among them.
    pub(super) fn roll_back(&mut self, frame: u64) {
        for shown in &mut self.shown {
            let is_confirmed = shown.has_copy[Sender::Server as usize];
            if shown.key.1
                + if is_confirmed {
                    0
                } else {
                    self.shift_frames_max
                }
                > frame
            {
                shown.has_copy[Sender::Prediction as usize] = false;
            }
        }
    }

    /// No tick up to this frame will run again.
    pub(super) fn settle(&mut self, frame: u64) {
        self.shown
            .retain(|shown| match shown.has_copy[Sender::Server as usize] {
                true => shown.key.1 > frame,
                false => shown.key.1 + self.wait_frames_max > frame,
            });
    }
}
