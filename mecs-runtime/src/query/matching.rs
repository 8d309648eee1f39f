//! Which slots a query matches: its terms' bit sets, ANDed 64 slots a word and a group at a time.

use crate::primitives::{BitSet, Bits, DENSE_GROUP_WORDS, Group, WORD_BITS, filled_mask};
use crate::reflect::Term;
use crate::storage::Store;
use std::iter::once;

/// A query's terms over a store.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    pub(crate) store: &'a Store,
    pub(crate) terms: &'a [Term],
}

impl<'a> Filter<'a> {
    /// The first set that every match is in.
    fn required(self) -> &'a BitSet {
        self.terms
            .iter()
            .find_map(|&term| self.required_by(term))
            .unwrap_or(&self.store.entities.alive)
    }

    #[inline]
    fn required_by(self, term: Term) -> Option<&'a BitSet> {
        match term {
            Term::Fetch(id) | Term::With(id) => Some(self.store.column(id).active()),
            Term::FetchDisabled(id) | Term::Disabled(id) => Some(&self.store.column(id).present),
            _ => None,
        }
    }

    #[inline]
    fn excluded_by(self, term: Term) -> Option<&'a BitSet> {
        match term {
            Term::Without(id) | Term::FetchDisabled(id) | Term::Disabled(id) => {
                Some(self.store.column(id).active())
            }
            _ => None,
        }
    }

    fn alternatives(self) -> impl Iterator<Item = &'a BitSet> {
        self.terms.iter().filter_map(move |term| match *term {
            Term::Any(id) => Some(self.store.column(id).active()),
            _ => None,
        })
    }

    /// Groups past this count have no match.
    pub(crate) fn group_count(self) -> usize {
        self.required().group_count()
    }

    /// Finds the matches of one group, among a set if one is given. Returns which words of
    /// `matches` it filled; they may be zero.
    #[inline]
    pub(crate) fn group(self, group: usize, among: Option<&BitSet>, matches: &mut Group) -> u64 {
        let among = among.unwrap_or(self.required());
        let summary = self.candidates(group, among.summary(group));
        let words = among.group(group);
        for_words(summary, |word| matches[word] = words[word]);
        self.narrow(group, summary, matches);
        summary
    }

    /// Which of the words in `summary` may have a match.
    #[inline]
    fn candidates(self, group: usize, summary: u64) -> u64 {
        let required = self.terms.iter().filter_map(|&term| self.required_by(term));
        required.fold(summary, |summary, set| summary & set.summary(group))
    }

    /// Takes what does not match out of the words in `summary`.
    #[inline]
    fn narrow(self, group: usize, summary: u64, matches: &mut Group) {
        if summary.count_ones() >= DENSE_GROUP_WORDS {
            self.narrow_words(matches, |set| set.group(group).iter().copied());
        } else {
            for word in Bits(summary) {
                let matches = std::slice::from_mut(&mut matches[word]);
                self.narrow_words(matches, |set| once(set.word(group * WORD_BITS + word)));
            }
        }
    }

    /// `words_of` gives the same words of any set as `matches` has, which are at most 64.
    #[inline(always)]
    fn narrow_words<Words: Iterator<Item = u64>>(
        self,
        matches: &mut [u64],
        words_of: impl Fn(&'a BitSet) -> Words,
    ) {
        #[inline(always)]
        fn keep(matches: &mut [u64], words: impl Iterator<Item = u64>, flip: u64) {
            (matches.iter_mut().zip(words)).for_each(|(matches, word)| *matches &= word ^ flip);
        }
        let (mut requires, mut has_alternatives) = (false, false);
        for &term in self.terms {
            if let Some(set) = self.required_by(term) {
                keep(matches, words_of(set), 0);
                requires = true;
            }
            if let Some(set) = self.excluded_by(term) {
                keep(matches, words_of(set), u64::MAX);
            }
            has_alternatives |= matches!(term, Term::Any(_));
        }
        if has_alternatives {
            let any = &mut [0; WORD_BITS][..matches.len()];
            for set in self.alternatives() {
                any.iter_mut()
                    .zip(words_of(set))
                    .for_each(|(any, word)| *any |= word);
            }
            keep(matches, any.iter().copied(), 0);
        } else if !requires {
            keep(matches, words_of(&self.store.entities.alive), 0);
        }
    }

    /// The matches in one word.
    pub(crate) fn word(self, word: usize) -> u64 {
        let mut matches = [u64::MAX];
        self.narrow_words(&mut matches, |set| once(set.word(word)));
        matches[0]
    }

    /// Reduces a set to the matches in it, or fills it with `all` of them, and returns whether
    /// there are any. If so, its summaries may still name words that became zero.
    pub(crate) fn restrict(self, set: &mut BitSet, all: bool) -> bool {
        if all {
            set.union(self.required());
        }
        let (summaries, groups) = set.raw_parts(0);
        if let ([summary], [words]) = (&mut *summaries, &mut *groups) {
            return self.restrict_group(0, summary, words) != 0;
        }
        let (mut any, mut listed, mut count) = (0, [0; WORD_BITS], 0);
        for first in (0..summaries.len()).step_by(WORD_BITS) {
            let chunk = &summaries[first..summaries.len().min(first + WORD_BITS)];
            for group in Bits(filled_mask(chunk)).map(|position| first + position) {
                let summary = summaries[group];
                if summary.count_ones() >= DENSE_GROUP_WORDS {
                    any |= self.restrict_group(group, &mut summaries[group], &mut groups[group]);
                    continue;
                }
                for word in Bits(summary) {
                    listed[count] = group * WORD_BITS + word;
                    count += 1;
                }
                if count + DENSE_GROUP_WORDS as usize > WORD_BITS {
                    any |= self.restrict_listed((summaries, groups), &listed[..count]);
                    count = 0;
                }
            }
        }
        any | self.restrict_listed((summaries, groups), &listed[..count]) != 0
    }

    /// Takes what does not match out of a group of a set, and returns its words ORed.
    #[inline]
    fn restrict_group(self, group: usize, summary: &mut u64, words: &mut Group) -> u64 {
        let mut any = 0;
        self.narrow(group, *summary, words);
        for_words(*summary, |word| any |= words[word]);
        *summary = self.candidates(group, if any == 0 { 0 } else { *summary });
        any
    }

    /// The same for scattered words. It goes term by term, so that their loads wait for memory together.
    fn restrict_listed(
        self,
        (summaries, groups): (&mut [u64], &mut [Group]),
        listed: &[usize],
    ) -> u64 {
        let (mut matches, words) = ([u64::MAX; WORD_BITS], groups.as_flattened_mut());
        self.narrow_words(&mut matches[..listed.len()], |set| {
            listed.iter().map(|&word| set.word(word))
        });
        listed.iter().zip(matches).fold(0, |any, (&word, matches)| {
            words[word] &= matches;
            if words[word] == 0 {
                summaries[word / WORD_BITS] &= !(1 << (word % WORD_BITS));
            }
            any | words[word]
        })
    }

    /// Calls `visit` with each word that has matches, in order.
    #[inline]
    pub(crate) fn for_each_word(self, mut visit: impl FnMut(usize, u64)) {
        let mut matches = Matches::new();
        while let Some((word, bits)) = matches.next(self) {
            visit(word, bits);
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        Matches::new().next(self).is_none()
    }
}

/// Calls `apply` on the words in `summary`, and on the rest too where a vector loop is quicker.
#[inline(always)]
fn for_words(summary: u64, apply: impl FnMut(usize)) {
    if summary.count_ones() >= DENSE_GROUP_WORDS {
        (0..WORD_BITS).for_each(apply);
    } else {
        Bits(summary).for_each(apply);
    }
}

/// A position in a filter's matches, for iterators.
#[derive(Clone)]
pub(crate) struct Matches {
    next_group: usize,
    /// The words of the group before `next_group` that are still to come.
    summary: Bits,
    words: Group,
}

impl Matches {
    #[inline]
    pub(crate) fn new() -> Self {
        Self {
            next_group: 0,
            summary: Bits(0),
            words: [0; WORD_BITS],
        }
    }

    /// Takes what fails another filter out of the group that it is in, if any, and returns that.
    pub(crate) fn narrow(&mut self, filter: Filter<'_>) -> Option<&Group> {
        filter.narrow(self.next_group.checked_sub(1)?, u64::MAX, &mut self.words);
        Some(&self.words)
    }

    /// The next word that has matches, and the matches.
    pub(crate) fn next(&mut self, filter: Filter<'_>) -> Option<(usize, u64)> {
        loop {
            if let Some(word) = self.summary.find(|&word| self.words[word] != 0) {
                return Some(((self.next_group - 1) * WORD_BITS + word, self.words[word]));
            }
            if self.next_group >= filter.group_count() {
                return None;
            }
            self.summary = Bits(filter.group(self.next_group, None, &mut self.words));
            self.next_group += 1;
        }
    }
}
