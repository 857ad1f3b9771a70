//! A function's entry and exits: its own frame, and what it takes from its caller's and leaves there.

use std::mem::offset_of;

use quad_fault::Check;
use quad_fault::words::Class;
use quad_ir::{
    Access, BinaryOp, Binding, Comparison, Conversion, Function, GlobalRef, Op, Passing, Signature,
    Slot, SlotId, Type, Value, ValueList,
};
use quad_runtime::interface::{self, MOST_COMPANIONS, Task};
use quad_target::Target;

use super::{Rewriter, Shared};
use crate::body::Body;
use crate::callees::Callee;
use crate::inline;
use crate::tables::Request;

pub const SITE: usize = offset_of!(interface::Frame, site);
pub const STAMP: usize = offset_of!(interface::Frame, stamp);
pub const RESULTS: usize = offset_of!(interface::Frame, results);
pub const COMPANIONS: usize = offset_of!(interface::Frame, companions);

pub struct Frame {
    /// The slot that it is in, and how far into that it starts.
    own: Option<(SlotId, i64)>,
    /// Holds the caller's frame, and then the frame that companions are taken from, which differs for an unchecked caller.
    links: SlotId,
    /// The parameters that are the addresses of aggregates.
    trusted: Vec<Value>,
}

/// The class of the result, and then of each value that a call passes.
pub fn classes_of(signature: &Signature, target: Target) -> Vec<Class> {
    let class = |passing: &Passing| passing.class(target);
    let mut classes = vec![class(&signature.result)];
    classes.extend(signature.has_aggregate_result().then_some(Class::Struct));
    classes.extend(signature.params.iter().map(class));
    classes.extend(signature.has_static_chain.then_some(Class::Pointer));
    classes
}

/// How many of the values are fixed, if there may be more.
pub fn fixed_values(signature: &Signature) -> Option<u32> {
    signature
        .fixed_params
        .map(|fixed| fixed + u32::from(signature.has_aggregate_result()))
}

impl Frame {
    pub fn new(function: &mut Function, body: &Body, shared: &mut Shared) -> Frame {
        let keeps_arguments = shared.options.keeps_arguments;
        let is_call = |value: Value| {
            matches!(function.op(value), Op::Call { .. })
                && shared.callees.kind(function.callee(value)) != Callee::Builtin
        };
        let needs_frame = shared.options.needs_runtime()
            && (keeps_arguments || function.all_insts().any(is_call));
        let mut own = None;
        if needs_frame {
            let parameters: Vec<SlotId> = body
                .parameters
                .iter()
                .filter(|_| keeps_arguments)
                .map(|parameter| parameter.1)
                .collect();
            shared
                .tables
                .describe_frame(function, &parameters, shared.module);
            let below = 8 * parameters.len() as u32;
            own = Some((
                function
                    .slots
                    .push(Slot::temporary(below + COMPANIONS as u32, 8)),
                below.into(),
            ));
        }
        let params = function.params_of(function.entry()).iter();
        let classes = classes_of(&function.signature, shared.options.target);
        let trusted = params
            .zip(&classes[1..])
            .filter(|pair| *pair.1 == Class::Struct)
            .map(|pair| *pair.0)
            .collect();
        Frame {
            own,
            links: function.slots.push(Slot::temporary(16, 8)),
            trusted,
        }
    }

    pub fn is_trusted(&self, pointer: Value) -> bool {
        self.trusted.contains(&pointer)
    }
}

impl Rewriter<'_, '_, '_> {
    /// The address of the function's frame, with room for this many companions and values.
    pub(super) fn own_frame(&mut self, words: usize) -> Option<Value> {
        let (slot, start) = self.state.frame.own?;
        let size = &mut self.emit.builder.function.slots[slot].size;
        *size = (*size).max(start as u32 + (COMPANIONS + 8 * words) as u32);
        let address = self.slot_address(slot);
        Some(self.emit.builder.offset_by(address, start))
    }

    fn innermost_home(&mut self) -> Value {
        let registration = &self.emit.shared.registration;
        let (innermost, distance) = (registration.innermost, registration.innermost_distance);
        let own = self.emit.global(innermost, 0);
        if !self.options.is_position_independent {
            return own;
        }
        let home = self.emit.global(distance, 0);
        let distance = self.emit.load_word(home, 0);
        let bits = self.emit.bits(own);
        let sum = self.emit.builder.binary(BinaryOp::Add, bits, distance);
        self.emit
            .builder
            .convert(Conversion::IntegerToPointer, sum, Type::Ptr)
    }

    /// Makes the function's own frame the innermost, as after a jump back into it.
    pub(super) fn claim_innermost(&mut self) {
        if let Some(own) = self.own_frame(0) {
            let home = self.innermost_home();
            self.emit.store(own, home, 0);
        }
    }

    fn link(&mut self, offset: i32) -> Value {
        let links = self.slot_address(self.state.frame.links);
        self.emit
            .builder
            .load(Type::Ptr, links, offset, Access::PLAIN)
    }

    /// The frame that holds the companions of the arguments, and takes those of the results.
    pub(super) fn source_frame(&mut self) -> Value {
        self.link(8)
    }

    pub(super) fn open_frame(&mut self) {
        if !self.options.needs_runtime() {
            return;
        }
        let params = self.function().params_of(self.state.block).to_vec();
        let home = self.innermost_home();
        let caller = self.emit.builder.load(Type::Ptr, home, 0, Access::PLAIN);
        if let Some(own) = self.own_frame(0) {
            self.emit.store(caller, own, 0);
            for (index, &(position, _)) in self
                .body
                .parameters
                .iter()
                .enumerate()
                .filter(|_| self.options.keeps_arguments)
            {
                let value = params[position];
                let value = if self.ty(value).size() <= 8 {
                    value
                } else {
                    self.emit.word(0)
                };
                self.emit
                    .builder
                    .store(value, own, -8 * (index as i32 + 1), Access::UNALIGNED);
            }
            self.claim_innermost();
        }
        let classes = classes_of(&self.function().signature, self.options.target);
        let is_private =
            self.emit.shared.callees.kind(Some(self.function().global)) == Callee::Private;
        let source = if is_private || !self.options.stamps_calls() {
            caller
        } else {
            self.find_source(caller, &params, &classes)
        };
        let links = self.slot_address(self.state.frame.links);
        self.emit.builder.store(caller, links, 0, Access::PLAIN);
        self.emit.builder.store(source, links, 8, Access::PLAIN);
        self.receive_companions(source, &params, &classes[1..]);
    }

    /// The caller's frame if that is stamped for this function, and otherwise the runtime's substitute.
    fn find_source(&mut self, caller: Value, params: &[Value], classes: &[Class]) -> Value {
        let id = self.function().global;
        let fixed = fixed_values(&self.function().signature);
        let (signature, hash) =
            self.emit
                .shared
                .tables
                .signature(classes, fixed, Some(&self.module.globals[id]));
        let binding = if inline::is_final(id, self.module, self.options) {
            Binding::Local
        } else {
            Binding::Preemptible
        };
        let own = self.emit.global(GlobalRef { id, binding }, 0);
        let expected = self.stamp(own, hash);
        let found = self.emit.load_word(caller, STAMP);
        let differs = self
            .emit
            .builder
            .compare(Comparison::NotEqual, found, expected);

        let pointers = params
            .iter()
            .zip(&classes[1..])
            .filter(|pair| *pair.1 == Class::Pointer)
            .map(|pair| *pair.0);
        let arguments: Vec<Value> = std::iter::once(own)
            .chain(pointers)
            .take(interface::MOST_ARGUMENTS)
            .collect();
        let source = self.emit.guard_or(
            differs,
            caller,
            Request {
                detail: Some(signature),
                ..Task::Enter.into()
            },
            &arguments,
        );
        let zero = self.emit.word(0);
        self.emit.store(zero, source, STAMP);
        source
    }

    pub(super) fn stamp(&mut self, callee: Value, hash: u32) -> Value {
        let bits = self.emit.bits(callee);
        self.emit
            .builder
            .binary_with(BinaryOp::Add, bits, hash.into())
    }

    fn receive_companions(&mut self, source: Value, params: &[Value], classes: &[Class]) {
        let signature = self.function().signature.clone();
        let first = usize::from(signature.has_aggregate_result());
        for (index, (&param, &class)) in params.iter().zip(classes).enumerate().skip(first) {
            let is_needed = match class {
                Class::Pointer => self.survey.pointers.is_wanted[param],
                Class::Struct => {
                    self.options.tracks_identities() || self.options.tracks_definedness()
                }
                _ => self.options.tracks_definedness() && self.survey.is_used[param],
            };
            if !is_needed || index >= MOST_COMPANIONS && class != Class::Struct {
                continue;
            }
            let word = if index < MOST_COMPANIONS {
                self.emit.load_word(source, COMPANIONS + 8 * index)
            } else {
                self.emit.word(interface::NO_SHADOWS)
            };
            match signature.params.get(index - first) {
                // Its companion is the address of the caller's object.
                Some(Passing::Aggregate(layout)) => {
                    let original =
                        self.emit
                            .builder
                            .convert(Conversion::IntegerToPointer, word, Type::Ptr);
                    self.copy_shadows(param, original, layout.size);
                }
                _ if class == Class::Pointer => self.state.companions[param] = Some(word),
                _ => self.state.companions[param] = Some(self.mask_from_word(word, self.ty(param))),
            }
        }
    }

    /// Before a return.
    pub(super) fn leave(&mut self, results: ValueList) {
        if !self.options.needs_runtime() {
            return;
        }
        let results = self.function().operands[results].to_vec();
        let signature = self.function().signature.clone();
        let source = self.source_frame();
        let always = self.emit.builder.integer(Type::I32, 1);
        if self.module.globals[self.function().global].name == "main" {
            if let Some(mask) = results
                .first()
                .and_then(|&status| self.mask(status))
                .filter(|_| self.emit.checks(Check::Uninitialized))
            {
                let low_byte = self.emit.builder.binary_with(BinaryOp::And, mask, 0xff);
                self.require_zero(low_byte, "the exit status");
            }
            let caller = self.link(0);
            self.emit.guard(always, Task::EndMain, &[caller]);
        }
        if results.is_empty()
            && signature.result != Passing::Scalar(Type::Void)
            && self.emit.checks(Check::MissingReturn)
        {
            self.emit.guard(always, Task::NoResult, &[source]);
        }
        for (index, &result) in results
            .iter()
            .enumerate()
            .take(interface::MOST_RESULTS)
            .filter(|_| !signature.has_aggregate_result())
        {
            if let Some(companion) = self.companion(result) {
                self.emit.store(companion, source, RESULTS + 8 * index);
            }
        }
        self.end_lasting_slots();
        if self.state.frame.own.is_some() {
            let caller = self.link(0);
            let home = self.innermost_home();
            self.emit.store(caller, home, 0);
        }
    }

    /// What a call passes beside a value, if anything is tracked for its type.
    pub(super) fn companion(&mut self, value: Value) -> Option<Value> {
        match self.ty(value) {
            Type::Ptr if self.options.tracks_identities() => Some(self.identity(value)),
            Type::Ptr => Some(self.emit.word(interface::UNKNOWN)),
            _ => Some(self.mask_as_word(value)),
        }
        .filter(|_| self.options.stamps_calls())
    }
}
