//! The `removed` lists: names whose data an old save may lose.

use std::collections::HashMap;

use super::Resolver;
use crate::names;
use crate::parse::Decl;
use crate::parse::ast::RecordKind;
use crate::report::Draft;
use crate::source::Text;

impl Resolver<'_, '_> {
    /// The fields, variants or flags that `owner` once had.
    pub(super) fn removed_members<Owner, Body>(
        &mut self,
        owner: &Decl<Owner>,
        members: &[Decl<Body>],
    ) -> Vec<String> {
        self.removed(&owner.removed, members.iter().flat_map(names_of))
    }

    pub(super) fn resolve_removed_declarations(&mut self) {
        let ast = self.ast;
        let Some(header) = &ast.header else {
            return;
        };
        let records = ast.records.iter().filter(|decl| {
            !decl.body.kind.is_built_in() && !matches!(decl.body.kind, RecordKind::Payload)
        });
        let schedules = ast
            .systems
            .iter()
            .filter_map(|decl| decl.body.schedule.as_ref());
        let in_use = (records.flat_map(names_of))
            .chain(ast.archetypes.iter().flat_map(names_of))
            .chain(schedules)
            .chain(ast.schedules.iter().flat_map(|it| &it.renamed_from));
        self.schema.removed = self.removed(&header.removed, in_use);
    }

    /// A name that is in use would take over the old data, so it cannot be listed.
    fn removed<'t>(
        &mut self,
        removed: &[Text],
        in_use: impl Iterator<Item = &'t Text>,
    ) -> Vec<String> {
        if removed.is_empty() {
            return Vec::new();
        }
        let in_use: HashMap<_, _> = in_use.map(|name| (&name.text, name.span)).collect();
        for name in removed {
            self.or_report(names::check_identifier(name));
            if let Some(&span) = in_use.get(&name.text) {
                self.report.add(
                    Draft::error(format!("{name} is listed as removed, but is in use"))
                        .at(name.span, "removed here")
                        .at(span, "a save's data would go here")
                        .help("take it out of `removed`, or pick another name"),
                );
            }
        }
        removed.iter().map(|name| name.text.clone()).collect()
    }
}

fn names_of<Body>(decl: &Decl<Body>) -> impl Iterator<Item = &Text> {
    [&decl.name].into_iter().chain(&decl.renamed_from)
}
