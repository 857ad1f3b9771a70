//! Random structs, unions and signatures, passed between Quad's code and the system compiler's in both directions.
//!
//! `QUAD_ABI_SEEDS=200 cargo test --test abi` tries more than the usual few.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

const RECORDS: usize = 30;
const FUNCTIONS: usize = 40;

const PRELUDE: &str = "\
#include <stdarg.h>
#include <stdio.h>
typedef float Floats4 __attribute__((vector_size(16)));
typedef float Floats2 __attribute__((vector_size(8)));
typedef short Shorts4 __attribute__((vector_size(8)));
typedef char Chars4 __attribute__((vector_size(4)));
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
];

#[derive(Clone)]
struct Type {
    name: String,
    /// Each scalar inside, with `@` for the whole, and how many bits it can hold.
    leaves: Vec<(String, u64)>,
}

struct Generator {
    state: u64,
    records: Vec<Type>,
}

impl Generator {
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 33) % bound
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize].clone()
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
        let (ty, (integer, most)) = (self.any_type(2), self.pick(INTEGERS));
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
        let (members, mut leaves): (Vec<_>, Vec<_>) = (0..1 + self.below(4))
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
                let (ty, name) = (self.any_type(5), format!("a{position}"));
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

fn run(folder: &Path, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> String {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{arguments:?} in {folder:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn calls_agree_with_the_system_compiler() {
    let quadcc = env!("CARGO_BIN_EXE_quadcc");
    for seed in 0..std::env::var("QUAD_ABI_SEEDS").map_or(3, |count| count.parse().unwrap()) {
        let mut folder = tempfile::tempdir().unwrap();
        // A failure leaves the files behind.
        folder.disable_cleanup(true);
        let (path, texts) = (
            folder.path(),
            Generator {
                state: seed,
                records: Vec::new(),
            }
            .program(),
        );
        for (name, text) in ["abi.h", "callees.c", "caller.c"].into_iter().zip(texts) {
            fs::write(path.join(name), text).unwrap();
        }
        run(path, "cc", &["-w", "-c", "callees.c", "caller.c"]);
        for (level, [ours, theirs]) in ["-O0", "-O2"].into_iter().flat_map(|level| {
            [["caller.c", "callees.o"], ["callees.c", "caller.o"]].map(|files| (level, files))
        }) {
            run(path, quadcc, &["-w", level, ours, theirs, "-o", "program"]);
            assert_eq!(
                run(path, path.join("program"), &[]),
                "done\n",
                "seed {seed}, {ours} at {level}, in {path:?}"
            );
        }
        folder.disable_cleanup(false);
    }
}
