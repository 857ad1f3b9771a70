//! Writes the instructions for an operation on values of C's types. Nothing here walks the tree.
//!
//! Each module is one kind of operation. Its functions take the [`Emitter`], which is called `out` everywhere.

pub mod arithmetic;
pub mod atomic;
pub mod bit_field;
pub mod checks;
pub mod complex;
pub mod conversion;
mod decimal;
mod deferred;
mod join;
mod lifetimes;
mod lvalue;
pub mod pointer;
mod segment;
mod temporaries;
pub mod unusual;
pub mod vector;
mod whole;

use std::sync::Arc;

use quad_base::{Diagnostic, Session, limits};
use quad_c_frontend::Unit;
use quad_c_frontend::ast::{Expr, ExprId};
use quad_c_frontend::types::{Ty, Types};
use quad_c_frontend::unit::DeclId;
use quad_ir::{Binding, Builder, Function, GlobalId, GlobalRef, Op, Signature, Slot, Type, Value};

use self::deferred::Deferred;
pub use self::join::Join;
use self::lifetimes::Lifetimes;
pub use self::lvalue::{Lvalue, Storage};
use self::temporaries::{Temporaries, Temporary};
use crate::globals::Globals;
use crate::shape::{self, Shapes};
use crate::{Options, Purpose};

/// A value together with its type in C.
#[derive(Debug, Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub ty: Ty,
}

/// One function's IR as it is being written, and what writing it needs from the file.
pub struct Emitter<'a> {
    pub builder: Builder,
    pub unit: &'a Unit,
    pub types: &'a Types,
    /// Those of the code that is being written, which may be an inlined function's.
    pub options: Options,
    /// The size of the longest vector that is a value of the IR. A longer one is handled by its address.
    pub vector_size: u32,
    pub session: &'a mut Session,
    pub globals: &'a mut Globals,
    pub shapes: &'a mut Shapes,
    pub temporaries: Temporaries,
    pub lifetimes: Lifetimes,
    pub deferred: Deferred,
}

impl<'a> Emitter<'a> {
    pub fn new(
        function: Function,
        options: Options,
        unit: &'a Unit,
        session: &'a mut Session,
        globals: &'a mut Globals,
        shapes: &'a mut Shapes,
    ) -> Emitter<'a> {
        Emitter {
            builder: Builder::new(function),
            unit,
            types: &unit.types,
            options,
            vector_size: options.target.features.vector_size(),
            session,
            globals,
            shapes,
            temporaries: Temporaries::new(options.purpose),
            lifetimes: Lifetimes::new(options),
            deferred: Deferred::default(),
        }
    }

    pub fn finish(self) -> Function {
        let function = self.builder.finish();
        self.deferred
            .settle(&function, self.unit, self.globals, self.session);
        function
    }

    #[inline]
    pub fn node(&self, expr: ExprId) -> &'a Expr {
        &self.unit.ast.exprs[expr]
    }

    /// The type of the IR that holds a `ty`, unless it is handled by its address.
    #[inline]
    pub fn scalar(&self, ty: Ty) -> Option<Type> {
        shape::scalar(self.types, ty)
            .or_else(|| shape::wide_vector(self.types, ty, self.vector_size))
    }

    /// The type of the value that stands for a `ty`.
    #[inline]
    pub fn value_type(&self, ty: Ty) -> Type {
        self.scalar(ty).unwrap_or(Type::Ptr)
    }

    /// The type of the IR for sizes, and for the distances between addresses.
    pub fn size_type(&self) -> Type {
        self.value_type(self.types.size_t())
    }

    /// A constant of the type `size_t`.
    pub fn size(&mut self, bytes: i64) -> Value {
        self.builder.integer(self.size_type(), bytes)
    }

    pub fn pointee(&self, pointer: Ty) -> Ty {
        self.types
            .pointee(pointer)
            .expect("the checker has found a pointer")
    }

    /// The number that `value` is, if it is an integer constant.
    #[inline]
    pub fn known(&self, value: Value) -> Option<i64> {
        self.builder.function.integer(value)
    }

    pub fn is_checked(&self) -> bool {
        self.options.purpose == Purpose::Checked || self.options.is_instrumented
    }

    pub fn is_optimized(&self) -> bool {
        self.options.purpose == Purpose::Optimized
    }

    /// What can make far more instructions than it has text asks this first, and gives up.
    pub fn is_too_large(&self) -> bool {
        self.builder.function.insts.len() > limits::FUNCTION_SIZE
    }

    /// Stands for the value of a `void` expression.
    pub fn nothing(&mut self) -> Value {
        self.builder.floating(Op::Undefined, Type::I32)
    }

    /// Reports what cannot be lowered, and gives something to stand for its value.
    #[cold]
    pub fn refuse(&mut self, ty: Ty, message: impl Into<String>) -> Value {
        let mut error = Diagnostic::error(self.builder.loc, message);
        if let Some((callee, call)) = self.deferred.inlined_call {
            let name = self.session.names.text(self.unit.decls[callee].name);
            error = error.with_note(call, format!("in this call of '{name}'"));
        }
        self.deferred.add_error(self.builder.open_block(), error);
        if self.types.is_void(ty) {
            return self.nothing();
        }
        self.builder.floating(Op::Undefined, self.value_type(ty))
    }

    /// The size of something that is copied, or kept in the frame.
    pub fn object_size(&mut self, ty: Ty) -> u32 {
        let size = self.types.size(ty);
        let limit = limits::OBJECT_SIZE;
        if size == 0 && self.types.has_variable_size(ty) {
            let message =
                "passing or returning a struct or union of variable size is not supported";
            self.refuse(Ty::VOID, message);
        }
        if size > limit {
            self.refuse(
                Ty::VOID,
                format!("this object is larger than the limit of {limit} bytes"),
            );
            return 0;
        }
        size as u32
    }

    /// The address of room for a `ty`, which lasts until the end of the statement.
    pub fn temporary(&mut self, ty: Ty) -> Value {
        let size = self.object_size(ty);
        let align = self.types.align(ty);
        let address = match self.temporaries.reuse(size, align) {
            Some(address) => address,
            None => {
                let mut slot = Slot::temporary(size, align);
                if self.options.purpose != Purpose::Unoptimized {
                    slot.loc = self.builder.loc;
                }
                self.builder.slot(slot)
            }
        };
        self.temporaries.take(Temporary {
            size,
            align,
            address,
        });
        self.lifetimes
            .start_temporary(&mut self.builder.function, address);
        address
    }

    /// Ends the temporaries that were made since `mark`.
    #[inline]
    pub fn release_temporaries(&mut self, mark: usize) {
        while let Some(address) = self.temporaries.release_one(mark) {
            self.lifetimes
                .end_temporary(&mut self.builder.function, address);
        }
    }

    /// A temporary that holds `value`.
    pub fn spill(&mut self, value: Value, ty: Ty) -> Value {
        let address = self.temporary(ty);
        Lvalue::at(address, ty.bare()).store(self, value);
        address
    }

    pub fn copy(&mut self, destination: Value, source: Value, ty: Ty) {
        let size = self.object_size(ty);
        if size > 0 {
            let is_volatile = ty.is(quad_c_frontend::types::Qualifiers::VOLATILE);
            self.builder.effect(Op::Copy {
                destination,
                source,
                size,
                is_volatile,
            });
        }
    }

    pub fn zero(&mut self, destination: Value, size: u64) {
        if size > 0 {
            self.builder.effect(Op::Fill {
                destination,
                byte: 0,
                size: size as u32,
            });
        }
    }

    /// The number of the register that `id` is, if it is a `register` variable at file scope.
    #[inline]
    pub fn global_register(&self, id: DeclId) -> Option<u8> {
        if self.unit.global_registers == 0 {
            return None;
        }
        self.unit.decls[id].attributes.global_register()
    }

    /// The address of a function, or of a variable with static storage.
    pub fn address_of_global(&mut self, id: DeclId) -> Value {
        if !self.unit.decls[id].is_variable() && !self.globals.is_wanted(id) {
            self.deferred
                .add_use(self.builder.open_block(), id, self.builder.loc);
        }
        let global = self.globals.reference(id, self.unit, &self.session.names);
        self.builder.global_address(global)
    }

    /// The address of something that the compiler has made, such as a string.
    pub fn address_of_private(&mut self, id: GlobalId) -> Value {
        self.builder.global_address(GlobalRef {
            id,
            binding: Binding::Local,
        })
    }

    /// The address of a symbol of the C library or the compiler's runtime.
    pub fn library_symbol(&mut self, name: &str) -> Value {
        let symbol = self.unit.library_symbol(self.session.names.intern(name));
        let id = self.globals.of_symbol(symbol, &self.session.names);
        self.builder.global_address(GlobalRef {
            id,
            binding: Binding::Preemptible,
        })
    }

    /// The first of the `operands` is the callee.
    pub fn call(&mut self, signature: Arc<Signature>, operands: &[Value]) -> Value {
        let ty = signature.result_type();
        let operands = self.builder.list(operands);
        let signature = self.builder.function.signatures.push(signature);
        self.builder.emit(
            Op::Call {
                signature,
                operands,
            },
            ty,
        )
    }

    /// Calls a function of the C library or the compiler's runtime that takes and gives scalars.
    pub fn call_library(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let params: Vec<Type> = arguments
            .iter()
            .map(|&argument| self.builder.ty(argument))
            .collect();
        let operands = [&[self.library_symbol(name)], arguments].concat();
        self.call(Arc::new(Signature::scalar(&params, result)), &operands)
    }
}
