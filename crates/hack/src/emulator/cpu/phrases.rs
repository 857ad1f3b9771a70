//! The runs of Hack instructions that are common enough to have code of their own.

use super::core::Step;
use crate::asm::Compute;

/// `@` stands for any A-instruction.
macro_rules! phrases {
    ($([$($step:tt)*])*) => { &[$(&[$(phrases!(one $step)),*]),*] };
    (one @) => { Step::Load };
    (one $text:literal) => { Step::Compute(Compute::spelled($text)) };
}

pub const PHRASES: &[&[Step]] = phrases! {
    // Pushing and popping, as translators write them.
    [@ "AM=M+1" "A=A-1" "M=D"] [@ "AM=M+1" "A=A-1" "M=0"] [@ "M=M+1" "A=M-1" "M=D"] [@ "A=M" "M=D" @ "M=M+1"]
    [@ "AM=M-1" "D=M"] [@ "AM=M-1" "D=M" @ "M=D"] [@ "AM=M-1" "D=M" @ "D;JNE"] [@ "AM=M-1" "D=M" @ "0;JMP"]
    [@ "AM=M-1" "D=M" @ "A=M" "M=D"] [@ "AM=M-1" "D=M" @ "A=M+1"] [@ "D=A" @ "AM=M+1" "A=A-1" "M=D"]
    [@ "D=M" @ "AM=M+1" "A=A-1" "M=D"] [@ "A=M" "D=M" @ "AM=M+1" "A=A-1" "M=D"]
    [@ "A=M+1" "D=M" @ "AM=M+1" "A=A-1" "M=D"] ["D=M" @ "AM=M+1" "A=A-1" "M=D"] ["D=0" @ "AM=M+1" "A=A-1" "M=D"]
    ["D=1" @ "AM=M+1" "A=A-1" "M=D"] [@ "D=M" @ "AM=M+1" "M=D"] [@ "AM=M+1" "M=D"] [@ "D=A" @ "A=D+M" "D=M"]
    // Arithmetic on the stack.
    [@ "AM=M-1" "D=M" "A=A-1" "M=D+M"] [@ "AM=M-1" "D=M" "A=A-1" "M=M-D"] [@ "AM=M-1" "D=M" "A=A-1" "M=D&M"]
    [@ "AM=M-1" "D=M" "A=A-1" "M=D|M"] [@ "AM=M-1" "D=M" "A=A-1" "D=M-D"] [@ "A=M-1" "M=!M"] [@ "A=M-1" "M=-M"]
    // Saved variables, as `-O` restores them.
    [@ "M=M-1" "A=M+1" "D=M" @ "M=D"]
    // Arithmetic on variables.
    [@ "AD=M" "D=D+A"] [@ "AD=M" "D=D+A" @ "M=D"] ["A=D" "D=D+A"] [@ "D=A" @ "MD=D+M"] [@ "D=!A" @ "D=D+M"]
    [@ "D=A" @ "D=D&M"] [@ "D=A" @ "D=D+M"] [@ "D=M" @ "MD=D+M"] [@ "D=M" @ "MD=M-D"] [@ "D=M-D" "D=D&M"]
    [@ "D=M-D" "D=D|M"] [@ "D=D+M" "D=D|M"] ["A=D-M" "M=D-A"]
    // Moves.
    [@ "D=M" @ "M=D"] [@ "D=A" @ "M=D"] [@ "D=M" @ "A=M" "M=D"] [@ "A=M" "D=M"] [@ "A=M+1" "D=M"] [@ "A=M" "M=D"]
    [@ "D=M" @ "D=D+M"] [@ "D=M" @ "D=D-M"] [@ "D=M" @ "D=D&M"]
    [@ "M=D" @ "M=D"] [@ "D=D-M" @ "D=D-A"]
    // Jumps, calls and returns.
    [@ "0;JMP"] [@ "A=M" "0;JMP"] [@ "D=A" @ "0;JMP"] [@ "M=D" @ "D=A" @ "0;JMP"] ["D=0" @ "A=M" "0;JMP"]
    ["D=-1" @ "A=M" "0;JMP"] [@ "D=M" @ "A=M" "0;JMP"] [@ "D=D-1;JGT"] [@ "D;JEQ"] [@ "D;JNE"] [@ "D;JLT"] [@ "D;JGE"]
    [@ "D;JGT"] [@ "D;JLE"] [@ "D=M" @ "D;JEQ"] [@ "D=M" @ "D;JNE"] [@ "D=M" @ "D;JLT"] [@ "D=M" @ "D;JGE"]
    [@ "D=M" @ "D;JGT"] [@ "D=M" @ "D;JLE"] [@ "D=D-M" @ "D;JEQ"] [@ "D=D-M" @ "D;JNE"] [@ "D=D-M" @ "D;JLT"]
    [@ "D=D-M" @ "D;JGE"] [@ "D=D-M" @ "D;JGT"] [@ "D=D-M" @ "D;JLE"] [@ "D=D&M" @ "D;JEQ"]
    [@ "D=M" @ "D=D-M" @ "D;JEQ"] [@ "D=M" @ "D=D-M" @ "D;JLT"] [@ "M=D" @ "0;JMP"] [@ "MD=M+1" @ "0;JMP"]
    [@ "MD=M-1" @ "0;JMP"]
    // One instruction, with the address or number that it works on.
    [@ "D=A"] [@ "D=-A"] [@ "D=!A"] [@ "D=M"] [@ "D=!M"] [@ "D=-M"] [@ "D=M+1"] [@ "D=M-1"] [@ "D=D+A"] [@ "D=D-A"]
    [@ "D=A-D"] [@ "D=D&A"] [@ "D=D|A"] [@ "D=D+M"] [@ "D=D-M"] [@ "D=M-D"] [@ "D=D&M"] [@ "D=D|M"] [@ "A=M"]
    [@ "A=M+1"] [@ "A=M-1"] [@ "A=D+A"] [@ "A=D+M"] [@ "A=M-D"] [@ "AM=M+1"] [@ "AM=M-1"] [@ "M=D"] [@ "M=0"]
    [@ "M=1"] [@ "M=-1"] [@ "M=M+1"] [@ "M=M-1"] [@ "M=D+M"] [@ "M=M-D"] [@ "MD=M+1"] [@ "MD=M-1"] [@ "MD=D+M"]
    [@ "MD=M-D"] [@ "AD=D+M"] [@ "A=!A"]
    // One instruction alone.
    [@] ["D=0"] ["D=1"] ["D=-1"] ["D=A"] ["D=A+1"] ["D=M"] ["D=!D"] ["D=-D"] ["D=D+1"] ["D=D-1"] ["D=D+A"] ["D=D+M"]
    ["D=D-M"] ["D=M-D"] ["D=D&M"] ["D=D|M"] ["A=D"] ["A=M"] ["A=A+1"] ["A=A-1"] ["M=D"] ["M=0"] ["M=-1"] ["M=!M"]
    ["M=M+1"] ["M=D+M"] ["M=M-D"] ["M=D&M"] ["M=D|M"] ["M=1"] ["A=M-1"] ["0;JMP"]
};
