//! The names in the text of an asm statement that we assemble ourselves.
//!
//! A name that could be defined or used outside the statement gives `None`, and sends the file to
//! the system's assembler.

use quad_ir::GlobalId;
use rustc_hash::FxHashMap;

use super::template::unique_number;
use crate::machine::assembly::GLOBAL_PREFIX;
use crate::machine::code::{AsmId, Label};
use crate::machine::emit::Encoder;
use crate::machine::isa::{Isa, Reference};

pub struct Labels {
    /// How the printer starts the names of the function's labels.
    label_prefix: String,
    /// A name that holds this number belongs to the statement alone.
    unique: String,
    /// The latest definition of each label, and the labels that are used but still to be defined.
    behind: FxHashMap<String, Label>,
    ahead: FxHashMap<String, Label>,
}

impl Labels {
    pub fn new<P: Isa>(encoder: &Encoder<P>, asm: AsmId) -> Labels {
        Labels {
            label_prefix: encoder.printer().private("").to_string(),
            unique: unique_number(encoder.function, asm).to_string(),
            behind: FxHashMap::default(),
            ahead: FxHashMap::default(),
        }
    }

    pub fn are_all_defined(&self) -> bool {
        self.ahead.is_empty()
    }

    /// Makes `name` stand for the next byte.
    pub fn define<P: Isa>(&mut self, encoder: &mut Encoder<P>, name: &str) -> Option<()> {
        if !is_numeric(name) && (!name.contains(&self.unique) || self.behind.contains_key(name)) {
            return None;
        }
        let label = self
            .ahead
            .remove(name)
            .unwrap_or_else(|| encoder.buffer.new_label());
        encoder.buffer.bind(label);
        self.behind.insert(name.into(), label);
        Some(())
    }

    pub fn find<P: Isa>(&mut self, encoder: &mut Encoder<P>, word: &str) -> Option<Reference> {
        if let Some(number) = word.strip_prefix(GLOBAL_PREFIX) {
            let number = number.parse::<u32>().ok().filter(|&it| it < u32::MAX)?;
            return Some(Reference::Global(GlobalId::new(number as usize)));
        }
        if let Some(number) = word.strip_prefix(&self.label_prefix) {
            let number = number.parse().ok()?;
            let exists = number < encoder.code.blocks.len();
            return exists.then(|| Reference::Label(Label::new(number)));
        }
        let numbered = |direction| word.strip_suffix(direction).filter(|name| is_numeric(name));
        let label = match (numbered('b'), numbered('f')) {
            (Some(name), _) => *self.behind.get(name)?,
            (None, None) if let Some(&label) = self.behind.get(word) => label,
            (None, name) => *self
                .ahead
                .entry(name.unwrap_or(word).into())
                .or_insert_with(|| encoder.buffer.new_label()),
        };
        Some(Reference::Label(label))
    }
}

fn is_numeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn without_block_comments(mut text: &str) -> Option<String> {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("/*") {
        kept += before;
        text = rest.split_once("*/")?.1;
    }
    Some(kept + text)
}
