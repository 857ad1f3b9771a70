//! Random initialisers, with designators, ranges, missing braces and overrides.

use crate::support::{Random, compare_cases, seeds};

/// Each list initialises a static object, and with values that are not constant a local one, which must be the same.
const PRELUDE: &str = r#"
volatile int zero;
#define STATIC(...) { enum { Z }; static T object = __VA_ARGS__; dump(&object, sizeof object); }
#ifdef __QUAD__
#define LOCAL(...) { int Z = zero; T object = __VA_ARGS__; dump(&object, sizeof object); }
#else
#define LOCAL STATIC
#endif
"#;

#[derive(Clone)]
enum Type {
    Scalar,
    Text,
    Array(Box<Type>, u64),
    /// A tag, and members whose names are `m0` and so on.
    Record(String, Vec<Type>),
}

struct Generator {
    random: Random,
    definitions: String,
    tags: u32,
    has_literal: bool,
}

impl Generator {
    /// A type, and a declaration of `name` with it.
    fn declare(&mut self, name: &str, depth: u32, is_member: bool) -> (Type, String) {
        let kind = if depth == 0 {
            self.random.below(3)
        } else {
            1 + self.random.below(7)
        };
        match kind {
            0 if is_member => (
                Type::Scalar,
                format!("unsigned {name} : {}", 7 + self.random.below(9)),
            ),
            0 | 1 => (
                Type::Scalar,
                format!(
                    "{} {name}",
                    self.random.pick(&["char", "short", "int", "long"])
                ),
            ),
            2 => (Type::Text, format!("char {name}[6]")),
            3 | 4 => {
                let length = 1 + self.random.below(3);
                let (element, text) = self.declare(&format!("{name}[{length}]"), depth - 1, false);
                (Type::Array(Box::new(element), length), text)
            }
            _ => {
                self.tags += 1;
                let tag = format!(
                    "{} R{}",
                    if kind == 5 { "union" } else { "struct" },
                    self.tags
                );
                let mut members = Vec::new();
                let mut body = String::new();
                for index in 0..2 + self.random.below(2) {
                    let (ty, text) = self.declare(&format!("m{index}"), depth - 1, true);
                    members.push(ty);
                    body += &format!("{text}; ");
                }
                self.definitions += &format!("{tag} {{ {body}}}; ");
                let text = format!("{tag} {name}");
                (Type::Record(tag, members), text)
            }
        }
    }

    fn number(&mut self) -> String {
        format!("Z + {}", 1 + self.random.below(120))
    }

    /// One designator for a part of `ty`, and that part's type.
    fn designator(&mut self, ty: &Type) -> Option<(String, Type)> {
        let (element, length) = match ty {
            Type::Scalar => return None,
            Type::Record(_, members) => {
                let index = self.random.below(members.len() as u64);
                return Some((format!(".m{index}"), members[index as usize].clone()));
            }
            Type::Text => (Type::Scalar, 6),
            Type::Array(element, length) => ((**element).clone(), *length),
        };
        let low = self.random.below(length);
        if self.random.one_in(3) {
            let high = low + self.random.below(length - low);
            return Some((format!("[{low} ... {high}]"), element));
        }
        Some((format!("[{low}]"), element))
    }

    fn value(&mut self, ty: &Type) -> String {
        match ty {
            Type::Scalar => self.number(),
            _ if self.random.one_in(6) => self.number(),
            Type::Text if !self.random.one_in(3) => {
                format!("{:?}", &"abcdef"[self.random.below(7) as usize..])
            }
            Type::Record(tag, _) if self.random.one_in(8) => {
                self.has_literal = true;
                format!("({tag}){}", self.list(ty))
            }
            _ => self.list(ty),
        }
    }

    fn list(&mut self, ty: &Type) -> String {
        let mut items = Vec::new();
        for _ in 0..self.random.below(5) {
            let Some((mut path, mut part)) = self.designator(ty) else {
                break;
            };
            while self.random.one_in(2)
                && let Some((step, inner)) = self.designator(&part)
            {
                path += &step;
                part = inner;
            }
            items.push(format!("{path} = {}", self.value(&part)));
            if self.random.one_in(5) {
                items.push(self.number());
            }
        }
        format!("{{{}}}", items.join(", "))
    }

    fn case(&mut self) -> String {
        self.has_literal = false;
        let (ty, declaration) = self.declare("T", 3, false);
        let list = if matches!(ty, Type::Scalar) {
            self.number()
        } else {
            self.list(&ty)
        };
        let definitions = std::mem::take(&mut self.definitions);
        let mut text = format!("{definitions} typedef {declaration}; STATIC({list})");
        // In a local, a literal is a value like any other, which an override drops whole.
        if !self.has_literal {
            text += &format!(" LOCAL({list})");
        }
        text
    }
}

#[test]
fn initializers_agree_with_the_system_compiler() {
    for seed in seeds() {
        let mut generator = Generator {
            random: Random::new(seed),
            definitions: String::new(),
            tags: 0,
            has_literal: false,
        };
        let cases = (0..100).map(|_| generator.case()).collect();
        compare_cases(seed, PRELUDE, cases, &["-O0", "-O2"]);
    }
}
