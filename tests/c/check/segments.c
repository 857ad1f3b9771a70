int __seg_fs __seg_gs *both;

int *mixed(int __seg_gs *far, int *near) {
    __atomic_load_n(far, 0);
    near = *near ? far : near;
    return far;
}

struct Apart { int __seg_gs member; };
int compared(int __seg_gs *far, int *near) { return far == near || far == (void *)0; }

// Expected:
// segments.c:1:1: error: a type cannot be in two segments
//   1 | int __seg_fs __seg_gs *both;
//     | ^
// segments.c:4:5: error: '__atomic_load_n' cannot be applied to '__seg_gs int *', 'int'
//   4 |     __atomic_load_n(far, 0);
//     |     ^^^^^^^^^^^^^^^
// segments.c:5:18: error: the branches of '?:' have the incompatible types '__seg_gs int *' and 'int *'
//   5 |     near = *near ? far : near;
//     |                  ^
// segments.c:6:12: error: incompatible types when returning '__seg_gs int *' from a function whose result is 'int *'
//   6 |     return far;
//     |            ^
// segments.c:9:29: error: a member cannot have a segment of its own
//   9 | struct Apart { int __seg_gs member; };
//     |                             ^
// segments.c:10:57: error: pointers into different segments cannot be compared
//   10 | int compared(int __seg_gs *far, int *near) { return far == near || far == (void *)0; }
//      |                                                         ^
