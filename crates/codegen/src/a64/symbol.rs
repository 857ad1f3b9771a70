//! The sequences of instructions that reach a symbol.
//!
//! No instruction has room for an address. `adrp` gives the page that a symbol is in, up to 4 GB
//! away, and a second instruction supplies the low twelve bits. The linker patches both, and may
//! rewrite the sequences for thread-locals, so their shapes are fixed by the ABI.

use quad_ir::GlobalId;
use quad_object::RelocationKind;

use super::linking::*;
use crate::machine::code::{Label, RoutineId, TableId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Global(GlobalId),
    Routine(RoutineId),
    Constants,
    Table(TableId),
    Label(Label),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// The address of a symbol in the same executable or library.
    Direct,
    /// The address of any, from the global offset table.
    Got,
    /// The address of a label in this function.
    Near,
    /// The word that is at any symbol. It is never moved or shared.
    Guard,
    /// The float or vector that is there.
    LoadD,
    LoadQ,
    /// The address of a thread-local, by each model. The last works in `x0` and `x1`, and calls.
    LocalExec,
    InitialExec,
    Descriptor,
}

/// One instruction. In its text `@` is the destination's number, and `$` is the symbol.
pub struct Step {
    pub text: &'static str,
    pub bits: u32,
    /// What the destination's number is multiplied by to put it in its places.
    pub factor: u32,
    pub relocation: Option<&'static RelocationKind>,
}

/// The destination is not named, is only written, or is also the first source.
const NEITHER: u32 = 0;
const WRITTEN: u32 = 1;
const CHANGED: u32 = 1 | 1 << 5;

macro_rules! steps {
    ($($text:literal $bits:literal $factor:ident $($relocation:ident)?;)*) => {{
        static STEPS: &[Step] = &[$(Step {
            text: $text,
            bits: $bits,
            factor: $factor,
            relocation: steps!(@ $($relocation)?),
        },)*];
        STEPS
    }};
    (@) => { None };
    (@ $relocation:ident) => { Some(&$relocation) };
}

impl Way {
    pub fn steps(self) -> &'static [Step] {
        match self {
            Way::Direct => steps! {
                "adrp x@, $" 0x9000_0000 WRITTEN PAGE;
                "add x@, x@, :lo12:$" 0x9100_0000 CHANGED LOW;
            },
            Way::Got => steps! {
                "adrp x@, :got:$" 0x9000_0000 WRITTEN GOT_PAGE;
                "ldr x@, [x@, :got_lo12:$]" 0xf940_0000 CHANGED GOT_LOW;
            },
            Way::Near => steps! {
                "adr x@, $" 0x1000_0000 WRITTEN;
            },
            Way::Guard => steps! {
                "adrp x@, :got:$" 0x9000_0000 WRITTEN GOT_PAGE;
                "ldr x@, [x@, :got_lo12:$]" 0xf940_0000 CHANGED GOT_LOW;
                "ldr x@, [x@]" 0xf940_0000 CHANGED;
            },
            Way::LoadD => steps! {
                "adrp x16, $" 0x9000_0010 NEITHER PAGE;
                "ldr d@, [x16, :lo12:$]" 0xfd40_0200 WRITTEN LOW_FOR_64;
            },
            Way::LoadQ => steps! {
                "adrp x16, $" 0x9000_0010 NEITHER PAGE;
                "ldr q@, [x16, :lo12:$]" 0x3dc0_0200 WRITTEN LOW_FOR_128;
            },
            Way::LocalExec => steps! {
                "mrs x@, tpidr_el0" 0xd53b_d040 WRITTEN;
                "add x@, x@, :tprel_hi12:$, lsl #12" 0x9140_0000 CHANGED THREAD_HIGH;
                "add x@, x@, :tprel_lo12_nc:$" 0x9100_0000 CHANGED THREAD_LOW;
            },
            Way::InitialExec => steps! {
                "adrp x@, :gottprel:$" 0x9000_0000 WRITTEN THREAD_GOT_PAGE;
                "ldr x@, [x@, :gottprel_lo12:$]" 0xf940_0000 CHANGED THREAD_GOT_LOW;
                "mrs x16, tpidr_el0" 0xd53b_d050 NEITHER;
                "add x@, x@, x16" 0x8b10_0000 CHANGED;
            },
            Way::Descriptor => steps! {
                "adrp x0, :tlsdesc:$" 0x9000_0000 NEITHER DESCRIPTOR_PAGE;
                "ldr x1, [x0, :tlsdesc_lo12:$]" 0xf940_0001 NEITHER DESCRIPTOR_LOAD;
                "add x0, x0, :tlsdesc_lo12:$" 0x9100_0000 NEITHER DESCRIPTOR_LOW;
                ".tlsdesccall $\nblr x1" 0xd63f_0020 NEITHER DESCRIPTOR_CALL;
                "mrs x1, tpidr_el0" 0xd53b_d041 NEITHER;
                "add x0, x0, x1" 0x8b01_0000 NEITHER;
            },
        }
    }
}
