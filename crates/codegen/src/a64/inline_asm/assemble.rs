//! Encodes the text of an asm statement.
//!
//! Whatever is not understood gives `None`, and sends the file to the system's assembler, which
//! either knows it or has the better message.

use super::{operand, template};
use crate::a64::Encoder;
use crate::a64::access::Access;
use crate::a64::inst::{Callee, Inst, Memory, Test};
use crate::a64::register::Size;
use crate::a64::symbol::{Symbol, Way};
use crate::a64::table::Op;
use crate::a64::table::field::Condition;
use crate::machine::asm::labels::{Labels, without_block_comments};
use crate::machine::code::{AsmId, Label};
use crate::machine::isa::Reference;

pub fn assemble(encoder: &mut Encoder, asm: AsmId) -> Option<()> {
    let text = template::expand(&encoder.printer(), asm);
    let mut labels = Labels::new(encoder, asm);
    for line in without_block_comments(&text)?.lines() {
        let (code, _comment) = line.split_once("//").unwrap_or((line, ""));
        if code.trim_start().starts_with('#') {
            continue;
        }
        for statement in code.split(';') {
            self::statement(encoder, &mut labels, statement)?;
        }
    }
    labels.are_all_defined().then_some(())
}

fn statement(encoder: &mut Encoder, labels: &mut Labels, mut text: &str) -> Option<()> {
    let is_in_name = |next: char| next.is_ascii_alphanumeric() || "_.$".contains(next);
    let (mnemonic, rest) = loop {
        text = text.trim();
        let (word, rest) = text.split_at(text.find(|next| !is_in_name(next)).unwrap_or(text.len()));
        match rest.strip_prefix(':') {
            Some(rest) => {
                labels.define(encoder, word)?;
                text = rest;
            }
            None if text.is_empty() => return Some(()),
            None => break (word.to_ascii_lowercase(), rest),
        }
    };
    let lowered = rest.to_ascii_lowercase();
    let operands = operand::split(&lowered);
    if let Some(word) = plain(&mnemonic, &operands) {
        encoder.word(word);
        return Some(());
    }
    if let Some(memory) = access(&mnemonic, &operands) {
        return encoder.memory(memory);
    }

    // What is left ends with a name, whose case matters.
    let (_, operands) = operands.split_last()?;
    let target = labels.find(
        encoder,
        operand::split(rest)
            .last()
            .filter(|name| name.chars().all(is_in_name))?,
    )?;
    match (mnemonic.as_str(), operands, target) {
        ("b" | "bl", [], Reference::Global(global)) => {
            encoder.transfer(Callee::Global(global), mnemonic == "b")
        }
        ("adr", [dst], Reference::Label(label)) => {
            let (dst, Size::Double) = operand::general(dst, false)? else {
                return None;
            };
            encoder.symbol(Way::Near, dst, Symbol::Label(label), 0);
        }
        (_, _, Reference::Label(label)) => encoder.inst(&jump(&mnemonic, operands, label)?)?,
        _ => return None,
    }
    Some(())
}

/// An instruction of the table, or a word of data.
pub(super) fn plain(mnemonic: &str, operands: &[&str]) -> Option<u32> {
    if let (".inst" | ".word" | ".long", [number]) = (mnemonic, operands) {
        return operand::number(number)?.try_into().ok();
    }
    let mut rows = Op::ALL
        .iter()
        .map(|op| op.row())
        .filter(|row| row.mnemonic == mnemonic);
    rows.find_map(|row| operand::assemble(row, operands))
}

pub(super) fn access(mnemonic: &str, operands: &[&str]) -> Option<Memory> {
    Access::ALL.iter().find_map(|&access| {
        let row = access.row();
        let data =
            |position: usize| operand::data(operands.get(position)?, row.class, row.register);
        let (second, rest) = match row.pair {
            Some((name, _)) if name == mnemonic => (Some(data(1)?), operands.get(2..)?),
            _ if row.mnemonic == mnemonic => (None, operands.get(1..)?),
            _ => return None,
        };
        Some(Memory {
            second,
            ..Memory::new(access, data(0)?, operand::address(rest, row.size)?)
        })
    })
}

fn jump(mnemonic: &str, operands: &[&str], target: Label) -> Option<Inst> {
    let test = match (mnemonic, operands) {
        ("b", []) => return Some(Inst::jump(target)),
        (_, []) => Test::Flags(Condition::parse(
            mnemonic.strip_prefix('b')?.trim_start_matches('.'),
        )?),
        ("cbz" | "cbnz", [reg]) => {
            let (reg, size) = operand::general(reg, false)?;
            let is_zero = mnemonic == "cbz";
            Test::Zero { is_zero, size, reg }
        }
        ("tbz" | "tbnz", [reg, bit]) => {
            let (reg, size) = operand::general(reg, false)?;
            let bit = u8::try_from(operand::number(bit)?)
                .ok()
                .filter(|&bit| u32::from(bit) < size.bits())?;
            let is_set = mnemonic == "tbnz";
            Test::Bit { is_set, reg, bit }
        }
        _ => return None,
    };
    Some(Inst::jump_if(test, target))
}
