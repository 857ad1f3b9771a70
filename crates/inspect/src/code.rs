//! The views of what comes after the front end: quadruples, assembly and stack frames.

use quad_base::{Loc, Session};
use quad_codegen::{Assembly, Compiler, FrameContent, LineKind, Stage};
use quad_driver::Pipeline;
use quad_ir::{Function, Module, Program, SlotId};

use crate::listing::{Listing, Row};

/// The IR's text form, with the source in comments.
pub fn ir(pipeline: &mut Pipeline) -> Option<Listing> {
    let (program, session) = (pipeline.ir()?, &pipeline.session);
    let mut listing = Listing::default();
    let mut rows = quad_ir::text::lines(&program, &session.names)
        .into_iter()
        .map(|line| Row { text: line.text, loc: line.loc })
        .peekable();
    listing.rows.extend(std::iter::from_fn(|| rows.next_if(|row| !row.text.starts_with("function"))));
    // A slot is listed at the top of its function, far from the code of its line.
    listing.push_code(
        rows.map(|row| if row.text.starts_with("    slot $") { Row { loc: Loc::NONE, ..row } } else { row }),
        session,
    );
    Some(listing)
}

/// Each function's instructions, with the source and the names of locals in comments.
pub fn assembly(pipeline: &mut Pipeline) -> Option<Listing> {
    for_each_function(pipeline, |listing, function, assembly, module, session| {
        let heading = Row { text: format!("{}:", module.globals[function.global].name), loc: function.loc };
        let rows =
            assembly.lines(module).into_iter().filter(|line| !line.text.trim_start().starts_with(".cfi")).map(|line| {
                let code = line.text.trim().replace('\t', " ");
                let text = match (line.kind, line.slot.and_then(|slot| slot_name(slot, function, session))) {
                    (LineKind::Label, _) => code,
                    (_, Some(name)) => format!("    {code:36} # {name}"),
                    (_, None) => format!("    {code}"),
                };
                Row { text, loc: line.loc }
            });
        listing.push_code(std::iter::once(heading).chain(rows), session);
    })
}

/// Each function's stack frame, from high addresses to low.
pub fn frames(pipeline: &mut Pipeline) -> Option<Listing> {
    for_each_function(pipeline, |listing, function, assembly, module, session| {
        let (register, parts) = assembly.frame();
        listing.push(0, format_args!("frame of {}", module.globals[function.global].name), function.loc);
        let rows = parts.iter().map(|part| {
            let (content, loc) = match part.content {
                FrameContent::Local(slot) => {
                    (slot_name(slot, function, session).unwrap_or("(temporary)".into()), function.slots[slot].loc)
                }
                FrameContent::SavedRegister(name) => (format!("(the caller's %{name})"), Loc::NONE),
                FrameContent::Argument => ("(an argument)".into(), Loc::NONE),
                FrameContent::ReturnAddress => ("(return address)".into(), Loc::NONE),
                FrameContent::Canary => ("(canary)".into(), Loc::NONE),
                FrameContent::Temporary => ("(temporary)".into(), Loc::NONE),
                FrameContent::Outgoing => ("(arguments for calls)".into(), Loc::NONE),
            };
            let plural = if part.size == 1 { "" } else { "s" };
            ([format!("{}(%{register})", part.offset), format!("{} byte{plural}", part.size), content], loc)
        });
        listing.push_table(1, &rows.collect::<Vec<_>>());
    })
}

fn slot_name(slot: SlotId, function: &Function, session: &Session) -> Option<String> {
    Some(session.names.text(function.slots.get(slot)?.name).into_owned()).filter(|name| !name.is_empty())
}

fn for_each_function(
    pipeline: &mut Pipeline,
    show: impl Fn(&mut Listing, &Function, &Assembly, &Module, &Session),
) -> Option<Listing> {
    let Program { module, functions } = pipeline.ir()?;
    let (mut compiler, mut listing) = (Compiler::new(pipeline.options.codegen), Listing::default());
    for function in functions.iter().filter(|function| !function.is_inline_only) {
        let assembly =
            compiler.assembly(function.clone(), Stage::Final).map_err(|error| pipeline.session.report(error)).ok()?;
        listing.separate();
        show(&mut listing, function, &assembly, &module, &pipeline.session);
    }
    Some(listing)
}
