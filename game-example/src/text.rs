//! Text that came from someone else.

/// Drops what could steer a terminal, break a line, or turn the text around it.
pub(crate) fn printable(text: &str) -> String {
    let is_layout =
        |character| matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(
        |character: char| character.is_control() || is_layout(character),
        "",
    )
}
