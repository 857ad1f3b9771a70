//! What the C library's functions do with their arguments: `-Wstringop-overflow`, `-Wstringop-overread`,
//! `-Wfree-nonheap-object`, `-Wmismatched-dealloc`, `-Walloc-size-larger-than`, `-Wrestrict` and `-Wnonnull`.

use quad_base::{Diagnostic, Loc, Warning, counted};
use quad_c_frontend::ast::{BinaryOp, ExprId};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::query::Call;
use quad_c_frontend::unit::DeclId;

use super::strings::{self, Text};
use super::{bounds, lifetime, output, with_origin};
use crate::state::FlawKind;
use crate::value::{Origin, Value};
use crate::walk::Walk;
use Effect::*;

/// One thing that a function does. The numbers are indices of arguments.
#[derive(Clone, Copy)]
pub enum Effect {
    /// A pointer, and the arguments whose product is a number of bytes.
    Writes(usize, &'static [usize]),
    Reads(usize, &'static [usize]),
    /// The function that takes the result back, and the arguments whose product is its size.
    Allocates(&'static str, &'static [usize]),
    /// The block that it has just allocated holds nothing yet.
    LeavesUnset,
    /// The first two arguments must be at least as many bytes apart as the third says.
    KeepsApart,
    Releases(&'static str),
    Reallocates,
    AllocatesOnStack,
    Measures,
    /// It only reads the string that is its first argument.
    ReadsString,
    Compares,
    Copies,
    Appends,
    CopiesAtMost,
    AppendsAtMost,
    /// The index of the format. A size comes before it if that is 2.
    Prints(usize),
}

pub fn contract(name: &[u8]) -> Option<&'static [Effect]> {
    Some(match name {
        b"memcpy" | b"mempcpy" => &[Writes(0, &[2]), Reads(1, &[2]), KeepsApart],
        b"memmove" => &[Writes(0, &[2]), Reads(1, &[2])],
        b"memcmp" => &[Reads(0, &[2]), Reads(1, &[2])],
        b"memset" => &[Writes(0, &[2])],
        b"bzero" | b"explicit_bzero" | b"fgets" | b"getcwd" | b"gethostname" => &[Writes(0, &[1])],
        b"read" | b"pread" | b"readlink" => &[Writes(1, &[2])],
        b"write" | b"pwrite" => &[Reads(1, &[2])],
        b"fread" => &[Writes(0, &[1, 2])],
        b"fwrite" => &[Reads(0, &[1, 2])],
        b"strlen" => &[ReadsString, Measures],
        b"puts" | b"fputs" | b"atoi" => &[ReadsString],
        b"strcmp" => &[ReadsString, Compares],
        b"strcpy" | b"stpcpy" => &[Copies],
        b"strcat" => &[ReadsString, Appends],
        b"strncpy" => &[Writes(0, &[2]), CopiesAtMost],
        b"strncat" => &[AppendsAtMost],
        b"sprintf" => &[Prints(1)],
        b"snprintf" => &[Prints(2)],
        b"malloc" => &[Allocates("free", &[0]), LeavesUnset],
        b"calloc" => &[Allocates("free", &[0, 1])],
        b"aligned_alloc" => &[Allocates("free", &[1])],
        b"realloc" => &[Reallocates, Allocates("free", &[1])],
        b"strdup" | b"strndup" => &[Allocates("free", &[])],
        b"alloca" => &[AllocatesOnStack],
        b"fopen" | b"fdopen" | b"tmpfile" => &[Allocates("fclose", &[])],
        b"popen" => &[Allocates("pclose", &[])],
        b"free" => &[Releases("free")],
        b"fclose" => &[Releases("fclose")],
        b"pclose" => &[Releases("pclose")],
        _ => return None,
    })
}

/// A call, with what is known of its arguments.
pub struct Arguments<'a> {
    pub call: Call<'a>,
    pub values: &'a [Value],
    pub texts: &'a [Text],
}

impl Arguments<'_> {
    pub fn value(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::Unknown)
    }

    pub fn name(&self, walk: &Walk) -> String {
        String::from_utf8_lossy(self.call.library_name(walk.unit, &walk.session.names)).into_owned()
    }

    pub fn loc(&self, walk: &Walk) -> Loc {
        walk.node(self.call.expr).loc
    }

    fn product(&self, factors: &[usize]) -> Value {
        match *factors {
            [only] => self.value(only),
            [first, second] => {
                let ranges = self.value(first).range().zip(self.value(second).range());
                ranges
                    .and_then(|(first, second)| first.apply(BinaryOp::Multiply, second))
                    .map_or(Value::Unknown, Value::Number)
            }
            _ => Value::Unknown,
        }
    }

    /// Reports `problem`, with where the object of the argument `index` comes from.
    pub fn report(&self, walk: &mut Walk, warning: Warning, index: usize, problem: String) {
        let name = self.name(walk);
        let mut finding = Diagnostic::named(
            warning,
            self.loc(walk).span(name.len()),
            format!("'{name}' {problem}"),
        );
        if let Value::Address(object, _) = self.value(index) {
            finding = with_origin(walk, finding, object);
        }
        walk.report(finding);
    }
}

/// Checks a call, and gives its result.
pub fn called(walk: &mut Walk, arguments: &Arguments, contract: Option<&[Effect]>) -> Value {
    if arguments.values.contains(&Value::NULL) {
        null_arguments(walk, arguments);
    }
    let loc = arguments.loc(walk);
    discouraged(walk, arguments.call);
    let mut result = Value::Unknown;
    for &effect in contract.unwrap_or_default() {
        match effect {
            Writes(pointer, size) => {
                _ = transfer(
                    walk,
                    arguments,
                    pointer,
                    arguments.product(size),
                    Warning::StringopOverflow,
                )
            }
            Reads(pointer, size) => {
                _ = transfer(
                    walk,
                    arguments,
                    pointer,
                    arguments.product(size),
                    Warning::StringopOverread,
                )
            }
            Allocates(releaser, size) => {
                let size = arguments.product(size);
                if let Some(range) = size.range()
                    && range.low > walk.session.warnings.largest_allocation.into()
                {
                    arguments.report(
                        walk,
                        Warning::AllocSizeLargerThan,
                        usize::MAX,
                        format!("is asked for {range} bytes, which is too many"),
                    );
                }
                result = walk.new_object(Origin::Allocated(releaser), size, loc);
            }
            AllocatesOnStack => {
                if let Some(range) = arguments.value(0).range()
                    && range.low > walk.session.warnings.largest_alloca.into()
                {
                    let problem =
                        format!("is asked for {range} bytes of the stack, which is too many");
                    arguments.report(walk, Warning::AllocaLargerThan, usize::MAX, problem);
                }
                result = walk.new_object(Origin::Stack, arguments.value(0), loc);
            }
            LeavesUnset => {
                if let Value::Address(block, _) = result {
                    walk.pending.fresh_block = Some(block);
                }
            }
            KeepsApart => _ = overlap(walk, arguments),
            Releases(releaser) => _ = release(walk, arguments, releaser, FlawKind::Freed(loc)),
            Reallocates => _ = release(walk, arguments, "free", FlawKind::Reallocated(loc)),
            Measures => result = strings::measure(walk, arguments),
            ReadsString => _ = strings::read(walk, arguments),
            Compares => _ = strings::compare(walk, arguments),
            Copies => _ = strings::copy(walk, arguments, false),
            Appends => _ = strings::copy(walk, arguments, true),
            CopiesAtMost => _ = strings::copy_at_most(walk, arguments),
            AppendsAtMost => _ = strings::append_at_most(walk, arguments),
            Prints(format) => {
                output::check(walk, arguments, format);
                walk.pending.has_printed = true;
            }
        }
    }
    result
}

/// `memcpy(small, large, sizeof large)`
fn transfer(
    walk: &mut Walk,
    arguments: &Arguments,
    pointer: usize,
    size: Value,
    warning: Warning,
) -> Option<()> {
    let least = size.range()?.low;
    let room = bounds::room(walk, arguments.value(pointer))?.max(0);
    if least > room {
        let verb = if warning == Warning::StringopOverflow {
            "write"
        } else {
            "read"
        };
        let problem = format!(
            "is told to {verb} {}, but the object has only {room}",
            counted(least as usize, "byte")
        );
        arguments.report(walk, warning, pointer, problem);
    }
    Some(())
}

/// `memcpy(line + 1, line, 5)`
fn overlap(walk: &mut Walk, arguments: &Arguments) -> Option<()> {
    let (Value::Address(target, Some(to)), Value::Address(source, Some(from))) =
        (arguments.value(0), arguments.value(1))
    else {
        return None;
    };
    let size = arguments.value(2).range()?.low;
    let distance = to.abs_diff(from);
    // As gcc does, this lets an object be copied onto itself.
    if target == source && distance != 0 && i128::from(distance) < size {
        let problem = format!(
            "copies {size} bytes between places that are {distance} apart, which only 'memmove' can do"
        );
        arguments.report(walk, Warning::Restrict, 0, problem);
    }
    Some(())
}

fn release(walk: &mut Walk, arguments: &Arguments, releaser: &str, flaw: FlawKind) -> Option<()> {
    let &pointer = arguments.call.arguments.first()?;
    let value = arguments.value(0);
    if let Value::Address(object, offset) = value {
        let (warning, problem) = match (walk.tables.objects[object].origin, offset) {
            (Origin::Allocated(right), _) if right != releaser => (
                Warning::MismatchedDealloc,
                format!("is given what only '{right}' can take"),
            ),
            (Origin::Allocated(_), Some(offset)) if offset != 0 => (
                Warning::FreeNonheapObject,
                format!("is given offset {offset} of a block, not its start"),
            ),
            (Origin::Allocated(_) | Origin::Unknown, _) => {
                (Warning::FreeNonheapObject, String::new())
            }
            _ if releaser != "free" => return None,
            _ => (
                Warning::FreeNonheapObject,
                "is given something that is not on the heap".to_owned(),
            ),
        };
        if !problem.is_empty() {
            arguments.report(walk, warning, 0, problem);
            return None;
        }
    }
    lifetime::released(walk, pointer, value, flaw);
    Some(())
}

/// The arguments that `attributes` say are never null, as bits.
fn never_null(walk: &Walk, function: DeclId) -> u64 {
    let bits = walk.unit.decls[function]
        .attributes
        .iter()
        .map(|attribute| match attribute {
            Attribute::NonNull(bits) => bits,
            Attribute::Format(format)
                if walk
                    .session
                    .sources
                    .is_system(walk.unit.decls[function].loc)
                    && format.string > 0
                    && is_standard_format(walk, function) =>
            {
                1 << (format.string - 1).min(63)
            }
            _ => 0,
        });
    bits.fold(0, |all, bits| all | bits)
}

/// Some functions with a format, such as `err`, take a null one.
fn is_standard_format(walk: &Walk, function: DeclId) -> bool {
    let name = walk.name(function);
    name.ends_with("printf") || name.ends_with("scanf")
}

/// `strlen(NULL)`
fn null_arguments(walk: &mut Walk, arguments: &Arguments) {
    let unit = walk.unit;
    let call = arguments.call;
    let bits = match (call.library_name(unit, &walk.session.names), call.function) {
        (b"memcpy" | b"memmove" | b"fputs", _) => 0b11,
        (b"memset" | b"strlen" | b"puts", _) => 0b1,
        (_, Some(function)) => never_null(walk, function),
        _ => return,
    };
    for (index, &argument) in call.arguments.iter().enumerate().take(64) {
        let node = walk.node(argument);
        if bits >> index & 1 == 1
            && arguments.value(index) == Value::NULL
            && unit.types.pointee(node.ty).is_some()
        {
            let message = format!(
                "argument {} is null, which this function does not allow",
                index + 1
            );
            walk.report(Diagnostic::named(
                Warning::Nonnull,
                arguments.loc(walk),
                message,
            ));
        }
    }
}

/// `condition` asks whether `pointer` is null.
pub fn null_test(walk: &mut Walk, pointer: ExprId, condition: ExprId) -> Option<()> {
    let bits =
        walk.unit.decls[walk.definition.decl]
            .attributes
            .find(|attribute| match attribute {
                Attribute::NonNull(bits) => Some(bits),
                _ => None,
            })?;
    let (id, _) = walk.read_variable(walk.unit.uncast(pointer))?;
    let index = walk
        .definition
        .params
        .iter()
        .take(64)
        .position(|&parameter| parameter == id)?;
    let loc = walk.node(condition).loc;
    if bits >> index & 1 == 1 && !walk.variables.get(id)?.is_ever_written() && !loc.is_expanded() {
        let message = format!(
            "'{}' is declared 'nonnull', so this test may be left out",
            walk.name(id)
        );
        walk.report(Diagnostic::named(Warning::NonnullCompare, loc, message));
    }
    Some(())
}

/// `-Wattribute-warning`. A call in a macro or an inline function is a check that an optimiser is meant to remove.
fn discouraged(walk: &mut Walk, call: Call) {
    let (unit, loc) = (walk.unit, walk.node(call.expr).loc);
    if let (Some(function), Some(reason)) = (call.function, call.warning_text(unit))
        && !loc.is_expanded()
        && !unit.decls[walk.definition.decl].inline.is_requested
    {
        let (name, reason) = (walk.name(function), walk.session.names.text(reason));
        let message = format!("'{name}' should not be called: {reason}");
        walk.report(Diagnostic::named(Warning::AttributeWarning, loc, message));
    }
}
