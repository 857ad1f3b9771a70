//! Compares both tables with GNU `as`: random operands are assembled by it and by us, and what we
//! print of the result is assembled by it again.

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use quad_ir::GlobalId;

use super::{assemble, operand};
use crate::Stage;
use crate::a64::access::{Access, number};
use crate::a64::inst::{Base, Inst, Operation};
use crate::a64::register::Size;
use crate::a64::table::Op;
use crate::a64::table::field::{Condition, Extend, Field, Place, Shift};
use crate::a64::{Code, Printer, print};
use crate::machine::register::{Class, Reg};
use crate::machine::testing::system_assembler;

/// How often each row is tried. Many tries have operands that do not suit it.
const TRIES: usize = 400;

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, limit: u32) -> u32 {
        self.0.next_u32() % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn general(&mut self, letter: char) -> String {
        match (self.below(33), letter) {
            (31, _) => format!("{letter}zr"),
            (32, 'x') => "sp".into(),
            (32, _) => "wsp".into(),
            (position, _) => format!("{letter}{position}"),
        }
    }

    /// Favours small numbers, the edges of fields, and runs of ones.
    fn number(&mut self) -> i64 {
        let run = (u64::MAX >> self.below(64)) << self.below(64);
        match self.below(7) {
            0 | 1 => self.below(9).into(),
            2 => self.below(65).into(),
            3 => (1 << self.below(18)) - i64::from(self.below(2)),
            4 => i64::from(self.below(0x1_0000)) << (4 * self.below(13)),
            5 => run as i64,
            _ => -i64::from(self.below(600)),
        }
    }

    /// `lane` and `is_wide` are shared by an instruction's operands, so that they mostly agree.
    fn operand(&mut self, field: Field, lane: Size, is_wide: bool) -> String {
        let letter = if is_wide { 'x' } else { 'w' };
        let position = self.below(32);
        let vector = |lane: Size, bytes: u32| {
            format!(
                "v{position}.{}{}",
                bytes / lane.bytes(),
                lane.letter(Class::Vector)
            )
        };
        match field {
            Field::R(_) | Field::Sp(_) | Field::Data(_) => self.general(letter),
            Field::W(_) => self.general('w'),
            Field::X(_) => self.general('x'),
            Field::Pointer => format!("[{}]", self.general('x')),
            Field::Extended => {
                let letter = self.pick(&['w', 'x']);
                let extend = self.pick(Extend::ALL).name();
                format!("{}, {extend} #{}", self.general(letter), self.below(6))
            }
            Field::F(_) => format!("{}{position}", if lane < Size::Word { 's' } else { 'd' }),
            Field::Scalar(_, size) => format!("{}{position}", size.letter(Class::Vector)),
            Field::V(..) => vector(lane, if is_wide { 16 } else { 8 }),
            Field::Low(..) => vector(lane, 8),
            Field::Full(..) => vector(lane, 16),
            Field::Wide(..) => vector(Size::ALL[lane as usize + 1], 16),
            Field::Element(..) | Field::SourceElement => {
                format!(
                    "v{position}.{}[{}]",
                    lane.letter(Class::Vector),
                    self.below(17)
                )
            }
            Field::List => format!("{{{}}}", vector(Size::Byte, 16)),
            Field::Shift | Field::ShiftOrRotation => {
                format!("{} #{}", self.pick(Shift::ALL).name(), self.below(65))
            }
            Field::Part => format!("#{}, lsl #{}", self.number(), 16 * self.below(4)),
            Field::Extraction | Field::Insertion => {
                format!("#{}, #{}", self.below(65), self.below(65))
            }
            Field::FloatImmediate => {
                format!(
                    "#{:?}",
                    f64::from(self.below(65)) / self.pick(&[1.0, -4.0, 128.0])
                )
            }
            Field::Condition | Field::Inverse => self.pick(Condition::ALL).name().into(),
            Field::Text(text) => text.into(),
            _ if let Some(names) = field.names() => self.pick(names.words).0.into(),
            _ => format!("#{}", self.number()),
        }
    }
}

fn dice() -> Dice {
    Dice(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

/// Takes an instruction apart again, as far as the printer needs.
fn operation(op: Op, word: u32) -> Operation {
    let at = |place: Place| Reg::general((word / place.factor() % 32) as u8);
    let mut operation = op
        .with(word)
        .on(at(Place::N), at(Place::M))
        .third(at(Place::A));
    operation.dst = Some(at(Place::D));
    for &field in op.row().operands {
        let place = match field {
            Field::SourceElement | Field::List => Place::N,
            Field::F(place) | Field::Scalar(place, _) | Field::Element(place, _) => place,
            Field::V(place, _)
            | Field::Low(place, _)
            | Field::Full(place, _)
            | Field::Wide(place, _) => place,
            _ => continue,
        };
        let reg = match place {
            Place::D => &mut operation.dst,
            Place::N | Place::Both => &mut operation.left,
            Place::M => &mut operation.right,
            Place::A => &mut operation.third,
        };
        *reg = reg.map(|reg| Reg::vector(reg.position()));
    }
    operation
}

fn assert_same_as_gnu(cases: &[(String, u32)]) {
    let text = Vec::from_iter(cases.iter().map(|(text, _)| text.as_str())).join("\n");
    let bytes = system_assembler("aarch64-linux-gnu-as", &text);
    assert_eq!(bytes.len(), 4 * cases.len());
    let mut report = String::new();
    for ((text, ours), &theirs) in cases.iter().zip(bytes.as_chunks().0) {
        let theirs = u32::from_le_bytes(theirs);
        if *ours != theirs {
            writeln!(report, "'{text}' is {theirs:08x}, not {ours:08x}").unwrap();
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
#[ignore = "needs binutils for AArch64"]
fn every_row_is_what_gnu_as_makes() {
    let mut dice = dice();
    let mut cases = Vec::new();
    for &op in Op::ALL {
        let row = op.row();
        let before = cases.len();
        for _ in 0..TRIES {
            let lane = dice.pick(&Size::ALL[..4]);
            let is_wide = dice.pick(&[false, true]);
            let operands = row
                .operands
                .iter()
                .map(|&field| dice.operand(field, lane, is_wide));
            let text = Vec::from_iter(operands).join(", ");
            let operands = operand::split(&text);
            let Some(word) = operand::assemble(row, &operands) else {
                continue;
            };
            // An earlier row may serve too, and then the assembler takes that.
            if assemble::plain(row.mnemonic, &operands) == Some(word) {
                let mut printed = String::new();
                print::operation(&mut printed, &operation(op, word)).unwrap();
                cases.push((printed, word));
                cases.push((format!("{} {text}", row.mnemonic), word));
            }
        }
        assert!(cases.len() > before, "{op:?} was never tried");
    }
    assert_same_as_gnu(&cases);
}

#[test]
#[ignore = "needs binutils for AArch64"]
fn every_access_is_what_gnu_as_makes() {
    let mut dice = dice();
    let code = Code::default();
    let printer = Printer {
        code: &code,
        function: GlobalId::new(0),
        names: None,
        stage: Stage::Final,
    };
    let mut cases = Vec::new();
    for &access in Access::ALL {
        let row = access.row();
        for _ in 0..TRIES {
            let letter = row.register.letter(row.class);
            let (mnemonic, data) = match row.pair {
                Some((mnemonic, _)) if dice.below(2) == 0 => (
                    mnemonic,
                    format!("{letter}3, {letter}{}", 4 + dice.below(9)),
                ),
                _ => (row.mnemonic, format!("{letter}{}", dice.below(13))),
            };
            let base = dice.pick(&["x13", "x30", "sp"]);
            let offset = dice.number() << dice.pick(&[0, row.size as u32]);
            let index = dice.pick(&["x7, lsl", "w7, sxtw", "w28, uxtw"]);
            let address = match dice.below(5) {
                0 => format!("[{base}], #{offset}"),
                1 => format!("[{base}, #{offset}]!"),
                2 => format!("[{base}, {index} #{}]", dice.below(5)),
                3 => format!("[{base}, x9]"),
                _ => format!("[{base}, #{offset}]"),
            };
            let text = format!("{data}, {address}");
            if let Some(memory) = assemble::access(mnemonic, &operand::split(&text))
                && let Base::Reg(base) = memory.address.base
                && let Some(bits) = memory.bits(memory.address.displacement)
            {
                let word = bits | number(base) << 5;
                let mut printed = String::new();
                printer.write(&Inst::Memory(memory), &mut printed).unwrap();
                cases.push((printed, word));
                cases.push((format!("{mnemonic} {text}"), word));
            }
        }
    }
    assert!(cases.len() > Access::ALL.len() * TRIES / 2);
    assert_same_as_gnu(&cases);
}
