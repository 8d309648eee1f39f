//! Who gets each component, singleton, asset and message, and the entities of each archetype.

pub mod rules;

use std::fmt;

use mecs_codegen::model::{ComponentId, Name, Recipient, Schema};
use serde::Serialize;

use crate::answer::{Answer, Result};
use crate::language::Kind;
use crate::project::Project;
use crate::text::write_columns;
use rules::{Holds, applies, meaning, path_of};

#[derive(Serialize)]
pub struct Visibility {
    owner: Option<String>,
    rules: Vec<Explained>,
    declarations: Vec<Declared>,
}

#[derive(Serialize)]
struct Explained {
    name: String,
    meaning: String,
}

#[derive(Serialize)]
struct Declared {
    kind: Kind,
    name: String,
    sent: Sent,
}

/// Which clients get something.
#[derive(Serialize)]
pub struct Sent {
    to: Clients,
    /// The rules that apply to every entity in question.
    always_under: Vec<String>,
    /// Those that depend on what else the entity has.
    sometimes_under: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Clients {
    Nobody,
    FromOwner,
    Owner,
    SeesEntity,
    SawTarget,
    Everybody,
}

impl Visibility {
    pub fn of(project: &Project) -> Result<Self> {
        let schema = project.valid_schema()?;
        let rules = schema.visibility.iter().map(|it| Explained {
            name: it.name.text.clone(),
            meaning: meaning(schema, &it.rule),
        });
        Ok(Self {
            owner: schema.owner.as_ref().map(|it| path_of(schema, it)),
            rules: rules.collect(),
            declarations: declarations(schema),
        })
    }
}

fn declarations(schema: &Schema) -> Vec<Declared> {
    let mut all = Vec::new();
    let mut add = |kind, name: &Name, sent| {
        let name = name.text.clone();
        all.push(Declared { kind, name, sent });
    };
    let all_or_none = |is_sent| match is_sent {
        true => Sent::to(Clients::Everybody),
        false => Sent::to(Clients::Nobody),
    };
    for (id, it) in schema
        .components
        .iter()
        .filter(|it| !it.1.name.is_internal())
    {
        let sent = match (it.replicate, it.owner_only) {
            (false, _) if it.input.is_some() => Sent::to(Clients::FromOwner),
            (false, _) => Sent::to(Clients::Nobody),
            (true, true) => Sent::to(Clients::Owner),
            (true, false) => Sent::under_rules(schema, Clients::SeesEntity, &[id], None),
        };
        add(Kind::Component, &it.name, sent);
    }
    for it in schema
        .singletons
        .values()
        .filter(|it| it.resource.is_none())
    {
        add(Kind::Singleton, &it.name, all_or_none(it.replicate));
    }
    for it in schema.assets.values() {
        add(Kind::Asset, &it.name, all_or_none(it.replicate));
    }
    for it in schema.messages.values().filter(|it| it.built_in.is_none()) {
        let sent = match (it.to == Recipient::Clients, it.target) {
            (true, Some(_)) => Sent::under_rules(schema, Clients::SawTarget, &[], None),
            (is_sent, _) => all_or_none(is_sent),
        };
        add(Kind::Message, &it.name, sent);
    }
    for it in schema.archetypes.values() {
        let mut parts = it.components.iter().chain(&it.optional);
        let is_public = |id: &ComponentId| schema[*id].replicate && !schema[*id].owner_only;
        let sent = match parts.any(is_public) {
            true => Sent::under_rules(
                schema,
                Clients::SeesEntity,
                &it.components,
                Some(&it.optional),
            ),
            false => Sent::to(Clients::Nobody),
        };
        add(Kind::Archetype, &it.name, sent);
    }
    all
}

impl Sent {
    /// For a kind of declaration that clients can get.
    pub fn of(schema: &Schema, kind: Kind, name: &str) -> Option<Self> {
        let mut all = declarations(schema).into_iter();
        Some(all.find(|it| it.kind == kind && it.name == name)?.sent)
    }

    fn to(to: Clients) -> Self {
        Self {
            to,
            always_under: Vec::new(),
            sometimes_under: Vec::new(),
        }
    }

    /// To those `clients`, or to everybody if no rule can apply.
    fn under_rules(
        schema: &Schema,
        clients: Clients,
        certain: &[ComponentId],
        optional: Option<&[ComponentId]>,
    ) -> Self {
        let mut sent = Self::to(Clients::Everybody);
        for it in &schema.visibility {
            let names = match applies(schema, &it.rule, certain, optional) {
                Holds::Never => continue,
                Holds::Sometimes => &mut sent.sometimes_under,
                Holds::Always => &mut sent.always_under,
            };
            names.push(it.name.text.clone());
            sent.to = clients;
        }
        sent
    }
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.to {
            Clients::Nobody => "nobody",
            Clients::FromOwner => "only the owner, who sends it",
            Clients::Owner => "the owner",
            Clients::SeesEntity => "whoever sees the entity",
            Clients::SawTarget => "whoever saw the target",
            Clients::Everybody => "everybody",
        })?;
        let lists = [
            ("always", &self.always_under),
            ("sometimes", &self.sometimes_under),
        ];
        (lists.iter().filter(|(_, names)| !names.is_empty()))
            .try_for_each(|(when, names)| write!(f, "; {when} under {}", names.join(", ")))
    }
}

impl Answer for Visibility {}

impl fmt::Display for Visibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(owner) = &self.owner {
            writeln!(f, "An entity always goes to the player in its `{owner}`.")?;
            (self.rules.iter()).try_for_each(|it| writeln!(f, "{}: {}.", it.name, it.meaning))?;
            writeln!(f)?;
        }
        let rows = (self.declarations.iter())
            .map(|it| [it.kind.to_string(), it.name.clone(), it.sent.to_string()]);
        write_columns(f, 0, &rows.collect::<Vec<_>>())
    }
}
