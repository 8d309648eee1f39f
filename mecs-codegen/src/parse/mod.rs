//! The first stage: files to declarations.

pub(crate) mod ast;
pub(crate) mod built_in;
mod declarations;
mod keys;
pub(crate) mod type_syntax;

pub(crate) use ast::{Ast, Decl};
pub(crate) use mecs_model::tree::{self, Item, Node};

use mecs_model::language::{DECLARATIONS, SCHEMA, Shape};
use mecs_model::sort::{sort_by, sort_by_key};

use crate::diagnostic::and_list;
use crate::limits;

use crate::report::{Draft, Report};
use crate::source::{Source, Span, Text};
use keys::Keys;

/// `None` if the schema is past a limit.
pub(crate) fn parse(sources: &[Source], report: &mut Report) -> Option<Ast> {
    if sources
        .iter()
        .map(|source| source.text().len())
        .sum::<usize>()
        > limits::SOURCE_BYTES
    {
        let limit = limits::SOURCE_BYTES >> 20;
        report.add(Draft::error(format!(
            "the schema is larger than {limit} MiB"
        )));
        return None;
    }
    let mut ast = Ast::default();
    let mut declared = 0;
    for (file, source) in sources.iter().enumerate() {
        let Some(entries) = tree::read(file, source.text(), report) else {
            let words = source
                .text()
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            ast.excused.extend(words.map(str::to_owned));
            continue;
        };
        for (word, node) in entries {
            let Some(kind) = DECLARATIONS.into_iter().find(|it| it.word == word.text) else {
                match word.text == SCHEMA.word {
                    true => header(word.span, node, &mut ast, report),
                    false => unknown_kind(&word, node, &mut ast, report),
                }
                continue;
            };
            let what = format!("tables such as `[{}.Name]`", kind.word);
            for (name, node) in keys::table(node, &what, report).unwrap_or_default() {
                declared += 1;
                if declared > limits::DECLARATIONS {
                    let limit = limits::DECLARATIONS;
                    let message = format!("the schema has more than {limit} declarations");
                    report.add(Draft::error(message).at(name.span, "this is one too many"));
                    return None;
                }
                declarations::add(&mut ast, kind, name, node, report);
            }
        }
    }
    if ast.header.is_none() && !ast.excused.contains("schema") {
        let help = "add `[schema]` and `name = \"my_game\"` to one file";
        report.add(Draft::error("no file has a `[schema]` table").help(help));
    }
    built_in::add_messages(&mut ast);
    built_in::add_for_prediction(&mut ast);
    sort(&mut ast.constants);
    sort(&mut ast.enums);
    sort(&mut ast.flags);
    sort(&mut ast.records);
    sort_by_key(&mut ast.records, |decl| {
        matches!(decl.body.kind, ast::RecordKind::Resource(_))
    });
    sort(&mut ast.archetypes);
    sort(&mut ast.queries);
    sort(&mut ast.indexes);
    sort(&mut ast.visibility);
    sort(&mut ast.systems);
    sort(&mut ast.schedules);
    Some(ast)
}

fn sort<Body>(decls: &mut [Decl<Body>]) {
    sort_by(decls, |a, b| a.name.text.cmp(&b.name.text));
}

/// Reports a top-level key, and excuses the names that it may have been meant to declare.
fn unknown_kind(word: &Text, node: Node, ast: &mut Ast, report: &mut Report) {
    let kinds = || [&SCHEMA].into_iter().chain(DECLARATIONS).map(|it| it.word);
    let draft = Draft::error(format!("{word} is not a kind of declaration")).at(word.span, "");
    let help = || format!("a file may hold {}", and_list(kinds()));
    report.add_unknown(draft, &word.text, kinds(), help);
    ast.excused.insert(word.text.clone());
    if word.text == "name" || crate::diagnostic::closest(&word.text, ["schema"]).is_some() {
        ast.excused.insert("schema".to_owned());
    } else if let Item::Table(entries) = node.item {
        (ast.excused).extend(entries.into_iter().map(|(name, _)| name.text));
    }
}

fn header(span: Span, node: Node, ast: &mut Ast, report: &mut Report) {
    if let Some(first) = &ast.header {
        report.add(
            Draft::error("two files have a `[schema]` table")
                .at(span, "here")
                .at(first.span, "and here")
                .help("keep one; a second schema needs a folder of its own"),
        );
        return;
    }
    let mut keys = Keys::new(&SCHEMA, node, report);
    let name = keys.text("name");
    let tick_rate = keys.take("tick_rate", Shape::Number);
    let owner = keys.text("owner");
    let removed = keys.names("removed");
    let doc = keys.doc();
    let key_errors = keys.finish();
    match &name {
        Some(name) if !is_schema_name(&name.text) => report.add(
            Draft::error(format!("{name} is not a valid schema name"))
                .at(name.span, "")
                .help(format!(
                    "use 1 to {} ASCII letters, digits, `_` and `-`",
                    limits::NAME_LENGTH
                )),
        ),
        None if !key_errors.may_be_misspelt("name") => report.add(
            Draft::error("`[schema]` has no `name`")
                .at(span, "")
                .help("add `name = \"my_game\"`"),
        ),
        _ => {}
    }
    let name = name.map(|name| name.text).unwrap_or_default();
    ast.header = Some(ast::Header {
        span,
        name,
        doc,
        tick_rate,
        may_have_owner: owner.is_some() || key_errors.may_be_misspelt("owner"),
        owner,
        removed,
    });
}

fn is_schema_name(name: &str) -> bool {
    (1..=limits::NAME_LENGTH).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
