//! The screen's pixels, and pictures of them.

use crate::memory::{KEYBOARD, Ram, SCREEN};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Screen<'a> {
    words: &'a [i16],
}

impl<'a> Screen<'a> {
    pub const WIDTH: usize = 512;
    pub const HEIGHT: usize = 256;
    /// The OS's grid of text.
    pub const ROWS: usize = 23;
    pub const COLUMNS: usize = 64;
    pub const CELL_HEIGHT: usize = 11;

    pub fn of(ram: &'a Ram) -> Self {
        Screen {
            words: &ram.words()[usize::from(SCREEN)..usize::from(KEYBOARD)],
        }
    }

    pub fn words(self) -> &'a [i16] {
        self.words
    }

    pub fn is_black(self, x: usize, y: usize) -> bool {
        self.words[(y * Self::WIDTH + x) / 16] >> (x % 16) & 1 == 1
    }

    /// The pixels of a cell of text, a byte to a row. The grid starts one pixel below the top of the screen.
    pub fn cell(self, row: usize, column: usize) -> [u8; Screen::CELL_HEIGHT] {
        let top = 1 + row * Self::CELL_HEIGHT;
        std::array::from_fn(|y| {
            self.words[(top + y) * Self::WIDTH / 16 + column / 2].to_le_bytes()[column % 2]
        })
    }

    /// Eight pixels to a byte, leftmost in the top bit, black as 1.
    fn packed(self) -> impl Iterator<Item = u8> {
        self.words
            .iter()
            .flat_map(|word| word.reverse_bits().to_be_bytes())
    }

    pub fn to_pbm(self) -> Vec<u8> {
        format!("P4\n{} {}\n", Self::WIDTH, Self::HEIGHT)
            .bytes()
            .chain(self.packed())
            .collect()
    }

    pub fn to_png(self) -> Vec<u8> {
        let pixels: Vec<u8> = self.packed().map(|byte| !byte).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, Self::WIDTH as u32, Self::HEIGHT as u32);
        encoder.set_depth(png::BitDepth::One);
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels));
        written.expect("the picture has the size that its header gives");
        file
    }
}
