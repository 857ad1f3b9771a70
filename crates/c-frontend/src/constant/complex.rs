//! Products and quotients of floating complex constants.
//!
//! The school formulas overflow on the way to results that fit, and make NaNs of infinities. So they are done in the
//! widest format, on operands that are scaled to about one, and the infinite cases follow the rules of C17 G.5.1.

use quad_ir::{Conversion, Type, eval};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

#[derive(Clone, Copy)]
pub(super) struct Number {
    real: Quad,
    imaginary: Quad,
}

/// `parts` are the bits of the real and imaginary parts of two numbers, in `format`.
pub(super) fn apply(
    operation: fn(Number, Number) -> Number,
    format: Type,
    parts: [i128; 4],
) -> [i128; 2] {
    let [a, b, c, d] = parts.map(|bits| Quad::from_bits(resize(bits as u128, format, Type::F128)));
    let result = operation(Number::new(a, b), Number::new(c, d));
    [result.real, result.imaginary].map(|part| resize(part.to_bits(), Type::F128, format) as i128)
}

fn resize(bits: u128, from: Type, to: Type) -> u128 {
    if from == to {
        return bits;
    }
    eval::convert(Conversion::FloatResize, from, to, bits)
        .expect("a float has a value in every format")
}

pub(super) fn multiply(left: Number, right: Number) -> Number {
    let (left, left_exponent) = left.normalized();
    let (right, right_exponent) = right.normalized();
    let product = left.times(right);
    if product.is_lost() && (left.is_infinite() || right.is_infinite()) {
        return left
            .direction()
            .times(right.direction())
            .times_real(Quad::INFINITY);
    }
    product.scaled(left_exponent + right_exponent)
}

pub(super) fn divide(left: Number, right: Number) -> Number {
    let (left, left_exponent) = left.normalized();
    let (right, right_exponent) = right.normalized();
    let norm = right.times(right.conjugate()).real;
    let numerator = left.times(right.conjugate());
    let quotient = Number::new(
        (numerator.real / norm).value,
        (numerator.imaginary / norm).value,
    );
    if quotient.is_lost() {
        if norm.is_zero() {
            return left.times_real(Quad::INFINITY.copy_sign(right.real));
        }
        if left.is_infinite() && right.is_finite() {
            return left
                .direction()
                .times(right.conjugate())
                .times_real(Quad::INFINITY);
        }
        if right.is_infinite() && left.is_finite() {
            return left
                .times(right.direction().conjugate())
                .times_real(Quad::ZERO);
        }
    }
    quotient.scaled(left_exponent - right_exponent)
}

impl Number {
    fn new(real: Quad, imaginary: Quad) -> Number {
        Number { real, imaginary }
    }

    fn map(self, change: impl Fn(Quad) -> Quad) -> Number {
        Number::new(change(self.real), change(self.imaginary))
    }

    fn is_finite(self) -> bool {
        self.real.is_finite() && self.imaginary.is_finite()
    }

    /// One infinite part makes a number infinite, even if the other is a NaN.
    fn is_infinite(self) -> bool {
        self.real.is_infinite() || self.imaginary.is_infinite()
    }

    fn is_lost(self) -> bool {
        self.real.is_nan() && self.imaginary.is_nan()
    }

    fn conjugate(self) -> Number {
        Number::new(self.real, -self.imaginary)
    }

    fn times(self, other: Number) -> Number {
        let product = |left: Quad, right: Quad| (left * right).value;
        let real = product(self.real, other.real) - product(self.imaginary, other.imaginary);
        let imaginary = product(self.real, other.imaginary) + product(self.imaginary, other.real);
        Number::new(real.value, imaginary.value)
    }

    fn times_real(self, factor: Quad) -> Number {
        self.map(|part| (part * factor).value)
    }

    fn scaled(self, exponent: i32) -> Number {
        self.map(|part| part.scalbn(exponent))
    }

    /// A number whose larger part is near one, and the power of two that makes `self` of it.
    fn normalized(self) -> (Number, i32) {
        let larger = self.real.abs().max(self.imaginary.abs());
        if !larger.is_finite_non_zero() {
            return (self, 0);
        }
        (self.scaled(-larger.ilogb()), larger.ilogb())
    }

    /// A finite number that points the same way. A NaN counts as zero.
    fn direction(self) -> Number {
        let is_infinite = self.is_infinite();
        self.map(|part| {
            if part.is_infinite() {
                Quad::from_u128(1).value.copy_sign(part)
            } else if is_infinite || part.is_nan() {
                Quad::ZERO.copy_sign(part)
            } else {
                part
            }
        })
    }
}
