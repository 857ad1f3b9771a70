//! Which instructions the inner loop can do by itself, and how.

use quad_ir::{BinaryOp, Comparison, Conversion, Type, UnaryOp};

use super::{Inst, Operation};

/// Integers in cells are sign-extended, so most shortcuts serve every width.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Shortcut {
    #[default]
    None,
    Constant,
    Address,
    Move,
    Undefine,
    CheckedAdd32,
    CheckedSub32,
    CheckedMul32,
    CheckedAdd64,
    CheckedSub64,
    CheckedMul64,
    Add,
    Sub,
    Mul,
    SignedDiv,
    SignedRem,
    UnsignedDiv,
    UnsignedRem,
    And,
    Or,
    Xor,
    Not,
    Shl,
    CheckedShl,
    LShr,
    AShr,
    Truncate,
    ZeroExtend,
    Strip,
    AddDouble,
    SubDouble,
    MulDouble,
    DivDouble,
    AddFloat,
    SubFloat,
    MulFloat,
    DivFloat,
    SignedToDouble,
    DoubleToSigned,
    FloatToDouble,
    DoubleToFloat,
    CompareSigned,
    CompareUnsigned,
    ComparePointers,
    CompareDoubles,
    CompareFloats,
    BranchEqual,
    BranchNotEqual,
    BranchLess,
    BranchNotLess,
    BranchSigned,
    BranchUnsigned,
    BranchPointers,
    BranchDoubles,
    BranchFloats,
    Taint,
    Require,
    Violation,
    Locate,
    Distance,
    Bound,
    Unbound,
    Load8,
    Load16,
    Load32,
    LoadUnsigned8,
    LoadUnsigned16,
    LoadUnsigned32,
    Load64,
    LoadPointer,
    Store8,
    Store16,
    Store32,
    Store64,
    CopyWords,
    Jump,
    Switch,
    Call,
    CallIndirect,
    Return,
}

impl Shortcut {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    pub const UNORDERED: u8 = 8;
}

impl Inst {
    /// Sets the shortcut and its detail. `has_fenv`: the program looks at the floating-point environment.
    pub fn choose_shortcut(&mut self, operation: Operation, ty: Type, has_fenv: bool) {
        let spare_bits = |ty: Type| (64 - ty.bits().min(64)) as u8;
        self.detail = spare_bits(ty);
        self.shortcut = match operation {
            _ if ty.size() > 8 => Shortcut::None,
            Operation::Constant => Shortcut::Constant,
            Operation::Address { is_sealed } => {
                self.detail = is_sealed.into();
                Shortcut::Address
            }
            Operation::Move => Shortcut::Move,
            Operation::Undefine => Shortcut::Undefine,
            Operation::Unary(UnaryOp::Not) => Shortcut::Not,
            Operation::Binary { .. } if has_fenv && ty.is_float() => Shortcut::None,
            Operation::Binary { op, is_checked, .. } => binary(op, ty, is_checked),
            Operation::Convert(_, to)
                if to.size() > 8 || has_fenv && (ty.is_float() || to.is_float()) =>
            {
                Shortcut::None
            }
            Operation::Convert(op, to) => {
                if op != Conversion::ZeroExtend {
                    self.detail = spare_bits(to);
                }
                conversion(op, ty, to)
            }
            Operation::Compare(op) => {
                self.detail = outcomes(op);
                comparison(op, ty).0
            }
            Operation::Branch { op, is_negated, .. } => {
                self.detail = outcomes(op) ^ if is_negated { 15 } else { 0 };
                match (comparison(op, ty).1, self.detail & 7) {
                    (Shortcut::BranchUnsigned, 0b010) => Shortcut::BranchEqual,
                    (Shortcut::BranchUnsigned, 0b101) => Shortcut::BranchNotEqual,
                    (Shortcut::BranchSigned, 0b001) => Shortcut::BranchLess,
                    (Shortcut::BranchSigned, 0b110) => Shortcut::BranchNotLess,
                    (general, _) => general,
                }
            }
            Operation::Taint => Shortcut::Taint,
            Operation::Require => Shortcut::Require,
            Operation::Violation(_) => Shortcut::Violation,
            Operation::Locate => Shortcut::Locate,
            Operation::Distance => Shortcut::Distance,
            Operation::Bound => Shortcut::Bound,
            Operation::Unbound => Shortcut::Unbound,
            Operation::Load { is_unsigned, .. } => match (ty.size(), is_unsigned) {
                (1, false) => Shortcut::Load8,
                (2, false) => Shortcut::Load16,
                (4, false) => Shortcut::Load32,
                (1, true) => Shortcut::LoadUnsigned8,
                (2, true) => Shortcut::LoadUnsigned16,
                (4, true) => Shortcut::LoadUnsigned32,
                _ if ty == Type::Ptr => Shortcut::LoadPointer,
                _ => Shortcut::Load64,
            },
            Operation::Store { .. } => match ty.size() {
                1 => Shortcut::Store8,
                2 => Shortcut::Store16,
                4 => Shortcut::Store32,
                _ => Shortcut::Store64,
            },
            Operation::Copy if self.extra.is_multiple_of(8) && self.extra <= 64 => {
                Shortcut::CopyWords
            }
            Operation::Jump => Shortcut::Jump,
            Operation::Switch => Shortcut::Switch,
            Operation::Call(_) => Shortcut::Call,
            Operation::CallIndirect => Shortcut::CallIndirect,
            Operation::Return => Shortcut::Return,
            _ => Shortcut::None,
        };
    }
}

fn binary(op: BinaryOp, ty: Type, is_checked: bool) -> Shortcut {
    match (op, ty, is_checked) {
        (BinaryOp::Add, Type::I32, true) => Shortcut::CheckedAdd32,
        (BinaryOp::Sub, Type::I32, true) => Shortcut::CheckedSub32,
        (BinaryOp::Mul, Type::I32, true) => Shortcut::CheckedMul32,
        (BinaryOp::Add, Type::I64, true) => Shortcut::CheckedAdd64,
        (BinaryOp::Sub, Type::I64, true) => Shortcut::CheckedSub64,
        (BinaryOp::Mul, Type::I64, true) => Shortcut::CheckedMul64,
        (BinaryOp::Shl, _, true) => Shortcut::CheckedShl,
        (_, _, true) => Shortcut::None,
        (BinaryOp::Add, ..) => Shortcut::Add,
        (BinaryOp::Sub, ..) => Shortcut::Sub,
        (BinaryOp::Mul, ..) => Shortcut::Mul,
        (BinaryOp::SDiv, ..) => Shortcut::SignedDiv,
        (BinaryOp::SRem, ..) => Shortcut::SignedRem,
        (BinaryOp::UDiv, ..) => Shortcut::UnsignedDiv,
        (BinaryOp::URem, ..) => Shortcut::UnsignedRem,
        (BinaryOp::And, ..) => Shortcut::And,
        (BinaryOp::Or, ..) => Shortcut::Or,
        (BinaryOp::Xor, ..) => Shortcut::Xor,
        (BinaryOp::Shl, ..) => Shortcut::Shl,
        (BinaryOp::LShr, ..) => Shortcut::LShr,
        (BinaryOp::AShr, ..) => Shortcut::AShr,
        (BinaryOp::FAdd, Type::F64, _) => Shortcut::AddDouble,
        (BinaryOp::FSub, Type::F64, _) => Shortcut::SubDouble,
        (BinaryOp::FMul, Type::F64, _) => Shortcut::MulDouble,
        (BinaryOp::FDiv, Type::F64, _) => Shortcut::DivDouble,
        (BinaryOp::FAdd, Type::F32, _) => Shortcut::AddFloat,
        (BinaryOp::FSub, Type::F32, _) => Shortcut::SubFloat,
        (BinaryOp::FMul, Type::F32, _) => Shortcut::MulFloat,
        (BinaryOp::FDiv, Type::F32, _) => Shortcut::DivFloat,
        _ => Shortcut::None,
    }
}

fn conversion(op: Conversion, from: Type, to: Type) -> Shortcut {
    match (op, from, to) {
        (Conversion::Truncate, ..) => Shortcut::Truncate,
        (Conversion::ZeroExtend, ..) => Shortcut::ZeroExtend,
        (Conversion::PointerToInteger, ..) => Shortcut::Strip,
        (Conversion::SignedToFloat, _, Type::F64) => Shortcut::SignedToDouble,
        (Conversion::FloatToSigned, Type::F64, _) => Shortcut::DoubleToSigned,
        (Conversion::FloatResize, Type::F32, Type::F64) => Shortcut::FloatToDouble,
        (Conversion::FloatResize, Type::F64, Type::F32) => Shortcut::DoubleToFloat,
        _ => Shortcut::None,
    }
}

/// The shortcuts that give a truth value, and that branch.
fn comparison(op: Comparison, ty: Type) -> (Shortcut, Shortcut) {
    match ty {
        Type::Ptr => (Shortcut::ComparePointers, Shortcut::BranchPointers),
        Type::F64 => (Shortcut::CompareDoubles, Shortcut::BranchDoubles),
        Type::F32 => (Shortcut::CompareFloats, Shortcut::BranchFloats),
        Type::F16 => (Shortcut::None, Shortcut::None),
        _ if op.is_signed() => (Shortcut::CompareSigned, Shortcut::BranchSigned),
        _ => (Shortcut::CompareUnsigned, Shortcut::BranchUnsigned),
    }
}

/// The outcomes for which a comparison holds.
fn outcomes(op: Comparison) -> u8 {
    use Comparison::*;
    match op {
        Equal | FEqual => Shortcut::EQUAL,
        NotEqual | FNotEqual => Shortcut::LESS | Shortcut::GREATER | Shortcut::UNORDERED,
        SLess | ULess | FLess | FQuietLess => Shortcut::LESS,
        SLessEqual | ULessEqual | FLessEqual | FQuietLessEqual => Shortcut::LESS | Shortcut::EQUAL,
        SGreater | UGreater | FGreater | FQuietGreater => Shortcut::GREATER,
        SGreaterEqual | UGreaterEqual | FGreaterEqual | FQuietGreaterEqual => {
            Shortcut::GREATER | Shortcut::EQUAL
        }
        FUnordered => Shortcut::UNORDERED,
    }
}
