//! A schema or content as named facts, so that a mismatch can be told as what differs.

use crate::transport::printable;
use mecs_runtime::delta::Assets;
use mecs_runtime::reflect::{Kind, Recipient, SchemaInfo, Storage, TypeId};
use std::collections::BTreeMap;

/// A mismatch lists this many differences, each cut to this many characters a side.
const DIFFERENCES_MAX: usize = 20;
const TEXT_CHARS_MAX: usize = 200;

#[derive(Default)]
pub(crate) struct Listing(BTreeMap<String, String>);

impl Listing {
    /// Everything that the schema's fingerprint covers, and so nothing that stays on the server.
    pub(crate) fn of_schema(info: &SchemaInfo<'_>) -> Self {
        let mut listing = Self::default();
        listing.add("the tick rate".into(), info.tick_rate.to_string());
        for component in info.components.iter().filter(|c| c.replicate) {
            let role = match (component.storage, component.enableable) {
                (Storage::Singleton, _) => "a replicated singleton",
                (_, true) => "an enableable replicated component",
                (_, false) => "a replicated component",
            };
            listing.add_type(info, component.ty, role);
        }
        for asset in info.assets {
            listing.add_type(info, asset.ty, "an asset");
        }
        for message in info.messages {
            let role = match (message.to, message.reliable) {
                (Recipient::Server, true) => "a reliable message to the server",
                (Recipient::Server, false) => "an unreliable message to the server",
                (Recipient::Clients, true) => "a reliable message to clients",
                (Recipient::Clients, false) => "an unreliable message to clients",
                _ => continue,
            };
            listing.add_type(info, message.ty, role);
        }
        listing
    }

    fn add_type(&mut self, info: &SchemaInfo<'_>, id: TypeId, role: &str) {
        let ty = &info[id];
        let key = format!("`{}`", ty.name);
        let names: Vec<_> = match ty.kind {
            _ if self.0.contains_key(&key) => return,
            Kind::Array { item, .. } | Kind::Opt { item } | Kind::List { item, .. } => {
                return self.add_inner_type(info, item);
            }
            Kind::Enum(members) | Kind::Flags(members) => members.iter().map(|m| m.name).collect(),
            Kind::Struct(fields) => {
                for field in fields {
                    let name = format!("`{}.{}`", ty.name, field.name);
                    self.add(name, format!("`{}`", info[field.type_id].name));
                    self.add_inner_type(info, field.type_id);
                }
                fields.iter().map(|field| field.name).collect()
            }
            _ => return,
        };
        self.add(key, format!("{role} {{{}}}", names.join(", ")));
    }

    fn add_inner_type(&mut self, info: &SchemaInfo<'_>, id: TypeId) {
        let role = match info[id].kind {
            Kind::Enum(_) => "an enum",
            Kind::Flags(_) => "flags",
            _ => "a struct",
        };
        self.add_type(info, id, role);
    }

    /// Each record, with a hash of its value.
    pub(crate) fn of_assets(assets: &Assets) -> Self {
        let mut listing = Self::default();
        for (id, name, bytes) in assets.records() {
            let (asset, name) = (assets.info()[id].name, name.escape_debug());
            let hash = twox_hash::XxHash3_64::oneshot(bytes);
            listing.add(format!("{asset} `{name}`"), format!("value {hash:016x}"));
        }
        listing
    }

    fn add(&mut self, name: String, fact: String) {
        self.0.insert(name, fact);
    }

    /// A line for each fact, with a tab after the name.
    pub(crate) fn to_text(&self) -> String {
        let lines = self
            .0
            .iter()
            .map(|(name, fact)| format!("{name}\t{fact}\n"));
        lines.collect()
    }

    /// What a server's listing has that this one has not, and the reverse, safe to print.
    pub(crate) fn differences(mut self, server_text: &[u8]) -> Vec<String> {
        let server_text = String::from_utf8_lossy(server_text);
        let (mut lines, mut count) = (Vec::new(), 0);
        let mut report = |name: &str, server: Option<&str>, client: Option<&str>| {
            count += 1;
            if count <= DIFFERENCES_MAX {
                let [name, server, client] = [Some(name), server, client].map(|text| {
                    let text = text.unwrap_or("missing").chars().take(TEXT_CHARS_MAX);
                    printable(text.collect::<String>().as_bytes())
                });
                lines.push(format!(
                    "{name} is {server} on the server, and {client} here"
                ));
            }
        };
        for (name, server) in server_text.lines().filter_map(|line| line.split_once('\t')) {
            let client = self.0.remove(name);
            if client.as_deref() != Some(server) {
                report(name, Some(server), client.as_deref());
            }
        }
        for (name, client) in &self.0 {
            report(name, None, Some(client));
        }
        if count > DIFFERENCES_MAX {
            lines.push(format!("and {} more", count - DIFFERENCES_MAX));
        }
        lines
    }
}
