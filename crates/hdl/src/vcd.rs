//! Writes waveforms as a Value Change Dump (IEEE 1364, clause 18), which GTKWave and Surfer open.

/// The name and the width of each signal.
pub type Signals<'a> = Vec<(&'a str, u8)>;

pub struct Dump {
    text: String,
    widths: Vec<u8>,
    /// Empty before the first sample.
    values: Vec<u16>,
    time: u64,
}

impl Dump {
    /// The pins are in a scope named after the chip, and the registers in one inside that.
    pub fn new(chip: &str, pins: &Signals, registers: &Signals) -> Dump {
        let mut dump = Dump {
            text: "$version Quad $end\n$timescale 1 ns $end\n".into(),
            widths: Vec::new(),
            values: Vec::new(),
            time: 0,
        };
        dump.open_scope(chip, pins);
        if !registers.is_empty() {
            dump.open_scope("registers", registers);
            dump.text += "$upscope $end\n";
        }
        dump.text += "$upscope $end\n$enddefinitions $end\n";
        dump
    }

    /// HDL's names hold no space and no `$`, so none can end a declaration.
    fn open_scope(&mut self, name: &str, signals: &Signals) {
        self.text += &format!("$scope module {name} $end\n");
        for &(name, width) in signals {
            let code = code(self.widths.len());
            let range = match width {
                1 => String::new(),
                _ => format!(" [{}:0]", width - 1),
            };
            self.text += &format!("$var wire {width} {code} {name}{range} $end\n");
            self.widths.push(width);
        }
    }

    /// Records the signals' values, in the order of their declarations, for one unit of time.
    pub fn sample(&mut self, values: Vec<u16>) {
        if values != self.values {
            self.text += &format!("#{}\n", self.time);
        }
        for (index, &value) in values.iter().enumerate() {
            if self.values.get(index) == Some(&value) {
                continue;
            }
            let code = code(index);
            self.text += &match usize::from(self.widths[index]) {
                1 => format!("{value}{code}\n"),
                width => format!("b{value:0width$b} {code}\n"),
            };
        }
        self.values = values;
        self.time += 1;
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    pub fn finish(self) -> String {
        self.text + &format!("#{}\n", self.time)
    }
}

/// A signal's short name: `a` to `z`, then `ab`, `bb` and so on.
fn code(mut index: usize) -> String {
    let mut code = String::new();
    loop {
        code.push(char::from(b'a' + (index % 26) as u8));
        index /= 26;
        if index == 0 {
            return code;
        }
    }
}
