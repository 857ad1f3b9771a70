// flags: -masm=intel
int local(_Atomic int __seg_gs *counter, int __seg_gs *plain) {
    int __seg_gs here = 0;
    __asm__("inc %0" : "+m"(*plain));
    return *counter + here;
}

// Expected:
// segments_lowered.c:3:18: error: an automatic variable cannot be in a segment
//   3 |     int __seg_gs here = 0;
//     |                  ^
// segments_lowered.c:4:5: error: an operand in a segment is not supported in Intel's syntax
//   4 |     __asm__("inc %0" : "+m"(*plain));
//     |     ^
// segments_lowered.c:5:12: error: an atomic or large object in a segment is not supported
//   5 |     return *counter + here;
//     |            ^
