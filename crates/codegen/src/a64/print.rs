//! Instructions as text for GNU `as`.
//!
//! Before allocation, a virtual register is its letter, `%` and its number, and a slot goes by its
//! name.

use std::fmt::{self, Display, Write};

use quad_object::syntax::{self, CONSTANTS, unwind_directive};

use super::immediate::{float_value, logical_value, truncated};
use super::inst::{Address, Base, Callee, Inst, Memory, Mode, Operation, Test};
use super::register::{SP, Size};
use super::symbol::Symbol;
use super::table::field::{
    Condition, Extend, Field, IS_DOUBLE, IS_FULL, IS_WIDE, Lanes, Place, Shift,
};
use super::{Printer, frame, inline_asm};
use crate::Stage;
use crate::machine::code::Label;
use crate::machine::operands::{Bindings, Role};
use crate::machine::register::{Class, Reg};

/// A register's number.
fn digits(reg: Reg) -> impl Display {
    fmt::from_fn(move |out| {
        if reg.is_virtual() {
            write!(out, "%{}", reg.index())
        } else {
            write!(out, "{}", reg.position())
        }
    })
}

/// A register under this letter. General register 31 is zero.
pub fn named(reg: Reg, letter: char) -> impl Display {
    fmt::from_fn(move |out| match reg {
        SP => write!(out, "{letter}zr"),
        _ => write!(out, "{letter}{}", digits(reg)),
    })
}

fn general(reg: Reg, size: Size) -> impl Display {
    named(reg, size.letter(Class::General))
}

/// The same, where register 31 is the stack pointer.
pub fn pointer(reg: Reg, size: Size) -> impl Display {
    fmt::from_fn(move |out| match (reg, size) {
        (SP, Size::Double) => out.write_str("sp"),
        (SP, _) => out.write_str("wsp"),
        _ => general(reg, size).fmt(out),
    })
}

fn vector(out: &mut String, reg: Reg, lane: Size, bytes: u32) -> fmt::Result {
    let letter = lane.letter(Class::Vector);
    write!(out, "v{}.{}{letter}", digits(reg), bytes / lane.bytes())
}

fn element(out: &mut String, reg: Reg, lane: Size, index: u32) -> fmt::Result {
    write!(
        out,
        "v{}.{}[{index}]",
        digits(reg),
        lane.letter(Class::Vector)
    )
}

pub fn operation(out: &mut String, operation: &Operation) -> fmt::Result {
    let row = operation.op.row();
    out.write_str(row.mnemonic)?;
    for (position, &field) in row.operands.iter().enumerate() {
        let is_shift = matches!(field, Field::Shift | Field::ShiftOrRotation);
        if is_shift && operation.fields & Shift::Rotate.by(63) == 0 {
            break;
        }
        out.write_str(if position == 0 { " " } else { ", " })?;
        operand(out, operation, field)?;
    }
    Ok(())
}

fn operand(out: &mut String, operation: &Operation, field: Field) -> fmt::Result {
    let word = operation.op.row().bits | operation.fields;
    let bits = |at: u32, width: u32| word >> at & ((1 << width) - 1);
    let size_by = |bit| {
        if word & bit == 0 {
            Size::Word
        } else {
            Size::Double
        }
    };
    let size = size_by(IS_WIDE);
    let reg = |place| {
        operation
            .register(place)
            .expect("the row has this register")
    };
    let scalar = |place, size: Size| named(reg(place), size.letter(Class::Vector));
    let shifted_lane = || Lanes::Shifted(0).size(word).bits();
    match field {
        Field::R(place) => write!(out, "{}", general(reg(place), size)),
        Field::Sp(place) => write!(out, "{}", pointer(reg(place), size)),
        Field::Data(place) => write!(out, "{}", general(reg(place), size_by(IS_FULL))),
        Field::W(place) => write!(out, "{}", general(reg(place), Size::Word)),
        Field::X(place) => write!(out, "{}", general(reg(place), Size::Double)),
        Field::Pointer => write!(out, "[{}]", pointer(reg(Place::N), Size::Double)),
        Field::Extended => {
            let extend = Extend::ALL[bits(13, 3) as usize];
            let source = general(reg(Place::M), extend.from().min(size));
            write!(out, "{source}, {}", extend.name())?;
            match bits(10, 3) {
                0 => Ok(()),
                count => write!(out, " #{count}"),
            }
        }
        Field::F(place) => write!(out, "{}", scalar(place, size_by(IS_DOUBLE))),
        Field::Scalar(place, size) => write!(out, "{}", scalar(place, size)),
        Field::V(place, lanes) => vector(out, reg(place), lanes.size(word), 8 << bits(30, 1)),
        Field::Low(place, lanes) => vector(out, reg(place), lanes.size(word), 8),
        Field::Full(place, lanes) => vector(out, reg(place), lanes.size(word), 16),
        Field::Wide(place, lanes) => vector(
            out,
            reg(place),
            Size::ALL[lanes.size(word) as usize + 1],
            16,
        ),
        Field::Element(place, lanes) => {
            let lane = lanes.size(word);
            element(out, reg(place), lane, bits(16, 5) / lane.bytes() / 2)
        }
        Field::SourceElement => {
            let lane = Lanes::Indexed(0).size(word);
            element(out, reg(Place::N), lane, bits(11, 4) / lane.bytes())
        }
        Field::List => write!(out, "{{v{}.16b}}", digits(reg(Place::N))),

        Field::Shift | Field::ShiftOrRotation => {
            write!(
                out,
                "{} #{}",
                Shift::ALL[bits(22, 2) as usize].name(),
                bits(10, 6)
            )
        }
        Field::Number { at, width } => write!(out, "#{}", bits(at.into(), width.into())),
        Field::Arithmetic => write!(out, "#{}", bits(10, 12) << (12 * bits(22, 1))),
        Field::Logical => write!(out, "#{:#x}", logical_value(word, size)),
        Field::Part => write!(out, "#{:#x}, lsl #{}", bits(5, 16), 16 * bits(21, 2)),
        Field::Moved { is_inverted } => {
            let part = i64::from(bits(5, 16)) << (16 * bits(21, 2));
            match if is_inverted { !part } else { part } {
                small @ -0xffff..=0xffff => write!(out, "#{small}"),
                large => write!(out, "#{:#x}", truncated(large, size)),
            }
        }
        Field::LeftCount => write!(out, "#{}", size.bits() - 1 - bits(10, 6)),
        Field::RightCount => write!(out, "#{}", bits(16, 6)),
        Field::RotationCount => write!(out, "#{}", bits(10, 6)),
        Field::Extraction => write!(out, "#{}, #{}", bits(16, 6), bits(10, 6) + 1 - bits(16, 6)),
        Field::Insertion => {
            let low = (size.bits() - bits(16, 6)) % size.bits();
            write!(out, "#{low}, #{}", bits(10, 6) + 1)
        }
        Field::LaneLeftCount => write!(out, "#{}", bits(16, 7) - shifted_lane()),
        Field::LaneRightCount => write!(out, "#{}", 2 * shifted_lane() - bits(16, 7)),
        Field::FloatImmediate => write!(out, "#{:?}", float_value(word)),
        Field::VectorByte => write!(out, "#{}", bits(16, 3) << 5 | bits(5, 5)),
        Field::Condition => out.write_str(Condition::ALL[bits(12, 4) as usize].name()),
        Field::Inverse => out.write_str(Condition::ALL[bits(12, 4) as usize].negated().name()),
        Field::Barrier | Field::Prefetch | Field::SystemRegister => {
            let names = field.names().expect("it has names");
            let number = word >> names.at & names.mask;
            let known = names.words.iter().find(|(_, known)| *known == number);
            out.write_str(known.expect("it was made from a name").0)
        }
        Field::Text(text) => out.write_str(text),
    }
}

/// A test's mnemonic and operands, up to its label.
fn test(out: &mut String, test: Test) -> fmt::Result {
    match test {
        Test::Flags(condition) => write!(out, "b.{} ", condition.name()),
        Test::Zero { is_zero, size, reg } => {
            let mnemonic = if is_zero { "cbz" } else { "cbnz" };
            write!(out, "{mnemonic} {}, ", general(reg, size))
        }
        Test::Bit { is_set, reg, bit } => {
            let mnemonic = if is_set { "tbnz" } else { "tbz" };
            let size = if bit < 32 { Size::Word } else { Size::Double };
            write!(out, "{mnemonic} {}, #{bit}, ", general(reg, size))
        }
    }
}

impl Printer<'_> {
    pub(super) fn write(&self, inst: &Inst, out: &mut String) -> fmt::Result {
        match *inst {
            Inst::Compute(ref computed) => operation(out, computed),
            Inst::Modify(ref modified) => {
                operation(out, modified)?;
                match modified.third {
                    Some(old) if old.is_virtual() => write!(out, " // into {}", self.whole(old)),
                    _ => Ok(()),
                }
            }
            Inst::Memory(memory) => self.memory(out, memory),
            Inst::FrameAddress { dst, address } if self.stage == Stage::Selected => {
                write!(out, "add {}, {}", self.whole(dst), self.location(address))
            }
            Inst::FrameAddress { dst, address } => {
                let sum = frame::sum(&self.code.frame, address).expect("it was lowered");
                self.write(&sum.to(dst), out)
            }
            Inst::Symbol {
                way,
                dst,
                symbol,
                addend,
            } => {
                let symbol = self.symbol(symbol, addend).to_string();
                for step in way.steps() {
                    let text = step.text.replace('@', &digits(dst).to_string());
                    writeln!(out, "{}", text.replace('$', &symbol))?;
                }
                Ok(())
            }
            Inst::Call { callee, bindings } => self.transfer(out, ["bl", "blr"], callee, bindings),
            Inst::TailCall { callee, bindings } => {
                self.transfer(out, ["b", "br"], callee, bindings)
            }
            Inst::Asm { asm, .. } => out.write_str(&inline_asm::expand(self, asm)),
            Inst::Jump { target, args } => {
                write!(out, "b {}", self.label(target))?;
                self.list(out, &self.code.regs[args])
            }
            Inst::JumpIf {
                test: asked,
                target,
                is_far,
            } => {
                test(out, if is_far { asked.negated() } else { asked })?;
                let skip = if is_far { ".+8\nb " } else { "" };
                write!(out, "{skip}{}", self.label(target))
            }
            Inst::JumpIndirect { target, .. } => write!(out, "br {}", self.whole(target)),
            Inst::Label(label) => self.define(out, label),
            Inst::AlignLoop => out.write_str(".p2align 3"),
            Inst::Unwind(rule) => write!(out, "{}", unwind_directive(rule)),
            _ => self.write_unfinished(inst, out),
        }
    }

    /// Those that are seen only before allocation.
    fn write_unfinished(&self, inst: &Inst, out: &mut String) -> fmt::Result {
        match *inst {
            Inst::Copy { dst, src } => write!(out, "mov {}, {}", self.whole(dst), self.whole(src)),
            Inst::Bind(bindings) => {
                out.write_str("bind")?;
                self.bindings(out, bindings)
            }
            Inst::Constant { size, dst, value } => {
                write!(out, "mov {}, #{value}", general(dst, size))
            }
            Inst::FloatBits { size, dst, bits } => {
                write!(
                    out,
                    "fmov {}, #{bits:#x}",
                    named(dst, size.letter(Class::Vector))
                )
            }
            Inst::Atomic(atomic) => {
                write!(out, "{}", format!("atomic{:?} ", atomic.op).to_lowercase())?;
                for reg in [atomic.dst, atomic.expected, atomic.value]
                    .into_iter()
                    .flatten()
                {
                    write!(out, "{}, ", general(reg, atomic.size))?;
                }
                write!(out, "[{}]", self.whole(atomic.address))
            }
            Inst::Strip { dst, src } => {
                write!(out, "xpaci {}, {}", self.whole(dst), self.whole(src))
            }
            Inst::GrowStack { size } => write!(out, "sub sp, sp, {} // probed", self.whole(size)),
            Inst::Branch {
                test: asked,
                if_true,
                if_false,
            } => {
                test(out, asked)?;
                write!(out, "{}\nb {}", self.label(if_true), self.label(if_false))
            }
            Inst::Return(bindings) => {
                out.write_str("ret")?;
                self.bindings(out, bindings)
            }
            Inst::Unreachable => out.write_str("unreachable"),
            _ => unreachable!("{inst:?} is never listed"),
        }
    }

    /// A register of either class, at its full size.
    fn whole(&self, reg: Reg) -> impl Display {
        named(
            reg,
            if self.code.class(reg) == Class::General {
                'x'
            } else {
                'v'
            },
        )
    }

    fn define(&self, out: &mut String, label: Label) -> fmt::Result {
        write!(out, "{}:", self.label(label))?;
        if self.stage == Stage::Selected {
            self.list(out, &self.code.regs[self.code.blocks[label].params])?;
        }
        Ok(())
    }

    /// A block's parameters or a jump's arguments.
    fn list(&self, out: &mut String, regs: &[Reg]) -> fmt::Result {
        for (position, &reg) in regs.iter().enumerate() {
            write!(
                out,
                "{}{}",
                if position == 0 { " // " } else { ", " },
                self.whole(reg)
            )?;
        }
        Ok(())
    }

    fn bindings(&self, out: &mut String, bindings: Bindings) -> fmt::Result {
        if self.stage == Stage::Final {
            return Ok(());
        }
        for (position, binding) in self.code.bindings.get(bindings).iter().enumerate() {
            let (to, from) = match binding.role {
                Role::WriteIn(physical) => (binding.reg, physical),
                Role::ReadIn(physical) => (physical, binding.reg),
                _ => continue,
            };
            let separator = if position == 0 { " // " } else { ", " };
            write!(out, "{separator}{} = {}", self.whole(to), self.whole(from))?;
        }
        Ok(())
    }

    fn transfer(
        &self,
        out: &mut String,
        [direct, indirect]: [&str; 2],
        callee: Callee,
        bindings: Bindings,
    ) -> fmt::Result {
        match callee {
            Callee::Global(global) => write!(out, "{direct} {}", self.global(global))?,
            Callee::Routine(routine) => write!(out, "{direct} {}", self.code.routines[routine])?,
            Callee::Indirect(reg) => write!(out, "{indirect} {}", self.whole(reg))?,
        }
        self.bindings(out, bindings)
    }

    pub(super) fn symbol(&self, symbol: Symbol, addend: i32) -> impl Display {
        fmt::from_fn(move |out| {
            match symbol {
                Symbol::Global(global) => self.global(global).fmt(out)?,
                Symbol::Routine(routine) => syntax::Name(&self.code.routines[routine]).fmt(out)?,
                Symbol::Constants => self.private(CONSTANTS).fmt(out)?,
                Symbol::Table(table) => self.table(table).fmt(out)?,
                Symbol::Label(label) => self.label(label).fmt(out)?,
            }
            if addend != 0 {
                write!(out, "{addend:+}")?;
            }
            Ok(())
        })
    }

    /// An address's base, and its displacement unless that is zero.
    fn location(&self, address: Address) -> impl Display {
        fmt::from_fn(move |out| {
            let mut displacement = address.displacement;
            match address.base {
                Base::Reg(base) => pointer(base, Size::Double).fmt(out)?,
                _ if self.stage == Stage::Final => {
                    let base;
                    (base, displacement) = frame::resolve(&self.code.frame, address);
                    pointer(base, Size::Double).fmt(out)?;
                }
                Base::Slot(slot) => write!(out, "slot{}", slot.index())?,
                Base::Incoming => out.write_str("incoming")?,
                Base::AboveOutgoing => out.write_str("dynamic")?,
                Base::Record => out.write_str("record")?,
            }
            if displacement != 0 || address.mode == Mode::Before {
                write!(out, ", #{displacement}")?;
            }
            Ok(())
        })
    }

    fn memory(&self, out: &mut String, memory: Memory) -> fmt::Result {
        let row = memory.access.row();
        let data = |reg| named(reg, row.register.letter(row.class));
        match (memory.second, row.pair) {
            (Some(second), Some((mnemonic, _))) => {
                write!(out, "{mnemonic} {}, {}, ", data(memory.reg), data(second))?
            }
            _ => write!(out, "{} {}, ", row.mnemonic, data(memory.reg))?,
        }
        let address = memory.address;
        let base = self.location(Address::new(address.base, 0));
        match address.mode {
            Mode::Offset => write!(out, "[{}]", self.location(address)),
            Mode::Before => write!(out, "[{}]!", self.location(address)),
            Mode::After => write!(out, "[{base}], #{}", address.displacement),
            Mode::Index {
                reg,
                extend,
                is_scaled,
            } => {
                write!(out, "[{base}, {}", general(reg, extend.from()))?;
                let count = row.size as u32;
                match (extend, is_scaled) {
                    (Extend::UnsignedDouble, false) => out.write_str("]"),
                    (Extend::UnsignedDouble, true) => write!(out, ", lsl #{count}]"),
                    (_, false) => write!(out, ", {}]", extend.name()),
                    (_, true) => write!(out, ", {} #{count}]", extend.name()),
                }
            }
        }
    }
}
