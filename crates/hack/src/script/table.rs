//! The table that a script prints, and its comparison with the expected one.

use quad_base::{Diagnostic, FileId, SourceMap, Span};

use super::{Mismatch, Value, Variable};
use crate::input::BYTE_ORDER_MARK;
use crate::wording::quoted;

/// How much longer than the script's own row an expected one is shown.
const EXCESS_SHOWN: usize = 200;

/// `NAME%Fleft.width.right`
#[derive(Debug, Clone)]
pub struct Column {
    pub variable: Variable,
    format: char,
    left: usize,
    width: usize,
    right: usize,
}

impl Column {
    pub fn parse(text: &str, span: Span) -> Option<Column> {
        let (name, layout) = text.split_once('%').unwrap_or((text, "B1.1.1"));
        let format = layout.chars().next()?;
        if !"DXBS".contains(format) {
            return None;
        }
        let mut sizes = Vec::new();
        for size in layout[1..].split('.') {
            sizes.push(usize::from(size.parse::<u8>().ok()?));
        }
        let [left, width, right] = sizes[..] else {
            return None;
        };
        Some(Column {
            variable: Variable::parse(name, span.start.span(name.len()))?,
            format,
            left,
            width,
            right,
        })
    }

    pub fn heading(&self) -> String {
        let room = self.left + self.width + self.right;
        format!("{:^room$.room$}", self.variable.to_string())
    }

    pub fn cell(&self, value: &Value) -> String {
        let text = match (value, self.format) {
            (Value::Number(number), 'X') => format!("{:04x}", *number as u16),
            (Value::Number(number), 'B') => format!("{:016b}", *number as u16),
            _ => value.to_string(),
        };
        let width = self.width;
        // What is too long keeps its end.
        let excess = text.chars().count().saturating_sub(width);
        let text: String = text.chars().skip(excess).collect();
        let left = " ".repeat(self.left);
        let right = " ".repeat(self.right);
        if self.format == 'S' {
            format!("{left}{text:<width$}{right}")
        } else {
            format!("{left}{text:>width$}{right}")
        }
    }
}

pub fn row(cells: impl IntoIterator<Item = String>) -> String {
    let mut row = String::from("|");
    for cell in cells {
        row += &cell;
        row.push('|');
    }
    row
}

pub fn heading(columns: &[Column]) -> String {
    row(columns.iter().map(Column::heading))
}

/// The comparison file, and how much of it has been matched.
pub struct Comparison {
    file: FileId,
    offset: usize,
    pub matched_rows: usize,
}

impl Comparison {
    pub fn new(file: FileId) -> Comparison {
        Comparison {
            file,
            offset: 0,
            matched_rows: 0,
        }
    }

    /// Whether nothing but blanks is left.
    pub fn is_finished(&self, sources: &SourceMap) -> bool {
        let rest = &sources.file(self.file).text[self.offset..];
        rest.trim_ascii().is_empty()
    }

    /// Compares the next row with `actual`, which is empty if the script has ended.
    pub fn compare(
        &mut self,
        sources: &SourceMap,
        columns: &[Column],
        actual: &str,
    ) -> Option<(Mismatch, Diagnostic)> {
        let file = sources.file(self.file);
        let mut rest = &file.text[self.offset..];
        if actual.is_empty() {
            rest = rest.trim_ascii_start();
        }
        let start = file.text.len() - rest.len();
        let mut lines = rest.split_inclusive(|&byte| byte == b'\n');
        let line = lines.next().unwrap_or_default();
        self.offset = start + line.len();
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let expected = String::from_utf8_lossy(text.trim_ascii());
        if matches(&expected, actual) {
            self.matched_rows += 1;
            return None;
        }
        let span = file.start.plus(start as u32).span(line.len());
        let differing = differing_cells(columns, &expected, actual);
        let message = format!(
            "comparison failure: {}",
            describe(&differing, &expected, actual)
        );
        let heading = heading(columns);
        let mismatch = Mismatch {
            line: self.matched_rows + 1,
            expected: expected
                .chars()
                .take(heading.len() + EXCESS_SHOWN)
                .collect(),
            heading,
            actual: actual.into(),
            columns: differing.into_iter().map(|cell| cell.column).collect(),
            inputs: Vec::new(),
        };
        Some((mismatch, Diagnostic::error(span, message)))
    }
}

/// A `*` in what is expected matches any character.
fn matches(expected: &str, actual: &str) -> bool {
    expected.chars().count() == actual.chars().count()
        && expected
            .chars()
            .zip(actual.chars())
            .all(|(expected, actual)| expected == '*' || expected == actual)
}

/// The texts are without their padding.
struct DifferingCell<'a> {
    column: String,
    expected: &'a str,
    actual: &'a str,
}

fn differing_cells<'a>(
    columns: &[Column],
    expected: &'a str,
    actual: &'a str,
) -> Vec<DifferingCell<'a>> {
    let mut differing = Vec::new();
    let cells = expected.split('|').zip(actual.split('|')).skip(1);
    for ((expected, actual), column) in cells.zip(columns) {
        if !matches(expected, actual) {
            differing.push(DifferingCell {
                column: column.variable.to_string(),
                expected: expected.trim(),
                actual: actual.trim(),
            });
        }
    }
    differing
}

fn describe(differing: &[DifferingCell], expected: &str, actual: &str) -> String {
    if expected.is_empty() {
        return "no row is expected here".into();
    }
    if actual.is_empty() {
        return "the script ended before it printed this row".into();
    }
    if differing.is_empty() || expected.matches('|').count() != actual.matches('|').count() {
        return "the rows have different columns".into();
    }
    if let Some(cell) = differing.iter().find(|cell| cell.expected != cell.actual) {
        return format!(
            "column {} is {}, but should be {}",
            cell.column,
            cell.actual,
            quoted(cell.expected).trim_matches('\'')
        );
    }
    format!("column {} is spaced differently", differing[0].column)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_laid_out_as_the_courses_tools_do() {
        let column = |layout| Column::parse(layout, Span::default()).unwrap();
        let cell = |layout, word: i16| column(layout).cell(&word.into());
        assert_eq!(cell("A%D1.6.2", -37), "    -37  ");
        assert_eq!(cell("A%D0.3.0", 12345), "345");
        assert_eq!(cell("A%X1.4.1", -2), " fffe ");
        assert_eq!(cell("A%B0.4.0", 5), "0101");
        assert_eq!(cell("A%S1.4.1", 5), " 5    ");
        assert_eq!(cell("A", 5), " 1 ");
        assert_eq!(column("RAM[0]%D2.6.1").heading(), " RAM[0]  ");
        assert_eq!(column("RAM [ 0 ]%D2.6.1").heading(), " RAM[0]  ");
        assert_eq!(column("RAM[17000]%D2.6.1").heading(), "RAM[17000");
    }
}
