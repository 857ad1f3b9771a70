//! What one function asks of the optimiser and the back end, apart from what the command line asks for all.

use quad_base::named_enum;
use quad_target::{Feature, Features};

use crate::{Function, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Rules {
    pub floats: FloatRules,
    /// What the processor is known to have here, if the function does not leave that to the command line.
    pub features: Option<Features>,
    /// A product and the sum that it goes into may be one instruction, which rounds once.
    pub may_fuse: bool,
    /// Sums and products of floats may be taken in another order.
    pub may_reorder: bool,
    /// No float is a NaN or an infinity.
    pub has_only_finite_floats: bool,
    /// A bit for each parameter of the entry that is a `restrict` pointer.
    pub restricted: u32,
    /// No value is live across a call that returns twice.
    pub saves_across_setjmp: bool,
    /// It is compiled as at `-O0`, and inlined only if it must be.
    pub is_unoptimized: bool,
    /// Takes the place of the command line's choice.
    pub protector: Option<StackProtector>,
    /// It gets a canary under every protector but `None`.
    pub wants_canary: bool,
    /// The stack grows a page at a time.
    pub probes_stack: bool,
    /// No two slots share their room, whatever their lives.
    pub keeps_slots_apart: bool,
    pub keeps_frame_pointer: bool,
    pub avoids_tail_calls: bool,
    pub avoids_jump_tables: bool,
    /// It has a table for the [unwinder](crate::unwinding).
    pub has_cleanups: bool,
    /// It has no prologue or epilogue, and only asm statements.
    pub is_naked: bool,
    /// Its callers may not have aligned the stack.
    pub realigns_stack: bool,
    /// These do not go through the thunks that the command line asks for.
    pub keeps_indirect_branches: bool,
    pub keeps_returns: bool,
    /// It is exempt from `-pg`, or from coverage.
    pub is_unprofiled: bool,
    pub is_uncounted: bool,
    /// These take the place of the command line's choice.
    pub cleared_registers: Option<ClearedRegisters>,
    pub patch_area: Option<PatchArea>,
    /// The general registers that belong to global variables, as a bit for each one's number.
    pub reserved_registers: u32,
    /// The checks that it is exempt from, as the bits that the `fault` crate gives them.
    pub unchecked: u64,
}

impl Rules {
    /// Whether a function with the `callee`'s rules uses no instruction that this one may not.
    pub fn can_run(self, callee: Rules, usual: Features) -> bool {
        let own = self.features.unwrap_or(usual);
        let needed = callee.features.unwrap_or(usual);
        own.first_lacking(needed).is_none() && own.has(Feature::NoSse) == needed.has(Feature::NoSse)
    }

    pub fn avoids_vectors(self) -> bool {
        self.features
            .is_some_and(|features| features.has(Feature::NoSse))
    }

    /// Becomes as careful as a function that is inlined into this one.
    pub fn take_in(&mut self, callee: Rules) {
        self.floats = self.floats.max(callee.floats);
        self.may_fuse &= callee.may_fuse;
        self.may_reorder &= callee.may_reorder;
        self.has_only_finite_floats &= callee.has_only_finite_floats;
        self.wants_canary |= callee.wants_canary;
        self.probes_stack |= callee.probes_stack;
        self.keeps_slots_apart |= callee.keeps_slots_apart;
        self.avoids_tail_calls |= callee.avoids_tail_calls;
        self.avoids_jump_tables |= callee.avoids_jump_tables;
        self.reserved_registers |= callee.reserved_registers;
    }

    /// Whether it asks for something at its entry or its exits, which it would not have if it were inlined.
    pub fn shapes_entry(self) -> bool {
        self.realigns_stack
            || self.keeps_indirect_branches
            || self
                .cleared_registers
                .is_some_and(|which| which != ClearedRegisters::None)
            || self.patch_area.is_some_and(|area| area.size > 0)
    }
}

/// Instructions that do nothing, at a function's entry, for a tracer to write over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct PatchArea {
    pub size: u16,
    /// So many of them lie before the function's address.
    pub before: u16,
}

impl PatchArea {
    pub fn new(size: u16, before: u16) -> Option<PatchArea> {
        (before <= size).then_some(PatchArea { size, before })
    }
}

named_enum! {
    /// Which of the registers that a call may change are zero after a return, apart from those with the result.
    #[derive(Default)]
    pub enum ClearedRegisters {
        #[default]
        None = "none",
        General = "general",
        /// The vector registers too, and the x87's if the function uses those.
        Used = "used",
        All = "all",
    }
}

impl ClearedRegisters {
    /// The least that covers one of gcc's choices.
    pub fn chosen_by(name: &str) -> Option<ClearedRegisters> {
        Some(match name {
            "skip" => ClearedRegisters::None,
            "used-gpr" | "used-gpr-arg" | "all-gpr" | "all-gpr-arg" => ClearedRegisters::General,
            "used" | "used-arg" | "all-arg" => ClearedRegisters::Used,
            "all" => ClearedRegisters::All,
            _ => return None,
        })
    }
}

impl Function {
    pub fn is_restricted(&self, value: Value) -> bool {
        let mut params = self.params_of(self.entry()).iter().take(32);
        self.rules.restricted != 0
            && params
                .position(|&param| param == value)
                .is_some_and(|index| self.rules.restricted >> index & 1 != 0)
    }
}

/// What the pragmas before a loop say of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Advice {
    /// No turn depends on another through memory, unless that is sure.
    pub is_independent: bool,
    /// Its reductions of floats may be taken in another order.
    pub may_reorder: bool,
    /// Takes the place of the command line's choice.
    pub vectorizes: Option<bool>,
    /// It is to be vectorised even if that does not seem to pay.
    pub ignores_cost: bool,
    /// The most turns that may run side by side.
    pub most_lanes: Option<u16>,
    /// How many copies its body should have.
    pub unrolling: Option<u16>,
}

named_enum! {
    /// How much of the floating-point environment a function may observe, from the least to the most.
    #[derive(Default, PartialOrd, Ord)]
    pub enum FloatRules {
        /// Nothing: an operation may run where the source does not reach it.
        Free = "free",
        /// Exceptions: an operation runs only where the source reaches it. An unused or repeated one may go.
        #[default]
        Trapping = "trapping",
        /// Rounding modes too: every operation that may round or raise runs, just where it stands.
        Strict = "strict",
    }
}

named_enum! {
    /// Which functions guard their return address with a canary.
    #[derive(Default)]
    pub enum StackProtector {
        #[default]
        None = "none",
        /// Those that ask for one.
        Explicit = "explicit",
        /// Those too with `alloca`, or with a local of eight bytes or more that is an array or whose address escapes.
        Buffers = "buffers",
        /// Those too with a smaller such local.
        Strong = "strong",
        All = "all",
    }
}
