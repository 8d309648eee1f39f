//! The frames inside a sealed datagram.

use std::ops::Range;
use std::time::Duration;

use super::WINDOW;
use crate::transport::PAYLOAD_BYTES_MAX;
use crate::transport::wire::{Reader, Writer};

const PADDING: u8 = 0;
pub(super) const PING: u8 = 1;
pub(super) const ACK: u8 = 2;
pub(super) const PAYLOAD: u8 = 3;
pub(super) const UNRELIABLE: u8 = 4;
pub(super) const STREAM: u8 = 5;
pub(super) const CHALLENGE: u8 = 6;
pub(super) const RESPONSE: u8 = 7;
pub(super) const CLOSE: u8 = 8;

/// A frame's kind and length.
pub(super) const BLOCK_HEADER_BYTES: usize = 3;
pub(super) const STREAM_HEADER_BYTES: usize = BLOCK_HEADER_BYTES + 4;
pub(super) const ACK_HEADER_BYTES: usize = BLOCK_HEADER_BYTES + 6;
pub(super) const TOKEN_FRAME_BYTES: usize = 9;
const ACK_DELAY_UNIT: Duration = Duration::from_micros(100);

/// A datagram's frames, all checked before any takes effect.
#[derive(Default)]
pub(super) struct Frames<'a> {
    pub ack: Option<Ack<'a>>,
    pub payload: Option<&'a [u8]>,
    pub stream: Option<(u32, &'a [u8])>,
    pub challenge: Option<u64>,
    pub response: Option<u64>,
    pub close: Option<&'a [u8]>,
    pub wants_ack: bool,
    /// Adjacent unreliable frames.
    unreliable: Option<&'a [u8]>,
}

impl<'a> Frames<'a> {
    pub fn read(body: &'a [u8]) -> Option<Self> {
        fn once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
            slot.replace(value).is_none().then_some(())
        }
        let small = |bytes: &&[u8]| bytes.len() <= PAYLOAD_BYTES_MAX;
        let mut frames = Self::default();
        let mut reader = Reader(body);
        while let Some(&kind) = reader.0.first() {
            frames.wants_ack |= matches!(kind, PING | PAYLOAD | UNRELIABLE | STREAM);
            let start = reader.0;
            reader.u8()?;
            match kind {
                PADDING | PING => {}
                ACK => once(&mut frames.ack, Ack::read(&mut reader)?)?,
                PAYLOAD => once(&mut frames.payload, reader.block().filter(small)?)?,
                STREAM => once(&mut frames.stream, (reader.u32()?, reader.block()?))?,
                CHALLENGE => once(&mut frames.challenge, reader.u64()?)?,
                RESPONSE => once(&mut frames.response, reader.u64()?)?,
                CLOSE => once(&mut frames.close, reader.block()?)?,
                UNRELIABLE => {
                    reader.block().filter(small)?;
                    while reader.0.first() == Some(&UNRELIABLE) {
                        reader.u8()?;
                        reader.block().filter(small)?;
                    }
                    once(
                        &mut frames.unreliable,
                        &start[..start.len() - reader.0.len()],
                    )?;
                }
                _ => return None,
            }
        }
        Some(frames)
    }

    pub fn unreliable(&self) -> impl Iterator<Item = &'a [u8]> {
        let mut reader = Reader(self.unreliable.unwrap_or_default());
        std::iter::from_fn(move || reader.u8().and_then(|_| reader.block()))
    }
}

/// What became of a datagram at its receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receipt {
    Missing = 0,
    Kept = 1,
    /// Everything in it was taken but its payload.
    Declined = 2,
}

/// Runs of receipts, from the newest datagram back.
pub(super) struct Ack<'a> {
    pub newest: u32,
    /// How long ago the newest arrived.
    pub delay: Duration,
    runs: &'a [u8],
}

impl<'a> Ack<'a> {
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let ack = Self {
            newest: reader.u32()?,
            delay: ACK_DELAY_UNIT * reader.u16()?.into(),
            runs: reader.block()?,
        };
        let (mut runs, mut covered) = (Reader(ack.runs), 0);
        while !runs.0.is_empty() {
            covered += read_run(&mut runs)?.0;
        }
        (covered <= WINDOW).then_some(ack)
    }

    pub fn write(writer: &mut Writer, newest: u64, delay: Duration, runs: &[u8]) {
        writer.u8(ACK);
        writer.u32(newest as u32);
        writer
            .u16(u16::try_from(delay.as_micros() / ACK_DELAY_UNIT.as_micros()).unwrap_or(u16::MAX));
        writer.block(runs);
    }

    /// The runs, given the full number of the newest datagram.
    pub fn runs(&self, newest: u64) -> impl Iterator<Item = (Range<u64>, Receipt)> {
        let (mut reader, mut end) = (Reader(self.runs), newest + 1);
        std::iter::from_fn(move || {
            let (length, receipt) = read_run(&mut reader)?;
            let run = end.saturating_sub(length)..end;
            end = run.start;
            Some((run, receipt))
        })
    }
}

pub(super) fn write_run(writer: &mut Writer, length: u64, receipt: Receipt) {
    writer.varint(length << 2 | receipt as u64);
}

fn read_run(reader: &mut Reader) -> Option<(u64, Receipt)> {
    let run = reader.varint()?;
    let receipt = *[Receipt::Missing, Receipt::Kept, Receipt::Declined].get(run as usize & 3)?;
    (run >> 2 > 0).then_some((run >> 2, receipt))
}
