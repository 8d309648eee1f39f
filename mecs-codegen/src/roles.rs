//! What a client in another language may do with each record, and the record's number in the C ABI.

use std::collections::HashMap;

use crate::model::{BuiltIn, Recipient, Record, RecordId, RecordKind, Schema};

/// Whether a client has a type for it.
pub(crate) fn is_for_clients(schema: &Schema, record: &Record) -> bool {
    match record.kind {
        _ if record.name.is_internal() => false,
        RecordKind::Resource(_) => false,
        RecordKind::Asset(id) => schema[id].replicate,
        RecordKind::Message(id) => !schema[id].built_in.is_some_and(BuiltIn::is_reaction),
        _ => true,
    }
}

/// The roles and the number of each record that crosses the wire. Numbers count only such records,
/// so schemas with one fingerprint agree on them.
pub(crate) fn roles(schema: &Schema) -> HashMap<RecordId, (Vec<&'static str>, usize)> {
    let components = schema.components.values().filter(|item| item.replicate);
    let singletons = schema.singletons.values().filter(|item| item.replicate);
    let assets = schema.assets.values().filter(|item| item.replicate);
    let messages = |to| schema.messages.values().filter(move |item| item.to == to);
    let inputs = schema
        .components
        .values()
        .filter(|item| item.input.is_some());
    let records = (components.map(|item| (item.record, "Component")))
        .chain(singletons.map(|item| (item.record, "Singleton")))
        .chain(assets.map(|item| (item.record, "Asset")))
        .chain(messages(Recipient::Server).map(|item| (item.record, "ToServer")))
        .chain(messages(Recipient::Clients).map(|item| (item.record, "ToClients")))
        .chain(inputs.map(|item| (item.record, "Input")));
    let mut roles = HashMap::new();
    for (record, role) in records {
        // An input that is replicated has its number already.
        let unnumbered = (Vec::new(), roles.len());
        roles.entry(record).or_insert(unnumbered).0.push(role);
    }
    roles
}
