//! Load forwarding: a load takes the value of an earlier load or store of the same place, if no path from there can
//! change it. A load of constant data is a constant.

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
        let (mut writers, mut blocks) = (
            Vec::with_capacity(2 * function.layout.len()),
            IdVec::filled(0..0, function.blocks.len()),
        );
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
            let (ty, loc) = (
                Type::integer_of_size(size.into()).expect("it was matched"),
                values.function.insts[value].loc,
            );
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
        self.here.writer += usize::from(self.writers.get(self.here.writer) == Some(&value));
    }

    fn load(&mut self, values: &mut Values, load: Value) -> Value {
        let (region, ty) = (
            settle_address(values, load, Region::read_by),
            values.ty(load),
        );
        if let Some(constant) = read_constant(values, region, ty) {
            return constant;
        }
        let is_enough = |held: Type| {
            held == ty
                || held.size() <= 8
                    && (held.size() == ty.size() || held.size() > ty.size() && held.is_integer())
        };
        let Some(held) = self.held(values.function, region, is_enough) else {
            values.function.schedule.push(load);
            self.remember(region, load);
            return load;
        };
        // Later searches need only come this far.
        if values.ty(held).size() == ty.size() {
            self.remember(region, held);
        }
        let narrow =
            Type::integer_of_size(ty.size().into()).filter(|_| values.ty(held).size() > ty.size());
        let held = narrow.map_or(held, |narrow| {
            values.convert(Conversion::Truncate, held, narrow)
        });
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
        let Memory {
            flow,
            aliases,
            writers,
            blocks,
            here,
            searched,
            searches,
            pending,
            ..
        } = self;
        *searches += 1;
        pending.clear();
        let (mut block, mut end, mut steps) = (here.block, here.writer, 0);
        loop {
            let is_first = block == since.block;
            let between = &writers[if is_first {
                since.writer
            } else {
                blocks[block].start
            }..end];
            let predecessors = if is_first {
                &[]
            } else {
                flow.predecessors(block)
            };
            steps += between.len() + predecessors.len();
            if steps > MOST_STEPS
                || between
                    .iter()
                    .any(|&writer| aliases.may_change(function, writer, region))
            {
                return false;
            }
            let sources = predecessors.iter().map(|predecessor| predecessor.block);
            pending.extend(sources.filter(|&source| {
                std::mem::replace(&mut searched[source], *searches) != *searches
            }));
            let Some(next) = pending.pop() else {
                return true;
            };
            (block, end) = (next, blocks[next].end);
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
    let end = Some(start + u64::from(region.size)).filter(|&end| end <= data.size)?;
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
