//! Assembly as text, with comments that give each instruction's VM commands and line of Jack.

use quad_base::{FileId, Listing, RowKind, Session, Span};

use crate::asm::{Assembly, Rom};
use crate::vm::{Origin, Program};

/// The most characters of a line of source, and the most VM commands, in one comment.
const COMMENT_LENGTH: usize = 100;
const COMMENT_COMMANDS: usize = 12;

/// The text of an `.asm` file; or, given its `rom`, the same with addresses and machine code.
pub fn listing(
    session: &Session,
    assembly: &Assembly,
    program: Option<&Program>,
    rom: Option<&Rom>,
) -> Listing {
    let mut listing = Listing::default();
    let mut comments = SourceComments::default();
    let (mut commands, mut address) = (0..0, 0);
    let margin = if rom.is_some() {
        " ".repeat(25)
    } else {
        String::new()
    };
    for line in &assembly.lines {
        let text = line.instruction.text(&session.names);
        // The code that functions share has labels that start with a dollar sign.
        if let Some(program) =
            program.filter(|_| !line.commands.is_empty() || text.starts_with("($"))
        {
            let function = (!line.commands.is_empty())
                .then(|| program.function_at(line.commands.start as usize).name);
            listing.set_function(function.map(|name| session.names.text(name)).as_deref());
        }
        if let Some(program) =
            program.filter(|_| line.commands != commands && !line.commands.is_empty())
        {
            let lines = &program.lines[line.commands.start as usize..line.commands.end as usize];
            if program.function_at(line.commands.start as usize).origin != Origin::Text
                && let Some(comment) = comments.before(session, line.span)
            {
                listing.comment(0, format!("{margin}{comment}"), line.span);
            }
            let texts: Vec<_> = lines
                .iter()
                .take(COMMENT_COMMANDS)
                .map(|line| line.command.text(&session.names))
                .collect();
            let more = if lines.len() > COMMENT_COMMANDS {
                "; ..."
            } else {
                ""
            };
            listing.comment(
                0,
                format!("{margin}  // {}{more}", harmless(&texts.join("; "))),
                line.span,
            );
        }
        commands = line.commands.clone();
        let row = match rom {
            _ if !line.instruction.is_word() => format!("{margin}{text}"),
            Some(rom) => format!("{address:5}  {:016b}      {text}", rom.words[address]),
            None => format!("    {text}"),
        };
        let row = listing.push(0, row, line.span);
        match rom {
            _ if !line.instruction.is_word() => row.mark(RowKind::Label),
            Some(rom) => row
                .field("instruction", text)
                .field("address", address)
                .field("word", format!("{:016b}", rom.words[address])),
            None => row.field("instruction", text),
        };
        address += usize::from(line.instruction.is_word());
    }
    listing
}

/// Makes a comment each time that code moves to another line of the source.
#[derive(Default)]
pub struct SourceComments {
    current: Option<(FileId, u32)>,
}

impl SourceComments {
    pub fn before(&mut self, session: &Session, span: Span) -> Option<String> {
        let (file, offset) = session.sources.file_and_offset(span.start)?;
        let (path, number) = session.sources.file_and_line(span.start)?;
        if self.current.replace((file, number)) == Some((file, number)) {
            return None;
        }
        // Only so much of the line is looked at, because it may be very long.
        let (before, after) = session.sources.file(file).text.split_at(offset as usize);
        let on_line = |byte: &&u8| **byte != b'\n';
        let start = before.len()
            - before
                .iter()
                .rev()
                .take(4 * COMMENT_LENGTH)
                .take_while(on_line)
                .count();
        let line: Vec<u8> = before[start..]
            .iter()
            .chain(after)
            .take(8 * COMMENT_LENGTH)
            .take_while(on_line)
            .copied()
            .collect();
        let text: String = String::from_utf8_lossy(&line)
            .replace('\u{feff}', "")
            .trim()
            .chars()
            .take(COMMENT_LENGTH)
            .collect();
        let name = std::path::Path::new(path)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        Some(format!(
            "// {}",
            harmless(&format!("{name}:{number}: {text}"))
        ))
    }
}

/// Keeps the user's text inside its comment.
fn harmless(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() || "\u{2028}\u{2029}".contains(character),
        " ",
    )
}
