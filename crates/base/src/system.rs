//! The operating systems that Quad writes code for.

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
    pub fn triple(self) -> &'static str {
        match self {
            System::Linux => "x86_64-linux-gnu",
            System::Darwin => "x86_64-apple-darwin",
        }
    }

    /// What comes before a name in C to make its symbol.
    pub fn symbol_prefix(self) -> &'static str {
        if self == System::Darwin { "_" } else { "" }
    }

    /// What starts a label that stays out of the symbol table.
    pub fn label_prefix(self) -> &'static str {
        if self == System::Darwin { "L" } else { ".L" }
    }

    /// The name that has this symbol.
    pub fn name_of_symbol(self, symbol: &str) -> String {
        symbol
            .strip_prefix(self.symbol_prefix())
            .map_or_else(|| format!("{VERBATIM}{symbol}"), str::to_owned)
    }
}
