//! The parts of a machine that a script can name.

use quad_base::Interner;

use crate::emulator::{Cpu, Machine, Vm};
use crate::memory::{ARG, KEYBOARD, LCL, MAX_CONSTANT, SP, TEMP, TEMP_WORDS, THAT, THIS};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variable {
    Ram(u16),
    /// The word at an offset from where a register points.
    Indirect(u16, u16),
    Rom(u16),
    A,
    D,
    Pc,
    Time,
    CurrentFunction,
    Line,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Number(i64),
    Text(String),
}

impl From<i16> for Value {
    fn from(word: i16) -> Value {
        Value::Number(word.into())
    }
}

const POINTERS: [(&str, u16); 5] = [
    ("sp", SP),
    ("local", LCL),
    ("argument", ARG),
    ("this", THIS),
    ("that", THAT),
];

impl Variable {
    pub fn parse(text: &str) -> Option<Variable> {
        let pointer = |name| POINTERS.iter().find(|row| row.0 == name).map(|row| row.1);
        let Some((name, index)) = text.strip_suffix(']').and_then(|text| text.split_once('['))
        else {
            return Some(match text {
                "A" => Variable::A,
                "D" => Variable::D,
                "PC" => Variable::Pc,
                "time" => Variable::Time,
                "currentFunction" => Variable::CurrentFunction,
                "line" => Variable::Line,
                _ => Variable::Ram(pointer(text)?),
            });
        };
        let index: u16 = index.parse().ok()?;
        match name {
            "RAM" => (index <= KEYBOARD).then_some(Variable::Ram(index)),
            "ROM" => (index <= MAX_CONSTANT).then_some(Variable::Rom(index)),
            "temp" => (index < TEMP_WORDS).then(|| Variable::Ram(TEMP + index)),
            _ => pointer(name)
                .filter(|&register| register != SP)
                .map(|register| Variable::Indirect(register, index)),
        }
    }
}

/// A word in decimal, or after `%D`, `%X` or `%B`.
pub fn number(text: &str) -> Option<i16> {
    let unsigned = |digits, radix| {
        u16::from_str_radix(digits, radix)
            .ok()
            .map(|word| word as i16)
    };
    match text.split_at_checked(2) {
        Some(("%X", digits)) => unsigned(digits, 16),
        Some(("%B", digits)) => unsigned(digits, 2),
        Some(("%D", digits)) => digits.parse().ok(),
        _ => text.parse().ok(),
    }
}

/// The machine that a script has loaded.
pub enum Loaded {
    Vm(Box<Vm>),
    Cpu(Box<Cpu>),
}

impl Loaded {
    pub fn machine(&mut self) -> &mut dyn Machine {
        match self {
            Loaded::Vm(vm) => &mut **vm,
            Loaded::Cpu(cpu) => &mut **cpu,
        }
    }

    fn word(&mut self, variable: Variable) -> Option<&mut i16> {
        match (variable, self) {
            (Variable::Ram(address), loaded) => Some(&mut loaded.machine().ram_mut()[address]),
            (Variable::Indirect(base, offset), loaded) => {
                let ram = loaded.machine().ram_mut();
                let address = ram.pointer(base).wrapping_add(offset);
                Some(&mut ram[address])
            }
            (Variable::A, Loaded::Cpu(cpu)) => Some(&mut cpu.registers.a),
            (Variable::D, Loaded::Cpu(cpu)) => Some(&mut cpu.registers.d),
            _ => None,
        }
    }

    /// Returns `None` if this kind of machine has no such variable.
    pub fn get(&mut self, names: &Interner, variable: Variable) -> Option<Value> {
        Some(match (variable, &*self) {
            (Variable::Rom(address), Loaded::Cpu(cpu)) => (cpu.rom_word(address) as i16).into(),
            (Variable::Pc, Loaded::Cpu(cpu)) => Value::Number(cpu.registers.pc as i64),
            (Variable::Time, Loaded::Cpu(cpu)) => Value::Number(cpu.steps() as i64),
            (Variable::CurrentFunction | Variable::Line, Loaded::Vm(vm)) => {
                let Some((function, line)) = vm.current_function().zip(vm.line()) else {
                    return Some(Value::Text(String::new()));
                };
                let offset = if variable == Variable::Line {
                    format!(".{}", line - function.lines.start)
                } else {
                    String::new()
                };
                Value::Text(format!("{}{offset}", names.text(function.name)))
            }
            _ => (*self.word(variable)?).into(),
        })
    }

    /// Returns `None` if this kind of machine has no such variable, or it cannot be set.
    pub fn set(&mut self, variable: Variable, value: i16) -> Option<()> {
        match (variable, &mut *self) {
            (Variable::Rom(address), Loaded::Cpu(cpu)) => cpu.set_rom_word(address, value as u16),
            (Variable::Pc, Loaded::Cpu(cpu)) => cpu.registers.pc = usize::try_from(value).ok()?,
            _ => *self.word(variable)? = value,
        }
        Some(())
    }
}
