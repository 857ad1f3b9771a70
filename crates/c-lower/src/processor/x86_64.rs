//! x86-64's builtins, asm constraints and wide vectors.

use quad_base::limits::with_stack;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::builtin::Machine;
use quad_c_frontend::types::{Length, Ty, TypeKind, Types};
use quad_c_frontend::unit::Decl;
use quad_ir::{Access, BinaryOp, Conversion, Op, Type, Value};

use super::{AsmLetters, instruction};
use crate::emit::{Emitter, bit_field};

pub const ASM_LETTERS: AsmLetters = AsmLetters {
    immediates: &[
        ('I', 0, 31),
        ('J', 0, 63),
        ('K', -128, 127),
        ('L', 0xff, 0xffff_ffff),
        ('M', 0, 3),
        ('N', 0, 255),
        ('O', 0, 127),
        ('Z', 0, u32::MAX as i64),
        ('e', i32::MIN as i64, i32::MAX as i64),
        ('g', i32::MIN as i64, i32::MAX as i64),
        ('i', i64::MIN, i64::MAX),
        ('n', i64::MIN, i64::MAX),
        ('X', i64::MIN, i64::MAX),
    ],
    memory: &['m', 'o', 'V', 'g', 'X'],
    usual_immediates: i32::MIN as i64..=i32::MAX as i64,
    bare_modifiers: &['c', 'P', 'p'],
};

/// Where libgcc's `__cpu_model` has its word of features.
const FEATURES_OFFSET: i32 = 12;

pub fn builtin(out: &mut Emitter, builtin: Machine) -> Value {
    match builtin {
        Machine::Pause => {
            instruction(out, "pause", &[], &["memory"]);
            out.nothing()
        }
        Machine::SaveRegisters => {
            instruction(out, "", &[], &["rbx", "r12", "r13", "r14", "r15"]);
            out.nothing()
        }
        Machine::ThreadPointer => {
            let of = instruction(out, "movq %%fs:0, %0", &[("r", Type::Ptr)], &[]);
            out.builder.emit(Op::Output { of, index: 0 }, Type::Ptr)
        }
        Machine::Timestamp => {
            let of = instruction(out, "rdtsc", &[("a", Type::I32), ("d", Type::I32)], &[]);
            let builder = &mut out.builder;
            let low = builder.emit(Op::Output { of, index: 0 }, Type::I32);
            let high = builder.emit(Op::Output { of, index: 1 }, Type::I32);
            let low = builder.resize(low, Type::I64, Conversion::ZeroExtend);
            let high = builder.resize(high, Type::I64, Conversion::ZeroExtend);
            let high = builder.binary_with(BinaryOp::Shl, high, 32);
            builder.binary(BinaryOp::Or, high, low)
        }
        Machine::DetectProcessor => out.call_library("__cpu_indicator_init", &[], Type::I32),
        Machine::HasFeature(bit) => {
            let model = out.library_symbol("__cpu_model");
            let builder = &mut out.builder;
            let features = builder.load(Type::I32, model, FEATURES_OFFSET, Access::PLAIN);
            bit_field::extract(builder, features, bit.into(), 1, false)
        }
    }
}

/// In a function whose target has AVX, large vectors travel in registers that Quad lacks.
#[inline]
pub fn refuse_wide_vectors(
    out: &mut Emitter,
    function: &Decl,
    mut passed: impl Iterator<Item = Ty>,
) {
    let register_size = if function.attributes.has(Attribute::WideVectors) {
        u64::MAX
    } else if let Some(size) = out.options.target.features.vector_size {
        size.into()
    } else {
        return;
    };
    if passed.any(|ty| is_wide_vector(out.types, ty) && out.types.size(ty) <= register_size) {
        let message = "passing a vector of 32 bytes or more is not supported in a function whose target has AVX";
        out.refuse(Ty::VOID, message);
    }
}

/// Whether `ty` is or holds a vector that only AVX has registers for.
fn is_wide_vector(types: &Types, ty: Ty) -> bool {
    let size = types.size(ty);
    if !matches!(size, 32 | 64) {
        return false;
    }
    match types.kind(ty) {
        TypeKind::Vector(..) => true,
        TypeKind::Array(element, Length::Fixed(1)) => is_wide_vector(types, element),
        TypeKind::Record(id) => {
            let members = &types.members[types.records[id].members];
            let whole = members.iter().find(|member| types.size(member.ty) == size);
            whole.is_some_and(|member| with_stack(|| is_wide_vector(types, member.ty)))
        }
        _ => false,
    }
}
