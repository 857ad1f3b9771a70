//! Cuts lists of tokens apart, without parsing what is between brackets.

use quad_c_preprocess::{Punct, Token, TokenKind};

/// 1 for a bracket that opens, and -1 for one that closes.
pub fn nesting(token: Token) -> isize {
    use Punct::*;
    match token.kind {
        TokenKind::Punct(LeftParen | LeftBracket | LeftBrace) => 1,
        TokenKind::Punct(RightParen | RightBracket | RightBrace) => -1,
        _ => 0,
    }
}

/// The punctuators that are in no brackets, with their positions.
pub fn outermost(tokens: &[Token]) -> Vec<(usize, Punct)> {
    let mut found = Vec::new();
    let mut depth = 0;
    for (position, &token) in tokens.iter().enumerate() {
        depth += nesting(token);
        if let TokenKind::Punct(punct) = token.kind
            && depth == 0
        {
            found.push((position, punct));
        }
    }
    found
}

pub fn split(tokens: &[Token], separator: Punct) -> Vec<&[Token]> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for (position, punct) in outermost(tokens) {
        if punct == separator {
            pieces.push(&tokens[start..position]);
            start = position + 1;
        }
    }
    pieces.push(&tokens[start..]);
    pieces
}

/// What is before and after the first colon that belongs to no `?`.
pub fn around_colon(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut open_questions = 0;
    for (position, punct) in outermost(tokens) {
        match punct {
            Punct::Question => open_questions += 1,
            Punct::Colon if open_questions > 0 => open_questions -= 1,
            Punct::Colon => return Some((&tokens[..position], &tokens[position + 1..])),
            _ => {}
        }
    }
    None
}

/// If `tokens` start with the bracket `open`: what is inside it, and what follows its partner.
pub fn bracketed(tokens: &[Token], open: Punct) -> Option<(&[Token], &[Token])> {
    if !tokens.first()?.is(open) {
        return None;
    }
    let mut depth = 0;
    for (position, &token) in tokens.iter().enumerate() {
        depth += nesting(token);
        if depth == 0 {
            return Some((&tokens[1..position], &tokens[position + 1..]));
        }
    }
    None
}

/// Without the parentheses around all of it.
pub fn unwrapped(mut tokens: &[Token]) -> &[Token] {
    while let Some((inside, [])) = bracketed(tokens, Punct::LeftParen) {
        tokens = inside;
    }
    tokens
}
