//! A picture of each function's stack frame, and of where its arguments and result travel.

use quad_base::{Listing, Loc, RowKind, Session, counted};
use quad_c_frontend::unit::DeclId;
use quad_c_frontend::{FunctionBody, Unit};
use quad_codegen::{Assembly, FrameContent, Stage};
use quad_driver::Pipeline;
use quad_ir::abi::{Location, Pieces, system_v};
use quad_ir::{Function, Type};
use rustc_hash::FxHashMap;

use super::assembly::{compile, slot_name};
use crate::View;

const ARGUMENT_REGISTERS: [&str; 6] = ["rdi", "rsi", "rdx", "rcx", "r8", "r9"];
const RESULT_REGISTERS: [&str; 2] = ["rax", "rdx"];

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
    /// Each parameter's name and place.
    params: Vec<(String, Loc)>,
    /// Each variable's declaration, by its place.
    variables: FxHashMap<Loc, String>,
}

pub fn frames(view: &View, pipeline: &mut Pipeline) -> Option<Listing> {
    let (module, functions) = compile(view, Stage::Final, pipeline)?;
    // The optimiser splits aggregates, so the signatures come from before it.
    let (mut first, mut second) = (pipeline.again(), pipeline.again());
    let signatures: FxHashMap<_, _> = first
        .lowered()?
        .functions
        .into_iter()
        .map(|function| (function.global, function.signature))
        .collect();
    let mut declared = FxHashMap::default();
    if let Some((unit, bodies)) = second.syntax() {
        bodies
            .iter()
            .for_each(|body| declare(body, &unit, &second.session, &mut declared));
    }
    let mut listing = Listing::default();
    for (function, assembly) in &functions {
        let (name, declarations) = (
            &module.globals[function.global].name,
            declared.remove(&function.loc).unwrap_or_default(),
        );
        listing.set_function(Some(name));
        listing.separate();
        listing
            .push(0, format!("frame of {name}"), function.loc)
            .mark(RowKind::Heading);
        let (register, mut parts) = own_parts(function, assembly, &declarations, &pipeline.session);
        let first_argument = assembly
            .frame()
            .1
            .iter()
            .find(|part| part.content == FrameContent::ReturnAddress)
            .map_or(16, |part| part.offset + 8);
        let signature = signatures
            .get(&function.global)
            .unwrap_or(&function.signature);
        let mut arguments = system_v::arguments(signature);
        for (position, passing) in signature.params.iter().enumerate() {
            let (name, loc) = declarations
                .params
                .get(position)
                .cloned()
                .unwrap_or_else(|| (format!("{}", position + 1), function.loc));
            let place = match arguments.place(passing) {
                Location::Registers {
                    pieces,
                    integer,
                    vector,
                } => registers(pieces, &ARGUMENT_REGISTERS[integer.into()..], vector),
                Location::Stack(offset) => {
                    let offset = first_argument + offset as i32;
                    parts.push(Part {
                        offset,
                        size: system_v::stack_extent(passing).0,
                        content: format!("argument {name}"),
                        loc,
                    });
                    format!("{offset}(%{register})")
                }
            };
            listing
                .push(1, format!("argument {name} arrives in {place}"), loc)
                .field("argument", name)
                .field("place", place);
        }
        let result = match system_v::result_pieces(&signature.result) {
            Some(pieces) if pieces.iter().next().is_none() => None,
            Some(pieces) => Some(registers(pieces, &RESULT_REGISTERS, 0)),
            None => Some(
                "the caller's memory: a hidden pointer arrives in %rdi, and goes back in %rax"
                    .into(),
            ),
        };
        result.into_iter().for_each(|place| {
            _ = listing
                .push(1, format!("the result goes in {place}"), function.loc)
                .field("result", place)
        });
        draw(&mut listing, register, parts);
    }
    Some(listing)
}

fn declare(
    body: &FunctionBody,
    unit: &Unit,
    session: &Session,
    declared: &mut FxHashMap<Loc, Declarations>,
) {
    let name = |id: DeclId| session.names.text(unit.decls[id].name).into_owned();
    let params: Vec<_> = body
        .params
        .iter()
        .map(|&param| (name(param), unit.decls[param].loc))
        .collect();
    let variables = body.decls.iter().map(|id| {
        (
            unit.decls[id].loc,
            unit.declaration(unit.decls[id].ty, &name(id), &session.names),
        )
    });
    declared.insert(
        unit.decls[body.decl].loc,
        Declarations {
            params,
            variables: variables.collect(),
        },
    );
    body.nested
        .iter()
        .for_each(|nested| declare(nested, unit, session, declared));
}

/// Names the registers that `pieces` take, starting from these.
fn registers(pieces: Pieces, integers: &[&str], first_vector: u8) -> String {
    let (mut integers, mut vectors, mut x87) = (integers.iter(), first_vector.., 0..);
    let names = pieces.iter().map(|piece| match piece.ty {
        _ if piece.is_integer() => format!("%{}", integers.next().unwrap_or(&"")),
        Type::F80 => format!("%st({})", x87.next().unwrap_or(0)),
        _ => format!("%xmm{}", vectors.next().unwrap_or(0)),
    });
    Some(names.collect::<Vec<_>>().join(" and "))
        .filter(|text| !text.is_empty())
        .unwrap_or("no register, as it is empty".into())
}

/// The register that addresses the frame, and all but the arguments.
fn own_parts(
    function: &Function,
    assembly: &Assembly,
    declarations: &Declarations,
    session: &Session,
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
            FrameContent::SavedRegister(name) => (format!("saved %{name}"), Loc::NONE),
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

/// Boxes from high addresses to low, with the gaps as padding.
fn draw(listing: &mut Listing, register: &str, mut parts: Vec<Part>) {
    parts.sort_by_key(|part| std::cmp::Reverse(part.offset));
    let gaps = parts
        .windows(2)
        .map(|pair| (pair[1].offset + pair[1].size as i32, pair[0].offset))
        .filter(|(end, next)| end < next);
    let padding: Vec<Part> = gaps
        .map(|(offset, next)| Part {
            offset,
            size: (next - offset) as u32,
            content: "(padding)".into(),
            loc: Loc::NONE,
        })
        .collect();
    parts.extend(padding);
    parts.sort_by_key(|part| std::cmp::Reverse(part.offset));
    let address = |part: &Part| format!("{}(%{register})", part.offset);
    let margin = parts
        .iter()
        .map(|part| address(part).len())
        .max()
        .unwrap_or(0);
    let width = parts
        .iter()
        .map(|part| part.content.chars().count())
        .max()
        .unwrap_or(0)
        .min(60);
    let rule = |listing: &mut Listing, [left, right]: [char; 2]| {
        listing.comment(
            1,
            format!("{:margin$} {left}{}{right}", "", "─".repeat(width + 2)),
            Loc::NONE,
        )
    };
    for (position, part) in parts.iter().enumerate() {
        rule(
            listing,
            if position == 0 {
                ['┌', '┐']
            } else {
                ['├', '┤']
            },
        );
        let text = format!(
            "{:>margin$} │ {:width$} │ {}",
            address(part),
            part.content,
            counted(part.size, "byte")
        );
        listing
            .push(1, text, part.loc)
            .field("place", address(part))
            .field("size", part.size)
            .field("content", &part.content);
    }
    rule(listing, ['└', '┘']);
}

/// Where each variable and function is, by the place of its declaration.
pub(super) fn places(view: &View, pipeline: &mut Pipeline) -> Option<FxHashMap<Loc, String>> {
    use quad_ir::Definition::{Data, Function};
    let (module, functions) = compile(view, Stage::Final, pipeline)?;
    let globals = module.globals.as_slice().iter().filter_map(|global| {
        let is_zero = |data: &quad_ir::Data| {
            data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0)
        };
        let section = match &global.definition {
            Data(data) if global.is_thread_local => [".tdata", ".tbss"][usize::from(is_zero(data))],
            Data(data) if data.is_read_only => {
                [".data.rel.ro", ".rodata"][usize::from(data.relocations.is_empty())]
            }
            Data(data) => [".data", ".bss"][usize::from(is_zero(data))],
            Function => ".text",
            _ => return None,
        };
        Some((global.loc, global.section.clone().unwrap_or(section.into())))
    });
    let locals = functions.iter().flat_map(|(function, assembly)| {
        let (register, parts) = assembly.frame();
        parts
            .into_iter()
            .filter_map(move |part| match part.content {
                FrameContent::Local(slot) => Some((
                    function.slots[slot].loc,
                    format!("{}(%{register})", part.offset),
                )),
                _ => None,
            })
    });
    // A struct that arrives on the stack stays there, and has no slot.
    let arrivals = frames(view, &mut pipeline.again())
        .filter(|_| !pipeline.options.optimizes())
        .unwrap_or_default();
    let arguments = arrivals
        .rows
        .iter()
        .filter_map(|row| match &row.fields[..] {
            [("argument", _), ("place", place)] => Some((row.span.start, place.to_string())),
            _ => None,
        });
    Some(arguments.chain(locals).chain(globals).collect())
}
