//! Inline asm. The back end makes each statement a function of its own, which takes the address of its operands.

use std::sync::Arc;

use quad_codegen::Compiler;
use quad_ir::{Access, AsmId, AsmOperand, Builder, Function, Op, Signature, Type};

use super::{Cpu, Pace, Unwind};
use crate::bytecode::ASM_STRIDE;

impl Cpu {
    pub(super) fn asm(&mut self, id: AsmId, cells: i32, types: &[Type]) -> Result<(), Unwind> {
        let (function, cells) = (self.thread.pc.function, self.frame_address(cells));
        let (image, ir) = (self.image, &self.image.functions[function].ir);
        if !self.asm_stubs.contains_key(&(function, id)) {
            let compiled = stub(ir, id, types)
                .and_then(|stub| Compiler::new(Default::default()).compile(stub).ok());
            let code = compiled
                .as_ref()
                .and_then(|compiled| compiled.self_contained_bytes());
            let Some(address) = code.and_then(|code| self.native.add_code(code, image)) else {
                self.refuse("this asm statement, which needs an assembler or a linker")
            };
            self.asm_stubs.insert((function, id), address);
        }
        let asm = &ir.asms[id];
        let touches_memory = asm.clobbers.iter().any(|clobber| clobber == "memory");
        for (index, operand) in asm.operands.iter().enumerate() {
            let cell = cells + index as u64 * ASM_STRIDE as u64;
            match operand {
                AsmOperand::Output { .. } => self.memory.define(cell, ASM_STRIDE as u64),
                _ if (touches_memory || *operand == AsmOperand::Memory)
                    && types[index].size() == 8 =>
                {
                    let pointer = self.memory.read(cell, 8).pointer();
                    self.memory.lend(pointer);
                }
                _ => {}
            }
        }
        let (address, signature) = (
            self.asm_stubs[&(function, id)],
            Signature::scalar(&[Type::Ptr], Type::Void),
        );
        self.call_foreign(
            ("asm", address),
            &signature,
            &[cells.into()],
            None,
            Pace::Quick,
        )
        .map(drop)
    }
}

fn stub(owner: &Function, id: AsmId, types: &[Type]) -> Option<Function> {
    let asm = &owner.asms[id];
    let mut inputs = owner
        .insts
        .as_slice()
        .iter()
        .find_map(|inst| match inst.op {
            Op::Asm { asm, operands } if asm == id => Some(owner.operands[operands].iter()),
            _ => None,
        })?;
    let mut builder = Builder::new(Function::new(
        owner.global,
        Arc::new(Signature::scalar(&[Type::Ptr], Type::Void)),
        owner.loc,
    ));
    let cells = builder.function.params_of(builder.function.entry())[0];
    let mut operands = Vec::new();
    for (index, (operand, &ty)) in asm.operands.iter().zip(types).enumerate() {
        match operand {
            AsmOperand::Output { .. } => {}
            AsmOperand::Immediate => {
                operands.push(builder.constant(ty, owner.constant(*inputs.next()?)?))
            }
            _ => {
                inputs.next();
                operands.push(builder.load(ty, cells, index as i32 * ASM_STRIDE, Access::PLAIN));
            }
        }
    }
    let (copy, operands) = (
        builder.function.asms.push(asm.clone()),
        builder.list(&operands),
    );
    let statement = builder.emit(
        Op::Asm {
            asm: copy,
            operands,
        },
        Type::Void,
    );
    for (index, operand) in asm.operands.iter().enumerate() {
        if let AsmOperand::Output { ty, .. } = *operand {
            let output = builder.emit(
                Op::Output {
                    of: statement,
                    index: index as u32,
                },
                ty,
            );
            builder.store(output, cells, index as i32 * ASM_STRIDE, Access::PLAIN);
        }
    }
    builder.return_values(&[]);
    Some(builder.finish())
}
