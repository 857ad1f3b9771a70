//! What happens on entering a function: its frame's needs, its arguments, and the canary that
//! guards its return.

use quad_ir::abi::system_v::{self, va_list};
use quad_ir::abi::{Arguments, Location};
use quad_ir::{Contents, Function, Life, Op, Passing, SlotId, Type, Value};

use super::Selector;
use super::call::{BindingList, registers};
use crate::machine::frame::{Frame, FrameSlot, STACK_ALIGN, SlotKind, VectorUse};
use crate::machine::register::{Reg, RegSet};
use crate::machine::survey::{Features, for_each_escaping_slot};
use crate::x64::frame::PAGE;
use crate::x64::inst::{Address, Base, Inst, Source};
use crate::x64::opcode::{AluOp, Condition};
use crate::x64::register::{INTEGER_ARGUMENTS, RDI, STATIC_CHAIN, Size};
use crate::{Level, Options, StackProtector};

/// Where glibc keeps the canary, in the thread's control block.
const CANARY: i32 = 40;
/// The smallest object that `-fstack-protector` counts as a buffer.
const SMALLEST_BUFFER: u32 = 8;
/// Without a frame pointer each page is probed by an instruction of its own, so a larger frame gets
/// one.
const LARGEST_UNROLLED_PROBE: u64 = 8 * PAGE as u64;

pub struct Entry {
    /// The registers and stack that the fixed parameters take.
    fixed: Arguments,
    /// Where a variadic function keeps the registers that its arguments came in.
    save_area: Option<SlotId>,
    canary: Option<SlotId>,
    pub allows_tail_calls: bool,
}

/// Starts the frame. An aggregate that arrives on the stack becomes a slot that is already there.
pub fn prepare(
    function: &mut Function,
    options: &Options,
    is_thorough: bool,
    features: Features,
    frame: &mut Frame,
) -> Entry {
    let kind = if options.level == Level::Unoptimized {
        SlotKind::Local
    } else {
        SlotKind::Unused
    };
    let slots = function.slots.as_slice().iter();
    // After a `longjmp`, programs read what they left in a block that has since ended.
    let may_share = !function.calls_returns_twice && !function.rules.keeps_slots_apart;
    frame.slots.push_all(slots.map(|slot| FrameSlot {
        life: if may_share { slot.life } else { Life::ALWAYS },
        ..FrameSlot::new(slot.size, slot.align, kind)
    }));

    let mut fixed = system_v::arguments(&function.signature);
    let params = function.blocks[function.entry()]
        .params
        .iter()
        .skip(fixed.integers_used.into());
    for (param, passing) in params.zip(&function.signature.params) {
        if let (Location::Stack(offset), Passing::Aggregate(layout)) =
            (fixed.place(passing), passing)
        {
            let slot = FrameSlot {
                offset: offset as i32,
                ..FrameSlot::new(layout.size, 8, SlotKind::Argument)
            };
            function.insts[function.operands[param]].op = Op::SlotAddress(frame.slots.push(slot));
        }
    }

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
    frame.has_alloca = features.has_alloca;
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
        || options.probes_stack && size() > LARGEST_UNROLLED_PROBE;

    let mut escaping = Vec::new();
    if is_thorough || options.stack_protector != StackProtector::None {
        for_each_escaping_slot(function, |slot| escaping.push(slot));
    }
    let is_guarded = needs_canary(function, options.stack_protector, frame, &escaping);
    if is_guarded {
        mark_buffers(function, frame, &escaping);
    }
    let shows_frame = !escaping.is_empty()
        || features.has_alloca
        || features.has_va_start
        || features.needs_frame_pointer;
    let mut entry = Entry {
        fixed,
        save_area: None,
        canary: None,
        allows_tail_calls: is_thorough && !options.avoids_tail_calls && !shows_frame && !is_guarded,
    };
    if features.has_va_start {
        let area = FrameSlot::new(va_list::VECTORS_END, 16, SlotKind::Local);
        entry.save_area = Some(frame.slots.push(area));
    }
    if is_guarded {
        entry.canary = Some(frame.new_slot(8, SlotKind::Canary));
    }
    entry
}

fn vector_use(function: &Function, options: &Options) -> VectorUse {
    let features = options.target.features;
    let mut vectors = VectorUse {
        features,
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

fn needs_canary(
    function: &Function,
    protector: StackProtector,
    frame: &Frame,
    escaping: &[SlotId],
) -> bool {
    let smallest = match protector {
        StackProtector::None => return false,
        StackProtector::Explicit => return function.rules.wants_canary,
        StackProtector::Buffers => SMALLEST_BUFFER,
        StackProtector::Strong => 0,
        StackProtector::All => return true,
    };
    let is_array = |slot: &quad_ir::Slot| slot.contents != Contents::Other && slot.size >= smallest;
    function.rules.wants_canary
        || frame.has_alloca
        || function.slots.as_slice().iter().any(is_array)
        || escaping
            .iter()
            .any(|&slot| frame.slots[slot].size >= smallest)
}

/// Marks the slots that could be overrun, which go next to the canary.
fn mark_buffers(function: &Function, frame: &mut Frame, escaping: &[SlotId]) {
    for &slot in escaping {
        if frame.slots[slot].kind != SlotKind::Argument {
            frame.slots[slot].kind = SlotKind::Buffer(Contents::Other);
        }
    }
    for (id, slot) in function.slots.iter() {
        if slot.contents != Contents::Other {
            frame.slots[id].kind = SlotKind::Buffer(slot.contents);
        }
    }
}

impl Selector<'_> {
    /// The entry block comes last, so a parameter without a register is one that nobody wants.
    pub(super) fn receive_arguments(&mut self) {
        self.loc = self.function.loc;
        let signature = &*self.function.signature;
        let unnamed = self.unnamed_arguments();
        let mut params = self
            .function
            .params_of(self.function.entry())
            .iter()
            .map(|&param| self.survey.facts[param].reg);
        let mut in_registers = BindingList::new();
        let mut on_stack = Vec::new();
        let mut arrive = |reg, physical| in_registers.push(self.code.write_in(reg, physical));

        if signature.has_aggregate_result()
            && let Some(reg) = params.next().flatten()
        {
            arrive(reg, RDI);
        }
        let mut places = system_v::arguments(signature);
        for (passing, reg) in signature.params.iter().zip(&mut params) {
            match (places.place(passing), reg) {
                (_, None) => {}
                (Location::Stack(offset), Some(reg)) => {
                    on_stack.push((passing.value_type(), reg, offset))
                }
                (
                    Location::Registers {
                        pieces,
                        integer,
                        vector,
                    },
                    Some(reg),
                ) => {
                    let physicals =
                        registers(pieces, &INTEGER_ARGUMENTS, integer, vector).flatten();
                    for (index, physical) in (0..).zip(physicals) {
                        arrive(reg.plus(index), physical);
                    }
                }
            }
        }
        if let Some(reg) = params.next().flatten() {
            arrive(reg, STATIC_CHAIN);
        }
        for &(reg, physical, _) in &unnamed {
            arrive(reg, physical);
        }

        self.emit_bind(&in_registers, RegSet::EMPTY);
        for (reg, physical, address) in unnamed {
            let is_integer = INTEGER_ARGUMENTS.contains(&physical);
            let ty = if is_integer { Type::I64 } else { Type::V128 };
            self.store_reg(ty, reg, address);
        }
        for (ty, reg, offset) in on_stack {
            self.load_reg(ty, reg, Address::new(Base::Incoming, offset as i32));
        }
        if let Some(slot) = self.entry.canary {
            let canary = self.make(|dst| Inst::Mov {
                size: Size::Quad,
                dst,
                src: Address::new(Base::Thread, CANARY).into(),
            });
            self.store_reg(Type::I64, canary, Address::slot(slot));
        }
    }

    /// For each register that may hold a variable argument: a new virtual one, itself, and its
    /// place in the save area.
    fn unnamed_arguments(&mut self) -> Vec<(Reg, Reg, Address)> {
        let Some(area) = self.entry.save_area.map(Address::slot) else {
            return Vec::new();
        };
        let fixed = self.entry.fixed;
        let mut unnamed = Vec::new();
        let mut add = |physical: Reg, offset| {
            unnamed.push((
                self.code.new_reg(physical.class()),
                physical,
                area.plus(offset),
            ))
        };
        for index in fixed.integers_used..system_v::INTEGER_REGISTERS {
            add(INTEGER_ARGUMENTS[usize::from(index)], 8 * i32::from(index));
        }
        for index in fixed.vectors_used..system_v::VECTOR_REGISTERS {
            add(
                Reg::vector(index),
                va_list::INTEGERS_END as i32 + 16 * i32::from(index),
            );
        }
        unnamed
    }

    pub(super) fn va_start(&mut self, list: Value) {
        let list = self.address(list, 0);
        let fixed = self.entry.fixed;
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
            (
                va_list::OVERFLOW_AREA,
                Address::new(Base::Incoming, fixed.stack_size as i32),
            ),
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

    /// Returns, unless the canary has changed.
    pub(super) fn guarded_return(&mut self, values: &[Value]) {
        let Some(slot) = self.entry.canary else {
            return self.return_values(values);
        };
        let if_true = self.side_block(|this| {
            this.call_routine("__stack_chk_fail", &[], Type::Void, None);
            this.emit(Inst::Unreachable);
        });
        self.code.blocks[if_true].is_cold = true;
        let if_false = self.side_block(|this| this.return_values(values));
        let kept = self.make(|dst| Inst::Mov {
            size: Size::Quad,
            dst,
            src: Address::slot(slot).into(),
        });
        self.alu(
            AluOp::Sub,
            Size::Quad,
            kept,
            Address::new(Base::Thread, CANARY),
        );
        self.emit(Inst::Branch {
            condition: Condition::NotEqual,
            if_true,
            if_false,
        });
    }
}
