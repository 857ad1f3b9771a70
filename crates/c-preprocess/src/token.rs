//! Preprocessing tokens.

use std::ops::{BitOr, BitOrAssign};

use quad_base::{Interner, Loc, Span, Symbol};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: TokenFlags,
    /// The spelling. A literal keeps its prefix, its quotes and its escapes.
    pub symbol: Symbol,
    pub loc: Loc,
}

const _: () = assert!(size_of::<Token>() == 12);

impl Token {
    /// A token that has no spelling, such as `End`.
    pub fn marker(kind: TokenKind, loc: Loc) -> Token {
        Token {
            kind,
            flags: TokenFlags::NONE,
            symbol: Symbol::EMPTY,
            loc,
        }
    }

    /// The same token, copied a field at a time. One that a call has just returned was written so, and the processor
    /// stalls if it is read in wider pieces. It also keeps the caller's other tokens out of memory.
    #[inline(always)]
    pub(crate) fn by_fields(self) -> Token {
        Token {
            kind: self.kind,
            flags: self.flags,
            symbol: self.symbol,
            loc: self.loc,
        }
    }

    #[inline]
    pub fn span(self, names: &Interner) -> Span {
        self.loc.span(names.bytes(self.symbol).len())
    }

    #[inline]
    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// Keywords too.
    Identifier,
    /// Anything that starts like a number, valid or not.
    Number,
    Char,
    String,
    Punct(Punct),
    /// Opens a pragma, whose tokens follow.
    Pragma,
    PragmaEnd,
    /// Text that is no token of C. See [`report_stray`](crate::report_stray).
    Other,
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct TokenFlags(u8);

impl TokenFlags {
    pub const NONE: Self = Self(0);
    /// White space or a comment comes before the token.
    pub const AFTER_SPACE: Self = Self(1);
    /// The token is the first on its line.
    pub const LINE_START: Self = Self(2);
    /// The token was met inside the macro that it names, so it is never expanded (C17 6.10.3.4).
    pub const NO_EXPAND: Self = Self(4);

    #[inline]
    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    /// Only the flags that say how the token is set apart from the one before.
    #[inline]
    pub fn spacing(self) -> Self {
        Self(self.0 & !Self::NO_EXPAND.0)
    }

    #[inline]
    pub fn within_line(self) -> Self {
        Self(self.0 & !Self::LINE_START.0)
    }

    #[inline]
    pub fn with_spacing_of(self, other: Self) -> Self {
        Self(self.0 & Self::NO_EXPAND.0) | other.spacing()
    }
}

impl BitOr for TokenFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TokenFlags {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

macro_rules! punctuators {
    ($($variant:ident $spelling:literal)*) => {
        /// A digraph is the punctuator that it stands for.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Punct { $($variant,)* }

        impl Punct {
            pub const ALL: &[Punct] = &[$(Punct::$variant,)*];

            #[inline]
            pub const fn spelling(self) -> &'static str {
                match self { $(Punct::$variant => $spelling,)* }
            }
        }
    };
}

punctuators! {
    LeftBracket "["  RightBracket "]"  LeftParen "("  RightParen ")"  LeftBrace "{"  RightBrace "}"
    Dot "."  Arrow "->"  PlusPlus "++"  MinusMinus "--"
    Amp "&"  Star "*"  Plus "+"  Minus "-"  Tilde "~"  Bang "!"  Slash "/"  Percent "%"  Shl "<<"  Shr ">>"
    Less "<"  Greater ">"  LessEqual "<="  GreaterEqual ">="  EqualEqual "=="  BangEqual "!="
    Caret "^"  Pipe "|"  AmpAmp "&&"  PipePipe "||"
    Question "?"  Colon ":"  ColonColon "::"  Semicolon ";"  Ellipsis "..."
    Equal "="  StarEqual "*="  SlashEqual "/="  PercentEqual "%="  PlusEqual "+="  MinusEqual "-="
    ShlEqual "<<="  ShrEqual ">>="  AmpEqual "&="  CaretEqual "^="  PipeEqual "|="
    Comma ","  Hash "#"  HashHash "##"
}
