//! A chip's outputs for every value of its inputs, laid out as the course's comparison files are.

use quad_base::{Listing, RowKind, Span};

use crate::chip::{ChipId, Chips, Pin, Role};
use crate::netlist::Flattener;
use crate::simulator::Simulator;

/// The most input bits for any truth table.
pub const MOST_BITS: usize = 16;

/// Gives the reason if it adds nothing.
pub fn add(
    listing: &mut Listing,
    chips: &Chips,
    id: ChipId,
    most_bits: usize,
) -> Result<(), String> {
    let chip = &chips[id];
    let has_state = "a chip with state has no truth table; 'quad test --vcd' shows it over time";
    if chip.size.flip_flops > 0 || chip.size.memory_words > 0 {
        return Err(has_state.into());
    }
    let bits = chip.pins.input_bit_count();
    if bits > MOST_BITS {
        return Err(format!(
            "a truth table is made for at most {MOST_BITS} input bits, and this chip has {bits}"
        ));
    }
    if bits > most_bits {
        return Err(format!(
            "the truth table has {} rows; '--table' prints it",
            1 << bits
        ));
    }
    let assembled = Flattener::simplified(chips, id);
    let observed = assembled.pins[..chip.pins.port_bit_count()].to_vec();
    let mut simulator = Simulator::new(&assembled.observing(observed));
    if simulator.has_state() {
        return Err(has_state.into());
    }

    let ports: Vec<_> = chip.pins.ports().collect();
    listing
        .push(0, "truth table", Span::default())
        .mark(RowKind::Heading);
    listing.comment(1, row(&ports, |pin| pin.name.clone()), Span::default());
    for case in 0..1_u32 << bits {
        // The first input changes most slowly.
        for pin in chip.pins.with_role(Role::Input) {
            simulator.set_input(pin.bits(), (case >> (bits - pin.bits().end)) as u16);
        }
        simulator.settle();
        let value = |pin: &Pin| {
            let width = usize::from(pin.width);
            format!("{:0width$b}", simulator.output(pin.bits()))
        };
        let values = |role| -> Vec<_> { chip.pins.with_role(role).map(value).collect() };
        listing
            .push(1, row(&ports, value), Span::default())
            .field("inputs", values(Role::Input).join(" "))
            .field("outputs", values(Role::Output).join(" "));
    }
    Ok(())
}

fn row(pins: &[&Pin], cell: impl Fn(&Pin) -> String) -> String {
    let mut row = String::from("|");
    for pin in pins {
        let width = pin.name.chars().count().max(pin.width.into());
        row += &format!(" {:^width$} |", cell(pin));
    }
    row
}
