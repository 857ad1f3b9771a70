//! Each function's instructions, with the source and the names of locals in comments.

use quad_base::{Listing, RowKind, Session};
use quad_codegen::{Assembly, LineKind, Stage};
use quad_driver::{Compilation, Error};
use quad_ir::{Function, SlotId};

use super::Quoter;
use crate::View;

pub fn assembly(view: &View, compilation: &Compilation) -> Result<Listing, Error> {
    let stage = if view.is_before_allocation {
        Stage::Selected
    } else {
        Stage::Final
    };
    let module = &compilation.ir()?.module;
    let session = &compilation.lowered().session;
    let prefix = compilation.options().codegen.target.system.symbol_prefix();
    let mut listing = Listing::default();
    for (function, assembly) in shown_functions(view, stage, compilation)? {
        let name = &module.globals[function.global].name;
        let mut quoter = Quoter::default();
        listing.set_function(Some(name));
        listing.separate();
        quoter.quote(function.loc, 0, &mut listing, session);
        listing
            .push(0, format!("{prefix}{name}:"), function.loc)
            .mark(RowKind::Heading);
        for line in assembly.lines(module) {
            let code = line.text.trim().replace('\t', " ");
            match line.kind {
                LineKind::Directive => {}
                LineKind::Label => _ = listing.push(0, code, line.loc).mark(RowKind::Label),
                LineKind::Instruction => {
                    quoter.quote(line.loc, 2, &mut listing, session);
                    let variable = line
                        .slot
                        .and_then(|slot| slot_name(slot, function, session));
                    let text = match &variable {
                        Some(name) => format!("{code:36} # {name}"),
                        None => code.clone(),
                    };
                    listing
                        .push(2, text, line.loc)
                        .field("instruction", code)
                        .field("variable", variable.unwrap_or_default());
                }
            }
        }
    }
    Ok(listing)
}

pub(super) fn slot_name(slot: SlotId, function: &Function, session: &Session) -> Option<String> {
    let name = session.names.text(function.slots.get(slot)?.name);
    if name.is_empty() {
        return None;
    }
    Some(name.into_owned())
}

/// The functions that `view` shows, each with its instructions at `stage`.
pub(super) fn shown_functions<'a>(
    view: &View,
    stage: Stage,
    compilation: &'a Compilation,
) -> Result<Vec<(&'a Function, &'a Assembly)>, Error> {
    let program = compilation.ir()?;
    let mut shown = Vec::new();
    for compiled in compilation.assembly(stage)? {
        let function = &program.functions[compiled.function];
        if view.shows(function.loc, &compilation.lowered().session) {
            let assembly = compiled.assembly.as_ref().map_err(Clone::clone)?;
            shown.push((function, assembly));
        }
    }
    Ok(shown)
}
