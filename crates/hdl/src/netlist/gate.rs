//! A gate is any function of up to four bits, held as its truth table: what an FPGA calls a look-up table.
//!
//! Bit `n` of the table is the output when the inputs, read as a binary number, are `n`. A table is also a column of
//! sixteen cases, so a gate is evaluated on all cases at once by bitwise operations on its inputs' columns. That is
//! how gates are composed:
//!
//! ```text
//! a                  1010
//! b                  1100
//! n = Nand(a, b)     0111
//! Nand(a, n)         1101     which is one gate of a and b, whatever it was built from
//! ```

use super::Signal;

pub const MOST_INPUTS: usize = 4;

/// The column of each input.
const COLUMNS: [u16; MOST_INPUTS] = [0xaaaa, 0xcccc, 0xf0f0, 0xff00];

/// The inputs that it does not use are [`Signal::FALSE`], and its table does not depend on them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gate {
    inputs: [Signal; MOST_INPUTS],
    input_count: u8,
    pub table: u16,
}

impl Gate {
    const FALSE: Gate = Gate {
        inputs: [Signal::FALSE; MOST_INPUTS],
        input_count: 0,
        table: 0,
    };

    pub fn nand(a: Signal, b: Signal) -> Gate {
        Gate {
            inputs: [a, b, Signal::FALSE, Signal::FALSE],
            input_count: 2,
            table: !(COLUMNS[0] & COLUMNS[1]),
        }
    }

    pub fn inputs(&self) -> &[Signal] {
        &self.inputs[..usize::from(self.input_count)]
    }

    pub fn padded_inputs(&self) -> [Signal; MOST_INPUTS] {
        self.inputs
    }

    /// The same function of other signals.
    pub fn renamed(mut self, rename: impl Fn(Signal) -> Signal) -> Gate {
        for input in &mut self.inputs[..usize::from(self.input_count)] {
            *input = rename(*input);
        }
        self
    }

    /// The one form that each function has: its inputs are sorted and distinct, none is constant, and all matter.
    pub fn canonical(&self) -> Gate {
        let mut result = Gate::FALSE;
        for &input in self.inputs() {
            result.add_input(input);
        }
        result.table = self.evaluate(|input| result.column(input));
        result.without_idle_inputs()
    }

    /// This gate with `inner`, which makes its input `wire`, built in. `None` if that takes too many inputs.
    pub fn absorbing(&self, wire: Signal, inner: &Gate) -> Option<Gate> {
        let mut result = Gate::FALSE;
        for &input in self.inputs().iter().chain(inner.inputs()) {
            if input != wire && !result.add_input(input) {
                return None;
            }
        }
        let inner_column = inner.evaluate(|input| result.column(input));
        result.table = self.evaluate(|input| {
            if input == wire {
                inner_column
            } else {
                result.column(input)
            }
        });
        Some(result.without_idle_inputs())
    }

    /// The signal that a canonical gate is no more than, if it is a constant or a plain wire.
    pub fn as_signal(&self) -> Option<Signal> {
        match *self.inputs() {
            [] => Some(Signal::constant(self.table != 0)),
            [input] if self.table == COLUMNS[0] => Some(input),
            _ => None,
        }
    }

    /// Keeps the inputs sorted, and leaves the table to the caller. Returns false if there is no room.
    fn add_input(&mut self, input: Signal) -> bool {
        if input == Signal::FALSE || input == Signal::TRUE {
            return true;
        }
        let Err(position) = self.inputs().binary_search(&input) else {
            return true;
        };
        if self.inputs().len() == MOST_INPUTS {
            return false;
        }
        self.inputs[position..].rotate_right(1);
        self.inputs[position] = input;
        self.input_count += 1;
        true
    }

    /// The value of a signal in each of this gate's sixteen cases. One that is not an input counts as false.
    fn column(&self, signal: Signal) -> u16 {
        match self.inputs().iter().position(|&input| input == signal) {
            Some(position) => COLUMNS[position],
            None if signal == Signal::TRUE => u16::MAX,
            None => 0,
        }
    }

    /// The output in sixteen cases at once. Each input in turn chooses between pairs of the table's rows.
    fn evaluate(&self, column_of: impl Fn(Signal) -> u16) -> u16 {
        let mut rows: [u16; 16] = std::array::from_fn(|row| (self.table >> row & 1).wrapping_neg());
        let mut count = 1 << self.input_count;
        for &input in self.inputs() {
            let column = column_of(input);
            count /= 2;
            for pair in 0..count {
                rows[pair] = rows[2 * pair] & !column | rows[2 * pair + 1] & column;
            }
        }
        rows[0]
    }

    fn without_idle_inputs(self) -> Gate {
        let mut result = Gate::FALSE;
        for (position, &input) in self.inputs().iter().enumerate() {
            let when_clear = self.table & !COLUMNS[position];
            let when_set = self.table & COLUMNS[position];
            if when_set >> (1 << position) != when_clear {
                result.add_input(input);
            }
        }
        if result.input_count == self.input_count {
            return self;
        }
        result.table = self.evaluate(|input| result.column(input));
        result
    }
}
