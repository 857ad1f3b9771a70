//! What x86-64 adds to the language.

use quad_target::x86_64::{SSE, vector_size};

use super::{Extensions, TargetOption};
use crate::builtin::{self, Builtin, Machine, Rule};
use crate::types::FloatKind;

const fn machine(builtin: Machine, signature: &'static str) -> Rule {
    Rule::Fixed(Builtin::Machine(builtin), signature)
}

pub const EXTENSIONS: Extensions = Extensions {
    builtins: &[
        ("ia32_pause", machine(Machine::Pause, "void:")),
        ("ia32_rdtsc", machine(Machine::Timestamp, "ullong:")),
        ("thread_pointer", machine(Machine::ThreadPointer, "void*:")),
        ("unwind_init", machine(Machine::SaveRegisters, "void:")),
        ("cpu_init", machine(Machine::DetectProcessor, "int:")),
        ("cpu_supports", Rule::ProcessorSupports),
    ],
    has_builtin,
    features: "cmov mmx popcnt sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 sse4a fma4 xop fma avx512f bmi bmi2 aes \
        pclmul avx512vl avx512bw avx512dq avx512cd avx512er avx512pf avx512vbmi avx512ifma avx5124vnniw \
        avx5124fmaps avx512vpopcntdq avx512vbmi2",
    float_names: &[
        ("__float128", FloatKind::Float128),
        ("__float80", FloatKind::LongDouble),
    ],
    immediate_letters: "inseZIJKLMNO",
    target_option,
};

fn has_builtin(name: &[u8]) -> bool {
    builtin::exists(name, &EXTENSIONS)
}

fn target_option(option: &str) -> TargetOption {
    match option {
        "general-regs-only" | "no-sse" | "no-sse2" | "no-80387" => TargetOption::Unsupported,
        _ if option.starts_with("fpmath=") && option != "fpmath=sse" => TargetOption::Unsupported,
        _ if implies_avx(option) => TargetOption::WideVectors,
        _ => TargetOption::Harmless,
    }
}

fn implies_avx(option: &str) -> bool {
    match option.strip_prefix("arch=") {
        Some(model) => vector_size(model) != Some(SSE),
        None => option.starts_with("avx") || matches!(option, "fma" | "fma4" | "f16c" | "xop"),
    }
}
