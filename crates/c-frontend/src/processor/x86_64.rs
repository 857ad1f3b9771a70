//! What x86-64 adds to the language.

use super::{Extensions, machine};
use crate::builtin::{self, Builtin, Machine, Rule};
use crate::types::FloatKind;

pub const EXTENSIONS: Extensions = Extensions {
    builtins: &[
        ("ia32_pause", machine(Machine::Pause, "void:")),
        ("ia32_rdtsc", machine(Machine::Timestamp, "ullong:")),
        ("ia32_lfence", machine(Machine::LoadFence, "void:")),
        ("ia32_sfence", machine(Machine::StoreFence, "void:")),
        ("ia32_mfence", machine(Machine::FullFence, "void:")),
        ("ia32_stmxcsr", machine(Machine::ReadFloatControl, "uint:")),
        (
            "ia32_ldmxcsr",
            machine(Machine::WriteFloatControl, "void: uint"),
        ),
        ("thread_pointer", machine(Machine::ThreadPointer, "void*:")),
        ("unwind_init", machine(Machine::SaveRegisters, "void:")),
        ("ms_va_start", Rule::MicrosoftListStart),
        ("ms_va_copy", Rule::MicrosoftListCopy),
        ("ms_va_end", Rule::Nothing),
        ("sysv_va_start", Rule::Generic(Builtin::VaStart)),
        (
            "sysv_va_copy",
            Rule::Fixed(Builtin::VaCopy, "void: va_list* va_list*"),
        ),
        ("sysv_va_end", Rule::Nothing),
        ("__clear_cache", Rule::Nothing),
        ("cpu_init", machine(Machine::DetectProcessor, "int:")),
        ("cpu_supports", Rule::ProcessorSupports),
        ("cpu_is", Rule::ProcessorIs),
    ],
    alias: super::alias::named,
    has_builtin,
    features: "cmov mmx popcnt sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 sse4a fma4 xop fma avx512f bmi bmi2 aes \
        pclmul avx512vl avx512bw avx512dq avx512cd avx512er avx512pf avx512vbmi avx512ifma avx5124vnniw \
        avx5124fmaps avx512vpopcntdq avx512vbmi2 gfni vpclmulqdq avx512vnni avx512bitalg avx512bf16 \
               avx512vp2intersect 3dnow 3dnowp adx abm cldemote clflushopt clwb clzero cmpxchg16b cmpxchg8b enqcmd f16c \
               fsgsbase fxsave hle ibt lahf_lm lm lwp lzcnt movbe movdir64b movdiri mwaitx osxsave pconfig pku \
               prefetchwt1 prfchw ptwrite rdpid rdrnd rdseed rtm serialize sgx sha shstk tbm tsxldtrk vaes waitpkg \
               wbnoinvd xsave xsavec xsaveopt xsaves amx-tile amx-int8 amx-bf16 uintr hreset kl aeskle widekl avxvnni \
               avx512fp16 x86-64 x86-64-v2 x86-64-v3 x86-64-v4",
    float_names: &[
        ("__float128", FloatKind::Float128),
        ("__float80", FloatKind::LongDouble),
    ],
    has_microsoft_lists: true,
    immediate_letters: "inseZIJKLMNO",
    memory_letters: &['m', 'o', 'V'],
    model,
};

fn has_builtin(name: &[u8]) -> bool {
    builtin::exists(name, &EXTENSIONS)
}

/// libgcc's vendors, types and subtypes of processor, each numbered from 1.
const MODELS: [&str; 3] = [
    "intel amd",
    "bonnell core2 corei7 amdfam10h amdfam15h silvermont knl btver1 btver2 amdfam17h knm goldmont goldmont-plus \
     tremont amdfam19h",
    "nehalem westmere sandybridge barcelona shanghai istanbul bdver1 bdver2 bdver3 bdver4 znver1 ivybridge haswell \
     broadwell skylake skylake-avx512 cannonlake icelake-client icelake-server znver2 cascadelake tigerlake cooperlake \
     sapphirerapids alderlake znver3 rocketlake",
];

fn model(name: &str) -> Option<Machine> {
    let name = match name {
        "atom" => "bonnell",
        "slm" => "silvermont",
        _ => name,
    };
    for (word, names) in (0..).zip(MODELS) {
        if let Some(position) = names.split(' ').position(|known| known == name) {
            return Some(Machine::IsModel {
                offset: 4 * word,
                value: position as u8 + 1,
            });
        }
    }
    None
}
