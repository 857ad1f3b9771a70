//! What the operands in a template look like, with each of gcc's modifiers.

use std::fmt::{self, Write};

use super::{Argument, Statement};
use crate::a64::Printer;
use crate::a64::print::{named, pointer};
use crate::a64::register::{SP, Size};
use crate::a64::symbol::Symbol;
use crate::machine::asm::template::{self, Fragment, Syntax};
use crate::machine::code::AsmId;
use crate::machine::register::{Class, Reg};

fn accepts(argument: &Argument, modifier: Option<char>) -> bool {
    let modifiers = match argument {
        Argument::Register(_) | Argument::Unallocated { .. } => "wxbhsdqSa",
        Argument::Memory(_) => "",
        Argument::Integer(_) => "wxcnX",
        Argument::Symbol(..) => "cAL",
        Argument::Flag => return false,
    };
    modifier.is_none_or(|modifier| modifiers.contains(modifier))
}

pub fn parse(text: &str, arguments: &[Argument], edges: usize) -> Result<Vec<Fragment>, String> {
    let syntax = Syntax {
        dialect: None,
        accepts,
    };
    template::parse(&syntax, text, arguments, edges)
}

/// The most bytes that a statement takes, if each of its lines is one instruction, as gcc assumes.
pub fn longest(statement: &Statement) -> i64 {
    let mut count = 1 + statement.arguments.len();
    for fragment in &statement.fragments {
        if let Fragment::Text(text) = fragment {
            count += text.matches(['\n', ';']).count();
        }
    }
    4 * count as i64
}

/// The text of a statement, with its operands filled in.
pub fn expand(printer: &Printer, asm: AsmId) -> String {
    let statement = &printer.code.asms[asm];
    let register = |choice: crate::machine::asm::Choice| {
        choice.register(&printer.code.bindings, statement.bindings)
    };
    let mut text = template::expand(printer, asm, |out, argument, modifier| match argument {
        Argument::Register(choice) => write_register(out, printer, register(choice), modifier),
        Argument::Unallocated { reg, .. } => write_register(out, printer, reg, modifier),
        Argument::Memory(choice) => write!(out, "[{}]", named(register(choice), 'x')),
        Argument::Integer(value) => match modifier {
            Some(letter @ ('w' | 'x')) if value == 0 => write!(out, "{letter}zr"),
            Some('n') => write!(out, "{}", value.wrapping_neg()),
            Some('X') => write!(out, "{:#x}", value & 0xffff),
            _ => write!(out, "{value}"),
        },
        Argument::Symbol(global, offset) => {
            let part = if modifier == Some('L') { ":lo12:" } else { "" };
            write!(
                out,
                "{part}{}",
                printer.symbol(Symbol::Global(global), offset)
            )
        }
        Argument::Flag => unreachable!("no template may name a condition"),
    });
    for &argument in &statement.arguments {
        if let Argument::Unallocated {
            reg,
            carrier,
            is_output,
            is_copied: true,
        } = argument
        {
            let own = pointer(reg, Size::Double);
            let carrier = named(register(carrier), 'x');
            text = if is_output {
                format!("{text}\nmov {carrier}, {own}")
            } else {
                format!("mov {own}, {carrier}\n{text}")
            };
        }
    }
    text
}

/// Without a modifier, a register has the name of all of it, whatever its value's size.
fn write_register(
    out: &mut String,
    printer: &Printer,
    reg: Reg,
    modifier: Option<char>,
) -> fmt::Result {
    let whole = if printer.code.class(reg) == Class::General {
        'x'
    } else {
        'v'
    };
    match modifier {
        Some('a') => write!(out, "[{}]", pointer(reg, Size::Double)),
        Some('w') if reg == SP => out.write_str("wsp"),
        _ if reg == SP => out.write_str("sp"),
        Some('w') if whole == 'x' => write!(out, "{}", named(reg, 'w')),
        Some(letter @ ('b' | 'h' | 's' | 'd' | 'q')) if whole == 'v' => {
            write!(out, "{}", named(reg, letter))
        }
        _ => write!(out, "{}", named(reg, whole)),
    }
}
