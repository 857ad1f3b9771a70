//! Pieces of messages.

use std::fmt;

/// The largest of `parts`, as "Ball (120), Bat (80)".
pub(crate) fn largest<Name: fmt::Display + Ord>(
    parts: impl IntoIterator<Item = (Name, usize)>,
) -> String {
    let mut parts: Vec<_> = parts.into_iter().filter(|part| part.1 > 0).collect();
    parts.sort_by(|left, right| right.1.cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
    let named: Vec<_> = parts
        .iter()
        .take(5)
        .map(|(name, size)| format!("{name} ({size})"))
        .collect();
    named.join(", ")
}

/// The user's text in quotes, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("'{}...'", &text[..end]),
        None => format!("'{text}'"),
    }
}
