//! Runs `cleanup` functions while an exception, or the cancellation of a thread, unwinds the stack.
//!
//! The usual way gives every call a second exit, to a *landing pad*, which each pass must then know about. But C cannot
//! catch, so no code of the function itself has to run again. It is enough that the unwinder can find out what is due:
//!
//! ```c
//! int *p __attribute__((cleanup(drop))) = get();    // table[0] = { drop, &p };
//! work();
//! }                                                 // table[0].variable = NULL; drop(&p);
//! ```
//!
//! The table is a slot with a row for each such variable, in the order of their declarations. The back end
//! tells the unwinder where it is. For each such frame the unwinder calls the file's *personality routine*,
//! which is made here too. That calls the functions of the rows that have a variable, from the last to the first.

use std::sync::Arc;

use quad_base::Loc;
use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::DeclId;
use quad_ir::unwinding::{self, PERSONALITY};
use quad_ir::{
    Access, BinaryOp, Builder, Comparison, Contents, Conversion, Definition, Function, Likelihood,
    Linkage, Op, Signature, Slot, Type, Value,
};

use super::Context;
use crate::emit::Emitter;

/// The members of a row, and its size.
const FUNCTION: i32 = 0;
const VARIABLE: i32 = 8;
const ROW: i32 = 16;

/// From the Itanium C++ ABI, section 1.6: `_UA_CLEANUP_PHASE` and `_URC_CONTINUE_UNWIND`.
const CLEANUP_PHASE: i64 = 2;
const CONTINUE_UNWIND: i64 = 8;

/// Only the unwinder reads the table.
const SEEN: Access = Access {
    is_volatile: true,
    ..Access::PLAIN
};

#[derive(Default)]
pub struct CleanupTable {
    address: Option<Value>,
}

impl CleanupTable {
    /// Fills a new row for `variable`, which is at `address`, and gives the row's number.
    pub fn arm(&mut self, out: &mut Emitter, variable: DeclId, address: Value) -> u32 {
        let function = out.unit.decls[variable]
            .attributes
            .cleanup()
            .expect("it has the attribute");
        if !takes_plain_call(out, function) {
            let message = "with '-fexceptions', this function is not supported as a cleanup; call it from a plain one";
            out.refuse(Ty::VOID, message);
        }
        let table = *self.address.get_or_insert_with(|| {
            out.builder.slot(Slot {
                contents: Contents::Cleanups,
                ..Slot::temporary(0, Type::Ptr.size())
            })
        });
        let Op::SlotAddress(slot) = out.builder.function.op(table) else {
            unreachable!("the table is a slot");
        };
        out.builder.function.rules.has_cleanups = true;
        let start = out.builder.function.slots[slot].size as i32;
        out.builder.function.slots[slot].size += ROW as u32;
        let function = out.address_of_global(function);
        out.builder.store(function, table, start + FUNCTION, SEEN);
        out.builder.store(address, table, start + VARIABLE, SEEN);
        (start / ROW) as u32
    }

    pub fn disarm(&self, out: &mut Emitter, row: u32) {
        let table = self.address.expect("the row has been filled");
        let null = out.builder.integer(Type::Ptr, 0);
        out.builder
            .store(null, table, row as i32 * ROW + VARIABLE, SEEN);
    }
}

/// Whether it can be called as a `void (*)(void *)`.
fn takes_plain_call(out: &Emitter, function: DeclId) -> bool {
    let decl = &out.unit.decls[function];
    let Some(ty) = out.types.function(decl.ty) else {
        return false;
    };
    let result = out.scalar(ty.result);
    !decl.needs_chain() && !ty.is_microsoft && !matches!(result, None | Some(Type::F80))
}

/// No row has a variable when the function starts.
pub fn clear_on_entry(function: &mut Function) {
    let Some(slot) = unwinding::table(function) else {
        return;
    };
    let first = function.insts_of(function.entry())[0];
    quad_ir::edit::transform(function, |function| {
        Builder::rewrite(function, |builder, inst| {
            if inst == first {
                builder.loc = builder.function.loc;
                let table = builder.floating(Op::SlotAddress(slot), Type::Ptr);
                let null = builder.integer(Type::Ptr, 0);
                for row in 0..builder.function.slots[slot].size as i32 / ROW {
                    builder.store(null, table, row * ROW + VARIABLE, SEEN);
                }
            }
            builder.keep(inst);
        })
    });
}

/// The personality routine, unless the file has it already.
pub fn personality(context: &mut Context) -> Option<Function> {
    let symbol = context.session.names.intern(PERSONALITY);
    let id = context.globals.of_symbol(symbol, &context.session.names);
    let global = &mut context.globals.table[id];
    if global.definition == Definition::Function {
        return None;
    }
    global.definition = Definition::Function;
    global.linkage = Linkage::Internal;
    global.is_kept = true;

    // (version, actions, the exception's class, the exception, the frame's context)
    let params = [Type::I32, Type::I32, Type::I64, Type::Ptr, Type::Ptr];
    let mut function = Function::new(
        id,
        Arc::new(Signature::scalar(&params, Type::I32)),
        Loc::NONE,
    );
    function.rules.is_unprofiled = true;
    function.rules.is_uncounted = true;
    function.rules.unchecked = u64::MAX;
    function.rules.reserved_registers = context.unit.global_registers;
    let options = context.globals.options;
    if options.debugs {
        function.trail = Some(Box::default());
    }
    let mut out = context.emitter(function, options);
    let arguments = out
        .builder
        .function
        .params_of(out.builder.function.entry())
        .to_vec();
    run_table(&mut out, arguments[1], arguments[4]);
    let answer = out.builder.integer(Type::I32, CONTINUE_UNWIND);
    out.builder.return_values(&[answer]);
    Some(out.finish())
}

/// Goes on in the open block if `condition` holds, and otherwise at `otherwise`.
fn require(out: &mut Emitter, condition: Value, otherwise: quad_ir::BlockId) {
    let next = out.builder.block();
    out.builder
        .branch(condition, Likelihood::Unknown, next, otherwise);
    out.builder.start(next);
}

fn run_table(out: &mut Emitter, actions: Value, frame: Value) {
    let done = out.builder.block();
    let is_cleanup = out
        .builder
        .binary_with(BinaryOp::And, actions, CLEANUP_PHASE);
    require(out, is_cleanup, done);
    // A signal may have stopped the function before it had a frame.
    let flag = out.builder.slot(Slot::temporary(4, 4));
    out.call_library("_Unwind_GetIPInfo", &[frame, flag], Type::Ptr);
    let was_stopped = out.builder.load(Type::I32, flag, 0, Access::PLAIN);
    let is_at_call = out.builder.compare_with(Comparison::Equal, was_stopped, 0);
    require(out, is_at_call, done);

    let place = out.call_library("_Unwind_GetLanguageSpecificData", &[frame], Type::Ptr);
    let [register, offset, size] = [unwinding::REGISTER, unwinding::OFFSET, unwinding::SIZE]
        .map(|member| out.builder.load(Type::I32, place, member, Access::PLAIN));
    let anchor = out.call_library("_Unwind_GetGR", &[frame, register], Type::Ptr);
    let first = displaced(out, anchor, offset);
    let cursor = out
        .builder
        .slot(Slot::temporary(Type::Ptr.size(), Type::Ptr.size()));
    let end = displaced(out, first, size);
    out.builder.store(end, cursor, 0, Access::PLAIN);

    let again = out.builder.block();
    out.builder.start(again);
    let after = out.builder.load(Type::Ptr, cursor, 0, Access::PLAIN);
    let has_more = out.builder.compare(Comparison::NotEqual, after, first);
    require(out, has_more, done);
    let row = out.builder.offset_by(after, -i64::from(ROW));
    out.builder.store(row, cursor, 0, Access::PLAIN);
    let variable = out.builder.load(Type::Ptr, row, VARIABLE, Access::PLAIN);
    require(out, variable, again);
    // The cleanup may itself start to unwind.
    let null = out.builder.integer(Type::Ptr, 0);
    out.builder.store(null, row, VARIABLE, Access::PLAIN);
    let function = out.builder.load(Type::Ptr, row, FUNCTION, Access::PLAIN);
    out.call(
        Arc::new(Signature::scalar(&[Type::Ptr], Type::Void)),
        &[function, variable],
    );
    out.builder.jump(again);
    out.builder.start(done);
}

fn displaced(out: &mut Emitter, base: Value, bytes: Value) -> Value {
    let index = out.builder.resize(bytes, Type::I64, Conversion::SignExtend);
    out.builder.emit(
        Op::Offset {
            base,
            index,
            scale: 1,
        },
        Type::Ptr,
    )
}
