//! The history of the macros, from which a debugger tells which are defined at each line.

use quad_base::{MacroChange, Session};

use crate::Preprocessor;
use crate::print::{Event, Movement};

impl Preprocessor {
    /// Gives the session what has happened, if [`Options::keeps_history`](crate::Options::keeps_history) asks for that.
    pub fn write_history(&mut self, session: &mut Session) {
        for event in self.events.take().unwrap_or_default() {
            let change = match event {
                Event::Move(Movement::Enter, loc) => MacroChange::Enter(loc),
                Event::Move(Movement::Return, _) => MacroChange::Return,
                Event::Move(Movement::Jump, _) | Event::Comment(..) => continue,
                Event::Define(id, loc) => {
                    let mut line = Vec::new();
                    self.macros.write_definition(id, session, &mut line);
                    line.pop();
                    let text = line.strip_prefix(b"#define ").unwrap_or_default();
                    MacroChange::Define(text.to_vec(), loc)
                }
                Event::Undefine(name) => MacroChange::Undefine(name.symbol, name.loc),
            };
            session.macro_history.push(change);
        }
    }
}
