//! What happens on entering a function: its frame's needs, its variable arguments, and the canary.

use quad_ir::abi::microsoft;
use quad_ir::abi::system_v::{self, va_list};
use quad_ir::{Function, Passing, SlotId, Type, Value};

use super::Selector;
use crate::machine::frame::{Frame, FrameSlot, STACK_ALIGN, SlotKind, VectorUse};
use crate::machine::register::{Reg, RegSet};
use crate::machine::survey::Features;
use crate::x64::frame::{MICROSOFT_SAVES_SIZE, PAGE};
use crate::x64::inst::{Address, Base, Callee, Inst, Source};
use crate::x64::opcode::{AluOp, Condition};
use crate::x64::register::{INTEGER_ARGUMENTS, R11, RBP, STATIC_CHAIN, Size};
use crate::{CodeModel, IncomingStack, Options, Profiling};

/// What even a misaligned stack is aligned to.
pub const WORD: u32 = 8;

/// Where glibc keeps the canary, in the thread's control block.
const CANARY: i32 = 40;
/// Without a frame pointer each page is probed by an instruction of its own, so a larger frame gets
/// one.
const LARGEST_UNROLLED_PROBE: u64 = 8 * PAGE as u64;

pub fn start_frame(
    function: &Function,
    options: &Options,
    is_thorough: bool,
    features: Features,
    frame: &mut Frame,
) {
    let passings = function
        .signatures
        .as_slice()
        .iter()
        .flat_map(|signature| &signature.params);
    frame.outgoing_align = passings
        .map(|passing| system_v::stack_extent(passing).1)
        .fold(STACK_ALIGN, u32::max);
    frame.vectors = vector_use(function, options);
    frame.outgoing_align = frame
        .outgoing_align
        .max(frame.vectors.wide_size.unwrap_or(0));
    frame.align_wide_slots();
    let size = || {
        frame
            .slots
            .as_slice()
            .iter()
            .map(|slot| u64::from(slot.size))
            .sum::<u64>()
    };
    frame.has_frame_pointer = !is_thorough
        || options.keeps_frame_pointer
        || features.needs_frame_pointer
        || features.has_alloca
        || frame.outgoing_align > STACK_ALIGN
        || options.profiling == Profiling::AfterPrologue
        || frame.reserved_registers.contains(RBP)
        || options.probes_stack && size() > LARGEST_UNROLLED_PROBE;
    if options.incoming_stack != IncomingStack::Aligned {
        allow_misalignment(function, options.incoming_stack, frame);
    }
    if function.signature.is_microsoft {
        let saves = FrameSlot::new(MICROSOFT_SAVES_SIZE, WORD, SlotKind::Local);
        frame.entry.microsoft_saves = Some(frame.slots.push(saves));
    }
    if function.rules.is_naked {
        frame.entry = Default::default();
        frame.entry.is_naked = true;
        frame.has_frame_pointer = false;
    }
    // It takes the place of the spare vector register, or carries the target of a thunk.
    if options.avoids_vector_registers || options.has_branch_thunks {
        frame.vectors.withheld |= RegSet::of(R11);
    }
}

#[cold]
fn allow_misalignment(function: &Function, incoming: IncomingStack, frame: &mut Frame) {
    let rules = &mut frame.entry;
    rules.is_misaligned = true;
    rules.realigns = incoming == IncomingStack::Realigned || frame.outgoing_align > STACK_ALIGN;
    rules.has_shifted_slots = rules.realigns && !frame.has_alloca && !function.rules.has_cleanups;
    frame.has_frame_pointer |= rules.realigns;
    if rules.has_shifted_slots {
        return;
    }
    for (id, own) in function.slots.iter() {
        if own.align > WORD {
            frame.slots[id].size += own.align - WORD;
            frame.slots[id].align = WORD;
        }
    }
}

fn vector_use(function: &Function, options: &Options) -> VectorUse {
    let features = options.target.features;
    let mut vectors = VectorUse {
        features,
        is_forbidden: options.avoids_vector_registers,
        ..VectorUse::default()
    };
    if features.vector_size() == 16 {
        return vectors;
    }
    let mut widest = 0;
    for &block in &function.layout {
        let mut see = |value| widest = widest.max(function.ty(value).size());
        function.for_each_use(block, &mut see);
        function.insts_of(block).iter().copied().for_each(see);
    }
    let is_wide = |passing: &Passing| passing.value_type().size() > 16;
    let mut calls = function.signatures.as_slice().iter();
    vectors.wide_size = Some(widest.min(features.vector_size())).filter(|&size| size > 16);
    vectors.passes_wide = calls.any(|call| call.params.iter().any(is_wide));
    vectors.returns_wide = is_wide(&function.signature.result);
    vectors
}

impl Selector<'_> {
    pub(super) fn receive_arguments(&mut self) {
        self.loc = self.function.loc;
        if self.options.profiling == Profiling::AfterPrologue {
            self.call_profiler();
        }
        // The prologue saves registers there, so it must come before any code.
        if let Some(saves) = self.code.frame.entry.microsoft_saves {
            let dst = Address::slot(saves).plus((MICROSOFT_SAVES_SIZE - WORD) as i32);
            self.emit(Inst::Store {
                size: Size::Byte,
                dst,
                src: Source::Immediate(0),
            });
        }
        let (unnamed, places) = self.unnamed_arguments();
        self.receive_named(&unnamed, |this| {
            for (&(reg, physical), address) in unnamed.iter().zip(places) {
                let is_integer = INTEGER_ARGUMENTS.contains(&physical);
                let ty = if is_integer { Type::I64 } else { Type::V128 };
                this.store_reg(ty, reg, address);
            }
        });
        if let Some(slot) = self.entry.canary {
            let src = self.original_canary().into();
            let canary = self.make(|dst| Inst::Mov {
                size: Size::Quad,
                dst,
                src,
            });
            self.store_reg(Type::I64, canary, Address::slot(slot));
        }
    }

    fn original_canary(&self) -> Address {
        let is_kernel = self.options.code_model == CodeModel::Kernel;
        Address::new(
            if is_kernel {
                Base::KernelThread
            } else {
                Base::Thread
            },
            CANARY,
        )
    }

    /// `mcount` leaves the arguments in their registers, but not the static chain.
    #[cold]
    fn call_profiler(&mut self) {
        let callee = Callee::Routine(self.routine("mcount"));
        let bindings = self.code.bindings.add(&[], RegSet::EMPTY);
        // Two pushes keep the stack aligned.
        let pushes = if self.function.signature.has_static_chain {
            2
        } else {
            0
        };
        self.code.frame.has_calls = true;
        for _ in 0..pushes {
            self.emit(Inst::Push(STATIC_CHAIN));
        }
        self.emit(Inst::Call { callee, bindings });
        for _ in 0..pushes {
            self.emit(Inst::Pop(STATIC_CHAIN));
        }
    }

    /// For each register that may hold a variable argument: a new virtual one, itself, and its
    /// place in the save area.
    fn unnamed_arguments(&mut self) -> (Vec<(Reg, Reg)>, Vec<Address>) {
        let mut unnamed = Vec::new();
        let mut places = Vec::new();
        let Some(area) = self.entry.save_area.map(Address::slot) else {
            return (unnamed, places);
        };
        let fixed = self.entry.fixed;
        let mut add = |physical: Reg, place| {
            unnamed.push((self.code.new_reg(physical.class()), physical));
            places.push(place);
        };
        // There the caller leaves room for the registers before the other arguments, and puts floats in them too.
        if self.function.signature.is_microsoft {
            let homes = (0..).step_by(WORD as usize);
            for (offset, index) in homes.zip(microsoft::INTEGER_REGISTERS) {
                if offset >= fixed.stack_size {
                    let home = Address::new(Base::Incoming, offset as i32);
                    add(INTEGER_ARGUMENTS[usize::from(index)], home);
                }
            }
            return (unnamed, places);
        }
        for index in fixed.integers_used..system_v::INTEGER_REGISTERS {
            let place = area.plus(8 * i32::from(index));
            add(INTEGER_ARGUMENTS[usize::from(index)], place);
        }
        let vectors = if self.options.avoids_vector_registers {
            0
        } else {
            system_v::VECTOR_REGISTERS
        };
        for index in fixed.vectors_used..vectors {
            add(
                Reg::vector(index),
                area.plus(va_list::INTEGERS_END as i32 + 16 * i32::from(index)),
            );
        }
        (unnamed, places)
    }

    pub(super) fn va_start(&mut self, list: Value) {
        let list = self.address(list, 0);
        let fixed = self.entry.fixed;
        let on_stack = Address::new(Base::Incoming, fixed.stack_size as i32);
        if self.function.signature.is_microsoft {
            let first = self.address_in_reg(on_stack);
            return self.store_reg(Type::Ptr, first, list);
        }
        let offsets = [
            (va_list::INTEGER_OFFSET, 8 * i32::from(fixed.integers_used)),
            (
                va_list::VECTOR_OFFSET,
                va_list::INTEGERS_END as i32 + 16 * i32::from(fixed.vectors_used),
            ),
        ];
        for (member, offset) in offsets {
            self.emit(Inst::Store {
                size: Size::Long,
                dst: list.plus(member),
                src: Source::Immediate(offset),
            });
        }
        let areas = [
            (va_list::OVERFLOW_AREA, on_stack),
            (
                va_list::SAVE_AREA,
                Address::slot(
                    self.entry
                        .save_area
                        .expect("the survey saw this instruction"),
                ),
            ),
        ];
        for (member, area) in areas {
            let area = self.address_in_reg(area);
            self.store_reg(Type::Ptr, area, list.plus(member));
        }
    }

    /// Sets the flags, and gives the condition under which the canary has changed.
    pub(super) fn test_canary(&mut self, slot: SlotId) -> Condition {
        let kept = self.make(|dst| Inst::Mov {
            size: Size::Quad,
            dst,
            src: Address::slot(slot).into(),
        });
        let original = self.original_canary();
        self.alu(AluOp::Sub, Size::Quad, kept, original);
        Condition::NotEqual
    }
}
