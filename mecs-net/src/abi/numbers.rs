//! The types that cross the wire, in the order that the C# generator numbers them too.

use super::status::Failure;
use mecs_runtime::delta::Assets;
use mecs_runtime::reflect::{
    AssetId, ComponentId, MessageId, Recipient, SchemaInfo, Storage, TypeId,
};

#[derive(Clone, Copy)]
pub(super) enum Role {
    Component(ComponentId),
    Singleton(ComponentId),
    Asset(AssetId),
    ToServer(MessageId),
    ToClients(MessageId),
    /// A held input that is not replicated, and so cannot be read.
    Input(ComponentId),
}

pub(super) struct Numbers {
    pub(super) info: &'static SchemaInfo<'static>,
    entries: Vec<(Role, TypeId)>,
}

impl Numbers {
    pub(super) fn new(info: &'static SchemaInfo<'static>) -> Self {
        let replicated = info.components().filter(|(_, item)| item.replicate);
        let replicated = replicated.map(|(id, item)| match item.storage {
            Storage::Singleton => (Role::Singleton(id), item.ty),
            _ => (Role::Component(id), item.ty),
        });
        let messages = |to, role: fn(MessageId) -> Role| {
            let going = info.messages().filter(move |(_, item)| item.to == to);
            going.map(move |(id, item)| (role(id), item.ty))
        };
        let inputs =
            (info.components()).filter(|(_, item)| item.input.is_some() && !item.replicate);
        let entries = replicated
            .chain(Assets::kinds(info).map(|id| (Role::Asset(id), info[id].ty)))
            .chain(messages(Recipient::Server, Role::ToServer))
            .chain(messages(Recipient::Clients, Role::ToClients))
            .chain(inputs.map(|(id, item)| (Role::Input(id), item.ty)))
            .collect();
        Self { info, entries }
    }

    pub(super) fn role(&self, number: u32) -> Result<Role, Failure> {
        let entry = self.entries.get(number as usize).map(|&(role, _)| role);
        entry.ok_or_else(|| Failure::invalid(format!("no type has the number {number}")))
    }

    /// The role of a type that the caller takes to have `size` bytes.
    pub(super) fn sized(&self, number: u32, size: usize) -> Result<Role, Failure> {
        let role = self.role(number)?;
        let ty = &self.info[self.entries[number as usize].1];
        match ty.size.max(1) {
            own if own == size => Ok(role),
            own => Err(Failure::invalid(format!(
                "`{}` takes {own} bytes, not {size}",
                ty.name
            ))),
        }
    }

    /// `number` has a role, but not the one that the call needs.
    pub(super) fn is_not(&self, number: u32, wanted: &str) -> Failure {
        let name = self.info[self.entries[number as usize].1].name;
        Failure::invalid(format!("`{name}` is not {wanted}"))
    }
}
