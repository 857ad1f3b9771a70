//! Moving the lanes of vectors: to and from scalars, and among themselves.

use quad_ir::vector::{integer_lane, repeated};
use quad_ir::{Type, Value};

use super::Selector;
use super::vector::on_lanes;
use crate::a64::access::Access;
use crate::a64::immediate;
use crate::a64::inst::{Address, Inst, Operation};
use crate::a64::register::Size;
use crate::a64::table::Op as A;
use crate::a64::table::field::{Extend, element};
use crate::machine::register::Reg;

/// The shuffles that are one instruction. Each gives the lane that it picks for an index, among those
/// of two vectors that have this many each.
type Pattern = (A, fn(u64, u64) -> u64);
const PATTERNS: [Pattern; 6] = [
    (A::VUzp1, |index, _| 2 * index),
    (A::VUzp2, |index, _| 2 * index + 1),
    (A::VZip1, |index, count| index % 2 * count + index / 2),
    (A::VZip2, |index, count| {
        index % 2 * count + (count + index) / 2
    }),
    (A::VTrn1, |index, count| index % 2 * count + (index & !1)),
    (A::VTrn2, |index, count| index % 2 * count + (index | 1)),
];

/// The instruction that picks these lanes, where only the remainders by `modulus` matter.
fn pattern(lane: Size, picks: &[u64], modulus: u64) -> Option<Operation> {
    let count = picks.len() as u64;
    let follows = |pick: &dyn Fn(u64) -> u64| {
        (0..)
            .zip(picks)
            .all(|(index, wanted)| pick(index) % modulus == wanted % modulus)
    };
    let first = picks[0] % modulus;
    if first < count && follows(&|_| first) {
        return Some(A::VDupLane.full().with(element(lane, first as u32)));
    }
    if first < count && follows(&|index| first + index) {
        return Some(A::VExt.with((first as u32 * lane.bytes()) << 11));
    }
    let (op, _) = PATTERNS
        .into_iter()
        .find(|(_, pick)| follows(&|index| pick(index, count)))?;
    Some(on_lanes(op, lane))
}

/// Sixteen bytes, each made from its index.
fn bytes(byte: impl Fn(u32) -> u32) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|index| byte(index as u32) as u8))
}

impl Selector<'_> {
    /// A vector with a general register in every lane.
    pub(super) fn splat(&mut self, lane: Size, src: Reg) -> Reg {
        let op = if lane == Size::Double {
            A::VDupX
        } else {
            A::VDupW
        };
        self.get_vector(on_lanes(op, lane).left(src))
    }

    pub(super) fn spread(&mut self, value: Value, ty: Type, scalar: Value) {
        let src = self.reg(scalar);
        if ty.is_float() {
            return self.set(value, on_lanes(A::VDupLane, Size::of(ty)).left(src));
        }
        let whole = self.splat(Size::of(ty), src);
        self.define(value, whole);
    }

    /// The bits for a lane whose index is known.
    fn known_element(&self, lane: Size, index: Value) -> Option<u32> {
        let index = self.function.integer(index)? as u32;
        Some(element(lane, index % (16 / lane.bytes())))
    }

    /// Puts a vector in the scratch slot, and gives the address of one lane there.
    fn lane_in_memory(&mut self, lane: Size, vector: Value, index: Value) -> Address {
        let scratch = Address::slot(self.scratch_slot());
        self.store_value(vector, scratch, false);
        let mask =
            immediate::logical((16 / lane.bytes() - 1).into(), Size::Word).expect("it is a run");
        let index = A::AndImmediate.with(mask).left(self.reg(index));
        let base = self.address_in_reg(scratch);
        Address::indexed(
            base,
            self.get(index),
            Extend::UnsignedDouble,
            lane != Size::Byte,
        )
    }

    pub(super) fn extract(&mut self, value: Value, vector: Value, index: Value) {
        let ty = self.ty(value);
        let lane = Size::of(ty);
        let Some(element) = self.known_element(lane, index) else {
            let address = self.lane_in_memory(lane, vector, index);
            let dst = self.result(value);
            return self.load_reg(ty, dst, address, false);
        };
        let operation = match ty {
            // A scalar is the first lane of its register.
            Type::F32 | Type::F64 if self.function.integer(index) == Some(0) => {
                return self.copy(value, vector);
            }
            Type::F32 | Type::F64 => A::VDupLane.full(),
            Type::I64 => A::VUmovX.bare(),
            _ => A::VUmovW.bare(),
        };
        let vector = self.reg(vector);
        self.set(value, operation.with(element).left(vector));
    }

    pub(super) fn insert_lane(&mut self, value: Value, vector: Value, scalar: Value, index: Value) {
        let ty = self.ty(scalar);
        let lane = Size::of(ty);
        let Some(element) = self.known_element(lane, index) else {
            let address = self.lane_in_memory(lane, vector, index);
            self.store_value(scalar, address, false);
            let dst = self.result(value);
            let scratch = Address::slot(self.scratch_slot());
            return self.emit(Inst::memory(Access::LoadQ, dst, scratch));
        };
        if ty.is_float()
            && self.function.integer(index) == Some(0)
            && self.op(vector) == quad_ir::Op::Undefined
        {
            return self.copy(value, scalar);
        }
        let op = match ty {
            Type::F32 | Type::F64 => A::VInsLane,
            Type::I64 => A::VInsX,
            _ => A::VInsW,
        };
        let operation = op.with(element).left(self.reg(scalar));
        let old = self.reg(vector);
        self.change(value, operation, old);
    }

    /// `tbl` picks any bytes of one vector, and gives zero for an index that is past its end.
    pub(super) fn shuffle(&mut self, value: Value, ty: Type, sources: [Value; 2], indices: Value) {
        let lane = Size::of(ty);
        let size = lane.bytes();
        let count = u64::from(16 / size);
        let Some(picks) = self.function.constant_lanes(indices, integer_lane(ty)) else {
            let table = self.byte_indices(lane, indices);
            let sixteen = self.vector_constant(Type::V128, repeated(Type::I8, 16));
            let other = self.get_vector(A::VEor.full().on(table, sixteen));
            return self.look_up_both(value, sources, [table, other]);
        };

        let side = |pick: &u64| sources[(pick / count % 2) as usize];
        let only =
            Some(side(&picks[0])).filter(|&first| picks.iter().all(|pick| side(pick) == first));
        let (sources, modulus) = only.map_or((sources, 2 * count), |only| ([only; 2], count));
        let flipped = Vec::from_iter(picks.iter().map(|pick| pick ^ count));
        for (picks, [first, second]) in [(&picks, sources), (&flipped, [sources[1], sources[0]])] {
            if let Some(mut operation) = pattern(lane, picks, modulus) {
                if operation.op != A::VDupLane {
                    operation = operation.right(self.reg(second));
                }
                let first = self.reg(first);
                return self.set(value, operation.left(first));
            }
        }
        let table =
            bytes(|index| (picks[(index / size) as usize] % modulus) as u32 * size + index % size);
        if let Some(only) = only {
            let operation = A::VTbl
                .bare()
                .on(self.reg(only), self.vector_constant(Type::V128, table));
            return self.set(value, operation);
        }
        let tables = [table, table ^ repeated(Type::I8, 16)]
            .map(|bits| self.vector_constant(Type::V128, bits));
        self.look_up_both(value, sources, tables);
    }

    fn look_up_both(&mut self, value: Value, sources: [Value; 2], tables: [Reg; 2]) {
        let [first, second] = [0, 1].map(|side| {
            let source = self.reg(sources[side]);
            self.get_vector(A::VTbl.bare().on(source, tables[side]))
        });
        self.set(value, A::VOrr.full().on(first, second));
    }

    /// Turns the indices of lanes into those of their bytes, from 0 to 31.
    fn byte_indices(&mut self, lane: Size, indices: Value) -> Reg {
        let size = lane.bytes();
        let mut table = self.reg(indices);
        let mut apply = |this: &mut Self, operation: Operation, bits| {
            let constant = this.vector_constant(Type::V128, bits);
            table = this.get_vector(operation.on(table, constant));
        };
        if lane != Size::Byte {
            apply(self, A::VTbl.bare(), bytes(|index| index / size * size));
            apply(self, on_lanes(A::VMul, Size::Byte), bytes(|_| size));
            apply(self, A::VOrr.full(), bytes(|index| index % size));
        }
        apply(self, A::VAnd.full(), bytes(|_| 31));
        table
    }
}
