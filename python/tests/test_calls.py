"""Arguments, results and callbacks."""

import array
import ctypes
import gc
import math
import weakref
from fractions import Fraction

import numpy
import pytest
import quadcc


def test_wide_and_narrow_scalars():
    module = quadcc.compile("""
        __int128 negate(long, long, long, long, long, __int128 x) { return -x; }
        _BitInt(100) last(long, long, long, long, long, long, long, _BitInt(100) x) { return x; }
        int widen(signed char c, _BitInt(12) b, _Bool yes) { return c + b + yes; }
        long excess(long double x) { return x - 0x1p63L; }
        int is_third(_Float128 x) { return x == 1 / 3.0f128; }
        long double same(long double x) { return x; }
        _Float16 half(_Float16 x) { return x; }
        int old(x, c) float x; char c; { return x + c; }
    """, flags=["-w"])
    assert (module.negate(0, 0, 0, 0, 0, 2**100), module.last(*[0] * 7, -2**99)) == (-2**100, -2**99)
    assert (module.widen(-1, -2048, True), module.excess(2**63 + 1), module.is_third(Fraction(1, 3))) == (-2048, 1, 1)
    assert module.old(1.5, 2) == 3
    for number in [0.0, -0.0, 0.1, -65519.0, 65520.0, 2049.0, 2051.0, 3e-8, 2.9e-8, 5e-324, 1e308, -math.inf, math.nan]:
        with numpy.errstate(over="ignore"):
            rounded = float(numpy.float16(number))
        assert repr((module.same(number), module.half(number))) == repr((number, rounded))


def test_variable_arguments():
    module = quadcc.compile("""
        #include <stdarg.h>
        #include <stdio.h>
        struct pair { long a; double b; } pair = {1, 2};
        int format(char *out, const char *text, ...) { va_list l; va_start(l, text); return vsprintf(out, text, l); }
        double second(int n, ...) { va_list l; va_start(l, n); return va_arg(l, struct pair).b; }
    """)
    out = bytearray(99)
    length = module.format(out, "%d %g %Lg %lu %s %p %c %g", ctypes.c_short(-2), ctypes.c_float(0.5),
                           ctypes.c_longdouble(3), ctypes.c_ulong(2**63), b"b", None, ctypes.c_char(b"c"),
                           numpy.float32(4))
    assert (out[:length], module.second(0, module.pair)) == (b"-2 0.5 3 9223372036854775808 b (nil) c 4", 2)
    with pytest.raises(OverflowError):
        module.format(out, "%ld", 2**63)


def test_pointers_must_point_to_the_right_type():
    source = """
        struct point { float x, y; };
        struct twin { float x, y; } twin;
        typedef struct { int n; } A;
        typedef struct { int n; } B;
        B b;
        float x(const struct point *p) { return p->x; }
        int n(A *a) { return a->n; }
        double first(double *values) { return *values; }
        int corner(int rows[][2]) { return rows[1][1]; }
        char initial(char **names) { return **names; }
    """
    module = quadcc.compile(source)

    def structure(ctype):
        return type("Mine", (ctypes.Structure,), {"_fields_": [("a", ctype), ("b", ctype)]})(1, 2)

    for point in [structure(ctypes.c_float), quadcc.compile(source)["struct point"](1), numpy.array([(1, 2)], "f4,f4")]:
        assert module.x(point) == 1
    assert module.first(ctypes.c_double(2)) == module.first(ctypes.pointer(ctypes.c_double(2))) == 2
    assert module.initial((ctypes.c_char_p * 1)(b"a")) == module.initial(ctypes.byref(ctypes.c_char_p(b"a"))) == 97
    for function, wrong in [
        (module.x, module.twin), (module.x, ctypes.pointer(module.twin)), (module.x, structure(ctypes.c_int)),
        (module.x, numpy.zeros(1, "i4,i4")), (module.x, numpy.zeros(1)), (module.n, module.b),
        (module.first, ctypes.pointer(ctypes.c_float())), (module.first, ctypes.byref(ctypes.c_long())),
        (module.first, ctypes.c_char_p(b"12345678")), (module.first, numpy.zeros(1, ">f8")),
        (module.corner, numpy.zeros((2, 3), "i4")), (module.initial, array.array("d", [1])),
        (module.initial, ctypes.c_char_p(b"a")), (module.initial, (ctypes.c_double * 1)()),
    ]:
        with pytest.raises(TypeError):
            function(wrong)


def test_pointers_to_functions():
    module = quadcc.compile("""
        typedef signed char (*Step)(signed char);
        signed char next(signed char c) { return c + 1; }
        Step stored, pick(void);
        Step (*picker)(void);
        Step (choose)(void) { return next; }
        int apply(Step step, int c) { return step(c); }
        int is_next(Step step) { return step == next; }
        long length(const char *(*name)(void)) { return __builtin_strlen(name()); }
    """)
    plain = ctypes.CFUNCTYPE(ctypes.c_int8, ctypes.c_int8)(lambda c: -c)
    assert (module.choose()(1), module.is_next(module.next), module.is_next(module.choose())) == (2, 1, 1)
    assert (module.apply(plain, 3), module.apply(module.Step(abs), -3), module.length(lambda: "four")) == (-3, 3, 4)
    assert [module.apply(lambda _, n=n: n % 100, 0) for n in range(700)] == [n % 100 for n in range(700)]
    with pytest.raises(OverflowError):
        module.choose()(128)
    with pytest.raises(OverflowError):
        module.apply(lambda c: 128, 0)
    with pytest.raises(ValueError):
        module.stored(1)


def test_a_callback_that_calls_in_does_not_get_an_earlier_ones_exception():
    module = quadcc.compile("int one(void) { return 1; } void both(void f(void), void g(void)) { f(); g(); }")
    seen = []
    with pytest.raises(ZeroDivisionError):
        module.both(lambda: 1 // 0, lambda: seen.append(module.one()))
    assert seen == [1]


def test_a_module_is_freed_with_its_callbacks():
    module = quadcc.compile("""
        struct node { struct node *next; void (*f)(void); } node;
        void nothing(void) {}
        void take(struct node *node, void f(void)) {}
    """)

    def callback():
        pass

    module.node.next, module.node.f = module.node, module.nothing
    module.take(module.node.next, callback)
    alive = weakref.ref(callback)
    del module, callback
    gc.collect()
    gc.collect()
    assert alive() is None
