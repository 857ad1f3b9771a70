//! gcc's templates: text with `%` sequences for the operands, and braces around the choices for each dialect.

use std::fmt::{self, Write};

use quad_ir::GlobalId;

use super::{Argument, Place};
use crate::x64::inst::{Address, AsmId, Base};
use crate::x64::print::Printer;
use crate::x64::register::{Class, HIGH_BYTE_NAMES, Reg, Size};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Operand {
        index: usize,
        modifier: Option<char>,
    },
    Label(usize),
    /// `%=`: a number that no other copy of the statement has.
    Unique,
}

/// Whether gcc gives a modifier a meaning for an operand of this kind.
fn accepts(argument: &Argument, modifier: Option<char>) -> bool {
    let modifiers = match argument {
        Argument::Register(..) | Argument::Reserved(..) => "bhwkqxtgzaAVP",
        Argument::X87(_) => "y",
        Argument::Memory(_) | Argument::MemoryAt(_) => "bhwkqxtgHAPp",
        Argument::Integer(_) => "bhwkqcnaPp",
        Argument::Symbol(..) => "bhwkqcaPp",
        Argument::Flag => return false,
    };
    modifier.is_none_or(|modifier| modifiers.contains(modifier))
}

pub fn parse(template: &str, arguments: &[Argument], edges: usize) -> Result<Vec<Piece>, String> {
    let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), template.chars().peekable());
    let (mut is_in_braces, mut is_other_dialect) = (false, false);
    while let Some(next) = rest.next() {
        match next {
            '{' if !is_in_braces => is_in_braces = true,
            '}' if is_in_braces => (is_in_braces, is_other_dialect) = (false, false),
            '|' if is_in_braces => is_other_dialect = true,
            '%' if is_other_dialect => _ = rest.next(),
            _ if is_other_dialect => {}
            '%' if let Some(escaped) = rest.next_if(|next| "%{|}".contains(*next)) => {
                text.push(escaped)
            }
            '%' if rest.next_if_eq(&';').is_some() => text.push(';'),
            '%' => {
                pieces.push(Piece::Text(std::mem::take(&mut text)));
                let modifier = rest.next_if(|next| !next.is_ascii_digit());
                let digits: String =
                    std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
                if modifier == Some('=') {
                    pieces.push(Piece::Unique);
                    text = digits;
                    continue;
                }
                pieces.push(match (modifier, digits.parse()) {
                    (Some('l'), Ok(edge)) if edge < edges => Piece::Label(edge),
                    (_, Ok(index))
                        if arguments
                            .get(index)
                            .is_some_and(|argument| accepts(argument, modifier)) =>
                    {
                        Piece::Operand { index, modifier }
                    }
                    _ => {
                        return Err(format!(
                            "invalid operand '%{}{digits}' in an asm template",
                            String::from_iter(modifier)
                        ));
                    }
                });
            }
            _ => text.push(next),
        }
    }
    pieces.push(Piece::Text(text));
    Ok(pieces)
}

/// Large enough that no name in a template holds it by chance.
pub fn unique_number(function: GlobalId, asm: AsmId) -> u64 {
    (function.index() as u64 + 1) << 32 | asm.index() as u64
}

/// The text of a statement, with its operands filled in.
pub fn expand(printer: &Printer, asm: AsmId) -> String {
    let (statement, mut out) = (&printer.code.asms[asm], String::new());
    for piece in &statement.pieces {
        _ = match *piece {
            Piece::Text(ref text) => out.write_str(text),
            Piece::Operand { index, modifier } => {
                operand(&mut out, printer, statement.arguments[index], modifier)
            }
            Piece::Label(edge) => write!(
                out,
                "{}",
                printer.label(printer.code.targets[statement.targets][edge])
            ),
            Piece::Unique => write!(out, "{}", unique_number(printer.function, asm)),
        };
    }
    out
}

fn operand(
    out: &mut String,
    printer: &Printer,
    argument: Argument,
    modifier: Option<char>,
) -> fmt::Result {
    let reg = |place| match place {
        Place::Fixed(reg) => reg,
        Place::Bound(binding) => printer.code.bindings[binding].reg,
        Place::Unknown => unreachable!("selection places every operand"),
    };
    let star = if modifier == Some('A') { "*" } else { "" };
    let dollar = if matches!(modifier, Some('c' | 'n' | 'a' | 'P' | 'p')) {
        ""
    } else {
        "$"
    };
    let address = match argument {
        Argument::Register(place, size) => {
            return register(out, printer, reg(place), size, modifier);
        }
        Argument::Reserved(reg, size) => return register(out, printer, reg, size, modifier),
        Argument::X87(0) if modifier.is_none() => return out.write_str("%st"),
        Argument::X87(depth) => return write!(out, "%st({depth})"),
        Argument::Integer(value) => {
            return write!(
                out,
                "{dollar}{}",
                if modifier == Some('n') {
                    value.wrapping_neg()
                } else {
                    value
                }
            );
        }
        Argument::Symbol(global, offset) => {
            write!(out, "{dollar}{}", printer.global(global))?;
            if offset != 0 {
                write!(out, "{offset:+}")?;
            }
            return out.write_str(if modifier == Some('a') { "(%rip)" } else { "" });
        }
        Argument::Flag => unreachable!("no template may name a condition"),
        Argument::Memory(Address {
            base: Base::Global(global),
            displacement,
            ..
        }) if matches!(modifier, Some('P' | 'p')) => {
            return operand(
                out,
                printer,
                Argument::Symbol(global, displacement),
                modifier,
            );
        }
        Argument::Memory(address) => address,
        Argument::MemoryAt(place) => Address::at(reg(place), 0),
    };
    write!(
        out,
        "{star}{}",
        printer.address(address.plus(if modifier == Some('H') { 8 } else { 0 }))
    )
}

fn register(
    out: &mut String,
    printer: &Printer,
    reg: Reg,
    size: Size,
    modifier: Option<char>,
) -> fmt::Result {
    let named = |size| printer.reg(reg, size);
    match modifier {
        Some('z') => out.write_char(size.suffix()),
        Some('a') => write!(out, "({})", named(Size::Quad)),
        Some('A') => write!(out, "*{}", named(Size::Quad)),
        _ if reg.is_virtual() => write!(out, "{}", named(size)),
        Some('V') => out.write_str(reg.name(size)),
        Some('t') if reg.class() == Class::Vector => write!(out, "%ymm{}", reg.encoding()),
        Some('g') if reg.class() == Class::Vector => write!(out, "%zmm{}", reg.encoding()),
        // Only four registers have a second byte. For any other, the assembler gets a name that it will refuse.
        Some('h') => match HIGH_BYTE_NAMES.get(reg.number() as usize) {
            Some(name) => write!(out, "%{name}"),
            None => write!(out, "{}h", named(Size::Quad)),
        },
        Some('b') => write!(out, "{}", named(Size::Byte)),
        Some('w') => write!(out, "{}", named(Size::Word)),
        Some('k') => write!(out, "{}", named(Size::Long)),
        Some('q') => write!(out, "{}", named(Size::Quad)),
        _ => write!(out, "{}", named(size)),
    }
}
