//! Register allocation. Either allocator leaves physical registers everywhere, and no parameters on any block.

pub mod priority;
pub mod simple;

use super::inst::{Address, Inst};
use super::opcode::SseOp;
use super::register::{Class, Reg, Size};

/// The bytes that a spilled register takes.
fn spill_size(class: Class) -> u32 {
    if class == Class::Integer { 8 } else { 16 }
}

#[inline]
pub fn move_between(dst: Reg, src: Reg) -> Inst {
    match dst.class() {
        Class::Integer => Inst::Mov {
            size: Size::Quad,
            dst,
            src: src.into(),
        },
        Class::Vector => Inst::SseMove {
            op: SseOp::Movaps,
            dst,
            src: src.into(),
        },
    }
}

#[inline]
fn spill(class: Class, dst: Address, src: Reg) -> Inst {
    match class {
        Class::Integer => Inst::Store {
            size: Size::Quad,
            dst,
            src: src.into(),
        },
        Class::Vector => Inst::SseStore {
            op: SseOp::Movups,
            dst,
            src,
        },
    }
}

#[inline]
fn reload(dst: Reg, src: Address) -> Inst {
    match dst.class() {
        Class::Integer => Inst::Mov {
            size: Size::Quad,
            dst,
            src: src.into(),
        },
        Class::Vector => Inst::SseMove {
            op: SseOp::Movups,
            dst,
            src: src.into(),
        },
    }
}
