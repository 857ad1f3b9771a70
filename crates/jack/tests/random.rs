//! Seeded random programs must do the same on the VM emulator, as plain Hack code, and under `-O`.
//!
//! `QUAD_SEEDS` sets how many are tried.

mod support;

use quad_base::Style;
use quad_hack::run::End;
use quad_jack::Dialect;

const SEEDS: u64 = 300;
const CLASSES: usize = 2;
const SUBROUTINES: usize = 5;
/// Enough that the last ones cannot be reached by counting in A.
const FIELDS: usize = 11;
const CONSTANTS: &[&str] = &[
    "0", "1", "2", "3", "7", "16", "255", "16384", "20000", "32766", "32767", "(-1)", "(-2)",
    "(-20000)", "(-32767)", "(~32767)",
];
const OPERATORS: &[&str] = &["+", "+", "-", "-", "&", "|", "*"];
const COMPARISONS: &[&str] = &["<", ">", "=", "<=", ">=", "!="];

#[derive(Clone, Copy)]
struct Signature {
    is_method: bool,
    parameters: usize,
    /// A trivial one calls nothing and has no branch, so it may be inlined.
    is_trivial: bool,
}

/// Every program ends, because loops count, and because a subroutine that calls others first spends some of a
/// shared supply of fuel. Every index and divisor is masked into range.
struct Generator {
    state: u64,
    signatures: Vec<Signature>,
    /// The subroutine that is being written.
    current: Signature,
    loops: usize,
}

impl Generator {
    /// SplitMix64
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn variable(&mut self) -> String {
        match self.below(6) {
            0 => format!("s{}", self.below(2)),
            1 | 2 if self.current.is_method => format!("f{}", self.below(FIELDS)),
            2 | 3 if self.current.parameters > 0 => {
                format!("p{}", self.below(self.current.parameters))
            }
            _ => format!("v{}", self.below(3)),
        }
    }

    fn element(&mut self, depth: usize) -> String {
        match self.below(4) {
            0 => format!("table[{}]", self.below(16)),
            1 => format!(
                "table[({} & 7) + {}]",
                self.expression(depth),
                self.below(9)
            ),
            2 => format!("table[16][{} & 15]", self.expression(depth)),
            _ => format!("table[{} & 15]", self.expression(depth)),
        }
    }

    fn call(&mut self, depth: usize) -> String {
        let index = self.below(self.signatures.len());
        let (class, signature) = (index / SUBROUTINES, self.signatures[index]);
        let arguments: Vec<_> = (0..signature.parameters)
            .map(|_| self.expression(depth))
            .collect();
        let receiver = if signature.is_method {
            format!("C{class}.instance({})", self.below(2))
        } else {
            format!("C{class}")
        };
        format!("{receiver}.g{index}({})", arguments.join(", "))
    }

    fn condition(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.below(if depth == 0 { 4 } else { 8 }) {
            0..=3 => format!(
                "({} {} {})",
                self.expression(inner),
                self.pick(COMPARISONS),
                self.expression(inner)
            ),
            4 | 5 => format!(
                "({} {} {})",
                self.condition(inner),
                self.pick(&["&", "|", "="]),
                self.condition(inner)
            ),
            6 => format!("(~{})", self.condition(inner)),
            _ => self.expression(inner),
        }
    }

    fn expression(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.below(if depth == 0 { 6 } else { 18 }) {
            0 => self.pick(CONSTANTS).into(),
            1 => self.below(40).to_string(),
            2..=6 => self.variable(),
            7 | 8 => self.element(inner),
            9 => format!("({}{})", self.pick(&["-", "~"]), self.expression(inner)),
            10 => self.condition(inner),
            11 => format!(
                "({} / ({} | 1))",
                self.expression(inner),
                self.expression(inner)
            ),
            12 | 13 if !self.current.is_trivial => self.call(inner),
            _ => format!(
                "({} {} {})",
                self.expression(inner),
                self.pick(OPERATORS),
                self.expression(inner)
            ),
        }
    }

    fn assignment(&mut self, depth: usize) -> String {
        let target = if self.below(4) == 0 {
            self.element(1)
        } else {
            self.variable()
        };
        match self.below(4) {
            0 => format!(
                "let {target} = {target} {} {};\n",
                self.pick(OPERATORS),
                self.expression(depth / 2)
            ),
            _ => format!("let {target} = {};\n", self.expression(depth)),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        (0..1 + self.below(3))
            .map(|_| self.statement(depth))
            .collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 7 } else { 13 }) {
            0 => format!("do {};\n", self.call(1)),
            1 => format!("do Main.note({});\n", self.expression(2)),
            2 if self.below(4) == 0 => format!(
                "do Main.noteText(\"{}\");\n",
                &"a cab, abba"[self.below(11)..]
            ),
            2..=6 => self.assignment(3),
            7 => format!(
                "if ({}) {{\n{}}}\n",
                self.condition(2),
                self.block(depth - 1)
            ),
            8 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}\n",
                self.condition(2),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            9 if self.loops > 0 => format!(
                "if ({}) {{ {}; }}\n",
                self.condition(1),
                self.pick(&["break", "continue"])
            ),
            9 | 10 => format!(
                "if ({}) {{ return {}; }}\n",
                self.condition(1),
                self.expression(2)
            ),
            _ => {
                self.loops += 1;
                let (counter, also) = (
                    format!("i{}", self.loops),
                    if self.below(2) == 0 {
                        self.condition(1)
                    } else {
                        "true".into()
                    },
                );
                let body = self.block(depth - 1);
                self.loops -= 1;
                format!(
                    "for ({counter} = 0; ({counter} < 3) & {also}; {counter} = {counter} + 1) {{\n{body}}}\n"
                )
            }
        }
    }

    fn subroutine(&mut self, index: usize) -> String {
        self.current = self.signatures[index];
        let kind = if self.current.is_method {
            "method"
        } else {
            "function"
        };
        let parameters: Vec<_> = (0..self.current.parameters)
            .map(|parameter| format!("int p{parameter}"))
            .collect();
        let (body, result) = if self.current.is_trivial {
            (
                if self.below(2) == 0 {
                    self.assignment(0)
                } else {
                    String::new()
                },
                self.expression(1),
            )
        } else {
            let body = format!(
                "if (Main.isSpent()) {{ return {}; }}\n{}{}",
                self.expression(0),
                self.block(2),
                self.block(1)
            );
            (body, self.expression(2))
        };
        format!(
            "{kind} int g{index}({}) {{\nvar int v0, v1, v2, i1, i2;\n{body}return {result};\n}}\n",
            parameters.join(", ")
        )
    }

    fn class(&mut self, class: usize) -> (String, String) {
        let fields: Vec<_> = (0..FIELDS).map(|field| format!("f{field}")).collect();
        let subroutines: String = (0..SUBROUTINES)
            .map(|index| self.subroutine(class * SUBROUTINES + index))
            .collect();
        let text = format!(
            "class C{class} {{ static int s0, s1; static Array table, objects; field int {};
            constructor C{class} new() {{ return this; }}
            function C{class} instance(int which) {{ return objects[which]; }}
            function void start(Array shared) {{
                let table = shared; let objects = Array.new(2);
                let objects[0] = C{class}.new(); let objects[1] = C{class}.new();
                return;
            }}
            function int statics() {{ return s0 - s1; }}
            {subroutines}}}",
            fields.join(", ")
        );
        (format!("C{class}.jack"), text)
    }

    fn main_class(&mut self) -> (String, String) {
        self.current = Signature {
            is_method: false,
            parameters: 0,
            is_trivial: false,
        };
        let each_class = |line: &str| {
            (0..CLASSES)
                .map(|class| line.replace('#', &class.to_string()))
                .collect::<String>()
        };
        let calls: String = (0..12)
            .map(|_| format!("let fuel = 15; do Main.note({});\n", self.call(1)))
            .collect();
        let text = format!(
            "class Main {{ static int fuel, sum, s0, s1; static Array table;
            function boolean isSpent() {{ let fuel = fuel - 1; return fuel < 0; }}
            function void note(int value) {{ let sum = sum + sum + sum + value + 1; return; }}
            function void noteText(String text) {{
                var int i;
                for (i = 0; i < text.length(); i = i + 1) {{ do Main.note(text.charAt(i)); }}
                do text.dispose();
                return;
            }}
            function void main() {{
                var int v0, v1, v2;
                let table = Array.new(17); let table[16] = Array.new(16);
                let v0 = {}; let v1 = {};
                {}{calls}{}
                do Memory.poke(16384, sum);
                return;
            }} }}",
            self.pick(CONSTANTS),
            self.below(32768),
            each_class("do C#.start(table);"),
            each_class("do Main.note(C#.statics());"),
        );
        ("Main.jack".into(), text)
    }
}

fn program(seed: u64) -> Vec<(String, String)> {
    let current = Signature {
        is_method: false,
        parameters: 0,
        is_trivial: false,
    };
    let mut generator = Generator {
        state: seed,
        signatures: Vec::new(),
        current,
        loops: 0,
    };
    for _ in 0..CLASSES * SUBROUTINES {
        let [is_method, is_trivial] = [2, 2].map(|odds| generator.below(odds) == 0);
        let parameters = generator.below(4);
        generator.signatures.push(Signature {
            is_method,
            parameters,
            is_trivial,
        });
    }
    let mut files: Vec<_> = (0..CLASSES).map(|class| generator.class(class)).collect();
    files.push(generator.main_class());
    files
}

#[test]
fn random_programs_agree_on_every_machine() {
    let seeds = std::env::var("QUAD_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let files = program(seed);
        let context = format!(
            "seed {seed}\n{}",
            files
                .iter()
                .map(|file| &*file.1)
                .collect::<Vec<_>>()
                .join("\n")
        );
        let (mut session, program) = support::build(
            &files,
            Dialect {
                extensions: true,
                precedence: false,
            },
        );
        let program = program
            .unwrap_or_else(|| panic!("{}{context}", session.render_diagnostics(Style::Plain)));
        let expected = support::run(&mut session, &program, None, "");
        assert_eq!(expected.end, End::Halted, "{context}");
        support::assert_hack_agrees(&mut session, &program, "", &expected, &context);
    }
}
