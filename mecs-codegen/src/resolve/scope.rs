//! The one global namespace.

use mecs_model::sort::sort_by_key;
use std::collections::HashMap;

use super::Resolver;
use crate::model::{
    ArchetypeId, AssetId, ComponentId, ConstantId, EnumId, FlagsId, Id, IndexId, MessageId, Name,
    QueryId, RecordId, SingletonId,
};
use crate::names;
use crate::parse::ast::RecordKind;
use crate::parse::{Ast, Decl};
use crate::report::{Draft, Report};
use crate::source::{Span, Text};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symbol {
    Constant(ConstantId),
    Enum(EnumId),
    Flags(FlagsId),
    Struct(RecordId),
    Component(ComponentId),
    Singleton(SingletonId),
    Resource(SingletonId),
    Asset(AssetId),
    Message(MessageId),
    Archetype(ArchetypeId),
    Query(QueryId),
    Index(IndexId),
    Visibility,
    System,
}

impl Symbol {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Constant(_) => "a constant",
            Self::Enum(_) => "an enum",
            Self::Flags(_) => "a set of flags",
            Self::Struct(_) => "a struct",
            Self::Component(_) => "a component",
            Self::Singleton(_) => "a singleton",
            Self::Resource(_) => "a resource",
            Self::Asset(_) => "an asset",
            Self::Message(_) => "a message",
            Self::Archetype(_) => "an archetype",
            Self::Query(_) => "a query",
            Self::Index(_) => "an index",
            Self::Visibility => "a visibility rule",
            Self::System => "a system",
        }
    }
}

pub(super) struct Entry {
    pub symbol: Symbol,
    /// `None` for a built-in message.
    pub span: Option<Span>,
    /// Its declaration has an error, so its uses are dropped in silence.
    pub is_broken: bool,
}

pub(super) struct Scope<'a> {
    pub entries: HashMap<&'a str, Entry>,
    /// The symbol of each record.
    pub records: Vec<Symbol>,
    /// The fields of variants, by names such as `Order.Move`.
    pub payloads: HashMap<&'a str, RecordId>,
}

impl<'a> Scope<'a> {
    pub fn new(ast: &'a Ast, report: &mut Report) -> Self {
        let mut scope = Self {
            entries: HashMap::new(),
            records: record_symbols(ast),
            payloads: HashMap::new(),
        };
        let mut declared = Vec::new();
        declared.extend(symbols(&ast.constants, Symbol::Constant));
        declared.extend(symbols(&ast.enums, Symbol::Enum));
        declared.extend(symbols(&ast.flags, Symbol::Flags));
        declared.extend(symbols(&ast.archetypes, Symbol::Archetype));
        declared.extend(symbols(&ast.queries, Symbol::Query));
        declared.extend(symbols(&ast.indexes, Symbol::Index));
        declared.extend(
            ast.visibility
                .iter()
                .map(|decl| (&decl.name, Symbol::Visibility)),
        );
        declared.extend(ast.systems.iter().map(|decl| (&decl.name, Symbol::System)));
        for (index, (decl, &symbol)) in ast.records.iter().zip(&scope.records).enumerate() {
            if decl.body.kind.is_built_in() {
                if Name::new(&decl.name.text).is_internal() {
                    continue;
                }
                let entry = Entry {
                    symbol,
                    span: None,
                    is_broken: false,
                };
                scope.entries.insert(&decl.name.text, entry);
            } else if let RecordKind::Payload = decl.body.kind {
                scope
                    .payloads
                    .insert(&decl.name.text, RecordId::from_index(index));
            } else {
                declared.push((&decl.name, symbol));
            }
        }
        sort_by_key(&mut declared, |(name, _)| name.span);
        for (name, symbol) in declared {
            scope.declare(name, symbol, report);
        }
        scope
    }

    fn declare(&mut self, name: &'a Text, symbol: Symbol, report: &mut Report) {
        let mut verdict = names::check_global(name);
        let entry = Entry {
            symbol,
            span: Some(name.span),
            is_broken: false,
        };
        let first = self.entries.entry(&name.text).or_insert(entry);
        if let Some(span) = first
            .span
            .filter(|&span| span != name.span && verdict.is_ok())
        {
            verdict = Err(Draft::error(format!("{name} is declared twice"))
                .at(name.span, format!("as {} here", symbol.describe()))
                .at(span, format!("and as {} here", first.symbol.describe()))
                .help("rename one: all kinds of declaration share one namespace"));
        }
        if let Err(draft) = verdict {
            first.is_broken = true;
            report.add(draft);
        }
    }

    pub fn is_sound(&self, name: &str) -> bool {
        self.entries.get(name).is_some_and(|entry| !entry.is_broken)
    }

    pub fn mark_broken(&mut self, name: &str) {
        if let Some(entry) = self.entries.get_mut(name) {
            entry.is_broken = true;
        }
    }
}

fn symbols<Body, I: Id>(
    decls: &[Decl<Body>],
    symbol: fn(I) -> Symbol,
) -> impl Iterator<Item = (&Text, Symbol)> {
    decls
        .iter()
        .enumerate()
        .map(move |(index, decl)| (&decl.name, symbol(I::from_index(index))))
}

fn record_symbols(ast: &Ast) -> Vec<Symbol> {
    fn next<I: Id>(count: &mut usize) -> I {
        *count += 1;
        I::from_index(*count - 1)
    }
    let [mut components, mut singletons, mut assets, mut messages] = [0; 4];
    let symbol = |(index, decl): (usize, &Decl<crate::parse::ast::Record>)| match decl.body.kind {
        RecordKind::Struct | RecordKind::Payload => Symbol::Struct(RecordId::from_index(index)),
        RecordKind::Component { .. } | RecordKind::Origin => {
            Symbol::Component(next(&mut components))
        }
        RecordKind::Singleton { .. } => Symbol::Singleton(next(&mut singletons)),
        RecordKind::Resource(_) => Symbol::Resource(next(&mut singletons)),
        RecordKind::Asset { .. } => Symbol::Asset(next(&mut assets)),
        RecordKind::Message { .. } | RecordKind::BuiltIn(_) => Symbol::Message(next(&mut messages)),
    };
    ast.records.iter().enumerate().map(symbol).collect()
}

/// What a place in the schema accepts.
pub(super) struct Wanted<T> {
    /// With its article.
    pub what: &'static str,
    pub pick: fn(Symbol) -> Option<T>,
    /// Further names to guess from.
    pub built_in: &'static [&'static str],
    /// What to do about a declaration of another kind.
    pub advice: fn(Symbol) -> Option<&'static str>,
}

impl<T> Wanted<T> {
    pub const fn new(what: &'static str, pick: fn(Symbol) -> Option<T>) -> Self {
        Self {
            what,
            pick,
            built_in: &[],
            advice: |_| None,
        }
    }
}

macro_rules! wanted {
    ($($name:ident: $id:ty = $variant:ident, $what:literal;)*) => {$(
        pub(super) const $name: Wanted<$id> = Wanted::new($what, |symbol| match symbol {
            Symbol::$variant(id) => Some(id),
            _ => None,
        });
    )*};
}

wanted! {
    CONSTANT: ConstantId = Constant, "a constant";
    COMPONENT: ComponentId = Component, "a component";
    ASSET: AssetId = Asset, "an asset";
    MESSAGE: MessageId = Message, "a message";
    ARCHETYPE: ArchetypeId = Archetype, "an archetype";
    QUERY: QueryId = Query, "a query";
    INDEX: IndexId = Index, "an index";
}

impl Resolver<'_, '_> {
    pub(super) fn look_up<T>(&mut self, name: &Text, wanted: &Wanted<T>) -> Option<T> {
        let entries = &self.scope.entries;
        let what = wanted.what;
        match entries.get(name.text.as_str()) {
            Some(entry) if entry.is_broken => {}
            Some(entry) => {
                if let Some(found) = (wanted.pick)(entry.symbol) {
                    return Some(found);
                }
                let message = format!("{name} is {}, not {what}", entry.symbol.describe());
                let mut draft = Draft::error(message).at(name.span, format!("expected {what}"));
                if let Some(span) = entry.span {
                    draft = draft.at(span, "declared here");
                }
                if let Some(advice) = (wanted.advice)(entry.symbol) {
                    draft = draft.help(advice);
                }
                self.report.add(draft);
            }
            None if self.ast.excused.contains(&name.text) => {}
            None => {
                let fitting = entries
                    .iter()
                    .filter(|(_, e)| (wanted.pick)(e.symbol).is_some());
                let names = fitting
                    .map(|(name, _)| *name)
                    .chain(wanted.built_in.iter().copied());
                let draft = Draft::error(format!("{name} is not declared"))
                    .at(name.span, format!("expected {what}"));
                let advice = || "declare it, or check its spelling".to_owned();
                self.report.add_unknown(draft, &name.text, names, advice);
            }
        }
        None
    }

    /// The entries of a list that resolve, in the order written.
    pub(super) fn look_up_all<T>(&mut self, names: &[Text], wanted: &Wanted<T>) -> Vec<T> {
        names
            .iter()
            .filter_map(|name| self.look_up(name, wanted))
            .collect()
    }
}
