//! The stages of Jack, and of the VM code and Hack code below it, and the results of test scripts as JSON.

use std::path::{Path, PathBuf};

use quad_base::{FileId, Listing, Session, Span};
use quad_hack::asm::{self, Assembly, Rom};
use quad_hack::input;
use quad_hack::script::{self, Chip};
use quad_hack::translate::{self, Effort};
use quad_hack::vm::{Origin, Program};
use quad_hdl::{Library, TestBench};
use quad_jack::symbols::Symbols;
use quad_jack::{Dialect, Project, Sources, Syntax, load_program, view};
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

use crate::{Report, Stage, View};

/// A program whose files have been read.
pub struct Input {
    pub jack: Vec<FileId>,
    pub vm: Vec<FileId>,
    pub is_whole_program: bool,
    pub dialect: Dialect,
    pub effort: Effort,
}

impl Input {
    /// Gives nothing after reporting a file that cannot be read.
    pub fn read(
        session: &mut Session,
        sources: &Sources,
        dialect: Dialect,
        effort: Effort,
    ) -> Option<Input> {
        let mut read = |paths: &[PathBuf]| -> Option<Vec<FileId>> {
            let files = paths
                .iter()
                .map(|path| input::read(session, path, Span::default()));
            files.collect()
        };
        Some(Input {
            jack: read(&sources.jack)?,
            vm: read(&sources.vm)?,
            is_whole_program: sources.is_whole_program,
            dialect,
            effort,
        })
    }

    pub fn compile(&self, session: &mut Session) -> Project {
        Project::compile_files(
            session,
            &self.jack,
            &self.vm,
            self.is_whole_program,
            self.dialect,
        )
    }
}

/// Gives nothing if there are errors. The first three stages need no checks, so they show code that does not compile.
pub fn stage(stage: Stage, view: &View, input: &Input, session: &mut Session) -> Option<Listing> {
    let parts: Vec<Listing> = match stage {
        Stage::Tokens | Stage::Ast | Stage::Symbols => input
            .jack
            .iter()
            .map(|&file| syntax(stage, file, input, session))
            .collect::<Option<_>>()?,
        Stage::Vm => input
            .compile(session)
            .modules()
            .map(|module| view::vm(session, module))
            .collect(),
        Stage::Asm | Stage::Hack => {
            let program = input.compile(session).link(session)?;
            let assembly = translate::translate(session, &program, input.effort)?;
            let rom = asm::assemble(session, &assembly)?;
            return Some(hack_code(
                view,
                &assembly,
                Some(&program),
                (stage == Stage::Hack).then_some(&rom),
                session,
            ));
        }
        Stage::Ir | Stage::Bytecode | Stage::Frame | Stage::Chip => {
            session.error(
                Span::default(),
                "Jack's stages are tokens, ast, symbols, vm, asm and hack",
            );
            return None;
        }
    };
    let mut listing = Listing::default();
    for part in parts {
        listing.separate();
        listing.rows.extend(part.rows);
    }
    view.narrow(&mut listing);
    Some(listing)
}

fn syntax(stage: Stage, file: FileId, input: &Input, session: &mut Session) -> Option<Listing> {
    let syntax = Syntax::parse(session, file, input.dialect);
    if stage == Stage::Tokens {
        let mut listing = Listing::default();
        if input.jack.len() > 1 {
            listing.comment(
                0,
                format!("// {}", session.sources.file(file).name),
                Span::default(),
            );
        }
        listing.rows.extend(view::tokens(session, &syntax).rows);
        return Some(listing);
    }
    let class = syntax.class.as_ref()?;
    let symbols = Symbols::of(class, &mut session.names);
    Some(if stage == Stage::Ast {
        view::ast(session, class)
    } else {
        view::symbols(&session.names, class, &symbols)
    })
}

/// Hack assembly, with addresses and machine code if `rom` is given.
pub fn hack_code(
    view: &View,
    assembly: &Assembly,
    program: Option<&Program>,
    rom: Option<&Rom>,
    session: &Session,
) -> Listing {
    let mut listing = translate::listing(session, assembly, program, rom);
    let hides_os = !view.includes_system && view.function.is_none();
    if hides_os && let Some(program) = program {
        let from_os = program
            .functions
            .as_slice()
            .iter()
            .filter(|function| function.origin == Origin::Os);
        let hidden: FxHashSet<_> = from_os
            .map(|function| session.names.text(function.name))
            .collect();
        listing.rows.retain(|row| {
            row.function
                .as_deref()
                .is_none_or(|name| !hidden.contains(name))
        });
    }
    view.narrow(&mut listing);
    listing
}

/// Makes what test scripts load: programs and chips.
#[derive(Default)]
pub struct Loader {
    pub dialect: Dialect,
    pub records_waveform: bool,
}

impl script::Loader for Loader {
    fn program(&self, session: &mut Session, path: &Path) -> Option<Program> {
        load_program(session, path, self.dialect)
    }

    fn chip(&self, session: &mut Session, path: &Path, wanted_at: Span) -> Option<Box<dyn Chip>> {
        let mut library = Library::around(session, path)?;
        let chip = library.load(session, path, wanted_at)?;
        let bench = TestBench::new(library, chip, self.records_waveform);
        Some(Box::new(bench))
    }
}

/// What `quad test --json` prints. `docs/chips.md` describes it.
#[derive(Default)]
pub struct TestResults {
    scripts: Vec<Value>,
    passed: usize,
}

impl TestResults {
    /// `session` holds the diagnostics of this script alone.
    pub fn add(&mut self, path: &Path, report: &script::Report, session: &Session) {
        let mut diagnostics = Report::default();
        diagnostics.add(session);
        self.passed += usize::from(report.has_passed);
        self.scripts.push(json!({
            "path": path.to_string_lossy(),
            "status": if report.has_passed { "passed" } else { "failed" },
            "matched_rows": report.matched_rows,
            "mismatch": report.mismatch.as_ref().map(mismatch_to_json),
            "messages": report.messages,
            "diagnostics": diagnostics.diagnostics,
        }));
    }

    pub fn to_json(&self) -> String {
        let results = json!({
            "version": 1,
            "passed": self.passed,
            "failed": self.scripts.len() - self.passed,
            "scripts": self.scripts,
        });
        format!("{results:#}\n")
    }
}

fn mismatch_to_json(mismatch: &script::Mismatch) -> Value {
    let mut inputs = Map::new();
    for (name, value) in &mismatch.inputs {
        inputs.insert(name.clone(), json!(value));
    }
    json!({
        "line": mismatch.line,
        "heading": mismatch.heading,
        "expected": mismatch.expected,
        "actual": mismatch.actual,
        "columns": mismatch.columns,
        "inputs": inputs,
    })
}
