//! Who may see what: owners, and the schema's visibility rules.
//!
//! `Sight` follows the world through a feed, and catches up before each run and whenever a server or
//! the host asks. It keeps its own copy of all that the rules read, so its answers stand still while
//! systems write.
//!
//! Nearly all of it follows from the world. The exception is the margin of a rule by distance: an
//! entity that is in it stays in sight only if it was in sight as the last tick began. Those lists are
//! state, and only the start of a tick changes them.

mod range;

use crate::feed::{Feed, Feeds};
use crate::index::{Indexes, terms_of};
use crate::primitives::{BitSet, Bits, Entity, PlayerId, grow_gently, slot_at};
use crate::query::Filter;
use crate::reflect::{
    ComponentId, ComponentInfo, FieldPlace, SchemaInfo, Term, VisibilityRule, unsigned,
};
use crate::storage::{Journal, Store};
use range::{InRange, Search};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

/// A rule's position in the schema, and a player.
pub(crate) type RuleAndPlayer = (u32, PlayerId);

/// What a client may have of an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// The entity, with the components that go to all.
    pub is_visible: bool,
    /// Its owner-only components too.
    pub is_owned: bool,
}

impl Access {
    /// All of it.
    pub const EVERYTHING: Self = Self {
        is_visible: true,
        is_owned: true,
    };
}

pub(crate) struct Sight {
    info: &'static SchemaInfo<'static>,
    token: Arc<()>,
    /// By slot; and the slots that have one.
    owners: Vec<PlayerId>,
    owned: BitSet,
    rules: Vec<Rule>,
    /// Of the rules. A file's own tables have no rules, so its world takes the names from the file.
    names: Vec<String>,
    bits: HashMap<RuleAndPlayer, u64>,
    in_range: BTreeMap<RuleAndPlayer, InRange>,
    // Kept only for their memory.
    touched: BitSet,
    changed: BitSet,
    stale: Vec<PlayerId>,
    search: Search,
}

struct Rule {
    kind: VisibilityRule,
    /// The entities that it applies to.
    subject_terms: Vec<Term>,
    subjects: BitSet,
    /// By slot, for a rule by bits.
    shown: Vec<u64>,
    /// The entities through which players see, with their owners.
    viewer_terms: Vec<Term>,
    viewers: BTreeSet<(PlayerId, u32)>,
}

impl Rule {
    fn new(info: &SchemaInfo<'_>, kind: VisibilityRule) -> Self {
        let (subject_terms, mut viewer_terms) = match kind {
            VisibilityRule::Bits { shown, viewer } => (
                vec![Term::With(shown.component)],
                vec![Term::With(viewer.component)],
            ),
            VisibilityRule::Range { index, viewer, .. } => {
                (terms_of(info, &info[index]), info[viewer].terms.to_vec())
            }
        };
        viewer_terms.extend(info.owner.map(|owner| Term::With(owner.component)));
        Self {
            kind,
            subject_terms,
            subjects: BitSet::default(),
            shown: Vec::new(),
            viewer_terms,
            viewers: BTreeSet::new(),
        }
    }

    fn viewers_of(&self, player: PlayerId) -> impl Iterator<Item = u32> {
        self.viewers
            .range((player, 0)..=(player, u32::MAX))
            .map(|it| it.1)
    }

    /// Catches up with the `touched` subjects, and adds to `changed` those that it now treats otherwise.
    fn follow_subjects(
        &mut self,
        (info, store): (&SchemaInfo<'_>, &Store),
        touched: &BitSet,
        changed: &mut BitSet,
    ) {
        let filter = Filter {
            store,
            terms: &self.subject_terms,
        };
        for (word, bits) in touched.words() {
            let matching = filter.word(word) & bits;
            changed.insert_word(word, self.subjects.word(word) & bits ^ matching);
            self.subjects.remove_word(word, bits & !matching);
            self.subjects.insert_word(word, matching);
            if let VisibilityRule::Bits { shown, .. } = self.kind {
                for slot in Bits(matching).map(|bit| slot_at(word, bit)) {
                    let value = unsigned(field(info, store, shown, slot));
                    grow_gently(&mut self.shown, slot as usize + 1, 0);
                    if std::mem::replace(&mut self.shown[slot as usize], value) != value {
                        changed.insert(slot);
                    }
                }
            }
        }
    }
}

/// The bytes of a field, or none if the slot lacks the component.
fn field<'s>(info: &SchemaInfo<'_>, store: &'s Store, place: FieldPlace, slot: u32) -> &'s [u8] {
    let value = store.column(place.component).bytes(slot);
    value.map_or(&[], |value| {
        &value[place.offset as usize..][..info[place.ty].size]
    })
}

/// Replaces `touched` with the slots where a component of these terms was touched.
fn gather(touched: &mut BitSet, feed: &Feed, terms: &[Term]) {
    touched.clear();
    terms
        .iter()
        .for_each(|term| touched.union(&feed.components[term.component().index()]));
}

impl Sight {
    pub(crate) fn new(info: &'static SchemaInfo<'static>) -> Self {
        Self {
            info,
            token: Arc::default(),
            owners: Vec::new(),
            owned: BitSet::default(),
            rules: info
                .visibility
                .iter()
                .map(|it| Rule::new(info, it.rule))
                .collect(),
            names: info.visibility.iter().map(|it| it.name.into()).collect(),
            bits: HashMap::new(),
            in_range: BTreeMap::new(),
            touched: BitSet::default(),
            changed: BitSet::default(),
            stale: Vec::new(),
            search: Search::default(),
        }
    }

    /// Catches up with a world whose touches have all been published.
    pub(crate) fn refresh(
        &mut self,
        store: &Store,
        journal: &Journal,
        indexes: &Indexes,
        feeds: &mut Feeds,
    ) {
        let feed = feeds.feed_of(&mut self.token, self.info);
        if std::mem::take(&mut feed.everything) {
            self.start_over(store, feed);
        }
        if feed.entities.words().next().is_some() {
            self.in_range
                .values_mut()
                .for_each(|it| it.forget_dead(&feed.entities, store));
        }
        let former_viewers = self.follow_owners(store, feed);
        for position in 0..self.rules.len() as u32 {
            self.stale.extend(
                former_viewers
                    .iter()
                    .filter(|it| it.0 == position)
                    .map(|it| it.1),
            );
            self.follow_viewers(position, store, feed);
            let rule = &mut self.rules[position as usize];
            gather(&mut self.touched, feed, &rule.subject_terms);
            rule.follow_subjects((self.info, store), &self.touched, &mut self.changed);
            match rule.kind {
                VisibilityRule::Bits { viewer, .. } => self.join_bits(position, store, viewer),
                VisibilityRule::Range { index, radius, .. } => {
                    let grid = indexes.refresh(index, store, journal, rule.viewers.len());
                    self.follow_range(position, store, (&self.info[index], grid), radius);
                }
            }
            self.stale.clear();
        }
        feed.clear();
        feeds.add_sight(&self.changed);
        self.changed.clear();
    }

    /// Forgets all but the state, and has the feed report everything.
    fn start_over(&mut self, store: &Store, feed: &mut Feed) {
        (self.owners, self.owned, self.bits) = Default::default();
        self.rules
            .iter_mut()
            .for_each(|rule| *rule = Rule::new(self.info, rule.kind));
        self.in_range.values_mut().for_each(|it| it.now.clear());
        feed.entities.union(&store.entities.alive);
        for (touched, column) in feed.components.iter_mut().zip(&store.columns) {
            touched.union(&column.present);
        }
    }

    /// Returns the rules and players that have lost a viewer to another owner, or to none.
    fn follow_owners(&mut self, store: &Store, feed: &Feed) -> Vec<RuleAndPlayer> {
        let mut former_viewers = Vec::new();
        let Some(place) = self.info.owner else {
            return former_viewers;
        };
        for slot in feed.components[place.component.index()].iter() {
            let owner = PlayerId::new(unsigned(field(self.info, store, place, slot)) as u32);
            let former = self.set_owner(slot, owner.is_some().then_some(owner));
            if former == owner {
                continue;
            }
            self.changed.insert(slot);
            for (position, rule) in (0..).zip(&mut self.rules) {
                if rule.viewers.remove(&(former, slot)) {
                    former_viewers.push((position, former));
                }
            }
        }
        former_viewers
    }

    /// Returns the former owner, or none.
    #[inline]
    pub(crate) fn set_owner(&mut self, slot: u32, owner: Option<PlayerId>) -> PlayerId {
        match owner {
            Some(_) => self.owned.insert(slot),
            None => _ = self.owned.remove(slot),
        }
        grow_gently(&mut self.owners, slot as usize + 1, PlayerId::NONE);
        std::mem::replace(
            &mut self.owners[slot as usize],
            owner.unwrap_or(PlayerId::NONE),
        )
    }

    /// Adds to `stale` the players whose viewers have come, gone or changed.
    fn follow_viewers(&mut self, position: u32, store: &Store, feed: &Feed) {
        let rule = &mut self.rules[position as usize];
        gather(&mut self.touched, feed, &rule.viewer_terms);
        let filter = Filter {
            store,
            terms: &rule.viewer_terms,
        };
        for (word, bits) in self.touched.words() {
            let owned = bits & self.owned.word(word);
            let matching = if owned == 0 { 0 } else { filter.word(word) };
            for bit in Bits(owned) {
                let slot = slot_at(word, bit);
                let viewer = (self.owners[slot as usize], slot);
                if matching >> bit & 1 != 0 {
                    rule.viewers.insert(viewer);
                } else if !rule.viewers.remove(&viewer) {
                    continue;
                }
                self.stale.push(viewer.0);
            }
        }
        self.stale.sort_unstable();
        self.stale.dedup();
    }

    fn join_bits(&mut self, position: u32, store: &Store, place: FieldPlace) {
        for &player in &self.stale {
            let viewers = self.rules[position as usize].viewers_of(player);
            match viewers.fold(0, |bits, slot| {
                bits | unsigned(field(self.info, store, place, slot))
            }) {
                0 => self.bits.remove(&(position, player)),
                bits => self.bits.insert((position, player), bits),
            };
        }
    }

    /// A player's bits under a rule, and the entities in their range in order.
    pub(crate) fn of_player(&self, key: RuleAndPlayer) -> (u64, &[Entity]) {
        (
            self.bits.get(&key).copied().unwrap_or(0),
            self.in_range.get(&key).map_or(&[], |it| &it.now),
        )
    }

    #[inline]
    pub(crate) fn access(&self, player: PlayerId, slot: u32) -> Access {
        let mut rules = (0..)
            .zip(&self.rules)
            .filter(|it| it.1.subjects.contains(slot));
        let passes = |(position, rule): (u32, &Rule)| {
            let (bits, in_range) = self.of_player((position, player));
            match rule.kind {
                VisibilityRule::Bits { .. } => rule.shown[slot as usize] & bits != 0,
                VisibilityRule::Range { .. } => {
                    in_range.binary_search_by_key(&slot, |it| it.slot()).is_ok()
                }
            }
        };
        let is_owned = self.owner(slot) == Some(player);
        Access {
            is_visible: is_owned || rules.all(passes),
            is_owned,
        }
    }

    #[inline]
    pub(crate) fn owner(&self, slot: u32) -> Option<PlayerId> {
        self.owned
            .contains(slot)
            .then(|| self.owners[slot as usize])
    }

    pub(crate) fn sees(&self, store: &Store, player: PlayerId, entity: Entity) -> bool {
        let goes_to_all = |id: ComponentId| {
            matches!(
                self.info[id],
                ComponentInfo {
                    replicate: true,
                    owner_only: false,
                    ..
                }
            )
        };
        store.entities.is_alive(entity)
            && store.components_at(entity.slot()).any(goes_to_all)
            && self.access(player, entity.slot()).is_visible
    }

    /// The live slots of a word to which no rule by distance applies.
    pub(crate) fn unranged(&self, store: &Store, word: usize) -> u64 {
        let rules = self
            .rules
            .iter()
            .filter(|it| matches!(it.kind, VisibilityRule::Range { .. }));
        rules.fold(store.entities.alive.word(word), |bits, rule| {
            bits & !rule.subjects.word(word)
        })
    }

    pub(crate) fn owned(&self) -> &BitSet {
        &self.owned
    }
}
