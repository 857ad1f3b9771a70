//! Takes a program's files through the compiler, and keeps what each stage made of them.

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, FileId, Session, Span};
use quad_hack::vm::{self, Module, Origin, Program};
use quad_hack::{input, quoted};

use crate::check::{Interfaces, check};
use crate::generate::generate;
use crate::symbols::Symbols;
use crate::{Dialect, Sources, Syntax, os};

/// One Jack file.
#[derive(Debug, Clone)]
pub struct Unit {
    pub syntax: Syntax,
    pub symbols: Option<Symbols>,
    /// `None` if the class has errors.
    pub module: Option<Module>,
}

#[derive(Debug, Clone)]
pub struct Project {
    pub units: Vec<Unit>,
    /// The code that was read from `.vm` files.
    pub precompiled: Vec<Module>,
    os: Vec<Syntax>,
}

impl Project {
    /// Reads and compiles every file that can be. The session says whether there were errors.
    pub fn compile(session: &mut Session, sources: &Sources, dialect: Dialect) -> Project {
        let mut read = |paths: &[PathBuf]| -> Vec<_> {
            paths
                .iter()
                .filter_map(|path| input::read(session, path, Span::default()))
                .collect()
        };
        let jack = read(&sources.jack);
        let vm = read(&sources.vm);
        let is_whole_program = sources.is_whole_program && !session.has_errors();
        Project::compile_files(session, &jack, &vm, is_whole_program, dialect)
    }

    pub fn compile_files(
        session: &mut Session,
        jack: &[FileId],
        vm: &[FileId],
        is_whole_program: bool,
        dialect: Dialect,
    ) -> Project {
        let os = os::parse(session);
        let syntaxes: Vec<_> = jack
            .iter()
            .map(|&file| Syntax::parse(session, file, dialect))
            .collect();
        let mut interfaces = interfaces(&os);
        interfaces.is_complete = is_whole_program;
        for &file in jack.iter().chain(vm) {
            let name = input::stem(session, file);
            interfaces.add_opaque(session.names.intern(name));
        }
        add_interfaces(&mut interfaces, &syntaxes);
        let units = syntaxes
            .into_iter()
            .map(|syntax| compile_unit(session, syntax, &interfaces, Origin::Jack))
            .collect();
        Project {
            units,
            precompiled: vm
                .iter()
                .filter_map(|&file| vm::parse(session, file))
                .collect(),
            os,
        }
    }

    /// The program's own code.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.units
            .iter()
            .filter_map(|unit| unit.module.as_ref())
            .chain(&self.precompiled)
    }

    /// Joins the modules and the parts of the OS that they need. Returns `None` if there are errors.
    pub fn link(self, session: &mut Session) -> Option<Program> {
        if session.has_errors() {
            return None;
        }
        let mut modules: Vec<_> = self.modules().cloned().collect();
        let interfaces = interfaces(&self.os);
        let os = self
            .os
            .into_iter()
            .filter_map(|syntax| compile_unit(session, syntax, &interfaces, Origin::Os).module);
        let os: Vec<_> = os.collect();
        modules.extend(os::needed(&mut session.names, &modules, &os));
        Program::link(session, &modules)
    }
}

/// Compiles and links the files or the folder at `path`, for a test script.
pub fn load_program(session: &mut Session, path: &Path, dialect: Dialect) -> Option<Program> {
    let sources = Sources::gather(session, &[path])?;
    Project::compile(session, &sources, dialect).link(session)
}

fn interfaces(syntaxes: &[Syntax]) -> Interfaces {
    let mut interfaces = Interfaces::default();
    add_interfaces(&mut interfaces, syntaxes);
    interfaces
}

fn add_interfaces(interfaces: &mut Interfaces, syntaxes: &[Syntax]) {
    for class in syntaxes.iter().filter_map(|syntax| syntax.class.as_ref()) {
        interfaces.add(class);
    }
}

fn compile_unit(
    session: &mut Session,
    syntax: Syntax,
    interfaces: &Interfaces,
    origin: Origin,
) -> Unit {
    let Some(class) = &syntax.class else {
        return Unit {
            syntax,
            symbols: None,
            module: None,
        };
    };
    let errors = session.error_count();
    let name = session.names.text(class.name.symbol);
    let stem = input::stem(session, syntax.file);
    if name != stem {
        let error = Diagnostic::error(
            class.name.span,
            format!(
                "class {} is in a file named {}",
                quoted(&name),
                quoted(&stem)
            ),
        );
        session
            .report(error.with_help("a class and its file have the same name, in the same case"));
    }
    let symbols = Symbols::of(class, &mut session.names);
    let callees = check(session, class, &symbols, interfaces);
    let is_sound =
        !syntax.has_errors && session.error_count() == errors && !session.has_too_many_errors();
    let module = is_sound.then(|| generate(&mut session.names, class, &symbols, &callees, origin));
    Unit {
        syntax,
        symbols: Some(symbols),
        module,
    }
}
