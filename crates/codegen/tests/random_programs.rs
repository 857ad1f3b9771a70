//! Random IR, compiled every way and run, must give the values that `quad_ir::eval` gives.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

#[path = "common/build.rs"]
mod build;
mod common;

use build::{call, define, start_function};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use quad_ir::Type::*;
use quad_ir::{
    Access, BinaryOp, Binding, Builder, Case, Comparison, Conversion, Data, Definition, GlobalRef,
    Likelihood, Op, OverflowOp, Program, Slot, Type, UnaryOp, Value, eval,
};

const FUNCTIONS: usize = 150;
const STEPS: usize = 60;
/// The most results that one function writes.
const CELLS: usize = 400;
const INTEGERS: [Type; 9] = [I8, I16, I32, I32, I32, I64, I64, I64, I128];
const FLOATS: [Type; 7] = [F16, F32, F32, F64, F64, F80, F128];

/// A value, and the bits that it will have.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    ty: Type,
    bits: u128,
}

struct Generator<'a> {
    random: &'a mut TestRng,
    program: &'a mut Program,
    builder: Builder,
    output: Value,
    /// The values that dominate the next instruction.
    live: Vec<Known>,
    expected: Vec<u128>,
    /// Whether the run will come this way.
    is_taken: bool,
}

impl Generator<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn any_type(&mut self) -> Type {
        if self.below(4) == 0 {
            self.pick(&FLOATS)
        } else {
            self.pick(&INTEGERS)
        }
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Known {
        Known {
            value: self.builder.constant(ty, bits),
            ty,
            bits: eval::truncate(ty, bits),
        }
    }

    fn any_constant(&mut self, ty: Type) -> Known {
        let wide = u128::from(self.random.next_u64()) << 64 | u128::from(self.random.next_u64());
        let power = 1 << self.below(ty.bits() as usize);
        let small = self.below(50) as u128;
        let bits = self.pick(&[
            0,
            1,
            small,
            small,
            small.wrapping_neg(),
            power,
            power - 1,
            0xff,
            0xffff_ffff,
            wide,
            wide >> 64,
        ]);
        let as_float = |bits| eval::convert(Conversion::SignedToFloat, I128, ty, bits).unwrap();
        self.constant(ty, if ty.is_float() { as_float(bits) } else { bits })
    }

    /// Passes a value through an element of an array on the stack.
    fn through_memory(&mut self, known: Known) -> Known {
        let scale = self.pick(&[16, 16, 24, 40]);
        let align = self.pick(&[16, 16, 64]);
        let position = self.below(3);
        let base = self.builder.slot(Slot::temporary(128, align));
        let index = self.constant(I64, position as u128);
        let loaded = (self.below(3) == 0).then(|| self.through_memory(index));
        let index = loaded
            .filter(|loaded| loaded.bits == index.bits)
            .unwrap_or(index)
            .value;
        let address = if position == 0 {
            base
        } else {
            self.builder.emit(Op::Offset { base, index, scale }, Ptr)
        };
        self.builder
            .store(known.value, address, 8, Access::UNALIGNED);
        let mut known = Known {
            value: self.builder.load(known.ty, address, 8, Access::UNALIGNED),
            ..known
        };
        if known.ty.is_integer() && self.below(3) == 0 {
            let op = self.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
            let other = self.any_constant(known.ty);
            let updated = self.builder.binary(op, known.value, other.value);
            self.builder.store(updated, address, 8, Access::UNALIGNED);
            known.value = self.builder.load(known.ty, address, 8, Access::UNALIGNED);
            known.bits = eval::binary(op, known.ty, known.bits, other.bits).unwrap();
        }
        known
    }

    /// A constant, a load, a value that is live already, or a new expression that has no other use.
    fn operand(&mut self, ty: Type, depth: u32) -> Known {
        let live = Vec::from_iter(self.live.iter().copied().filter(|known| known.ty == ty));
        match self.below(10) {
            0..2 => self.any_constant(ty),
            2..5 if !live.is_empty() => self.pick(&live),
            5..9 if depth < 3
                && let Some(known) = self.expression(ty, depth + 1) =>
            {
                known
            }
            _ => {
                let constant = self.any_constant(ty);
                self.through_memory(constant)
            }
        }
    }

    /// Missing if the operation that came up is undefined, or is not in the IR for this type.
    fn expression(&mut self, ty: Type, depth: u32) -> Option<Known> {
        let is_narrow = ty.size() < 4;
        let (op, bits) = match self.below(12) {
            0..5 if ty != F16 => {
                let op = self.pick(BinaryOp::ALL);
                let op = if op.name().starts_with('f') == ty.is_float() {
                    op
                } else if ty.is_float() {
                    BinaryOp::FAdd
                } else {
                    BinaryOp::Add
                };
                if is_narrow
                    && (op.is_division()
                        || ["shl", "lshr", "ashr", "smulhigh", "umulhigh"].contains(&op.name()))
                {
                    return None;
                }
                let left = self.operand(ty, depth);
                let mut right = self.operand(if op.is_shift() { I32 } else { ty }, depth);
                if op.is_shift() {
                    let mask = ty.bits() - 1;
                    right = Known {
                        value: self
                            .builder
                            .binary_with(BinaryOp::And, right.value, mask.into()),
                        bits: right.bits & u128::from(mask),
                        ..right
                    };
                }
                (
                    Op::Binary {
                        op,
                        no_overflow: false,
                        left: left.value,
                        right: right.value,
                    },
                    eval::binary(op, ty, left.bits, right.bits)?,
                )
            }
            5 if !is_narrow => {
                let op = Some(self.pick(UnaryOp::ALL))
                    .filter(|op| op.name().starts_with('f') == ty.is_float())?;
                let operand = self.operand(ty, depth);
                (
                    Op::Unary {
                        op,
                        operand: operand.value,
                    },
                    eval::unary(op, ty, operand.bits)?,
                )
            }
            6 => {
                let condition = self.condition(depth);
                let if_true = self.operand(ty, depth);
                let if_false = self.operand(ty, depth);
                let op = Op::Select {
                    condition: condition.value,
                    if_true: if_true.value,
                    if_false: if_false.value,
                };
                (
                    op,
                    if condition.bits != 0 {
                        if_true.bits
                    } else {
                        if_false.bits
                    },
                )
            }
            7 if ty == I32 => return Some(self.comparison(depth)),
            8 if ty == I32 => {
                let op = self.pick(OverflowOp::ALL);
                let of = self.pick(&[I32, I64]);
                let left = self.operand(of, depth);
                let right = self.operand(of, depth);
                (
                    Op::Overflows {
                        op,
                        left: left.value,
                        right: right.value,
                    },
                    eval::overflows(op, of, left.bits, right.bits).into(),
                )
            }
            _ => {
                use Conversion::*;
                let from = self.any_type();
                let op = match (from.is_float(), ty.is_float()) {
                    _ if from == ty => return None,
                    (false, false) if from.size() > ty.size() => Truncate,
                    (false, false) => self.pick(&[ZeroExtend, SignExtend]),
                    (true, true) => FloatResize,
                    (true, false)
                        if from.bits() == ty.bits() && self.below(2) == 0
                            || from == F16 && ty == I16 =>
                    {
                        Bitcast
                    }
                    _ if is_narrow || from.size() < 4 => return None,
                    (true, false) => self.pick(&[FloatToSigned, FloatToUnsigned]),
                    (false, true) if from.bits() == ty.bits() => {
                        self.pick(&[Bitcast, SignedToFloat, UnsignedToFloat])
                    }
                    (false, true) => self.pick(&[SignedToFloat, UnsignedToFloat]),
                };
                let operand = self.operand(from, depth);
                (
                    Op::Convert {
                        op,
                        operand: operand.value,
                    },
                    eval::convert(op, from, ty, operand.bits)?,
                )
            }
        };
        // Which NaN an operation gives is left open.
        let is_nan = ty.is_float() && eval::compare(Comparison::FUnordered, ty, bits, bits);
        (!is_nan).then(|| Known {
            value: self.builder.emit(op, ty),
            ty,
            bits,
        })
    }

    fn comparison(&mut self, depth: u32) -> Known {
        let op = self.pick(Comparison::ALL);
        let ty = if op.name().starts_with('f') {
            self.pick(&FLOATS[1..])
        } else {
            self.pick(&INTEGERS)
        };
        let left = self.operand(ty, depth);
        let right = match self.below(6) {
            0 => self.constant(ty, left.bits),
            1 => self.constant(
                ty,
                if ty.is_float() {
                    eval::quiet_nan(ty, 0)
                } else {
                    0
                },
            ),
            _ => self.operand(ty, depth),
        };
        let value = self.builder.emit(
            Op::Compare {
                op,
                left: left.value,
                right: right.value,
            },
            I32,
        );
        Known {
            value,
            ty: I32,
            bits: eval::compare(op, ty, left.bits, right.bits).into(),
        }
    }

    fn condition(&mut self, depth: u32) -> Known {
        let ty = self.pick(&INTEGERS);
        if self.below(2) == 0 {
            self.operand(ty, depth)
        } else {
            self.comparison(depth)
        }
    }

    fn report(&mut self, known: Known) {
        if self.expected.len() < CELLS {
            self.builder.store(
                known.value,
                self.output,
                16 * self.expected.len() as i32,
                Access::PLAIN,
            );
            self.expected
                .push(if self.is_taken { known.bits } else { 0 });
        }
    }

    fn steps(&mut self, count: usize, nesting: u32) {
        for _ in 0..count {
            let ty = self.any_type();
            match self.below(16) {
                0 | 1 if nesting < 2 => self.choice(nesting),
                2 if nesting < 2 => self.rotation(nesting),
                3 => self.call(),
                _ => {
                    let Some(known) = self.expression(ty, 0) else {
                        continue;
                    };
                    self.live.push(known);
                    if self.below(2) == 0 {
                        self.report(known);
                    }
                }
            }
        }
    }

    /// A branch or a switch whose arms meet again, and pass on some values.
    fn choice(&mut self, nesting: u32) {
        let types = Vec::from_iter((0..self.below(4)).map(|_| self.any_type()));
        let arms = Vec::from_iter((0..self.pick(&[2, 2, 2, 3, 7])).map(|_| self.builder.block()));
        let chosen = if let [if_true, if_false] = arms[..] {
            let condition = self.condition(0);
            let likelihood = self.pick(Likelihood::ALL);
            self.builder.terminate_towards(
                Op::Branch {
                    condition: condition.value,
                    likelihood,
                },
                [if_true, if_false],
            );
            usize::from(condition.bits == 0)
        } else {
            let ty = self.pick(&[I32, I64]);
            let known = self.operand(ty, 0);
            let actual = eval::sign_extend(ty, known.bits);
            let spread = self.pick(&[1, 3, 12, 1000]);
            let mut next = actual - self.below(8 * spread) as i128;
            let mut cases = Vec::new();
            for _ in 0..self.below(20) {
                let low = next;
                let high = next + self.pick(&[0, 0, 0, 2]);
                let edge = self.below(arms.len()) as u32;
                next = high + 1 + self.below(spread) as i128;
                if [low, high]
                    .iter()
                    .all(|&end| eval::sign_extend(ty, end as u128) == end)
                {
                    cases.push(Case {
                        low: low as i64,
                        high: high as i64,
                        edge,
                    });
                }
            }
            let chosen = cases
                .iter()
                .find(|case| (case.low..=case.high).contains(&(actual as i64)))
                .map_or(0, |case| case.edge);
            self.builder.switch(known.value, cases, &arms);
            chosen as usize
        };
        let join = self.builder.block_with_params(types.clone());
        let dominating = self.live.len();
        let is_taken = self.is_taken;
        let mut passed = Vec::new();
        for (position, &arm) in arms.iter().enumerate() {
            self.builder.start(arm);
            self.is_taken = is_taken && position == chosen;
            self.steps(2, nesting + 1);
            let args = Vec::from_iter(types.iter().map(|&ty| self.operand(ty, 1)));
            self.builder
                .jump_with(join, &Vec::from_iter(args.iter().map(|known| known.value)));
            self.live.truncate(dominating);
            passed = if position == chosen { args } else { passed };
        }
        self.builder.start(join);
        self.is_taken = is_taken;
        self.live.extend(
            passed
                .iter()
                .zip(self.builder.function.params_of(join))
                .map(|(&known, &value)| Known { value, ..known }),
        );
    }

    /// A loop that passes some values round in a ring, with other work in between.
    fn rotation(&mut self, nesting: u32) {
        let ty = self.any_type();
        let turns = 1 + self.below(4);
        let mut ring = Vec::from_iter((0..self.pick(&[1, 2, 3, 17])).map(|_| self.operand(ty, 2)));
        let head = self
            .builder
            .block_with_params(ring.iter().map(|_| ty).chain([I32]));
        let exit = self.builder.block();
        let count = self.builder.integer(I32, turns as i64);
        self.builder.jump_with(
            head,
            &Vec::from_iter(ring.iter().map(|known| known.value).chain([count])),
        );
        self.builder.start(head);
        self.steps(4, nesting + 1);
        let params = self.builder.function.params_of(head).to_vec();
        let condition = self
            .builder
            .binary_with(BinaryOp::Sub, params[ring.len()], 1);
        let args = self
            .builder
            .list(&[&params[1..ring.len()], &[params[0], condition]].concat());
        let edges = [
            quad_ir::Edge { target: head, args },
            quad_ir::Edge {
                target: exit,
                args: Default::default(),
            },
        ];
        self.builder.terminate(
            Op::Branch {
                condition,
                likelihood: Likelihood::Unknown,
            },
            edges,
        );
        self.builder.start(exit);
        (1..turns).for_each(|_| ring.rotate_left(1));
        self.live.extend(
            ring.iter()
                .zip(params)
                .map(|(&known, value)| Known { value, ..known }),
        );
    }

    /// Calls a new function that returns one of its arguments.
    fn call(&mut self) {
        let types = Vec::from_iter((0..=self.below(18)).map(|_| self.any_type()).map(|ty| {
            if ty.is_integer() && ty.size() < 4 {
                I32
            } else {
                ty
            }
        }));
        let chosen = self.below(types.len());
        let name = format!("pick{}", self.program.module.globals.len());
        let mut callee = start_function(self.program, name, &types, types[chosen]);
        callee.return_values(&[callee.function.params_of(callee.function.entry())[chosen]]);
        let arguments = Vec::from_iter(types.iter().map(|&ty| self.operand(ty, 2)));
        let values = Vec::from_iter(arguments.iter().map(|known| known.value));
        let value = call(
            &mut self.builder,
            callee.function.global,
            &values,
            types[chosen],
        );
        self.program.functions.push(callee.finish());
        self.live.push(Known {
            value,
            ..arguments[chosen]
        });
    }
}

/// A program that prints its results in binary, and what they should be.
fn generate(seed: u8) -> (Program, Vec<u128>) {
    let (mut program, mut random) = (
        Program::default(),
        TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
    );
    let size = 16 * CELLS * FUNCTIONS;
    let id = define(
        &mut program,
        "results".into(),
        Definition::Data(Data {
            size: size as u64,
            ..Data::default()
        }),
    );
    let mut main = start_function(&mut program, "main".into(), &[], I32);
    let results = main.global_address(GlobalRef {
        id,
        binding: Binding::Local,
    });
    let mut expected = Vec::new();
    for number in 0..FUNCTIONS {
        let builder = start_function(&mut program, format!("function{number}"), &[Ptr], Void);
        let output = builder.function.params_of(builder.function.entry())[0];
        let random = &mut random;
        let live = Vec::new();
        let mut generator = Generator {
            random,
            program: &mut program,
            builder,
            output,
            live,
            expected: Vec::new(),
            is_taken: true,
        };
        generator.steps(1 + number % STEPS, 0);
        generator
            .live
            .clone()
            .into_iter()
            .for_each(|known| generator.report(known));
        generator.builder.return_values(&[]);
        let output = main.offset_by(results, 16 * expected.len() as i64);
        call(
            &mut main,
            generator.builder.function.global,
            &[output],
            Void,
        );
        expected.append(&mut generator.expected);
        let function = generator.builder.finish();
        program.functions.push(function);
    }
    let write = define(&mut program, "write".into(), Definition::Imported);
    let arguments = [
        main.integer(I32, 1),
        results,
        main.integer(I64, 16 * expected.len() as i64),
    ];
    call(&mut main, write, &arguments, I64);
    let success = main.integer(I32, 0);
    main.return_values(&[success]);
    program.functions.push(main.finish());
    (program, expected)
}

#[test]
fn random_programs_compute_what_eval_does() {
    for seed in 0..std::env::var("QUAD_SEEDS").map_or(1, |count| count.parse().unwrap()) {
        let (program, expected) = generate(seed);
        for options in common::every_way() {
            let output = common::run(&program, &options);
            let actual = Vec::from_iter(
                output
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&cell| u128::from_le_bytes(cell)),
            );
            assert_eq!(actual.len(), expected.len());
            for (cell, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
                assert_eq!(
                    actual, expected,
                    "result {cell} of seed {seed} with {options:?}"
                );
            }
        }
    }
}
