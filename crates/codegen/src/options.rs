//! What the command line can ask of the back end.

use quad_base::named_enum;
use quad_ir::{Binding, ClearedRegisters, PatchArea, Rules};
pub use quad_ir::{StackProtector, TlsModel};
use quad_object::Product;
use quad_target::Target;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Options {
    pub product: Product,
    pub target: Target,
    pub level: Level,
    /// Even unoptimised code gets the slower selection and allocation.
    pub is_always_thorough: bool,
    pub relocation_model: RelocationModel,
    pub code_model: CodeModel,
    /// `-mno-sse` and `-mno-80387`. A kernel does not save these registers for itself.
    pub avoids_vector_registers: bool,
    pub avoids_x87: bool,
    /// `-ffixed-`: the general registers that are left alone, as a bit for each one's number.
    pub reserved_registers: u32,
    pub incoming_stack: IncomingStack,
    pub avoids_jump_tables: bool,
    pub profiling: Profiling,
    pub patch_area: PatchArea,
    pub cleared_registers: ClearedRegisters,
    /// Indirect branches, or returns, go through routines that keep the processor from guessing their targets.
    pub has_branch_thunks: bool,
    pub has_return_thunk: bool,
    /// `-mharden-sls`: a trap follows each return and indirect jump, where the processor may run ahead.
    pub stops_speculation: bool,
    /// The most general way in which a thread-local is reached. Without one, the relocation model
    /// decides.
    pub tls_model: Option<TlsModel>,
    /// Unoptimised code keeps its frame pointer regardless.
    pub keeps_frame_pointer: bool,
    /// Nothing lives below the stack pointer, as `-mno-red-zone` asks.
    pub avoids_red_zone: bool,
    /// Calls stay calls, as `-fno-optimize-sibling-calls` asks.
    pub avoids_tail_calls: bool,
    pub omits_unwind_tables: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// `-falign-functions=`, or zero.
    pub function_align: u32,
    /// Other libraries' functions are called through the GOT, which can be read-only, as `-fno-plt`
    /// asks.
    pub avoids_plt: bool,
    pub stack_protector: StackProtector,
    /// The stack grows a page at a time, as `-fstack-clash-protection` asks.
    pub probes_stack: bool,
    /// Indirect jumps and calls land on a marker, as `-fcf-protection` and `-mbranch-protection` ask.
    pub marks_branch_targets: bool,
    /// The object says that it can run with a shadow stack, which is the other half of
    /// `-fcf-protection`.
    pub allows_shadow_stack: bool,
    pub return_signing: ReturnSigning,
    /// Each register allocation is proved right, as `-fchecking` asks. A debug build always does
    /// it.
    pub checks_allocation: bool,
}

impl Options {
    /// The options for a function that has these rules of its own.
    pub(crate) fn under(mut self, rules: Rules) -> Options {
        if rules.is_unoptimized {
            self.level = Level::Unoptimized;
        }
        self.stack_protector = rules.protector.unwrap_or(self.stack_protector);
        self.target.features = rules.features.unwrap_or(self.target.features);
        self.avoids_vector_registers |= rules.avoids_vectors();
        self.probes_stack |= rules.probes_stack;
        self.keeps_frame_pointer |= rules.keeps_frame_pointer;
        self.avoids_tail_calls |= rules.avoids_tail_calls;
        self.avoids_jump_tables |= rules.avoids_jump_tables;
        self.reserved_registers |= rules.reserved_registers;
        self.has_branch_thunks &= !rules.keeps_indirect_branches;
        self.has_return_thunk &= !rules.keeps_returns;
        self.patch_area = rules.patch_area.unwrap_or(self.patch_area);
        self.cleared_registers = rules.cleared_registers.unwrap_or(self.cleared_registers);
        if rules.is_unprofiled || rules.is_naked {
            self.profiling = Profiling::None;
        }
        // Vector instructions may need their operands on the stack to be aligned.
        let needs_alignment =
            self.incoming_stack == IncomingStack::Loose && !self.avoids_vector_registers;
        if rules.realigns_stack || needs_alignment {
            self.incoming_stack = IncomingStack::Realigned;
        }
        self
    }

    /// How a thread-local with this binding is reached.
    pub(crate) fn tls_model_for(&self, binding: Binding) -> TlsModel {
        let least = match (binding, self.relocation_model) {
            (Binding::InitialExec, _) => TlsModel::InitialExec,
            (Binding::LocalExec, _) => TlsModel::LocalExec,
            (_, RelocationModel::Pic) => TlsModel::GeneralDynamic,
            (Binding::ThreadLocal, _) => TlsModel::LocalExec,
            _ => TlsModel::InitialExec,
        };
        match (self.tls_model, binding) {
            (Some(asked), Binding::ThreadLocal | Binding::PreemptibleThreadLocal) => {
                asked.max(least)
            }
            _ => least,
        }
    }
}

/// Which functions sign their return address while it is in memory, as `-mbranch-protection` asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ReturnSigning {
    #[default]
    None,
    NonLeaf,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Level {
    #[default]
    Unoptimized,
    Speed,
    Size,
}

named_enum! {
    /// Where the linker may put code and data.
    #[derive(Default)]
    pub enum CodeModel {
        /// All within 2 GB.
        #[default]
        Small = "small",
        /// All in the highest 2 GB of addresses.
        Kernel = "kernel",
        /// Large objects anywhere.
        Medium = "medium",
        /// Functions too.
        Large = "large",
    }
}

impl CodeModel {
    #[inline]
    pub fn has_far_data(self) -> bool {
        matches!(self, CodeModel::Medium | CodeModel::Large)
    }
}

/// How well callers have aligned the stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum IncomingStack {
    /// As the ABI says.
    #[default]
    Aligned,
    /// Only to a word, so each function aligns it.
    Realigned,
    /// Only to a word, which is enough for its callees too.
    Loose,
}

/// Where a function calls the profiler of `-pg`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Profiling {
    #[default]
    None,
    AfterPrologue,
    /// `-mfentry`
    BeforePrologue,
}

/// What the code will be linked into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum RelocationModel {
    /// An executable at a fixed address: `-fno-pie`.
    Static,
    /// Any executable: `-fPIE`.
    #[default]
    Pie,
    /// Any executable or shared library: `-fPIC`.
    Pic,
}
