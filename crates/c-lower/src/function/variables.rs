//! Where the variables of one body live, and the sizes that depend on them.

use quad_c_frontend::FunctionBody;
use quad_c_frontend::types::{Length, Qualifiers, Ty, TypeKind, Types};
use quad_c_frontend::unit::DeclId;
use quad_fault::Check;
use quad_ir::debug::VariableId;
use quad_ir::{Access, BinaryOp, Contents, Life, Op, Slot, Type, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::nested::Environment;
use crate::debug::variable_id;
use crate::emit::{Emitter, Lvalue, checks, pointer};

#[derive(Debug, Clone, Copy)]
pub enum Local {
    /// It gets a slot when it is first used.
    Unallocated,
    At(Value),
    /// A variable-length array, or a variable that a region shares, whose address is in this slot.
    Behind(Value),
    /// A parameter or local of an inlined function that only ever has this value.
    Known(Value),
}

pub struct Variables<'a> {
    body: &'a FunctionBody,
    /// By position among the body's declarations.
    locals: Vec<Local>,
    /// Those that an OpenMP region has from its closure.
    captured: FxHashMap<DeclId, Local>,
    /// Leads to the variables of the functions around a nested one.
    pub environment: Environment<'a>,
    /// Whether a debugger is to see these.
    is_recorded: bool,
}

impl<'a> Variables<'a> {
    pub fn new(body: &'a FunctionBody, environment: Environment<'a>, is_recorded: bool) -> Self {
        Variables {
            body,
            locals: vec![Local::Unallocated; body.decls.len()],
            captured: FxHashMap::default(),
            environment,
            is_recorded,
        }
    }

    /// The entry for `id`, unless it belongs to a function around this one.
    #[inline]
    pub fn get(&self, id: DeclId) -> Option<Local> {
        match self.body.decls.position(id) {
            Some(position) => self.locals.get(position).copied(),
            None => self.captured.get(&id).copied(),
        }
    }

    #[inline]
    pub fn known_value(&self, id: DeclId) -> Option<Value> {
        match self.get(id)? {
            Local::Known(value) => Some(value),
            _ => None,
        }
    }

    pub fn set(&mut self, id: DeclId, local: Local) {
        match self.body.decls.position(id) {
            Some(position) => self.locals[position] = local,
            None => _ = self.captured.insert(id, local),
        }
    }

    /// The address of any variable or function.
    #[inline]
    pub fn address(&mut self, out: &mut Emitter, id: DeclId) -> Value {
        let decl = &out.unit.decls[id];
        if !decl.is_automatic() {
            return out.address_of_global(id);
        }
        match self.get(id) {
            Some(Local::At(address)) => address,
            Some(Local::Behind(slot)) => out.builder.load(Type::Ptr, slot, 0, Access::PLAIN),
            Some(Local::Known(value)) => out.spill(value, decl.ty),
            Some(Local::Unallocated) => self.allocate(out, id),
            None => self.environment.address_of_captured(out, id),
        }
    }

    /// The address of a variable or compound literal that belongs to the innermost block.
    #[inline]
    pub fn address_in_block(&mut self, out: &mut Emitter, id: DeclId) -> Value {
        // One that a nested function captures already has a slot for the whole function.
        let is_new = matches!(self.get(id), Some(Local::Unallocated));
        let address = self.address(out, id);
        if is_new {
            out.lifetimes.add_to_block(&out.builder.function, address);
        }
        address
    }

    /// Gives a variable its first value.
    pub fn initialize(&mut self, out: &mut Emitter, id: DeclId, value: Value) {
        let address = self.address(out, id);
        Lvalue::at(address, out.unit.decls[id].ty).initialize(out, value);
    }

    /// What marks the slot of `id` for a debugger.
    #[inline]
    fn recorded(&self, id: DeclId) -> Option<VariableId> {
        self.is_recorded.then(|| variable_id(id))
    }

    /// Gives a variable of fixed size its slot.
    pub fn allocate(&mut self, out: &mut Emitter, id: DeclId) -> Value {
        let decl = &out.unit.decls[id];
        if decl.ty.is(Qualifiers::SEGMENTS) {
            out.session
                .error(decl.loc, "an automatic variable cannot be in a segment");
        }
        let size = out.object_size(decl.ty);
        let mut align = out.unit.align_of(id);
        if !out.options.has_loose_stack {
            align = align.max(out.types.variable_align(decl.ty));
        }
        let mut source_type = None;
        if out.options.describes_types {
            source_type = Some(out.globals.source_types.of(decl.ty, out.types));
        }
        let contents = if out.options.protects_stack && out.scalar(decl.ty).is_none() {
            contents(out.types, decl.ty)
        } else {
            Contents::Other
        };
        let address = out.builder.slot(Slot {
            size,
            align,
            name: decl.name,
            loc: decl.loc,
            source_type,
            variable: self.recorded(id),
            contents,
            life: Life::ALWAYS,
        });
        self.set(id, Local::At(address));
        address
    }

    /// Makes room for a variable-length array. Gives the slot that holds the stack pointer from before.
    pub fn allocate_on_stack(
        &mut self,
        out: &mut Emitter,
        id: DeclId,
        filler: Option<u8>,
    ) -> Value {
        let decl = &out.unit.decls[id];
        let saved = out.builder.slot(pointer_slot(decl.loc));
        let top = out.builder.emit(Op::StackSave, Type::Ptr);
        out.builder.store(top, saved, 0, Access::PLAIN);

        if out.options.checks.has(Check::ArrayLength) {
            self.check_lengths(out, decl.ty);
        }
        let size = self.size_of(out, decl.ty);
        let align = out.unit.align_of(id).max(out.options.target.stack_align());
        let address = out.builder.emit(Op::Alloca { size, align }, Type::Ptr);
        self.place_at(out, id, address);
        if let Some(byte) = filler {
            let byte = out.builder.integer(Type::I32, byte.into());
            out.call_library("memset", &[address, byte, size], Type::Ptr);
        }
        if decl.usage.is_captured {
            self.environment.publish(out, id, address);
        }
        saved
    }

    /// Says where a variable is that has no slot of its own.
    pub fn place_at(&mut self, out: &mut Emitter, id: DeclId, address: Value) {
        let slot = out.builder.slot(Slot {
            variable: self.recorded(id),
            ..pointer_slot(out.unit.decls[id].loc)
        });
        out.builder.store(address, slot, 0, Access::PLAIN);
        self.set(id, Local::Behind(slot));
    }

    fn check_lengths(&mut self, out: &mut Emitter, mut ty: Ty) {
        while let TypeKind::Array(element, length) = out.types.kind(ty) {
            if let Length::Variable(variable) = length {
                let address = self.address(out, variable);
                let length = out.builder.load(out.size_type(), address, 0, Access::PLAIN);
                checks::require_length(out, length);
            }
            ty = element;
        }
    }

    /// Tells the nested functions where their variables are, apart from arrays that have no room yet.
    pub fn publish_captured(&mut self, out: &mut Emitter) {
        for &variable in &self.body.captured {
            if !out.types.has_variable_size(out.unit.decls[variable].ty)
                || self.captured.contains_key(&variable)
            {
                let address = self.address(out, variable);
                self.environment.publish(out, variable, address);
            }
        }
    }

    /// The size of `ty`. That of `int[n][3][m]` is `12 * n * m`, with the lengths from when it was declared.
    pub fn size_of(&mut self, out: &mut Emitter, mut ty: Ty) -> Value {
        let mut lengths = Vec::new();
        let mut fixed = 1_u64;
        while let TypeKind::Array(element, length) = out.types.kind(ty)
            && out.types.has_variable_size(ty)
        {
            match length {
                Length::Variable(variable) => lengths.push(variable),
                Length::Fixed(length) => fixed = fixed.wrapping_mul(length),
                Length::Unknown => fixed = 0,
            }
            ty = element;
        }
        match out.types.record(ty).and_then(|record| record.variable_size) {
            Some(variable) => lengths.push(variable),
            None => fixed = fixed.wrapping_mul(out.types.size(ty)),
        }
        let mut size = out.size(fixed as i64);
        for variable in lengths {
            let address = self.address(out, variable);
            let length = out.builder.load(out.size_type(), address, 0, Access::PLAIN);
            size = out.builder.binary(BinaryOp::Mul, length, size);
        }
        size
    }

    /// `base + index` or `base - index`, counting objects of type `element`.
    pub fn step_pointer(
        &mut self,
        out: &mut Emitter,
        base: Value,
        mut index: Value,
        element: Ty,
        is_subtraction: bool,
    ) -> Value {
        let mut scale = out.types.size(element) as i64;
        if out.types.has_variable_size(element) || scale > i32::MAX.into() {
            let size = self.size_of(out, element);
            index = out.builder.binary(BinaryOp::Mul, index, size);
            scale = 1;
        }
        if is_subtraction {
            index = out.builder.unary(UnaryOp::Neg, index);
        }
        pointer::offset(out, base, index, scale)
    }

    /// The element that is `index` after `first`.
    #[inline]
    pub fn element(&mut self, out: &mut Emitter, first: Lvalue, index: Value) -> Lvalue {
        if let Some(index) = out.known(index)
            && !out.types.has_variable_size(first.ty)
        {
            let bytes = index.wrapping_mul(out.types.size(first.ty) as i64);
            return first.part(out, bytes, first.ty);
        }
        let base = self.step_pointer(out, first.base, index, first.ty, false);
        Lvalue { base, ..first }
    }
}

fn pointer_slot(loc: quad_base::Loc) -> Slot {
    Slot {
        loc,
        ..Slot::temporary(Type::Ptr.size(), Type::Ptr.size())
    }
}

/// What the stack protector needs to know about an object.
fn contents(types: &Types, ty: Ty) -> Contents {
    let mut contents = Contents::Other;
    let mut seen = FxHashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        if let TypeKind::Array(element, _) = types.kind(ty) {
            if types.size(element) == 1 {
                return Contents::Bytes;
            }
            contents = Contents::Array;
            pending.push(element);
        } else if let Some(record) = types.record(ty)
            && seen.insert(ty)
        {
            pending.extend(types.members[record.members].iter().map(|member| member.ty));
        }
    }
    contents
}
