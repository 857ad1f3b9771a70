//! Computes the room at a pointer while the program runs.
//!
//! Each pointer on the way from the objects to the question gets two companions, which are computed right after it:
//! its object's size, and its offset in that object. Where pointers meet in a block's parameter, so do those.

use quad_ir::edit;
use quad_ir::object_size::Question;
use quad_ir::{BinaryOp, BlockId, Comparison, Emitter, Function, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::{MOST_STEPS, Origin, Origins, Size};

/// What counts as a pointer's object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    Whole,
    Member,
}

#[derive(Clone, Copy)]
struct Position {
    size: Value,
    offset: Value,
}

pub struct Measurer<'a> {
    origins: &'a Origins<'a>,
    positions: FxHashMap<(Value, Extent), Position>,
    /// New instructions, each with the old one that it goes after.
    additions: Vec<(Value, Value)>,
}

impl<'a> Measurer<'a> {
    pub fn new(origins: &'a Origins<'a>) -> Self {
        Measurer {
            origins,
            positions: FxHashMap::default(),
            additions: Vec::new(),
        }
    }

    /// The best answer to the question that `call` asks, of which `estimate` is a constant one.
    pub fn improve(
        &mut self,
        function: &mut Function,
        call: Value,
        pointer: Value,
        question: Question,
        estimate: Value,
    ) -> Value {
        let mut answer = None;
        for extent in [Extent::Whole, Extent::Member] {
            if extent == Extent::Member && !question.is_about_member
                || !self.is_measurable(function, pointer, extent)
            {
                continue;
            }
            let position = self.position(function, pointer, extent);
            answer = Some(self.after(function, call, |out| {
                let room = room_at(out, position, question);
                match answer {
                    Some(other) => least(out, room, other),
                    None => room,
                }
            }));
        }
        answer.unwrap_or(estimate)
    }

    /// Puts the new instructions in their blocks.
    pub fn finish(mut self, function: &mut Function) {
        if self.additions.is_empty() {
            return;
        }
        self.additions.sort_by_key(|&(_, anchor)| anchor);
        for block in function.layout.clone() {
            let mut insts = Vec::new();
            for &value in function.insts_of(block) {
                insts.push(value);
                insts.extend(edit::anchored_at(&self.additions, value));
            }
            function.blocks[block].insts = function.schedule.push_all(insts);
        }
    }

    /// Whether every way back from `pointer` soon ends at an object.
    fn is_measurable(&self, function: &Function, pointer: Value, extent: Extent) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![pointer];
        for _ in 0..MOST_STEPS {
            let Some(pointer) = pending.pop() else {
                return true;
            };
            if !seen.insert(pointer) {
                continue;
            }
            match self.origins.origin(function, pointer) {
                Origin::Object { .. } => {}
                Origin::Member { .. } if extent == Extent::Member => {}
                Origin::Member { whole: base, .. } | Origin::Offset { base, .. } => {
                    pending.push(base)
                }
                Origin::Select {
                    if_true, if_false, ..
                } => pending.extend([if_true, if_false]),
                Origin::Param { block, index } => {
                    let edges = self.origins.edges_into(block);
                    pending.extend(
                        edges
                            .take(MOST_STEPS as usize)
                            .map(|edge| function.args_of(edge)[index]),
                    );
                }
                Origin::Same(other) => pending.push(other),
                Origin::Variable(_) | Origin::Unknown => return false,
            }
        }
        false
    }

    fn after<T>(
        &mut self,
        function: &mut Function,
        anchor: Value,
        write: impl FnOnce(&mut Emitter) -> T,
    ) -> T {
        let mut out = Emitter {
            loc: function.insts[anchor].loc,
            function,
            insts: Vec::new(),
        };
        let result = write(&mut out);
        self.additions
            .extend(out.insts.into_iter().map(|new| (new, anchor)));
        result
    }

    fn position(&mut self, function: &mut Function, pointer: Value, extent: Extent) -> Position {
        if let Some(&position) = self.positions.get(&(pointer, extent)) {
            return position;
        }
        let position = match self.origins.origin(function, pointer) {
            Origin::Object { size, offset } => self.in_object(function, pointer, size, offset),
            Origin::Member { size, .. } if extent == Extent::Member => {
                self.in_object(function, pointer, Size::Fixed(size.into()), 0)
            }
            Origin::Member { whole, .. } => self.position(function, whole, extent),
            Origin::Offset { base, index, scale } => {
                let Position { size, offset } = self.position(function, base, extent);
                let offset = self.after(function, pointer, |out| {
                    out.advance(offset, index, scale.into())
                });
                Position { size, offset }
            }
            Origin::Select {
                condition,
                if_true,
                if_false,
            } => {
                let first = self.position(function, if_true, extent);
                let second = self.position(function, if_false, extent);
                self.after(function, pointer, |out| Position {
                    size: select(out, condition, first.size, second.size),
                    offset: select(out, condition, first.offset, second.offset),
                })
            }
            Origin::Param { block, index } => self.joined(function, block, index, extent),
            Origin::Same(other) => self.position(function, other, extent),
            Origin::Variable(_) | Origin::Unknown => unreachable!("the pointer is measurable"),
        };
        self.positions.insert((pointer, extent), position);
        position
    }

    fn in_object(
        &mut self,
        function: &mut Function,
        pointer: Value,
        size: Size,
        offset: i64,
    ) -> Position {
        let size = match size {
            Size::Fixed(size) => function.add_constant(Type::I64, size.into()),
            Size::Computed(size) => size,
            Size::Product(count, size) => self.after(function, pointer, |out| {
                out.binary(BinaryOp::Mul, count, size)
            }),
        };
        let offset = function.add_constant(Type::I64, offset as u128);
        Position { size, offset }
    }

    /// Gives `block` two more parameters. They exist before their arguments do, since a loop leads back to them.
    fn joined(
        &mut self,
        function: &mut Function,
        block: BlockId,
        index: usize,
        extent: Extent,
    ) -> Position {
        let pointer = function.params_of(block)[index];
        let loc = function.insts[pointer].loc;
        let size = function.add(Op::Param, Type::I64, loc);
        let offset = function.add(Op::Param, Type::I64, loc);
        let first = function.params_of(block).len();
        let origins = self.origins;
        function.blocks[block].params =
            edit::extended(function, function.blocks[block].params, [size, offset]);
        for edge in origins.edges_into(block) {
            function.edges[edge].args =
                edit::extended(function, function.edges[edge].args, [size, offset]);
        }
        self.positions
            .insert((pointer, extent), Position { size, offset });
        for edge in origins.edges_into(block) {
            let argument = function.args_of(edge)[index];
            let passed = self.position(function, argument, extent);
            let args = &mut function.operands[function.edges[edge].args];
            args[first] = passed.size;
            args[first + 1] = passed.offset;
        }
        Position { size, offset }
    }
}

fn select(out: &mut Emitter, condition: Value, if_true: Value, if_false: Value) -> Value {
    out.emit(
        Op::Select {
            condition,
            if_true,
            if_false,
        },
        Type::I64,
    )
}

fn least(out: &mut Emitter, left: Value, right: Value) -> Value {
    let op = Comparison::ULess;
    let is_less = out.emit(Op::Compare { op, left, right }, Type::I32);
    select(out, is_less, left, right)
}

/// There is no room past the end. A pointer before the start has left for some other object, whose size is unknown.
fn room_at(out: &mut Emitter, position: Position, question: Question) -> Value {
    let used = least(out, position.offset, position.size);
    let room = out.binary(BinaryOp::Sub, position.size, used);
    let is_before = out.compare_with(Comparison::SLess, position.offset, 0);
    let unknown = out
        .function
        .add_constant(Type::I64, question.unknown() as u128);
    select(out, is_before, unknown, room)
}
