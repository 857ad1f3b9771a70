// flags: bytecode
static int total = 7;
int main(void) {
    int squares[4];
    for (int i = 0; i < 4; i++) squares[i] = i * i;
    return total + squares[3];
}

// Expected:
// data segment, 12 bytes
//        8  total, 4 bytes = "\x07"
//
// text segment
//
// main:
//   # squares is at bp-16, 16 bytes
//   # i is at bp-24, 4 bytes
//   # 3: int main(void) {
//      0  enter 64
//   # 4: int squares[4];
//      1  undefine squares:16
//   # 5: for (int i = 0; i < 4; i++) squares[i] = i * i;
//      2  i = move.i32 0
//      3  jump 9 unless slt.i32 i, 4
//      4  %0 = mul.i32 i, i checked
//      5  %1 = sext.i32.i64 i
//      6  store.i32 [&squares + %1 * 4], %0
//      7  i = add.i32 i, 1 checked
//      8  jump 3
//   # 6: return total + squares[3];
//      9  %0 = load.i32 [&total]
//     10  %0 = add.i32 %0, squares.12 checked
//     11  %result = move.i32 %0
//     12  leave
