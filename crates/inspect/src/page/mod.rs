//! The page of `quad explain`: one HTML file that holds the stages as data, and the script in `page/` that draws them.

mod lines;
mod recording;

use quad_base::{Listing, Loc, Session};
use quad_driver::{Compilation, Error};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::{Stage, View, c, jack};
use lines::Lines;

const TEMPLATE: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/page.css");
/// Each module comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../../page/model.js"),
    include_str!("../../page/dom.js"),
    include_str!("../../page/list.js"),
    include_str!("../../page/tree.js"),
    include_str!("../../page/graph.js"),
    include_str!("../../page/passes.js"),
    include_str!("../../page/run.js"),
    include_str!("../../page/describe-x64.js"),
    include_str!("../../page/describe.js"),
    include_str!("../../page/main.js"),
];

/// `page/model.js` describes the data.
#[derive(Default)]
pub struct Page {
    is_jack: bool,
    lines: Lines,
    strings: Vec<String>,
    string_ids: FxHashMap<String, usize>,
    /// The rows of each pane.
    listings: Vec<(&'static str, Vec<Value>)>,
    changes: Vec<Value>,
    run: Option<Value>,
}

impl Page {
    /// Adds every stage of one C file.
    pub fn add_c<'a>(&mut self, compilation: &'a Compilation) -> c::Shown<'a, ()> {
        c::Shown {
            value: self.add_c_stages(compilation),
            session: &compilation.lowered().session,
        }
    }

    fn add_c_stages(&mut self, compilation: &Compilation) -> Result<(), Error> {
        let session = &compilation.lowered().session;
        if session.has_errors() {
            return Err(Error::Reported);
        }
        self.lines.add_files(session);
        let plain = Stage::OF_C.map(|stage| (stage.name(), stage, View::default()));
        let table = View {
            is_table: true,
            ..View::default()
        };
        let selected = View {
            is_before_allocation: true,
            ..View::default()
        };
        let variants = [
            ("table", Stage::Ir, table),
            ("virtual", Stage::Asm, selected),
        ];
        for (name, stage, view) in plain.into_iter().chain(variants) {
            let shown = c::stage(stage, &view, compilation);
            match shown.value {
                Ok(listing) => self.add_listing(name, &listing, shown.session),
                // IR text has no tree.
                Err(_) if matches!(stage, Stage::Ast | Stage::Symbols) => {}
                Err(error) => return Err(error),
            }
        }
        for change in c::changes(compilation)? {
            self.add_change(&change, session);
        }
        Ok(())
    }

    fn add_change(&mut self, change: &c::Change, session: &Session) {
        let mut rows = Vec::new();
        for line in &change.lines {
            rows.push(json!([
                self.string(&line.text),
                self.line(line.loc, session)
            ]));
        }
        let change = json!({ "function": change.function, "pass": change.pass, "rows": rows });
        self.changes.push(change);
    }

    pub fn add_jack(&mut self, input: &jack::Input, session: &mut Session) -> Option<()> {
        self.is_jack = true;
        for &file in input.jack.iter().chain(&input.vm) {
            self.lines.add_file(session.sources.file(file));
        }
        // The last stage finds every error. The others would only repeat its warnings.
        for stage in Stage::OF_JACK.into_iter().rev() {
            if stage == Stage::Asm {
                continue;
            }
            let listing = jack::stage(stage, &View::default(), input, session)?;
            if session.has_errors() {
                return None;
            }
            self.add_listing(stage.name(), &listing, session);
            session.warnings.silent = true;
        }
        Some(())
    }

    /// The index among the page's source lines of the one that holds `loc`, or -1.
    fn line(&self, loc: Loc, session: &Session) -> i64 {
        self.lines
            .index(loc, session)
            .map_or(-1, |index| index as i64)
    }

    fn string(&mut self, text: &str) -> usize {
        if let Some(&id) = self.string_ids.get(text) {
            return id;
        }
        let id = self.strings.len();
        self.string_ids.insert(text.into(), id);
        self.strings.push(text.replace(char::is_control, " "));
        id
    }

    fn add_listing(&mut self, name: &'static str, listing: &Listing, session: &Session) {
        let mut positions = quad_base::Positions::new(&session.sources);
        let rows = listing.rows.iter().map(|row| {
            let successors = row
                .fields
                .iter()
                .find(|field| field.0 == "successors")
                .map_or("", |field| &field.1);
            let [text, function, successors] =
                [&row.text, row.function.as_deref().unwrap_or(""), successors]
                    .map(|text| self.string(text));
            let column = positions
                .of(row.span.start)
                .map_or(0, |position| position.column);
            json!([
                text,
                self.line(row.span.start, session),
                column,
                row.depth,
                row.kind as u8,
                function,
                successors
            ])
        });
        let rows: Vec<Value> = rows.collect();
        match self.listings.iter_mut().find(|listing| listing.0 == name) {
            Some(listing) => listing.1.extend(rows),
            None => self.listings.push((name, rows)),
        }
    }

    pub fn to_html(&self) -> String {
        let listings: serde_json::Map<String, Value> = self
            .listings
            .iter()
            .map(|(name, rows)| (name.to_string(), json!(rows)))
            .collect();
        let data = json!({
            "isJack": self.is_jack, "files": self.lines.to_json(), "strings": self.strings, "listings": listings,
            "changes": self.changes, "run": self.run,
        });
        // One script holds all the modules, so they need not import one another.
        let code = MODULES
            .iter()
            .flat_map(|module| module.lines())
            .filter(|line| !line.starts_with("import "));
        let script: Vec<&str> = code
            .map(|line| line.strip_prefix("export ").unwrap_or(line))
            .collect();
        // The user's text goes in last, and with no `<` that could end its element.
        TEMPLATE
            .replace("{{style}}", STYLE)
            .replace("{{script}}", &script.join("\n"))
            .replace("{{data}}", &data.to_string().replace('<', "\\u003c"))
    }
}
