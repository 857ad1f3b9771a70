//! The steps of a recipe that put a vector together from lanes or from shorter vectors.

use quad_ir::{Access, Data, Definition, Type, Value};

use super::instruction::vector_type;
use super::{Cook, Cooked};

impl Cook<'_, '_> {
    /// A vector of `size` bytes that holds `word` in each eight.
    pub(super) fn repeated(&mut self, word: i64, size: u32) -> Value {
        let word = u128::from(word as u64);
        self.out
            .builder
            .constant(vector_type(size), word << 64 | word)
    }

    /// The vector that starts with these lanes, and repeats them until it is full.
    pub(super) fn of_lanes(&mut self, mut lanes: Vec<Value>) -> Cooked {
        let mut size = self.intrinsic.lane_size();
        if let Some(constant) = self.of_constant_lanes(&lanes) {
            return Ok(constant);
        }
        let broadcast =
            ["pbroadcastb", "pbroadcastw", "pbroadcastd", "pbroadcastq"][size.ilog2() as usize];
        if lanes.len() == 1 && self.has_instruction(broadcast, &lanes) {
            return self.instruction(broadcast, &lanes);
        }
        // Each round interleaves neighbours, and so doubles the bytes that count in each value.
        while size < 16 {
            let interleave =
                ["punpcklbw", "punpcklwd", "punpckldq", "punpcklqdq"][size.ilog2() as usize];
            let mut pairs = Vec::new();
            for pair in lanes.chunks(2) {
                let low = self.coerce(pair[0], Type::V128)?;
                pairs.push(self.instruction(interleave, &[low, *pair.get(1).unwrap_or(&low)])?);
            }
            lanes = pairs;
            size *= 2;
        }
        self.join(lanes)
    }

    fn of_constant_lanes(&mut self, lanes: &[Value]) -> Option<Value> {
        let width = self.intrinsic.width();
        let size = self.intrinsic.lane_size() as usize;
        let mut bytes = Vec::new();
        for &lane in lanes.iter().cycle().take(width as usize / size) {
            let bits = self.out.builder.function.constant(lane)?;
            bytes.extend(&bits.to_le_bytes()[..size]);
        }
        let ty = vector_type(width);
        let (parts, _) = bytes.as_chunks::<16>();
        if parts.iter().all(|part| *part == parts[0]) {
            return Some(self.out.builder.constant(ty, u128::from_le_bytes(parts[0])));
        }
        let data = Data {
            size: width.into(),
            bytes,
            is_read_only: true,
            ..Data::default()
        };
        let id = self
            .out
            .globals
            .add_private("vector", Definition::Data(data));
        self.out.globals.table[id].align = width;
        let address = self.out.address_of_private(id);
        Some(self.out.builder.load(ty, address, 0, Access::PLAIN))
    }

    /// The vector that starts with these shorter ones, and repeats them until it is full.
    pub(super) fn join(&mut self, mut parts: Vec<Value>) -> Cooked {
        while self.ty(parts[0]).size() < self.intrinsic.width() {
            let whole = vector_type(2 * self.ty(parts[0]).size());
            let insert = if whole == Type::V256 {
                "insertf128"
            } else {
                "insertf64x4"
            };
            let mut pairs = Vec::new();
            for pair in parts.chunks(2) {
                let low = self.coerce(pair[0], whole)?;
                pairs.push(self.with_immediate(insert, &[low, pair[pair.len() - 1]], 1)?);
            }
            parts = pairs;
        }
        Ok(parts[0])
    }
}
