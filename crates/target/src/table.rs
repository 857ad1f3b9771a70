//! Reads tables that are kept as text, in which one line may stand for several rows.
//!
//! All the lists in braces on a line advance together. `padd{b,w} {fc,fd}` is the two rows `paddb fc` and `paddw fd`.
//! A shorter list starts again. Lists in square brackets advance together too, but apart from those in braces.

/// Every row of `text`.
pub fn rows(text: &str) -> Vec<String> {
    lines(text).flat_map(rows_of_line).collect()
}

/// The lines of `text`, without comments and empty ones.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
}

pub fn rows_of_line(line: &str) -> Vec<String> {
    let rows = expand(line, '[', ']');
    rows.iter().flat_map(|row| expand(row, '{', '}')).collect()
}

fn expand(line: &str, open: char, close: char) -> Vec<String> {
    if !line.contains(open) {
        return vec![line.into()];
    }
    // Plain text and lists take turns.
    let mut parts: Vec<Vec<&str>> = Vec::new();
    for (index, part) in line.split([open, close]).enumerate() {
        if index % 2 == 0 {
            parts.push(vec![part]);
        } else {
            parts.push(part.split(',').collect());
        }
    }
    let count = parts.iter().map(Vec::len).max().unwrap_or(1);
    let row = |index: usize| parts.iter().map(|part| part[index % part.len()]).collect();
    (0..count).map(row).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_of_one_kind_advance_together() {
        let rows = super::rows("// no row\n[a,b]{1,2} {x,y}[,!]");
        assert_eq!(rows, ["a1 x", "a2 y", "b1 x!", "b2 y!"]);
    }
}
