//! Reads an `.asm` file.

use quad_base::{Diagnostic, FileId, Interner, Session, Span};

use super::compute::Misspelt;
use super::{Assembly, Compute, Instruction, Line};
use crate::input::Code;
use crate::memory::MAX_CONSTANT;
use crate::wording::quoted;

/// Returns `None` after reporting errors.
pub fn parse(session: &mut Session, file: FileId) -> Option<Assembly> {
    let code = Code::new(session, file)?;
    code.warn_if_empty(session, "instructions");
    let mut assembly = Assembly::default();
    for line in code.lines() {
        let span = code.span(line);
        // Spaces may stand anywhere in an instruction.
        let text = if line.contains(' ') {
            &line.replace(' ', "")
        } else {
            line
        };
        match instruction(&mut session.names, text, span) {
            Ok(instruction) => assembly.lines.push(Line {
                instruction,
                span,
                commands: 0..0,
            }),
            Err(diagnostic) => session.report(diagnostic),
        }
        if session.has_too_many_errors() {
            break;
        }
    }
    (!session.has_errors()).then_some(assembly)
}

fn instruction(names: &mut Interner, text: &str, span: Span) -> Result<Instruction, Diagnostic> {
    if let Some(operand) = text.strip_prefix('@') {
        address(names, operand, span)
    } else if let Some(label) = text.strip_prefix('(') {
        match label.strip_suffix(')') {
            Some(name) if is_number(name) => {
                Err(Diagnostic::error(span, "a label cannot be a number"))
            }
            Some(name) if !name.is_empty() && !name.contains(['(', ')']) => {
                Ok(Instruction::Label(names.intern(name)))
            }
            _ => Err(Diagnostic::error(
                span,
                "expected a label's name in parentheses, alone on its line",
            )),
        }
    } else {
        Compute::parse(text)
            .map(Instruction::Compute)
            .map_err(|part| misspelt(text, part, span))
    }
}

fn is_number(text: &str) -> bool {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn address(names: &mut Interner, operand: &str, span: Span) -> Result<Instruction, Diagnostic> {
    if operand.is_empty() {
        return Err(Diagnostic::error(
            span,
            "expected a number or a symbol after '@'",
        ));
    }
    if !is_number(operand) {
        return Ok(Instruction::Symbol(names.intern(operand)));
    }
    if let Ok(number @ ..=MAX_CONSTANT) = operand.parse() {
        return Ok(Instruction::Number(number));
    }
    let message = format!(
        "{} is out of range: an A-instruction holds 0 to {MAX_CONSTANT}",
        quoted(operand)
    );
    let mut error = Diagnostic::error(span, message);
    if operand.starts_with('-') {
        error = error.with_help("load its magnitude, then negate it with 'A=-A'");
    }
    Err(error)
}

fn misspelt(text: &str, part: Misspelt, span: Span) -> Diagnostic {
    let (destination, rest) = text.split_once('=').unwrap_or(("", text));
    let (computation, jump) = rest.split_once(';').unwrap_or((rest, ""));
    let (what, word, help) = match part {
        Misspelt::Destination => (
            "destination",
            destination,
            "the destinations are M, D, DM or MD, A, AM, AD, and ADM or AMD",
        ),
        Misspelt::Jump => (
            "jump",
            jump,
            "the jumps are JGT, JEQ, JGE, JLT, JNE, JLE and JMP",
        ),
        Misspelt::Computation => (
            "computation",
            computation,
            "the ALU combines D with A or with M, and adds or subtracts 1, as in 'D+1'",
        ),
    };
    let is_lower_case = text.len() < 16 && Compute::parse(&text.to_ascii_uppercase()).is_ok();
    let help = if is_lower_case {
        "instructions are written in upper case"
    } else {
        help
    };
    Diagnostic::error(span, format!("unknown {what} {}", quoted(word))).with_help(help)
}
