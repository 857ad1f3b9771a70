//! Quad for the playground: one function from a request to a reply, both in JSON.
//!
//! `site/protocol.js` describes the replies. Only `exports` knows of WebAssembly, so the rest is tested natively.
//!
//! This crate is internal to Quad and has no stable interface.

mod c;
#[cfg(target_family = "wasm")]
mod exports;
mod hack;
mod project;
mod run;

use quad_base::text;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::project::{Language, Problems, Project};
use crate::run::{Command, Run};

/// Gives the milliseconds since 1970.
pub type Clock = fn() -> f64;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    Targets,
    /// Makes text of a file that the user has opened.
    Decode {
        bytes: Vec<u8>,
    },
    Check {
        project: Project,
    },
    Stages {
        project: Project,
        wanted: Vec<String>,
    },
    /// Runs the project's file, which is a test script.
    Test {
        project: Project,
    },
    /// Loads the program, and runs it to its first line.
    Start {
        project: Project,
    },
    Run {
        command: Command,
    },
}

pub struct Playground {
    clock: Clock,
    run: Option<Box<dyn Run>>,
}

impl Playground {
    pub fn new(clock: Clock) -> Playground {
        Playground { clock, run: None }
    }

    /// A reply has either a `value` or `problems`.
    pub fn answer(&mut self, request: &[u8]) -> String {
        let outcome = match serde_json::from_slice(request) {
            Ok(request) => self.obey(request),
            Err(error) => Err(Problems::saying(format!(
                "the request cannot be read: {error}"
            ))),
        };
        match outcome {
            Ok(value) => format!("{{\"value\":{value}}}"),
            Err(problems) => json!({ "problems": problems.into_json() }).to_string(),
        }
    }

    fn obey(&mut self, request: Request) -> Result<Value, Problems> {
        let clock = self.clock;
        match request {
            Request::Targets => Ok(json!(c::targets())),
            Request::Decode { bytes } => decode(bytes),
            Request::Check { project } => {
                let problems = match project.language() {
                    Language::C => c::check(&project, clock),
                    _ => hack::check(&project),
                };
                Ok(problems.into_json())
            }
            Request::Stages { project, wanted } => match project.language() {
                Language::C => c::stages(&project, wanted, clock),
                _ => hack::stages(&project, wanted),
            },
            Request::Test { project } => Ok(hack::test(&project)),
            Request::Start { project } => {
                self.run = Some(match project.language() {
                    Language::C => c::start(&project, clock)?,
                    _ => hack::start(&project, clock)?,
                });
                Ok(Value::Null)
            }
            Request::Run { command } => match &mut self.run {
                Some(run) => Ok(run.obey(command)),
                None => Err(Problems::saying("no program has been started")),
            },
        }
    }
}

/// Refuses what the command line refuses, in the same words.
fn decode(bytes: Vec<u8>) -> Result<Value, Problems> {
    let bytes = text::source_text(bytes).map_err(|error| Problems::saying(error.to_string()))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(json!({
        "text": text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        "isUtf8": str::from_utf8(&bytes).is_ok(),
    }))
}
