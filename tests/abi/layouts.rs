//! Random structs and unions, with every kind of member and of packing.

use crate::support::{Random, compare_cases, seeds};

const PRELUDE: &str = "
#define ALIGNED(n) __attribute__((aligned(n)))
typedef char Char4 ALIGNED(4);
typedef short Short1 ALIGNED(1);
typedef int Int2 ALIGNED(2);
typedef int Int8 ALIGNED(8);
typedef int Int32 ALIGNED(32);
typedef long Long4 ALIGNED(4);
typedef long Long16 ALIGNED(16);
typedef __int128 Wide8 ALIGNED(8);
typedef enum __attribute__((packed)) { SMALL = 200 } Small;
typedef enum { LARGE = 1L << 40 } Large;
typedef float Floats2 __attribute__((vector_size(8)));
typedef char Chars32 __attribute__((vector_size(32)));
typedef int Row[3] ALIGNED(8);
#define BITS(type, member) { union { type whole; char bytes[sizeof(type)]; } u = {.bytes = {0}}; u.whole.member = -1; dump(&u, sizeof u); }
#define PLACE(type, member) SHOW(__builtin_offsetof(type, member)) SHOW(__alignof__(((type *)0)->member))
";

#[rustfmt::skip]
const INTEGERS: &[(&str, u64)] = &[
    ("_Bool", 1), ("char", 8), ("short", 16), ("int", 32), ("long", 64), ("__int128", 128), ("Small", 8), ("Large", 64),
    ("Char4", 8), ("Short1", 16), ("Int2", 32), ("Int8", 32), ("Int32", 32), ("Long4", 64), ("Long16", 64), ("Wide8", 128),
];

#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "float", "double", "long double", "_Float16", "_Complex float", "void *", "Floats2", "Chars32", "Row",
    "_Atomic long", "_Atomic _Complex float",
];

struct Generator {
    random: Random,
    names: u32,
    /// Statements that print where the members of the type `T` are.
    probes: String,
}

impl Generator {
    fn attribute(&mut self, rarity: u64) -> String {
        if !self.random.one_in(rarity) {
            return String::new();
        }
        let align = 1 << self.random.below(6);
        match self.random.below(4) {
            0 | 1 => "__attribute__((packed))".into(),
            2 => format!("ALIGNED({align})"),
            _ => format!("__attribute__((packed, aligned({align})))"),
        }
    }

    fn member(&mut self, depth: u32) -> String {
        self.names += 1;
        let name = format!("m{}", self.names);
        let attribute = self.attribute(5);
        let (integer, most) = self.random.pick(INTEGERS);
        let width = if self.random.one_in(2) {
            (8 << self.random.below(5)).min(most)
        } else {
            1 + self.random.below(most)
        };
        let ty = match self.random.below(11) {
            0..=2 => {
                self.probes += &format!("BITS(T, {name}) ");
                return format!("{integer} {name} : {width} {attribute};");
            }
            3 => return format!("{integer} : {} {attribute};", self.random.pick(&[0, width])),
            4 if depth > 0 => return format!("{attribute} {};", self.record(depth - 1)),
            5 if depth > 0 => {
                let outer = std::mem::take(&mut self.probes);
                let record = self.record(depth - 1);
                self.probes = outer;
                record
            }
            6 | 7 => self.random.pick(OTHERS).into(),
            _ => integer.into(),
        };
        self.probes += &format!("PLACE(T, {name}) ");
        // gcc forgets the alignment of atomic elements.
        let can_repeat = !ty.starts_with("_Atomic") && !ty.starts_with(char::is_uppercase);
        match self.random.below(8) {
            0 if can_repeat => format!("{ty} {name}[{}] {attribute};", self.random.below(3)),
            1 => format!(
                "_Alignas({}) {ty} {name};",
                self.random.pick(&["32", "64", "Int32"])
            ),
            _ => format!("{ty} {name} {attribute};"),
        }
    }

    fn record(&mut self, depth: u32) -> String {
        let keyword = self.random.pick(&["struct", "struct", "struct", "union"]);
        let mut text = format!("{keyword} {} {{", self.attribute(8));
        for _ in 0..1 + self.random.below(4) {
            text += &self.member(depth);
        }
        text + "} " + &self.attribute(6)
    }

    fn case(&mut self) -> String {
        let pack = self
            .random
            .pick(&["", "", "", "", "1", "2", "4", "8", "16"]);
        let record = self.record(2);
        let probes = std::mem::take(&mut self.probes);
        format!(
            "_Pragma(\"pack({pack})\") typedef {record} T; _Pragma(\"pack()\") MEASURE(T) {probes}"
        )
    }
}

#[test]
fn layouts_agree_with_the_system_compiler() {
    for seed in seeds() {
        let mut generator = Generator {
            random: Random::new(seed),
            names: 0,
            probes: String::new(),
        };
        let cases = (0..150).map(|_| generator.case()).collect();
        compare_cases(seed, PRELUDE, cases, &["-O0"]);
    }
}
