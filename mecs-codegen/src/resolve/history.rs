//! What is done with a component's past values: its `history` and `teleport`.

use super::Resolver;
use crate::limits;
use crate::model::{BuiltIn, ComponentId, History, Primitive, Schema, TypeId, TypeKind};
use crate::parse::Node;
use crate::parse::ast::RecordKind;
use crate::report::Draft;

impl Resolver<'_, '_> {
    pub(super) fn resolve_history(&mut self) {
        self.schema.viewpoint = self.derived(BuiltIn::Viewpoint, "PlayerId");
        let has_vector = types_with_vectors(&self.schema);
        for id in self.schema.components.ids() {
            let RecordKind::Component {
                history, teleport, ..
            } = &self.component_decl(id).body.kind
            else {
                continue;
            };
            self.schema.components[id].history =
                history.as_ref().and_then(|node| self.history(id, node));
            if let Some(node) = teleport {
                self.schema.components[id].teleport = self.distance(node, "`teleport`");
                self.check_teleport(id, node, history.is_some(), &has_vector);
            }
        }
    }

    fn history(&mut self, id: ComponentId, node: &Node) -> Option<History> {
        let ticks = self.count(node, "`history`", limits::HISTORY_TICKS);
        let help = "remove `history`: only values are kept, and not who had a tag";
        self.require_value(id, node.span, "have a `history`", help);
        Some(History {
            ticks: ticks?,
            message: self.derived(BuiltIn::Past, &self.schema[id].name.text)?,
        })
    }

    fn check_teleport(
        &mut self,
        id: ComponentId,
        node: &Node,
        has_history: bool,
        has_vector: &[bool],
    ) {
        let decl = self.component_decl(id);
        let (name, is_misspelt) = (&decl.name, |key| decl.key_errors.may_be_misspelt(key));
        let ty = self.schema[self.schema[id].record].ty.known();
        if ty.is_some_and(|ty| !has_vector[ty.index()]) && !is_misspelt("fields") {
            self.report.add(
                Draft::error(format!("{name} has no vector for `teleport` to measure"))
                    .at(node.span, "")
                    .at(name.span, "declared here")
                    .note("it measures `Vec2`, `Vec3`, `Vec4`, `FixedVec2` and `FixedVec3`, outside lists and enums")
                    .help("remove `teleport`, or put it on the component that holds the position"),
            );
        } else if !(has_history || self.may_be_replicated(id) || is_misspelt("history")) {
            self.report.add(
                Draft::error(format!(
                    "nothing blends {name}, so its `teleport` has no effect"
                ))
                .at(node.span, "")
                .at(name.span, "this is neither replicated nor has a history")
                .help(format!(
                    "add `replicate = true` or `history = 32` to {name}, or remove `teleport`"
                )),
            );
        }
    }
}

/// By type id: whether blending finds a vector in it. A type comes after those that it contains.
fn types_with_vectors(schema: &Schema) -> Vec<bool> {
    use Primitive::{FixedVec2, FixedVec3, Vec2, Vec3, Vec4};
    let mut found = Vec::new();
    for ty in schema.types.values() {
        let has = |ty: TypeId| found[ty.index()];
        found.push(match ty.kind {
            TypeKind::Primitive(Vec2 | Vec3 | Vec4 | FixedVec2 | FixedVec3) => true,
            TypeKind::Array(item, _) | TypeKind::Opt(item) => has(item),
            TypeKind::Record(id) => schema[id].fields.iter().any(|field| has(field.ty)),
            _ => false,
        });
    }
    found
}
