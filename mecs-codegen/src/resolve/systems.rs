//! Systems' keys.

use mecs_model::sort::sort_by;
use std::collections::HashMap;

use super::Resolver;
use super::scope::{ARCHETYPE, COMPONENT, MESSAGE, QUERY, Symbol, Wanted};
use crate::diagnostic::Severity;
use crate::limits;
use crate::model::{
    ComponentId, Id, MessageId, Name, QueryId, Reads, Recipient, ScheduleId, Singleton, System,
    SystemId, SystemQuery,
};
use crate::parse::built_in::split_reaction;
use crate::parse::{Decl, ast};
use crate::report::Draft;
use crate::source::Text;

const READABLE: Wanted<Symbol> = Wanted {
    advice: |symbol| match symbol {
        Symbol::Message(_) => Some("list a message in `receives`"),
        Symbol::Query(_) => Some("list a query in `queries`"),
        _ => None,
    },
    ..Wanted::new(
        "a component, singleton, resource, asset or index",
        |symbol| {
            use Symbol::{Asset, Component, Index, Resource, Singleton};
            matches!(
                symbol,
                Component(_) | Singleton(_) | Resource(_) | Asset(_) | Index(_)
            )
            .then_some(symbol)
        },
    )
};

const CHANGEABLE: Wanted<Symbol> = Wanted {
    advice: |symbol| match symbol {
        Symbol::Message(_) => Some("messages go in `sends`, `receives` or `receives_previous`"),
        Symbol::Asset(_) => Some("no system changes an asset: list it in `reads`"),
        Symbol::Index(_) => Some("list the index in `reads`, and its component here"),
        Symbol::Archetype(_) => Some("list an archetype in `spawns`"),
        _ => None,
    },
    ..Wanted::new("a component, singleton or resource", |symbol| {
        matches!(
            symbol,
            Symbol::Component(_) | Symbol::Singleton(_) | Symbol::Resource(_)
        )
        .then_some(symbol)
    })
};

impl Resolver<'_, '_> {
    pub fn resolve_systems(&mut self) {
        let schedules = self.resolve_schedules();
        for (index, decl) in self.ast.systems.iter().enumerate() {
            let named = decl
                .body
                .schedule
                .as_ref()
                .and_then(|name| schedules.get(&name.text));
            let system = self.system(decl, named.copied().unwrap_or(ScheduleId::TICK));
            self.check_prediction(decl, &system);
            let id = SystemId::from_index(index);
            for &message in &system.sends {
                self.schema.messages[message].senders.push(id);
            }
            for &message in system.receives.iter().chain(&system.receives_previous) {
                self.schema.messages[message].receivers.push(id);
            }
            self.schema.systems.push(system);
        }
    }

    fn system(&mut self, decl: &Decl<ast::System>, schedule: ScheduleId) -> System {
        // An overlong name has been reported, and is not copied into every row's.
        let name = decl
            .name
            .text
            .get(..limits::NAME_LENGTH)
            .unwrap_or(&decl.name.text);
        let body = &decl.body;
        let mut exclude = |lists| {
            self.check_exclusive(
                &decl.name,
                lists,
                "keep one: a system sees this run's or the last one's, not both",
            )
        };
        let previous = ("reads_previous", &body.reads_previous[..]);
        exclude([("reads", &body.reads), previous]);
        exclude([
            ("receives", &body.receives),
            ("receives_previous", &body.receives_previous),
        ]);
        if body.each.is_none() && !decl.key_errors.is_invalid("each") {
            exclude([("writes", &body.writes), previous]);
        }

        let mut reads = self.by_kind(&body.reads, &READABLE);
        let mut previous = self.by_kind(&body.reads_previous, &CHANGEABLE);
        let mut writes = self.by_kind(&body.writes, &CHANGEABLE);
        (writes.components).retain(|&id| self.may_write(decl, id));
        if let Some(each) = &body.each {
            for singleton in std::mem::take(&mut writes.singletons) {
                let singleton = &self.schema[singleton];
                self.report
                    .add_with(Severity::Error, || singleton_in_each(decl, each, singleton));
            }
        }
        // An `each` system that reads what it writes sees the old values anyway.
        let is_written = |id: &mut ComponentId| writes.components.binary_search(id).is_ok();
        reads
            .components
            .extend(previous.components.extract_if(.., is_written));
        sort_by(&mut reads.components, Ord::cmp);

        let each = body
            .each
            .as_ref()
            .and_then(|name| self.look_up(name, &QUERY));
        let each = each.map(|query| SystemQuery {
            query,
            row: format!("{name}Row"),
            mutable: self.fetches_any(query, &writes.components),
        });
        let queries = sorted(self.look_up_all(&body.queries, &QUERY))
            .into_iter()
            .map(|query| {
                let mutable = body.each.is_none() && self.fetches_any(query, &writes.components);
                let owner = if mutable { name } else { "" };
                SystemQuery {
                    query,
                    row: format!("{owner}{}", self.schema[query].row),
                    mutable,
                }
            });
        System {
            name: Name::new(name),
            doc: decl.doc.clone(),
            renamed_from: decl.old_names(),
            schedule,
            position: 0,
            stage: 0,
            each,
            queries: queries.collect(),
            reads,
            previous_components: previous.components,
            previous_singletons: previous.singletons,
            writes_components: writes.components,
            writes_singletons: writes.singletons,
            sends: sorted(
                body.sends
                    .iter()
                    .filter_map(|name| self.sendable(name))
                    .collect(),
            ),
            receives: self.receivable(decl, &body.receives),
            receives_previous: self.receivable(decl, &body.receives_previous),
            spawns: sorted(self.look_up_all(&body.spawns, &ARCHETYPE)),
            despawns: body.despawns,
            requires: sorted(self.look_up_all(&body.requires, &QUERY)),
            predict: body.predict.is_some(),
            context: format!("{name}Context"),
        }
    }

    fn fetches_any(&self, query: QueryId, components: &[ComponentId]) -> bool {
        self.schema[query]
            .read()
            .any(|id| components.binary_search(&id).is_ok())
    }

    fn by_kind(&mut self, names: &[Text], wanted: &Wanted<Symbol>) -> Reads {
        let mut found = Reads::default();
        for symbol in self.look_up_all(names, wanted) {
            match symbol {
                Symbol::Component(id) => found.components.push(id),
                Symbol::Singleton(id) | Symbol::Resource(id) => found.singletons.push(id),
                Symbol::Asset(id) => found.assets.push(id),
                Symbol::Index(id) => found.indexes.push(id),
                _ => {}
            }
        }
        Reads {
            components: sorted(found.components),
            singletons: sorted(found.singletons),
            assets: sorted(found.assets),
            indexes: sorted(found.indexes),
        }
    }

    /// Reports the names that are in both of a declaration's lists.
    pub(super) fn check_exclusive(
        &mut self,
        owner: &Text,
        [(first_key, first), (second_key, second)]: [(&str, &[Text]); 2],
        help: &str,
    ) {
        let spans: HashMap<_, _> = first.iter().map(|name| (&name.text, name.span)).collect();
        for name in second {
            if let Some(&span) = spans.get(&name.text) {
                let message =
                    format!("{owner} has {name} in both `{first_key}` and `{second_key}`");
                self.report.add(
                    Draft::error(message)
                        .at(name.span, "")
                        .at(span, "")
                        .help(help),
                );
            }
        }
    }

    /// A declared message, or a reaction to a component.
    fn message(&mut self, name: &Text) -> Option<MessageId> {
        if let Some((_, component)) = split_reaction(name) {
            self.look_up(&component, &COMPONENT)?;
            if !self.scope.is_sound(&name.text) {
                let draft = Draft::error(format!("a system cannot send {name}"));
                return self.or_report(Err(draft.at(name.span, "only the engine sends it")));
            }
        }
        self.look_up(name, &MESSAGE)
    }

    /// Who sends a message, if that is not a system.
    fn outside_sender(&self, message: MessageId) -> Option<&'static str> {
        match &self.schema[message] {
            message if message.built_in.is_some() => Some("only the engine sends it"),
            message if message.to == Recipient::Server => Some("only players send it"),
            _ => None,
        }
    }

    fn sendable(&mut self, name: &Text) -> Option<MessageId> {
        let message = self.message(name)?;
        let Some(sender) = self.outside_sender(message) else {
            return Some(message);
        };
        let draft = Draft::error(format!("a system cannot send {name}"))
            .at(name.span, sender)
            .help("send a message with `to = \"systems\"` instead");
        self.or_report(Err(draft))
    }

    fn receivable(&mut self, decl: &Decl<ast::System>, names: &[Text]) -> Vec<MessageId> {
        let schedule = decl
            .body
            .schedule
            .as_ref()
            .filter(|s| !s.text.eq_ignore_ascii_case("tick"));
        let mut messages = Vec::new();
        for name in names {
            let Some(message) = self.message(name) else {
                continue;
            };
            if let Some((schedule, sender)) = schedule.zip(self.outside_sender(message)) {
                self.report.add(
                    Draft::error(format!("{name} arrives only in the tick schedule"))
                        .at(name.span, sender)
                        .at(schedule.span, format!("but {} runs here", decl.name))
                        .help("receive it in a system without `schedule`"),
                );
            }
            messages.push(message);
        }
        sorted(messages)
    }
}

fn singleton_in_each(decl: &Decl<ast::System>, each: &Text, written: &Singleton) -> Draft {
    let (kind, name) = (
        written
            .resource
            .as_ref()
            .map_or("singleton", |_| "resource"),
        &written.name,
    );
    Draft::error(format!("an `each` system cannot write the {kind} `{name}`"))
        .at(decl.span_in(&decl.body.writes, &name.text), "")
        .at(each.span, "its rows may run on several threads at once")
        .help("send a message to a system without `each`, or move the query to `queries`")
}

fn sorted<T: Ord>(mut ids: Vec<T>) -> Vec<T> {
    sort_by(&mut ids, Ord::cmp);
    ids
}
