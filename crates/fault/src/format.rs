//! Reads the conversions in a format for `printf` or `scanf` (C17 7.21.6, with POSIX's numbered arguments).

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Print,
    Scan,
}

/// A width or a precision.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    Missing,
    Given(u64),
    /// A `*`, which takes the argument with this index.
    Argument(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Usual,
    /// `hh`
    Char,
    /// `h`
    Short,
    /// `l`, `j`, `z` or `t`
    Long,
    /// `ll`, `L` or `q`
    Longest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Conversion<'a> {
    /// From the percent sign on.
    pub text: &'a [u8],
    /// Zero if the format ends first.
    pub letter: u8,
    pub width: Amount,
    pub precision: Amount,
    pub length: Length,
    /// The index of its argument among those after the format, if it has one.
    pub argument: Option<usize>,
    /// `scanf`'s `m`: it stores a pointer to a new block.
    pub allocates: bool,
}

/// Gives each conversion but `%%`.
pub struct Conversions<'a> {
    family: Family,
    rest: &'a [u8],
    next_argument: usize,
}

impl<'a> Conversions<'a> {
    pub fn new(format: &'a [u8], family: Family) -> Self {
        Conversions {
            family,
            rest: format,
            next_argument: 0,
        }
    }

    fn take(&mut self, wanted: &[u8]) -> Option<u8> {
        let (&first, rest) = self.rest.split_first()?;
        if !wanted.contains(&first) {
            return None;
        }
        self.rest = rest;
        Some(first)
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = None;
        while let Some(digit) = self.take(b"0123456789") {
            let tens = number.unwrap_or(0_u64).saturating_mul(10);
            number = Some(tens.saturating_add((digit - b'0').into()));
        }
        number
    }

    /// The `3$` that chooses an argument.
    fn position(&mut self) -> Option<usize> {
        let before = self.rest;
        if let Some(number @ 1..) = self.number()
            && self.take(b"$").is_some()
        {
            return Some(number as usize - 1);
        }
        self.rest = before;
        None
    }

    fn argument(&mut self, position: Option<usize>) -> usize {
        let index = position.unwrap_or(self.next_argument);
        self.next_argument = index.saturating_add(1);
        index
    }

    fn amount(&mut self) -> Amount {
        if self.family == Family::Print && self.take(b"*").is_some() {
            let position = self.position();
            return Amount::Argument(self.argument(position));
        }
        self.number().map_or(Amount::Missing, Amount::Given)
    }

    fn length(&mut self) -> Length {
        match self.take(b"hlLqjzZt") {
            None => Length::Usual,
            Some(b'h') if self.take(b"h").is_some() => Length::Char,
            Some(b'h') => Length::Short,
            Some(b'l') if self.take(b"l").is_some() => Length::Longest,
            Some(b'L' | b'q') => Length::Longest,
            Some(_) => Length::Long,
        }
    }

    /// Passes over what follows `%[`. A `]` at the start belongs to the set.
    fn skip_set(&mut self) {
        self.take(b"^");
        self.take(b"]");
        let end = self.rest.iter().position(|&byte| byte == b']');
        self.rest = end.map_or(&[], |end| &self.rest[end + 1..]);
    }
}

impl<'a> Iterator for Conversions<'a> {
    type Item = Conversion<'a>;

    fn next(&mut self) -> Option<Conversion<'a>> {
        let start = loop {
            let start = &self.rest[self.rest.iter().position(|&byte| byte == b'%')?..];
            self.rest = &start[1..];
            if self.take(b"%").is_none() {
                break start;
            }
        };
        let position = self.position();
        let mut is_suppressed = false;
        let flags: &[u8] = if self.family == Family::Print {
            b"-+ #0'I"
        } else {
            b"*'I"
        };
        while let Some(flag) = self.take(flags) {
            is_suppressed |= flag == b'*';
        }
        let width = self.amount();
        let mut precision = Amount::Missing;
        if self.family == Family::Print && self.take(b".").is_some() {
            precision = match self.amount() {
                Amount::Missing => Amount::Given(0),
                amount => amount,
            };
        }
        let allocates = self.family == Family::Scan && self.take(b"m").is_some();
        let length = self.length();
        let letter = self.rest.split_off_first().copied().unwrap_or(0);
        if self.family == Family::Scan && letter == b'[' {
            self.skip_set();
        }
        let has_argument = !is_suppressed && !matches!(letter, 0 | b'm' | b'%');
        Some(Conversion {
            text: &start[..start.len() - self.rest.len()],
            letter,
            width,
            precision,
            length,
            argument: has_argument.then(|| self.argument(position)),
            allocates,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_take_arguments_before_their_value() {
        let mut conversions = Conversions::new(b"100%% %-*.*ls and %m %2$hhd", Family::Print);
        let first = conversions.next().unwrap();
        assert_eq!(
            (first.text, first.letter, first.length),
            (&b"%-*.*ls"[..], b's', Length::Long)
        );
        assert_eq!(
            (first.width, first.precision, first.argument),
            (Amount::Argument(0), Amount::Argument(1), Some(2))
        );
        assert_eq!(conversions.next().unwrap().argument, None);
        assert_eq!(conversions.next().unwrap().argument, Some(1));
        assert_eq!(conversions.next(), None);
    }

    #[test]
    fn a_set_may_hold_a_bracket_and_a_percent_sign() {
        let mut conversions = Conversions::new(b"%*d %9m[^]%] %", Family::Scan);
        assert_eq!(conversions.next().unwrap().argument, None);
        let set = conversions.next().unwrap();
        assert_eq!(
            (set.text, set.argument, set.allocates),
            (&b"%9m[^]%]"[..], Some(0), true)
        );
        assert_eq!(conversions.next().unwrap().letter, 0);
    }
}
