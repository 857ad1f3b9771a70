//! Where variables and temporaries live.

use quad_base::limits;
use quad_c_frontend::ast::{ExprId, InitializerId, StmtId};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::{Length, Ty, TypeKind};
use quad_c_frontend::unit::{DeclId, DeclKind};
use quad_ir::{Access, BinaryOp, Contents, Life, Op, Slot, Type, Value};
use rustc_hash::FxHashSet;

use super::Lowering;
use super::place::Place;
use super::scope::ExitAction;
use crate::Purpose;

#[derive(Debug, Clone, Copy)]
pub enum Local {
    /// It gets a slot when it is first used.
    Unplaced,
    At(Value),
    /// A variable-length array, whose address is in this slot.
    Behind(Value),
    /// A parameter or local of an inlined function that only ever has this constant value.
    Known(Value),
}

/// Slots for values that last until the end of a statement.
#[derive(Default)]
pub struct Temporaries {
    /// Each is a size, an alignment and an address.
    in_use: Vec<(u32, u32, Value)>,
    free: Vec<(u32, u32, Value)>,
}

impl Temporaries {
    /// More are not worth searching.
    const MOST_FREE: usize = 64;

    #[inline]
    pub fn mark(&self) -> usize {
        self.in_use.len()
    }
}

impl Lowering<'_, '_> {
    pub(super) fn temporary(&mut self, ty: Ty) -> Value {
        let size = self.object_size(ty);
        let align = self.types.align(ty);
        let free = &mut self.temporaries.free;
        let address = match free
            .iter()
            .rposition(|free| (free.0, free.1) == (size, align))
        {
            Some(position) => free.remove(position).2,
            None if self.context.options.purpose == Purpose::Unoptimized => {
                self.builder.slot(Slot::temporary(size, align))
            }
            None => self.builder.slot(Slot {
                loc: self.builder.loc,
                ..Slot::temporary(size, align)
            }),
        };
        self.temporaries.in_use.push((size, align, address));
        self.start_temporary(address);
        address
    }

    /// Ends the temporaries that were made since `mark`. The optimiser does better if no slot is used again.
    #[inline]
    pub(super) fn release_temporaries(&mut self, mark: usize) {
        while self.temporaries.in_use.len() > mark
            && let Some(temporary) = self.temporaries.in_use.pop()
        {
            self.end_temporary(temporary.2);
            if self.context.options.purpose == Purpose::Unoptimized {
                let free = &mut self.temporaries.free;
                if free.len() == Temporaries::MOST_FREE {
                    free.remove(0);
                }
                free.push(temporary);
            }
        }
    }

    /// A temporary that holds `value`.
    pub(super) fn spill(&mut self, value: Value, ty: Ty) -> Value {
        let address = self.temporary(ty);
        self.store(Place::at(address, ty.bare()), value);
        address
    }

    /// The size of something that is copied, or kept in the frame.
    pub(super) fn object_size(&mut self, ty: Ty) -> u32 {
        let size = self.types.size(ty);
        if size > limits::OBJECT_SIZE {
            self.refuse(
                Ty::VOID,
                format!(
                    "this object is larger than the limit of {} bytes",
                    limits::OBJECT_SIZE
                ),
            );
            return 0;
        }
        size as u32
    }

    /// The size of `ty`, which may be known only at run time.
    pub(super) fn size_of(&mut self, mut ty: Ty) -> Value {
        let (mut factors, mut fixed) = (Vec::new(), 1_u64);
        while let (TypeKind::Array(element, length), true) =
            (self.types.kind(ty), self.types.has_variable_size(ty))
        {
            match length {
                Length::Variable(variable) => factors.push(variable),
                Length::Fixed(length) => fixed = fixed.wrapping_mul(length),
                Length::Unknown => fixed = 0,
            }
            ty = element;
        }
        let fixed = self
            .builder
            .integer(Type::I64, fixed.wrapping_mul(self.types.size(ty)) as i64);
        factors.into_iter().fold(fixed, |size, variable| {
            let address = self.address_of_decl(variable);
            let length = self.builder.load(Type::I64, address, 0, Access::PLAIN);
            self.builder.binary(BinaryOp::Mul, length, size)
        })
    }

    /// The entry for `id`, if it is among the current body's declarations.
    #[inline]
    pub(super) fn local(&mut self, id: DeclId) -> Option<&mut Local> {
        let position = self.frame.body.decls.position(id)?;
        self.frame.locals.get_mut(position)
    }

    pub(super) fn set_local(&mut self, id: DeclId, local: Local) {
        *self
            .local(id)
            .expect("a body's range holds its declarations") = local;
    }

    #[inline]
    pub(super) fn address_of_decl(&mut self, id: DeclId) -> Value {
        if !self.unit.decls[id].is_automatic() {
            return self.address_of_global(id);
        }
        match self.local(id).copied() {
            Some(Local::At(address)) => address,
            Some(Local::Behind(slot)) => self.builder.load(Type::Ptr, slot, 0, Access::PLAIN),
            Some(Local::Known(value)) => self.spill(value, self.unit.decls[id].ty),
            Some(Local::Unplaced) => self.place_local(id),
            None => self.address_of_captured(id),
        }
    }

    fn address_of_global(&mut self, id: DeclId) -> Value {
        let context = &mut *self.context;
        if !self.unit.decls[id].is_variable() && !context.globals.is_wanted(id) {
            self.references
                .push((self.builder.open_block(), id, self.builder.loc));
        }
        self.builder.global_address(context.globals.reference(
            id,
            self.unit,
            &context.session.names,
        ))
    }

    fn place_local(&mut self, id: DeclId) -> Value {
        let decl = &self.unit.decls[id];
        let (size, mut align) = (self.object_size(decl.ty), self.unit.align_of(id));
        // The ABI promises this for an array of sixteen bytes or more.
        if size >= 16 && self.types.is_array(decl.ty) {
            align = align.max(16);
        }
        let source_type = self
            .context
            .options
            .describes_types
            .then(|| self.context.globals.source_types.of(decl.ty, self.types));
        let variable = self.recorded(id);
        let address = self.builder.slot(Slot {
            size,
            align,
            name: decl.name,
            loc: decl.loc,
            source_type,
            variable,
            contents: self.contents(decl.ty),
            life: Life::ALWAYS,
        });
        self.set_local(id, Local::At(address));
        address
    }

    /// What the stack protector needs to know about an object.
    #[inline]
    fn contents(&self, ty: Ty) -> Contents {
        let mut contents = Contents::Other;
        if !self.context.options.protects_stack || self.scalar(ty).is_some() {
            return contents;
        }
        let mut seen = FxHashSet::default();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if let TypeKind::Array(element, _) = self.types.kind(ty) {
                if self.types.size(element) == 1 {
                    return Contents::Bytes;
                }
                contents = Contents::Array;
                pending.push(element);
            } else if let Some(record) = self.types.record(ty)
                && seen.insert(ty)
            {
                pending.extend(
                    self.types.members[record.members]
                        .iter()
                        .map(|member| member.ty),
                );
            }
        }
        contents
    }

    /// The address of a variable or compound literal that belongs to the innermost block.
    #[inline]
    pub(super) fn address_in_block(&mut self, id: DeclId) -> Value {
        // One that a nested function captures has been placed for the whole function.
        let is_new = matches!(self.local(id), Some(Local::Unplaced));
        let address = self.address_of_decl(id);
        if is_new {
            self.live_in_block(address);
        }
        address
    }

    /// Makes `argument`, which was `passed` as that type, the value of a parameter of the function itself.
    pub(super) fn receive(&mut self, param: DeclId, argument: Value, passed: Ty) {
        let decl = &self.unit.decls[param];
        // The caller's copy of an aggregate is the callee's to keep.
        if self.scalar(passed).is_none() && self.unit.align_of(param) <= 8 && !self.is_checked() {
            self.record_aggregate(param, argument);
            return self.set_local(param, Local::At(argument));
        }
        let (value, address) = (
            self.convert(argument, passed, decl.ty),
            self.place_local(param),
        );
        self.initialize_place(Place::at(address, decl.ty), value);
    }

    pub(super) fn declare(
        &mut self,
        id: DeclId,
        initializer: Option<InitializerId>,
        cleanup: Option<ExprId>,
        stmt: StmtId,
    ) {
        let decl = &self.unit.decls[id];
        self.record_variable(id);
        if let DeclKind::Static { .. } = decl.kind {
            if decl.attributes.has(Attribute::Used) || decl.attributes.has(Attribute::Retain) {
                self.address_of_global(id);
            }
            return;
        }
        if self.types.has_variable_size(decl.ty) {
            self.allocate(id, initializer.is_some(), stmt);
        } else if !self.bind_constant(id, initializer) {
            let address = self.address_in_block(id);
            self.begin_lifetime(address, stmt);
            if let Some(initializer) = initializer {
                self.initialize(address, id, initializer);
            }
        }
        if let Some(call) = cleanup {
            if self.context.options.has_exceptions {
                self.refuse(
                    Ty::VOID,
                    "the attribute 'cleanup' is not supported together with '-fexceptions'",
                );
            }
            self.at_exit(stmt, ExitAction::Cleanup(call));
        }
    }

    /// Makes room for a variable-length array, until its scope is left.
    fn allocate(&mut self, id: DeclId, is_zeroed: bool, stmt: StmtId) {
        let decl = &self.unit.decls[id];
        let pointer_slot = Slot {
            loc: decl.loc,
            ..Slot::temporary(8, 8)
        };
        let saved = self.builder.slot(pointer_slot);
        let slot = self.builder.slot(Slot {
            variable: self.recorded(id),
            ..pointer_slot
        });
        let top = self.builder.emit(Op::StackSave, Type::Ptr);
        self.builder.store(top, saved, 0, Access::PLAIN);
        self.at_exit(stmt, ExitAction::RestoreStack(saved));
        self.saved_stacks.push(saved);

        let size = self.size_of(decl.ty);
        let address = self.builder.emit(
            Op::Alloca {
                size,
                align: self.unit.align_of(id).max(16),
            },
            Type::Ptr,
        );
        self.builder.store(address, slot, 0, Access::PLAIN);
        self.set_local(id, Local::Behind(slot));
        if is_zeroed {
            let zero = self.builder.integer(Type::I32, 0);
            self.call_library("memset", &[address, zero, size], Type::Ptr);
        }
        if decl.usage.is_captured {
            self.publish(id, address);
        }
        self.save_contexts();
    }
}
