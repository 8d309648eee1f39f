//! Messages in flight, in a save.
#![allow(unsafe_code)]

use super::budget::Budget;
use super::cursor::Cursor;
use super::frames::{FrameReader, FrameWriter, Put};
use super::migrate::Migrator;
use super::write::put_values;
use super::{LoadError, tag};
use crate::mail::Inbox;
use crate::primitives::{PlayerId, WORD_BITS};
use crate::reflect::{MessageId, Recipient};
use crate::storage::PAGE_SLOTS;
use crate::world::RawWorld;

/// The most messages in one frame.
pub(crate) const BATCH_MAX: usize = 1024;

/// A message's recipient and its links in an inbox.
const MESSAGE_BYTES: usize = 32;
const INBOX_BYTES: usize = 1024;
/// What a history or a watch keeps for each page of slots, with room to grow.
const TABLE_PAGE_BYTES: usize = 512;
/// A history's tracks for one word of slots.
const TRACKS_BYTES: usize = WORD_BITS * size_of::<Vec<u8>>();
/// What a watch adds for each slot once it has a loss, with room to grow.
const LOSS_SLOT_BYTES: usize = 18;

/// Stands for all players, where a recipient is written.
const EVERYONE: u64 = u64::MAX;

pub(super) fn write_messages(writer: &mut FrameWriter, world: &RawWorld) {
    for (id, schedule, queue) in world.in_flight() {
        let message = &world.info[id];
        let size = world.info[message.ty].size;
        for start in (0..queue.len()).step_by(BATCH_MAX) {
            let end = queue.len().min(start + BATCH_MAX);
            writer.frame(tag::MESSAGES, |out| {
                out.put_u32(id.0);
                out.put_u32(schedule.map_or(0, |id| id.0 + 1));
                out.put_size(end - start);
                put_values(
                    out,
                    world.info.types,
                    message.ty,
                    &queue.bytes()[start * size..end * size],
                );
                if schedule.is_none() && message.to == Recipient::Clients {
                    for recipient in &queue.recipients()[start..end] {
                        out.put_u64(recipient.map_or(EVERYONE, |player| player.get().into()));
                    }
                }
            });
        }
    }
}

pub(super) fn read_messages(
    frames: &mut FrameReader<'_>,
    migrator: &mut Migrator<'_>,
    world: &mut RawWorld,
) -> Result<(), LoadError> {
    let (old, new) = (migrator.old, migrator.new);
    let mut last = None;
    for batch in 0_usize.. {
        let Some(mut input) = frames.take(tag::MESSAGES)? else {
            break;
        };
        let index = input.index(old.messages.len())?;
        let schedule = input.optional_index(old.schedules.len())?;
        input.ascend(&mut last, (index, schedule, batch))?;
        let saved = &old.messages[index];
        let (count, values) = read_batch(&mut input, migrator, index)?;
        let is_addressed = schedule.is_none() && saved.to == Recipient::Clients;
        let recipients =
            (0..if is_addressed { count } else { 0 }).map(|_| read_recipient(&mut input));
        let recipients = recipients.collect::<Result<Vec<_>, _>>()?;
        input.finish()?;

        let place = || format!("the message `{}` in flight", saved.name);
        if let Some(gone) = schedule.filter(|&index| migrator.schedules[index].is_none()) {
            migrator.lose_declaration("schedule", old.schedules[gone].name, count, &place)?;
            continue;
        }
        let Some(id) = migrator.message(index, count, &place)? else {
            continue;
        };
        let (mailbox, size) = (&mut world.mail.boxes[id.index()], new[new[id].ty].size);
        let queue = match schedule {
            None => Some(&mut mailbox.waiting),
            Some(schedule) => {
                let schedule = migrator.schedules[schedule];
                // A file's own tables have no systems to say who receives what.
                if let (Some(schedule), true) = (schedule, std::ptr::eq(old, new))
                    && mailbox
                        .previous
                        .last()
                        .is_none_or(|last| last.0 != schedule)
                {
                    migrator.budget.pay(1, INBOX_BYTES)?;
                    mailbox.previous.push((schedule, Inbox::new(size)));
                }
                let mut inboxes = mailbox.previous.iter_mut().rev();
                inboxes
                    .find(|entry| Some(entry.0) == schedule)
                    .map(|entry| &mut entry.1.queue)
            }
        };
        let Some(queue) = queue else {
            let cause = "its schedule no longer has it in a `receives_previous`";
            migrator.lose(new[id].name, cause, count, &place)?;
            continue;
        };
        // A queue doubles as it grows.
        migrator.budget.pay(count, 3 * size + MESSAGE_BYTES)?;
        let values = migrator.convert((saved.ty, new[id].ty), values, count, &|_| place())?;
        // SAFETY: the migrator gives valid values. The message goes where it went, so it has
        // recipients exactly where this queue keeps them.
        unsafe { queue.push_bytes(count, values, &recipients) };
    }
    pay_for_taking_back(world, migrator.budget)?;
    world.take_back_messages();
    Ok(())
}

/// Periods and reactions go from their queues into tables by slot.
fn pay_for_taking_back(world: &RawWorld, budget: &mut Budget) -> Result<(), LoadError> {
    let slots = world.store.entities.stamps.len();
    let waiting = |id: MessageId| &world.mail.boxes[id.index()].waiting;
    for component in world.info.components {
        if let Some(periods) = component.history.map(|it| waiting(it.message)) {
            // The periods themselves fit in what was paid for their queue's growth.
            budget.pay(slots / PAGE_SLOTS, TABLE_PAGE_BYTES)?;
            budget.pay(periods.len().min(slots / WORD_BITS), TRACKS_BYTES)?;
        }
        if let Some(losses) = component.reactions.map(|[_, removed]| waiting(removed)) {
            budget.pay(slots / PAGE_SLOTS, TABLE_PAGE_BYTES)?;
            budget.pay(losses.len().min(1) * slots, LOSS_SLOT_BYTES)?;
            budget.pay(2, losses.bytes().len())?;
        }
    }
    Ok(())
}

/// A count, and as many values of the file's message at `index`.
pub(crate) fn read_batch<'f>(
    input: &mut Cursor<'f>,
    migrator: &Migrator<'_>,
    index: usize,
) -> Result<(usize, &'f [u8]), LoadError> {
    let count = input.size()?;
    input.require(
        (1..=BATCH_MAX).contains(&count),
        "a batch of messages is empty or too long",
    )?;
    let ty = migrator.old[MessageId(index as u32)].ty;
    Ok((count, migrator.read(input, ty, count)?))
}

fn read_recipient(input: &mut Cursor<'_>) -> Result<Option<PlayerId>, LoadError> {
    match input.u64()? {
        EVERYONE => Ok(None),
        number => match u32::try_from(number) {
            Ok(number) => Ok(Some(PlayerId::new(number))),
            Err(_) => Err(input.corrupt("a recipient is not a player")),
        },
    }
}
