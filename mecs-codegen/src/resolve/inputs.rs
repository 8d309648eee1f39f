//! Held inputs: the components with `input = true`.

use super::Resolver;
use crate::limits;
use crate::model::{BuiltIn, ComponentId};
use crate::parse::{Decl, ast};
use crate::report::Draft;
use crate::source::Span;
use mecs_model::sort::sort_by_key;

/// Inputs that the error about their size points at.
const LARGEST_SHOWN: usize = 3;

impl Resolver<'_, '_> {
    pub(super) fn resolve_inputs(&mut self) {
        for id in self.schema.components.ids() {
            let decl = self.component_decl(id);
            if let Some(span) = decl.body.kind.input()
                && self.can_be_input(id, span)
            {
                self.schema.components[id].input = self.derived(BuiltIn::Input, &decl.name.text);
                let effect = "no system would see what its player asks for";
                self.refuse_enableable(id, span, "is an input", effect);
                self.refuse_relations(id, span);
            }
        }
        self.check_input_size();
    }

    fn can_be_input(&mut self, id: ComponentId, key: Span) -> bool {
        let name = &self.component_decl(id).name;
        let path = self.ast.header.as_ref().and_then(|it| it.owner.as_ref());
        let owner = self.schema.owner.as_ref().zip(path);
        let Some((_, path)) = owner.filter(|it| it.0.component == id) else {
            let help = "add a field, such as `fields.is_held = \"bool\"`";
            return self.require_value(id, key, "be an input", help);
        };
        self.report.add(
            Draft::error(format!("{name} names the owner, so it cannot be an input"))
                .at(key, "a client could give its entity to another player")
                .at(path.span, "the owner")
                .help("remove `input`, and put the player's controls in another component"),
        );
        false
    }

    /// Whether a component has fields, which it needs for what its `key` asks.
    pub(super) fn require_value(
        &mut self,
        id: ComponentId,
        key: Span,
        purpose: &str,
        help: &str,
    ) -> bool {
        let decl = self.component_decl(id);
        let is_tag = decl.body.fields.is_empty();
        if is_tag && !decl.key_errors.may_be_misspelt("fields") {
            self.report.add(
                Draft::error(format!("{} is a tag, so it cannot {purpose}", decl.name))
                    .at(key, "")
                    .at(decl.name.span, "this has no fields")
                    .help(help),
            );
        }
        !is_tag
    }

    fn refuse_relations(&mut self, id: ComponentId, key: Span) {
        let decl = self.component_decl(id);
        let fields = decl
            .body
            .fields
            .iter()
            .zip(&self.schema[self.schema[id].record].fields);
        for (field, _) in fields.filter(|it| it.1.on_despawn.is_some()) {
            let message = format!(
                "{} is an input, so {} cannot have `on_despawn`",
                decl.name, field.name
            );
            self.report.add(
                Draft::error(message)
                    .at(field.name.span, "")
                    .at(key, "the player's value replaces it in every tick")
                    .help("remove `on_despawn`, and check the entity with `is_alive`"),
            );
        }
    }

    fn check_input_size(&mut self) {
        let schema = &self.schema;
        let inputs = schema.components.iter().filter(|it| it.1.input.is_some());
        let sizes =
            inputs.filter_map(|(id, it)| Some((id, schema[schema[it.record].ty.known()?].size)));
        let mut sizes: Vec<_> = sizes.collect();
        let (total, limit) = (
            sizes.iter().map(|it| it.1).sum::<u32>(),
            limits::INPUT_BYTES,
        );
        if total <= limit {
            return;
        }
        let mut draft = Draft::error(format!(
            "the inputs are {total} bytes together, but the limit is {limit}"
        ));
        sort_by_key(&mut sizes, |&(_, size)| std::cmp::Reverse(size));
        for (id, size) in sizes.into_iter().take(LARGEST_SHOWN) {
            let unit = if size == 1 { "byte" } else { "bytes" };
            draft = draft.at(self.component_decl(id).name.span, format!("{size} {unit}"));
        }
        self.report
            .add(draft.note("a client sends its inputs for every tick").help(
            "shrink their fields, or move what seldom changes to a message with `to = \"server\"`",
        ));
    }

    /// Whether a component may be in a system's `writes`.
    pub(super) fn may_write(&mut self, system: &Decl<ast::System>, id: ComponentId) -> bool {
        let decl = self.component_decl(id);
        let Some(key) = self.schema[id].input.and(decl.body.kind.input()) else {
            return true;
        };
        let name = &decl.name;
        self.report.add(
            Draft::error(format!("{} cannot write the input {name}", system.name))
                .at(
                    system.span_in(&system.body.writes, &name.text),
                    "written here",
                )
                .at(key, "the engine is its one writer")
                .help(format!(
                    "remove {name} from `writes`; a host sets it with `set_input`"
                )),
        );
        false
    }
}
