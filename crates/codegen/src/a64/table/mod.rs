//! The table of instructions, but for the loads and stores with addressing modes, and the jumps.
//!
//! A row has a mnemonic, the bits that every such instruction has, and its operands. Each operand is
//! a [`Field`], which says where its own bits go. So encoding is an "or" of bits, printing reads them
//! back, and the inline assembler tries the rows of a mnemonic in order. An alias, such as `cmp` for
//! a `subs` whose result is dropped, is a row of its own.

pub mod field;

use self::field::Field::{self, *};
use self::field::Lanes::{self, Bytes, Fixed, Float};
use self::field::Place::{A, Both, D, M, N};
use super::register::Size::{Byte, Double, Half, Word};

pub struct Row {
    pub mnemonic: &'static str,
    pub bits: u32,
    pub operands: &'static [Field],
}

macro_rules! instructions {
    ($($name:ident $mnemonic:literal $bits:literal $operands:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Op { $($name,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name,)*];
        }

        static ROWS: &[Row] = &[$(Row { mnemonic: $mnemonic, bits: $bits, operands: &$operands },)*];
    };
}

impl Op {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

const TWO: [Field; 2] = [R(D), R(N)];
const THREE: [Field; 3] = [R(D), R(N), R(M)];
const SUM: [Field; 4] = [R(D), R(N), R(M), Shift];
const LOGIC: [Field; 4] = [R(D), R(N), R(M), ShiftOrRotation];
const CHOICE: [Field; 4] = [R(D), R(N), R(M), Condition];
const LONG_SUM: [Field; 4] = [X(D), W(N), W(M), X(A)];
const FLAGS: Field = Number { at: 0, width: 4 };
const SMALL: Field = Number { at: 16, width: 5 };
const TWO_FLOATS: [Field; 2] = [F(D), F(N)];
const THREE_FLOATS: [Field; 3] = [F(D), F(N), F(M)];
const FOUR_FLOATS: [Field; 4] = [F(D), F(N), F(M), F(A)];

// Sets of lane sizes, with a bit for each.
const ANY: Lanes = Lanes::Sized(0b1111);
const SHORT: Lanes = Lanes::Sized(0b0111);
const SHIFTED: Lanes = Lanes::Shifted(0b1111);
const WIDENED: Lanes = Lanes::Shifted(0b0111);
const INDEXED: Lanes = Lanes::Indexed(0b1111);
const IN_W: Lanes = Lanes::Indexed(0b0111);
const IN_X: Lanes = Lanes::Indexed(0b1000);

const fn two(lanes: Lanes) -> [Field; 2] {
    [V(D, lanes), V(N, lanes)]
}

const fn three(lanes: Lanes) -> [Field; 3] {
    [V(D, lanes), V(N, lanes), V(M, lanes)]
}

instructions! {
    // Moves
    Mov "mov" 0x2a00_03e0 [R(D), R(M)];
    MovSp "mov" 0x1100_0000 [Sp(D), Sp(N)];
    MovHalf "mov" 0x5280_0000 [R(D), Moved { is_inverted: false }];
    MovInverted "mov" 0x1280_0000 [R(D), Moved { is_inverted: true }];
    MovMask "mov" 0x3200_03e0 [Sp(D), Logical];
    Movz "movz" 0x5280_0000 [R(D), Part];
    Movn "movn" 0x1280_0000 [R(D), Part];
    Movk "movk" 0x7280_0000 [R(D), Part];

    // Addition and subtraction
    AddImmediate "add" 0x1100_0000 [Sp(D), Sp(N), Arithmetic];
    AddsImmediate "adds" 0x3100_0000 [R(D), Sp(N), Arithmetic];
    SubImmediate "sub" 0x5100_0000 [Sp(D), Sp(N), Arithmetic];
    SubsImmediate "subs" 0x7100_0000 [R(D), Sp(N), Arithmetic];
    CmpImmediate "cmp" 0x7100_001f [Sp(N), Arithmetic];
    CmnImmediate "cmn" 0x3100_001f [Sp(N), Arithmetic];
    Add "add" 0x0b00_0000 SUM;
    Adds "adds" 0x2b00_0000 SUM;
    Sub "sub" 0x4b00_0000 SUM;
    Subs "subs" 0x6b00_0000 SUM;
    Cmp "cmp" 0x6b00_001f [R(N), R(M), Shift];
    Cmn "cmn" 0x2b00_001f [R(N), R(M), Shift];
    Neg "neg" 0x4b00_03e0 [R(D), R(M), Shift];
    Negs "negs" 0x6b00_03e0 [R(D), R(M), Shift];
    AddExtended "add" 0x0b20_0000 [Sp(D), Sp(N), Extended];
    SubExtended "sub" 0x4b20_0000 [Sp(D), Sp(N), Extended];
    CmpExtended "cmp" 0x6b20_001f [Sp(N), Extended];
    Adc "adc" 0x1a00_0000 THREE;
    Adcs "adcs" 0x3a00_0000 THREE;
    Sbc "sbc" 0x5a00_0000 THREE;
    Sbcs "sbcs" 0x7a00_0000 THREE;

    // Logic
    AndImmediate "and" 0x1200_0000 [Sp(D), R(N), Logical];
    OrrImmediate "orr" 0x3200_0000 [Sp(D), R(N), Logical];
    EorImmediate "eor" 0x5200_0000 [Sp(D), R(N), Logical];
    AndsImmediate "ands" 0x7200_0000 [R(D), R(N), Logical];
    TstImmediate "tst" 0x7200_001f [R(N), Logical];
    And "and" 0x0a00_0000 LOGIC;
    Bic "bic" 0x0a20_0000 LOGIC;
    Orr "orr" 0x2a00_0000 LOGIC;
    Orn "orn" 0x2a20_0000 LOGIC;
    Eor "eor" 0x4a00_0000 LOGIC;
    Eon "eon" 0x4a20_0000 LOGIC;
    Ands "ands" 0x6a00_0000 LOGIC;
    Tst "tst" 0x6a00_001f [R(N), R(M), ShiftOrRotation];
    Mvn "mvn" 0x2a20_03e0 [R(D), R(M), ShiftOrRotation];

    // Shifts and bit-fields
    LslImmediate "lsl" 0x5300_0000 [R(D), R(N), LeftCount];
    LsrImmediate "lsr" 0x5300_0000 [R(D), R(N), RightCount];
    AsrImmediate "asr" 0x1300_0000 [R(D), R(N), RightCount];
    RorImmediate "ror" 0x1380_0000 [R(D), R(Both), RotationCount];
    Extr "extr" 0x1380_0000 [R(D), R(N), R(M), RotationCount];
    Lsl "lsl" 0x1ac0_2000 THREE;
    Lsr "lsr" 0x1ac0_2400 THREE;
    Asr "asr" 0x1ac0_2800 THREE;
    Ror "ror" 0x1ac0_2c00 THREE;
    Ubfx "ubfx" 0x5300_0000 [R(D), R(N), Extraction];
    Sbfx "sbfx" 0x1300_0000 [R(D), R(N), Extraction];
    Bfxil "bfxil" 0x3300_0000 [R(D), R(N), Extraction];
    Ubfiz "ubfiz" 0x5300_0000 [R(D), R(N), Insertion];
    Sbfiz "sbfiz" 0x1300_0000 [R(D), R(N), Insertion];
    Bfi "bfi" 0x3300_0000 [R(D), R(N), Insertion];
    Uxtb "uxtb" 0x5300_1c00 [W(D), W(N)];
    Uxth "uxth" 0x5300_3c00 [W(D), W(N)];
    Sxtb "sxtb" 0x1300_1c00 [W(D), W(N)];
    Sxth "sxth" 0x1300_3c00 [W(D), W(N)];
    SxtbDouble "sxtb" 0x9340_1c00 [X(D), W(N)];
    SxthDouble "sxth" 0x9340_3c00 [X(D), W(N)];
    Sxtw "sxtw" 0x9340_7c00 [X(D), W(N)];
    Rbit "rbit" 0x5ac0_0000 TWO;
    Rev16 "rev16" 0x5ac0_0400 TWO;
    Rev "rev" 0x5ac0_0800 [W(D), W(N)];
    RevDouble "rev" 0xdac0_0c00 [X(D), X(N)];
    Clz "clz" 0x5ac0_1000 TWO;
    Cls "cls" 0x5ac0_1400 TWO;

    // Multiplication and division
    Mul "mul" 0x1b00_7c00 THREE;
    Mneg "mneg" 0x1b00_fc00 THREE;
    Madd "madd" 0x1b00_0000 [R(D), R(N), R(M), R(A)];
    Msub "msub" 0x1b00_8000 [R(D), R(N), R(M), R(A)];
    Smull "smull" 0x9b20_7c00 [X(D), W(N), W(M)];
    Umull "umull" 0x9ba0_7c00 [X(D), W(N), W(M)];
    Smaddl "smaddl" 0x9b20_0000 LONG_SUM;
    Umaddl "umaddl" 0x9ba0_0000 LONG_SUM;
    Smsubl "smsubl" 0x9b20_8000 LONG_SUM;
    Umsubl "umsubl" 0x9ba0_8000 LONG_SUM;
    Smulh "smulh" 0x9b40_7c00 [X(D), X(N), X(M)];
    Umulh "umulh" 0x9bc0_7c00 [X(D), X(N), X(M)];
    Udiv "udiv" 0x1ac0_0800 THREE;
    Sdiv "sdiv" 0x1ac0_0c00 THREE;

    // Conditions
    Csel "csel" 0x1a80_0000 CHOICE;
    Csinc "csinc" 0x1a80_0400 CHOICE;
    Csinv "csinv" 0x5a80_0000 CHOICE;
    Csneg "csneg" 0x5a80_0400 CHOICE;
    Cset "cset" 0x1a9f_07e0 [R(D), Inverse];
    Csetm "csetm" 0x5a9f_03e0 [R(D), Inverse];
    Cinc "cinc" 0x1a80_0400 [R(D), R(Both), Inverse];
    Cneg "cneg" 0x5a80_0400 [R(D), R(Both), Inverse];
    Ccmp "ccmp" 0x7a40_0000 [R(N), R(M), FLAGS, Condition];
    CcmpImmediate "ccmp" 0x7a40_0800 [R(N), SMALL, FLAGS, Condition];
    CcmnImmediate "ccmn" 0x3a40_0800 [R(N), SMALL, FLAGS, Condition];

    // Floats
    Fmov "fmov" 0x1e20_4000 TWO_FLOATS;
    FmovImmediate "fmov" 0x1e20_1000 [F(D), FloatImmediate];
    FmovToW "fmov" 0x1e26_0000 [W(D), Scalar(N, Word)];
    FmovFromW "fmov" 0x1e27_0000 [Scalar(D, Word), W(N)];
    FmovToX "fmov" 0x9e66_0000 [X(D), Scalar(N, Double)];
    FmovFromX "fmov" 0x9e67_0000 [Scalar(D, Double), X(N)];
    Fabs "fabs" 0x1e20_c000 TWO_FLOATS;
    Fneg "fneg" 0x1e21_4000 TWO_FLOATS;
    Fsqrt "fsqrt" 0x1e21_c000 TWO_FLOATS;
    Frintn "frintn" 0x1e24_4000 TWO_FLOATS;
    Frintp "frintp" 0x1e24_c000 TWO_FLOATS;
    Frintm "frintm" 0x1e25_4000 TWO_FLOATS;
    Frintz "frintz" 0x1e25_c000 TWO_FLOATS;
    Frinta "frinta" 0x1e26_4000 TWO_FLOATS;
    Frintx "frintx" 0x1e27_4000 TWO_FLOATS;
    Frinti "frinti" 0x1e27_c000 TWO_FLOATS;
    Fmul "fmul" 0x1e20_0800 THREE_FLOATS;
    Fdiv "fdiv" 0x1e20_1800 THREE_FLOATS;
    Fadd "fadd" 0x1e20_2800 THREE_FLOATS;
    Fsub "fsub" 0x1e20_3800 THREE_FLOATS;
    Fmaxnm "fmaxnm" 0x1e20_6800 THREE_FLOATS;
    Fminnm "fminnm" 0x1e20_7800 THREE_FLOATS;
    Fmadd "fmadd" 0x1f00_0000 FOUR_FLOATS;
    Fmsub "fmsub" 0x1f00_8000 FOUR_FLOATS;
    Fnmsub "fnmsub" 0x1f20_8000 FOUR_FLOATS;
    Fcmp "fcmp" 0x1e20_2000 [F(N), F(M)];
    FcmpZero "fcmp" 0x1e20_2008 [F(N), Text("#0.0")];
    Fcmpe "fcmpe" 0x1e20_2010 [F(N), F(M)];
    FcmpeZero "fcmpe" 0x1e20_2018 [F(N), Text("#0.0")];
    Fcsel "fcsel" 0x1e20_0c00 [F(D), F(N), F(M), Condition];
    FcvtHalfToSingle "fcvt" 0x1ee2_4000 [Scalar(D, Word), Scalar(N, Half)];
    FcvtHalfToDouble "fcvt" 0x1ee2_c000 [Scalar(D, Double), Scalar(N, Half)];
    FcvtSingleToHalf "fcvt" 0x1e23_c000 [Scalar(D, Half), Scalar(N, Word)];
    FcvtSingleToDouble "fcvt" 0x1e22_c000 [Scalar(D, Double), Scalar(N, Word)];
    FcvtDoubleToHalf "fcvt" 0x1e63_c000 [Scalar(D, Half), Scalar(N, Double)];
    FcvtDoubleToSingle "fcvt" 0x1e62_4000 [Scalar(D, Word), Scalar(N, Double)];
    Scvtf "scvtf" 0x1e22_0000 [F(D), R(N)];
    Ucvtf "ucvtf" 0x1e23_0000 [F(D), R(N)];
    Fcvtzs "fcvtzs" 0x1e38_0000 [R(D), F(N)];
    Fcvtzu "fcvtzu" 0x1e39_0000 [R(D), F(N)];

    // Atomic accesses
    Ldar "ldar" 0x88df_fc00 [Data(D), Pointer];
    Ldarb "ldarb" 0x08df_fc00 [W(D), Pointer];
    Ldarh "ldarh" 0x48df_fc00 [W(D), Pointer];
    Stlr "stlr" 0x889f_fc00 [Data(D), Pointer];
    Stlrb "stlrb" 0x089f_fc00 [W(D), Pointer];
    Stlrh "stlrh" 0x489f_fc00 [W(D), Pointer];
    Ldxr "ldxr" 0x885f_7c00 [Data(D), Pointer];
    Ldaxr "ldaxr" 0x885f_fc00 [Data(D), Pointer];
    Ldaxrb "ldaxrb" 0x085f_fc00 [W(D), Pointer];
    Ldaxrh "ldaxrh" 0x485f_fc00 [W(D), Pointer];
    Ldaxp "ldaxp" 0x887f_8000 [Data(D), Data(A), Pointer];
    Stxr "stxr" 0x8800_7c00 [W(M), Data(D), Pointer];
    Stlxr "stlxr" 0x8800_fc00 [W(M), Data(D), Pointer];
    Stlxrb "stlxrb" 0x0800_fc00 [W(M), W(D), Pointer];
    Stlxrh "stlxrh" 0x4800_fc00 [W(M), W(D), Pointer];
    Stlxp "stlxp" 0x8820_8000 [W(M), Data(D), Data(A), Pointer];
    Dmb "dmb" 0xd503_30bf [Barrier];
    Dsb "dsb" 0xd503_309f [Barrier];
    Isb "isb" 0xd503_3fdf [];
    Prfm "prfm" 0xf980_0000 [Prefetch, Pointer];

    // Control, and the system
    Ret "ret" 0xd65f_03c0 [];
    Br "br" 0xd61f_0000 [X(N)];
    Blr "blr" 0xd63f_0000 [X(N)];
    Nop "nop" 0xd503_201f [];
    Yield "yield" 0xd503_203f [];
    Hint "hint" 0xd503_201f [Number { at: 5, width: 7 }];
    BtiCall "bti" 0xd503_245f [Text("c")];
    BtiJump "bti" 0xd503_249f [Text("j")];
    Paciasp "paciasp" 0xd503_233f [];
    Autiasp "autiasp" 0xd503_23bf [];
    Xpaclri "xpaclri" 0xd503_20ff [];
    Svc "svc" 0xd400_0001 [Number { at: 5, width: 16 }];
    Brk "brk" 0xd420_0000 [Number { at: 5, width: 16 }];
    Mrs "mrs" 0xd530_0000 [X(D), SystemRegister];
    Msr "msr" 0xd510_0000 [SystemRegister, X(D)];

    // Vectors of integers
    VMov "mov" 0x0ea0_1c00 [V(D, Bytes), V(Both, Bytes)];
    VMoviBytes "movi" 0x0f00_e400 [V(D, Bytes), VectorByte];
    VMoviHalves "movi" 0x0f00_8400 [V(D, Fixed(Half)), VectorByte];
    VMoviWords "movi" 0x0f00_0400 [V(D, Fixed(Word)), VectorByte];
    VAnd "and" 0x0e20_1c00 three(Bytes);
    VBic "bic" 0x0e60_1c00 three(Bytes);
    VOrr "orr" 0x0ea0_1c00 three(Bytes);
    VEor "eor" 0x2e20_1c00 three(Bytes);
    VBsl "bsl" 0x2e60_1c00 three(Bytes);
    VMvn "mvn" 0x2e20_5800 two(Bytes);
    VCnt "cnt" 0x0e20_5800 two(Bytes);
    VAdd "add" 0x0e20_8400 three(ANY);
    VSub "sub" 0x2e20_8400 three(ANY);
    VMul "mul" 0x0e20_9c00 three(SHORT);
    VMla "mla" 0x0e20_9400 three(SHORT);
    VNeg "neg" 0x2e20_b800 two(ANY);
    VAbs "abs" 0x0e20_b800 two(ANY);
    VSmax "smax" 0x0e20_6400 three(SHORT);
    VSmin "smin" 0x0e20_6c00 three(SHORT);
    VUmax "umax" 0x2e20_6400 three(SHORT);
    VUmin "umin" 0x2e20_6c00 three(SHORT);
    VCmeq "cmeq" 0x2e20_8c00 three(ANY);
    VCmgt "cmgt" 0x0e20_3400 three(ANY);
    VCmge "cmge" 0x0e20_3c00 three(ANY);
    VCmhi "cmhi" 0x2e20_3400 three(ANY);
    VCmhs "cmhs" 0x2e20_3c00 three(ANY);
    VSshl "sshl" 0x0e20_4400 three(ANY);
    VUshl "ushl" 0x2e20_4400 three(ANY);
    VShl "shl" 0x0f00_5400 [V(D, SHIFTED), V(N, SHIFTED), LaneLeftCount];
    VSshr "sshr" 0x0f00_0400 [V(D, SHIFTED), V(N, SHIFTED), LaneRightCount];
    VUshr "ushr" 0x2f00_0400 [V(D, SHIFTED), V(N, SHIFTED), LaneRightCount];
    VSshll "sshll" 0x0f00_a400 [Wide(D, WIDENED), Low(N, WIDENED), LaneLeftCount];
    VSshll2 "sshll2" 0x4f00_a400 [Wide(D, WIDENED), Full(N, WIDENED), LaneLeftCount];
    VUshll "ushll" 0x2f00_a400 [Wide(D, WIDENED), Low(N, WIDENED), LaneLeftCount];
    VUshll2 "ushll2" 0x6f00_a400 [Wide(D, WIDENED), Full(N, WIDENED), LaneLeftCount];
    VSmull "smull" 0x0e20_c000 [Wide(D, SHORT), Low(N, SHORT), Low(M, SHORT)];
    VSmull2 "smull2" 0x4e20_c000 [Wide(D, SHORT), Full(N, SHORT), Full(M, SHORT)];
    VUmull "umull" 0x2e20_c000 [Wide(D, SHORT), Low(N, SHORT), Low(M, SHORT)];
    VUmull2 "umull2" 0x6e20_c000 [Wide(D, SHORT), Full(N, SHORT), Full(M, SHORT)];
    VSaddl "saddl" 0x0e20_0000 [Wide(D, SHORT), Low(N, SHORT), Low(M, SHORT)];
    VSaddl2 "saddl2" 0x4e20_0000 [Wide(D, SHORT), Full(N, SHORT), Full(M, SHORT)];
    VUaddl "uaddl" 0x2e20_0000 [Wide(D, SHORT), Low(N, SHORT), Low(M, SHORT)];
    VUaddl2 "uaddl2" 0x6e20_0000 [Wide(D, SHORT), Full(N, SHORT), Full(M, SHORT)];
    VSsubl "ssubl" 0x0e20_2000 [Wide(D, SHORT), Low(N, SHORT), Low(M, SHORT)];
    VSsubl2 "ssubl2" 0x4e20_2000 [Wide(D, SHORT), Full(N, SHORT), Full(M, SHORT)];
    VUsubl "usubl" 0x2e20_2000 [Wide(D, SHORT), Low(N, SHORT), Low(M, SHORT)];
    VUsubl2 "usubl2" 0x6e20_2000 [Wide(D, SHORT), Full(N, SHORT), Full(M, SHORT)];
    VSaddw "saddw" 0x0e20_1000 [Wide(D, SHORT), Wide(N, SHORT), Low(M, SHORT)];
    VSaddw2 "saddw2" 0x4e20_1000 [Wide(D, SHORT), Wide(N, SHORT), Full(M, SHORT)];
    VUaddw "uaddw" 0x2e20_1000 [Wide(D, SHORT), Wide(N, SHORT), Low(M, SHORT)];
    VUaddw2 "uaddw2" 0x6e20_1000 [Wide(D, SHORT), Wide(N, SHORT), Full(M, SHORT)];
    VSqxtn "sqxtn" 0x0e21_4800 [Low(D, SHORT), Wide(N, SHORT)];
    VSqxtn2 "sqxtn2" 0x4e21_4800 [Full(D, SHORT), Wide(N, SHORT)];
    VSqxtun "sqxtun" 0x2e21_2800 [Low(D, SHORT), Wide(N, SHORT)];
    VSqxtun2 "sqxtun2" 0x6e21_2800 [Full(D, SHORT), Wide(N, SHORT)];
    VUabd "uabd" 0x2e20_7400 three(SHORT);
    VAddp "addp" 0x0e20_bc00 three(ANY);
    VUaddlp "uaddlp" 0x6e20_2800 [Wide(D, SHORT), Full(N, SHORT)];
    VAddvBytes "addv" 0x0e31_b800 [Scalar(D, Byte), V(N, Bytes)];

    // Vectors of floats
    VFadd "fadd" 0x0e20_d400 three(Float);
    VFsub "fsub" 0x0ea0_d400 three(Float);
    VFmul "fmul" 0x2e20_dc00 three(Float);
    VFdiv "fdiv" 0x2e20_fc00 three(Float);
    VFmla "fmla" 0x0e20_cc00 three(Float);
    VFmls "fmls" 0x0ea0_cc00 three(Float);
    VFcmeq "fcmeq" 0x0e20_e400 three(Float);
    VFcmge "fcmge" 0x2e20_e400 three(Float);
    VFcmgt "fcmgt" 0x2ea0_e400 three(Float);
    VFneg "fneg" 0x2ea0_f800 two(Float);
    VFabs "fabs" 0x0ea0_f800 two(Float);
    VFsqrt "fsqrt" 0x2ea1_f800 two(Float);
    VScvtf "scvtf" 0x0e21_d800 two(Float);
    VUcvtf "ucvtf" 0x2e21_d800 two(Float);
    VFcvtzs "fcvtzs" 0x0ea1_b800 two(Float);
    VFcvtzu "fcvtzu" 0x2ea1_b800 two(Float);
    VFcvtl "fcvtl" 0x0e61_7800 [Wide(D, Fixed(Word)), Low(N, Fixed(Word))];
    VFcvtl2 "fcvtl2" 0x4e61_7800 [Wide(D, Fixed(Word)), Full(N, Fixed(Word))];
    VFcvtn "fcvtn" 0x0e61_6800 [Low(D, Fixed(Word)), Wide(N, Fixed(Word))];
    VFcvtn2 "fcvtn2" 0x4e61_6800 [Full(D, Fixed(Word)), Wide(N, Fixed(Word))];

    // Moving lanes
    VDupW "dup" 0x0e00_0c00 [V(D, IN_W), W(N)];
    VDupX "dup" 0x0e00_0c00 [V(D, IN_X), X(N)];
    VDupLane "dup" 0x0e00_0400 [V(D, INDEXED), Element(N, INDEXED)];
    VInsW "ins" 0x4e00_1c00 [Element(D, IN_W), W(N)];
    VInsX "ins" 0x4e00_1c00 [Element(D, IN_X), X(N)];
    VInsLane "ins" 0x6e00_0400 [Element(D, INDEXED), SourceElement];
    VUmovW "umov" 0x0e00_3c00 [W(D), Element(N, IN_W)];
    VUmovX "umov" 0x4e00_3c00 [X(D), Element(N, IN_X)];
    VUzp1 "uzp1" 0x0e00_1800 three(ANY);
    VUzp2 "uzp2" 0x0e00_5800 three(ANY);
    VZip1 "zip1" 0x0e00_3800 three(ANY);
    VZip2 "zip2" 0x0e00_7800 three(ANY);
    VTrn1 "trn1" 0x0e00_2800 three(ANY);
    VTrn2 "trn2" 0x0e00_6800 three(ANY);
    VExt "ext" 0x6e00_0000 [Full(D, Bytes), Full(N, Bytes), Full(M, Bytes), Number { at: 11, width: 4 }];
    VTbl "tbl" 0x4e00_0000 [Full(D, Bytes), List, Full(M, Bytes)];
}
