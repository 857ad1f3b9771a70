//! The stages as data for the panes in `page/`, and the page of `quad explain`, which holds both in one HTML file.

mod lines;
mod recording;
mod tape;

use quad_base::{Listing, Loc, Positions, Session};
use quad_driver::{Compilation, Error};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use self::lines::Lines;
pub use self::tape::Tape;
use crate::c::passes;
use crate::{Stage, View, c, jack};

const TEMPLATE: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/page.css");
/// Each module comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../../page/dom.js"),
    include_str!("../../page/stages.js"),
    include_str!("../../page/selection.js"),
    include_str!("../../page/list.js"),
    include_str!("../../page/tree.js"),
    include_str!("../../page/graph.js"),
    include_str!("../../page/passes.js"),
    include_str!("../../page/arrows.js"),
    include_str!("../../page/memory.js"),
    include_str!("../../page/output.js"),
    include_str!("../../page/describe-a64.js"),
    include_str!("../../page/describe-x64.js"),
    include_str!("../../page/describe.js"),
    include_str!("../../page/workbench.js"),
    include_str!("../../page/replay.js"),
    include_str!("../../page/explain.js"),
];

/// `page/stages.js` describes the data.
#[derive(Default)]
pub struct Page {
    /// The listings to make, if not all.
    wanted: Option<Vec<String>>,
    /// What C is compiled for.
    target: Option<&'static str>,
    lines: Lines,
    strings: Vec<String>,
    string_ids: FxHashMap<String, usize>,
    /// The C file that is being added. Two files may each have a static function of the same name.
    unit: String,
    /// The rows of each pane.
    listings: Vec<(&'static str, Vec<Value>)>,
    changes: Vec<Value>,
    run: Option<Value>,
}

impl Page {
    /// A page that makes only the listings with these names. The optimiser's changes are called `passes`.
    pub fn with_only(names: Vec<String>) -> Page {
        Page {
            wanted: Some(names),
            ..Page::default()
        }
    }

    pub fn wants(&self, name: &str) -> bool {
        self.wanted
            .as_ref()
            .is_none_or(|names| names.iter().any(|own| own == name))
    }

    /// Adds every stage of one C file.
    pub fn add_c<'a>(&mut self, compilation: &'a Compilation) -> c::Shown<'a, ()> {
        let session = &compilation.lowered().session;
        if session.has_errors() {
            return c::Shown {
                value: Err(Error::Reported),
                session,
            };
        }
        c::Shown {
            value: self.add_c_stages(compilation),
            session,
        }
    }

    fn add_c_stages(&mut self, compilation: &Compilation) -> Result<(), Error> {
        let session = &compilation.lowered().session;
        self.target = Some(compilation.options().codegen.target.triple());
        self.unit = compilation.name().into();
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
            if !self.wants(name) {
                continue;
            }
            let shown = c::stage(stage, &view, compilation);
            match shown.value {
                Ok(listing) => self.add_listing(name, &listing, shown.session),
                // IR text has no tree.
                Err(_) if matches!(stage, Stage::Ast | Stage::Symbols) => {}
                Err(error) => return Err(error),
            }
        }
        if self.wants("passes") {
            for change in passes::changes(compilation)? {
                self.add_change(&change, session);
            }
        }
        Ok(())
    }

    fn add_change(&mut self, change: &passes::Change, session: &Session) {
        let mut rows = Vec::new();
        for (fate, text, loc) in &change.lines {
            let (file, line) = self.place(*loc, session);
            rows.push(json!([self.string(text), file, line, *fate as u8]));
        }
        let change = json!({
            "function": self.string(&change.function),
            "unit": self.string(&self.unit.clone()),
            "pass": change.pass,
            "purpose": passes::purpose(change.pass),
            "rows": rows,
        });
        self.changes.push(change);
    }

    pub fn add_jack(&mut self, input: &jack::Input, session: &mut Session) -> Option<()> {
        for &file in input.jack.iter().chain(&input.vm) {
            self.lines.add_file(session.sources.file(file));
        }
        // The last stage finds every error. The others would only repeat its warnings.
        for stage in Stage::OF_JACK.into_iter().rev() {
            if stage == Stage::Asm || !self.wants(stage.name()) {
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

    /// Adds the VM's code for a program whose files have been added.
    pub fn add_bytecode(&mut self, image: &quad_vm::Image) {
        for (listing, session) in crate::vm::bytecode(&View::default(), image) {
            let main_file = session.sources.files().next();
            self.unit = main_file.map_or(String::new(), |(_, file)| file.name.clone());
            self.add_listing("bytecode", &listing, session);
        }
    }

    /// Makes the user's files in `session` ones that rows can lead to.
    pub fn add_files(&mut self, session: &Session) {
        self.lines.add_files(session);
    }

    /// The position of a file and the number of a line, which is zero for no place.
    fn place(&self, loc: Loc, session: &Session) -> (usize, usize) {
        self.lines.find(loc, session).unwrap_or_default()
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

    pub fn add_listing(&mut self, name: &'static str, listing: &Listing, session: &Session) {
        let mut positions = Positions::new(&session.sources);
        let unit = self.string(&self.unit.clone());
        let mut rows = Vec::new();
        for row in &listing.rows {
            let successors = row.fields.iter().find(|field| field.0 == "successors");
            let successors = self.string(successors.map_or("", |field| &field.1));
            let text = self.string(&row.text);
            let function = self.string(row.function.as_deref().unwrap_or(""));
            let (file, line) = self.place(row.span.start, session);
            let column = positions
                .of(row.span.start)
                .map_or(0, |position| position.column);
            let kind = row.kind as u8;
            rows.push(json!([
                text, file, line, column, row.depth, kind, function, unit, successors
            ]));
        }
        match self.listings.iter_mut().find(|listing| listing.0 == name) {
            Some(listing) => listing.1.extend(rows),
            None => self.listings.push((name, rows)),
        }
    }

    pub fn into_json(self) -> Value {
        let listings = self.listings.into_iter();
        let listings = Map::from_iter(listings.map(|(name, rows)| (name.into(), rows.into())));
        let mut data = json!({ "target": self.target, "files": self.lines.to_json(), "strings": self.strings });
        // These are large, and are moved where `json!` would copy them.
        data["listings"] = listings.into();
        data["changes"] = self.changes.into();
        data["run"] = self.run.into();
        data
    }

    pub fn into_html(self) -> String {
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
            .replace(
                "{{data}}",
                &self.into_json().to_string().replace('<', "\\u003c"),
            )
    }
}
