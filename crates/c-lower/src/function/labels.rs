//! Where jumps go: the blocks of labels, and the targets of `break`, `continue` and `goto *`.

use quad_c_frontend::FunctionBody;
use quad_c_frontend::unit::LabelId;
use quad_ir::{BlockId, Builder, Op, Type, Value};

use crate::emit::Emitter;

/// A block to jump to, and how many of the pending cleanups are still pending there.
#[derive(Clone, Copy)]
pub struct Destination {
    pub block: BlockId,
    pub depth: usize,
}

pub struct Labels<'a> {
    body: &'a FunctionBody,
    /// By position among the body's labels. Each is made when it is first needed.
    blocks: Vec<Option<BlockId>>,
    pub on_break: Option<Destination>,
    pub on_continue: Option<Destination>,
}

impl<'a> Labels<'a> {
    pub fn new(body: &'a FunctionBody) -> Labels<'a> {
        Labels {
            body,
            blocks: vec![None; body.labels.len()],
            on_break: None,
            on_continue: None,
        }
    }

    pub fn block(&mut self, builder: &mut Builder, label: LabelId) -> BlockId {
        let position = self.body.labels.position(label);
        let block = &mut self.blocks[position.expect("a body's range holds its labels")];
        *block.get_or_insert_with(|| builder.block())
    }

    /// Gives the function the list of the labels that `&&` is applied to.
    pub fn list_address_taken(&mut self, out: &mut Emitter) {
        if !self.body.is_unique {
            return;
        }
        for id in self.body.labels.iter() {
            let label = &out.unit.labels[id];
            if !label.is_address_taken || label.function != self.body.decl {
                continue;
            }
            let global = out.globals.of_label(id, out.unit, &out.session.names);
            let block = self.block(&mut out.builder, id);
            // A label in an operand that is never evaluated has an address too.
            if out.builder.function.blocks[block].insts.is_empty() {
                out.builder.start(block);
                out.builder.unreachable();
            }
            out.builder.function.labels.push((global, block));
        }
    }
}

/// Every `goto *` of a function goes through one block, so that n jumps to m labels take n + m edges, and not n × m.
#[derive(Default)]
pub struct ComputedGoto {
    dispatch: Option<BlockId>,
}

impl ComputedGoto {
    pub fn jump(&mut self, builder: &mut Builder, address: Value) {
        let dispatch = *self
            .dispatch
            .get_or_insert_with(|| builder.block_with_params([Type::Ptr]));
        builder.jump_with(dispatch, &[address]);
    }

    /// Writes that block, once the function has its list of labels.
    pub fn finish(self, builder: &mut Builder) {
        let Some(dispatch) = self.dispatch else {
            return;
        };
        builder.start(dispatch);
        let labels = &builder.function.labels;
        let targets: Vec<BlockId> = labels.iter().map(|&(_, block)| block).collect();
        if !targets.is_empty() {
            let address = builder.function.params_of(dispatch)[0];
            builder.terminate_towards(Op::IndirectJump(address), targets);
        }
    }
}
