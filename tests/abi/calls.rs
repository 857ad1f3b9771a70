//! Random structs, unions and signatures, passed between Quad's code and the system compiler's in both directions.

use std::fmt::Write;

use crate::support::{QUADCC, Random, Scratch, is_aarch64, seeds};

const RECORDS: usize = 30;
const FUNCTIONS: usize = 40;

const PRELUDE: &str = "\
#include <stdarg.h>
#include <stdio.h>
typedef float Floats4 __attribute__((vector_size(16)));
typedef float Floats2 __attribute__((vector_size(8)));
typedef short Shorts4 __attribute__((vector_size(8)));
typedef char Chars4 __attribute__((vector_size(4)));
typedef char Chars2 __attribute__((vector_size(2)));
typedef float Floats1 __attribute__((vector_size(4)));
typedef double Doubles1 __attribute__((vector_size(8)));
#ifdef __aarch64__
/* gcc gives two such vectors of long double one register in common. */
typedef __int128 Longs1 __attribute__((vector_size(16)));
#else
typedef long double Longs1 __attribute__((vector_size(16)));
#endif
typedef int Ints1 __attribute__((vector_size(4)));
typedef long Words1 __attribute__((vector_size(8)));
typedef _Float16 Halves2 __attribute__((vector_size(4)));
typedef float Floats8 __attribute__((vector_size(32)));
typedef long Loose __attribute__((aligned(4)));
typedef double Looser __attribute__((aligned(2)));
typedef __int128 Loose128 __attribute__((aligned(8)));
#define SAME(a, b) if ((a) != (b)) printf(\"%s: %s differs\\n\", __func__, #a);
";

/// Integer types with their widths.
const INTEGERS: &[(&str, u64)] = &[
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long", 64),
    ("unsigned long", 64),
    ("_Bool", 1),
];

/// Other types, each with the ways to reach its scalars. The common ones appear twice.
const OTHERS: &[(&str, &[&str])] = &[
    ("float", &["@"]),
    ("float", &["@"]),
    ("double", &["@"]),
    ("double", &["@"]),
    ("long double", &["@"]),
    ("__int128", &["@"]),
    ("_Float128", &["@"]),
    ("_Complex float", &["__real__ @", "__imag__ @"]),
    ("_Complex double", &["__real__ @", "__imag__ @"]),
    ("_Complex long double", &["__real__ @", "__imag__ @"]),
    ("Floats4", &["@[0]", "@[3]"]),
    ("Floats2", &["@[0]", "@[1]"]),
    ("Shorts4", &["@[0]", "@[3]"]),
    ("Chars4", &["@[0]", "@[3]"]),
    ("Chars2", &["@[0]", "@[1]"]),
    ("Floats1", &["@[0]"]),
    ("Doubles1", &["@[0]"]),
    ("Longs1", &["@[0]"]),
    ("Ints1", &["@[0]"]),
    ("Words1", &["@[0]"]),
    ("Halves2", &["@[0]", "@[1]"]),
    ("Floats8", &["@[0]", "@[7]"]),
    ("_Float16", &["@"]),
    ("_Complex char", &["__real__ @", "__imag__ @"]),
    ("Loose", &["@"]),
    ("Looser", &["@"]),
    ("Loose128", &["@"]),
];

#[derive(Clone)]
struct Type {
    name: String,
    /// Each scalar inside, with `@` for the whole, and how many bits it can hold.
    leaves: Vec<(String, u64)>,
}

struct Generator {
    random: Random,
    records: Vec<Type>,
}

impl Generator {
    fn below(&mut self, bound: u64) -> u64 {
        self.random.below(bound)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.random.pick(items)
    }

    /// A record `in_ten` times out of ten, if there is one.
    fn any_type(&mut self, in_ten: u64) -> Type {
        if self.below(10) < in_ten && !self.records.is_empty() {
            return self.pick(&self.records.clone());
        }
        if self.below(2) == 0 {
            let (name, width) = self.pick(INTEGERS);
            return Type {
                name: name.into(),
                leaves: vec![("@".into(), width)],
            };
        }
        let (name, leaves) = self.pick(OTHERS);
        Type {
            name: name.into(),
            leaves: leaves.iter().map(|&leaf| (leaf.into(), 8)).collect(),
        }
    }

    /// A member's declaration, and its scalars.
    fn member(&mut self, name: &str) -> (String, Vec<(String, u64)>) {
        let (ty, (integer, most)) = (self.any_type(3), self.pick(INTEGERS));
        let within = |path: String| {
            ty.leaves
                .iter()
                .map(|(leaf, width)| (leaf.replace('@', &path), *width))
                .collect()
        };
        match (self.below(12), 1 + self.below(most)) {
            (0..=2, width) => (
                format!("{integer} {name} : {width};"),
                vec![(format!("@.{name}"), width)],
            ),
            // A record without a named member is undefined, so the first is never padding.
            (3, width) if name != "m0" => (format!("{integer} : {};", width - 1), Vec::new()),
            (4, width) => (
                format!("{} {name}[{}];", ty.name, 1 + width % 3),
                within(format!("@.{name}[{}]", width % 3)),
            ),
            (5, width) => {
                let attribute = ["packed", "aligned(8)", "aligned(16)", "packed, aligned(2)"]
                    [width as usize % 4];
                (
                    format!("{} {name} __attribute__(({attribute}));", ty.name),
                    within(format!("@.{name}")),
                )
            }
            (6, _) if name != "m0" => (format!("{} {name}[0];", ty.name), Vec::new()),
            _ => (format!("{} {name};", ty.name), within(format!("@.{name}"))),
        }
    }

    fn record(&mut self) -> String {
        let is_union = self.below(5) == 0;
        let name = format!(
            "{} R{}",
            if is_union { "union" } else { "struct" },
            self.records.len()
        );
        let (members, mut leaves): (Vec<_>, Vec<_>) = (0..1 + self.below(3))
            .map(|index| self.member(&format!("m{index}")))
            .unzip();
        if is_union {
            leaves = vec![self.pick(&leaves)];
        }
        let (pack, attribute) = self.pick(&[
            ("", ""),
            ("", ""),
            ("", ""),
            ("", ""),
            ("", "__attribute__((packed))"),
            ("2", ""),
            ("4", ""),
        ]);
        let text = format!(
            "#pragma pack({pack})\n{name} {{ {} }} {attribute};\n#pragma pack()\n",
            members.join(" ")
        );
        self.records.push(Type {
            name,
            leaves: leaves.concat(),
        });
        text
    }

    /// Statements that fill a variable, and statements that check it.
    fn values(&mut self, ty: &Type, variable: &str) -> (String, String) {
        let (mut fill, mut check) = (format!("{} {variable}; ", ty.name), String::new());
        for (leaf, width) in &ty.leaves {
            // A field of one bit may hold -1, so it is only tested for truth.
            let (leaf, value) = (
                leaf.replace('@', variable),
                self.below(1 << (width - 1).clamp(1, 30)),
            );
            write!(fill, "{leaf} = {value}; ").unwrap();
            write!(
                check,
                "SAME({}{leaf}, {value}) ",
                if *width == 1 { "!!" } else { "" }
            )
            .unwrap();
        }
        (fill, check)
    }

    /// The header, the callees and the caller.
    fn program(&mut self) -> [String; 3] {
        let mut header: String = (0..RECORDS).fold(PRELUDE.into(), |text, _| text + &self.record());
        let (mut callees, mut caller) = (
            String::from("#include \"abi.h\"\n"),
            String::from("#include \"abi.h\"\nint main(void) {\n"),
        );
        for (index, Type { name, .. }) in self.records.iter().enumerate() {
            writeln!(
                callees,
                "unsigned long shape{index} = sizeof({name}) * 100 + _Alignof({name});"
            )
            .unwrap();
            writeln!(
                caller,
                "extern unsigned long shape{index}; SAME(shape{index}, sizeof({name}) * 100 + _Alignof({name}))"
            )
            .unwrap();
        }
        for index in 0..FUNCTIONS {
            let (result, count) = (self.any_type(7), 1 + self.below(12));
            let fixed = if self.below(3) == 0 {
                1 + self.below(count)
            } else {
                count
            };
            let (mut params, mut arguments, mut before, mut inside) =
                (Vec::new(), Vec::new(), String::new(), String::new());
            for position in 0..count {
                let (mut ty, name) = (self.any_type(5), format!("a{position}"));
                // gcc passes these on the stack, but its own `va_arg` looks for them in registers.
                while is_aarch64()
                    && position >= fixed
                    && ["Floats1", "Halves2"].contains(&&*ty.name)
                {
                    ty = self.any_type(5);
                }
                let (fill, check) = self.values(&ty, &name);
                if position < fixed {
                    params.push(format!("{} {name}", ty.name));
                } else {
                    if position == fixed {
                        params.push("...".into());
                        write!(inside, "va_list list; va_start(list, a{}); ", fixed - 1).unwrap();
                    }
                    let is_narrow = INTEGERS
                        .iter()
                        .any(|&(name, width)| name == ty.name && width < 32);
                    let passed = if is_narrow {
                        "int"
                    } else if ty.name == "float" {
                        "double"
                    } else {
                        &ty.name
                    };
                    write!(inside, "{} {name} = va_arg(list, {passed}); ", ty.name).unwrap();
                }
                (before, inside) = (before + &fill, inside + &check);
                arguments.push(name);
            }
            let (prototype, (fill, check)) = (
                format!("{} f{index}({})", result.name, params.join(", ")),
                self.values(&result, "r"),
            );
            writeln!(header, "{prototype};").unwrap();
            writeln!(callees, "{prototype} {{ {inside}{fill}return r; }}").unwrap();
            writeln!(
                caller,
                "{{ {before}{} r = f{index}({}); {check}}}",
                result.name,
                arguments.join(", ")
            )
            .unwrap();
        }
        [header, callees, caller + "puts(\"done\");\n}\n"]
    }
}

#[test]
fn calls_agree_with_the_system_compiler() {
    for seed in seeds() {
        let mut generator = Generator {
            random: Random::new(seed),
            records: Vec::new(),
        };
        let scratch = Scratch::new(seed);
        for (name, text) in ["abi.h", "callees.c", "caller.c"]
            .into_iter()
            .zip(generator.program())
        {
            scratch.write(name, &text);
        }
        scratch.run("cc", &["-w", "-Wno-psabi", "-c", "callees.c", "caller.c"]);
        for level in ["-O0", "-O2"] {
            for [ours, theirs] in [["caller.c", "callees.o"], ["callees.c", "caller.o"]] {
                scratch.run(QUADCC, &["-w", level, ours, theirs, "-o", "program"]);
                assert_eq!(
                    scratch.run("./program", &[]),
                    "done\n",
                    "{ours} at {level}, {scratch}"
                );
            }
        }
    }
}
