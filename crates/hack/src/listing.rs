//! A stage of the compiler as rows of text, each of which knows the source that it came from.

use std::fmt;

use quad_base::Span;

/// Deeper rows give their depth as a number, so that a listing's size follows the number of its rows.
const DEEPEST_INDENT: u32 = 40;

#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone)]
pub struct Row {
    /// The level in a tree.
    pub depth: u32,
    pub text: String,
    pub span: Span,
}

impl Listing {
    pub fn push(&mut self, depth: u32, text: impl Into<String>, span: Span) {
        self.rows.push(Row { depth, text: text.into(), span });
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Row { depth, text, .. } in &self.rows {
            write!(formatter, "{:1$}", "", 2 * DEEPEST_INDENT.min(*depth) as usize)?;
            if *depth > DEEPEST_INDENT {
                write!(formatter, "[{depth}] ")?;
            }
            writeln!(formatter, "{text}")?;
        }
        Ok(())
    }
}

/// "1 word", "2 words".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The largest of `parts`, as "Ball (120), Bat (80)".
pub(crate) fn largest<Name: fmt::Display + Ord>(parts: impl IntoIterator<Item = (Name, usize)>) -> String {
    let mut parts: Vec<_> = parts.into_iter().filter(|part| part.1 > 0).collect();
    parts.sort_by(|left, right| right.1.cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
    let named: Vec<_> = parts.iter().take(5).map(|(name, size)| format!("{name} ({size})")).collect();
    named.join(", ")
}
