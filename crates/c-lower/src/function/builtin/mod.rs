//! The functions that the compiler implements itself.

mod float;
mod integer;
mod machine;
mod marks;
mod memory;
mod object_size;
mod round;

use quad_base::Loc;
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::Ty;
use quad_ir::{Op, Type, Value};

use super::Lowering;
use super::call::Arguments;
use super::variable::Local;

/// The size of the struct behind a `va_list`.
const VA_LIST_SIZE: u32 = 24;

impl Lowering<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        exprs: &[ExprId],
        ty: Ty,
        loc: Loc,
    ) -> Value {
        use Builtin::*;
        // These do not evaluate their operands.
        match builtin {
            IsConstant => {
                let is_known =
                    Evaluator::new(self.unit).is_known(exprs[0]) || self.is_known_here(exprs[0]);
                // An asm operand that must be a constant cannot wait for the optimiser, so neither can its guard.
                if !is_known
                    && !self.frame.body.depends_on_caller
                    && self.optimizer_may_know(exprs[0])
                {
                    let (value, ty) = (self.value(exprs[0]), self.node(exprs[0]).ty);
                    let value = self.widen(value, ty);
                    return self.call_library(quad_ir::IS_CONSTANT, &[value], Type::I32);
                }
                return self.builder.integer(Type::I32, is_known.into());
            }
            ObjectSize { is_dynamic } => {
                return self.object_size_builtin(exprs[0], exprs[1], is_dynamic);
            }
            StringLength
                if let Some(length) = Evaluator::new(self.unit).string_length(exprs[0]) =>
            {
                return self.builder.integer(Type::I64, length as i64);
            }
            _ => {}
        }
        let arguments: Arguments = exprs
            .iter()
            .map(|&expr| (self.value(expr), self.node(expr).ty))
            .collect();
        self.builder.loc = loc;
        let value = |index: usize| arguments[index].0;
        let op = match builtin {
            Abs | LeadingZeros | TrailingZeros | LeadingSignBits | FindFirstSet | CountOnes
            | Parity | SwapBytes | IsDigit | IsAscii | ToAscii => {
                return self.integer_builtin(builtin, value(0), ty);
            }
            Overflow(op) | WouldOverflow(op) => {
                return self.overflow_builtin(op, &arguments, builtin == Overflow(op));
            }
            FloatAbs | CopySign | SquareRoot | SignBit | IsNan | IsInfinite | IsFinite
            | IsNormal | Classify | QuietCompare(_) | IsUnordered => {
                return self.float_builtin(builtin, &arguments);
            }
            Alloca | AllocaAligned | MemoryCopy | MemoryMove | MemorySet | StringLength => {
                return self.memory_builtin(builtin, &arguments);
            }
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | CompareAndSwap { .. }
            | AtomicUpdate { .. }
            | ThreadFence
            | SignalFence => {
                return self.atomic_builtin(builtin, &arguments, ty);
            }
            BytesCopy | BytesZero | BytesCompare => return self.bytes_builtin(builtin, &arguments),
            Round(rounding) => return self.round(rounding, value(0), ty),
            Machine(builtin) => return self.machine_builtin(builtin),
            IntegerPower => return self.integer_power(value(0), value(1), ty),
            ParseNan => {
                let name = format!(
                    "nan{}",
                    self.types.float(ty).map_or("", |kind| kind.suffix())
                );
                return self.call_library(&name, &[value(0)], self.value_type(ty));
            }
            Shuffle => return self.shuffle(&arguments, ty),
            ShuffleConstant => return self.shuffle_constant(&arguments, ty),
            ConvertVector => return self.convert_vector(arguments[0], ty),
            Expect | Identity | IsConstant | ObjectSize { .. } => return value(0),
            VaArg if self.scalar(ty).is_none() || crate::shape::is_chunked(self.types, ty) => {
                let layout = self
                    .builder
                    .function
                    .layouts
                    .push(self.context.shapes.layout(self.types, ty));
                let destination = self.temporary(ty);
                self.builder.effect(Op::VaArgAggregate {
                    list: value(0),
                    destination,
                    layout,
                });
                return self.argument_value(destination, ty);
            }
            VaArgPackLength if let Some(caller) = &self.frame.caller => {
                return self.builder.integer(Type::I32, caller.pack.len() as i64);
            }
            VaArgPack | VaArgPackLength => {
                return self
                    .refuse(ty, "a pack of arguments can only be passed on, by a function that is 'always_inline'");
            }
            Unreachable if !self.is_checked() => {
                self.builder.unreachable();
                return self.nothing();
            }
            Unreachable | Trap => Op::Trap,
            Prefetch => Op::Prefetch {
                address: value(0),
                locality: arguments
                    .get(2)
                    .map_or(3, |locality| self.known(locality.0).clamp(0, 3) as u8),
            },
            FrameAddress => Op::FrameAddress(self.known(value(0)) as u32),
            ReturnAddress => Op::ReturnAddress(self.known(value(0)) as u32),
            SetJump => Op::SaveContext(value(0)),
            LongJump => Op::RestoreContext(value(0)),
            VaStart => Op::VaStart(value(0)),
            VaArg => {
                let argument = self.builder.emit(
                    Op::VaArg(value(0)),
                    crate::shape::widened(self.value_type(ty)),
                );
                return self.argument_value(argument, ty);
            }
            VaCopy => Op::Copy {
                destination: value(0),
                source: value(1),
                size: VA_LIST_SIZE,
                is_volatile: false,
            },
        };
        let result = self.builder.emit(op, self.value_type(ty));
        self.builder.function.calls_returns_twice |= builtin == SetJump;
        if matches!(op, Op::Trap | Op::RestoreContext(_)) {
            self.builder.unreachable();
        }
        if self.types.is_void(ty) {
            self.nothing()
        } else {
            result
        }
    }

    fn is_plain_scalar(&self, expr: ExprId) -> bool {
        let ty = self.node(expr).ty;
        self.scalar(ty).is_some() && !ty.is(quad_c_frontend::types::Qualifiers::VOLATILE)
    }

    /// An argument that the checker has found to be constant.
    fn known(&self, argument: Value) -> i64 {
        self.builder.function.integer(argument).unwrap_or(0)
    }

    /// Whether inlining has made `expr` a constant.
    fn is_known_here(&mut self, expr: ExprId) -> bool {
        if self.frame.caller.is_none() || !self.is_simple(expr, false) {
            return false;
        }
        let value = self.value(expr);
        self.builder.function.constant(value).is_some()
    }

    fn optimizer_may_know(&mut self, expr: ExprId) -> bool {
        self.context.options.purpose == crate::Purpose::Optimized
            && self
                .scalar(self.node(expr).ty)
                .is_some_and(|ty| ty.is_integer() || ty.is_float())
            && self.is_simple(expr, true)
    }

    /// Whether `expr` is made of constants, the known values of an inlined body and perhaps scalar locals, and so has
    /// no effect.
    fn is_simple(&mut self, expr: ExprId, allows_locals: bool) -> bool {
        use ExprKind::*;
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            match self.node(expr).kind {
                Name(decl) if matches!(self.local(decl), Some(Local::Known(_))) => {}
                Name(decl)
                    if allows_locals
                        && self.local(decl).is_some()
                        && self.is_plain_scalar(expr) => {}
                Integer(_)
                | Bits(_)
                | Enumerator(_)
                | Builtin {
                    builtin: self::Builtin::IsConstant | self::Builtin::ObjectSize { .. },
                    ..
                } => {}
                Binary { op, right, .. }
                    if op
                        .ir_op(self.types.number_class(self.node(expr).ty))
                        .is_division()
                        && !self.is_safe_divisor(right) =>
                {
                    return false;
                }
                Cast { .. }
                | Unary(..)
                | Binary { .. }
                | Compare(..)
                | And(..)
                | Or(..)
                | Conditional { .. }
                | PointerOffset { .. } => {
                    self.unit
                        .ast
                        .for_each_operand(expr, |operand| pending.push(operand));
                }
                _ => return false,
            }
        }
        true
    }

    fn is_safe_divisor(&mut self, expr: ExprId) -> bool {
        self.is_simple(expr, false) && {
            let divisor = self.value(expr);
            self.builder
                .function
                .integer(divisor)
                .is_some_and(|divisor| divisor > 0)
        }
    }
}
