//! Encodes the text of an asm statement.
//!
//! Whatever is not understood gives `None`, and sends the file to the system's assembler, which either knows it or has
//! the better message. So does any symbol that could be defined or used outside the statement.

use quad_ir::GlobalId;
use rustc_hash::FxHashMap;

use super::operand::{self, Operand, Sum};
use super::table::{Pattern, ROWS, Row};
use super::template;
use crate::Stage;
use crate::machine::assembly::GLOBAL_PREFIX;
use crate::machine::code::{AsmId, Label};
use crate::x64::encode::{Form, LOCK_PREFIX, REX};
use crate::x64::inst::{Address, Base, Callee};
use crate::x64::jump::JumpForm;
use crate::x64::opcode::Condition;
use crate::x64::register::{self, RAX, Size};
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

/// Whether a number fits so many bits, read as signed or as unsigned.
fn fits(number: i64, size: Size) -> bool {
    size == Size::Quad || (-1 << (size.bits() - 1)..1 << size.bits()).contains(&number)
}

impl Assembler<'_, '_> {
    fn statement(&mut self, mut text: &str) -> Option<()> {
        loop {
            text = text.trim();
            let (word, rest) = text.split_at(
                text.find(|it| !operand::is_symbol_character(it))
                    .unwrap_or(text.len()),
            );
            if let Some(rest) = rest.strip_prefix(':') {
                self.define(word)?;
                text = rest;
            } else if let Some(&(_, prefix)) = PREFIXES.iter().find(|&&(name, _)| name == word) {
                self.encoder.buffer.byte(prefix);
                text = rest;
            } else if word.starts_with('.') {
                return self.directive(word, rest);
            } else {
                return if text.is_empty() {
                    Some(())
                } else {
                    self.instruction(word, rest.trim())
                };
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
            return arguments.iter().try_for_each(|argument| {
                let number = operand::number(argument).filter(|&number| fits(number, size))?;
                self.encoder
                    .buffer
                    .bytes
                    .extend_from_slice(&number.to_le_bytes()[..size.bytes() as usize]);
                Some(())
            });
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
        (0..=8)
            .contains(&power)
            .then(|| self.encoder.buffer.align(power as u8, limit))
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
        let suffixed = Size::ALL
            .into_iter()
            .filter_map(|size| Some((mnemonic.strip_suffix(size.suffix())?, Some(size))));
        let rows = [(mnemonic, None)]
            .into_iter()
            .chain(suffixed)
            .flat_map(|(name, suffix)| {
                ROWS.get(name)
                    .into_iter()
                    .flatten()
                    .map(move |row| (row, suffix))
            });
        let mut rows =
            rows.filter(|(row, _)| row.patterns.contains(&Pattern::Indirect) == indirect.is_some());
        rows.find_map(|(row, suffix)| Encoding::of(row, suffix, &operands))?
            .write(self.encoder);
        Some(())
    }

    fn transfer(&mut self, mnemonic: &str, condition: Option<Condition>, text: &str) -> Option<()> {
        let text = text.strip_suffix("@PLT").unwrap_or(text);
        let Sum {
            place: Some(place),
            number: 0,
        } = operand::expression(text, &mut |word| self.symbol(word))?
        else {
            return None;
        };
        match (mnemonic.starts_with("call"), place, condition) {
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

/// What the ModRM byte's second field, or else the opcode, holds.
#[derive(Clone, Copy)]
enum Other {
    Nothing,
    InOpcode(u8),
    Reg(u8),
    Memory(Address, u8),
}

/// A row of the table, applied to operands that fit it.
struct Encoding {
    /// A prefix that is part of the opcode, which comes after the one for the size.
    prefix: u8,
    form: Form,
    reg: u8,
    other: Other,
    immediate: i64,
}

impl Encoding {
    fn of(row: &Row, suffix: Option<Size>, operands: &[Operand]) -> Option<Encoding> {
        if operands.len() != row.patterns.len() {
            return None;
        }
        let size = operation_size(row, suffix, operands)?;
        let opcode = row.opcode - u32::from(size == Size::Byte && row.sizes.len() > 1);
        let mut form = Form::new(if row.sizes == "Q" { Size::Long } else { size }, opcode);
        form.immediate_size = row.implied.is_some().into();
        let immediate = row.implied.unwrap_or(0).into();
        let mut encoding = Encoding {
            prefix: row.prefix,
            form,
            reg: row.extension,
            other: Other::Nothing,
            immediate,
        };
        row.patterns
            .iter()
            .zip(operands)
            .try_for_each(|(&pattern, &operand)| encoding.take(pattern, operand, size))?;

        // A REX prefix takes the names of the second bytes for other registers.
        let needs_rex = |operand: &Operand| match *operand {
            Operand::Reg(reg, size) => reg.position() >= if size == Size::Byte { 4 } else { 8 },
            Operand::Memory(Address { base, index, .. }, _) => index
                .into_iter()
                .chain(if let Base::Reg(base) = base {
                    Some(base)
                } else {
                    None
                })
                .any(|reg| reg.position() >= 8),
            _ => false,
        };
        encoding.form.rex |= if operands.iter().any(needs_rex) {
            REX
        } else {
            0
        };
        (encoding.form.rex == 0 || !operands.iter().any(|it| matches!(it, Operand::HighByte(_))))
            .then_some(encoding)
    }

    fn take(&mut self, pattern: Pattern, operand: Operand, size: Size) -> Option<()> {
        use Pattern::*;
        let general = |size| match operand {
            Operand::Reg(reg, actual) if actual == size => Some(reg.position()),
            Operand::HighByte(encoding) if size == Size::Byte => Some(encoding),
            _ => None,
        };
        match (pattern, operand) {
            (
                RegOrMemory(_) | Indirect | Memory | VectorOrMemory,
                Operand::Memory(address, segment),
            ) => {
                self.other = Other::Memory(address, segment);
            }
            (Reg, _) => self.reg = general(size)?,
            (RegOrMemory(own), _) => self.other = Other::Reg(general(own.unwrap_or(size))?),
            (OtherReg | Indirect, _) => self.other = Other::Reg(general(size)?),
            (RegInOpcode, _) => self.other = Other::InOpcode(general(size)?),
            (Vector, Operand::Vector(reg)) => self.reg = reg.position(),
            (VectorOrMemory | OtherVector, Operand::Vector(reg)) => {
                self.other = Other::Reg(reg.position())
            }
            (X87InOpcode, Operand::X87(depth)) => self.other = Other::InOpcode(depth),
            (X87Top, Operand::X87(0)) | (One, Operand::Immediate(1)) => {}
            (Accumulator, _) if operand == Operand::Reg(RAX, size) => {}
            (Named(name), Operand::Reg(reg, size)) if register::name(reg, size) == name => {}
            (SignedByte, Operand::Immediate(number @ -128..128)) => {
                (self.immediate, self.form.immediate_size) = (number, 1)
            }
            (Immediate(None), Operand::Immediate(number)) if size == Size::Quad => {
                (self.immediate, self.form.immediate_size) =
                    (i32::try_from(number).ok()?.into(), 4);
            }
            (Immediate(own), Operand::Immediate(number)) if fits(number, own.unwrap_or(size)) => {
                (self.immediate, self.form.immediate_size) =
                    (number, own.unwrap_or(size).bytes() as u8);
            }
            _ => return None,
        }
        Some(())
    }

    fn write(mut self, encoder: &mut Encoder) {
        let segment = if let Other::Memory(_, segment) = self.other {
            segment
        } else {
            0
        };
        let mut prefixes = [segment, std::mem::take(&mut self.form.prefix), self.prefix];
        // `fwait` is an instruction of its own, not a prefix.
        prefixes.sort_by_key(|&prefix| prefix != 0x9b);
        encoder
            .buffer
            .bytes
            .extend(prefixes.into_iter().filter(|&prefix| prefix != 0));
        match self.other {
            Other::Nothing => encoder.opcode(self.form, 0),
            Other::InOpcode(reg) => encoder.in_opcode(self.form, reg),
            Other::Reg(other) => encoder.direct(self.form, self.reg, other),
            Other::Memory(address, _) => encoder.memory(self.form, self.reg, &address),
        }
        encoder
            .buffer
            .bytes
            .extend_from_slice(&self.immediate.to_le_bytes()[..self.form.immediate_size.into()]);
    }
}

/// The size that the suffix or a register gives, or else the only one that the row has.
fn operation_size(row: &Row, suffix: Option<Size>, operands: &[Operand]) -> Option<Size> {
    use Pattern::*;
    let allowed = |size: Size| {
        row.sizes
            .contains([size.suffix(), size.suffix().to_ascii_uppercase()])
    };
    let of_register = row
        .patterns
        .iter()
        .zip(operands)
        .find_map(|pair| match pair {
            (
                Reg | RegOrMemory(None) | OtherReg | RegInOpcode | Indirect | Accumulator,
                Operand::Reg(_, size),
            ) => Some(*size),
            (Reg | RegOrMemory(None) | RegInOpcode, Operand::HighByte(_)) => Some(Size::Byte),
            _ => None,
        });
    match suffix.or(of_register) {
        Some(size) => Some(size).filter(|&size| allowed(size)),
        None if row.sizes.is_empty() => Some(Size::Long),
        None => Size::ALL
            .into_iter()
            .find(|&size| allowed(size) && row.sizes.len() == 1),
    }
}
