//! The closure of an OpenMP region: the function around it fills it, and the region finds its variables there.

use quad_c_frontend::FunctionBody;
use quad_c_frontend::ast::{Capture, Passing};
use quad_c_frontend::types::Qualifiers;
use quad_ir::{Access, Type, Value};

use super::recorder::Recorder;
use super::variables::Variables;
use crate::emit::{Emitter, Lvalue};

/// Whether the closure holds the variable's value. A copy of one that is shared must be impossible to tell from the original.
fn is_copied(out: &Emitter, capture: &Capture) -> bool {
    let decl = &out.unit.decls[capture.variable];
    match capture.passing {
        Passing::Copy => true,
        Passing::Address => false,
        Passing::Either => {
            !decl.usage.is_aliased
                && !decl.ty.is(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
                && out.types.is_scalar(decl.ty)
                && out.types.size(decl.ty) <= Type::Ptr.size().into()
        }
    }
}

fn copy(out: &mut Emitter, destination: Value, source: Value, capture: &Capture) {
    let ty = out.unit.decls[capture.variable].ty;
    if out.scalar(ty).is_some() {
        let value = Lvalue::at(source, ty).load(out);
        Lvalue::at(destination, ty).initialize(out, value);
    } else {
        out.copy(destination, source, ty);
    }
}

pub fn fill(out: &mut Emitter, variables: &mut Variables, region: &FunctionBody, closure: Value) {
    for capture in &region.closure {
        let address = variables.address(out, capture.variable);
        let place = out.builder.offset_by(closure, capture.offset as i64);
        if is_copied(out, capture) {
            copy(out, place, address, capture);
        } else {
            out.builder.store(address, place, 0, Access::PLAIN);
        }
    }
}

pub fn open(
    out: &mut Emitter,
    variables: &mut Variables,
    mut recorder: Option<&mut Recorder>,
    region: &FunctionBody,
    closure: Value,
) {
    for capture in &region.closure {
        let place = out.builder.offset_by(closure, capture.offset as i64);
        let is_copied = is_copied(out, capture);
        if is_copied {
            let address = variables.allocate(out, capture.variable);
            copy(out, address, place, capture);
        } else {
            let address = out.builder.load(Type::Ptr, place, 0, Access::PLAIN);
            variables.place_at(out, capture.variable, address);
        }
        if let Some(recorder) = &mut recorder {
            recorder.add_captured(out, capture.variable, is_copied);
        }
    }
}
