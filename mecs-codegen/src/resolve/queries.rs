//! Archetypes and queries: the declarations that are lists of components.

use std::collections::HashMap;

use super::Resolver;
use super::scope::COMPONENT;
use crate::limits;
use crate::model::{Archetype, ComponentId, Name, Query};
use crate::parse::{Decl, ast};
use crate::report::Draft;
use crate::source::Text;

impl Resolver<'_, '_> {
    pub(super) fn resolve_archetypes(&mut self) {
        let archetypes = self.ast.archetypes.iter().map(|decl| Archetype {
            name: Name::new(&decl.name.text),
            doc: decl.doc.clone(),
            renamed_from: decl.old_names(),
            components: self.look_up_all(&decl.body.components, &COMPONENT),
            optional: {
                let lists = [
                    ("components", &decl.body.components[..]),
                    ("optional", &decl.body.optional),
                ];
                self.check_exclusive(&decl.name, lists, "keep one");
                self.look_up_all(&decl.body.optional, &COMPONENT)
            },
        });
        self.schema.archetypes = archetypes.collect();
    }

    pub(super) fn resolve_queries(&mut self) {
        self.schema.queries = self
            .ast
            .queries
            .iter()
            .map(|decl| self.query(decl))
            .collect();
    }

    fn query(&mut self, decl: &Decl<ast::Query>) -> Query {
        self.check_overlaps(decl);
        let body = &decl.body;
        Query {
            name: Name::new(&decl.name.text),
            doc: decl.doc.clone(),
            renamed_from: decl.old_names(),
            fetch: self.look_up_all(&body.fetch, &COMPONENT),
            optional: self.look_up_all(&body.optional, &COMPONENT),
            with: self.look_up_all(&body.with, &COMPONENT),
            without: self.look_up_all(&body.without, &COMPONENT),
            any: self.look_up_all(&body.any, &COMPONENT),
            disabled: body
                .disabled
                .iter()
                .filter_map(|name| self.enableable(name))
                .collect(),
            row: format!("{}Row", decl.name.text),
        }
    }

    fn enableable(&mut self, name: &Text) -> Option<ComponentId> {
        let id = self.look_up(name, &COMPONENT)?;
        let decl = self.component_decl(id);
        if !self.schema[id].enableable && !decl.key_errors.is_invalid("enableable") {
            self.report.add(
                Draft::error(format!("{name} can never be disabled"))
                    .at(name.span, "so this matches nothing")
                    .at(decl.name.span, "declared here")
                    .help("add `enableable = true` to the component"),
            );
        }
        Some(id)
    }

    fn check_overlaps(&mut self, decl: &Decl<ast::Query>) {
        let body = &decl.body;
        let lists = [
            ("fetch", &body.fetch),
            ("optional", &body.optional),
            ("with", &body.with),
            ("any", &body.any),
            ("disabled", &body.disabled),
            ("without", &body.without),
        ];
        let mut seen: HashMap<&str, (&str, &Text)> = HashMap::new();
        for (key, names) in lists {
            for name in names {
                let Some((first_key, first)) = seen.insert(&name.text, (key, name)) else {
                    continue;
                };
                let help = match (first_key, key) {
                    // These two pairs say more together than either does alone.
                    ("fetch", "disabled") | ("optional", "any") => continue,
                    ("fetch" | "with", "without") | ("with", "disabled") => {
                        "no entity can match both: remove one"
                    }
                    ("fetch", "with" | "any") => "`fetch` already requires it: remove the other",
                    _ => "remove one",
                };
                let message = format!("{} has {name} in both `{first_key}` and `{key}`", decl.name);
                self.report.add(
                    Draft::error(message)
                        .at(name.span, "")
                        .at(first.span, "")
                        .help(help),
                );
            }
        }
        if seen.len() > limits::QUERY_COMPONENTS {
            let (name, count, limit) = (&decl.name, seen.len(), limits::QUERY_COMPONENTS);
            let message = format!("{name} names {count} components, but the limit is {limit}");
            self.report.add(Draft::error(message).at(name.span, ""));
            self.scope.mark_broken(&name.text);
        }
    }
}
