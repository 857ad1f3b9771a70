//! Strings the blocks into one list, with prologues and epilogues, and only real instructions.
//!
//! A jump to the next block vanishes. A jump to a very short block is replaced by a copy of it,
//! which is known as tail duplication.
//!
//! ```text
//! a: branch less, b, c         prologue
//! b: jump d                    jump unless less, c
//! c: work; jump d              return
//! d: return                c:  work
//!                              return
//! ```

use std::borrow::Cow;

use quad_base::IdVec;
use quad_base::Loc;
use quad_object::Unwind;

use super::code::{Code, FrameState, Label, Located};
use super::frame::{Anchor, Frame, Save, VectorUse};
use super::isa::{Basic, Instruction, Isa, Kind};
use crate::{Level, Options};

/// The longest block ending in an indirect jump that is copied. Each copy has its own history in
/// the branch predictor, which is the point of an interpreter's computed gotos.
const LONGEST_DISPATCH: usize = 12;
/// The longest returning block that is copied, with its epilogue.
const LONGEST_EXIT: usize = 3;

/// The list so far.
pub struct Sequence<'a, I> {
    insts: &'a mut Vec<Located<I>>,
    loc: Loc,
    label_count: usize,
    pub vectors: VectorUse,
    pub frame: &'a Frame,
}

impl<I: Instruction> Sequence<'_, I> {
    #[inline]
    pub fn push(&mut self, inst: I) {
        self.insts.push(Located {
            inst,
            loc: self.loc,
        });
    }

    #[inline]
    fn push_basic(&mut self, basic: Basic) {
        self.push(basic.into());
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    /// Jumps, unless `target` comes next.
    #[inline]
    pub fn jump(&mut self, target: Label, next: Option<Label>) {
        if Some(target) != next {
            self.push_basic(Basic::Jump(target));
        }
    }

    /// Tells the unwinder how to find the frame address from here on.
    pub fn describe_anchor(&mut self, anchor: Anchor) {
        let register = (I::REGISTERS.dwarf_number)(anchor.reg);
        self.push_basic(Basic::Unwind(Unwind::FrameAddress {
            register,
            offset: anchor.depth,
        }));
    }

    pub fn describe_save(&mut self, Save { reg, offset }: Save) {
        let register = (I::REGISTERS.dwarf_number)(reg);
        self.push_basic(Basic::Unwind(Unwind::Saved { register, offset }));
    }

    pub fn describe_restore(&mut self, save: Save) {
        let register = (I::REGISTERS.dwarf_number)(save.reg);
        self.push_basic(Basic::Unwind(Unwind::Restored { register }));
    }
}

/// What the unwinder believes, at the end of the list so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Described {
    NoFrame,
    Frame,
    /// The registers are saved, but the frame address is found as at the entry.
    Epilogue,
}

struct Linearizer<'a, P: Isa> {
    code: &'a Code<P::Inst>,
    options: &'a Options,
    out: Sequence<'a, P::Inst>,
    described: Described,
}

/// `insts` is an empty array to work in.
pub fn linearize<P: Isa>(
    code: &mut Code<P::Inst>,
    options: &Options,
    insts: &mut Vec<Located<P::Inst>>,
) {
    // The blocks that an indirect jump or call may land on, if they are to be marked.
    let mut landings = Vec::new();
    if options.marks_branch_targets {
        landings.push(code.entry());
        landings.extend(code.named_labels.iter().map(|&(_, label)| label));
        if P::MARKS_TABLE_TARGETS {
            for &targets in code.tables.as_slice() {
                landings.extend(&code.targets[targets]);
            }
        }
        landings.sort_unstable();
    }
    let mut linearizer = Linearizer::<P> {
        code,
        options,
        out: Sequence {
            insts,
            loc: Loc::NONE,
            label_count: code.blocks.len(),
            vectors: code.frame.vectors,
            frame: &code.frame,
        },
        described: Described::NoFrame,
    };
    let order = linearizer.without_copied_exits();
    for (position, &label) in order.iter().enumerate() {
        linearizer.open(label, landings.binary_search(&label).is_ok());
        linearizer.body(label, order.get(position + 1).copied());
    }
    let label_count = linearizer.out.label_count;
    code.blocks.grow_to(Label::new(label_count - 1));
    code.replace_insts(insts);
}

/// Lists the blocks as they are, for people to read.
pub fn list<I: Instruction>(code: &mut Code<I>, insts: &mut Vec<Located<I>>) {
    for &label in &code.order {
        let block = code.insts_of(label);
        insts.push(Located {
            inst: Basic::Label(label).into(),
            loc: block[0].loc,
        });
        insts.extend(block);
    }
    code.replace_insts(insts);
}

impl<'a, P: Isa> Linearizer<'a, P> {
    /// The order, less each exit that only jumps lead to: every one of those takes a copy, so nothing would reach it.
    fn without_copied_exits(&self) -> Cow<'a, [Label]> {
        let code = self.code;
        if self.options.level != Level::Speed {
            return Cow::Borrowed(&code.order);
        }
        let mut is_entered = IdVec::filled(false, code.blocks.len());
        is_entered[code.entry()] = true;
        for &(_, label) in &code.named_labels {
            is_entered[label] = true;
        }
        for (position, &label) in code.order.iter().enumerate() {
            match code.terminator(label) {
                Kind::Jump { target, .. } => {
                    is_entered[target] |= code.order.get(position + 1) == Some(&target)
                }
                _ => code.for_each_successor(label, |successor| is_entered[successor] = true),
            }
        }
        let order = code.order.iter().copied();
        order
            .filter(|&label| is_entered[label] || !self.is_worth_copying(label))
            .collect()
    }

    fn open(&mut self, label: Label, is_landing: bool) {
        let code = self.code;
        let block = &code.blocks[label];
        self.out.loc = if label == code.entry() {
            code.loc
        } else {
            code.insts_of(label)[0].loc
        };
        if block.is_aligned {
            self.out.push_basic(Basic::AlignLoop);
        }
        self.out.push_basic(Basic::Label(label));
        self.describe(match block.frame {
            FrameState::Standing => Described::Frame,
            FrameState::Absent | FrameState::Built => Described::NoFrame,
        });
        if is_landing {
            let is_for_calls = label == code.entry();
            self.out.push_basic(Basic::LandingPad { is_for_calls });
        }
        if block.frame == FrameState::Built {
            P::prologue(&code.frame, self.options, &mut self.out);
            self.described = Described::Frame;
        }
    }

    /// The unwinder's rules run through the code in order, not along its edges. So a block may have
    /// to correct what the one above it left.
    fn describe(&mut self, wanted: Described) {
        let frame = &self.code.frame;
        let old = std::mem::replace(&mut self.described, wanted);
        if old == wanted || frame.is_empty() {
            return;
        }
        if wanted == Described::Frame {
            self.out.describe_anchor(frame.anchor);
        } else if old == Described::Frame {
            self.out.describe_anchor(P::Inst::REGISTERS.entry_anchor);
        }
        if frame.signs_return && (old == Described::NoFrame || wanted == Described::NoFrame) {
            self.out.push_basic(Basic::Unwind(Unwind::ToggleSigning));
        }
        for &save in &frame.saves {
            if old == Described::NoFrame {
                self.out.describe_save(save);
            } else if wanted == Described::NoFrame {
                self.out.describe_restore(save);
            }
        }
    }

    fn body(&mut self, label: Label, next: Option<Label>) {
        let code = self.code;
        let (last, rest) = code
            .insts_of(label)
            .split_last()
            .expect("a block has a terminator");
        for located in rest {
            self.out.loc = located.loc;
            P::lower(&located.inst, None, &mut self.out);
        }
        self.out.loc = last.loc;
        match last.inst.kind() {
            Kind::Jump { target, .. } if Some(target) != next && self.is_worth_copying(target) => {
                self.body(target, None);
            }
            Kind::Jump { target, .. } => self.out.jump(target, next),
            Kind::Asm { targets } => {
                self.out.push(last.inst);
                self.out.jump(code.targets[targets][0], next);
            }
            Kind::Unreachable => {
                let previous = rest.last().map(|located| located.inst.kind());
                if !matches!(previous, Some(Kind::Call | Kind::Trap)) {
                    self.out.push_basic(Basic::Trap);
                }
            }
            Kind::Return(_) | Kind::TailCall if code.has_frame(label) => {
                P::epilogue(&code.frame, &mut self.out);
                self.described = if P::Inst::REGISTERS.has_red_zone {
                    Described::Epilogue
                } else {
                    Described::NoFrame
                };
                P::lower(&last.inst, next, &mut self.out);
            }
            _ => P::lower(&last.inst, next, &mut self.out),
        }
    }

    fn is_worth_copying(&self, label: Label) -> bool {
        let is_short = match self.code.terminator(label) {
            Kind::JumpIndirect { .. } => self.is_short_dispatch(label),
            Kind::Return(_) => self.is_short_exit(label),
            _ => false,
        };
        // A label cannot be defined twice, and asm may define any.
        let has_label =
            |it: &Located<P::Inst>| matches!(it.inst.kind(), Kind::Asm { .. } | Kind::Label(_));
        is_short && !self.code.insts_of(label).iter().any(has_label)
    }

    fn is_short_exit(&self, label: Label) -> bool {
        let frame = &self.code.frame;
        let epilogue = match self.code.blocks[label].frame {
            FrameState::Built => return false,
            FrameState::Absent => 0,
            FrameState::Standing => frame.saves.len() + usize::from(frame.reserved > 0),
        };
        self.options.level == Level::Speed
            && self.code.insts_of(label).len() + epilogue <= LONGEST_EXIT
    }

    fn is_short_dispatch(&self, label: Label) -> bool {
        self.options.level != Level::Size
            && !self.code.named_labels.is_empty()
            && self.code.blocks[label].frame == FrameState::Standing
            && self.code.insts_of(label).len() <= LONGEST_DISPATCH
    }
}
