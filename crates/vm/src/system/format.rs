//! Checks a format of `printf` or `scanf` against its arguments, before the library follows it.

use quad_fault::Check;
use quad_fault::format::{Amount, Conversion, Conversions, Family, Length};
use quad_fault::words::{Class, counted, printable};

use crate::Report;
use crate::machine::varargs::Argument;
use crate::machine::{Flow, Machine};
use crate::memory::Word;

/// What a conversion takes, unless there is no such conversion.
fn class_for(conversion: &Conversion, family: Family) -> Option<Class> {
    let is_long = matches!(conversion.length, Length::Long | Length::Longest);
    let class = match conversion.letter {
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B' if is_long => Class::Long,
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B' | b'c' | b'C' => Class::Int,
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G'
            if conversion.length == Length::Longest =>
        {
            Class::LongDouble
        }
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => Class::Double,
        b's' | b'S' | b'p' | b'n' => Class::Pointer,
        b'[' if family == Family::Scan => Class::Pointer,
        _ => return None,
    };
    Some(if family == Family::Scan {
        Class::Pointer
    } else {
        class
    })
}

/// What `scanf` stores for a conversion of a number, and its size.
fn stored_by(conversion: &Conversion) -> Option<(&'static str, u64)> {
    let is_float = b"aAeEfFgG".contains(&conversion.letter);
    let size = match (conversion.length, is_float) {
        _ if !is_float && !b"diouxXn".contains(&conversion.letter) => return None,
        (Length::Char, _) => 1,
        (Length::Short, _) => 2,
        (Length::Usual, _) => 4,
        (Length::Longest, true) => 16,
        _ => 8,
    };
    Some((
        if is_float {
            "a floating-point number"
        } else {
            "an integer"
        },
        size,
    ))
}

impl Machine {
    /// `list` is a `va_list`.
    pub(super) fn check_format(&self, format: Word, list: Word, is_scan: bool) -> Flow {
        let family = if is_scan { Family::Scan } else { Family::Print };
        let text = self.string(format)?;
        let first = self.memory.read_pointer(self.readable(list, 8)?);
        let mut arguments: Vec<Argument> = Vec::new();
        while let Some(argument) =
            self.argument_at(arguments.last().map_or(first, |last| last.end()))?
        {
            arguments.push(argument);
        }
        for conversion in Conversions::new(&text, family) {
            if let Some(problem) = self.problem(&conversion, family, &arguments)? {
                return self.fault(Check::BadFormat, || {
                    let message = format!(
                        "'{}' in the format of '{}' {problem}",
                        printable(conversion.text),
                        self.library_function()
                    );
                    let call = self
                        .origin_of_arguments(first)
                        .map(|pc| self.image.place_of(pc))
                        .filter(|&call| call != self.place());
                    Report::new(message).with_notes(
                        call.map(|call| (call, "the values come from this call".into())),
                    )
                });
            }
        }
        Ok(())
    }

    fn problem(
        &self,
        conversion: &Conversion,
        family: Family,
        arguments: &[Argument],
    ) -> Flow<Option<String>> {
        if conversion.letter == 0 {
            return Ok(Some("is not complete".into()));
        }
        let mut needs = Vec::new();
        for amount in [conversion.width, conversion.precision] {
            if let Amount::Argument(index) = amount {
                needs.push((index, Class::Int));
            }
        }
        match (conversion.argument, class_for(conversion, family)) {
            (Some(index), Some(class)) => needs.push((index, class)),
            (Some(_), None) => return Ok(Some("is no conversion".into())),
            (None, _) => {}
        }
        for (index, wanted) in needs {
            let Some(argument) = arguments.get(index) else {
                return Ok(Some(format!(
                    "needs {wanted}, but there are no more arguments"
                )));
            };
            if !argument.class.agrees_with(wanted) {
                return Ok(Some(format!(
                    "needs {wanted}, but is given {}",
                    argument.class
                )));
            }
            if !argument.value.is_defined() {
                let subject = format!(
                    "the value for '{}' in '{}'",
                    printable(conversion.text),
                    self.library_function()
                );
                self.fault(Check::Uninitialized, || {
                    self.narrator().undefined(
                        &subject,
                        self.narrator().source_of_argument(index, arguments.len()),
                    )
                })?;
            }
            if family == Family::Scan
                && let Some((noun, size)) = stored_by(conversion)
                && let Some(thing) =
                    self.narrator()
                        .unlike_number(argument.value, noun != "an integer", size)
            {
                return Ok(Some(format!(
                    "stores {noun} of {}, but is given the address of {thing}",
                    counted(size, "byte")
                )));
            }
        }
        Ok(None)
    }
}
