//! What gcc's constraint letters and clobber names mean on x86-64.

use quad_ir::Type;
use quad_target::{Feature, Features};

use crate::machine::register::{Class, Reg, RegSet};
use crate::x64::opcode::Condition;
use crate::x64::register::{
    self, ALL_VECTORS, ALLOCATABLE, HIGH_BYTE_NAMES, MASK_NAMES, MASKS, RAX, RBP, RBX, RCX, RDI,
    RDX, RSI, RSP, UPPER_VECTORS, VECTOR_NAMES,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constraint {
    Registers(Class, RegSet),
    /// The stack pointer or the frame pointer, by name.
    Reserved(Reg),
    /// A register of the x87: at this depth, or at any.
    X87(Option<u8>),
    Flag(Condition),
}

/// The registers that a letter allows.
fn letter(letter: char) -> RegSet {
    let regs: &[Reg] = match letter {
        'r' | 'q' | 'l' | 'g' | 'p' => return ALLOCATABLE.in_class(Class::General),
        'x' | 'Y' => return ALLOCATABLE.in_class(Class::Vector),
        'v' => return ALL_VECTORS,
        'k' => return MASKS,
        'X' => return ALLOCATABLE - MASKS,
        'a' | 'A' => &[RAX],
        'b' => &[RBX],
        'c' => &[RCX],
        'd' => &[RDX],
        'S' => &[RSI],
        'D' => &[RDI],
        'Q' => &[RAX, RCX, RDX, RBX],
        'R' => &[RAX, RCX, RDX, RBX, RSI, RDI],
        _ => &[],
    };
    regs.iter().copied().collect()
}

/// A register's name without its prefix. A number stands for the register at that place in gcc's
/// own order.
fn plain_name(name: &str) -> String {
    let name = name.strip_prefix(['%', '#']).unwrap_or(name);
    match name.parse::<usize>() {
        Ok(number @ 0..=7) => ["ax", "dx", "cx", "bx", "si", "di", "bp", "sp"][number].into(),
        Ok(number @ 8..=15) => format!("st({})", number - 8),
        Ok(17) => "flags".into(),
        Ok(18) => "fpsr".into(),
        Ok(number @ 20..=27) => format!("xmm{}", number - 20),
        Ok(number @ 28..=35) => format!("mm{}", number - 28),
        Ok(number @ 36..=43) => format!("r{}", number - 28),
        Ok(number @ 44..=51) => format!("xmm{}", number - 36),
        _ => name.into(),
    }
}

/// A register under any of its names. The wider vector registers count as the ones that they
/// contain.
fn register(name: &str) -> Option<Reg> {
    if let Some(number) = name
        .strip_prefix("ymm")
        .or_else(|| name.strip_prefix("zmm"))
    {
        return register(&format!("xmm{number}"));
    }
    let families: [(&[&str], Class); 3] = [
        (&HIGH_BYTE_NAMES, Class::General),
        (&VECTOR_NAMES, Class::Vector),
        (&MASK_NAMES, Class::Mask),
    ];
    for (names, class) in families {
        if let Some(position) = names.iter().position(|&known| known == name) {
            return Some(Reg::physical(class, position as u8));
        }
    }
    Some(register::named(name)?.0)
}

fn x87_depth(name: &str) -> Option<u8> {
    match name.strip_prefix("st")? {
        "" => Some(0),
        depth => depth
            .trim_matches(['(', ')'])
            .parse()
            .ok()
            .filter(|&depth| depth < 8),
    }
}

pub fn parse(text: &str, ty: Type, features: Features) -> Result<Constraint, String> {
    let mut allowed = if let Some(name) = text.strip_prefix("@cc") {
        return Condition::named(name)
            .map(Constraint::Flag)
            .ok_or_else(|| format!("unknown condition '{text}'"));
    } else if let Some(name) = text
        .strip_prefix('{')
        .and_then(|text| text.strip_suffix('}'))
    {
        let name = &plain_name(name);
        match (register(name), x87_depth(name)) {
            (Some(reg @ (RSP | RBP)), _) => return Ok(Constraint::Reserved(reg)),
            (Some(reg), _) => RegSet::of(reg),
            (None, Some(depth)) => return Ok(Constraint::X87(Some(depth))),
            (None, None) => return Err(format!("unknown register '{name}'")),
        }
    } else if text == "Yk" {
        MASKS
    } else if text == "Yz" {
        RegSet::of(Reg::vector(0))
    } else {
        text.chars()
            .fold(RegSet::EMPTY, |allowed, next| allowed | letter(next))
    };
    let has_upper_vectors = features.has(Feature::Avx512vl) || ty == Type::V512;
    if !has_upper_vectors {
        allowed = allowed - UPPER_VECTORS;
    }
    let classes: &[Class] = match ty {
        Type::I128 | Type::F80 => &[],
        Type::Mask => &[Class::Mask],
        Type::F128 | Type::V128 | Type::V256 | Type::V512 => &[Class::Vector],
        _ if ty.is_float() || ty == Type::V64 => &[Class::Vector, Class::General],
        _ => &[Class::General, Class::Mask, Class::Vector],
    };
    for &class in classes {
        if !allowed.in_class(class).is_empty() {
            return Ok(Constraint::Registers(class, allowed.in_class(class)));
        }
    }
    if matches!(ty, Type::F32 | Type::F64 | Type::F80) {
        for (letter, depth) in [('t', Some(0)), ('u', Some(1)), ('f', None), ('X', None)] {
            if text.contains(letter) {
                return Ok(Constraint::X87(depth));
            }
        }
    }
    let size = ty.size();
    Err(format!(
        "the asm constraint '{text}' is not supported for an operand of {size} bytes"
    ))
}

#[derive(Default)]
pub struct Clobbers {
    pub registers: RegSet,
    /// How many of the x87's registers are named, counting from the top.
    pub x87_depth: u8,
}

pub fn clobbers(names: &[String]) -> Result<Clobbers, String> {
    // Nothing stays in these from one quadruple to the next.
    let is_transient = |name: &str| {
        matches!(
            name,
            "memory" | "cc" | "flags" | "dirflag" | "fpsr" | "fpcr"
        ) || name.trim_end_matches(|digit: char| digit.is_ascii_digit()) == "mm"
    };
    let mut clobbers = Clobbers::default();
    for name in names {
        let name = &plain_name(name);
        match (register(name), x87_depth(name)) {
            (Some(RSP), _) => {}
            (Some(reg), _) => clobbers.registers.insert(reg),
            (None, Some(depth)) => clobbers.x87_depth = clobbers.x87_depth.max(depth + 1),
            (None, None) if is_transient(name) => {}
            (None, None) => {
                return Err(format!(
                    "unknown register '{name}' among the clobbers of an asm statement"
                ));
            }
        }
    }
    Ok(clobbers)
}
