//! Gathers and scatters.

use quad_ir::machine::Instruction;
use quad_ir::{Value, ValueList};

use super::Selector;
use crate::machine::register::{Class, Reg};
use crate::x64::inst::Inst;
use crate::x64::vector::VectorOp;

impl Selector<'_> {
    pub(super) fn indexed(
        &mut self,
        value: Value,
        instruction: Instruction,
        scale: u8,
        operands: ValueList,
    ) {
        let row = instruction.row();
        let length = self.function.vector_length(value);
        let features = self.options.target.features;
        if row.encoding(length, false, features).is_err() {
            return self.unsupported(&row.name, self.ty(value));
        }
        let is_gather = row.result != b'p';
        let [data, mask, base, indices] = match self.function.operands[operands] {
            [old, mask, base, indices] if is_gather => [old, mask, base, indices],
            [base, mask, indices, stored] => [stored, mask, base, indices],
            _ => unreachable!("a gather or a scatter has four operands"),
        };
        let base = self.reg(base);
        let indices = self.reg(indices);
        let mut data = self.reg(data);
        if is_gather {
            data = self.apart_from(data, &[indices]);
        }
        let (mask, class) = if row.takes_mask() {
            (self.mask(mask), Class::Mask)
        } else {
            let signs = self.reg(mask);
            (self.apart_from(signs, &[indices, data]), Class::Vector)
        };
        let inst = Inst::Indexed {
            op: VectorOp::new(instruction, length, false, scale),
            dst: is_gather.then(|| self.result(value)),
            data,
            spent: self.code.new_reg(class),
            mask,
            base,
            indices,
        };
        self.emit(inst);
    }

    /// A gather faults if two of its vectors are in one register.
    fn apart_from(&mut self, src: Reg, others: &[Reg]) -> Reg {
        if !others.contains(&src) {
            return src;
        }
        self.make_vector(|dst| Inst::Copy { dst, src })
    }
}
