//! The second stage: names to ids.
//!
//! What cannot be resolved is reported once and then left out: a list loses the entry, and a field
//! gets `TypeId::UNKNOWN`. Such a model never leaves `check`.

mod collisions;
mod constants;
mod data;
mod field_types;
mod history;
mod indexes;
mod inputs;
mod prediction;
mod queries;
mod removed;
mod schedules;
mod scope;
mod systems;
mod visibility;

pub(crate) use field_types::FieldType;

use mecs_model::encode::Positions;

use crate::model::{BuiltIn, ComponentId, Id, MessageId, RecordId, Schema};
use crate::parse::{Ast, Decl, ast};
use crate::report::{Draft, Report};
use scope::Scope;

pub(crate) struct Resolver<'a, 's> {
    pub ast: &'a Ast,
    pub report: &'a mut Report<'s>,
    /// The model so far.
    pub schema: Schema,
    positions: Positions,
    scope: Scope<'a>,
    /// An error has left the schema without the `owner` that it names or needs.
    lacks_owner: bool,
}

impl<'a, 's> Resolver<'a, 's> {
    pub fn new(ast: &'a Ast, report: &'a mut Report<'s>) -> Self {
        Self {
            ast,
            scope: Scope::new(ast, report),
            report,
            schema: Schema::default(),
            positions: Positions::default(),
            lacks_owner: false,
        }
    }

    /// Resolves constants and the declarations that have bytes. Returns the type of each field of
    /// each record, for layout.
    pub fn resolve_data(&mut self) -> Vec<Vec<Option<FieldType>>> {
        self.resolve_constants();
        self.resolve_header();
        self.resolve_enums_and_flags();
        // Layout names each `Prefab<A>` after its archetype.
        self.resolve_archetypes();
        self.resolve_records()
    }

    pub fn resolve_world(&mut self) {
        self.resolve_targets();
        self.resolve_queries();
        self.resolve_indexes();
        self.resolve_visibility();
        self.resolve_inputs();
        self.resolve_history();
    }

    pub fn finish(mut self) -> Schema {
        self.check_collisions();
        self.resolve_removed_declarations();
        self.schema
    }

    pub fn record_decl(&self, id: RecordId) -> &'a Decl<ast::Record> {
        &self.ast.records[id.index()]
    }

    fn component_decl(&self, id: ComponentId) -> &'a Decl<ast::Record> {
        self.record_decl(self.schema[id].record)
    }

    /// A message that the engine derives, such as `Input<Controls>`, if the schema has it.
    fn derived(&self, which: BuiltIn, argument: &str) -> Option<MessageId> {
        let (name, messages) = (which.name_for(argument), self.schema.messages.values());
        let found = messages
            .as_slice()
            .binary_search_by(|it| it.name.text.cmp(&name));
        found.ok().map(MessageId::from_index)
    }

    /// Reports a failure, and goes on without the value.
    pub fn or_report<T>(&mut self, result: Result<T, Draft>) -> Option<T> {
        self.report.ok(result)
    }
}
