//! The quadruples: as IR text or as a table, at the end or at any moment of the optimiser's work.

use std::sync::Mutex;

use quad_base::{IdVec, Listing, Loc, RowKind, Session, Span};
use quad_driver::Pipeline;
use quad_ir::text::{self, Line};
use quad_ir::{Function, GlobalId, Module, Program};
use quad_opt::PASSES;

use super::Quoter;
use crate::{Moment, View};

pub fn ir(view: &View, pipeline: &mut Pipeline) -> Option<Listing> {
    let program = match &view.moment {
        Some(moment) => at_moment(moment, pipeline)?,
        None => pipeline.ir()?,
    };
    let (mut listing, session) = (Listing::default(), &pipeline.session);
    for line in text::head_lines(&program)
        .into_iter()
        .skip(if view.is_table { 2 } else { 0 })
    {
        listing.push(0, &line.text, line.loc).mark(
            if line.loc == Loc::NONE && !line.text.contains('@') {
                RowKind::Comment
            } else {
                RowKind::Item
            },
        );
    }
    listing.rows.pop_if(|row| row.text.is_empty());
    for function in program
        .functions
        .iter()
        .filter(|function| view.shows(function.loc, session))
    {
        listing.set_function(Some(&program.module.globals[function.global].name));
        listing.separate();
        (if view.is_table { table } else { code })(
            &mut listing,
            function,
            &program.module,
            session,
        );
    }
    Some(listing)
}

fn code(listing: &mut Listing, function: &Function, module: &Module, session: &Session) {
    let mut numbers = IdVec::filled(0, function.blocks.len());
    function
        .layout
        .iter()
        .enumerate()
        .for_each(|(number, &block)| numbers[block] = number);
    let (mut quoter, mut blocks) = (Quoter::default(), function.layout.iter());
    for (position, Line { text, loc }) in text::function_lines(function, module, &session.names)
        .into_iter()
        .enumerate()
    {
        let (depth, text) = (if text.starts_with(' ') { 2 } else { 0 }, text.trim_start());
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
            let successors: Vec<String> = function
                .edges_of(block)
                .iter()
                .map(|edge| format!("b{}", numbers[edge.target]))
                .collect();
            row.mark(RowKind::Label)
                .field("block", format!("b{}", numbers[block]))
                .field("successors", successors.join(" "));
        }
    }
}

fn table(listing: &mut Listing, function: &Function, module: &Module, session: &Session) {
    listing
        .push(
            0,
            format!("function {}", module.globals[function.global].name),
            function.loc,
        )
        .mark(RowKind::Heading);
    let titles = (
        ["", "operation", "argument 1", "argument 2", "result"].map(String::from),
        Span::default(),
    );
    let rows = text::quadruples(function, module, &session.names)
        .into_iter()
        .enumerate()
        .map(|(number, quadruple)| {
            let [operation, first, second, result] = quadruple.cells;
            (
                [format!("({number})"), operation, first, second, result],
                quadruple.loc.into(),
            )
        });
    let first = listing.rows.len();
    listing.push_table(
        1,
        ["", "operation", "argument1", "argument2", "result"],
        &Vec::from_iter([titles].into_iter().chain(rows)),
    );
    listing.rows[first].mark(RowKind::Comment).fields.clear();
}

/// Optimises a copy of `program`, and shows `watch` each function after each pass. Gives a module that can name all
/// that those refer to.
fn watch_passes(
    program: &Program,
    pipeline: &Pipeline,
    watch: impl FnMut(&'static str, &Function) + Send,
) -> Module {
    let (mut optimized, watch) = (program.clone(), Mutex::new(watch));
    let observer = |pass: quad_opt::Pass, function: &Function, _| {
        watch
            .lock()
            .into_iter()
            .for_each(|mut watch| watch(pass.name, function))
    };
    // If the optimiser fails, what it did until then is worth seeing.
    let _ = quad_opt::optimize(
        &mut optimized,
        &pipeline.options.optimizer,
        1,
        Some(&observer),
    );
    let mut module = program.module.clone();
    module.globals.push_all(
        optimized
            .module
            .globals
            .into_vec()
            .into_iter()
            .skip(program.module.globals.len()),
    );
    module
}

/// A function on which the pass never runs is shown as it ends up.
fn at_moment(moment: &Moment, pipeline: &mut Pipeline) -> Option<Program> {
    let (Moment::Before(name) | Moment::After(name)) = moment;
    if PASSES.iter().all(|pass| pass.name != name) {
        let names: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
        pipeline.session.error(
            Loc::NONE,
            format!(
                "there is no pass '{name}'; the passes are {}",
                names.join(", ")
            ),
        );
        return None;
    }
    let program = pipeline.lowered()?;
    // Each function's state, and whether the pass has run on it.
    let mut states: IdVec<GlobalId, Option<(Function, bool)>> = IdVec::new();
    program
        .functions
        .iter()
        .for_each(|function| *states.grow_to(function.global) = Some((function.clone(), false)));
    let module = watch_passes(&program, pipeline, |pass, function| {
        let Some((state, has_run)) = states.grow_to(function.global) else {
            return;
        };
        *has_run |= pass == name;
        if !*has_run || pass == name && matches!(moment, Moment::After(_)) {
            state.clone_from(function);
        }
    });
    let functions = program
        .functions
        .iter()
        .filter_map(|function| Some(states[function.global].take()?.0));
    Some(Program {
        functions: functions
            .filter(|function| !function.is_inline_only)
            .collect(),
        module,
    })
}

/// A function's text after a pass that changed it.
pub struct Change {
    pub function: String,
    /// Empty for the function as it was lowered.
    pub pass: &'static str,
    pub lines: Vec<Line>,
}

/// What the optimiser does to the user's functions, in order.
pub fn changes(pipeline: &mut Pipeline) -> Option<Vec<Change>> {
    let program = pipeline.lowered()?;
    let session = &pipeline.session;
    let (module, names) = (&program.module, &session.names);
    let mut histories: IdVec<GlobalId, Vec<Change>> = IdVec::new();
    for function in program
        .functions
        .iter()
        .filter(|function| View::default().shows(function.loc, session))
    {
        let (name, lines) = (
            module.globals[function.global].name.clone(),
            text::function_lines(function, module, names),
        );
        histories.grow_to(function.global).push(Change {
            function: name,
            pass: "",
            lines,
        });
    }
    watch_passes(&program, pipeline, |pass, function| {
        let history = histories.grow_to(function.global);
        let Some(last) = history.last() else { return };
        let lines = text::function_lines(function, module, names);
        if !lines
            .iter()
            .map(|line| &line.text)
            .eq(last.lines.iter().map(|line| &line.text))
        {
            history.push(Change {
                function: last.function.clone(),
                pass,
                lines,
            });
        }
    });
    Some(
        program
            .functions
            .iter()
            .flat_map(|function| std::mem::take(histories.grow_to(function.global)))
            .collect(),
    )
}
