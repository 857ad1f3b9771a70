//! Loop idioms: a loop that only fills or copies an array becomes a call of the C library, which knows the processor best.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i] = 0;    // becomes    memset(a, 0, n * sizeof *a);
//! ```
//!
//! A copy must be between different objects. The loop stays, for the few turns that are not worth a call, and for when the
//! [forecast](Forecast) fails.

use std::sync::Arc;

use quad_ir::edit::{self, Values};
use quad_ir::{
    BinaryOp, Binding, Definition, Emitter, Function, Global, GlobalId, GlobalRef, Linkage, Module,
    Op, Signature, Type, Value,
};

use super::library::Routine;
use crate::support::alias::{Aliases, Region};
use crate::support::loops::counted::CountedLoop;
use crate::support::loops::exits::Exits;
use crate::support::loops::forecast::Forecast;
use crate::support::loops::linear::Linear;
use crate::support::loops::{InnerLoop, inner_loops};
use crate::support::preheaders::add_preheaders;
use crate::support::query;
use crate::unit::Unit;
use crate::{Context, Goal};

/// Fewer turns than this are quicker than a call.
const LEAST_TURNS: u32 = 8;
/// A loop that is known to write no more bytes than this is left to the vectoriser.
const LARGEST_KNOWN: u64 = 256;

enum Source {
    Constant(u8),
    /// An `i8` that goes everywhere.
    Byte(Value),
    Array(Linear),
}

struct Idiom {
    name: &'static str,
    callee: GlobalId,
    destination: Linear,
    source: Source,
}

/// Makes sure that the module has the functions that this pass may call.
pub fn import_functions(module: &mut Module) {
    for name in ["memset", "memcpy"] {
        if !module
            .globals
            .as_slice()
            .iter()
            .any(|global| global.name == name)
        {
            module.globals.push(Global::new(
                name.to_owned(),
                Linkage::External,
                Definition::Imported,
            ));
        }
    }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let unit = context.unit;
    // A C library's own routines have such names, perhaps with underscores or a suffix, and must not call themselves.
    let own_name = &unit.module.globals[function.global].name;
    let may_be_library = ["memset", "memcpy", "memmove", "mempcpy", "bzero", "bcopy"]
        .iter()
        .any(|name| own_name.contains(name));
    if unit.options.goal == Goal::Size || !unit.options.makes_library_calls() || may_be_library {
        return false;
    }
    let Some(analyses) = add_preheaders(function, context) else {
        return false;
    };
    let mut loops = inner_loops(&analyses);
    loops.retain(|inner| only_store(function, inner).is_some() && !inner.is_minor_copy(function));
    if loops.is_empty() {
        return false;
    }
    let homes = query::homes(function);
    let aliases = Aliases::of(function, unit);
    let mut exits = Exits::of(function, analyses.loops(), &homes);
    for inner in &loops {
        if let Ok(counted) = CountedLoop::of(function, &analyses, &homes, inner)
            && counted.counter.stride.unsigned_abs().is_power_of_two()
            && exits
                .escaping(&counted)
                .iter()
                .all(|&value| counted.stride(value).is_some())
            && let Some(idiom) = recognize(function, unit, &aliases, &counted)
        {
            context.remark(inner.loc(function), true, || {
                format!("loop replaced with a call of '{}'", idiom.name)
            });
            let loc = function.insts[function.terminator(counted.latch())].loc;
            replace(
                &mut Emitter::new(function, loc),
                &counted,
                &idiom,
                &mut exits,
            );
            context.remainders.borrow_mut().push(inner.header());
        }
    }
    exits.finish(function)
}

/// The store of a loop that is one block, and does nothing else but perhaps load what it stores.
fn only_store(function: &Function, inner: &InnerLoop) -> Option<Value> {
    let &[block] = &inner.blocks[..] else {
        return None;
    };
    let mut effects = Values::from_slice(function.body_of(block));
    effects.retain(|value| !query::is_speculable(function, *value));
    let store = effects.pop()?;
    let is_alone = match function.op(store) {
        Op::Store { value, access, .. } => {
            access.is_ordinary() && effects.iter().all(|&other| other == value)
        }
        Op::Copy {
            is_volatile: false, ..
        }
        | Op::Fill { .. } => effects.is_empty(),
        _ => false,
    };
    is_alone.then_some(store)
}

fn recognize(
    function: &Function,
    unit: &Unit,
    aliases: &Aliases,
    counted: &CountedLoop,
) -> Option<Idiom> {
    let store = function.op(only_store(function, counted.inner)?);
    let (address, offset, size) = match store {
        Op::Store {
            address,
            offset,
            value,
            ..
        } => (address, offset, function.ty(value).bits() / 8),
        Op::Copy {
            destination, size, ..
        }
        | Op::Fill {
            destination, size, ..
        } => (destination, 0, size),
        _ => return None,
    };
    let walk = |address, offset: i32| {
        let mut linear = counted.linear(function, address)?;
        linear.constant = linear.constant.wrapping_add(offset.into());
        (size > 0 && linear.stride.abs() == size.into()).then_some(linear)
    };
    let destination = walk(address, offset)?;
    if counted
        .known_turns()
        .is_some_and(|turns| turns <= LARGEST_KNOWN / u64::from(size))
    {
        return None;
    }
    let array = |address, offset| {
        let source = walk(address, offset).filter(|source| source.stride == destination.stride)?;
        let object =
            |linear: &Linear| Some(Region::at(function, linear.base(function)?, 0, 0).object);
        let may_overlap = aliases.may_be_same(function, object(&source)?, object(&destination)?);
        (!may_overlap).then_some(Source::Array(source))
    };
    let source = match store {
        Op::Copy { source, .. } => array(source, 0)?,
        Op::Fill { byte, .. } => Source::Constant(byte),
        Op::Store { value, .. } => match function.op(value) {
            Op::Load {
                address,
                offset,
                access,
            } if counted.contains(value) => {
                array(address, offset).filter(|_| access.is_ordinary())?
            }
            _ if let Some(bits) = function.constant(value) => {
                let bytes = &bits.to_le_bytes()[..size.min(16) as usize];
                bytes
                    .iter()
                    .all(|&byte| byte == bytes[0])
                    .then_some(Source::Constant(bytes[0]))?
            }
            _ if size == 1 && !counted.contains(value) => Source::Byte(value),
            _ => return None,
        },
        _ => return None,
    };
    let (name, routine) = match source {
        Source::Array(_) => ("memcpy", Routine::Copy),
        Source::Constant(_) | Source::Byte(_) => ("memset", Routine::Fill),
    };
    let callee = unit
        .imported(name)
        .filter(|&callee| unit.routine_of(callee) == Some(routine))?;
    Some(Idiom {
        name,
        callee,
        destination,
        source,
    })
}

fn replace(out: &mut Emitter, counted: &CountedLoop, idiom: &Idiom, exits: &mut Exits) {
    let [choice, call] = [(); 2].map(|()| edit::add_block(out.function, &[], out.loc));
    let mut forecast = Forecast::new(out, counted);
    let turns = forecast.turns;
    let last = out.binary_with(BinaryOp::Sub, turns, 1);
    let mut lowest = |out: &mut Emitter, linear: &Linear| {
        let first = forecast.sum(out, linear, Type::Ptr);
        out.advance(first, last, linear.stride.min(0))
    };
    let destination = lowest(out, &idiom.destination);
    let source = match &idiom.source {
        Source::Array(source) => lowest(out, source),
        &Source::Constant(byte) => out.integer(Type::I32, byte.into()),
        &Source::Byte(value) => out.resize_unsigned(value, Type::I32),
    };
    let mut is_possible = forecast.has_turns(out, LEAST_TURNS);
    for condition in forecast.conditions(out) {
        is_possible = out.binary(BinaryOp::And, is_possible, condition);
    }
    let initial = Values::from_slice(out.function.args_of(counted.entry));
    out.branch(
        choice,
        is_possible,
        [(call, &[]), (counted.inner.header(), &initial)],
    );

    let size = out.binary_with(BinaryOp::Mul, turns, idiom.destination.stride.abs());
    let function = &mut *out.function;
    let signature = Signature::scalar(&[Type::Ptr, function.ty(source), Type::I64], Type::Ptr);
    let global = GlobalRef {
        id: idiom.callee,
        binding: Binding::Preemptible,
    };
    let callee = function.add(Op::GlobalAddress { global, offset: 0 }, Type::Ptr, out.loc);
    let op = Op::Call {
        signature: function.signatures.push(Arc::new(signature)),
        operands: function
            .operands
            .push_all([callee, destination, source, size]),
    };
    out.emit(op, Type::Ptr);
    let args = Vec::from_iter(
        exits
            .escaping(counted)
            .iter()
            .map(|&value| forecast.after(out, value, last)),
    );
    let exit = exits.close(out.function, counted);
    out.jump(call, exit, &args);
    exits.put_before(out.function, counted, &[choice, call]);
}
