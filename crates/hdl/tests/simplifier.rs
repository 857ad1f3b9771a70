//! Random chips, made of random chips, must do in the simulator what they do when every Nand is followed by hand.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use quad_base::{Session, Span, Style};
use quad_hack::script::{Chip, ChipStep, Subscript, Value, Variable};
use quad_hdl::{Library, TestBench};

const INPUTS: usize = 5;
const OUTPUTS: usize = 3;
/// `false`, `true` and `clk` come before a chip's inputs among its wires. Then come its flip-flops and its gates.
const SPECIAL: [&str; 3] = ["false", "true", "clk"];

/// Numbers that choose wires are taken modulo the number that there are, so every design is valid.
#[derive(Debug, Clone)]
struct Design {
    /// Each may read any wire, since it breaks a loop.
    flip_flops: Vec<usize>,
    /// A kind and its inputs. Each reads only earlier wires.
    parts: Vec<(usize, [usize; INPUTS])>,
    outputs: [usize; OUTPUTS],
}

fn design() -> impl Strategy<Value = Design> {
    let number = || 0..1000_usize;
    let part = (number(), prop::array::uniform(number()));
    let parts = prop::collection::vec(part, 0..24);
    let flip_flops = prop::collection::vec(number(), 0..3);
    (flip_flops, parts, prop::array::uniform(number())).prop_map(|(flip_flops, parts, outputs)| {
        Design {
            flip_flops,
            parts,
            outputs,
        }
    })
}

/// One part in six is an earlier design, if there is one. The rest are Nands.
fn lower_design(kind: usize, level: usize) -> Option<usize> {
    if level == 0 || !kind.is_multiple_of(6) {
        return None;
    }
    Some(kind / 6 % level)
}

/// Half the choices are of a recent wire, which makes the deep, reconverging logic that can be simplified.
fn choose<T: Clone>(wires: &[T], number: usize) -> T {
    let range = if number < 500 {
        wires.len().min(4)
    } else {
        wires.len()
    };
    wires[wires.len() - 1 - number % range].clone()
}

fn hdl(designs: &[Design], level: usize) -> String {
    let design = &designs[level];
    let mut wires: Vec<String> = SPECIAL.map(String::from).into();
    wires.extend((0..INPUTS).map(|bit| format!("in[{bit}]")));
    wires.extend((0..design.flip_flops.len()).map(|index| format!("state{index}")));
    let mut parts = Vec::new();
    for (index, (kind, inputs)) in design.parts.iter().enumerate() {
        let inputs = inputs.map(|number| choose(&wires, number));
        let Some(lower) = lower_design(*kind, level) else {
            parts.push(format!(
                "Nand(a={}, b={}, out=w{index});",
                inputs[0], inputs[1]
            ));
            wires.push(format!("w{index}"));
            continue;
        };
        let mut connections = Vec::new();
        for (bit, input) in inputs.iter().enumerate() {
            connections.push(format!("in[{bit}]={input}"));
        }
        for bit in 0..OUTPUTS {
            connections.push(format!("out[{bit}]=w{index}_{bit}"));
            wires.push(format!("w{index}_{bit}"));
        }
        parts.push(format!("C{lower}({});", connections.join(", ")));
    }
    for (index, &number) in design.flip_flops.iter().enumerate() {
        parts.push(format!(
            "DFF(in={}, out=state{index});",
            choose(&wires, number)
        ));
    }
    for (bit, &number) in design.outputs.iter().enumerate() {
        parts.push(format!(
            "Or(a={}, b=false, out=out[{bit}]);",
            choose(&wires, number)
        ));
    }
    let mut text = format!("CHIP C{level} {{ IN in[{INPUTS}]; OUT out[{OUTPUTS}]; PARTS:\n");
    // Backwards, so that the simulator has to find the order.
    for part in parts.iter().rev() {
        writeln!(text, "{part}").unwrap();
    }
    text + "}"
}

/// The naive simulation: one pass, with each flip-flop known by when the pass meets it.
#[derive(Default)]
struct Pass {
    state: Vec<bool>,
    next: Vec<bool>,
    clock: bool,
}

impl Pass {
    fn chip(
        &mut self,
        designs: &[Design],
        level: usize,
        inputs: [bool; INPUTS],
    ) -> [bool; OUTPUTS] {
        let design = &designs[level];
        let mut wires = vec![false, true, self.clock];
        wires.extend(inputs);
        let first = self.next.len();
        for index in first..first + design.flip_flops.len() {
            wires.push(self.state.get(index) == Some(&true));
            self.next.push(false);
        }
        for (kind, inputs) in &design.parts {
            let inputs = inputs.map(|number| choose(&wires, number));
            match lower_design(*kind, level) {
                Some(lower) => wires.extend(self.chip(designs, lower, inputs)),
                None => wires.push(!(inputs[0] && inputs[1])),
            }
        }
        for (index, &number) in design.flip_flops.iter().enumerate() {
            self.next[first + index] = choose(&wires, number);
        }
        design.outputs.map(|number| choose(&wires, number))
    }
}

/// The output, and what the flip-flops would take.
fn naive(designs: &[Design], state: &[bool], clock: bool, input: i16) -> (Value, Vec<bool>) {
    let mut pass = Pass {
        state: state.into(),
        clock,
        ..Pass::default()
    };
    let inputs = std::array::from_fn(|bit| input >> bit & 1 == 1);
    let outputs = pass.chip(designs, designs.len() - 1, inputs);
    let word: i16 = (0..OUTPUTS).map(|bit| i16::from(outputs[bit]) << bit).sum();
    (word.into(), pass.next)
}

fn load(designs: &[Design]) -> TestBench {
    let folder = tempfile::tempdir().unwrap();
    let path = |level| folder.path().join(format!("C{level}.hdl"));
    for level in 0..designs.len() {
        std::fs::write(path(level), hdl(designs, level)).unwrap();
    }
    let mut session = Session::default();
    let mut library = Library::new(&mut session, folder.path()).unwrap();
    let chip = library.load(&mut session, &path(designs.len() - 1), Span::default());
    assert_eq!(session.render_diagnostics(Style::Plain), "");
    TestBench::new(library, chip.unwrap(), false)
}

fn pin(name: &str) -> Variable {
    Variable {
        name: name.into(),
        subscript: Subscript::None,
        span: Span::default(),
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn simplified_chips_do_what_their_nands_do(
        designs in prop::collection::vec(design(), 1..5),
        inputs in prop::collection::vec(0..1_i16 << INPUTS, 40),
    ) {
        let mut bench = load(&designs);
        let mut state = Vec::new();
        for pair in inputs.chunks(2) {
            bench.set(&pin("in"), pair[0]).unwrap();
            bench.step(ChipStep::Tick, Span::default()).unwrap();
            let (output, next) = naive(&designs, &state, false, pair[0]);
            prop_assert_eq!(bench.get(&pin("out")).unwrap(), output);

            state = next;
            bench.set(&pin("in"), pair[1]).unwrap();
            bench.step(ChipStep::Tock, Span::default()).unwrap();
            let (output, _) = naive(&designs, &state, true, pair[1]);
            prop_assert_eq!(bench.get(&pin("out")).unwrap(), output);
        }
    }
}
