//! Gives a running world new content.
#![allow(unsafe_code)]

use super::{RawWorld, World};
use crate::content::{Content, Records, SingletonValues, fields_of};
use crate::content::{Leftovers, Place, Replace, Rewriter};
use crate::declared::Schema;
use crate::mail::Queue;
use crate::primitives::{id_of, word_and_bit};
use crate::reflect::{ComponentId, Kind, MessageInfo, Storage, TypeId, Types};
use std::sync::Arc;

/// Content.
impl<S: Schema> World<S> {
    /// Replaces the content between ticks, and wakes the systems that can see a difference.
    ///
    /// A singleton's field is written only if the previous content did not give it, or gave it
    /// another value, so a reload keeps what the match has changed.
    ///
    /// No id in the world is left dangling. It follows a `renamed_from`, and becomes none if its
    /// name is listed as removed. If the new content lacks it otherwise, the world keeps the old
    /// record or prefab beside the new ones.
    pub fn set_content(&mut self, content: Content<S>) {
        let (world, new) = (&mut self.raw, content.records);
        if Arc::ptr_eq(&new, &world.content) || new.keeps_ids_of(&world.content) {
            return world.set_content(new);
        }
        // Clients and views get messages that are no longer state, so these keep nothing alive.
        let mut renamed = |target, id, _: Place<'_>| new.present_id(target, id).unwrap_or(id);
        world.rewrite_sent(&mut Rewriter::new(world.info, &mut renamed));
        if !world.has_stale_ids(&new) {
            return world.set_content(new);
        }
        let old = world.content.clone();
        let mut leftovers = Leftovers::new(world.info, &old, &new);
        world.follow_renames(&new, &mut |target, id, _| leftovers.keep(target, id));
        if let Some(content) = leftovers.into_content() {
            world.replace_content(&Arc::new(content));
        }
    }
}

impl RawWorld {
    /// Sets the content, and gives every id in the world its present value. `missing` answers for
    /// those that the content knows nothing of.
    pub(crate) fn follow_renames(&mut self, content: &Arc<Records>, missing: Replace<'_>) {
        // A recording plays content back without following it, so it needs a keyframe.
        self.report_jump();
        // A singleton's field that names the same thing as before has not been given another value.
        let mut renamed = |target, id, _: Place<'_>| content.present_id(target, id).unwrap_or(id);
        self.content = Arc::new(Rewriter::new(self.info, &mut renamed).singletons(&self.content));
        self.replace_content(content);

        let mut replace = |target, id, place: Place<'_>| {
            (content.present_id(target, id)).unwrap_or_else(|| missing(target, id, place))
        };
        self.rewrite_state(&mut Rewriter::new(self.info, &mut replace));
    }

    /// Whether the world holds an id that `content` renames, or that only the present content has.
    fn has_stale_ids(&mut self, content: &Records) -> bool {
        let (old, mut is_stale) = (self.content.clone(), false);
        let mut look = |target, id, _: Place<'_>| {
            let present = content.present_id(target, id);
            is_stale |= present.map_or(old.name(target, id).is_some(), |present| present != id);
            id
        };
        let mut rewriter = Rewriter::new(self.info, &mut look);
        rewriter.singletons(&old);
        self.rewrite_state(&mut rewriter);
        is_stale
    }

    fn rewrite_state(&mut self, rewriter: &mut Rewriter<'_>) {
        self.rewrite_columns(rewriter);
        // A `Removed` holds a value too, and so does the history.
        self.publish_edits();
        self.post_reactions();
        for ((id, _), mailbox) in self.info.messages().zip(&mut self.mail.boxes) {
            self.history.write(id, self.tick, &mut mailbox.waiting);
        }
        for (message, mailbox) in self.info.messages.iter().zip(&mut self.mail.boxes) {
            let previous = mailbox.previous.iter_mut().map(|it| &mut it.1.queue);
            (previous.chain([&mut mailbox.waiting]))
                .for_each(|it| rewrite_queue(rewriter, message, it));
        }
        self.take_back_messages();
    }

    fn rewrite_sent(&mut self, rewriter: &mut Rewriter<'_>) {
        for ((id, message), mailbox) in self.info.messages().zip(&mut self.mail.boxes) {
            let queues = self.feeds.backlogs(id).chain([&mut mailbox.sent]);
            queues.for_each(|queue| rewrite_queue(rewriter, message, queue));
        }
    }

    fn rewrite_columns(&mut self, rewriter: &mut Rewriter<'_>) {
        let (info, mut value) = (self.info, Vec::new());
        let components = info.components();
        for (id, component) in components.filter(|(_, it)| info.types.has_references(it.ty)) {
            let column = self.store.column(id);
            for slot in column.present.iter() {
                let place = || match component.storage {
                    Storage::Singleton => format!("the singleton `{}`", component.name),
                    _ => format!("`{}` of {}", component.name, self.store.entities.at(slot)),
                };
                column
                    .bytes(slot)
                    .unwrap_or_default()
                    .clone_into(&mut value);
                if rewriter.bytes(component.ty, &mut value, &place) {
                    let (word, bit) = word_and_bit(slot);
                    self.journal.record_word(id, column, word, bit);
                    // SAFETY: the slot is present, `&mut self` excludes every other reference,
                    // and the bytes are a valid value of the column's type.
                    unsafe {
                        (column.value(column.shape, slot)).copy_from(value.as_ptr(), value.len())
                    };
                }
            }
        }
    }

    /// Also writes singleton values, but follows no renames: a replay or a replica is told what
    /// became of its ids. Restoring a world assigns `content` instead.
    pub(crate) fn set_content(&mut self, content: Arc<Records>) {
        if !Arc::ptr_eq(&content, &self.content) {
            self.publish_edits();
            self.notify_listener(|listener, world| listener.before_content(world, &content));
            self.replace_content(&content);
            // The singletons that were written follow from the content, so they are no edit.
            self.journal.settle(&mut self.store);
            self.publish();
        }
    }

    fn replace_content(&mut self, content: &Arc<Records>) {
        self.begin_edit();
        let old = std::mem::replace(&mut self.content, content.clone());
        for (asset, _) in self.info.assets() {
            if content.differ_in(&old, asset) {
                self.scheduler.wake_readers(self.info, asset);
            }
        }
        // A call that finds its prefab spawns, so it is awake anyway. Only a miss can be asleep.
        for (name, prefab) in content.prefabs() {
            if old.prefab(prefab.archetype(), id_of(name)).is_none() {
                self.scheduler.wake_spawners(self.info, prefab.archetype());
            }
        }
        for (id, new) in content.singletons() {
            if old.singleton(id) != Some(new) {
                self.write_singleton(id, old.singleton(id), new);
            }
        }
    }

    fn write_singleton(
        &mut self,
        id: ComponentId,
        old: Option<&SingletonValues>,
        new: &SingletonValues,
    ) {
        let column = self.store.column(id);
        self.journal.record_word(id, column, 0, 1);
        // SAFETY: a singleton's slot 0 is present, and `&mut self` excludes every other reference.
        // Only whole fields of a valid value of the same type are copied in.
        let live = unsafe {
            std::slice::from_raw_parts_mut(column.value(column.shape, 0), column.shape.size)
        };
        for (position, field) in fields_of(self.info, id).iter().enumerate() {
            if new.given[position] {
                let old = old.filter(|old| old.given[position]);
                let change = Change {
                    types: self.info.types,
                    old: old.map(|old| old.value.bytes()),
                    new: new.value.bytes(),
                };
                change.write(field.type_id, field.offset, live);
            }
        }
    }
}

fn rewrite_queue(rewriter: &mut Rewriter<'_>, message: &MessageInfo<'_>, queue: &mut Queue) {
    let place = || format!("the message `{}` in flight", message.name);
    let mut values = queue.bytes().to_vec();
    if rewriter.bytes(message.ty, &mut values, &place) {
        // SAFETY: these are the queue's own messages, and they are still valid.
        unsafe { queue.bytes_mut().copy_from_slice(&values) };
    }
}

/// A singleton in the previous content and in the new one.
struct Change<'a> {
    types: Types<'a>,
    old: Option<&'a [u8]>,
    new: &'a [u8],
}

impl Change<'_> {
    /// Writes the field at `offset` where it differs, going into structs field by field.
    fn write(&self, ty: TypeId, offset: usize, live: &mut [u8]) {
        let info = self.types.get(ty);
        let range = offset..offset + info.size;
        let new = &self.new[range.clone()];
        match (self.old, info.kind) {
            (Some(_), Kind::Struct(fields)) => {
                for field in fields {
                    self.write(field.type_id, offset + field.offset, live);
                }
            }
            // All NaNs are alike here as in the hash, so that equal hashes behave alike.
            (Some(old), _) if self.is_same(ty, &old[range.clone()], new) => {}
            _ => live[range].copy_from_slice(new),
        }
    }

    fn is_same(&self, ty: TypeId, old: &[u8], new: &[u8]) -> bool {
        old == new
            || self.types.has_floats(ty) && self.types.first_difference(ty, old, new).is_none()
    }
}
