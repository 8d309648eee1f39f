//! Who gets what: the schema's `owner`, owner-only components and visibility rules.

use mecs_model::diagnostic::or_list;
use mecs_model::encode::Scope as _;

use super::Resolver;
use super::constants::convert;
use super::scope::{INDEX, QUERY};
use crate::model::{
    ComponentId, IndexId, IndexKind, Name, Place, Primitive, QueryId, Rule, TypeId, TypeKind,
    Value, Visibility,
};
use crate::parse::ast::{self, RecordKind, Replicate};
use crate::parse::{Decl, Node};
use crate::report::Draft;
use crate::source::{Span, Text};

const SHOWS_TO_ALL: &str = "every player would get its entity";

impl Resolver<'_, '_> {
    pub(super) fn resolve_visibility(&mut self) {
        let header = self.ast.header.as_ref();
        let path = header.and_then(|header| header.owner.as_ref());
        self.schema.owner = path.and_then(|path| self.owner(path));
        self.lacks_owner = match header.filter(|header| !header.may_have_owner) {
            Some(header) => self.report_lack_of_owner(header.span),
            None => self.schema.owner.is_none(),
        };
        let rules = self.ast.visibility.iter().filter_map(|decl| {
            Some(Visibility {
                name: Name::new(&decl.name.text),
                doc: decl.doc.clone(),
                renamed_from: decl.old_names(),
                rule: self.rule(decl)?,
            })
        });
        self.schema.visibility = rules.collect();
    }

    fn owner(&mut self, path: &Text) -> Option<Place> {
        let place = self.place(path)?;
        let ty = &self.schema[place.ty];
        if ty.kind != TypeKind::Primitive(Primitive::PlayerId) {
            let draft = Draft::error("the schema's `owner` must be a `PlayerId` field")
                .at(path.span, format!("this is of type `{}`", ty.name))
                .help("make it a `PlayerId`; an entity without an owner then has `PlayerId::NONE`");
            return self.or_report(Err(draft));
        }
        let effect = "its entity would belong to nobody";
        self.refuse_enableable(place.component, path.span, "names the owner", effect);
        let decl = self.component_decl(place.component);
        if let RecordKind::Component {
            replicate: Some((Replicate::No | Replicate::Owner, span)),
            ..
        } = decl.body.kind
        {
            let name = &decl.name;
            let draft = Draft::error(format!(
                "{name} names the owner, so it is always replicated"
            ))
            .at(span, "this cannot hide it")
            .at(path.span, "the owner")
            .help("write `replicate = true`, and move any secret field to another component");
            self.report.add(draft);
        }
        self.schema.components[place.component].replicate = true;
        Some(place)
    }

    /// One edit mends all that need an owner, so only the first is reported. Returns whether any does.
    fn report_lack_of_owner(&mut self, header: Span) -> bool {
        let components = (self.ast.records.iter()).filter_map(|decl| match decl.body.kind {
            RecordKind::Component {
                replicate: Some((Replicate::Owner, span)),
                ..
            } => Some((span, &decl.name)),
            ref kind => Some((kind.input()?, &decl.name)),
        });
        let systems =
            (self.ast.systems.iter()).filter_map(|decl| Some((decl.body.predict?, &decl.name)));
        let rules = (self.ast.visibility.iter()).map(|decl| (decl.name.span, &decl.name));
        let Some((span, name)) = components.chain(systems).chain(rules).min_by_key(|it| it.0)
        else {
            return false;
        };
        let help = match &self.player_fields()[..] {
            [] => "declare `[component.Owner]` with `fields = { player = \"PlayerId\" }`, \
                   and add `owner = \"Owner.player\"` to `[schema]`"
                .to_owned(),
            [path] => format!("add `owner = \"{path}\"` to `[schema]`"),
            paths => format!("add `owner` to `[schema]`, with {}", or_list(paths)),
        };
        let draft = Draft::error(format!("{name} needs to know which player owns an entity"))
            .at(span, "")
            .at(header, "this has no `owner`");
        self.report.add(draft.help(help));
        true
    }

    /// Whether a component is replicated, or mending another error may make it so.
    pub(super) fn may_be_replicated(&self, id: ComponentId) -> bool {
        let (schema, decl) = (&self.schema, self.component_decl(id));
        let is_player = |ty: TypeId| schema[ty].kind == TypeKind::Primitive(Primitive::PlayerId);
        let may_be_owner = || {
            let path = self.ast.header.as_ref().and_then(|it| it.owner.as_ref());
            path.is_some_and(|it| it.text.split('.').next() == Some(&decl.name.text))
                || (schema[schema[id].record].fields.iter())
                    .any(|it| it.ty.known().is_none_or(is_player))
        };
        schema[id].replicate
            || decl.key_errors.may_be_misspelt("replicate")
            || self.lacks_owner && may_be_owner()
    }

    /// The paths of the components' own `PlayerId` fields.
    fn player_fields(&self) -> Vec<String> {
        let schema = &self.schema;
        let is_player = |ty: TypeId| schema[ty].kind == TypeKind::Primitive(Primitive::PlayerId);
        let paths = schema.components.values().flat_map(|component| {
            (schema[component.record].fields.iter())
                .filter(|field| field.ty.known().is_some_and(is_player))
                .map(|field| format!("{}.{}", component.name, field.name))
        });
        paths.collect()
    }

    /// A disabled component counts as absent, which would have this `effect`.
    pub(super) fn refuse_enableable(
        &mut self,
        id: ComponentId,
        user: Span,
        role: &str,
        effect: &str,
    ) {
        if self.schema[id].enableable {
            let name = &self.component_decl(id).name;
            let draft = Draft::error(format!("{name} {role}, so it cannot be `enableable`"))
                .at(user, "")
                .at(name.span, "declared here")
                .note(format!("while it was disabled, {effect}"))
                .help(format!("remove `enableable` from {name}"));
            self.report.add(draft);
        }
    }

    fn rule(&mut self, decl: &Decl<ast::Visibility>) -> Option<Rule> {
        let (name, body) = (&decl.name, &decl.body);
        let draft = match (&body.shown, &body.index) {
            (Some(shown), None) => {
                if let Some(radius) = &body.radius {
                    let draft = Draft::error("only a rule with an `index` has a `radius`").at(radius.span, "");
                    self.report.add(draft.help("remove `radius`; to hide by distance too, declare a second rule"));
                }
                let viewer = self.required(decl, body.viewer.as_ref(), "viewer", "\"Side.teams\"");
                return self.bits_rule(shown, viewer);
            }
            (None, Some(index)) => {
                let viewer = self.required(decl, body.viewer.as_ref(), "viewer", "\"Avatars\"");
                let radius = self.required(decl, body.radius.as_ref(), "radius", "60");
                return self.range_rule(index, viewer, radius);
            }
            (Some(shown), Some(index)) => Draft::error(format!("{name} has both `shown` and `index`"))
                .at(index.span, "")
                .at(shown.span, "")
                .help("declare a rule for each; an entity must then pass both"),
            _ if ["shown", "index"].iter().any(|key| decl.key_errors.may_be_misspelt(key)) => return None,
            (None, None) => Draft::error(format!("{name} has neither `shown` nor `index`"))
                .at(name.span, "")
                .help("add `shown = \"Component.field\"` to hide by bits, or a grid as `index` to hide by distance"),
        };
        self.or_report(Err(draft))
    }

    fn required<T>(
        &mut self,
        decl: &Decl<ast::Visibility>,
        value: Option<T>,
        key: &str,
        example: &str,
    ) -> Option<T> {
        if value.is_none() {
            decl.report_missing(key, &format!("{key} = {example}"), self.report);
        }
        value
    }

    fn bits_rule(&mut self, shown_path: &Text, viewer_path: Option<&Text>) -> Option<Rule> {
        use Primitive::{U8, U16, U32, U64};
        let (shown, viewer) = (
            self.place(shown_path),
            viewer_path.and_then(|path| self.place(path)),
        );
        let shown = shown?;
        self.refuse_enableable(
            shown.component,
            shown_path.span,
            "hides its entity",
            SHOWS_TO_ALL,
        );
        let ty = &self.schema[shown.ty];
        let label = format!("this is of type `{}`", ty.name);
        if !matches!(
            ty.kind,
            TypeKind::Flags(_) | TypeKind::Primitive(U8 | U16 | U32 | U64)
        ) {
            let draft = Draft::error("`shown` must be flags or an unsigned integer")
                .at(shown_path.span, label);
            return self.or_report(Err(
                draft.help("use `u8` to `u64`, or a `[flags]` type with a flag for each side")
            ));
        }
        let (viewer, viewer_path) = viewer.zip(viewer_path)?;
        if viewer.ty != shown.ty {
            let draft = Draft::error("`viewer` and `shown` must have the same type")
                .at(
                    viewer_path.span,
                    format!("this is of type `{}`", self.schema[viewer.ty].name),
                )
                .at(shown_path.span, label)
                .help(format!("give {viewer_path} the type `{}`", ty.name));
            return self.or_report(Err(draft));
        }
        Some(Rule::Bits { shown, viewer })
    }

    fn range_rule(
        &mut self,
        grid: &Text,
        query: Option<&Text>,
        radius: Option<&Node>,
    ) -> Option<Rule> {
        let (index, viewer) = (
            self.look_up(grid, &INDEX),
            query.and_then(|name| self.look_up(name, &QUERY)),
        );
        let index = index?;
        if self.schema[index].kind == IndexKind::Key {
            let draft =
                Draft::error(format!("{grid} is not a grid")).at(grid.span, "it has a `key`");
            return self.or_report(Err(draft.help("name an index that has `grid` and `cell`")));
        }
        let component = self.schema[index].component;
        self.refuse_enableable(
            component,
            grid.span,
            "hides its entity by distance",
            SHOWS_TO_ALL,
        );
        if let Some(subjects) = self.schema[index].query {
            let terms = &self.schema[subjects];
            let required = [&terms.fetch[..], &terms.with, &terms.any].concat();
            for id in required.into_iter().filter(|&id| id != component) {
                self.refuse_enableable(
                    id,
                    grid.span,
                    "keeps its entity in a grid that hides it",
                    SHOWS_TO_ALL,
                );
            }
            let message = format!("{grid} is always empty, so this rule hides nothing");
            self.refuse_without(subjects, component, Draft::error(message).at(grid.span, ""));
        }
        let radius = radius.and_then(|node| self.radius(index, node));
        let (viewer, query) = viewer.zip(query)?;
        if let Some(owner) = &self.schema.owner {
            let message = format!("{query} matches no entity that a player owns");
            let draft = Draft::error(message).at(query.span, "so no player would have a viewer");
            self.refuse_without(viewer, owner.component, draft);
        }
        self.require_position(viewer, query, component, grid);
        Some(Rule::Range {
            index,
            viewer,
            radius: radius?,
        })
    }

    /// Reports `draft` if the query has the component in its `without`.
    pub(super) fn refuse_without(&mut self, query: QueryId, component: ComponentId, draft: Draft) {
        let (decl, name) = (
            &self.ast.queries[query.index()],
            &self.schema[component].name,
        );
        if let Some(entry) = decl.body.without.iter().find(|it| it.text == name.text) {
            let help = format!("remove `{name}` from `without` of {}", decl.name);
            self.report.add(draft.at(entry.span, "").help(help));
        }
    }

    /// Distances are measured from a viewer's own value of the grid's component.
    fn require_position(&mut self, id: QueryId, query: &Text, component: ComponentId, grid: &Text) {
        let (terms, decl) = (&self.schema[id], &self.ast.queries[id.index()]);
        let lists = [
            ("fetch", &terms.fetch, &decl.body.fetch),
            ("with", &terms.with, &decl.body.with),
        ];
        // A list with an error of its own may have been meant to have the component.
        if lists.iter().any(|(key, found, written)| {
            found.contains(&component)
                || found.len() < written.len()
                || decl.key_errors.may_be_misspelt(key)
        }) {
            return;
        }
        let name = &self.schema[component].name;
        let elsewhere = [
            ("optional", &terms.optional, "fetch"),
            ("any", &terms.any, "with"),
            ("without", &terms.without, "with"),
        ];
        let help = match elsewhere.iter().find(|it| it.1.contains(&component)) {
            Some((from, _, to)) => format!("in {query}, move `{name}` from `{from}` to `{to}`"),
            None => format!("add `{name}` to `with` of {query}"),
        };
        let draft = Draft::error(format!(
            "a viewer needs `{name}`, but {query} does not require it"
        ))
        .at(query.span, "")
        .at(
            grid.span,
            format!("this grid measures distances by `{name}`"),
        )
        .at(decl.name.span, "declared here");
        self.report.add(draft.help(help));
    }

    fn radius(&mut self, index: IndexId, node: &Node) -> Option<f64> {
        let TypeKind::Primitive(point) = self.schema[self.schema[index].ty].kind else {
            return None;
        };
        let note = format!(
            "`radius` has the type of the axes of the grid's `{}`",
            point.name()
        );
        let value = convert(&*self.literal(node)?, point.axes()?.0);
        let radius = match self.or_report(value.map_err(|draft| draft.note(note)))? {
            Value::F32(radius) => radius.into(),
            Value::Fixed(radius) => radius.to_f64(),
            Value::Signed(radius) => radius as f64,
            _ => 0.0,
        };
        if radius > 0.0 && radius.is_finite() {
            return Some(radius);
        }
        let draft = Draft::error("`radius` must be finite and positive")
            .at(node.span, format!("this is {radius}"));
        self.or_report(Err(draft))
    }
}
