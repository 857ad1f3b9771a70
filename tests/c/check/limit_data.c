// Each of these is within the limit, and together they are past it.
char first[1 << 30] = {1};
char second[1 << 30] = {1};

// Expected:
// limit_data.c:3:6: error: initialized data is past the limit of 2147483647 bytes
//   3 | char second[1 << 30] = {1};
//     |      ^^^^^^
