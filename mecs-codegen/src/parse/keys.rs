//! Takes typed values out of a table, and reports the keys that are left.

use std::collections::HashMap;

use mecs_model::language::{Shape, Table};
use mecs_model::tree::{Item, Node};

use super::ast::{Decl, KeyErrors};
use crate::diagnostic::{Severity, and_list, closest, or_list};
use crate::report::{Draft, Report};
use crate::source::{Span, Text};

/// One TOML table. Its reader must take each key that `language` lists for it, in the listed shape.
pub(super) struct Keys<'r, 's> {
    pub report: &'r mut Report<'s>,
    kind: &'static Table,
    entries: Vec<(Text, Node)>,
    taken: usize,
    key_errors: KeyErrors,
}

impl<'r, 's> Keys<'r, 's> {
    pub fn new(kind: &'static Table, node: Node, report: &'r mut Report<'s>) -> Self {
        let mut key_errors = KeyErrors::default();
        let entries = table(node, &format!("a table for {}", kind.noun), report);
        if entries.is_none() {
            key_errors.keys.extend(kind.key_names());
        }
        Self {
            report,
            kind,
            entries: entries.unwrap_or_default(),
            taken: 0,
            key_errors,
        }
    }

    pub fn take(&mut self, key: &str, shape: Shape) -> Option<Node> {
        debug_assert_eq!(self.kind.key(key).map(|it| it.shape), Some(shape), "{key}");
        self.taken += 1;
        let position = self.entries.iter().position(|(name, _)| name.text == key)?;
        Some(self.entries.remove(position).1)
    }

    pub fn reject(&mut self, key: &'static str, draft: Draft) {
        self.mark_invalid(key);
        self.report.add(draft);
    }

    pub fn mark_invalid(&mut self, key: &'static str) {
        if !self.key_errors.is_invalid(key) {
            self.key_errors.keys.push(key);
        }
    }

    pub fn text(&mut self, key: &'static str) -> Option<Text> {
        self.string(key, Shape::Text)
    }

    fn string(&mut self, key: &'static str, shape: Shape) -> Option<Text> {
        let node = self.take(key, shape)?;
        let text = node.as_text();
        if text.is_none() {
            self.reject(key, node.expected(&format!("a string for `{key}`")));
        }
        text
    }

    pub fn flag(&mut self, key: &'static str) -> bool {
        self.flag_span(key).is_some()
    }

    /// The place of a key's value, if that is `true`.
    pub fn flag_span(&mut self, key: &'static str) -> Option<Span> {
        let node = self.take(key, Shape::Bool)?;
        self.boolean(key, &node).then_some(node.span)
    }

    pub fn boolean(&mut self, key: &'static str, node: &Node) -> bool {
        if !matches!(node.item, Item::Bool(_)) {
            self.reject(
                key,
                node.expected(&format!("`true` or `false` for `{key}`")),
            );
        }
        matches!(node.item, Item::Bool(true))
    }

    /// `values` stand for the key's words, in their order.
    pub fn choice<T: Copy>(&mut self, key: &'static str, values: &[T]) -> T {
        let words = match self.kind.key(key).map(|it| it.shape) {
            Some(Shape::Choice(words)) => words,
            _ => &[],
        };
        debug_assert_eq!(words.len(), values.len(), "{key}");
        let Some(word) = self.string(key, Shape::Choice(words)) else {
            return values[0];
        };
        if let Some(position) = words.iter().position(|it| *it == word.text) {
            return values[position];
        }
        let guess = closest(&word.text, words.iter().copied());
        let draft = Draft::error(format!("{word} is not a value of `{key}`")).at(word.span, "");
        self.reject(
            key,
            draft.guess_or(guess, format!("use {}", or_list(words))),
        );
        values[0]
    }

    pub fn list(&mut self, key: &'static str, shape: Shape) -> Vec<Node> {
        let Some(node) = self.take(key, shape) else {
            return Vec::new();
        };
        match node.item {
            Item::Array(items) => return items,
            _ if shape == Shape::NameOrNames => return vec![node],
            _ => {}
        }
        let mut draft = node.expected(&format!("a list for `{key}`"));
        if let Item::String(_) = node.item {
            draft = draft.help("put it in square brackets");
        }
        self.reject(key, draft);
        Vec::new()
    }

    /// A list of names, none of them twice.
    pub fn names(&mut self, key: &'static str) -> Vec<Text> {
        self.distinct_names(key, Shape::Names)
    }

    fn distinct_names(&mut self, key: &'static str, shape: Shape) -> Vec<Text> {
        let items = self.list(key, shape);
        let mut seen = HashMap::new();
        let mut names = Vec::new();
        for item in &items {
            let Item::String(text) = &item.item else {
                self.reject(key, item.expected("a name in quotes"));
                continue;
            };
            let name = Text {
                text: text.clone(),
                span: item.span,
            };
            match *seen.entry(text).or_insert(item.span) {
                first if first == item.span => names.push(name),
                first => self.report.add(
                    Draft::error(format!("{name} is in `{key}` twice"))
                        .at(item.span, "remove this one")
                        .at(first, ""),
                ),
            }
        }
        names
    }

    /// Takes the keys that every declaration has, and reports the unknown ones.
    pub fn declare<Body>(mut self, name: Text, body: Body) -> Decl<Body> {
        let doc = self.doc();
        let renamed_from = self.distinct_names("renamed_from", Shape::NameOrNames);
        let removed = self.kind.key("removed").map(|_| self.names("removed"));
        Decl {
            name,
            doc,
            renamed_from,
            removed: removed.unwrap_or_default(),
            key_errors: self.finish(),
            body,
        }
    }

    pub fn doc(&mut self) -> String {
        self.text("doc").map(|doc| doc.text).unwrap_or_default()
    }

    pub fn finish(mut self) -> KeyErrors {
        let (kind, names) = (self.kind, self.kind.key_names());
        debug_assert_eq!(
            self.taken,
            kind.keys.len(),
            "a key of {} is never read",
            kind.noun
        );
        for (key, value) in std::mem::take(&mut self.entries) {
            let guess = self.report.guess(&key.text, names.clone());
            match guess {
                Some(guess) => self.mark_invalid(guess),
                None => self.key_errors.has_unknown_key = true,
            }
            self.report.add_with(Severity::Error, || {
                let draft = Draft::error(format!("{key} is not a key of {}", kind.noun))
                    .at(key.span, "")
                    .guess_or(guess, format!("its keys are {}", and_list(names.clone())));
                if guess.is_none() && kind.key("fields").is_some() && value.as_text().is_some() {
                    return draft.help("if it is a field, put `fields.` before it");
                }
                draft
            });
        }
        self.key_errors
    }
}

/// The entries of a node that must be a table.
pub(super) fn table(node: Node, what: &str, report: &mut Report) -> Option<Vec<(Text, Node)>> {
    let is_table = |node: &Node| matches!(node.item, Item::Table(_));
    match node.item {
        Item::Table(entries) => return Some(entries),
        Item::Array(ref items) if items.first().is_some_and(is_table) => {
            report.add((node.expected(what)).help("a table's header has single brackets: `[a.b]`"));
        }
        _ => report.add(node.expected(what)),
    }
    None
}
