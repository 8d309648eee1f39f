//! Declares the messages that the engine sends, and the component that it keeps.

use std::collections::HashMap;

use super::ast::{self, Ast, Decl, RecordKind};
use crate::model::BuiltIn;
use crate::source::{Span, Text};

pub(super) fn add_messages(ast: &mut Ast) {
    let mut messages = Vec::from(
        [
            (BuiltIn::PlayerJoined, "joins"),
            (BuiltIn::PlayerLeft, "leaves"),
        ]
        .map(|(which, verb)| {
            let doc = format!("The engine sends this when a player {verb}.");
            message(
                which,
                text(format!("{which:?}")),
                doc,
                vec![field("player", "PlayerId", "The player.")],
            )
        }),
    );
    let lists = (ast.systems.iter()).flat_map(|it| [&it.body.receives, &it.body.receives_previous]);
    let mut watched = HashMap::new();
    for name in lists.flatten() {
        if let Some((_, component)) = split_reaction(name) {
            watched.entry(component.text).or_insert(name.span);
        }
    }
    let is_component =
        |decl: &&Decl<ast::Record>| matches!(decl.body.kind, RecordKind::Component { .. });
    for component in ast.records.iter().filter(is_component) {
        if let Some(span) = watched.remove(&component.name.text) {
            messages
                .extend([BuiltIn::Added, BuiltIn::Removed].map(|it| reaction(it, component, span)));
        }
    }
    ast.records.extend(messages);
}

/// What the runtime needs for `input`, `history` and `predict`. A schema without those gets none.
pub(super) fn add_for_prediction(ast: &mut Ast) {
    let held = |value: &str| fields([("player", "PlayerId"), ("age", "u32"), ("value", value)]);
    let (mut added, mut has_history) = (Vec::new(), false);
    for component in ast.records.iter().filter(|it| !it.body.fields.is_empty()) {
        let RecordKind::Component { input, history, .. } = &component.body.kind else {
            continue;
        };
        let name = &*component.name.text;
        if let Some(span) = *input {
            added.push(derived(BuiltIn::Input, component, span, held(name)));
        }
        if let Some(node) = history {
            let past = fields([
                ("entity", "Entity"),
                ("from", "Tick"),
                ("until", "Tick"),
                ("value", name),
            ]);
            added.push(derived(BuiltIn::Past, component, node.span, past));
            has_history = true;
        }
    }
    if has_history {
        let name = text(BuiltIn::Viewpoint.name_for("PlayerId"));
        added.push(message(
            BuiltIn::Viewpoint,
            name,
            String::new(),
            held("u32"),
        ));
    }
    if (ast.systems.iter()).any(|it| it.body.predict.is_some() && !it.body.spawns.is_empty()) {
        let body = ast::Record {
            kind: RecordKind::Origin,
            fields: fields([("source", "u64"), ("tick", "Tick")]),
            max_size: None,
        };
        added.push(Decl::plain(text("Origin<Entity>".into()), body));
    }
    ast.records.extend(added);
}

/// The parts of `Added<T>` or `Removed<T>`.
pub(crate) fn split_reaction(name: &Text) -> Option<(BuiltIn, Text)> {
    let (which, rest) = match name.text.split_once('<')? {
        ("Added", rest) => (BuiltIn::Added, rest),
        ("Removed", rest) => (BuiltIn::Removed, rest),
        _ => return None,
    };
    let end = name.text.len() - 1;
    (rest.ends_with('>')).then(|| (which, name.slice(end + 1 - rest.len()..end)))
}

/// Both exist if either is received: together they are the state that decides each.
fn reaction(which: BuiltIn, component: &Decl<ast::Record>, span: Span) -> Decl<ast::Record> {
    let mut fields = vec![field("entity", "Entity", "Whose it is.")];
    let mut removed = Vec::new();
    if which == BuiltIn::Removed {
        match component.body.fields.is_empty() {
            // A component that has become a tag has its own list of what may be lost.
            true if !component.removed.is_empty() => removed.push(text("value".into())),
            true => {}
            false => fields.push(field("value", &component.name.text, "Its last value.")),
        }
    }
    Decl {
        removed,
        ..derived(which, component, span, fields)
    }
}

/// A message about a component, which follows its renames. `span` is the key that asks for it.
fn derived(
    which: BuiltIn,
    component: &Decl<ast::Record>,
    span: Span,
    fields: Vec<Decl<ast::Field>>,
) -> Decl<ast::Record> {
    let name = |of: &Text| Text {
        text: which.name_for(&of.text),
        span,
    };
    let doc = format!("The message {}.", name(&component.name));
    Decl {
        renamed_from: component.renamed_from.iter().map(name).collect(),
        ..message(which, name(&component.name), doc, fields)
    }
}

fn message(
    which: BuiltIn,
    name: Text,
    doc: String,
    fields: Vec<Decl<ast::Field>>,
) -> Decl<ast::Record> {
    let body = ast::Record {
        kind: RecordKind::BuiltIn(which),
        fields,
        max_size: None,
    };
    Decl {
        doc,
        ..Decl::plain(name, body)
    }
}

fn fields<const N: usize>(typed: [(&str, &str); N]) -> Vec<Decl<ast::Field>> {
    typed.map(|(name, ty)| field(name, ty, "")).into()
}

fn field(name: &str, ty: &str, doc: &str) -> Decl<ast::Field> {
    let body = ast::Field::of_type(Some(text(ty.into())));
    Decl {
        doc: doc.into(),
        ..Decl::plain(text(name.into()), body)
    }
}

fn text(text: String) -> Text {
    Text {
        text,
        span: Span::new(0, 0..0),
    }
}
