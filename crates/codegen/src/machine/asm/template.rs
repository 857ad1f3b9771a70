//! gcc's templates: text with `%` sequences for the operands, and on some processors, braces around
//! the choices for each dialect.

use std::fmt::{self, Write};

use quad_ir::GlobalId;

use super::Statement;
use crate::machine::assembly::Printer;
use crate::machine::code::AsmId;
use crate::machine::isa::Instruction;

/// What a processor allows in a template.
pub struct Syntax<Argument> {
    /// Which of the choices between braces is taken, if braces have that meaning.
    pub dialect: Option<usize>,
    /// Whether a modifier has a meaning for an operand.
    pub accepts: fn(&Argument, Option<char>) -> bool,
}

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

pub fn parse<Argument>(
    syntax: &Syntax<Argument>,
    template: &str,
    arguments: &[Argument],
    edges: usize,
) -> Result<Vec<Fragment>, String> {
    let mut fragments = Vec::new();
    let mut text = String::new();
    let mut rest = template.chars().peekable();
    // Between braces, the number of the choice at hand.
    let mut choice = None;
    while let Some(next) = rest.next() {
        let is_other_dialect = choice.is_some() && choice != syntax.dialect;
        match next {
            '{' if syntax.dialect.is_some() && choice.is_none() => choice = Some(0),
            '}' if choice.is_some() => choice = None,
            '|' if let Some(number) = &mut choice => *number += 1,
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
                fragments.push(numbered(syntax, modifier, &digits, arguments, edges)?);
            }
            _ => text.push(next),
        }
    }
    fragments.push(Fragment::Text(text));
    Ok(fragments)
}

/// An operand or a label, such as `%k0` or `%l1`.
fn numbered<Argument>(
    syntax: &Syntax<Argument>,
    modifier: Option<char>,
    digits: &str,
    arguments: &[Argument],
    edges: usize,
) -> Result<Fragment, String> {
    if let Ok(index) = digits.parse::<usize>() {
        if modifier == Some('l') && index < edges {
            return Ok(Fragment::Label(index));
        }
        if index < arguments.len() && (syntax.accepts)(&arguments[index], modifier) {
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
pub fn expand<Argument: Copy, I: Instruction<Asm = Statement<Argument>>>(
    printer: &Printer<I>,
    asm: AsmId,
    operand: impl Fn(&mut String, Argument, Option<char>) -> fmt::Result,
) -> String {
    let statement = &printer.code.asms[asm];
    let mut out = String::new();
    for fragment in &statement.fragments {
        _ = match *fragment {
            Fragment::Text(ref text) => out.write_str(text),
            Fragment::Operand { index, modifier } => {
                operand(&mut out, statement.arguments[index], modifier)
            }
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
