//! Asm statements. Each operand's constraint is narrowed to one choice: an immediate, a register or memory.
//!
//! ```c
//! asm("add %[n], %0" : "+r"(x) : [n] "ri"(5));    // "add %1, %0": an output in a register, an immediate,
//!                                                 // and the old x, tied to the output
//! ```

mod constraint;
mod template;

use quad_base::Symbol;
use quad_c_frontend::ast::{Asm, AsmOperand as Written, ExprKind};
use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::DeclId;
use quad_ir::{AsmOperand, InlineAsm, Op, Type, Value};

use self::constraint::Constraint;
use self::template::Template;
use super::Lowering;
use crate::builtin::marks;
use crate::emit::conversion::{from_word, to_word, word_for};
use crate::emit::{Emitter, Lvalue, Storage, unusual};

/// An output that is made in a register, and then stored.
#[derive(Clone, Copy)]
struct Output {
    index: u32,
    lvalue: Lvalue,
    word: Type,
}

/// The operands of the IR's statement, as they are collected.
struct Operands<'s> {
    asm: &'s Asm,
    kinds: Vec<AsmOperand>,
    /// What the operands other than `Output`s consume.
    values: Vec<Value>,
    outputs: Vec<Output>,
    /// One of the outputs is a global register variable.
    writes_register: bool,
}

pub(super) fn lower(walk: &mut Lowering, asm: &Asm) {
    let loc = walk.out.builder.loc;
    let mut operands = Operands {
        asm,
        kinds: Vec::new(),
        values: Vec::new(),
        outputs: Vec::new(),
        writes_register: false,
    };
    for output in &asm.outputs {
        let lvalue = walk.lvalue(output.expr);
        operands.add_output(&mut walk.out, output, lvalue);
    }
    for input in &asm.inputs {
        operands.add_input(walk, input);
    }
    let out = &mut walk.out;
    operands.add_old_values(out);
    out.builder.loc = loc;

    // Quad's own headers are written in AT&T's syntax.
    let is_intel = out.options.has_intel_asm && !is_in_own_header(out, loc);
    let mut template = Template::new(out, asm);
    if asm.template.contains("%z") {
        template.find_suffixes(out, &operands.kinds, is_intel);
    }
    let has_segments = template.find_segments(&operands.kinds);
    if is_intel {
        template.give_sizes(out, &operands.kinds);
    }
    let template = if is_intel && has_segments {
        Err("an operand in a segment is not supported in Intel's syntax".to_owned())
    } else {
        template.numbered()
    };
    let template = template.unwrap_or_else(|problem| {
        out.refuse(Ty::VOID, problem);
        String::new()
    });
    let Operands {
        kinds,
        values,
        outputs,
        writes_register,
        ..
    } = operands;
    // A statement without operands has no way to say what it touches, so it may touch anything. Nor is an
    // address in a segment the one that is touched.
    let mut clobbers = asm.clobbers.clone();
    if (kinds.is_empty() || has_segments) && !clobbers.iter().any(|name| name == "memory") {
        clobbers.push("memory".into());
    }
    let id = out.builder.function.asms.push(InlineAsm {
        template,
        operands: kinds,
        clobbers,
        is_volatile: asm.is_volatile
            || asm.outputs.is_empty()
            || !asm.labels.is_empty()
            || writes_register,
        is_intel,
    });
    let operands = out.builder.list(&values);
    if asm.labels.is_empty() {
        let statement = out.builder.emit(Op::Asm { asm: id, operands }, Type::Void);
        return store_outputs(out, statement, &outputs);
    }

    // Each edge of an `asm goto` gets a block of its own, for the outputs and for the scopes that it leaves.
    let next = out.builder.block();
    let edges: Vec<_> = asm.labels.iter().map(|_| out.builder.block()).collect();
    let targets = [next].into_iter().chain(edges.iter().copied());
    let statement = out
        .builder
        .terminate_towards(Op::AsmGoto { asm: id, operands }, targets);
    for (&edge, &label) in edges.iter().zip(&asm.labels) {
        walk.out.builder.start(edge);
        store_outputs(&mut walk.out, statement, &outputs);
        walk.goto(label);
    }
    walk.out.builder.start(next);
    store_outputs(&mut walk.out, statement, &outputs);
}

fn is_in_own_header(out: &Emitter, loc: quad_base::Loc) -> bool {
    let sources = &out.session.sources;
    let file = sources.file_and_line(sources.spelling(loc));
    file.is_some_and(|(name, _)| name.starts_with(quad_c_preprocess::OWN_FOLDER))
}

/// The `register` variable with an asm name that `operand` is.
fn register_variable(out: &Emitter, operand: &Written) -> Option<(DeclId, Symbol)> {
    let ExprKind::Name(id) = out.node(out.unit.ast.as_written(operand.expr)).kind else {
        return None;
    };
    let decl = &out.unit.decls[id];
    Some((
        id,
        decl.attributes.asm_name().filter(|_| decl.is_register())?,
    ))
}

/// The constraint for the register that an asm name stands for.
fn just_register(out: &Emitter, name: Symbol) -> String {
    let name = out.session.names.text(name);
    format!("{{{}}}", name.trim_start_matches(quad_target::VERBATIM))
}

/// `register void *chain asm("r10");` starts as what is in its register.
#[cold]
pub(super) fn take_from_register(out: &mut Emitter, variable: Lvalue, name: Symbol) {
    if let Some(ty @ (Type::I32 | Type::I64 | Type::Ptr)) = out.scalar(variable.ty)
        && out.options.purpose != crate::Purpose::Checked
    {
        let value = unusual::read_register(out, just_register(out, name), ty);
        variable.store(out, value);
    }
}

fn store_outputs(out: &mut Emitter, of: Value, outputs: &[Output]) {
    // All are read before anything can disturb their registers.
    let mut words = Vec::with_capacity(outputs.len());
    for &Output { index, word, .. } in outputs {
        words.push(out.builder.emit(Op::Output { of, index }, word));
    }
    for (output, word) in outputs.iter().zip(words) {
        let value = from_word(out, word, output.lvalue.ty);
        output.lvalue.store(out, value);
    }
}

impl Operands<'_> {
    fn consume(&mut self, kind: AsmOperand, value: Value) {
        self.kinds.push(kind);
        self.values.push(value);
    }

    fn add_output(&mut self, out: &mut Emitter, output: &Written, lvalue: Lvalue) {
        // The statement works on the variable's own register, so nothing is moved in or out.
        if let Storage::Register(number) = lvalue.storage {
            let constraint = unusual::constraint(out, number);
            let untouched = out
                .builder
                .floating(Op::Undefined, out.value_type(lvalue.ty));
            self.writes_register = true;
            return self.consume(AsmOperand::Input { constraint }, untouched);
        }
        let constraint = Constraint::new(out.options.target, &output.constraint);
        let Some((registers, word)) = in_register(out, output, &constraint) else {
            return self.add_memory(out, lvalue, &constraint);
        };
        let index = self.kinds.len() as u32;
        self.outputs.push(Output {
            index,
            lvalue,
            word,
        });
        self.kinds.push(AsmOperand::Output {
            constraint: registers,
            ty: word,
            is_early_clobber: output.constraint.contains('&'),
        });
    }

    fn add_memory(&mut self, out: &mut Emitter, lvalue: Lvalue, constraint: &Constraint) {
        if !constraint.allows_memory() || lvalue.bit_field.is_some() {
            let text = constraint.text;
            out.refuse(
                Ty::VOID,
                format!("this asm operand cannot meet the constraint '{text}'"),
            );
        }
        self.consume(AsmOperand::Memory, lvalue.address(out));
    }

    fn add_input(&mut self, walk: &mut Lowering, input: &Written) {
        let node = walk.out.node(input.expr);
        let constraint = Constraint::new(walk.out.options.target, &input.constraint);
        let register = in_register(&walk.out, input, &constraint);
        if node.kind.is_designator() && register.is_none() {
            let lvalue = walk.lvalue(input.expr);
            return self.add_memory(&mut walk.out, lvalue, &constraint);
        }
        if let Some((constraint, word)) = &register
            && self.is_in_place(&walk.out, input)
        {
            let untouched = walk.out.builder.floating(Op::Undefined, *word);
            return self.consume(
                AsmOperand::Input {
                    constraint: constraint.clone(),
                },
                untouched,
            );
        }
        let value = walk.value(input.expr);
        let out = &mut walk.out;
        let value = marks::strip(out, value);
        out.builder.loc = node.loc;

        let template = Template::new(out, self.asm);
        let has_choice = (register.is_some() || constraint.allows_memory())
            && !template.prints_bare(self.kinds.len());
        // If nothing else will do, the optimiser may yet find the constant, or drop the statement.
        let can_wait = !has_choice && out.is_optimized() && constraint.allows_immediates();
        let is_immediate = out.scalar(node.ty).is_some()
            && (constraint.takes_as_immediate(&out.builder.function, value, has_choice)
                || can_wait && !out.builder.function.op(value).is_floating());
        match (template.tied_output(&input.constraint), register) {
            // "0"(x)
            (Some(output), Some((_, word)))
                if matches!(self.kinds.get(output), Some(AsmOperand::Output { .. })) =>
            {
                let value = to_word(out, value, node.ty, word);
                self.consume(AsmOperand::Tied(output as u32), value);
            }
            (None, _) if is_immediate => self.consume(AsmOperand::Immediate, value),
            (None, Some((constraint, word))) => {
                let value = to_word(out, value, node.ty, word);
                self.consume(AsmOperand::Input { constraint }, value);
            }
            _ => {
                let address = out.spill(value, node.ty);
                self.add_memory(out, Lvalue::at(address, node.ty), &constraint);
            }
        }
    }

    /// Whether the next input is a `register` variable that is global, or that another operand brings to its register.
    fn is_in_place(&self, out: &Emitter, input: &Written) -> bool {
        let Some(variable) = register_variable(out, input) else {
            return false;
        };
        let earlier = &self.asm.inputs[..self.kinds.len() - self.asm.outputs.len()];
        let updated = self
            .asm
            .outputs
            .iter()
            .filter(|output| output.constraint.contains('+'));
        let is_tied = Template::new(out, self.asm)
            .tied_output(&input.constraint)
            .is_some();
        let is_repeated = updated
            .chain(earlier)
            .any(|other| register_variable(out, other) == Some(variable));
        !is_tied && (is_repeated || out.global_register(variable.0).is_some())
    }

    /// An output with `+` is an input too.
    fn add_old_values(&mut self, out: &mut Emitter) {
        for position in 0..self.outputs.len() {
            let Output {
                index,
                lvalue,
                word,
            } = self.outputs[position];
            if self.asm.outputs[index as usize].constraint.contains('+') {
                let value = lvalue.load(out);
                let value = to_word(out, value, lvalue.ty, word);
                self.consume(AsmOperand::Tied(index), value);
            }
        }
    }
}

/// The registers that `operand` can be in, as a constraint, and its type there.
fn in_register(
    out: &Emitter,
    operand: &Written,
    constraint: &Constraint,
) -> Option<(String, Type)> {
    let ty = out.node(operand.expr).ty;
    let word = match out.scalar(ty) {
        Some(scalar) if scalar != Type::Void => scalar,
        _ if out.types.is_array(ty) => return None,
        _ => word_for(out, ty)?,
    };
    let registers = constraint.registers()?;
    // register long x asm("r10");
    if let Some((_, name)) = register_variable(out, operand) {
        return Some((just_register(out, name), word));
    }
    Some((registers, word))
}
