//! Each recipe for an operation on vectors must give what doing its lanes one at a time gives.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

#[path = "common/build.rs"]
mod build;
mod common;

use build::{call, define, start_function};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use quad_codegen::Options;
use quad_ir::vector::{self, Special, VectorOp};
use quad_ir::{Binding, Data, Definition, Emitter, GlobalRef, Op, Program, Type, Value};
use quad_target::{Feature, Features, Target};

/// The room for one vector, and how many a case has: three operands and two results.
const ROOM: usize = 64;
const ROOMS: usize = 5;

/// The indices of a shuffle of vectors with this many lanes.
const PATTERNS: &[fn(usize, usize) -> usize] = &[
    |index, _| 2 * index,
    |index, _| 2 * index + 1,
    |index, _| 3 * index + 1,
    |index, _| index ^ 1,
    |index, _| index + 1,
    |index, _| index / 2,
    |index, count| count - 1 - index,
    |index, count| index ^ (count / 2),
    |index, count| index % 2 * count + index / 2,
    |index, count| index % 2 * count + (count + index) / 2,
    |index, count| index % 2 * count + index,
    |index, count| (index * index + 5) % (2 * count),
    |index, count| (7 * index + 2) % count,
];

struct Case {
    op: VectorOp,
    lane: Type,
    ty: Type,
    variant: usize,
}

/// A number that is often near a limit, and often the same as another. Floats convert to any integer.
fn random_lane(random: &mut TestRng, lane: Type) -> u64 {
    let small = random.next_u64() % 5;
    let fraction = f64::from(random.next_u32() % 4000) / 8.0 + 0.5;
    match (lane, random.next_u32() % 5) {
        (Type::F32, 0) => (small as f32 + 1.0).to_bits().into(),
        (Type::F32, _) => (fraction as f32).to_bits().into(),
        (Type::F64, 0) => (small as f64 + 1.0).to_bits(),
        (Type::F64, _) => fraction.to_bits(),
        (_, 0) => small.wrapping_sub(2),
        (_, 1) => (1 << (lane.bits() - 1)) - 2 + small,
        (_, 2) => (1 << (lane.bits() / 2)) - 2 + small,
        _ => random.next_u64(),
    }
}

impl Case {
    fn count(&self) -> usize {
        (self.ty.size() / self.lane.size()) as usize
    }

    fn operands(&self, out: &mut Emitter, rooms: Value) -> Option<(Vec<Value>, Type)> {
        let Case {
            op,
            lane,
            ty,
            variant,
        } = *self;
        let bits = vector::integer_lane(lane);
        let [first, second, third] = [0, 1, 2].map(|room| out.load(ty, rooms, room * ROOM as i32));
        let scalar = out.load(lane, rooms, ROOM as i32);
        let index = out.integer(Type::I32, variant as i64);
        let operands = match op {
            VectorOp::Binary(shift) if shift.is_shift() && variant < 4 => {
                let limit = u64::from(lane.bits()) - 1;
                let count = out.binary_with(quad_ir::BinaryOp::And, scalar, limit as i64);
                let all = out.constant_lanes(lane, &vec![limit; self.count()]);
                let counts = match variant {
                    0 => out.vector(quad_ir::BinaryOp::And, lane, &[second, all]),
                    1 => out.vector_giving(ty, Special::Splat, lane, &[count]),
                    2 => out.constant_lanes(lane, &vec![3; self.count()]),
                    _ => all,
                };
                vec![first, counts]
            }
            VectorOp::Special(Special::Extract) if variant < self.count() => {
                return Some((vec![first, index], lane));
            }
            VectorOp::Special(Special::Insert) if variant < self.count() => {
                vec![first, scalar, index]
            }
            VectorOp::Special(Special::Shuffle) => {
                let indices = match PATTERNS.get(variant / 2) {
                    Some(pick) => {
                        let picks = (0..self.count()).map(|index| pick(index, self.count()) as u64);
                        out.constant_lanes(bits, &Vec::from_iter(picks))
                    }
                    None if variant / 2 == PATTERNS.len() => third,
                    None => return None,
                };
                vec![first, [first, second][variant % 2], indices]
            }
            _ if variant > 0 => return None,
            VectorOp::Special(Special::Splat) => vec![scalar],
            VectorOp::Special(Special::Join) => {
                let half = Type::vector_of_size((ty.size() / 2).into())?;
                vec![out.load(half, rooms, 0), out.load(half, rooms, ROOM as i32)]
            }
            VectorOp::Special(
                special @ (Special::Select | Special::LoadMasked | Special::StoreMasked),
            ) => {
                let less = VectorOp::Compare(quad_ir::Comparison::SLess);
                let mask = out.vector(less, bits, &[first, third]);
                match special {
                    Special::Select => vec![mask, first, second],
                    Special::LoadMasked => vec![rooms, mask],
                    _ => return Some((vec![rooms, mask, second], Type::Void)),
                }
            }
            _ => [first, second, third][..op.operand_count()].to_vec(),
        };
        Some((operands, ty))
    }

    /// Writes the result twice, unless there is no such variant or no recipe.
    fn emit(&self, out: &mut Emitter, target: Target, rooms: Value) -> Option<()> {
        let (mut operands, ty) = self.operands(out, rooms)?;
        for room in [3, 4] {
            let index = out.integer(Type::I64, room);
            let destination = out.offset(rooms, index, ROOM as i32);
            if ty == Type::Void {
                operands[0] = destination;
            }
            let mut result = out
                .function
                .add(self.op.on(self.lane, &operands), ty, out.loc);
            if room == 3 {
                vector::cost(out.function, target, result)?;
                out.insts.push(result);
            } else {
                result = vector::one_at_a_time(out, result);
            }
            if ty != Type::Void {
                out.store(result, destination, 0);
            }
        }
        Some(())
    }
}

fn check(features: Features) {
    let target = Target {
        features,
        ..Target::X86_64_LINUX
    };
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let mut program = Program::default();
    let id = define(&mut program, "rooms".into(), Definition::Imported);
    let all_rooms = GlobalRef {
        id,
        binding: Binding::Local,
    };
    let mut main = start_function(&mut program, "main".into(), &[], Type::I32);
    let mut bytes = Vec::new();
    let mut cases = Vec::new();
    for (op, lane) in VectorOp::all() {
        for ty in [Type::V128, Type::V256, Type::V512] {
            if ty.size() > features.vector_size() {
                continue;
            }
            for variant in 0..2 * PATTERNS.len() + 2 {
                let case = Case {
                    op,
                    lane,
                    ty,
                    variant,
                };
                let name = format!("case{}", program.module.globals.len());
                let mut builder = start_function(&mut program, name, &[Type::Ptr], Type::Void);
                let global = builder.function.global;
                let rooms = builder.function.params_of(builder.function.entry())[0];
                if builder
                    .emitting(|out| case.emit(out, target, rooms))
                    .is_none()
                {
                    program.module.globals[global].definition = Definition::Imported;
                    continue;
                }
                builder.return_values(&[]);
                let function = builder.finish();
                quad_ir::verify_function(&function).unwrap();
                program.functions.push(function);
                for _ in 0..4 {
                    let address = Op::GlobalAddress {
                        global: all_rooms,
                        offset: bytes.len() as i32,
                    };
                    let address = main.floating(address, Type::Ptr);
                    call(&mut main, global, &[address], Type::Void);
                    for _ in 0..3 * ROOM / lane.size() as usize {
                        bytes.extend(
                            &random_lane(&mut random, lane).to_le_bytes()[..lane.size() as usize],
                        );
                    }
                    bytes.extend([0; 2 * ROOM]);
                    cases.push(format!(
                        "{}.{} on {}, variant {variant}",
                        op.name(),
                        lane.name(),
                        ty.name()
                    ));
                }
            }
        }
    }
    let write = define(&mut program, "write".into(), Definition::Imported);
    let arguments = [
        main.integer(Type::I32, 1),
        main.global_address(all_rooms),
        main.integer(Type::I64, bytes.len() as i64),
    ];
    call(&mut main, write, &arguments, Type::I64);
    let success = main.integer(Type::I32, 0);
    main.return_values(&[success]);
    program.functions.push(main.finish());
    program.module.globals[id].definition = Definition::Data(Data {
        size: bytes.len() as u64,
        bytes,
        ..Data::default()
    });

    let options = common::every_way().nth(2).unwrap();
    let output = common::run(&program, &Options { target, ..options });
    assert_eq!(output.len(), cases.len() * ROOMS * ROOM);
    let mut wrong = Vec::new();
    for (case, rooms) in cases.iter().zip(output.chunks(ROOMS * ROOM)) {
        if rooms[3 * ROOM..4 * ROOM] != rooms[4 * ROOM..] {
            wrong.push(case);
        }
    }
    wrong.dedup();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn check_with(feature: Feature, is_present: bool) {
    let mut features = Features::BASELINE;
    features.add(feature);
    if is_present {
        check(features);
    }
}

#[test]
fn with_sse2() {
    check(Features::BASELINE);
}

#[test]
fn with_sse4() {
    check_with(Feature::Sse42, is_x86_feature_detected!("sse4.2"));
}

#[test]
fn with_avx() {
    check_with(Feature::Avx, is_x86_feature_detected!("avx"));
}

#[test]
fn with_avx2() {
    check_with(Feature::Avx2, is_x86_feature_detected!("avx2"));
}

#[test]
fn with_avx512() {
    check_with(Feature::Avx512f, is_x86_feature_detected!("avx512f"));
    if is_x86_feature_detected!("avx512vl") {
        check(Features::of_model("x86-64-v4").unwrap());
    }
}
