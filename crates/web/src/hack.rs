//! Checks, shows, tests and starts all that belongs to the Hack platform: Jack, VM code, Hack code and chips.

use quad_base::{Session, Span};
use quad_debugger::{Hack, Jack, Names};
use quad_hack::asm::{self, Assembly, Rom};
use quad_hack::emulator::{Cpu, Machine, Setting, Vm};
use quad_hack::run::{KeyScript, Keyboard, Replay};
use quad_hack::translate::Effort;
use quad_hack::{input, script};
use quad_hdl::Library;
use quad_inspect::page::Page;
use quad_inspect::{View, jack};
use quad_jack::{Dialect, Sources};
use serde_json::{Value, json};

use crate::Clock;
use crate::project::{Language, Problems, Project};
use crate::run::{self, Run};

fn new_session(project: &Project) -> Session {
    let mut session = Session::default();
    session.files = project.file_system();
    session.warnings.apply_flag("all");
    session
}

/// The value, unless it is missing or there were errors on the way.
fn valid<T>(value: Option<T>, session: &Session) -> Result<T, Problems> {
    match value {
        Some(value) if !session.has_errors() => Ok(value),
        _ => Err(Problems::of(session)),
    }
}

fn hack_code(project: &Project, session: &mut Session) -> Option<(Assembly, Rom)> {
    let file = input::read(session, project.path(), Span::default())?;
    if project.language() == Language::Binary {
        let rom = Rom::parse(session, file)?;
        return Some((rom.disassemble(), rom));
    }
    let assembly = asm::parse(session, file)?;
    let rom = asm::assemble(session, &assembly)?;
    Some((assembly, rom))
}

fn chip(project: &Project, session: &mut Session) -> Option<(Library, quad_hdl::ChipId)> {
    let mut library = Library::around(session, project.path())?;
    let chip = library.load(session, project.path(), Span::default())?;
    Some((library, chip))
}

pub fn check(project: &Project) -> Problems {
    let session = &mut new_session(project);
    match project.language() {
        Language::Jack => drop(quad_jack::load_program(
            session,
            project.folder(),
            Dialect::default(),
        )),
        Language::Assembly | Language::Binary => drop(hack_code(project, session)),
        Language::Chip => drop(chip(project, session)),
        Language::C | Language::Other => {}
    }
    Problems::of(session)
}

pub fn stages(project: &Project, wanted: Vec<String>) -> Result<Value, Problems> {
    let mut session = new_session(project);
    let mut page = Page::with_only(wanted);
    let added = add_stages(&mut page, project, &mut session);
    valid(added, &session)?;
    Ok(page.into_json())
}

fn add_stages(page: &mut Page, project: &Project, session: &mut Session) -> Option<()> {
    let (name, listing) = match project.language() {
        Language::Jack => {
            let sources = Sources::gather(session, &[project.folder()])?;
            let effort = match &*project.level {
                "-O0" | "--textbook" => Effort::Plain,
                _ => Effort::Optimized,
            };
            let input = jack::Input::read(session, &sources, Dialect::default(), effort)?;
            return page.add_jack(&input, session);
        }
        Language::Assembly | Language::Binary => {
            let (assembly, rom) = hack_code(project, session)?;
            (
                "hack",
                jack::hack_code(&View::default(), &assembly, None, Some(&rom), session),
            )
        }
        Language::Chip => {
            let (library, chip) = chip(project, session)?;
            ("chip", quad_hdl::view::summary(&library, chip))
        }
        Language::C | Language::Other => return Some(()),
    };
    page.add_files(session);
    page.add_listing(name, &listing, session);
    Some(())
}

pub fn test(project: &Project) -> Value {
    let mut session = new_session(project);
    let report = match input::read(&mut session, project.path(), Span::default()) {
        Some(file) => script::run(
            &mut session,
            file,
            project.folder(),
            &jack::Loader::default(),
        ),
        None => script::Report::default(),
    };
    json!({
        "hasPassed": report.has_passed,
        "matchedRows": report.matched_rows,
        "messages": report.messages,
        "problems": Problems::of(&session).into_json(),
        "output": report.output.map(|(_, text)| text),
    })
}

/// A run has its WebAssembly instance to itself, so what it borrows may last as long as that does.
pub fn start(project: &Project, clock: Clock) -> Result<Box<dyn Run>, Problems> {
    let session = Box::leak(Box::new(new_session(project)));
    match project.language() {
        Language::Jack => {
            let loaded = load_vm(project, session);
            let (names, vm) = valid(loaded, session)?;
            Ok(run::start(
                Jack::of_vm(session, names, replay(session, vm)),
                clock,
            ))
        }
        Language::Assembly | Language::Binary => {
            let code = hack_code(project, session);
            let (_, rom) = valid(code, session)?;
            let cpu = Cpu::new(rom.clone(), Setting::Program);
            Ok(run::start(
                Hack::of_cpu(session, &rom, replay(session, cpu)),
                clock,
            ))
        }
        _ => Err(Problems::saying(format!(
            "'{}' is not a program",
            project.path
        ))),
    }
}

fn load_vm(project: &Project, session: &mut Session) -> Option<(Names, Vm)> {
    let sources = Sources::gather(session, &[project.folder()])?;
    let compiled = quad_jack::Project::compile(session, &sources, Dialect::default());
    let names = Names::of(&compiled, session);
    let program = compiled.link(session)?;
    sources.check_for_entry(session, &program)?;
    Some((names, Vm::new(session, program, Setting::Program)?))
}

/// A person is at the keyboard, and reads the text on the screen.
fn replay<M: Machine>(session: &'static Session, machine: M) -> Replay<'static, M> {
    let keyboard = Keyboard::new(KeyScript::default(), None);
    Replay::new(
        session,
        machine,
        keyboard,
        Box::leak(Box::new(std::io::sink())),
    )
}
