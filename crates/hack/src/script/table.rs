//! The table that a script prints, and its comparison with the expected one.

use super::variable::{Value, Variable};
use crate::wording::quoted;

/// `NAME%Fleft.width.right`
#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub variable: Variable,
    format: char,
    left: usize,
    width: usize,
    right: usize,
}

impl Column {
    pub fn parse(text: &str) -> Option<Column> {
        let (name, layout) = text.split_once('%').unwrap_or((text, "B1.16.1"));
        let format = layout
            .chars()
            .next()
            .filter(|format| "DXBS".contains(*format))?;
        let sizes: Option<Vec<u8>> = layout[1..]
            .split('.')
            .map(|size| size.parse().ok())
            .collect();
        let [left, width, right] = <[u8; 3]>::try_from(sizes?).ok()?.map(usize::from);
        Some(Column {
            name: name.into(),
            variable: Variable::parse(name)?,
            format,
            left,
            width,
            right,
        })
    }

    fn span(&self) -> usize {
        self.left + self.width + self.right
    }

    pub fn heading(&self) -> String {
        format!("{0:^1$.1$}", self.name, self.span())
    }

    pub fn cell(&self, value: &Value) -> String {
        let text = match (value, self.format) {
            (Value::Number(number), 'X') => format!("{:04x}", *number as u16),
            (Value::Number(number), 'B') => format!("{:016b}", *number as u16),
            (Value::Number(number), _) => number.to_string(),
            (Value::Text(text), _) => text.clone(),
        };
        // What is too long keeps its end.
        let text: String = text
            .chars()
            .skip(text.chars().count().saturating_sub(self.width))
            .collect();
        let Column {
            left, width, right, ..
        } = *self;
        let text = if self.format == 'S' {
            format!("{text:<width$}")
        } else {
            format!("{text:>width$}")
        };
        format!("{:left$}{text}{:right$}", "", "")
    }
}

pub fn row(cells: impl IntoIterator<Item = String>) -> String {
    cells
        .into_iter()
        .fold("|".into(), |row, cell| row + &cell + "|")
}

/// A `*` in what is expected matches any character.
pub fn matches(expected: &str, actual: &str) -> bool {
    expected.chars().count() == actual.chars().count()
        && expected
            .chars()
            .zip(actual.chars())
            .all(|(expected, actual)| expected == '*' || expected == actual)
}

/// Says which column differs first, and how.
pub fn difference(columns: &[Column], expected: &str, actual: &str) -> String {
    let cells = expected
        .split('|')
        .zip(actual.split('|'))
        .skip(1)
        .zip(columns);
    let differing: Vec<_> = cells
        .filter(|((expected, actual), _)| !matches(expected, actual))
        .collect();
    match differing
        .iter()
        .find(|((expected, actual), _)| expected.trim() != actual.trim())
        .or(differing.first())
    {
        Some(((expected, actual), column)) if expected.trim() != actual.trim() => {
            format!(
                "column {} is {}, but should be {}",
                column.name,
                actual.trim(),
                quoted(expected.trim()).trim_matches('\'')
            )
        }
        Some((_, column)) => format!("column {} is spaced differently", column.name),
        None => "the rows have different columns".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_laid_out_as_the_courses_tools_do() {
        let cell = |layout, word: i16| Column::parse(layout).unwrap().cell(&word.into());
        assert_eq!(cell("A%D1.6.2", -37), "    -37  ");
        assert_eq!(cell("A%D0.3.0", 12345), "345");
        assert_eq!(cell("A%X1.4.1", -2), " fffe ");
        assert_eq!(cell("A%B0.4.0", 5), "0101");
        assert_eq!(cell("A%S1.4.1", 5), " 5    ");
        let heading = |layout| Column::parse(layout).unwrap().heading();
        assert_eq!(heading("RAM[0]%D2.6.1"), " RAM[0]  ");
        assert_eq!(heading("RAM[17000]%D2.6.1"), "RAM[17000");
    }
}
