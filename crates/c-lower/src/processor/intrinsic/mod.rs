//! Lowers a call of an x86 intrinsic, by following the recipe in its row of the front end's table.
//!
//! A recipe is an expression, such as `movss(a,cmpss(b,a,1))`. Its names are instructions of the processor, or the steps
//! in [`Cook::step`]. While it runs, every integer is an `i64`, and becomes a vector or comes out of one as needed.
//!
//! A mask is applied afterwards, by a blend. The back end folds that into the instruction if it can.

mod build;
mod instruction;
mod memory;

use quad_c_frontend::builtin::{Intrinsic, Masking};
use quad_c_frontend::types::Ty;
use quad_ir::{BinaryOp, Case, Comparison, Conversion, Op, Type, UnaryOp, Value};
use quad_target::{Feature, Features};

use crate::emit::{Emitter, Join, Operand, conversion};
use crate::shape;

/// The feature that the function lacks; or none, if no processor has the intrinsic at this width.
type Cooked<T = Value> = Result<T, Option<Feature>>;

/// Follows one recipe.
struct Cook<'o, 'a> {
    out: &'o mut Emitter<'a>,
    intrinsic: Intrinsic,
    /// The argument that says how to round.
    rounding: Option<i64>,
}

pub fn emit(out: &mut Emitter, intrinsic: Intrinsic, arguments: &[Operand], ty: Ty) -> Value {
    if intrinsic.index_size().is_some()
        && let Some(scale) = arguments.last().and_then(|last| out.known(last.value))
        && !memory::is_scale(scale)
    {
        return out.refuse(
            ty,
            format!("the scale of '{}' must be 1, 2, 4 or 8", intrinsic.name()),
        );
    }
    let features = out.options.target.features;
    let cooked = match intrinsic.feature() {
        Some(feature) if !features.has(feature) => {
            Err(Some(most_needed(out, intrinsic, arguments, feature)))
        }
        _ => {
            let mut values =
                Vec::from_iter(arguments.iter().map(|&argument| unwrap(out, argument)));
            with_immediates(out, intrinsic, &mut values, ty)
        }
    };
    let name = || intrinsic.name();
    match cooked {
        Ok(value) => wrap(out, value, ty),
        Err(None) => out.refuse(ty, format!("there is no intrinsic '{}'", name())),
        Err(Some(feature)) => out.refuse(ty, super::needs_feature(&name(), feature)),
    }
}

/// A function lacks the `least` feature that an intrinsic needs. This tries the recipe with that, to name one that does.
fn most_needed(
    out: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Operand],
    least: Feature,
) -> Feature {
    let own = out.options.target.features;
    out.options.target.features.add(least);
    let mut values = Vec::new();
    for argument in arguments {
        let wide = shape::wide_vector(out.types, argument.ty, 64);
        values.push(match wide {
            Some(ty) => out.builder.floating(Op::Undefined, ty),
            None => unwrap(out, *argument),
        });
    }
    for (position, _) in intrinsic.immediates() {
        values[position] = out.builder.integer(Type::I64, 0);
    }
    let outcome = Cook {
        out,
        intrinsic,
        rounding: None,
    }
    .masked(values);
    out.options.target.features = own;
    outcome.err().flatten().unwrap_or(least)
}

/// The form in which a recipe handles an argument.
fn unwrap(out: &mut Emitter, Operand { value, ty }: Operand) -> Value {
    match out.scalar(ty) {
        // A recipe takes an `__m64` as an integer.
        None | Some(Type::V64) => conversion::to_word(out, value, ty, Type::I64),
        Some(scalar) if scalar.is_integer() => {
            conversion::resize_integer(out, value, ty, Type::I64)
        }
        Some(_) => value,
    }
}

/// The reverse, for a result that has been [`Cook::fitted`].
fn wrap(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    match out.scalar(ty) {
        None => conversion::from_word(out, value, ty),
        Some(Type::Void) => out.nothing(),
        Some(_) => conversion::narrow(out, value, ty),
    }
}

/// An immediate that is no constant yet becomes a switch, with an arm for each value that it can have. That is right as it
/// stands, and if inlining or unrolling makes the value known, the optimiser leaves one arm.
fn with_immediates(
    out: &mut Emitter,
    intrinsic: Intrinsic,
    values: &mut [Value],
    ty: Ty,
) -> Cooked {
    let mut immediates = intrinsic.immediates();
    let Some((position, count)) =
        immediates.find(|&(position, _)| out.known(values[position]).is_none())
    else {
        let mut cook = Cook {
            out,
            intrinsic,
            rounding: None,
        };
        let value = cook.masked(values.to_vec())?;
        return cook.fitted(value, ty);
    };
    let unknown = values[position];
    let result = out
        .scalar(ty)
        .filter(|ty| !ty.is_integer())
        .unwrap_or(Type::I64);
    let join = Join::new(&mut out.builder, result);
    let arms = Vec::from_iter((0..count).map(|_| out.builder.block()));
    let cases = (1..count).map(|number| Case {
        low: number,
        high: number,
        edge: number as u32,
    });
    let chosen = out.builder.binary_with(BinaryOp::And, unknown, count - 1);
    out.builder.switch(chosen, cases.collect(), &arms);
    let mut outcome = Ok(());
    for (number, arm) in (0..).zip(arms) {
        out.builder.start(arm);
        values[position] = out.builder.integer(Type::I64, number);
        let value = with_immediates(out, intrinsic, values, ty).unwrap_or_else(|lacking| {
            outcome = Err(lacking);
            out.builder.floating(Op::Undefined, result)
        });
        join.arrive(&mut out.builder, value);
    }
    values[position] = unknown;
    let value = join.finish(&mut out.builder);
    outcome.map(|()| value)
}

/// Splits `x,f(y,z)` at its outermost commas.
fn split_arguments(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |next| {
        depth += i32::from(next == '(') - i32::from(next == ')');
        next == ',' && depth == 0
    })
}

fn number(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => Some(u64::from_str_radix(digits, 16).ok()? as i64),
        None => text.parse().ok(),
    }
}

impl Cook<'_, '_> {
    fn features(&self) -> Features {
        self.out.options.target.features
    }

    fn ty(&self, value: Value) -> Type {
        self.out.builder.ty(value)
    }

    fn integer(&mut self, integer: i64) -> Value {
        self.out.builder.integer(Type::I64, integer)
    }

    fn constant(&self, value: Value) -> i64 {
        self.out
            .known(value)
            .expect("the recipe has a constant here")
    }

    /// The bits of a mask that stand for lanes.
    fn lane_bits(&self) -> i64 {
        (u64::MAX >> (64 - self.intrinsic.lane_count())) as i64
    }

    /// Takes the mask and the rounding from the arguments, follows the recipe with the rest, and applies the mask.
    fn masked(&mut self, mut values: Vec<Value>) -> Cooked {
        let intrinsic = self.intrinsic;
        if intrinsic.has_rounding {
            self.rounding = values.pop().map(|rounding| self.constant(rounding));
        }
        let Some((position, old)) = intrinsic.mask_positions() else {
            return self.evaluate(intrinsic.recipe(), &values);
        };
        let old = old.map(|old| values[old]);
        let mut mask = values.remove(position);
        let new = self.evaluate(
            intrinsic.recipe(),
            &values[usize::from(intrinsic.has_extra_vector())..],
        )?;
        if intrinsic.gives_mask() {
            return Ok(self.out.builder.binary(BinaryOp::And, new, mask));
        }
        // What lies beyond the lanes comes from the instruction, or for `mask3` from the third vector.
        let lanes = self.lane_bits();
        if intrinsic.lane_count() * intrinsic.lane_size() < 16 {
            mask = match intrinsic.masking {
                Masking::Third => self.out.builder.binary_with(BinaryOp::And, mask, lanes),
                _ => self.out.builder.binary_with(BinaryOp::Or, mask, !lanes),
            };
        }
        let old = old.unwrap_or_else(|| self.out.builder.constant(self.ty(new), 0));
        self.blend(old, mask, new)
    }

    /// A recipe's result, in the type of the IR that stands for `ty`.
    fn fitted(&mut self, value: Value, ty: Ty) -> Cooked {
        match self.out.scalar(ty) {
            Some(Type::Void) => Ok(value),
            Some(wanted) if !wanted.is_integer() => self.coerce(value, wanted),
            _ => self.coerce(value, Type::I64),
        }
    }

    fn evaluate(&mut self, recipe: &str, params: &[Value]) -> Cooked {
        if let &[letter @ b'a'..=b'e'] = recipe.as_bytes() {
            return Ok(params[usize::from(letter - b'a')]);
        }
        if let Some(number) = number(recipe) {
            return Ok(self.integer(number));
        }
        let Some((name, list)) = recipe.split_once('(') else {
            return self.step(recipe, params);
        };
        let mut texts = split_arguments(&list[..list.len() - 1]);
        // The first argument of these is the name of what they apply.
        let applied = if matches!(name, "shift" | "reduce") {
            texts.next()
        } else {
            None
        };
        let mut arguments = Vec::new();
        for text in texts {
            arguments.push(self.evaluate(text, params)?);
        }
        match applied {
            Some(applied) if name == "shift" => self.shift(applied, arguments[0], arguments[1]),
            Some(applied) => self.reduce(applied, arguments[0]),
            None => self.step(name, &arguments),
        }
    }

    fn step(&mut self, name: &str, arguments: &[Value]) -> Cooked {
        let width = self.intrinsic.width();
        match (name, arguments) {
            ("zero", _) => Ok(self.repeated(0, width)),
            ("repeat", &[word]) => Ok(self.repeated(self.constant(word), width)),
            ("and", &[left, right]) => self.bitwise(BinaryOp::And, left, right),
            ("or", &[left, right]) => self.bitwise(BinaryOp::Or, left, right),
            ("xor", &[left, right]) => self.bitwise(BinaryOp::Xor, left, right),
            ("add", &[left, right]) => Ok(self.out.builder.binary(BinaryOp::Add, left, right)),
            ("sub", &[left, right]) => Ok(self.out.builder.binary(BinaryOp::Sub, left, right)),
            ("shl" | "shr", &[_, count]) if !(0..64).contains(&self.constant(count)) => {
                Ok(self.integer(0))
            }
            ("shl", &[left, count]) => Ok(self.out.builder.binary(BinaryOp::Shl, left, count)),
            ("shr", &[left, count]) => Ok(self.out.builder.binary(BinaryOp::LShr, left, count)),
            ("eq", &[left, right]) => {
                let holds = self.out.builder.compare(Comparison::Equal, left, right);
                Ok(self
                    .out
                    .builder
                    .resize(holds, Type::I64, Conversion::ZeroExtend))
            }
            // A mask of as many lanes, from the first on.
            ("packed", &[mask]) => {
                let lanes = self.lane_bits();
                let one = self.integer(1);
                let builder = &mut self.out.builder;
                let mask = builder.binary_with(BinaryOp::And, mask, lanes);
                let count = builder.unary(UnaryOp::CountOnes, mask);
                // It shifts twice, since the count may be 64.
                let half = builder.binary(BinaryOp::LShr, count, one);
                let rest = builder.binary(BinaryOp::Sub, count, half);
                let halfway = builder.binary(BinaryOp::Shl, one, half);
                let beyond = builder.binary(BinaryOp::Shl, halfway, rest);
                Ok(builder.binary(BinaryOp::Sub, beyond, one))
            }
            ("both", &[_, second]) => Ok(second),
            ("blend", &[old, mask, new]) => self.blend(old, mask, new),
            ("setr", _) => self.of_lanes(arguments.to_vec()),
            ("set", _) => self.of_lanes(arguments.iter().rev().copied().collect()),
            ("join", _) => self.join(arguments.to_vec()),
            _ if let Some(value) = self.memory_step(name, arguments)? => Ok(value),
            _ if let Some(stem) = name.strip_prefix('@') => {
                let intrinsic = Intrinsic::of_stem(stem, width as u8).ok_or(None)?;
                Cook {
                    out: self.out,
                    intrinsic,
                    rounding: None,
                }
                .evaluate(intrinsic.recipe(), arguments)
            }
            _ => self.instruction(name, arguments),
        }
    }

    /// Whether the checks or the VM must see each byte that is touched.
    fn is_watched(&self) -> bool {
        self.out.is_checked()
    }
}
