//! The loops of `omp for`, whose turns can be counted before they start (OpenMP 3.1, 2.5.1).
//!
//! ```c
//! for (int i = first; i < limit; i += amount)
//! ```

use quad_base::Symbol;
use quad_c_preprocess::{Punct, Token, TokenKind};

use super::directive::{Directive, Sharing};
use super::meaning::{Tokens, Writer, identifier, punctuator};
use super::pieces;
use super::sharing::Copies;

/// What is between the parentheses of one `for`.
pub struct Header {
    pub name: Symbol,
    /// Its type and name, if the loop declares it.
    declaration: Tokens,
    first: Tokens,
    /// The variable is on its left.
    test: Punct,
    limit: Tokens,
    /// `+=` or `-=`.
    update: Punct,
    /// Missing for a step of one.
    amount: Option<Tokens>,
}

const LOOSER_THAN_COMPARISON: &[Punct] = {
    use Punct::*;
    &[
        Comma, Equal, Question, PipePipe, AmpAmp, Pipe, Caret, Amp, EqualEqual,
    ]
};
const COMPARISONS: &[Punct] = {
    use Punct::*;
    &[Less, LessEqual, Greater, GreaterEqual, BangEqual]
};

/// The positions of those of `operators` that are between two operands, and in no brackets.
fn find_operators(tokens: &[Token], operators: &[Punct]) -> Vec<(usize, Punct)> {
    let ends_operand =
        |token: Token| !matches!(token.kind, TokenKind::Punct(_)) || pieces::nesting(token) < 0;
    let mut found = pieces::outermost(tokens);
    found.retain(|&(position, punct)| {
        operators.contains(&punct) && position > 0 && ends_operand(tokens[position - 1])
    });
    found
}

impl Header {
    /// Gives nothing if the loop has another form.
    pub fn read(tokens: &[Token]) -> Option<Header> {
        let [start, test, step] = pieces::split(tokens, Punct::Semicolon)[..] else {
            return None;
        };
        let [target, first] = pieces::split(start, Punct::Equal)[..] else {
            return None;
        };
        let variable = *target.last()?;
        let has_commas = |part| pieces::split(part, Punct::Comma).len() > 1;
        if variable.kind != TokenKind::Identifier || has_commas(start) || has_commas(step) {
            return None;
        }
        let (test, limit) = read_test(test, variable.symbol)?;
        let (update, amount) = read_step(step, variable.symbol)?;
        Some(Header {
            name: variable.symbol,
            declaration: if target.len() > 1 {
                target.to_vec()
            } else {
                Vec::new()
            },
            first: first.to_vec(),
            test,
            limit: limit.to_vec(),
            update,
            amount: amount.map(<[Token]>::to_vec),
        })
    }

    /// Whether its bounds or its step name the variable `name`.
    pub fn depends_on(&self, name: Symbol) -> bool {
        for part in [Some(&self.first), Some(&self.limit), self.amount.as_ref()]
            .into_iter()
            .flatten()
        {
            for (position, token) in part.iter().enumerate() {
                let is_member = position > 0
                    && (part[position - 1].is(Punct::Dot) || part[position - 1].is(Punct::Arrow));
                if token.symbol == name && !is_member {
                    return true;
                }
            }
        }
        false
    }
}

fn is_only(tokens: &[Token], name: Symbol) -> bool {
    matches!(tokens, [token] if token.symbol == name)
}

fn read_test(tokens: &[Token], name: Symbol) -> Option<(Punct, &[Token])> {
    use Punct::*;
    let [(position, test)] = find_operators(tokens, COMPARISONS)[..] else {
        return None;
    };
    let left = &tokens[..position];
    let right = &tokens[position + 1..];
    if !find_operators(tokens, LOOSER_THAN_COMPARISON).is_empty() {
        return None;
    }
    if is_only(left, name) {
        return Some((test, right));
    }
    let mirrored = match test {
        Less => Greater,
        LessEqual => GreaterEqual,
        Greater => Less,
        GreaterEqual => LessEqual,
        other => other,
    };
    is_only(right, name).then_some((mirrored, left))
}

fn read_step(tokens: &[Token], name: Symbol) -> Option<(Punct, Option<&[Token]>)> {
    use Punct::*;
    let (operator, rest) = match tokens {
        [variable, operator, rest @ ..] if variable.symbol == name => (operator, rest),
        [operator, variable] if variable.symbol == name => (operator, &[][..]),
        _ => return None,
    };
    let TokenKind::Punct(operator) = operator.kind else {
        return None;
    };
    let looser_than_sum = [LOOSER_THAN_COMPARISON, COMPARISONS, &[Shl, Shr]].concat();
    match (operator, rest) {
        (PlusPlus, []) => Some((PlusEqual, None)),
        (MinusMinus, []) => Some((MinusEqual, None)),
        (PlusEqual | MinusEqual, [_, ..]) => Some((operator, Some(rest))),
        (Equal, _) if !find_operators(rest, &looser_than_sum).is_empty() => None,
        // The sign stays with the amount: `i = i - a + b` adds `-a + b`.
        (Equal, [variable, sign, ..])
            if variable.symbol == name && (sign.is(Plus) || sign.is(Minus)) =>
        {
            Some((PlusEqual, Some(&rest[1..])))
        }
        (Equal, [amount @ .., sign, variable]) if variable.symbol == name && sign.is(Plus) => {
            Some((PlusEqual, Some(amount)))
        }
        _ => None,
    }
}

impl Writer<'_, '_> {
    /// `headers` are those of the collapsed loops, outermost first.
    pub fn shared_loop(
        &mut self,
        directive: &Directive,
        headers: &[Header],
        mut copies: Copies,
        body: &[Token],
    ) -> Tokens {
        let clauses = &directive.clauses;
        let (innermost, outer) = headers.split_last().expect("there is a loop");
        let mut levels = Vec::new();
        let mut counts = Vec::new();
        let mut final_values = Vec::new();
        for header in headers {
            levels.extend(self.level(header));
            counts.extend(self.about("count", header.name));
            final_values.extend(self.about("final_value", header.name));
            if header.declaration.is_empty() && !clauses.is_private(header.name) {
                copies.start.splice(..0, self.about("private", header.name));
            }
        }
        let mut outer_values = Vec::new();
        for header in outer.iter().rev() {
            outer_values.extend(self.about("outer_value", header.name));
        }

        let schedule = clauses.schedule.unwrap_or("static");
        let order = if clauses.is_ordered { "ordered_" } else { "" };
        let first_range = self.word(&format!("GOMP_loop_{order}{schedule}_start"));
        let next_range = self.word(&format!("GOMP_loop_{order}{schedule}_next"));
        // A static chunk of 0 is one range for each thread.
        let chunk = self.given_or(&clauses.chunk, (schedule != "static").into());
        let chunk_argument = match schedule {
            "runtime" => Vec::new(),
            _ => self.fill("chunk_argument", &[]),
        };
        let test = match innermost.test {
            Punct::LessEqual => Punct::Less,
            Punct::GreaterEqual => Punct::Greater,
            strict => strict,
        };
        let advice = self.simd_pragma(directive);
        let holes = [
            ("name", &[identifier(innermost.name)][..]),
            ("test", &[punctuator(test)]),
            ("update", &[punctuator(innermost.update)]),
            ("levels", &levels),
            ("counts", &counts),
            ("chunk", &chunk),
            ("chunk_argument", &chunk_argument),
            ("first_range", &[first_range]),
            ("next_range", &[next_range]),
            ("outer_values", &outer_values),
            ("final_values", &final_values),
            ("advice", &advice),
            ("start", &copies.start),
            ("finish", &copies.finish),
            ("body", body),
        ];
        self.fill("loop", &holes)
    }

    /// The code that counts the turns of one loop.
    fn level(&mut self, header: &Header) -> Tokens {
        let direction = match header.test {
            Punct::Less | Punct::LessEqual => vec![self.number(1)],
            Punct::BangEqual => vec![self.number(0)],
            _ => vec![punctuator(Punct::Minus), self.number(1)],
        };
        let is_strict = !matches!(header.test, Punct::LessEqual | Punct::GreaterEqual);
        let holes = [
            ("name", &[identifier(header.name)][..]),
            ("declaration", &header.declaration),
            ("first", &header.first),
            ("limit", &header.limit),
            ("amount", &self.given_or(&header.amount, 1)),
            ("test", &[punctuator(header.test)]),
            ("update", &[punctuator(header.update)]),
            ("direction", &direction),
            ("is_strict", &[self.number(u8::from(is_strict))]),
        ];
        self.fill("level", &holes)
    }

    /// For `for simd`, the `#pragma omp simd` that says the same of one thread's turns.
    fn simd_pragma(&mut self, directive: &Directive) -> Tokens {
        if !directive.is_simd {
            return Vec::new();
        }
        let clauses = &directive.clauses;
        let mut pragma = vec![
            Token::marker(TokenKind::Pragma, self.loc),
            self.word("omp"),
            self.word("simd"),
        ];
        for variable in &clauses.variables {
            match variable.sharing {
                Sharing::Reduction(_) => pragma.push(self.word("reduction")),
                Sharing::Private { .. } => pragma.push(self.word("private")),
                _ => {}
            }
        }
        if let Some(length) = &clauses.safe_length {
            pragma.push(self.word("safelen"));
            pragma.push(self.word("("));
            pragma.extend(length);
            pragma.push(self.word(")"));
        }
        pragma.push(Token::marker(TokenKind::PragmaEnd, self.loc));
        pragma
    }
}
