//! Whether a changed key may show clients something that the old schema kept from them.
//!
//! It errs towards yes: a rule that reads another field may hide as much, but nothing here can tell.

use std::collections::HashMap;

use mecs_codegen::model::{Recipient, Rule, Schema};

use super::declarations::{Declaration, entries};
use crate::visibility::rules::applies;

/// A key that differs between two versions of a declaration. Both values have the new names.
pub struct ChangedKey<'a> {
    pub old: &'a Declaration<'a>,
    pub new: &'a Declaration<'a>,
    pub key: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

impl ChangedKey<'_> {
    pub fn reveals(&self, old: &Schema, new: &Schema, new_names: &HashMap<&str, &str>) -> bool {
        let (before, after, name) = (self.before, self.after, self.old.name);
        let mut by_distance = old.visibility.iter().filter_map(|it| match it.rule {
            Rule::Range { index, viewer, .. } => Some((&old[index], &old[viewer])),
            Rule::Bits { .. } => None,
        });
        match (self.old.kind, self.key) {
            (_, "replicate") => before == "false" || after == "true",
            ("message", "to") => after == "clients",
            ("message", "target") => {
                let mut sent = new
                    .messages
                    .values()
                    .filter(|it| it.to == Recipient::Clients);
                !old.visibility.is_empty()
                    && !before.is_empty()
                    && sent.any(|it| it.name.text == self.new.name)
            }
            ("visibility", "radius") => {
                matches!([before, after].map(str::parse::<f64>), [Ok(was), Ok(is)] if is > was)
            }
            ("visibility", _) => true,
            // Without a query, a grid has more entities, and so its rule hides more.
            ("index", "grid" | "query") if !after.is_empty() => {
                by_distance.any(|(index, _)| index.name.text == name)
            }
            ("query", _) => by_distance.any(|(index, viewer)| {
                let picks_hidden = index.query.is_some_and(|id| old[id].name.text == name);
                picks_hidden && self.matches_fewer(before, after)
                    || viewer.name.text == name && self.matches_fewer(after, before)
            }),
            // A query takes a disabled component as absent.
            ("component", "enableable") if after == "true" => by_distance
                .any(|(_, viewer)| viewer.without.iter().any(|&id| old[id].name.text == name)),
            // A client then says what its player sees, or from where.
            ("component", "input") if after == "true" => new.visibility.iter().any(|it| {
                let of_viewer = match it.rule {
                    Rule::Bits { ref viewer, .. } => viewer.component,
                    Rule::Range { index, .. } => new[index].component,
                };
                new[of_viewer].name.text == self.new.name
            }),
            ("archetype", _) => self.escapes_a_rule(old, new, new_names),
            _ => false,
        }
    }

    /// Whether a query may lose an entity as this list of it goes `from` one value `to` another.
    fn matches_fewer(&self, from: &str, to: &str) -> bool {
        let (from, to) = (entries(from), entries(to));
        match self.key {
            "optional" => false,
            "any" => !to.is_empty() && (from.is_empty() || !from.is_subset(&to)),
            _ => !to.is_subset(&from),
        }
    }

    fn escapes_a_rule(&self, old: &Schema, new: &Schema, new_names: &HashMap<&str, &str>) -> bool {
        let coverage = |schema: &Schema, archetype: &str, rule: &str| {
            let it = schema
                .archetypes
                .values()
                .find(|it| it.name.text == archetype)?;
            let rule = schema.visibility.iter().find(|it| it.name.text == rule)?;
            Some(applies(
                schema,
                &rule.rule,
                &it.components,
                Some(&it.optional),
            ))
        };
        old.visibility.iter().any(|it| {
            let name = it.name.text.as_str();
            let now = (new_names.get(name)).and_then(|it| coverage(new, self.new.name, it));
            now.is_some() && now < coverage(old, self.old.name, name)
        })
    }
}
