//! Runs a program in the VM, and keeps what the page needs to replay it.

use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

use quad_base::Style;
use quad_vm::host::{Folders, Streams};
use quad_vm::{Ending, Image, Machine, Pause, Settings, Shown};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Page;
use super::lines::Lines;

/// The lines whose memory is recorded. The run then goes on unrecorded, to its end or for so many steps.
const MOST_LINES: usize = 2000;
const MOST_STEPS: u64 = 20_000_000;
const MOST_SHOWN: usize = 1 << 16;
const MOST_WRITTEN: u64 = 64 << 20;

#[derive(Default)]
struct Tape {
    steps: Vec<Value>,
    cells: Vec<Value>,
    /// Most variables are the same from one step to the next.
    known: FxHashMap<Shown, usize>,
}

impl Tape {
    /// `output` is the length of the output so far, in units of UTF-16, as the script counts.
    fn add_step(&mut self, machine: &Machine, lines: &Lines, output: usize) {
        let snapshot = machine.narrator().snapshot();
        let line = lines
            .index(snapshot.place.loc, machine.image().session(snapshot.place))
            .map_or(-1, |index| index as i64);
        let mut frames = Vec::new();
        for (name, variables) in snapshot.frames {
            frames.push(json!({ "name": name, "cells": self.indices(variables) }));
        }
        let globals = self.indices(snapshot.globals);
        let heap = self.indices(snapshot.heap);
        self.steps.push(json!({ "line": line, "globals": globals, "frames": frames, "heap": heap, "output": output }));
    }

    fn indices(&mut self, variables: Vec<Shown>) -> Vec<usize> {
        let index = |shown| {
            *self.known.entry(shown).or_insert_with_key(|shown| {
                self.cells.push(cell(shown));
                self.cells.len() - 1
            })
        };
        variables.into_iter().map(index).collect()
    }
}

fn cell(shown: &Shown) -> Value {
    let Shown {
        name,
        ty,
        address,
        size,
        value,
        target,
        parts,
    } = shown;
    let mut cell = json!({ "name": name, "type": ty, "address": address, "size": size });
    if parts.is_empty() {
        cell["value"] = json!(value);
        cell["target"] = json!(target.unwrap_or(0));
    } else {
        cell["parts"] = parts.iter().map(self::cell).collect();
    }
    cell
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
        let mut machine = Machine::new(Arc::new(image), settings);
        let mut host = Streams::new(input, Vec::new(), Vec::new(), folders);
        let mut tape = Tape::default();
        loop {
            let pause = machine.run(&mut host, u64::MAX);
            // The program's two streams are shown as one.
            host.output.append(&mut host.errors);
            let is_line =
                matches!(pause, Pause::Line { is_new: true, .. }) && tape.steps.len() < MOST_LINES;
            if is_line || pause == Pause::Ended {
                tape.add_step(
                    &machine,
                    &self.lines,
                    shown(&host.output).encode_utf16().count(),
                );
            }
            if pause == Pause::Ended {
                break;
            }
        }

        let mut text = String::new();
        if tape.steps.len() > MOST_LINES {
            text += &format!("Only the first {MOST_LINES} steps and the last are recorded.\n");
        }
        let warnings = machine.take_warnings();
        let ending = machine.ending();
        if let Some(Ending::Exited { status, .. }) = ending {
            text += &format!("The program ended with status {status}.\n");
        }
        for report in warnings
            .iter()
            .chain(ending.into_iter().flat_map(Ending::reports))
        {
            text += &report.render(machine.image(), Style::Plain);
        }
        let is_fault = !matches!(ending, Some(Ending::Exited { .. }));
        self.run = Some(
            json!({ "steps": tape.steps, "cells": tape.cells, "ending": text, "isFault": is_fault, "output": shown(&host.output) }),
        );
    }
}

fn shown(output: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&output[..output.len().min(MOST_SHOWN)])
}
