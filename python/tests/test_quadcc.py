import array
import ctypes
import doctest
import gc
import threading

import numpy
import pytest
import quadcc


def test_the_example_in_the_docstring():
    assert doctest.testmod(quadcc) == (0, 1)


def test_numbers_are_checked():
    module = quadcc.compile("unsigned char next(unsigned char c) { return c + 1; } _Bool odd(long n) { return n & 1; }")
    assert (module.next(255), module.next("a"), module.odd(-3)) == (0, 98, True)
    for arguments, error in [((256,), OverflowError), ((1.5,), TypeError), ((), TypeError), ((1, 2), TypeError)]:
        with pytest.raises(error):
            module.next(*arguments)


def test_strings_and_bytes():
    module = quadcc.compile("""
        #include <stdarg.h>
        #include <stdio.h>
        const char *skip(const char *text) { return text ? text + 1 : 0; }
        void shout(char *text) { *text -= 32; }
        int format(char *out, const char *format, ...) { va_list l; va_start(l, format); return vsprintf(out, format, l); }
    """)
    assert (module.skip("aλb"), module.skip(b"xy"), module.skip(None)) == ("λb", "y", None)
    fixed, buffer = b"abc", bytearray(b"abc" + bytes(20))
    module.shout(fixed)
    module.shout(buffer)
    assert (fixed, buffer[:3]) == (b"abc", b"Abc")
    assert buffer[:module.format(buffer, "%ld %g %s", 7, 0.5, "x")] == b"7 0.5 x"


def test_buffers():
    module = quadcc.compile("""
        void scale(double *values, int count) { while (count--) values[count] *= 2; }
        int corner(const int rows[][2]) { return rows[1][1]; }
    """)
    values, plain = numpy.arange(3.0), array.array("d", [4])
    module.scale(values, 3)
    module.scale(plain, 1)
    assert (list(values), plain[0]) == ([0, 2, 4], 8)
    grid = numpy.array([[1, 2], [3, 4]], dtype=numpy.int32)
    grid.flags.writeable = values.flags.writeable = False
    assert module.corner(grid) == 4
    for wrong in [values, numpy.arange(3), numpy.arange(3, dtype=numpy.float32), numpy.arange(6.0)[::2], "text"]:
        with pytest.raises(TypeError):
            module.scale(wrong, 1)


def test_structs():
    module = quadcc.compile("""
        typedef struct point { double x; int y; struct point *next; } Point;
        struct __attribute__((packed)) wire { char tag; long value; };
        Point flip(Point p) { return (Point){p.y, p.x}; }
        void link(Point *p) { p->next = p; }
        long value(struct wire *w) { return w->value; }
        long by_value(struct wire w) { return w.value; }
    """)
    point = module.flip((1.0, 2))
    assert (point.x, point.y, module.flip({"y": 5}).x) == (2, 1, 5)
    module.link(point)
    assert point.next.contents.x == 2
    assert module.Point is module["struct point"]
    assert module.value(module["struct wire"](value=9)) == 9
    assert module.by_value((0, 9)) == 9


def test_callbacks_and_host_functions():
    seen = []
    module = quadcc.compile("""
        void note(const char *);
        int twice(int (*f)(int), int x) { note("called"); return f(f(x)); }
    """, functions={"note": seen.append})
    assert (module.twice(lambda x: x * 3, 2), seen) == (18, ["called"])
    with pytest.raises(ZeroDivisionError):
        module.twice(lambda x: x // 0, 1)


def test_variables():
    module = quadcc.compile("int count = 3, list[2] = {4, 5}; const int fixed = 1; int get(void) { return count; }")
    module.count += 1
    assert (module.get(), list(module.list), dir(module)) == (4, [4, 5], ["count", "fixed", "get", "list"])
    with pytest.raises(AttributeError):
        module.fixed = 2


def test_errors_and_warnings():
    with pytest.raises(quadcc.CompileError, match="not declared") as caught:
        quadcc.compile("int f(void) {\n return x; }", name="f.c")
    first = caught.value.diagnostics[0]
    assert (first.file, first.line, first.column, first.is_error) == ("f.c", 2, 9, True)
    with pytest.raises(quadcc.CompileError, match="nothing defines"):
        quadcc.compile("int absent(void); int f(void) { return absent(); }")
    with pytest.warns(quadcc.CompileWarning, match="not used"):
        quadcc.compile("void f(void) { int x; }", flags=["-Wall"])


def test_a_function_keeps_its_module_alive():
    ended = []
    function = quadcc.compile("""
        void end(void);
        __attribute__((destructor)) static void last(void) { end(); }
        int seven(void) { return 7; }
    """, functions={"end": lambda: ended.append(True)}).seven
    gc.collect()
    assert (function(), ended, ctypes.CFUNCTYPE(ctypes.c_int)(function.address)()) == (7, [], 7)
    del function
    gc.collect()
    assert ended == [True]


def test_threads():
    results = {}

    def work(number):
        results[number] = quadcc.compile(f"int f(void) {{ return {number}; }}").f()

    threads = [threading.Thread(target=work, args=(number,)) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: number for number in range(8)}


def test_the_supported_surface():
    assert {"CompileError", "CompileWarning", "Diagnostic", "Function", "Module", "compile"} <= set(quadcc.__all__)
    with pytest.raises(quadcc.CompileError) as caught:
        quadcc.compile(source="int x = Y;", flags=["-DZ"], name="a.c", functions={})
    first = caught.value.diagnostics[0]
    assert (first.is_error, first.file, first.line, first.column) == (True, "a.c", 1, 9)
    assert first.message in first.text
