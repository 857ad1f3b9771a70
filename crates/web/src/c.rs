//! Checks, shows and starts C. A browser has no system headers, so the VM's stand in for them on every target.

use std::path::Path;
use std::sync::Arc;

use quad_debugger::C;
use quad_driver::{Compilation, Options, Source, vm};
use quad_inspect::page::Page;
use quad_ir::{Definition, Program};
use quad_target::Target;
use quad_vm::{Image, Machine, Settings};
use serde_json::Value;

use crate::Clock;
use crate::project::{Problems, Project};
use crate::run::{self, Console, Run};

const LEVELS: &[&str] = &["-O0", "-O1", "-O2", "-O3", "-Os"];
/// A tab has less memory than a process, and the VM needs twice what the program uses.
const MOST_MEMORY: u64 = 128 << 20;
const MOST_OUTPUT: u64 = 16 << 20;

/// One for each processor.
pub fn targets() -> Vec<&'static str> {
    Vec::from([Target::X86_64_LINUX, Target::AARCH64_LINUX].map(Target::triple))
}

/// The options for all the C files beside the one in the editor.
fn options(project: &Project, clock: Clock) -> Result<Options, Problems> {
    let is_textbook = project.level == "--textbook";
    if !is_textbook && !LEVELS.contains(&&*project.level) {
        return Err(Problems::saying(format!(
            "there is no level '{}'",
            project.level
        )));
    }
    let mut arguments = Vec::new();
    if !project.target.is_empty() {
        arguments.push(format!("--target={}", project.target));
    }
    if !is_textbook {
        arguments.push(project.level.clone());
    }
    let mut options = Options::parse(arguments)?;
    options.is_textbook = is_textbook;
    if let Some(reason) = options.textbook_obstacle() {
        return Err(Problems::saying(reason));
    }
    options.files = project.file_system();
    options.preprocessor.source_date = Some((clock() / 1000.0) as u64);
    for path in project.files.keys().map(Path::new) {
        if path.parent() == project.path().parent() && path.extension() == Some("c".as_ref()) {
            options.inputs.push(quad_driver::Input::Source(Source {
                path: path.into(),
                language: quad_driver::Language::C,
            }));
        }
    }
    Ok(options)
}

/// The project's root, under which any file may be included.
fn root() -> [std::path::PathBuf; 1] {
    [".".into()]
}

/// The file in the editor if it is a source, and otherwise all that could include it.
fn shown_sources<'a>(project: &Project, options: &'a Options) -> Vec<&'a Source> {
    match options
        .sources()
        .find(|source| source.path == project.path())
    {
        Some(own) => vec![own],
        None => options.sources().collect(),
    }
}

pub fn check(project: &Project, clock: Clock) -> Problems {
    let attempt = || {
        let mut options = options(project, clock)?;
        options.warnings.find_bugs();
        let compiler = vm::Compiler::with_own_headers(&options, &root())?;
        let mut problems = Problems::default();
        for source in shown_sources(project, compiler.options()) {
            let (session, _) = compiler.lower(Compilation::open(source, compiler.options())?);
            problems.add_all(&session);
        }
        Ok(problems)
    };
    attempt().unwrap_or_else(|problems| problems)
}

pub fn stages(project: &Project, wanted: Vec<String>, clock: Clock) -> Result<Value, Problems> {
    let compiler = vm::Compiler::with_own_headers(&options(project, clock)?, &root())?;
    let mut page = Page::with_only(wanted);
    for source in shown_sources(project, compiler.options()) {
        let compilation = Compilation::open(source, compiler.options())?;
        let shown = page.add_c(&compilation);
        if shown.has_errors() {
            let mut problems = Problems::default();
            for diagnostic in shown.diagnostics() {
                problems.add(diagnostic, shown.session);
            }
            return Err(problems);
        }
    }
    if page.wants("bytecode") {
        page.add_bytecode(&link(project, clock, false)?);
    }
    Ok(page.into_json())
}

fn has_main(program: &Program) -> bool {
    let mut globals = program.module.globals.as_slice().iter();
    globals.any(|global| global.name == "main" && global.definition == Definition::Function)
}

/// If the file in the editor has a `main`, the others that have one are other programs.
fn link(project: &Project, clock: Clock, marks_lines: bool) -> Result<Image, Problems> {
    let mut options = options(project, clock)?;
    options.is_textbook = false;
    let compiler = vm::Compiler::new(&options, &root())?.with_scopes();
    let lowered = Vec::from_iter(options.sources().zip(compiler.lower_all()?));
    let is_own = |source: &Source| source.path == project.path();
    let is_main = |program: &Option<Program>| program.as_ref().is_some_and(has_main);
    let owns_main = lowered
        .iter()
        .any(|(source, (_, program))| is_own(source) && is_main(program));

    let mut problems = Problems::default();
    let mut has_errors = false;
    let mut files = Vec::new();
    for (source, (session, program)) in lowered {
        if owns_main && !is_own(source) && is_main(&program) {
            continue;
        }
        problems.add_all(&session);
        has_errors |= program.is_none();
        files.extend(program.map(|program| (session, program)));
    }
    if has_errors {
        return Err(problems);
    }
    let (image, error) = vm::link(files, marks_lines);
    if let Some(error) = error {
        problems.add_from_vm(&error, &image);
        return Err(problems);
    }
    Ok(image)
}

pub fn start(project: &Project, clock: Clock) -> Result<Box<dyn Run>, Problems> {
    let image = link(project, clock, true)?;
    let name = project.path().file_stem().unwrap_or_default();
    let settings = Settings {
        arguments: vec![name.as_encoded_bytes().into()],
        max_memory: Some(MOST_MEMORY),
        max_output: Some(MOST_OUTPUT),
        ..Settings::default()
    };
    let machine = Machine::new(Arc::new(image), settings);
    Ok(run::start(
        C::new(machine, Console::new(project, clock)),
        clock,
    ))
}
