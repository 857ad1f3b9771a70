//! The operating system, whose source is in `os/`, and the choice of the parts that a program needs.
//!
//! The whole OS would take most of the ROM. So, as a linker does with a library, a search starts at the program's calls and
//! takes in only the functions that it reaches. `Sys.init` is then trimmed to match:
//!
//! ```text
//! do Math.init(); do Screen.init(); do Main.main();       becomes, if nothing draws,       do Math.init(); do Main.main();
//! ```

use std::borrow::Cow;
use std::sync::Arc;

use quad_base::{FileOrigin, Interner, Session, Symbol};
use quad_hack::vm::{Line, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Dialect, Syntax};

macro_rules! classes {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../os/", $name, ".jack")))),*] };
}

const CLASSES: [(&str, &str); 8] =
    classes!("Array" "Keyboard" "Math" "Memory" "Output" "Screen" "String" "Sys");

/// What the rest of the OS cannot do without, even where the program has a `Sys` of its own.
const ESSENTIAL: [&str; 3] = ["Sys.init", "Sys.error", "Sys.halt"];

pub fn parse(session: &mut Session) -> Vec<Syntax> {
    let parse = |(name, text): (&str, &'static str)| {
        let origin = FileOrigin {
            included_at: None,
            is_system: true,
        };
        let file = session.sources.add_file(
            format!("<os>/{name}.jack"),
            Arc::new(Cow::Borrowed(text.as_bytes())),
            origin,
        )?;
        Some(Syntax::parse(session, file, Dialect::default()))
    };
    CLASSES.into_iter().filter_map(parse).collect()
}

/// The functions of `os` that `program` calls, directly or not. A class of the program's own replaces the OS's.
pub fn needed(names: &mut Interner, program: &[Module], os: &[Module]) -> Vec<Module> {
    let essential = ESSENTIAL.map(|name| names.intern(name));
    let start = names.intern("Sys.init");
    let main = names.intern("Main.main");
    let lines = || program.iter().flat_map(|module| &module.lines);
    let own: FxHashSet<_> = lines()
        .filter_map(|line| line.command.defined_function())
        .collect();
    let own_classes: FxHashSet<_> = own.iter().map(|&name| class_of(names, name)).collect();
    let is_replaced = |name| own_classes.contains(class_of(names, name));
    let bodies: FxHashMap<_, _> = os
        .iter()
        .flat_map(Module::functions)
        .filter_map(named)
        .collect();

    let callees = lines().filter_map(|line| line.command.callee());
    let mut pending: Vec<_> = callees
        .filter(|&name| !is_replaced(name) && name != start)
        .collect();
    if own.contains(&main) {
        pending.push(start);
    }
    let mut chosen = FxHashSet::default();
    while let Some(name) = pending.pop() {
        let is_available =
            !own.contains(&name) && (!is_replaced(name) || essential.contains(&name));
        let Some(body) = bodies.get(&name) else {
            continue;
        };
        if !is_available || !chosen.insert(name) {
            continue;
        }
        // `Sys.init` calls the `init` of every class, but each is needed only if its class is used.
        for callee in body.iter().filter_map(|line| line.command.callee()) {
            if name != start || !is_initialiser(names, callee) {
                pending.push(callee);
            }
        }
        if let Some(init) = names.lookup(&[class_of(names, name), b".init"].concat())
            && init != start
        {
            pending.push(init);
        }
    }

    let is_absent =
        |name| is_initialiser(names, name) && !own.contains(&name) && !chosen.contains(&name);
    let trimmed = |module: &Module| {
        let functions = module
            .functions()
            .filter_map(named)
            .filter(|(name, _)| chosen.contains(name));
        Module {
            lines: without_calls(functions.flat_map(|(_, body)| body), is_absent),
            ..*module
        }
    };
    os.iter().map(trimmed).collect()
}

fn named(body: &[Line]) -> Option<(Symbol, &[Line])> {
    Some((body.first()?.command.defined_function()?, body))
}

fn class_of(names: &Interner, function: Symbol) -> &[u8] {
    names
        .bytes(function)
        .split(|&byte| byte == b'.')
        .next()
        .unwrap_or_default()
}

fn is_initialiser(names: &Interner, function: Symbol) -> bool {
    names.bytes(function).ends_with(b".init")
}

/// Drops each `do` statement that calls, with no arguments, a function that `is_dropped`.
fn without_calls<'a>(
    mut lines: impl Iterator<Item = &'a Line>,
    is_dropped: impl Fn(Symbol) -> bool,
) -> Vec<Line> {
    let mut kept = Vec::new();
    while let Some(line) = lines.next() {
        if line.command.callee().is_some_and(&is_dropped) {
            lines.next();
        } else {
            kept.push(*line);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use quad_hack::input;

    use super::*;
    use crate::Project;

    #[test]
    fn the_os_is_standard_jack() {
        let mut session = Session::default();
        let add = |(name, text): (&str, &'static str)| {
            input::add(&mut session, format!("{name}.jack"), text.as_bytes())
        };
        let files: Vec<_> = CLASSES.into_iter().filter_map(add).collect();
        let project = Project::compile_files(&mut session, &files, &[], false, Dialect::default());
        assert_eq!(session.render_diagnostics(quad_base::Style::Plain), "");
        assert_eq!(project.modules().count(), CLASSES.len());
    }
}
