//! Arithmetic on the x87's extended format, by the processor, and so in the current rounding mode.

use std::arch::asm;

macro_rules! operations {
    ($($name:ident($($operand:ident),*) = $instruction:literal;)*) => {$(
        pub fn $name($($operand: u128),*) -> u128 {
            let mut result = 0_u128;
            // SAFETY: it reads and writes ten bytes of each number, and leaves the x87's stack empty.
            unsafe {
                asm!(
                    $(concat!("fld tbyte ptr [{", stringify!($operand), "}]"),)*
                    $instruction,
                    "fstp tbyte ptr [{result}]",
                    $($operand = in(reg) &$operand,)*
                    result = in(reg) &mut result,
                    out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                    out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                );
            }
            result
        }
    )*};
}

operations! {
    add(left, right) = "faddp st(1), st";
    subtract(left, right) = "fsubp st(1), st";
    multiply(left, right) = "fmulp st(1), st";
    divide(left, right) = "fdivp st(1), st";
    square_root(operand) = "fsqrt";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_keep_their_order() {
        let [one, two, four] =
            [0x3fff, 0x4000, 0x4001].map(|exponent: u128| exponent << 64 | 1 << 63);
        assert_eq!(
            [subtract(two, one), divide(four, two), square_root(four)],
            [one, two, two]
        );
    }
}
