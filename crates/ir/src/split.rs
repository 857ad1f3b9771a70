//! Turns the aggregates that the calling convention passes in registers into scalars.
//!
//! ```text
//! function @f({size 12 align 4, …} %s) {                    function @f(i64 %low, i32 %high) {
//!     …                                       becomes           slot $s size 12 align 4
//!                                                               store $s, %low
//!                                                               store $s + 8, %high
//!                                                               …
//! ```
//!
//! The back end needs this, and the optimiser does it first, so that small structs need never touch memory. Functions and
//! calls change alike, so they still match; doing it twice changes nothing. Aggregates that remain go in memory. One that
//! is passed by reference becomes a pointer, to a copy that the caller makes.

use std::sync::Arc;

use quad_target::Target;

use crate::abi::{Convention, Location, Piece, Pieces};
use crate::{
    Access, BinaryOp, Builder, Conversion, Function, Layout, Op, Passing, Signature, Slot, Tuple,
    Type, Value,
};

/// What becomes of one signature.
struct Split {
    signature: Arc<Signature>,
    /// For each value that the old signature describes, the pieces that stand for it, unless it stays as it is.
    values: Vec<Option<Pieces>>,
    /// The positions of those that the caller copies.
    copied: Vec<(usize, Arc<Layout>)>,
    /// The pieces of an aggregate result that comes back in registers.
    result: Option<Pieces>,
}

pub fn split_aggregates(function: Function, target: Target) -> Function {
    let signatures = || function.signatures.as_slice().iter();
    if !has_aggregates(&function.signature)
        && !signatures().any(|signature| has_aggregates(signature))
    {
        return function;
    }
    let convention = Convention::of(target);
    let own = Split::of(&function.signature, convention);
    let calls: Vec<_> = signatures()
        .map(|signature| Split::of(signature, convention))
        .collect();
    let first = function.insts_of(function.entry())[0];
    let mut function = Builder::rewrite(function, |builder, value| {
        if value == first
            && let Some(own) = &own
        {
            let loc = std::mem::replace(&mut builder.loc, builder.function.loc);
            let mut restricted = builder
                .function
                .params_of(builder.function.entry())
                .to_vec();
            restricted.retain(|&param| builder.function.is_restricted(param));
            receive(builder, own);
            let function = &mut builder.function;
            let params = function
                .params_of(function.entry())
                .iter()
                .take(32)
                .enumerate();
            function.rules.restricted = params
                .map(|(index, param)| u32::from(restricted.contains(param)) << index)
                .sum();
            builder.loc = loc;
        }
        match builder.function.op(value) {
            Op::Call { signature, .. } if let Some(split) = &calls[signature.index()] => {
                call(builder, value, split)
            }
            Op::Return(list) if let Some(pieces) = own.as_ref().and_then(|own| own.result) => {
                let mut values = Vec::new();
                if let Some(&address) = builder.function.operands[list].first() {
                    for piece in pieces.iter() {
                        values.push(load_piece(builder, address, piece));
                    }
                }
                let values = builder.list(&values);
                builder.redefine(value, Op::Return(values));
            }
            Op::Return(list) if let &[address] = &builder.function.operands[list] => {
                return_in_memory(builder, value, address);
            }
            _ => builder.keep(value),
        }
    });
    for (signature, split) in function.signatures.as_mut_slice().iter_mut().zip(calls) {
        if let Some(split) = split {
            *signature = split.signature;
        }
    }
    function
}

/// A result that the ABI returns in memory is copied to the caller's address, which is what the function gives back.
fn return_in_memory(builder: &mut Builder, value: Value, source: Value) {
    let function = &builder.function;
    match (
        &function.signature.result,
        function.params_of(function.entry()).first(),
    ) {
        (Passing::Aggregate(layout), Some(&destination)) if destination != source => {
            let layout = layout.clone();
            copy(builder, destination, source, &layout);
            let values = builder.list(&[destination]);
            builder.redefine(value, Op::Return(values));
        }
        _ => builder.keep(value),
    }
}

fn copy(builder: &mut Builder, destination: Value, source: Value, layout: &Layout) {
    builder.effect(Op::Copy {
        destination,
        source,
        size: layout.size,
        is_volatile: false,
    });
}

fn has_aggregates(signature: &Signature) -> bool {
    signature.has_aggregate_result()
        || signature
            .params
            .iter()
            .any(|param| matches!(param, Passing::Aggregate(_)))
}

impl Split {
    fn of(old: &Signature, convention: Convention) -> Option<Split> {
        if !has_aggregates(old) {
            return None;
        }
        let mut new = Signature {
            params: Vec::new(),
            ..old.clone()
        };
        let mut values = Vec::new();
        let mut copied = Vec::new();
        let mut result = None;
        if old.has_aggregate_result() {
            result = convention.result_pieces(&old.result);
            // The result's address is no longer passed, if the result comes back in registers.
            values.push(result.and(Some(Pieces::default())));
        }
        if let Some(pieces) = result {
            let types = Vec::from_iter(pieces.iter().map(|piece| piece.ty));
            new.result = match Tuple::new(&types) {
                Some(tuple) => Passing::Tuple(tuple),
                None => Passing::Scalar(types.first().copied().unwrap_or(Type::Void)),
            };
        }
        let mut arguments = convention.arguments(old);
        for (position, param) in old.params.iter().enumerate() {
            match (arguments.place(param), param) {
                (_, Passing::Aggregate(layout)) if convention.is_by_reference(param) => {
                    new.params.push(Passing::Scalar(Type::Ptr));
                    copied.push((values.len(), layout.clone()));
                    values.push(None);
                }
                (Location::Registers { pieces, .. }, Passing::Aggregate(_)) => {
                    let pieces = convention.as_scalars(param, pieces);
                    new.params
                        .extend(pieces.iter().map(|piece| Passing::Scalar(piece.ty)));
                    values.push(Some(pieces));
                }
                _ => {
                    new.params.push(param.clone());
                    values.push(None);
                }
            }
            if old.fixed_params == Some(position as u32 + 1) {
                new.fixed_params = Some(new.params.len() as u32);
            }
        }
        if old.has_static_chain {
            values.push(None);
        }
        if new == *old {
            return None;
        }
        Some(Split {
            signature: Arc::new(new),
            values,
            copied,
            result,
        })
    }
}

/// Gives each aggregate that arrives or leaves in registers a slot, and stores the arriving pieces there.
fn receive(builder: &mut Builder, split: &Split) {
    let entry = builder.function.entry();
    let old = std::mem::replace(&mut builder.function.signature, split.signature.clone());
    let passings = old
        .has_aggregate_result()
        .then_some(&old.result)
        .into_iter()
        .chain(&old.params);
    let mut passings = passings.fuse();
    let mut params = Vec::new();
    for (position, (operand, &pieces)) in builder.function.blocks[entry]
        .params
        .iter()
        .zip(&split.values)
        .enumerate()
    {
        let param = builder.function.operands[operand];
        // A debugger looks for an aggregate in the frame, so unoptimised code takes a copy of its own.
        let is_copied =
            builder.function.rules.is_unoptimized && split.copied.iter().any(|it| it.0 == position);
        let layout = match passings.next() {
            Some(Passing::Aggregate(layout)) if pieces.is_some() || is_copied => layout,
            _ => {
                params.push(param);
                continue;
            }
        };
        let loc = builder.function.insts[param].loc;
        let slot = builder.function.slots.push(Slot {
            loc,
            ..Slot::temporary(layout.size, layout.align)
        });
        builder.function.insts[param].op = Op::SlotAddress(slot);
        if is_copied {
            let source = builder.function.add(Op::Param, Type::Ptr, loc);
            params.push(source);
            copy(builder, param, source, layout);
        }
        for piece in pieces.unwrap_or_default().iter() {
            let value = builder.function.add(Op::Param, piece.ty, loc);
            params.push(value);
            store_piece(builder, value, param, piece);
        }
    }
    builder.function.blocks[entry].params = builder.list(&params);
}

fn call(builder: &mut Builder, call: Value, split: &Split) {
    let Op::Call {
        signature,
        operands,
    } = builder.function.op(call)
    else {
        unreachable!("not a call")
    };
    let mut old = builder.function.operands[operands].to_vec();
    for (position, layout) in &split.copied {
        let destination = builder.slot(Slot::temporary(layout.size, layout.align));
        copy(builder, destination, old[1 + position], layout);
        old[1 + position] = destination;
    }
    let mut new = vec![old[0]];
    for (&operand, pieces) in old[1..].iter().zip(&split.values) {
        match pieces {
            Some(pieces) => new.extend(
                pieces
                    .iter()
                    .map(|piece| load_piece(builder, operand, piece)),
            ),
            None => new.push(operand),
        }
    }
    let operands = builder.list(&new);
    builder.function.insts[call].ty = split.signature.result_type();
    builder.redefine(
        call,
        Op::Call {
            signature,
            operands,
        },
    );
    for (index, piece) in (0..).zip(split.result.unwrap_or_default().iter()) {
        let is_tuple = matches!(split.signature.result, Passing::Tuple(_));
        let value = if is_tuple {
            builder.emit(Op::Output { of: call, index }, piece.ty)
        } else {
            call
        };
        store_piece(builder, value, old[1], piece);
    }
}

/// The integers that together cover a piece which does not fill its register, each with its offset in the piece.
fn parts(piece: Piece) -> impl Iterator<Item = (Type, u32)> {
    let present = [Type::I32, Type::I16, Type::I8]
        .into_iter()
        .filter(move |ty| piece.size & ty.size() != 0);
    present.map(move |ty| (ty, piece.size & !(2 * ty.size() - 1)))
}

fn carrier(piece: Piece) -> Type {
    if piece.ty.size() == 4 {
        Type::I32
    } else {
        Type::I64
    }
}

/// Reads a piece of the aggregate at `address`, and no byte beyond it.
fn load_piece(builder: &mut Builder, address: Value, piece: Piece) -> Value {
    if piece.size == piece.ty.size() {
        return builder.load(piece.ty, address, piece.offset as i32, Access::UNALIGNED);
    }
    let mut whole = None;
    for (ty, offset) in parts(piece) {
        let part = builder.load(
            ty,
            address,
            (piece.offset + offset) as i32,
            Access::UNALIGNED,
        );
        let part = builder.convert(Conversion::ZeroExtend, part, carrier(piece));
        whole = Some(whole.map_or(part, |low| {
            let high = builder.binary_with(BinaryOp::Shl, part, (8 * offset).into());
            builder.binary(BinaryOp::Or, low, high)
        }));
    }
    let whole = whole.expect("a piece is not empty");
    if piece.is_integer() {
        whole
    } else {
        builder.convert(Conversion::Bitcast, whole, piece.ty)
    }
}

/// Writes a piece of the aggregate at `address`, and no byte beyond it.
fn store_piece(builder: &mut Builder, value: Value, address: Value, piece: Piece) {
    if piece.size == piece.ty.size() {
        return builder.store(value, address, piece.offset as i32, Access::UNALIGNED);
    }
    let whole = if piece.is_integer() {
        value
    } else {
        builder.convert(Conversion::Bitcast, value, carrier(piece))
    };
    for (ty, offset) in parts(piece) {
        let part = if offset == 0 {
            whole
        } else {
            builder.binary_with(BinaryOp::LShr, whole, (8 * offset).into())
        };
        let part = builder.convert(Conversion::Truncate, part, ty);
        builder.store(
            part,
            address,
            (piece.offset + offset) as i32,
            Access::UNALIGNED,
        );
    }
}
