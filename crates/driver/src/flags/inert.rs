//! The flags that need no action, each with the reason why it cannot change what a program does or how well it is
//! protected. A flag that is neither here nor in `table` is refused.

use super::is_match;
use Reason::{AlreadySo, Permits, Reports, Tunes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reason {
    /// It chooses among ways to compute the same thing.
    Tunes,
    /// It gives or denies a liberty that Quad never takes. `tests/driver/plain/liberties.sh` holds Quad to that.
    Permits,
    /// It concerns messages, or what an object says about its source.
    Reports,
    /// It asks for what Quad always does, so it is the one kind whose opposite is not accepted with it.
    AlreadySo,
}

/// A name that ends in `*` stands for all that start like it.
const INERT: &[(&str, Reason)] = &[
    // How functions are inlined, cloned and analysed together
    ("-finline-functions*", Tunes),
    ("-finline-small-functions", Tunes),
    ("-finline-limit=*", Tunes),
    ("-finline-limit-*", Tunes),
    ("-fearly-inlining", Tunes),
    ("-fpartial-inlining", Tunes),
    ("-findirect-inlining", Tunes),
    ("-fipa-*", Tunes),
    ("-fdevirtualize*", Tunes),
    ("-fconserve-stack", Tunes),
    ("-flto", Tunes),
    ("-flto=*", Tunes),
    ("-flto-partition=*", Tunes),
    ("-ffat-lto-objects", Tunes),
    ("-fuse-linker-plugin", Tunes),
    ("-flto-odr-type-merging", Tunes),
    ("-flto-compression-level=*", Tunes),
    // Quad makes no use of a profile.
    ("-fprofile-use", Tunes),
    ("-fprofile-use=*", Tunes),
    ("-fprofile-correction", Tunes),
    ("-fprofile-partial-training", Tunes),
    ("-fprofile-reorder-functions", Tunes),
    ("-fprofile-values", Tunes),
    ("-fbranch-probabilities", Tunes),
    ("-fvpt", Tunes),
    // Loops
    ("-funroll-all-loops", Tunes),
    ("-fpeel-loops", Tunes),
    ("-funswitch-loops", Tunes),
    ("-fsplit-loops", Tunes),
    ("-fprefetch-loop-arrays", Tunes),
    ("-fivopts", Tunes),
    ("-fstrength-reduce", Tunes),
    ("-fmove-loop-invariants", Tunes),
    ("-fmove-loop-stores", Tunes),
    ("-floop-*", Tunes),
    ("-fgraphite*", Tunes),
    ("-fpredictive-commoning", Tunes),
    ("-fsplit-ivs-in-unroller", Tunes),
    ("-fversion-loops-for-strides", Tunes),
    ("-fvariable-expansion-in-unroller", Tunes),
    ("-fbranch-count-reg", Tunes),
    ("-fvect-cost-model", Tunes),
    // Other passes of gcc's optimiser
    ("-ftree-*", Tunes),
    ("-fssa-*", Tunes),
    ("-fgcse*", Tunes),
    ("-fcse-*", Tunes),
    ("-frerun-*", Tunes),
    ("-fweb", Tunes),
    ("-ftracer", Tunes),
    ("-fcrossjumping", Tunes),
    ("-fthread-jumps", Tunes),
    ("-fexpensive-optimizations", Tunes),
    ("-fif-conversion*", Tunes),
    ("-fallocation-dce", Tunes),
    ("-fbit-tests", Tunes),
    ("-fcode-hoisting", Tunes),
    ("-fdce", Tunes),
    ("-fdse", Tunes),
    ("-fforward-propagate", Tunes),
    ("-ffunction-cse", Tunes),
    ("-fforce-addr", Tunes),
    ("-fhoist-adjacent-loads", Tunes),
    ("-foptimize-strlen", Tunes),
    ("-fprintf-return-value", Tunes),
    ("-fsplit-paths", Tunes),
    ("-fstdarg-opt", Tunes),
    ("-fstore-merging", Tunes),
    ("-fguess-branch-probability", Tunes),
    ("-fmerge-constants", Tunes),
    // Instructions, registers and the order of code
    ("-fsched*", Tunes),
    ("-fsel-sched-*", Tunes),
    ("-fselective-scheduling*", Tunes),
    ("-fmodulo-sched*", Tunes),
    ("-freorder-*", Tunes),
    ("-falign-jumps*", Tunes),
    ("-falign-labels*", Tunes),
    ("-falign-loops*", Tunes),
    ("-flimit-function-alignment", Tunes),
    ("-fdelayed-branch", Tunes),
    ("-fbranch-target-load-optimize*", Tunes),
    ("-frename-registers", Tunes),
    ("-fcaller-saves", Tunes),
    ("-fpeephole*", Tunes),
    ("-fdefer-pop", Tunes),
    ("-fshrink-wrap", Tunes),
    ("-fshrink-wrap-separate", Tunes),
    ("-fauto-inc-dec", Tunes),
    ("-fcombine-stack-adjustments", Tunes),
    ("-fcompare-elim", Tunes),
    ("-fcprop-registers", Tunes),
    ("-fira-*", Tunes),
    ("-free", Tunes),
    ("-flra-remat", Tunes),
    ("-fsplit-wide-types*", Tunes),
    ("-flive-range-shrinkage", Tunes),
    ("-fregmove", Tunes),
    ("-foptimize-register-move", Tunes),
    ("-fsection-anchors", Tunes),
    ("-m8bit-idiv", Tunes),
    ("-malign-stringops", Tunes),
    ("-mavx256-split-unaligned-*", Tunes),
    ("-mfancy-math-387", Tunes),
    ("-minline-stringops-dynamically", Tunes),
    ("-mstv", Tunes),
    ("-maccumulate-outgoing-args", Tunes),
    ("-minline-all-stringops", Tunes),
    ("-mpush-args", Tunes),
    ("-mvzeroupper", Tunes),
    ("-momit-leaf-frame-pointer", Tunes),
    ("-fdelete-null-pointer-checks", Permits),
    ("-faggressive-loop-optimizations", Permits),
    ("-ffinite-loops", Permits),
    ("-funsafe-loop-optimizations", Permits),
    ("-fisolate-erroneous-paths-*", Permits),
    ("-flifetime-dse*", Permits),
    ("-fallow-store-data-races", Permits),
    ("-fmerge-all-constants", Permits),
    ("-fwhole-program", Permits),
    ("-ffp-int-builtin-inexact", Permits),
    ("-fargument-alias", Permits),
    ("-fargument-noalias*", Permits),
    ("-fdelete-dead-exceptions", Permits),
    ("-funconstrained-commons", Permits),
    ("-mrecip*", Permits),
    // These forbid it. Pointers wrap, no operation has excess precision, and `-fPIC` lets symbols be replaced.
    ("-fwrapv-pointer", Permits),
    ("-ffloat-store", Permits),
    ("-fsemantic-interposition", Permits),
    ("-fident", Reports),
    ("-frecord-gcc-switches", Reports),
    ("-fworking-directory", Reports),
    ("-fvar-tracking*", Reports),
    ("-fdwarf2-cfi-asm", Reports),
    ("-feliminate-unused-debug-*", Reports),
    ("-frandom-seed=*", Reports),
    ("-fmessage-length=*", Reports),
    ("-fmax-errors=*", Reports),
    ("-fdiagnostics-show-*", Reports),
    ("-fdiagnostics-plain-output", Reports),
    ("-fdiagnostics-urls=*", Reports),
    ("-fdiagnostics-parseable-fixits", Reports),
    ("-fanalyzer*", Reports),
    ("-flarge-source-files", Reports),
    ("-fcanonical-system-headers", Reports),
    ("-freport-bug", Reports),
    ("-feliminate-dwarf2-dups", Reports),
    ("-fdebug-types-section", Reports),
    ("-fmerge-debug-strings", Reports),
    ("-femit-struct-debug-*", Reports),
    ("-fshow-column", Reports),
    ("-ftrack-macro-expansion*", Reports),
    ("-grecord-gcc-switches", Reports),
    ("-gno-record-gcc-switches", Reports),
    ("-gcolumn-info", Reports),
    ("-gno-column-info", Reports),
    ("-gno-strict-dwarf", Reports),
    ("-gstrict-dwarf", Reports),
    ("-gno-statement-frontiers", Reports),
    ("-gno-variable-location-views", Reports),
    ("-gno-inline-points", Reports),
    ("-fverbose-asm", Reports),
    ("-fprofile-abs-path", Reports),
    // Fedora's plug-in only notes in each object what flags it was compiled with.
    ("-fplugin=annobin", Reports),
    ("-fplugin=gcc-annobin", Reports),
    // How the compiler runs, and a quicker way to the same thread-local
    ("-pipe", Tunes),
    ("-no-canonical-prefixes", Tunes),
    ("-fpch-deps", Tunes),
    ("-fpch-preprocess", Tunes),
    ("-mtls-dialect=gnu2", Tunes),
    // The target
    ("-mfpmath=sse", AlreadySo),
    ("-mno-3dnow", AlreadySo),
    ("-mno-3dnowa", AlreadySo),
    ("-mglibc", AlreadySo),
    ("-mdirect-extern-access", AlreadySo),
    ("-mindirect-branch-register", Tunes),
    ("-mindirect-branch-cs-prefix", Tunes),
    ("-mskip-rax-setup", Tunes),
    ("-mstack-protector-guard=tls", AlreadySo),
    ("-mabi=sysv", AlreadySo),
    ("-mieee-fp", AlreadySo),
    ("-mlong-double-80", AlreadySo),
    ("-m128bit-long-double", AlreadySo),
    ("-malign-double", AlreadySo),
    ("-mtls-direct-seg-refs", AlreadySo),
    ("-mno-xop", AlreadySo),
    ("-mno-tbm", AlreadySo),
    ("-mno-enqcmd", AlreadySo),
    ("-mno-hle", AlreadySo),
    ("-mno-hreset", AlreadySo),
    ("-mno-kl", AlreadySo),
    ("-mno-lwp", AlreadySo),
    ("-mno-mpx", AlreadySo),
    ("-mno-pconfig", AlreadySo),
    ("-mno-prefetchwt1", AlreadySo),
    ("-mno-ptwrite", AlreadySo),
    ("-mno-sgx", AlreadySo),
    ("-mno-uintr", AlreadySo),
    ("-mno-widekl", AlreadySo),
    ("-mno-amx-*", AlreadySo),
    ("-mtls-dialect=gnu", AlreadySo),
    ("-mno-avx512*", AlreadySo),
    ("-freg-struct-return", AlreadySo),
    ("-finline-atomics", AlreadySo),
    // The language
    ("-fasm", AlreadySo),
    ("-ftrampolines", AlreadySo),
    ("-fsigned-bitfields", AlreadySo),
    ("-fdollars-in-identifiers", AlreadySo),
    ("-fextended-identifiers", AlreadySo),
    ("-finput-charset=utf-8", AlreadySo),
    ("-finput-charset=UTF-8", AlreadySo),
    ("-fexec-charset=utf-8", AlreadySo),
    ("-fexec-charset=UTF-8", AlreadySo),
    // Code and data
    ("-ftoplevel-reorder", AlreadySo),
    ("-funit-at-a-time", AlreadySo),
    ("-fzero-initialized-in-bss", AlreadySo),
    ("-fno-stack-check", AlreadySo),
    ("-fno-sanitize-coverage=*", AlreadySo),
    ("-fsanitize-memory-track-origins*", AlreadySo),
    ("-static-libasan", AlreadySo),
    ("-static-liblsan", AlreadySo),
    ("-static-libubsan", AlreadySo),
    ("-static-libstdc++", AlreadySo),
    ("-fno-profile-*", AlreadySo),
];

/// `positive` is `flag` without any `no-`.
pub fn contains(flag: &str, positive: &str) -> bool {
    INERT.iter().any(|&(name, reason)| match reason {
        Tunes | Permits | Reports => is_match(name, positive),
        AlreadySo => is_match(name, flag),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    fn effect(flag: &str) -> Option<String> {
        let options = Options::parse(["-O2", flag]).ok()?;
        let options = Options {
            arguments: Vec::new(),
            ..options
        };
        Some(format!("{options:?}"))
    }

    fn opposite(flag: &str) -> Option<String> {
        let (kind, name) = flag.split_at(2);
        if !matches!(kind, "-f" | "-m") {
            return None;
        }
        Some(match name.strip_prefix("no-") {
            Some(name) => format!("{kind}{name}"),
            None => format!("{kind}no-{name}"),
        })
    }

    #[test]
    fn each_row_is_accepted_and_changes_nothing() {
        let nothing = effect("-O2");
        for &(name, _) in INERT {
            assert_eq!(effect(name.trim_end_matches('*')), nothing, "{name}");
        }
    }

    #[test]
    fn the_reason_decides_about_the_opposite_flag() {
        let nothing = effect("-O2");
        for &(name, reason) in INERT {
            let Some(flag) = opposite(name.trim_end_matches('*')) else {
                continue;
            };
            let is_ignored = effect(&flag) == nothing;
            assert_eq!(is_ignored, reason != AlreadySo, "{flag}");
        }
    }

    #[test]
    fn flags_that_change_meaning_or_protection_are_never_ignored() {
        let flags = "-fwrapv -ftrapv -frounding-math -fsignaling-nans -fsingle-precision-constant -fshort-wchar \
            -fpack-struct -funsigned-bitfields -fpcc-struct-return -fnon-call-exceptions -fno-toplevel-reorder \
            -fno-unit-at-a-time -fno-zero-initialized-in-bss -fstack-reuse=none -fno-jump-tables -fno-plt -falign-functions=64 \
            -fstack-check -fsplit-stack -ftrivial-auto-var-init=zero -fzero-call-used-regs=all -fharden-compares \
            -fsanitize=thread -fprofile-arcs -fpatchable-function-entry=2 -ffixed-rbx -fleading-underscore \
            -fsso-struct=big-endian -mindirect-branch=thunk -mfunction-return=thunk -mharden-sls=all -mno-sse \
            -mstackrealign -mlong-double-64 -mfpmath=387 -mabi=ms -march=haswell -Wa,-mlfence-after-load=yes -I-";
        let nothing = effect("-O2");
        for flag in flags.split(' ') {
            assert_ne!(effect(flag), nothing, "{flag}");
        }
    }
}
