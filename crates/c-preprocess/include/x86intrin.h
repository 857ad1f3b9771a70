/* Another name for all the intrinsics. */
#include <immintrin.h>
