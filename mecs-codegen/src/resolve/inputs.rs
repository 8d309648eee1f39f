//! Held inputs: the components with `input = true`.

use super::Resolver;
use crate::model::BuiltIn;

impl Resolver<'_, '_> {
    pub(super) fn resolve_inputs(&mut self) {
        for id in self.schema.components.ids() {
            self.schema.components[id].input =
                self.derived(BuiltIn::Input, &self.schema[id].name.text);
        }
    }
}
