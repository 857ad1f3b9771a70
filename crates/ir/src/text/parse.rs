//! Parses a program, and the globals in it.

use std::collections::HashMap;

use quad_base::{Diagnostic, FileId, Session};

use super::cursor::{Cursor, Parsed};
use super::{VERSION_LINE, form, parse_body};
use crate::{
    Data, Definition, Effects, Global, GlobalId, Initializer, Linkage, Module, Op, Program,
    Relocation, Visibility,
};

const DECLARATIONS: [&str; 6] = ["import", "data", "alias", "resolved", "label", "function"];

/// Parses and verifies a file of IR text, or reports its first error.
pub fn parse(file: FileId, session: &mut Session) -> Option<Program> {
    let source = session.sources.file(file);
    let text = source.text.clone();
    let start = source.start;
    let mut lines = Cursor::lines(&text, start);
    let has_version = lines.next().is_some_and(|mut line| {
        ["quad", "-", "ir", "1"]
            .iter()
            .all(|word| line.accept(word))
            && line.is_at_end()
    });
    if !has_version {
        session.report(Diagnostic::error(
            start,
            format!("a file of IR must begin with the line '{VERSION_LINE}'"),
        ));
        return None;
    }
    let program = program(&lines.collect::<Vec<_>>(), session)
        .and_then(|program| crate::verify::verify(&program).map(|()| program));
    program
        .map_err(|diagnostic| session.report(*diagnostic))
        .ok()
}

/// What the lines of a file can refer to.
pub(super) struct Scope {
    pub module: Module,
    globals: HashMap<String, GlobalId>,
    pub operations: HashMap<String, Op>,
}

fn program(mut lines: &[Cursor], session: &mut Session) -> Parsed<Program> {
    let operations = form::blank_operations()
        .into_iter()
        .map(|op| (form::mnemonic(op), op))
        .collect();
    let mut scope = Scope {
        module: Module::default(),
        globals: HashMap::new(),
        operations,
    };

    // Names may be used before they are declared, so every global is declared first.
    let mut items = Vec::new();
    while let Some(&(mut line)) = lines.split_off_first() {
        let start = line;
        let keyword = line.word("a declaration")?;
        let mut global = None;
        if DECLARATIONS.contains(&keyword) {
            global = Some(scope.declare(&mut line)?);
        }
        let mut body = &[][..];
        if keyword == "function" {
            let Some(end) = lines.iter().position(|line| line.peek() == Some(b'}')) else {
                return start.fail("this function has no closing '}'");
            };
            body = &lines[..end];
            lines = &lines[end + 1..];
        }
        items.push((start, keyword, global, line, body));
    }

    let mut functions = Vec::new();
    for (start, keyword, global, mut line, body) in items {
        match (keyword, global) {
            ("function", Some(id)) => functions.push(parse_body::function(
                id,
                &mut line,
                body,
                &mut scope,
                &mut session.names,
            )?),
            (_, Some(id)) => scope.definition(keyword, id, &mut line)?,
            ("constructor" | "destructor", _) => scope.initializer(keyword, &mut line)?,
            ("asm", _) => scope.module.asm.push((line.string()?, start.loc)),
            _ => return start.expected("a declaration"),
        }
        line.expect_end()?;
    }

    // Only now is every global's usual binding known.
    let functions = functions
        .into_iter()
        .map(|(mut function, plain_references)| {
            for value in plain_references {
                if let Op::GlobalAddress { global, .. } = &mut function.insts[value].op {
                    global.binding = form::usual_binding(&scope.module.globals[global.id]);
                }
            }
            function
        });
    Ok(Program {
        functions: functions.collect(),
        module: scope.module,
    })
}

impl Scope {
    fn declare(&mut self, line: &mut Cursor) -> Parsed<GlobalId> {
        let start = *line;
        let name = line.global_name()?;
        let id = self.module.globals.push(Global {
            loc: start.loc,
            ..Global::new(name.clone(), Linkage::External, Definition::Imported)
        });
        if self.globals.insert(name, id).is_some() {
            start.fail("this global is declared twice")
        } else {
            Ok(id)
        }
    }

    pub fn global(&self, line: &mut Cursor) -> Parsed<GlobalId> {
        let start = *line;
        match self.globals.get(&line.global_name()?) {
            Some(&id) => Ok(id),
            None => start.fail("this global is not declared"),
        }
    }

    /// attribute*
    pub fn attributes(&mut self, id: GlobalId, line: &mut Cursor) -> Parsed<()> {
        let global = &mut self.module.globals[id];
        loop {
            if let Some(linkage) = line.keyword(Linkage::named) {
                global.linkage = linkage;
            } else if let Some(effects) = line.keyword(Effects::named) {
                global.effects = effects;
            } else if line.accept("visibility") {
                global.visibility = line.required("a visibility", Visibility::named)?;
            } else if line.accept("section") {
                global.section = Some(line.string()?);
            } else if line.accept("align") {
                global.align = line.number()?;
            } else if line.accept("threadlocal") {
                global.is_thread_local = true;
            } else if line.accept("kept") {
                global.is_kept = true;
            } else if line.accept("retained") {
                global.is_retained = true;
            } else if line.accept("cold") {
                global.is_cold = true;
            } else if line.accept("returnstwice") {
                global.returns_twice = true;
            } else {
                return Ok(());
            }
        }
    }

    /// attribute* (contents | `=` global)?
    fn definition(&mut self, keyword: &str, id: GlobalId, line: &mut Cursor) -> Parsed<()> {
        self.attributes(id, line)?;
        let mut target = || line.expect("=").and_then(|()| self.global(line));
        self.module.globals[id].definition = match keyword {
            "alias" => Definition::Alias(target()?),
            "resolved" => Definition::Resolved(target()?),
            "label" => Definition::Label(target()?),
            "data" => Definition::Data(self.contents(line)?),
            _ => Definition::Imported,
        };
        Ok(())
    }

    /// contents: `readonly`? `size` number (`=` string)? (`,` relocation)*
    fn contents(&self, line: &mut Cursor) -> Parsed<Data> {
        let mut data = Data {
            is_read_only: line.accept("readonly"),
            size: line.labelled("size")?,
            ..Data::default()
        };
        if line.accept("=") {
            data.bytes = line.bytes()?;
        }
        while line.accept(",") {
            data.relocations.push(self.relocation(line)?);
        }
        Ok(data)
    }

    /// relocation: `at` number `:` global displacement (`minus` global `size` number)?
    fn relocation(&self, line: &mut Cursor) -> Parsed<Relocation> {
        let offset = line.labelled("at")?;
        line.expect(":")?;
        let target = self.global(line)?;
        let addend = line.displacement()?;
        let (minus, size) = if line.accept("minus") {
            (Some(self.global(line)?), line.labelled("size")?)
        } else {
            (None, 8)
        };
        Ok(Relocation {
            offset,
            target,
            addend,
            minus,
            size,
        })
    }

    /// (`constructor` | `destructor`) global (`priority` number)?
    fn initializer(&mut self, keyword: &str, line: &mut Cursor) -> Parsed<()> {
        let function = self.global(line)?;
        let mut priority = None;
        if line.accept("priority") {
            priority = Some(line.number()?);
        }
        let list = if keyword == "constructor" {
            &mut self.module.constructors
        } else {
            &mut self.module.destructors
        };
        list.push(Initializer { function, priority });
        Ok(())
    }
}
