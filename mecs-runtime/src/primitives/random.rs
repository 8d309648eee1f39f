use core::f32::consts::TAU;
use core::ops::{Range, RangeInclusive};

use super::sip_hash::sip_hash;
use super::{Entity, Vec2};

const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// A stream of random numbers that is the same on every target. One from [`Random::new`] is not
/// for secrets.
///
/// # Specification
///
/// The stream is SplitMix64. Its state is a `u64` counter, and all arithmetic wraps.
///
/// ```text
/// mix(z):  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9
///          z = (z ^ (z >> 27)) * 0x94d049bb133111eb
///          return z ^ (z >> 31)
/// u64():   counter += 0x9e3779b97f4a7c15
///          return mix(counter)
/// ```
///
/// [`Random::new`] starts the counter at the seed. A system's call starts it at the world's seed,
/// then does `counter = u64() ^ word` for each of: the hash of the system's name, the number of the
/// run, and [`Entity::to_bits`] (0 without `each`); and last `counter = u64()`.
///
/// In a schema with hidden information or a predicted system, a call's stream must not give away the seed, so it is
/// SipHash-2-4 instead. Let `sip(k, words)` be that hash of the little-endian words, under the key
/// of `k` and 0. The call's key is `sip(seed, those three words)`, and its `n`th `u64()`, counting
/// from 1, is `sip(key, n)`. A predicted system has `sip(seed, no words)` for the seed, and for a
/// row that a predicted system spawned, a hash of that call in place of the entity.
///
/// Each method says how it uses `u64()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random {
    counter: u64,
    /// Of a one-way stream.
    key: Option<u64>,
}

impl Random {
    /// The stream for this seed.
    #[inline]
    pub const fn new(seed: u64) -> Self {
        Self {
            counter: seed,
            key: None,
        }
    }

    /// The entity comes last, so that a loop over rows computes the rest once.
    #[inline]
    pub(crate) fn for_call(seed: u64, run: u64, system_name_hash: u64, entity: Entity) -> Self {
        let mut stream = Self::new(seed);
        for word in [system_name_hash, run, entity.to_bits()] {
            stream.counter = stream.u64() ^ word;
        }
        Self::new(stream.u64())
    }

    /// Like `for_call`, but no output tells anything of the seed, or of another output.
    #[inline]
    pub(crate) fn one_way(seed: u64, run: u64, system_name_hash: u64, entity: Entity) -> Self {
        Self {
            counter: 0,
            key: Some(sip_hash(seed, &[system_name_hash, run, entity.to_bits()])),
        }
    }

    /// The seed of the predicted systems' streams, which clients are told. It hides the world's.
    pub(crate) fn predicted_key(seed: u64) -> u64 {
        sip_hash(seed, &[])
    }

    /// The next 64 bits.
    #[inline]
    pub const fn u64(&mut self) -> u64 {
        if let Some(key) = self.key {
            self.counter += 1;
            return sip_hash(key, &[self.counter]);
        }
        self.counter = self.counter.wrapping_add(STEP);
        let mut z = self.counter;
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// The high half of `u64()`.
    #[inline]
    pub const fn u32(&mut self) -> u32 {
        (self.u64() >> 32) as u32
    }

    /// A number in [0, 1): the high 24 bits of `u64()`, over 2²⁴.
    #[inline]
    pub const fn f32(&mut self) -> f32 {
        (self.u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// True with this probability: `f32() < probability`.
    #[inline]
    pub const fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    /// One of `0..count`, each equally likely, whatever the integer type; 0 if there is none.
    ///
    /// It is the high half of the 128-bit product `u64() * count`, drawn again while the low half
    /// is under 2⁶⁴ mod `count`.
    #[inline]
    pub fn below<T: RandomInteger>(&mut self, count: T) -> T {
        self.range(T::narrow(0)..count)
    }

    /// A number in `a..b` or, for integers, `a..=b`. An empty range gives `a` and draws nothing.
    ///
    /// An integer is `a + below(how many there are)`. A float is `a + (b - a) * f32()` worked out
    /// in `f64`, or `a` where that does not round to less than `b`.
    #[inline]
    pub fn range<T>(&mut self, range: impl RandomRange<T>) -> T {
        range.draw(self)
    }

    /// The item at `below(items.len())`, if there is any.
    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Puts `items` in a random order: from the last down to index 1, swaps item `i` with item
    /// `below(i + 1)`.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in (1..items.len()).rev() {
            items.swap(index, self.below(index + 1));
        }
    }

    /// A direction in the plane: `Vec2::from_angle(f32() * TAU)`.
    #[inline]
    pub fn unit_vec2(&mut self) -> Vec2 {
        Vec2::from_angle(self.f32() * TAU)
    }

    #[inline]
    fn between(&mut self, first: i128, last: i128) -> i128 {
        if last < first {
            return first;
        }
        let Ok(count) = u64::try_from(last - first + 1) else {
            return first + i128::from(self.u64());
        };
        loop {
            let product = u128::from(self.u64()) * u128::from(count);
            let low = product as u64;
            // The first test nearly always spares the division.
            if low >= count || low >= count.wrapping_neg() % count {
                return first + (product >> 64) as i128;
            }
        }
    }
}

/// An integer type that [`Random`] can draw: any of up to 64 bits.
pub trait RandomInteger: sealed::Integer {}

/// A range that [`Random::range`] can draw a `T` from.
pub trait RandomRange<T>: sealed::Draw<T> {}

mod sealed {
    pub trait Integer: Copy {
        fn widen(self) -> i128;
        fn narrow(wide: i128) -> Self;
    }

    pub trait Draw<T> {
        fn draw(self, random: &mut super::Random) -> T;
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl RandomInteger for $type {}
        impl sealed::Integer for $type {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }

            #[inline]
            fn narrow(wide: i128) -> Self {
                wide as Self
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<T: RandomInteger> RandomRange<T> for Range<T> {}
impl<T: RandomInteger> sealed::Draw<T> for Range<T> {
    #[inline]
    fn draw(self, random: &mut Random) -> T {
        T::narrow(random.between(self.start.widen(), self.end.widen() - 1))
    }
}

impl<T: RandomInteger> RandomRange<T> for RangeInclusive<T> {}
impl<T: RandomInteger> sealed::Draw<T> for RangeInclusive<T> {
    #[inline]
    fn draw(self, random: &mut Random) -> T {
        T::narrow(random.between(self.start().widen(), self.end().widen()))
    }
}

impl RandomRange<f32> for Range<f32> {}
impl sealed::Draw<f32> for Range<f32> {
    #[inline]
    fn draw(self, random: &mut Random) -> f32 {
        if self.is_empty() {
            return self.start;
        }
        let (start, end) = (f64::from(self.start), f64::from(self.end));
        let drawn = (start + (end - start) * f64::from(random.f32())) as f32;
        if drawn < self.end { drawn } else { self.start }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_calls_stream_follows_the_specification() {
        assert_eq!(
            Random::for_call(1, 2, 3, Entity::new(4, 5)).u64(),
            0xf0ba_1a41_363b_696a
        );
    }

    #[test]
    fn calls_with_neighbouring_inputs_share_no_numbers() {
        let mut seen = std::collections::BTreeSet::new();
        for input in 0..1 << 12 {
            let [seed, run, name, slot] = [0, 3, 6, 9].map(|shift| input >> shift & 7);
            let mut random = Random::for_call(seed, run, name, Entity::new(slot as u32, 1));
            assert!((0..4).all(|_| seen.insert(random.u64())), "input {input}");
        }
    }
}
