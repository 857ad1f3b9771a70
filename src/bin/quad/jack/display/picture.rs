//! The screen as lines of characters: braille dots for drawings, and real letters for the OS's text, which the dots
//! would be too coarse for.

use quad_hack::Screen;
use quad_jack::Font;

const BRAILLE: u32 = 0x2800;
/// The bit for each dot of a braille character, by row and column.
const DOTS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
/// At this width a dot is a pixel.
const MOST_COLUMNS: usize = Screen::WIDTH / 2;

/// Fits the picture into this many columns and rows.
pub fn draw(screen: Screen, font: &Font, most_columns: usize, most_rows: usize) -> Vec<String> {
    // A whole number of columns to a cell of text keeps letters evenly spaced.
    let widest = most_columns
        .min(MOST_COLUMNS)
        .min(4 * most_rows.max(Screen::COLUMNS / 4));
    let columns = if widest < Screen::COLUMNS {
        widest
    } else {
        widest - widest % Screen::COLUMNS
    };
    let rows = (columns / 4).max(Screen::ROWS).min(most_rows);
    let reads_text = columns >= Screen::COLUMNS && rows >= Screen::ROWS && columns < MOST_COLUMNS;

    let mut text = [[None; Screen::COLUMNS]; Screen::ROWS];
    if reads_text {
        for (row, column) in cells() {
            let character = font.read(screen, row, column);
            text[row][column] = character.filter(|&character| character != ' ');
        }
    }
    let is_text = |x: usize, y: usize| {
        text.get(y.saturating_sub(1) / Screen::CELL_HEIGHT)
            .is_some_and(|row| row[x * Screen::COLUMNS / Screen::WIDTH].is_some())
    };
    let mut dots = vec![vec![0; columns]; rows];
    for y in 0..Screen::HEIGHT {
        for x in 0..Screen::WIDTH {
            if rows * columns > 0 && screen.is_black(x, y) && !is_text(x, y) {
                let dot_x = x * 2 * columns / Screen::WIDTH;
                let dot_y = y * 4 * rows / Screen::HEIGHT;
                dots[dot_y / 4][dot_x / 2] |= DOTS[dot_y % 4][dot_x % 2];
            }
        }
    }
    let braille = |&dots: &u32| match dots {
        0 => ' ',
        _ => char::from_u32(BRAILLE + dots).unwrap_or(' '),
    };
    let mut lines: Vec<Vec<_>> = dots
        .iter()
        .map(|row| row.iter().map(braille).collect())
        .collect();
    for (row, column) in cells() {
        if let Some(character) = text[row][column] {
            lines[(2 * row + 1) * rows / (2 * Screen::ROWS)][column * columns / Screen::COLUMNS] =
                character;
        }
    }
    lines.into_iter().map(String::from_iter).collect()
}

fn cells() -> impl Iterator<Item = (usize, usize)> {
    (0..Screen::ROWS).flat_map(|row| (0..Screen::COLUMNS).map(move |column| (row, column)))
}
