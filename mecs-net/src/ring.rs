//! A value for each of the latest frames.

/// It keeps a frame until one that is `len` later takes its place, and then reuses its memory.
pub(crate) struct Ring<T> {
    /// Frames start at 1, so 0 marks a place that is empty.
    places: Vec<(u64, T)>,
    len: u64,
}

impl<T: Default> Ring<T> {
    /// It takes no memory until it is used.
    pub(crate) fn new(len: u64) -> Self {
        let places = Vec::new();
        Self { places, len }
    }

    #[inline]
    pub(crate) fn get(&self, frame: u64) -> Option<&T> {
        let (held, value) = self.places.get((frame % self.len) as usize)?;
        (*held == frame && frame > 0).then_some(value)
    }

    /// The place for a frame, which still holds whatever was there.
    pub(crate) fn put(&mut self, frame: u64) -> &mut T {
        self.places.resize_with(self.len as usize, Default::default);
        let (held, value) = &mut self.places[(frame % self.len) as usize];
        *held = frame;
        value
    }
}
