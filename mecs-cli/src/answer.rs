//! What an operation gives back, and why it may not.

use std::fmt::{self, Display};

use mecs_source::diagnostic::is_invisible;
use mecs_source::{Diagnostic, Severity, Style};
use serde::{Serialize, Serializer};
use serde_json::json;

/// A result for people, through `Display`, and for programs. `{:#}` may add colour.
pub trait Answer: Serialize + Display {
    /// Whether it found something wrong, which is exit code 1.
    fn has_findings(&self) -> bool {
        false
    }
}

pub type Result<T> = std::result::Result<T, Failure>;

/// An operation that did nothing.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub error: String,
    /// The request makes no sense, as opposed to the files being at fault.
    #[serde(skip)]
    pub is_misuse: bool,
    pub diagnostics: Diagnostics,
}

impl Failure {
    pub fn misuse(error: impl Display) -> Self {
        Self {
            is_misuse: true,
            ..Self::refusal(error)
        }
    }

    pub fn refusal(error: impl Display) -> Self {
        Self {
            error: error.to_string(),
            is_misuse: false,
            diagnostics: Diagnostics::default(),
        }
    }

    pub fn because(self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self {
            diagnostics: Diagnostics(diagnostics.into_iter().collect()),
            ..self
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.fmt(f)?;
        writeln!(f, "error: {}", printable(&self.error))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = if f.alternate() {
            Style::Colored
        } else {
            Style::Plain
        };
        (self.0.iter()).try_for_each(|diagnostic| writeln!(f, "{}\n", diagnostic.render(style)))
    }
}

impl Serialize for Diagnostics {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|diagnostic| {
            let labels = diagnostic.labels.iter().map(|label| {
                json!({
                    "file": label.file,
                    "line": label.line,
                    "column": label.column,
                    "end_column": label.end_column,
                    "message": label.message,
                })
            });
            json!({
                "severity": if is_error(diagnostic) { "error" } else { "warning" },
                "message": diagnostic.message,
                "labels": labels.collect::<Vec<_>>(),
                "notes": diagnostic.notes,
                "help": diagnostic.help,
            })
        }))
    }
}

pub fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
}

/// Generated text: code or a graph.
#[derive(Serialize)]
pub struct Generated {
    pub text: String,
}

impl Answer for Generated {}

impl Display for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Text with an escape for each character that a terminal would obey or hide. Lines and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_invisible(character) && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// "1 error", "2 errors"
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes rows with aligned columns. The first `numbers` columns are aligned to the right.
pub fn write_columns<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    indent: &str,
    numbers: usize,
    rows: &[[String; N]],
) -> fmt::Result {
    const WIDTH_MAX: usize = 48;
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0).min(WIDTH_MAX)
    });
    for row in rows {
        let cells = row.iter().zip(widths).enumerate();
        let cells = cells.map(|(column, (cell, width))| match column < numbers {
            true => format!("{cell:>width$}"),
            false => format!("{cell:width$}"),
        });
        let line = cells.collect::<Vec<_>>().join("  ");
        writeln!(f, "{indent}{}", line.trim_end())?;
    }
    Ok(())
}
