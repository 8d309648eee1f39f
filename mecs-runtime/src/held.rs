//! Held input: each player's value of an input component, and what they were looking at.
//!
//! A value waits for the next tick as a message, so hashes, saves and replays need nothing of their
//! own for it. The tick joins each player's messages into one value, and sends the last of them on
//! to the tick after it, a tick older, until it is too old to repeat.
#![allow(unsafe_code)]

use crate::content::BoxedValue;
use crate::mail::Mail;
use crate::primitives::{BitSet, Bits, PlayerId, WORD_BITS, slot_at};
use crate::reflect::{ComponentId, Kind, MessageId, SchemaInfo, TypeId, Types, unsigned};
use crate::sight::Sight;
use crate::storage::Store;

/// A message has a player and an age before its value.
pub(crate) const VALUE_OFFSET: usize = 8;

/// A viewpoint says how far behind its tick it lies, in steps of this many to a tick.
pub const VIEWPOINT_STEPS: u32 = 1 << 16;

/// For how many ticks of a gap the last value repeats: a quarter of a second.
pub fn repeat_ticks(info: &SchemaInfo<'_>) -> u32 {
    info.tick_rate.div_ceil(4)
}

/// Sets the bytes of a value's flags and `bool`s in `mask`. Those of two values can be joined with
/// an OR. That is not so within an `Opt`, a list or an enum.
pub fn mark_flags(types: Types<'_>, ty: TypeId, mask: &mut [u8]) {
    let info = types.get(ty);
    match info.kind {
        Kind::Bool | Kind::Flags(_) => mask[..info.size].fill(u8::MAX),
        Kind::Struct(fields) => {
            (fields.iter()).for_each(|it| mark_flags(types, it.type_id, &mut mask[it.offset..]))
        }
        Kind::Array { item, len } => {
            (0..len).for_each(|n| mark_flags(types, item, &mut mask[n * (info.size / len)..]))
        }
        _ => {}
    }
}

/// Replaces `value` with a `newer` one, and keeps the flags that it had set.
pub fn join_flags(value: &mut [u8], newer: &[u8], mask: &[u8]) {
    for ((value, newer), mask) in value.iter_mut().zip(newer).zip(mask) {
        *value = newer | *value & mask;
    }
}

pub(crate) struct HeldInputs {
    inputs: Vec<(ComponentId, BoxedValue, Channel)>,
    viewpoints: Option<Channel>,
}

/// The messages of one type, and the values that they make for the running tick.
struct Channel {
    message: MessageId,
    /// As long as a value.
    mask: Vec<u8>,
    /// In order, each with the start of its value in `values`.
    players: Vec<(PlayerId, usize)>,
    values: Vec<u8>,
    /// Kept only for its memory.
    order: Vec<(PlayerId, usize)>,
}

impl HeldInputs {
    pub(crate) fn new(info: &SchemaInfo<'_>) -> Self {
        let inputs = info.components().filter_map(|(id, component)| {
            let channel = Channel::new(info, component.input?);
            Some((
                id,
                BoxedValue::default_of(info.types, component.ty),
                channel,
            ))
        });
        Self {
            inputs: inputs.collect(),
            viewpoints: info.viewpoint.map(|message| Channel::new(info, message)),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.viewpoints.is_none()
    }

    /// Takes what was just delivered to a tick, and puts each value on its player's entities. Any
    /// other entity gets the default. `among` leaves out all but one player's entities.
    pub(crate) fn begin_tick(
        &mut self,
        info: &SchemaInfo<'_>,
        (mail, store, sight): (&mut Mail, &mut Store, &Sight),
        among: Option<&BitSet>,
    ) {
        self.viewpoints
            .iter_mut()
            .for_each(|it| it.join(info, mail));
        for (id, default, channel) in &mut self.inputs {
            channel.join(info, mail);
            for group in 0..store.column(*id).present.group_count() {
                let words = among.map_or(u64::MAX, |it| it.summary(group));
                for word in Bits(store.column(*id).present.summary(group) & words) {
                    let word = group * WORD_BITS + word;
                    let mut bits = store.column(*id).present.word(word);
                    bits &= among.map_or(u64::MAX, |it| it.word(word));
                    // Neighbours often have one owner.
                    while let Some(first) = Bits(bits).next() {
                        let owner = |bit| sight.owner(slot_at(word, bit));
                        let player = owner(first);
                        let end = Bits(bits).find(|&bit| among.is_none() && owner(bit) != player);
                        let rest = end.map_or(0, |end| bits & u64::MAX << end);
                        let value = player.and_then(|player| channel.get(player));
                        // SAFETY: `verify::tables` saw that the messages hold this component, and
                        // joining flags keeps a value valid.
                        unsafe {
                            store.fill(*id, word, bits ^ rest, value.unwrap_or(default.bytes()))
                        };
                        bits = rest;
                    }
                }
            }
        }
    }

    /// Viewpoints are no state, so nothing may see them between ticks.
    #[inline]
    pub(crate) fn end_tick(&mut self) {
        self.viewpoints.iter_mut().for_each(|it| it.players.clear());
    }

    /// What the last tick put on a player's entities, if the component is an input.
    pub(crate) fn value(&self, id: ComponentId, player: Option<PlayerId>) -> Option<&[u8]> {
        let (_, default, channel) = self.inputs.iter().find(|it| it.0 == id)?;
        Some(
            player
                .and_then(|it| channel.get(it))
                .unwrap_or(default.bytes()),
        )
    }

    /// How far behind the running tick a player was looking, in [`VIEWPOINT_STEPS`].
    pub(crate) fn viewpoint(&self, player: PlayerId) -> Option<u32> {
        Some(unsigned(self.viewpoints.as_ref()?.get(player)?) as u32)
    }
}

impl Channel {
    fn new(info: &SchemaInfo<'_>, message: MessageId) -> Self {
        let ty = info[info[message].ty].fields()[2].type_id;
        let mut mask = vec![0; info[ty].size];
        mark_flags(info.types, ty, &mut mask);
        Self {
            message,
            mask,
            players: Vec::new(),
            values: Vec::new(),
            order: Vec::new(),
        }
    }

    fn get(&self, player: PlayerId) -> Option<&[u8]> {
        let position = self.players.binary_search_by_key(&player, |it| it.0);
        Some(&self.values[self.players[position.ok()?].1..][..self.mask.len()])
    }

    fn join(&mut self, info: &SchemaInfo<'_>, mail: &mut Mail) {
        let mailbox = &mut mail.boxes[self.message.index()];
        let (arrived, size) = (&mailbox.current.queue, self.mask.len());
        let player_of = |index| PlayerId::new(unsigned(&arrived.message(index)[..4]) as u32);
        let age_of = |index| unsigned(&arrived.message(index)[4..VALUE_OFFSET]) as u32;
        let value_of = |index| &arrived.message(index)[VALUE_OFFSET..][..size];
        self.players.clear();
        self.values.clear();
        self.order.clear();
        self.order
            .extend((0..arrived.len()).map(|index| (player_of(index), index)));
        self.order.retain(|it| mail.players.present.contains(&it.0));
        self.order.sort_unstable();
        for sent in self.order.chunk_by(|a, b| a.0 == b.0) {
            let ((player, last), start) = (sent[sent.len() - 1], self.values.len());
            self.players.push((player, start));
            self.values.resize(start + size, 0);
            // A repeat counts only if nothing has come since.
            for &(_, index) in sent.iter().filter(|it| it.1 == last || age_of(it.1) == 0) {
                join_flags(&mut self.values[start..], value_of(index), &self.mask);
            }
            if age_of(last) < repeat_ticks(info) {
                // SAFETY: the value comes from a message of this type.
                unsafe {
                    mailbox
                        .waiting
                        .push_held(player, age_of(last) + 1, value_of(last))
                };
            }
        }
    }
}
