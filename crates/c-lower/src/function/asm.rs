//! Asm statements. Each operand's constraint is narrowed to one choice: an immediate, a register or memory.

use quad_base::Symbol;
use quad_c_frontend::ast::{Asm, AsmOperand as Operand, ExprKind};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::Ty;
use quad_ir::{AsmOperand, InlineAsm, Op, Type, Value};

use super::Lowering;
use super::place::Place;

/// The letters that allow an integer constant, with its range.
const IMMEDIATES: &[(char, i64, i64)] = &[
    ('I', 0, 31),
    ('J', 0, 63),
    ('K', -128, 127),
    ('L', 0xff, 0xffff_ffff),
    ('M', 0, 3),
    ('N', 0, 255),
    ('O', 0, 127),
    ('Z', 0, u32::MAX as i64),
    ('e', i32::MIN as i64, i32::MAX as i64),
    ('g', i32::MIN as i64, i32::MAX as i64),
    ('i', i64::MIN, i64::MAX),
    ('n', i64::MIN, i64::MAX),
    ('X', i64::MIN, i64::MAX),
];
const MEMORY: [char; 5] = ['m', 'o', 'V', 'g', 'X'];

/// A constraint's letters, whichever of its alternatives they are in.
fn letters(constraint: &str) -> String {
    constraint
        .chars()
        .filter(|letter| !"=+&%,*?!# ".contains(*letter))
        .collect()
}

/// Those of the letters that name registers.
fn register_letters(letters: &str) -> String {
    let is_register = |letter: &char| {
        "gX".contains(*letter)
            || !"moVsEF<>".contains(*letter) && !IMMEDIATES.iter().any(|row| row.0 == *letter)
    };
    if letters.starts_with('@') {
        letters.to_owned()
    } else {
        letters.chars().filter(is_register).collect()
    }
}

/// The operands of the IR's statement, and the values that they consume.
#[derive(Default)]
struct Operands {
    kinds: Vec<AsmOperand>,
    values: Vec<Value>,
}

impl Operands {
    fn consume(&mut self, kind: AsmOperand, value: Value) {
        self.kinds.push(kind);
        self.values.push(value);
    }
}

impl Lowering<'_, '_> {
    pub(super) fn asm(&mut self, asm: &Asm) {
        let (loc, mut operands) = (self.builder.loc, Operands::default());
        let outputs: Vec<Option<(Place, Type)>> = asm
            .outputs
            .iter()
            .map(|output| self.asm_output(output, &mut operands))
            .collect();
        asm.inputs
            .iter()
            .for_each(|input| self.asm_input(input, asm, &mut operands));
        for (index, output) in outputs
            .iter()
            .enumerate()
            .filter(|&(index, _)| asm.outputs[index].constraint.contains('+'))
        {
            if let &Some((place, word)) = output {
                let value = self.load(place);
                operands.consume(
                    AsmOperand::Tied(index as u32),
                    self.as_word(value, place.ty, word),
                );
            }
        }
        self.builder.loc = loc;
        let template = self.template(asm).unwrap_or_else(|problem| {
            self.refuse(Ty::VOID, problem);
            String::new()
        });
        let is_volatile = asm.is_volatile || asm.outputs.is_empty() || !asm.labels.is_empty();
        let mut clobbers = asm.clobbers.clone();
        // A statement without operands has no way to say what it touches, so it may touch anything.
        if operands.kinds.is_empty() && !clobbers.iter().any(|name| name == "memory") {
            clobbers.push("memory".into());
        }
        let statement = InlineAsm {
            template,
            operands: operands.kinds,
            clobbers,
            is_volatile,
        };
        let (id, operands) = (
            self.builder.function.asms.push(statement),
            self.builder.list(&operands.values),
        );
        if asm.labels.is_empty() {
            let statement = self.builder.emit(Op::Asm { asm: id, operands }, Type::Void);
            return self.store_outputs(statement, &outputs);
        }
        // Each edge gets a block of its own, for the outputs and for the scopes that it leaves.
        let blocks: Vec<_> = (0..=asm.labels.len())
            .map(|_| self.builder.block())
            .collect();
        let statement = self
            .builder
            .terminate_towards(Op::AsmGoto { asm: id, operands }, blocks.iter().copied());
        for (&block, label) in blocks[1..]
            .iter()
            .zip(asm.labels.iter().map(Some))
            .chain([(&blocks[0], None)])
        {
            self.builder.start(block);
            self.store_outputs(statement, &outputs);
            label.into_iter().for_each(|&label| self.goto(label));
        }
    }

    fn store_outputs(&mut self, of: Value, outputs: &[Option<(Place, Type)>]) {
        let in_registers = outputs
            .iter()
            .zip(0..)
            .filter_map(|(output, index)| Some(((*output)?, index)));
        let words: Vec<_> = in_registers
            .map(|((place, word), index)| {
                (place, self.builder.emit(Op::Output { of, index }, word))
            })
            .collect();
        for (place, word) in words {
            let value = self.word_as(word, place.ty);
            self.store(place, value);
        }
    }

    /// The constraint and the type with which `operand` can be in a register.
    fn in_register(&self, operand: &Operand, letters: &str) -> Option<(String, Type)> {
        let ty = self.node(operand.expr).ty;
        let word = self
            .scalar(ty)
            .filter(|&ty| ty != Type::Void)
            .or_else(|| self.word_for(ty).filter(|_| !self.types.is_array(ty)))?;
        let registers =
            Some(register_letters(letters)).filter(|registers| !registers.is_empty())?;
        let named = match self.node(self.unit.ast.as_written(operand.expr)).kind {
            ExprKind::Name(decl) if self.unit.decls[decl].is_register() => {
                &self.unit.decls[decl].attributes
            }
            _ => return Some((registers, word)),
        };
        let name = named.find(|attribute| {
            if let Attribute::AsmName(name) = attribute {
                Some(name)
            } else {
                None
            }
        });
        let name = name.map(|name| self.context.session.names.text(name));
        Some((
            name.map_or(registers, |name| {
                format!("{{{}}}", name.trim_start_matches(quad_target::VERBATIM))
            }),
            word,
        ))
    }

    /// Gives the place and the register's type, unless the statement writes to memory itself.
    fn asm_output(&mut self, output: &Operand, operands: &mut Operands) -> Option<(Place, Type)> {
        let (place, letters) = (self.place(output.expr), letters(&output.constraint));
        let Some((constraint, ty)) = self.in_register(output, &letters) else {
            self.asm_memory(place, &output.constraint, operands);
            return None;
        };
        operands.kinds.push(AsmOperand::Output {
            constraint,
            ty,
            is_early_clobber: output.constraint.contains('&'),
        });
        Some((place, ty))
    }

    fn asm_memory(&mut self, place: Place, constraint: &str, operands: &mut Operands) {
        if !constraint.contains(MEMORY) || place.bit_field.is_some() {
            self.refuse(
                Ty::VOID,
                format!("this asm operand cannot meet the constraint '{constraint}'"),
            );
        }
        operands.consume(AsmOperand::Memory, self.address(place));
    }

    fn asm_input(&mut self, input: &Operand, asm: &Asm, operands: &mut Operands) {
        let (node, letters) = (self.node(input.expr), letters(&input.constraint));
        let register = self.in_register(input, &letters);
        if node.kind.is_place() && register.is_none() {
            let place = self.place(input.expr);
            return self.asm_memory(place, &input.constraint, operands);
        }
        let value = self.value(input.expr);
        let value = self.without_marks(value);
        self.builder.loc = node.loc;
        let has_choice = (register.is_some() || letters.contains(MEMORY))
            && !self.is_printed_bare(asm, operands.kinds.len());
        match (self.tied_output(&input.constraint, asm), register) {
            (Some(output), Some((_, word)))
                if matches!(operands.kinds.get(output), Some(AsmOperand::Output { .. })) =>
            {
                operands.consume(
                    AsmOperand::Tied(output as u32),
                    self.as_word(value, node.ty, word),
                );
            }
            (None, _)
                if self.scalar(node.ty).is_some()
                    && self.is_immediate(value, &letters, has_choice) =>
            {
                operands.consume(AsmOperand::Immediate, value);
            }
            (None, Some((constraint, word))) => operands.consume(
                AsmOperand::Input { constraint },
                self.as_word(value, node.ty, word),
            ),
            _ => {
                let address = self.spill(value, node.ty);
                self.asm_memory(Place::at(address, node.ty), &input.constraint, operands);
            }
        }
    }

    /// Whether the text prints an operand without its `$`, which makes sense only for a constant.
    fn is_printed_bare(&self, asm: &Asm, operand: usize) -> bool {
        if !["%c", "%P", "%p"]
            .iter()
            .any(|modifier| asm.template.contains(modifier))
        {
            return false;
        }
        let template = self.template(asm).unwrap_or_default().replace("%%", "");
        template.split('%').skip(1).any(|piece| {
            let Some(rest) = piece.strip_prefix(['c', 'P', 'p']) else {
                return false;
            };
            let digits = rest.split(|next: char| !next.is_ascii_digit()).next();
            digits.is_some_and(|digits| digits.parse() == Ok(operand))
        })
    }

    /// Few instructions take a symbol or all 64 bits, so those are immediates only if there is no other choice.
    fn is_immediate(&self, value: Value, letters: &str, has_choice: bool) -> bool {
        match self.builder.function.op(value) {
            Op::Const(_) if self.builder.ty(value).is_float() => false,
            Op::Const(integer) if has_choice && i32::try_from(integer).is_err() => false,
            Op::Const(integer) => {
                let unsigned = self
                    .builder
                    .function
                    .constant(value)
                    .map_or(integer, |bits| bits as i64);
                IMMEDIATES.iter().any(|&(letter, low, high)| {
                    letters.contains(letter)
                        && [integer, unsigned]
                            .iter()
                            .any(|number| (low..=high).contains(number))
                })
            }
            Op::GlobalAddress { .. } => !has_choice && letters.contains(['i', 's', 'g', 'X']),
            _ => false,
        }
    }

    fn tied_output(&self, constraint: &str, asm: &Asm) -> Option<usize> {
        let first = constraint.split(',').next()?.trim_start_matches('%');
        match first
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            Some(name) => asm
                .outputs
                .iter()
                .position(|output| self.is_named(output.name, name)),
            None => first
                .trim_matches(|letter: char| !letter.is_ascii_digit())
                .parse()
                .ok(),
        }
    }

    fn is_named(&self, symbol: Option<Symbol>, name: &str) -> bool {
        symbol.is_some_and(|symbol| self.context.session.names.bytes(symbol) == name.as_bytes())
    }

    /// The text, with operands by number and labels by the number of their edge.
    fn template(&self, asm: &Asm) -> Result<String, String> {
        if asm.is_basic {
            return Ok(asm.template.replace('%', "%%"));
        }
        let count = asm.outputs.len() + asm.inputs.len();
        // In gcc's numbering of labels, an operand with `+` counts twice.
        let first_label = count
            + asm
                .outputs
                .iter()
                .filter(|output| output.constraint.contains('+'))
                .count();
        let (mut text, mut rest) = (String::new(), asm.template.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            let (modifier, after) =
                after.split_at(usize::from(after.starts_with(|letter: char| {
                    letter.is_ascii_alphabetic() || letter == '%'
                })));
            let digits = after.len()
                - after
                    .trim_start_matches(|digit: char| digit.is_ascii_digit())
                    .len();
            text.extend([before, "%", modifier]);
            let number = match after
                .strip_prefix('[')
                .and_then(|inside| inside.split_once(']'))
            {
                _ if modifier == "%" => {
                    rest = after;
                    None
                }
                Some((name, tail)) => {
                    rest = tail;
                    let operand = asm
                        .outputs
                        .iter()
                        .chain(&asm.inputs)
                        .position(|operand| self.is_named(operand.name, name));
                    let label = || {
                        asm.labels.iter().position(|&label| {
                            self.is_named(Some(self.unit.labels[label].name), name)
                        })
                    };
                    Some(
                        operand
                            .or_else(|| Some(first_label + label()?))
                            .ok_or(format!("this asm statement has no operand named '{name}'"))?,
                    )
                }
                None => {
                    rest = &after[digits..];
                    after[..digits].parse().ok()
                }
            };
            match number {
                Some(number) if number < count => text += &number.to_string(),
                Some(number) if (first_label..first_label + asm.labels.len()).contains(&number) => {
                    text += &format!(
                        "{}{}",
                        if modifier.is_empty() { "l" } else { "" },
                        number - first_label + 1
                    );
                }
                Some(number) => return Err(format!("this asm statement has no operand {number}")),
                None => {}
            }
        }
        Ok(text + rest)
    }
}
