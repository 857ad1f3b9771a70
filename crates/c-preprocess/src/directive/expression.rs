//! Evaluates the expressions of `#if`, in which every integer is an `intmax_t` or a `uintmax_t`.
//!
//! This is precedence climbing, with no tree: after an operator, the right operand is all that binds more tightly than it.
//! An operand that is not evaluated, as in `0 && 1 / 0`, is still read, since its type counts, but draws no error.
//! Arithmetic is exact, in 128 bits, and is then narrowed; that is how overflow is seen.

use quad_base::{Diagnostic, Session, Warning, limits};

use crate::literal::{self, Encoding};
use crate::{Punct, Standard, Token, TokenKind};

#[derive(Clone, Copy)]
pub struct Rules {
    pub standard: Standard,
    pub has_unsigned_char: bool,
    pub has_short_wchar: bool,
}

/// The value of `tokens`, whose macros have been replaced, or `None` after an error.
pub fn evaluate(
    tokens: &[Token],
    directive: Token,
    rules: Rules,
    session: &mut Session,
) -> Option<i128> {
    let mut evaluator = Evaluator {
        tokens,
        previous: directive,
        rules,
        session,
        is_live: true,
        depth: 0,
    };
    let value = evaluator.expression()?;
    match evaluator.advance() {
        None => Some(value.exact()),
        Some(token) if token.is(Punct::RightParen) => evaluator.fail("')' has no matching '('"),
        Some(_) => evaluator.fail_at_token("expected an operator before"),
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn signed(value: impl Into<i64>) -> Self {
        Self {
            bits: value.into() as u64,
            is_unsigned: false,
        }
    }

    fn exact(self) -> i128 {
        if self.is_unsigned {
            self.bits.into()
        } else {
            (self.bits as i64).into()
        }
    }
}

fn precedence(operator: Punct) -> Option<u8> {
    use Punct::*;
    Some(match operator {
        Star | Slash | Percent => 10,
        Plus | Minus => 9,
        Shl | Shr => 8,
        Less | Greater | LessEqual | GreaterEqual => 7,
        EqualEqual | BangEqual => 6,
        Amp => 5,
        Caret => 4,
        Pipe => 3,
        AmpAmp => 2,
        PipePipe => 1,
        _ => return None,
    })
}

struct Evaluator<'a> {
    tokens: &'a [Token],
    /// The last token read, at which errors point.
    previous: Token,
    rules: Rules,
    session: &'a mut Session,
    /// False in an operand that `&&`, `||` or `?:` does not evaluate.
    is_live: bool,
    depth: u32,
}

impl Evaluator<'_> {
    fn advance(&mut self) -> Option<Token> {
        self.previous = *self.tokens.split_off_first()?;
        Some(self.previous)
    }

    fn accept(&mut self, punct: Punct) -> bool {
        self.tokens.first().is_some_and(|token| token.is(punct)) && self.advance().is_some()
    }

    fn fail<T>(&mut self, message: impl Into<String>) -> Option<T> {
        self.session
            .error(self.previous.span(&self.session.names), message);
        None
    }

    fn fail_at_token<T>(&mut self, words: &str) -> Option<T> {
        self.fail(format!(
            "{words} '{}'",
            self.session.names.text(self.previous.symbol)
        ))
    }

    /// Reads an operand that is evaluated only if it `is_needed`.
    fn operand(
        &mut self,
        is_needed: bool,
        read: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if self.depth >= limits::NESTING {
            return self.fail(format!(
                "expression is nested more than {} deep",
                limits::NESTING
            ));
        }
        let was_live = self.is_live;
        self.is_live &= is_needed;
        self.depth += 1;
        let value = limits::with_stack(|| read(self));
        self.depth -= 1;
        self.is_live = was_live;
        value
    }

    /// expression: conditional (`,` conditional)*
    fn expression(&mut self) -> Option<Value> {
        let mut value = self.conditional()?;
        while self.accept(Punct::Comma) {
            if self.is_live {
                self.session.extension(
                    self.previous.loc,
                    "ISO C does not allow the comma operator in '#if'",
                );
            }
            value = self.conditional()?;
        }
        Some(value)
    }

    /// conditional: binary (`?` expression `:` conditional)?
    fn conditional(&mut self) -> Option<Value> {
        let condition = self.binary(1)?;
        if !self.accept(Punct::Question) {
            return Some(condition);
        }
        let holds = condition.bits != 0;
        let then = self.operand(holds, Self::expression)?;
        if !self.accept(Punct::Colon) {
            return self.fail_at_token("expected ':' after");
        }
        let otherwise = self.operand(!holds, Self::conditional)?;
        Some(Value {
            bits: if holds { then.bits } else { otherwise.bits },
            is_unsigned: then.is_unsigned || otherwise.is_unsigned,
        })
    }

    /// binary: unary (operator unary)*, for operators that bind at least as tightly as `weakest`
    fn binary(&mut self, weakest: u8) -> Option<Value> {
        let mut left = self.unary()?;
        while let Some(&token) = self.tokens.first()
            && let TokenKind::Punct(operator) = token.kind
            && let Some(strength) = precedence(operator)
            && strength >= weakest
        {
            self.advance();
            let is_decided = match operator {
                Punct::AmpAmp => left.bits == 0,
                Punct::PipePipe => left.bits != 0,
                _ => false,
            };
            let right = self.operand(!is_decided, |this| this.binary(strength + 1))?;
            left = self.apply(token, operator, left, right)?;
        }
        Some(left)
    }

    fn apply(&mut self, token: Token, operator: Punct, left: Value, right: Value) -> Option<Value> {
        use Punct::*;
        if let Shl | Shr = operator {
            // A negative count shifts the other way.
            let count = if operator == Shl {
                right.exact()
            } else {
                -right.exact()
            }
            .clamp(-64, 64);
            let exact = if count < 0 {
                left.exact() >> -count
            } else {
                left.exact() << count
            };
            return Some(self.narrow(token, exact, left.is_unsigned));
        }
        let is_unsigned = left.is_unsigned || right.is_unsigned;
        let [a, b] = [left, right].map(|value| {
            Value {
                is_unsigned,
                ..value
            }
            .exact()
        });
        let truth = |holds: bool| Some(Value::signed(holds));
        let exact = match operator {
            Slash | Percent if b == 0 && self.is_live => {
                self.previous = token;
                return self.fail("division by zero in '#if'");
            }
            Slash => a.checked_div(b).unwrap_or(0),
            Percent => a.checked_rem(b).unwrap_or(0),
            Star => a.wrapping_mul(b),
            Plus => a + b,
            Minus => a - b,
            Amp => a & b,
            Caret => a ^ b,
            Pipe => a | b,
            Less => return truth(a < b),
            Greater => return truth(a > b),
            LessEqual => return truth(a <= b),
            GreaterEqual => return truth(a >= b),
            EqualEqual => return truth(a == b),
            BangEqual => return truth(a != b),
            AmpAmp => return truth(a != 0 && b != 0),
            _ => return truth(a != 0 || b != 0),
        };
        Some(self.narrow(token, exact, is_unsigned))
    }

    fn narrow(&mut self, operator: Token, exact: i128, is_unsigned: bool) -> Value {
        if self.is_live && !is_unsigned && i64::try_from(exact).is_err() {
            self.session.violation(
                None,
                Diagnostic::warning(operator.loc, "integer overflow in '#if'"),
            );
        }
        Value {
            bits: exact as u64,
            is_unsigned,
        }
    }

    /// unary: (`+` | `-` | `~` | `!`) unary | `(` expression `)` | constant | identifier
    fn unary(&mut self) -> Option<Value> {
        let Some(token) = self.advance() else {
            return self.fail_at_token("expected an expression after");
        };
        match token.kind {
            TokenKind::Number => self.number(token),
            TokenKind::Char => Some(self.character(token)),
            TokenKind::Identifier => self.identifier(token),
            TokenKind::Punct(Punct::LeftParen) => {
                let value = self.operand(true, Self::expression)?;
                if self.accept(Punct::RightParen) {
                    Some(value)
                } else {
                    self.fail_at_token("expected ')' after")
                }
            }
            TokenKind::Punct(
                operator @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang),
            ) => {
                let value = self.operand(true, Self::unary)?;
                Some(match operator {
                    Punct::Minus => self.narrow(token, -value.exact(), value.is_unsigned),
                    Punct::Tilde => Value {
                        bits: !value.bits,
                        ..value
                    },
                    Punct::Bang => Value::signed(value.bits == 0),
                    _ => value,
                })
            }
            TokenKind::Other => {
                crate::report_stray(self.session, token);
                None
            }
            _ => self.fail_at_token("expected an integer expression before"),
        }
    }

    fn number(&mut self, token: Token) -> Option<Value> {
        if literal::is_floating(self.session.names.bytes(token.symbol)) {
            return self.fail("'#if' cannot use a floating constant");
        }
        let literal = literal::integer(token, self.session);
        let bits = match u64::try_from(literal.value) {
            Ok(bits) if !literal.is_imaginary => bits,
            _ => return self.fail_at_token("'#if' cannot use the constant"),
        };
        let is_large = i64::try_from(bits).is_err();
        if is_large && literal.is_decimal && !literal.is_unsigned {
            let message = "integer constant is so large that it is unsigned";
            self.session.violation(
                None,
                Diagnostic::warning(token.span(&self.session.names), message),
            );
        }
        Some(Value {
            bits,
            is_unsigned: literal.is_unsigned || is_large,
        })
    }

    fn character(&mut self, token: Token) -> Value {
        match literal::character(token, self.rules.has_short_wchar, self.session) {
            (Encoding::Plain, value @ -128..128) if self.rules.has_unsigned_char => Value {
                bits: (value as u8).into(),
                is_unsigned: true,
            },
            (Encoding::Plain | Encoding::Wide, value) => Value::signed(value),
            (_, value) => Value {
                bits: value as u64,
                is_unsigned: true,
            },
        }
    }

    /// A name that is no macro counts as zero.
    fn identifier(&mut self, token: Token) -> Option<Value> {
        let name = self.session.names.bytes(token.symbol);
        if self.rules.standard >= Standard::C23 && matches!(name, b"true" | b"false") {
            return Some(Value::signed(name == b"true"));
        }
        if self
            .tokens
            .first()
            .is_some_and(|next| next.is(Punct::LeftParen))
        {
            return self.fail_at_token("there is no function-like macro called");
        }
        if self.is_live && self.session.wants(Warning::Undef) {
            let message = format!(
                "'{}' is not defined, and counts as 0",
                self.session.names.text(token.symbol)
            );
            self.session
                .warn(Warning::Undef, token.span(&self.session.names), message);
        }
        Some(Value::signed(0))
    }
}
