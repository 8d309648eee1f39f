//! The hashes that a schema fixes: its wire fingerprint, and asset ids. Both are FNV-1a.

use crate::model::{Delivery, Member, Recipient, RecordId, Schema, TypeKind};

/// Equal for two schemas whose clients and servers can talk to each other.
pub(crate) fn of_wire(schema: &Schema) -> u64 {
    let types = type_hashes(schema);
    let mut hash = Hash::new().number(schema.tick_rate);
    let mut add = |kind: &str, record: RecordId, detail: u64| {
        hash = hash
            .text(kind)
            .number(types[schema[record].ty.index()])
            .number(detail);
    };
    for component in schema
        .components
        .values()
        .filter(|component| component.replicate)
    {
        add("component", component.record, component.enableable.into());
    }
    for singleton in schema
        .singletons
        .values()
        .filter(|singleton| singleton.replicate)
    {
        add("singleton", singleton.record, 0);
    }
    for asset in schema.assets.values() {
        add("asset", asset.record, 0);
    }
    for message in schema.messages.values() {
        let is_reliable = message.delivery == Delivery::Reliable;
        match message.to {
            Recipient::Server => add("input", message.record, is_reliable.into()),
            Recipient::Clients => add("event", message.record, is_reliable.into()),
            Recipient::Systems => {}
        }
    }
    hash.0
}

/// A hash of each type's name and layout, with those of the types inside it.
fn type_hashes(schema: &Schema) -> Vec<u64> {
    let mut hashes: Vec<u64> = Vec::new();
    for ty in schema.types.values() {
        let hash = Hash::new().text(&ty.name).number(ty.size);
        let members = |kind, members: &[Member]| {
            members
                .iter()
                .fold(hash.text(kind), |hash, member| hash.text(&member.name.text))
        };
        let hash = match ty.kind {
            TypeKind::Scalar(_) | TypeKind::Asset(_) | TypeKind::Prefab(_) | TypeKind::Str(_) => {
                hash
            }
            TypeKind::Enum(id) => members("enum", &schema[id].variants),
            TypeKind::Flags(id) => members("flags", &schema[id].flags),
            TypeKind::Record(id) => schema[id].fields.iter().fold(hash, |hash, field| {
                hash.text(&field.name.text)
                    .number(field.offset)
                    .number(hashes[field.ty.index()])
            }),
            TypeKind::Array(item, _) | TypeKind::Opt(item) | TypeKind::List(item, _) => {
                hash.number(hashes[item.index()])
            }
        };
        hashes.push(hash.0);
    }
    hashes
}

/// The id of the asset record with this name. It is never 0, which means none.
pub(crate) fn asset_id(name: &str) -> u32 {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    name.bytes().fold(0x811c_9dc5, mix).max(1)
}

#[derive(Clone, Copy)]
struct Hash(u64);

impl Hash {
    fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    fn text(self, text: &str) -> Self {
        self.number(text.len() as u64).bytes(text.as_bytes())
    }

    fn number(self, number: impl Into<u64>) -> Self {
        self.bytes(&number.into().to_le_bytes())
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Self(bytes.iter().fold(self.0, mix))
    }
}
