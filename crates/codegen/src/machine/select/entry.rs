//! What happens on entering a function: its frame's needs, its arguments, and the canary that
//! guards its return.

use quad_ir::abi::{Arguments, Location};
use quad_ir::{Contents, Function, Life, Op, Passing, SlotId, Type, Value};

use super::call::{BindingList, registers};
use super::{Select, Selector, Targets};
use crate::machine::frame::{Frame, FrameSlot, SlotKind};
use crate::machine::isa::Basic;
use crate::machine::register::{Class, Reg, RegSet};
use crate::machine::survey::{Features, for_each_escaping_slot};
use crate::{Level, Options, StackProtector};

/// The smallest object that `-fstack-protector` counts as a buffer.
const SMALLEST_BUFFER: u32 = 8;

pub struct Entry {
    /// The registers and stack that the fixed parameters take.
    pub fixed: Arguments,
    /// Where a variadic function keeps the registers that its arguments came in.
    pub save_area: Option<SlotId>,
    pub canary: Option<SlotId>,
    pub allows_tail_calls: bool,
}

/// Starts the frame. An aggregate that arrives on the stack becomes a slot that is already there.
pub fn prepare<P: Select>(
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

    let mut fixed = P::CALLS.convention.arguments(&function.signature);
    let params = function.blocks[function.entry()]
        .params
        .iter()
        .skip(function.signature.has_aggregate_result().into());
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

    frame.has_alloca = features.has_alloca;
    frame.reserved_registers = RegSet::from_bits(Class::General, options.reserved_registers as _);
    P::start_frame(function, options, is_thorough, features, frame);
    // The unwinder finds the table by the frame pointer.
    frame.has_frame_pointer |= function.rules.has_cleanups;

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
        || function.signature.is_microsoft
        || features.needs_frame_pointer;
    let mut entry = Entry {
        fixed,
        save_area: None,
        canary: None,
        allows_tail_calls: is_thorough && !options.avoids_tail_calls && !shows_frame && !is_guarded,
    };
    if features.has_va_start {
        let area = FrameSlot::new(P::CALLS.save_area_size, 16, SlotKind::Local);
        entry.save_area = Some(frame.slots.push(area));
    }
    if is_guarded {
        entry.canary = Some(frame.new_slot(8, SlotKind::Canary));
    }
    entry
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
    let is_array = |slot: &quad_ir::Slot| slot.contents.has_array() && slot.size >= smallest;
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
        if slot.contents.has_array() {
            frame.slots[id].kind = SlotKind::Buffer(slot.contents);
        }
    }
}

impl<P: Select> Selector<'_, P> {
    /// Gives the parameters their values. Each of `unnamed` is a virtual register and the physical
    /// one that it arrives in, and `store` may put them away before anything else is loaded.
    ///
    /// The entry block comes last, so a parameter without a register is one that nobody wants.
    pub fn receive_named(&mut self, unnamed: &[(Reg, Reg)], store: impl FnOnce(&mut Self)) {
        self.loc = self.function.loc;
        let signature = &*self.function.signature;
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
            arrive(reg, P::result_address(signature));
        }
        let mut places = P::CALLS.convention.arguments(signature);
        for (passing, reg) in signature.params.iter().zip(&mut params) {
            let location = places.place(passing);
            let Some(reg) = reg else { continue };
            match location {
                Location::Stack(offset) => on_stack.push((passing.value_type(), reg, offset)),
                Location::Registers {
                    pieces,
                    integer,
                    vector,
                } => {
                    let physicals = registers(pieces, P::CALLS.integer_arguments, integer, vector);
                    for (index, physical) in (0..).zip(physicals.flatten()) {
                        arrive(reg.plus(index), physical);
                    }
                }
            }
        }
        if let Some(reg) = params.next().flatten() {
            arrive(reg, P::CALLS.static_chain);
        }
        for &(reg, physical) in unnamed {
            arrive(reg, physical);
        }

        self.emit_bind(&in_registers, RegSet::EMPTY);
        store(self);
        for (ty, reg, offset) in on_stack {
            P::load_argument(self, ty, reg, offset as i32);
        }
    }

    /// Returns, unless the canary has changed.
    pub(super) fn guarded_return(&mut self, values: &[Value]) {
        let Some(slot) = self.entry.canary else {
            return P::return_values(self, values);
        };
        let if_true = self.side_block(|this| {
            this.call_routine("__stack_chk_fail", &[], Type::Void, None);
            this.emit_basic(Basic::Unreachable);
        });
        self.code.blocks[if_true].is_cold = true;
        let if_false = self.side_block(|this| P::return_values(this, values));
        P::check_canary(self, slot, Targets { if_true, if_false });
    }
}
