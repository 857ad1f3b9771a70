//! Every attribute that Quad knows. Each is obeyed, or is refused, or has a reason why it can be passed over.

use quad_target::Processor;

use super::Attribute;
use Reason::*;
use Syntax::*;

/// How an attribute's arguments are read, and what they make.
#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Flag(Attribute),
    /// One string.
    Text(fn(quad_base::Symbol) -> Attribute),
    /// An optional number.
    Number(fn(Option<u16>) -> Attribute),
    Aligned,
    AllocationSize,
    Cleanup,
    ClearedRegisters,
    Copy,
    Format,
    Mode,
    NonNull,
    NoSanitize,
    /// It means `no_sanitize` with this name.
    ExemptFrom(&'static str),
    Optimize,
    PatchArea,
    Target,
    TargetClones,
    TlsModel,
    VectorSize,
    Visibility,
    WantedAlignment,
    WeakRef,
    /// One of these strings. With any other it is refused.
    Choice(&'static [(&'static str, Attribute)]),
    /// Its arguments are skipped.
    Harmless(Reason),
    /// It changes what the program means or how it is protected, in a way that Quad lacks.
    Unsupported,
}

/// Why an attribute can change neither what a program does nor how well it is protected.
#[derive(Clone, Copy)]
pub(crate) enum Reason {
    /// It permits an optimisation.
    OnlyPermits,
    /// It is for warnings or for a debugger.
    OnlyInforms,
    /// It asks for what Quad always does, or turns off what Quad never does.
    AlreadySo,
    /// It has no meaning in 64-bit code, for gcc either.
    OtherTarget,
}

/// Those of `__attribute__` and of `[[gnu::name]]`, sorted by name.
#[rustfmt::skip]
const GNU: &[(&str, Syntax)] = &[
    ("access", Harmless(OnlyPermits)),
    ("alias", Text(Attribute::Alias)),
    ("aligned", Aligned),
    ("alloc_align", Harmless(OnlyPermits)),
    ("alloc_size", AllocationSize),
    ("always_inline", Flag(Attribute::AlwaysInline)),
    ("artificial", Harmless(OnlyInforms)),
    ("assume_aligned", Harmless(OnlyPermits)),
    ("callee_pop_aggregate_return", Harmless(OtherTarget)),
    ("cdecl", Harmless(AlreadySo)),
    ("cf_check", Unsupported),
    ("cleanup", Cleanup),
    ("cold", Flag(Attribute::Cold)),
    ("common", Flag(Attribute::Common(true))),
    ("const", Flag(Attribute::Const)),
    ("constructor", Number(Attribute::Constructor)),
    ("copy", Copy),
    ("deprecated", Flag(Attribute::Deprecated)),
    ("designated_init", Flag(Attribute::DesignatedInit)),
    ("destructor", Number(Attribute::Destructor)),
    ("error", Text(Attribute::Error)),
    ("externally_visible", Harmless(AlreadySo)),
    ("fallthrough", Flag(Attribute::Fallthrough)),
    ("fastcall", Harmless(OtherTarget)),
    ("fentry_name", Unsupported),
    ("fentry_section", Unsupported),
    ("flatten", Harmless(OnlyPermits)),
    ("force_align_arg_pointer", Flag(Attribute::RealignsStack)),
    ("format", Format),
    ("format_arg", Number(|position| Attribute::FormatArgument(position.unwrap_or(0)))),
    ("function_return", Choice(&[("keep", Attribute::KeepsReturns)])),
    ("gcc_struct", Flag(Attribute::MicrosoftLayout(false))),
    ("gnu_inline", Flag(Attribute::GnuInline)),
    ("hot", Harmless(OnlyPermits)),
    ("ifunc", Text(Attribute::Ifunc)),
    ("indirect_branch", Choice(&[("keep", Attribute::KeepsIndirectBranches)])),
    ("indirect_return", Unsupported),
    ("interrupt", Unsupported),
    ("leaf", Harmless(OnlyPermits)),
    ("malloc", Harmless(OnlyPermits)),
    ("may_alias", Harmless(AlreadySo)),
    ("mode", Mode),
    ("ms_abi", Flag(Attribute::MicrosoftAbi)),
    ("ms_hook_prologue", Unsupported),
    ("ms_struct", Flag(Attribute::MicrosoftLayout(true))),
    ("naked", Flag(Attribute::Naked)),
    ("no_address_safety_analysis", ExemptFrom("address")),
    ("no_caller_saved_registers", Unsupported),
    ("no_icf", Harmless(AlreadySo)),
    ("no_instrument_function", Flag(Attribute::NoInstrument)),
    ("no_profile_instrument_function", Flag(Attribute::NoCoverage)),
    ("no_reorder", Unsupported),
    ("no_sanitize", NoSanitize),
    ("no_sanitize_address", ExemptFrom("address")),
    ("no_sanitize_coverage", Harmless(AlreadySo)),
    ("no_sanitize_memory", ExemptFrom("memory")),
    ("no_sanitize_thread", Harmless(AlreadySo)),
    ("no_sanitize_undefined", ExemptFrom("undefined")),
    ("no_split_stack", Harmless(AlreadySo)),
    ("no_stack_limit", Harmless(AlreadySo)),
    ("no_stack_protector", Flag(Attribute::NoStackProtector)),
    ("nocf_check", Unsupported),
    ("noclone", Harmless(AlreadySo)),
    ("nocommon", Flag(Attribute::Common(false))),
    ("nodirect_extern_access", Unsupported),
    ("noinit", Unsupported),
    ("noinline", Flag(Attribute::NoInline)),
    ("noipa", Flag(Attribute::Opaque)),
    ("nonnull", NonNull),
    ("nonstring", Flag(Attribute::NonString)),
    ("noplt", Harmless(OnlyPermits)),
    ("noreturn", Flag(Attribute::NoReturn)),
    ("nothrow", Harmless(OnlyPermits)),
    ("optimize", Optimize),
    ("packed", Flag(Attribute::Packed)),
    ("patchable_function_entry", PatchArea),
    ("persistent", Unsupported),
    ("pure", Flag(Attribute::Pure)),
    ("regparm", Harmless(OtherTarget)),
    ("retain", Flag(Attribute::Retain)),
    ("returns_nonnull", Flag(Attribute::ReturnsNonNull)),
    ("returns_twice", Flag(Attribute::ReturnsTwice)),
    ("scalar_storage_order", Choice(&[("big-endian", Attribute::StorageOrder(true)), ("little-endian", Attribute::StorageOrder(false))])),
    ("section", Text(Attribute::Section)),
    ("sentinel", Number(|following| Attribute::Sentinel(following.unwrap_or(0)))),
    ("simd", Harmless(OnlyPermits)),
    ("sseregparm", Harmless(OtherTarget)),
    ("stack_protect", Flag(Attribute::StackProtect)),
    ("stdcall", Harmless(OtherTarget)),
    ("symver", Text(Attribute::SymbolVersion)),
    ("sysv_abi", Harmless(AlreadySo)),
    ("tainted_args", Harmless(OnlyInforms)),
    ("target", Target),
    ("target_clones", TargetClones),
    ("thiscall", Harmless(OtherTarget)),
    ("tls_model", TlsModel),
    ("transparent_union", Flag(Attribute::TransparentUnion)),
    ("unavailable", Flag(Attribute::Unavailable)),
    ("uninitialized", Flag(Attribute::Uninitialized)),
    ("unused", Flag(Attribute::Unused)),
    ("used", Flag(Attribute::Used)),
    ("vector_size", VectorSize),
    ("visibility", Visibility),
    ("warn_if_not_aligned", WantedAlignment),
    ("warn_unused_result", Flag(Attribute::WarnUnusedResult)),
    ("warning", Text(Attribute::Warning)),
    ("weak", Flag(Attribute::Weak)),
    ("weakref", WeakRef),
    ("zero_call_used_regs", ClearedRegisters),
];

/// Those that only the back end for x86-64 obeys.
const FOR_X86_64: &[&str] = &[
    "force_align_arg_pointer",
    "function_return",
    "indirect_branch",
    "ms_abi",
    "naked",
    "patchable_function_entry",
    "zero_call_used_regs",
];

/// Those of C23, each with the value of `__has_c_attribute`.
const STANDARD: &[(&str, Syntax, u32)] = &[
    ("_Noreturn", Flag(Attribute::NoReturn), 202202),
    ("deprecated", Flag(Attribute::Deprecated), 201904),
    ("fallthrough", Flag(Attribute::Fallthrough), 201904),
    ("maybe_unused", Flag(Attribute::Unused), 201904),
    ("nodiscard", Flag(Attribute::WarnUnusedResult), 202003),
    ("noreturn", Flag(Attribute::NoReturn), 202202),
    ("reproducible", Harmless(OnlyPermits), 0),
    ("unsequenced", Harmless(OnlyPermits), 0),
];

/// `__name__` is another spelling of `name`.
pub(crate) fn plain_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"__")
        .and_then(|rest| rest.strip_suffix(b"__"))
        .unwrap_or(name)
}

pub(crate) fn gnu(name: &[u8]) -> Option<Syntax> {
    let name = plain_name(name);
    // Most rows differ in the first byte, which a loop finds sooner than a call of `memcmp`.
    let index = GNU.binary_search_by(|row| row.0.as_bytes().iter().cmp(name));
    Some(GNU[index.ok()?].1)
}

/// The same, where the attributes of other processors are refused.
pub(crate) fn gnu_for(name: &[u8], processor: Processor) -> Option<Syntax> {
    let is_named = |known: &&str| known.as_bytes() == plain_name(name);
    if processor != Processor::X86_64 && FOR_X86_64.iter().any(is_named) {
        return Some(Unsupported);
    }
    gnu(name)
}

fn standard_row(name: &[u8]) -> Option<&'static (&'static str, Syntax, u32)> {
    let name = plain_name(name);
    STANDARD.iter().find(|row| row.0.as_bytes() == name)
}

pub(crate) fn standard(name: &[u8]) -> Option<Syntax> {
    standard_row(name).map(|row| row.1)
}

pub(crate) fn standard_version(name: &[u8]) -> u32 {
    standard_row(name).map_or(0, |row| row.2)
}

/// The answer to `__has_attribute`.
pub(crate) fn is_supported(name: &[u8]) -> bool {
    match gnu(name) {
        None | Some(Unsupported | Harmless(OtherTarget)) => false,
        Some(_) => true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted_for_its_search() {
        assert!(super::GNU.is_sorted_by(|earlier, later| earlier.0 < later.0));
    }
}
