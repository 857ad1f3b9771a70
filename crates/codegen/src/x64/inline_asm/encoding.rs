//! Finds the row of the table that fits an instruction's operands, and writes its bytes.

use super::operand::Operand;
use super::table::{Pattern, ROWS, Row};
use crate::x64::Encoder;
use crate::x64::encode::{Form, REX};
use crate::x64::inst::{Address, Base};
use crate::x64::register::{self, RAX, Size};

/// Whether a number fits so many bits, read as signed or as unsigned.
pub fn fits(number: i64, size: Size) -> bool {
    size == Size::Quad || (-1 << (size.bits() - 1)..1 << size.bits()).contains(&number)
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
pub struct Encoding {
    /// A prefix that is part of the opcode, which comes after the one for the size.
    prefix: u8,
    form: Form,
    reg: u8,
    other: Other,
    immediate: i64,
}

impl Encoding {
    /// The first row that fits. The mnemonic's last letter may be part of its name, or a size.
    pub fn find(mnemonic: &str, is_indirect: bool, operands: &[Operand]) -> Option<Encoding> {
        let with_name = |name: &str, suffix| {
            let mut rows = ROWS
                .get(name)?
                .iter()
                .filter(|row| row.patterns.contains(&Pattern::Indirect) == is_indirect);
            rows.find_map(|row| Encoding::of(row, suffix, operands))
        };
        if let Some(encoding) = with_name(mnemonic, None) {
            return Some(encoding);
        }
        let size = Size::ALL
            .into_iter()
            .find(|size| mnemonic.ends_with(size.suffix()))?;
        with_name(&mnemonic[..mnemonic.len() - 1], Some(size))
    }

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
        for (&pattern, &operand) in row.patterns.iter().zip(operands) {
            encoding.take(pattern, operand, size)?;
        }
        if operands.iter().any(needs_rex) {
            encoding.form.rex |= REX;
        }
        // A REX prefix takes the names of the second bytes for other registers.
        let has_high_byte = operands.iter().any(|it| matches!(it, Operand::HighByte(_)));
        if encoding.form.rex != 0 && has_high_byte {
            return None;
        }
        Some(encoding)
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
                self.immediate = number;
                self.form.immediate_size = 1;
            }
            (Immediate(None), Operand::Immediate(number)) if size == Size::Quad => {
                self.immediate = i32::try_from(number).ok()?.into();
                self.form.immediate_size = 4;
            }
            (Immediate(own), Operand::Immediate(number)) if fits(number, own.unwrap_or(size)) => {
                self.immediate = number;
                self.form.immediate_size = own.unwrap_or(size).bytes() as u8;
            }
            _ => return None,
        }
        Some(())
    }

    pub fn write(mut self, encoder: &mut Encoder) {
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

fn needs_rex(operand: &Operand) -> bool {
    match *operand {
        Operand::Reg(reg, Size::Byte) => reg.position() >= 4,
        Operand::Reg(reg, _) => reg.position() >= 8,
        Operand::Memory(
            Address {
                base: Base::Reg(base),
                ..
            },
            _,
        ) if base.position() >= 8 => true,
        Operand::Memory(address, _) => address.index.is_some_and(|index| index.position() >= 8),
        _ => false,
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
