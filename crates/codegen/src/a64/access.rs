//! The table of loads and stores, and their addressing modes.

use quad_ir::Type;

use super::inst::Mode;
use super::register::Size::{self, Byte, Double, Half, Quad, Word};
use crate::machine::register::Class::{self, General, Vector};
use crate::machine::register::Reg;

pub struct Row {
    pub mnemonic: &'static str,
    pub class: Class,
    /// The size of the register, and of the memory.
    pub register: Size,
    pub size: Size,
    bits: u32,
    /// The mnemonic and the bits for two registers at once.
    pub pair: Option<(&'static str, u32)>,
}

macro_rules! accesses {
    ($($name:ident $mnemonic:literal $class:ident $register:ident $size:ident $bits:literal $pair:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Access { $($name,)* }

        impl Access {
            pub const ALL: &[Access] = &[$(Access::$name,)*];
        }

        static ROWS: &[Row] = &[$(Row {
            mnemonic: $mnemonic, class: $class, register: $register, size: $size, bits: $bits, pair: $pair,
        },)*];
    };
}

// The loads come first.
accesses! {
    LoadByte "ldrb" General Word Byte 0x3840_0000 None;
    LoadHalf "ldrh" General Word Half 0x7840_0000 None;
    LoadW "ldr" General Word Word 0xb840_0000 Some(("ldp", 0x2840_0000));
    LoadX "ldr" General Double Double 0xf840_0000 Some(("ldp", 0xa840_0000));
    LoadSignedByte "ldrsb" General Word Byte 0x38c0_0000 None;
    LoadSignedHalf "ldrsh" General Word Half 0x78c0_0000 None;
    LoadSignedByteToX "ldrsb" General Double Byte 0x3880_0000 None;
    LoadSignedHalfToX "ldrsh" General Double Half 0x7880_0000 None;
    LoadSignedWord "ldrsw" General Double Word 0xb880_0000 Some(("ldpsw", 0x6840_0000));
    LoadH "ldr" Vector Half Half 0x7c40_0000 None;
    LoadS "ldr" Vector Word Word 0xbc40_0000 Some(("ldp", 0x2c40_0000));
    LoadD "ldr" Vector Double Double 0xfc40_0000 Some(("ldp", 0x6c40_0000));
    LoadQ "ldr" Vector Quad Quad 0x3cc0_0000 Some(("ldp", 0xac40_0000));
    StoreByte "strb" General Word Byte 0x3800_0000 None;
    StoreHalf "strh" General Word Half 0x7800_0000 None;
    StoreW "str" General Word Word 0xb800_0000 Some(("stp", 0x2800_0000));
    StoreX "str" General Double Double 0xf800_0000 Some(("stp", 0xa800_0000));
    StoreH "str" Vector Half Half 0x7c00_0000 None;
    StoreS "str" Vector Word Word 0xbc00_0000 Some(("stp", 0x2c00_0000));
    StoreD "str" Vector Double Double 0xfc00_0000 Some(("stp", 0x6c00_0000));
    StoreQ "str" Vector Quad Quad 0x3c80_0000 Some(("stp", 0xac00_0000));
}

impl Access {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    #[inline]
    pub fn is_load(self) -> bool {
        (self as u8) < Access::StoreByte as u8
    }

    /// An integer comes with the rest of its register clear.
    #[inline]
    pub fn load(ty: Type) -> Access {
        Access::load_and_store(ty).0
    }

    #[inline]
    pub fn store(ty: Type) -> Access {
        Access::load_and_store(ty).1
    }

    #[inline]
    fn load_and_store(ty: Type) -> (Access, Access) {
        use Access::*;
        match ty {
            Type::I8 => (LoadByte, StoreByte),
            Type::I16 => (LoadHalf, StoreHalf),
            Type::I32 => (LoadW, StoreW),
            Type::I64 | Type::Ptr | Type::I128 => (LoadX, StoreX),
            Type::F16 => (LoadH, StoreH),
            Type::F32 => (LoadS, StoreS),
            Type::F64 | Type::V64 => (LoadD, StoreD),
            _ => (LoadQ, StoreQ),
        }
    }

    pub fn load_signed(from: Size, to: Size) -> Access {
        match (from, to) {
            (Byte, Double) => Access::LoadSignedByteToX,
            (Half, Double) => Access::LoadSignedHalfToX,
            (Byte, _) => Access::LoadSignedByte,
            (Half, _) => Access::LoadSignedHalf,
            _ => Access::LoadSignedWord,
        }
    }

    /// The instruction's bits, but for its data and its base. Gives `None` if it has no such address.
    #[inline]
    pub fn bits(self, mode: Mode, displacement: i32) -> Option<u32> {
        let Row { size, bits, .. } = *self.row();
        let scaled = displacement >> size as u32;
        let is_short = (-256..256).contains(&displacement);
        let short = (displacement as u32 & 0x1ff) << 12;
        let address = match mode {
            Mode::Offset
                if scaled << size as u32 == displacement && (0..4096).contains(&scaled) =>
            {
                0x0100_0000 | (scaled as u32) << 10
            }
            Mode::Offset if is_short => short,
            Mode::After if is_short => 0x400 | short,
            Mode::Before if is_short => 0xc00 | short,
            Mode::Index {
                reg,
                extend,
                is_scaled,
            } => 0x0020_0800 | number(reg) << 16 | extend.by(0) | u32::from(is_scaled) << 12,
            _ => return None,
        };
        Some(bits | address)
    }

    /// The same for a pair of registers.
    pub fn pair_bits(self, mode: Mode, displacement: i32) -> Option<u32> {
        let Row { size, pair, .. } = *self.row();
        let (_, bits) = pair?;
        let scaled = displacement >> size as u32;
        if scaled << size as u32 != displacement || !(-64..64).contains(&scaled) {
            return None;
        }
        let mode = match mode {
            Mode::After => 0x0080_0000,
            Mode::Offset => 0x0100_0000,
            Mode::Before => 0x0180_0000,
            Mode::Index { .. } => return None,
        };
        Some(bits | mode | (scaled as u32 & 0x7f) << 15)
    }
}

/// What an instruction holds for a physical register.
#[inline]
pub fn number(reg: Reg) -> u32 {
    reg.position().into()
}
