//! The `.gcno` file. After a header come records: a tag, a length in bytes, and words and strings.

use quad_base::{Position, os_text};

use super::graph::{Graph, Kind};
use super::{Counted, VERSION};

const FUNCTION: u32 = 0x0100_0000;
const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;

const IN_TREE: u32 = 1;
const FAKE: u32 = 2;
const FALL_THROUGH: u32 = 4;

#[derive(Default)]
pub struct Records(Vec<u8>);

impl Records {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn function(&mut self, counted: &Counted, name: &str, start: &Position, graph: &Graph) {
        let own_lines = graph
            .lines
            .iter()
            .flatten()
            .filter(|line| line.0 == start.file);
        let last_line = own_lines.map(|line| line.1).fold(start.line, u32::max);
        self.record(FUNCTION, |out| {
            out.words(&[counted.id, counted.checksum, counted.checksum]);
            out.string(name);
            let is_artificial = 0;
            out.words(&[is_artificial]);
            out.string(start.file);
            out.words(&[start.line, start.column, last_line, 1]);
        });
        self.record(BLOCKS, |out| out.words(&[graph.lines.len() as u32]));
        for arcs in graph.arcs.chunk_by(|one, next| one.from == next.from) {
            self.record(ARCS, |out| {
                out.words(&[arcs[0].from]);
                for arc in arcs {
                    let kind = match arc.kind {
                        Kind::Jump => 0,
                        Kind::FallThrough => FALL_THROUGH,
                        Kind::Fake => FAKE,
                    };
                    out.words(&[arc.to, if arc.is_in_tree { kind | IN_TREE } else { kind }]);
                }
            });
        }
        for (node, line) in (0..).zip(&graph.lines) {
            if let &Some((file, number)) = line {
                // A zero comes before each file's name, and an empty name ends the list.
                self.record(LINES, |out| {
                    out.words(&[node, 0]);
                    out.string(file);
                    out.words(&[number, 0, 0]);
                });
            }
        }
    }

    pub fn into_file(self, stamp: u32, folder: &str) -> Vec<u8> {
        let mut file = Records::default();
        let checksum = 0;
        file.words(&[u32::from_be_bytes(*b"gcno"), VERSION, stamp, checksum]);
        file.string(folder);
        // Nodes are finer than lines, so marking the lines that ran only in part would mislead.
        let marks_partial_lines = 0;
        file.words(&[marks_partial_lines]);
        [file.0, self.0].concat()
    }

    fn record(&mut self, tag: u32, write: impl FnOnce(&mut Records)) {
        let mut body = Records::default();
        write(&mut body);
        self.words(&[tag, body.0.len() as u32]);
        self.0.extend(body.0);
    }

    fn words(&mut self, words: &[u32]) {
        self.0
            .extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn string(&mut self, text: &str) {
        let bytes = os_text::to_bytes(text);
        self.words(&[bytes.len() as u32 + 1]);
        self.0.extend_from_slice(&bytes);
        self.0.push(0);
    }
}
