//! The rules that the grammar does not express. What the course's simulator refuses is an error here too, so a chip
//! that passes can be handed in.

mod loops;
mod wiring;

use quad_base::{Diagnostic, Session, Warning};
use quad_hack::quoted;

use crate::built_in;
use crate::chip::{Body, Chip, ChipId, Chips, Connection, Part, Pins, Role, Size, Wire};
use crate::syntax::{Definition, Name};

/// The most Nands and DFFs in one chip. A RAM16K takes from 2 to 15 million, as its Mux is written.
const MOST_GATES: u64 = 20_000_000;
/// The most words in all the built-in memories of one chip.
const MOST_MEMORY_WORDS: u64 = 4_000_000;
/// The most bits in all the pins of one chip's own parts.
const MOST_PIN_BITS: u64 = 20_000_000;

/// `part_chips` has the chip of each part, where that is known.
pub fn chip(
    session: &mut Session,
    definition: &Definition,
    part_chips: &[Option<ChipId>],
    chips: &Chips,
) -> Chip {
    let mut pins = declare_pins(session, definition);
    let parts = wiring::connect(session, definition, part_chips, chips, &mut pins);
    let order = loops::order_parts(session, &parts, chips, &mut pins);
    let size = Size::of(&parts, chips);
    let has_faulty_part = part_chips
        .iter()
        .any(|part| part.is_none_or(|id| chips[id].is_faulty));
    if !has_faulty_part {
        let pin_bits = |part: &Part| chips[part.chip].pins.port_bit_count() as u64;
        check_size(
            session,
            &definition.name,
            size,
            parts.iter().map(pin_bits).sum(),
        );
    }
    Chip {
        name: definition.name.text.clone(),
        span: definition.name.span,
        pins,
        body: Body::Parts { parts, order },
        size,
        is_built_in: false,
        is_faulty: has_faulty_part,
    }
}

/// A chip with a `BUILTIN` clause: the chip `target`, with other names for its pins.
pub fn alias(
    session: &mut Session,
    definition: &Definition,
    target: ChipId,
    chips: &Chips,
) -> Chip {
    let mut pins = declare_pins(session, definition);
    let original = &chips[target];
    let span = definition.name.span;
    let shape = |pins: &Pins| -> Vec<_> { pins.ports().map(|pin| (pin.role, pin.width)).collect() };
    let mut connections = Vec::new();
    if shape(&pins) == shape(&original.pins) {
        for (index, pin) in pins.iter_mut().enumerate() {
            pin.is_clocked = original.pins[index].is_clocked;
            connections.push(Connection {
                pin: index,
                bits: 0..pin.width,
                wire: Wire::Pin {
                    pin: index,
                    first_bit: 0,
                },
                span,
            });
        }
        check_clocked_clause(session, definition, &pins);
    } else if !definition.has_lost_pins {
        let message = format!("these are not the pins of the built-in '{}'", original.name);
        let help = format!("it has {}", original.pins.describe());
        session.report(Diagnostic::error(span, message).with_help(help));
    }
    let part = Part {
        chip: target,
        span,
        connections,
    };
    Chip {
        name: definition.name.text.clone(),
        span,
        pins,
        body: Body::Parts {
            parts: vec![part],
            order: vec![0],
        },
        size: original.size,
        is_built_in: true,
        is_faulty: false,
    }
}

fn check_clocked_clause(session: &mut Session, definition: &Definition, pins: &Pins) {
    for name in definition
        .built_in
        .iter()
        .flat_map(|clause| &clause.clocked)
    {
        let pin = pins.port(&name.text);
        if !pin.is_some_and(|pin| pins[pin].is_clocked) {
            let message = format!(
                "{} is not a clocked pin of the built-in chip",
                quoted(&name.text)
            );
            session.error(name.span, message);
        }
    }
}

fn declare_pins(session: &mut Session, definition: &Definition) -> Pins {
    let mut pins = Pins::default();
    for (declarations, role) in [
        (&definition.inputs, Role::Input),
        (&definition.outputs, Role::Output),
    ] {
        for declaration in declarations {
            let Name { text, span } = &declaration.name;
            if wiring::special_wire(text).is_some() {
                let message = format!("'{text}' has a meaning of its own, so it cannot name a pin");
                session.error(*span, message);
            } else if let Some(first) = pins.index_of(text) {
                let error =
                    Diagnostic::error(*span, format!("pin {} is declared twice", quoted(text)));
                session.report(error.with_note(pins[first].span, "it is also declared here"));
            } else {
                pins.add(text, *span, role, declaration.width);
            }
        }
    }
    pins
}

fn check_size(session: &mut Session, name: &Name, size: Size, pin_bits: u64) {
    let gates = size.nands.saturating_add(size.flip_flops);
    for (count, limit, what) in [
        (gates, MOST_GATES, "Nands and DFFs"),
        (pin_bits, MOST_PIN_BITS, "bits in its parts' pins"),
        (
            size.memory_words,
            MOST_MEMORY_WORDS,
            "words of built-in memory",
        ),
    ] {
        if count > limit {
            let message = format!(
                "chip {} comes to {count} {what}, but the limit is {limit}",
                quoted(&name.text)
            );
            session.error(name.span, message);
        }
    }
}

pub fn file_name(session: &mut Session, definition: &Definition, wanted: &Name) {
    let name = &definition.name;
    if name.text != wanted.text {
        let message = format!(
            "chip {} is in a file named {}",
            quoted(&name.text),
            quoted(&wanted.text)
        );
        let error = Diagnostic::error(name.span, message);
        session.report(error.with_help("a chip and its file have the same name, in the same case"));
    }
}

/// Warns of a chip with no parts, such as the course hands out. It was asked for as `wanted`, perhaps as a part.
pub fn skeleton(session: &mut Session, definition: &Definition, wanted: &Name, is_part: bool) {
    let is_empty = definition.parts.is_empty() && definition.built_in.is_none();
    if !is_empty || definition.has_lost_pins || definition.has_lost_connections {
        return;
    }
    let name = quoted(&wanted.text);
    let mut warning = Diagnostic::warning(
        definition.name.span,
        format!("chip {name} has no parts, so it does nothing"),
    );
    if built_in::exists(&wanted.text) {
        warning.message = format!("chip {name} has no parts, and hides the built-in {name}");
        warning = warning.with_help(
            "its outputs are always 0; write its parts, or move the file away to use the built-in",
        );
    }
    if is_part {
        warning = warning.with_note(wanted.span, "it is used here");
    }
    warning.warning = Some(Warning::EmptyChip);
    session.report(warning);
}

/// The candidate that `wrong` most likely stands for, if any is near enough.
pub fn closest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MOST_CANDIDATES: usize = 2_000;
    const LONGEST_NAME: usize = 64;
    if wrong.len() > LONGEST_NAME {
        return None;
    }
    let wrong = wrong.to_lowercase();
    let (distance, best) = candidates
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|candidate| candidate.len() <= LONGEST_NAME)
        .map(|candidate| {
            let distance = strsim::osa_distance(&wrong, &candidate.to_lowercase());
            (distance, candidate)
        })
        .min()?;
    if distance > (wrong.len() + 1) / 3 {
        return None;
    }
    Some(best)
}
