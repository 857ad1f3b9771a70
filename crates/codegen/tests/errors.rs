//! The back end's errors that are easiest to reach from IR. The rest are in
//! `tests/driver/plain/back_end_errors.sh` at the root.

use std::sync::Arc;

use quad_base::Loc;
use quad_codegen::{Compiler, Options, StackProtector};
use quad_ir::{
    AsmOperand, BinaryOp, Builder, Function, GlobalId, InlineAsm, Op, Signature, Type, Value,
};
use quad_target::Target;

/// The error for a function with one parameter, whose body `build` makes.
fn error_of(options: Options, param: Type, build: impl FnOnce(&mut Builder, Value)) -> String {
    let signature = Arc::new(Signature::scalar(&[param], param));
    let mut builder = Builder::new(Function::new(GlobalId::new(0), signature, Loc::NONE));
    let param = builder.function.params_of(builder.function.entry())[0];
    build(&mut builder, param);
    match Compiler::new(options).compile(builder.finish()) {
        Ok(_) => panic!("it compiles"),
        Err(error) => error.message,
    }
}

#[test]
fn an_operation_that_the_processor_lacks_is_named() {
    let error = error_of(Options::default(), Type::F16, |builder, half| {
        let sum = builder.binary(BinaryOp::FAdd, half, half);
        builder.return_values(&[sum]);
    });
    assert_eq!(error, "the operation 'fadd' on 'f16' is not supported");
}

#[test]
fn darwin_has_no_stack_protector() {
    let options = Options {
        target: Target::X86_64_DARWIN,
        stack_protector: StackProtector::All,
        ..Options::default()
    };
    let error = error_of(options, Type::I32, |builder, param| {
        builder.return_values(&[param])
    });
    assert_eq!(error, "the stack protector is not supported for Darwin");
}

/// The error for an asm statement whose one operand is a parameter.
fn error_of_asm(operand: AsmOperand) -> String {
    error_of(Options::default(), Type::I32, |builder, param| {
        let asm = builder.function.asms.push(InlineAsm {
            template: String::new(),
            operands: vec![operand],
            clobbers: Vec::new(),
            is_volatile: true,
            is_intel: false,
        });
        let operands = builder.function.operands.push_all([param]);
        builder.effect(Op::Asm { asm, operands });
    })
}

#[test]
fn an_input_can_only_be_tied_to_an_output() {
    let error = error_of_asm(AsmOperand::Tied(0));
    assert_eq!(error, "operand 0 of this asm statement is not an output");
}

#[test]
fn an_immediate_must_be_a_constant() {
    let error = error_of_asm(AsmOperand::Immediate);
    assert_eq!(error, "operand 0 of this asm statement must be a constant");
}
