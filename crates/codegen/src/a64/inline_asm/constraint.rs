//! The registers that gcc's constraints and clobbers name.

use quad_ir::Type;

use crate::a64::register::{self, ALLOCATABLE, SP};
use crate::a64::table::field::Condition;
use crate::machine::register::{Class, Reg, RegSet};
use crate::machine::select::class_of;

#[derive(Clone, Copy)]
pub enum Constraint {
    /// Any of these, which are of one class.
    Registers(RegSet),
    /// A general register that the allocator never gives out.
    Unallocated(Reg),
    Flag(Condition),
}

impl Constraint {
    pub fn class(self) -> Class {
        match self {
            Constraint::Registers(allowed) => allowed.first().map_or(Class::General, Reg::class),
            _ => Class::General,
        }
    }
}

fn named(name: &str) -> Option<Reg> {
    match name {
        "sp" => Some(SP),
        _ => Some(register::named(name)?.0),
    }
}

fn of_letter(letter: char) -> Option<RegSet> {
    Some(match letter {
        'r' | 'g' | 'X' | 'p' => ALLOCATABLE.in_class(Class::General),
        'w' => ALLOCATABLE.in_class(Class::Vector),
        'x' => RegSet::from_bits(Class::Vector, 0xffff),
        'y' => RegSet::from_bits(Class::Vector, 0xff),
        // The stack pointer, which is only ever one choice among others.
        'k' => RegSet::EMPTY,
        _ => return None,
    })
}

pub fn parse(text: &str, ty: Type) -> Result<Constraint, String> {
    let unsupported = || format!("the asm constraint '{text}' is not supported");
    if let Some(name) = text.strip_prefix("@cc") {
        return Condition::parse(name)
            .map(Constraint::Flag)
            .ok_or_else(unsupported);
    }
    let mut allowed = RegSet::EMPTY;
    if let Some(name) = text.strip_prefix('{') {
        let name = name.trim_end_matches('}');
        let reg = named(name).ok_or_else(|| format!("'{name}' is not a register"))?;
        if !ALLOCATABLE.contains(reg) && ty.size() <= 8 {
            return Ok(Constraint::Unallocated(reg));
        }
        allowed.insert(reg);
    } else {
        for letter in text.chars() {
            allowed |= of_letter(letter).ok_or_else(unsupported)?;
        }
    }
    let own = allowed.in_class(class_of(ty));
    if allowed.is_empty() || ty == Type::I128 || own.is_empty() && ty.size() > 8 {
        return Err(format!(
            "this asm operand cannot meet the constraint '{text}'"
        ));
    }
    Ok(Constraint::Registers(if own.is_empty() {
        allowed
    } else {
        own
    }))
}

pub fn clobbers(names: &[String]) -> Result<RegSet, String> {
    let mut registers = RegSet::EMPTY;
    for name in names {
        if !matches!(name.as_str(), "memory" | "cc") {
            registers.insert(named(name).ok_or_else(|| format!("'{name}' is not a register"))?);
        }
    }
    Ok(registers)
}
