/* The intrinsics that count bits. */
#ifndef _POPCNTINTRIN_H_INCLUDED
#define _POPCNTINTRIN_H_INCLUDED

#include <mmintrin.h>

#endif
