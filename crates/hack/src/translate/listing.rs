//! Assembly as text, with comments that give each instruction's VM commands and line of Jack.

use std::ops::Range;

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
    let mut commands = 0..0;
    let mut address = 0;
    let margin = " ".repeat(if rom.is_some() { 25 } else { 0 });
    for line in &assembly.lines {
        let text = line.instruction.text(&session.names);
        if let Some(program) = program
            && !line.commands.is_empty()
        {
            let function = program.function_at(line.commands.start as usize);
            listing.set_function(Some(&session.names.text(function.name)));
            if line.commands != commands {
                if function.origin != Origin::Text
                    && let Some(comment) = comments.before(session, line.span)
                {
                    listing.comment(0, format!("{margin}{comment}"), line.span);
                }
                let comment = describe_commands(session, program, &line.commands);
                listing.comment(0, format!("{margin}  // {comment}"), line.span);
            }
        } else if text.starts_with("($") {
            // The code that functions share has labels that start with a dollar sign.
            listing.set_function(None);
        }
        commands = line.commands.clone();
        if !line.instruction.is_word() {
            let row = listing.push(0, format!("{margin}{text}"), line.span);
            row.mark(RowKind::Label);
            continue;
        }
        if let Some(rom) = rom {
            let word = format!("{:016b}", rom.words[address]);
            listing
                .push(0, format!("{address:5}  {word}      {text}"), line.span)
                .field("instruction", text)
                .field("address", address)
                .field("word", word);
        } else {
            let row = listing.push(0, format!("    {text}"), line.span);
            row.field("instruction", text);
        }
        address += 1;
    }
    listing
}

fn describe_commands(session: &Session, program: &Program, commands: &Range<u32>) -> String {
    let lines = &program.lines[commands.start as usize..commands.end as usize];
    let mut texts = Vec::new();
    for line in lines.iter().take(COMMENT_COMMANDS) {
        texts.push(line.command.text(&session.names));
    }
    if lines.len() > COMMENT_COMMANDS {
        texts.push("...".into());
    }
    harmless(&texts.join("; "))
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
