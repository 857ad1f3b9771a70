//! `-Wformat-overflow` and `-Wformat-truncation`: what `sprintf` or `snprintf` prints does not fit.

use quad_base::Warning;
use quad_c_frontend::types::Qualifiers;
use quad_fault::format::{Amount, Conversion, Conversions, Family, Length};

use super::library::Arguments;
use super::strings;
use crate::walk::Walk;

/// The argument `format` is the format.
pub fn check(walk: &mut Walk, arguments: &Arguments, format: usize) -> Option<()> {
    let text = walk
        .unit
        .literal_text(*arguments.call.arguments.get(format)?)?;
    let text = text.split(|&byte| byte == 0).next()?;
    // Only a `snprintf` whose result is dropped cannot know that it was cut short.
    let (warning, room) = match format {
        1 => (Warning::FormatOverflow, strings::room(walk, arguments, 0)?),
        _ if walk.pending.discarded == Some(arguments.call.expr) => (
            Warning::FormatTruncation,
            arguments.value(1).exact().filter(|&size| size > 0)?,
        ),
        _ => return None,
    };
    let mut plain = text.len();
    let mut signs = text.iter().filter(|&&byte| byte == b'%').count();
    let (mut least, mut likely) = (0, 0);
    for conversion in Conversions::new(text, Family::Print) {
        plain -= conversion.text.len();
        signs -= conversion.text.iter().filter(|&&byte| byte == b'%').count();
        let (own_least, own_likely) = printed(walk, arguments, &conversion, format + 1);
        let width = if let Amount::Given(width) = conversion.width {
            width.into()
        } else {
            0
        };
        least += own_least.max(width);
        likely += own_likely.max(width);
    }
    // Each `%%` prints one sign, and the terminator comes last.
    let fixed = (plain - signs / 2 + 1) as i128;
    let (amount, needed) = if least + fixed > room {
        ("at least", least + fixed)
    } else {
        ("up to", likely + fixed)
    };
    if needed > room {
        arguments.report(
            walk,
            warning,
            0,
            format!("prints {amount} {needed} bytes with the terminator, but has room for {room}"),
        );
    }
    Some(())
}

/// The fewest bytes that a conversion prints, and how many it is likely to: an array may be full.
fn printed(
    walk: &Walk,
    arguments: &Arguments,
    conversion: &Conversion,
    first: usize,
) -> (i128, i128) {
    let Some(index) = conversion.argument.map(|index| index.saturating_add(first)) else {
        return (0, 0);
    };
    let precision = match conversion.precision {
        Amount::Missing => None,
        Amount::Given(precision) => Some(i128::from(precision)),
        Amount::Argument(_) => return (0, 0),
    };
    let least = match conversion.letter {
        b's' if conversion.length == Length::Usual => {
            let limit = precision.unwrap_or(i128::MAX);
            if let Some(length) = strings::length(walk, arguments, index) {
                length.min(limit)
            } else {
                let is_array = arguments.call.arguments.get(index).is_some_and(|&string| {
                    walk.unit
                        .ast
                        .decayed(string)
                        .is_some_and(|array| !walk.node(array).ty.is(Qualifiers::CONST))
                });
                let room = strings::room(walk, arguments, index).filter(|_| {
                    is_array && !walk.pending.has_measured && !walk.pending.has_printed
                });
                return (0, room.map_or(0, |room| (room - 1).min(limit)));
            }
        }
        b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => {
            let radix = match conversion.letter {
                b'x' | b'X' => 16,
                b'o' => 8,
                _ => 10,
            };
            let is_cut = matches!(conversion.length, Length::Char | Length::Short);
            let nearest = arguments
                .value(index)
                .range()
                .filter(|_| !is_cut)
                .map_or(0, |range| 0.clamp(range.low, range.high));
            let digits = nearest.abs().checked_ilog(radix).map_or(0, |log| log + 1);
            i128::from(digits).max(precision.unwrap_or(1)) + i128::from(nearest < 0)
        }
        // It could be "inf".
        b'f' | b'F' | b'e' | b'E' => {
            if precision == Some(0) {
                1
            } else {
                3
            }
        }
        b'c' | b'g' | b'G' | b'p' => 1,
        _ => 0,
    };
    (least, least)
}
