//! Keeps indexes up to date with what was touched, and only when someone is about to read them.
//!
//! The host reads an index through `&World`, so the update has to happen behind a shared reference.
//! Each index is therefore in exactly one of two cells. In `stale` it gathers touched slots; the
//! first reader applies those and moves it to `fresh`. Moving it back takes `&mut`, so no reader
//! ever sees it change.

use super::key::BATCH;
use super::kind::Structure;
use crate::primitives::{BitSet, Bits, Entity, WORD_BITS, slot_at};
use crate::query::Filter;
use crate::reflect::{ComponentId, IndexId, IndexInfo, SchemaInfo, Term};
use crate::storage::{Journal, Store};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) struct Indexes {
    cells: Vec<Cells>,
    /// By component id: the indexes that it bears on. Empty if there are none at all.
    dependents: Vec<Vec<IndexId>>,
    /// Whether any index may be fresh.
    any_fresh: AtomicBool,
}

struct Cells {
    fresh: OnceLock<Box<Index>>,
    stale: Mutex<Option<Box<Index>>>,
}

struct Index {
    structure: Structure,
    component: ComponentId,
    /// Where the indexed field is in the component.
    field: Range<usize>,
    /// What an entity must match to be indexed.
    terms: Vec<Term>,
    /// Slots whose entries may be out of date; all of them are if `needs_refill`.
    pending: BitSet,
    needs_refill: bool,
}

impl Indexes {
    pub(crate) fn new(schema: &SchemaInfo<'_>) -> Self {
        let mut dependents = vec![
            Vec::new();
            if schema.indexes.is_empty() {
                0
            } else {
                schema.components.len()
            }
        ];
        let cells = schema.indexes().map(|(id, info)| {
            let mut index = Index::new(schema, info);
            if (schema.systems.iter()).any(|it| it.each.is_some() && it.indexes.contains(&id)) {
                index.structure.keep_changes();
            }
            index
                .terms
                .iter()
                .for_each(|term| dependents[term.component().index()].push(id));
            Cells {
                fresh: OnceLock::new(),
                stale: Mutex::new(Some(Box::new(index))),
            }
        });
        Self {
            cells: cells.collect(),
            dependents,
            any_fresh: AtomicBool::new(false),
        }
    }

    /// Brings an index up to date, with edits that are not yet published too. `queries` is
    /// about how many are coming.
    pub(crate) fn refresh(
        &self,
        id: IndexId,
        store: &Store,
        journal: &Journal,
        queries: usize,
    ) -> &Structure {
        let cells = &self.cells[id.index()];
        let index = cells.fresh.get_or_init(|| {
            self.any_fresh.store(true, Ordering::Relaxed);
            let stale = cells
                .stale
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take();
            let mut index = stale.expect("an index that is not fresh is stale");
            index.catch_up(store, journal, queries);
            index
        });
        &index.structure
    }

    /// An index that has been refreshed.
    #[inline]
    pub(crate) fn refreshed(&self, id: IndexId) -> &Structure {
        &self.cells[id.index()]
            .fresh
            .get()
            .expect("an index is refreshed before its readers run")
            .structure
    }

    #[inline]
    pub(crate) fn notify(&mut self, component: ComponentId, touched: &BitSet) {
        for id in self.dependents.get(component.index()).into_iter().flatten() {
            let index = self.cells[id.index()].make_stale();
            if !index.needs_refill {
                index.pending.union(touched);
            }
        }
    }

    /// Whether an index may have been read since `release`, which must then come before the
    /// host's next edit.
    #[inline(always)]
    pub(crate) fn any_is_fresh(&mut self) -> bool {
        *self.any_fresh.get_mut()
    }

    /// Makes the next reader of each index look for unpublished edits.
    #[inline]
    pub(crate) fn release(&mut self) {
        if std::mem::take(self.any_fresh.get_mut()) {
            self.cells
                .iter_mut()
                .for_each(|cells| _ = cells.make_stale());
        }
    }

    /// For when the whole world has been replaced.
    pub(crate) fn forget(&mut self) {
        self.cells
            .iter_mut()
            .for_each(|cells| cells.make_stale().needs_refill = true);
    }
}

impl Cells {
    fn make_stale(&mut self) -> &mut Index {
        let stale = self.stale.get_mut().unwrap_or_else(PoisonError::into_inner);
        stale.get_or_insert_with(|| {
            self.fresh
                .take()
                .expect("an index that is not stale is fresh")
        })
    }
}

/// What an entity must match to be indexed.
pub(crate) fn terms_of(schema: &SchemaInfo<'_>, info: &IndexInfo<'_>) -> Vec<Term> {
    let mut terms = info
        .query
        .map_or(Vec::new(), |query| schema[query].terms.to_vec());
    terms.retain(|term| !matches!(term, Term::Optional(_)));
    let component = info.component;
    if ![Term::Fetch, Term::With, Term::FetchDisabled, Term::Disabled]
        .iter()
        .any(|term| terms.contains(&term(component)))
    {
        terms.push(Term::With(component));
    }
    terms
}

impl Index {
    fn new(schema: &SchemaInfo<'_>, info: &IndexInfo<'_>) -> Self {
        let start = info.offset as usize;
        let field = start..start + schema[info.ty].size;
        Self {
            structure: Structure::new(schema, info),
            component: info.component,
            field,
            terms: terms_of(schema, info),
            pending: BitSet::default(),
            needs_refill: true,
        }
    }

    fn catch_up(&mut self, store: &Store, journal: &Journal, queries: usize) {
        for column in self
            .terms
            .iter()
            .map(|term| store.column(term.component()))
            .filter(|column| column.listed)
        {
            self.pending.union(&column.touched);
        }
        if let Some(lent) = journal.lent(self.component) {
            self.pending.union(lent);
        }
        let refilling = std::mem::take(&mut self.needs_refill)
            || self.structure.prefers_refill(self.pending.count());
        let filter = Filter {
            store,
            terms: &self.terms,
        };
        let column = store.column(self.component);
        if refilling {
            self.structure.clear();
            filter.for_each_word(|word, bits| {
                let mut rest = bits;
                column.for_each_run(word, bits, |values| {
                    let values = values.chunks_exact(column.shape.size);
                    let first = slot_at(word, rest.trailing_zeros() as usize);
                    rest &= u64::MAX.unbounded_shl(rest.trailing_zeros() + values.len() as u32);
                    let stamps = store.entities.stamps[first as usize..].iter();
                    let entities = (stamps.enumerate())
                        .map(move |(n, &stamp)| Entity::new(first + n as u32, stamp));
                    let Range { start, end } = self.field;
                    self.structure
                        .push(entities.zip(values.map(move |value| &value[start..end])));
                });
            });
        } else {
            let (mut batch, mut count) = ([(Entity::NONE, &[][..]); BATCH], 0);
            let mut matches = [0; WORD_BITS];
            for group in 0..self.pending.group_count() {
                let filled = filter.group(group, Some(&self.pending), &mut matches);
                for position in Bits(self.pending.summary(group)) {
                    let word = group * WORD_BITS + position;
                    let matching = if filled >> position & 1 != 0 {
                        matches[position]
                    } else {
                        0
                    };
                    Bits(self.pending.word(word) & !matching)
                        .for_each(|bit| self.structure.remove(slot_at(word, bit)));
                    for slot in Bits(matching).map(|bit| slot_at(word, bit)) {
                        let value = column.bytes(slot).expect("a match has the component");
                        batch[count] = (store.entities.at(slot), &value[self.field.clone()]);
                        count = (count + 1) % BATCH;
                        if count == 0 {
                            self.structure.set(&batch);
                        }
                    }
                }
            }
            self.structure.set(&batch[..count]);
        }
        self.structure.commit(queries);
        self.pending.clear();
    }
}
