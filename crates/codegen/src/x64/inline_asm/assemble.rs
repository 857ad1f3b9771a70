//! Encodes the text of an asm statement.
//!
//! Whatever is not understood gives `None`, and sends the file to the system's assembler, which
//! either knows it or has the better message. So does any symbol that could be defined or used
//! outside the statement.

use super::encoding::{Encoding, fits};
use super::operand::{self, Sum};
use super::template;
use crate::machine::asm::labels::{Labels, without_block_comments};
use crate::machine::code::AsmId;
use crate::machine::isa::Reference;
use crate::x64::Encoder;
use crate::x64::encode::LOCK_PREFIX;
use crate::x64::inst::{Base, Callee};
use crate::x64::jump::JumpForm;
use crate::x64::opcode::Condition;
use crate::x64::register::Size;

const PREFIXES: [(&str, u8); 6] = [
    ("lock", LOCK_PREFIX),
    ("rep", 0xf3),
    ("repe", 0xf3),
    ("repz", 0xf3),
    ("repne", 0xf2),
    ("repnz", 0xf2),
];
const DATA_DIRECTIVES: [(&str, Size); 7] = [
    (".byte", Size::Byte),
    (".short", Size::Word),
    (".word", Size::Word),
    (".value", Size::Word),
    (".long", Size::Long),
    (".int", Size::Long),
    (".quad", Size::Quad),
];

struct Assembler<'a, 'b> {
    encoder: &'a mut Encoder<'b>,
    labels: Labels,
}

pub fn assemble(encoder: &mut Encoder, asm: AsmId) -> Option<()> {
    let text = template::expand(&encoder.printer(), asm);
    let mut assembler = Assembler {
        labels: Labels::new(encoder, asm),
        encoder,
    };
    for line in without_block_comments(&text)?.lines() {
        let (code, _comment) = line.split_once('#').unwrap_or((line, ""));
        for statement in code.split(';') {
            assembler.statement(statement)?;
        }
    }
    assembler.labels.are_all_defined().then_some(())
}

impl Assembler<'_, '_> {
    fn statement(&mut self, mut text: &str) -> Option<()> {
        loop {
            text = text.trim();
            let (word, rest) = operand::split_word(text);
            if let Some(rest) = rest.strip_prefix(':') {
                self.labels.define(self.encoder, word)?;
                text = rest;
            } else if let Some(&(_, prefix)) = PREFIXES.iter().find(|&&(name, _)| name == word) {
                self.encoder.buffer.byte(prefix);
                text = rest;
            } else if word.starts_with('.') {
                return self.directive(word, rest);
            } else if text.is_empty() {
                return Some(());
            } else {
                return self.instruction(word, rest.trim());
            }
        }
    }

    fn symbol(&mut self, word: &str) -> Option<Base> {
        Some(match self.labels.find(self.encoder, word)? {
            Reference::Label(label) => Base::Label(label),
            Reference::Global(global) => Base::Global(global),
        })
    }

    fn directive(&mut self, name: &str, text: &str) -> Option<()> {
        let arguments = Vec::from_iter(operand::split(text));
        if let Some(&(_, size)) = DATA_DIRECTIVES.iter().find(|&&(known, _)| known == name) {
            for argument in arguments {
                let number = operand::number(argument).filter(|&number| fits(number, size))?;
                let bytes = &number.to_le_bytes()[..size.bytes() as usize];
                self.encoder.buffer.bytes.extend_from_slice(bytes);
            }
            return Some(());
        }
        let (amount, limit) = match arguments[..] {
            [amount] => (operand::number(amount)?, u8::MAX),
            [amount, "", limit] => (
                operand::number(amount)?,
                operand::number(limit)?
                    .try_into()
                    .ok()
                    .filter(|&it| it > 0)?,
            ),
            _ => return None,
        };
        let power = match name {
            ".p2align" => amount,
            ".align" | ".balign" if amount.count_ones() == 1 => amount.trailing_zeros().into(),
            _ => return None,
        };
        if !(0..=8).contains(&power) {
            return None;
        }
        self.encoder.buffer.align(power as u8, limit);
        Some(())
    }

    fn instruction(&mut self, mnemonic: &str, text: &str) -> Option<()> {
        let condition = mnemonic.strip_prefix('j').and_then(Condition::named);
        let indirect = text.strip_prefix('*');
        if indirect.is_none()
            && (condition.is_some() || matches!(mnemonic, "jmp" | "call" | "callq"))
        {
            return self.transfer(mnemonic, condition, text);
        }
        let operands = operand::split(indirect.unwrap_or(text))
            .map(|text| operand::parse(text, &mut |word| self.symbol(word)));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let encoding = Encoding::find(mnemonic, indirect.is_some(), &operands)?;
        encoding.write(self.encoder);
        Some(())
    }

    fn transfer(&mut self, mnemonic: &str, condition: Option<Condition>, text: &str) -> Option<()> {
        let text = text.strip_suffix("@PLT").unwrap_or(text);
        let Sum {
            symbol: Some(target),
            number: 0,
        } = operand::expression(text, &mut |word| self.symbol(word))?
        else {
            return None;
        };
        match (mnemonic.starts_with("call"), target, condition) {
            (false, Base::Label(label), _) => {
                self.encoder.buffer.jump(JumpForm::short(condition), label)
            }
            (true, Base::Label(label), _) => {
                self.encoder.buffer.byte(0xe8);
                self.encoder.distance_to(label, -4);
            }
            (true, Base::Global(global), _) => self.encoder.call(Callee::Global(global)),
            (false, Base::Global(global), None) => self.encoder.tail_call(Callee::Global(global)),
            _ => return None,
        }
        Some(())
    }
}
