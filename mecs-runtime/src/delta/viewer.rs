//! The server's end of hidden information: what one client may have, and where that has changed.

use super::{ChangeFeed, FrameList, Reader};
use crate::primitives::{BitSet, Bits, Entity, PlayerId, slot_at};
use crate::sight::Access;

/// A player or a spectator. Ask it only while the world is as its change feed was last drained.
pub struct Viewer {
    /// `None` sees and owns everything.
    player: Option<PlayerId>,
    /// By rule: the player's bits, and the entities in range, at the last look.
    rules: Vec<(u64, Vec<Entity>)>,
}

impl Viewer {
    /// [`PlayerId::NONE`] gets only what no rule hides.
    pub fn of(player: PlayerId) -> Self {
        Self {
            player: Some(player),
            rules: Vec::new(),
        }
    }

    /// One from whom nothing is hidden.
    pub fn of_everything() -> Self {
        Self {
            player: None,
            rules: Vec::new(),
        }
    }

    /// What it may have of the entity in a slot.
    #[inline]
    pub fn access(&self, world: Reader<'_>, slot: u32) -> Access {
        self.player.map_or(Access::EVERYTHING, |player| {
            world.0.sight.access(player, slot)
        })
    }

    /// Adds to `suspects` every slot to which its access may have changed in the last drain. `visible`
    /// has the words of slots that it saw before, unless this is its first look.
    pub fn look(
        &mut self,
        world: Reader<'_>,
        feed: &ChangeFeed,
        visible: Option<impl Iterator<Item = (usize, u64)>>,
        suspects: &mut Vec<u32>,
    ) {
        let (sight, store, changes) = (&world.0.sight, &world.0.store, &feed.sight);
        let is_everything =
            self.follow_rules(world, suspects) || changes.is_everything || visible.is_none();
        let slots = |(word, bits): (usize, u64)| Bits(bits).map(move |bit| slot_at(word, bit));
        let visible = visible.into_iter().flatten();
        let in_range = self.rules.iter().flat_map(|it| &it.1).map(|it| it.slot());
        match (self.player, is_everything) {
            (None, true) => {
                suspects.extend(visible.chain(store.entities.alive.words()).flat_map(slots))
            }
            (None, false) => suspects.extend(changes.slots.iter()),
            (Some(player), true) => {
                let unranged = store
                    .entities
                    .alive
                    .words()
                    .map(|(word, _)| (word, sight.unranged(store, word)));
                suspects.extend(visible.chain(unranged).flat_map(slots).chain(in_range));
                suspects.extend(
                    sight
                        .owned()
                        .iter()
                        .filter(|&slot| sight.owner(slot) == Some(player)),
                );
            }
            (Some(_), false) if changes.is_empty => {}
            (Some(player), false) => {
                suspects.extend_from_slice(&changes.unranged);
                suspects.extend(
                    visible
                        .map(|(word, bits)| (word, bits & changes.slots.word(word)))
                        .flat_map(slots),
                );
                suspects.extend(in_range.filter(|&slot| changes.slots.contains(slot)));
                let start = changes.owned.partition_point(|it| it.0 < player);
                suspects.extend(
                    changes.owned[start..]
                        .iter()
                        .take_while(|it| it.0 == player)
                        .map(|it| it.1),
                );
            }
        }
    }

    /// Adds the slots that have come into its range or left it. Returns whether its bits have changed.
    fn follow_rules(&mut self, world: Reader<'_>, suspects: &mut Vec<u32>) -> bool {
        let Some(player) = self.player else {
            return false;
        };
        self.rules
            .resize(world.0.info.visibility.len(), Default::default());
        let mut has_new_bits = false;
        for (rule, (bits, in_range)) in (0..).zip(&mut self.rules) {
            let (new_bits, new) = world.0.sight.of_player((rule, player));
            has_new_bits |= std::mem::replace(bits, new_bits) != new_bits;
            let mut rest = new.iter().map(|it| it.slot()).peekable();
            for old in in_range.iter().map(|it| it.slot()) {
                while let Some(entered) = rest.next_if(|&slot| slot < old) {
                    suspects.push(entered);
                }
                if rest.next_if_eq(&old).is_none() {
                    suspects.push(old);
                }
            }
            suspects.extend(rest);
            new.clone_into(in_range);
        }
        has_new_bits
    }
}

/// The slots whose entities came or went in a drain, or changed in what the rules ask of them. They are
/// sorted once, so that a viewer need not look at those that are far from it.
#[derive(Default)]
pub(super) struct SightChanges {
    is_everything: bool,
    is_empty: bool,
    slots: BitSet,
    /// Those that are alive, and under no rule by distance.
    unranged: FrameList<u32>,
    /// In order.
    owned: FrameList<(PlayerId, u32)>,
}

impl SightChanges {
    pub(super) fn begin(&mut self, slots: &mut BitSet, is_everything: bool) {
        std::mem::swap(&mut self.slots, slots);
        slots.clear();
        self.is_everything = is_everything;
    }
}

impl ChangeFeed {
    /// Readies a drain for viewers, given the slots whose entities came or went for clients.
    pub fn finish_sight(&mut self, world: Reader<'_>, entities: impl Iterator<Item = u32>) {
        let (changes, sight) = (&mut self.sight, &world.0.sight);
        entities.for_each(|slot| changes.slots.insert(slot));
        changes.is_empty = changes.slots.words().next().is_none();
        changes.unranged.recycle();
        changes.owned.recycle();
        for (word, bits) in changes.slots.words() {
            let slots = |bits| Bits(bits).map(|bit| slot_at(word, bit));
            changes
                .unranged
                .extend(slots(bits & sight.unranged(&world.0.store, word)));
            changes
                .owned
                .extend(slots(bits).filter_map(|slot| Some((sight.owner(slot)?, slot))));
        }
        changes.owned.sort_unstable();
    }
}
