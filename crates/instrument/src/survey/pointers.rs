//! Traces each pointer back to its *root*: the value that it has its identity from.
//!
//! Arithmetic keeps a pointer's identity, and so does a block parameter whose arguments all have one root. So in
//!
//! ```c
//! for (char *p = text; *p; p++)
//! ```
//!
//! the root of `p` is `text`, and the loop carries no identity round. Parameters are solved optimistically, as in sparse
//! constant propagation: each is assumed to have one root until two arguments disagree.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::{Function, Op, Type, Value};
use rustc_hash::FxHashMap;

pub struct Pointers {
    roots: IdVec<Value, Option<Value>>,
    /// Each pointer as another plus a constant.
    bases: IdVec<Value, Option<(Value, i64)>>,
    /// The roots whose identities some instruction needs as values.
    pub is_wanted: IdVec<Value, bool>,
}

impl Pointers {
    pub fn of(function: &Function, flow: &ControlFlow) -> Pointers {
        let count = function.insts.len();
        let mut pointers = Pointers {
            roots: IdVec::filled(None, count),
            bases: IdVec::filled(None, count),
            is_wanted: IdVec::filled(false, count),
        };
        // One slot or global may be named by many values. The first stands for them all.
        let mut firsts = FxHashMap::default();
        for (value, inst) in function.insts.iter() {
            let object = match inst.op {
                Op::GlobalAddress { global, .. } => (false, global.id.index()),
                Op::SlotAddress(slot) => (true, slot.index()),
                op if op.is_floating() => {
                    pointers.roots[value] = Some(value);
                    continue;
                }
                _ => continue,
            };
            pointers.roots[value] = Some(*firsts.entry(object).or_insert(value));
        }
        while pointers.sweep(function, flow) {}
        pointers
    }

    /// Tells whether a parameter has changed.
    fn sweep(&mut self, function: &Function, flow: &ControlFlow) -> bool {
        let mut has_changed = false;
        for &block in flow.reverse_post_order() {
            for (index, &param) in function.params_of(block).iter().enumerate() {
                if function.ty(param) != Type::Ptr || self.roots[param] == Some(param) {
                    continue;
                }
                let arguments = flow
                    .predecessors(block)
                    .iter()
                    .map(|from| function.args_of(from.edge)[index]);
                let mut roots = arguments.filter_map(|argument| self.roots[argument]);
                let first = roots.next().unwrap_or(param);
                let is_settled = self.roots[param].is_none_or(|old| old == first);
                let root = if is_settled && roots.all(|root| root == first) {
                    first
                } else {
                    param
                };
                has_changed |= self.roots[param].replace(root) != Some(root);
            }
            for &value in function.insts_of(block) {
                self.roots[value] = match function.op(value) {
                    Op::Offset { base, .. } => self.roots[base],
                    _ => Some(value),
                };
                let step = match function.op(value) {
                    Op::Offset { base, index, scale } => function
                        .integer(index)
                        .map(|index| (base, index.wrapping_mul(scale.into()))),
                    Op::Bound { address, .. } | Op::Unbound(address) => Some((address, 0)),
                    _ => None,
                };
                if let Some((previous, step)) = step {
                    let (base, offset) = self.base(previous);
                    self.bases[value] = Some((base, offset.wrapping_add(step)))
                        .filter(|&(_, sum)| sum.unsigned_abs() < 1 << 30);
                }
            }
        }
        has_changed
    }

    /// It may be the start of an array member.
    pub fn root(&self, pointer: Value) -> Value {
        self.roots
            .get(pointer)
            .copied()
            .flatten()
            .unwrap_or(pointer)
    }

    /// The root of the whole object, past any members that the function itself has chosen.
    pub fn object_root(&self, function: &Function, pointer: Value) -> Value {
        let mut root = self.root(pointer);
        loop {
            match function.op(root) {
                Op::Bound { address, .. } => root = self.root(address),
                // Only a pointer that came from elsewhere may hide a member.
                Op::Unbound(address)
                    if matches!(
                        function.op(self.root(address)),
                        Op::SlotAddress(_) | Op::GlobalAddress { .. }
                    ) =>
                {
                    return self.root(address);
                }
                _ => return root,
            }
        }
    }

    pub fn base(&self, pointer: Value) -> (Value, i64) {
        self.bases
            .get(pointer)
            .copied()
            .flatten()
            .unwrap_or((pointer, 0))
    }
}
