//! The `-Wformat` family: checks the arguments of `printf`, `scanf` and their like against the format string.

use quad_base::{Diagnostic, Loc, Span, Warning};
use quad_fault::format::{Amount, Conversion, Conversions, Family};

use super::{Linter, address};
use crate::ast::{ExprId, ExprKind};
use crate::attribute::{Attribute, Format, FormatFamily};
use crate::query::Call;
use crate::types::{FloatKind, IntKind, Qualifiers, Ty, TypeKind, Types};

const LENGTHS: &[u8] = b"hlLqjzZt";

/// How many operators deep to look for the literals of a format.
const DEEPEST: u32 = 16;

/// The conversions of glibc's `strftime`.
const TIME_LETTERS: &[u8] = b"aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ+%";

/// Each of `printf`'s flags, with the letters that it means something for.
const FLAGS: &[(u8, &str)] = &[
    (b'#', "oxXbBaAeEfFgG"),
    (b'0', "diouxXbBaAeEfFgG"),
    (b'+', "diaAeEfFgG"),
    (b' ', "diaAeEfFgG"),
];

/// What a conversion takes. Signedness does not matter.
#[derive(Clone, Copy)]
enum Wanted {
    Value(Ty),
    PointerTo(Ty),
    AnyPointer,
    Nothing,
}

/// A conversion in a literal that is being checked.
#[derive(Clone, Copy)]
struct Directive<'a> {
    conversion: Conversion<'a>,
    family: Family,
    literal: Loc,
    /// Where it is written, if the literal is plain enough to tell.
    span: Option<Span>,
}

impl Directive<'_> {
    fn text(&self) -> String {
        String::from_utf8_lossy(self.conversion.text).into_owned()
    }

    fn place(&self) -> Span {
        self.span.unwrap_or(self.literal.into())
    }

    /// What comes before the length, and the length.
    fn parts(&self) -> (&[u8], &[u8]) {
        let text = self.conversion.text;
        let end = match self.conversion.letter {
            b'[' => text.iter().position(|&byte| byte == b'[').unwrap_or(0),
            _ => text.len() - 1,
        };
        let length = text[..end]
            .iter()
            .rev()
            .take_while(|byte| LENGTHS.contains(byte))
            .count();
        text[..end].split_at(end - length)
    }
}

pub fn check(lint: &mut Linter, format: Format, call: Call) -> Option<()> {
    let string = *call
        .arguments
        .get(usize::from(format.string).checked_sub(1)?)?;
    // The values of `vprintf` are out of sight.
    let values = usize::from(format.first_value)
        .checked_sub(1)
        .and_then(|first| call.arguments.get(first..));
    let mut literals = Vec::new();
    let are_all_known = find_literals(lint, string, &mut literals, 0);
    // A choice such as `n == 1 ? "one" : "%d"` need not use every argument on both sides.
    let mut used = are_all_known.then_some(0);
    for literal in literals {
        let own = check_literal(lint, format, literal, values);
        used = used.zip(own).map(|(used, own)| used.max(own));
    }
    if !are_all_known {
        return not_a_literal(lint, string, values?);
    }
    let &extra = values?.get(used?)?;
    lint.session.warn(
        Warning::FormatExtraArgs,
        lint.loc(extra),
        "the format has no conversion for this argument",
    );
    Some(())
}

/// Adds the literals that `string` can be, or be a translation of. Tells whether it can be nothing else.
fn find_literals(lint: &Linter, string: ExprId, found: &mut Vec<ExprId>, depth: u32) -> bool {
    let unit = lint.unit;
    if unit.literal_text(string).is_some() {
        found.push(string);
        return true;
    }
    let string = unit.uncast(string);
    let choices = if let ExprKind::Conditional {
        condition,
        if_true,
        if_false,
    } = lint.kind(string)
    {
        match unit.constant_truth(condition) {
            Some(true) => vec![if_true],
            Some(false) => vec![if_false],
            None => vec![if_true, if_false],
        }
    } else if let Some(call) = unit.call(string)
        && let messages = translated_arguments(lint, call)
        && !messages.is_empty()
    {
        messages
    } else {
        return false;
    };
    let mut are_all_known = true;
    for choice in choices {
        are_all_known &= depth < DEEPEST && find_literals(lint, choice, found, depth + 1);
    }
    are_all_known
}

/// Those that a function such as `gettext` gives in the user's language.
fn translated_arguments(lint: &Linter, call: Call) -> Vec<ExprId> {
    let mut messages = Vec::new();
    if let Some(function) = call.function {
        let attributes = &lint.unit.decls[function].attributes;
        for (position, &argument) in (1..=u16::MAX).zip(call.arguments) {
            if attributes.has(Attribute::FormatArgument(position)) {
                messages.push(argument);
            }
        }
    }
    messages
}

/// Gives how many of the values it uses, unless a mistake has ended the count.
fn check_literal(
    lint: &mut Linter,
    format: Format,
    string: ExprId,
    values: Option<&[ExprId]>,
) -> Option<usize> {
    let unit = lint.unit;
    let text = unit.literal_text(string)?;
    let literal = lint.loc(string);
    let end = text.iter().position(|&byte| byte == 0);
    if end.is_some() {
        lint.session.warn(
            Warning::FormatContainsNul,
            literal,
            "this format has a '\\0' before its end",
        );
    } else if text.is_empty() {
        lint.session
            .warn(Warning::FormatZeroLength, literal, "this format is empty");
    }
    let text = &text[..end.unwrap_or(text.len())];
    let family = if format.family == FormatFamily::Printf {
        Family::Print
    } else {
        Family::Scan
    };
    let mut used = 0;
    for conversion in Conversions::new(text, family) {
        let span = span_in_source(lint, literal, text, conversion.text);
        let directive = Directive {
            conversion,
            family,
            literal,
            span,
        };
        let Some(wanted) = wanted_by(&directive, &unit.types) else {
            let message = format!("'{}' is not a conversion", directive.text());
            lint.advise(
                Warning::Format,
                directive.place(),
                message,
                "a percent sign is written '%%'",
            );
            return None;
        };
        needless_flags(lint, &directive);
        let Some(values) = values else {
            continue;
        };
        let stars = [conversion.width, conversion.precision].map(|amount| match amount {
            Amount::Argument(index) => Some((index, Wanted::Value(Ty::INT), false)),
            _ => None,
        });
        let own = conversion.argument.map(|index| (index, wanted, true));
        for (index, wanted, is_own) in stars.into_iter().chain([own]).flatten() {
            let Some(&value) = values.get(index) else {
                lint.session.warn(
                    Warning::Format,
                    directive.place(),
                    format!("there is no argument for '{}'", directive.text()),
                );
                return None;
            };
            used = used.max(index + 1);
            argument(lint, &directive, wanted, value, is_own);
        }
    }
    Some(used)
}

/// `printf(text)`
fn not_a_literal(lint: &mut Linter, string: ExprId, values: &[ExprId]) -> Option<()> {
    if may_be_literal(lint, string, 0) {
        return None;
    }
    if !values.is_empty() {
        lint.session.warn(
            Warning::FormatNonliteral,
            lint.loc(string),
            "this format is not a literal, so its arguments cannot be checked",
        );
        return None;
    }
    let warning = if lint.session.wants(Warning::FormatSecurity) {
        Warning::FormatSecurity
    } else {
        Warning::FormatNonliteral
    };
    let message =
        "this format is not a literal, so a '%' in it would take an argument that is not there";
    let mut diagnostic = Diagnostic::named(warning, lint.loc(string), message)
        .with_help("give it as the argument of \"%s\"");
    if let Some(start) = lint.start_of_object(string) {
        diagnostic = diagnostic.with_edit(start.span(0), "\"%s\", ");
    }
    lint.session.report(diagnostic);
    Some(())
}

/// Whether `string` is made of literals: a constant array, a choice between two, or a translation of one.
fn may_be_literal(lint: &Linter, string: ExprId, depth: u32) -> bool {
    let unit = lint.unit;
    let string = lint.written(unit.uncast(string));
    let inner = |operand| depth > DEEPEST || may_be_literal(lint, operand, depth + 1);
    match lint.kind(string) {
        ExprKind::String(_) | ExprKind::Statements(_) => true,
        ExprKind::Name(id) => unit.decls[id].is_constant() && unit.decls[id].usage.is_initialized,
        ExprKind::Conditional {
            if_true, if_false, ..
        } => inner(if_true) && inner(if_false),
        ExprKind::PointerOffset { pointer, .. }
        | ExprKind::AddressOf(pointer)
        | ExprKind::Subscript { pointer, .. }
            if !matches!(lint.kind(string), ExprKind::Subscript { .. }) || depth > 0 =>
        {
            inner(pointer)
        }
        // `gettext("...")`
        ExprKind::Call { arguments, .. } => unit.ast.arguments[arguments]
            .iter()
            .any(|&argument| unit.types.pointee(lint.ty(argument)).is_some() && inner(argument)),
        _ => unit.is_null_pointer(string),
    }
}

/// Finds `conversion`, a part of `text`, in the source by counting percent signs, which escapes leave alone.
fn span_in_source(lint: &Linter, literal: Loc, text: &[u8], conversion: &[u8]) -> Option<Span> {
    const LONGEST: usize = 1000;
    let offset = conversion.as_ptr().addr() - text.as_ptr().addr();
    if literal.is_expanded() || offset > LONGEST {
        return None;
    }
    let earlier = text[..offset].iter().filter(|&&byte| byte == b'%').count();
    let (_, source) = lint.session.sources.text_around(literal)?;
    let mut signs = 0;
    for index in 1..source.len().min(2 * LONGEST) {
        match source[index] {
            b'"' if source[index - 1] != b'\\' => return None,
            b'%' if signs == earlier => {
                return source[index..]
                    .starts_with(conversion)
                    .then(|| literal.plus(index as u32).span(conversion.len()));
            }
            b'%' => signs += 1,
            _ => {}
        }
    }
    None
}

/// Gives nothing for what is not a conversion.
fn wanted_by(directive: &Directive, types: &Types) -> Option<Wanted> {
    let is_printf = directive.family == Family::Print;
    let letter = directive.conversion.letter;
    if letter == 0 {
        return None;
    }
    let (_, length) = directive.parts();
    let is_signed = matches!(letter, b'd' | b'i' | b'n');
    let choose = |signed, unsigned| if is_signed { signed } else { unsigned };
    let integer = match length {
        b"" => choose(Ty::INT, Ty::UINT),
        b"hh" => choose(Ty::SCHAR, Ty::UCHAR),
        b"h" => choose(Ty::SHORT, Ty::USHORT),
        b"l" => choose(Ty::LONG, Ty::ULONG),
        b"j" => Ty::standard(types.target().c_types().intmax_t),
        b"z" | b"Z" | b"t" => choose(types.ptrdiff_t(), types.size_t()),
        _ => choose(Ty::LONG_LONG, Ty::ULONG_LONG),
    };
    let float = match length {
        b"" if !is_printf => Ty::FLOAT,
        b"" | b"l" => Ty::DOUBLE,
        _ => Ty::float(FloatKind::LongDouble),
    };
    let scalar = |ty| {
        if is_printf {
            Wanted::Value(ty)
        } else {
            Wanted::PointerTo(ty)
        }
    };
    Some(match letter {
        b'm' if is_printf => Wanted::Nothing,
        _ if directive.conversion.allocates => Wanted::AnyPointer,
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B' => scalar(integer),
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => scalar(float),
        b'c' | b'C' if is_printf => Wanted::Value(Ty::INT),
        b'[' if is_printf => return None,
        b'c' | b's' | b'[' if length.is_empty() => Wanted::PointerTo(Ty::CHAR),
        b'c' | b's' | b'[' | b'C' | b'S' => Wanted::PointerTo(types.wchar_t()),
        b'n' => Wanted::PointerTo(integer),
        b'p' => Wanted::AnyPointer,
        _ => return None,
    })
}

/// `%#d`
fn needless_flags(lint: &mut Linter, directive: &Directive) {
    let (start, _) = directive.parts();
    if directive.family != Family::Print || start.contains(&b'$') {
        return;
    }
    let count = start[1..]
        .iter()
        .take_while(|byte| b"-+ #0'I".contains(byte))
        .count();
    let flags = &start[1..=count];
    let letter = directive.conversion.letter;
    let has_digits =
        directive.conversion.precision != Amount::Missing && b"diouxX".contains(&letter);
    for &(flag, letters) in FLAGS {
        let is_overruled = flag == b'0' && (flags.contains(&b'-') || has_digits)
            || flag == b' ' && flags.contains(&b'+');
        if flags.contains(&flag) && (is_overruled || !letters.contains(char::from(letter))) {
            let message = format!(
                "the flag '{}' has no effect in '{}'",
                char::from(flag),
                directive.text()
            );
            lint.session
                .warn(Warning::Format, directive.place(), message);
        }
    }
}

/// `value` is the conversion's own argument, or else that of a `*`.
fn argument(lint: &mut Linter, directive: &Directive, wanted: Wanted, value: ExprId, is_own: bool) {
    let unit = lint.unit;
    let types = &unit.types;
    let ty = lint.ty(value);
    if accepts(wanted, ty, types) {
        if directive.family == Family::Scan
            && types
                .pointee(ty)
                .is_some_and(|target| target.is(Qualifiers::CONST))
        {
            lint.session.warn(
                Warning::Format,
                lint.loc(value),
                format!("'{}' would write to a constant", directive.text()),
            );
        }
        return;
    }
    let is_size = is_own
        && matches!(directive.parts().1, b"z" | b"Z")
        && !matches!(directive.conversion.letter, b'd' | b'i');
    let expected = match wanted {
        Wanted::Value(_) if is_size => "'size_t'".to_owned(),
        Wanted::Value(expected) => lint.quote(types.promoted_argument(expected)),
        Wanted::PointerTo(target) => {
            format!("'{}'", unit.declaration(target, "*", &lint.session.names))
        }
        _ => lint.quote(Ty::VOID_POINTER),
    };
    let message = format!(
        "'{}' expects {expected}, but this argument is {}",
        directive.text(),
        lint.quote(ty)
    );
    let mut diagnostic = Diagnostic::named(Warning::Format, lint.loc(value), message);
    if let Wanted::PointerTo(target) = wanted
        && (directive.family == Family::Scan || types.pointee(ty).is_some())
    {
        diagnostic = address::with_ampersand_advice(lint, value, target, diagnostic);
    } else if let (Wanted::Value(expected), ExprKind::AddressOf(object)) =
        (wanted, lint.kind(value))
        && is_alike(types.promoted_argument(lint.ty(object)), expected, types)
    {
        diagnostic = diagnostic
            .with_help("remove the '&' to give the value")
            .with_edit(lint.loc(value).into(), "");
    }
    if diagnostic.help.is_none()
        && is_own
        && let Some(ending) = fitting_ending(lint, directive, value)
    {
        let better = format!("{}{ending}", String::from_utf8_lossy(directive.parts().0));
        diagnostic = diagnostic.with_help(format!("the conversion that fits is '{better}'"));
        if let Some(span) = directive.span {
            diagnostic = diagnostic.with_edit(span, better);
        }
    }
    lint.session.report(diagnostic);
}

/// The length and letter of the conversion for `value`.
fn fitting_ending(lint: &Linter, directive: &Directive, value: ExprId) -> Option<String> {
    let unit = lint.unit;
    let types = &unit.types;
    let is_printf = directive.family == Family::Print;
    let own = lint.ty(lint.written(value));
    let ty = if is_printf {
        lint.ty(value)
    } else {
        types.pointee(lint.ty(value))?
    };
    let letter = char::from(directive.conversion.letter);
    let kind = match types.kind(ty) {
        TypeKind::Float(FloatKind::LongDouble) => return Some("Lf".to_owned()),
        TypeKind::Float(FloatKind::Double) if !is_printf => return Some("lf".to_owned()),
        TypeKind::Float(_) => return Some("f".to_owned()),
        TypeKind::Pointer(target) if is_printf => {
            return Some(
                if is_alike(target, Ty::CHAR, types) {
                    "s"
                } else {
                    "p"
                }
                .to_owned(),
            );
        }
        _ if is_printf && own.bare() == Ty::CHAR => return Some("c".to_owned()),
        _ => types.integer(ty)?,
    };
    let is_named_size = types.typedef(ty).is_some_and(|id| {
        matches!(
            lint.session.names.bytes(unit.decls[id].name),
            b"size_t" | b"ssize_t"
        )
    });
    // `sizeof` and `strlen` give a `size_t` that has lost its name.
    let is_size = is_named_size
        || ty == types.size_t()
            && matches!(
                lint.kind(value),
                ExprKind::Integer(_) | ExprKind::Builtin { .. } | ExprKind::SizeOf(_)
            );
    let length = match kind.to_unsigned() {
        _ if is_size => "z",
        IntKind::UChar => "hh",
        IntKind::UShort(_) => "h",
        IntKind::UInt(_) => "",
        IntKind::ULong(_) => "l",
        IntKind::ULongLong(_) => "ll",
        _ => return None,
    };
    let letter = match letter {
        'x' | 'X' | 'o' => letter,
        _ if kind.is_signed() => 'd',
        _ => 'u',
    };
    Some(format!("{length}{letter}"))
}

fn accepts(wanted: Wanted, ty: Ty, types: &Types) -> bool {
    match (wanted, types.kind(ty)) {
        (Wanted::Nothing, _) | (_, TypeKind::Error) => true,
        (Wanted::Value(expected), _) => is_alike(ty, types.promoted_argument(expected), types),
        (Wanted::PointerTo(expected), TypeKind::Pointer(own)) => is_alike(own, expected, types),
        (Wanted::AnyPointer, TypeKind::Pointer(_) | TypeKind::NullPointer) => true,
        _ => false,
    }
}

fn is_alike(own: Ty, expected: Ty, types: &Types) -> bool {
    match (types.integer(own), types.integer(expected)) {
        (Some(own @ IntKind::Precise { .. }), Some(expected)) => {
            own.ir_type() == expected.ir_type()
        }
        (Some(own), Some(expected)) => own.to_unsigned() == expected.to_unsigned(),
        _ => types.compatible_unqualified(own, expected),
    }
}

/// `strftime(text, size, "%y", time)`
pub fn time(lint: &mut Linter, call: Call) -> Option<()> {
    let string = *call.arguments.get(2)?;
    let mut bytes = lint.unit.literal_text(string)?.iter();
    while bytes.any(|&byte| byte == b'%') {
        let is_modifier = |byte: &u8| byte.is_ascii_digit() || b"_-^#EO".contains(byte);
        let &letter = bytes.find(|byte| !is_modifier(byte))?;
        let (warning, problem) = match letter {
            b'y' | b'g' | b'D' | b'x' | b'c' => {
                (Warning::FormatY2k, "may give only two digits of the year")
            }
            _ if TIME_LETTERS.contains(&letter) => continue,
            _ => (Warning::Format, "is not a conversion of 'strftime'"),
        };
        let message = format!("'%{}' {problem}", letter.escape_ascii());
        lint.session.warn(warning, lint.loc(string), message);
    }
    Some(())
}

/// `execl("/bin/ls", "ls")`. So many arguments come after the null pointer.
pub fn sentinel(lint: &mut Linter, call: Call, following: usize) -> Option<()> {
    let &last = call.arguments.iter().skip(1).rev().nth(following)?;
    let is_pointer = !lint.unit.types.is_integer(lint.ty(last));
    if !is_pointer || !lint.unit.is_null_pointer(lint.unit.uncast(last)) {
        lint.advise(
            Warning::Format,
            lint.loc(last),
            "this list of arguments does not end with a null pointer",
            "end it with '(char *)NULL'",
        );
    }
    Some(())
}
