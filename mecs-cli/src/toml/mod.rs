//! Changes TOML by splicing its text, so that every other byte stays as it was.
//!
//! A document model would regroup dotted keys, and forgets all but the first place of a key that
//! several lines repeat. A path here is the keys from the top of the file, however they are split
//! between headers, dots and inline tables.

mod insert;
mod outline;
mod remove;

use std::ops::Range;

pub use outline::{Form, Outline, Value, Word};

/// A range of the text, and what takes its place.
pub type Splice = (Range<usize>, String);

/// Only deletions may overlap.
pub fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in splices {
        result += &text[done..range.start.max(done)];
        result += &replacement;
        done = done.max(range.end);
    }
    result + &text[done..]
}

pub fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// Keys with dots between them, in quotes where they need it.
pub fn dotted(keys: &[&str]) -> String {
    let keys = keys.iter().map(|key| toml_edit::Key::new(*key).to_string());
    keys.collect::<Vec<_>>().join(".")
}

pub fn inline_table(entries: impl Iterator<Item = String>) -> String {
    match entries.collect::<Vec<_>>().join(", ") {
        entries if entries.is_empty() => "{}".into(),
        entries => format!("{{ {entries} }}"),
    }
}

pub fn borrowed(keys: &[String]) -> Vec<&str> {
    keys.iter().map(String::as_str).collect()
}

pub fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.to_owned()).collect()
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Just after the line's `\n`, or the end of the text.
fn line_end(text: &str, at: usize) -> usize {
    (text[at..].find('\n')).map_or(text.len(), |newline| at + newline + 1)
}

const BLANKS: [char; 2] = [' ', '\t'];

fn skip_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(BLANKS).len()
}

fn skip_blanks_back(text: &str, at: usize) -> usize {
    text[..at].trim_end_matches(BLANKS).len()
}

/// Just after the comma that follows on this line, if one does.
fn after_comma(text: &str, at: usize) -> Option<usize> {
    let next = skip_blanks(text, at);
    text[next..].starts_with(',').then_some(next + 1)
}

fn starts_line(text: &str, at: usize) -> bool {
    let before = &text[..skip_blanks_back(text, at)];
    before.is_empty() || before.ends_with('\n')
}

fn ends_line(text: &str, at: usize) -> bool {
    let after = &text[skip_blanks(text, at)..];
    after.is_empty() || after.starts_with(['\n', '#'])
}

/// Whether only a comma and a comment share the lines of this span.
fn has_own_lines(text: &str, span: &Range<usize>) -> bool {
    starts_line(text, span.start)
        && ends_line(text, after_comma(text, span.end).unwrap_or(span.end))
}
