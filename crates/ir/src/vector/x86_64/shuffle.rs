//! Shuffles. The processor has many instructions that each make a few patterns, and nearly all of them work within each
//! *block* of sixteen bytes.
//!
//! A pattern is first restated in the widest lanes that it moves whole. Then the cheap instructions are tried, and last the
//! general ways: a shuffle of bytes by a constant, and a choice between one shuffle of each source.

use super::{Recipes, letter};
use crate::Type::{self, I8, I16, I32, I64, V128, V256};
use crate::vector::{Special, integer_lane, lane_of_size};
use crate::{BinaryOp, Value};

/// The instruction that interleaves the lower or the upper lanes of each block of two vectors.
pub(super) fn unpack(lane: Type, is_high: bool) -> &'static str {
    let names = if is_high {
        ["punpckhbw", "punpckhwd", "punpckhdq", "punpckhqdq"]
    } else {
        ["punpcklbw", "punpcklwd", "punpckldq", "punpcklqdq"]
    };
    names[lane.size().ilog2() as usize]
}

/// For each lane of the result, its index among the lanes of the first source and then of the second.
#[derive(Clone)]
struct Pattern {
    size: usize,
    picks: Vec<usize>,
}

impl Pattern {
    fn lane(&self) -> Type {
        lane_of_size(self.size as u32)
    }

    fn is(&self, pick: impl Fn(usize) -> usize) -> bool {
        self.picks
            .iter()
            .enumerate()
            .all(|(index, &chosen)| chosen == pick(index))
    }

    /// The same in lanes twice as wide, if neighbours stay together.
    fn widened(&self) -> Option<Pattern> {
        let mut picks = Vec::new();
        for pair in self.picks.chunks(2) {
            if pair[0] % 2 != 0 || pair.get(1) != Some(&(pair[0] + 1)) {
                return None;
            }
            picks.push(pair[0] / 2);
        }
        Some(Pattern {
            size: 2 * self.size,
            picks,
        })
    }

    /// The same in narrower lanes.
    fn in_lanes_of(&self, size: usize) -> Pattern {
        let ratio = self.size / size;
        let parts = |&pick: &usize| pick * ratio..(pick + 1) * ratio;
        Pattern {
            size,
            picks: self.picks.iter().flat_map(parts).collect(),
        }
    }

    /// The pattern of one block, if every block does the same with its own lanes.
    fn of_block(&self) -> Option<Pattern> {
        let count = self.picks.len();
        let within = 16 / self.size;
        let local = |pick: usize| pick / count * within + pick % within;
        let picks = Vec::from_iter(self.picks[..within].iter().map(|&pick| local(pick)));
        let spread = |index: usize| {
            let pick = picks[index % within];
            pick / within * count + index / within * within + pick % within
        };
        if !self.is(spread) {
            return None;
        }
        Some(Pattern { picks, ..*self })
    }
}

/// The immediate that holds four choices among four.
fn selector(picks: &[usize]) -> u8 {
    let fields = picks
        .iter()
        .enumerate()
        .map(|(index, pick)| (pick % 4) << (2 * index));
    fields.sum::<usize>() as u8
}

impl Recipes<'_, '_> {
    pub(super) fn shuffle_by(
        &mut self,
        lane: Type,
        first: Value,
        second: Value,
        indices: Value,
    ) -> Option<Value> {
        if let Some(picks) = self.out.function.constant_lanes(indices, lane) {
            return self.shuffle(lane, first, second, |index| picks[index] as usize);
        }
        if first != second {
            return self.row(
                &format!("permt2{}", letter(lane)),
                &[first, indices, second],
            );
        }
        match (self.ty, lane.size()) {
            (V128, 1) => {
                let indices = self.bitwise_with(BinaryOp::And, I8, indices, 15);
                self.row("pshufb", &[first, indices])
            }
            (V128, 4) => self.row("permilps", &[first, indices]),
            _ => self.row(&format!("perm{}", letter(lane)), &[indices, first]),
        }
    }

    pub(super) fn shuffle(
        &mut self,
        lane: Type,
        mut first: Value,
        second: Value,
        pick: impl Fn(usize) -> usize,
    ) -> Option<Value> {
        let count = (self.ty.size() / lane.size()) as usize;
        let mut picks = Vec::from_iter((0..count).map(|index| pick(index) % (2 * count)));
        if picks.iter().all(|&pick| pick >= count) {
            first = second;
        }
        let has_one_source = first == second || picks.iter().all(|&pick| pick < count);
        let mut pattern = Pattern {
            size: lane.size() as usize,
            picks: picks.clone(),
        };
        if has_one_source {
            picks.iter_mut().for_each(|pick| *pick %= count);
            let single = Pattern { picks, ..pattern };
            if let Some(permuted) = self.permute(&widest(single), first) {
                return Some(permuted);
            }
        }
        // One source that was given twice may still fit an instruction for two.
        pattern = widest(pattern);
        if let Some(mixed) = self.mix(&pattern, first, second) {
            return Some(mixed);
        }
        if has_one_source {
            return None;
        }
        self.blend_permutations(&pattern, first, second)
    }

    fn indices(&mut self, pattern: &Pattern) -> Option<Value> {
        let lanes = Vec::from_iter(pattern.picks.iter().map(|&pick| pick as u64));
        self.lanes(pattern.lane(), &lanes)
    }

    /// A constant with these lanes.
    fn lanes(&mut self, lane: Type, lanes: &[u64]) -> Option<Value> {
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let repeats = lanes
            .chunks(16 / lane.size() as usize)
            .all(|block| lanes.starts_with(block));
        let Some(half) = self.half_type().filter(|_| !repeats) else {
            return Some(self.out.constant_lanes(lane, lanes));
        };
        let low = self.at(half, |this| this.lanes(lane, low))?;
        let high = self.at(half, |this| this.lanes(lane, high))?;
        self.join(low, high)
    }

    /// A shuffle of one vector.
    fn permute(&mut self, pattern: &Pattern, source: Value) -> Option<Value> {
        if pattern.is(|index| index) {
            return Some(source);
        }
        if let Some(block) = pattern.of_block()
            && let Some(permuted) = self.permute_blocks(&block, source)
        {
            return Some(permuted);
        }
        if self.ty == V128 {
            return None;
        }
        if (self.ty, pattern.size) == (V256, 8)
            && let Some(permuted) = self.row_with("permq.i", &[source], selector(&pattern.picks))
        {
            return Some(permuted);
        }
        let indices = self.indices(pattern)?;
        if let Some(permuted) = self.row(
            &format!("perm{}", letter(pattern.lane())),
            &[indices, source],
        ) {
            return Some(permuted);
        }
        if self.ty != V256 {
            return None;
        }
        // Each byte comes from its own block, or from the same block of a copy whose blocks are exchanged.
        let exchanged = self.row_with("perm2f128", &[source, source], 0x01)?;
        let bytes = pattern.in_lanes_of(1);
        let mut parts = Vec::new();
        for (from, crosses) in [(source, false), (exchanged, true)] {
            let mut picks = Vec::new();
            for (index, &pick) in bytes.picks.iter().enumerate() {
                let is_taken = (pick / 16 != index / 16) == crosses;
                picks.push(if is_taken { pick as u64 % 16 } else { 0x80 });
            }
            if picks.iter().any(|&pick| pick != 0x80) {
                let indices = self.lanes(I8, &picks)?;
                parts.push(self.row("pshufb", &[from, indices])?);
            }
        }
        parts
            .into_iter()
            .reduce(|one, other| self.bitwise(BinaryOp::Or, one, other))
    }

    /// The same shuffle of each block of one vector.
    fn permute_blocks(&mut self, block: &Pattern, source: Value) -> Option<Value> {
        if block.size >= 4 {
            let immediate = selector(&block.in_lanes_of(4).picks);
            return self
                .row_with("pshufd", &[source], immediate)
                .or_else(|| self.row_with("permilps.i", &[source], immediate));
        }
        let count = block.picks.len();
        for is_high in [false, true] {
            if block.is(|index| (usize::from(is_high) * count + index) / 2) {
                return self.row(unpack(block.lane(), is_high), &[source, source]);
            }
        }
        let bytes = block.in_lanes_of(1).picks;
        let all_bytes = bytes.iter().cycle().take(self.ty.size() as usize);
        let indices = self.lanes(I8, &Vec::from_iter(all_bytes.map(|&pick| pick as u64)))?;
        if let Some(permuted) = self.row("pshufb", &[source, indices]) {
            return Some(permuted);
        }
        if block.size == 1 {
            // Pairs that are only turned round can be moved as words.
            let turned = Pattern {
                size: 1,
                picks: block.picks.iter().map(|pick| pick ^ 1).collect(),
            };
            let moved = self.permute(&widest(turned.widened()?), source)?;
            return self.rotate_by(I16, moved, 8);
        }
        // Each half of the result must come from one half of the source.
        let (low, high) = block.picks.split_at(4);
        if [low, high]
            .iter()
            .any(|half| half.iter().any(|pick| pick / 4 != half[0] / 4))
        {
            return None;
        }
        let halves = self.shuffle(I64, source, source, |index| block.picks[index % 2 * 4] / 4)?;
        let lower_done = self.row_with("pshuflw", &[halves], selector(low))?;
        self.row_with("pshufhw", &[lower_done], selector(high))
    }

    /// A shuffle of two vectors that an instruction or two can do.
    fn mix(&mut self, pattern: &Pattern, first: Value, second: Value) -> Option<Value> {
        if let Some(block) = pattern.of_block()
            && let Some(mixed) = self.mix_blocks(&block, first, second)
        {
            return Some(mixed);
        }
        let lane = pattern.lane();
        let count = pattern.picks.len();
        if self.ty == V256
            && let Some(blocks) = pattern.widened()
        {
            let immediate = blocks.picks[0] | blocks.picks[1] << 4;
            return self.row_with("perm2f128", &[first, second], immediate as u8);
        }
        let indices = self.indices(pattern)?;
        if let Some(mixed) = self.row(
            &format!("permt2{}", letter(lane)),
            &[first, indices, second],
        ) {
            return Some(mixed);
        }
        for parity in [0, 1] {
            if pattern.is(|index| 2 * index + parity) {
                let packed = self.every_other(lane, first, second, parity)?;
                return self.gather_packed(packed);
            }
        }
        for half in [0, 1] {
            if self.ty == V256 && pattern.is(|index| index % 2 * count + (half * count + index) / 2)
            {
                let low = self.interleave(lane, first, second, false)?;
                let high = self.interleave(lane, first, second, true)?;
                return self.row_with("perm2f128", &[low, high], [0x20, 0x31][half]);
            }
        }
        None
    }

    fn interleave(
        &mut self,
        lane: Type,
        first: Value,
        second: Value,
        is_high: bool,
    ) -> Option<Value> {
        if let Some(mixed) = self.row(unpack(lane, is_high), &[first, second]) {
            return Some(mixed);
        }
        let name = match (lane, is_high) {
            (I32, false) => "unpcklps",
            (I32, true) => "unpckhps",
            (I64, false) => "unpcklpd",
            (I64, true) => "unpckhpd",
            _ => return None,
        };
        self.row(name, &[first, second])
    }

    fn mix_blocks(&mut self, block: &Pattern, first: Value, second: Value) -> Option<Value> {
        let count = block.picks.len();
        let (first, second, block) = if block.picks[0] < count {
            (first, second, block.clone())
        } else {
            let picks = block.picks.iter().map(|pick| pick ^ count).collect();
            (second, first, Pattern { picks, ..*block })
        };
        for is_high in [false, true] {
            if block.is(|index| index % 2 * count + (usize::from(is_high) * count + index) / 2) {
                return self.interleave(block.lane(), first, second, is_high);
            }
        }
        if block.size >= 4 {
            let words = block.in_lanes_of(4).picks;
            if words[1] < 4 && words[2] >= 4 && words[3] >= 4 {
                return self.row_with("shufps", &[first, second], selector(&words));
            }
        }
        let start = block.picks[0];
        if block.is(|index| start + index) {
            return self.row_with("palignr", &[second, first], (start * block.size) as u8);
        }
        None
    }

    /// In each block: the even or the odd lanes of `first`, and then those of `second`.
    fn every_other(
        &mut self,
        lane: Type,
        first: Value,
        second: Value,
        parity: usize,
    ) -> Option<Value> {
        let mut sources = [first, second];
        match lane {
            I64 => return self.interleave(lane, first, second, parity == 1),
            I32 => return self.row_with("shufps", &sources, [0x88, 0xdd][parity]),
            _ => {}
        }
        // With a wanted lane extended over its neighbour, packing changes no number.
        for source in &mut sources {
            *source = match (lane, parity) {
                (I8, 0) => self.bitwise_with(BinaryOp::And, I16, *source, 0xff),
                (I8, _) => self.shift_by(BinaryOp::LShr, I16, *source, 8)?,
                (_, 0) => {
                    let raised = self.shift_by(BinaryOp::Shl, I32, *source, 16)?;
                    self.shift_by(BinaryOp::AShr, I32, raised, 16)?
                }
                _ => self.shift_by(BinaryOp::AShr, I32, *source, 16)?,
            };
        }
        self.row(if lane == I8 { "packuswb" } else { "packssdw" }, &sources)
    }

    fn blend_permutations(
        &mut self,
        pattern: &Pattern,
        first: Value,
        second: Value,
    ) -> Option<Value> {
        let count = pattern.picks.len();
        let mut moved = [first, second];
        for (position, source) in moved.iter_mut().enumerate() {
            let own = |index: usize| match pattern.picks[index] {
                pick if pick / count == position => pick % count,
                _ => index,
            };
            *source = self.shuffle(pattern.lane(), *source, *source, own)?;
        }
        let lane = integer_lane(pattern.lane());
        let is_first = Vec::from_iter(
            pattern
                .picks
                .iter()
                .map(|&pick| u64::from(pick < count).wrapping_neg()),
        );
        if pattern.size >= 4 && self.ty.size() <= 32 {
            let words = pattern.in_lanes_of(4).picks;
            let bits = words
                .iter()
                .enumerate()
                .map(|(index, &pick)| (pick / words.len()) << index);
            if let Some(blended) = self.row_with("blendps", &moved, bits.sum::<usize>() as u8) {
                return Some(blended);
            }
        }
        let mask = self.lanes(lane, &is_first)?;
        self.apply(Special::Select.into(), lane, [mask, moved[0], moved[1]])
    }
}

/// The pattern in the widest lanes that it moves whole.
fn widest(mut pattern: Pattern) -> Pattern {
    while pattern.size < 8
        && let Some(wider) = pattern.widened()
    {
        pattern = wider;
    }
    pattern
}
