//! Encodes one column's values in a chunk as residuals: their differences from a prediction.
//!
//! A value is split into scalars, such as the fields of a struct or the axes of a vector, and each
//! scalar is encoded for all rows together. A value is predicted by its base, which is the cell's
//! value in the baseline, or by the row before it if it has none. Floats are subtracted as
//! integers, which loses nothing.

use super::bits::{BitReader, BitWriter, Malformed, bit_length, code_bits, load, low_bits};
use super::layout::Column;
use std::ops::Range;

/// Lets every scalar be loaded as 8 bytes.
const SLACK_BYTES: usize = 8;

/// Rows of values with their bases. Its buffers are kept from one use to the next.
#[derive(Default)]
pub(super) struct Rows {
    size: usize,
    has_base: Vec<bool>,
    bases: Vec<u8>,
    values: Vec<u8>,
    residuals: Vec<u64>,
    /// By scalar: the order of its code, or `None` if all of its residuals are zero.
    orders: Vec<Option<u32>>,
}

impl Rows {
    pub(super) fn start(&mut self, size: usize) {
        self.size = size;
        self.has_base.clear();
        self.bases.clear();
        self.values.clear();
    }

    /// Adds a row whose value is yet to be read.
    #[inline(always)]
    pub(super) fn push_base(&mut self, base: Option<&[u8]>) {
        self.has_base.push(base.is_some());
        match base {
            Some(base) => self.bases.extend_from_slice(base),
            None => self.bases.resize(self.bases.len() + self.size, 0),
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: &[u8], base: Option<&[u8]>) {
        self.push_base(base);
        self.values.extend_from_slice(value);
    }

    #[inline]
    pub(super) fn value(&self, row: usize) -> &[u8] {
        &self.values[row * self.size..][..self.size]
    }

    /// Readies the buffers for scalars, and returns how many bytes the values take.
    fn pad(&mut self) -> usize {
        let length = self.has_base.len() * self.size;
        self.values.resize(length + SLACK_BYTES, 0);
        self.bases.resize(length + SLACK_BYTES, 0);
        length
    }

    pub(super) fn write(&mut self, column: &Column, writer: &mut BitWriter<'_>) {
        let (length, count) = (self.pad(), self.has_base.len());
        if length == 0 {
            return;
        }
        self.residuals.clear();
        self.orders.clear();
        let mut cost_bits = 0;
        for scalar in &column.scalars {
            let width = scalar.len() as u32 * 8;
            let (mut lengths, mut previous, mut all) = ([0_u32; 65], 0, 0);
            let rows = self.has_base.iter().enumerate();
            self.residuals.extend(rows.map(|(row, &has_base)| {
                let at = row * self.size + scalar.start;
                let predicted = if has_base {
                    load(&self.bases, at)
                } else {
                    previous
                };
                previous = load(&self.values, at);
                let residual = fold_sign(previous.wrapping_sub(predicted), width);
                lengths[bit_length(residual) as usize] += 1;
                all |= residual;
                residual
            }));
            let lengths = &lengths[..=bit_length(all) as usize];
            let order = (all != 0).then(|| best_order(lengths, count as u32));
            cost_bits += order.map_or(1, |order| {
                let costs = (0..)
                    .zip(lengths)
                    .map(|(n, &rows)| code_bits(n, order) * rows);
                (1 + order_bits(scalar) + costs.sum::<u32>()) as usize
            });
            self.orders.push(order);
        }
        let is_plain = cost_bits >= length * 8;
        writer.flag(is_plain);
        if is_plain {
            return writer.bytes(&self.values[..length]);
        }
        let scalars = column.scalars.iter().zip(&self.orders);
        for ((scalar, &order), residuals) in scalars.zip(self.residuals.chunks(count)) {
            writer.flag(order.is_some());
            if let Some(order) = order {
                writer.bits(order.into(), order_bits(scalar));
                for &residual in residuals {
                    writer.code(residual, order);
                }
            }
        }
    }

    /// Gives a value to each row that `push_base` added.
    pub(super) fn read(
        &mut self,
        column: &Column,
        reader: &mut BitReader<'_>,
    ) -> Result<(), Malformed> {
        let length = self.pad();
        if length == 0 {
            return Ok(());
        }
        if reader.flag()? {
            for byte in &mut self.values[..length] {
                *byte = reader.bits(8)? as u8;
            }
            return Ok(());
        }
        for scalar in &column.scalars {
            let order = match reader.flag()? {
                true => Some(reader.bits(order_bits(scalar))? as u32),
                false => None,
            };
            let mut previous = 0;
            for (row, &has_base) in self.has_base.iter().enumerate() {
                let at = row * self.size + scalar.start;
                let predicted = if has_base {
                    load(&self.bases, at)
                } else {
                    previous
                };
                let residual = order.map_or(Ok(0), |order| reader.code(order))?;
                previous = predicted.wrapping_add(residual >> 1 ^ (residual & 1).wrapping_neg());
                let stored = load(&self.values, at) | low_bits(previous, scalar.len() as u32 * 8);
                self.values[at..at + 8].copy_from_slice(&stored.to_le_bytes());
            }
        }
        Ok(())
    }
}

/// Maps the signed number in the low `width` bits to 0, -1, 1, -2… → 0, 1, 2, 3…
#[inline(always)]
fn fold_sign(difference: u64, width: u32) -> u64 {
    let signed = ((difference << (u64::BITS - width)) as i64) >> (u64::BITS - width);
    (signed << 1 ^ signed >> 63) as u64
}

fn order_bits(scalar: &Range<usize>) -> u32 {
    bit_length(scalar.len() as u64 * 8 - 1)
}

/// The cheapest order, given how many of `count` numbers have each length. One more costs a bit for
/// each number that fits already, and saves one for each that is at least two bits longer.
fn best_order(lengths: &[u32], count: u32) -> u32 {
    let mut fitting = 0;
    let order = lengths.windows(2).position(|pair| {
        fitting += pair[0];
        fitting >= count - fitting - pair[1]
    });
    order.unwrap_or(0) as u32
}
