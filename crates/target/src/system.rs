//! The operating systems that Quad writes code for, and how each spells symbols.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum System {
    #[default]
    Linux,
    /// macOS
    Darwin,
}

/// Starts a name that is the symbol as it stands, on a system that would otherwise put a prefix before it.
pub const VERBATIM: char = '\u{1}';

impl System {
    /// The system that a triple names after its processor.
    pub(crate) fn from_name(name: &str) -> Option<System> {
        // Apple's names may end with a version.
        match name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.') {
            "linux-gnu" | "unknown-linux-gnu" | "pc-linux-gnu" => Some(System::Linux),
            "apple-darwin" | "apple-macos" | "apple-macosx" => Some(System::Darwin),
            _ => None,
        }
    }

    /// What comes before a name in C to make its symbol.
    pub fn symbol_prefix(self) -> &'static str {
        match self {
            System::Linux => "",
            System::Darwin => "_",
        }
    }

    /// What starts a label that stays out of the symbol table.
    pub fn label_prefix(self) -> &'static str {
        match self {
            System::Linux => ".L",
            System::Darwin => "L",
        }
    }

    /// The name that has this symbol.
    pub fn name_of_symbol(self, symbol: &str) -> String {
        match symbol.strip_prefix(self.symbol_prefix()) {
            Some(name) => name.to_owned(),
            None => format!("{VERBATIM}{symbol}"),
        }
    }
}
