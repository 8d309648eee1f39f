//! Finds entities by name, component and value: `Unit !Slowed Health.current < 50 "red leader"`.

use crate::error::{Error, Result};
use crate::field::{Field, Part, declared, parse_entity, position};
use crate::lens::Lens;
use crate::text::Printer;
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{ArchetypeId, ComponentId, Kind, Scalar, SchemaInfo};
use std::cmp::Ordering;

const TERMS_MAX: usize = 32;
/// The longer ones come first.
const OPERATORS: [&str; 8] = ["<=", ">=", "!=", "==", "<", ">", "=", "~"];

/// Terms that must all hold. Each may be negated.
pub(crate) struct Search(Vec<(bool, Term)>);

enum Term {
    Entity(Entity),
    Slot(u32),
    Archetype(ArchetypeId),
    Has(Field),
    Compare(Field, &'static str, Literal),
    /// In lower case, with the fields that can hold a word.
    Word(String, Vec<Field>),
}

struct Literal {
    text: String,
    integer: Option<i128>,
    number: Option<f64>,
}

#[derive(Clone, Copy)]
enum Token<'t> {
    Not,
    Operator(&'static str),
    Bare(&'t str),
    Quoted(&'t str),
}

fn tokens(mut text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let (token, rest) = if text.is_empty() {
            return Ok(tokens);
        } else if let Some(operator) = OPERATORS.into_iter().find(|it| text.starts_with(it)) {
            (Token::Operator(operator), &text[operator.len()..])
        } else if let Some(rest) = text.strip_prefix('!') {
            (Token::Not, rest)
        } else if let Some(rest) = text.strip_prefix('"') {
            let open = || Error::new("a quote is not closed");
            let (quoted, rest) = rest.split_once('"').ok_or_else(open)?;
            (Token::Quoted(quoted), rest)
        } else {
            let end = text.find(|it: char| it.is_whitespace() || "<>=!~\"".contains(it));
            let (bare, rest) = text.split_at(end.unwrap_or(text.len()));
            (Token::Bare(bare), rest)
        };
        tokens.push(token);
        text = rest;
    }
}

impl Search {
    pub(crate) fn parse(info: &SchemaInfo<'_>, text: &str) -> Result<Self> {
        use Token::{Bare, Not, Operator, Quoted};
        let (tokens, mut terms) = (tokens(text)?, Vec::new());
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let is_negated = matches!(rest[0], Not);
            let term;
            (term, rest) = match &rest[usize::from(is_negated)..] {
                [
                    Bare(path),
                    Operator(operator),
                    Bare(value) | Quoted(value),
                    rest @ ..,
                ] => (Term::compare(info, path, operator, value)?, rest),
                [Bare(word), rest @ ..] => (Term::bare(info, word)?, rest),
                [Quoted(text), rest @ ..] => (Term::word(info, text), rest),
                [Operator(operator), ..] => {
                    return Err(Error::new(format_args!(
                        "`{operator}` needs a field before it and a value after it"
                    )));
                }
                [] | [Not, ..] => return Err(Error::new("`!` needs a term after it")),
            };
            terms.push((is_negated, term));
            if terms.len() > TERMS_MAX {
                return Err(Error::new(format_args!(
                    "a search has at most {TERMS_MAX} terms"
                )));
            }
        }
        Ok(Self(terms))
    }

    /// The fields that it asks about.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.0.iter().filter_map(|term| match term {
            (false, Term::Has(field)) | (_, Term::Compare(field, ..)) => Some(field),
            _ => None,
        })
    }

    /// The entities that match, in order. With `among`, only those that have that component.
    pub(crate) fn find<'a>(
        &'a self,
        lens: Lens<'a>,
        printer: Printer<'a>,
        among: Option<ComponentId>,
    ) -> impl Iterator<Item = Entity> + 'a {
        let required = self.0.iter().find_map(|term| match term {
            (false, Term::Has(field) | Term::Compare(field, ..)) => Some(field.component),
            _ => None,
        });
        lens.entities(among.or(required)).filter(move |&entity| {
            (self.0.iter())
                .all(|(is_negated, term)| term.holds(lens, printer, entity) != *is_negated)
        })
    }
}

/// A field of entities, as opposed to one of a singleton.
pub(crate) fn entity_field(info: &SchemaInfo<'_>, path: &str) -> Result<Field> {
    let field = Field::parse(info, path)?;
    match info[field.component].storage.is_on_entities() {
        true => Ok(field),
        false => Err(Error::new(format_args!(
            "`{}` is a singleton, which no entity has",
            info[field.component].name
        ))),
    }
}

impl Term {
    fn bare(info: &SchemaInfo<'_>, word: &str) -> Result<Self> {
        let archetypes = info.archetypes.iter().map(|it| it.name);
        let field = entity_field(info, word);
        // Of a component and an archetype that differ only in case, the one that was typed wins.
        let is_exact = field.as_ref().is_ok_and(|it| it.path == word);
        Ok(if let Some(entity) = parse_entity(word) {
            Self::Entity(entity)
        } else if let Ok(slot) = word.parse() {
            Self::Slot(slot)
        } else if let Some(index) = position(archetypes, word).filter(|_| !is_exact) {
            Self::Archetype(ArchetypeId(index as u32))
        } else if field.is_ok() || word.contains('.') {
            Self::Has(field?)
        } else {
            Self::word(info, word)
        })
    }

    fn word(info: &SchemaInfo<'_>, word: &str) -> Self {
        let paths = declared(info).flat_map(|(id, name)| {
            let fields = info[info[id].ty].fields().iter();
            fields.map(move |field| format!("{name}.{}", field.name))
        });
        let fields = paths.filter_map(|path| entity_field(info, &path).ok());
        let fields = fields.filter(|field| {
            use Kind::{Asset, Enum, OneOf, Prefab, Str};
            matches!(
                field.kind(info),
                Some(Asset { .. } | Enum(_) | OneOf(_) | Prefab { .. } | Str)
            )
        });
        Self::Word(word.to_lowercase(), fields.collect())
    }

    fn compare(
        info: &SchemaInfo<'_>,
        path: &str,
        operator: &'static str,
        value: &str,
    ) -> Result<Self> {
        let mut field = entity_field(info, path)?;
        // A component with one field stands for that field.
        if let Some(Kind::Struct([only])) = field.kind(info) {
            field = entity_field(info, &format!("{}.{}", field.path, only.name))?;
        }
        let literal = Literal {
            text: value.to_lowercase(),
            integer: value.parse().ok(),
            number: value.parse().ok(),
        };
        if operator.starts_with(['<', '>']) && !(field.is_number(info) && literal.number.is_some())
        {
            let culprit = if field.is_number(info) {
                value
            } else {
                &field.path
            };
            return Err(Error::new(format_args!(
                "`{operator}` compares numbers, and {culprit:?} is not one"
            )));
        }
        Ok(Self::Compare(field, operator, literal))
    }

    #[inline]
    fn holds(&self, lens: Lens<'_>, printer: Printer<'_>, entity: Entity) -> bool {
        match self {
            Self::Entity(wanted) => entity == *wanted,
            Self::Slot(slot) => entity.slot() == *slot,
            Self::Archetype(id) => lens.world.archetype(entity) == Some(*id),
            Self::Has(field) => lens.part(entity, field).is_some(),
            Self::Compare(field, operator, literal) => {
                (lens.part(entity, field)).is_some_and(|it| literal.admits(operator, it, printer))
            }
            Self::Word(word, fields) => {
                let archetype = lens.world.archetype(entity);
                let names = [
                    lens.world.name(entity),
                    archetype.map(|id| lens.world.info()[id].name),
                ];
                let values = fields.iter().map(|it| printer.word(lens.part(entity, it)?));
                names
                    .into_iter()
                    .chain(values)
                    .flatten()
                    .any(|it| contains(it, word))
            }
        }
    }
}

impl Literal {
    fn admits(&self, operator: &str, part: Part<'_>, printer: Printer<'_>) -> bool {
        if operator != "~" && self.number.is_some() && part.number().is_some() {
            return self
                .order(part)
                .map_or(operator == "!=", |order| match operator {
                    "<" => order.is_lt(),
                    "<=" => order.is_le(),
                    ">" => order.is_gt(),
                    ">=" => order.is_ge(),
                    "!=" => order.is_ne(),
                    _ => order.is_eq(),
                });
        }
        match operator {
            "~" => match part.scalar() {
                // It would print with quotes and escapes.
                Some(Scalar::Str(text)) => contains(text, &self.text),
                _ => contains(&printer.text(part), &self.text),
            },
            "<" | "<=" | ">" | ">=" => false,
            _ => {
                let is_equal = |text: &str| match text.is_ascii() {
                    true => text.eq_ignore_ascii_case(&self.text),
                    false => text.to_lowercase() == self.text,
                };
                printer
                    .word(part)
                    .map_or_else(|| is_equal(&printer.text(part)), is_equal)
                    == (operator != "!=")
            }
        }
    }

    /// An integer keeps all of its bits, and `0.1` equals the `f32` that prints so.
    fn order(&self, part: Part<'_>) -> Option<Ordering> {
        match (part.scalar()?, part.integer().zip(self.integer)) {
            (_, Some((it, integer))) => Some(it.cmp(&integer)),
            (Scalar::F32(it), _) => it.partial_cmp(&(self.number? as f32)),
            _ => part.number()?.partial_cmp(&self.number?),
        }
    }
}

/// `word` is in lower case.
fn contains(text: &str, word: &str) -> bool {
    match text.is_ascii() && !word.is_empty() {
        true => {
            (text.as_bytes().windows(word.len())).any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
        }
        false => text.to_lowercase().contains(word),
    }
}
