//! The `__atomic` and `__sync` builtins, reduced to a few that work on values.
//!
//! Each function gives nothing if the arguments have the wrong types.

use super::assignment::Purpose;
use super::{Checker, Name};
use crate::ast::ExprId;
use crate::builtin::Builtin::{
    self, AtomicCompareExchange, AtomicExchange, AtomicLoad, AtomicStore, AtomicUpdate,
    CompareAndSwap,
};
use crate::types::{Qualifiers, Ty};

/// `__ATOMIC_RELEASE`
const RELEASE: i128 = 3;

impl Checker<'_> {
    /// The forms that take integers and pointers by value.
    pub(super) fn atomic(
        &mut self,
        builtin: Builtin,
        name: Name,
        arguments: &mut [ExprId],
    ) -> Option<ExprId> {
        let types = &self.unit.types;
        let ty = types.pointee(self.ty(arguments[0]))?.bare();
        let is_pointer = types.pointee(ty).is_some();
        (types.is_integer(ty) || is_pointer).then_some(())?;
        let values = match builtin {
            AtomicLoad => 1..1,
            AtomicCompareExchange => 2..3,
            CompareAndSwap { .. } => 1..3,
            _ => 1..2,
        };
        for index in values {
            let argument = arguments[index];
            arguments[index] = match builtin {
                _ if !self.unit.types.is_scalar(self.ty(argument)) => return None,
                // As in gcc, a pointer is updated by bytes.
                AtomicUpdate { .. } if is_pointer => self.convert(argument, Ty::LONG),
                _ if is_pointer => self.convert(argument, ty),
                _ => self.assigned(
                    argument,
                    ty,
                    Purpose::Argument(index + 1, Some(name.symbol)),
                ),
            };
        }
        self.atomic_operation(builtin, name, arguments)
    }

    /// The values among `arguments` already have the object's type.
    fn atomic_operation(
        &mut self,
        builtin: Builtin,
        name: Name,
        arguments: &[ExprId],
    ) -> Option<ExprId> {
        let types = &self.unit.types;
        let object = types
            .pointee(self.ty(arguments[0]))
            .filter(|&ty| types.is_complete(ty) && !types.is_array(ty))?;
        if builtin != AtomicLoad && object.is(Qualifiers::CONST) {
            return None;
        }
        let ty = match builtin {
            AtomicStore => Ty::VOID,
            AtomicCompareExchange => types.pointee(self.ty(arguments[1])).map(|_| Ty::BOOL)?,
            CompareAndSwap { gives_old: false } => Ty::BOOL,
            _ => object.bare(),
        };
        Some(self.builtin(builtin, arguments, ty, name.loc))
    }

    /// The forms that take and give values of any type through pointers.
    pub(super) fn indirect_atomic(
        &mut self,
        builtin: Builtin,
        name: Name,
        arguments: &[ExprId],
    ) -> Option<ExprId> {
        let ty = self.unit.types.pointee(self.ty(arguments[0]))?.bare();
        let mut arguments = arguments.to_vec();
        let mut object_at = |pointer: ExprId| {
            self.unit
                .types
                .pointee(self.ty(pointer))
                .filter(|&own| self.unit.types.size(own) == self.unit.types.size(ty))?;
            let plain = self.unit.types.pointer_to(ty);
            let pointer = self.convert(pointer, plain);
            Some(self.deref(pointer, name.loc))
        };
        let (input, output) = match builtin {
            AtomicLoad => (None, Some(1)),
            AtomicStore => (Some(1), None),
            AtomicExchange => (Some(1), Some(2)),
            _ => (Some(2), None),
        };
        let destination = match output {
            Some(index) => Some(object_at(arguments.remove(index))?),
            None => None,
        };
        if let Some(index) = input {
            let source = object_at(arguments[index])?;
            arguments[index] = self.value(source);
        }
        let operation = self.atomic_operation(builtin, name, &arguments)?;
        Some(destination.map_or(operation, |destination| {
            let assignment = self.assign(destination, operation, name.loc);
            self.convert(assignment, Ty::VOID)
        }))
    }

    pub(super) fn test_and_set(&mut self, name: Name, arguments: &[ExprId]) -> Option<ExprId> {
        let (flag, one) = (
            self.flag_address(arguments[0])?,
            self.integer(1, Ty::UCHAR, name.loc),
        );
        let old = self.builtin(
            AtomicExchange,
            &[flag, one, arguments[1]],
            Ty::UCHAR,
            name.loc,
        );
        Some(self.convert(old, Ty::BOOL))
    }

    /// `__atomic_clear` clears a byte, and `__sync_lock_release` the whole object.
    pub(super) fn atomic_clear(&mut self, name: Name, arguments: &[ExprId]) -> Option<ExprId> {
        let (object, order) = match *arguments {
            [flag, order] => (self.flag_address(flag)?, order),
            _ => (arguments[0], self.integer(RELEASE, Ty::INT, name.loc)),
        };
        let zero = self.integer(0, Ty::INT, name.loc);
        self.atomic(AtomicStore, name, &mut [object, zero, order])
    }

    fn flag_address(&mut self, pointer: ExprId) -> Option<ExprId> {
        self.unit.types.pointee(self.ty(pointer))?;
        let ty = self.unit.types.pointer_to(Ty::UCHAR);
        Some(self.convert(pointer, ty))
    }
}
