//! Explains a character that belongs to no token, in any language.

use crate::{Diagnostic, Loc};

/// Characters that word processors, web pages and input methods put in place of ASCII.
const LOOKALIKES: &[(&str, &str, &str)] = &[
    (
        "\u{201c}\u{201d}\u{201e}",
        "curly quote",
        "a straight quote, \"",
    ),
    (
        "\u{2018}\u{2019}\u{201a}",
        "curly quote",
        "a straight quote, '",
    ),
    (
        "\u{a0}\u{202f}\u{2007}",
        "no-break space",
        "an ordinary space",
    ),
    ("\u{3000}", "full-width space", "an ordinary space"),
    (
        "\u{2002}\u{2003}\u{2009}",
        "typographic space",
        "an ordinary space",
    ),
    (
        "\u{200b}\u{200c}\u{200d}\u{2060}\u{feff}",
        "zero-width character",
        "nothing",
    ),
    ("\u{2010}\u{2011}\u{2013}\u{2014}\u{2212}", "dash", "'-'"),
    ("\u{ff1b}", "full-width semicolon", "';'"),
    ("\u{37e}", "Greek question mark", "';'"),
    ("\u{ff0c}\u{3001}", "full-width comma", "','"),
    ("\u{3002}", "full-width full stop", "'.'"),
    ("\u{d7}", "multiplication sign", "'*'"),
    ("\u{2026}", "ellipsis character", "'...'"),
];

/// How far the full-width forms, U+FF01 to U+FF5E, lie from their ASCII twins.
const FULL_WIDTH_OFFSET: u32 = 0xfee0;

/// The error for the character that starts `text`, naming its likely cause. Its span covers that character.
pub fn stray_character(loc: Loc, text: &[u8]) -> Diagnostic {
    let head = &text[..text.len().min(4)];
    let Some(character) = head
        .utf8_chunks()
        .next()
        .and_then(|chunk| chunk.valid().chars().next())
    else {
        return Diagnostic::error(
            loc,
            format!(
                "stray '{}' in program",
                head[..head.len().min(1)].escape_ascii()
            ),
        )
        .with_help(
            "these bytes are not UTF-8; other encodings work only in comments and literals",
        );
    };
    let error = |what: String| {
        Diagnostic::error(
            loc.span(character.len_utf8()),
            format!("stray {what} in program"),
        )
    };
    let code = u32::from(character);
    if let Some((_, name, replacement)) = LOOKALIKES.iter().find(|row| row.0.contains(character)) {
        error(format!("{name} (U+{code:04X})")).with_help(format!("replace it with {replacement}"))
    } else if ('\u{ff01}'..='\u{ff5e}').contains(&character) {
        let twin = char::from((code - FULL_WIDTH_OFFSET) as u8);
        error(format!("full-width '{character}'")).with_help(format!("replace it with '{twin}'"))
    } else if character.is_control() {
        error(format!("control character (U+{code:04X})"))
    } else {
        error(format!("'{character}'"))
    }
}
