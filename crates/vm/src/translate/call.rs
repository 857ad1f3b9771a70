//! Calls, variable arguments and inline asm. All of them take their operands from the frame.

use quad_base::Symbol as Name;
use quad_ir::{
    AsmId, AsmOperand, Conversion, Function, LayoutId, Op, Passing, SignatureId, Type, Value,
    ValueList,
};

use super::Translator;
use crate::bytecode::{
    ASM_STRIDE, Address, Argument, Base, Call, Callee, Cell, Extent, Inst, Operand, frame,
};
use crate::image::{Image, Symbol, Unit};

/// The largest `memcpy` that becomes an instruction. Portable code reads and writes unaligned words with it.
const LARGEST_COPY: i64 = 64;

/// The destination, source and size, if `value` is a call of the library's `memcpy` with a small constant size.
pub fn as_copy(
    value: Value,
    function: &Function,
    unit: &Unit,
    image: &Image,
) -> Option<(Value, Value, u32)> {
    let Op::Call { operands, .. } = function.op(value) else {
        return None;
    };
    let &[callee, to, from, size] = &function.operands[operands] else {
        return None;
    };
    let Op::GlobalAddress { global, offset: 0 } = function.op(callee) else {
        return None;
    };
    let size = function
        .integer(size)
        .filter(|size| (1..=LARGEST_COPY).contains(size))?;
    let is_memcpy = matches!(unit.symbols[global.id], Symbol::Import(import) if image.imports[import].name == "memcpy");
    (is_memcpy && function.ty(to) == Type::Ptr && function.ty(from) == Type::Ptr).then_some((
        to,
        from,
        size as u32,
    ))
}

impl Translator<'_> {
    pub(super) fn call(&mut self, value: Value, signature: SignatureId, operands: ValueList) {
        let (function, is_used) = (self.function, self.survey.values[value].is_used);
        if !is_used && let Some((to, from, size)) = as_copy(value, function, self.unit, self.image)
        {
            let (to, from) = (self.address(to, 0), self.address(from, 0));
            return self.copy(to, from, size);
        }
        let signature = function.signatures[signature].clone();
        let (&callee, values) = function.operands[operands]
            .split_first()
            .expect("a call has a callee");
        let (destination, values) = values.split_at(usize::from(signature.has_aggregate_result()));
        let callee = match function.op(callee) {
            Op::GlobalAddress { global, offset: 0 } => Callee::Symbol(self.unit.symbols[global.id]),
            _ => Callee::Pointer(self.operand(callee)),
        };
        let arguments =
            values
                .iter()
                .zip(&signature.params)
                .map(|(&value, passing)| match passing {
                    Passing::Aggregate(layout) => {
                        Argument::Aggregate(self.aggregate_argument(value, layout.size))
                    }
                    _ => Argument::Scalar(self.operand(value)),
                });
        let arguments = arguments.collect();
        let chain = values
            .get(signature.params.len())
            .map(|&chain| self.operand(chain));
        self.protect_escaped();

        let size = frame::size_of(&signature.result);
        let call = |result| {
            Inst::Call(Box::new(Call {
                callee,
                signature: signature.clone(),
                arguments,
                chain,
                result,
            }))
        };
        match signature.result {
            Passing::Aggregate(_) if self.is_never_read(destination[0]) => self.finish(call(None)),
            Passing::Aggregate(_) => {
                self.produce_aggregate(destination[0], size, |result| call(Some(result)))
            }
            Passing::Pair(..) => {
                let result = self.cells.reserve(size, size);
                self.homes[value] = Some(Cell {
                    offset: result.offset,
                    ty: Type::Void,
                });
                self.finish(call(Some(result)));
            }
            Passing::Scalar(_) if is_used => self.define(value, |to| call(Some(to.into()))),
            Passing::Scalar(_) => self.finish(call(None)),
        }
    }

    fn is_never_read(&self, address: Value) -> bool {
        let (Op::SlotAddress(slot), Some(root)) =
            (self.function.op(address), self.survey.values[address].root)
        else {
            return false;
        };
        self.function.slots[slot].name == Name::EMPTY && self.survey.locals[root].mentions == 1
    }

    fn aggregate_argument(&mut self, value: Value, size: u32) -> Extent {
        let from = self.address(value, 0);
        let from = self.simplified(from, size);
        if let Base::Frame(offset) = from.base {
            return Extent { offset, size };
        }
        let copy = self.cells.reserve(size, frame::ALIGN);
        self.emit(Inst::Copy {
            to: Address::at(Base::Frame(copy.offset)).into(),
            from: from.into(),
            size,
        });
        copy
    }

    /// Adds an instruction that writes an aggregate into the frame, and takes it from there to `destination`.
    fn produce_aggregate(
        &mut self,
        destination: Value,
        size: u32,
        inst: impl FnOnce(Extent) -> Inst,
    ) {
        if self.survey.is_fixed(destination)
            && let to = self.address(destination, 0)
            && let Base::Frame(offset) = self.prepare_write(to, size).base
        {
            return self.finish(inst(Extent { offset, size }));
        }
        let copy = self.cells.reserve(size, frame::ALIGN);
        self.finish(inst(copy));
        let to = self.address(destination, 0);
        self.copy(to, Address::at(Base::Frame(copy.offset)), size);
    }

    /// The caller has left a `va_list` after the fixed parameters.
    pub(super) fn start_arguments(&mut self, list: Value) {
        let ready = frame::parameters(&self.function.signature)
            .last()
            .expect("the function takes variable arguments");
        let to = self.address(list, 0);
        self.copy(to, Address::at(Base::Frame(ready.offset)), ready.size);
    }

    pub(super) fn next_aggregate(&mut self, list: Value, destination: Value, layout: LayoutId) {
        let (list, layout) = (self.operand(list), self.function.layouts[layout].clone());
        self.protect_escaped();
        self.produce_aggregate(destination, layout.size, |to| Inst::NextArgument {
            to,
            list,
            passing: Passing::Aggregate(layout),
        });
    }

    pub(super) fn asm(&mut self, value: Value, id: AsmId, inputs: ValueList) {
        let function = self.function;
        let (asm, mut inputs) = (&function.asms[id], function.operands[inputs].iter());
        let cells = self
            .cells
            .reserve(asm.operands.len() as u32 * ASM_STRIDE as u32, frame::ALIGN)
            .offset;
        self.homes[value] = Some(Cell {
            offset: cells,
            ty: Type::Void,
        });
        let cell = |index: usize, ty| Cell {
            offset: cells + index as i32 * ASM_STRIDE,
            ty,
        };
        // An empty statement only restrains the optimiser: each output is the input that is tied to it.
        let is_empty = asm.template.trim().is_empty();
        let mut types = Vec::new();
        for (index, operand) in asm.operands.iter().enumerate() {
            if let AsmOperand::Output { ty, .. } = *operand {
                types.push(ty);
                if is_empty && !asm.operands.contains(&AsmOperand::Tied(index as u32)) {
                    self.emit(Inst::Fill {
                        address: Address::at(Base::Frame(cell(index, ty).offset)),
                        byte: 0,
                        size: ty.size(),
                    });
                }
            } else if let Some(&input) = inputs.next() {
                let from = self.operand(input);
                types.push(from.ty());
                let index = match *operand {
                    AsmOperand::Tied(output) if is_empty => output as usize,
                    _ => index,
                };
                self.finish(Inst::Move {
                    to: cell(index, from.ty()),
                    from,
                });
            }
        }
        if !is_empty {
            self.protect_escaped();
            self.finish(Inst::Asm {
                asm: id,
                cells,
                types: types.into(),
            });
        }
    }

    pub(super) fn output(&mut self, value: Value, of: Value, index: u32) {
        let stride = if matches!(self.function.op(of), Op::Call { .. }) {
            8
        } else {
            ASM_STRIDE
        };
        let from = Cell {
            offset: self.home(of).offset + index as i32 * stride,
            ty: self.function.ty(value),
        };
        self.define(value, |to| match to.ty {
            Type::Ptr => Inst::Convert {
                op: Conversion::IntegerToPointer,
                to,
                operand: Operand::Cell(Cell {
                    ty: Type::I64,
                    ..from
                }),
            },
            _ => Inst::Move {
                to,
                from: Operand::Cell(from),
            },
        });
    }
}
