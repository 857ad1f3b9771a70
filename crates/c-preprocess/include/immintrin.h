/* All the intrinsics that Quad has: those that every x86-64 processor can run. */
#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <emmintrin.h>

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

#endif
