//! Diagnostics as text: a `file:line:column:` heading that editors can parse, then the source line with a caret.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style as Ink};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Edit, Loc, Note, Session, Severity, SourceMap, Span};

/// The most macro expansions shown under one diagnostic.
const MACRO_CHAIN: usize = 8;
/// The most bytes of a source line shown on either side of the caret.
const CONTEXT: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Colour,
}

impl Diagnostic {
    pub fn render(&self, session: &Session, style: Style) -> String {
        let sources = &session.sources;
        let mut page = Page {
            sources,
            style,
            text: String::new(),
        };
        let kind = if self.severity == Severity::Error {
            Kind::Error
        } else {
            Kind::Warning
        };
        let flag = self
            .warning
            .map(|warning| format!(" [-W{}]", warning.name()))
            .unwrap_or_default();
        page.include_chain(self.span.start);
        page.entry(kind, self.span, &format!("{}{flag}", self.message));

        // The heading points at the user's own line; these lead from there into the macros.
        let chain = std::iter::successors(Some(self.span), |span| {
            Some(sources.expansion(span.start)?.used_at.into())
        });
        let inside_out: Vec<Span> = chain.collect();
        for &span in inside_out.iter().rev().take(MACRO_CHAIN + 1) {
            if let Some(expansion) = sources.expansion(span.start) {
                let message = format!(
                    "in the expansion of macro '{}'",
                    session.names.text(expansion.name)
                );
                page.entry(
                    Kind::Note,
                    Span {
                        start: sources.spelling(span.start),
                        ..span
                    },
                    &message,
                );
            }
        }
        for note in &self.notes {
            page.entry(Kind::Note, note.span, &note.message);
        }
        if let Some(help) = &self.help {
            page.entry(Kind::Help, Span::default(), help);
        }
        if let Some(edit) = &self.edit {
            page.changed_line(edit);
        }
        page.text
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Error,
    Warning,
    Note,
    Help,
}

impl Kind {
    fn appearance(self) -> (&'static str, AnsiColor, Level<'static>) {
        match self {
            Kind::Error => ("error", AnsiColor::BrightRed, Level::ERROR),
            Kind::Warning => ("warning", AnsiColor::Yellow, Level::WARNING),
            Kind::Note => ("note", AnsiColor::BrightGreen, Level::NOTE),
            Kind::Help => ("help", AnsiColor::BrightCyan, Level::HELP),
        }
    }
}

impl Note {
    /// For a note whose place is in another session than that of its diagnostic.
    pub fn render(&self, session: &Session, style: Style) -> String {
        let mut page = Page {
            sources: &session.sources,
            style,
            text: String::new(),
        };
        page.entry(Kind::Note, self.span, &self.message);
        page.text
    }
}

/// The line that ends a diagnostic with advice.
pub fn render_help(help: &str, style: Style) -> String {
    let mut page = Page {
        sources: &SourceMap::default(),
        style,
        text: String::new(),
    };
    page.entry(Kind::Help, Span::default(), help);
    page.text
}

struct Page<'a> {
    sources: &'a SourceMap,
    style: Style,
    text: String,
}

impl Page<'_> {
    /// A place that repeats, as in a file that includes itself, is shown once.
    fn include_chain(&mut self, loc: Loc) {
        let sources = self.sources;
        let includer = |&loc: &Loc| {
            sources
                .file(sources.file_and_offset(loc)?.0)
                .origin
                .included_at
        };
        let mut shown = Vec::new();
        for place in std::iter::successors(includer(&loc), includer)
            .filter_map(|loc| sources.file_and_line(loc))
        {
            if !shown.contains(&place) {
                let _ = writeln!(
                    self.text,
                    "In file included from {}:{}:",
                    printable(place.0),
                    place.1
                );
                shown.push(place);
            }
        }
    }

    /// The line as it would be after `edit`, with a `+` in the place of the gutter's bar.
    fn changed_line(&mut self, edit: &Edit) {
        let start = edit.span.start;
        let (Some((_, number)), Some((before, after))) = (
            self.sources.file_and_line(start),
            self.sources.line_around(start),
        ) else {
            return;
        };
        let before = &before[before.len().saturating_sub(CONTEXT)..];
        let after = after.get(edit.span.len as usize..).unwrap_or_default();
        let after = &after[..after.len().min(CONTEXT)];
        let line = [before, edit.text.as_bytes(), after].concat();
        let line = String::from_utf8_lossy(&line).replace('\t', "    ");
        let _ = writeln!(self.text, "  {number} + {}", printable(&line));
    }

    fn entry(&mut self, kind: Kind, span: Span, message: &str) {
        let (word, colour, level) = kind.appearance();
        let (bold, ink, renderer) = match self.style {
            Style::Plain => (Ink::new(), Ink::new(), Renderer::plain()),
            Style::Colour => (
                Ink::new().bold(),
                colour.on_default().bold(),
                Renderer::styled(),
            ),
        };
        let position = self.sources.position(span.start);
        let place = position
            .map(|position| format!("{}: ", printable(&position.to_string())))
            .unwrap_or_default();
        let _ = writeln!(
            self.text,
            "{bold}{place}{bold:#}{ink}{word}:{ink:#} {}",
            printable(message)
        );

        let (Some(position), Some((before, after))) =
            (position, self.sources.line_around(span.start))
        else {
            return;
        };
        // The parts are decoded one by one, so that the caret falls on character boundaries whatever the bytes are.
        let after = &after[..after.len().min(CONTEXT)];
        let len = if span.start.is_expanded() {
            1
        } else {
            span.len as usize
        };
        let len = (len..after.len())
            .find(|&end| after[end] & 0xc0 != 0x80)
            .unwrap_or(after.len());
        let [before, marked, after] = [
            &before[before.len().saturating_sub(CONTEXT)..],
            &after[..len],
            &after[len..],
        ]
        .map(String::from_utf8_lossy);
        let line = format!("{before}{marked}{after}");
        let caret = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(&line)
            .line_start(position.line as usize)
            .annotation(caret);
        let drawn = renderer.render(&[Group::with_level(level).element(snippet)]);
        // The first row is an empty gutter.
        for row in drawn.lines().skip(1) {
            let _ = writeln!(self.text, "  {row}");
        }
    }
}

/// The user's text with control characters escaped, so that it cannot drive the terminal.
fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::FileOrigin;

    fn add(
        session: &mut Session,
        name: &str,
        text: &'static [u8],
        included_at: Option<Loc>,
    ) -> Loc {
        let origin = FileOrigin {
            included_at,
            is_system: false,
        };
        let id = session
            .sources
            .add_file(name.into(), Arc::new(text.into()), origin)
            .unwrap();
        session.sources.file(id).start
    }

    #[test]
    fn caret_lines_up_under_wide_characters() {
        let mut session = Session::default();
        let start = add(
            &mut session,
            "a.c",
            "one\r\n\"中\" bad\r\n".as_bytes(),
            None,
        );
        session.error(start.plus(11).span(3), "no good");
        let expected = "a.c:2:5: error: no good\n  2 | \"中\" bad\n    |      ^^^\n";
        assert_eq!(session.render_diagnostics(Style::Plain), expected);
    }

    #[test]
    fn include_and_macro_chains_are_shown() {
        let mut session = Session::default();
        let main = add(&mut session, "a.c", b"#include \"b.h\"\n", None);
        let header = add(&mut session, "b.h", b"#define M 1 +\nM;\n", Some(main));
        let name = session.names.intern("M");
        let body = session
            .sources
            .add_expansion(name, header.plus(10).span(3), header.plus(14))
            .unwrap();
        session.error(body.plus(2), "no operand");
        let expected = "In file included from a.c:1:\nb.h:2:1: error: no operand\n  2 | M;\n    | ^\n\
            b.h:1:13: note: in the expansion of macro 'M'\n  1 | #define M 1 +\n    |             ^\n";
        assert_eq!(session.render_diagnostics(Style::Plain), expected);
    }
}
