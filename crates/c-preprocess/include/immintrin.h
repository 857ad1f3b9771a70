/* All the intrinsics. */
#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <x86gprintrin.h>
#include <smmintrin.h>
#include <wmmintrin.h>

typedef float __m256 __attribute__((__vector_size__(32), __may_alias__));
typedef float __m256_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef double __m256d __attribute__((__vector_size__(32), __may_alias__));
typedef double __m256d_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef long long __m256i __attribute__((__vector_size__(32), __may_alias__));
typedef long long __m256i_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef float __v8sf __attribute__((__vector_size__(32)));
typedef double __v4df __attribute__((__vector_size__(32)));
typedef long long __v4di __attribute__((__vector_size__(32)));
typedef unsigned long long __v4du __attribute__((__vector_size__(32)));
typedef int __v8si __attribute__((__vector_size__(32)));
typedef unsigned __v8su __attribute__((__vector_size__(32)));
typedef short __v16hi __attribute__((__vector_size__(32)));
typedef unsigned short __v16hu __attribute__((__vector_size__(32)));
typedef char __v32qi __attribute__((__vector_size__(32)));
typedef signed char __v32qs __attribute__((__vector_size__(32)));
typedef unsigned char __v32qu __attribute__((__vector_size__(32)));

typedef float __m512 __attribute__((__vector_size__(64), __may_alias__));
typedef float __m512_u __attribute__((__vector_size__(64), __may_alias__, __aligned__(1)));
typedef double __m512d __attribute__((__vector_size__(64), __may_alias__));
typedef double __m512d_u __attribute__((__vector_size__(64), __may_alias__, __aligned__(1)));
typedef long long __m512i __attribute__((__vector_size__(64), __may_alias__));
typedef long long __m512i_u __attribute__((__vector_size__(64), __may_alias__, __aligned__(1)));
typedef float __v16sf __attribute__((__vector_size__(64)));
typedef double __v8df __attribute__((__vector_size__(64)));
typedef long long __v8di __attribute__((__vector_size__(64)));
typedef unsigned long long __v8du __attribute__((__vector_size__(64)));
typedef int __v16si __attribute__((__vector_size__(64)));
typedef unsigned __v16su __attribute__((__vector_size__(64)));
typedef short __v32hi __attribute__((__vector_size__(64)));
typedef unsigned short __v32hu __attribute__((__vector_size__(64)));
typedef char __v64qi __attribute__((__vector_size__(64)));
typedef signed char __v64qs __attribute__((__vector_size__(64)));
typedef unsigned char __v64qu __attribute__((__vector_size__(64)));

typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned int __mmask32;
typedef unsigned long long __mmask64;

#define _CMP_EQ_OQ 0
#define _CMP_LT_OS 1
#define _CMP_LE_OS 2
#define _CMP_UNORD_Q 3
#define _CMP_NEQ_UQ 4
#define _CMP_NLT_US 5
#define _CMP_NLE_US 6
#define _CMP_ORD_Q 7
#define _CMP_EQ_UQ 8
#define _CMP_NGE_US 9
#define _CMP_NGT_US 10
#define _CMP_FALSE_OQ 11
#define _CMP_NEQ_OQ 12
#define _CMP_GE_OS 13
#define _CMP_GT_OS 14
#define _CMP_TRUE_UQ 15
#define _CMP_EQ_OS 16
#define _CMP_LT_OQ 17
#define _CMP_LE_OQ 18
#define _CMP_UNORD_S 19
#define _CMP_NEQ_US 20
#define _CMP_NLT_UQ 21
#define _CMP_NLE_UQ 22
#define _CMP_ORD_S 23
#define _CMP_EQ_US 24
#define _CMP_NGE_UQ 25
#define _CMP_NGT_UQ 26
#define _CMP_FALSE_OS 27
#define _CMP_NEQ_OS 28
#define _CMP_GE_OQ 29
#define _CMP_GT_OQ 30
#define _CMP_TRUE_US 31

#define _MM_CMPINT_EQ 0
#define _MM_CMPINT_LT 1
#define _MM_CMPINT_LE 2
#define _MM_CMPINT_UNUSED 3
#define _MM_CMPINT_NE 4
#define _MM_CMPINT_NLT 5
#define _MM_CMPINT_GE 5
#define _MM_CMPINT_NLE 6
#define _MM_CMPINT_GT 6

typedef enum { _MM_MANT_NORM_1_2, _MM_MANT_NORM_p5_2, _MM_MANT_NORM_p5_1, _MM_MANT_NORM_p75_1p5 } _MM_MANTISSA_NORM_ENUM;
typedef enum { _MM_MANT_SIGN_src, _MM_MANT_SIGN_zero, _MM_MANT_SIGN_nan } _MM_MANTISSA_SIGN_ENUM;
typedef enum {
    _MM_PERM_AAAA, _MM_PERM_AAAB, _MM_PERM_AAAC, _MM_PERM_AAAD, _MM_PERM_AABA, _MM_PERM_AABB, _MM_PERM_AABC, _MM_PERM_AABD,
    _MM_PERM_AACA, _MM_PERM_AACB, _MM_PERM_AACC, _MM_PERM_AACD, _MM_PERM_AADA, _MM_PERM_AADB, _MM_PERM_AADC, _MM_PERM_AADD,
    _MM_PERM_ABAA, _MM_PERM_ABAB, _MM_PERM_ABAC, _MM_PERM_ABAD, _MM_PERM_ABBA, _MM_PERM_ABBB, _MM_PERM_ABBC, _MM_PERM_ABBD,
    _MM_PERM_ABCA, _MM_PERM_ABCB, _MM_PERM_ABCC, _MM_PERM_ABCD, _MM_PERM_ABDA, _MM_PERM_ABDB, _MM_PERM_ABDC, _MM_PERM_ABDD,
    _MM_PERM_ACAA, _MM_PERM_ACAB, _MM_PERM_ACAC, _MM_PERM_ACAD, _MM_PERM_ACBA, _MM_PERM_ACBB, _MM_PERM_ACBC, _MM_PERM_ACBD,
    _MM_PERM_ACCA, _MM_PERM_ACCB, _MM_PERM_ACCC, _MM_PERM_ACCD, _MM_PERM_ACDA, _MM_PERM_ACDB, _MM_PERM_ACDC, _MM_PERM_ACDD,
    _MM_PERM_ADAA, _MM_PERM_ADAB, _MM_PERM_ADAC, _MM_PERM_ADAD, _MM_PERM_ADBA, _MM_PERM_ADBB, _MM_PERM_ADBC, _MM_PERM_ADBD,
    _MM_PERM_ADCA, _MM_PERM_ADCB, _MM_PERM_ADCC, _MM_PERM_ADCD, _MM_PERM_ADDA, _MM_PERM_ADDB, _MM_PERM_ADDC, _MM_PERM_ADDD,
    _MM_PERM_BAAA, _MM_PERM_BAAB, _MM_PERM_BAAC, _MM_PERM_BAAD, _MM_PERM_BABA, _MM_PERM_BABB, _MM_PERM_BABC, _MM_PERM_BABD,
    _MM_PERM_BACA, _MM_PERM_BACB, _MM_PERM_BACC, _MM_PERM_BACD, _MM_PERM_BADA, _MM_PERM_BADB, _MM_PERM_BADC, _MM_PERM_BADD,
    _MM_PERM_BBAA, _MM_PERM_BBAB, _MM_PERM_BBAC, _MM_PERM_BBAD, _MM_PERM_BBBA, _MM_PERM_BBBB, _MM_PERM_BBBC, _MM_PERM_BBBD,
    _MM_PERM_BBCA, _MM_PERM_BBCB, _MM_PERM_BBCC, _MM_PERM_BBCD, _MM_PERM_BBDA, _MM_PERM_BBDB, _MM_PERM_BBDC, _MM_PERM_BBDD,
    _MM_PERM_BCAA, _MM_PERM_BCAB, _MM_PERM_BCAC, _MM_PERM_BCAD, _MM_PERM_BCBA, _MM_PERM_BCBB, _MM_PERM_BCBC, _MM_PERM_BCBD,
    _MM_PERM_BCCA, _MM_PERM_BCCB, _MM_PERM_BCCC, _MM_PERM_BCCD, _MM_PERM_BCDA, _MM_PERM_BCDB, _MM_PERM_BCDC, _MM_PERM_BCDD,
    _MM_PERM_BDAA, _MM_PERM_BDAB, _MM_PERM_BDAC, _MM_PERM_BDAD, _MM_PERM_BDBA, _MM_PERM_BDBB, _MM_PERM_BDBC, _MM_PERM_BDBD,
    _MM_PERM_BDCA, _MM_PERM_BDCB, _MM_PERM_BDCC, _MM_PERM_BDCD, _MM_PERM_BDDA, _MM_PERM_BDDB, _MM_PERM_BDDC, _MM_PERM_BDDD,
    _MM_PERM_CAAA, _MM_PERM_CAAB, _MM_PERM_CAAC, _MM_PERM_CAAD, _MM_PERM_CABA, _MM_PERM_CABB, _MM_PERM_CABC, _MM_PERM_CABD,
    _MM_PERM_CACA, _MM_PERM_CACB, _MM_PERM_CACC, _MM_PERM_CACD, _MM_PERM_CADA, _MM_PERM_CADB, _MM_PERM_CADC, _MM_PERM_CADD,
    _MM_PERM_CBAA, _MM_PERM_CBAB, _MM_PERM_CBAC, _MM_PERM_CBAD, _MM_PERM_CBBA, _MM_PERM_CBBB, _MM_PERM_CBBC, _MM_PERM_CBBD,
    _MM_PERM_CBCA, _MM_PERM_CBCB, _MM_PERM_CBCC, _MM_PERM_CBCD, _MM_PERM_CBDA, _MM_PERM_CBDB, _MM_PERM_CBDC, _MM_PERM_CBDD,
    _MM_PERM_CCAA, _MM_PERM_CCAB, _MM_PERM_CCAC, _MM_PERM_CCAD, _MM_PERM_CCBA, _MM_PERM_CCBB, _MM_PERM_CCBC, _MM_PERM_CCBD,
    _MM_PERM_CCCA, _MM_PERM_CCCB, _MM_PERM_CCCC, _MM_PERM_CCCD, _MM_PERM_CCDA, _MM_PERM_CCDB, _MM_PERM_CCDC, _MM_PERM_CCDD,
    _MM_PERM_CDAA, _MM_PERM_CDAB, _MM_PERM_CDAC, _MM_PERM_CDAD, _MM_PERM_CDBA, _MM_PERM_CDBB, _MM_PERM_CDBC, _MM_PERM_CDBD,
    _MM_PERM_CDCA, _MM_PERM_CDCB, _MM_PERM_CDCC, _MM_PERM_CDCD, _MM_PERM_CDDA, _MM_PERM_CDDB, _MM_PERM_CDDC, _MM_PERM_CDDD,
    _MM_PERM_DAAA, _MM_PERM_DAAB, _MM_PERM_DAAC, _MM_PERM_DAAD, _MM_PERM_DABA, _MM_PERM_DABB, _MM_PERM_DABC, _MM_PERM_DABD,
    _MM_PERM_DACA, _MM_PERM_DACB, _MM_PERM_DACC, _MM_PERM_DACD, _MM_PERM_DADA, _MM_PERM_DADB, _MM_PERM_DADC, _MM_PERM_DADD,
    _MM_PERM_DBAA, _MM_PERM_DBAB, _MM_PERM_DBAC, _MM_PERM_DBAD, _MM_PERM_DBBA, _MM_PERM_DBBB, _MM_PERM_DBBC, _MM_PERM_DBBD,
    _MM_PERM_DBCA, _MM_PERM_DBCB, _MM_PERM_DBCC, _MM_PERM_DBCD, _MM_PERM_DBDA, _MM_PERM_DBDB, _MM_PERM_DBDC, _MM_PERM_DBDD,
    _MM_PERM_DCAA, _MM_PERM_DCAB, _MM_PERM_DCAC, _MM_PERM_DCAD, _MM_PERM_DCBA, _MM_PERM_DCBB, _MM_PERM_DCBC, _MM_PERM_DCBD,
    _MM_PERM_DCCA, _MM_PERM_DCCB, _MM_PERM_DCCC, _MM_PERM_DCCD, _MM_PERM_DCDA, _MM_PERM_DCDB, _MM_PERM_DCDC, _MM_PERM_DCDD,
    _MM_PERM_DDAA, _MM_PERM_DDAB, _MM_PERM_DDAC, _MM_PERM_DDAD, _MM_PERM_DDBA, _MM_PERM_DDBB, _MM_PERM_DDBC, _MM_PERM_DDBD,
    _MM_PERM_DDCA, _MM_PERM_DDCB, _MM_PERM_DDCC, _MM_PERM_DDCD, _MM_PERM_DDDA, _MM_PERM_DDDB, _MM_PERM_DDDC, _MM_PERM_DDDD
} _MM_PERM_ENUM;

#define _mm256_zeroall() __extension__({ \
        __asm__ __volatile__("vzeroall" : : : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
                             "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
    })

#endif
