//! The families of instructions that differ only in mnemonic and opcode. Adding a member is one
//! row.

use super::register::Size;

/// Declares an enum whose variants each have a mnemonic and the facts that encode it.
macro_rules! opcodes {
    ($(#[$attribute:meta])* pub enum $name:ident: $encoding:ty {
        $($(#[$doc:meta])* $variant:ident = $mnemonic:literal $value:expr,)*
    }) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            #[allow(dead_code, reason = "only tests list some families")]
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn mnemonic(self) -> &'static str {
                match self { $(Self::$variant => $mnemonic,)* }
            }

            #[inline]
            pub fn encoding(self) -> $encoding {
                match self { $(Self::$variant => $value,)* }
            }
        }
    };
}

opcodes! {
    /// Encoded as three bits of the opcode, or of the ModRM byte beside an immediate.
    pub enum AluOp: u8 {
        Add = "add" 0,
        Or = "or" 1,
        AddWithCarry = "adc" 2,
        SubWithBorrow = "sbb" 3,
        And = "and" 4,
        Sub = "sub" 5,
        Xor = "xor" 6,
    }
}

opcodes! {
    /// Instructions that only set the flags, with the opcode of the form whose second operand is a
    /// register.
    pub enum CompareOp: u32 {
        Cmp = "cmp" 0x39,
        Test = "test" 0x85,
        BitTest = "bt" 0x0fa3,
    }
}

opcodes! {
    pub enum ShiftOp: u8 {
        RotateLeft = "rol" 0,
        RotateRight = "ror" 1,
        Left = "shl" 4,
        Right = "shr" 5,
        SignedRight = "sar" 7,
    }
}

opcodes! {
    pub enum NegateOp: u8 {
        Not = "not" 2,
        Neg = "neg" 3,
    }
}

opcodes! {
    /// With a prefix and an opcode.
    pub enum ScanOp: (u8, u32) {
        Highest = "bsr" (0, 0x0fbd),
        /// An older processor reads this as `bsf`, which differs only for zero.
        Lowest = "tzcnt" (0xf3, 0x0fbc),
    }
}

opcodes! {
    /// With a prefix and an opcode.
    pub enum AtomicOp: (u8, u32) {
        Exchange = "xchg" (0, 0x87),
        Add = "lock xadd" (0xf0, 0x0fc1),
    }
}

opcodes! {
    /// Instructions without operands.
    pub enum Bare: &'static [u8] {
        Return = "ret" &[0xc3],
        Leave = "leave" &[0xc9],
        Trap = "ud2" &[0x0f, 0x0b],
        Breakpoint = "int3" &[0xcc],
        Nothing = "nop" &[0x90],
        MemoryFence = "mfence" &[0x0f, 0xae, 0xf0],
        ClearUpperHalves = "vzeroupper" &[0xc5, 0xf8, 0x77],
        BranchTarget = "endbr64" &[0xf3, 0x0f, 0x1e, 0xfa],
        X87Add = "faddp" &[0xde, 0xc1],
        X87Multiply = "fmulp" &[0xde, 0xc9],
        /// The top from the one below it. AT&T syntax has these two mnemonics the wrong way round.
        X87Subtract = "fsubrp" &[0xde, 0xe9],
        X87Divide = "fdivrp" &[0xde, 0xf9],
        X87Negate = "fchs" &[0xd9, 0xe0],
        X87Abs = "fabs" &[0xd9, 0xe1],
        X87Sqrt = "fsqrt" &[0xd9, 0xfa],
        X87Compare = "fcomip %st(1), %st" &[0xdf, 0xf1],
        X87QuietCompare = "fucomip %st(1), %st" &[0xdf, 0xe9],
        X87Zero = "fldz" &[0xd9, 0xee],
        X87Drop = "fstp %st(0)" &[0xdd, 0xd8],
    }
}

opcodes! {
    /// Instructions whose one operand is memory, with an opcode and its extension in the ModRM
    /// byte.
    pub enum MemoryOp: (u32, u8) {
        X87LoadSingle = "flds" (0xd9, 0),
        X87LoadDouble = "fldl" (0xdd, 0),
        X87Load = "fldt" (0xdb, 5),
        X87LoadLong = "fildl" (0xdb, 0),
        X87LoadQuad = "fildll" (0xdf, 5),
        X87StoreSingle = "fstps" (0xd9, 3),
        X87StoreDouble = "fstpl" (0xdd, 3),
        X87Store = "fstpt" (0xdb, 7),
        X87StoreLong = "fistpl" (0xdb, 3),
        X87StoreQuad = "fistpll" (0xdf, 7),
        X87LoadControl = "fldcw" (0xd9, 5),
        X87StoreControl = "fnstcw" (0xd9, 7),
        PrefetchOnce = "prefetchnta" (0x0f18, 0),
        PrefetchLevel1 = "prefetcht0" (0x0f18, 1),
        PrefetchLevel2 = "prefetcht1" (0x0f18, 2),
        PrefetchLevel3 = "prefetcht2" (0x0f18, 3),
    }
}

/// An SSE instruction: a prefix, `0x0f`, and an opcode.
#[derive(Debug, Clone, Copy)]
pub struct SseEncoding {
    pub prefix: u8,
    pub opcode: u8,
    /// The size of the operand that is a general register, if any is.
    pub size: Size,
}

const fn sse(prefix: u8, opcode: u8) -> SseEncoding {
    SseEncoding {
        prefix,
        opcode,
        size: Size::Long,
    }
}

const fn wide(prefix: u8, opcode: u8) -> SseEncoding {
    SseEncoding {
        prefix,
        opcode,
        size: Size::Quad,
    }
}

opcodes! {
    pub enum SseOp: SseEncoding {
        // The form of a move that stores has the next opcode.
        Movss = "movss" sse(0xf3, 0x10),
        Movsd = "movsd" sse(0xf2, 0x10),
        Movups = "movups" sse(0, 0x10),
        Movaps = "movaps" sse(0, 0x28),
        MovdToVector = "movd" sse(0x66, 0x6e),
        MovqToVector = "movq" wide(0x66, 0x6e),
        MovdFromVector = "movd" sse(0x66, 0x7e),
        MovqFromVector = "movq" wide(0x66, 0x7e),
        Addss = "addss" sse(0xf3, 0x58),
        Addsd = "addsd" sse(0xf2, 0x58),
        Mulss = "mulss" sse(0xf3, 0x59),
        Mulsd = "mulsd" sse(0xf2, 0x59),
        Subss = "subss" sse(0xf3, 0x5c),
        Subsd = "subsd" sse(0xf2, 0x5c),
        Divss = "divss" sse(0xf3, 0x5e),
        Divsd = "divsd" sse(0xf2, 0x5e),
        Minss = "minss" sse(0xf3, 0x5d),
        Minsd = "minsd" sse(0xf2, 0x5d),
        Maxss = "maxss" sse(0xf3, 0x5f),
        Maxsd = "maxsd" sse(0xf2, 0x5f),
        Sqrtss = "sqrtss" sse(0xf3, 0x51),
        Sqrtsd = "sqrtsd" sse(0xf2, 0x51),
        Andps = "andps" sse(0, 0x54),
        Xorps = "xorps" sse(0, 0x57),
        Comiss = "comiss" sse(0, 0x2f),
        Comisd = "comisd" sse(0x66, 0x2f),
        Ucomiss = "ucomiss" sse(0, 0x2e),
        Ucomisd = "ucomisd" sse(0x66, 0x2e),
        Cvtss2sd = "cvtss2sd" sse(0xf3, 0x5a),
        Cvtsd2ss = "cvtsd2ss" sse(0xf2, 0x5a),
        Cvtsi2ssl = "cvtsi2ssl" sse(0xf3, 0x2a),
        Cvtsi2ssq = "cvtsi2ssq" wide(0xf3, 0x2a),
        Cvtsi2sdl = "cvtsi2sdl" sse(0xf2, 0x2a),
        Cvtsi2sdq = "cvtsi2sdq" wide(0xf2, 0x2a),
        Cvttss2sil = "cvttss2si" sse(0xf3, 0x2c),
        Cvttss2siq = "cvttss2si" wide(0xf3, 0x2c),
        Cvttsd2sil = "cvttsd2si" sse(0xf2, 0x2c),
        Cvttsd2siq = "cvttsd2si" wide(0xf2, 0x2c),
        Punpcklqdq = "punpcklqdq" sse(0x66, 0x6c),
        Punpckhqdq = "punpckhqdq" sse(0x66, 0x6d),
    }
}

opcodes! {
    /// A state of the flags. Each is beside its opposite.
    pub enum Condition: u8 {
        Overflow = "o" 0,
        NoOverflow = "no" 1,
        Below = "b" 2,
        AboveEqual = "ae" 3,
        Equal = "e" 4,
        NotEqual = "ne" 5,
        BelowEqual = "be" 6,
        Above = "a" 7,
        Sign = "s" 8,
        NoSign = "ns" 9,
        Parity = "p" 10,
        NoParity = "np" 11,
        Less = "l" 12,
        GreaterEqual = "ge" 13,
        LessEqual = "le" 14,
        Greater = "g" 15,
        /// `e` and `np`. No one instruction tests this or its opposite, so only a branch may hold
        /// them.
        FloatEqual = "e&np" 16,
        FloatNotEqual = "ne|p" 17,
    }
}

impl Condition {
    #[inline]
    pub fn negated(self) -> Condition {
        Condition::ALL[self as usize ^ 1]
    }

    pub fn is_compound(self) -> bool {
        matches!(self, Condition::FloatEqual | Condition::FloatNotEqual)
    }

    /// Reads the end of a mnemonic such as `jnz`.
    pub fn named(name: &str) -> Option<Condition> {
        let positive = |name: &str| match name {
            "z" => Some(Condition::Equal),
            "c" => Some(Condition::Below),
            "pe" => Some(Condition::Parity),
            "po" => Some(Condition::NoParity),
            _ => Condition::ALL[..16]
                .iter()
                .copied()
                .find(|condition| condition.mnemonic() == name),
        };
        positive(name).or_else(|| positive(name.strip_prefix('n')?).map(Condition::negated))
    }
}
