//! What options and attributes forbid, as checked and settled once a function is selected.

use quad_ir::{ClearedRegisters, Passing, Type};
use quad_target::{Feature, System};

use super::Selector;
use crate::RelocationModel;
use crate::machine::frame::SlotKind;
use crate::machine::register::Class;
use crate::x64::inst::{Base, Inst};

impl Selector<'_> {
    pub(super) fn obey_restrictions(&mut self) {
        if self.has_absolute_addresses() {
            self.take_absolute_addresses();
        }
        if let Some(problem) = self.broken_restriction() {
            self.loc = self.function.loc;
            self.fail(problem.into());
        }
    }

    /// Whether every symbol has a known address that fits in 32 bits.
    pub(super) fn has_absolute_addresses(&self) -> bool {
        let options = &self.options;
        options.relocation_model == RelocationModel::Static
            && options.target.system == System::Linux
            && !options.code_model.has_far_data()
    }

    /// Only an absolute address tells the linker that a library's function must have the same one everywhere. And a
    /// kernel's first code, which runs at another place than it was linked for, expects addresses as linked.
    fn take_absolute_addresses(&mut self) {
        for located in &mut self.code.insts {
            if let Inst::Lea { src, .. } = &mut located.inst
                && let Base::Global(global) = src.base
            {
                src.base = Base::Absolute(global);
            }
        }
    }

    fn broken_restriction(&self) -> Option<&'static str> {
        let function = self.function;
        let options = self.options;
        let frame = &self.code.frame;
        if options.avoids_x87
            && function
                .all_insts()
                .any(|value| function.ty(value) == Type::F80)
        {
            return Some(
                "this function uses 'long double', which needs the x87 that a flag has turned off",
            );
        }
        if options.avoids_vector_registers
            && self
                .code
                .virtuals
                .iter()
                .any(|it| it.class == Class::Vector)
        {
            return Some(
                "this function uses floating point or vectors, which need the SSE that a flag has turned off",
            );
        }
        if frame.entry.is_naked
            && frame
                .slots
                .as_slice()
                .iter()
                .any(|slot| slot.kind != SlotKind::Unused)
        {
            return Some("a naked function has no frame, so it cannot use variables");
        }
        let clears_vectors = matches!(
            options.cleared_registers,
            ClearedRegisters::Used | ClearedRegisters::All
        );
        if clears_vectors && options.target.features.has(Feature::Avx512f) {
            return Some("clearing the registers of AVX-512 is not supported");
        }
        let mut signatures = function
            .signatures
            .as_slice()
            .iter()
            .chain([&function.signature]);
        if signatures.any(|it| it.is_microsoft && it.result == Passing::Scalar(Type::I128)) {
            return Some("a result of 128 bits is not supported with 'ms_abi'");
        }
        None
    }
}
