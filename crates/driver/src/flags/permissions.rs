//! The flags that need no action, because they permit an optimisation, forbid one that Quad does not do,
//! or ask for what Quad does anyway. Every other flag is refused.

use quad_opt::PASSES;

use crate::Error;

/// Accepted with `no-` or without. A name that ends in `*` stands for all that start like it.
const EITHER_WAY: &str = "\
    -fstrict-aliasing -fdelete-null-pointer-checks -fwrapv-pointer -fsemantic-interposition -fplt -fident \
    -finline-functions* -finline-small-functions -finline-limit=* -fearly-inlining -fpartial-inlining \
    -funroll-loops -funroll-all-loops -fpeel-loops -funswitch-loops -fsplit-loops -fprefetch-loop-arrays \
    -ftree-* -fipa-* -fgcse* -fsched* -fcse-* -falign-* -freorder-* -fvect-cost-model* -fivopts -fweb -ftracer \
    -fcrossjumping -fthread-jumps -fexpensive-optimizations -fstrength-reduce -frename-registers -fcaller-saves \
    -fif-conversion* -fpeephole* -fdefer-pop -fguess-branch-probability -fmove-loop-invariants -fshrink-wrap \
    -fmerge-constants -fmerge-all-constants -fconserve-stack -faggressive-loop-optimizations -funit-at-a-time \
    -fallow-store-data-races -fstack-reuse=* -flto -flto=* -flto-partition=* -ffat-lto-objects -fuse-linker-plugin \
    -fwhole-program -fmath-errno -ftrapping-math -fsigned-zeros -ffinite-math-only -funsafe-math-optimizations \
    -fassociative-math -freciprocal-math -fcx-limited-range -ffp-contract=* -fexcess-precision=* -ffloat-store \
    -fallocation-dce -fauto-inc-dec -fbit-tests -fbranch-count-reg -fcode-hoisting -fcombine-stack-adjustments \
    -fcompare-elim -fcprop-registers -fdce -fdse -fdevirtualize* -fforward-propagate -ffunction-cse -fforce-addr \
    -fhoist-adjacent-loads -findirect-inlining -fira-* -fisolate-erroneous-paths-* -flifetime-dse* -floop-* -free \
    -flra-remat -fmove-loop-stores -foptimize-strlen -fpredictive-commoning -fprintf-return-value -fssa-* -fsplit-paths \
    -frerun-* -fshrink-wrap-separate -fsplit-ivs-in-unroller -fsplit-wide-types* -fstdarg-opt -fstore-merging \
    -fversion-loops-for-strides -ffinite-loops -fgraphite* -flive-range-shrinkage -fmodulo-sched* -fsel-sched-* \
    -fselective-scheduling* -fvariable-expansion-in-unroller -fcx-fortran-rules -ffp-int-builtin-inexact \
    -frecord-gcc-switches -fworking-directory -maccumulate-outgoing-args -minline-all-stringops -mpush-args \
    -fvar-tracking* -fdwarf2-cfi-asm -feliminate-unused-debug-* -frandom-seed=* -fmessage-length=* -fmax-errors=* \
    -fdiagnostics-show-* -fshow-column -ftrack-macro-expansion* -momit-leaf-frame-pointer -mvzeroupper";

/// Accepted only as written.
const AS_WRITTEN: &str = "\
    -pipe -m64 -mmmx -msse -msse2 -mfxsr -mfpmath=sse -mcmodel=small -masm=att -mabi=sysv -mieee-fp \
    -mhard-float -m80387 -mlong-double-80 -mtls-dialect=gnu -mno-ms-bitfields -mno-sse3 -mno-ssse3 -mno-sse4* \
    -mno-avx* -mno-fma* -mno-bmi* -fasm -fjump-tables -fsigned-bitfields -fdollars-in-identifiers \
    -fextended-identifiers -ftoplevel-reorder -fzero-initialized-in-bss -finput-charset=utf-8 -finput-charset=UTF-8 \
    -fexec-charset=utf-8 -fexec-charset=UTF-8 -fno-trapv -fno-rounding-math -fno-signaling-nans \
    -fno-short-wchar -fno-ms-extensions -fno-stack-check -fno-sanitize* -fno-openmp -fno-profile-* --param=* \
    -finline-atomics -freg-struct-return -no-canonical-prefixes";

/// What `-march=` and `-mtune=` take. All of these can run the baseline code that Quad writes.
const PROCESSORS: &str = "\
    native generic intel x86-64 x86-64-v2 x86-64-v3 x86-64-v4 nocona core2 corei7* core-avx* nehalem westmere \
    sandybridge ivybridge haswell broadwell skylake* cannonlake icelake-* cascadelake cooperlake tigerlake rocketlake \
    sapphirerapids alderlake atom bonnell silvermont slm goldmont* tremont knl knm k8* opteron* athlon64* athlon-fx \
    amdfam10 barcelona bdver* btver* znver* nano* eden-x*";

fn is_listed(list: &str, text: &str) -> bool {
    list.split(' ').any(|name| {
        name.strip_suffix('*')
            .map_or(name == text, |start| text.starts_with(start))
    })
}

/// `positive` is `flag` without any `no-`.
pub fn check(flag: &str, positive: &str) -> Result<(), Error> {
    let processor = flag
        .strip_prefix("-march=")
        .or_else(|| flag.strip_prefix("-mtune="));
    if is_listed(EITHER_WAY, positive)
        || is_listed(AS_WRITTEN, flag)
        || processor.is_some_and(|name| is_listed(PROCESSORS, name))
    {
        Ok(())
    } else {
        Err(unsupported(flag))
    }
}

pub fn unsupported(flag: &str) -> Error {
    let error = Error::new(format!("unrecognized or unsupported option '{flag}'"));
    match flag {
        _ if flag.starts_with("--target=") => {
            error.with_help("the targets are x86_64-linux-gnu and x86_64-apple-darwin")
        }
        "-m32" | "-mx32" | "-m16" => error.with_help("Quad writes code only for x86-64"),
        _ if flag.starts_with("-fdisable-pass=") => error.with_help(format!(
            "the passes are {}",
            Vec::from_iter(
                PASSES
                    .iter()
                    .filter(|pass| !pass.is_required())
                    .map(|pass| pass.name)
            )
            .join(", ")
        )),
        _ => error,
    }
}
