//! Finds where one token ends, in text that has no line splices or trigraphs (C17 6.4).

use quad_base::{Interner, Symbol};

use super::word::word_len;
use crate::literal::universal_character_name;
use crate::{Dialect, Language, Options, Punct, Standard, TokenKind};

/// The lexical rules that differ between dialects.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub trigraphs: bool,
    /// `//` comments, digraphs and `p+` in numbers: all that strict C89 lacks.
    pub c99_tokens: bool,
    /// `u"…"`, `U"…"` and `u8"…"`
    unicode_literals: bool,
    /// `u8'x'` and `1'000`
    c23_tokens: bool,
    dollars_in_names: bool,
    punct_symbols: [Symbol; Punct::ALL.len()],
}

impl Syntax {
    pub fn new(options: &Options, names: &mut Interner) -> Self {
        let Dialect { standard, gnu } = options.dialect;
        Self {
            trigraphs: options.trigraphs
                || (!gnu && standard < Standard::C23 && options.language == Language::C),
            c99_tokens: gnu || standard >= Standard::C99,
            unicode_literals: standard >= if gnu { Standard::C99 } else { Standard::C11 },
            c23_tokens: standard >= Standard::C23,
            dollars_in_names: options.language != Language::Assembly,
            punct_symbols: std::array::from_fn(|index| names.intern(Punct::ALL[index].spelling())),
        }
    }

    #[inline(always)]
    pub fn punct_symbol(&self, punct: Punct) -> Symbol {
        self.punct_symbols[punct as usize]
    }

    /// The kind and symbol of the token that is written `spelling`.
    #[inline(always)]
    pub fn intern(
        &self,
        lexeme: Lexeme,
        spelling: &[u8],
        names: &mut Interner,
    ) -> (TokenKind, Symbol) {
        let kind = match lexeme {
            Lexeme::Punct(punct) => return (TokenKind::Punct(punct), self.punct_symbol(punct)),
            Lexeme::EscapedIdentifier => {
                return (TokenKind::Identifier, intern_unescaped(spelling, names));
            }
            Lexeme::Digraph(punct) => TokenKind::Punct(punct),
            Lexeme::Identifier => TokenKind::Identifier,
            Lexeme::Number => TokenKind::Number,
            Lexeme::Char => TokenKind::Char,
            Lexeme::String => TokenKind::String,
            Lexeme::Other | Lexeme::LineComment | Lexeme::BlockComment => TokenKind::Other,
            Lexeme::End => return (TokenKind::End, Symbol::EMPTY),
        };
        (kind, names.intern(spelling))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lexeme {
    Identifier,
    /// An identifier with a universal character name in it.
    EscapedIdentifier,
    Number,
    Char,
    String,
    Punct(Punct),
    Digraph(Punct),
    /// Only the opening `//`.
    LineComment,
    /// Only the opening `/*`.
    BlockComment,
    Other,
    End,
}

/// The most bytes past a token's end that [`scan`] looks at to find that end, as in `..` or `%:%`.
pub const LOOKAHEAD: usize = 2;

macro_rules! byte_set {
    ($pattern:pat) => {{
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = matches!(byte as u8, $pattern);
            byte += 1;
        }
        table
    }};
}

pub static STARTS_NAME: [bool; 256] = byte_set!(b'a'..=b'z' | b'A'..=b'Z' | b'_');
static IS_WORD: [bool; 256] = byte_set!(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'0'..=b'9');
/// What may make a word into a literal's prefix, or the start of a longer name. A trigraph may spell a splice.
static MAY_EXTEND_NAME: [bool; 256] = byte_set!(b'"' | b'\'' | b'$' | b'\\' | b'?' | 0x80..);

/// The commonest punctuators begin no longer one, so a table can find them without a jump.
pub static LONE_PUNCTS: [Option<Punct>; 256] = {
    use Punct::*;
    let puncts = [
        LeftParen,
        RightParen,
        LeftBracket,
        RightBracket,
        LeftBrace,
        RightBrace,
        Comma,
        Semicolon,
    ];
    let mut table = [None; 256];
    let mut index = 0;
    while index < puncts.len() {
        table[puncts[index].spelling().as_bytes()[0] as usize] = Some(puncts[index]);
        index += 1;
    }
    table
};

/// The byte at `at`. The text counts as ending in a newline.
#[inline(always)]
pub fn byte_at(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

/// The length of the identifier that starts `window`, if it is an ordinary one and ends inside it.
#[inline(always)]
pub fn short_identifier(window: &[u8; Interner::WINDOW]) -> Option<usize> {
    let mut len = word_len(window.first_chunk()?);
    if len == 16 {
        len += word_len(window.last_chunk()?);
    }
    (!MAY_EXTEND_NAME[*window.get(len)? as usize]).then_some(len)
}

/// The lexeme at `start`, which is not white space, and where it ends.
#[inline(always)]
pub fn scan(text: &[u8], start: usize, syntax: &Syntax) -> (Lexeme, usize) {
    use Punct::*;
    let first = text[start];
    if STARTS_NAME[first as usize] {
        return identifier(text, start, syntax);
    }
    let next = |distance: usize| byte_at(text, start + distance);
    let punct = |punct: Punct| (Lexeme::Punct(punct), start + punct.spelling().len());
    let digraph = |punct: Punct, len: usize| (Lexeme::Digraph(punct), start + len);
    let or_assignment = |plain: Punct, assignment: Punct| {
        if next(1) == b'=' {
            punct(assignment)
        } else {
            punct(plain)
        }
    };
    match first {
        b'0'..=b'9' => number(text, start, syntax),
        b'(' => punct(LeftParen),
        b')' => punct(RightParen),
        b'[' => punct(LeftBracket),
        b']' => punct(RightBracket),
        b'{' => punct(LeftBrace),
        b'}' => punct(RightBrace),
        b',' => punct(Comma),
        b';' => punct(Semicolon),
        b'~' => punct(Tilde),
        b'?' => punct(Question),
        b'=' => or_assignment(Equal, EqualEqual),
        b'!' => or_assignment(Bang, BangEqual),
        b'*' => or_assignment(Star, StarEqual),
        b'^' => or_assignment(Caret, CaretEqual),
        b'&' if next(1) == b'&' => punct(AmpAmp),
        b'&' => or_assignment(Amp, AmpEqual),
        b'|' if next(1) == b'|' => punct(PipePipe),
        b'|' => or_assignment(Pipe, PipeEqual),
        b'+' if next(1) == b'+' => punct(PlusPlus),
        b'+' => or_assignment(Plus, PlusEqual),
        b'-' if next(1) == b'>' => punct(Arrow),
        b'-' if next(1) == b'-' => punct(MinusMinus),
        b'-' => or_assignment(Minus, MinusEqual),
        b'/' if next(1) == b'*' => (Lexeme::BlockComment, start + 2),
        b'/' if next(1) == b'/' => (Lexeme::LineComment, start + 2),
        b'/' => or_assignment(Slash, SlashEqual),
        b'#' if next(1) == b'#' => punct(HashHash),
        b'#' => punct(Hash),
        b'.' if next(1).is_ascii_digit() => number(text, start, syntax),
        b'.' if next(1) == b'.' && next(2) == b'.' => punct(Ellipsis),
        b'.' => punct(Dot),
        b'>' if next(1) == b'>' => punct(if next(2) == b'=' { ShrEqual } else { Shr }),
        b'>' => or_assignment(Greater, GreaterEqual),
        b'<' if next(1) == b'<' => punct(if next(2) == b'=' { ShlEqual } else { Shl }),
        b'<' if next(1) == b':' && syntax.c99_tokens => digraph(LeftBracket, 2),
        b'<' if next(1) == b'%' && syntax.c99_tokens => digraph(LeftBrace, 2),
        b'<' => or_assignment(Less, LessEqual),
        b':' if next(1) == b'>' && syntax.c99_tokens => digraph(RightBracket, 2),
        b':' if next(1) == b':' => punct(ColonColon),
        b':' => punct(Colon),
        b'%' if next(1) == b'>' && syntax.c99_tokens => digraph(RightBrace, 2),
        b'%' if text[start..].starts_with(b"%:%:") && syntax.c99_tokens => digraph(HashHash, 4),
        b'%' if next(1) == b':' && syntax.c99_tokens => digraph(Hash, 2),
        b'%' => or_assignment(Percent, PercentEqual),
        b'"' | b'\'' => quoted(text, start),
        _ => unusual_start(text, start, syntax),
    }
}

#[inline(always)]
fn identifier(text: &[u8], start: usize, syntax: &Syntax) -> (Lexeme, usize) {
    let mut end = start + 1;
    while end < text.len() && IS_WORD[text[end] as usize] {
        end += 1;
    }
    if MAY_EXTEND_NAME[byte_at(text, end) as usize] {
        unusual_identifier(text, start, end, syntax)
    } else {
        (Lexeme::Identifier, end)
    }
}

/// Goes on from `end` with a literal's prefix, or a name that has more than letters, digits and underscores.
#[cold]
fn unusual_identifier(
    text: &[u8],
    start: usize,
    mut end: usize,
    syntax: &Syntax,
) -> (Lexeme, usize) {
    let is_prefix = match (&text[start..end], byte_at(text, end)) {
        (b"L", b'"' | b'\'') => true,
        (b"u8", b'\'') => syntax.c23_tokens,
        (b"u" | b"U" | b"u8", b'"' | b'\'') => syntax.unicode_literals,
        _ => false,
    };
    if is_prefix {
        return quoted(text, end);
    }
    while let Some(len) = name_character(text, end, syntax, continues_name) {
        end += len;
    }
    if text[start..end].contains(&b'\\') {
        return (Lexeme::EscapedIdentifier, end);
    }
    (Lexeme::Identifier, end)
}

#[cold]
fn unusual_start(text: &[u8], start: usize, syntax: &Syntax) -> (Lexeme, usize) {
    match name_character(text, start, syntax, unicode_ident::is_xid_start) {
        Some(len) => unusual_identifier(text, start, start + len, syntax),
        None if text[start].is_ascii() => (Lexeme::Other, start + 1),
        // A run of text in another encoding is one mistake.
        None => match utf8_character(&text[start..]) {
            Some(character) => (Lexeme::Other, start + character.len_utf8()),
            None => {
                let run = text[start..].iter().take_while(|byte| !byte.is_ascii());
                (Lexeme::Other, start + run.count())
            }
        },
    }
}

/// The length of the character at `at`, if a name may have it.
fn name_character(
    text: &[u8],
    at: usize,
    syntax: &Syntax,
    is_allowed: fn(char) -> bool,
) -> Option<usize> {
    let (character, len) = match byte_at(text, at) {
        b'$' => return syntax.dollars_in_names.then_some(1),
        b'\\' => {
            let (code, len) = universal_character_name(&text[at + 1..])?;
            (
                char::from_u32(code).filter(|character| !character.is_ascii())?,
                len + 1,
            )
        }
        0x80.. => utf8_character(&text[at..]).map(|character| (character, character.len_utf8()))?,
        byte => return IS_WORD[byte as usize].then_some(1),
    };
    // C11 D.1 allows the supplementary planes whole.
    (is_allowed(character) || ('\u{10000}'..='\u{efffd}').contains(&character)).then_some(len)
}

fn utf8_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)]
        .utf8_chunks()
        .next()?
        .valid()
        .chars()
        .next()
}

/// Interns a name in UTF-8, so that its two spellings are one symbol.
#[cold]
fn intern_unescaped(spelling: &[u8], names: &mut Interner) -> Symbol {
    let mut parts = spelling.split(|&byte| byte == b'\\');
    let mut name = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let (code, len) = universal_character_name(part).expect("the scanner has checked it");
        name.extend(
            char::from_u32(code)
                .unwrap_or_default()
                .encode_utf8(&mut [0; 4])
                .bytes(),
        );
        name.extend(&part[len..]);
    }
    names.intern(name)
}

/// pp-number: `.`? digit (name-character | `.` | exponent-letter sign | `'` name-character)*
#[inline]
fn number(text: &[u8], start: usize, syntax: &Syntax) -> (Lexeme, usize) {
    let mut end = start + 1;
    loop {
        end += match byte_at(text, end) {
            byte if IS_WORD[byte as usize] || byte == b'.' => 1,
            b'+' | b'-' if matches!(text[end - 1], b'e' | b'E') => 1,
            b'+' | b'-' if matches!(text[end - 1], b'p' | b'P') && syntax.c99_tokens => 1,
            b'\'' if syntax.c23_tokens && IS_WORD[byte_at(text, end + 1) as usize] => 2,
            b'$' | b'\\' | 0x80.. => match name_character(text, end, syntax, continues_name) {
                Some(len) => len,
                None => return (Lexeme::Number, end),
            },
            _ => return (Lexeme::Number, end),
        };
    }
}

/// A literal from its opening quote. One that is never closed takes the rest of its line, as `Other`.
fn quoted(text: &[u8], opening: usize) -> (Lexeme, usize) {
    let quote = text[opening];
    let mut end = opening + 1;
    loop {
        match byte_at(text, end) {
            b'\n' if text[end - 1] == b'\r' => return (Lexeme::Other, end - 1),
            b'\n' => return (Lexeme::Other, end),
            b'\\' if byte_at(text, end + 1) != b'\n' => end += 2,
            b'"' if quote == b'"' => return (Lexeme::String, end + 1),
            byte if byte == quote => return (Lexeme::Char, end + 1),
            _ => end += 1,
        }
    }
}

/// C23's rule, with the numerals that C11 also allowed.
fn continues_name(character: char) -> bool {
    unicode_ident::is_xid_continue(character) || character.is_numeric()
}
