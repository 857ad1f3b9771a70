//! Builtins that belong to x86-64.

use quad_c_frontend::builtin::Machine;
use quad_ir::{Access, AsmOperand, BinaryOp, Conversion, InlineAsm, Op, Type, Value};

use crate::function::Lowering;

/// Where libgcc's `__cpu_model` has its word of features.
const FEATURES_OFFSET: i32 = 12;

impl Lowering<'_, '_> {
    pub(super) fn machine_builtin(&mut self, builtin: Machine) -> Value {
        match builtin {
            Machine::Pause => self.instruction("pause", &[], &["memory"])[0],
            Machine::SaveRegisters => {
                self.instruction("", &[], &["rbx", "r12", "r13", "r14", "r15"])[0]
            }
            Machine::ThreadPointer => {
                self.instruction("movq %%fs:0, %0", &[("r", Type::Ptr)], &[])[0]
            }
            Machine::Timestamp => {
                let halves = self.instruction("rdtsc", &[("a", Type::I32), ("d", Type::I32)], &[]);
                let [low, high] = [0, 1].map(|half| {
                    self.builder
                        .resize(halves[half], Type::I64, Conversion::ZeroExtend)
                });
                let high = self.builder.binary_with(BinaryOp::Shl, high, 32);
                self.builder.binary(BinaryOp::Or, high, low)
            }
            Machine::DetectProcessor => self.call_library("__cpu_indicator_init", &[], Type::I32),
            Machine::HasFeature(bit) => {
                let model = self.library_function("__cpu_model");
                let features = self
                    .builder
                    .load(Type::I32, model, FEATURES_OFFSET, Access::PLAIN);
                self.extract_bits(features, bit.into(), 1, false)
            }
        }
    }

    /// Gives the outputs, and after them a value that stands for none.
    fn instruction(
        &mut self,
        template: &str,
        outputs: &[(&str, Type)],
        clobbers: &[&str],
    ) -> Vec<Value> {
        let operands = outputs.iter().map(|&(constraint, ty)| AsmOperand::Output {
            constraint: constraint.into(),
            ty,
            is_early_clobber: false,
        });
        let clobbers = clobbers.iter().map(|&name| name.into()).collect();
        let asm = self.builder.function.asms.push(InlineAsm {
            template: template.into(),
            operands: operands.collect(),
            clobbers,
            is_volatile: true,
        });
        let of = self.builder.emit(
            Op::Asm {
                asm,
                operands: Default::default(),
            },
            Type::Void,
        );
        let mut values: Vec<Value> = outputs
            .iter()
            .zip(0..)
            .map(|(output, index)| self.builder.emit(Op::Output { of, index }, output.1))
            .collect();
        values.push(self.nothing());
        values
    }
}
