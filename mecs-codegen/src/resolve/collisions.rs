//! Names that differ in the schema but not in generated code, and old names that are ambiguous.

use mecs_model::sort::sort_by_key;
use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use super::Resolver;
use crate::model::{Name, RecordKind};
use crate::names;
use crate::parse::Decl;
use crate::report::Draft;
use crate::source::Text;

impl<'a> Resolver<'a, '_> {
    pub(super) fn check_collisions(&mut self) {
        let ast = self.ast;
        self.check_generated_types();
        self.check_columns();
        self.check_resource_types();
        let functions = ast.systems.iter().zip(self.schema.systems.values());
        let functions = functions.filter(|(decl, _)| self.scope.is_sound(&decl.name.text));
        self.check_distinct(
            functions
                .map(|(d, s)| (&d.name, s.name.snake.clone()))
                .collect(),
        );

        self.check_renames(ast.constants.iter());
        self.check_renames(ast.enums.iter());
        self.check_renames(ast.flags.iter());
        self.check_renames(ast.archetypes.iter());
        self.check_renames(ast.queries.iter());
        self.check_renames(ast.indexes.iter());
        self.check_renames(ast.visibility.iter());
        self.check_renames(ast.systems.iter());
        let mut kinds = Vec::new();
        let declared = (ast.records.iter()).filter(|decl| !decl.body.kind.is_built_in());
        for kind in declared.map(|decl| discriminant(&decl.body.kind)) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
                self.check_renames(
                    ast.records
                        .iter()
                        .filter(|d| discriminant(&d.body.kind) == kind),
                );
            }
        }
    }

    /// Rows and contexts share the namespace of the declarations.
    fn check_generated_types(&mut self) {
        let (ast, schema) = (self.ast, &self.schema);
        let mut generated: Vec<(&str, &Text, &str)> = Vec::new();
        for (decl, query) in ast.queries.iter().zip(schema.queries.values()) {
            generated.push((&query.row, &decl.name, "the row"));
        }
        for (decl, system) in ast.systems.iter().zip(schema.systems.values()) {
            generated.push((&system.context, &decl.name, "the context"));
            generated.extend(
                system
                    .each
                    .iter()
                    .map(|each| (&*each.row, &decl.name, "the row")),
            );
            let mutable = system.queries.iter().filter(|query| query.mutable);
            generated.extend(mutable.map(|query| (&*query.row, &decl.name, "a writable row")));
        }
        for message in schema
            .messages
            .values()
            .filter(|it| it.built_in.is_some_and(|it| it.is_reaction()))
        {
            generated.push((
                &message.name.rust,
                &ast.records[message.record.index()].name,
                "the struct",
            ));
        }
        let mut seen = HashMap::new();
        for (name, owner, role) in generated {
            if !self.scope.is_sound(&owner.text) {
                continue;
            }
            let this = (owner.span, format!("{role} of {owner} has this name"));
            let declared = self.scope.entries.get(name).and_then(|entry| entry.span);
            let declared = declared.map(|span| (span, "declared here".to_owned()));
            if let Some((span, other)) = declared.or_else(|| seen.insert(name, this.clone())) {
                self.report.add(
                    Draft::error(format!("two types would be named `{name}`"))
                        .at(span, other)
                        .at(this.0, this.1)
                        .help("rename one of the declarations"),
                );
            }
        }
    }

    /// Systems tell resources apart by their Rust types.
    fn check_resource_types(&mut self) {
        let mut seen = HashMap::new();
        for resource in self.schema.singletons.values() {
            let name = &self.ast.records[resource.record.index()].name;
            let path = resource.resource.as_ref().filter(|path| !path.is_empty());
            if let Some(first) = path.and_then(|path| seen.insert(path, name)) {
                let draft = Draft::error(format!("{first} and {name} have the same `type`"));
                let help = "wrap one in a struct of its own";
                self.report
                    .add(draft.at(name.span, "").at(first.span, "").help(help));
            }
        }
    }

    /// What a world stores is named in snake_case, in rows, archetypes and the world itself.
    fn check_columns(&mut self) {
        let mut columns: Vec<(&'a Text, &Name)> = Vec::new();
        for (decl, record) in self.ast.records.iter().zip(self.schema.records.values()) {
            let is_built_in = decl.body.kind.is_built_in();
            if matches!(record.kind, RecordKind::Struct | RecordKind::Payload) || is_built_in {
                continue;
            }
            let taken_by = match record.name.snake.as_str() {
                "entity" if matches!(record.kind, RecordKind::Component(_)) => "every row's handle",
                "player_joined" | "player_left" => "a built-in message",
                _ => {
                    columns.push((&decl.name, &record.name));
                    continue;
                }
            };
            if self.scope.is_sound(&decl.name.text) {
                self.report
                    .add(taken(&decl.name, &record.name.snake, taken_by));
            }
        }
        for (decl, index) in self.ast.indexes.iter().zip(self.schema.indexes.values()) {
            if !matches!(index.name.snake.as_str(), "player_joined" | "player_left") {
                columns.push((&decl.name, &index.name));
            } else if self.scope.is_sound(&decl.name.text) {
                self.report
                    .add(taken(&decl.name, &index.name.snake, "a built-in message"));
            }
        }
        columns.retain(|(name, _)| self.scope.is_sound(&name.text));
        self.check_distinct(
            columns
                .into_iter()
                .map(|(t, name)| (t, name.snake.clone()))
                .collect(),
        );
    }

    /// Checks that no two names have the same spelling in Rust.
    pub(super) fn check_distinct(&mut self, mut spelled: Vec<(&Text, String)>) {
        sort_by_key(&mut spelled, |(name, _)| name.span);
        let mut seen = HashMap::new();
        for (name, rust) in &spelled {
            let Some(first) = seen.insert(rust, name) else {
                continue;
            };
            let draft = if first.text == name.text {
                Draft::error(format!("{name} is listed twice")).help("remove or rename one")
            } else {
                Draft::error(format!("{first} and {name} are both `{rust}` in Rust"))
                    .help("rename one, by more than its case or underscores")
            };
            self.report.add(draft.at(name.span, "").at(first.span, ""));
        }
    }

    /// Checks that each old name leads to one of `siblings` only.
    pub(super) fn check_renames<'d, Body: 'd>(
        &mut self,
        siblings: impl Iterator<Item = &'d Decl<Body>> + Clone,
    ) {
        let old_names: HashSet<_> = siblings
            .clone()
            .flat_map(|decl| &decl.renamed_from)
            .map(|old| &old.text)
            .collect();
        if old_names.is_empty() {
            return;
        }
        let mut owners = HashMap::new();
        for decl in siblings
            .clone()
            .filter(|decl| old_names.contains(&decl.name.text))
        {
            owners.insert(
                &decl.name.text,
                (decl.name.span, "but the name is still in use"),
            );
        }
        for old in siblings.flat_map(|decl| &decl.renamed_from) {
            if self.or_report(names::check_identifier(old)).is_none() {
                continue;
            }
            if let Some((span, clash)) = owners.insert(&old.text, (old.span, "and so is this")) {
                self.report.add(
                    Draft::error(format!("the old name {old} is ambiguous"))
                        .at(old.span, "this is renamed from it")
                        .at(span, clash)
                        .help("a name in a save must lead to one place: remove it here"),
                );
            }
        }
    }
}

fn taken(name: &Text, snake: &str, by: &str) -> Draft {
    Draft::error(format!("{name} is `{snake}` in Rust, and so is {by}"))
        .at(name.span, "")
        .help("pick another name")
}
