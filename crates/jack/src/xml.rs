//! The token list and the parse tree, in the XML of the course's project 10.

use quad_base::Interner;

use crate::Syntax;
use crate::parse::Event;
use crate::token::TokenKind;

/// Deeper elements are not indented further, so that the file's size follows the program's.
const DEEPEST_INDENT: usize = 200;

/// The text of `NameT.xml`.
pub fn tokens(syntax: &Syntax, names: &Interner) -> String {
    let tokens = syntax
        .tokens
        .iter()
        .filter(|token| token.kind != TokenKind::End);
    format!(
        "<tokens>\n{}</tokens>\n",
        tokens
            .map(|token| element(token.kind, names))
            .collect::<String>()
    )
}

/// The text of `Name.xml`. `syntax` has no errors.
pub fn parse_tree(syntax: &Syntax, names: &Interner) -> String {
    let mut text = String::new();
    let mut open = Vec::new();
    let mut tokens = syntax.tokens.iter();
    for event in &syntax.events {
        let depth = open.len();
        let line = match *event {
            Event::Open(rule) => {
                open.push(rule);
                format!("<{rule}>\n")
            }
            Event::Token => tokens
                .next()
                .map(|token| element(token.kind, names))
                .unwrap_or_default(),
            Event::Close => open
                .pop()
                .map(|rule| format!("</{rule}>\n"))
                .unwrap_or_default(),
        };
        text.extend(std::iter::repeat_n(
            "  ",
            depth.min(open.len()).min(DEEPEST_INDENT),
        ));
        text += &line;
    }
    text
}

fn element(token: TokenKind, names: &Interner) -> String {
    let text = token
        .text(names)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    // XML has no way to write most control characters.
    let text = text.replace(
        |character| character < ' ' && !"\t\n\r".contains(character),
        "\u{fffd}",
    );
    format!("<{0}> {text} </{0}>\n", token.category())
}
