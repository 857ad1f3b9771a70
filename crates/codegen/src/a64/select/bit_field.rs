//! Shifts and masks that together move one run of bits, which one instruction can do.
//!
//! ```text
//! x >> 4 & 0xff                        ubfx  w0, w1, #4, #8
//! (long)i << 3                         sbfiz x0, x1, #3, #32
//! old & ~0xff0 | (x & 0xff) << 4       bfi   w0, w1, #4, #8
//! ```

use quad_ir::{BinaryOp, Op, Value};

use super::Selector;
use crate::a64::immediate::{extraction, insertion, ones, truncated};
use crate::a64::register::Size;
use crate::a64::table::Op as A;

/// A value that is `width` bits of `source`. Either `from` or `to` is zero.
#[derive(Clone, Copy)]
struct Run {
    source: Value,
    from: u32,
    to: u32,
    width: u32,
    /// The bits above the run are copies of its highest, and not zeros.
    is_signed: bool,
}

impl Run {
    fn low(source: Value, width: u32, is_signed: bool) -> Run {
        Run {
            source,
            from: 0,
            to: 0,
            width,
            is_signed,
        }
    }

    /// The first instruction if the run is moved up, and else the second, with its bits.
    fn form(self, size: Size, [up, down]: [A; 2]) -> (A, u32) {
        if self.to > 0 {
            (up, insertion(size, self.to, self.width))
        } else {
            (down, extraction(size, self.from, self.width))
        }
    }
}

/// The lowest bit and the width of a mask whose ones are all together.
fn span(mask: u64) -> Option<(u32, u32)> {
    let low = mask.trailing_zeros();
    let width = mask.count_ones();
    (mask != 0 && mask == ones(width) << low).then_some((low, width))
}

impl Selector<'_> {
    /// Makes `value` with a bit-field instruction, and says whether it could.
    pub(super) fn bit_field(&mut self, value: Value) -> bool {
        let Op::Binary {
            op, left, right, ..
        } = self.op(value)
        else {
            return false;
        };
        let size = Size::holding(self.ty(value));
        if op == BinaryOp::Or {
            return self.insert(value, left, right) || self.insert(value, right, left);
        }
        let constant = self.function.integer(right);
        let Some(run) = constant.and_then(|constant| self.moved_run(op, left, constant)) else {
            return false;
        };
        let forms = if run.is_signed {
            [A::Sbfiz, A::Sbfx]
        } else {
            [A::Ubfiz, A::Ubfx]
        };
        let (op, fields) = run.form(size, forms);
        let source = self.reg(run.source);
        self.set(value, op.sized(size).left(source).with(fields));
        true
    }

    /// Reads `value` as the low bits of another.
    fn low_run(&self, value: Value) -> Option<Run> {
        if let Some((source, is_signed)) = self.extension(value) {
            return Some(Run::low(source, self.ty(source).bits(), is_signed));
        }
        let (BinaryOp::And, source, mask) = self.foldable_with(value)? else {
            return None;
        };
        match span(truncated(mask, Size::of(self.ty(value))))? {
            (0, width) => Some(Run::low(source, width, false)),
            _ => None,
        }
    }

    /// Reads `op` on `operand` and a constant as a run, by folding `operand` in.
    fn moved_run(&self, op: BinaryOp, operand: Value, constant: i64) -> Option<Run> {
        let bits = self.ty(operand).bits();
        if bits < 32 {
            return None;
        }
        let inner = self
            .foldable_with(operand)
            .filter(|it| (1..bits.into()).contains(&it.2));
        let inner = inner.map(|(op, source, count)| (op, source, count as u32));
        if op == BinaryOp::And {
            let (low, width) = span(truncated(constant, Size::of(self.ty(operand))))?;
            return match inner? {
                (BinaryOp::LShr | BinaryOp::AShr, source, from)
                    if low == 0 && from + width <= bits =>
                {
                    Some(Run {
                        from,
                        ..Run::low(source, width, false)
                    })
                }
                (BinaryOp::Shl, source, to) if to == low => Some(Run {
                    to,
                    ..Run::low(source, width, false)
                }),
                _ => None,
            };
        }

        let count = u32::try_from(constant).ok().filter(|&count| count < bits)?;
        let is_signed = op == BinaryOp::AShr;
        if op == BinaryOp::Shl {
            let run = self.low_run(operand)?;
            let width = run.width.min(bits - count);
            return Some(Run {
                to: count,
                width,
                ..run
            });
        }
        // The bits that a shift to the left has not pushed out.
        if let Some((BinaryOp::Shl, source, first)) = inner {
            return Some(Run {
                from: count.saturating_sub(first),
                to: first.saturating_sub(count),
                ..Run::low(source, bits - first.max(count), is_signed)
            });
        }
        let run = self.low_run(operand)?;
        let keeps_sign = if run.is_signed {
            is_signed
        } else {
            run.width < bits
        };
        (keeps_sign && count < run.width).then(|| Run {
            from: count,
            width: run.width - count,
            ..run
        })
    }

    /// Makes `value`, which is `cleared | new`, if `new` is a run and `cleared` has just its bits
    /// masked out.
    fn insert(&mut self, value: Value, cleared: Value, new: Value) -> bool {
        let Some((BinaryOp::And, old, mask)) = self.foldable_with(cleared) else {
            return false;
        };
        let moved = self
            .foldable_with(new)
            .and_then(|(op, operand, constant)| match op {
                BinaryOp::And | BinaryOp::Shl | BinaryOp::LShr => {
                    self.moved_run(op, operand, constant)
                }
                _ => None,
            });
        let Some(run) = moved.or_else(|| self.low_run(new)) else {
            return false;
        };
        let ty = self.ty(value);
        if run.is_signed || span(truncated(!mask, Size::of(ty))) != Some((run.to, run.width)) {
            return false;
        }
        let size = Size::holding(ty);
        let (op, fields) = run.form(size, [A::Bfi, A::Bfxil]);
        let operation = op.sized(size).left(self.reg(run.source)).with(fields);
        let old = self.reg(old);
        let dst = self.result(value);
        self.emit(operation.changing(old, dst));
        true
    }
}
