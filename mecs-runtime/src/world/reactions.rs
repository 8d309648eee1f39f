//! `Added` and `Removed`, and the other messages in flight.
//!
//! A reaction is the net effect of everything between the starts of two ticks, so the host's next
//! edit can still cancel one. They therefore stay in their columns' watches, and become messages
//! only for a tick, a hash or a save.
#![allow(unsafe_code)]

use super::RawWorld;
use crate::mail::Queue;
use crate::primitives::Entity;
use crate::reflect::{ComponentId, MessageId, ScheduleId, SchemaInfo};
use crate::storage::{Store, Watch};
use std::borrow::Cow;

/// Adds a watched component's `Added` messages, for a `side` of 0, or its `Removed` ones.
fn add_reactions(
    store: &Store,
    id: ComponentId,
    side: usize,
    is_published: bool,
    queue: &mut Queue,
) {
    let (column, entities) = (store.column(id), &store.entities);
    let Some(watch) = &column.watch else { return };
    // SAFETY: `verify::tables` saw the layouts of both messages, and a watch keeps valid values.
    let mut push = |entity: Entity, value: &[u8]| unsafe { queue.push_reaction(entity, value) };
    match side {
        0 => (watch.added(&column.present, entities, is_published)).for_each(|it| push(it, &[])),
        _ => (watch.removed(&column.present, entities, column.shape.size))
            .for_each(|it| push(it.0, it.1)),
    }
}

fn messages_of(info: &SchemaInfo<'_>, id: ComponentId) -> [MessageId; 2] {
    info[id]
        .reactions
        .expect("only such a component is watched")
}

impl RawWorld {
    /// Makes the reactions wait for the tick as other messages do. All touches have been published.
    pub(super) fn post_reactions(&mut self) {
        for position in 0..self.store.watched.len() {
            let id = self.store.watched[position];
            for (side, message) in messages_of(self.info, id).into_iter().enumerate() {
                let waiting = &mut self.mail.boxes[message.index()].waiting;
                add_reactions(&self.store, id, side, true, waiting);
            }
            let column = &mut self.store.columns[id.index()];
            column
                .watch
                .iter_mut()
                .for_each(|watch| watch.restart(&column.present));
        }
    }

    /// Puts the waiting reactions back in their watches and the past in the history, as after a load.
    pub(crate) fn take_back_messages(&mut self) {
        for ((id, _), mailbox) in self.info.messages().zip(&mut self.mail.boxes) {
            (self.history).read(id, self.store.entities.stamps.len(), &mut mailbox.waiting);
        }
        for &id in &self.store.watched {
            let (column, messages) = (
                &mut self.store.columns[id.index()],
                messages_of(self.info, id),
            );
            let [added, removed] = messages.map(|message| {
                let queue = &self.mail.boxes[message.index()].waiting;
                (0..queue.len()).map(|index| {
                    let (entity, value) = queue.message(index).split_at(size_of::<Entity>());
                    (bytemuck::pod_read_unaligned::<Entity>(entity), value)
                })
            });
            let removed = removed.map(|(entity, value)| (entity, &value[..column.shape.size]));
            // A load's memory limit has room for only one at a time.
            column.watch = None;
            let watch = Watch::of(
                &column.present,
                &self.store.entities,
                added.map(|it| it.0),
                removed,
            );
            column.watch = Some(Box::new(watch));
            messages
                .iter()
                .for_each(|id| self.mail.boxes[id.index()].waiting.clear());
        }
    }

    /// The queues that are state, by message: what waits for the next tick, in the order of
    /// delivery, then what each schedule will receive from its last run. None is empty.
    pub(crate) fn in_flight(&self) -> Vec<(MessageId, Option<ScheduleId>, Cow<'_, Queue>)> {
        let mut waiting: Vec<Queue> = Queue::for_each_message(self.info).collect();
        for &id in &self.store.watched {
            for (side, message) in messages_of(self.info, id).into_iter().enumerate() {
                add_reactions(&self.store, id, side, false, &mut waiting[message.index()]);
            }
        }
        let (mut queues, mut parts) = (Vec::new(), Vec::new());
        for ((id, mailbox), mut waiting) in (0..).map(MessageId).zip(&self.mail.boxes).zip(waiting)
        {
            self.history.write(id, self.tick, &mut waiting);
            mailbox.delivery_order(&mut parts);
            parts
                .drain(..)
                .for_each(|(_, range)| waiting.extend(&mailbox.waiting, range));
            queues.push((id, None, Cow::Owned(waiting)));
            let previous = mailbox.previous.iter();
            queues.extend(
                previous.map(|(schedule, it)| (id, Some(*schedule), Cow::Borrowed(&it.queue))),
            );
        }
        queues.retain(|(.., queue)| !queue.is_empty());
        queues
    }
}
