//! Hides corrections. What is drawn goes on from where it was, and its offset from the prediction
//! fades. No world ever sees that offset.

use mecs_runtime::delta::{Span, shift};
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{ComponentId, SchemaInfo};
use std::time::Duration;

/// An offset loses about two thirds in this time.
const FADE_SECONDS: f32 = 0.1;
/// Less than this share of an offset counts as none.
const SHARE_MIN: f32 = 1.0 / 1024.0;

#[derive(Default)]
pub(super) struct Smoothing {
    offsets: Offsets,
    /// Those that a rollback is making.
    next: Offsets,
    /// How much is left of each.
    share: f32,
    /// Kept only for its memory.
    value: Vec<u8>,
}

/// Each leads from a predicted value to the one that was drawn in its place.
#[derive(Default)]
struct Offsets {
    /// By scene handle and component, with where the two values start.
    keys: Vec<((Entity, ComponentId), usize)>,
    values: Vec<u8>,
}

impl Smoothing {
    pub(super) fn fade(&mut self, elapsed: Duration) {
        self.share *= (-elapsed.as_secs_f32() / FADE_SECONDS).exp();
        if self.share < SHARE_MIN {
            self.offsets.keys.clear();
        }
    }

    pub(super) fn has(&self, key: (Entity, ComponentId)) -> bool {
        self.offsets
            .keys
            .binary_search_by_key(&key, |it| it.0)
            .is_ok()
    }

    /// Turns a predicted value into the one to draw.
    pub(super) fn apply(
        &self,
        info: &SchemaInfo<'_>,
        key: (Entity, ComponentId),
        value: &mut [u8],
    ) {
        self.offsets.apply(info, key, value, self.share);
    }

    /// Before a rollback, notes a predicted value at the moment to draw. A correction may change how
    /// fast it moves, so an offset between whole ticks would not lead to the same place.
    pub(super) fn note(
        &mut self,
        info: &SchemaInfo<'_>,
        key: (Entity, ComponentId),
        span: Span<'_>,
    ) {
        let value = span.bytes(info.types, info[key.1].ty, &mut self.value);
        let Offsets { keys, values } = &mut self.next;
        let start = values.len();
        keys.push((key, start));
        values.extend_from_slice(value);
        values.extend_from_slice(value);
        (self.offsets).apply(info, key, &mut values[start + value.len()..], self.share);
    }

    /// After it, takes what each predicted value has become, unless that is not to be smoothed.
    pub(super) fn correct<'a>(
        &mut self,
        info: &SchemaInfo<'_>,
        corrected: impl Fn((Entity, ComponentId), &[u8]) -> Option<Span<'a>>,
    ) {
        let Offsets { keys, values } = &mut self.next;
        keys.retain(|&(key, start)| {
            let size = info[info[key.1].ty].size;
            let (predicted, drawn) = values[start..][..2 * size].split_at_mut(size);
            corrected(key, predicted).is_some_and(|span| {
                predicted.copy_from_slice(span.bytes(info.types, info[key.1].ty, &mut self.value));
                predicted != drawn
            })
        });
        keys.sort_unstable();
        std::mem::swap(&mut self.offsets, &mut self.next);
        self.next.keys.clear();
        self.next.values.clear();
        self.share = 1.0;
    }
}

impl Offsets {
    fn apply(
        &self,
        info: &SchemaInfo<'_>,
        key: (Entity, ComponentId),
        value: &mut [u8],
        share: f32,
    ) {
        if let Ok(position) = self.keys.binary_search_by_key(&key, |it| it.0) {
            let (predicted, drawn) = self.values[self.keys[position].1..].split_at(value.len());
            shift(info.types, info[key.1].ty, value, [predicted, drawn], share);
        }
    }
}
