// flags: bytecode
static int total = 7;
int main(void) {
    int squares[4];
    for (int i = 0; i < 4; i++) squares[i] = i * i;
    return total + squares[3];
}

// Expected:
// data segment, from 0x200000
//   0x200008  total: 4 bytes
//
// text segment, from 0x10000
// main:
//   # the frame takes 96 bytes
//   # squares is at bp-32, 16 bytes
//   # i is at bp-64, 4 bytes
//   # 4: int squares[4];
//      0  %1 = begin squares
//   # 5: for (int i = 0; i < 4; i++) squares[i] = i * i;
//      1  i = 0
//      2  jump 7 unless slt.i32 i, 4
//      3  %3 = mul.i32 i, i checked
//      4  store.i32 [%1 + i*4], %3
//      5  i = add.i32 i, 1 checked
//      6  jump 2
//   # 6: return total + squares[3];
//      7  %3 = address total
//      8  %4 = load.i32 [%3]
//      9  %3 = load.i32 [%1+12]
//     10  %5 = add.i32 %4, %3 checked
//     11  end squares
//     12  leave %5
