//! The part of a schema that a server and its clients must agree on, as a hash and as a listing.

use std::collections::{BTreeMap, HashMap};

use crate::reflect::{Kind, Recipient, SchemaInfo, Storage, TypeId, Types, VariantInfo};

/// A declaration that crosses the network.
struct Declaration {
    ty: TypeId,
    /// How the fingerprint names its kind, and the one setting of that kind which counts.
    tag: (&'static str, bool),
    /// The same in words.
    role: &'static str,
}

fn declarations(info: &SchemaInfo<'_>) -> impl Iterator<Item = Declaration> {
    let replicated = info.components.iter().filter(|it| it.replicate);
    let components = replicated.map(|it| match (it.storage, it.enableable) {
        (Storage::Singleton, _) => (it.ty, ("singleton", false), "a replicated singleton"),
        (_, true) if it.owner_only => (
            it.ty,
            ("owned", true),
            "an enableable component for its owner",
        ),
        (_, false) if it.owner_only => (it.ty, ("owned", false), "a component for its owner"),
        (_, true) => (
            it.ty,
            ("component", true),
            "an enableable replicated component",
        ),
        (_, false) => (it.ty, ("component", false), "a replicated component"),
    });
    let inputs = (info.components.iter().filter(|it| it.input.is_some()))
        .map(|it| (it.ty, ("held", false), "a held input"));
    let assets = (info.assets.iter().filter(|it| it.replicate))
        .map(|it| (it.ty, ("asset", false), "an asset"));
    let messages = info.messages.iter().filter_map(|it| {
        let (kind, role) = match (it.to, it.reliable) {
            (Recipient::Server, true) => ("input", "a reliable message to the server"),
            (Recipient::Server, false) => ("input", "an unreliable message to the server"),
            (Recipient::Clients, true) => ("event", "a reliable message to clients"),
            (Recipient::Clients, false) => ("event", "an unreliable message to clients"),
            (Recipient::Systems, _) => return None,
        };
        Some((it.ty, (kind, it.reliable), role))
    });
    let all = components.chain(inputs).chain(assets).chain(messages);
    all.map(|(ty, tag, role)| Declaration { ty, tag, role })
}

/// By type id: whether values of the type cross the network.
pub fn types_on_wire(info: &SchemaInfo<'_>) -> Vec<bool> {
    info.types.within(declarations(info).map(|it| it.ty))
}

/// Equal for two schemas whose clients and servers can talk to each other.
pub fn fingerprint(info: &SchemaInfo<'_>) -> u64 {
    let types = type_hashes(info.types);
    let start = Fnv::new().number(info.tick_rate.into());
    let hash = declarations(info).fold(start, |hash, it| {
        let hash = hash.text(it.tag.0).number(types[it.ty.index()]);
        hash.number(it.tag.1.into())
    });
    features(info).fold(hash, |hash, (tag, _)| hash.text(tag)).0
}

/// What changes the format once any declaration uses it: its tag, and its name in words.
fn features(info: &SchemaInfo<'_>) -> impl Iterator<Item = (&'static str, &'static str)> {
    let secrets = info
        .has_secrets()
        .then_some(("secrets", "hidden information"));
    // Clients then say what they were looking at.
    let history = info.viewpoint.map(|_| ("history", "`history`"));
    secrets.into_iter().chain(history)
}

/// A hash of each type's name and layout, with those of the types inside it.
fn type_hashes(types: Types<'_>) -> Vec<u64> {
    let mut hashes: Vec<u64> = Vec::new();
    for (_, ty) in types.iter() {
        let hash = Fnv::new().text(ty.name).number(ty.size as u64);
        let members = |kind, members: &[VariantInfo<'_>]| {
            (members.iter()).fold(hash.text(kind), |hash, member| hash.text(member.name))
        };
        let hash = match (ty.kind, ty.items()) {
            (Kind::Enum(variants), _) => members("enum", variants),
            (Kind::OneOf(variants), _) => (variants.iter())
                .fold(members("one of", variants), |hash, it| {
                    hash.number(it.payload.map_or(0, |payload| hashes[payload.index()]))
                }),
            (Kind::Flags(flags), _) => members("flags", flags),
            (_, Some(items)) => hash.number(hashes[items.item.index()]),
            _ => ty.fields().iter().fold(hash, |hash, field| {
                let hash = hash.text(field.name).number(field.offset as u64);
                hash.number(hashes[field.type_id.index()])
            }),
        };
        hashes.push(hash.0);
    }
    hashes
}

/// What the fingerprint covers as named facts, so that a mismatch can be told as what differs.
pub fn listing(info: &SchemaInfo<'_>) -> BTreeMap<String, String> {
    // A held input may be replicated too.
    let mut roles = HashMap::<_, Vec<_>>::new();
    declarations(info).for_each(|it| roles.entry(it.ty).or_default().push(it.role));
    let mut facts = BTreeMap::from([("the tick rate".to_owned(), info.tick_rate.to_string())]);
    facts.extend(features(info).map(|(_, name)| (name.into(), "in use".into())));
    let is_on_wire = types_on_wire(info);
    for (id, ty) in info.types.iter().filter(|(id, _)| is_on_wire[id.index()]) {
        let role = match ty.kind {
            Kind::Enum(_) | Kind::OneOf(_) => "an enum",
            Kind::Flags(_) => "flags",
            Kind::Struct(_) => &roles
                .get(&id)
                .map_or("a struct".into(), |it| it.join(" and ")),
            _ => continue,
        };
        let names: Vec<_> = ty.members().map(|member| member.name).collect();
        let fact = format!("{role} {{{}}}", names.join(", "));
        facts.insert(format!("`{}`", ty.name), fact);
        facts.extend(ty.fields().iter().map(|field| {
            let name = format!("`{}.{}`", ty.name, field.name);
            (name, format!("`{}`", info[field.type_id].name))
        }));
    }
    facts
}

/// The 64-bit FNV-1a hash.
#[derive(Clone, Copy)]
struct Fnv(u64);

impl Fnv {
    fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    fn text(self, text: &str) -> Self {
        self.number(text.len() as u64).bytes(text.as_bytes())
    }

    fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Self(bytes.iter().fold(self.0, mix))
    }
}
