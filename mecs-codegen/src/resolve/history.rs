//! What is done with a component's past values: its `history` and `teleport`.

use super::Resolver;
use crate::limits;
use crate::model::{BuiltIn, History};
use crate::parse::Node;
use crate::parse::ast::RecordKind;
use crate::source::Text;

impl Resolver<'_, '_> {
    pub(super) fn resolve_history(&mut self) {
        self.schema.viewpoint = self.derived(BuiltIn::Viewpoint, "PlayerId");
        for id in self.schema.components.ids() {
            let decl = self.record_decl(self.schema[id].record);
            let RecordKind::Component {
                history, teleport, ..
            } = &decl.body.kind
            else {
                continue;
            };
            self.schema.components[id].history = history
                .as_ref()
                .and_then(|node| self.history(&decl.name, node));
            self.schema.components[id].teleport = teleport
                .as_ref()
                .and_then(|node| self.distance(node, "`teleport`"));
        }
    }

    fn history(&mut self, name: &Text, node: &Node) -> Option<History> {
        Some(History {
            ticks: self.count(node, "`history`", limits::HISTORY_TICKS)?,
            message: self.derived(BuiltIn::Past, &name.text)?,
        })
    }
}
