//! A set of slots: one bit a slot, 64 slots a word, 64 words a group, and one summary word a group.
//!
//! Invariant: a summary bit is set exactly when its word is not zero. So a scan pays one load for
//! 4,096 empty slots, and the set holds whole groups, so dense operations are vector loops.

/// Slots in a word, and words in a group.
pub(crate) const WORD_BITS: usize = 64;

/// The words of one group.
pub(crate) type Group = [u64; WORD_BITS];

/// From this many non-zero words, one vector pass over a group beats visiting them.
pub(crate) const DENSE_GROUP_WORDS: u32 = 12;

#[derive(Debug, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    summaries: Vec<u64>,
}

/// The word that holds `slot`, and the slot's bit in it.
#[inline(always)]
pub(crate) const fn word_and_bit(slot: u32) -> (usize, u64) {
    (slot as usize / WORD_BITS, 1 << (slot as usize % WORD_BITS))
}

/// The slot at position `bit` of `word`.
#[inline(always)]
pub(crate) const fn slot_at(word: usize, bit: usize) -> u32 {
    (word * WORD_BITS + bit) as u32
}

impl BitSet {
    #[inline(always)]
    pub(crate) fn contains(&self, slot: u32) -> bool {
        let (word, bit) = word_and_bit(slot);
        self.word(word) & bit != 0
    }

    #[inline(always)]
    pub(crate) fn word(&self, word: usize) -> u64 {
        self.words.get(word).copied().unwrap_or(0)
    }

    /// Groups past this count are empty.
    #[inline]
    pub(crate) fn group_count(&self) -> usize {
        self.summaries.len()
    }

    #[inline]
    pub(crate) fn summary(&self, group: usize) -> u64 {
        self.summaries.get(group).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn group(&self, group: usize) -> &Group {
        self.words
            .as_chunks()
            .0
            .get(group)
            .unwrap_or(&[0; WORD_BITS])
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, slot: u32) {
        let (word, bit) = word_and_bit(slot);
        self.insert_word(word, bit);
    }

    /// Adds `bits` to a word. Returns whether they are its first.
    #[inline(always)]
    pub(crate) fn insert_word(&mut self, word: usize, bits: u64) -> bool {
        match self.begun_word(word) {
            Some(existing) => {
                *existing |= bits;
                false
            }
            _ => bits != 0 && self.begin_word(word, bits),
        }
    }

    // Out of line, which keeps an edit of many sets small enough to stay in registers.
    #[inline(never)]
    #[cold]
    fn begin_word(&mut self, word: usize, bits: u64) -> bool {
        self.reserve_groups(word / WORD_BITS + 1);
        self.words[word] = bits;
        self.summaries[word / WORD_BITS] |= 1 << (word % WORD_BITS);
        true
    }

    /// Adds bits to `N` words from `first` on, which lie in one group.
    #[inline]
    pub(crate) fn insert_words<const N: usize>(&mut self, first: usize, bits: &[u64; N]) {
        self.reserve_groups(first / WORD_BITS + 1);
        let mut filled = 0;
        for (position, (word, bits)) in self.words[first..][..N].iter_mut().zip(bits).enumerate() {
            *word |= bits;
            filled |= u64::from(*bits != 0) << position;
        }
        self.summaries[first / WORD_BITS] |= filled << (first % WORD_BITS);
    }

    /// A word that has bits, to add more to.
    #[inline(always)]
    pub(crate) fn begun_word(&mut self, word: usize) -> Option<&mut u64> {
        self.words.get_mut(word).filter(|bits| **bits != 0)
    }

    /// Returns whether the slot was in the set.
    #[inline(always)]
    pub(crate) fn remove(&mut self, slot: u32) -> bool {
        let (word, bit) = word_and_bit(slot);
        self.remove_word(word, bit)
    }

    /// Takes `bits` out of a word. Returns whether it had any of them.
    #[inline(always)]
    pub(crate) fn remove_word(&mut self, word: usize, bits: u64) -> bool {
        let Some(existing) = self
            .words
            .get_mut(word)
            .filter(|existing| **existing & bits != 0)
        else {
            return false;
        };
        *existing &= !bits;
        if *existing == 0 {
            self.summaries[word / WORD_BITS] &= !(1 << (word % WORD_BITS));
        }
        true
    }

    pub(crate) fn union(&mut self, other: &Self) {
        self.reserve_groups(other.group_count());
        let groups = self.words.as_chunks_mut::<WORD_BITS>().0;
        for index in filled(&other.summaries) {
            let added = other.summaries[index];
            self.summaries[index] |= added;
            let (to, from) = (&mut groups[index], other.group(index));
            if added.count_ones() >= DENSE_GROUP_WORDS {
                to.iter_mut().zip(from).for_each(|(to, from)| *to |= from);
            } else {
                Bits(added).for_each(|word| to[word] |= from[word]);
            }
        }
    }

    /// Empties the set and keeps its memory.
    pub(crate) fn clear(&mut self) {
        let groups = self.words.as_chunks_mut::<WORD_BITS>().0;
        for index in filled(&self.summaries) {
            let (summary, group) = (self.summaries[index], &mut groups[index]);
            if summary.count_ones() >= DENSE_GROUP_WORDS {
                group.fill(0);
            } else {
                Bits(summary).for_each(|word| group[word] = 0);
            }
        }
        self.summaries.fill(0);
    }

    /// The non-zero words with their indexes, in order.
    pub(crate) fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.summaries
            .iter()
            .enumerate()
            .flat_map(move |(group, &summary)| {
                Bits(summary).map(move |word| {
                    let word = group * WORD_BITS + word;
                    (word, self.words[word])
                })
            })
    }

    /// The slots, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        self.words()
            .flat_map(|(word, bits)| Bits(bits).map(move |bit| slot_at(word, bit)))
    }

    /// The summaries and words of at least `groups` groups, for bulk work. The caller restores the
    /// invariant before anything else reads the set.
    #[inline]
    pub(crate) fn raw_parts(&mut self, groups: usize) -> (&mut [u64], &mut [Group]) {
        self.reserve_groups(groups);
        (&mut self.summaries, self.words.as_chunks_mut().0)
    }

    pub(crate) fn count(&self) -> usize {
        self.words()
            .map(|(_, bits)| bits.count_ones() as usize)
            .sum()
    }

    #[inline(always)]
    fn reserve_groups(&mut self, groups: usize) {
        if groups > self.summaries.len() {
            self.grow(groups);
        }
    }

    #[cold]
    fn grow(&mut self, groups: usize) {
        grow_gently(&mut self.words, groups * WORD_BITS, 0);
        grow_gently(&mut self.summaries, groups, 0);
    }
}

impl Clone for BitSet {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        let last = source.summaries.iter().rposition(|&summary| summary != 0);
        let groups = last.map_or(0, |last| last + 1);
        source.words[..groups * WORD_BITS].clone_into(&mut self.words);
        source.summaries[..groups].clone_into(&mut self.summaries);
    }
}

/// The positions of the summaries that are not zero. Where some are, a test of each would often be
/// mispredicted.
#[inline(always)]
pub(crate) fn filled(summaries: &[u64]) -> impl Iterator<Item = usize> {
    (summaries.chunks(WORD_BITS).enumerate()).flat_map(|(chunk, summaries)| {
        Bits(filled_mask(summaries)).map(move |it| chunk * WORD_BITS + it)
    })
}

/// The same as bits, for up to 64.
#[inline(always)]
pub(crate) fn filled_mask(summaries: &[u64]) -> u64 {
    (summaries.iter().rev()).fold(0, |mask, &summary| mask + mask + u64::from(summary != 0))
}

/// Resizes upwards in steps of an eighth: tables by slot would waste too much by doubling.
pub(crate) fn grow_gently<T: Clone>(table: &mut Vec<T>, len: usize, fill: T) {
    if len > table.capacity() {
        table.reserve_exact(len + len / 8 - table.len());
    }
    if len > table.len() {
        table.resize(len, fill);
    }
}

/// The positions of the set bits of a word, lowest first.
#[derive(Clone, Copy)]
pub struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let bit = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(bit as usize)
    }
}

/// The runs of set bits of a word, lowest first.
pub(crate) struct Runs(pub(crate) u64);

impl Iterator for Runs {
    type Item = std::ops::Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0 == 0 {
            return None;
        }
        let start = self.0.trailing_zeros() as usize;
        let length = (self.0 >> start).trailing_ones() as usize;
        self.0 &= self.0.wrapping_add(1 << start);
        Some(start..start + length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn random_operations_match_an_ordered_set() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let span = [70, 5_000, 40_000][seed as usize % 3];
            let mut sets = [BitSet::default(), BitSet::default()];
            let mut models = [BTreeSet::new(), BTreeSet::new()];
            for _ in 0..600 {
                let (which, slot) = (random.usize(..2), random.u32(..span));
                match random.u32(..200) {
                    0 => {
                        sets[which].clear();
                        models[which].clear();
                    }
                    1..4 => {
                        let other = sets[1 - which].clone();
                        sets[which].union(&other);
                        models[which] = &models[0] | &models[1];
                    }
                    4..60 => {
                        let slot = models[which].range(slot..).next().copied().unwrap_or(slot);
                        assert_eq!(
                            sets[which].remove(slot),
                            models[which].remove(&slot),
                            "seed {seed}"
                        );
                    }
                    _ => {
                        sets[which].insert(slot);
                        models[which].insert(slot);
                    }
                }
            }
            for (set, model) in sets.iter().zip(&models) {
                assert!(set.iter().eq(model.iter().copied()), "seed {seed}");
                assert!(set.words().all(|(_, bits)| bits != 0), "seed {seed}");
                assert_eq!(set.count(), model.len(), "seed {seed}");
            }
        }
    }

    #[test]
    fn runs_reach_both_ends_of_a_word() {
        let runs: Vec<_> = Runs(0b1101_0011 | 1 << 63).collect();
        assert_eq!(runs, [0..2, 4..5, 6..8, 63..64]);
        assert!(Runs(u64::MAX).eq(std::iter::once(0..64)));
    }
}
