//! Encodes the text of an asm statement.
//!
//! Whatever is not understood gives `None`, and sends the file to the system's assembler, which
//! either knows it or has the better message. So does any symbol that could be defined or used
//! outside the statement.

use quad_ir::GlobalId;
use rustc_hash::FxHashMap;

use super::encoding::{Encoding, fits};
use super::operand::{self, Sum};
use super::template;
use crate::Stage;
use crate::machine::assembly::GLOBAL_PREFIX;
use crate::machine::code::{AsmId, Label};
use crate::x64::encode::LOCK_PREFIX;
use crate::x64::inst::{Base, Callee};
use crate::x64::jump::JumpForm;
use crate::x64::opcode::Condition;
use crate::x64::register::Size;
use crate::x64::{Encoder, Printer};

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
    /// How the printer starts the names of the function's labels.
    label_prefix: String,
    /// A name that holds this number belongs to the statement alone.
    unique: String,
    /// The latest definition of each label, and the labels that are used but still to be defined.
    behind: FxHashMap<String, Label>,
    ahead: FxHashMap<String, Label>,
}

pub fn assemble(encoder: &mut Encoder, asm: AsmId) -> Option<()> {
    let printer = Printer {
        code: encoder.code,
        function: encoder.function,
        names: None,
        stage: Stage::Final,
    };
    let text = template::expand(&printer, asm);
    let mut assembler = Assembler {
        label_prefix: printer.private("").to_string(),
        unique: template::unique_number(encoder.function, asm).to_string(),
        encoder,
        behind: FxHashMap::default(),
        ahead: FxHashMap::default(),
    };
    for line in without_block_comments(&text)?.lines() {
        let (code, _comment) = line.split_once('#').unwrap_or((line, ""));
        for statement in code.split(';') {
            assembler.statement(statement)?;
        }
    }
    assembler.ahead.is_empty().then_some(())
}

fn without_block_comments(mut text: &str) -> Option<String> {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("/*") {
        kept += before;
        text = rest.split_once("*/")?.1;
    }
    Some(kept + text)
}

fn is_numeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

impl Assembler<'_, '_> {
    fn statement(&mut self, mut text: &str) -> Option<()> {
        loop {
            text = text.trim();
            let (word, rest) = operand::split_word(text);
            if let Some(rest) = rest.strip_prefix(':') {
                self.define(word)?;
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

    fn define(&mut self, name: &str) -> Option<()> {
        if !is_numeric(name) && (!name.contains(&self.unique) || self.behind.contains_key(name)) {
            return None;
        }
        let label = self
            .ahead
            .remove(name)
            .unwrap_or_else(|| self.encoder.buffer.new_label());
        self.encoder.buffer.bind(label);
        self.behind.insert(name.into(), label);
        Some(())
    }

    fn symbol(&mut self, word: &str) -> Option<Base> {
        if let Some(number) = word.strip_prefix(GLOBAL_PREFIX) {
            return Some(Base::Global(GlobalId::new(
                number.parse::<u32>().ok().filter(|&it| it < u32::MAX)? as usize,
            )));
        }
        if let Some(number) = word.strip_prefix(&self.label_prefix) {
            return number
                .parse()
                .ok()
                .filter(|&it| it < self.encoder.code.blocks.len())
                .map(|it| Base::Label(Label::new(it)));
        }
        let numbered = |direction| word.strip_suffix(direction).filter(|name| is_numeric(name));
        let label = match (numbered('b'), numbered('f')) {
            (Some(name), _) => *self.behind.get(name)?,
            (None, None) if let Some(&label) = self.behind.get(word) => label,
            (None, name) => *self
                .ahead
                .entry(name.unwrap_or(word).into())
                .or_insert_with(|| self.encoder.buffer.new_label()),
        };
        Some(Base::Label(label))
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
