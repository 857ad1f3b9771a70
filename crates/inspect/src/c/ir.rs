//! The quadruples: as IR text or as a table, at the end or at any moment of the optimiser's work.

use std::sync::Mutex;

use quad_base::{IdVec, Listing, Loc, RowKind, Session, Span};
use quad_driver::{Compilation, Error};
use quad_ir::text::{self, Line};
use quad_ir::{Function, GlobalId, Module, Program};
use quad_opt::PASSES;

use super::Quoter;
use crate::{Moment, View};

pub fn ir(view: &View, compilation: &Compilation) -> Result<Listing, Error> {
    let program = match &view.moment {
        Some(moment) => &at_moment(moment, compilation)?,
        None => compilation.ir()?,
    };
    let session = &compilation.lowered().session;
    let mut listing = Listing::default();
    // A table is not IR text, and so has no line for the version, nor the blank one after it.
    let skipped = if view.is_table { 2 } else { 0 };
    for line in text::head_lines(program).into_iter().skip(skipped) {
        let is_item = line.loc != Loc::NONE || line.text.contains('@');
        let kind = if is_item {
            RowKind::Item
        } else {
            RowKind::Comment
        };
        listing.push(0, &line.text, line.loc).mark(kind);
    }
    listing.rows.pop_if(|row| row.text.is_empty());
    for function in &program.functions {
        if !view.shows(function.loc, session) {
            continue;
        }
        listing.set_function(Some(&program.module.globals[function.global].name));
        listing.separate();
        if view.is_table {
            table(&mut listing, function, &program.module, session);
        } else {
            code(&mut listing, function, &program.module, session);
        }
    }
    Ok(listing)
}

fn code(listing: &mut Listing, function: &Function, module: &Module, session: &Session) {
    let mut numbers = IdVec::filled(0, function.blocks.len());
    for (number, &block) in function.layout.iter().enumerate() {
        numbers[block] = number;
    }
    let label = |block| format!("b{}", numbers[block]);
    let mut quoter = Quoter::default();
    let mut blocks = function.layout.iter();
    let lines = text::function_lines(function, module, &session.names);
    for (position, Line { text, loc }) in lines.into_iter().enumerate() {
        let depth = if text.starts_with(' ') { 2 } else { 0 };
        let text = text.trim_start();
        // A slot is listed at the top of its function, far from the code of its line.
        if !text.starts_with("slot ") {
            quoter.quote(loc, depth, listing, session);
        }
        let row = listing.push(depth, text, loc);
        if position == 0 {
            row.mark(RowKind::Heading);
        } else if depth == 0
            && let Some(&block) = blocks.next()
        {
            let edges = function.edges_of(block).iter();
            let successors: Vec<String> = edges.map(|edge| label(edge.target)).collect();
            row.mark(RowKind::Label)
                .field("block", label(block))
                .field("successors", successors.join(" "));
        }
    }
}

fn table(listing: &mut Listing, function: &Function, module: &Module, session: &Session) {
    let heading = format!("function {}", module.globals[function.global].name);
    listing
        .push(0, heading, function.loc)
        .mark(RowKind::Heading);
    let titles = ["", "operation", "argument 1", "argument 2", "result"];
    let mut rows = vec![(titles.map(String::from), Span::default())];
    let quadruples = text::quadruples(function, module, &session.names);
    for (number, quadruple) in quadruples.into_iter().enumerate() {
        let [operation, first, second, result] = quadruple.cells;
        let cells = [format!("({number})"), operation, first, second, result];
        rows.push((cells, quadruple.loc.into()));
    }
    let first = listing.rows.len();
    let fields = ["", "operation", "argument1", "argument2", "result"];
    listing.push_table(1, fields, &rows);
    listing.rows[first].mark(RowKind::Comment).fields.clear();
}

/// Optimises a copy of `program`. `watch` gets each pass with the function, and must run it. Gives a module that can name
/// all that the functions refer to.
pub(super) fn watch_passes(
    program: &Program,
    options: &quad_opt::Options,
    watch: impl FnMut(&'static str, &mut Function, &mut dyn FnMut(&mut Function)) + Send,
) -> Module {
    let watch = Mutex::new(watch);
    let observer: quad_opt::Observer = &|pass, function, run| match watch.lock() {
        Ok(mut watch) => watch(pass.name, function, run),
        Err(_) => run(function),
    };
    let mut optimized = program.clone();
    // If the optimiser fails, what it did until then is worth seeing.
    let _ = quad_opt::optimize(&mut optimized, options, 1, Some(observer));
    let mut module = program.module.clone();
    let globals = optimized.module.globals.into_vec();
    module
        .globals
        .push_all(globals.into_iter().skip(module.globals.len()));
    module
}

/// A function on which the pass never runs is shown as it ends up.
fn at_moment(moment: &Moment, compilation: &Compilation) -> Result<Program, Error> {
    let (Moment::Before(name) | Moment::After(name)) = moment;
    let names: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
    if !names.contains(&name.as_str()) {
        let names = names.join(", ");
        return Err(Error::new(format!(
            "there is no pass '{name}'; the passes are {names}"
        )));
    }
    let program = compilation.lowered().valid().ok_or(Error::Reported)?;
    // Each function's state, and whether the pass has run on it.
    let mut states: IdVec<GlobalId, Option<(Function, bool)>> = IdVec::new();
    for function in &program.functions {
        *states.grow_to(function.global) = Some((function.clone(), false));
    }
    let module = watch_passes(
        program,
        &compilation.options().optimizer,
        |pass, function, run| {
            run(function);
            let Some((state, has_run)) = states.grow_to(function.global) else {
                return;
            };
            *has_run |= pass == name;
            if !*has_run || pass == name && matches!(moment, Moment::After(_)) {
                state.clone_from(function);
            }
        },
    );
    let mut functions = Vec::new();
    for function in &program.functions {
        if let Some((state, _)) = states[function.global].take()
            && !state.is_inline_only
        {
            functions.push(state);
        }
    }
    Ok(Program { module, functions })
}
