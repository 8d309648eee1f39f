//! The predicted entities between two ticks. They are drawn on their way to the head.

use super::Prediction;
use mecs_runtime::delta::{Span, VALUE_BYTES_MAX, is_teleport};
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::ComponentId;

impl Prediction {
    /// The moment to draw as the world's tick, and how far it is from the frame before the head to
    /// the head.
    pub(in crate::client) fn moment(&self, input_moment: (u64, f32)) -> (f64, f32) {
        let fraction = self.fraction(input_moment);
        (
            self.newest().tick() as f64 - 1.0 + f64::from(fraction),
            fraction,
        )
    }

    /// The input clock has sampled the frames up to `end`. A head that is not there is drawn as it is.
    pub(super) fn fraction(&self, (end, fraction): (u64, f32)) -> f32 {
        let is_in_step = self.head == end && self.head > self.header.frame;
        if is_in_step { fraction } else { 1.0 }
    }

    /// The motion that ends in `to`, which is the head's value of a component, before any smoothing.
    pub(super) fn span<'a>(
        &'a self,
        (handle, id): (Entity, ComponentId),
        to: &'a [u8],
        fraction: f32,
    ) -> Span<'a> {
        let before = self.timeline.get(self.head - 1).filter(|_| fraction < 1.0);
        let from = before.and_then(|it| it.snapshot.row(handle)?.get(id));
        from.filter(|&from| from != to && !is_teleport((self.columns.info, id), [from, to], 1.0))
            .map_or(Span::still(to), |from| Span { from, to, fraction })
    }

    /// Calls `draw` with the motion of a predicted component, unless it is none.
    pub(in crate::client) fn with_span<R>(
        &self,
        (entity, id): (Entity, ComponentId),
        fraction: f32,
        draw: impl FnOnce(Span<'_>) -> R,
    ) -> Option<R> {
        let info = self.columns.info;
        let handle = self.spawns.to_world(entity);
        let to = self.newest().row(handle)?.get(id)?;
        let is_predicted = self.writers[id.index()].is_some() || info[id].input.is_some();
        if !is_predicted && !self.spawns.is_temporary(handle) && !self.spawns.is_temporary(entity) {
            return None;
        }
        let (span, key) = (
            self.span((handle, id), to, fraction),
            (self.spawns.to_scene(handle), id),
        );
        if !self.smoothing.has(key) {
            return Some(draw(span));
        }
        let mut copies = [[0; VALUE_BYTES_MAX]; 2];
        let mut values = [span.from, span.to].into_iter();
        let [from, to] = copies.each_mut().map(|copy| {
            let (value, copy) = (values.next().unwrap_or(to), &mut copy[..to.len()]);
            copy.copy_from_slice(value);
            self.smoothing.apply(info, key, copy);
            &*copy
        });
        Some(draw(Span { from, to, ..span }))
    }
}
