//! Warnings about a valid schema: declarations that can have no effect, or one that may surprise.

use std::collections::HashSet;

use crate::model::{Recipient, Rule, ScheduleId, Schema};
use crate::parse::ast::RecordKind;
use crate::parse::{Ast, Decl};
use crate::report::{Draft, Report};

pub(crate) fn warn(schema: &Schema, ast: &Ast, report: &mut Report) {
    unused_queries(schema, ast, report);
    unreceived_messages(schema, ast, report);
    unreachable_receivers(schema, ast, report);
    fields_beside_owner(schema, ast, report);
    unpredicted_spawns(schema, ast, report);
}

/// A client shows what it spawns only if that belongs to its player.
fn unpredicted_spawns(schema: &Schema, ast: &Ast, report: &mut Report) {
    let Some(owner) = schema.owner.as_ref().map(|it| it.component) else {
        return;
    };
    for (id, system) in schema.systems.iter() {
        // The writer of the owner's component can insert it.
        if !system.predict || schema[owner].writer == Some(id) {
            continue;
        }
        for &spawned in &system.spawns {
            let (archetype, decl) = (&schema[spawned], ast.system(id));
            let mut parts = archetype.components.iter().chain(&archetype.optional);
            if parts.clone().any(|&it| schema[it].replicate) && parts.all(|&it| it != owner) {
                let (name, owner) = (&ast.archetypes[spawned.index()].name, &schema[owner].name);
                report.add(
                    Draft::warning(format!(
                        "{} is predicted, but the {name} that it spawns will not be",
                        decl.name
                    ))
                    .at(
                        decl.span_in(&decl.body.spawns, &name.text),
                        "this shows only once the server has sent it",
                    )
                    .at(name.span, format!("it has no `{owner}`"))
                    .help(format!(
                        "add `{owner}` to its `components`, or to `optional` if the wait is meant"
                    )),
                );
            }
        }
    }
}

/// Naming the owner replicates a whole component, though its table does not say so.
fn fields_beside_owner(schema: &Schema, ast: &Ast, report: &mut Report) {
    let path = ast.header.as_ref().and_then(|header| header.owner.as_ref());
    let Some((owner, path)) = schema.owner.as_ref().zip(path) else {
        return;
    };
    let record = schema[owner.component].record;
    let Decl { name, body, .. } = &ast.records[record.index()];
    if matches!(
        body.kind,
        RecordKind::Component {
            replicate: None,
            ..
        }
    ) && schema[schema[record].ty].size > schema[owner.ty].size
    {
        report.add(
            Draft::warning(format!("clients get every field of {name}, since it names the owner"))
                .at(name.span, "")
                .at(path.span, "the owner")
                .help("add `replicate = true` if that is meant, or move its other fields to another component"),
        );
    }
}

fn unused_queries(schema: &Schema, ast: &Ast, report: &mut Report) {
    let mut used: HashSet<_> = schema
        .indexes
        .values()
        .filter_map(|index| index.query)
        .collect();
    used.extend(schema.visibility.iter().filter_map(|it| match it.rule {
        Rule::Range { viewer, .. } => Some(viewer),
        Rule::Bits { .. } => None,
    }));
    for system in schema.systems.values() {
        used.extend(
            system
                .each
                .iter()
                .chain(&system.queries)
                .map(|entry| entry.query),
        );
        used.extend(&system.requires);
    }
    for id in schema.queries.ids().filter(|id| !used.contains(id)) {
        let name = &ast.queries[id.index()].name;
        report.add(
            Draft::warning(format!("no system or index uses the query {name}"))
                .at(name.span, "")
                .help("name it in a system's `each`, `queries` or `requires`, or remove it"),
        );
    }
}

fn unreceived_messages(schema: &Schema, ast: &Ast, report: &mut Report) {
    for message in schema.messages.values() {
        let is_for_systems = message.to != Recipient::Clients && message.built_in.is_none();
        if is_for_systems && message.receivers.is_empty() {
            let name = &ast.records[message.record.index()].name;
            report.add(
                Draft::warning(format!("no system receives the message {name}"))
                    .at(name.span, "")
                    .help("name it in a system's `receives`, or remove it"),
            );
        }
    }
}

fn unreachable_receivers(schema: &Schema, ast: &Ast, report: &mut Report) {
    for (id, message) in schema.messages.iter() {
        // Its senders may be the engine or players, or be yet to be written.
        if message.senders.is_empty() {
            continue;
        }
        let sent_in: HashSet<_> = message
            .senders
            .iter()
            .map(|&s| schema[s].schedule)
            .collect();
        for &receiver in &message.receivers {
            let system = &schema[receiver];
            let is_late = system.receives_previous.binary_search(&id).is_ok();
            let (why, help) = match system.schedule {
                ScheduleId::TICK => continue,
                ScheduleId::STARTUP if is_late => {
                    ("startup has no previous run", "move it to `receives`")
                }
                schedule if sent_in.contains(&schedule) => continue,
                _ => (
                    "no system in this schedule sends it",
                    "only the tick schedule receives from others: move one of the systems",
                ),
            };
            let decl = ast.system(receiver);
            let list = if is_late {
                &decl.body.receives_previous
            } else {
                &decl.body.receives
            };
            report.add_with(crate::Severity::Warning, || {
                Draft::warning(format!(
                    "{} can never receive `{}`",
                    decl.name, message.name
                ))
                .at(decl.span_in(list, &message.name.text), why)
                .help(help)
            });
        }
    }
}
