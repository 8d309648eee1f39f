//! Schema text, and positions in it.

use std::ops::Range;

/// One schema file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    path: String,
    text: String,
}

impl Source {
    /// A file with this text. `path` is only shown in diagnostics.
    ///
    /// A byte order mark is dropped and every line end becomes `\n`, so neither reaches the output.
    pub fn new(path: impl Into<String>, text: &str) -> Self {
        let text = text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        Self {
            path: path.into(),
            text,
        }
    }

    /// The path that diagnostics show.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The text, with `\n` line ends.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A range of bytes in one of the sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(file: usize, bytes: Range<usize>) -> Self {
        Self {
            file,
            start: bytes.start,
            end: bytes.end,
        }
    }
}

/// A key or a string from the schema.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub text: String,
    pub span: Span,
}

impl Text {
    /// Where `bytes` of a quoted string are. With escapes in it, that is all of the string.
    pub fn span_of(&self, bytes: Range<usize>) -> Span {
        if self.span.end - self.span.start != self.text.len() + 2 {
            return self.span;
        }
        let start = self.span.start + 1;
        Span::new(self.span.file, start + bytes.start..start + bytes.end)
    }

    pub fn slice(&self, bytes: Range<usize>) -> Self {
        Self {
            text: self.text[bytes.clone()].to_owned(),
            span: self.span_of(bytes),
        }
    }
}

/// Shows the text in backticks, cut short if it is longer than any name.
impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.text.char_indices().nth(crate::limits::NAME_LENGTH) {
            Some((cut, _)) => write!(f, "`{}...`", &self.text[..cut]),
            None => write!(f, "`{}`", self.text),
        }
    }
}
