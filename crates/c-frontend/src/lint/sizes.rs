//! The `-Wsizeof` family and `-Wmemset`: the size of a pointer is taken for that of what it points to.

use quad_base::{Diagnostic, Loc, Warning};

use super::Linter;
use crate::ast::{BinaryOp, ExprId, ExprKind};
use crate::query::Call;
use crate::types::Ty;
use crate::unit::DeclKind;

/// What a `sizeof` measured. The tree has only the number.
#[derive(Clone, Copy)]
pub struct SizeOf {
    pub result: ExprId,
    pub ty: Ty,
    pub operand: Option<ExprId>,
}

/// Functions, with the index of their size and those of the pointers that it is about.
const SIZED: &[(&[u8], usize, &[usize])] = &[
    (b"memset", 2, &[0]),
    (b"bzero", 1, &[0]),
    (b"memcpy", 2, &[0, 1]),
    (b"memmove", 2, &[0, 1]),
    (b"memcmp", 2, &[0, 1]),
    (b"memchr", 2, &[0]),
    (b"strncpy", 2, &[0, 1]),
    (b"strncat", 2, &[0, 1]),
    (b"strncmp", 2, &[0, 1]),
    (b"strncasecmp", 2, &[0, 1]),
    (b"strndup", 1, &[0]),
    (b"snprintf", 1, &[0]),
    (b"vsnprintf", 1, &[0]),
];

#[inline]
pub fn note(lint: &mut Linter, size: SizeOf) {
    if lint.session.warnings.is_thorough() {
        lint.notes.sizes.push(size);
    }
    if let Some(operand) = size.operand
        && let ExprKind::Name(id) = lint.kind(operand)
        && matches!(lint.unit.decls[id].kind, DeclKind::Parameter { .. })
        && lint
            .notes
            .array_parameters
            .contains_key(&lint.unit.decls[id].loc)
    {
        let (name, declared) = lint.spell(lint.unit.name_of(id));
        let message = format!(
            "'{name}' is a parameter, so this is the size of {}, not of an array",
            lint.quote(size.ty)
        );
        let diagnostic =
            Diagnostic::named(Warning::SizeofArrayArgument, lint.loc(operand), message);
        lint.session.report(
            diagnostic
                .with_note(declared, "it is declared here")
                .with_help("pass the length as another parameter"),
        );
    }
}

fn size_of(lint: &Linter, expr: ExprId) -> Option<SizeOf> {
    let sizes = &lint.notes.sizes;
    let index = sizes.binary_search_by_key(&lint.written(expr), |size| size.result);
    Some(sizes[index.ok()?])
}

/// `sizeof p / sizeof p[0]`
#[inline]
pub fn division(
    lint: &mut Linter,
    op: BinaryOp,
    left: ExprId,
    right: ExprId,
    loc: Loc,
) -> Option<()> {
    if op != BinaryOp::Divide {
        return None;
    }
    let whole = size_of(lint, left)?;
    let part = size_of(lint, right)?;
    let unit = lint.unit;
    let types = &unit.types;
    let is_parameter = whole
        .operand
        .and_then(|operand| unit.named(operand))
        .is_some_and(|id| {
            lint.notes
                .array_parameters
                .contains_key(&lint.unit.decls[id].loc)
        });
    if types
        .pointee(whole.ty)
        .is_some_and(|target| types.compatible_unqualified(target, part.ty))
        && !is_parameter
    {
        let message = format!(
            "this divides the size of the pointer {}, so it is not the length of an array",
            lint.quote(whole.ty)
        );
        lint.session.warn(Warning::SizeofPointerDiv, loc, message);
    }
    let (element, _) = unit.fixed_array(whole.ty)?;
    // Parentheses around the divisor say that it is meant.
    let (before, _) = lint.session.sources.text_around(lint.loc(part.result))?;
    let is_meant = before.trim_ascii_end().ends_with(b"(")
        || types.size(element) == 1
        || types.is_array(element);
    if !is_meant && types.size(element) != types.size(part.ty) {
        let message = format!(
            "the elements are {}, not {}, so this is not their number",
            lint.quote(element),
            lint.quote(part.ty)
        );
        lint.session.warn(Warning::SizeofArrayDiv, loc, message);
    }
    Some(())
}

/// `memset(p, 0, sizeof p)`
pub fn memory_access(lint: &mut Linter, call: Call) -> Option<()> {
    let unit = lint.unit;
    if lint.notes.sizes.is_empty() {
        return None;
    }
    let name = call.library_name(unit, &lint.session.names);
    let &(name, size, pointers) = SIZED.iter().find(|row| row.0 == name)?;
    let size = size_of(lint, *call.arguments.get(size)?)?;
    for &index in pointers {
        let pointer = lint.written(*call.arguments.get(index)?);
        let is_same = size
            .operand
            .is_some_and(|operand| unit.is_same(operand, pointer));
        let is_same_type = unit.types.compatible_unqualified(size.ty, lint.ty(pointer))
            && unit
                .types
                .pointee(size.ty)
                .is_some_and(|target| !unit.types.is_void(target) && unit.types.size(target) > 1);
        let loc = lint.loc(size.result).span("sizeof".len());
        if unit.types.pointee(size.ty).is_some() && (is_same || is_same_type) {
            let message = format!(
                "this is the size of the pointer {}, not of what it points to",
                lint.quote(size.ty)
            );
            let mut diagnostic = Diagnostic::named(Warning::SizeofPointerMemaccess, loc, message);
            // The size of one character is not meant either.
            if is_same
                && unit
                    .types
                    .pointee(size.ty)
                    .is_some_and(|target| unit.types.record(target).is_some())
                && let Some(start) = lint.start_of_object(size.operand?)
            {
                diagnostic = diagnostic
                    .with_help("write '*' to measure what it points to")
                    .with_edit(start.span(0), "*");
            }
            lint.session.report(diagnostic);
            break;
        }
        let destination = lint.ty(lint.written(call.arguments[0]));
        let is_source_array = is_same
            && index == 1
            && matches!(name, b"strncpy" | b"strncat")
            && unit.named(pointer).is_some();
        if is_source_array
            && (!unit.types.is_array(destination)
                || unit.types.size(size.ty) != unit.types.size(destination))
        {
            lint.session.warn(
                Warning::SizeofPointerMemaccess,
                loc,
                "this is the size of the source, not of the destination",
            );
        }
    }
    Some(())
}

/// `memset(p, size, 0)`, and `memset(numbers, 0, COUNT)`
pub fn memset(lint: &mut Linter, call: Call) -> Option<()> {
    let unit = lint.unit;
    let &[pointer, value, size] = call.arguments else {
        return None;
    };
    let count = unit.constant(size)?;
    let is_literal = matches!(lint.kind(lint.written(size)), ExprKind::Integer(0))
        && lint.is_written(lint.loc(size), "0");
    if is_literal && !lint.loc(size).is_expanded() && unit.constant(value) != Some(0) {
        let message = "this 'memset' sets no bytes";
        lint.advise(
            Warning::MemsetTransposedArgs,
            lint.loc(call.expr),
            message,
            "the value comes second, and the size last",
        );
    }
    let (element, length) = unit.fixed_array(lint.ty(unit.addressed(pointer)?))?;
    let each = unit.types.size(element);
    if count == length.into() && each > 1 && length > 1 {
        let message = format!(
            "{count} is the number of elements, but 'memset' counts bytes, and each element has {each}"
        );
        lint.session
            .warn(Warning::MemsetEltSize, lint.loc(size), message);
    }
    Some(())
}
