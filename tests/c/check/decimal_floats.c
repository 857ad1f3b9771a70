_Decimal64 sum = 1.dd + 2.dd;

void mixed(_Decimal64 price, double rate) {
    price *= rate;
    price = price < rate;
    price %= 2;
    __builtin_isnan(price);
}

// Expected:
// decimal_floats.c:1:23: error: this initializer must be a constant
//   1 | _Decimal64 sum = 1.dd + 2.dd;
//     |                       ^
// decimal_floats.c:4:11: error: '*' cannot be applied to '_Decimal64' and 'double'
//   4 |     price *= rate;
//     |           ^
// decimal_floats.c:5:19: error: '<' cannot be applied to '_Decimal64' and 'double'
//   5 |     price = price < rate;
//     |                   ^
// decimal_floats.c:6:11: error: '%' cannot be applied to '_Decimal64' and 'int'
//   6 |     price %= 2;
//     |           ^
// decimal_floats.c:7:5: error: '__builtin_isnan' cannot be applied to '_Decimal64'
//   7 |     __builtin_isnan(price);
//     |     ^^^^^^^^^^^^^^^
