//! Load combining: finds integers that are put together byte by byte, and are really one load or a byte swap.
//!
//! ```c
//! p[0] | p[1] << 8 | p[2] << 16 | p[3] << 24    // becomes one load of 32 bits
//! x << 8 | x >> 8                               // becomes a swap, for 16 bits
//! ```
//!
//! Each `or` and `add` is traced back through shifts, masks and conversions, to find where each of its bytes comes from. If
//! they are neighbours in memory or in one value, in order or in reverse, the whole tree is replaced. Loads combine only if
//! nothing may write between them. Every target is little-endian.

use quad_base::IdVec;
use quad_ir::edit::{self, Rewritten};
use quad_ir::{Access, BinaryOp, Builder, Conversion, Function, Op, Type, UnaryOp, Value};

use crate::Context;
use crate::support::alias;

/// The most instructions that are looked at for one integer.
const MOST_STEPS: u32 = 48;

/// Where one byte of an integer comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Zero,
    /// The byte of this rank in a value.
    Of(Value, i64),
    /// The byte at this offset from an address.
    At(Value, i64),
}

/// From the lowest.
type Bytes = [Byte; 8];

struct Tracer<'a> {
    function: &'a Function,
    /// Loads have the same epoch as an instruction if memory cannot change between them.
    epochs: &'a IdVec<Value, u32>,
    epoch: u32,
    steps: u32,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !function
        .all_insts()
        .any(|value| shifts_whole_bytes(function, value))
    {
        return false;
    }
    let mut epochs = IdVec::filled(0, function.insts.len());
    let mut epoch = 1;
    for value in function.all_insts() {
        epochs[value] = epoch;
        if function.op(value).is_terminator() || alias::writes_memory(function, context.unit, value)
        {
            epoch += 1;
        }
    }
    let mut has_changed = false;
    edit::rewrite(function, |builder, value| {
        if !is_join(&builder.function, value) {
            return Rewritten::Kept;
        }
        let mut tracer = Tracer {
            function: &builder.function,
            epochs: &epochs,
            epoch: epochs[value],
            steps: 0,
        };
        let bytes = tracer.trace(value);
        let whole = bytes.and_then(|bytes| gather(builder, bytes, builder.ty(value)));
        has_changed |= whole.is_some();
        whole.map_or(Rewritten::Kept, Rewritten::Replaced)
    });
    has_changed
}

fn shifts_whole_bytes(function: &Function, value: Value) -> bool {
    let Op::Binary {
        op: BinaryOp::Shl,
        right,
        ..
    } = function.op(value)
    else {
        return false;
    };
    function.integer(right).is_some_and(|count| count % 8 == 0)
}

/// Whether an instruction may put two parts of an integer together.
fn is_join(function: &Function, value: Value) -> bool {
    let Op::Binary {
        op: BinaryOp::Or | BinaryOp::Add,
        right,
        ..
    } = function.op(value)
    else {
        return false;
    };
    !function.op(right).is_floating() && function.ty(value).size() <= 8
}

impl Tracer<'_> {
    fn trace(&mut self, value: Value) -> Option<Bytes> {
        let function = self.function;
        let size = function.ty(value).size() as usize;
        self.steps += 1;
        if self.steps > MOST_STEPS || size > 8 {
            return None;
        }
        let whole_bytes = |count| {
            function
                .integer(count)
                .filter(|count| count % 8 == 0 && (0..8 * size as i64).contains(count))
        };
        let mut bytes: Bytes = match function.op(value) {
            Op::Convert {
                op: Conversion::ZeroExtend | Conversion::Truncate,
                operand,
            } => self.trace(operand)?,
            Op::Load {
                address,
                offset,
                access,
            } if access.is_ordinary() && self.epochs[value] == self.epoch => {
                std::array::from_fn(|rank| Byte::At(address, i64::from(offset) + rank as i64))
            }
            Op::Binary {
                op: BinaryOp::Or | BinaryOp::Add,
                left,
                right,
                ..
            } => {
                let left = self.trace(left)?;
                let right = self.trace(right)?;
                let are_apart = left
                    .iter()
                    .zip(&right)
                    .all(|pair| matches!(pair, (Byte::Zero, _) | (_, Byte::Zero)));
                let either = |rank: usize| {
                    if left[rank] == Byte::Zero {
                        right[rank]
                    } else {
                        left[rank]
                    }
                };
                std::array::from_fn(|rank| {
                    if are_apart {
                        either(rank)
                    } else {
                        Byte::Of(value, rank as i64)
                    }
                })
            }
            Op::Binary {
                op: op @ (BinaryOp::Shl | BinaryOp::LShr),
                left,
                right,
                ..
            } if let Some(count) = whole_bytes(right) => {
                let old = self.trace(left)?;
                let down = if op == BinaryOp::Shl {
                    -count / 8
                } else {
                    count / 8
                };
                std::array::from_fn(|rank| {
                    old.get((rank as i64 + down) as usize)
                        .copied()
                        .unwrap_or(Byte::Zero)
                })
            }
            Op::Binary {
                op: BinaryOp::And,
                left,
                right,
                ..
            } if let Some(mask) = function.integer(right).map(i64::to_le_bytes)
                && mask.iter().all(|byte| matches!(byte, 0 | 0xff)) =>
            {
                let old = self.trace(left)?;
                std::array::from_fn(|rank| {
                    if mask[rank] == 0 {
                        Byte::Zero
                    } else {
                        old[rank]
                    }
                })
            }
            _ => std::array::from_fn(|rank| Byte::Of(value, rank as i64)),
        };
        bytes[size..].fill(Byte::Zero);
        Some(bytes)
    }
}

/// One load, one swap, or both, if they give these bytes.
fn gather(builder: &mut Builder, bytes: Bytes, ty: Type) -> Option<Value> {
    let count = bytes
        .iter()
        .position(|&byte| byte == Byte::Zero)
        .unwrap_or(8);
    if count < 2 || bytes[count..].iter().any(|&byte| byte != Byte::Zero) {
        return None;
    }
    let narrow = Type::integer_of_size(count as u64)?;
    let plus = |byte, more| match byte {
        Byte::Of(value, rank) => Byte::Of(value, rank + more),
        Byte::At(address, offset) => Byte::At(address, offset + more),
        Byte::Zero => Byte::Zero,
    };
    let step = [1, -1].into_iter().find(|&step| {
        bytes[..count]
            .windows(2)
            .all(|pair| plus(pair[0], step) == pair[1])
    })?;
    let source = match bytes[if step == 1 { 0 } else { count - 1 }] {
        Byte::At(address, offset) => {
            builder.load(narrow, address, offset.try_into().ok()?, Access::UNALIGNED)
        }
        Byte::Of(value, 0) if step == -1 => builder.resize(value, narrow, Conversion::ZeroExtend),
        _ => return None,
    };
    let ordered = if step == 1 {
        source
    } else {
        builder.unary(UnaryOp::SwapBytes, source)
    };
    Some(builder.resize(ordered, ty, Conversion::ZeroExtend))
}
