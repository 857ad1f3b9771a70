//! Every row of the table, in each of its encodings and lengths, must assemble as GNU `as` assembles its text.

use quad_base::Loc;
use quad_ir::GlobalId;

use super::*;
use crate::Stage;
use crate::machine::buffer::Buffer;
use crate::machine::emit::emit;
use crate::machine::register::Class;
use crate::x64::opcode::SseOp;
use crate::x64::testing::{address, assert_same_meaning, samples};
use crate::x64::{Code, Located, Printer, X64};

fn both_forms(inst: Inst, features: Features) -> (String, Vec<u8>) {
    let function = GlobalId::new(0);
    let mut code = Code::default();
    code.insts.push(Located {
        inst,
        loc: Loc::NONE,
    });
    code.frame.vectors.features = features;
    let printer = Printer {
        code: &code,
        function,
        names: None,
        stage: Stage::Final,
    };
    let text = printer.inst(&inst).to_string();
    let encoded = emit::<X64>(&code, function, &mut [], &mut Buffer::default());
    (text, encoded.unwrap().bytes)
}

fn mask(number: u8) -> Reg {
    Reg::physical(Class::Mask, 1 + number % 7)
}

/// A gather or a scatter, with each base and with the one index that is special elsewhere.
fn indexed_instances(mut op: VectorOp, numbers: [u8; 3]) -> Vec<Inst> {
    let row = op.row();
    let data = Reg::vector(numbers[0]);
    let mask = if row.takes_mask() {
        mask(numbers[1])
    } else {
        Reg::vector(numbers[1])
    };
    let mut insts = Vec::new();
    for number in 0..16 {
        op.immediate = 1 << (number % 4);
        insts.push(Inst::Indexed {
            op,
            dst: (row.result != b'p').then_some(data),
            data,
            spent: mask,
            mask,
            base: Reg::general(number),
            indices: Reg::vector(if number % 3 == 0 { 4 } else { numbers[2] }),
        });
    }
    insts
}

/// The instruction on registers with these numbers, with its operands where selection puts them.
fn instance(op: VectorOp, masking: Masking, numbers: [u8; 3], memory: Address) -> Vec<Inst> {
    let row = op.row();
    if row.is_indexed() {
        return indexed_instances(op, numbers);
    }
    let reg = |letter: u8, index: usize| match letter {
        b'k' => mask(numbers[index]),
        b'v' | b'h' | b'q' | b'x' => Reg::vector(numbers[index]),
        _ => Reg::general(numbers[index] % 16),
    };
    let mut sources = row.sources.clone();
    if row.has(b'M') {
        sources.drain(..sources.len() - 1);
    }
    let last = reg(sources[sources.len() - 1], 2);
    let dst = (!b"pf".contains(&row.result)).then(|| reg(row.result, 0));
    let tied = if op.is_legacy() && dst.is_some() {
        0
    } else {
        1
    };
    let left = (sources.len() > 1).then(|| reg(sources[0], tied));
    if masking != Masking::None || sources.len() + usize::from(row.result == b'p') == 3 {
        let (third, right) = match row.result {
            b'p' => (Some(last), reg(b'p', 0)),
            _ if row.has(b'B') => (Some(Reg::vector(if op.is_legacy() { 0 } else { 11 })), last),
            b'k' => (None, last),
            _ => (dst, last),
        };
        return vec![Inst::VectorOf3 {
            op,
            masking,
            dst,
            third,
            left,
            right,
        }];
    }
    let with = |left, right| Inst::Vector {
        op,
        dst,
        left,
        right,
    };
    match row.result {
        b'p' => vec![with(Some(last), memory.into())],
        _ if row.touches_memory() => vec![with(left, memory.into())],
        _ if op.is_legacy() && row.extension.is_some() => vec![with(dst, Operand::Immediate(0))],
        _ if op.takes_memory() => vec![with(left, last.into()), with(left, memory.into())],
        _ => vec![with(left, last.into())],
    }
}

#[test]
fn every_row_is_encoded_as_the_system_assembler_does() {
    let all = Features::from_iter(quad_target::Feature::ALL.iter().copied());
    let without_avx = all.with_option("no-avx").unwrap();
    let mut addresses = samples(address(), 200);
    addresses.extend([64, -128, 8192].map(|offset| Address::at(Reg::general(13), offset)));
    let mut addresses = addresses.into_iter().cycle();
    let mut cases = Vec::new();
    for instruction in Instruction::all() {
        let row = instruction.row();
        let rounds = instruction.rounding() != Rounding::Current;
        let count = cases.len();
        for length in [16, 32, 64] {
            let is_short = row.has(b'X') || row.has(b'L');
            if row.name == "cast" || is_short && length > 16 || rounds && !is_short && length < 64 {
                continue;
            }
            for (features, is_evex) in [(without_avx, false), (all, false), (all, true)] {
                let needs_evex = is_evex || rounds || row.has(b'M');
                let Ok(encoding) = row.encoding(length, needs_evex, features) else {
                    continue;
                };
                let op = VectorOp::new(instruction, length, encoding == Encoding::Legacy, 5);
                let mut maskings = if row.has(b'M') {
                    vec![Masking::Kept(mask(2))]
                } else {
                    vec![Masking::None]
                };
                if is_evex && row.is_maskable() {
                    maskings.push(Masking::Kept(mask(0)));
                    maskings.extend((row.result != b'k').then_some(Masking::Zeroed(mask(6))));
                }
                let numberings = if is_evex {
                    [[17, 26, 20], [31, 16, 29]]
                } else {
                    [[1, 10, 6], [12, 3, 13]]
                };
                for masking in maskings {
                    for numbers in numberings {
                        let insts = instance(op, masking, numbers, addresses.next().unwrap());
                        cases.extend(insts.into_iter().map(|inst| both_forms(inst, features)));
                    }
                }
            }
        }
        assert!(
            cases.len() > count || row.name == "cast",
            "{} has no encoding",
            row.name
        );
    }
    assert_same_meaning(&cases);
}

#[test]
fn scalar_instructions_take_vex_with_avx() {
    let features = Features::of_model("sandybridge").unwrap();
    let [low, high] = [Reg::vector(2), Reg::vector(11)];
    let general = Reg::general(9);
    let mut insts = vec![
        Inst::Sse {
            op: SseOp::Cvtsi2sdq,
            dst: low,
            left: low,
            right: general.into(),
        },
        Inst::SseMove {
            op: SseOp::MovqFromVector,
            dst: general,
            src: low.into(),
        },
        Inst::SseMove {
            op: SseOp::Cvttss2sil,
            dst: general,
            src: high.into(),
        },
    ];
    for memory in samples(address(), 40) {
        insts.extend([
            Inst::Sse {
                op: SseOp::Subsd,
                dst: high,
                left: high,
                right: memory.into(),
            },
            Inst::SseMove {
                op: SseOp::Movss,
                dst: low,
                src: memory.into(),
            },
            Inst::SseStore {
                op: SseOp::Movsd,
                dst: memory,
                src: high,
            },
            Inst::SseCompare {
                op: SseOp::Ucomiss,
                left: high,
                right: memory.into(),
            },
        ]);
    }
    assert_same_meaning(&Vec::from_iter(
        insts.into_iter().map(|inst| both_forms(inst, features)),
    ));
}
