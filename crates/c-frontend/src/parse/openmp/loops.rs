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
use super::table::Construct;

/// What is between the parentheses of one `for`.
pub struct Header {
    keyword: Token,
    tokens: Tokens,
    pub name: Symbol,
    /// Its type and name, if the loop declares it.
    declaration: Tokens,
    first: Tokens,
    /// The variable is on its left.
    test: Punct,
    limit: Tokens,
    /// `+=` or `-=`.
    update: Punct,
    amount: Amount,
}

enum Amount {
    One,
    Expression(Tokens),
    /// Each has its sign, as in `i = i - a + b`.
    Terms(Tokens),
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

/// Tells whether a token starts a declaration or a type name.
pub type StartsType<'a> = &'a dyn Fn(Token) -> bool;

/// The positions of those of `operators` that are between two operands, and in no brackets.
fn find_operators(
    tokens: &[Token],
    operators: &[Punct],
    starts_type: StartsType,
) -> Vec<(usize, Punct)> {
    let mut found = Vec::new();
    let mut follows_operand = false;
    let mut position = 0;
    while let Some(&token) = tokens.get(position) {
        match token.kind {
            TokenKind::Punct(open) if pieces::nesting(token) > 0 => {
                let inside =
                    pieces::bracketed(&tokens[position..], open).map_or(&[][..], |parts| parts.0);
                // After `sizeof`, a type name is no cast.
                follows_operand |= !inside.first().is_some_and(|&first| starts_type(first));
                position += inside.len() + 1;
            }
            TokenKind::Punct(Punct::PlusPlus | Punct::MinusMinus) => {}
            TokenKind::Punct(punct) => {
                if follows_operand && operators.contains(&punct) {
                    found.push((position, punct));
                }
                follows_operand = false;
            }
            _ => follows_operand = true,
        }
        position += 1;
    }
    found
}

impl Header {
    /// `tokens` follow `keyword` and a parenthesis. Gives nothing if the loop has another form.
    pub fn read(keyword: Token, tokens: &[Token], starts_type: StartsType) -> Option<Header> {
        let [start, test, step] = pieces::split(tokens, Punct::Semicolon)[..] else {
            return None;
        };
        let [target, first] = pieces::split(start, Punct::Equal)[..] else {
            return None;
        };
        let target = pieces::unwrapped(target);
        let variable = *target.last()?;
        let has_commas = |part| pieces::split(part, Punct::Comma).len() > 1;
        if variable.kind != TokenKind::Identifier || has_commas(start) || has_commas(step) {
            return None;
        }
        let declaration = match target {
            [_] => Vec::new(),
            _ if starts_type(target[0]) => target.to_vec(),
            _ => return None,
        };
        let (test, limit) = read_test(pieces::unwrapped(test), variable.symbol, starts_type)?;
        let (update, amount) = read_step(pieces::unwrapped(step), variable.symbol, starts_type)?;
        Some(Header {
            keyword,
            tokens: tokens.to_vec(),
            name: variable.symbol,
            declaration,
            first: first.to_vec(),
            test,
            limit: limit.to_vec(),
            update,
            amount,
        })
    }

    /// Whether its bounds or its step name the variable `name`.
    pub fn depends_on(&self, name: Symbol) -> bool {
        let amount = match &self.amount {
            Amount::One => &[][..],
            Amount::Expression(tokens) | Amount::Terms(tokens) => tokens,
        };
        for part in [&self.first, &self.limit, amount] {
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
    matches!(pieces::unwrapped(tokens), [token] if token.symbol == name)
}

fn read_test<'t>(
    tokens: &'t [Token],
    name: Symbol,
    starts_type: StartsType,
) -> Option<(Punct, &'t [Token])> {
    use Punct::*;
    let [(position, test)] = find_operators(tokens, COMPARISONS, starts_type)[..] else {
        return None;
    };
    let left = &tokens[..position];
    let right = &tokens[position + 1..];
    if !find_operators(tokens, LOOSER_THAN_COMPARISON, starts_type).is_empty() {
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

fn read_step(tokens: &[Token], name: Symbol, starts_type: StartsType) -> Option<(Punct, Amount)> {
    use Punct::*;
    let (position, operator) = *pieces::outermost(tokens)
        .iter()
        .find(|entry| !matches!(entry.1, RightParen))?;
    let before = &tokens[..position];
    let after = &tokens[position + 1..];
    match operator {
        PlusPlus | MinusMinus if is_only(&[before, after].concat(), name) => Some((
            if operator == PlusPlus {
                PlusEqual
            } else {
                MinusEqual
            },
            Amount::One,
        )),
        _ if !is_only(before, name) => None,
        PlusEqual | MinusEqual => Some((operator, Amount::Expression(after.to_vec()))),
        Equal => read_sum(pieces::unwrapped(after), name, starts_type),
        _ => None,
    }
}

/// The right side of `i = i + a`, `i = i - a` or `i = a + i`.
fn read_sum(tokens: &[Token], name: Symbol, starts_type: StartsType) -> Option<(Punct, Amount)> {
    use Punct::*;
    let looser = [LOOSER_THAN_COMPARISON, COMPARISONS, &[Shl, Shr]].concat();
    if !find_operators(tokens, &looser, starts_type).is_empty() {
        return None;
    }
    let signs = find_operators(tokens, &[Plus, Minus], starts_type);
    let (first, first_sign) = *signs.first()?;
    let (last, last_sign) = *signs.last()?;
    if is_only(&tokens[..first], name) {
        if signs.len() > 1 {
            return Some((PlusEqual, Amount::Terms(tokens[first..].to_vec())));
        }
        let update = if first_sign == Plus {
            PlusEqual
        } else {
            MinusEqual
        };
        return Some((update, Amount::Expression(tokens[first + 1..].to_vec())));
    }
    let is_last = last_sign == Plus && is_only(&tokens[last + 1..], name);
    is_last.then(|| (PlusEqual, Amount::Expression(tokens[..last].to_vec())))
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
        let advice = self.simd_pragma(directive);
        let holes = [
            ("name", &[identifier(innermost.name)][..]),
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

    /// `omp simd` alone. Its turns run in order, so only private copies need code.
    pub fn simd_loop(
        &mut self,
        directive: &Directive,
        headers: &[Header],
        body: &[Token],
    ) -> Tokens {
        let mut copies = Copies::default();
        for variable in &directive.clauses.variables {
            if let Sharing::Private { is_last, .. } = variable.sharing {
                self.private_copy(variable.name, is_last, is_last, &mut copies);
            }
        }
        let mut written = Vec::new();
        for header in headers {
            if header.declaration.is_empty() && !directive.clauses.is_private(header.name) {
                self.private_copy(header.name, true, true, &mut copies);
            }
            written.extend(self.fill(
                "header",
                &[("for", &[header.keyword]), ("contents", &header.tokens)],
            ));
        }
        let holes = [
            ("start", &copies.start[..]),
            ("advice", &self.simd_pragma(directive)),
            ("headers", &written),
            ("body", body),
            ("finish", &copies.finish),
        ];
        self.fill("simd", &holes)
    }

    /// The code that counts the turns of one loop.
    fn level(&mut self, header: &Header) -> Tokens {
        let direction = match header.test {
            Punct::Less | Punct::LessEqual => vec![self.number(1)],
            Punct::BangEqual => vec![self.number(0)],
            _ => vec![punctuator(Punct::Minus), self.number(1)],
        };
        let is_strict = !matches!(header.test, Punct::LessEqual | Punct::GreaterEqual);
        let amount = match &header.amount {
            Amount::One => vec![self.number(1)],
            Amount::Expression(tokens) => tokens.clone(),
            // Narrow unsigned terms must not wrap around.
            Amount::Terms(terms) => [&[self.number("0L")][..], terms].concat(),
        };
        let holes = [
            ("name", &[identifier(header.name)][..]),
            ("declaration", &header.declaration),
            ("first", &header.first),
            ("limit", &header.limit),
            ("amount", &amount),
            ("test", &[punctuator(header.test)]),
            ("update", &[punctuator(header.update)]),
            ("direction", &direction),
            ("is_strict", &[self.number(u8::from(is_strict))]),
        ];
        self.fill("level", &holes)
    }

    /// The pragma that advises the vectoriser about one thread's turns.
    fn simd_pragma(&mut self, directive: &Directive) -> Tokens {
        if !directive.is_simd {
            return Vec::new();
        }
        let clauses = &directive.clauses;
        let mut pragma = vec![
            Token::marker(TokenKind::Pragma, self.loc),
            self.word("omp"),
            self.word(super::ADVICE),
        ];
        for variable in &clauses.variables {
            match variable.sharing {
                Sharing::Reduction(_) => pragma.push(self.word("reduction")),
                Sharing::Private { .. } if !clauses.linear.contains(&variable.name) => {
                    pragma.push(self.word("private"))
                }
                _ => {}
            }
        }
        if directive.construct == Construct::Simd && clauses.condition.is_some() {
            pragma.push(self.word("if"));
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
