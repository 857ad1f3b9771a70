//! The bytes of vector instructions.

use quad_ir::machine::Rounding;
use quad_target::x86_64::instructions::Encoding;

use super::{Masking, Parts};
use crate::machine::register::{Class, Reg};
use crate::x64::encode::{Form, REX, REX_IN_PREFIX};
use crate::x64::inst::{Address, Base, Inst, Operand};
use crate::x64::opcode::SseOp;
use crate::x64::register::{RBP, Size};
use crate::x64::{Encoder, frame};

const PREFIXES: [u8; 4] = [0, 0x66, 0xf3, 0xf2];

/// What VEX and EVEX have in common.
struct Fields {
    prefix: u8,
    map: u8,
    opcode: u8,
    is_wide: bool,
    length: u32,
    /// The numbers of the register in the ModRM byte, and of the one in the prefix.
    reg: u8,
    extra: u8,
    operand: Operand,
    immediate_size: u8,
}

impl Fields {
    /// The base, the vector of indices and the shift of a gather or a scatter.
    fn indexed_address(&self) -> Option<(Reg, Reg, u8)> {
        match self.operand {
            Operand::Memory(Address {
                base: Base::Reg(base),
                index: Some(indices),
                shift,
                ..
            }) if indices.class() == Class::Vector => Some((base, indices, shift)),
            _ => None,
        }
    }

    /// What is left to write after the prefix.
    fn form(&self) -> Form {
        Form {
            prefix: 0,
            rex: REX_IN_PREFIX,
            opcode: self.opcode.into(),
            immediate_size: self.immediate_size,
        }
    }
}

impl Encoder<'_> {
    pub(in crate::x64) fn vector(&mut self, inst: &Inst) {
        let parts = Parts::of(inst);
        let row = parts.op.row();
        let encoding = parts.encoding(self.code.frame.vectors.features);
        let mut immediate = row.has(b'i').then_some(parts.op.immediate);
        if encoding == Encoding::Vex
            && let Some(selector) = parts.selector
        {
            immediate = Some(selector.position() << 4);
        }
        let main = parts.main.position();
        let left = parts.left.map_or(0, Reg::position);
        let (reg, extra, operand) = match (row.extension, parts.right) {
            (Some(extension), _) if encoding == Encoding::Legacy => {
                (extension, 0, parts.main.into())
            }
            (Some(extension), right) => (extension, main, right),
            (None, Operand::Reg(source)) if row.has(b'S') => {
                (source.position(), left, parts.main.into())
            }
            (None, right) => (main, left, right),
        };
        let fields = Fields {
            prefix: row.prefix,
            map: row.map,
            opcode: row.opcode,
            is_wide: row.is_wide(encoding),
            length: if row.has(b'K') { 32 } else { parts.op.length() },
            reg,
            extra,
            operand,
            immediate_size: immediate.is_some().into(),
        };
        match encoding {
            Encoding::Legacy => self.legacy(&fields, row.sources[row.sources.len() - 1]),
            Encoding::Vex => self.vex(&fields),
            Encoding::Evex => self.evex(&fields, parts.masking, parts.op.rounding()),
        }
        self.buffer.bytes.extend(immediate);
    }

    /// A scalar instruction in a function with AVX, where mixing the encodings would be slow.
    pub(in crate::x64) fn sse_as_vex(
        &mut self,
        op: SseOp,
        form: Form,
        reg: Reg,
        left: Option<Reg>,
        operand: Operand,
    ) {
        let prefix = PREFIXES.iter().position(|&it| it == form.prefix);
        self.vex(&Fields {
            prefix: prefix.expect("it is a prefix of SSE") as u8,
            map: 1,
            opcode: form.opcode as u8,
            is_wide: op.encoding().size == Size::Quad,
            length: 16,
            reg: reg.position(),
            extra: left.map_or(0, Reg::position),
            operand,
            immediate_size: 0,
        });
    }

    /// `last` is the letter of the last source.
    fn legacy(&mut self, fields: &Fields, last: u8) {
        let escape = [0x0f00, 0x0f_3800, 0x0f_3a00][usize::from(fields.map - 1)];
        let size = if fields.is_wide {
            Size::Quad
        } else {
            Size::Long
        };
        let mut form = Form {
            prefix: PREFIXES[usize::from(fields.prefix)],
            immediate_size: fields.immediate_size,
            ..Form::new(size, escape | u32::from(fields.opcode))
        };
        match (last, fields.operand) {
            (b'w', _) => self.buffer.byte(0x66),
            (b'b', Operand::Reg(reg)) if reg.position() >= 4 => form.rex |= REX,
            _ => {}
        }
        self.modrm(form, fields.reg, &fields.operand);
    }

    /// The upper bits of the register numbers, as R, X and B. For a register, X is the fifth bit.
    fn extensions(&self, fields: &Fields) -> u8 {
        let (index, base) = match fields.operand {
            Operand::Reg(reg) => (reg.position() >> 1, reg.position()),
            Operand::Memory(address) => {
                let index = address.index.map_or(0, Reg::position);
                match frame::resolve(&self.code.frame, &address) {
                    Some((base, _)) => (index, base.position()),
                    None if matches!(address.base, Base::ThreadOffset(_)) => (0, index),
                    None => (index, 0),
                }
            }
            Operand::Immediate(_) => unreachable!("an immediate in place of a register or memory"),
        };
        (fields.reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3
    }

    fn vex(&mut self, fields: &Fields) {
        let inverted = !self.extensions(fields) << 5;
        let last = (!fields.extra & 15) << 3 | u8::from(fields.length == 32) << 2 | fields.prefix;
        if inverted & 0x60 == 0x60 && fields.map == 1 && !fields.is_wide {
            self.buffer.bytes.extend([0xc5, inverted & 0x80 | last]);
        } else {
            let wide = u8::from(fields.is_wide) << 7;
            self.buffer
                .bytes
                .extend([0xc4, inverted | fields.map, wide | last]);
        }
        match fields.indexed_address() {
            Some(address) => self.indexed_memory(fields, address),
            None => self.modrm(fields.form(), fields.reg & 7, &fields.operand),
        }
    }

    /// This form always has the byte for a base and an index, in which the number 4 is a register like any other.
    fn indexed_memory(&mut self, fields: &Fields, (base, indices, shift): (Reg, Reg, u8)) {
        let base = base.position() & 7;
        // Without a displacement, the number of `%rbp` would mean that there is no base.
        let has_displacement = base == RBP.position();
        self.buffer.bytes.extend([
            fields.opcode,
            u8::from(has_displacement) << 6 | (fields.reg & 7) << 3 | 4,
            shift << 6 | (indices.position() & 7) << 3 | base,
        ]);
        if has_displacement {
            self.buffer.byte(0);
        }
    }

    fn evex(&mut self, fields: &Fields, masking: Masking, rounding: Rounding) {
        // A rounding takes the place of the length.
        let length = match rounding {
            Rounding::Current => ((fields.length / 32) as u8) << 5,
            Rounding::Quiet => 0x10,
            _ => (rounding as u8 - Rounding::Nearest as u8) << 5 | 0x10,
        };
        let mask = match masking {
            Masking::None => 0,
            Masking::Kept(mask) => mask.position(),
            Masking::Zeroed(mask) => 0x80 | mask.position(),
        };
        // A vector of indices borrows the fifth bit of the register in the prefix.
        let indexed = fields.indexed_address();
        let upper = indexed.map_or(fields.extra, |(_, indices, _)| indices.position());
        let inverted = !self.extensions(fields) << 5;
        self.buffer.bytes.extend([
            0x62,
            inverted | !fields.reg & 16 | fields.map,
            u8::from(fields.is_wide) << 7 | (!fields.extra & 15) << 3 | 4 | fields.prefix,
            length | (!upper & 16) >> 1 | mask,
        ]);
        if let Some(address) = indexed {
            return self.indexed_memory(fields, address);
        }
        let reg = fields.reg & 7;
        if let Operand::Memory(address) = fields.operand
            && let Some((base, displacement)) = frame::resolve(&self.code.frame, &address)
        {
            let base = Base::Reg(base);
            return self.scaled_memory(
                fields,
                Address {
                    base,
                    displacement,
                    ..address
                },
            );
        }
        self.modrm(fields.form(), reg, &fields.operand);
    }

    /// In EVEX, a displacement of one byte counts whole vectors.
    fn scaled_memory(&mut self, fields: &Fields, address: Address) {
        let scale = fields.length as i32;
        let count = address.displacement / scale;
        let is_short = address.displacement % scale == 0 && i8::try_from(count).is_ok();
        let displacement = if is_short { count } else { i32::MAX };
        self.memory(
            fields.form(),
            fields.reg & 7,
            &Address {
                displacement,
                ..address
            },
        );
        if !is_short {
            let start = self.buffer.bytes.len() - 4;
            self.buffer.bytes[start..].copy_from_slice(&address.displacement.to_le_bytes());
        }
    }
}
