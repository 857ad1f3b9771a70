//! The views of the checking VM: its bytecode, and its reports as JSON.

use quad_base::{Listing, Session};
use quad_vm::{Frame, Image, Place};
use serde_json::{Value, json};

use crate::View;
use crate::json::{Report, location};

/// The data and text segments, in parts that each come from one file.
pub fn bytecode<'a>(view: &View, image: &'a Image) -> Vec<(Listing, &'a Session)> {
    let mut parts = quad_vm::listing(image, &|loc, session| view.shows(loc, session));
    for (listing, _) in &mut parts {
        view.narrow(listing);
    }
    parts
}

impl Report {
    pub fn add_from_vm(&mut self, report: &quad_vm::Report, image: &Image) {
        let location = |place: Place| location(place.loc.into(), image.session(place));
        let notes = report
            .notes
            .iter()
            .map(|(place, message)| json!({ "message": message, "location": location(*place) }));
        let frame = |frame: &Frame| {
            let Frame {
                depth,
                function,
                arguments,
                place,
            } = frame;
            let arguments: Vec<Value> = arguments
                .iter()
                .map(|(name, value)| json!({ "name": name, "value": value }))
                .collect();
            json!({ "depth": depth, "function": function, "arguments": arguments, "location": location(*place) })
        };
        self.diagnostics.push(json!({
            "severity": if report.is_warning { "warning" } else { "error" },
            "kind": report.kind.map(|kind| kind.name()),
            "message": report.message,
            "location": location(report.place),
            "notes": notes.collect::<Vec<_>>(),
            "help": report.help,
            "stack": report.stack.iter().map(frame).collect::<Vec<_>>(),
        }));
    }

    /// Adds the reports in a checked program's log. Gives what the last one that ended a process calls that ending.
    pub fn add_from_runtime(&mut self, log: &[u8]) -> Option<String> {
        let mut ending = None;
        for line in log.split(|&byte| byte == b'\n') {
            if let Ok(Value::Object(mut report)) = serde_json::from_slice(line) {
                if let Some(Value::String(word)) = report.remove("ending") {
                    ending = Some(word);
                }
                self.diagnostics.push(report.into());
            }
        }
        ending
    }

    /// One line, which tells how a run ended.
    pub fn to_json_with_ending(&self, ending: &str, status: i32) -> String {
        let report = json!({ "version": 1, "ending": ending, "status": status, "diagnostics": self.diagnostics });
        quad_base::os_text::to_unicode(&format!("{report}\n"))
    }
}
