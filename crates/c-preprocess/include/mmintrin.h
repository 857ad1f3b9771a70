/* The MMX intrinsics. They work in the low halves of the SSE registers, so the x87's state is never disturbed. */
#ifndef _MMINTRIN_H_INCLUDED
#define _MMINTRIN_H_INCLUDED

#define __QUAD_INTRINSIC extern __inline __attribute__((__gnu_inline__, __always_inline__))

/* An instruction that combines its second operand into its first. */
#define __QUAD_COMBINE(Type, Other, name, instruction) \
    __QUAD_INTRINSIC Type name(Type __a, Other __b) { __asm__(instruction " %1, %0" : "+x"(__a) : "x"(__b)); return __a; }

/* An instruction with one operand. `to` and `from` are the constraints of the result and the operand. */
#define __QUAD_MAP(Result, to, name, Type, from, instruction) \
    __QUAD_INTRINSIC Result name(Type __a) { Result __r; __asm__(instruction " %1, %0" : "=" to(__r) : from(__a)); return __r; }

/* A shift whose count is in a register, and its twin whose count is an int. */
#define __QUAD_SHIFT(Type, name, twin, instruction) \
    __QUAD_COMBINE(Type, Type, name, instruction) \
    __QUAD_INTRINSIC Type twin(Type __a, int __count) { \
        if (__builtin_constant_p(__count) && (unsigned)__count < 256) __asm__(instruction " %1, %0" : "+x"(__a) : "i"(__count)); \
        else __asm__(instruction " %1, %0" : "+x"(__a) : "x"((unsigned long long)(unsigned)__count)); \
        return __a; \
    }

typedef int __m64 __attribute__((__vector_size__(8), __may_alias__));
typedef int __v2si __attribute__((__vector_size__(8)));
typedef short __v4hi __attribute__((__vector_size__(8)));
typedef char __v8qi __attribute__((__vector_size__(8)));

#define __QUAD_MMX(name, instruction) __QUAD_COMBINE(__m64, __m64, _mm_##name, instruction)
__QUAD_MMX(add_pi8, "paddb") __QUAD_MMX(add_pi16, "paddw") __QUAD_MMX(add_pi32, "paddd") __QUAD_MMX(add_si64, "paddq")
__QUAD_MMX(sub_pi8, "psubb") __QUAD_MMX(sub_pi16, "psubw") __QUAD_MMX(sub_pi32, "psubd") __QUAD_MMX(sub_si64, "psubq")
__QUAD_MMX(adds_pi8, "paddsb") __QUAD_MMX(adds_pi16, "paddsw") __QUAD_MMX(adds_pu8, "paddusb") __QUAD_MMX(adds_pu16, "paddusw")
__QUAD_MMX(subs_pi8, "psubsb") __QUAD_MMX(subs_pi16, "psubsw") __QUAD_MMX(subs_pu8, "psubusb") __QUAD_MMX(subs_pu16, "psubusw")
__QUAD_MMX(madd_pi16, "pmaddwd") __QUAD_MMX(mulhi_pi16, "pmulhw") __QUAD_MMX(mullo_pi16, "pmullw")
__QUAD_MMX(and_si64, "pand") __QUAD_MMX(andnot_si64, "pandn") __QUAD_MMX(or_si64, "por") __QUAD_MMX(xor_si64, "pxor")
__QUAD_MMX(cmpeq_pi8, "pcmpeqb") __QUAD_MMX(cmpeq_pi16, "pcmpeqw") __QUAD_MMX(cmpeq_pi32, "pcmpeqd")
__QUAD_MMX(cmpgt_pi8, "pcmpgtb") __QUAD_MMX(cmpgt_pi16, "pcmpgtw") __QUAD_MMX(cmpgt_pi32, "pcmpgtd")
__QUAD_MMX(unpacklo_pi8, "punpcklbw") __QUAD_MMX(unpacklo_pi16, "punpcklwd") __QUAD_MMX(unpacklo_pi32, "punpckldq")

/* These would look at the high halves, so the bytes are moved to where they are wanted. */
#define __QUAD_UNPACK_HIGH(name, instruction) \
    __QUAD_INTRINSIC __m64 name(__m64 __a, __m64 __b) { __asm__(instruction " %1, %0; psrldq $8, %0" : "+x"(__a) : "x"(__b)); return __a; }
#define __QUAD_PACK(name, instruction) \
    __QUAD_INTRINSIC __m64 name(__m64 __a, __m64 __b) { __asm__("punpcklqdq %1, %0; " instruction " %0, %0" : "+x"(__a) : "x"(__b)); return __a; }
__QUAD_UNPACK_HIGH(_mm_unpackhi_pi8, "punpcklbw")
__QUAD_UNPACK_HIGH(_mm_unpackhi_pi16, "punpcklwd")
__QUAD_UNPACK_HIGH(_mm_unpackhi_pi32, "punpckldq")
__QUAD_PACK(_mm_packs_pi16, "packsswb") __QUAD_PACK(_mm_packs_pi32, "packssdw") __QUAD_PACK(_mm_packs_pu16, "packuswb")

__QUAD_SHIFT(__m64, _mm_sll_pi16, _mm_slli_pi16, "psllw") __QUAD_SHIFT(__m64, _mm_srl_pi16, _mm_srli_pi16, "psrlw")
__QUAD_SHIFT(__m64, _mm_sll_pi32, _mm_slli_pi32, "pslld") __QUAD_SHIFT(__m64, _mm_srl_pi32, _mm_srli_pi32, "psrld")
__QUAD_SHIFT(__m64, _mm_sll_si64, _mm_slli_si64, "psllq") __QUAD_SHIFT(__m64, _mm_srl_si64, _mm_srli_si64, "psrlq")
__QUAD_SHIFT(__m64, _mm_sra_pi16, _mm_srai_pi16, "psraw") __QUAD_SHIFT(__m64, _mm_sra_pi32, _mm_srai_pi32, "psrad")

__QUAD_INTRINSIC void _mm_empty(void) {}
__QUAD_INTRINSIC __m64 _mm_cvtsi64_m64(long long __a) { return (__m64)__a; }
__QUAD_INTRINSIC __m64 _mm_cvtsi32_si64(int __a) { return (__m64)(long long)(unsigned)__a; }
__QUAD_INTRINSIC long long _mm_cvtm64_si64(__m64 __a) { return (long long)__a; }
__QUAD_INTRINSIC int _mm_cvtsi64_si32(__m64 __a) { return __a[0]; }
__QUAD_INTRINSIC __m64 _mm_setzero_si64(void) { return (__m64)0LL; }
__QUAD_INTRINSIC __m64 _mm_setr_pi32(int __a, int __b) { return (__m64){__a, __b}; }
__QUAD_INTRINSIC __m64 _mm_setr_pi16(short __a, short __b, short __c, short __d) { return (__m64)(__v4hi){__a, __b, __c, __d}; }
__QUAD_INTRINSIC __m64 _mm_setr_pi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h) {
    return (__m64)(__v8qi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__QUAD_INTRINSIC __m64 _mm_set_pi32(int __b, int __a) { return _mm_setr_pi32(__a, __b); }
__QUAD_INTRINSIC __m64 _mm_set_pi16(short __d, short __c, short __b, short __a) { return _mm_setr_pi16(__a, __b, __c, __d); }
__QUAD_INTRINSIC __m64 _mm_set_pi8(char __h, char __g, char __f, char __e, char __d, char __c, char __b, char __a) {
    return _mm_setr_pi8(__a, __b, __c, __d, __e, __f, __g, __h);
}
__QUAD_INTRINSIC __m64 _mm_set1_pi32(int __a) { return _mm_setr_pi32(__a, __a); }
__QUAD_INTRINSIC __m64 _mm_set1_pi16(short __a) { return (__m64)(0x0001000100010001ULL * (unsigned short)__a); }
__QUAD_INTRINSIC __m64 _mm_set1_pi8(char __a) { return (__m64)(0x0101010101010101ULL * (unsigned char)__a); }

#endif
