//! Calls the plain function in place of a fortified one whose check cannot fail.
//!
//! Under `_FORTIFY_SOURCE`, the C library's headers pass each function the room at its destination, or -1 if that is
//! unknown. Once the room is a constant, most checks are decided:
//!
//! ```text
//! __memcpy_chk(p, q, 8, 16)    becomes    memcpy(p, q, 8)
//! __strcpy_chk(p, q, -1)       becomes    strcpy(p, q)
//! ```

use std::sync::Arc;

use quad_ir::{
    BinaryOp, Binding, Conversion, Definition, Function, Global, GlobalRef, Linkage, Module, Op,
    Signature, Type, Value,
};

use super::library::{Routine, constant_string};
use crate::Context;
use crate::support::constant::mask;
use crate::unit::Unit;

/// How far back the search for a length's largest value goes.
const DEEPEST: u32 = 3;

/// A fortified function, with the positions of its arguments.
#[derive(PartialEq, Eq)]
pub struct Fortified {
    pub plain: &'static str,
    room: usize,
    need: Need,
    /// A flag comes before the room and a format after it. Unless the flag is zero, the format is checked too.
    has_format: bool,
}

/// How many bytes a function writes.
#[derive(PartialEq, Eq)]
enum Need {
    /// At most as many as this argument says.
    Count(usize),
    /// As many as the string in this argument has.
    String(usize),
    Unknown,
}

const fn row(plain: &'static str, room: usize, need: Need, has_format: bool) -> Fortified {
    Fortified {
        plain,
        room,
        need,
        has_format,
    }
}

const FORTIFIED: &[Fortified] = &[
    row("memcpy", 3, Need::Count(2), false),
    row("memmove", 3, Need::Count(2), false),
    row("mempcpy", 3, Need::Count(2), false),
    row("memset", 3, Need::Count(2), false),
    row("strncpy", 3, Need::Count(2), false),
    row("stpncpy", 3, Need::Count(2), false),
    row("strcpy", 2, Need::String(1), false),
    row("stpcpy", 2, Need::String(1), false),
    row("strcat", 2, Need::Unknown, false),
    row("strncat", 3, Need::Unknown, false),
    row("sprintf", 2, Need::Unknown, true),
    row("vsprintf", 2, Need::Unknown, true),
    row("snprintf", 3, Need::Count(1), true),
    row("vsnprintf", 3, Need::Count(1), true),
];

impl Fortified {
    pub fn named(name: &str) -> Option<&'static Fortified> {
        let plain = name.strip_prefix("__")?.strip_suffix("_chk")?;
        FORTIFIED.iter().find(|row| row.plain == plain)
    }
}

/// Imports the plain function for each fortified one, since a pass cannot add a global.
pub fn import_plain_functions(module: &mut Module) {
    for id in module.globals.ids() {
        let Some(row) = Fortified::named(&module.globals[id].name) else {
            continue;
        };
        let globals = module.globals.as_slice();
        if !globals.iter().any(|global| global.name == row.plain) {
            let name = row.plain.to_owned();
            let import = Global::new(name, Linkage::External, Definition::Imported);
            module.globals.push(import);
        }
    }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let unit = context.unit;
    let mut safe_calls = Vec::new();
    for value in function.all_insts() {
        if let Some(Routine::Checked(row)) = unit.routine(function, value)
            && cannot_fail(function, unit, value, row)
            && let Some(plain) = unit.imported(row.plain)
        {
            safe_calls.push((value, row, plain));
        }
    }
    for &(call, row, id) in &safe_calls {
        let binding = Binding::Preemptible;
        call_plainly(function, call, row, GlobalRef { id, binding });
    }
    !safe_calls.is_empty()
}

fn cannot_fail(function: &Function, unit: &Unit, call: Value, row: &Fortified) -> bool {
    let Op::Call {
        signature,
        operands,
    } = function.op(call)
    else {
        return false;
    };
    let arguments = &function.operands[operands][1..];
    if arguments.len() != function.signatures[signature].params.len()
        || arguments.len() <= row.room + usize::from(row.has_format)
        || function.ty(arguments[row.room]) != Type::I64
    {
        return false;
    }
    if row.has_format && function.integer(arguments[row.room - 1]) != Some(0) {
        let format = constant_string(function, unit, arguments[row.room + 1]);
        if !format.is_some_and(|format| format == b"%s" || !format.contains(&b'%')) {
            return false;
        }
    }
    let room = arguments[row.room];
    let least_room = function.integer(room).unwrap_or(0) as u64;
    match row.need {
        _ if least_room == u64::MAX => true,
        Need::Count(position) => {
            let count = arguments[position];
            count == room || largest(function, count, DEEPEST) <= least_room
        }
        Need::String(position) => constant_string(function, unit, arguments[position])
            .is_some_and(|text| (text.len() as u64) < least_room),
        Need::Unknown => false,
    }
}

/// The most that an unsigned integer can be.
fn largest(function: &Function, value: Value, depth: u32) -> u64 {
    let any = mask(function.ty(value));
    let of = |operand| largest(function, operand, depth - 1);
    match function.op(value) {
        Op::Const(integer) => integer as u64 & any,
        _ if depth == 0 || function.ty(value).size() > 8 => any,
        Op::Binary {
            op: BinaryOp::And,
            left,
            right,
            ..
        } => of(left).min(of(right)),
        Op::Convert {
            op: Conversion::ZeroExtend,
            operand,
        } => of(operand),
        Op::Select {
            if_true, if_false, ..
        } => of(if_true).max(of(if_false)),
        _ => any,
    }
}

fn call_plainly(function: &mut Function, call: Value, row: &Fortified, global: GlobalRef) {
    let Op::Call {
        signature,
        operands,
    } = function.op(call)
    else {
        unreachable!("not a call")
    };
    let dropped = row.room - usize::from(row.has_format)..row.room + 1;
    let mut signature = Signature::clone(&function.signatures[signature]);
    signature.params.drain(dropped.clone());
    if let Some(fixed) = &mut signature.fixed_params {
        *fixed = fixed.saturating_sub(dropped.len() as u32);
    }
    let mut arguments = function.operands[operands][1..].to_vec();
    arguments.drain(dropped);
    let address = Op::GlobalAddress { global, offset: 0 };
    let callee = function.add(address, Type::Ptr, function.insts[call].loc);
    function.insts[call].op = Op::Call {
        signature: function.signatures.push(Arc::new(signature)),
        operands: function
            .operands
            .push_all([callee].into_iter().chain(arguments)),
    };
}
