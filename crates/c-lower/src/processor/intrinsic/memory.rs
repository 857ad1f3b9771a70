//! The steps of a recipe that touch memory.
//!
//! Most are the IR's own loads and stores. One with a mask or with indices is an instruction of the processor, except in a
//! checked program: there it becomes a test and an access for each lane, so that exactly the bytes that it touches are checked.

use quad_ir::machine::{self, Instruction};
use quad_ir::{Access, BinaryOp, Conversion, Likelihood, Op, Slot, Type, Value};

use super::instruction::vector_type;
use super::{Cook, Cooked};

/// Where the lanes are: one after another from `base`, or else each at its own index times a scale.
#[derive(Clone, Copy)]
struct Lanes {
    base: Value,
    indices: Option<(Value, i64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Load,
    Store,
}

/// Whether a gather or a scatter can multiply its indices by this.
pub(super) fn is_scale(scale: i64) -> bool {
    matches!(scale, 1 | 2 | 4 | 8)
}

fn type_of_size(size: u32) -> Type {
    let integer = Type::integer_of_size(size.into()).filter(|_| size <= 8);
    integer.unwrap_or_else(|| vector_type(size))
}

impl Cook<'_, '_> {
    /// Gives nothing if `name` is no such step.
    pub(super) fn memory_step(&mut self, name: &str, arguments: &[Value]) -> Cooked<Option<Value>> {
        let width = self.intrinsic.width();
        let suffix = if self.intrinsic.lane_size() == 4 {
            "ps"
        } else {
            "pd"
        };
        let value = match (name, arguments) {
            ("load_aligned", &[address]) => self.load(address, width, Access::PLAIN),
            ("load", &[address]) => self.load(address, width, Access::UNALIGNED),
            ("load", &[address, size]) => {
                self.load(address, self.constant(size) as u32, Access::UNALIGNED)
            }
            ("store_aligned", &[address, value]) => {
                self.store(address, value, width, Access::PLAIN)?
            }
            ("store", &[address, value]) => self.store(address, value, width, Access::UNALIGNED)?,
            ("store", &[address, value, size]) => self.store(
                address,
                value,
                self.constant(size) as u32,
                Access::UNALIGNED,
            )?,
            // A size of zero stands for the whole width.
            ("stream", &[address, value, size]) => match self.constant(size) as u32 {
                0 if self.is_watched() => self.store(address, value, width, Access::PLAIN)?,
                size if self.is_watched() => self.store(address, value, size, Access::UNALIGNED)?,
                0 => self.instruction("movntps", &[address, value])?,
                size => self.instruction(&format!("movnti.{}", 8 * size), &[address, value])?,
            },
            ("load_if", &[old, mask, base]) => {
                self.masked_access(Direction::Load, old, mask, base)?
            }
            ("store_if", &[base, mask, value]) => {
                self.masked_access(Direction::Store, value, mask, base)?
            }
            ("load_by_sign", &[base, signs]) if !self.is_watched() => {
                self.instruction(&format!("maskmov{suffix}.load"), &[signs, base])?
            }
            ("store_by_sign", _) if !self.is_watched() => {
                self.instruction(&format!("maskmov{suffix}.store"), arguments)?
            }
            ("load_by_sign" | "store_by_sign", &[base, signs, ref stored @ ..]) => {
                let mask = self.instruction(&format!("movmsk{suffix}"), &[signs])?;
                let (direction, vector) = match *stored {
                    [value] => (Direction::Store, value),
                    _ => (Direction::Load, self.repeated(0, width)),
                };
                self.by_lane(
                    direction,
                    vector,
                    mask,
                    Lanes {
                        base,
                        indices: None,
                    },
                )?
            }
            ("gather" | "scatter", &[vector, mut mask, base, indices, scale]) => {
                let direction = if name == "gather" {
                    Direction::Load
                } else {
                    Direction::Store
                };
                let scale = self.constant(scale);
                // This is an arm of the switch on a scale that is not known yet.
                if !is_scale(scale) {
                    self.out.builder.effect(Op::Trap);
                    return Ok(Some(vector));
                }
                if !self.is_watched() {
                    let operands = match direction {
                        Direction::Load => [vector, mask, base, indices],
                        Direction::Store => [base, mask, indices, vector],
                    };
                    return self.indexed(name, operands, scale as u8).map(Some);
                }
                if self.ty(mask).is_vector() {
                    mask = self.instruction(&format!("movmsk{suffix}"), &[mask])?;
                }
                let indices = Some((indices, scale));
                self.by_lane(direction, vector, mask, Lanes { base, indices })?
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn load(&mut self, address: Value, size: u32, access: Access) -> Value {
        let builder = &mut self.out.builder;
        let value = builder.load(type_of_size(size), address, 0, access);
        if size > 8 {
            return value;
        }
        builder.resize(value, Type::I64, Conversion::ZeroExtend)
    }

    /// Stores the low `size` bytes of `value`.
    fn store(&mut self, address: Value, value: Value, size: u32, access: Access) -> Cooked {
        let ty = type_of_size(size);
        let value = match size {
            4 if self.ty(value).is_vector() => self.coerce(value, Type::F32)?,
            8 if self.ty(value).is_vector() => self.coerce(value, Type::F64)?,
            ..=8 => {
                let word = self.coerce(value, Type::I64)?;
                self.out.builder.resize(word, ty, Conversion::Truncate)
            }
            _ => self.coerce(value, ty)?,
        };
        self.out.builder.store(value, address, 0, access);
        Ok(value)
    }

    /// `vector` is what is stored, or has the lanes that are not loaded.
    fn masked_access(
        &mut self,
        direction: Direction,
        vector: Value,
        mask: Value,
        base: Value,
    ) -> Cooked {
        let lanes = self.lane_bits();
        let mask = self.out.builder.binary_with(BinaryOp::And, mask, lanes);
        let bits = 8 * self.intrinsic.lane_size();
        let (name, operands) = match direction {
            Direction::Load => (format!("movdqu{bits}.load"), [vector, mask, base]),
            Direction::Store => (format!("movdqu{bits}.store"), [base, mask, vector]),
        };
        if !self.is_watched() && self.has_instruction(&name, &operands) {
            return self.instruction(&name, &operands);
        }
        self.by_lane(
            direction,
            vector,
            mask,
            Lanes {
                base,
                indices: None,
            },
        )
    }

    /// The instruction for a gather or a scatter. Its second operand chooses the lanes, by bits or by a vector's signs.
    fn indexed(&mut self, stem: &str, mut operands: [Value; 4], scale: u8) -> Cooked {
        let length = self.intrinsic.width();
        let letter = |size| if size == 4 { "d" } else { "q" };
        let index = letter(self.intrinsic.index_size().unwrap_or(8));
        let name = match self.intrinsic.lane_size() {
            size if self.intrinsic.name().contains("_epi") => {
                format!("p{stem}{index}{}", letter(size))
            }
            4 => format!("{stem}{index}ps"),
            _ => format!("{stem}{index}pd"),
        };
        let with_bits = Instruction::named(&format!("{name}.k")).expect("the table has this row");
        let features = self.features();
        let lacks_bits = with_bits.row().encoding(length, true, features).is_err();
        if lacks_bits && stem == "gather" && self.out.known(operands[1]) == Some(-1) {
            operands[1] = self.repeated(-1, length);
        }
        let instruction = match Instruction::named(&name) {
            Some(with_signs) if self.ty(operands[1]).is_vector() => with_signs,
            _ => with_bits,
        };
        instruction.row().encoding(length, false, features)?;
        for (letter, operand) in instruction.letters().zip(&mut operands) {
            *operand = self.coerce(*operand, machine::operand_type(letter, length))?;
        }
        let op = Op::Indexed {
            instruction,
            scale,
            operands: self.out.builder.list(&operands),
        };
        Ok(self.out.builder.emit(op, instruction.result_type(length)))
    }

    /// The address of a copy of `vector`.
    fn in_memory(&mut self, vector: Value) -> Value {
        let size = self.ty(vector).size();
        let address = self.out.builder.slot(Slot::temporary(size, 16));
        self.out
            .builder
            .store(vector, address, 0, Access::UNALIGNED);
        address
    }

    fn by_lane(
        &mut self,
        direction: Direction,
        vector: Value,
        mask: Value,
        lanes: Lanes,
    ) -> Cooked {
        let size = self.intrinsic.lane_size();
        let count = self.intrinsic.lane_count();
        let lane = type_of_size(size);
        let ty = vector_type(size * count);
        let mut vector = self.coerce(vector, ty)?;
        // A gather of two floats clears the other two.
        if direction == Direction::Load && size * count == 8 && lanes.indices.is_some() {
            vector = self.instruction("movq", &[vector])?;
        }
        let copy = self.in_memory(vector);
        let indices = lanes
            .indices
            .map(|(indices, scale)| (self.in_memory(indices), scale));
        let index_type = type_of_size(self.intrinsic.index_size().unwrap_or(8));
        let builder = &mut self.out.builder;
        for position in 0..count {
            let offset = (position * size) as i32;
            let is_wanted = builder.binary_with(BinaryOp::And, mask, 1 << position);
            let access = builder.block();
            let next = builder.block();
            builder.branch(is_wanted, Likelihood::Unknown, access, next);
            builder.start(access);
            let address = match indices {
                None => builder.offset_by(lanes.base, offset.into()),
                Some((indices, scale)) => {
                    let index = builder.load(
                        index_type,
                        indices,
                        (position * index_type.size()) as i32,
                        Access::PLAIN,
                    );
                    let index = builder.resize(index, Type::I64, Conversion::SignExtend);
                    builder.emit(
                        Op::Offset {
                            base: lanes.base,
                            index,
                            scale: scale as i32,
                        },
                        Type::Ptr,
                    )
                }
            };
            if direction == Direction::Load {
                let value = builder.load(lane, address, 0, Access::UNALIGNED);
                builder.store(value, copy, offset, Access::PLAIN);
            } else {
                let value = builder.load(lane, copy, offset, Access::PLAIN);
                builder.store(value, address, 0, Access::UNALIGNED);
            }
            builder.start(next);
        }
        Ok(builder.load(ty, copy, 0, Access::UNALIGNED))
    }
}
