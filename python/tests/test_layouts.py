"""Members, as C reads and writes them."""

import copy
import ctypes
import gc
import random
import weakref

import numpy
import pytest
import quadcc

INTEGERS = [("signed char", 8, True), ("unsigned short", 16, False), ("int", 32, True), ("unsigned", 32, False),
            ("long", 64, True), ("_Bool", 1, False), ("__int128", 128, True), ("unsigned _BitInt(12)", 12, False),
            ("_BitInt(70)", 70, True)]
FLOATS = ["_Float16", "float", "double", "long double", "_Float128"]


def random_members(chance, values, depth=0):
    """The text of some members. Each name goes into `values`, with a value that fits."""
    text = ""
    for _ in range(chance.randint(1, 3)):
        name, pick = f"m{len(values)}", chance.random()
        spelling, bits, is_signed = chance.choice(INTEGERS)
        if pick < 0.1 and depth < 2:
            text += f"struct {{ {random_members(chance, values, depth + 1)} }};"
        elif pick < 0.4:
            values[name] = chance.randint(-99, 99) / 4
            text += f"{chance.choice(FLOATS)} {name};"
        else:
            width = ""
            if pick < 0.7 and "_BitInt" not in spelling:
                bits = chance.randint(1, bits)
                width = f": {bits}"
                text += chance.choice(["", "", "int : 3;", "int : 0;"])
            values[name] = chance.getrandbits(bits) - (is_signed << bits - 1)
            text += f"{spelling} {name} {width};"
    return text


@pytest.mark.parametrize("seed", range(60))
def test_random_structs_cross_in_both_directions(seed):
    chance, values = random.Random(seed), {}
    members = random_members(chance, values)
    attribute = chance.choice(["", "", "packed", "aligned(16)", "aligned(64)", "packed, aligned(2)"])
    leading = [chance.choice(["long", "double"]) for _ in range(chance.randint(0, 12))]
    parameters = "".join(f"{spelling} p{number}, " for number, spelling in enumerate(leading))
    arguments = "".join(f"{number}, " for number in range(len(leading)))
    literals = {name: f"{value}wb" if type(value) is int else value for name, value in values.items()}
    is_right = " && ".join([*(f"s.{name} == {text}" for name, text in literals.items()),
                            *(f"p{number} == {number}" for number in range(len(leading)))])
    module = quadcc.compile(f"""
        typedef struct __attribute__(({attribute})) {{ {members} }} S;
        S known = {{ {", ".join(f".{name} = {text}" for name, text in literals.items())} }};
        unsigned long size = sizeof(S);
        int check({parameters} S s, int last) {{ return {is_right} && last == 7; }}
        S relay(S (*through)({parameters} S)) {{ return through({arguments} known); }}
    """, flags=["-w", "-std=gnu23"])

    def read(instance):
        return {name: getattr(instance, name) for name in values}

    assigned = module.S()
    for name, value in values.items():
        setattr(assigned, name, value)
    assert (read(module.known), ctypes.sizeof(module.S)) == (values, module.size)
    for given in [values, assigned, module.S(**values), module.known]:
        assert module.check(*range(len(leading)), given, 7)
    seen = []
    assert read(module.relay(lambda *given: seen.extend(given) or values)) == values
    assert (seen[:-1], read(seen[-1])) == (list(range(len(leading))), values)


def test_every_integer_is_checked_and_a_failure_changes_nothing():
    module = quadcc.compile("""
        struct s { unsigned low : 3; int high : 3; _Bool flag; short list[2]; struct { char c; } inner; } s = {1, 1};
        unsigned char bytes[2][2];
        int cell, *pointer = &cell;
        _BitInt(12) narrow;
        unsigned __int128 wide[2];
        void *address;
    """)
    for statement in ["s.low = 8", "s.low = -1", "s.high = 4", "s.high = -5", "s.flag = 2", "s.list[0] = 1 << 15",
                      "s.list = (0, 1 << 15)", "s.list[:] = (1 << 15, 0)", "s.inner.c = 128", "s.inner = {'c': 128}",
                      "s = (2, 9)", "bytes[1][1] = 256", "pointer[0] = 1 << 31", "narrow = 2048", "wide[0] = -1",
                      "address = -1", "address = 1 << 64"]:
        with pytest.raises(OverflowError):
            exec(f"module.{statement}", {"module": module})  # noqa: S102
    assert (module.s.low, module.s.high, list(module.s.list)) == (1, 1, [0, 0])
    module.s.high, module.narrow, module.wide[1] = -4, -2048, 2**128 - 1
    assert (module.s.low, module.s.high, module.narrow, list(module.wide)) == (1, -4, -2048, [0, 2**128 - 1])


def test_tuples_dicts_and_unions():
    module = quadcc.compile("""
        struct pair { int _1; union { int number; float ratio; }; } pair = {4, {5}};
        union word { unsigned all; struct { unsigned char opcode; unsigned operand : 24; }; } word;
        unsigned all(union word word) { return word.all; }
    """)
    assert (module.pair._1, module.pair.number) == (4, 5)
    assert (module.all((7,)), module.all({"opcode": 1, "operand": 2})) == (7, 0x201)
    for name, wrong in [("word", (1, (2,))), ("word", {"all": 1, "opcode": 2}), ("pair", {"numbre": 1}),
                        ("pair", {"number": 1, "ratio": 2}), ("pair", (1, (2,), 3)), ("pair", module.word)]:
        with pytest.raises(TypeError):
            setattr(module, name, wrong)
    with pytest.raises(AttributeError):
        module.pair.numbre = 1


def test_members_of_other_kinds():
    module = quadcc.compile("""
        #include <string.h>
        struct s { _Complex double z; char name[4]; const char *text; int (*f)(int); int rest[]; } s = {.rest = {8, 9}};
        struct __attribute__((aligned(256))) far { char c; };
        const struct { int list[2]; } fixed[1] = {{{1, 2}}};
        long use(struct s *s) { return s->f(strlen(s->text) + strlen(s->name)); }
        int is_aligned(struct far *far) { return (long)far % 256 == 0; }
    """)
    module.s.name, module.s.text, module.s.f = b"ab", "x" * 1000, lambda length: -length
    gc.collect()
    assert (module.use(module.s), module.s.name, module.s.rest[1], module.s.f(3)) == (-1002, b"ab", 9, -3)
    assert all(module.is_aligned(far) for far in [module["struct far"]() for _ in range(8)])
    with pytest.raises(TypeError):
        _ = module.s.z
    with pytest.raises(ValueError):
        module.s.name = b"abcde"
    with pytest.raises(TypeError):
        module.fixed[0].list[0] = 3


def test_a_plain_struct_is_an_ordinary_one_to_ctypes_and_numpy():
    module = quadcc.compile("""
        typedef struct { char tag; double x; int y[2]; } Item;
        double total(const Item *items, int count) { return count ? items->x + total(items + 1, count - 1) : 0; }
        int *numbers(void) { static int list[] = {1, 2, 3}; return list; }
    """)
    assert ([name for name, _ in module.Item._fields_], module.Item.x.offset) == (["tag", "x", "y"], 8)
    table = numpy.zeros(2, dtype=numpy.dtype(module.Item))
    table["x"] = [1, 2]
    items = (module.Item * 2)((0, 3), module.Item(x=4))
    assert (module.total(table, 2), module.total(items, 2), module.total(ctypes.byref(items[1]), 1)) == (3, 7, 4)
    assert module.total(ctypes.pointer(copy.copy(items[0])), 1) == 3
    assert isinstance(module.numbers(), ctypes.POINTER(ctypes.c_int))
    assert list(numpy.ctypeslib.as_array(module.numbers(), (3,))) == module.numbers()[:3] == [1, 2, 3]


def test_a_pointer_keeps_its_target_alive_wherever_it_is_copied():
    module = quadcc.compile("typedef struct { int n; double *p; } S; S first, second, third;")
    values = numpy.ones(1)
    alive = weakref.ref(values)
    module.first = module.S(p=values)
    del values
    module.second.p = module.first.p
    module.third = module.second
    module.first.p = module.second.p = numpy.zeros(1)
    gc.collect()
    assert alive() is not None and module.third.p[0] == 1
    module.third.p = numpy.zeros(1)
    gc.collect()
    assert alive() is None
