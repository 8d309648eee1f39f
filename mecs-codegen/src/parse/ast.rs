//! The declarations as written: keys and value shapes are checked, names are not.

use std::collections::HashSet;

use mecs_model::tree::Node;

use crate::model::{Delivery, OnDespawn, Recipient, SystemId};
use crate::report::{Draft, Report};
use crate::source::{Span, Text};

/// Each list is sorted by name, with resources after the other records. So a position in it is the id in the model.
#[derive(Default)]
pub(crate) struct Ast {
    pub header: Option<Header>,
    pub constants: Vec<Decl<Constant>>,
    pub enums: Vec<Decl<Members>>,
    pub flags: Vec<Decl<Members>>,
    pub records: Vec<Decl<Record>>,
    pub archetypes: Vec<Decl<Archetype>>,
    pub queries: Vec<Decl<Query>>,
    pub indexes: Vec<Decl<Index>>,
    pub visibility: Vec<Decl<Visibility>>,
    pub systems: Vec<Decl<System>>,
    /// Only those with a table. A system's `schedule` is enough to make one.
    pub schedules: Vec<Decl<()>>,
    /// Names that text with an error may have declared. Using one is not a further error.
    pub excused: HashSet<String>,
}

impl Ast {
    pub fn system(&self, id: SystemId) -> &Decl<System> {
        &self.systems[id.index()]
    }
}

pub(crate) struct Header {
    pub span: Span,
    pub name: String,
    pub doc: String,
    pub tick_rate: Option<Node>,
    pub owner: Option<Text>,
    /// Whether it has an `owner`, or a key that may have been meant as one.
    pub may_have_owner: bool,
    pub removed: Vec<Text>,
}

/// A declaration, field, variant or flag.
pub(crate) struct Decl<Body> {
    pub name: Text,
    pub doc: String,
    pub renamed_from: Vec<Text>,
    /// The fields, variants or flags that it once had.
    pub removed: Vec<Text>,
    pub key_errors: KeyErrors,
    pub body: Body,
}

impl<Body> Decl<Body> {
    pub fn plain(name: Text, body: Body) -> Self {
        Self {
            name,
            doc: String::new(),
            renamed_from: Vec::new(),
            removed: Vec::new(),
            key_errors: KeyErrors::default(),
            body,
        }
    }

    /// Reports that it lacks a key, unless that follows from another error.
    pub fn report_missing(&self, key: &str, example: &str, report: &mut Report) {
        if !self.key_errors.may_be_misspelt(key) {
            let draft =
                Draft::error(format!("{} has no `{key}`", self.name)).at(self.name.span, "");
            report.add(draft.help(format!("add one, such as `{example}`")));
        }
    }

    pub fn old_names(&self) -> Vec<String> {
        self.renamed_from
            .iter()
            .map(|name| name.text.clone())
            .collect()
    }
}

/// What was wrong with a table's keys, so that later stages do not report its consequences.
#[derive(Default)]
pub(crate) struct KeyErrors {
    /// Keys that had a bad value, or that an unknown key resembled.
    pub keys: Vec<&'static str>,
    /// An unknown key resembled nothing, so any missing key may have been meant.
    pub has_unknown_key: bool,
}

impl KeyErrors {
    pub fn is_invalid(&self, key: &str) -> bool {
        self.keys.contains(&key)
    }

    pub fn may_be_misspelt(&self, key: &str) -> bool {
        self.has_unknown_key || self.is_invalid(key)
    }
}

pub(crate) struct Constant {
    pub value: Option<Node>,
    pub ty: Option<Text>,
}

pub(crate) type Members = Vec<Decl<()>>;

pub(crate) struct Record {
    pub kind: RecordKind,
    pub fields: Vec<Decl<Field>>,
    pub max_size: Option<Node>,
}

pub(crate) enum RecordKind {
    Struct,
    Component {
        sparse: bool,
        enableable: bool,
        /// With the place of the value, if there is one.
        replicate: Option<(Replicate, Span)>,
        /// The place of `input = true`.
        input: Option<Span>,
        history: Option<Node>,
        teleport: Option<Node>,
    },
    /// The component that the engine puts on what a predicted system spawns.
    Origin,
    Singleton {
        replicate: bool,
    },
    Asset {
        replicate: bool,
    },
    Message {
        to: Recipient,
        delivery: Delivery,
        target: Option<Text>,
    },
    /// A message that the engine sends. The spans of its fields point nowhere.
    BuiltIn(crate::model::BuiltIn),
    /// The fields of a variant, under a name such as `Order.Move`.
    Payload,
    /// It has no fields, but the path of a Rust type.
    Resource(Option<Text>),
}

impl RecordKind {
    /// The place of a component's `input = true`.
    pub fn input(&self) -> Option<Span> {
        match self {
            Self::Component { input, .. } => *input,
            _ => None,
        }
    }

    /// Whether the engine declares it.
    pub fn is_built_in(&self) -> bool {
        matches!(self, Self::BuiltIn(_) | Self::Origin)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replicate {
    No,
    Yes,
    Owner,
}

pub(crate) struct Archetype {
    pub components: Vec<Text>,
    pub optional: Vec<Text>,
}

pub(crate) struct Field {
    pub ty: Option<Text>,
    pub default: Option<Node>,
    pub on_despawn: Option<OnDespawn>,
}

impl Field {
    pub fn of_type(ty: Option<Text>) -> Self {
        Self {
            ty,
            default: None,
            on_despawn: None,
        }
    }
}

pub(crate) struct Query {
    pub fetch: Vec<Text>,
    pub optional: Vec<Text>,
    pub with: Vec<Text>,
    pub without: Vec<Text>,
    pub any: Vec<Text>,
    pub disabled: Vec<Text>,
}

impl Query {
    /// Its entry for a component, under any key.
    pub fn term(&self, component: &str) -> Option<&Text> {
        let lists = [
            &self.fetch,
            &self.optional,
            &self.with,
            &self.without,
            &self.any,
            &self.disabled,
        ];
        lists.into_iter().flatten().find(|it| it.text == component)
    }
}

pub(crate) struct Index {
    pub grid: Option<Text>,
    pub key: Option<Text>,
    pub cell: Option<Node>,
    pub query: Option<Text>,
}

pub(crate) struct Visibility {
    pub shown: Option<Text>,
    pub index: Option<Text>,
    pub viewer: Option<Text>,
    pub radius: Option<Node>,
}

pub(crate) struct System {
    pub each: Option<Text>,
    pub queries: Vec<Text>,
    pub reads: Vec<Text>,
    pub reads_previous: Vec<Text>,
    pub writes: Vec<Text>,
    pub sends: Vec<Text>,
    pub receives: Vec<Text>,
    pub receives_previous: Vec<Text>,
    pub spawns: Vec<Text>,
    pub despawns: bool,
    pub requires: Vec<Text>,
    /// The place of `predict = true`.
    pub predict: Option<Span>,
    pub schedule: Option<Text>,
}

impl Decl<System> {
    /// Where `name` is in one of the system's lists.
    pub fn span_in(&self, list: &[Text], name: &str) -> Span {
        list.iter()
            .find(|entry| entry.text == name)
            .map_or(self.name.span, |entry| entry.span)
    }
}
