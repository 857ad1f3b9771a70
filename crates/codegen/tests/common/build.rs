//! Puts a program together.

use std::sync::Arc;

use quad_base::Loc;
use quad_ir::{
    Binding, Builder, Definition, Function, Global, GlobalId, GlobalRef, Linkage, Op, Program,
    Signature, Type, Value,
};

pub fn define(program: &mut Program, name: String, definition: Definition) -> GlobalId {
    program.module.globals.push(Global {
        align: 16,
        ..Global::new(name, Linkage::External, definition)
    })
}

pub fn start_function(
    program: &mut Program,
    name: String,
    params: &[Type],
    result: Type,
) -> Builder {
    let global = define(program, name, Definition::Function);
    Builder::new(Function::new(
        global,
        Arc::new(Signature::scalar(params, result)),
        Loc::NONE,
    ))
}

pub fn call(builder: &mut Builder, id: GlobalId, arguments: &[Value], result: Type) -> Value {
    let params = Vec::from_iter(arguments.iter().map(|&argument| builder.ty(argument)));
    let signature = builder
        .function
        .signatures
        .push(Arc::new(Signature::scalar(&params, result)));
    let callee = builder.global_address(GlobalRef {
        id,
        binding: Binding::Preemptible,
    });
    let operands = builder.list(&[&[callee], arguments].concat());
    builder.emit(
        Op::Call {
            signature,
            operands,
        },
        result,
    )
}
