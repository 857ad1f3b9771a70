//! Load forwarding: a load takes the value of an earlier load or store of the same address, if no path from there can change it.
//!
//! ```c
//! p->x = 1;  if (c) p->y = 2;  return p->x;    // becomes    return 1;
//! ```
//!
//! A table gives the last value seen at each address, in a block that dominates this one. A short search then goes back
//! along every path to that point, and asks alias analysis about each instruction that writes. Likewise, a store of what is
//! already there goes. A load of constant data is a constant.

use std::ops::Range;

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Dominators};
use quad_ir::{Access, BlockId, Conversion, Function, Op, Type, Value};

use super::scoped::Scoped;
use super::values::Values;
use crate::support::alias::{self, Aliases, Object, Region};
use crate::unit::Unit;

/// The most blocks and writers that one search looks at.
const MOST_STEPS: usize = 100;

/// A point in a block, just before the writer with this index, or else after the block's last writer.
#[derive(Clone, Copy)]
struct Point {
    block: BlockId,
    writer: usize,
}

pub struct Memory<'a> {
    flow: &'a ControlFlow,
    aliases: Aliases<'a>,
    /// The instructions that may write memory, block by block.
    writers: Vec<Value>,
    blocks: IdVec<BlockId, Range<usize>>,
    here: Point,
    /// What a place held at some point.
    contents: Scoped<'a, (Object, Option<Value>, i64), (Value, Point)>,
    /// The last search that has been through each block.
    searched: IdVec<BlockId, u32>,
    searches: u32,
    pending: Vec<BlockId>,
}

impl<'a> Memory<'a> {
    pub fn new(
        function: &Function,
        unit: &'a Unit<'a>,
        flow: &'a ControlFlow,
        dominators: &'a Dominators,
    ) -> Self {
        let mut writers = Vec::with_capacity(2 * function.layout.len());
        let mut blocks = IdVec::filled(0..0, function.blocks.len());
        for &block in &function.layout {
            let start = writers.len();
            writers.extend(
                function
                    .insts_of(block)
                    .iter()
                    .filter(|&&value| alias::writes_memory(function, unit, value)),
            );
            blocks[block] = start..writers.len();
        }
        Memory {
            flow,
            aliases: Aliases::of(function, unit),
            contents: Scoped::new(dominators, writers.len() + function.layout.len()),
            writers,
            blocks,
            here: Point {
                block: function.entry(),
                writer: 0,
            },
            searched: IdVec::filled(0, function.blocks.len()),
            searches: 0,
            pending: Vec::new(),
        }
    }

    pub fn enter(&mut self, block: BlockId) {
        self.here = Point {
            block,
            writer: self.blocks[block].start,
        };
    }

    /// Keeps or replaces an instruction that is not pure.
    pub fn inst(&mut self, values: &mut Values, value: Value) {
        let mut op = values.op(value);
        if let Op::Copy {
            destination,
            source,
            size: size @ (1 | 2 | 4 | 8),
            is_volatile: false,
        } = op
        {
            // A small copy is a load and a store, which can be forwarded.
            let ty = Type::integer_of_size(size.into()).expect("it was matched");
            let loc = values.function.insts[value].loc;
            let load = values.function.add(
                Op::Load {
                    address: source,
                    offset: 0,
                    access: Access::UNALIGNED,
                },
                ty,
                loc,
            );
            op = Op::Store {
                address: destination,
                offset: 0,
                value: self.load(values, load),
                access: Access::UNALIGNED,
            };
            values.function.insts[value].op = op;
        }
        match op {
            Op::Load { access, .. } if access.is_ordinary() => {
                let result = self.load(values, value);
                if result != value {
                    values.replace(value, result);
                }
            }
            Op::Store { access, .. } if access.is_ordinary() => self.store(values, value),
            _ => {
                values.function.schedule.push(value);
                self.pass(value);
            }
        }
    }

    fn pass(&mut self, value: Value) {
        if self.writers.get(self.here.writer) == Some(&value) {
            self.here.writer += 1;
        }
    }

    fn load(&mut self, values: &mut Values, load: Value) -> Value {
        let region = settle_address(values, load, Region::read_by);
        let ty = values.ty(load);
        if let Some(constant) = read_constant(values, region, ty) {
            return constant;
        }
        let is_enough = |held: Type| {
            held == ty
                || held.size() <= 8
                    && (held.size() == ty.size() || held.size() > ty.size() && held.is_integer())
        };
        let Some(mut held) = self.held(values.function, region, is_enough) else {
            values.function.schedule.push(load);
            self.remember(region, load);
            return load;
        };
        // Later searches need only come this far.
        if values.ty(held).size() == ty.size() {
            self.remember(region, held);
        }
        if values.ty(held).size() > ty.size()
            && let Some(narrow) = Type::integer_of_size(ty.size().into())
        {
            held = values.convert(Conversion::Truncate, held, narrow);
        }
        values.reinterpret(held, ty)
    }

    fn store(&mut self, values: &mut Values, store: Value) {
        let region = settle_address(values, store, Region::written_by);
        let Op::Store { value, .. } = values.op(store) else {
            unreachable!("not a store")
        };
        let is_needless = values.op(value) == Op::Undefined
            || !self.aliases.may_lose_contents(values.function, region)
                && self.held(values.function, region, |ty| ty == values.ty(value)) == Some(value);
        self.pass(store);
        if !is_needless {
            values.function.schedule.push(store);
            self.remember(region, value);
        }
    }

    fn remember(&mut self, region: Region, value: Value) {
        self.contents.insert(
            (region.object, region.base, region.offset),
            (value, self.here),
            self.here.block,
        );
    }

    /// A value that the region still starts with.
    fn held(
        &mut self,
        function: &Function,
        region: Region,
        suits: impl Fn(Type) -> bool,
    ) -> Option<Value> {
        let (value, since) = self
            .contents
            .get(
                &(region.object, region.base, region.offset),
                self.here.block,
            )
            .next()?;
        let whole = Region {
            size: alias::extent(function.ty(value)),
            ..region
        };
        (suits(function.ty(value)) && self.is_unchanged(function, whole, since)).then_some(value)
    }

    /// Searches every path back to `since`, which dominates the present point.
    fn is_unchanged(&mut self, function: &Function, region: Region, since: Point) -> bool {
        self.searches += 1;
        self.pending.clear();
        let mut block = self.here.block;
        let mut end = self.here.writer;
        let mut steps = 0;
        loop {
            let (start, predecessors) = if block == since.block {
                (since.writer, &[][..])
            } else {
                (self.blocks[block].start, self.flow.predecessors(block))
            };
            let between = &self.writers[start..end];
            steps += between.len() + predecessors.len();
            let may_change = |&writer: &Value| self.aliases.may_change(function, writer, region);
            if steps > MOST_STEPS || between.iter().any(may_change) {
                return false;
            }
            for predecessor in predecessors {
                if self.searched[predecessor.block] != self.searches {
                    self.searched[predecessor.block] = self.searches;
                    self.pending.push(predecessor.block);
                }
            }
            let Some(next) = self.pending.pop() else {
                return true;
            };
            block = next;
            end = self.blocks[next].end;
        }
    }
}

/// Gives a load or store its canonical address, and says what it touches.
fn settle_address(
    values: &mut Values,
    access: Value,
    region: fn(&Function, Value) -> Option<Region>,
) -> Region {
    let mut op = values.op(access);
    if let Op::Load {
        address, offset, ..
    }
    | Op::Store {
        address, offset, ..
    } = &mut op
    {
        values.absorb_offset(address, offset);
    }
    values.function.insts[access].op = op;
    region(values.function, access).expect("it is a load or a store")
}

fn read_constant(values: &mut Values, region: Region, ty: Type) -> Option<Value> {
    let (Object::Global(global), None) = (region.object, region.base) else {
        return None;
    };
    let data = values.unit.constant_data(global)?;
    let start = u64::try_from(region.offset).ok()?;
    let end = start + u64::from(region.size);
    if end > data.size || region.size > 16 {
        return None;
    }
    let first = data
        .relocations
        .partition_point(|relocation| relocation.offset + u64::from(relocation.size) <= start);
    match data
        .relocations
        .get(first)
        .filter(|relocation| relocation.offset < end)
    {
        None => {
            let byte = |at| u128::from(data.bytes.get(at as usize).copied().unwrap_or(0));
            Some(values.wide_constant(
                ty,
                (start..end).rev().fold(0, |bits, at| bits << 8 | byte(at)),
            ))
        }
        Some(relocation)
            if relocation.offset == start && relocation.minus.is_none() && ty.size() == 8 =>
        {
            let address = values.global_address(
                values.unit.reference(relocation.target)?,
                relocation.addend.try_into().ok()?,
            );
            Some(values.reinterpret(address, ty))
        }
        Some(_) => None,
    }
}
