//! The messages of one type, end to end.
//!
//! A queue holds only valid values of one message type, which its owner knows by id. If that type
//! goes to clients, the queue has one recipient for each message; otherwise it has none.
#![allow(unsafe_code)]

use crate::declared::Message;
use crate::primitives::{Entity, PlayerId, bytes_of};
use crate::reflect::SchemaInfo;
use std::ops::Range;

#[derive(Clone)]
pub(crate) struct Queue {
    /// In `u64`s, for their alignment. It never shrinks, so `len` says how much is in use.
    storage: Vec<u64>,
    size: usize,
    len: usize,
    /// For a message to clients: each one's player, or `None` for all.
    recipients: Vec<Option<PlayerId>>,
    /// For a message to clients from a predicted system: the owner of the row that sent it. It is
    /// none for any other, and may end early.
    predictors: Vec<PlayerId>,
}

impl Queue {
    pub(crate) fn new(size: usize) -> Self {
        Self {
            storage: Vec::new(),
            size,
            len: 0,
            recipients: Vec::new(),
            predictors: Vec::new(),
        }
    }

    /// An empty queue for each of a schema's messages.
    pub(crate) fn for_each_message(info: &SchemaInfo<'_>) -> impl Iterator<Item = Self> {
        (info.messages.iter()).map(|message| Self::new(info[message.ty].size))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// `M` is the queue's type.
    #[inline]
    pub(crate) fn push<M: Message>(&mut self, message: &M, recipient: Option<PlayerId>) {
        debug_assert_eq!(self.size, size_of::<M>());
        self.extend_by(1, size_of::<M>())
            .copy_from_slice(bytes_of(message));
        if M::TO_CLIENTS {
            self.recipients.push(recipient);
        }
    }

    /// Notes whose client predicts the message that was pushed last.
    pub(crate) fn set_predictor(&mut self, player: PlayerId) {
        self.predictors.resize(self.len - 1, PlayerId::NONE);
        self.predictors.push(player);
    }

    pub(crate) fn predictor(&self, index: usize) -> Option<PlayerId> {
        self.predictors
            .get(index)
            .copied()
            .filter(|it| it.is_some())
    }

    /// Adds a message that does not go to clients, with `player` written at `offset`.
    ///
    /// # Safety
    /// The queue's type has a `PlayerId` at `offset`, and `bytes` are a valid value of it.
    pub(super) unsafe fn push_stamped(&mut self, bytes: &[u8], offset: usize, player: PlayerId) {
        let message = self.extend_by(1, self.size);
        message.copy_from_slice(bytes);
        message[offset..][..size_of::<PlayerId>()].copy_from_slice(bytes_of(&player));
    }

    /// Adds an `Added` or a `Removed`.
    ///
    /// # Safety
    /// The queue's type is an `Entity`, then a type of which `value` is a valid value, then padding.
    pub(crate) unsafe fn push_reaction(&mut self, entity: Entity, value: &[u8]) {
        self.push_parts(bytes_of(&entity), value);
    }

    /// Adds a held input or a viewpoint.
    ///
    /// # Safety
    /// The queue's type is such a message, and `value` a valid value for it.
    pub(crate) unsafe fn push_held(&mut self, player: PlayerId, age: u32, value: &[u8]) {
        self.push_parts(bytes_of(&[player.get(), age]), value);
    }

    #[inline]
    fn push_parts(&mut self, first: &[u8], value: &[u8]) {
        let (head, rest) = self.extend_by(1, self.size).split_at_mut(first.len());
        let (body, padding) = rest.split_at_mut(value.len());
        head.copy_from_slice(first);
        body.copy_from_slice(value);
        padding.fill(0);
    }

    /// Adds a message that goes to clients.
    ///
    /// # Safety
    /// `bytes` are a valid value of the queue's type.
    pub(crate) unsafe fn push_addressed(&mut self, bytes: &[u8], recipient: Option<PlayerId>) {
        self.extend_by(1, self.size).copy_from_slice(bytes);
        self.recipients.push(recipient);
    }

    /// Adds `count` messages.
    ///
    /// # Safety
    /// `bytes` are as many valid values of the queue's type. `recipients` has one for each, unless
    /// this queue keeps none.
    pub(crate) unsafe fn push_bytes(
        &mut self,
        count: usize,
        bytes: &[u8],
        recipients: &[Option<PlayerId>],
    ) {
        self.extend_by(count, self.size).copy_from_slice(bytes);
        self.recipients.extend_from_slice(recipients);
    }

    /// Adds some of the messages of another queue of the same type.
    pub(crate) fn extend(&mut self, other: &Self, range: Range<usize>) {
        assert_eq!(self.size, other.size);
        let bytes = &other.bytes()[range.start * other.size..range.end * other.size];
        if other.predictors.len() > range.start {
            self.predictors.resize(self.len, PlayerId::NONE);
            (self.predictors).extend(other.predictors[range.start..].iter().take(range.len()));
        }
        self.extend_by(range.len(), other.size)
            .copy_from_slice(bytes);
        self.recipients
            .extend_from_slice(other.recipients.get(range).unwrap_or_default());
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.extend(other, 0..other.len);
    }

    pub(crate) fn replace(&mut self, other: &Self) {
        self.clear();
        if !other.is_empty() {
            self.append(other);
        }
    }

    /// Drops the oldest messages of a queue that goes to clients.
    pub(crate) fn remove_first(&mut self, count: usize) {
        let kept = count * self.size..self.len * self.size;
        bytemuck::cast_slice_mut::<_, u8>(&mut self.storage).copy_within(kept, 0);
        self.recipients.drain(..count);
        self.predictors.drain(..count.min(self.predictors.len()));
        self.len -= count;
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
        self.recipients.clear();
        self.predictors.clear();
    }

    #[inline(always)]
    fn extend_by(&mut self, count: usize, size: usize) -> &mut [u8] {
        let (start, end) = (self.len * size, (self.len + count) * size);
        if end > size_of_val(self.storage.as_slice()) {
            self.storage.resize(end.div_ceil(8).next_power_of_two(), 0);
        }
        self.len += count;
        &mut bytemuck::cast_slice_mut(&mut self.storage)[start..end]
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.storage)[..self.len * self.size]
    }

    #[inline]
    pub(crate) fn message(&self, index: usize) -> &[u8] {
        &self.bytes()[index * self.size..][..self.size]
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len).map(|index| self.message(index))
    }

    /// # Safety
    /// The caller leaves valid values.
    pub(crate) unsafe fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.storage)[..self.len * self.size]
    }

    pub(crate) fn recipients(&self) -> &[Option<PlayerId>] {
        &self.recipients
    }

    /// `M` is the queue's type.
    #[inline]
    pub(crate) fn as_slice<M: Message>(&self) -> &[M] {
        assert_eq!(self.size, size_of::<M>());
        // SAFETY: the storage starts with `len` valid values of `M`, whose alignment is at most 8.
        unsafe { std::slice::from_raw_parts(self.storage.as_ptr().cast(), self.len) }
    }
}
