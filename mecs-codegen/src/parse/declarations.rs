//! Reads each kind of declaration from its table.

use mecs_model::diagnostic::closest;
use mecs_model::language::{CONST, FIELD, FLAG, Shape, Table, VARIANT};
use mecs_model::tree::{Item, Node};

use super::ast::{self, Ast, Decl, RecordKind, Replicate};
use super::keys::{self, Keys};
use crate::limits;
use crate::model::OnDespawn::{Clear, Despawn, Remove};
use crate::model::{Delivery, Recipient};
use crate::report::{Draft, Report};
use crate::source::{Span, Text};

pub(super) fn add(
    ast: &mut Ast,
    kind: &'static Table,
    name: Text,
    node: Node,
    report: &mut Report,
) {
    if kind.word == "const" {
        return ast.constants.push(constant(name, node, report));
    }
    let mut keys = Keys::new(kind, node, report);
    match kind.word {
        "enum" => {
            let decl = members(
                name,
                keys,
                "variants",
                &VARIANT,
                limits::VARIANTS,
                &mut ast.records,
            );
            ast.enums.push(decl);
        }
        "flags" => ast.flags.push(members(
            name,
            keys,
            "flags",
            &FLAG,
            limits::FLAGS,
            &mut ast.records,
        )),
        "archetype" => {
            let (components, optional) = (keys.names("components"), keys.names("optional"));
            ast.archetypes.push(keys.declare(
                name,
                ast::Archetype {
                    components,
                    optional,
                },
            ));
        }
        "resource" => ast.records.push(resource(name, keys)),
        "query" => ast.queries.push(query(name, keys)),
        "index" => ast.indexes.push(index(name, keys)),
        "visibility" => ast.visibility.push(visibility(name, keys)),
        "system" => ast.systems.push(system(name, keys)),
        "schedule" => ast.schedules.push(keys.declare(name, ())),
        word => {
            let kind = record_kind(word, &mut keys);
            ast.records.push(record(name, keys, kind));
        }
    }
}

fn constant(name: Text, node: Node, report: &mut Report) -> Decl<ast::Constant> {
    if !matches!(node.item, Item::Table(_)) {
        return Decl::plain(
            name,
            ast::Constant {
                value: Some(node),
                ty: None,
            },
        );
    }
    let mut keys = Keys::new(&CONST, node, report);
    let body = ast::Constant {
        value: keys.take("value", Shape::Value),
        ty: keys.text("type"),
    };
    let decl = keys.declare(name, body);
    if decl.body.value.is_none() {
        decl.report_missing("value", "value = 8", report);
    }
    decl
}

/// The fields of each variant that has any become one of the `records`.
fn members(
    name: Text,
    mut keys: Keys,
    key: &'static str,
    kind: &'static Table,
    limit: usize,
    records: &mut Vec<Decl<ast::Record>>,
) -> Decl<ast::Members> {
    let mut items = keys.list(key, Shape::Members);
    within_limit(&mut items, limit, &name, key, &mut keys);
    let mut members = Vec::new();
    for item in items {
        let Some((member, fields)) = member(kind, item, keys.report) else {
            keys.mark_invalid(key);
            continue;
        };
        if member.key_errors.is_invalid("fields") {
            keys.mark_invalid(key);
        } else if !fields.is_empty() {
            let text = format!("{}.{}", name.text, member.name.text);
            let body = ast::Record {
                kind: RecordKind::Payload,
                fields,
                max_size: None,
            };
            records.push(Decl {
                doc: member.doc.clone(),
                removed: member.removed.clone(),
                ..Decl::plain(
                    Text {
                        text,
                        ..member.name
                    },
                    body,
                )
            });
        }
        members.push(member);
    }
    keys.declare(name, members)
}

fn member(
    kind: &'static Table,
    node: Node,
    report: &mut Report,
) -> Option<(Decl<()>, Vec<Decl<ast::Field>>)> {
    if let Some(name) = node.as_text() {
        return Some((Decl::plain(name, ()), Vec::new()));
    }
    if !matches!(node.item, Item::Table(_)) {
        report.add(node.expected("a name in quotes, or a table with a `name`"));
        return None;
    }
    let unnamed = Text {
        text: String::new(),
        span: node.span,
    };
    let mut keys = Keys::new(kind, node, report);
    let name = keys.text("name");
    let shown = name.clone().unwrap_or(unnamed);
    let fields = kind.key("fields").map(|_| fields(&shown, &mut keys));
    let decl = keys.declare(shown, ());
    if name.is_none() && !decl.key_errors.may_be_misspelt("name") {
        let draft = Draft::error("this has no `name`").at(decl.name.span, "");
        report.add(draft.help("write it as `{ name = \"Red\", doc = \"...\" }`"));
    }
    name.map(|_| (decl, fields.unwrap_or_default()))
}

fn resource(name: Text, mut keys: Keys) -> Decl<ast::Record> {
    let kind = RecordKind::Resource(keys.text("type"));
    keys.declare(
        name,
        ast::Record {
            kind,
            fields: Vec::new(),
            max_size: None,
        },
    )
}

fn record_kind(word: &str, keys: &mut Keys) -> RecordKind {
    use Recipient::{Clients, Server, Systems};
    match word {
        "component" => RecordKind::Component {
            sparse: keys.choice("storage", &[false, true]),
            enableable: keys.flag("enableable"),
            replicate: replicate(keys),
            input: keys.flag_span("input"),
            history: keys.take("history", Shape::Number),
            teleport: keys.take("teleport", Shape::Number),
        },
        "message" => RecordKind::Message {
            to: keys.choice("to", &[Systems, Server, Clients]),
            delivery: keys.choice("delivery", &[Delivery::Reliable, Delivery::Unreliable]),
            target: keys.text("target"),
        },
        "singleton" => RecordKind::Singleton {
            replicate: replicate_to_all(keys, Shape::Bool),
        },
        "asset" => RecordKind::Asset {
            replicate: replicate_to_all(keys, Shape::TrueByDefault),
        },
        _ => RecordKind::Struct,
    }
}

fn replicate(keys: &mut Keys) -> Option<(Replicate, Span)> {
    let node = keys.take("replicate", Shape::BoolOr("owner"))?;
    let value = match &node.item {
        Item::Bool(false) => Replicate::No,
        Item::Bool(true) => Replicate::Yes,
        Item::String(word) if word == "owner" => Replicate::Owner,
        Item::String(word) => {
            let guess = closest(word, ["owner"]);
            let draft = Draft::error(format!("{} is not a value of `replicate`", node.as_text()?));
            let advice = "use `true` or `false`, without quotes, or `\"owner\"`";
            keys.reject("replicate", draft.at(node.span, "").guess_or(guess, advice));
            return None;
        }
        _ => {
            let expected = "`true`, `false` or `\"owner\"` for `replicate`";
            keys.reject("replicate", node.expected(expected));
            return None;
        }
    };
    Some((value, node.span))
}

/// The `replicate` of what is on no entity.
fn replicate_to_all(keys: &mut Keys, shape: Shape) -> bool {
    let Some(node) = keys.take("replicate", shape) else {
        return shape == Shape::TrueByDefault;
    };
    if !matches!(&node.item, Item::String(word) if word == "owner") {
        return keys.boolean("replicate", &node);
    }
    let draft = Draft::error("only a component can go to its owner")
        .at(node.span, "this is on no entity, so it has no owner")
        .help("use `true` or `false`, and keep each player's secrets in a component");
    keys.reject("replicate", draft);
    false
}

fn record(name: Text, mut keys: Keys, kind: RecordKind) -> Decl<ast::Record> {
    let (fields, max_size) = (
        fields(&name, &mut keys),
        keys.take("max_size", Shape::Number),
    );
    keys.declare(
        name,
        ast::Record {
            kind,
            fields,
            max_size,
        },
    )
}

fn fields(owner: &Text, keys: &mut Keys) -> Vec<Decl<ast::Field>> {
    let mut entries = Vec::new();
    if let Some(node) = keys.take("fields", Shape::Fields) {
        let what = "a table such as `{ name = \"type\" }` for `fields`";
        match keys::table(node, what, keys.report) {
            Some(table) => entries = table,
            None => keys.mark_invalid("fields"),
        }
    }
    within_limit(&mut entries, limits::FIELDS, owner, "fields", keys);
    (entries
        .into_iter()
        .map(|(name, node)| field(name, node, keys.report)))
    .collect()
}

fn field(name: Text, node: Node, report: &mut Report) -> Decl<ast::Field> {
    if !matches!(node.item, Item::Table(_)) {
        let ty = node.as_text();
        if ty.is_none() {
            let help = "write `\"u16\"`, or `{ type = \"u16\", default = 1 }`";
            report.add(node.expected("a type in quotes").help(help));
        }
        return Decl::plain(name, ast::Field::of_type(ty));
    }
    let mut keys = Keys::new(&FIELD, node, report);
    let body = ast::Field {
        ty: keys.text("type"),
        default: keys.take("default", Shape::Value),
        on_despawn: keys.choice(
            "on_despawn",
            &[None, Some(Despawn), Some(Remove), Some(Clear)],
        ),
    };
    let decl = keys.declare(name, body);
    if decl.body.ty.is_none() {
        decl.report_missing("type", "type = \"u16\"", report);
    }
    decl
}

fn query(name: Text, mut keys: Keys) -> Decl<ast::Query> {
    let body = ast::Query {
        fetch: keys.names("fetch"),
        optional: keys.names("optional"),
        with: keys.names("with"),
        without: keys.names("without"),
        any: keys.names("any"),
        disabled: keys.names("disabled"),
    };
    keys.declare(name, body)
}

fn index(name: Text, mut keys: Keys) -> Decl<ast::Index> {
    let body = ast::Index {
        grid: keys.text("grid"),
        key: keys.text("key"),
        cell: keys.take("cell", Shape::Number),
        query: keys.text("query"),
    };
    keys.declare(name, body)
}

fn visibility(name: Text, mut keys: Keys) -> Decl<ast::Visibility> {
    let body = ast::Visibility {
        shown: keys.text("shown"),
        index: keys.text("index"),
        viewer: keys.text("viewer"),
        radius: keys.take("radius", Shape::Number),
    };
    keys.declare(name, body)
}

fn system(name: Text, mut keys: Keys) -> Decl<ast::System> {
    let body = ast::System {
        each: keys.text("each"),
        queries: keys.names("queries"),
        reads: keys.names("reads"),
        reads_previous: keys.names("reads_previous"),
        writes: keys.names("writes"),
        sends: keys.names("sends"),
        receives: keys.names("receives"),
        receives_previous: keys.names("receives_previous"),
        spawns: keys.names("spawns"),
        despawns: keys.flag("despawns"),
        requires: keys.names("requires"),
        predict: keys.flag_span("predict"),
        schedule: keys.text("schedule"),
    };
    keys.declare(name, body)
}

/// Empties a list that is too long.
fn within_limit<T>(list: &mut Vec<T>, limit: usize, of: &Text, key: &'static str, keys: &mut Keys) {
    if list.len() > limit {
        let message = format!("{of} has {} {key}, but the limit is {limit}", list.len());
        keys.reject(key, Draft::error(message).at(of.span, ""));
        list.clear();
    }
}
