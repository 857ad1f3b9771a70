//! The beginnings and ends of the objects on the stack.

use std::mem::offset_of;

use quad_base::{IdVec, Symbol};
use quad_fault::Check;
use quad_ir::{
    Access, BinaryOp, Comparison, Conversion, Function, Op, Slot, SlotId, SourceType, Type, Typed,
    Value,
};
use quad_runtime::interface::{
    self, Entry, GRANULE, LOCAL, READ_ONLY, Storage, TAG_MASK, TAG_STEP, Task, UNKNOWN,
};

use super::memory::Shadow;
use super::{Rewriter, Shared};
use crate::body::Body;
use crate::survey::Survey;
use crate::tables::{Description, Request, VariableRef};

/// A larger slot is filled with its pattern by the runtime.
const LARGEST_INLINE: u32 = 64;
/// An array of this many bytes is blamed if the stack ends in it.
const HUGE: u32 = 256 << 10;

pub struct Locals {
    all: IdVec<SlotId, Local>,
    /// The stack pointer on entry, if the function allocates on the stack.
    first_top: Option<Value>,
    allocates: bool,
}

#[derive(Clone, Copy)]
struct Local {
    /// Without the padding that the checks add.
    size: u32,
    variable: Option<VariableRef>,
    may_hold_pointers: bool,
    /// The first thing that happens to it is that all of it is written.
    is_initialized: bool,
    masks: Option<SlotId>,
    identities: Option<SlotId>,
    /// Holds the identity of its current life.
    identity: Option<SlotId>,
}

fn may_hold_pointers(ty: Typed) -> bool {
    match ty.kind() {
        SourceType::Pointer(_) => true,
        SourceType::Array { element, .. } => may_hold_pointers(ty.at(*element)),
        SourceType::Record { members, .. } => {
            members.len() > 8
                || members
                    .iter()
                    .any(|member| may_hold_pointers(ty.at(member.ty)))
        }
        _ => false,
    }
}

/// The stack may end while such a frame is being made, before any check of the function's own can say why.
fn note_huge_frame(function: &mut Function, shared: &mut Shared) {
    let largest = function
        .slots
        .as_slice()
        .iter()
        .max_by_key(|slot| slot.size);
    let Some(slot) = largest.filter(|slot| slot.size >= HUGE && slot.name != Symbol::EMPTY) else {
        return;
    };
    let session = shared.tables.session;
    let description = Description {
        name: &session.names.text(slot.name),
        loc: slot.loc,
        size: slot.size,
        source_type: slot.source_type,
        storage: Storage::LargestLocal,
    };
    let variable = shared.tables.variable(description, shared.module);
    shared
        .registration
        .huge_frames
        .push((function.global, variable));
    function.inlining = quad_ir::Inlining::Never;
}

impl Locals {
    pub fn new(
        function: &mut Function,
        body: &Body,
        survey: &Survey,
        shared: &mut Shared,
    ) -> Locals {
        let options = shared.options;
        let mut all = IdVec::new();
        for id in function.slots.ids() {
            let slot = function.slots[id];
            let usage = survey.slots.uses[id];
            let is_private = usage.is_used && !usage.is_public;
            let ty = Typed::new(&shared.module.source_types, slot.source_type);
            let holds_pointers = is_private && slot.size >= 8 && ty.is_none_or(may_hold_pointers);
            let mut add = |is_needed: bool, size| {
                is_needed.then(|| function.slots.push(Slot::temporary(size, 8)))
            };
            all.push(Local {
                size: slot.size,
                variable: body.variables.get(id).copied().flatten(),
                may_hold_pointers: holds_pointers,
                is_initialized: false,
                masks: add(is_private && options.tracks_definedness(), slot.size),
                identities: add(holds_pointers && options.tracks_identities(), slot.size),
                identity: add(usage.has_entry, 8),
            });
            if usage.is_public && (options.tracks_definedness() || usage.has_entry) {
                function.slots[id].align = slot.align.max(GRANULE);
                function.slots[id].size = slot.size.next_multiple_of(GRANULE);
            }
        }
        if options.checks.has(Check::StackOverflow) {
            note_huge_frame(function, shared);
        }
        let allocates = function
            .all_insts()
            .any(|value| matches!(function.op(value), Op::Alloca { .. }));
        let mut locals = Locals {
            all,
            first_top: None,
            allocates,
        };
        locals.find_initialized(function);
        for &(_, slot) in &body.parameters {
            locals.all[slot].is_initialized = true;
        }
        locals
    }

    fn find_initialized(&mut self, function: &Function) {
        for &block in &function.layout {
            for pair in function.body_of(block).windows(2) {
                if let (
                    Op::SlotStart(slot),
                    Op::Fill {
                        destination, size, ..
                    }
                    | Op::Copy {
                        destination, size, ..
                    },
                ) = (function.op(pair[0]), function.op(pair[1]))
                {
                    self.all[slot].is_initialized = function.op(destination)
                        == Op::SlotAddress(slot)
                        && size == self.all[slot].size;
                }
            }
        }
    }

    pub fn size(&self, slot: SlotId) -> u32 {
        self.all[slot].size
    }

    pub fn may_hold_pointers(&self, slot: SlotId) -> bool {
        self.all[slot].may_hold_pointers
    }
}

impl Rewriter<'_, '_, '_> {
    pub(super) fn slot_address(&mut self, slot: SlotId) -> Value {
        self.emit.builder.floating(Op::SlotAddress(slot), Type::Ptr)
    }

    pub(super) fn own_shadow(&mut self, slot: SlotId, shadow: Shadow) -> Value {
        let local = &mut self.state.locals.all[slot];
        let own = if shadow == Shadow::Definedness {
            &mut local.masks
        } else {
            &mut local.identities
        };
        // A pointer may be punned into a variable of any type.
        let own = *own.get_or_insert_with(|| {
            self.emit
                .builder
                .function
                .slots
                .push(Slot::temporary(local.size, 8))
        });
        self.slot_address(own)
    }

    pub(super) fn named_variable(&self, slot: SlotId) -> Option<VariableRef> {
        self.state.locals.all[slot]
            .variable
            .filter(|variable| variable.is_named)
    }

    pub(super) fn variable_of_slot(&mut self, slot: SlotId) -> VariableRef {
        let local = &mut self.state.locals.all[slot];
        *local.variable.get_or_insert_with(|| {
            let loc = self.emit.builder.function.slots[slot].loc;
            let description = Description {
                name: "",
                loc,
                size: local.size,
                source_type: None,
                storage: Storage::Local,
            };
            self.emit.shared.tables.variable(description, self.module)
        })
    }

    pub(super) fn identity_of_slot(&mut self, slot: SlotId) -> Value {
        let Some(home) = self.state.locals.all[slot].identity else {
            return self.emit.word(UNKNOWN);
        };
        let home = self.slot_address(home);
        self.emit.builder.load(Type::I64, home, 0, Access::PLAIN)
    }

    /// Starts the slots whose lives are not marked.
    pub(super) fn start_lasting_slots(&mut self) {
        if self.state.locals.allocates && self.options.tracks_identities() {
            self.state.locals.first_top = Some(self.emit.builder.emit(Op::StackSave, Type::Ptr));
        }
        for slot in self.state.locals.all.ids() {
            if !self.survey.slots.uses[slot].is_marked {
                self.start_slot(slot);
            }
        }
    }

    pub(super) fn end_lasting_slots(&mut self) {
        for slot in self.state.locals.all.ids() {
            if !self.survey.slots.uses[slot].is_marked {
                self.end_slot(slot);
            }
        }
        if let Some(top) = self.state.locals.first_top {
            self.release_stack(top);
        }
    }

    pub(super) fn starts_unset(&self, slot: SlotId) -> bool {
        let local = self.state.locals.all[slot];
        self.function().slots[slot].name != Symbol::EMPTY && !local.is_initialized
    }

    pub(super) fn start_slot(&mut self, slot: SlotId) {
        let usage = self.survey.slots.uses[slot];
        let local = self.state.locals.all[slot];
        if !usage.is_used || local.size == 0 {
            return;
        }
        let is_variable = self.starts_unset(slot);
        if is_variable && self.options.tracks_definedness() {
            self.unset_slot(slot);
        }
        for (own, byte) in [
            (local.masks, if is_variable { 0xff } else { 0 }),
            (local.identities, 0),
        ] {
            if let Some(own) = own {
                let destination = self.slot_address(own);
                self.emit.builder.effect(Op::Fill {
                    destination,
                    byte,
                    size: local.size,
                });
            }
        }
        if let Some(home) = local.identity {
            let identity = self.begin_entry(slot);
            let home = self.slot_address(home);
            self.emit.builder.store(identity, home, 0, Access::PLAIN);
        }
    }

    /// Fills a slot with its pattern, and its shadow too if that is public.
    fn unset_slot(&mut self, slot: SlotId) {
        let variable = self.variable_of_slot(slot);
        let address = self.slot_address(slot);
        let size = self.function().slots[slot].size;
        let is_public = self.survey.slots.uses[slot].is_public;
        if size > LARGEST_INLINE {
            let size = self.emit.word(size.into());
            self.emit.perform(
                Request {
                    detail: Some(variable.at),
                    ..Task::Unset.into()
                },
                &[address, size],
            );
            return;
        }
        let shadow =
            is_public.then(|| self.shadow_address(self.cell(address, 0), Shadow::Definedness));
        // In a private slot only pointers need it, since they have no masks.
        if !is_public && !self.state.locals.may_hold_pointers(slot) {
            return;
        }
        let pattern = self.emit.builder.integer(
            if is_public { Type::I64 } else { Type::Ptr },
            interface::pattern(variable.origin) as i64,
        );
        for offset in (0..size as usize / 8).map(|word| 8 * word) {
            self.emit.store(pattern, address, offset);
            if let Some(shadow) = shadow {
                self.emit.store(pattern, shadow, offset);
            }
        }
    }

    /// The low half of a slot's identity, which its address gives.
    fn entry_index(&mut self, slot: SlotId) -> Value {
        let flag = if self.variable_of_slot(slot).is_constant {
            READ_ONLY as u32
        } else {
            0
        };
        let address = self.slot_address(slot);
        let bits = self.emit.bits(address);
        let low = self
            .emit
            .builder
            .convert(Conversion::Truncate, bits, Type::I32);
        let index = self
            .emit
            .builder
            .binary_with(BinaryOp::Or, low, (LOCAL | flag).into());
        self.emit.bits(index)
    }

    fn begin_entry(&mut self, slot: SlotId) -> Value {
        let origin = self.variable_of_slot(slot).origin;
        let index = self.entry_index(slot);
        let entry = self.entry_address(index);
        let builder = &mut *self.emit.builder;
        let old = builder.load(
            Type::I32,
            entry,
            offset_of!(Entry, tag) as i32,
            Access::UNALIGNED,
        );
        let next = builder.binary_with(BinaryOp::Add, old, TAG_STEP.into());
        let tag = builder.binary_with(BinaryOp::And, next, TAG_MASK.into());
        let history = builder.integer(Type::I32, origin.into());
        let wide = builder.convert(Conversion::ZeroExtend, tag, Type::I64);
        let high = builder.binary_with(BinaryOp::Shl, wide, 32);
        let identity = builder.binary(BinaryOp::Or, high, index);

        let address = self.slot_address(slot);
        let biased = self.emit.add_scaled(address, identity, 2);
        let limit = self.emit.word(self.state.locals.size(slot).into());
        self.emit.store(biased, entry, offset_of!(Entry, biased));
        self.emit.store(limit, entry, offset_of!(Entry, limit));
        self.emit.store(tag, entry, offset_of!(Entry, tag));
        self.emit.store(history, entry, offset_of!(Entry, history));
        identity
    }

    pub(super) fn end_slot(&mut self, slot: SlotId) {
        if self.state.locals.all[slot].identity.is_none() {
            return;
        }
        let index = self.entry_index(slot);
        let entry = self.entry_address(index);
        let zero = self.emit.word(0);
        self.emit.store(zero, entry, offset_of!(Entry, limit));
        let ty = Typed::new(
            &self.module.source_types,
            self.function().slots[slot].source_type,
        );
        let is_scalar = ty.is_some_and(|ty| {
            matches!(ty.kind(), SourceType::Base { .. } | SourceType::Pointer(_))
        });
        if self.options.checks.has(Check::MemberBounds) && !is_scalar {
            let history = self.emit.builder.load(
                Type::I32,
                entry,
                offset_of!(Entry, history) as i32,
                Access::UNALIGNED,
            );
            let has_members = self
                .emit
                .builder
                .compare_with(Comparison::SLess, history, 0);
            self.emit.guard(has_members, Task::EndMembers, &[index]);
        }
    }

    /// `alloca`, or an array of variable length.
    pub(super) fn allocate(&mut self, value: Value) {
        let Op::Alloca { size, align } = self.op(value) else {
            unreachable!("it is an alloca");
        };
        self.require_defined(size, "the size of this array");
        if self.emit.checks(Check::StackOverflow) {
            let is_huge =
                self.emit
                    .builder
                    .compare_with(Comparison::UGreaterEqual, size, HUGE.into());
            self.emit.guard(is_huge, Task::Reserve, &[size]);
        }
        if !self.options.tracks_identities() && !self.options.tracks_definedness() {
            return self.emit.builder.keep(value);
        }
        let builder = &mut *self.emit.builder;
        let padded = builder.binary_with(BinaryOp::Add, size, i64::from(GRANULE) - 1);
        let padded = builder.binary_with(BinaryOp::And, padded, -i64::from(GRANULE));
        builder.redefine(
            value,
            Op::Alloca {
                size: padded,
                align: align.max(GRANULE),
            },
        );
        let description = Description {
            name: "",
            loc: builder.loc,
            size: 0,
            source_type: None,
            storage: Storage::StackArray,
        };
        let variable = self.emit.shared.tables.variable(description, self.module);
        let request = Request {
            detail: Some(variable.at),
            ..Task::Allocate.into()
        };
        self.state.companions[value] = Some(self.emit.perform(request, &[value, size]));
    }

    /// Ends what lies below `top`.
    pub(super) fn release_stack(&mut self, top: Value) {
        if self.options.tracks_identities() {
            // Arrays lie above the room for the arguments of calls, and so some way from the stack pointer.
            let size = self.emit.word(0);
            let builder = &mut *self.emit.builder;
            let low = builder.emit(
                Op::Alloca {
                    size,
                    align: GRANULE,
                },
                Type::Ptr,
            );
            let bottom = builder.emit(Op::StackSave, Type::Ptr);
            let extent = builder.emit(
                Op::Distance {
                    left: top,
                    right: bottom,
                },
                Type::I64,
            );
            let high = self.emit.add_scaled(low, extent, 1);
            self.emit.perform(Task::Release, &[low, high]);
        }
    }
}
