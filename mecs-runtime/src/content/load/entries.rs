//! The first pass: finds what the files hold, and checks its names.

use super::former_names::Former;
use super::{Loader, Table};
use crate::content::limits;
use crate::primitives::id_of;
use crate::reflect::{AssetId, ComponentId, SchemaInfo, Storage, is_derived};
use mecs_model::diagnostic::{and_list, is_invisible};
use mecs_model::report::Draft;
use mecs_model::source::Text;
use mecs_model::tree::{Item, Node};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

const KINDS: [&str; 4] = ["asset", "singleton", "prefab", "removed"];

#[derive(Default)]
pub(super) struct Entries<'t> {
    pub(super) records: Vec<(AssetId, Text, Cow<'t, Node>)>,
    /// The fields given for each singleton, in any file.
    pub(super) singletons: BTreeMap<ComponentId, Vec<&'t (Text, Node)>>,
    pub(super) prefabs: Vec<(Text, Cow<'t, Node>)>,
    pub(super) former: Vec<Former>,
    /// The first name with each id, for each asset and (under `None`) for prefabs.
    pub(super) ids: HashMap<(Option<AssetId>, u32), Text>,
}

/// A kind of declaration that content can name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Declared {
    Asset,
    Singleton,
    Component,
    Archetype,
}

impl Declared {
    const ALL: [Self; 4] = [
        Self::Asset,
        Self::Singleton,
        Self::Component,
        Self::Archetype,
    ];

    fn noun(self) -> &'static str {
        match self {
            Self::Asset => "an asset",
            Self::Singleton => "a singleton",
            Self::Component => "a component",
            Self::Archetype => "an archetype",
        }
    }

    fn usage(self, name: &str) -> String {
        match self {
            Self::Asset => format!("a record of it is written `[asset.{name}.some_name]`"),
            Self::Singleton => format!("its values are written under `[singleton.{name}]`"),
            Self::Component => format!("a prefab gives it as `components.{name} = {{}}`"),
            Self::Archetype => format!("a prefab names it as `archetype = \"{name}\"`"),
        }
    }
}

impl<'a> Loader<'a> {
    pub(super) fn gather<'t>(&mut self, files: &'t [Vec<(Text, Node)>]) -> Entries<'t> {
        let mut entries = Entries::default();
        for (kind, node) in files.iter().flatten() {
            match kind.text.as_str() {
                "asset" => {
                    for (asset, node) in self.table(node, "tables such as `[asset.Type.name]`") {
                        self.gather_records(asset, node, &mut entries);
                    }
                }
                "singleton" => {
                    for (name, node) in self.table(node, "tables such as `[singleton.Name]`") {
                        if let Some(id) = self.declared(Declared::Singleton, name) {
                            let fields = self.table(node, &format!("a table of fields of {name}"));
                            let given = entries.singletons.entry(ComponentId(id));
                            given.or_default().extend(fields);
                        }
                    }
                }
                "prefab" => {
                    for (name, node) in self.table(node, "tables such as `[prefab.name]`") {
                        let name = self.define(None, name, &mut entries);
                        let node = self.gather_renames(None, &name, node, &mut entries);
                        entries.prefabs.push((name, node));
                    }
                }
                "removed" => self.gather_removed(node, &mut entries),
                _ => self.unknown_kind(kind, node),
            }
        }
        entries
    }

    fn gather_records<'t>(&mut self, asset: &Text, node: &'t Node, entries: &mut Entries<'t>) {
        let Some(id) = self.declared(Declared::Asset, asset).map(AssetId) else {
            return self.excuse_keys(node);
        };
        let what = format!("a record such as `[asset.{}.some_name]`", asset.text);
        for (name, node) in self.table(node, &what) {
            self.catalogue.add_record(id, &name.normalised().text);
            if matches!(node.item, Item::Table(_)) {
                let name = self.define(Some(id), name, entries);
                let node = self.gather_renames(Some(id), &name, node, entries);
                entries.records.push((id, name, node));
            } else {
                self.report.add(node.expected(&what));
            }
        }
    }

    /// Checks the name of a record or prefab, and gives it normalised.
    fn define(&mut self, asset: Option<AssetId>, written: &Text, all: &mut Entries<'_>) -> Text {
        let name = written.normalised();
        self.check_name(asset, &name, all);
        // Ids that the first release stored are hashes of the name as it was written.
        if name.text != written.text {
            let (name, now) = (written.clone(), Some(name.text.clone()));
            all.former.push(Former { asset, name, now });
        }
        name
    }

    fn check_name(&mut self, asset: Option<AssetId>, name: &Text, all: &mut Entries<'_>) {
        let noun = asset.map_or("prefab".into(), |id| format!("`{}`", self.info[id].name));
        let first = all.ids.entry((asset, id_of(&name.text)));
        let first = first.or_insert_with(|| name.clone());
        let refuse = |message: &str| Draft::error(message).at(name.span, "");
        let draft = if name.text.is_empty() {
            refuse("a name cannot be empty").note("an empty name refers to nothing")
        } else if name.text.chars().count() > limits::NAME_LENGTH {
            let limit = limits::NAME_LENGTH;
            refuse(&format!("a name has at most {limit} characters"))
        } else if name.text.contains(is_invisible) {
            refuse(&format!("{name} has a character that does not show")).help("type it again")
        } else if first.span == name.span {
            return;
        } else if first.text == name.text {
            Draft::error(format!("the {noun} {name} is defined twice"))
                .at(name.span, "here")
                .at(first.span, "and first here")
                .help("remove or rename one")
        } else {
            Draft::error(format!("the names {first} and {name} give the same id"))
                .at(name.span, format!("this {noun}"))
                .at(first.span, "and this one")
                .help("rename one")
        };
        self.report.add(draft);
    }

    fn unknown_kind(&mut self, kind: &Text, node: &Node) {
        self.excuse_keys(node);
        let draft = Draft::error(format!("{kind} is not a kind of content")).at(kind.span, "");
        match self.kind_of(&kind.text) {
            Some(declared) => self.report.add(draft.help(declared.usage(&kind.text))),
            None => self.report.add_unknown(draft, &kind.text, KINDS, || {
                format!("a file may hold {}", and_list(KINDS))
            }),
        }
    }

    /// Whatever a misplaced table meant to define is not reported as missing too.
    fn excuse_keys(&mut self, node: &Node) {
        if let Item::Table(entries) = &node.item {
            for (name, node) in entries {
                self.catalogue.excuse(&name.text);
                self.excuse_keys(node);
            }
        }
    }

    /// The entries of a table; none, and an error, for anything else.
    pub(super) fn table<'t>(&mut self, node: &'t Node, what: &str) -> &'t Table {
        if let Item::Table(entries) = &node.item {
            return entries;
        }
        self.report.add(node.expected(what));
        &[]
    }

    /// The id of a declaration of the schema.
    pub(super) fn declared(&mut self, kind: Declared, name: &Text) -> Option<u32> {
        if let Some(id) = self.find(kind, &name.text) {
            return Some(id);
        }
        let draft = Draft::error(format!("{name} is not {}", kind.noun()));
        if let Some(actual) = self.kind_of(&name.text) {
            let draft = draft.at(name.span, format!("this is {}", actual.noun()));
            self.report.add(draft.help(actual.usage(&name.text)));
        } else {
            let info = self.info;
            let known = self.ids(kind).map(|id| name_of(info, kind, id));
            let known = known.filter(|it| !is_derived(it.0));
            self.report.add_not_among(draft, name, "the schema", known);
        }
        None
    }

    fn kind_of(&self, name: &str) -> Option<Declared> {
        let mut kinds = Declared::ALL.into_iter();
        kinds.find(|&kind| self.find(kind, name).is_some())
    }

    /// A binary search: each table is sorted by name.
    pub(super) fn find(&self, kind: Declared, name: &str) -> Option<u32> {
        let mut ids = self.ids(kind);
        while !ids.is_empty() {
            let middle = ids.start.midpoint(ids.end);
            match name_of(self.info, kind, middle).0.cmp(name) {
                std::cmp::Ordering::Less => ids.start = middle + 1,
                std::cmp::Ordering::Equal => return (!is_derived(name)).then_some(middle),
                std::cmp::Ordering::Greater => ids.end = middle,
            }
        }
        None
    }

    fn ids(&self, kind: Declared) -> std::ops::Range<u32> {
        let columns = self.info.components;
        let components = columns.partition_point(|column| column.storage.is_on_entities());
        let singletons = columns.partition_point(|column| column.storage != Storage::Resource);
        match kind {
            Declared::Asset => 0..self.info.assets.len() as u32,
            Declared::Archetype => 0..self.info.archetypes.len() as u32,
            Declared::Component => 0..components as u32,
            Declared::Singleton => components as u32..singletons as u32,
        }
    }
}

/// A declaration's name, and its former ones.
fn name_of<'a>(info: &SchemaInfo<'a>, kind: Declared, id: u32) -> (&'a str, &'a [&'a str]) {
    let ty = match kind {
        Declared::Asset => info[AssetId(id)].ty,
        Declared::Component | Declared::Singleton => info[ComponentId(id)].ty,
        Declared::Archetype => {
            let archetype = &info.archetypes[id as usize];
            return (archetype.name, archetype.renamed_from);
        }
    };
    (info[ty].name, info[ty].renamed_from)
}
