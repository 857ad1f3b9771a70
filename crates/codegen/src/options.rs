//! What the command line can ask of the back end.

use quad_ir::{Binding, Rules};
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
        self.probes_stack |= rules.probes_stack;
        self.keeps_frame_pointer |= rules.keeps_frame_pointer;
        self.avoids_tail_calls |= rules.avoids_tail_calls;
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
