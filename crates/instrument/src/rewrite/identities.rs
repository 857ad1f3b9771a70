//! The identities of pointers, as values.

use quad_base::Symbol;
use quad_fault::Check;
use quad_ir::{BinaryOp, Comparison, Conversion, Definition, GlobalId, GlobalRef, Op, Type, Value};
use quad_runtime::interface::{MEMBERS, MEMBERS_EXTENT, Task, UNKNOWN, WEAK};

use super::{Facts, Rewriter};
use crate::survey::integers;
use crate::tables::Request;

#[derive(Default)]
pub struct Identities {
    /// Those of members and globals, which are made where they are first needed; and those that a guess has replaced.
    made: Facts<Value, Value>,
}

impl Rewriter<'_, '_, '_> {
    /// The identity that `pointer` takes with it.
    pub(super) fn identity(&mut self, pointer: Value) -> Value {
        let root = self.survey.pointers.root(pointer);
        let block = self.state.block;
        if let Some(identity) = self
            .state
            .identities
            .made
            .get(root, block, &self.survey.dominators)
        {
            return identity;
        }
        let identity = match self.op(root) {
            Op::SlotAddress(slot) => return self.identity_of_slot(slot),
            // An unset pointer must fail its check, and so must one near null.
            Op::Undefined | Op::Const(..0x1_0000) => return self.emit.word(0),
            Op::GlobalAddress { global, .. } => self.identity_of_global(global),
            Op::Bound {
                address,
                size,
                name,
                padding,
            } => {
                let whole = quad_base::limits::with_stack(|| self.identity(address));
                // A row confines only its own subscripts.
                if name == Symbol::EMPTY
                    || !self.emit.checks(Check::MemberBounds)
                    || self.function().integer(whole).is_some()
                {
                    return whole;
                }
                let detail = Some(self.emit.shared.tables.member(name, padding));
                self.emit.perform(
                    Request {
                        b: size,
                        detail,
                        ..Task::Narrow.into()
                    },
                    &[whole, address],
                )
            }
            _ => {
                return self
                    .state
                    .companions
                    .get(root)
                    .copied()
                    .flatten()
                    .unwrap_or_else(|| self.emit.word(UNKNOWN));
            }
        };
        self.state.identities.made.add(root, block, identity);
        identity
    }

    pub(super) fn replace_identity(&mut self, root: Value, identity: Value) {
        self.state
            .identities
            .made
            .add(root, self.state.block, identity);
    }

    fn has_identity(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        // The linker's own symbols, such as `_end`, mark places and are no objects.
        let is_from_linker = global.definition == Definition::Imported
            && global.name.starts_with('_')
            && self.declared_size(id).is_none();
        let is_data = match global.definition {
            Definition::Imported | Definition::Alias(_) => {
                let ty = quad_ir::Typed::new(&self.module.source_types, global.source_type);
                ty.is_some_and(|ty| !matches!(ty.kind(), quad_ir::SourceType::Function { .. }))
            }
            _ => {
                crate::registration::bounded_data(global).is_some()
                    || global.linkage == quad_ir::Linkage::Weak
            }
        };
        is_data && !is_from_linker
    }

    fn identity_of_thread_local(&mut self, global: GlobalRef) -> Value {
        let shared = &mut *self.emit.shared;
        let is_own = crate::inline::is_final(global.id, self.module, self.options);
        let Some(variable) = shared
            .registration
            .variable(global.id, self.module, shared.tables)
            .filter(|_| is_own)
        else {
            return self.emit.word(UNKNOWN);
        };
        let address = self.emit.global(global, 0);
        self.emit.perform(
            Request {
                detail: Some(variable.at),
                ..Task::IdentifyThreadLocal.into()
            },
            &[address],
        )
    }

    fn identity_of_global(&mut self, global: GlobalRef) -> Value {
        if self.module.globals[global.id].is_thread_local {
            return self.identity_of_thread_local(global);
        }
        if !self.has_identity(global.id) {
            return self.emit.word(UNKNOWN);
        }
        let registration = &mut self.emit.shared.registration;
        let (cells, offset) = (registration.cells, registration.cell(global.id));
        let cell = self.emit.global(cells, offset);
        let known = self.emit.load_word(cell, 0);
        let is_missing = self.emit.builder.compare_with(Comparison::Equal, known, 0);
        let address = self.emit.global(global, 0);
        self.emit
            .guard_or(is_missing, known, Task::IdentifyGlobal, &[address, cell])
    }

    /// The identity of the result of a pure operation, if it is a root and is wanted.
    pub(super) fn derive_identity(&mut self, value: Value) -> Option<Value> {
        if let Op::Offset { index, .. } = self.op(value) {
            self.require_defined(index, "this index");
        }
        if let Op::Select { condition, .. } = self.op(value) {
            self.require_condition(condition);
        }
        if !self.survey.pointers.is_wanted[value] {
            return None;
        }
        match self.op(value) {
            Op::Select {
                condition,
                if_true,
                if_false,
            } => {
                let [if_true, if_false] = [if_true, if_false].map(|pointer| self.identity(pointer));
                Some(self.emit.builder.select(condition, if_true, if_false))
            }
            _ if let Some(origin) = integers::origin(self.function(), value) => {
                let identity = self.whole_identity(origin.pointer);
                let flag = if origin.is_changed { WEAK } else { 0 };
                Some(
                    self.emit
                        .builder
                        .binary_with(BinaryOp::Or, identity, flag as i64),
                )
            }
            Op::Convert {
                op: Conversion::IntegerToPointer,
                ..
            } => Some(self.emit.perform(Task::IdentifyInteger, &[value])),
            Op::Unbound(address) => Some(self.whole_identity(address)),
            _ => None,
        }
    }

    /// The identity of the whole object, even if `pointer` came from an array member.
    fn whole_identity(&mut self, pointer: Value) -> Value {
        let root = self.survey.pointers.object_root(self.function(), pointer);
        let identity = self.identity(root);
        let is_whole = matches!(
            self.op(root),
            Op::SlotAddress(_) | Op::GlobalAddress { .. } | Op::Unbound(_) | Op::Alloca { .. }
        );
        if is_whole || !self.options.checks.has(Check::MemberBounds) {
            return identity;
        }
        let builder = &mut *self.emit.builder;
        let index = builder.convert(Conversion::Truncate, identity, Type::I32);
        let distance = builder.binary_with(BinaryOp::Sub, index, MEMBERS.into());
        let is_member = builder.compare_with(Comparison::ULess, distance, MEMBERS_EXTENT.into());
        self.emit
            .guard_or(is_member, identity, Task::Widen, &[identity])
    }

    /// Two pointers are ordered or subtracted.
    pub(super) fn check_same_object(&mut self, check: Check, left: Value, right: Value) {
        let roots =
            [left, right].map(|pointer| self.survey.pointers.object_root(self.function(), pointer));
        if !self.emit.checks(check) || roots[0] == roots[1] {
            return;
        }
        let [first, second] = roots.map(|root| self.identity(root));
        if self.function().integer(first).is_some() || self.function().integer(second).is_some() {
            return;
        }
        let differ = self
            .emit
            .builder
            .compare(Comparison::NotEqual, first, second);
        let request = Request {
            a: (check == Check::PointerDifference).into(),
            ..Task::Apart.into()
        };
        self.emit
            .guard(differ, request, &[left, first, right, second]);
    }
}
