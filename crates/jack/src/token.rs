//! The tokens of Jack.

use quad_base::{Interner, Span, Symbol};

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

macro_rules! spelled {
    ($name:ident { $($variant:ident $text:literal,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn spelled(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$variant),)* _ => None }
            }
        }

        impl From<$name> for TokenKind {
            fn from(word: $name) -> TokenKind {
                TokenKind::$name(word)
            }
        }
    };
}

// The extensions' `for`, `break` and `continue` are not here: they remain good names for variables.
spelled! {
    Keyword {
        Class "class", Constructor "constructor", Function "function", Method "method",
        Field "field", Static "static", Var "var",
        Int "int", Char "char", Boolean "boolean", Void "void",
        True "true", False "false", Null "null", This "this",
        Let "let", Do "do", If "if", Else "else", While "while", Return "return",
    }
}

spelled! {
    Punct {
        LeftBrace "{", RightBrace "}", LeftParen "(", RightParen ")", LeftBracket "[", RightBracket "]",
        Dot ".", Comma ",", Semicolon ";",
        Plus "+", Minus "-", Star "*", Slash "/", Ampersand "&", Bar "|", Tilde "~",
        Less "<", Greater ">", Equal "=", LessEqual "<=", GreaterEqual ">=", NotEqual "!=",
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
            TokenKind::Keyword(keyword) => keyword.text().into(),
            TokenKind::Punct(punct) => punct.text().into(),
            TokenKind::Identifier(symbol) | TokenKind::String(symbol) => names.text(symbol).into_owned(),
            TokenKind::Integer(value) => value.to_string(),
            TokenKind::Invalid | TokenKind::End => String::new(),
        }
    }
}
