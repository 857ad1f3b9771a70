//! The user's list of reports to leave out. Each line is `KIND:PATTERN`.
//!
//! The kind is one of Quad's, or `*`. The pattern is matched against the function and the file of each call in the stack.
//! As with the other sanitizers, it may match any part of a name; `*` stands for any text, and `^` and `$` for the ends.

use quad_fault::Kind;

use super::function_name;
use crate::interface::Site;
use crate::process::state;
use crate::process::system;

/// The depth of the innermost call that a line matches.
pub unsafe fn find(
    kind: Kind,
    sites: impl Iterator<Item = &'static Site> + Clone,
) -> Option<usize> {
    const DEEPEST: usize = 64;
    let path = &state::get().options.suppressions;
    if path.is_empty() {
        return None;
    }
    let Some(file) = path.open_to_read() else {
        system::give_up("the file of suppressions cannot be read");
    };
    let mut found: Option<usize> = None;
    file.0.for_each_line(|line| {
        if line.contains(&0) {
            system::give_up(
                "the file of suppressions has null bytes; save it as UTF-8, and not as UTF-16",
            );
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let mut fields = line.splitn(2, |&byte| byte == b':').map(<[u8]>::trim_ascii);
        if let (Some(name), Some(pattern)) = (fields.next(), fields.next())
            && covers(name, kind)
        {
            let is_match = |site: &Site| {
                let file = site
                    .context()
                    .file
                    .get()
                    .map_or(&[][..], |file| file.name.items());
                matches(pattern, function_name(site).as_bytes()) || matches(pattern, file)
            };
            let depth = sites.clone().take(DEEPEST).position(is_match);
            found = found.into_iter().chain(depth).min();
        }
        true
    });
    found
}

fn covers(name: &[u8], kind: Kind) -> bool {
    match name {
        b"*" | b"interceptor_via_fun" => true,
        b"signed-integer-overflow" => kind == Kind::SignedOverflow,
        b"integer-divide-by-zero" => kind == Kind::DivisionByZero,
        b"shift" | b"shift-base" | b"shift-exponent" => kind == Kind::BadShift,
        b"float-cast-overflow" => kind == Kind::FloatCast,
        b"alignment" => kind == Kind::Misaligned,
        b"bounds" => kind == Kind::OutOfBounds,
        b"null" => kind == Kind::NullDeref,
        _ => name == kind.name().as_bytes(),
    }
}

fn matches(pattern: &[u8], mut text: &[u8]) -> bool {
    let mut is_anchored = pattern.starts_with(b"^");
    let must_end = pattern.ends_with(b"$");
    let pattern = &pattern[usize::from(is_anchored)..pattern.len() - usize::from(must_end)];
    let mut parts = pattern.split(|&byte| byte == b'*').peekable();
    while let Some(part) = parts.next() {
        if must_end && parts.peek().is_none() {
            return if is_anchored {
                text == part
            } else {
                text.ends_with(part)
            };
        }
        let last_start = if is_anchored { 0 } else { text.len() };
        let Some(start) = (0..=last_start).find(|&start| text[start..].starts_with(part)) else {
            return false;
        };
        text = &text[start + part.len()..];
        is_anchored = false;
    }
    true
}
