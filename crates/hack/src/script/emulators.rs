//! The parts of the two emulators that a script can name.

use quad_base::{Diagnostic, Interner};

use super::{Subscript, Value, Variable};
use crate::emulator::{Cpu, Machine, Vm};
use crate::memory::{ARG, KEYBOARD, LCL, MAX_CONSTANT, SP, TEMP, TEMP_WORDS, THAT, THIS};
use crate::wording::quoted;

const SEGMENT_POINTERS: [(&str, u16); 4] = [
    ("local", LCL),
    ("argument", ARG),
    ("this", THIS),
    ("that", THAT),
];

/// The address in RAM that a variable stands for, on either emulator.
fn address(machine: &dyn Machine, variable: &Variable) -> Option<u16> {
    let name = &*variable.name;
    let pointer = SEGMENT_POINTERS
        .iter()
        .find(|(segment, _)| *segment == name)
        .map(|&(_, pointer)| pointer);
    let index = match variable.subscript {
        Subscript::None if name == "sp" => return Some(SP),
        Subscript::None => return pointer,
        Subscript::Empty => return None,
        Subscript::Index(index) => u16::try_from(index).ok()?,
    };
    match name {
        "RAM" if index <= KEYBOARD => Some(index),
        "temp" if index < TEMP_WORDS => Some(TEMP + index),
        _ => Some(machine.ram().pointer(pointer?).wrapping_add(index)),
    }
}

fn unknown(variable: &Variable, emulator: &str) -> Diagnostic {
    let name = quoted(&variable.to_string());
    variable.error(format!("the {emulator} emulator has no variable {name}"))
}

fn unsettable(variable: &Variable, emulator: &str, value: i16) -> Diagnostic {
    let name = quoted(&variable.to_string());
    variable.error(format!(
        "the {emulator} emulator cannot set {name} to {value}"
    ))
}

pub fn get_on_vm(vm: &Vm, names: &Interner, variable: &Variable) -> Result<Value, Diagnostic> {
    if let Some(address) = address(vm, variable) {
        return Ok(vm.ram()[address].into());
    }
    let text = match (&*variable.name, variable.subscript) {
        ("currentFunction", Subscript::None) => match vm.current_function() {
            Some(function) => names.text(function.name).into_owned(),
            None => String::new(),
        },
        ("line", Subscript::None) => match vm.current_function().zip(vm.line()) {
            Some((function, line)) => {
                let name = names.text(function.name);
                format!("{name}.{}", line - function.lines.start)
            }
            None => String::new(),
        },
        // A function's name stands for itself, to be compared with those two.
        (name, Subscript::None) if name.contains('.') => name.into(),
        _ => return Err(unknown(variable, "VM")),
    };
    Ok(Value::Text(text))
}

pub fn set_on_vm(vm: &mut Vm, variable: &Variable, value: i16) -> Result<(), Diagnostic> {
    let Some(address) = address(vm, variable) else {
        return Err(unsettable(variable, "VM", value));
    };
    vm.ram_mut()[address] = value;
    Ok(())
}

pub fn get_on_cpu(cpu: &Cpu, variable: &Variable) -> Result<Value, Diagnostic> {
    if let Some(address) = address(cpu, variable) {
        return Ok(cpu.ram()[address].into());
    }
    Ok(match (&*variable.name, variable.subscript) {
        ("A", Subscript::None) => cpu.registers.a.into(),
        ("D", Subscript::None) => cpu.registers.d.into(),
        ("PC", Subscript::None) => Value::Number(cpu.registers.pc as i64),
        ("time", Subscript::None) => Value::Number(cpu.steps() as i64),
        ("ROM", Subscript::Index(index)) if index <= MAX_CONSTANT.into() => {
            (cpu.rom_word(index as u16) as i16).into()
        }
        _ => return Err(unknown(variable, "CPU")),
    })
}

pub fn set_on_cpu(cpu: &mut Cpu, variable: &Variable, value: i16) -> Result<(), Diagnostic> {
    if let Some(address) = address(cpu, variable) {
        cpu.ram_mut()[address] = value;
        return Ok(());
    }
    match (&*variable.name, variable.subscript) {
        ("A", Subscript::None) => cpu.registers.a = value,
        ("D", Subscript::None) => cpu.registers.d = value,
        ("PC", Subscript::None) if value >= 0 => cpu.registers.pc = value as usize,
        ("ROM", Subscript::Index(index)) if index <= MAX_CONSTANT.into() => {
            cpu.set_rom_word(index as u16, value as u16);
        }
        _ => return Err(unsettable(variable, "CPU", value)),
    }
    Ok(())
}
