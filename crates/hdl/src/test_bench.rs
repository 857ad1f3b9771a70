//! A chip as a test script sees it: pins and built-in state with names, and a clock that the script turns.

use quad_base::{Diagnostic, Span, counted};
use quad_hack::quoted;
use quad_hack::script::{self, ChipStep, Subscript, Value, Variable};

use crate::check::closest;
use crate::chip::{Chip, ChipId, Pin, Role};
use crate::netlist::Flattener;
use crate::simulator::Simulator;
use crate::vcd::Dump;
use crate::{Library, built_in};

/// The most signals that one script may have computed: about a minute's work.
const MOST_WORK: u64 = 30_000_000_000;
const MOST_DUMP_BYTES: usize = 256 << 20;

pub struct TestBench {
    library: Library,
    chip: ChipId,
    /// Its outputs are the bits of all the chip's pins.
    simulator: Simulator,
    /// What each input has been set to. The circuit sees that at the next `eval` or edge of the clock.
    inputs: Vec<i16>,
    half_cycles: u64,
    /// The built-in parts that hold one word: the first of each name.
    registers: Vec<usize>,
    dump: Option<Dump>,
}

/// What a variable names.
enum Probe {
    Time,
    Pin(usize),
    Word { memory: usize, address: usize },
}

impl TestBench {
    pub fn new(library: Library, chip: ChipId, records_waveform: bool) -> TestBench {
        let assembled = Flattener::simplified(&library.chips, chip);
        let pins = assembled.pins.clone();
        let simulator = Simulator::new(&assembled.observing(pins));
        let input_count = library.chips[chip].pins.with_role(Role::Input).count();
        let mut registers: Vec<_> = built_in::memory_names()
            .filter_map(|name| simulator.find_memory(name))
            .collect();
        registers.retain(|&memory| simulator.memories()[memory].words().len() == 1);
        let mut bench = TestBench {
            library,
            chip,
            simulator,
            inputs: vec![0; input_count],
            half_cycles: 0,
            registers,
            dump: None,
        };
        if records_waveform {
            bench.start_dump();
        }
        bench
    }

    fn chip(&self) -> &Chip {
        &self.library.chips[self.chip]
    }

    fn is_after_tick(&self) -> bool {
        self.half_cycles % 2 == 1
    }

    fn start_dump(&mut self) {
        let chip = self.chip();
        let mut pins = vec![("clk", 1)];
        pins.extend(chip.pins.iter().map(|pin| (&*pin.name, pin.width)));
        let memories = self.simulator.memories();
        let name = |&register: &usize| (memories[register].kind.name, 16);
        let registers = self.registers.iter().map(name).collect();
        self.dump = Some(Dump::new(&chip.name, &pins, &registers));
        self.sample();
    }

    fn sample(&mut self) {
        let Some(mut dump) = self.dump.take() else {
            return;
        };
        let mut values = vec![u16::from(!self.is_after_tick())];
        for pin in self.chip().pins.iter() {
            values.push(self.simulator.output(pin.bits()));
        }
        for &register in &self.registers {
            values.push(self.simulator.memories()[register].word(0));
        }
        dump.sample(values);
        self.dump = Some(dump);
    }

    fn probe(&self, variable: &Variable) -> Result<Probe, Diagnostic> {
        let name = &*variable.name;
        let pin = self.chip().pins.index_of(name);
        let address = match variable.subscript {
            Subscript::None if name == "time" => return Ok(Probe::Time),
            Subscript::None => return pin.map(Probe::Pin).ok_or_else(|| self.no_pin(variable)),
            Subscript::Empty => None,
            Subscript::Index(index) => Some(index as usize),
        };
        let Some(memory) = self.simulator.find_memory(name) else {
            if pin.is_some() {
                let message = format!("a script names the whole of a pin, as {}", quoted(name));
                return Err(variable.error(message));
            }
            return Err(self.no_memory(name, variable.span));
        };
        let size = self.simulator.memories()[memory].words().len();
        match address {
            None if size == 1 => Ok(Probe::Word { memory, address: 0 }),
            Some(address) if address < size => Ok(Probe::Word { memory, address }),
            _ => Err(variable.error(format!(
                "the subscript of '{name}' is an address from 0 to {}",
                size - 1
            ))),
        }
    }

    fn no_pin(&self, variable: &Variable) -> Diagnostic {
        let chip = self.chip();
        let name = &variable.name;
        let error = variable.error(format!(
            "{} has no pin {}",
            quoted(&chip.name),
            quoted(name)
        ));
        if self.simulator.find_memory(name).is_some() {
            return error.with_help(format!("the part's state is called '{name}[0]'"));
        }
        match closest(name, chip.pins.iter().map(|pin| &*pin.name)) {
            Some(meant) => error.with_help(format!("did you mean {}?", quoted(meant))),
            None => error.with_help(format!("its pins are {}", chip.pins.describe())),
        }
    }

    fn no_memory(&self, name: &str, span: Span) -> Diagnostic {
        let chip = quoted(&self.chip().name);
        let message = format!("{chip} has no built-in part {}", quoted(name));
        let error = Diagnostic::error(span, message);
        if !built_in::memory_names().any(|known| known == name) {
            let names: Vec<_> = built_in::memory_names().collect();
            return error.with_help(format!("a script can look into {}", names.join(", ")));
        }
        if self.library.has_file(name) {
            return error.with_help(format!(
                "'{name}.hdl' is used instead, and a script cannot look into that; move it to another folder"
            ));
        }
        error.with_help(format!("this script expects '{name}' among the parts"))
    }

    fn apply_inputs(&mut self) {
        let pins = self.library.chips[self.chip].pins.iter();
        for (pin, &value) in pins.zip(&self.inputs) {
            self.simulator.set_input(pin.bits(), value as u16);
        }
    }

    fn check_limits(&self, span: Span) -> Result<(), Diagnostic> {
        let dump_bytes = self.dump.as_ref().map_or(0, Dump::size);
        match exceeded_limit(self.simulator.work(), dump_bytes) {
            Some(message) => Err(Diagnostic::error(span, message)),
            None => Ok(()),
        }
    }
}

fn exceeded_limit(work: u64, dump_bytes: usize) -> Option<String> {
    if work > MOST_WORK {
        return Some(format!(
            "the script has not ended after computing {MOST_WORK} signals"
        ));
    }
    if dump_bytes > MOST_DUMP_BYTES {
        return Some(format!(
            "the waveforms take more than {} MB",
            MOST_DUMP_BYTES >> 20
        ));
    }
    None
}

/// A negative number fits any pin, so that -1 sets every bit.
fn check_input(pin: &Pin, variable: &Variable, value: i16) -> Result<(), Diagnostic> {
    let name = quoted(&pin.name);
    if pin.role != Role::Input {
        return Err(variable.error(format!("{name} is not an input, so it cannot be set")));
    }
    if i32::from(value) >= 1 << pin.width {
        let width = counted(pin.width, "bit");
        return Err(variable.error(format!("{name} has {width}, so it cannot hold {value}")));
    }
    Ok(())
}

impl script::Chip for TestBench {
    fn get(&self, variable: &Variable) -> Result<Value, Diagnostic> {
        let cycles = self.half_cycles / 2;
        let word = match self.probe(variable)? {
            Probe::Time if self.is_after_tick() => return Ok(Value::Text(format!("{cycles}+"))),
            Probe::Time => return Ok(Value::Number(cycles as i64)),
            Probe::Pin(pin) if pin < self.inputs.len() => return Ok(self.inputs[pin].into()),
            Probe::Pin(pin) => self.simulator.output(self.chip().pins[pin].bits()),
            Probe::Word { memory, address } => self.simulator.memories()[memory].word(address),
        };
        Ok((word as i16).into())
    }

    fn set(&mut self, variable: &Variable, value: i16) -> Result<(), Diagnostic> {
        match self.probe(variable)? {
            Probe::Pin(pin) => {
                check_input(&self.chip().pins[pin], variable, value)?;
                self.inputs[pin] = value;
                Ok(())
            }
            Probe::Word { memory, address } if variable.name != "Keyboard" => {
                self.simulator.set_word(memory, address, value as u16);
                self.simulator.settle();
                self.sample();
                self.check_limits(variable.span)
            }
            Probe::Time | Probe::Word { .. } => {
                Err(variable.error(format!("'{variable}' can only be read")))
            }
        }
    }

    fn load_rom(&mut self, words: &[u16], span: Span) -> Result<(), Diagnostic> {
        let Some(rom) = self.simulator.find_memory("ROM32K") else {
            return Err(self.no_memory("ROM32K", span));
        };
        self.simulator.fill(rom, words);
        self.sample();
        Ok(())
    }

    fn step(&mut self, step: ChipStep, span: Span) -> Result<(), Diagnostic> {
        self.apply_inputs();
        match (step, self.is_after_tick()) {
            (ChipStep::Eval, _) => self.simulator.settle(),
            (ChipStep::Tick, false) => self.simulator.tick(),
            (ChipStep::Tock, true) => self.simulator.tock(),
            (ChipStep::Tick, true) => {
                return Err(Diagnostic::error(span, "the last 'tick' has had no 'tock'"));
            }
            (ChipStep::Tock, false) => {
                return Err(Diagnostic::error(span, "this 'tock' follows no 'tick'"));
            }
        }
        if step != ChipStep::Eval {
            self.half_cycles += 1;
        }
        self.sample();
        self.check_limits(span)
    }

    fn hold_key(&mut self, key: i16) -> bool {
        let Some(keyboard) = self.simulator.find_memory("Keyboard") else {
            return false;
        };
        self.simulator.fill(keyboard, &[key as u16]);
        true
    }

    fn changes(&self) -> u64 {
        self.simulator.changes()
    }

    fn inputs(&self) -> Vec<(String, i16)> {
        let names = self.chip().pins.iter().map(|pin| pin.name.clone());
        names.zip(self.inputs.iter().copied()).collect()
    }

    fn waveform(self: Box<Self>) -> Option<String> {
        self.dump.map(Dump::finish)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_may_reach_its_limits_but_not_pass_them() {
        assert_eq!(exceeded_limit(MOST_WORK, MOST_DUMP_BYTES), None);
        assert_eq!(
            exceeded_limit(MOST_WORK + 1, 0).unwrap(),
            "the script has not ended after computing 30000000000 signals"
        );
        assert_eq!(
            exceeded_limit(0, MOST_DUMP_BYTES + 1).unwrap(),
            "the waveforms take more than 256 MB"
        );
    }
}
