//! A schema's `doc` text as an XML comment that shows just that text.

use crate::diagnostic::is_invisible;

/// The comment's lines; none for blank text.
pub(super) fn summary(text: &str) -> String {
    let lines: Vec<_> = text.trim().lines().map(escape_line).collect();
    match &lines[..] {
        [] => String::new(),
        [line] => format!("/// <summary>{line}</summary>"),
        _ => {
            let paragraphs = lines.split(String::is_empty);
            let body: String = paragraphs
                .filter(|lines| !lines.is_empty())
                .map(|lines| format!("/// <para>{}</para>\n", lines.join("\n/// ")))
                .collect();
            format!("/// <summary>\n{body}/// </summary>")
        }
    }
}

fn escape_line(line: &str) -> String {
    // C# also ends a line, and so a comment, at U+0085, U+2028 and U+2029. All are white space.
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line
        .replace(
            |c| is_invisible(c) || matches!(c, '\u{fffe}' | '\u{ffff}'),
            "\u{fffd}",
        )
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let parts: Vec<_> = line.split('`').collect();
    let mut spans = parts.iter().skip(1).step_by(2);
    if parts.len() % 2 == 0 || spans.any(|span| span.is_empty()) {
        return line;
    }
    let marked = parts.chunks(2).map(|pair| match pair {
        [text, span] => format!("{text}<c>{span}</c>"),
        _ => pair.concat(),
    });
    marked.collect()
}
