//! Takes typed values out of a table, and reports the keys that are left.

use std::collections::HashMap;

use super::ast::{Damage, Decl};
use super::{Item, Node};
use crate::diagnostic::{Draft, Report, Severity, and_list, closest, or_list};
use crate::source::Text;

pub(super) struct Keys<'r, 's> {
    pub report: &'r mut Report<'s>,
    /// What the table declares, with its article.
    what: &'static str,
    entries: Vec<(Text, Node)>,
    asked: Vec<&'static str>,
    damage: Damage,
    is_table: bool,
}

impl<'r, 's> Keys<'r, 's> {
    pub fn new(what: &'static str, node: Node, report: &'r mut Report<'s>) -> Self {
        let entries = table(node, &format!("a table for {what}"), report);
        Self {
            report,
            what,
            is_table: entries.is_some(),
            entries: entries.unwrap_or_default(),
            asked: Vec::new(),
            damage: Damage::default(),
        }
    }

    pub fn take(&mut self, key: &'static str) -> Option<Node> {
        self.asked.push(key);
        let position = self.entries.iter().position(|(name, _)| name.text == key)?;
        Some(self.entries.remove(position).1)
    }

    pub fn reject(&mut self, key: &'static str, draft: Draft) {
        self.garble(key);
        self.report.add(draft);
    }

    pub fn garble(&mut self, key: &'static str) {
        if !self.damage.garbles(key) {
            self.damage.keys.push(key);
        }
    }

    pub fn text(&mut self, key: &'static str) -> Option<Text> {
        let node = self.take(key)?;
        let text = node.as_text();
        if text.is_none() {
            self.reject(key, node.expected(&format!("a string for `{key}`")));
        }
        text
    }

    pub fn flag(&mut self, key: &'static str) -> bool {
        match self.take(key) {
            None => false,
            Some(Node {
                item: Item::Bool(value),
                ..
            }) => value,
            Some(node) => {
                self.reject(
                    key,
                    node.expected(&format!("`true` or `false` for `{key}`")),
                );
                false
            }
        }
    }

    /// One of some words. The first is the default.
    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&'static str, T)]) -> T {
        let Some(word) = self.text(key) else {
            return choices[0].1;
        };
        if let Some(&(_, choice)) = choices.iter().find(|choice| choice.0 == word.text) {
            return choice;
        }
        let words = || choices.iter().map(|choice| choice.0);
        let draft = Draft::error(format!("{word} is not a value of `{key}`"))
            .at(word.span, "")
            .guess_or(
                closest(&word.text, words()),
                format!("use {}", or_list(words())),
            );
        self.reject(key, draft);
        choices[0].1
    }

    pub fn list(&mut self, key: &'static str) -> Vec<Node> {
        match self.take(key) {
            None => Vec::new(),
            Some(Node {
                item: Item::Array(items),
                ..
            }) => items,
            Some(node) => {
                let mut draft = node.expected(&format!("a list for `{key}`"));
                if let Item::String(_) = node.item {
                    draft = draft.help("put it in square brackets");
                }
                self.reject(key, draft);
                Vec::new()
            }
        }
    }

    /// A list of names, none of them twice.
    pub fn names(&mut self, key: &'static str) -> Vec<Text> {
        let items = self.list(key);
        self.distinct_names(key, &items)
    }

    fn distinct_names(&mut self, key: &'static str, items: &[Node]) -> Vec<Text> {
        let mut seen = HashMap::new();
        let mut names = Vec::new();
        for item in items {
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
        let old_names = match self.take("renamed_from") {
            Some(Node {
                item: Item::Array(items),
                ..
            }) => items,
            one => Vec::from_iter(one),
        };
        let renamed_from = self.distinct_names("renamed_from", &old_names);
        Decl {
            name,
            doc,
            renamed_from,
            removed: Vec::new(),
            damage: self.finish(),
            body,
        }
    }

    pub fn doc(&mut self) -> String {
        self.text("doc").map(|doc| doc.text).unwrap_or_default()
    }

    pub fn finish(mut self) -> Damage {
        if !self.is_table {
            self.damage.keys.clone_from(&self.asked);
        }
        for (key, value) in std::mem::take(&mut self.entries) {
            let guess = self.report.guess(&key.text, self.asked.iter().copied());
            match guess {
                Some(guess) => self.garble(guess),
                None => self.damage.has_stray_key = true,
            }
            self.report.add_with(Severity::Error, || {
                let draft = Draft::error(format!("{key} is not a key of {}", self.what))
                    .at(key.span, "")
                    .guess_or(guess, format!("its keys are {}", and_list(&self.asked)));
                if guess.is_none() && self.asked.contains(&"fields") && value.as_text().is_some() {
                    return draft.help("if it is a field, put `fields.` before it");
                }
                draft
            });
        }
        self.damage
    }
}

/// The entries of a node that must be a table.
pub(super) fn table(node: Node, what: &str, report: &mut Report) -> Option<Vec<(Text, Node)>> {
    match node.item {
        Item::Table(entries) => return Some(entries),
        Item::Array(ref items)
            if matches!(
                items[..],
                [
                    Node {
                        item: Item::Table(_),
                        ..
                    },
                    ..
                ]
            ) =>
        {
            report.add(
                node.expected(what)
                    .help("a table's header has single brackets: `[a.b]`"),
            );
        }
        _ => report.add(node.expected(what)),
    }
    None
}
