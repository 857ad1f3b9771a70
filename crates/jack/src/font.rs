//! Reads text back from the screen.

use quad_base::Session;
use quad_hack::emulator::{Machine, Setting, Stop, Vm};
use quad_hack::{Screen, input};
use rustc_hash::FxHashMap;

use crate::{Dialect, Project};

const SPECIMEN: &str = "class Main { function void main() {
    var char c;
    let c = 32;
    while (c < 127) { do Output.printChar(c); let c = c + 1; }
    return;
} }";

/// The glyphs of the OS.
pub struct Font {
    characters: FxHashMap<[u8; Screen::CELL_HEIGHT], char>,
}

impl Font {
    /// Learns the glyphs by having the OS print them.
    pub fn of_os() -> Font {
        let mut vm =
            Self::specimen(&mut Session::default()).expect("the specimen is a correct program");
        while let Stop::Service(..) = vm.run(u64::MAX) {}
        let screen = Screen::of(vm.ram());
        let mut characters = FxHashMap::default();
        for (position, character) in (' '..='~').enumerate() {
            let cell = screen.cell(position / Screen::COLUMNS, position % Screen::COLUMNS);
            characters.insert(cell, character);
        }
        Font { characters }
    }

    fn specimen(session: &mut Session) -> Option<Vm> {
        let file = input::add(session, "Main.jack".into(), SPECIMEN.as_bytes())?;
        let program = Project::compile_files(session, &[file], &[], true, Dialect::default())
            .link(session)?;
        Vm::new(session, program, Setting::Program)
    }

    /// The character in a cell, if the cell holds exactly that and nothing else.
    pub fn read(&self, screen: Screen, row: usize, column: usize) -> Option<char> {
        self.characters.get(&screen.cell(row, column)).copied()
    }
}
