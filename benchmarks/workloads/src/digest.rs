//! A checksum that ignores the order of rows, since every library stores them in its own.

use std::iter::Sum;
use std::ops::AddAssign;

/// The checksum of a row, or with `sum` and `+=`, of many rows in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest(u64);

impl Digest {
    /// The digest of one number.
    pub fn number(value: impl Into<u64>) -> Self {
        Self::default().then(Self(value.into()))
    }

    /// The digest of the exact bits of `values`.
    pub fn floats(values: &[f32]) -> Self {
        values.iter().fold(Self::default(), |digest, value| {
            digest.then(Self::number(value.to_bits()))
        })
    }

    /// Joins two digests in order.
    pub fn then(self, next: Self) -> Self {
        Self(fastrand::Rng::with_seed(self.0.rotate_left(23) ^ next.0).u64(..))
    }
}

impl AddAssign for Digest {
    fn add_assign(&mut self, row: Self) {
        self.0 = self.0.wrapping_add(row.0);
    }
}

impl Sum for Digest {
    fn sum<I: Iterator<Item = Self>>(rows: I) -> Self {
        Self(rows.fold(0, |sum, row| sum.wrapping_add(row.0)))
    }
}
