//! The runs of VM commands that are common enough in compiled Jack to have code of their own.

use super::core::Base::{Argument, Fixed, Local, That, This};
use super::core::Step::{self, *};

#[rustfmt::skip]
pub const PHRASES: &[&[Step]] = &[
    // One command alone.
    &[Constant], &[Push(Fixed)], &[Push(Local)], &[Push(Argument)], &[Push(This)], &[Push(That)],
    &[Pop(Fixed)], &[Pop(Local)], &[Pop(Argument)], &[Pop(This)], &[Pop(That)],
    &[Add], &[Index], &[Sub], &[And], &[Or], &[Eq], &[Gt], &[Lt], &[Neg], &[Not],
    &[Goto], &[IfGoto], &[Function], &[Call], &[Return],
    // Operands.
    &[Push(Local), Push(Local)], &[Push(Local), Push(Argument)], &[Push(Local), Constant],
    &[Push(Argument), Push(Argument)], &[Push(Argument), Push(Local)], &[Push(Argument), Constant],
    &[Push(This), Push(This)], &[Push(This), Constant],
    &[Constant, Add], &[Constant, Sub], &[Constant, And], &[Constant, Not], &[Constant, Neg],
    &[Push(Local), Add], &[Push(Local), Sub], &[Push(Argument), Add], &[Push(Argument), Sub],
    // `let`
    &[Add, Pop(Local)], &[Add, Pop(Argument)], &[Sub, Pop(Local)], &[Sub, Pop(Argument)], &[Constant, Pop(Local)],
    &[Push(Local), Constant, Add, Pop(Local)], &[Push(Local), Constant, Sub, Pop(Local)],
    &[Push(Local), Push(Local), Add, Pop(Local)], &[Push(Argument), Push(Argument), Add, Pop(Argument)],
    // Arrays.
    &[Push(Local), Index], &[Push(Argument), Index], &[Push(This), Index], &[Push(Fixed), Index],
    &[Push(Local), Index, Pop(Fixed), Push(That)], &[Push(Argument), Index, Pop(Fixed), Push(That)],
    &[Index, Pop(Fixed), Push(That)], &[Pop(Fixed), Pop(Fixed), Push(Fixed), Pop(That)],
    // `if`
    &[IfGoto, Goto], &[Eq, IfGoto, Goto], &[Gt, IfGoto, Goto], &[Lt, IfGoto, Goto], &[Not, IfGoto, Goto],
    &[Or, IfGoto, Goto], &[And, IfGoto, Goto], &[Push(Argument), Constant, Lt, IfGoto, Goto],
    // `while`
    &[Not, IfGoto], &[Eq, Not, Not, IfGoto], &[Gt, Not, IfGoto], &[Lt, Not, IfGoto], &[Not, Not, IfGoto],
    // Calls, and the two ends of a subroutine.
    &[Constant, Call], &[Function, Push(Argument), Pop(Fixed)],
    &[Constant, Return], &[Push(Local), Return], &[Push(Argument), Return], &[Push(This), Return],
];
