//! Gathers the messages of traced runs, each with its sender.

use crate::text::Printer;
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::probe::{Cause, Moment};
use mecs_runtime::reflect::{
    MessageId, MessageInfo, Recipient, Scalar, ScheduleId, SchemaInfo, SystemId, ValueRef, unsigned,
};
use serde_json::{Value, json};
use std::collections::HashMap;

const HOST: &str = "the host";

pub(super) struct Mail {
    info: &'static SchemaInfo<'static>,
    schedule: ScheduleId,
    /// Of the running schedule, in the order sent.
    pub(super) current: Vec<Message>,
    /// Of each schedule's last run.
    previous: HashMap<ScheduleId, Vec<Message>>,
    /// By message id: how many `current` has.
    counts: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Message {
    pub(super) id: MessageId,
    /// Without one, it waited for the tick.
    sender: Option<SystemId>,
    recipient: Option<PlayerId>,
    bytes: Vec<u8>,
}

impl Mail {
    pub(super) fn new(info: &'static SchemaInfo<'static>) -> Self {
        Self {
            info,
            schedule: ScheduleId::TICK,
            current: Vec::new(),
            previous: HashMap::new(),
            counts: vec![0; info.messages.len()],
        }
    }

    pub(super) fn observe(&mut self, moment: Moment<'_>) {
        let sender = match moment.cause {
            Cause::Start(schedule) => {
                self.schedule = schedule;
                self.counts.fill(0);
                None
            }
            Cause::System(id, turn) if turn.calls > 0 => Some(id),
            Cause::Commands => {
                self.previous
                    .insert(self.schedule, std::mem::take(&mut self.current));
                return;
            }
            _ => return,
        };
        for ((id, _), count) in self.info.messages().zip(&mut self.counts) {
            let known = std::mem::replace(count, moment.mail(id).len());
            self.current.extend(
                moment
                    .mail(id)
                    .skip(known)
                    .map(|(value, recipient)| Message {
                        id,
                        sender,
                        recipient,
                        bytes: value.bytes().into(),
                    }),
            );
        }
    }

    /// What a system of the running schedule receives.
    pub(super) fn received(&self, id: SystemId) -> impl Iterator<Item = &Message> {
        let (system, previous) = (&self.info[id], self.previous.get(&self.schedule));
        let previous = previous.into_iter().flatten();
        let current = self
            .current
            .iter()
            .filter(|it| system.receives.contains(&it.id));
        current.chain(previous.filter(|it| system.receives_previous.contains(&it.id)))
    }
}

impl Message {
    pub(super) fn value<'a>(&'a self, info: &SchemaInfo<'a>) -> ValueRef<'a> {
        ValueRef::trusted(info.types, info[self.id].ty, &self.bytes)
    }

    /// The entity that it is addressed to.
    pub(super) fn target(&self, info: &SchemaInfo<'_>) -> Option<Entity> {
        let handle = &self.bytes[info[self.id].target_offset? as usize..][..size_of::<Entity>()];
        Some(Entity::from_bits(unsigned(handle)))
    }

    pub(super) fn describe(&self, info: &SchemaInfo<'_>, printer: Printer<'_>) -> Value {
        let message = &info[self.id];
        let receivers = info
            .systems
            .iter()
            .filter(|it| it.receives.contains(&self.id) || it.receives_previous.contains(&self.id));
        let mut answer = describe(message, self.value(info), printer);
        answer["receivers"] = receivers.map(|it| it.name).collect();
        answer["clients"] = match (message.to, self.recipient) {
            (_, Some(player)) => json!(format!("player {}", player.get())),
            (Recipient::Clients, None) => json!("clients"),
            _ => Value::Null,
        };
        if let Some(id) = self.sender {
            (answer["from"], answer["system"]) = (info[id].name.into(), info[id].name.into());
        } else if answer["from"] == HOST && info.schedules.len() > 2 {
            answer["from"] = "the host, or a named schedule".into();
        }
        answer
    }
}

/// A message that waited for its tick.
pub(super) fn describe(
    message: &MessageInfo<'_>,
    value: ValueRef<'_>,
    printer: Printer<'_>,
) -> Value {
    let from = match value.field("player").and_then(|it| it.scalar()) {
        Some(Scalar::PlayerId(player)) if message.to == Recipient::Server || message.is_held() => {
            format!("player {}", player.get())
        }
        _ if message.is_built_in() => "the engine".into(),
        _ => HOST.into(),
    };
    json!({ "name": message.name, "from": from, "fields": printer.cells(value) })
}
