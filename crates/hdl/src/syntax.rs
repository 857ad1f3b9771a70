//! A chip as it is written, before its names are looked up.

use quad_base::Span;

#[derive(Debug, Clone, Default)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Definition {
    pub name: Name,
    pub inputs: Vec<Declaration>,
    pub outputs: Vec<Declaration>,
    pub parts: Vec<Part>,
    pub built_in: Option<BuiltInClause>,
    /// Whether a syntax error may have hidden some pins.
    pub has_lost_pins: bool,
    /// Whether a syntax error may have hidden some connections.
    pub has_lost_connections: bool,
}

/// `name` or `name[width]`, after `IN` or `OUT`.
#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    pub width: u8,
}

/// `BUILTIN name; CLOCKED pins;`
#[derive(Debug)]
pub struct BuiltInClause {
    pub name: Name,
    pub clocked: Vec<Name>,
}

#[derive(Debug)]
pub struct Part {
    pub name: Name,
    pub connections: Vec<Connection>,
}

/// `pin=wire`
#[derive(Debug)]
pub struct Connection {
    pub pin: Bus,
    pub wire: Bus,
}

/// `name`, `name[bit]` or `name[first..last]`
#[derive(Debug)]
pub struct Bus {
    pub name: Name,
    pub subscript: Option<Subscript>,
    pub span: Span,
}

#[derive(Debug, Clone, Copy)]
pub struct Subscript {
    pub first: u32,
    pub last: u32,
}

impl Bus {
    pub fn text(&self) -> String {
        let name = &self.name.text;
        match self.subscript {
            None => name.clone(),
            Some(Subscript { first, last }) if first == last => format!("{name}[{first}]"),
            Some(Subscript { first, last }) => format!("{name}[{first}..{last}]"),
        }
    }
}
