//! The names of gcc 12's warnings that Quad does not give. A build that probes for one gets gcc's answer.

pub(super) const FOR_C: &str = "\
    NSObject-attribute abi aggregate-return aligned-new alloc-zero alloca analyzer-double-fclose \
    analyzer-double-free analyzer-exposure-through-output-file analyzer-file-leak analyzer-free-of-non-heap \
    analyzer-malloc-leak analyzer-mismatching-deallocation analyzer-null-argument analyzer-null-dereference \
    analyzer-possible-null-argument analyzer-possible-null-dereference analyzer-shift-count-negative \
    analyzer-shift-count-overflow analyzer-stale-setjmp-buffer analyzer-tainted-allocation-size \
    analyzer-tainted-array-index analyzer-tainted-divisor analyzer-tainted-offset analyzer-tainted-size \
    analyzer-too-complex analyzer-unsafe-call-within-signal-handler analyzer-use-after-free \
    analyzer-use-of-pointer-in-stale-stack-frame analyzer-use-of-uninitialized-value analyzer-write-to-const \
    analyzer-write-to-string-literal argument-mismatch arith-conversion bad-function-cast c++-compat \
    c++0x-compat c++1z-compat c++2a-compat c11-c2x-compat c90-c99-compat c99-c11-compat cannot-profile \
    catch-value chkp clobbered coverage-invalid-line-number coverage-mismatch disabled-optimization \
    duplicated-branches duplicated-cond fatal-errors format-diag format-signedness hsa ignored-attributes import \
    init-self inline invalid-pch jump-misses-init logical-op long-long lto-type-mismatch \
    missing-format-attribute missing-include-dirs missing-noreturn missing-profile mudflap narrowing \
    null-dereference odr openacc-parallelism openmp-simd overlength-strings packed packed-bitfield-compat padded \
    placement-new shadow-compatible-local stack-protector stack-usage strict-overflow suggest-attribute \
    suggest-final-methods suggest-final-types sync-nand system-headers traditional traditional-conversion \
    trivial-auto-var-init tsan unreachable-code unsafe-loop-optimizations unsuffixed-float-constants \
    unused-macros vector-operation-performance";

pub(super) const FOR_OTHER_LANGUAGES: &str = "\
    abi-tag aliasing align-commons ampersand array-temporaries assign-intercept c++11-compat c++11-extensions \
    c++14-compat c++14-extensions c++17-compat c++17-extensions c++20-compat c++20-extensions c++23-extensions \
    c-binding-type cast-result character-truncation class-conversion class-memaccess comma-subscript \
    compare-reals conditionally-supported conversion-extra conversion-null ctad-maybe-unsupported \
    ctor-dtor-privacy delete-incomplete delete-non-virtual-dtor deprecated-copy deprecated-copy-dtor \
    deprecated-enum-enum-conversion deprecated-enum-float-conversion do-subscript effc++ exceptions extra-semi \
    frontend-loop-interchange function-elimination implicit-interface implicit-procedure inaccessible-base \
    inherited-variadic-ctor init-list-lifetime integer-division interference-size intrinsic-shadow \
    intrinsics-std invalid-imported-macros invalid-offsetof line-truncation literal-suffix mismatched-new-delete \
    mismatched-tags missing-requires missing-template-keyword multiple-inheritance namespaces noexcept \
    noexcept-type non-template-friend non-virtual-dtor objc-root-class old-style-cast overloaded-virtual \
    overwrite-recursive pedantic-cast pedantic-param-names pessimizing-move pmf-conversions \
    property-assign-default protocol range-loop-construct real-q-constant realloc-lhs realloc-lhs-all \
    redundant-move redundant-tags register reorder selector shadow-ivar sign-promo sized-deallocation \
    speculative strict-null-sentinel strict-selector-match students subobject-linkage suggest-override \
    surprising synth tabs target-lifetime templates terminate undeclared-selector undefined-do-loop underflow \
    unused-dummy-argument use-without-only useless-cast verbose-unbounded vexing-parse virtual-inheritance \
    virtual-move-assign volatile zero-as-null-pointer-constant zerotrip";
