//! Messages that wait for a frame.

use mecs_runtime::reflect::MessageId;

/// They leave in the order that they came in.
#[derive(Default)]
pub(super) struct Delayed {
    heads: Vec<Head>,
    /// Their values, end to end.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) frame: u64,
    pub(super) id: MessageId,
    /// Whether it is for this player alone.
    pub(super) is_private: bool,
    size: usize,
}

impl Delayed {
    pub(super) fn push(&mut self, frame: u64, (id, is_private): (MessageId, bool), value: &[u8]) {
        let size = value.len();
        self.heads.push(Head {
            frame,
            id,
            is_private,
            size,
        });
        self.bytes.extend_from_slice(value);
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&self.heads[..]) + self.bytes.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Head, &[u8])> {
        self.heads.iter().scan(0, |end, &head| {
            *end += head.size;
            Some((head, &self.bytes[*end - head.size..*end]))
        })
    }

    /// Takes out those up to a frame.
    pub(super) fn take_through(&mut self, frame: u64, mut take: impl FnMut(Head, &mut [u8])) {
        let (mut start, mut kept) = (0, 0);
        self.heads.retain(|&head| {
            let value = start..start + head.size;
            start = value.end;
            if head.frame <= frame {
                take(head, &mut self.bytes[value]);
                return false;
            }
            self.bytes.copy_within(value, kept);
            kept += head.size;
            true
        });
        self.bytes.truncate(kept);
    }
}
