//! Parses a function.

use std::collections::HashMap;
use std::sync::Arc;

use quad_base::{IdRange, Interner, Loc};

use super::cursor::{Cursor, Parsed};
use super::form::{self, ANY, Part};
use super::parse::Scope;
use super::properties;
use crate::{
    Access, AsmOperand, Binding, Block, BlockId, Case, Definition, Edge, Field, Function, GlobalId,
    GlobalRef, InlineAsm, Inlining, Inst, Layout, Op, Ordering, Passing, Signature, Slot, SlotId,
    Type, Value, ValueList,
};

/// `function` global parameters (`->` type)? attribute* `{` line* `}`, from the parameters on.
/// Also returns the references to globals that name no binding.
pub(super) fn function<'a>(
    id: GlobalId,
    heading: &mut Cursor<'a>,
    body: &[Cursor<'a>],
    scope: &mut Scope,
    names: &mut Interner,
) -> Parsed<(Function, Vec<Value>)> {
    let function = Function::new(
        id,
        Arc::new(Signature::scalar(&[], Type::Void)),
        scope.module.globals[id].loc,
    );
    let mut parser = Parser {
        function,
        scope,
        values: HashMap::new(),
        blocks: HashMap::new(),
        slots: HashMap::new(),
        edges: Vec::new(),
        plain_references: Vec::new(),
    };
    let params = parser.heading(heading)?;
    for &(mut line) in body {
        parser.line(&mut line, names)?;
        line.expect_end()?;
    }
    let Some(&entry) = parser.function.layout.first() else {
        return heading.fail("this function has no blocks");
    };
    if !std::mem::replace(&mut parser.function.blocks[entry].params, params).is_empty() {
        return heading.fail("the first block takes its parameters from the function");
    }
    let undefined_values = parser.values.values().filter_map(|name| name.undefined_use);
    match undefined_values
        .chain(parser.blocks.values().filter_map(|name| name.undefined_use))
        .min_by_key(|line| line.loc)
    {
        Some(place) => place.fail("this name is not defined"),
        None => Ok((parser.function, parser.plain_references)),
    }
}

/// A value or block, which may be used above its definition.
struct Named<'a, T> {
    id: T,
    /// The first use, until the definition is found.
    undefined_use: Option<Cursor<'a>>,
}

impl<T: Copy> Named<'_, T> {
    fn define(&mut self, place: Cursor) -> Parsed<T> {
        if self.undefined_use.take().is_some() {
            Ok(self.id)
        } else {
            place.fail("this name is defined twice")
        }
    }
}

struct Parser<'a, 's> {
    function: Function,
    scope: &'s mut Scope,
    values: HashMap<&'a str, Named<'a, Value>>,
    blocks: HashMap<&'a str, Named<'a, BlockId>>,
    slots: HashMap<&'a str, SlotId>,
    /// Those of the instruction being read.
    edges: Vec<Edge>,
    plain_references: Vec<Value>,
}

impl<'a> Parser<'a, '_> {
    fn heading(&mut self, line: &mut Cursor<'a>) -> Parsed<ValueList> {
        let (mut signature, params) = self.arguments(line, Self::parameter)?;
        if signature.result == Passing::Scalar(Type::Void) && line.accept("->") {
            signature.result = Passing::Scalar(line.ty()?);
        }
        let function = &mut self.function;
        function.signature = Arc::new(signature);
        self.scope.attributes(function.global, line)?;
        function.inlining = line.keyword(Inlining::named).unwrap_or_default();
        function.is_inline_only = line.accept("inlineonly");
        function.calls_returns_twice = line.accept("callsreturnstwice");
        function.rules = properties::parse_rules(line)?;
        if !function.is_inline_only {
            self.scope.module.globals[function.global].definition = Definition::Function;
        }
        line.expect("{")?;
        Ok(function.operands.push_all(params))
    }

    /// line: slot | label | block-heading | instruction
    fn line(&mut self, line: &mut Cursor<'a>, names: &mut Interner) -> Parsed<()> {
        let mut ahead = *line;
        let is_block_heading =
            ahead.keyword(Some).is_some() && matches!(ahead.peek(), Some(b':' | b'('));
        if is_block_heading {
            self.block_heading(line)
        } else if line.accept("slot") {
            self.slot_declaration(line, names)
        } else if line.accept("label") {
            let label = self.scope.global(line)?;
            line.expect("=")?;
            let block = self.block(line)?.id;
            self.function.labels.push((label, block));
            Ok(())
        } else {
            self.instruction(line)
        }
    }

    /// slot: `slot` `$` name `size` number `align` number
    fn slot_declaration(&mut self, line: &mut Cursor<'a>, names: &mut Interner) -> Parsed<()> {
        let start = *line;
        let Some(word) = line.keyword(|word| word.strip_prefix('$')) else {
            return line.expected("a name that starts with '$'");
        };
        let name = word
            .split('.')
            .next()
            .filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()));
        let size = line.labelled("size")?;
        let align = line.labelled("align")?;
        let mut slot = Slot {
            name: names.intern(name.unwrap_or_default()),
            loc: start.loc,
            ..Slot::temporary(size, align)
        };
        properties::parse_slot(line, &mut slot)?;
        if self
            .slots
            .insert(word, self.function.slots.push(slot))
            .is_some()
        {
            start.fail("this slot is declared twice")
        } else {
            Ok(())
        }
    }

    fn slot(&self, line: &mut Cursor) -> Parsed<SlotId> {
        line.required("a declared slot", |word| {
            self.slots.get(word.strip_prefix('$')?).copied()
        })
    }

    /// block-heading: name (`(` (type `%` name),* `)`)? `:`
    fn block_heading(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let start = *line;
        let block = self.block(line)?.define(start)?;
        let mut params = Vec::new();
        if line.peek() == Some(b'(') {
            line.list(|line| {
                let ty = line.ty()?;
                params.push(self.parameter(line, ty)?);
                Ok(())
            })?;
        }
        let position = self.function.schedule.len();
        let params = self.function.operands.push_all(params);
        self.function.blocks[block] = Block {
            params,
            insts: IdRange::new(position, position),
            edges: IdRange::EMPTY,
        };
        self.function.layout.push(block);
        line.expect(":")
    }

    fn block(&mut self, line: &mut Cursor<'a>) -> Parsed<&mut Named<'a, BlockId>> {
        let undefined_use = Some(*line);
        let entry = self.blocks.entry(line.word("the name of a block")?);
        Ok(entry.or_insert_with(|| Named {
            id: self.function.blocks.push(Block::default()),
            undefined_use,
        }))
    }

    fn named_value(&mut self, line: &mut Cursor<'a>) -> Parsed<&mut Named<'a, Value>> {
        let undefined_use = Some(*line);
        line.expect("%")?;
        let entry = self.values.entry(line.word("the name of a value")?);
        Ok(entry.or_insert_with(|| Named {
            id: self.function.add(Op::Undefined, Type::Void, Loc::NONE),
            undefined_use,
        }))
    }

    fn parameter(&mut self, line: &mut Cursor<'a>, ty: Type) -> Parsed<Value> {
        let start = *line;
        let value = self.named_value(line)?.define(start)?;
        self.function.insts[value] = Inst {
            op: Op::Param,
            ty,
            loc: start.loc,
        };
        Ok(value)
    }

    /// instruction: (`%` name (`:` type)? `=`)? mnemonic part,*
    fn instruction(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let start = *line;
        let Some(&block) = self.function.layout.last() else {
            return line.expected("the heading of a block, such as 'start:'");
        };
        let value;
        let mut ty = Type::Void;
        if line.peek() == Some(b'%') {
            value = self.named_value(line)?.define(start)?;
            if line.accept(":") {
                ty = line.ty()?;
            }
            line.expect("=")?;
        } else {
            value = self.function.add(Op::Undefined, Type::Void, Loc::NONE);
        }
        let Some(mut op) = line.keyword(|word| self.scope.operations.get(word).copied()) else {
            return line.expected("an operation");
        };
        for (position, part) in form::parts(&mut op, ty).into_iter().enumerate() {
            let is_optional = matches!(part, Part::Flag(..) | Part::Access(_))
                || (matches!(part, Part::Edges) && line.is_at_end());
            if position > 0 && !is_optional {
                line.expect(",")?;
            }
            self.part(part, ty, line)?;
        }
        let function = &mut self.function;
        function.insts[value] = Inst {
            op,
            ty,
            loc: start.loc,
        };
        let end = function.schedule.push(value).index() + 1;
        let block = &mut function.blocks[block];
        block.insts = IdRange::new(end - block.insts.len() - 1, end);
        block.edges = function.edges.push_all(self.edges.drain(..));
        Ok(())
    }

    fn part(&mut self, part: Part, ty: Type, line: &mut Cursor<'a>) -> Parsed<()> {
        match part {
            Part::Value(value, usual) => *value = self.value(line, usual)?,
            Part::Address(base, offset) => {
                *base = self.value(line, Type::Ptr)?;
                *offset = line.displacement()?;
            }
            Part::Signed(number) => *number = line.number()?,
            Part::Unsigned(number) => *number = line.number()?,
            Part::Byte(number) => *number = line.number()?,
            Part::Slot(slot) => *slot = self.slot(line)?,
            Part::Layout(id) => *id = self.function.layouts.push(layout(line)?),
            Part::Flag(word, is_set) => *is_set = line.accept(word),
            Part::Access(access) => {
                *access = Access {
                    is_volatile: line.accept("volatile"),
                    is_unaligned: line.accept("unaligned"),
                    ordering: line.keyword(Ordering::named).unwrap_or_default(),
                };
            }
            Part::Call(id, operands) => {
                let callee = self.value(line, Type::Ptr)?;
                let (mut signature, values) = self.arguments(line, Self::value)?;
                if signature.result == Passing::Scalar(Type::Void) {
                    signature.result = Passing::Scalar(ty);
                }
                *id = self.function.signatures.push(Arc::new(signature));
                *operands = self
                    .function
                    .operands
                    .push_all(std::iter::once(callee).chain(values));
            }
            Part::Asm(id, operands) => {
                let (asm, values) = self.asm(line)?;
                *id = self.function.asms.push(asm);
                *operands = self.function.operands.push_all(values);
            }
            Part::Result(_) | Part::Edges if line.is_at_end() => {}
            Part::Result(values) => {
                let usual = self.function.signature.result.value_type();
                let mut results = vec![self.value(line, usual)?];
                if line.accept(",") {
                    results.push(self.value(line, usual)?);
                }
                *values = self.function.operands.push_all(results);
            }
            Part::Values(list, count) => {
                let mut values = vec![self.value(line, Type::I64)?];
                while values.len() < count {
                    line.expect(",")?;
                    values.push(self.value(line, Type::I64)?);
                }
                *list = self.function.operands.push_all(values);
            }
            Part::Edges => {
                self.edge(line)?;
                while line.accept(",") {
                    self.edge(line)?;
                }
            }
            Part::Cases(cases) => {
                let list = self.cases(line)?;
                *cases = self.function.cases.push_all(list);
            }
        }
        Ok(())
    }

    /// value: `%` name | `$` name | reference | `[` reference displacement `]` | type? (number | `undefined`)
    fn value(&mut self, line: &mut Cursor<'a>, usual: Type) -> Parsed<Value> {
        match line.peek() {
            Some(b'%') => return Ok(self.named_value(line)?.id),
            Some(b'$') => {
                return Ok(self.function.add(
                    Op::SlotAddress(self.slot(line)?),
                    Type::Ptr,
                    Loc::NONE,
                ));
            }
            Some(b'@' | b'[') => return self.global_address(line),
            _ => {}
        }
        let ty = line.keyword(Type::named).unwrap_or(usual);
        let start = *line;
        if ty == Type::Void {
            return start.fail("this operand needs a type");
        }
        if line.accept("undefined") {
            return Ok(self.function.add(Op::Undefined, ty, Loc::NONE));
        }
        match line.numeral().and_then(|text| constant(text, ty)) {
            Some(bits) => Ok(self.function.add_constant(ty, bits)),
            None => start.expected(&format!("a value, or a constant that fits '{}'", ty.name())),
        }
    }

    /// reference: global (`:` binding)?
    fn global_address(&mut self, line: &mut Cursor) -> Parsed<Value> {
        let has_offset = line.accept("[");
        let id = self.scope.global(line)?;
        let mut binding = None;
        if line.accept(":") {
            binding = Some(line.required("a binding", Binding::named)?);
        }
        let mut offset = 0;
        if has_offset {
            offset = line.displacement()?;
            line.expect("]")?;
        }
        let global = GlobalRef {
            id,
            binding: binding.unwrap_or(Binding::Local),
        };
        let value = self
            .function
            .add(Op::GlobalAddress { global, offset }, Type::Ptr, Loc::NONE);
        if binding.is_none() {
            self.plain_references.push(value);
        }
        Ok(value)
    }

    /// edge: name (`(` value,* `)`)?
    fn edge(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let target = self.block(line)?.id;
        let mut args = Vec::new();
        if line.peek() == Some(b'(') {
            line.list(|line| self.value(line, ANY).map(|arg| args.push(arg)))?;
        }
        self.edges.push(Edge {
            target,
            args: self.function.operands.push_all(args),
        });
        Ok(())
    }

    /// cases: edge (`,` number (`to` number)? `:` edge)*
    fn cases(&mut self, line: &mut Cursor<'a>) -> Parsed<Vec<Case>> {
        self.edge(line)?;
        let mut cases = Vec::new();
        while line.accept(",") {
            let low = line.number()?;
            cases.push(Case {
                low,
                high: if line.accept("to") {
                    line.number()?
                } else {
                    low
                },
                edge: self.edges.len() as u32,
            });
            line.expect(":")?;
            self.edge(line)?;
        }
        cases.sort_by_key(|case| case.low);
        Ok(cases)
    }

    /// arguments: `(` `sparing`? , (`result` layout value | `pair` type type)? , ((type | layout) value | `...`),* , (`chain` value)? `)`
    fn arguments(
        &mut self,
        line: &mut Cursor<'a>,
        value: fn(&mut Self, &mut Cursor<'a>, Type) -> Parsed<Value>,
    ) -> Parsed<(Signature, Vec<Value>)> {
        let mut signature = Signature::scalar(&[], Type::Void);
        let mut values = Vec::new();
        line.list(|line| {
            let ty = if signature.has_static_chain {
                return line.fail("the chain must come last");
            } else if line.accept("...") {
                signature.fixed_params = Some(signature.params.len() as u32);
                return Ok(());
            } else if values.is_empty() && line.accept("sparing") {
                signature.spares_registers = true;
                return Ok(());
            } else if values.is_empty() && line.accept("microsoft") {
                signature.is_microsoft = true;
                return Ok(());
            } else if values.is_empty() && line.accept("result") {
                signature.result = Passing::Aggregate(layout(line)?);
                Type::Ptr
            } else if values.is_empty()
                && let Some(count) = tuple_size(line)
            {
                let types = (0..count)
                    .map(|_| line.ty())
                    .collect::<Result<Vec<_>, _>>()?;
                let tuple = crate::Tuple::new(&types).expect("a tuple has so many types");
                signature.result = Passing::Tuple(tuple);
                return Ok(());
            } else if line.accept("chain") {
                signature.has_static_chain = true;
                Type::Ptr
            } else {
                let param = if line.peek() == Some(b'{') {
                    Passing::Aggregate(layout(line)?)
                } else {
                    Passing::Scalar(line.ty()?)
                };
                signature.params.push_mut(param).value_type()
            };
            value(self, line, ty).map(|value| values.push(value))
        })?;
        Ok((signature, values))
    }

    /// asm: string `(` (operand | `clobber` string),* `)` `volatile`?
    fn asm(&mut self, line: &mut Cursor<'a>) -> Parsed<(InlineAsm, Vec<Value>)> {
        let template = line.string()?;
        let mut operands = Vec::new();
        let mut clobbers = Vec::new();
        let mut values = Vec::new();
        line.list(|line| {
            let start = *line;
            let operand = match line.word("an operand")? {
                "clobber" => return line.string().map(|name| clobbers.push(name)),
                "output" => AsmOperand::Output {
                    constraint: line.string()?,
                    ty: line.ty()?,
                    is_early_clobber: line.accept("early"),
                },
                "input" => AsmOperand::Input {
                    constraint: line.string()?,
                },
                "tied" => AsmOperand::Tied(line.number()?),
                "memory" => AsmOperand::Memory,
                "immediate" => AsmOperand::Immediate,
                _ => return start.expected("an operand"),
            };
            if !matches!(operands.push_mut(operand), AsmOperand::Output { .. }) {
                values.push(self.value(line, ANY)?);
            }
            Ok(())
        })?;
        Ok((
            InlineAsm {
                template,
                operands,
                clobbers,
                is_volatile: line.accept("volatile"),
                is_intel: line.accept("intel"),
            },
            values,
        ))
    }
}

fn constant(text: &str, ty: Type) -> Option<u128> {
    let fits = |bits: u128| ty.bits() >= 128 || bits >> ty.bits() == 0;
    match (text.strip_prefix("0x"), ty) {
        (Some(digits), _) => u128::from_str_radix(digits, 16)
            .ok()
            .filter(|&bits| fits(bits)),
        (None, Type::F32) => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (None, Type::F64) => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
        _ if !ty.is_integer_or_pointer() => None,
        _ if text.starts_with('-') => text
            .parse::<i128>()
            .ok()
            .filter(|&value| value >= i128::MIN >> (128 - ty.bits()))
            .map(|value| value as u128),
        _ => text.parse().ok().filter(|&bits| fits(bits)),
    }
}

/// layout: `{` `size` number `align` number `complex`? `memory`? (`,` type `at` number)* `}`
fn layout(line: &mut Cursor) -> Parsed<Arc<Layout>> {
    line.expect("{")?;
    let size = line.labelled("size")?;
    let align = line.labelled("align")?;
    let argument_align = if line.accept("passed") {
        line.labelled("align")?
    } else {
        align
    };
    let is_complex = line.accept("complex");
    let is_in_memory = line.accept("memory");
    let mut fields = Vec::new();
    while line.accept(",") {
        fields.push(Field {
            ty: line.ty()?,
            offset: line.labelled("at")?,
        });
    }
    line.expect("}")?;
    Ok(Arc::new(Layout {
        size,
        align,
        argument_align,
        fields,
        is_complex,
        is_in_memory,
    }))
}

fn tuple_size(line: &mut Cursor) -> Option<usize> {
    let mut words = super::TUPLE_WORDS.iter();
    Some(2 + words.position(|word| line.accept(word))?)
}
