//! Types as a programmer would write them.

use quad_base::{Interner, Symbol};

use super::{Length, Qualifiers, RecordKind, Ty, TypeKind};
use crate::Unit;

impl Qualifiers {
    /// The keywords, each followed by a space.
    pub fn words(self) -> String {
        let words = [
            (Self::CONST, "const "),
            (Self::VOLATILE, "volatile "),
            (Self::RESTRICT, "restrict "),
            (Self::ATOMIC, "_Atomic "),
            (Self::FS, "__seg_fs "),
            (Self::GS, "__seg_gs "),
        ];
        words
            .iter()
            .filter(|row| self.has(row.0))
            .map(|row| row.1)
            .collect()
    }
}

impl Unit {
    /// `ty` as a type name, such as `const char *`.
    pub fn type_name(&self, ty: Ty, names: &Interner) -> String {
        self.declaration(ty, "", names)
    }

    /// A declaration of `name` with the type `ty`, such as `int scores[10]`.
    pub fn declaration(&self, ty: Ty, name: &str, names: &Interner) -> String {
        TypePrinter {
            unit: self,
            names,
            uses_typedefs: true,
            depth: 0,
        }
        .declaration(ty, name.to_owned())
    }

    /// `ty` in quotes for a message, with what it stands for if a typedef hides that.
    pub fn quoted_type(&self, ty: Ty, names: &Interner) -> String {
        let written = self.type_name(ty, names);
        let plain = TypePrinter {
            unit: self,
            names,
            uses_typedefs: false,
            depth: 0,
        }
        .declaration(ty, String::new());
        if plain == written {
            format!("'{written}'")
        } else {
            format!("'{written}' (that is, '{plain}')")
        }
    }
}

#[derive(Clone, Copy)]
struct TypePrinter<'a> {
    unit: &'a Unit,
    names: &'a Interner,
    uses_typedefs: bool,
    /// How many parameter lists enclose the type.
    depth: u32,
}

impl TypePrinter<'_> {
    /// Wraps `declarator` in one derivation after another, until only specifiers are left.
    fn declaration(self, mut ty: Ty, mut declarator: String) -> String {
        let types = &self.unit.types;
        let tagged = |keyword: &str, tag: Option<Symbol>| {
            format!(
                "{keyword} {}",
                tag.map_or("<anonymous>".into(), |tag| self.names.text(tag))
            )
        };
        let specifiers = loop {
            let is_anonymous = match types.kind(ty) {
                TypeKind::Record(id) => types.records[id].tag.is_none(),
                TypeKind::Enum(id) => types.enums[id].tag.is_none(),
                _ => false,
            };
            if let Some(typedef) = types.typedef(ty)
                && (self.uses_typedefs || is_anonymous)
            {
                break self.names.text(self.unit.decls[typedef].name).into_owned();
            }
            if declarator.starts_with('*') && (types.is_array(ty) || types.is_function(ty)) {
                declarator = format!("({declarator})");
            }
            ty = match types.kind(ty) {
                TypeKind::Error => break "<error>".to_owned(),
                TypeKind::Void => break "void".to_owned(),
                TypeKind::NullPointer => break "nullptr_t".to_owned(),
                TypeKind::Int(kind) => break kind.name(),
                TypeKind::Float(kind) => break kind.name().to_owned(),
                TypeKind::Decimal(kind) => break kind.name().to_owned(),
                TypeKind::Complex(part) => {
                    break format!("_Complex {}", self.declaration(part, String::new()));
                }
                TypeKind::Vector(element, count) => {
                    break format!(
                        "__vector({count}) {}",
                        self.declaration(element, String::new())
                    );
                }
                TypeKind::Enum(id) => break tagged("enum", types.enums[id].tag),
                TypeKind::Record(id) => {
                    let record = &types.records[id];
                    break tagged(
                        if record.kind == RecordKind::Union {
                            "union"
                        } else {
                            "struct"
                        },
                        record.tag,
                    );
                }
                TypeKind::Pointer(target) => {
                    declarator = format!("*{}{declarator}", ty.qualifiers().words())
                        .trim_end()
                        .to_owned();
                    target
                }
                TypeKind::Array(element, length) => {
                    declarator += &match length {
                        Length::Unknown => "[]".to_owned(),
                        Length::Fixed(length) => format!("[{length}]"),
                        Length::Variable(_) => "[*]".to_owned(),
                    };
                    element
                }
                TypeKind::Function(id) => {
                    declarator += &format!("({})", self.parameters(id));
                    types.functions[id].result
                }
            };
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') {
            ""
        } else {
            " "
        };
        format!("{}{specifiers}{gap}{declarator}", ty.qualifiers().words())
    }

    fn parameters(self, id: super::FunctionTypeId) -> String {
        let function = self.unit.types.functions[id];
        // Typedefs can double the length of a spelling at each level.
        if self.depth >= 4 {
            return "…".to_owned();
        }
        if !function.has_prototype {
            return String::new();
        }
        let inner = TypePrinter {
            depth: self.depth + 1,
            ..self
        };
        let params = self.unit.types.params[function.params]
            .iter()
            .map(|&ty| inner.declaration(ty, String::new()));
        let mut params: Vec<String> = params.collect();
        if function.is_variadic {
            params.push("...".to_owned());
        }
        if params.is_empty() {
            "void".to_owned()
        } else {
            params.join(", ")
        }
    }
}
