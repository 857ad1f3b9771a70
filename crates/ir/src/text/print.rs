//! Prints a program, and the globals in it.

use std::fmt::Write;

use quad_base::{IdVec, Interner, Loc};

use super::form::is_name_byte;
use super::{VERSION_LINE, function_lines};
use crate::{
    Data, Definition, Effects, Function, Global, GlobalId, Linkage, Module, Program, Relocation,
    Visibility,
};

/// One line of text, and the place in the source that it came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    pub loc: Loc,
}

pub fn print(program: &Program, names: &Interner) -> String {
    join(lines(program, names))
}

pub fn print_function(function: &Function, module: &Module, names: &Interner) -> String {
    join(function_lines(function, module, names))
}

fn join(lines: Vec<Line>) -> String {
    lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
}

fn lines(program: &Program, names: &Interner) -> Vec<Line> {
    let mut lines = head_lines(program);
    for function in &program.functions {
        if lines.len() > 2 {
            lines.push(Line {
                text: String::new(),
                loc: Loc::NONE,
            });
        }
        lines.extend(function_lines(function, &program.module, names));
    }
    lines
}

/// All that comes before the functions.
pub fn head_lines(program: &Program) -> Vec<Line> {
    let module = &program.module;
    let mut has_body = IdVec::filled(false, module.globals.len());
    for function in &program.functions {
        has_body[function.global] = true;
    }

    let unlocated = |text: String| Line {
        text,
        loc: Loc::NONE,
    };
    let mut lines = vec![unlocated(VERSION_LINE.into()), unlocated(String::new())];
    let bodiless = module.globals.iter().filter(|&(id, _)| !has_body[id]);
    lines.extend(bodiless.map(|(id, global)| Line {
        text: declaration(id, module),
        loc: global.loc,
    }));
    for (keyword, initializers) in [
        ("constructor", &module.constructors),
        ("destructor", &module.destructors),
    ] {
        for initializer in initializers {
            let priority = initializer
                .priority
                .map(|priority| format!(" priority {priority}"))
                .unwrap_or_default();
            lines.push(unlocated(format!(
                "{keyword} {}{priority}",
                global_name(initializer.function, module)
            )));
        }
    }
    lines.extend(module.asm.iter().map(|(text, loc)| Line {
        text: format!("asm {}", quoted(text)),
        loc: *loc,
    }));
    lines
}

fn declaration(id: GlobalId, module: &Module) -> String {
    let global = &module.globals[id];
    let (keyword, rest) = match &global.definition {
        Definition::Imported | Definition::Function => ("import", String::new()),
        Definition::Data(data) => ("data", contents(data, module)),
        Definition::Alias(target) => ("alias", format!(" = {}", global_name(*target, module))),
        Definition::Resolved(resolver) => {
            ("resolved", format!(" = {}", global_name(*resolver, module)))
        }
        Definition::Label(function) => ("label", format!(" = {}", global_name(*function, module))),
    };
    format!(
        "{keyword} {}{}{rest}",
        global_name(id, module),
        attributes(global)
    )
}

/// The properties in which `global` differs from a plain external one, each after a space.
pub(super) fn attributes(global: &Global) -> String {
    let mut text = String::new();
    let mut add = |words: &str| text.extend([" ", words]);
    if global.linkage != Linkage::External {
        add(global.linkage.name());
    }
    if global.visibility != Visibility::Default {
        add("visibility");
        add(global.visibility.name());
    }
    if global.is_thread_local {
        add("threadlocal");
    }
    if global.is_kept {
        add("kept");
    }
    if global.is_retained {
        add("retained");
    }
    if let Some(section) = &global.section {
        add("section");
        add(&quoted(section));
    }
    if global.align != 1 {
        add(&format!("align {}", global.align));
    }
    if global.effects != Effects::Any {
        add(global.effects.name());
    }
    if global.is_cold {
        add("cold");
    }
    if global.returns_twice {
        add("returnstwice");
    }
    text
}

fn contents(data: &Data, module: &Module) -> String {
    let mut text = format!(
        "{} size {}",
        if data.is_read_only { " readonly" } else { "" },
        data.size
    );
    let used = data
        .bytes
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1);
    if used > 0 {
        let _ = write!(text, " = {}", quoted(&data.bytes[..used]));
    }
    for &Relocation {
        offset,
        target,
        addend,
        minus,
        size,
    } in &data.relocations
    {
        let _ = write!(
            text,
            ", at {offset}: {}{}",
            global_name(target, module),
            displacement(addend)
        );
        if let Some(minus) = minus {
            let _ = write!(text, " minus {} size {size}", global_name(minus, module));
        }
    }
    text
}

pub(super) fn displacement(offset: i64) -> String {
    if offset == 0 {
        String::new()
    } else {
        format!(
            " {} {}",
            if offset < 0 { '-' } else { '+' },
            offset.unsigned_abs()
        )
    }
}

pub(super) fn global_name(id: GlobalId, module: &Module) -> String {
    match module.globals.get(id).map(|global| &global.name) {
        Some(name) if !name.is_empty() && name.bytes().all(is_name_byte) => format!("@{name}"),
        Some(name) => format!("@{}", quoted(name)),
        // A function can be printed before its module is complete.
        None => format!("@{}", id.index()),
    }
}

/// Bytes in quotes. Any but printable ASCII is a backslash and two hexadecimal digits, or `\n` or `\t`.
pub(super) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'"' | b'\\' | b'\n' | b'\t' => text.extend(byte.escape_ascii().map(char::from)),
            b' '..=b'~' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02x}"),
        }
    }
    text + "\""
}
