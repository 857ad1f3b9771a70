//! Writes guards and other calls of the runtime, each with a site that says where it is.

use quad_base::Loc;
use quad_fault::{Check, Checks};
use quad_ir::{Access, BinaryOp, Builder, Conversion, GlobalRef, Op, Type, Value};
use smallvec::SmallVec;

use super::Shared;
use crate::body::Note;
use crate::tables::{Position, Request};

pub struct Emitter<'r, 'a, 't> {
    pub builder: &'r mut Builder,
    pub shared: &'r mut Shared<'a, 't>,
    note: Note,
    checks: Checks,
}

impl<'r, 'a, 't> Emitter<'r, 'a, 't> {
    pub fn new(
        builder: &'r mut Builder,
        shared: &'r mut Shared<'a, 't>,
        note: Note,
        checks: Checks,
    ) -> Self {
        Emitter {
            builder,
            shared,
            note,
            checks,
        }
    }

    /// Whether the function makes this check.
    pub fn checks(&self, check: Check) -> bool {
        self.checks.has(check)
    }

    pub fn move_to_prologue(&mut self) -> (Loc, Note) {
        let own = self.builder.function.loc;
        (
            std::mem::replace(&mut self.builder.loc, own),
            std::mem::take(&mut self.note),
        )
    }

    pub fn move_back(&mut self, (loc, note): (Loc, Note)) {
        self.builder.loc = loc;
        self.note = note;
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.builder.integer(Type::I64, bits as i64)
    }

    pub fn address(&mut self, address: u64) -> Value {
        self.builder.integer(Type::Ptr, address as i64)
    }

    pub fn global(&mut self, global: GlobalRef, offset: i32) -> Value {
        self.builder
            .floating(Op::GlobalAddress { global, offset }, Type::Ptr)
    }

    pub fn load_word(&mut self, address: Value, offset: usize) -> Value {
        self.builder
            .load(Type::I64, address, offset as i32, Access::UNALIGNED)
    }

    pub fn store(&mut self, value: Value, address: Value, offset: usize) {
        self.builder
            .store(value, address, offset as i32, Access::UNALIGNED);
    }

    /// The bits of a pointer or a number in 64, as far as they fit.
    pub fn as_word(&mut self, value: Value, extension: Conversion) -> Value {
        let ty = self.builder.ty(value);
        let integer = match ty {
            Type::Ptr => {
                return self
                    .builder
                    .convert(Conversion::PointerToInteger, value, Type::I64);
            }
            Type::F32 => self.builder.convert(Conversion::Bitcast, value, Type::I32),
            Type::F64 => self.builder.convert(Conversion::Bitcast, value, Type::I64),
            _ if ty.is_integer() => value,
            _ => return self.word(0),
        };
        self.builder.resize(integer, Type::I64, extension)
    }

    pub fn bits(&mut self, value: Value) -> Value {
        self.as_word(value, Conversion::ZeroExtend)
    }

    pub fn high_half(&mut self, wide: Value) -> Value {
        let shifted = self.builder.binary_with(BinaryOp::LShr, wide, 64);
        self.bits(shifted)
    }

    /// `base + index * scale`
    pub fn add_scaled(&mut self, base: Value, index: Value, scale: i32) -> Value {
        self.builder
            .emit(Op::Offset { base, index, scale }, Type::Ptr)
    }

    pub fn site(&mut self, request: Request) -> Value {
        let Shared { tables, module, .. } = self.shared;
        let (function, inlined_at) = match self.note.inlined {
            Some((function, call)) => (function, Some(call)),
            None => (self.builder.function.global, None),
        };
        let loc = if self.builder.loc == Loc::NONE {
            self.builder.function.loc
        } else {
            self.builder.loc
        };
        let position = Position {
            loc,
            function: Some(tables.function(function, module)),
            inlined_at,
            checks: self.checks,
        };
        let site = tables.site(position, request);
        let table = tables.global;
        self.global(table, site.bytes())
    }

    fn call(&mut self, routine: GlobalRef, arguments: &[Value], result: Type) -> Value {
        let mut operands = SmallVec::<[Value; 10]>::new();
        operands.push(self.global(routine, 0));
        operands.extend_from_slice(arguments);
        let types: SmallVec<[Type; 10]> = arguments
            .iter()
            .map(|&argument| self.builder.ty(argument))
            .collect();
        let signature = self.shared.registration.signature(&types, result);
        let signature = self.builder.function.signatures.push(signature);
        let operands = self.builder.list(&operands);
        self.builder.emit(
            Op::Call {
                signature,
                operands,
            },
            result,
        )
    }

    /// The site, and then the arguments as words.
    fn arguments(&mut self, request: Request, values: &[Value]) -> SmallVec<[Value; 8]> {
        let mut arguments = SmallVec::new();
        arguments.push(self.site(request));
        for &value in values {
            let is_word = matches!(self.builder.ty(value), Type::Ptr | Type::I64);
            arguments.push(if is_word { value } else { self.bits(value) });
        }
        arguments
    }

    /// Calls the runtime, and gives its answer.
    pub fn perform(&mut self, request: impl Into<Request>, values: &[Value]) -> Value {
        let arguments = self.arguments(request.into(), values);
        self.call(self.shared.registration.perform, &arguments, Type::I64)
    }

    /// Calls the runtime with a site that exists already.
    pub fn perform_at(&mut self, site: Value, values: &[Value]) {
        self.call(
            self.shared.registration.perform,
            &[&[site], values].concat(),
            Type::Void,
        );
    }

    /// The runtime's answer if `condition` holds, and `otherwise` if not.
    pub fn guard_or(
        &mut self,
        condition: Value,
        otherwise: Value,
        request: impl Into<Request>,
        values: &[Value],
    ) -> Value {
        self.any_guard(
            condition,
            otherwise,
            Some(request.into()),
            values,
            self.builder.ty(otherwise),
        )
    }

    /// Calls the runtime if `condition` holds.
    pub fn guard(&mut self, condition: Value, request: impl Into<Request>, values: &[Value]) {
        let nothing = self.word(0);
        self.any_guard(condition, nothing, Some(request.into()), values, Type::Void);
    }

    /// A guard whose condition means that `check` has failed.
    pub fn check(
        &mut self,
        check: Check,
        condition: Value,
        request: impl Into<Request>,
        values: &[Value],
    ) {
        let request = (!self.shared.options.traps.has(check)).then(|| request.into());
        let nothing = self.word(0);
        self.any_guard(condition, nothing, request, values, Type::Void);
    }

    /// Without a request, it traps.
    fn any_guard(
        &mut self,
        mut condition: Value,
        otherwise: Value,
        request: Option<Request>,
        values: &[Value],
        result: Type,
    ) -> Value {
        if self.builder.function.integer(condition) == Some(0) {
            return otherwise;
        }
        let ty = self.builder.ty(condition);
        if !matches!(ty, Type::I32 | Type::I64 | Type::Ptr) {
            condition = self
                .builder
                .compare_with(quad_ir::Comparison::NotEqual, condition, 0);
        }
        let mut arguments = request
            .map(|request| self.arguments(request, values))
            .unwrap_or_default();
        arguments.insert_from_slice(0, &[condition, otherwise]);
        self.call(self.shared.registration.guard, &arguments, result)
    }
}
