//! The keys of each kind of declaration.

use super::ast::{self, Ast, Decl, RecordKind};
use super::keys::{self, Keys};
use super::{Item, Node};
use crate::diagnostic::{Draft, Report};
use crate::limits;
use crate::model::{Delivery, Recipient};
use crate::source::Text;

pub(super) fn add(ast: &mut Ast, kind: &str, name: Text, node: Node, report: &mut Report) {
    match kind {
        "const" => ast.constants.push(constant(name, node, report)),
        "enum" => {
            let keys = Keys::new("an enum", node, report);
            ast.enums
                .push(members(name, keys, "variants", limits::VARIANTS));
        }
        "flags" => {
            let keys = Keys::new("a set of flags", node, report);
            ast.flags.push(members(name, keys, "flags", limits::FLAGS));
        }
        "archetype" => {
            let mut keys = Keys::new("an archetype", node, report);
            let components = keys.names("components");
            ast.archetypes.push(keys.declare(name, components));
        }
        "query" => ast
            .queries
            .push(query(name, Keys::new("a query", node, report))),
        "index" => ast
            .indexes
            .push(index(name, Keys::new("an index", node, report))),
        "system" => ast
            .systems
            .push(system(name, Keys::new("a system", node, report))),
        "component" => ast
            .records
            .push(component(name, Keys::new("a component", node, report))),
        "message" => ast
            .records
            .push(message(name, Keys::new("a message", node, report))),
        "singleton" => {
            let mut keys = Keys::new("a singleton", node, report);
            let kind = RecordKind::Singleton {
                replicate: keys.flag("replicate"),
            };
            ast.records.push(record(name, keys, kind));
        }
        "asset" => {
            ast.records.push(record(
                name,
                Keys::new("an asset", node, report),
                RecordKind::Asset,
            ));
        }
        _ => ast.records.push(record(
            name,
            Keys::new("a struct", node, report),
            RecordKind::Struct,
        )),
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
    let mut keys = Keys::new("a constant", node, report);
    let body = ast::Constant {
        value: keys.take("value"),
        ty: keys.text("type"),
    };
    let decl = keys.declare(name, body);
    if decl.body.value.is_none() {
        missing(&decl, "value", "value = 8", report);
    }
    decl
}

fn members(name: Text, mut keys: Keys, key: &'static str, limit: usize) -> Decl<ast::Members> {
    let mut items = keys.list(key);
    within_limit(&mut items, limit, &name, key, &mut keys);
    let mut members = Vec::new();
    for item in items {
        match member(item, keys.report) {
            Some(member) => members.push(member),
            None => keys.garble(key),
        }
    }
    let removed = keys.names("removed");
    Decl {
        removed,
        ..keys.declare(name, members)
    }
}

fn member(node: Node, report: &mut Report) -> Option<Decl<()>> {
    if let Some(name) = node.as_text() {
        return Some(Decl::plain(name, ()));
    }
    if !matches!(node.item, Item::Table(_)) {
        report.add(node.expected("a name in quotes, or a table with a `name`"));
        return None;
    }
    let unnamed = Text {
        text: String::new(),
        span: node.span,
    };
    let mut keys = Keys::new("a variant or flag", node, report);
    let name = keys.text("name");
    let decl = keys.declare(name.clone().unwrap_or(unnamed), ());
    if name.is_none() && !decl.damage.may_hide("name") {
        let draft = Draft::error("this has no `name`").at(decl.name.span, "");
        report.add(draft.help("write it as `{ name = \"Red\", doc = \"...\" }`"));
    }
    name.map(|_| decl)
}

fn component(name: Text, mut keys: Keys) -> Decl<ast::Record> {
    let kind = RecordKind::Component {
        sparse: keys.choice("storage", &[("dense", false), ("sparse", true)]),
        enableable: keys.flag("enableable"),
        replicate: keys.flag("replicate"),
    };
    record(name, keys, kind)
}

fn message(name: Text, mut keys: Keys) -> Decl<ast::Record> {
    let recipients = [
        ("systems", Recipient::Systems),
        ("server", Recipient::Server),
        ("clients", Recipient::Clients),
    ];
    let deliveries = [
        ("reliable", Delivery::Reliable),
        ("unreliable", Delivery::Unreliable),
    ];
    let kind = RecordKind::Message {
        to: keys.choice("to", &recipients),
        delivery: keys.choice("delivery", &deliveries),
        target: keys.text("target"),
    };
    record(name, keys, kind)
}

fn record(name: Text, mut keys: Keys, kind: RecordKind) -> Decl<ast::Record> {
    let mut entries = Vec::new();
    if let Some(node) = keys.take("fields") {
        match keys::table(
            node,
            "a table such as `{ name = \"type\" }` for `fields`",
            keys.report,
        ) {
            Some(table) => entries = table,
            None => keys.garble("fields"),
        }
    }
    within_limit(&mut entries, limits::FIELDS, &name, "fields", &mut keys);
    let fields = entries
        .into_iter()
        .map(|(name, node)| field(name, node, keys.report))
        .collect();
    let max_size = keys.take("max_size");
    let removed = keys.names("removed");
    let body = ast::Record {
        kind,
        fields,
        max_size,
    };
    Decl {
        removed,
        ..keys.declare(name, body)
    }
}

fn field(name: Text, node: Node, report: &mut Report) -> Decl<ast::Field> {
    if !matches!(node.item, Item::Table(_)) {
        let ty = node.as_text();
        if ty.is_none() {
            let help = "write `\"u16\"`, or `{ type = \"u16\", default = 1 }`";
            report.add(node.expected("a type in quotes").help(help));
        }
        return Decl::plain(name, ast::Field { ty, default: None });
    }
    let mut keys = Keys::new("a field", node, report);
    let body = ast::Field {
        ty: keys.text("type"),
        default: keys.take("default"),
    };
    let decl = keys.declare(name, body);
    if decl.body.ty.is_none() {
        missing(&decl, "type", "type = \"u16\"", report);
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
        cell: keys.take("cell"),
        query: keys.text("query"),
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
        schedule: keys.text("schedule"),
    };
    keys.declare(name, body)
}

fn missing<Body>(decl: &Decl<Body>, key: &str, example: &str, report: &mut Report) {
    if !decl.damage.may_hide(key) {
        let draft = Draft::error(format!("{} has no `{key}`", decl.name)).at(decl.name.span, "");
        report.add(draft.help(format!("add one, such as `{example}`")));
    }
}

/// Empties a list that is too long.
fn within_limit<T>(list: &mut Vec<T>, limit: usize, of: &Text, key: &'static str, keys: &mut Keys) {
    if list.len() > limit {
        let message = format!("{of} has {} {key}, but the limit is {limit}", list.len());
        keys.reject(key, Draft::error(message).at(of.span, ""));
        list.clear();
    }
}
