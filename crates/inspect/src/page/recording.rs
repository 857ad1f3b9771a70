//! Runs a program in the checking VM, in a process of its own, and keeps what the page needs to replay it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::sync::{Mutex, PoisonError};

use quad_base::Style;
use quad_vm::{Ending, Image, Libraries, Settings, Shown, Snapshot, Supervisor};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Page;
use super::lines::Lines;

/// The lines whose memory is recorded. The run then goes on unrecorded, to its end or for so many steps.
const MOST_LINES: usize = 2000;
const MOST_STEPS: u64 = 20_000_000;
const MOST_OUTPUT: u64 = 1 << 16;

struct Recorder {
    lines: Lines,
    /// Takes the program's standard output and standard error.
    output: File,
    result: File,
    /// The process that is recorded, and not one that it has forked.
    process: u32,
    tape: Mutex<Tape>,
}

#[derive(Default)]
struct Tape {
    steps: Vec<Value>,
    cells: Vec<Value>,
    /// Most variables are the same from one step to the next.
    known: FxHashMap<Shown, usize>,
}

impl Tape {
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

impl Supervisor for Recorder {
    fn trace(&self, _: &str) {}

    fn watch(&self, snapshot: Snapshot, image: &Image) {
        let mut tape = self.tape.lock().unwrap_or_else(PoisonError::into_inner);
        let line = self
            .lines
            .index(snapshot.place.loc, image.session(snapshot.place))
            .map_or(-1, |index| index as i64);
        let frames: Vec<Value> = snapshot
            .frames
            .into_iter()
            .map(|(name, variables)| json!({ "name": name, "cells": tape.indices(variables) }))
            .collect();
        let globals = tape.indices(snapshot.globals);
        let heap = tape.indices(snapshot.heap);
        let output = self.output.metadata().map_or(0, |file| file.len());
        tape.steps.push(json!({ "line": line, "globals": globals, "frames": frames, "heap": heap, "output": output }));
    }

    fn finish(&self, ending: Ending, image: &Image) -> ! {
        let tape = self.tape.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut text, reports) = match &ending {
            Ending::Exited { status, leaks } => (
                format!("The program ended with status {status}.\n"),
                &leaks[..],
            ),
            Ending::Faulted(report)
            | Ending::OutOfSteps(report)
            | Ending::Signalled { report, .. }
            | Ending::Refused(report) => (String::new(), std::slice::from_ref(report)),
        };
        text.extend(
            reports
                .iter()
                .map(|report| report.render(image, Style::Plain)),
        );
        if tape.steps.len() > MOST_LINES {
            text = format!("Only the first {MOST_LINES} steps and the last are recorded.\n{text}");
        }
        if std::process::id() == self.process {
            let is_fault = !matches!(ending, Ending::Exited { .. });
            let recording = json!({ "steps": tape.steps, "cells": tape.cells, "ending": text, "isFault": is_fault });
            let _ = io::Write::write_all(&mut &self.result, recording.to_string().as_bytes());
        }
        quad_vm::exit_at_once(if let Ending::Exited { status, .. } = ending {
            status
        } else {
            1
        })
    }
}

impl Page {
    /// The program reads this process's standard input.
    pub fn add_run(
        &mut self,
        image: Image,
        libraries: Libraries,
        arguments: Vec<OsString>,
    ) -> io::Result<()> {
        let temporary = || quad_base::in_temporary_folder(|folder| tempfile::tempfile_in(folder));
        let mut output = temporary()?;
        let mut result = temporary()?;
        let lines = self.lines.clone();
        let shared_output = output.try_clone()?;
        let shared_result = result.try_clone()?;
        let settings = Settings {
            arguments,
            max_steps: Some(MOST_STEPS),
            watched_lines: MOST_LINES,
            ..Settings::default()
        };
        let status = quad_vm::in_child([None, Some(output.as_fd()), Some(output.as_fd())], || {
            let recorder = Recorder {
                lines,
                output: shared_output,
                result: shared_result,
                process: std::process::id(),
                tape: Mutex::default(),
            };
            quad_vm::run(image, libraries, settings, Box::new(recorder))
        })?;
        output.rewind().and(result.rewind())?;
        let mut run: Value = serde_json::from_reader(io::BufReader::new(result))
            .map_err(|_| io::Error::other(format!("it ended with {status}")))?;
        let mut printed = Vec::new();
        output.take(MOST_OUTPUT).read_to_end(&mut printed)?;
        // The script counts in units of UTF-16.
        for step in run["steps"].as_array_mut().into_iter().flatten() {
            let length = step["output"]
                .as_u64()
                .map_or(0, |length| printed.len().min(length as usize));
            step["output"] = String::from_utf8_lossy(&printed[..length])
                .encode_utf16()
                .count()
                .into();
        }
        run["output"] = String::from_utf8_lossy(&printed).into();
        self.run = Some(run);
        Ok(())
    }
}
