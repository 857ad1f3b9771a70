//! The tokens of Jack.

use quad_base::{Interner, Span, Symbol, named_enum};

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Keyword(Keyword),
    Punct(Punct),
    Identifier(Symbol),
    /// Only a hexadecimal literal can be above 32767.
    Integer(u16),
    /// Its characters, with escapes replaced.
    String(Symbol),
    /// Text that the lexer has reported.
    Invalid,
    End,
}

// The extensions' `for`, `break` and `continue` are not here: they remain good names for variables.
named_enum! {
    pub enum Keyword {
        Class = "class", Constructor = "constructor", Function = "function", Method = "method",
        Field = "field", Static = "static", Var = "var",
        Int = "int", Char = "char", Boolean = "boolean", Void = "void",
        True = "true", False = "false", Null = "null", This = "this",
        Let = "let", Do = "do", If = "if", Else = "else", While = "while", Return = "return",
    }
}

named_enum! {
    pub enum Punct {
        LeftBrace = "{", RightBrace = "}", LeftParen = "(", RightParen = ")", LeftBracket = "[", RightBracket = "]",
        Dot = ".", Comma = ",", Semicolon = ";",
        Plus = "+", Minus = "-", Star = "*", Slash = "/", Ampersand = "&", Bar = "|", Tilde = "~",
        Less = "<", Greater = ">", Equal = "=", LessEqual = "<=", GreaterEqual = ">=", NotEqual = "!=",
    }
}

impl From<Keyword> for TokenKind {
    fn from(keyword: Keyword) -> TokenKind {
        TokenKind::Keyword(keyword)
    }
}

impl From<Punct> for TokenKind {
    fn from(punct: Punct) -> TokenKind {
        TokenKind::Punct(punct)
    }
}

impl TokenKind {
    /// The course's name for this kind of token.
    pub fn category(self) -> &'static str {
        match self {
            TokenKind::Keyword(_) => "keyword",
            TokenKind::Punct(_) => "symbol",
            TokenKind::Identifier(_) => "identifier",
            TokenKind::Integer(_) => "integerConstant",
            TokenKind::String(_) => "stringConstant",
            TokenKind::Invalid => "invalid",
            TokenKind::End => "end",
        }
    }

    /// Its value as text.
    pub fn text(self, names: &Interner) -> String {
        match self {
            TokenKind::Keyword(keyword) => keyword.name().into(),
            TokenKind::Punct(punct) => punct.name().into(),
            TokenKind::Identifier(symbol) | TokenKind::String(symbol) => {
                names.text(symbol).into_owned()
            }
            TokenKind::Integer(value) => value.to_string(),
            TokenKind::Invalid | TokenKind::End => String::new(),
        }
    }
}
