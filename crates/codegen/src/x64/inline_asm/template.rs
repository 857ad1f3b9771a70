//! gcc's templates: text with `%` sequences for the operands, and braces around the choices for
//! each dialect.

use std::fmt::{self, Write};

use quad_ir::GlobalId;

use super::{Argument, Choice};
use crate::machine::code::AsmId;
use crate::machine::operands::Bindings;
use crate::machine::register::{Class, Reg};
use crate::x64::Printer;
use crate::x64::inst::{Address, Base};
use crate::x64::register::{self, HIGH_BYTE_NAMES, Size};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fragment {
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
        Argument::Register(..) | Argument::Wide(..) | Argument::Reserved(..) => "bhwkqxtgzaAVP",
        Argument::X87(_) => "y",
        Argument::Mask(_) => "",
        Argument::Memory(_) | Argument::MemoryAt(_) => "bhwkqxtgHAPp",
        Argument::Integer(_) => "bhwkqcnaPp",
        Argument::Symbol(..) => "bhwkqcaPp",
        Argument::Flag => return false,
    };
    modifier.is_none_or(|modifier| modifiers.contains(modifier))
}

pub fn parse(
    template: &str,
    arguments: &[Argument],
    edges: usize,
) -> Result<Vec<Fragment>, String> {
    let mut fragments = Vec::new();
    let mut text = String::new();
    let mut rest = template.chars().peekable();
    let mut is_in_braces = false;
    let mut is_other_dialect = false;
    while let Some(next) = rest.next() {
        match next {
            '{' if !is_in_braces => is_in_braces = true,
            '}' if is_in_braces => {
                is_in_braces = false;
                is_other_dialect = false;
            }
            '|' if is_in_braces => is_other_dialect = true,
            '%' if is_other_dialect => _ = rest.next(),
            _ if is_other_dialect => {}
            '%' if let Some(escaped) = rest.next_if(|next| "%{|}".contains(*next)) => {
                text.push(escaped)
            }
            '%' if rest.next_if_eq(&';').is_some() => text.push(';'),
            '%' => {
                fragments.push(Fragment::Text(std::mem::take(&mut text)));
                let modifier = rest.next_if(|next| !next.is_ascii_digit());
                let digits: String =
                    std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
                if modifier == Some('=') {
                    fragments.push(Fragment::Unique);
                    text = digits;
                    continue;
                }
                fragments.push(numbered(modifier, &digits, arguments, edges)?);
            }
            _ => text.push(next),
        }
    }
    fragments.push(Fragment::Text(text));
    Ok(fragments)
}

/// An operand or a label, such as `%k0` or `%l1`.
fn numbered(
    modifier: Option<char>,
    digits: &str,
    arguments: &[Argument],
    edges: usize,
) -> Result<Fragment, String> {
    if let Ok(index) = digits.parse::<usize>() {
        if modifier == Some('l') && index < edges {
            return Ok(Fragment::Label(index));
        }
        if index < arguments.len() && accepts(&arguments[index], modifier) {
            return Ok(Fragment::Operand { index, modifier });
        }
    }
    let modifier = String::from_iter(modifier);
    Err(format!(
        "invalid operand '%{modifier}{digits}' in an asm template"
    ))
}

/// Large enough that no name in a template holds it by chance.
pub fn unique_number(function: GlobalId, asm: AsmId) -> u64 {
    (function.index() as u64 + 1) << 32 | asm.index() as u64
}

/// The text of a statement, with its operands filled in.
pub fn expand(printer: &Printer, asm: AsmId) -> String {
    let statement = &printer.code.asms[asm];
    let mut out = String::new();
    for fragment in &statement.fragments {
        _ = match *fragment {
            Fragment::Text(ref text) => out.write_str(text),
            Fragment::Operand { index, modifier } => operand(
                &mut out,
                printer,
                statement.bindings,
                statement.arguments[index],
                modifier,
            ),
            Fragment::Label(edge) => write!(
                out,
                "{}",
                printer.label(printer.code.targets[statement.targets][edge])
            ),
            Fragment::Unique => write!(out, "{}", unique_number(printer.function, asm)),
        };
    }
    out
}

fn operand(
    out: &mut String,
    printer: &Printer,
    bindings: Bindings,
    argument: Argument,
    modifier: Option<char>,
) -> fmt::Result {
    let reg = |choice| match choice {
        Choice::Fixed(reg) => reg,
        Choice::Bound(binding) => printer.code.bindings.get(bindings)[binding].reg,
        Choice::Unknown => unreachable!("selection places every operand"),
    };
    let star = if modifier == Some('A') { "*" } else { "" };
    let dollar = if matches!(modifier, Some('c' | 'n' | 'a' | 'P' | 'p')) {
        ""
    } else {
        "$"
    };
    let address = match argument {
        Argument::Register(choice, size) => {
            return register(out, printer, reg(choice), size, modifier);
        }
        Argument::Wide(choice, size) => {
            let own = if size == 32 { 't' } else { 'g' };
            return register(
                out,
                printer,
                reg(choice),
                Size::Quad,
                modifier.or(Some(own)),
            );
        }
        Argument::Reserved(reg, size) => return register(out, printer, reg, size, modifier),
        Argument::Mask(number) => return write!(out, "%k{number}"),
        Argument::X87(0) if modifier.is_none() => return out.write_str("%st"),
        Argument::X87(depth) => return write!(out, "%st({depth})"),
        Argument::Integer(value) => {
            let value = if modifier == Some('n') {
                value.wrapping_neg()
            } else {
                value
            };
            return write!(out, "{dollar}{value}");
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
                bindings,
                Argument::Symbol(global, displacement),
                modifier,
            );
        }
        Argument::Memory(address) => address,
        Argument::MemoryAt(choice) => Address::at(reg(choice), 0),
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
        Some('V') => out.write_str(register::name(reg, size)),
        Some('t') if reg.class() == Class::Vector => write!(out, "%ymm{}", reg.position()),
        Some('g') if reg.class() == Class::Vector => write!(out, "%zmm{}", reg.position()),
        // Only four registers have a second byte. For any other, the assembler gets a name that it
        // will refuse.
        Some('h') => match HIGH_BYTE_NAMES.get(reg.number()) {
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
