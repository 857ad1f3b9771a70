//! What counts only if the code that caused it turns out to be live.
//!
//! ```c
//! if (sizeof(long) != 8) unsupported();    // Links, though nothing defines `unsupported`.
//! ```
//!
//! Whether a block is reached is known only at the end of the function, since a later `goto` may lead into it. So each
//! use of a function and each error waits here with its block.

use quad_base::{Diagnostic, IdVec, Loc, Session};
use quad_c_frontend::Unit;
use quad_c_frontend::unit::DeclId;
use quad_ir::{BlockId, Function};

use crate::Purpose;
use crate::globals::Globals;

#[derive(Default)]
pub struct Deferred {
    uses: Vec<(BlockId, DeclId, Loc)>,
    /// Dead code may hold an asm statement whose operand is not the constant that it needs.
    errors: Vec<(BlockId, Diagnostic)>,
    /// The outermost call that is being inlined, which errors point to.
    pub inlined_call: Option<(DeclId, Loc)>,
}

impl Deferred {
    #[inline]
    pub fn add_use(&mut self, block: BlockId, function: DeclId, loc: Loc) {
        self.uses.push((block, function, loc));
    }

    pub fn add_error(&mut self, block: BlockId, error: Diagnostic) {
        self.errors.push((block, error));
    }

    /// Acts on what belongs to the blocks that the finished `function` still has.
    pub fn settle(
        self,
        function: &Function,
        unit: &Unit,
        globals: &mut Globals,
        session: &mut Session,
    ) {
        if self.uses.is_empty() && self.errors.is_empty() {
            return;
        }
        let mut is_live = IdVec::filled(false, function.blocks.len());
        for &block in &function.layout {
            is_live[block] = true;
        }
        for (block, error) in self.errors {
            if is_live[block] {
                session.report(error);
            }
        }
        for (block, id, loc) in self.uses {
            if !is_live[block] {
                continue;
            }
            // The optimiser may yet remove a forbidden call. If it cannot, the linker finds no definition.
            let decl = &unit.decls[id];
            if let Some(reason) = decl.attributes.error_text()
                && globals.options.purpose != Purpose::Optimized
            {
                let name = session.names.text(decl.name);
                let reason = session.names.text(reason);
                let message = format!("'{name}' must not be called: {reason}");
                session.error(loc, message);
            } else {
                globals.want(id);
            }
        }
    }
}
