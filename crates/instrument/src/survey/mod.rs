//! What is found out about a function before any check is written, so that few are.

mod epochs;
pub mod integers;
mod pointers;
mod slots;
mod undefined;

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Dominators, Loops};
use quad_ir::{BlockId, Function, Op, Value};
use smallvec::{SmallVec, smallvec};

pub use self::epochs::{Epoch, Epochs};
pub use self::pointers::Pointers;
pub use self::slots::Slots;
pub use self::undefined::Undefined;
use crate::Options;
use crate::body::{Body, Role};
use crate::callees::Callees;

pub struct Survey {
    pub dominators: Dominators,
    pub pointers: Pointers,
    pub slots: Slots,
    pub undefined: Undefined,
    pub epochs: Epochs,
    /// For each block, the roots whose entries are read at its end, on behalf of a loop that follows.
    pub hoisted: IdVec<BlockId, SmallVec<[Value; 2]>>,
    pub is_used: IdVec<Value, bool>,
}

/// Bytes that an instruction reads or writes.
#[derive(Clone, Copy)]
pub struct Touch {
    pub address: Value,
    pub offset: i32,
    pub size: u32,
}

pub fn touches(body: &Body, value: Value) -> SmallVec<[Touch; 2]> {
    let function = &body.function;
    let touch = |address, offset, size| Touch {
        address,
        offset,
        size,
    };
    match function.op(value) {
        _ if body.note(value).role == Role::Mirror => smallvec![],
        Op::Load {
            address, offset, ..
        } => smallvec![touch(address, offset, stored_size(function, value))],
        Op::Store {
            address,
            offset,
            value,
            ..
        } => smallvec![touch(address, offset, stored_size(function, value))],
        Op::Copy {
            destination,
            source,
            size,
            ..
        } => smallvec![touch(source, 0, size), touch(destination, 0, size)],
        Op::Fill {
            destination, size, ..
        } => smallvec![touch(destination, 0, size)],
        Op::AtomicExchange { address, .. }
        | Op::AtomicAdd { address, .. }
        | Op::CompareExchange { address, .. } => {
            smallvec![touch(address, 0, stored_size(function, value))]
        }
        _ => smallvec![],
    }
}

/// How many bytes a load or store of the value moves.
pub fn stored_size(function: &Function, value: Value) -> u32 {
    match function.ty(value) {
        quad_ir::Type::F80 => 10,
        ty => ty.size(),
    }
}

impl Survey {
    pub fn of(body: &Body, callees: &Callees, options: &Options) -> Survey {
        let function = &body.function;
        let flow = ControlFlow::of(function);
        let dominators = Dominators::of(&flow);
        let mut pointers = Pointers::of(function, &flow);
        let slots = Slots::of(body, &flow, &mut pointers, callees, options);
        let mut is_used = IdVec::filled(false, function.insts.len());
        for &block in &function.layout {
            function.for_each_use(block, |operand| is_used[operand] = true);
        }
        let mut survey = Survey {
            undefined: Undefined::of(body, &flow, options),
            epochs: Epochs::of(function, &flow, callees, &slots),
            hoisted: IdVec::filled(SmallVec::new(), function.blocks.len()),
            pointers,
            slots,
            dominators,
            is_used,
        };
        if options.tracks_identities() && !function.has_unseen_edges() {
            survey.plan_hoisting(body, &Loops::of(&flow, &survey.dominators));
        }
        survey
    }

    /// An object's bounds cannot change in a loop that frees nothing, so they are read before it.
    fn plan_hoisting(&mut self, body: &Body, loops: &Loops) {
        let function = &body.function;
        let mut homes = IdVec::filled(function.entry(), function.insts.len());
        for &block in &function.layout {
            for &value in function
                .params_of(block)
                .iter()
                .chain(function.insts_of(block))
            {
                homes[value] = block;
            }
        }
        for &block in &function.layout {
            let Some(innermost) = loops.innermost(block) else {
                continue;
            };
            let Some(before) = self.dominators.immediate(loops.all()[innermost].header) else {
                continue;
            };
            // If the epoch at the header's end is the one before the loop, nothing on the way round ends it.
            if self.epochs.at_end(before) != self.epochs.at_end(block) {
                continue;
            }
            for touch in function
                .body_of(block)
                .iter()
                .flat_map(|&value| touches(body, value))
            {
                let root = self.pointers.object_root(function, touch.address);
                let is_dynamic = !matches!(
                    function.op(root),
                    Op::SlotAddress(_) | Op::GlobalAddress { .. } | Op::Const(_)
                );
                if is_dynamic
                    && self.dominators.dominates(homes[root], before)
                    && !self.hoisted[before].contains(&root)
                {
                    self.hoisted[before].push(root);
                }
            }
        }
    }
}
