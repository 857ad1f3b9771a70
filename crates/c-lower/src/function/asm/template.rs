//! The text of an asm statement, and the names and numbers by which it refers to operands.

use quad_base::{Interner, Symbol};
use quad_c_frontend::Unit;
use quad_c_frontend::ast::Asm;
use quad_ir::AsmOperand;

use crate::emit::Emitter;
use crate::processor;

pub struct Template<'s> {
    asm: &'s Asm,
    unit: &'s Unit,
    names: &'s Interner,
    bare_modifiers: &'static [char],
    /// For each operand, the modifier that it gets where it has none.
    usual_modifiers: Vec<&'static str>,
    /// The operands in memory that are in a segment, each with its name.
    segments: Vec<(usize, &'static str)>,
    /// The operands in memory that have the size of a register, each with the suffix that `%z` stands for.
    suffixes: Vec<(usize, &'static str)>,
}

impl<'s> Template<'s> {
    pub fn new(out: &'s Emitter, asm: &'s Asm) -> Template<'s> {
        Template {
            asm,
            unit: out.unit,
            names: &out.session.names,
            bare_modifiers: processor::asm_letters(out.options.target).bare_modifiers,
            usual_modifiers: Vec::new(),
            segments: Vec::new(),
            suffixes: Vec::new(),
        }
    }

    /// Tells whether any operand is in a segment.
    pub fn find_segments(&mut self, kinds: &[AsmOperand]) -> bool {
        for (number, written) in self.asm.outputs.iter().chain(&self.asm.inputs).enumerate() {
            if let Some(segment) = self.unit.ast.exprs[written.expr].ty.qualifiers().segment()
                && kinds.get(number) == Some(&AsmOperand::Memory)
            {
                self.segments.push((number, segment));
            }
        }
        !self.segments.is_empty()
    }

    /// The IR does not know how large an operand in memory is.
    pub fn find_suffixes(&mut self, out: &Emitter, kinds: &[AsmOperand], is_intel: bool) {
        for (number, written) in self.asm.outputs.iter().chain(&self.asm.inputs).enumerate() {
            let ty = out.node(written.expr).ty;
            if kinds.get(number) != Some(&AsmOperand::Memory) || out.types.has_variable_size(ty) {
                continue;
            }
            let suffix = match out.types.size(ty) {
                _ if is_intel => "",
                1 => "b",
                2 => "w",
                4 => "l",
                8 => "q",
                _ => continue,
            };
            self.suffixes.push((number, suffix));
        }
    }

    /// In Intel's syntax, an operand in memory is printed with its size.
    pub fn give_sizes(&mut self, out: &Emitter, kinds: &[AsmOperand]) {
        for (written, kind) in self.asm.outputs.iter().chain(&self.asm.inputs).zip(kinds) {
            let ty = out.node(written.expr).ty;
            let is_sized = *kind == AsmOperand::Memory && !out.types.is_array(ty);
            self.usual_modifiers.push(match out.types.size(ty) {
                _ if !is_sized || out.scalar(ty) == Some(quad_ir::Type::F80) => "",
                1 => "b",
                2 => "w",
                4 => "k",
                8 => "q",
                16 => "x",
                32 => "t",
                _ => "",
            });
        }
    }

    /// The text, with operands by number and labels by the number of their edge.
    pub fn numbered(&self) -> Result<String, String> {
        if self.asm.is_basic {
            return Ok(self.asm.template.replace('%', "%%"));
        }
        let mut text = String::new();
        let mut rest = self.asm.template.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            let has_modifier =
                after.starts_with(|next: char| next.is_ascii_alphabetic() || next == '%');
            let (modifier, after) = after.split_at(usize::from(has_modifier));
            text += before;
            rest = after;
            // %[name]
            if modifier != "%"
                && let Some(inside) = rest.strip_prefix('[')
                && let Some((name, tail)) = inside.split_once(']')
            {
                rest = tail;
                let Some(number) = self.number_of(name) else {
                    return Err(format!("this asm statement has no operand named '{name}'"));
                };
                text += &self.operand(number, modifier)?;
                continue;
            }
            let (digits, tail) = split_digits(rest);
            match digits.parse() {
                Ok(number) if modifier != "%" => {
                    rest = tail;
                    text += &self.operand(number, modifier)?;
                }
                _ => text.extend(["%", modifier]),
            }
        }
        Ok(text + rest)
    }

    /// The IR's text for one mention of an operand or a label.
    fn operand(&self, number: usize, modifier: &str) -> Result<String, String> {
        let entry_in = |list: &[(usize, &'static str)]| {
            let entry = list.iter().find(|entry| entry.0 == number);
            entry.map(|entry| entry.1)
        };
        if modifier == "z"
            && let Some(suffix) = entry_in(&self.suffixes)
        {
            return Ok(suffix.to_owned());
        }
        let reference = self.reference(number, modifier)?;
        Ok(match entry_in(&self.segments) {
            // `%p` and `%P` ask for the bare address.
            Some(segment) if !matches!(modifier, "p" | "P") => {
                format!("%%{segment}:%{modifier}{reference}")
            }
            _ => format!("%{modifier}{reference}"),
        })
    }

    /// What follows the modifier in the IR's text.
    fn reference(&self, number: usize, modifier: &str) -> Result<String, String> {
        if number < self.asm.outputs.len() + self.asm.inputs.len() {
            let usual = self
                .usual_modifiers
                .get(number)
                .filter(|_| modifier.is_empty());
            return Ok(format!("{}{number}", usual.unwrap_or(&"")));
        }
        match number.checked_sub(self.first_label()) {
            Some(label) if label < self.asm.labels.len() => {
                let prefix = if modifier.is_empty() { "l" } else { "" };
                Ok(format!("{prefix}{}", label + 1))
            }
            _ => Err(format!("this asm statement has no operand {number}")),
        }
    }

    /// In gcc's numbering of labels, an operand with `+` counts twice.
    fn first_label(&self) -> usize {
        let outputs = &self.asm.outputs;
        let twice = outputs
            .iter()
            .filter(|output| output.constraint.contains('+'));
        outputs.len() + self.asm.inputs.len() + twice.count()
    }

    fn number_of(&self, name: &str) -> Option<usize> {
        let mut operands = self.asm.outputs.iter().chain(&self.asm.inputs);
        if let Some(number) = operands.position(|operand| self.is_named(operand.name, name)) {
            return Some(number);
        }
        let mut labels = self.asm.labels.iter().map(|&id| &self.unit.labels[id]);
        let position = labels.position(|label| self.is_named(Some(label.name), name))?;
        Some(self.first_label() + position)
    }

    fn is_named(&self, symbol: Option<Symbol>, name: &str) -> bool {
        symbol.is_some_and(|symbol| self.names.bytes(symbol) == name.as_bytes())
    }

    /// The output whose register an input with this constraint must share: `"0"` or `"[name]"`.
    pub fn tied_output(&self, constraint: &str) -> Option<usize> {
        let first = constraint.split(',').next()?.trim_start_matches('%');
        if let Some(inside) = first.strip_prefix('[')
            && let Some(name) = inside.strip_suffix(']')
        {
            let mut outputs = self.asm.outputs.iter();
            return outputs.position(|output| self.is_named(output.name, name));
        }
        let digits = first.trim_matches(|letter: char| !letter.is_ascii_digit());
        digits.parse().ok()
    }

    /// Whether the text prints an operand in a way that makes sense only for a constant.
    pub fn prints_bare(&self, operand: usize) -> bool {
        if self.bare_references(&self.asm.template).next().is_none() {
            return false;
        }
        let text = self.numbered().unwrap_or_default().replace("%%", "");
        self.bare_references(&text)
            .any(|rest| split_digits(rest).0.parse() == Ok(operand))
    }

    /// What follows each `%c` and its like.
    fn bare_references<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let references = text.split('%').skip(1);
        references.filter_map(|rest| rest.strip_prefix(self.bare_modifiers))
    }
}

/// The digits at the start of `text`, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    text.split_at(length)
}
