//! Prints a function. Values and blocks are numbered in the order of the text, and broken IR prints too.

use std::collections::HashSet;

use quad_base::{IdVec, Interner, Loc};

use super::form::{self, ANY, Part};
use super::print::{Line, attributes, displacement, global_name, quoted};
use super::properties;
use crate::{
    Access, AsmOperand, BlockId, Case, Edge, Function, InlineAsm, Inlining, Inst, Layout, Module,
    Op, Ordering, Passing, Signature, SlotId, Type, Value, eval,
};

pub fn function_lines(function: &Function, module: &Module, names: &Interner) -> Vec<Line> {
    let printer = Printer::new(function, module, names);
    let mut lines = vec![Line {
        text: printer.heading(),
        loc: function.loc,
    }];
    let mut add = |text: String, loc: Loc| lines.push(Line { text, loc });
    for (id, slot) in function.slots.iter() {
        add(
            format!(
                "    slot {} size {} align {}{}",
                printer.slots[id],
                slot.size,
                slot.align,
                properties::print_slot(slot)
            ),
            slot.loc,
        );
    }
    for &(label, block) in &function.labels {
        add(
            format!(
                "    label {} = {}",
                global_name(label, module),
                printer.block(block)
            ),
            Loc::NONE,
        );
    }
    for &block in &function.layout {
        let params = if block == function.entry() {
            &[]
        } else {
            function.params_of(block)
        };
        let params = params.iter().map(|&param| {
            format!(
                "{} {}",
                function.ty(param).name(),
                printer.value(param, ANY)
            )
        });
        add(
            format!("{}{}:", printer.block(block), optional_list(params)),
            Loc::NONE,
        );
        for &value in function.insts_of(block) {
            add(
                printer.instruction(value, function.edges_of(block)),
                function.source_loc(value),
            );
        }
    }
    add("}".into(), Loc::NONE);
    lines
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// `(a, b)`, or nothing.
fn optional_list(items: impl IntoIterator<Item = String>) -> String {
    let text = commas(items);
    if text.is_empty() {
        text
    } else {
        format!("({text})")
    }
}

fn flag(word: &str, is_set: bool) -> String {
    if is_set {
        format!(" {word}")
    } else {
        String::new()
    }
}

pub(super) struct Printer<'a> {
    function: &'a Function,
    module: &'a Module,
    values: IdVec<Value, Option<usize>>,
    blocks: IdVec<BlockId, Option<usize>>,
    slots: IdVec<SlotId, String>,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a Function, module: &'a Module, names: &Interner) -> Self {
        let mut values = IdVec::filled(None, function.insts.len());
        let mut blocks = IdVec::filled(None, function.blocks.len());
        let mut numbers = 0..;
        for (position, &block) in function.layout.iter().enumerate() {
            blocks[block] = Some(position);
            for &value in function
                .params_of(block)
                .iter()
                .chain(function.insts_of(block))
            {
                let has_outputs = match function.op(value) {
                    Op::Call { signature, .. } => {
                        matches!(function.signatures[signature].result, Passing::Tuple(_))
                    }
                    op => matches!(op, Op::Asm { .. } | Op::AsmGoto { .. }),
                };
                if function.ty(value) != Type::Void || has_outputs {
                    values[value] = numbers.next();
                }
            }
        }
        let mut taken = HashSet::new();
        let slots = function
            .slots
            .iter()
            .map(|(id, slot)| match names.text(slot.name) {
                name if name.is_empty()
                    || !name
                        .bytes()
                        .all(|byte| form::is_name_byte(byte) && byte != b'.') =>
                {
                    format!("${}", id.index())
                }
                name if taken.insert(slot.name) => format!("${name}"),
                name => format!("${name}.{}", id.index()),
            });
        Self {
            function,
            module,
            values,
            blocks,
            slots: slots.collect(),
        }
    }

    fn heading(&self) -> String {
        let function = self.function;
        let params = function
            .layout
            .first()
            .map_or(&[][..], |&entry| function.params_of(entry));
        let result = function.signature.result_type();
        [
            format!("function {}", global_name(function.global, self.module)),
            self.arguments(&function.signature, params),
            flag(&format!("-> {}", result.name()), result != Type::Void),
            self.module
                .globals
                .get(function.global)
                .map(attributes)
                .unwrap_or_default(),
            flag(
                function.inlining.name(),
                function.inlining != Inlining::Allowed,
            ),
            flag("inlineonly", function.is_inline_only),
            flag("callsreturnstwice", function.calls_returns_twice),
            properties::print_rules(function.rules),
            " {".into(),
        ]
        .concat()
    }

    pub fn block(&self, block: BlockId) -> String {
        self.blocks[block].map_or_else(
            || format!("missing{}", block.index()),
            |number| format!("b{number}"),
        )
    }

    pub fn edge(&self, edge: &Edge) -> String {
        let args = self.function.operands[edge.args]
            .iter()
            .map(|&arg| self.value(arg, ANY));
        self.block(edge.target) + &optional_list(args)
    }

    /// The name of an instruction's result, if it has one.
    pub fn name(&self, value: Value) -> Option<String> {
        self.values[value].map(|number| format!("%{number}"))
    }

    /// An operand in a place where a bare number has the type `usual`.
    pub fn value(&self, value: Value, usual: Type) -> String {
        let ty = self.function.ty(value);
        let literal = match (self.function.op(value), self.function.constant(value)) {
            (_, Some(bits)) => constant(ty, bits),
            (Op::Undefined, _) => "undefined".into(),
            (Op::SlotAddress(slot), _) => return self.slots[slot].clone(),
            (Op::GlobalAddress { global, offset }, _) => {
                let is_usual = self.module.globals.get(global.id).map(form::usual_binding)
                    == Some(global.binding);
                let binding = if is_usual {
                    String::new()
                } else {
                    format!(":{}", global.binding.name())
                };
                let name = global_name(global.id, self.module) + &binding;
                return if offset == 0 {
                    name
                } else {
                    format!("[{name}{}]", displacement(offset.into()))
                };
            }
            _ => {
                return self
                    .name(value)
                    .unwrap_or_else(|| format!("%missing{}", value.index()));
            }
        };
        if ty == usual {
            literal
        } else {
            format!("{} {literal}", ty.name())
        }
    }

    fn instruction(&self, value: Value, edges: &[Edge]) -> String {
        let Inst { mut op, ty, .. } = self.function.insts[value];
        let mut text = match self.values[value] {
            Some(number) if ty == Type::Void => format!("    %{number} = "),
            Some(number) => format!("    %{number}: {} = ", ty.name()),
            None => "    ".into(),
        };
        text += &form::mnemonic(op);
        for (position, part) in form::parts(&mut op, ty).into_iter().enumerate() {
            let is_flag = matches!(part, Part::Flag(..) | Part::Access(_));
            let part = self.part(part, edges);
            if !is_flag && !part.is_empty() {
                text += if position == 0 { " " } else { ", " };
            }
            text += &part;
        }
        text
    }

    pub fn part(&self, part: Part, edges: &[Edge]) -> String {
        let function = self.function;
        match part {
            Part::Value(value, usual) => self.value(*value, usual),
            Part::Address(base, offset) => {
                self.value(*base, Type::Ptr) + &displacement((*offset).into())
            }
            Part::Signed(number) => number.to_string(),
            Part::Unsigned(number) => number.to_string(),
            Part::Byte(number) => number.to_string(),
            Part::Slot(slot) => self.slots[*slot].clone(),
            Part::Layout(id) => layout(&function.layouts[*id]),
            Part::Flag(word, is_set) => flag(word, *is_set),
            Part::Access(&mut Access {
                is_volatile,
                is_unaligned,
                ordering,
            }) => {
                flag("volatile", is_volatile)
                    + &flag("unaligned", is_unaligned)
                    + &flag(ordering.name(), ordering != Ordering::Plain)
            }
            Part::Call(signature, operands) => match function.operands[*operands].split_first() {
                Some((&callee, values)) => {
                    self.value(callee, Type::Ptr)
                        + &self.arguments(&function.signatures[*signature], values)
                }
                None => String::new(),
            },
            Part::Asm(asm, operands) => {
                self.asm(&function.asms[*asm], &function.operands[*operands])
            }
            Part::Result(values) => commas(
                function.operands[*values]
                    .iter()
                    .map(|&value| self.value(value, function.signature.result.value_type())),
            ),
            Part::Values(list, _) => commas(
                function.operands[*list]
                    .iter()
                    .map(|&value| self.value(value, Type::I64)),
            ),
            Part::Edges => commas(edges.iter().map(|edge| self.edge(edge))),
            Part::Cases(cases) => {
                let edge = |index: u32| {
                    edges
                        .get(index as usize)
                        .map_or("missing".into(), |edge| self.edge(edge))
                };
                let mut items = vec![edge(0)];
                for case in &function.cases[*cases] {
                    let Case { low, high, .. } = case;
                    let upper = flag(&format!("to {high}"), high != low);
                    items.push(format!("{low}{upper}: {}", edge(case.edge)));
                }
                commas(items)
            }
        }
    }

    /// A signature with a value for each of its parts: the arguments of a call, or the parameters of a function.
    fn arguments(&self, signature: &Signature, values: &[Value]) -> String {
        let mut values = values.iter();
        let mut next = |usual: Type| {
            values
                .next()
                .map_or("%missing".into(), |&value| self.value(value, usual))
        };
        let mut items = Vec::new();
        match &signature.result {
            Passing::Scalar(_) => {}
            Passing::Aggregate(result) => {
                items.push(format!("result {} {}", layout(result), next(Type::Ptr)))
            }
            Passing::Tuple(tuple) => {
                let names = Vec::from_iter(tuple.as_slice().iter().map(|ty| ty.name()));
                let word = super::TUPLE_WORDS[names.len() - 2];
                items.push(format!("{word} {}", names.join(" ")))
            }
        }
        let first_param = items.len();
        for param in &signature.params {
            items.push(format!("{} {}", passing(param), next(param.value_type())));
        }
        if let Some(fixed) = signature.fixed_params {
            items.insert(items.len().min(first_param + fixed as usize), "...".into());
        }
        if signature.is_microsoft {
            items.insert(0, "microsoft".into());
        }
        if signature.spares_registers {
            items.insert(0, "sparing".into());
        }
        if signature.has_static_chain {
            items.push(format!("chain {}", next(Type::Ptr)));
        }
        format!("({})", commas(items))
    }

    fn asm(&self, asm: &InlineAsm, values: &[Value]) -> String {
        let mut values = values.iter();
        let mut next = || {
            values
                .next()
                .map_or("%missing".into(), |&value| self.value(value, ANY))
        };
        let operands = asm.operands.iter().map(|operand| match operand {
            AsmOperand::Output {
                constraint,
                ty,
                is_early_clobber,
            } => {
                format!(
                    "output {} {}{}",
                    quoted(constraint),
                    ty.name(),
                    flag("early", *is_early_clobber)
                )
            }
            AsmOperand::Input { constraint } => format!("input {} {}", quoted(constraint), next()),
            AsmOperand::Tied(output) => format!("tied {output} {}", next()),
            AsmOperand::Memory => format!("memory {}", next()),
            AsmOperand::Immediate => format!("immediate {}", next()),
        });
        let clobbers = asm
            .clobbers
            .iter()
            .map(|name| format!("clobber {}", quoted(name)));
        format!(
            "{}({}){}{}",
            quoted(&asm.template),
            commas(operands.chain(clobbers)),
            flag("volatile", asm.is_volatile),
            flag("intel", asm.is_intel)
        )
    }
}

/// What stands before a parameter or an argument: its type or its layout.
pub fn passing(passing: &Passing) -> String {
    match passing {
        Passing::Aggregate(aggregate) => layout(aggregate),
        _ => passing.value_type().name().into(),
    }
}

/// A finite `f32` or `f64` is decimal. Other floats, and vectors, are their bits in hexadecimal.
fn constant(ty: Type, bits: u128) -> String {
    match ty {
        Type::F32 if f32::from_bits(bits as u32).is_finite() => eval::format_float(ty, bits),
        Type::F64 if f64::from_bits(bits as u64).is_finite() => eval::format_float(ty, bits),
        _ if ty.is_integer_or_pointer() => eval::sign_extend(ty, bits).to_string(),
        _ => format!("{bits:#x}"),
    }
}

fn layout(layout: &Layout) -> String {
    let head = format!(
        "size {} align {}{}{}{}",
        layout.size,
        layout.align,
        flag(
            &format!("passed align {}", layout.argument_align),
            layout.argument_align != layout.align
        ),
        flag("complex", layout.is_complex),
        flag("memory", layout.is_in_memory)
    );
    let fields = layout
        .fields
        .iter()
        .map(|field| format!("{} at {}", field.ty.name(), field.offset));
    format!("{{{}}}", commas(std::iter::once(head).chain(fields)))
}
