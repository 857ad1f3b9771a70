//! Just enough of an x86-64 assembler. Sizes are in bytes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub u8);

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mem {
    pub base: Reg,
    /// With the logarithm of its scale.
    pub index: Option<(Reg, u8)>,
    pub offset: i32,
}

impl Mem {
    pub const fn at(base: Reg, offset: i32) -> Mem {
        Mem {
            base,
            index: None,
            offset,
        }
    }

    pub fn plus(self, bytes: i32) -> Mem {
        Mem {
            offset: self.offset + bytes,
            ..self
        }
    }

    pub fn indexed(self, index: Reg, shift: u8) -> Mem {
        Mem {
            index: Some((index, shift)),
            ..self
        }
    }
}

/// An operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Src {
    Reg(Reg),
    Mem(Mem),
    Imm(i32),
}

impl From<Reg> for Src {
    fn from(reg: Reg) -> Src {
        Src::Reg(reg)
    }
}

impl From<Mem> for Src {
    fn from(mem: Mem) -> Src {
        Src::Mem(mem)
    }
}

impl From<i32> for Src {
    fn from(imm: i32) -> Src {
        Src::Imm(imm)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Debug, Clone, Copy)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

#[derive(Debug, Clone, Copy)]
pub enum Unary {
    Not = 2,
    Neg = 3,
    Mul = 4,
    Div = 6,
    IDiv = 7,
}

/// The scalar SSE operations, by their last opcode byte.
#[derive(Debug, Clone, Copy)]
pub enum Sse {
    Load = 0x10,
    Store = 0x11,
    Sqrt = 0x51,
    Add = 0x58,
    Mul = 0x59,
    Resize = 0x5a,
    Sub = 0x5c,
    Div = 0x5e,
}

/// A condition code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cc(u8);

impl Cc {
    pub const OVERFLOW: Cc = Cc(0);
    pub const BELOW: Cc = Cc(2);
    pub const ABOVE_EQUAL: Cc = Cc(3);
    pub const EQUAL: Cc = Cc(4);
    pub const NOT_EQUAL: Cc = Cc(5);
    pub const BELOW_EQUAL: Cc = Cc(6);
    pub const ABOVE: Cc = Cc(7);
    pub const SIGN: Cc = Cc(8);
    pub const PARITY: Cc = Cc(10);
    pub const LESS: Cc = Cc(12);
    pub const GREATER_EQUAL: Cc = Cc(13);
    pub const LESS_EQUAL: Cc = Cc(14);
    pub const GREATER: Cc = Cc(15);

    pub fn negated(self) -> Cc {
        Cc(self.0 ^ 1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

pub struct Assembler {
    /// Where the first byte will be.
    origin: u64,
    code: Vec<u8>,
    labels: Vec<u32>,
    /// Four bytes at an offset get the distance to a label from a second offset.
    fixups: Vec<(u32, Label, u32)>,
}

impl Assembler {
    pub fn new(origin: u64, expected_size: usize) -> Assembler {
        Assembler {
            origin,
            code: Vec::with_capacity(expected_size),
            labels: Vec::new(),
            fixups: Vec::new(),
        }
    }

    pub fn offset(&self) -> u32 {
        self.code.len() as u32
    }

    pub fn address(&self) -> u64 {
        self.origin + self.code.len() as u64
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (at, label, from) in self.fixups {
            self.code[at as usize..][..4].copy_from_slice(
                &self.labels[label.0 as usize]
                    .wrapping_sub(from)
                    .to_le_bytes(),
            );
        }
        self.code
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.offset();
    }

    /// Four bytes that hold the distance to `label` from the offset `from`.
    pub fn distance(&mut self, label: Label, from: u32) {
        self.fixups.push((self.offset(), label, from));
        self.code.extend([0; 4]);
    }

    fn relative(&mut self, opcode: &[u8], label: Label) {
        self.code.extend(opcode);
        self.distance(label, self.offset() + 4);
    }

    fn relative_to_address(&mut self, opcode: u8, address: u64) {
        self.code.push(opcode);
        self.code
            .extend((address.wrapping_sub(self.address() + 4) as u32).to_le_bytes());
    }

    /// An instruction with a register, or three more bits of opcode, and a register or memory. A size of 1 only makes
    /// sure that a register means its low byte.
    #[inline]
    fn encode(&mut self, size: u32, opcode: &[u8], reg: u8, operand: impl Into<Src>) {
        let operand = operand.into();
        let (base, index) = match operand {
            Src::Reg(reg) => (reg.0, None),
            Src::Mem(mem) => (mem.base.0, mem.index),
            Src::Imm(_) => unreachable!("an immediate has no ModRM form"),
        };
        if size == 2 {
            self.code.push(0x66);
        }
        let rex = u8::from(size == 8) << 3
            | (reg >> 3) << 2
            | index.map_or(0, |(index, _)| index.0 >> 3) << 1
            | base >> 3;
        if rex != 0 || size == 1 {
            self.code.push(0x40 | rex);
        }
        self.code.extend(opcode);
        let Src::Mem(Mem { offset, .. }) = operand else {
            return self.code.push(0xc0 | (reg & 7) << 3 | base & 7);
        };
        let mode = match offset {
            0 if base & 7 != RBP.0 => 0,
            -128..128 => 1,
            _ => 2,
        };
        if index.is_some() || base & 7 == RSP.0 {
            let (index, shift) = index.unwrap_or((RSP, 0));
            self.code.extend([
                mode << 6 | (reg & 7) << 3 | RSP.0,
                shift << 6 | (index.0 & 7) << 3 | base & 7,
            ]);
        } else {
            self.code.push(mode << 6 | (reg & 7) << 3 | base & 7);
        }
        match mode {
            0 => {}
            1 => self.code.push(offset as u8),
            _ => self.code.extend(offset.to_le_bytes()),
        }
    }

    /// Most opcodes come in pairs: an even one for bytes, and the next for the other sizes.
    fn sized(&mut self, size: u32, opcode: u8, reg: u8, operand: impl Into<Src>) {
        self.encode(size, &[opcode + u8::from(size > 1)], reg, operand);
    }

    fn immediate(&mut self, size: u32, imm: i32) {
        self.code.extend(&imm.to_le_bytes()[..size.min(4) as usize]);
    }

    /// The flags stay.
    pub fn constant(&mut self, to: Reg, value: u64) {
        let is_wide = value > u32::MAX.into();
        if is_wide && i32::try_from(value as i64).is_ok() {
            return self.store(8, to, value as i32);
        }
        self.code
            .extend((is_wide || to.0 >= 8).then_some(0x40 | u8::from(is_wide) << 3 | to.0 >> 3));
        self.code.push(0xb8 | to.0 & 7);
        self.code
            .extend(&value.to_le_bytes()[..if is_wide { 8 } else { 4 }]);
    }

    /// Sets the low `size` bytes, and leaves the others in any state. The flags stay.
    pub fn load(&mut self, size: u32, to: Reg, from: impl Into<Src>) {
        match from.into() {
            Src::Reg(from) if from == to => {}
            Src::Imm(imm) if size == 8 => self.constant(to, imm as u64),
            Src::Imm(imm) => self.constant(to, (imm as u32).into()),
            Src::Reg(from) => self.encode(size.max(4), &[0x8b], to.0, from),
            from => self.zero_extend(size, to, from),
        }
    }

    pub fn zero_extend(&mut self, size: u32, to: Reg, from: impl Into<Src>) {
        match size {
            1 => self.encode(1, &[0x0f, 0xb6], to.0, from),
            2 => self.encode(4, &[0x0f, 0xb7], to.0, from),
            _ => self.encode(size, &[0x8b], to.0, from),
        }
    }

    pub fn sign_extend(&mut self, size: u32, to: Reg, from: impl Into<Src>) {
        match size {
            1 => self.encode(8, &[0x0f, 0xbe], to.0, from),
            2 => self.encode(8, &[0x0f, 0xbf], to.0, from),
            4 => self.encode(8, &[0x63], to.0, from),
            _ => self.load(8, to, from),
        }
    }

    /// `from` is a register or an immediate.
    pub fn store(&mut self, size: u32, to: impl Into<Src>, from: impl Into<Src>) {
        match from.into() {
            Src::Reg(from) => self.sized(size, 0x88, from.0, to),
            Src::Imm(imm) => {
                self.sized(size, 0xc6, 0, to);
                self.immediate(size, imm);
            }
            Src::Mem(_) => unreachable!("no instruction moves from memory to memory"),
        }
    }

    pub fn lea(&mut self, to: Reg, from: Mem) {
        match from {
            Mem {
                base,
                index: None,
                offset: 0,
            } => self.load(8, to, base),
            _ => self.encode(8, &[0x8d], to.0, from),
        }
    }

    pub fn lea_label(&mut self, to: Reg, label: Label) {
        self.relative(&[0x48 | (to.0 >> 3) << 2, 0x8d, (to.0 & 7) << 3 | 5], label);
    }

    pub fn alu(&mut self, op: Alu, size: u32, left: impl Into<Src>, right: impl Into<Src>) {
        match (left.into(), right.into()) {
            (left, Src::Imm(imm @ -128..128)) if size > 1 => {
                self.encode(size, &[0x83], op as u8, left);
                self.immediate(1, imm);
            }
            (left, Src::Imm(imm)) => {
                self.sized(size, 0x80, op as u8, left);
                self.immediate(size, imm);
            }
            (left, Src::Reg(right)) => self.sized(size, (op as u8) << 3, right.0, left),
            (Src::Reg(left), right) => self.sized(size, (op as u8) << 3 | 2, left.0, right),
            _ => unreachable!("one operand must be a register"),
        }
    }

    /// Sets the flags as a comparison with zero does.
    pub fn test(&mut self, size: u32, operand: impl Into<Src>) {
        match operand.into() {
            Src::Reg(reg) => self.sized(size, 0x84, reg.0, reg),
            operand => self.alu(Alu::Cmp, size, operand, 0),
        }
    }

    pub fn test_low_bits(&mut self, reg: Reg, mask: u8) {
        self.encode(1, &[0xf6], 0, reg);
        self.code.push(mask);
    }

    pub fn multiply(&mut self, size: u32, to: Reg, by: impl Into<Src>) {
        match by.into() {
            Src::Imm(imm) => self.scale(size, to, to, imm),
            by => self.encode(size, &[0x0f, 0xaf], to.0, by),
        }
    }

    pub fn scale(&mut self, size: u32, to: Reg, from: impl Into<Src>, factor: i32) {
        self.encode(size, &[0x69], to.0, from);
        self.immediate(4, factor);
    }

    /// Without a count, shifts by `cl`.
    pub fn shift(&mut self, op: Shift, size: u32, reg: Reg, count: Option<u8>) {
        self.sized(
            size,
            if count.is_some() { 0xc0 } else { 0xd2 },
            op as u8,
            reg,
        );
        self.code.extend(count);
    }

    pub fn unary(&mut self, op: Unary, size: u32, operand: impl Into<Src>) {
        self.sized(size, 0xf6, op as u8, operand);
    }

    pub fn swap_bytes(&mut self, size: u32, reg: Reg) {
        self.code.extend([
            0x40 | u8::from(size == 8) << 3 | reg.0 >> 3,
            0x0f,
            0xc8 | reg.0 & 7,
        ]);
    }

    /// Fills `rdx` with the sign of `rax`.
    pub fn spread_sign(&mut self, size: u32) {
        self.code.extend(if size == 8 {
            &[0x48, 0x99][..]
        } else {
            &[0x99]
        });
    }

    /// Sets the low byte.
    pub fn set(&mut self, cc: Cc, to: Reg) {
        self.encode(1, &[0x0f, 0x90 | cc.0], 0, to);
    }

    pub fn move_if(&mut self, cc: Cc, to: Reg, from: Reg) {
        self.encode(8, &[0x0f, 0x40 | cc.0], to.0, from);
    }

    /// An instruction of the form `prefix 0f opcode`.
    pub fn prefixed(
        &mut self,
        prefix: Option<u8>,
        size: u32,
        opcode: u8,
        reg: Reg,
        operand: impl Into<Src>,
    ) {
        self.code.extend(prefix);
        self.encode(size, &[0x0f, opcode], reg.0, operand);
    }

    /// Registers here are vector registers.
    pub fn sse(&mut self, op: Sse, size: u32, reg: Reg, operand: impl Into<Src>) {
        const MOVAPS: u8 = 0x28;
        match (op, operand.into()) {
            (Sse::Load, Src::Reg(from)) if from == reg => {}
            (Sse::Load, Src::Reg(from)) => self.prefixed(None, 4, MOVAPS, reg, from),
            (_, operand) => self.prefixed(float_prefix(size), 4, op as u8, reg, operand),
        }
    }

    pub fn clear_vector(&mut self, reg: Reg) {
        self.prefixed(None, 4, 0x57, reg, reg);
    }

    pub fn move_to_vector(&mut self, to: Reg, from: Reg) {
        self.prefixed(Some(0x66), 8, 0x6e, to, from);
    }

    pub fn move_from_vector(&mut self, to: Reg, from: Reg) {
        self.prefixed(Some(0x66), 8, 0x7e, from, to);
    }

    pub fn jump(&mut self, label: Label) {
        self.relative(&[0xe9], label);
    }

    pub fn jump_if(&mut self, cc: Cc, label: Label) {
        self.relative(&[0x0f, 0x80 | cc.0], label);
    }

    pub fn jump_to(&mut self, address: u64) {
        self.relative_to_address(0xe9, address);
    }

    pub fn jump_through(&mut self, operand: impl Into<Src>) {
        self.encode(4, &[0xff], 4, operand);
    }

    pub fn call_to(&mut self, address: u64) {
        self.relative_to_address(0xe8, address);
    }

    /// Calls any address, by way of `rax`.
    pub fn call_far(&mut self, address: u64) {
        self.constant(RAX, address);
        self.encode(4, &[0xff], 2, RAX);
    }

    pub fn push(&mut self, reg: Reg) {
        self.code.extend([0x40 | reg.0 >> 3, 0x50 | reg.0 & 7]);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.code.extend([0x40 | reg.0 >> 3, 0x58 | reg.0 & 7]);
    }

    pub fn ret(&mut self) {
        self.code.push(0xc3);
    }
}

/// What makes an SSE instruction work on one `f32`, one `f64`, or sixteen bytes.
pub fn float_prefix(size: u32) -> Option<u8> {
    match size {
        4 => Some(0xf3),
        8 => Some(0xf2),
        _ => None,
    }
}
