//! Random declarations with attributes in every position, measured at each level of their types.

use crate::support::{Random, compare_cases, seeds};

struct Generator {
    random: Random,
}

impl Generator {
    fn names(&mut self, can_reshape: bool) -> String {
        let mut names = Vec::new();
        for _ in 0..self.random.pick(&[1, 1, 2]) {
            names.push(match self.random.below(10) {
                0 => "packed".into(),
                1 => "unused".into(),
                2 if can_reshape => "vector_size(16)".into(),
                3 if can_reshape => format!("mode({})", self.random.pick(&["HI", "DI"])),
                _ => format!("aligned({})", 1 << self.random.below(5)),
            });
        }
        names.join(", ")
    }

    fn gnu(&mut self) -> String {
        if self.random.one_in(3) {
            format!("__attribute__(({})) ", self.names(true))
        } else {
            String::new()
        }
    }

    fn standard(&mut self) -> String {
        if !self.random.one_in(8) {
            return String::new();
        }
        let prefix = self.random.pick(&["gnu::", "gnu::", ""]);
        format!(
            "[[{prefix}{}]] ",
            self.names(false).replace(", ", &format!(", {prefix}"))
        )
    }

    /// A declarator for `name`, and a template of an expression for each type that it derives.
    fn declarator(&mut self, name: &str) -> (String, Vec<String>) {
        let mut text = name.to_owned();
        if !name.is_empty() {
            text += &self.standard();
        }
        let mut levels = vec!["@".to_owned()];
        let mut is_pointer = false;
        for _ in 0..self.random.below(4) {
            let last = levels.last().unwrap().clone();
            let kind = self.random.below(5);
            if !text.is_empty() && (is_pointer && kind >= 3 || self.random.one_in(4)) {
                text = format!("({}{text})", self.gnu());
            }
            match kind {
                3 => {
                    text = format!("{text}[4] {}", self.standard());
                    levels.push(format!("({last})[0]"));
                }
                4 if is_pointer => {
                    // The function type itself has nothing to measure.
                    text = format!("* {}{text}(void)", self.gnu());
                    levels.pop();
                    levels.extend([format!("({last})()"), format!("*({last})()")]);
                    continue;
                }
                _ => {
                    text = format!("* {}{}{text}", self.standard(), self.gnu());
                    levels.push(format!("*{last}"));
                }
            }
            is_pointer = kind != 3;
        }
        (text, levels)
    }

    fn specifiers(&mut self) -> String {
        let ty = match self.random.below(6) {
            0 => format!(
                "struct {}{{ char c; int i; }} {}",
                self.of_tag(),
                self.of_tag()
            ),
            1 => format!("enum {}{{ ONE = 1 }} {}", self.of_tag(), self.of_tag()),
            2 => format!("unsigned {}short", self.gnu()),
            _ => self.random.pick(&["int", "long"]).into(),
        };
        format!("{}{ty} {}{}", self.gnu(), self.gnu(), self.standard())
    }

    fn of_tag(&mut self) -> String {
        if self.random.one_in(2) {
            format!("__attribute__(({})) ", self.names(false))
        } else {
            String::new()
        }
    }

    fn case(&mut self) -> String {
        let kind = self.random.below(5);
        let specifiers = self.specifiers();
        let (declarator, levels) = self.declarator(if kind == 0 { "" } else { "x" });
        let leading = self.standard();
        let trailing = self.gnu();
        let declaration = format!("{specifiers} {declarator} {trailing}");
        let (mut text, object) = match kind {
            0 => (format!("__typeof__({specifiers} {declarator}) *p;"), "(*p)"),
            1 => (format!("{leading} typedef {declaration}; x *p;"), "(*p)"),
            2 => {
                let other = format!("{specifiers} y, {} {declarator} {trailing}", self.gnu());
                (format!("typedef {other}; x *p;"), "(*p)")
            }
            3 => (
                format!("struct {{ char c; {leading} {declaration}; }} s; MEASURE(s)"),
                "s.x",
            ),
            _ => (format!("{leading} static {declaration};"), "x"),
        };
        for level in levels {
            text += &format!(" MEASURE({})", level.replace('@', object));
        }
        text
    }
}

#[test]
fn attributes_agree_with_the_system_compiler() {
    for seed in seeds() {
        let mut generator = Generator {
            random: Random::new(seed),
        };
        let cases = (0..300).map(|_| generator.case()).collect();
        compare_cases(seed, "", cases, &["-O0"]);
    }
}
