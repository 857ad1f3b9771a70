void varying(int n, unsigned long address) {
    struct Row { int cells[n]; } row;
    *(struct Row __seg_gs *)address = row;
    row = *(struct Row __seg_gs *)address;
}

// Expected:
// segments_varying.c:3:37: error: an atomic or large object in a segment is not supported
//   3 |     *(struct Row __seg_gs *)address = row;
//     |                                     ^
// segments_varying.c:4:11: error: an atomic or large object in a segment is not supported
//   4 |     row = *(struct Row __seg_gs *)address;
//     |           ^
