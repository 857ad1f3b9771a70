//! Each function's instructions, with the source and the names of locals in comments.

use quad_base::{Listing, RowKind, Session};
use quad_codegen::{Assembly, Compiler, LineKind, Stage};
use quad_driver::Pipeline;
use quad_ir::{Function, Module, Program, SlotId};

use super::Quoter;
use crate::View;

pub fn assembly(view: &View, pipeline: &mut Pipeline) -> Option<Listing> {
    let stage = if view.is_before_allocation {
        Stage::Selected
    } else {
        Stage::Final
    };
    let ((module, functions), session) = (compile(view, stage, pipeline)?, &pipeline.session);
    let mut listing = Listing::default();
    for (function, assembly) in &functions {
        let (name, mut quoter) = (&module.globals[function.global].name, Quoter::default());
        listing.set_function(Some(name));
        listing.separate();
        quoter.quote(function.loc, 0, &mut listing, session);
        listing
            .push(0, format!("{name}:"), function.loc)
            .mark(RowKind::Heading);
        for line in assembly.lines(&module) {
            let code = line.text.trim().replace('\t', " ");
            match line.kind {
                LineKind::Directive => {}
                LineKind::Label => _ = listing.push(0, code, line.loc).mark(RowKind::Label),
                LineKind::Instruction => {
                    quoter.quote(line.loc, 2, &mut listing, session);
                    let variable = line
                        .slot
                        .and_then(|slot| slot_name(slot, function, session));
                    let text = variable
                        .as_ref()
                        .map_or(code.clone(), |name| format!("{code:36} # {name}"));
                    listing
                        .push(2, text, line.loc)
                        .field("instruction", code)
                        .field("variable", variable.unwrap_or_default());
                }
            }
        }
    }
    Some(listing)
}

pub(super) fn slot_name(slot: SlotId, function: &Function, session: &Session) -> Option<String> {
    Some(
        session
            .names
            .text(function.slots.get(slot)?.name)
            .into_owned(),
    )
    .filter(|name| !name.is_empty())
}

/// Takes the functions that `view` shows as far as `stage`.
pub(super) fn compile(
    view: &View,
    stage: Stage,
    pipeline: &mut Pipeline,
) -> Option<(Module, Vec<(Function, Assembly)>)> {
    let Program {
        module,
        mut functions,
    } = pipeline.ir()?;
    functions
        .retain(|function| !function.is_inline_only && view.shows(function.loc, &pipeline.session));
    let mut compiler = Compiler::new(pipeline.options.codegen);
    let compiled = functions.into_iter().map(|function| {
        compiler
            .assembly(function.clone(), stage)
            .map(|assembly| (function, assembly))
    });
    let compiled: Result<Vec<_>, _> = compiled.collect();
    Some((
        module,
        compiled
            .map_err(|error| pipeline.session.report(error))
            .ok()?,
    ))
}
