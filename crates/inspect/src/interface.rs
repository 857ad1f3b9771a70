//! The types of a module's functions and variables as JSON, for foreign callers. `docs/embedding.md` has the format.

use quad_ir::{Encoding, Linkage, Module, Qualifier, RecordKind, Representation, SourceType, text};
use serde_json::{Map, Value, json};

pub fn interface(module: &Module) -> String {
    let external = module
        .globals
        .as_slice()
        .iter()
        .filter(|global| global.linkage != Linkage::Internal);
    let symbols: Map<String, Value> = external
        .filter_map(|global| Some((global.name.clone(), global.source_type?.index().into())))
        .collect();
    let mut types = Vec::new();
    for (id, ty) in module.source_types.iter() {
        let mut description = describe(ty);
        if let Some(representation) = &module.representations[id] {
            add_representation(representation, &mut description);
        }
        types.push(description);
    }
    json!({ "version": 1, "symbols": symbols, "types": types }).to_string()
}

fn add_representation(representation: &Representation, description: &mut Value) {
    description["size"] = representation.size.into();
    description["align"] = representation.align.into();
    if let Some(width) = representation.width {
        description["bits"] = width.into();
    }
    if let Some((argument, result)) = &representation.passing {
        description["as_argument"] = text::passing(argument).into();
        description["as_result"] = text::passing(result).into();
    }
}

fn describe(ty: &SourceType) -> Value {
    match ty {
        SourceType::Void => json!({ "kind": "void" }),
        SourceType::Base {
            name,
            size,
            encoding,
        } => {
            let kind = match encoding {
                Encoding::Boolean => "bool",
                Encoding::Float => "float",
                Encoding::Complex | Encoding::Decimal => "other",
                _ => "integer",
            };
            json!({ "kind": kind, "name": name, "size": size, "signed": matches!(encoding, Encoding::Signed | Encoding::SignedChar) })
        }
        SourceType::Vector { .. } => json!({ "kind": "other", "name": "vector" }),
        SourceType::Pointer(target) => json!({ "kind": "pointer", "target": target.index() }),
        SourceType::Array { element, length } => {
            json!({ "kind": "array", "target": element.index(), "length": length })
        }
        SourceType::Qualified(qualifier, target) => {
            json!({ "kind": "alias", "target": target.index(), "const": *qualifier == Qualifier::Const })
        }
        SourceType::Typedef { name, target, .. } => {
            json!({ "kind": "alias", "target": target.index(), "name": name })
        }
        SourceType::Enum { underlying, .. } => {
            json!({ "kind": "alias", "target": underlying.index() })
        }
        SourceType::Function {
            result,
            params,
            is_variadic,
            ..
        } => {
            let parameters: Vec<usize> = params.iter().map(|param| param.index()).collect();
            json!({ "kind": "function", "result": result.index(), "parameters": parameters, "variadic": is_variadic })
        }
        SourceType::Record {
            kind,
            tag,
            size,
            members,
            ..
        } => {
            let members = members.iter().map(|member| {
                let mut described =
                    json!({ "name": member.name, "type": member.ty.index(), "offset": member.bit_offset });
                if let Some(width) = member.bit_width { described["bits"] = width.into(); }
                described
            });
            let kind = if *kind == RecordKind::Union {
                "union"
            } else {
                "struct"
            };
            json!({ "kind": kind, "name": tag, "size": size, "members": Vec::from_iter(members) })
        }
    }
}
