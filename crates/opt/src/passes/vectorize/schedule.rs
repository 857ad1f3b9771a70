//! Orders new instructions so that few vectors are alive at once, and drops those that nothing needs.
//!
//! The vectorisers emit each operation for all its parts. This finishes one part before it starts the next: each instruction
//! comes just before the first that needs it. Loads and stores keep their order with respect to stores.

use quad_ir::{Function, Op, Type, Value};
use rustc_hash::FxHashSet;

struct Scheduler<'a> {
    function: &'a Function,
    waiting: FxHashSet<Value>,
    order: Vec<Value>,
}

/// `results` are needed afterwards. `insts` are in a valid order, and all needed.
pub fn schedule(function: &Function, insts: &[Value], results: &[Value]) -> Vec<Value> {
    let mut scheduler = Scheduler {
        function,
        waiting: insts.iter().copied().collect(),
        order: Vec::new(),
    };
    let mut loads = Vec::new();
    for &value in insts {
        if function.ty(value) == Type::Void {
            function.for_each_operand(value, |operand| scheduler.place(operand));
            for load in loads.drain(..) {
                scheduler.place(load);
            }
            scheduler.place(value);
        } else if matches!(function.op(value), Op::Load { .. }) || !function.op(value).is_pure() {
            loads.push(value);
        }
    }
    for &result in results {
        scheduler.place(result);
    }
    scheduler.order
}

impl Scheduler<'_> {
    fn place(&mut self, value: Value) {
        if self.waiting.remove(&value) {
            let function = self.function;
            function.for_each_operand(value, |operand| self.place(operand));
            self.order.push(value);
        }
    }
}
