//! One step back along a pointer's history.

use std::rc::Rc;

use quad_base::IdVec;
use quad_ir::analysis::Analyses;
use quad_ir::{BlockId, Definition, EdgeId, Function, Linkage, Op, Passing, SlotId, Type, Value};
use rustc_hash::FxHashMap;

use crate::Context;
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
    /// It is this pointer, which a function has given back.
    Same(Value),
    /// It is one of the pointers that are stored in this variable, which has stayed in memory.
    Variable(SlotId),
    Unknown,
}

pub struct Origins<'a> {
    unit: &'a Unit<'a>,
    analyses: Rc<Analyses>,
    /// The parameters of every block but the entry.
    params: FxHashMap<Value, (BlockId, usize)>,
    /// The sizes of the structs that the function gets by value.
    aggregates: FxHashMap<Value, u32>,
    variables: IdVec<SlotId, Option<Vec<Value>>>,
}

impl<'a> Origins<'a> {
    pub fn of(function: &Function, context: &Context<'a>) -> Self {
        let mut params = FxHashMap::default();
        for &block in &function.layout[1..] {
            for (index, &param) in function.params_of(block).iter().enumerate() {
                params.insert(param, (block, index));
            }
        }
        let signature = &function.signature;
        let received =
            &function.params_of(function.entry())[usize::from(signature.has_aggregate_result())..];
        let mut aggregates = FxHashMap::default();
        for (&param, passing) in received.iter().zip(&signature.params) {
            if let Passing::Aggregate(layout) = passing {
                aggregates.insert(param, layout.size);
            }
        }
        Origins {
            aggregates,
            variables: find_variables(function),
            unit: context.unit,
            analyses: context.analyses(function),
            params,
        }
    }

    pub fn edges_into(&self, block: BlockId) -> impl Iterator<Item = EdgeId> {
        self.analyses
            .flow()
            .predecessors(block)
            .iter()
            .map(|from| from.edge)
    }

    pub fn stored_in(&self, variable: SlotId) -> &[Value] {
        self.variables[variable].as_deref().unwrap_or_default()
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
            Op::Call { operands, .. }
                if self
                    .unit
                    .routine(function, pointer)
                    .is_some_and(Routine::gives_destination)
                    && let &[_, destination, ..] = &function.operands[operands]
                    && function.ty(destination) == Type::Ptr =>
            {
                Origin::Same(destination)
            }
            Op::Load { address, .. }
                if let Op::SlotAddress(slot) = function.op(address)
                    && !self.stored_in(slot).is_empty() =>
            {
                Origin::Variable(slot)
            }
            Op::Param if let Some(&size) = self.aggregates.get(&pointer) => {
                start_of(Size::Fixed(size.into()))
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

/// The pointers that are stored in each slot, if nothing but loads and stores of a whole pointer touches it.
/// A function that calls `setjmp` keeps all its variables so.
fn find_variables(function: &Function) -> IdVec<SlotId, Option<Vec<Value>>> {
    let mut variables = IdVec::filled(Some(Vec::new()), function.slots.len());
    let mut exposed = Vec::new();
    for &block in &function.layout {
        for &inst in function.insts_of(block) {
            match function.op(inst) {
                Op::Load {
                    offset: 0, access, ..
                } if access.is_ordinary() => {}
                Op::Store {
                    address,
                    offset: 0,
                    value,
                    access,
                } if access.is_ordinary() && function.ty(value) == Type::Ptr => {
                    if let Op::SlotAddress(slot) = function.op(address)
                        && let Some(stored) = &mut variables[slot]
                    {
                        stored.push(value);
                    }
                    exposed.push(value);
                }
                _ => function.for_each_operand(inst, |operand| exposed.push(operand)),
            }
        }
        exposed.extend(function.outgoing_args(block));
    }
    for value in exposed {
        if let Op::SlotAddress(slot) = function.op(value) {
            variables[slot] = None;
        }
    }
    variables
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
