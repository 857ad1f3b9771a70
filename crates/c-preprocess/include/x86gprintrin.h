/* The intrinsics for general registers. */
#ifndef _X86GPRINTRIN_H_INCLUDED
#define _X86GPRINTRIN_H_INCLUDED

#include <mmintrin.h>

__QUAD_INTRINSIC unsigned long long __rdtsc(void) {
    unsigned __low, __high;
    __asm__ __volatile__("rdtsc" : "=a"(__low), "=d"(__high));
    return (unsigned long long)__high << 32 | __low;
}
__QUAD_INTRINSIC unsigned long long __rdtscp(unsigned *__processor) {
    unsigned __low, __high;
    __asm__ __volatile__("rdtscp" : "=a"(__low), "=d"(__high), "=c"(*__processor));
    return (unsigned long long)__high << 32 | __low;
}
#define _rdtsc __rdtsc

#define __QUAD_ROTATIONS(Word, left, right) \
    __QUAD_INTRINSIC Word left(Word __a, int __count) { return __a << (__count & (sizeof __a * 8 - 1)) | __a >> (-(unsigned)__count & (sizeof __a * 8 - 1)); } \
    __QUAD_INTRINSIC Word right(Word __a, int __count) { return left(__a, -(unsigned)__count); }
__QUAD_ROTATIONS(unsigned short, _rotwl, _rotwr) __QUAD_ROTATIONS(unsigned, _rotl, _rotr) __QUAD_ROTATIONS(unsigned long, _lrotl, _lrotr)

__QUAD_INTRINSIC int _bit_scan_forward(int __a) { return __builtin_ctz(__a); }
__QUAD_INTRINSIC int _bit_scan_reverse(int __a) { return 31 ^ __builtin_clz(__a); }
__QUAD_INTRINSIC int _bswap(int __a) { return __builtin_bswap32(__a); }
__QUAD_INTRINSIC long long _bswap64(long long __a) { return __builtin_bswap64(__a); }
__QUAD_INTRINSIC int _popcnt32(unsigned __a) { return __builtin_popcount(__a); }
__QUAD_INTRINSIC long long _popcnt64(unsigned long long __a) { return __builtin_popcountll(__a); }

#define __QUAD_CARRYING(Word, name, builtin) \
    __QUAD_INTRINSIC unsigned char name(unsigned char __carry, Word __a, Word __b, Word *__r) { \
        _Bool __first = builtin(__a, __b, &__a); \
        return __first | builtin(__a, (Word)(__carry != 0), __r); \
    }
__QUAD_CARRYING(unsigned, _addcarry_u32, __builtin_add_overflow) __QUAD_CARRYING(unsigned long long, _addcarry_u64, __builtin_add_overflow)
__QUAD_CARRYING(unsigned, _subborrow_u32, __builtin_sub_overflow) __QUAD_CARRYING(unsigned long long, _subborrow_u64, __builtin_sub_overflow)
#define _addcarryx_u32 _addcarry_u32
#define _addcarryx_u64 _addcarry_u64

__QUAD_INTRINSIC unsigned long long _mulx_u64(unsigned long long __a, unsigned long long __b, unsigned long long *__high) {
    __uint128_t __product = (__uint128_t)__a * __b;
    *__high = __product >> 64;
    return __product;
}
__QUAD_INTRINSIC long long _xgetbv(unsigned __which) {
    unsigned __low, __high;
    __asm__ __volatile__("xgetbv" : "=a"(__low), "=d"(__high) : "c"(__which));
    return (unsigned long long)__high << 32 | __low;
}

#define _mm_clflushopt(line) __extension__({ __asm__ __volatile__("clflushopt (%0)" : : "r"(line) : "memory"); })
#define _mm_clwb(line) __extension__({ __asm__ __volatile__("clwb (%0)" : : "r"(line) : "memory"); })

#define __QUAD_STATE(instruction, area, parts) __extension__({ \
        unsigned long long __quad_parts = (parts); \
        __asm__ __volatile__(instruction " (%0)" : : "r"((void *)(area)), "a"((unsigned)__quad_parts), "d"((unsigned)(__quad_parts >> 32)) : "memory"); \
    })
#define _xsave(area, parts) __QUAD_STATE("xsave", area, parts)
#define _xsave64(area, parts) __QUAD_STATE("xsave64", area, parts)
#define _xsavec(area, parts) __QUAD_STATE("xsavec", area, parts)
#define _xsavec64(area, parts) __QUAD_STATE("xsavec64", area, parts)
#define _xsaveopt(area, parts) __QUAD_STATE("xsaveopt", area, parts)
#define _xsaveopt64(area, parts) __QUAD_STATE("xsaveopt64", area, parts)
#define _xrstor(area, parts) __QUAD_STATE("xrstor", area, parts)
#define _xrstor64(area, parts) __QUAD_STATE("xrstor64", area, parts)

/* Where there is no shadow stack, `rdssp` does nothing, and the result is zero. */
#define _get_ssp() __extension__({ \
        unsigned long long __quad_pointer = 0; \
        __asm__ __volatile__("rdsspq %0" : "+r"(__quad_pointer)); \
        __quad_pointer; \
    })
#define _inc_ssp(count) __extension__({ __asm__ __volatile__("incsspq %0" : : "r"((unsigned long long)(unsigned)(count))); })

#define _XBEGIN_STARTED (~0u)
#define _XABORT_EXPLICIT 1
#define _XABORT_RETRY 2
#define _XABORT_CONFLICT 4
#define _XABORT_CAPACITY 8
#define _XABORT_DEBUG 16
#define _XABORT_NESTED 32
#define _XABORT_CODE(status) ((status) >> 24 & 255)
/* A transaction that fails comes back here, with every other register as it was. */
#define _xbegin() __extension__({ \
        unsigned __quad_status = _XBEGIN_STARTED; \
        __asm__ __volatile__("xbegin .+6" : "+a"(__quad_status) : : "memory"); \
        __quad_status; \
    })
#define _xend() __extension__({ __asm__ __volatile__("xend" : : : "memory"); })
#define _xabort(code) __extension__({ __asm__ __volatile__("xabort %0" : : "N"(code) : "memory"); })
#define _xtest() __extension__({ \
        int __quad_is_inside; \
        __asm__ __volatile__("xtest" : "=@ccnz"(__quad_is_inside) : : "memory"); \
        __quad_is_inside; \
    })

/* Instructions for systems code. Those that give a number leave it in `__quad_value`. */
#define __QUAD_DO(...) __extension__({ __asm__ __volatile__(__VA_ARGS__ : "memory"); })
#define __QUAD_GET(Word, ...) __extension__({ Word __quad_value; __asm__ __volatile__(__VA_ARGS__); __quad_value; })
#define __QUAD_WAIT(instruction, state, deadline) __extension__({ \
        unsigned long long __quad_deadline = (deadline); \
        __QUAD_GET(unsigned char, instruction " %1" : "=@ccc"(__quad_value) \
                   : "r"((unsigned)(state)), "a"((unsigned)__quad_deadline), "d"((unsigned)(__quad_deadline >> 32)) : "memory"); \
    })
#define _rdpid_u32() __QUAD_GET(unsigned, "rdpid %q0" : "=r"(__quad_value))
#define _rdpkru_u32() __QUAD_GET(unsigned, "rdpkru" : "=a"(__quad_value) : "c"(0) : "rdx")
#define _wrpkru(rights) __QUAD_DO("wrpkru" : : "a"((unsigned)(rights)), "c"(0), "d"(0))
#define _umonitor(address) __QUAD_DO("umonitor %0" : : "r"((void *)(address)))
#define _umwait(state, deadline) __QUAD_WAIT("umwait", state, deadline)
#define _tpause(state, deadline) __QUAD_WAIT("tpause", state, deadline)
#define _mm_monitorx(address, extensions, hints) \
    __QUAD_DO("monitorx" : : "a"((const void *)(address)), "c"((unsigned)(extensions)), "d"((unsigned)(hints)))
#define _mm_mwaitx(extensions, hints, clocks) \
    __QUAD_DO("mwaitx" : : "c"((unsigned)(extensions)), "a"((unsigned)(hints)), "b"((unsigned)(clocks)))
#define _directstoreu_u32(to, value) __QUAD_DO("movdiri %1, (%0)" : : "r"((void *)(to)), "r"((unsigned)(value)))
#define _directstoreu_u64(to, value) __QUAD_DO("movdiri %1, (%0)" : : "r"((void *)(to)), "r"((unsigned long long)(value)))
#define _movdir64b(to, from) __QUAD_DO("movdir64b (%1), %0" : : "r"((void *)(to)), "r"((const void *)(from)))
#define _cldemote(line) __QUAD_DO("cldemote (%0)" : : "r"((const void *)(line)))
#define _mm_clzero(line) __QUAD_DO("clzero" : : "a"((void *)(line)))
#define _fxsave(area) __QUAD_DO("fxsave (%0)" : : "r"((void *)(area)))
#define _fxsave64(area) __QUAD_DO("fxsave64 (%0)" : : "r"((void *)(area)))
#define _fxrstor(area) __QUAD_DO("fxrstor (%0)" : : "r"((void *)(area)))
#define _fxrstor64(area) __QUAD_DO("fxrstor64 (%0)" : : "r"((void *)(area)))
#define _serialize() __QUAD_DO("serialize" : :)
#define _wbnoinvd() __QUAD_DO("wbnoinvd" : :)
#define _xsusldtrk() __QUAD_DO("xsusldtrk" : :)
#define _xresldtrk() __QUAD_DO("xresldtrk" : :)
#define _readfsbase_u32() __QUAD_GET(unsigned, "rdfsbase %0" : "=r"(__quad_value))
#define _readgsbase_u32() __QUAD_GET(unsigned, "rdgsbase %0" : "=r"(__quad_value))
#define _readfsbase_u64() __QUAD_GET(unsigned long long, "rdfsbase %0" : "=r"(__quad_value))
#define _readgsbase_u64() __QUAD_GET(unsigned long long, "rdgsbase %0" : "=r"(__quad_value))
#define _writefsbase_u32(base) __QUAD_DO("wrfsbase %0" : : "r"((unsigned)(base)))
#define _writegsbase_u32(base) __QUAD_DO("wrgsbase %0" : : "r"((unsigned)(base)))
#define _writefsbase_u64(base) __QUAD_DO("wrfsbase %0" : : "r"((unsigned long long)(base)))
#define _writegsbase_u64(base) __QUAD_DO("wrgsbase %0" : : "r"((unsigned long long)(base)))

#define __QUAD_RANDOM(Word, instruction, to) __extension__({ \
        int __quad_is_ready; \
        __asm__ __volatile__(instruction " %0" : "=r"(*(Word *)(to)), "=@ccc"(__quad_is_ready)); \
        __quad_is_ready; \
    })
#define _rdrand16_step(to) __QUAD_RANDOM(unsigned short, "rdrand", to)
#define _rdrand32_step(to) __QUAD_RANDOM(unsigned, "rdrand", to)
#define _rdrand64_step(to) __QUAD_RANDOM(unsigned long long, "rdrand", to)
#define _rdseed16_step(to) __QUAD_RANDOM(unsigned short, "rdseed", to)
#define _rdseed32_step(to) __QUAD_RANDOM(unsigned, "rdseed", to)
#define _rdseed64_step(to) __QUAD_RANDOM(unsigned long long, "rdseed", to)

#endif
