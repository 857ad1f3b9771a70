//! One step back along a pointer's history.

use quad_ir::analysis::ControlFlow;
use quad_ir::{BlockId, Definition, EdgeId, Function, Linkage, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::passes::library::Routine;
use crate::unit::Unit;

/// The most steps that are taken for one question.
pub const MOST_STEPS: u32 = 256;

#[derive(Clone, Copy)]
pub enum Size {
    Fixed(u64),
    Computed(Value),
    Product(Value, Value),
}

impl Size {
    pub fn constant(self, function: &Function) -> Option<u64> {
        let known = |value| function.integer(value).map(|integer| integer as u64);
        match self {
            Size::Fixed(size) => Some(size),
            Size::Computed(size) => known(size),
            Size::Product(count, size) => known(count)?.checked_mul(known(size)?),
        }
    }
}

/// How a pointer was made.
pub enum Origin {
    /// It lies `offset` bytes into an object.
    Object {
        size: Size,
        offset: i64,
    },
    /// It is `whole`, which starts a member.
    Member {
        size: u32,
        whole: Value,
    },
    Offset {
        base: Value,
        index: Value,
        scale: i32,
    },
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// It is the parameter of `block` with this index.
    Param {
        block: BlockId,
        index: usize,
    },
    Unknown,
}

pub struct Origins<'a> {
    unit: &'a Unit<'a>,
    flow: ControlFlow,
    /// The parameters of every block but the entry.
    params: FxHashMap<Value, (BlockId, usize)>,
}

impl<'a> Origins<'a> {
    pub fn of(function: &Function, unit: &'a Unit<'a>) -> Self {
        let mut params = FxHashMap::default();
        for &block in &function.layout[1..] {
            for (index, &param) in function.params_of(block).iter().enumerate() {
                params.insert(param, (block, index));
            }
        }
        Origins {
            unit,
            flow: ControlFlow::of(function),
            params,
        }
    }

    pub fn edges_into(&self, block: BlockId) -> impl Iterator<Item = EdgeId> {
        self.flow.predecessors(block).iter().map(|from| from.edge)
    }

    pub fn origin(&self, function: &Function, pointer: Value) -> Origin {
        let start_of = |size| Origin::Object { size, offset: 0 };
        match function.op(pointer) {
            Op::SlotAddress(slot) => start_of(Size::Fixed(function.slots[slot].size.into())),
            Op::Alloca { size, .. } => start_of(Size::Computed(size)),
            Op::GlobalAddress { global, offset } => {
                let global = &self.unit.module.globals[global.id];
                match &global.definition {
                    // The linker may choose a larger definition than a weak one.
                    Definition::Data(data) if global.linkage != Linkage::Weak => Origin::Object {
                        size: Size::Fixed(data.size),
                        offset: offset.into(),
                    },
                    _ => Origin::Unknown,
                }
            }
            Op::Call { .. } => match self.allocated(function, pointer) {
                Some(size) => start_of(size),
                None => Origin::Unknown,
            },
            Op::Bound { address, size, .. } => Origin::Member {
                size,
                whole: address,
            },
            Op::Offset { base, index, scale } => Origin::Offset { base, index, scale },
            Op::Select {
                condition,
                if_true,
                if_false,
            } => Origin::Select {
                condition,
                if_true,
                if_false,
            },
            Op::Param if let Some(&(block, index)) = self.params.get(&pointer) => {
                Origin::Param { block, index }
            }
            _ => Origin::Unknown,
        }
    }

    fn allocated(&self, function: &Function, call: Value) -> Option<Size> {
        use Type::{I64, Ptr};
        match self.unit.routine(function, call)? {
            Routine::Allocate => {
                if let Some([size]) = arguments(function, call, [I64]) {
                    return Some(Size::Computed(size));
                }
                let [count, size] = arguments(function, call, [I64, I64])?;
                Some(Size::Product(count, size))
            }
            Routine::SizedBySecond | Routine::PromiseSize => {
                let [_, size] = arguments(function, call, [Ptr, I64])
                    .or_else(|| arguments(function, call, [I64, I64]))?;
                Some(Size::Computed(size))
            }
            _ => None,
        }
    }
}

/// The arguments of a call, if they have these types.
pub fn arguments<const COUNT: usize>(
    function: &Function,
    call: Value,
    types: [Type; COUNT],
) -> Option<[Value; COUNT]> {
    let Op::Call { operands, .. } = function.op(call) else {
        return None;
    };
    let arguments: [Value; COUNT] = function.operands[operands][1..].try_into().ok()?;
    (arguments.map(|argument| function.ty(argument)) == types).then_some(arguments)
}
