//! The page of `quad explain`: one HTML file that holds the stages as data, and the script in `page/` that draws them.

mod lines;
#[cfg(all(feature = "host", target_arch = "x86_64", target_os = "linux"))]
mod recording;

use quad_base::{Listing, Loc, Session};
use quad_driver::Pipeline;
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
    /// Adds every stage of one C file. Its diagnostics go to the pipeline's session.
    pub fn add_c(&mut self, pipeline: &mut Pipeline) -> Option<()> {
        pipeline.check()?;
        self.lines.add_files(&pipeline.session);
        let plain = Stage::OF_C.map(|stage| (stage.name(), stage, View::default()));
        let variants = [
            (
                "table",
                Stage::Ir,
                View {
                    is_table: true,
                    ..View::default()
                },
            ),
            (
                "virtual",
                Stage::Asm,
                View {
                    is_before_allocation: true,
                    ..View::default()
                },
            ),
        ];
        for (name, stage, view) in plain.into_iter().chain(variants) {
            let mut again = pipeline.again();
            match c::stage(stage, &view, &mut again) {
                Some(listing) => self.add_listing(name, &listing, &again.session),
                // IR text has no tree.
                None if matches!(stage, Stage::Ast | Stage::Symbols) => {}
                None => {
                    *pipeline = again;
                    return None;
                }
            }
        }
        let mut again = pipeline.again();
        for c::Change {
            function,
            pass,
            lines,
        } in c::changes(&mut again)?
        {
            let rows: Vec<Value> = lines
                .iter()
                .map(|line| json!([self.string(&line.text), self.line(line.loc, &again.session)]))
                .collect();
            self.changes
                .push(json!({ "function": function, "pass": pass, "rows": rows }));
        }
        Some(())
    }

    pub fn add_jack(&mut self, input: &jack::Input, session: &mut Session) -> Option<()> {
        self.is_jack = true;
        input
            .jack
            .iter()
            .chain(&input.vm)
            .for_each(|&file| self.lines.add_file(session.sources.file(file)));
        // The last stage finds every error. The others would only repeat its warnings.
        for stage in Stage::OF_JACK
            .into_iter()
            .rev()
            .filter(|&stage| stage != Stage::Asm)
        {
            let listing = jack::stage(stage, &View::default(), input, session)
                .filter(|_| !session.has_errors())?;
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
        self.string_ids.get(text).copied().unwrap_or_else(|| {
            self.string_ids.insert(text.into(), self.strings.len());
            self.strings.push(text.replace(char::is_control, " "));
            self.strings.len() - 1
        })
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
