//! Describes the macros, for `-g3`.

use quad_base::{Loc, MacroChange, Session};
use quad_object::dwarf::Macros;

use super::files::Files;

pub fn describe(session: &Session, version: u16, files: &mut Files) -> Macros {
    let sources = &session.sources;
    // What the compiler and its flags define is on line 0.
    let line_of = |loc: Loc| match sources.file_and_line(loc) {
        Some(("<built-in>" | "<command-line>", _)) | None => 0,
        Some((_, line)) => line,
    };
    let is_predefined = |change: &&MacroChange| match **change {
        MacroChange::Define(_, loc) | MacroChange::Undefine(_, loc) => line_of(loc) == 0,
        MacroChange::Enter(_) | MacroChange::Return => false,
    };
    let mut macros = Macros::new(version);
    let mut write = |macros: &mut Macros, change: &MacroChange| match *change {
        MacroChange::Define(ref text, loc) => macros.define(line_of(loc), text),
        MacroChange::Undefine(name, loc) => {
            macros.undefine(line_of(loc), session.names.bytes(name))
        }
        MacroChange::Enter(start) => {
            let file = sources.file_and_offset(start);
            let included_at = file.and_then(|(file, _)| sources.file(file).origin.included_at);
            let number = files.position(start).map_or(1, |(number, _)| number);
            macros.start_file(included_at.map_or(0, line_of), number);
        }
        MacroChange::Return => macros.end_file(),
    };

    let history = &session.macro_history;
    for change in history.iter().filter(is_predefined) {
        write(&mut macros, change);
    }
    macros.start_file(0, 1);
    for change in history.iter().filter(|change| !is_predefined(change)) {
        write(&mut macros, change);
    }
    macros.end_file();
    macros
}
