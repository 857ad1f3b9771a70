//! The inner loop. It does an instruction only if all is well, and otherwise leaves it, undone, to `step`.
//!
//! The frame is seen as an array with as many words as an instruction can name, so a cell needs no bounds check.

use std::cell::Cell as Shared;

use super::stack::MOST_NATIVE_STACK;
use super::{Activation, Machine};
use crate::Image;
use crate::bytecode::{Cell, Inst, Shortcut};
use crate::image::FunctionId;
use crate::memory::objects::Objects;
use crate::memory::word::{IDENTITY, MEMBER, SEALED, Stored};
use crate::memory::{STACK_BOTTOM, Word, index};

type Words = [Shared<Stored>];

#[derive(Clone, Copy)]
struct Frame<'a>(&'a [Shared<Stored>; 1 << Cell::BITS]);

impl<'a> Frame<'a> {
    #[inline(always)]
    fn at(words: &'a Words, base: u32) -> Frame<'a> {
        Frame(
            words[index(base)..]
                .first_chunk()
                .expect("other segments follow the stack"),
        )
    }

    #[inline(always)]
    fn get(self, cell: Cell) -> Word {
        self.0[usize::from(cell)].get().into()
    }

    #[inline(always)]
    fn set(self, cell: Cell, word: Word) {
        self.0[usize::from(cell)].set(word.into());
    }

    /// Both operands, if they are defined.
    #[inline(always)]
    fn integers(self, inst: &Inst) -> Option<(i64, i64)> {
        let left = self.get(inst.left);
        let right = self.get(inst.right).plus(inst.constant as u64);
        (left.shadow | right.shadow == 0).then_some((left.bits as i64, right.bits as i64))
    }

    #[inline(always)]
    fn compute(self, inst: &Inst, operation: impl Fn(i64, i64) -> Option<i64>) -> Option<()> {
        let (left, right) = self.integers(inst)?;
        self.set(inst.to, Word::number(operation(left, right)? as u64));
        Some(())
    }

    /// Processors disagree about the bits of a NaN, so one is left to the careful path.
    #[inline(always)]
    fn doubles(self, inst: &Inst, operation: impl Fn(f64, f64) -> f64) -> Option<()> {
        self.compute(inst, |left, right| {
            from_double(operation(double(left), double(right)))
        })
    }

    #[inline(always)]
    fn floats(self, inst: &Inst, operation: impl Fn(f32, f32) -> f32) -> Option<()> {
        self.compute(inst, |left, right| {
            from_float(operation(float(left), float(right)))
        })
    }

    #[inline(always)]
    fn compare_pointers(self, inst: &Inst) -> Option<bool> {
        let left = self.get(inst.left);
        let right = self.get(inst.right).plus(inst.constant as u64);
        let is_equality =
            (inst.detail & Shortcut::LESS == 0) == (inst.detail & Shortcut::GREATER == 0);
        let is_allowed =
            left.is_defined() && right.is_defined() && (is_equality || left.key() == right.key());
        is_allowed.then(|| holds(inst, left.bits, right.bits))
    }

    #[inline(always)]
    fn address(self, inst: &Inst) -> Option<Word> {
        let index = self.get(inst.right);
        let offset = index
            .bits
            .wrapping_mul(inst.extra as i32 as u64)
            .wrapping_add(inst.constant as u64);
        (index.shadow == 0).then_some(self.get(inst.left).plus(offset))
    }

    /// The word that an aligned and permitted access is in, and the pointer.
    #[inline(always)]
    fn reach(
        self,
        inst: &Inst,
        words: &'a Words,
        objects: &Objects,
        size: u64,
        ignored: u64,
    ) -> Option<(&'a Shared<Stored>, Word)> {
        let pointer = self.address(inst)?;
        if !pointer.bits.is_multiple_of(size) || !objects.permits(pointer, size, ignored) {
            return None;
        }
        Some((words.get(index(pointer.bits as u32))?, pointer))
    }
}

#[inline(always)]
fn double(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

#[inline(always)]
fn float(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

#[inline(always)]
fn from_double(number: f64) -> Option<i64> {
    (!number.is_nan()).then_some(number.to_bits() as i64)
}

#[inline(always)]
fn from_float(number: f32) -> Option<i64> {
    (!number.is_nan()).then_some((number.to_bits() as i32).into())
}

/// Sign-extends a result from its type's width.
#[inline(always)]
fn wrap(inst: &Inst, number: i64) -> i64 {
    number
        .wrapping_shl(inst.detail.into())
        .wrapping_shr(inst.detail.into())
}

#[inline(always)]
fn unsigned(inst: &Inst, number: i64) -> u64 {
    number as u64 & u64::MAX.wrapping_shr(inst.detail.into())
}

#[inline(always)]
fn count(inst: &Inst, number: i64) -> Option<u32> {
    ((number as u64) < 64 - u64::from(inst.detail)).then_some(number as u32)
}

#[inline(always)]
fn holds<T: Ord>(inst: &Inst, left: T, right: T) -> bool {
    inst.detail >> (u8::from(left >= right) + u8::from(left > right)) & 1 != 0
}

#[inline(always)]
fn holds_for_floats<T: PartialOrd>(inst: &Inst, left: T, right: T) -> bool {
    let outcome = left.partial_cmp(&right).map_or(3, |order| order as i8 + 1);
    inst.detail >> outcome & 1 != 0
}

impl Machine {
    /// Stops before an instruction that needs care, or when the count of steps is `until`.
    pub(super) fn sprint(&mut self, image: &Image, until: u64) {
        let registers = &mut self.registers;
        let Some(innermost) = registers.calls.last() else {
            return;
        };
        let words = Shared::from_mut(&mut self.memory.words[..]).as_slice_of_cells();
        let objects = &mut self.memory.objects;
        let object_count = self.memory.locals.len() as u32;
        let code = &image.code[..];
        let mut frame = Frame::at(words, innermost.base);
        let mut pc = registers.pc as usize;
        let mut fuel = until - registers.steps;

        /// `?`, for the loop.
        macro_rules! sure {
            ($option:expr) => {
                match $option {
                    Some(value) => value,
                    None => {
                        std::hint::cold_path();
                        break;
                    }
                }
            };
        }

        while fuel > 0 {
            let inst = &code[pc];
            macro_rules! compute {
                (|$left:pat_param, $right:pat_param| $result:expr) => {
                    sure!(frame.compute(inst, |$left, $right| $result))
                };
            }
            macro_rules! jump {
                ($target:expr) => {{
                    pc = $target as usize;
                    fuel -= 1;
                    continue;
                }};
            }
            macro_rules! branch {
                (|$left:ident, $right:ident| $condition:expr) => {{
                    let ($left, $right) = sure!(frame.integers(inst));
                    if $condition {
                        jump!(inst.extra)
                    }
                }};
            }
            macro_rules! load {
                ($type:ty) => {{
                    let (place, pointer) =
                        sure!(frame.reach(inst, words, objects, size_of::<$type>() as u64, SEALED));
                    let word = Word::from(place.get());
                    let shift = pointer.bits % 8 * 8;
                    let mut shadow = 0;
                    if word.shadow != 0 {
                        shadow = (word.undefined_bits() >> shift) as $type as u64;
                        if shadow != 0 {
                            registers.last_undefined = pointer;
                        }
                    }
                    frame.set(
                        inst.to,
                        Word {
                            bits: (word.bits >> shift) as $type as u64,
                            shadow,
                        },
                    );
                }};
            }
            macro_rules! store {
                ($type:ty) => {{
                    let (place, pointer) =
                        sure!(frame.reach(inst, words, objects, size_of::<$type>() as u64, 0));
                    let shift = pointer.bits % 8 * 8;
                    let mask = u64::from(<$type>::MAX) << shift;
                    let new = frame.get(inst.to);
                    let old = Word::from(place.get());
                    if old.shadow | new.shadow == 0 {
                        place.set([old.bits & !mask | new.bits << shift & mask, 0]);
                    } else {
                        place.set(
                            old.merged(
                                Word {
                                    bits: new.bits << shift,
                                    shadow: new.shadow << shift,
                                },
                                mask,
                            )
                            .into(),
                        );
                    }
                }};
            }

            match inst.shortcut {
                Shortcut::None => break,
                Shortcut::Constant => frame.set(
                    inst.to,
                    Word::number(u64::from(inst.extra) << 32 | u64::from(inst.constant as u32)),
                ),
                Shortcut::Address => {
                    let shadow =
                        IDENTITY | (u64::from(inst.detail) * SEALED) | inst.constant as u64;
                    frame.set(
                        inst.to,
                        Word {
                            bits: inst.extra.into(),
                            shadow,
                        },
                    );
                }
                Shortcut::Move => frame.set(inst.to, frame.get(inst.left)),
                Shortcut::Undefine => frame.set(inst.to, Word::undefined(until - fuel)),

                Shortcut::CheckedAdd32 => {
                    compute!(|a, b| (a as i32).checked_add(b as i32).map(i64::from))
                }
                Shortcut::CheckedSub32 => {
                    compute!(|a, b| (a as i32).checked_sub(b as i32).map(i64::from))
                }
                Shortcut::CheckedMul32 => {
                    compute!(|a, b| (a as i32).checked_mul(b as i32).map(i64::from))
                }
                Shortcut::CheckedAdd64 => compute!(|a, b| a.checked_add(b)),
                Shortcut::CheckedSub64 => compute!(|a, b| a.checked_sub(b)),
                Shortcut::CheckedMul64 => compute!(|a, b| a.checked_mul(b)),
                Shortcut::Add => compute!(|a, b| Some(wrap(inst, a.wrapping_add(b)))),
                Shortcut::Sub => compute!(|a, b| Some(wrap(inst, a.wrapping_sub(b)))),
                Shortcut::Mul => compute!(|a, b| Some(wrap(inst, a.wrapping_mul(b)))),
                Shortcut::SignedDiv => compute!(|a, b| (b != 0 && b != -1).then(|| a / b)),
                Shortcut::SignedRem => compute!(|a, b| (b != 0 && b != -1).then(|| a % b)),
                Shortcut::UnsignedDiv => compute!(|a, b| Some(wrap(
                    inst,
                    unsigned(inst, a).checked_div(unsigned(inst, b))? as i64
                ))),
                Shortcut::UnsignedRem => compute!(|a, b| Some(wrap(
                    inst,
                    unsigned(inst, a).checked_rem(unsigned(inst, b))? as i64
                ))),
                Shortcut::And => compute!(|a, b| Some(a & b)),
                Shortcut::Or => compute!(|a, b| Some(a | b)),
                Shortcut::Xor => compute!(|a, b| Some(a ^ b)),
                Shortcut::Not => compute!(|a, _| Some(!a)),
                Shortcut::Shl => compute!(|a, b| Some(wrap(inst, a << count(inst, b)?))),
                Shortcut::CheckedShl => {
                    compute!(|a, b| Some(wrap(inst, a << count(inst, b)?))
                        .filter(|result| result >> b == a))
                }
                Shortcut::LShr => {
                    compute!(|a, b| Some(wrap(inst, (unsigned(inst, a) >> count(inst, b)?) as i64)))
                }
                Shortcut::AShr => compute!(|a, b| Some(a >> count(inst, b)?)),
                Shortcut::Truncate => {
                    let Word { bits, shadow } = frame.get(inst.left);
                    frame.set(
                        inst.to,
                        Word {
                            bits: wrap(inst, bits as i64) as u64,
                            shadow: wrap(inst, shadow as i64) as u64,
                        },
                    );
                }
                Shortcut::ZeroExtend => {
                    let Word { bits, shadow } = frame.get(inst.left);
                    frame.set(
                        inst.to,
                        Word {
                            bits: unsigned(inst, bits as i64),
                            shadow: unsigned(inst, shadow as i64),
                        },
                    );
                }
                Shortcut::Strip => {
                    let pointer = frame.get(inst.left);
                    frame.set(
                        inst.to,
                        Word {
                            shadow: pointer.undefined_bits(),
                            ..pointer
                        },
                    );
                }

                Shortcut::AddDouble => sure!(frame.doubles(inst, |a, b| a + b)),
                Shortcut::SubDouble => sure!(frame.doubles(inst, |a, b| a - b)),
                Shortcut::MulDouble => sure!(frame.doubles(inst, |a, b| a * b)),
                Shortcut::DivDouble => sure!(frame.doubles(inst, |a, b| a / b)),
                Shortcut::AddFloat => sure!(frame.floats(inst, |a, b| a + b)),
                Shortcut::SubFloat => sure!(frame.floats(inst, |a, b| a - b)),
                Shortcut::MulFloat => sure!(frame.floats(inst, |a, b| a * b)),
                Shortcut::DivFloat => sure!(frame.floats(inst, |a, b| a / b)),
                Shortcut::SignedToDouble => compute!(|a, _| Some((a as f64).to_bits() as i64)),
                Shortcut::DoubleToSigned => compute!(|a, _| Some(double(a) as i64)
                    .filter(|&n| double(a).abs() < 9e18 && wrap(inst, n) == n)),
                Shortcut::FloatToDouble => compute!(|a, _| from_double(float(a).into())),
                Shortcut::DoubleToFloat => compute!(|a, _| from_float(double(a) as f32)),

                Shortcut::CompareSigned => compute!(|a, b| Some(holds(inst, a, b).into())),
                Shortcut::CompareUnsigned => {
                    compute!(|a, b| Some(holds(inst, a as u64, b as u64).into()))
                }
                Shortcut::CompareDoubles => {
                    compute!(|a, b| Some(holds_for_floats(inst, double(a), double(b)).into()))
                }
                Shortcut::CompareFloats => {
                    compute!(|a, b| Some(holds_for_floats(inst, float(a), float(b)).into()))
                }
                Shortcut::ComparePointers => frame.set(
                    inst.to,
                    Word::number(sure!(frame.compare_pointers(inst)).into()),
                ),
                Shortcut::BranchEqual => branch!(|a, b| a == b),
                Shortcut::BranchNotEqual => branch!(|a, b| a != b),
                Shortcut::BranchLess => branch!(|a, b| a < b),
                Shortcut::BranchNotLess => branch!(|a, b| a >= b),
                Shortcut::BranchSigned => branch!(|a, b| holds(inst, a, b)),
                Shortcut::BranchUnsigned => branch!(|a, b| holds(inst, a as u64, b as u64)),
                Shortcut::BranchDoubles => {
                    branch!(|a, b| holds_for_floats(inst, double(a), double(b)))
                }
                Shortcut::BranchFloats => {
                    branch!(|a, b| holds_for_floats(inst, float(a), float(b)))
                }
                Shortcut::BranchPointers => {
                    if sure!(frame.compare_pointers(inst)) {
                        jump!(inst.extra)
                    }
                }
                Shortcut::Jump => jump!(inst.extra),
                Shortcut::Switch => {
                    jump!(image.switches[inst.extra as usize].target(sure!(frame.integers(inst)).0))
                }
                Shortcut::Taint | Shortcut::Require => {
                    sure!(frame.get(inst.left).is_defined().then_some(()))
                }
                Shortcut::Violation => sure!((frame.get(inst.left).bits == 0).then_some(())),

                Shortcut::Locate => frame.set(inst.to, sure!(frame.address(inst))),
                Shortcut::Distance => {
                    let left = frame.get(inst.left);
                    let right = frame.get(inst.right).plus(inst.constant as u64);
                    sure!((left.has_identity() && left.key() == right.key()).then_some(()));
                    frame.set(inst.to, Word::number(left.bits.wrapping_sub(right.bits)));
                }
                Shortcut::Bound => {
                    let bound = &image.bounds[inst.extra as usize];
                    let pointer = frame.get(inst.left).plus(inst.constant as u64);
                    frame.set(
                        inst.to,
                        objects.narrow(pointer, inst.extra, bound.member, bound.padding),
                    );
                }
                Shortcut::Unbound => {
                    let pointer = frame.get(inst.left);
                    let member = if pointer.has_identity() { MEMBER } else { 0 };
                    frame.set(
                        inst.to,
                        Word {
                            shadow: pointer.shadow & !member,
                            ..pointer
                        },
                    );
                }
                Shortcut::Load8 => load!(i8),
                Shortcut::Load16 => load!(i16),
                Shortcut::Load32 => load!(i32),
                Shortcut::LoadUnsigned8 => load!(u8),
                Shortcut::LoadUnsigned16 => load!(u16),
                Shortcut::LoadUnsigned32 => load!(u32),
                Shortcut::Load64 => load!(u64),
                Shortcut::LoadPointer => {
                    let word =
                        Word::from(sure!(frame.reach(inst, words, objects, 8, SEALED)).0.get());
                    sure!(word.is_defined().then_some(()));
                    frame.set(inst.to, word);
                }
                Shortcut::Store8 => store!(u8),
                Shortcut::Store16 => store!(u16),
                Shortcut::Store32 => store!(u32),
                Shortcut::Store64 => sure!(frame.reach(inst, words, objects, 8, 0))
                    .0
                    .set(frame.get(inst.to).into()),
                Shortcut::CopyWords => {
                    let to = frame.get(inst.left).plus(inst.constant as u64);
                    let from = frame.get(inst.to);
                    let size = u64::from(inst.extra);
                    let is_plain = (to.bits | from.bits).is_multiple_of(8)
                        && to.bits.abs_diff(from.bits) >= size;
                    sure!(
                        (is_plain
                            && objects.permits(to, size, 0)
                            && objects.permits(from, size, SEALED))
                        .then_some(())
                    );
                    for offset in 0..size as usize / 8 {
                        words[index(to.bits as u32) + offset]
                            .set(words[index(from.bits as u32) + offset].get());
                    }
                }

                Shortcut::Call | Shortcut::CallIndirect => {
                    let mut function = FunctionId::new(inst.constant as usize);
                    if inst.shortcut == Shortcut::CallIndirect {
                        function = sure!(
                            image.function_with_address(sure!(frame.integers(inst)).0 as u64)
                        );
                    }
                    let site = &image.sites[inst.extra as usize];
                    let body = &image.functions[function].body;
                    let top = registers.sp;
                    let caller = sure!(registers.calls.last());
                    let native_size = caller.native_size + body.native_size;
                    let fits =
                        body.frame_size <= top - STACK_BOTTOM && native_size <= MOST_NATIVE_STACK;
                    sure!((fits && site.shape == body.shape).then_some(()));

                    let bp = top - 16;
                    let base = top - body.frame_size;
                    words[index(bp)].set([caller.bp.into(), 0]);
                    words[index(bp) + 1].set([pc as u64 + 1, 0]);
                    let callee = Frame::at(words, base);
                    callee.set(0, Word::default());
                    for (cell, argument) in (1..).zip(&site.arguments) {
                        callee.set(
                            cell,
                            frame.get(argument.cell).plus(argument.constant as u64),
                        );
                    }
                    let own_depth = caller.own_depth + u32::from(body.is_own);
                    let serial = until - fuel + 1;
                    registers.calls.push(Activation {
                        function,
                        site: pc as u32,
                        bp,
                        base,
                        top,
                        first_object: object_count,
                        native_size,
                        line: 0,
                        line_start: 0,
                        own_depth,
                        serial,
                    });
                    registers.sp = base;
                    frame = callee;
                    jump!(body.entry)
                }
                Shortcut::Return => {
                    let [.., caller, call] = &registers.calls[..] else {
                        break;
                    };
                    sure!((call.first_object == object_count && inst.constant < 2).then_some(()));
                    let site = call.site as usize;
                    let result = frame.get(inst.left);
                    frame = Frame::at(words, caller.base);
                    frame.set(code[site].to, result);
                    registers.sp = call.top;
                    registers.calls.pop();
                    jump!(site + 1)
                }
            }
            pc += 1;
            fuel -= 1;
        }
        registers.pc = pc as u32;
        registers.steps = until - fuel;
    }
}
