//! Which slots a query matches: its terms' bit sets, ANDed 64 slots a word and a group at a time.

use crate::primitives::{BitSet, Bits, DENSE_GROUP_WORDS, Group, WORD_BITS};
use crate::reflect::Term;
use crate::storage::Store;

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
            Term::Optional(_) | Term::Without(_) | Term::Any(_) => None,
        }
    }

    #[inline]
    fn excluded_by(self, term: Term) -> Option<&'a BitSet> {
        match term {
            Term::Without(id) | Term::FetchDisabled(id) | Term::Disabled(id) => {
                Some(self.store.column(id).active())
            }
            Term::Fetch(_) | Term::With(_) | Term::Optional(_) | Term::Any(_) => None,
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
        let first = self.required();
        let among = among.unwrap_or(first);
        let mut summary = among.summary(group) & first.summary(group);
        if summary == 0 {
            return 0;
        }
        for set in self.terms.iter().filter_map(|&term| self.required_by(term)) {
            summary &= set.summary(group);
        }
        let (among, first_words) = (among.group(group), first.group(group));
        for_words(summary, |word| {
            matches[word] = among[word] & first_words[word]
        });
        for &term in self.terms {
            if let Some(set) = self
                .required_by(term)
                .filter(|&set| !std::ptr::eq(set, first))
            {
                let words = set.group(group);
                for_words(summary, |word| matches[word] &= words[word]);
            }
            if let Some(set) = self.excluded_by(term) {
                let words = set.group(group);
                for_words(summary & set.summary(group), |word| {
                    matches[word] &= !words[word]
                });
            }
        }
        if self.alternatives().next().is_some() {
            let mut any = [0; WORD_BITS];
            for words in self.alternatives().map(|set| set.group(group)) {
                for_words(summary, |word| any[word] |= words[word]);
            }
            for_words(summary, |word| matches[word] &= any[word]);
        }
        summary
    }

    /// Calls `visit` with each word that has matches among a set, or at all, in order.
    #[inline]
    pub(crate) fn for_each_word(self, among: Option<&BitSet>, mut visit: impl FnMut(usize, u64)) {
        let mut matches = [0; WORD_BITS];
        for group in 0..self.group_count() {
            if among.is_some_and(|among| among.summary(group) == 0) {
                continue;
            }
            for word in Bits(self.group(group, among, &mut matches)) {
                if matches[word] != 0 {
                    visit(group * WORD_BITS + word, matches[word]);
                }
            }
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
