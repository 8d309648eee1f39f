//! A list that each frame fills anew, and that gives back its room some time after a peak.

use std::ops::{Deref, DerefMut};

/// So many items always have room.
const ROOM_MIN: usize = 1024;
/// Room is spare when a frame fills less than one part in so many.
const SPARE_RATIO: usize = 4;
/// It is freed only after so many such frames in a row, so that bursts do not allocate.
const QUIET_FRAMES: u32 = 256;

/// A `Vec` whose capacity follows the busiest of the recent frames.
pub struct FrameList<T> {
    items: Vec<T>,
    quiet_frames: u32,
}

impl<T> FrameList<T> {
    /// Ends a frame, and empties the list.
    #[inline]
    pub fn recycle(&mut self) {
        self.trim(0);
        self.items.clear();
    }

    /// Ends a frame. The list keeps its items, and room for at least `room`.
    #[inline]
    pub fn trim(&mut self, room: usize) {
        let wanted = (SPARE_RATIO * self.items.len()).max(room.max(ROOM_MIN));
        if self.items.capacity() <= wanted {
            self.quiet_frames = 0;
        } else if self.quiet_frames < QUIET_FRAMES {
            self.quiet_frames += 1;
        } else {
            self.items.shrink_to(wanted);
        }
    }
}

impl<T> Default for FrameList<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            quiet_frames: 0,
        }
    }
}

impl<T> Deref for FrameList<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for FrameList<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_its_room_between_bursts_and_frees_it_after_the_last() {
        let mut list = FrameList::default();
        for frame in 0..1000 {
            list.resize(if frame % 200 == 0 { 50_000 } else { 1 }, 0_u8);
            list.recycle();
            assert!(list.is_empty() && list.capacity() >= 50_000);
        }
        (0..100).for_each(|_| list.recycle());
        assert_eq!(list.capacity(), ROOM_MIN);
    }
}
