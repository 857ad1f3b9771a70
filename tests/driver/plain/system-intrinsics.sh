# Each intrinsic that the headers write as an asm statement gives its instruction.

# gives INSTRUCTION EXPRESSION
gives() {
    echo "#include <x86intrin.h>
        __m256d wide; __m128 narrow; void f(char *p, long n) { $2; }" >case.c
    $CC -O2 -mfma4 -c case.c && says "\b$1\b" objdump -d case.o
}

gives rdpid '_rdpid_u32()'
gives rdpkru '_wrpkru(_rdpkru_u32())'
gives umonitor '_umonitor(p)'
gives umwait '*p = _umwait(1, n)'
gives tpause '*p = _tpause(0, n)'
gives mwaitx '_mm_monitorx(p, 0, 0), _mm_mwaitx(2, 0, n)'
gives movdiri '_directstoreu_u64(p, n), _directstoreu_u32(p, n)'
gives movdir64b '_movdir64b(p, p + 64)'
gives cldemote '_cldemote(p), _mm_clzero(p)'
gives serialize '_serialize(), _wbnoinvd(), _xsusldtrk(), _xresldtrk()'
gives wrgsbase '_writegsbase_u64(_readfsbase_u64()), _writefsbase_u32(_readgsbase_u32())'
gives vfnmaddpd 'wide = _mm256_nmacc_pd(wide, wide, wide)'
gives vfmsubss 'narrow = _mm_msub_ss(narrow, narrow, narrow)'
says '__FMA4__' $CC -march=bdver1 -dM -E hello.c
