//! Runs a program in the VM, and keeps what the page needs to replay it.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::sync::Arc;

use quad_debugger::{C, Detail, Event, Picture, Subject};
use quad_vm::host::{Folders, Streams};
use quad_vm::{Image, Machine, Settings};
use serde_json::{Value, json};

use super::{Page, Tape};

/// The lines whose memory is recorded. The run then goes on unrecorded, to its end or for so many steps.
const MOST_LINES: usize = 2000;
const MOST_STEPS: u64 = 20_000_000;
const MOST_WRITTEN: u64 = 16 << 20;
/// How many scalars are recorded of what starts closed: at each line, and at the end.
const SPARE_AT_A_LINE: usize = 2_000;
const SPARE_AT_THE_END: usize = 100_000;

/// The program's two streams are shown as one.
struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Page {
    /// Runs the program, whose image must mark its lines. It can see the files under `folders`.
    pub fn add_run(
        &mut self,
        image: Image,
        arguments: Vec<Vec<u8>>,
        input: impl Read,
        folders: Folders,
    ) {
        let settings = Settings {
            arguments,
            max_steps: Some(MOST_STEPS),
            max_output: Some(MOST_WRITTEN),
            ..Settings::default()
        };
        let written = RefCell::default();
        let host = Streams::new(input, Shared(&written), Shared(&written), folders);
        let mut program = C::new(Machine::new(Arc::new(image), settings), host);
        let mut tape = Tape::default();
        // Each with the number of bytes written so far.
        let mut steps = Vec::new();
        let mut is_complete = true;
        loop {
            let spare_scalars = match program.advance(u64::MAX) {
                Event::Line { .. } if steps.len() < MOST_LINES => SPARE_AT_A_LINE,
                Event::Ended => SPARE_AT_THE_END,
                event => {
                    is_complete &= !matches!(event, Event::Line { .. });
                    continue;
                }
            };
            let detail = Detail {
                spare_scalars,
                ..Detail::default()
            };
            steps.push((
                tape.add(Picture::of(&program, &detail)),
                written.borrow().len(),
            ));
            if program.machine.ending().is_some() {
                break;
            }
        }

        let mut ending = String::new();
        if !is_complete {
            ending += &format!("Only the first {MOST_LINES} steps and the last are recorded.\n");
        }
        ending += &program.flush();
        ending += &program.ending().unwrap_or_default();
        let (steps, output) = with_output(steps, &written.borrow());
        let mut run =
            json!({ "ending": ending, "isFault": program.has_failed(), "output": output });
        run["steps"] = steps.into();
        run["cells"] = tape.into_cells();
        self.run = Some(run);
    }
}

/// Decodes the output, and tells each step how much of it there is, in units of UTF-16, as the script counts.
fn with_output(steps: Vec<(Value, usize)>, bytes: &[u8]) -> (Vec<Value>, String) {
    let mut text = String::new();
    let mut decoded = 0;
    let mut units = 0;
    let mut finished = Vec::new();
    for (mut step, mut end) in steps {
        // A character shows once its last byte is written.
        while end > decoded && bytes.get(end).is_some_and(|byte| byte & 0xc0 == 0x80) {
            end -= 1;
        }
        let piece = String::from_utf8_lossy(&bytes[decoded..end]);
        units += piece.encode_utf16().count();
        text += &piece;
        decoded = end;
        step["output"] = units.into();
        finished.push(step);
    }
    (finished, text)
}
