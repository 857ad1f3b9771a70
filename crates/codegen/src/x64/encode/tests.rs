//! Random instructions: the encoder's bytes must mean what the printer's text does.

use proptest::prelude::*;
use proptest::sample::select;
use quad_base::Loc;
use quad_ir::GlobalId;

use super::*;
use crate::Stage;
use crate::machine::buffer::Buffer;
use crate::machine::emit::emit;
use crate::machine::operands::Bindings;
use crate::x64::opcode::{AluOp, AtomicOp, Bare, Condition, MemoryOp, NegateOp, ScanOp};
use crate::x64::register::{RCX, RDX};
use crate::x64::testing::*;
use crate::x64::{Code, Located, Printer, X64};

const FUNCTION: GlobalId = GlobalId::new(0);

/// The text and the bytes of some instructions.
fn both_forms(insts: &[Inst], label_count: usize) -> (String, Vec<u8>) {
    let mut code = Code {
        insts: insts
            .iter()
            .map(|&inst| Located {
                inst,
                loc: Loc::NONE,
            })
            .collect(),
        ..Code::default()
    };
    code.blocks.reset(Default::default(), label_count);
    let printer = Printer {
        code: &code,
        function: FUNCTION,
        names: None,
        stage: Stage::Final,
    };
    let text = Vec::from_iter(insts.iter().map(|inst| printer.inst(inst).to_string())).join("\n");
    (
        text,
        emit::<X64>(&code, FUNCTION, &mut [], &mut Buffer::default())
            .unwrap()
            .bytes,
    )
}

fn integer_insts() -> impl Strategy<Value = Vec<Inst>> {
    let choices = (
        select(AluOp::ALL),
        select(ShiftOp::ALL),
        select(NegateOp::ALL),
        select(ScanOp::ALL),
        select(AtomicOp::ALL),
    );
    let sizes = (
        select(&Size::ALL[..]),
        select(&Size::ALL[2..]),
        select(&[Sign::Signed, Sign::Unsigned][..]),
    );
    let operands = (
        general(),
        general(),
        address(),
        number(),
        select(&Condition::ALL[..16]),
    );
    (choices, sizes, operands).prop_map(
        |((op, shift, negate, scan, atomic), (any, size, sign), operands)| {
            let (dst, src, address, number, condition) = operands;
            let narrow = number << (32 - any.bits().min(32)) >> (32 - any.bits().min(32));
            let count = Source::Immediate(number & 7);
            let double = if number < 0 {
                ShiftOp::Left
            } else {
                ShiftOp::Right
            };
            let mut insts = vec![
                Inst::constant(size, dst, i64::from(number) << (number & 31)),
                Inst::Zero { dst },
                Inst::Push(src),
                Inst::Pop(dst),
                Inst::Lea {
                    size,
                    dst,
                    src: address,
                },
                Inst::Negate {
                    op: negate,
                    size,
                    dst,
                    src: dst,
                },
                Inst::MultiplyWide {
                    sign,
                    size,
                    low: RAX,
                    high: RDX,
                    left: RAX,
                    right: src,
                },
                Inst::SpreadSign {
                    size,
                    high: RDX,
                    low: RAX,
                },
                Inst::Divide {
                    sign,
                    size,
                    quotient: RAX,
                    remainder: RDX,
                    low: RAX,
                    high: RDX,
                    divisor: src,
                },
                Inst::Scan {
                    op: scan,
                    size,
                    dst,
                    src,
                },
                Inst::SwapBytes {
                    size,
                    dst,
                    src: dst,
                },
                Inst::Set { condition, dst },
                Inst::Compare {
                    op: CompareOp::BitTest,
                    size,
                    left: dst,
                    right: src.into(),
                },
                Inst::Compare {
                    op: CompareOp::BitTest,
                    size,
                    left: dst,
                    right: count.into(),
                },
                Inst::Atomic {
                    op: atomic,
                    size: any,
                    dst,
                    src: dst,
                    address,
                },
                Inst::CompareExchange {
                    size: any,
                    old: RAX,
                    expected: RAX,
                    replacement: src,
                    address: dst,
                },
                Inst::Mov {
                    size,
                    dst,
                    src: Address::new(Base::Thread, number).into(),
                },
            ];
            for count in [count, RCX.into()] {
                insts.push(Inst::Shift {
                    op: shift,
                    size: any,
                    dst,
                    src: dst,
                    count,
                });
                insts.push(Inst::DoubleShift {
                    op: double,
                    dst,
                    src: dst,
                    fill: src,
                    count,
                });
            }
            for source in [src.into(), Source::Immediate(narrow)] {
                insts.push(Inst::Store {
                    size: any,
                    dst: address,
                    src: source,
                });
                insts.push(Inst::AluMemory {
                    op,
                    size: any,
                    dst: address,
                    src: source,
                });
                insts.extend(
                    [CompareOp::Cmp, CompareOp::Test].map(|op| Inst::CompareMemory {
                        op,
                        size: any,
                        left: address,
                        right: source,
                    }),
                );
            }
            for right in [src.into(), address.into(), Operand::Immediate(narrow)] {
                insts.push(Inst::Alu {
                    op,
                    size: any,
                    dst,
                    left: dst,
                    right,
                });
                insts.extend([CompareOp::Cmp, CompareOp::Test].map(|op| Inst::Compare {
                    op,
                    size: any,
                    left: dst,
                    right,
                }));
            }
            for right in [src.into(), address.into()] {
                insts.extend([
                    Inst::Mov {
                        size,
                        dst,
                        src: right,
                    },
                    Inst::Extend {
                        sign,
                        from: any.min(Size::Word),
                        to: size,
                        dst,
                        src: right,
                    },
                    Inst::Extend {
                        sign: Sign::Signed,
                        from: Size::Long,
                        to: Size::Quad,
                        dst,
                        src: right,
                    },
                    Inst::Multiply {
                        size,
                        dst,
                        left: dst,
                        right,
                    },
                    Inst::MultiplyBy {
                        size,
                        dst,
                        src: right,
                        factor: number,
                    },
                    Inst::MoveIf {
                        condition,
                        size,
                        dst,
                        left: dst,
                        right,
                    },
                    Inst::Call {
                        callee: Callee::Indirect(right),
                        bindings: Bindings::new(0),
                    },
                    Inst::JumpIndirect {
                        target: right,
                        targets: Default::default(),
                        is_untracked: number < 0,
                    },
                ]);
            }
            insts
        },
    )
}

fn float_insts() -> impl Strategy<Value = Vec<Inst>> {
    (vector(), vector(), general(), address()).prop_map(|(dst, src, general, address)| {
        use SseOp::*;
        let mut insts = vec![Inst::Zero { dst }];
        insts.extend(Bare::ALL.iter().map(|&op| Inst::Bare(op)));
        insts.extend(MemoryOp::ALL.iter().map(|&op| Inst::Memory { op, address }));
        insts.extend([Movss, Movsd, Movups, Movaps].map(|op| Inst::SseStore {
            op,
            dst: address,
            src,
        }));
        for &op in SseOp::ALL {
            let (dst, src) = match op {
                MovdToVector | MovqToVector | Cvtsi2ssl | Cvtsi2ssq | Cvtsi2sdl | Cvtsi2sdq => {
                    (dst, general)
                }
                MovdFromVector | MovqFromVector | Cvttss2sil | Cvttss2siq | Cvttsd2sil
                | Cvttsd2siq => (general, src),
                _ => (dst, src),
            };
            insts.push(Inst::SseMove {
                op,
                dst,
                src: src.into(),
            });
            if !matches!(op, MovdFromVector | MovqFromVector) {
                insts.push(Inst::SseMove {
                    op,
                    dst,
                    src: address.into(),
                });
            }
        }
        insts
    })
}

#[test]
fn bytes_mean_what_the_text_says() {
    let insts = [samples(integer_insts(), 600), samples(float_insts(), 40)]
        .concat()
        .concat();
    assert_same_meaning(&Vec::from_iter(
        insts.iter().map(|&inst| both_forms(&[inst], 0)),
    ));
}

#[test]
fn jumps_are_as_short_as_the_system_assembler_makes_them() {
    const LABELS: usize = 300;
    let step = (
        0..12_usize,
        -8..8_isize,
        proptest::option::of(select(&Condition::ALL[..16])),
    );
    let mut insts = Vec::new();
    for (position, (padding, reach, condition)) in samples(step, LABELS).into_iter().enumerate() {
        let target = Label::new(position.saturating_add_signed(reach).min(LABELS - 1));
        insts.push(Inst::Label(Label::new(position)));
        insts.extend(std::iter::repeat_n(Inst::Bare(Bare::MemoryFence), padding));
        insts.push(Inst::Lea {
            size: Size::Quad,
            dst: RAX,
            src: Address::new(Base::Label(target), 0),
        });
        insts.push(
            condition.map_or(Inst::jump(target), |condition| Inst::JumpIf {
                condition,
                target,
            }),
        );
    }
    let (text, bytes) = both_forms(&insts, LABELS);
    assert_eq!(decode(&bytes), decode(&system_assembler(&text)));
}
