//! Held input on the wire. Each payload from a client repeats its input for the last few frames, so the
//! next one makes up for any that is lost.

use crate::replication::{BitReader, Malformed};
use crate::varint::put_varint;
use mecs_runtime::delta::{Bits, Leader, check_input, mark_flags};
use mecs_runtime::primitives::PlayerId;
use mecs_runtime::reflect::{ComponentId, SchemaInfo};
use std::ops::Range;

/// A schema's input components end to end, which make one *value*.
pub(crate) struct InputLayout {
    info: &'static SchemaInfo<'static>,
    components: Vec<(ComponentId, Range<usize>)>,
    /// Set wherever a value has flags.
    pub(crate) flags: Vec<u8>,
    pub(crate) default: Vec<u8>,
}

/// A player's input for one frame's tick.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    /// How far before that frame the player was looking, in `VIEWPOINT_STEPS`.
    pub(crate) behind: u32,
    /// The value for the tick: `last`, with every flag that was set since the tick before.
    pub(crate) joined: &'a [u8],
    /// The last value that the player gave, which is the one to repeat over a gap.
    pub(crate) last: &'a [u8],
}

impl InputLayout {
    pub(crate) fn new(info: &'static SchemaInfo<'static>) -> Self {
        let (mut components, mut flags, mut default) = (Vec::new(), Vec::new(), Vec::new());
        for (id, component) in info.components().filter(|(_, it)| it.input.is_some()) {
            let range = flags.len()..flags.len() + info[component.ty].size;
            flags.resize(range.end, 0);
            default.resize(range.end, 0);
            mark_flags(info.types, component.ty, &mut flags[range.clone()]);
            (info.types).write_default(component.ty, &mut default[range.clone()]);
            components.push((id, range));
        }
        Self {
            info,
            components,
            flags,
            default,
        }
    }

    pub(crate) fn components(&self) -> &[(ComponentId, Range<usize>)] {
        &self.components
    }

    /// An input is sent again, and counts although it is late, for this many frames.
    pub(crate) fn lifetime_frames(&self) -> u64 {
        u64::from(self.info.tick_rate).max(8)
    }

    /// The bytes of a stored sample.
    pub(crate) fn sample_size(&self) -> usize {
        size_of::<u32>() + 2 * self.flags.len()
    }

    pub(crate) fn sample<'a>(&self, stored: &'a [u8]) -> Sample<'a> {
        let (behind, values) = stored
            .split_first_chunk()
            .expect("a sample is stored whole");
        let (joined, last) = values.split_at(self.flags.len());
        let behind = u32::from_le_bytes(*behind);
        Sample {
            behind,
            joined,
            last,
        }
    }

    pub(crate) fn is_valid(&self, value: &[u8]) -> bool {
        let (info, mut components) = (self.info, self.components.iter());
        components.all(|(id, at)| check_input(info.types, info[*id].ty, &value[at.clone()]).is_ok())
    }

    /// Sets in `value` the flags of a sample that missed its tick, but for those that the `repeated`
    /// value gave the world meanwhile. So a late tap still counts, and counts once.
    pub(crate) fn add_late_flags(&self, value: &mut [u8], late: Sample<'_>, repeated: &[u8]) {
        for (at, byte) in value.iter_mut().enumerate() {
            *byte |= late.joined[at] & !repeated[at] & self.flags[at];
        }
    }

    /// Gives a valid sample to a world's next tick.
    pub(crate) fn apply(&self, sample: Sample<'_>, world: &mut Leader<'_>, player: PlayerId) {
        world.set_viewpoint(player, sample.behind);
        for (id, at) in &self.components {
            let [joined, last] = [sample.joined, sample.last].map(|value| &value[at.clone()]);
            for value in [Some(joined), (last != joined).then_some(last)]
                .into_iter()
                .flatten()
            {
                (world.set_input(player, *id, value)).expect("the sample was checked");
            }
        }
    }

    /// Appends a stored sample as its difference from the one before, and makes it the `previous`.
    /// A mask says which of eight groups differ, and for each of those, another says which of its bytes.
    pub(crate) fn write(&self, stored: &[u8], previous: &mut [u8], out: &mut Vec<u8>) {
        let (mut groups_at, mut bytes_at) = (0, None);
        for (at, previous) in previous.iter_mut().enumerate() {
            if at % 64 == 0 {
                groups_at = out.len();
                out.push(0);
            }
            bytes_at = bytes_at.filter(|_| at % 8 != 0);
            let byte = stored[at] ^ self.twin(at).map_or(0, |twin| stored[twin]);
            if std::mem::replace(previous, byte) != byte {
                let bytes_at = *bytes_at.get_or_insert_with(|| {
                    out.push(0);
                    out.len() - 1
                });
                out[groups_at] |= 1 << (at / 8 % 8);
                out[bytes_at] |= 1 << (at % 8);
                out.push(byte);
            }
        }
    }

    /// The inverse of `write`. The values are not yet checked.
    pub(crate) fn read(
        &self,
        reader: &mut BitReader<'_>,
        previous: &mut [u8],
        stored: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        for groups in previous.chunks_mut(64) {
            for group in Bits(reader.bits(8)?) {
                for bit in Bits(reader.bits(8)?) {
                    let byte = groups.get_mut(8 * group + bit);
                    *byte.ok_or(Malformed("an input is too long"))? = reader.bits(8)? as u8;
                }
            }
        }
        stored.clear();
        let twin = |at| self.twin(at).map_or(0, |twin| previous[twin]);
        stored.extend((0..previous.len()).map(|at| previous[at] ^ twin(at)));
        Ok(())
    }

    /// `last` nearly always equals `joined`, so it travels as an XOR with the same byte of that.
    fn twin(&self, at: usize) -> Option<usize> {
        (at >= size_of::<u32>() + self.flags.len()).then(|| at - self.flags.len())
    }
}

/// The start of a client's payload. Samples for consecutive frames follow.
pub(crate) struct HeldHeader {
    /// How many columns the client's snapshots have, or 0 if it does not predict.
    pub(crate) column_count: usize,
    /// The newest base that it has, or 0.
    pub(crate) base_frame: u64,
    pub(crate) first_frame: u64,
}

impl HeldHeader {
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        for number in [self.column_count as u64, self.base_frame, self.first_frame] {
            put_varint(out, number);
        }
    }

    pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Ok(Self {
            column_count: reader.length()?,
            base_frame: reader.varint()?,
            first_frame: reader.varint()?,
        })
    }
}
