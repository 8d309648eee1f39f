//! Numbers as bits, lowest bit first.

use crate::varint;

/// Bytes from a peer broke the format, in the way that this says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub(crate) &'static str);

#[inline(always)]
pub(super) fn bit_length(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

#[inline(always)]
pub(super) fn low_bits(number: u64, count: u32) -> u64 {
    number & !u64::MAX.unbounded_shl(count)
}

/// The number in the 8 bytes from `at`.
#[inline(always)]
pub(super) fn load(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word.copy_from_slice(&bytes[at..at + 8]);
    u64::from_le_bytes(word)
}

/// How many bits [`BitWriter::code`] takes for a number of `length` bits.
#[inline(always)]
pub(super) fn code_bits(length: u32, order: u32) -> u32 {
    if length <= order {
        order + 1
    } else {
        2 * length - order
    }
}

pub(super) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    pending_count: u32,
}

impl<'a> BitWriter<'a> {
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self {
            out,
            pending: 0,
            pending_count: 0,
        }
    }

    /// In bits, from the start of the buffer.
    pub(super) fn position(&self) -> usize {
        self.out.len() * 8 + self.pending_count as usize
    }

    /// `number` fits in `count` bits, which are at most 64.
    #[inline(always)]
    pub(super) fn bits(&mut self, number: u64, count: u32) {
        self.pending |= number << self.pending_count;
        let total = self.pending_count + count;
        if total >= u64::BITS {
            self.out.extend_from_slice(&self.pending.to_le_bytes());
            self.pending = number.unbounded_shr(u64::BITS - self.pending_count);
        }
        self.pending_count = total % u64::BITS;
    }

    #[inline(always)]
    pub(super) fn flag(&mut self, flag: bool) {
        self.bits(flag.into(), 1);
    }

    /// Writes a number that is expected to have about `order` bits; `order` is below 64. A zero
    /// announces each further bit, and a one ends the zeros.
    #[inline(always)]
    pub(super) fn code(&mut self, number: u64, order: u32) {
        let length = bit_length(number);
        let zeros = length.saturating_sub(order);
        // Above the order, the top bit is known to be set.
        let count = length.saturating_sub(1).max(order);
        let rest = low_bits(number, count);
        if zeros + count < 63 {
            self.bits((rest << 1 | 1) << zeros, zeros + 1 + count);
        } else {
            self.bits(0, zeros);
            self.flag(true);
            self.bits(rest, count);
        }
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.bits(byte.into(), 8));
    }

    /// Pads with zeros to a whole byte.
    pub(super) fn finish(self) {
        let count = self.pending_count.div_ceil(8) as usize;
        self.out
            .extend_from_slice(&self.pending.to_le_bytes()[..count]);
    }
}

pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

const CUT_SHORT: Malformed = Malformed("it is cut short");
const TOO_LONG: Malformed = Malformed("a number is too long");

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.position >= self.bytes.len() * 8
    }

    pub(crate) fn position(&self) -> usize {
        self.position
    }

    /// The next 64 bits, with zeros past the end.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut window = [0; 16];
            window[..rest.len()].copy_from_slice(rest);
            window
        });
        (u128::from_le_bytes(window) >> (self.position % 8)) as u64
    }

    #[inline(always)]
    fn skip(&mut self, count: usize) -> Result<(), Malformed> {
        if count > self.bytes.len() * 8 - self.position {
            return Err(CUT_SHORT);
        }
        self.position += count;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        let number = low_bits(self.peek(), count);
        self.skip(count as usize)?;
        Ok(number)
    }

    #[inline(always)]
    pub(crate) fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    #[inline(always)]
    pub(super) fn code(&mut self, order: u32) -> Result<u64, Malformed> {
        let zeros = self.peek().trailing_zeros();
        self.skip(zeros as usize)?;
        if zeros + order > u64::BITS || !self.flag()? {
            return Err(TOO_LONG);
        }
        match zeros {
            0 => self.bits(order),
            _ => Ok(self.bits(order + zeros - 1)? | 1 << (order + zeros - 1)),
        }
    }

    pub(crate) fn varint(&mut self) -> Result<u64, Malformed> {
        let number = varint::read(usize::MAX, || self.bits(8).ok().map(|byte| byte as u8));
        number.ok_or(if self.is_empty() { CUT_SHORT } else { TOO_LONG })
    }

    /// A varint that counts or indexes something in memory.
    pub(crate) fn length(&mut self) -> Result<usize, Malformed> {
        usize::try_from(self.varint()?).map_err(|_| TOO_LONG)
    }

    /// Skips to a whole byte.
    pub(super) fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// The next `count` whole bytes.
    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.align();
        let start = self.position / 8;
        self.skip(count.saturating_mul(8))?;
        Ok(&self.bytes[start..start + count])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_survive_every_order_at_their_stated_cost() {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers: Vec<u64> = (0..=64)
            .flat_map(|length| [low_bits(u64::MAX, length), low_bits(random.u64(..), length)])
            .collect();
        for order in 0..64 {
            let mut bytes = Vec::new();
            let mut writer = BitWriter::new(&mut bytes);
            for &number in &numbers {
                let start = writer.position();
                writer.code(number, order);
                let cost = code_bits(bit_length(number), order);
                assert_eq!(writer.position() - start, cost as usize);
            }
            writer.finish();
            numbers
                .iter()
                .for_each(|&n| varint::put_varint(&mut bytes, n));
            let mut reader = BitReader::new(&bytes);
            for &number in &numbers {
                assert_eq!(reader.code(order), Ok(number), "order {order}");
            }
            reader.align();
            for &number in &numbers {
                assert_eq!(reader.varint(), Ok(number));
            }
            assert!(reader.is_empty());
            assert_eq!(reader.flag(), Err(CUT_SHORT));
        }
    }
}
