//! The rules that no text can break, since the parser builds nothing of the kind. A faulty pass can.

use std::sync::Arc;

use quad_base::{FileOrigin, IdRange, Loc, Session, Text};

use super::verify;
use crate::{
    BlockId, Definition, Function, GlobalId, Op, Passing, Program, Signature, Type, Value, text,
};

const VALID: &str = "quad-ir 1
function @f(i32 %x) -> i32 {
start:
    %y: i32 = add %x, 1
    asm \"\"(input \"r\" %y)
    switch %y, done, 1: done
done:
    return %y
}
data @table size 8, at 0: @f";

/// The rule that is broken once `damage` has been done.
fn broken_by(damage: impl FnOnce(&mut Program)) -> String {
    let mut session = Session::default();
    let source = Text::new(VALID.as_bytes().into());
    let file = session
        .sources
        .add_file("t.ir".into(), source, FileOrigin::default());
    let mut program = text::parse(file.unwrap(), &mut session).unwrap();
    damage(&mut program);
    let message = verify(&program).unwrap_err().message;
    message.split_once(": ").unwrap().1.into()
}

#[track_caller]
fn check(rule: &str, damage: impl FnOnce(&mut Function)) {
    assert_eq!(broken_by(|program| damage(&mut program.functions[0])), rule);
}

/// An instruction of the entry.
fn inst(function: &Function, position: usize) -> Value {
    function.insts_of(function.entry())[position]
}

fn set_op(function: &mut Function, position: usize, op: Op) {
    let value = inst(function, position);
    function.insts[value].op = op;
}

fn signature(function: &mut Function) -> &mut Signature {
    Arc::make_mut(&mut function.signature)
}

#[test]
fn blocks_keep_their_shape() {
    check("a function must have a block", |function| {
        function.layout.clear()
    });
    check("a block must be in the layout only once", |function| {
        function.layout.push(function.entry())
    });
    check("a value must be defined only once", |function| {
        let insts = function.blocks[function.entry()].insts;
        function.schedule[insts.at(1)] = inst(function, 0);
    });
    check("a constant or address must stand in no block", |function| {
        set_op(function, 0, Op::Const(1))
    });
    check("parameters and instructions must not mix", |function| {
        set_op(function, 0, Op::Param)
    });
}

#[test]
fn terminators_have_the_right_edges() {
    check("this terminator must have no edges", |function| {
        set_op(function, 2, Op::Unreachable)
    });
    check("an indirect jump must go to labels", |function| {
        set_op(function, 2, Op::IndirectJump(inst(function, 0)))
    });
    check("a switch must have the edges that it names", |function| {
        function.cases.as_mut_slice()[0].edge = 2
    });
    check(
        "an asm goto must have edges, with no arguments",
        |function| {
            let Op::Asm { asm, operands } = function.op(inst(function, 1)) else {
                panic!("not asm")
            };
            set_op(function, 2, Op::AsmGoto { asm, operands });
            function.blocks[BlockId::new(0)].edges = IdRange::EMPTY;
        },
    );
}

#[test]
fn operands_outside_blocks_are_well_formed() {
    for (rule, op, ty) in [
        (
            "a constant must be sign-extended from its type",
            Op::Const(255),
            Type::I8,
        ),
        (
            "a wide constant must have a wide type",
            Op::WideConst(crate::WideId::new(0)),
            Type::I32,
        ),
        (
            "an undefined value must have a type",
            Op::Undefined,
            Type::Void,
        ),
        (
            "an address must be a pointer",
            Op::SlotAddress(crate::SlotId::new(0)),
            Type::I32,
        ),
        (
            "an operand must be defined in a block of the layout",
            Op::Param,
            Type::I32,
        ),
    ] {
        check(rule, |function| {
            let operand = function.add(op, ty, Loc::NONE);
            set_op(function, 0, Op::VaArg(operand));
        });
    }
}

#[test]
fn signatures_and_asm_statements_match_their_values() {
    check(
        "the entry's parameters must match the signature",
        |function| signature(function).params.clear(),
    );
    check("the fixed parameters must exist", |function| {
        signature(function).fixed_params = Some(2)
    });
    check("only a result may be a pair", |function| {
        signature(function).params[0] = Passing::Tuple(crate::Tuple::new(&[Type::I32; 2]).unwrap())
    });
    check(
        "an asm statement must have a value for each input",
        |function| function.asms.as_mut_slice()[0].operands.clear(),
    );
}

#[test]
fn the_module_agrees_with_its_functions() {
    let rule = broken_by(|program| {
        program.module.globals[GlobalId::new(0)].definition = Definition::Imported
    });
    assert_eq!(rule, "a body must belong to a function");
    let rule = broken_by(|program| program.functions.push(program.functions[0].clone()));
    assert_eq!(rule, "a function must have only one body");
    let rule = broken_by(|program| {
        if let Definition::Data(data) = &mut program.module.globals[GlobalId::new(1)].definition {
            data.relocations[0].size = 4;
        }
    });
    assert_eq!(rule, "an address takes eight bytes");
}
