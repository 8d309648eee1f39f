//! Everything that the files name, and where. It needs no valid schema.

use std::collections::hash_map::{Entry, HashMap};

use mecs_codegen::model::{Schema, System};
use mecs_model::diagnostic::{closest, or_list};
use mecs_model::source::normalised;
use serde::Serialize;

use crate::answer::{Failure, Result};
use crate::language::{Kind, Side};
use crate::project::Project;
use crate::toml::{Outline, Word, borrowed, owned};

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub kind: Kind,
    /// A field, variant, flag or record has its owner's name in front: `Health.max`, `Weapon.bow`,
    /// `Order.Move.goal`.
    pub name: String,
    pub file: String,
    pub line: usize,
    pub doc: String,
    /// Known only while the schema is valid.
    pub role: Option<Role>,
    /// The keys that lead to it. A variant or flag goes by its name in the list.
    #[serde(skip)]
    pub path: Vec<String>,
}

/// What a component or a system is to prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Input,
    Predicted,
}

/// A name for people, such as `Walk (predicted)`.
fn labelled(name: &str, role: Option<Role>) -> String {
    role.map_or_else(|| name.to_owned(), |role| format!("{name} ({role})"))
}

pub fn system_label(system: &System) -> String {
    labelled(&system.name.text, system.predict.then_some(Role::Predicted))
}

impl Item {
    pub fn label(&self) -> String {
        labelled(&self.name, self.role)
    }

    pub fn keys(&self) -> Vec<&str> {
        borrowed(&self.path)
    }

    /// The declaration that a part, a record or values belong to.
    pub fn owner(&self) -> &str {
        self.path.get(1).map_or("", String::as_str)
    }

    /// What is in front of its own name: its owner, or for a variant's field `Order.Move`.
    pub fn parent(&self) -> &str {
        let front = self.name.strip_suffix(self.own_name());
        (front.and_then(|it| it.strip_suffix('.'))).unwrap_or(self.owner())
    }

    pub fn is_variant_field(&self) -> bool {
        self.kind == Kind::Field && self.path[0] == Kind::Enum.word()
    }

    /// Its name, without its owner's in front.
    pub fn own_name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// Of the file that it is in.
    pub fn outline<'p>(&self, project: &'p Project) -> Option<Outline<'p>> {
        Outline::of(project.files.text(self.kind.side(), &self.file)?)
    }

    pub fn matches(&self, search: &str) -> bool {
        let search = search.to_lowercase();
        self.name.to_lowercase().contains(&search) || self.doc.to_lowercase().contains(&search)
    }
}

/// In the order written.
#[derive(Default)]
pub struct Catalogue {
    pub items: Vec<Item>,
    positions: HashMap<(Kind, String), usize>,
    /// The first file that is not TOML, whose items are missing.
    pub unparsed: Option<String>,
}

impl Catalogue {
    pub fn of(project: &Project) -> Self {
        let mut catalogue = Self::default();
        for (side, source) in project.files.all() {
            match Outline::of(source.text()) {
                Some(outline) => catalogue.add_file(side, source.path(), &outline),
                None => _ = catalogue.unparsed.get_or_insert(source.path().to_owned()),
            }
        }
        if let Some(schema) = &project.schema {
            catalogue.add_schedules(schema);
            catalogue.add_roles(schema);
        }
        catalogue
    }

    /// A schedule needs no table. One that has none is placed at its first system.
    fn add_schedules(&mut self, schema: &Schema) {
        for (_, schedule) in schema.schedules.iter().filter(|(id, _)| id.is_named()) {
            let first = schedule.order.first().map(|&id| &schema[id].name.text);
            if let Some(system) = first.and_then(|it| self.get(Kind::System, it)).cloned() {
                let path = ["schedule", &schedule.name.text];
                self.add(Kind::Schedule, &path, (&system.file, system.line));
            }
        }
    }

    fn add_roles(&mut self, schema: &Schema) {
        let inputs = schema.components.values().filter(|it| it.input.is_some());
        let predicted = schema.systems.values().filter(|it| it.predict);
        let inputs = inputs.map(|it| (Kind::Component, &it.name, Role::Input));
        for (kind, name, role) in
            inputs.chain(predicted.map(|it| (Kind::System, &it.name, Role::Predicted)))
        {
            if let Some(&position) = self.positions.get(&(kind, name.text.clone())) {
                self.items[position].role = Some(role);
            }
        }
    }

    /// The first place that names an item is its place.
    fn add(&mut self, kind: Kind, path: &[&str], (file, line): (&str, usize)) {
        let name = name_at(kind, path);
        if let Entry::Vacant(entry) = self.positions.entry((kind, normalised(&name).into())) {
            entry.insert(self.items.len());
            self.items.push(Item {
                kind,
                name,
                file: file.to_owned(),
                line,
                doc: String::new(),
                role: None,
                path: owned(path),
            });
        }
    }

    /// Refuses a project with a file that cannot be read or parsed.
    pub fn complete(project: &Project) -> Result<Self> {
        let catalogue = Self::of(project);
        let error = match &catalogue.unparsed {
            Some(file) => format!("`{file}` is not valid TOML"),
            None if project.files.unreadable().next().is_none() => return Ok(catalogue),
            None => "not all of the project can be read".to_owned(),
        };
        Err(Failure::refusal(error).because(project.errors().cloned()))
    }

    fn add_file(&mut self, side: Side, file: &str, outline: &Outline<'_>) {
        let (mut line, mut counted) = (1, 0);
        let mut docs = Vec::new();
        outline.words(&mut |word, span| {
            if let Some((kind, path)) = defined_by(side, word) {
                line += outline.text[counted..span.start].matches('\n').count();
                counted = span.start;
                // A variant is listed before its fields, even if its `name` is written after them.
                if let ["enum", _, _, _, "fields", _] = path[..] {
                    self.add(Kind::Variant, &path[..4], (file, line));
                }
                self.add(kind, &path, (file, line));
            } else if let ([path @ .., "doc"], false, Side::Schema) = (word.path, word.is_key, side)
                && let Some((kind, _)) = defined_by(side, Word::key(path))
            {
                docs.push(((kind, name_at(kind, path)), word.text.to_owned()));
            }
        });
        for (item, doc) in docs {
            if let Some(&position) = self.positions.get(&item) {
                self.items[position].doc = doc;
            }
        }
    }

    /// The declaration or the variant that has this part.
    pub fn parent_of(&self, part: &Item) -> Result<&Item> {
        let kind =
            (part.is_variant_field().then_some(Kind::Variant)).or(Kind::named(&part.path[0]));
        self.find(kind, part.parent())
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&Item> {
        let name = if kind == Kind::Schema { "schema" } else { name };
        Some(&self.items[*self.positions.get(&(kind, normalised(name).into_owned()))?])
    }

    /// Without a kind, a declaration is preferred to content of the same name.
    pub fn find(&self, kind: Option<Kind>, name: &str) -> Result<&Item> {
        let any = || Kind::all().find_map(|kind| self.get(kind, name).filter(|it| it.name == name));
        if let Some(item) = kind.map_or_else(any, |kind| self.get(kind, name)) {
            return Ok(item);
        }
        let peers = (self.items.iter()).filter(|item| kind.is_none_or(|kind| kind == item.kind));
        let owned = peers.clone().filter(|item| item.own_name() == name);
        let owned: Vec<_> = owned.map(|item| &item.name).collect();
        let hint = match (any(), closest(name, peers.map(|item| item.name.as_str()))) {
            _ if !owned.is_empty() => format!("; did you mean {}?", or_list(owned)),
            (Some(other), _) => format!("; did you mean `{} {name}`?", other.kind),
            (_, Some(guess)) => format!("; did you mean `{guess}`?"),
            _ => String::new(),
        };
        let what = kind.map_or("nothing".to_owned(), |kind| format!("no {kind}"));
        Err(Failure::misuse(format!(
            "there is {what} called `{name}`{hint}"
        )))
    }
}

/// The kind and path of the item whose name this word is.
pub fn defined_by<'a>(side: Side, word: Word<'a>) -> Option<(Kind, Vec<&'a str>)> {
    let parts = |kind: &str| Kind::named(kind).filter(|it| it.is_declaration())?.parts();
    let kind = match (side, word.is_key, word.path) {
        (Side::Schema, true, ["schema"]) => Kind::Schema,
        (Side::Schema, true, ["schedule", _]) => Kind::Schedule,
        (Side::Schema, true, [kind, _]) => Kind::named(kind).filter(|it| it.is_declaration())?,
        (Side::Schema, true, [kind, _, list, _]) => parts(kind).filter(|it| it.1 == *list)?.0,
        (Side::Schema, true, ["enum", _, "variants", _, "fields", _]) => Kind::Field,
        (Side::Schema, false, [kind, owner, list] | [kind, owner, list, _, "name"]) => {
            let (part, _) = parts(kind).filter(|it| it.0 != Kind::Field && it.1 == *list)?;
            return Some((part, vec![kind, owner, list, word.text]));
        }
        (Side::Content, true, ["asset", _, _]) => Kind::Record,
        (Side::Content, true, ["singleton", _]) => Kind::Values,
        (Side::Content, true, ["prefab", _]) => Kind::Prefab,
        _ => return None,
    };
    Some((kind, word.path.to_vec()))
}

pub fn name_at(kind: Kind, path: &[&str]) -> String {
    match path {
        [_, owner, _, variant, _, field] => format!("{owner}.{variant}.{field}"),
        [_, owner, .., name] if kind.is_part() || kind == Kind::Record => format!("{owner}.{name}"),
        _ => path.last().copied().unwrap_or_default().to_owned(),
    }
}
