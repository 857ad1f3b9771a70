//! The operands of asm statements in Intel's syntax, which `-masm=intel` asks for.
//!
//! ```text
//! %eax    $5    $table    8(%rbx)      become      eax    5    offset table    dword ptr [rbx+8]
//! ```

use super::Argument;

/// `written` is the operand in AT&T's syntax. None has an index register.
pub fn operand(written: &str, argument: Argument, modifier: Option<char>) -> String {
    let text = written.trim_start_matches('*').replace('%', "");
    let is_memory = matches!(argument, Argument::Memory(_) | Argument::MemoryAt(_));
    if modifier == Some('z') {
        return String::new();
    }
    if let Some(value) = text.strip_prefix('$') {
        let prefix = if matches!(argument, Argument::Symbol(..)) {
            "offset "
        } else {
            ""
        };
        return format!("{prefix}{value}");
    }
    let parts = text
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once('('));
    let Some((displacement, base)) = parts.filter(|_| !matches!(argument, Argument::X87(_))) else {
        return text;
    };
    let size = match modifier {
        _ if !is_memory => "",
        Some('b') => "byte ptr ",
        Some('w') => "word ptr ",
        Some('k') => "dword ptr ",
        Some('q' | 'H' | 'A') => "qword ptr ",
        Some('x') => "xmmword ptr ",
        Some('t') => "ymmword ptr ",
        Some('g') => "zmmword ptr ",
        _ => "",
    };
    let plus = if displacement.is_empty() || displacement.starts_with('-') {
        ""
    } else {
        "+"
    };
    format!("{size}[{base}{plus}{displacement}]")
}
