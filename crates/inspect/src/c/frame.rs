//! A picture of each function's stack frame, and of where its arguments and result travel.

use std::cmp::Reverse;

use quad_base::{Listing, Loc, RowKind, Session, counted};
use quad_c_frontend::unit::DeclId;
use quad_c_frontend::{FunctionBody, Unit};
use quad_codegen::{Assembly, FrameContent, Stage};
use quad_driver::{Compilation, Error};
use quad_ir::abi::{Convention, Location};
use quad_ir::{Definition, Function, Global, Signature};
use rustc_hash::FxHashMap;

use super::assembly::{shown_functions, slot_name};
use super::notation::Notation;
use crate::View;

/// A stretch of the frame.
struct Part {
    offset: i32,
    size: u32,
    content: String,
    loc: Loc,
}

/// What the source says about a function, which the IR has forgotten.
#[derive(Default)]
struct Declarations {
    /// Each parameter's name and location.
    params: Vec<(String, Loc)>,
    /// Each variable's declaration, by its location.
    variables: FxHashMap<Loc, String>,
}

pub fn frames(view: &View, compilation: &Compilation) -> Result<Listing, Error> {
    let functions = shown_functions(view, Stage::Final, compilation)?;
    let lowered = compilation.lowered().valid().ok_or(Error::Reported)?;
    let session = &compilation.lowered().session;
    let convention = Convention::of(compilation.options().codegen.target);
    let notation = Notation::of(compilation.options().codegen.target);
    // The optimiser splits aggregates, so the signatures come from before it.
    let mut signatures = FxHashMap::default();
    for function in &lowered.functions {
        signatures.insert(function.global, &function.signature);
    }
    let mut declared = FxHashMap::default();
    if let Some(syntax) = compilation.syntax().valid() {
        for body in &syntax.bodies {
            declare(
                body,
                &syntax.unit,
                &compilation.syntax().session,
                &mut declared,
            );
        }
    }

    let mut listing = Listing::default();
    for (function, assembly) in functions {
        let name = &compilation.ir()?.module.globals[function.global].name;
        listing.set_function(Some(name));
        listing.separate();
        listing
            .push(0, format!("frame of {name}"), function.loc)
            .mark(RowKind::Heading);

        let declarations = declared.remove(&function.loc).unwrap_or_default();
        let (register, mut parts) = own_parts(function, assembly, &declarations, session, notation);
        let signature = signatures.get(&function.global).copied();
        let signature = signature.unwrap_or(&function.signature);
        let mut arguments = convention.arguments(signature);
        for (position, passing) in signature.params.iter().enumerate() {
            let (name, loc) = match declarations.params.get(position) {
                Some(param) => param.clone(),
                None => ((position + 1).to_string(), function.loc),
            };
            let place = match arguments.place(passing) {
                Location::Registers {
                    pieces,
                    integer,
                    vector,
                } => notation.registers(pieces, &notation.arguments[integer.into()..], vector),
                Location::Stack(offset) => {
                    let offset = assembly.arguments_offset() + offset as i32;
                    let (size, _) = convention.stack_extent(passing);
                    let content = format!("argument {name}");
                    parts.push(Part {
                        offset,
                        size,
                        content,
                        loc,
                    });
                    (notation.place)(offset, register)
                }
            };
            let what = if convention.is_by_reference(passing) {
                "the address of a copy of "
            } else {
                ""
            };
            listing
                .push(1, format!("{what}argument {name} arrives in {place}"), loc)
                .field("argument", name)
                .field("place", place);
        }
        if let Some(place) = result_place(signature, convention, notation) {
            let text = format!("the result goes in {place}");
            listing.push(1, text, function.loc).field("result", place);
        }
        draw(&mut listing, notation, register, parts);
    }
    Ok(listing)
}

fn result_place(
    signature: &Signature,
    convention: Convention,
    notation: &Notation,
) -> Option<String> {
    match convention.result_pieces(&signature.result) {
        Some(pieces) if pieces.iter().next().is_none() => None,
        Some(pieces) => Some(notation.registers(pieces, notation.results, 0)),
        None => Some(notation.in_memory.into()),
    }
}

fn declare(
    body: &FunctionBody,
    unit: &Unit,
    session: &Session,
    declared: &mut FxHashMap<Loc, Declarations>,
) {
    let name = |id: DeclId| session.names.text(unit.decls[id].name).into_owned();
    let mut declarations = Declarations::default();
    for &param in body.params.iter() {
        declarations
            .params
            .push((name(param), unit.decls[param].loc));
    }
    for id in body.decls.iter() {
        let text = unit.declaration(unit.decls[id].ty, &name(id), &session.names);
        declarations.variables.insert(unit.decls[id].loc, text);
    }
    declared.insert(unit.decls[body.decl].loc, declarations);
    for nested in &body.nested {
        declare(nested, unit, session, declared);
    }
}

/// The register that addresses the frame, and all but the arguments.
fn own_parts(
    function: &Function,
    assembly: &Assembly,
    declarations: &Declarations,
    session: &Session,
    notation: &Notation,
) -> (&'static str, Vec<Part>) {
    let (register, parts) = assembly.frame();
    let parts = parts.iter().filter_map(|part| {
        let (content, loc) = match part.content {
            FrameContent::Local(slot) if let Some(name) = slot_name(slot, function, session) => {
                let loc = function.slots[slot].loc;
                (
                    declarations.variables.get(&loc).cloned().unwrap_or(name),
                    loc,
                )
            }
            FrameContent::Local(_) | FrameContent::Temporary => ("(temporary)".into(), Loc::NONE),
            FrameContent::SavedRegister(name) => {
                (format!("saved {}{name}", notation.sigil), Loc::NONE)
            }
            FrameContent::ReturnAddress => ("return address".into(), Loc::NONE),
            FrameContent::Canary => ("canary".into(), Loc::NONE),
            FrameContent::Outgoing => ("arguments for calls".into(), Loc::NONE),
            FrameContent::Argument => return None,
        };
        Some(Part {
            offset: part.offset,
            size: part.size,
            content,
            loc,
        })
    });
    (register, parts.collect())
}

/// The parts from high addresses to low, with the gaps between them as padding.
fn with_padding(mut parts: Vec<Part>) -> Vec<Part> {
    parts.sort_by_key(|part| Reverse(part.offset));
    let mut gaps = Vec::new();
    for pair in parts.windows(2) {
        let (upper, lower) = (&pair[0], &pair[1]);
        let end = lower.offset + lower.size as i32;
        if end < upper.offset {
            gaps.push(Part {
                offset: end,
                size: (upper.offset - end) as u32,
                content: "(padding)".into(),
                loc: Loc::NONE,
            });
        }
    }
    parts.extend(gaps);
    parts.sort_by_key(|part| Reverse(part.offset));
    parts
}

/// Draws a box for each part.
fn draw(listing: &mut Listing, notation: &Notation, register: &str, parts: Vec<Part>) {
    const WIDEST: usize = 60;
    let parts = with_padding(parts);
    let address = |part: &Part| (notation.place)(part.offset, register);
    let mut margin = 0;
    let mut width = 0;
    for part in &parts {
        margin = margin.max(address(part).len());
        width = width.max(part.content.chars().count()).min(WIDEST);
    }
    let rule = |left, right| format!("{:margin$} {left}{}{right}", "", "─".repeat(width + 2));
    for (position, part) in parts.iter().enumerate() {
        let above = if position == 0 {
            rule('┌', '┐')
        } else {
            rule('├', '┤')
        };
        listing.comment(1, above, Loc::NONE);
        let address = address(part);
        let size = counted(part.size, "byte");
        let text = format!("{address:>margin$} │ {:width$} │ {size}", part.content);
        listing
            .push(1, text, part.loc)
            .field("place", address)
            .field("size", part.size)
            .field("content", &part.content);
    }
    listing.comment(1, rule('└', '┘'), Loc::NONE);
}

/// Where each variable and function is, by the location of its declaration.
pub(super) fn places(
    view: &View,
    compilation: &Compilation,
) -> Result<FxHashMap<Loc, String>, Error> {
    let notation = Notation::of(compilation.options().codegen.target);
    let mut places = FxHashMap::default();
    // A struct that arrives on the stack stays there, and has no slot.
    if !compilation.options().optimizes() {
        for row in frames(view, compilation)?.rows {
            if let [("argument", _), ("place", place)] = &row.fields[..] {
                places.insert(row.span.start, place.to_string());
            }
        }
    }
    for (function, assembly) in shown_functions(view, Stage::Final, compilation)? {
        let (register, parts) = assembly.frame();
        for part in parts {
            if let FrameContent::Local(slot) = part.content {
                let place = (notation.place)(part.offset, register);
                places.insert(function.slots[slot].loc, place);
            }
        }
    }
    for global in compilation.ir()?.module.globals.as_slice() {
        if let Some(section) = section(global) {
            // A snippet's `main` has the place of its first word, which may declare a variable.
            places.entry(global.loc).or_insert(section.into());
        }
    }
    Ok(places)
}

/// The section of a function or variable that is defined here.
fn section(global: &Global) -> Option<&str> {
    let usual = match &global.definition {
        Definition::Function => ".text",
        Definition::Data(data) => {
            let has_addresses = !data.relocations.is_empty();
            let is_zero = !has_addresses && data.bytes.iter().all(|&byte| byte == 0);
            if global.is_thread_local {
                if is_zero { ".tbss" } else { ".tdata" }
            } else if data.is_read_only {
                if has_addresses {
                    ".data.rel.ro"
                } else {
                    ".rodata"
                }
            } else if is_zero {
                ".bss"
            } else {
                ".data"
            }
        }
        _ => return None,
    };
    Some(global.section.as_deref().unwrap_or(usual))
}
