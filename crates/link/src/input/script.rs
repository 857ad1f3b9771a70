//! The small linker scripts that stand for libraries, such as `libc.so`:
//!
//! ```text
//! OUTPUT_FORMAT(elf64-x86-64)
//! GROUP ( /lib/libc.so.6 /usr/lib/libc_nonshared.a AS_NEEDED ( /lib64/ld-linux-x86-64.so.2 ) )
//! ```

use crate::arguments::{Item, Mode};

/// The files that the script names, unless it does more than that.
pub fn parse(text: &[u8], mode: Mode) -> Option<Vec<Item>> {
    let text = without_comments(str::from_utf8(text).ok()?)?;
    let text = text.replace('(', " ( ").replace(')', " ) ");
    let mut words = text.split_ascii_whitespace();
    let mut items = Vec::new();
    while let Some(command) = words.next() {
        match command {
            "GROUP" => items.push(Item::Group(list(&mut words, mode, true)?)),
            "INPUT" => items.extend(list(&mut words, mode, true)?),
            "OUTPUT_FORMAT" if words.by_ref().take(3).eq(["(", "elf64-x86-64", ")"]) => {}
            _ => return None,
        }
    }
    Some(items)
}

fn without_comments(mut text: &str) -> Option<String> {
    let mut rest = String::new();
    while let Some((before, inside)) = text.split_once("/*") {
        rest += before;
        rest.push(' ');
        text = inside.split_once("*/")?.1;
    }
    Some(rest + text)
}

/// list: `(` (file | `-l` name | `AS_NEEDED` list)* `)`
fn list<'a>(
    words: &mut impl Iterator<Item = &'a str>,
    mode: Mode,
    is_outermost: bool,
) -> Option<Vec<Item>> {
    if words.next()? != "(" {
        return None;
    }
    let as_needed = Mode {
        is_as_needed: true,
        ..mode
    };
    let mut items = Vec::new();
    loop {
        match words.next()? {
            ")" => return Some(items),
            "AS_NEEDED" if is_outermost => items.extend(list(words, as_needed, false)?),
            word if word.contains(['(', '"', ',', '=', '$', ';']) => return None,
            word => items.push(match word.strip_prefix("-l") {
                Some(name) => Item::Library(name.into(), mode),
                None => Item::File(word.into(), mode),
            }),
        }
    }
}
