//! What a predicted system may use: only what its player's client has.

use std::collections::HashSet;

use super::Resolver;
use crate::diagnostic::Severity;
use crate::model::{BuiltIn, ComponentId, Name, QueryId, RecordId, RecordKind, Schema, System};
use crate::parse::{Decl, ast};
use crate::report::Draft;
use crate::source::{Span, Text};

const TO_OWNER: &str = "\"owner\"";
const TO_ALL: &str = "true";

/// A declaration in one of a system's keys, or behind a query or an index that is.
struct Use<'a> {
    record: RecordId,
    /// The key's entries, and the one that leads to the declaration.
    list: &'a [Text],
    entry: &'a Name,
    verb: &'static str,
    /// The query that names it.
    query: Option<QueryId>,
    /// The `replicate` to advise: `true` where the key is a search among all entities.
    replicate: &'static str,
}

impl Resolver<'_, '_> {
    pub(super) fn check_prediction(&mut self, decl: &Decl<ast::System>, system: &System) {
        if !decl
            .body
            .predict
            .is_some_and(|key| self.can_be_predicted(decl, key))
        {
            return;
        }
        let each = system.each.as_ref().zip(decl.body.each.as_ref());
        if let Some(((each, name), owner)) = each.zip(self.schema.owner.as_ref()) {
            let message = format!(
                "{} is predicted, but {name} matches no entity that a player owns",
                decl.name
            );
            let draft =
                Draft::error(message).at(name.span, "a client runs it on its player's entities");
            self.refuse_without(each.query, owner.component, draft);
        }
        self.refuse_reactions(decl, system);
        self.require_on_client(decl, system);
    }

    fn can_be_predicted(&mut self, decl: &Decl<ast::System>, key: Span) -> bool {
        let (name, body) = (&decl.name, &decl.body);
        let schedule = body.schedule.as_ref().filter(|it| it.text != "tick");
        let draft = match schedule {
            // A slip in the schedule's name has its own error.
            Some(schedule) if crate::names::check_schedule(schedule).is_ok() => Draft::error(
                format!("{name} is predicted, but is not in the tick schedule"),
            )
            .at(schedule.span, "a client never runs this")
            .at(key, "")
            .help("remove `schedule`, or `predict`"),
            _ if body.each.is_some() || decl.key_errors.may_be_misspelt("each") => return true,
            _ => Draft::error(format!("{name} is predicted, but has no `each`"))
                .at(
                    key,
                    "a client runs it on its player's entities, one at a time",
                )
                .help("name the query of those entities in `each`, or remove `predict`"),
        };
        self.report.add(draft);
        false
    }

    fn refuse_reactions(&mut self, decl: &Decl<ast::System>, system: &System) {
        let lists = [
            (&system.receives, &decl.body.receives),
            (&system.receives_previous, &decl.body.receives_previous),
        ];
        for (ids, list) in lists {
            let messages = ids.iter().map(|&id| &self.schema[id]);
            for message in messages.filter(|it| it.built_in.is_some_and(BuiltIn::is_reaction)) {
                self.report.add(
                    lacks(&decl.name, &message.name)
                        .at(decl.span_in(list, &message.name.text), "reactions stay on the server")
                        .help("receive it in a system that is not predicted, and have that send this one a message"),
                );
            }
        }
    }

    /// Reports each declaration that stays on the server, at its first use.
    fn require_on_client(&mut self, decl: &Decl<ast::System>, system: &System) {
        let (mut reported, ast) = (HashSet::new(), self.ast);
        for it in uses(&self.schema, &decl.body, system) {
            let Some(help) = self
                .way_to_client(&it)
                .filter(|_| reported.insert(it.record))
            else {
                continue;
            };
            let (name, declared) = (&self.schema[it.record].name, self.record_decl(it.record));
            self.report.add_with(Severity::Error, || {
                let label = match it.entry == name {
                    true => format!("{} here", it.verb),
                    false => format!("{} through this", it.verb),
                };
                let mut draft =
                    lacks(&decl.name, name).at(decl.span_in(it.list, &it.entry.text), label);
                if let Some(term) = it
                    .query
                    .and_then(|id| ast.queries[id.index()].body.term(&name.text))
                {
                    draft = draft.at(term.span, "");
                }
                draft
                    .at(declared.name.span, "stays on the server")
                    .help(help)
            });
        }
    }

    /// What would give a declaration to the owner's client, if that lacks it.
    fn way_to_client(
        &self,
        &Use {
            record, replicate, ..
        }: &Use<'_>,
    ) -> Option<String> {
        let (schema, decl) = (&self.schema, self.record_decl(record));
        let (name, is_misspelt) = (&decl.name, |key| decl.key_errors.may_be_misspelt(key));
        match schema[record].kind {
            RecordKind::Resource(_) => Some(format!(
                "move what it needs of {name} to a replicated singleton or component"
            )),
            _ if is_misspelt("replicate") => None,
            RecordKind::Component(id) => {
                let is_input = decl.body.kind.input().is_some() || is_misspelt("input");
                (!is_input && !self.may_be_replicated(id)).then(|| match decl.body.kind {
                    ast::RecordKind::Component {
                        replicate: Some(_), ..
                    } => format!("change `replicate` of {name} to `{replicate}`"),
                    _ => format!("add `replicate = {replicate}` to {name}"),
                })
            }
            RecordKind::Singleton(id) if !schema[id].replicate => {
                Some(format!("write `replicate = true` in {name}"))
            }
            RecordKind::Asset(id) if !schema[id].replicate => {
                Some(format!("remove `replicate = false` from {name}"))
            }
            _ => None,
        }
    }
}

fn lacks(system: &Text, name: &Name) -> Draft {
    Draft::error(format!(
        "{system} is predicted, but its client does not have `{name}`"
    ))
}

/// All that a system's keys lead to, with its own entries first.
fn uses<'a>(schema: &'a Schema, body: &'a ast::System, system: &System) -> Vec<Use<'a>> {
    let mut found = Vec::new();
    macro_rules! add {
        ($list:ident, $verb:literal: $($ids:expr),*) => {$(
            found.extend($ids.iter().map(|&id| Use {
                record: schema[id].record,
                list: &body.$list,
                entry: &schema[id].name,
                verb: $verb,
                query: None,
                replicate: TO_OWNER,
            }));
        )*};
    }
    add!(writes, "written": system.writes_components);
    add!(reads, "read": system.reads.components, system.reads.singletons, system.reads.assets);
    add!(reads_previous, "read": system.previous_components, system.previous_singletons);

    let mut through =
        |list, entry, component: Option<ComponentId>, query: Option<QueryId>, replicate| {
            let terms = query.into_iter().flat_map(|id| schema[id].named());
            found.extend(component.into_iter().chain(terms).map(|id| Use {
                record: schema[id].record,
                list,
                entry,
                verb: "needed",
                query,
                replicate,
            }));
        };
    if let Some(each) = &system.each {
        through(
            body.each.as_slice(),
            &schema[each.query].name,
            None,
            Some(each.query),
            TO_OWNER,
        );
    }
    let queries = system
        .queries
        .iter()
        .map(|it| (&body.queries[..], it.query));
    let required = system.requires.iter().map(|&id| (&body.requires[..], id));
    for (list, id) in queries.chain(required) {
        through(list, &schema[id].name, None, Some(id), TO_ALL);
    }
    for index in system.reads.indexes.iter().map(|&id| &schema[id]) {
        through(
            &body.reads,
            &index.name,
            Some(index.component),
            index.query,
            TO_ALL,
        );
    }
    found
}
