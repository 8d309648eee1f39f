//! Gives the predicted world its history, for `as_seen_by`.
//!
//! That world has only the newest values, and only as of each update. So the history comes from the
//! replica instead, frame by frame and as late as each is drawn. It then has the frames that arrived
//! together or out of order, and the same blend over those that never came.

use super::Step;
use crate::protocol::window_frames;
use crate::replication::{MirrorId, Replica};
use mecs_runtime::delta::{PredictedSystems, Predictor};
use mecs_runtime::reflect::{ComponentId, InvalidBytes, SchemaInfo};

pub(super) struct Past {
    components: Vec<ComponentId>,
    mirror: MirrorId,
    /// The last frame that the history has.
    frame: u64,
    /// Kept only for its memory.
    value: Vec<u8>,
}

impl Past {
    /// `None` if no predicted system can rewind.
    pub(super) fn new(systems: PredictedSystems, replica: &mut Replica) -> Option<Self> {
        let components = Some(systems.rewound()).filter(|it| !it.is_empty())?;
        Some(Self {
            mirror: replica.add_mirror(|id| components.contains(&id)),
            components,
            frame: 0,
            value: Vec::new(),
        })
    }

    /// For a new predicted world.
    pub(super) fn restart(&mut self, replica: &mut Replica) {
        self.frame = 0;
        replica.mark_all(self.mirror);
    }

    /// Goes up to the frame that the drawn moment is on its way to.
    pub(super) fn follow(
        &mut self,
        info: &SchemaInfo<'_>,
        step: &mut Step<'_>,
        world: &mut Predictor,
    ) -> Result<(), InvalidBytes> {
        let replica = &mut *step.replica;
        let last = (step.drawn_frame + 1).min(replica.newest_frame().unwrap_or(0));
        let oldest = (replica.oldest_frame()).max(last.saturating_sub(window_frames(info)));
        for frame in oldest.max(self.frame + 1)..=last {
            let tick = replica.tick_of(frame).get();
            replica.report_drawn((self.mirror, &self.components), frame, |cell, span| {
                let value = span.map(|it| it.bytes(info.types, info[cell.0].ty, &mut self.value));
                world.add_past(cell, value, tick)
            })?;
            self.frame = frame;
        }
        Ok(())
    }
}
