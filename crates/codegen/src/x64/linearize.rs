//! Strings the blocks together, with prologues and epilogues, so that only real instructions are left.

use super::allocate::move_between;
use super::code::{Code, FrameState, Writer};
use super::frame::{PAGE, adjust_stack, frame_address, probe};
use super::inst::{Inst, Label, Located, Operand};
use super::opcode::{AluOp, Bare, CompareOp, Condition};
use super::register::{RSP, Reg, Size};
use crate::machine_code::Unwind;
use crate::{Level, Options};

/// The longest block ending in an indirect jump that is copied to where it is jumped from. Each copy has its own history
/// in the branch predictor, which is the point of an interpreter's computed gotos.
const LONGEST_DISPATCH: usize = 12;
const LONGEST_EXIT: usize = 3;
const LOOP_ALIGNMENT: Inst = Inst::Align {
    power: 4,
    limit: 10,
};

/// What the unwinder believes, at the end of the code so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Described {
    NoFrame,
    Frame,
    /// The registers are saved, but the frame address is as at the entry.
    Epilogue,
}

struct Linearizer<'a> {
    code: &'a Code,
    options: &'a Options,
    out: Writer<'a>,
    label_count: usize,
    described: Described,
}

pub fn linearize(code: &mut Code, options: &Options, insts: &mut Vec<Located>) {
    let out = Writer {
        insts,
        loc: Default::default(),
    };
    let mut linearizer = Linearizer {
        code,
        options,
        out,
        label_count: code.blocks.len(),
        described: Described::NoFrame,
    };
    let mut is_landing = vec![
        false;
        if options.marks_branch_targets {
            code.blocks.len()
        } else {
            0
        }
    ];
    if options.marks_branch_targets {
        code.named_labels
            .iter()
            .map(|&(_, label)| label)
            .chain([code.order[0]])
            .for_each(|label| is_landing[label.index()] = true);
    }
    for (position, &label) in code.order.iter().enumerate() {
        linearizer.open(label, is_landing.get(label.index()) == Some(&true));
        linearizer.body(label, code.order.get(position + 1).copied());
    }
    let label_count = linearizer.label_count;
    code.blocks.grow_to(Label::new(label_count - 1));
    code.replace_insts(insts);
}

/// Lists the blocks as they are, for people to read.
pub fn list(code: &mut Code, insts: &mut Vec<Located>) {
    for &label in &code.order {
        insts.push(Located {
            inst: Inst::Label(label),
            loc: code.insts_of(label)[0].loc,
        });
        insts.extend(code.insts_of(label));
    }
    code.replace_insts(insts);
}

impl Linearizer<'_> {
    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    fn open(&mut self, label: Label, is_landing: bool) {
        let (block, frame) = (&self.code.blocks[label], &self.code.frame);
        self.out.loc = if label == self.code.order[0] {
            self.code.loc
        } else {
            self.code.insts[block.start as usize].loc
        };
        if block.is_aligned {
            self.out.push(LOOP_ALIGNMENT);
        }
        self.out.push(Inst::Label(label));
        self.describe(if block.frame == FrameState::Standing {
            Described::Frame
        } else {
            Described::NoFrame
        });
        if is_landing {
            self.out.push(Inst::Bare(Bare::BranchTarget));
        }
        if block.frame == FrameState::Built {
            let start = self.out.insts.len();
            frame.build(self.options, &mut self.out);
            if self.options.probes_stack {
                let prologue = self.out.insts.split_off(start);
                prologue
                    .iter()
                    .for_each(|located| self.inst(located, false));
            }
            self.described = Described::Frame;
        }
    }

    /// The unwinder's rules run through the code in order, not along its edges.
    fn describe(&mut self, wanted: Described) {
        let (old, frame) = (
            std::mem::replace(&mut self.described, wanted),
            &self.code.frame,
        );
        if old == wanted || frame.is_empty() {
            return;
        }
        if wanted == Described::Frame {
            frame.describe_anchor(&mut self.out);
        } else if old == Described::Frame {
            self.out.push(frame_address(RSP, 8));
        }
        for (reg, offset) in frame
            .saves()
            .filter(|_| old == Described::NoFrame || wanted == Described::NoFrame)
        {
            let register = reg.dwarf_number();
            let rule = if wanted == Described::Frame {
                Unwind::Saved { register, offset }
            } else {
                Unwind::Restored { register }
            };
            self.out.push(Inst::Unwind(rule));
        }
    }

    fn body(&mut self, label: Label, next: Option<Label>) {
        let has_frame = self.code.blocks[label].frame != FrameState::Absent;
        let (last, rest) = self
            .code
            .insts_of(label)
            .split_last()
            .expect("a block has a terminator");
        rest.iter()
            .for_each(|located| self.inst(located, has_frame));
        self.out.loc = last.loc;
        match last.inst {
            Inst::Jump { target, .. }
                if Some(target) != next
                    && (self.is_dispatch(target) || self.is_short_exit(target)) =>
            {
                self.body(target, None)
            }
            Inst::Jump { target, .. } => self.jump(target, next),
            Inst::Branch {
                condition,
                if_true,
                if_false,
            } if Some(if_true) == next => {
                self.branch(condition.negated(), if_false, if_true, next);
            }
            Inst::Branch {
                condition,
                if_true,
                if_false,
            } => self.branch(condition, if_true, if_false, next),
            Inst::Asm(asm) => {
                self.out.push(last.inst);
                self.jump(self.code.targets[self.code.asms[asm].targets][0], next);
            }
            Inst::Unreachable => {
                let is_stopped =
                    |it: &Located| matches!(it.inst, Inst::Call { .. } | Inst::Bare(Bare::Trap));
                if !rest.last().is_some_and(is_stopped) {
                    self.out.push(Inst::Bare(Bare::Trap));
                }
            }
            _ => self.inst(last, has_frame),
        }
    }

    /// Whether a returning block takes little more room than a jump to it.
    fn is_short_exit(&self, label: Label) -> bool {
        let (insts, frame) = (self.code.insts_of(label), &self.code.frame);
        let epilogue = match self.code.blocks[label].frame {
            _ if self.options.level != Level::Speed => return false,
            FrameState::Built => return false,
            FrameState::Absent => 0,
            FrameState::Standing => frame.saves().count() + usize::from(frame.reserved > 0),
        };
        insts.len() + epilogue <= LONGEST_EXIT
            && matches!(
                insts,
                [
                    ..,
                    Located {
                        inst: Inst::Return(_),
                        ..
                    }
                ]
            )
            && !insts
                .iter()
                .any(|located| matches!(located.inst, Inst::Asm(_) | Inst::Label(_)))
    }

    fn is_dispatch(&self, label: Label) -> bool {
        let insts = self.code.insts_of(label);
        matches!(insts[insts.len() - 1].inst, Inst::JumpIndirect { .. })
            && insts.len() <= LONGEST_DISPATCH
            && !self.code.named_labels.is_empty()
            && self.options.level != Level::Size
            && self.code.blocks[label].frame == FrameState::Standing
            && !insts
                .iter()
                .any(|located| matches!(located.inst, Inst::Asm(_) | Inst::Label(_)))
    }

    #[inline]
    fn inst(&mut self, located: &Located, has_frame: bool) {
        match located.inst {
            Inst::Return(_)
            | Inst::TailCall { .. }
            | Inst::SseMoveIf { .. }
            | Inst::GrowStack { .. } => {
                self.expand(located, has_frame);
            }
            _ => self.out.insts.push(*located),
        }
    }

    fn expand(&mut self, located: &Located, has_frame: bool) {
        self.out.loc = located.loc;
        match located.inst {
            Inst::SseMoveIf {
                condition,
                dst,
                right,
                ..
            } => {
                let done = self.new_label();
                self.out.push(Inst::JumpIf {
                    condition: condition.negated(),
                    target: done,
                });
                self.out.push(move_between(dst, right));
                self.out.push(Inst::Label(done));
            }
            Inst::GrowStack { size, .. } => self.grow_stack(size),
            exit => {
                if has_frame {
                    self.code.frame.take_down(&mut self.out);
                    self.described = Described::Epilogue;
                }
                self.out.push(if let Inst::Return(_) = exit {
                    Inst::Bare(Bare::Return)
                } else {
                    exit
                });
            }
        }
    }

    fn grow_stack(&mut self, rest: Reg) {
        let (again, done, size, page) = (
            self.new_label(),
            self.new_label(),
            Size::Quad,
            Operand::Immediate(PAGE as i32),
        );
        let insts = [
            Inst::Label(again),
            Inst::Compare {
                op: CompareOp::Cmp,
                size,
                left: rest,
                right: page,
            },
            Inst::JumpIf {
                condition: Condition::Below,
                target: done,
            },
            adjust_stack(AluOp::Sub, PAGE as i32),
            probe(),
            Inst::Alu {
                op: AluOp::Sub,
                size,
                dst: rest,
                left: rest,
                right: page,
            },
            Inst::jump(again),
            Inst::Label(done),
            Inst::Alu {
                op: AluOp::Sub,
                size,
                dst: RSP,
                left: RSP,
                right: rest.into(),
            },
            probe(),
        ];
        insts.into_iter().for_each(|inst| self.out.push(inst));
    }

    #[inline]
    fn jump(&mut self, target: Label, next: Option<Label>) {
        if Some(target) != next {
            self.out.push(Inst::jump(target));
        }
    }

    fn branch(
        &mut self,
        mut condition: Condition,
        target: Label,
        otherwise: Label,
        next: Option<Label>,
    ) {
        if condition.is_compound() {
            let is_equal = condition == Condition::FloatEqual;
            self.out.push(Inst::JumpIf {
                condition: Condition::Parity,
                target: if is_equal { otherwise } else { target },
            });
            condition = if is_equal {
                Condition::Equal
            } else {
                Condition::NotEqual
            };
        }
        self.out.push(Inst::JumpIf { condition, target });
        self.jump(otherwise, next);
    }
}
