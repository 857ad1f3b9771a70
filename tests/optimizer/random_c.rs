//! Writes random C programs whose behaviour is defined, and which print a checksum of all that they compute.
//!
//! They lean on what the optimiser works on: aliased memory, unions and structs passed by value, counted loops,
//! chains of tests, jumps into loops, idioms of shifts, small callees, and more live values than there are registers.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const FUNCTIONS: usize = 40;
const LABELS: usize = 3;
const TYPES: &[&str] = &[
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "int",
    "unsigned",
    "long",
    "u64",
];
const PLACES: &[&str] = &[
    "s.a",
    "s.b",
    "s.c",
    "s.d",
    "s.bits",
    "t.a",
    "t.d",
    "u.whole",
    "u.half[1]",
    "u.byte[2]",
    "big.word[0]",
    "big.word[3]",
    "*p",
    "p[1]",
    "*q",
    "global",
    "hidden",
    "shared.c",
    "words[2]",
    "local[1]",
];
const CONSTANTS: &[&str] = &[
    "0",
    "1",
    "1",
    "2",
    "3",
    "7",
    "8",
    "10",
    "16",
    "31",
    "100",
    "255",
    "256",
    "65535",
    "-1",
    "-2",
    "-128",
    "2147483647",
    "(-2147483647 - 1)",
    "4294967295u",
    "0x80000000u",
    "0xff00",
    "0x123456789abcdefl",
    "0x8000000000000001ul",
];
const DIVISORS: &[&str] = &[
    "2",
    "3",
    "7",
    "8",
    "10",
    "641",
    "-3",
    "-16",
    "7u",
    "4000000000u",
    "1000000007l",
    "-15l",
    "7ul",
    "-9ul",
];
const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];

const PRELUDE: &str = "\
#include <stdio.h>
#include <string.h>
typedef unsigned long u64;
typedef struct { int a; short b; unsigned char c; int bits : 5; long d; } Small;
typedef struct { u64 word[5]; } Big;
typedef union { u64 whole; unsigned half[2]; unsigned char byte[8]; } Union;
u64 sum; unsigned global, words[8]; unsigned char bytes[16]; Small shared;
static unsigned hidden, table[8];
struct { unsigned char as_unsigned_char[128]; unsigned short as_unsigned_short[128]; unsigned as_unsigned[128]; u64 as_u64[128]; } one, other;
__attribute__((noinline)) static void note(u64 x) { sum = sum * 31 + x; global += x & 1; }
static Small swapped(Small s) { int a = s.a; s.a = s.d; s.d = a; return s; }
static Big shifted(Big big, u64 x) { big.word[3] = big.word[0]; big.word[0] = x; return big; }
static int within(long x, long low, long high) { if (x < low) return 0; return x <= high; }
static void bump(unsigned *p) { *p += 3; }
";

struct Writer {
    random: TestRng,
    variables: usize,
    /// The functions before this one, and the counters of the loops around the text at hand.
    callees: usize,
    counters: usize,
    labels: usize,
}

pub fn program(seed: u32) -> String {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
    let mut writer = Writer {
        random,
        variables: 0,
        callees: 0,
        counters: 0,
        labels: 0,
    };
    let functions = writer.several(FUNCTIONS, Writer::function);
    let call = |number| {
        format!(
            "calls = 20; note(f{number}(sum, i, words + i)); printf(\"{number}: %lx\\n\", sum);\n"
        )
    };
    let calls = String::from_iter((0..FUNCTIONS).map(call));
    let state = "note(global + hidden + words[i] + table[i] + bytes[i] + shared.d);\n\
                 for (int n = 0; n < sizeof one; n++) note(((char *)&one)[n] ^= ((char *)&other)[n] += n);";
    format!(
        "{PRELUDE}static int calls;\n{functions}int main(void) {{ for (int i = 0; i < 6; i++) {{\n{calls}{state} }} }}\n"
    )
}

impl Writer {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn several(&mut self, count: usize, mut write: impl FnMut(&mut Self) -> String) -> String {
        (0..count).map(|_| write(self)).collect()
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.below(self.variables))
    }

    fn place(&mut self) -> String {
        match self.below(10) {
            0..3 => self.pick(PLACES).into(),
            3 if self.counters > 0 => {
                format!(
                    "{}[i{} + {}]",
                    self.pick(&["words", "table", "local", "bytes"]),
                    self.below(self.counters),
                    self.below(2)
                )
            }
            4 => format!(
                "{}[{} & 7]",
                self.pick(&["words", "table", "bytes"]),
                self.variable()
            ),
            _ => self.variable(),
        }
    }

    fn expression(&mut self, depth: usize) -> String {
        if self.counters > 0 && self.below(12) == 0 {
            return format!("(i{} - {})", self.below(self.counters), self.below(2));
        } else if depth == 0 || self.below(5) == 0 {
            return if self.below(4) == 0 {
                self.pick(CONSTANTS).into()
            } else {
                self.place()
            };
        }
        let (a, b, x) = (
            self.expression(depth - 1),
            self.expression(depth - 1),
            self.variable(),
        );
        let (unsigned, count) = (
            self.pick(&["unsigned", "u64"]),
            self.pick(&["1", "3", "8", "16", "24", "31"]),
        );
        match self.below(17) {
            0..3 => format!(
                "(({unsigned}){a} {} ({unsigned}){b})",
                self.pick(&["+", "+", "-", "*"])
            ),
            3 | 4 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            5 => format!("((short){a} {} (short){b})", self.pick(&["+", "-", "*"])),
            6 => format!("({a} {} {})", self.pick(&["/", "%"]), self.pick(DIVISORS)),
            7 => format!("(({unsigned}){a} << {count})"),
            8 => format!(
                "({a} >> {})",
                if self.below(2) == 0 {
                    count.into()
                } else {
                    format!("({b} & 31)")
                }
            ),
            9 | 10 => format!("({}){a}", self.pick(TYPES)),
            11 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            12 => self.condition(depth - 1),
            13 => format!(
                "((unsigned){x} << ({b} & 31) {} (unsigned){x} >> (-({unsigned}){b} & 31))",
                self.pick(&["|", "^"])
            ),
            14 => {
                let [first, second] =
                    [0; 2].map(|_| self.pick(&["bytes[2]", "bytes[3]", "u.byte[0]", "u.byte[1]"]));
                format!("({first} << 8 {} {second})", self.pick(&["|", "+"]))
            }
            15 => format!("(long)((int){a} * 0.5 + real)"),
            _ => format!("{}({unsigned}){a}", self.pick(&["~", "-"])).replace("--", "- -"),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let (x, op) = (self.variable(), self.pick(COMPARISONS));
        match self.below(8) {
            0 | 1 => {
                let (count, join) = (1 + self.below(4), self.pick(&["||", "&&"]));
                let rest = self.several(count, |this| {
                    format!(
                        " {join} {x} {} {}",
                        this.pick(&[op, op, "==", "<"]),
                        this.pick(CONSTANTS)
                    )
                });
                format!("({x} {op} {}{rest})", self.pick(CONSTANTS))
            }
            2 if depth > 0 => {
                format!(
                    "({} {} !{})",
                    self.condition(depth - 1),
                    self.pick(&["||", "&&"]),
                    self.condition(depth - 1)
                )
            }
            3 => format!(
                "within({x}, {}, {})",
                self.pick(CONSTANTS),
                self.expression(0)
            ),
            4 => format!("({x} & {})", self.pick(CONSTANTS)),
            5 => format!(
                "(memcmp(bytes, {}, {}) {op} 0)",
                self.pick(&["bytes + 2", "&u"]),
                self.pick(&["1", "2", "4", "8"])
            ),
            _ => format!(
                "({} {op} {})",
                self.expression(depth),
                self.expression(depth)
            ),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let count = 1 + self.below(4);
        format!(
            "{{\n{}}}\n",
            self.several(count, |this| this.statement(depth))
        )
    }

    fn counted_loop(&mut self, depth: usize) -> String {
        let (i, limit) = (
            format!("i{}", self.counters),
            format!("(int)({} & 3) + {}", self.variable(), self.below(4)),
        );
        self.counters += 1;
        let body = self.block(depth - 1);
        self.counters -= 1;
        match self.below(3) {
            0 => format!("for (int {i} = {limit}; {i} >= 0; {i}--) {body}"),
            1 => format!("for (int {i} = 0; {i} < {}; {i}++) {body}", self.below(7)),
            _ => format!("for (int {i} = 0; {i} < {limit}; {i}++) {body}"),
        }
    }

    /// A loop over neighbouring elements, of arrays that may overlap.
    fn sweep(&mut self) -> String {
        let (ty, x) = (
            self.pick(&["unsigned char", "unsigned short", "unsigned", "u64"]),
            self.variable(),
        );
        let array = |this: &mut Self| {
            format!(
                "{}.as_{} + {}",
                this.pick(&["one", "one", "other"]),
                ty.replace(' ', "_"),
                this.pick(&["0", "1", "17", "(a & 7)"])
            )
        };
        let (to, from, count) = (
            array(self),
            array(self),
            format!("(int)((unsigned){} % 50)", self.variable()),
        );
        let (op, other) = (
            self.pick(&["+", "-", "^", "&", "*"]),
            self.pick(&["3u", "(unsigned)b", "a", "+1u * *to"]),
        );
        let step = match self.below(5) {
            0 => format!("for (int n = {count}; n-- > 0; to++) *to = *from++ {op} {other};"),
            1 => format!("for ({ty} *end = to + ({count} & 31); to != end; to++) *to = {x};"),
            2 => format!(
                "for (long n = 2; n <= {count}; n++) to[n] = to[n - {}] {op} {other};",
                self.below(3)
            ),
            3 => format!("for (int n = 0; n < {count}; n++) *to += from[n];"),
            _ => format!(
                "for (int n = 0, k = b & 3; n < {count}; n++) to[n + k] = from[n] {op} 1u * to[n + k];"
            ),
        };
        format!("{{ {ty} *to = {to}, *from = {from}; {step} }}\n")
    }

    fn statement(&mut self, depth: usize) -> String {
        let (place, value) = (self.place(), self.expression(3));
        match self.below(if depth == 0 { 14 } else { 26 }) {
            0..7 => format!("{place} {} {value};\n", self.pick(&["=", "=", "^="])),
            7 => format!("note({value});\n"),
            8 => format!(
                "{};\n",
                self.pick(&[
                    "t = s",
                    "s = swapped(t)",
                    "shared = s",
                    "s = shared",
                    "memset(&t, 1, sizeof t)",
                    "bump(q)"
                ])
            ),
            9 => format!(
                "{};\n",
                self.pick(&[
                    "q = &local[1]",
                    "q = p",
                    "q = words + 2",
                    "q = &global",
                    "memcpy(&u, bytes + 1, 8)"
                ])
            ),
            10 => format!("big = shifted(big, {value}); real = real < 100 ? real + 1.5 : -real;\n"),
            11 if self.counters > 0 => format!(
                "if ({}) {};\n",
                self.condition(1),
                self.pick(&["break", "continue"])
            ),
            12 if self.callees > 0 => {
                let (callee, x) = (self.below(self.callees), self.variable());
                format!(
                    "if (calls-- > 0) {x} = f{callee}({value}, {}, {});\n",
                    self.pick(CONSTANTS),
                    self.pick(&["p", "local", "words + 1"])
                )
            }
            13 if self.labels > 0 => match self.below(self.labels + 1) {
                label if label < self.labels => {
                    format!("if ({} && fuel-- > 0) goto l{label};\n", self.condition(1))
                }
                _ => format!(
                    "if (fuel-- > 0) goto *({} ? &&l0 : &&l1);\n",
                    self.condition(0)
                ),
            },
            14..17 => format!(
                "if ({}) {}else {}",
                self.condition(2),
                self.block(depth - 1),
                self.block(0)
            ),
            17 | 18 => format!(
                "if ({}) {place} = {};\n",
                self.condition(1),
                self.expression(1)
            ),
            19 => {
                let case = |this: &mut Self, number| {
                    format!(
                        "case {number}: {}{}",
                        this.block(0),
                        this.pick(&["break;", "break;", ""])
                    )
                };
                let cases = String::from_iter((0..self.below(7)).map(|number| case(self, number)));
                format!(
                    "switch ({value} & 7) {{ {cases} default: {}}}\n",
                    self.block(depth - 1)
                )
            }
            20..23 => self.counted_loop(depth),
            23 | 24 => self.sweep(),
            25 => {
                let case = |this: &mut Self, number| {
                    format!("case {number}: {place} = {}; break; ", this.pick(CONSTANTS))
                };
                format!(
                    "switch ({value} & 7) {{ {}}}\n",
                    String::from_iter((0..4 + self.below(5)).map(|number| case(self, number)))
                )
            }
            _ => format!("{place} = {};\n", self.expression(1)),
        }
    }

    fn function(&mut self) -> String {
        self.variables = [2, 3, 6, 24][self.below(4)];
        self.labels = if self.below(3) == 0 { LABELS } else { 0 };
        let numbers = 0..self.variables;
        let declare = |number| {
            format!(
                "{} v{number} = {} + {number}ul; ",
                self.pick(TYPES),
                self.pick(&["a", "b", "*p", "1"])
            )
        };
        let variables = String::from_iter(numbers.map(declare));
        let depth = self.below(4);
        let part = |number| {
            format!(
                "l{number}: if ({}) {}",
                self.condition(0),
                self.block(depth)
            )
        };
        let body = String::from_iter((0..LABELS).map(part));
        let results = (0..self.variables)
            .map(|number| format!("v{number}"))
            .chain(PLACES[..12].iter().map(|&place| place.into()));
        let result = results.fold("(u64)local[2]".to_owned(), |sum, part| {
            format!("({sum} * 3 + {part})")
        });
        self.callees += 1;
        format!(
            "static u64 f{}(u64 a, int b, unsigned *p) {{ {variables}\n\
             Small s = {{b}}, t = {{1, 2, 3}}; Union u = {{a}}; Big big = {{{{a}}}}; double real = b % 9;\n\
             unsigned local[8] = {{5}}, *q = &global; int fuel = 6;\n{body}return {result};\n}}\n",
            self.callees - 1
        )
    }
}
