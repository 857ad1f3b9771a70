//! What the operands in a template look like, with each of gcc's modifiers.

use std::fmt::{self, Write};

use super::{Argument, Choice};
use crate::machine::asm::template::{self, Fragment, Syntax};
use crate::machine::code::AsmId;
use crate::machine::operands::Bindings;
use crate::machine::register::{Class, Reg};
use crate::x64::Printer;
use crate::x64::inst::{Address, Base};
use crate::x64::register::{self, HIGH_BYTE_NAMES, Size};

/// Whether gcc gives a modifier a meaning for an operand of this kind.
fn accepts(argument: &Argument, modifier: Option<char>) -> bool {
    let modifiers = match argument {
        Argument::Register(..) | Argument::Wide(..) | Argument::Reserved(..) => "bhwkqxtgzaAVP",
        Argument::X87(_) => "y",
        Argument::Memory(_) | Argument::MemoryAt(_) => "bhwkqxtgHAPp",
        Argument::Integer(_) => "bhwkqcnaPp",
        Argument::Symbol(..) => "bhwkqcaPp",
        Argument::Flag => return false,
    };
    modifier.is_none_or(|modifier| modifiers.contains(modifier))
}

pub fn parse(
    asm: &quad_ir::InlineAsm,
    arguments: &[Argument],
    edges: usize,
    has_avx: bool,
) -> Result<Vec<Fragment>, String> {
    let syntax = Syntax {
        dialect: Some(asm.is_intel.into()),
        accepts,
    };
    template::parse(
        &syntax,
        &for_encoding(&asm.template, has_avx),
        arguments,
        edges,
    )
}

/// One template can serve SSE and AVX. With AVX `%v` is a `v`, and `%d0` is the operand twice, as a source and as the result.
fn for_encoding(template: &str, has_avx: bool) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        if let Some(tail) = after.strip_prefix('v') {
            text += if has_avx { "v" } else { "" };
            rest = tail;
        } else if let Some(tail) = after.strip_prefix('d')
            && tail.starts_with(|next: char| next.is_ascii_digit())
        {
            let number;
            (number, rest) = tail.split_at(tail.bytes().take_while(u8::is_ascii_digit).count());
            text += &if has_avx {
                format!("%{number}, %{number}")
            } else {
                format!("%{number}")
            };
        } else {
            let escaped;
            (escaped, rest) = after.split_at(usize::from(after.starts_with('%')));
            text.extend(["%", escaped]);
        }
    }
    text + rest
}

/// The text of a statement, with its operands filled in.
pub fn expand(printer: &Printer, asm: AsmId) -> String {
    let statement = &printer.code.asms[asm];
    let text = template::expand(printer, asm, |out, argument, modifier| {
        let start = out.len();
        operand(out, printer, statement.bindings, argument, modifier)?;
        if statement.is_intel {
            let written = out.split_off(start);
            *out += &super::intel::operand(&written, argument, modifier);
        }
        Ok(())
    });
    if statement.is_intel {
        return format!(".intel_syntax noprefix\n{text}\n.att_syntax prefix");
    }
    text
}

fn operand(
    out: &mut String,
    printer: &Printer,
    bindings: Bindings,
    argument: Argument,
    modifier: Option<char>,
) -> fmt::Result {
    let reg = |choice: Choice| choice.register(&printer.code.bindings, bindings);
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
