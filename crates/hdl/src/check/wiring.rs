//! Checks each `pin=wire`, and works out the chip's internal pins.
//!
//! Parts may be written in any order, and an internal pin has the width of what drives it. So all the parts' outputs
//! are connected first, and then all their inputs.

use std::ops::Range;

use quad_base::{Diagnostic, Session, Span, Warning, counted, limits};
use quad_hack::quoted;
use rustc_hash::{FxHashMap, FxHashSet};

use super::closest;
use crate::chip::{Chip, ChipId, Chips, Connection, Part, Pin, Pins, Role, Wire};
use crate::syntax::{self, Bus, Definition, Subscript};

/// The error is `None` if it only follows from another one.
type Checked<T> = Result<T, Option<Diagnostic>>;

/// For each bit that has a source, where it was given one. The key is a pin's index and a bit of that pin.
type Sources = FxHashMap<(usize, u8), Span>;

pub fn special_wire(name: &str) -> Option<Wire> {
    match name {
        "false" => Some(Wire::Constant(false)),
        "true" => Some(Wire::Constant(true)),
        "clk" => Some(Wire::Clock),
        _ => None,
    }
}

/// Adds the internal pins to `pins`. What has errors is left out of the result.
pub fn connect(
    session: &mut Session,
    definition: &Definition,
    part_chips: &[Option<ChipId>],
    chips: &Chips,
    pins: &mut Pins,
) -> Vec<Part> {
    let mut wiring = Wiring {
        session,
        definition,
        pins,
        driven: Sources::default(),
        doubtful: FxHashSet::default(),
    };
    let mut parts = Vec::new();
    for (written, &id) in definition.parts.iter().zip(part_chips) {
        let Some(id) = id else {
            let wires = written.connections.iter().map(|each| &*each.wire.name.text);
            wiring.doubtful.extend(wires);
            continue;
        };
        let part = Part {
            chip: id,
            span: written.name.span,
            connections: wiring.outputs(written, &chips[id]),
        };
        parts.push((written, part));
    }
    for (written, part) in &mut parts {
        let inputs = wiring.inputs(written, &chips[part.chip]);
        part.connections.extend(inputs);
    }
    wiring.warn_of_undriven_outputs();
    parts.into_iter().map(|(_, part)| part).collect()
}

struct Wiring<'a> {
    session: &'a mut Session,
    definition: &'a Definition,
    pins: &'a mut Pins,
    /// The bits of this chip's pins that a part drives.
    driven: Sources,
    /// Wires that a connection with an error may have been meant to drive.
    doubtful: FxHashSet<&'a str>,
}

impl<'a> Wiring<'a> {
    fn outputs(&mut self, part: &'a syntax::Part, chip: &Chip) -> Vec<Connection> {
        let mut connections = Vec::new();
        for written in &part.connections {
            if self.session.has_too_many_errors() {
                break;
            }
            let connected = match chip.pins.port(&written.pin.name.text) {
                Some(pin) if chip.pins[pin].role == Role::Input => continue,
                Some(pin) => self.output(written, chip, pin),
                None => Err(Some(unknown_pin(part, written, chip))),
            };
            match connected {
                Ok(connection) => connections.push(connection),
                Err(error) => {
                    self.report(error);
                    self.doubtful.insert(&written.wire.name.text);
                }
            }
        }
        connections
    }

    fn inputs(&mut self, part: &syntax::Part, chip: &Chip) -> Vec<Connection> {
        let mut connections = Vec::new();
        let mut fed = Sources::default();
        for written in &part.connections {
            if let Some(pin) = chip.pins.port(&written.pin.name.text)
                && chip.pins[pin].role == Role::Input
                && !self.session.has_too_many_errors()
            {
                match self.input(written, chip, pin, &mut fed) {
                    Ok(connection) => connections.push(connection),
                    Err(error) => self.report(error),
                }
            }
        }
        connections
    }

    fn report(&mut self, error: Option<Diagnostic>) {
        if let Some(error) = error {
            self.session.report(error);
        }
    }

    fn output(
        &mut self,
        written: &syntax::Connection,
        chip: &Chip,
        pin: usize,
    ) -> Checked<Connection> {
        let bits = selected_bits(&written.pin, &chip.pins[pin])?;
        let wire = &written.wire;
        let name = &wire.name.text;
        if special_wire(name).is_some() {
            let error = Diagnostic::error(wire.span, format!("an output cannot drive '{name}'"));
            return fail(error.with_help("leave out an output that is not needed"));
        }
        let target = match self.pins.index_of(name) {
            Some(target) => target,
            None if self.definition.has_lost_pins => return Err(None),
            None if wire.subscript.is_some() => return fail(self.sliced_internal_pin(wire)),
            None => self
                .pins
                .add(name, wire.span, Role::Internal, bits.len() as u8),
        };
        if self.pins[target].role == Role::Input {
            let message = format!(
                "{} is an input of this chip, so a part cannot drive it",
                quoted(name)
            );
            let error = Diagnostic::error(wire.span, message);
            return fail(error.with_help("give the part's output a new name"));
        }
        let target_bits = self.wire_bits(wire, target)?;
        if let Some(first) = claim(&mut self.driven, target, target_bits.clone(), wire.span) {
            let message = format!("{} is driven twice", quoted(&wire.text()));
            let error = Diagnostic::error(wire.span, message);
            return fail(error.with_note(first, "it is also driven here"));
        }
        self.check_widths(written, chip, &bits, &target_bits, target)?;
        Ok(Connection {
            pin,
            bits,
            wire: Wire::Pin {
                pin: target,
                first_bit: target_bits.start,
            },
            span: wire.span,
        })
    }

    fn input(
        &self,
        written: &syntax::Connection,
        chip: &Chip,
        pin: usize,
        fed: &mut Sources,
    ) -> Checked<Connection> {
        let bits = selected_bits(&written.pin, &chip.pins[pin])?;
        if let Some(first) = claim(fed, pin, bits.clone(), written.pin.span) {
            let message = format!(
                "input {} of {} is connected twice",
                quoted(&written.pin.text()),
                quoted(&chip.name)
            );
            let error = Diagnostic::error(written.pin.span, message);
            return fail(error.with_note(first, "it is also connected here"));
        }
        let wire = match special_wire(&written.wire.name.text) {
            Some(special) => check_special_wire(written, special, &bits)?,
            None => {
                let source = self.source(&written.wire)?;
                let source_bits = self.wire_bits(&written.wire, source)?;
                self.check_widths(written, chip, &bits, &source_bits, source)?;
                Wire::Pin {
                    pin: source,
                    first_bit: source_bits.start,
                }
            }
        };
        Ok(Connection {
            pin,
            bits,
            wire,
            span: written.wire.span,
        })
    }

    /// The pin of this chip that a part's input reads.
    fn source(&self, wire: &Bus) -> Checked<usize> {
        let name = &wire.name.text;
        let Some(source) = self.pins.index_of(name) else {
            if self.may_have_hidden_source(name) {
                return Err(None);
            }
            let message = format!("nothing drives {}", quoted(name));
            let readable = self.pins.iter().filter(|pin| pin.role != Role::Output);
            let candidates = readable.map(|pin| &*pin.name).chain(["true", "false"]);
            let help = match closest(name, candidates) {
                Some(meant) => format!("did you mean {}?", quoted(meant)),
                None => "it is neither an input of this chip nor the output of a part".into(),
            };
            return fail(Diagnostic::error(wire.name.span, message).with_help(help));
        };
        if self.pins[source].role == Role::Output {
            let message = format!(
                "{} is an output of this chip, so a part cannot read it",
                quoted(name)
            );
            let help = format!(
                "list the output that drives it twice, as in 'out={name}, out=copy', and read 'copy'"
            );
            return fail(Diagnostic::error(wire.span, message).with_help(help));
        }
        Ok(source)
    }

    fn may_have_hidden_source(&self, wire: &str) -> bool {
        self.definition.has_lost_pins
            || self.definition.has_lost_connections
            || self.doubtful.contains(wire)
    }

    fn wire_bits(&self, wire: &Bus, pin: usize) -> Checked<Range<u8>> {
        if self.pins[pin].role == Role::Internal && wire.subscript.is_some() {
            return fail(self.sliced_internal_pin(wire));
        }
        selected_bits(wire, &self.pins[pin])
    }

    fn sliced_internal_pin(&self, wire: &Bus) -> Diagnostic {
        let name = &wire.name.text;
        let message = format!(
            "{} is an internal pin, so it cannot have a subscript",
            quoted(name)
        );
        let ports = self.pins.ports().map(|pin| &*pin.name);
        let help = match closest(name, ports) {
            Some(meant) if self.pins.index_of(name).is_none() => {
                format!("did you mean {}?", quoted(meant))
            }
            _ => format!(
                "give those bits a name of their own where they are made, as in 'out{}=piece'",
                &wire.text()[name.len()..]
            ),
        };
        Diagnostic::error(wire.span, message).with_help(help)
    }

    fn check_widths(
        &self,
        written: &syntax::Connection,
        chip: &Chip,
        pin_bits: &Range<u8>,
        wire_bits: &Range<u8>,
        wire_pin: usize,
    ) -> Checked<()> {
        if pin_bits.len() == wire_bits.len() {
            return Ok(());
        }
        let message = format!(
            "the widths differ: {} of {} has {}, but {} has {}",
            quoted(&written.pin.text()),
            quoted(&chip.name),
            counted(pin_bits.len(), "bit"),
            quoted(&written.wire.text()),
            wire_bits.len()
        );
        let mut error = Diagnostic::error(written.wire.span, message);
        let is_internal = self.pins[wire_pin].role == Role::Internal;
        if is_internal {
            error = error.with_note(self.pins[wire_pin].span, "it gets its width here");
        }
        let subscript = subscript_text(0..pin_bits.len().min(wire_bits.len()));
        let example = if pin_bits.len() > wire_bits.len() {
            format!("'{}{subscript}'", written.pin.name.text)
        } else if is_internal {
            format!("'out{subscript}=piece' on the part that drives it")
        } else {
            format!("'{}{subscript}'", written.wire.name.text)
        };
        fail(error.with_help(format!(
            "choose some bits of the wider one, as in {example}"
        )))
    }

    fn warn_of_undriven_outputs(&mut self) {
        // A chip without parts gets one warning of its own.
        if self.definition.parts.is_empty() {
            return;
        }
        let internal = self.pins.with_role(Role::Internal);
        let internal: Vec<_> = internal.map(|pin| &*pin.name).collect();
        let mut warnings = 0;
        for (index, pin) in self.pins.iter().enumerate() {
            if pin.role != Role::Output || self.may_have_hidden_source(&pin.name) {
                continue;
            }
            let undriven: Vec<_> = (0..pin.width)
                .filter(|&bit| !self.driven.contains_key(&(index, bit)))
                .map(usize::from)
                .collect();
            if undriven.is_empty() {
                continue;
            }
            let mut what = quoted(&pin.name);
            if undriven.len() < usize::from(pin.width) {
                let runs: Vec<_> = undriven
                    .chunk_by(|bit, next| bit + 1 == *next)
                    .map(|run| subscript_text(run[0]..run[0] + run.len()))
                    .map(|subscript| quoted(&format!("{}{subscript}", pin.name)))
                    .collect();
                what = runs.join(" or ");
            }
            let message = format!("nothing drives the output {what}, so it is always 0");
            let mut warning = Diagnostic::warning(pin.span, message);
            if let Some(misspelt) = closest(&pin.name, internal.iter().copied()) {
                warning = warning.with_help(format!("was {} meant for it?", quoted(misspelt)));
            }
            warning.warning = Some(Warning::UndrivenOutput);
            self.session.report(warning);
            warnings += 1;
            if warnings > limits::WARNINGS {
                return;
            }
        }
    }
}

fn fail<T>(error: Diagnostic) -> Checked<T> {
    Err(Some(error))
}

/// "[3]" or "[0..7]"
fn subscript_text(bits: Range<usize>) -> String {
    if bits.len() == 1 {
        format!("[{}]", bits.start)
    } else {
        format!("[{}..{}]", bits.start, bits.end - 1)
    }
}

/// Gives some bits a source. If one of them has one already, returns where it got that.
fn claim(sources: &mut Sources, pin: usize, bits: Range<u8>, span: Span) -> Option<Span> {
    let mut earlier = None;
    for bit in bits {
        if let Some(first) = sources.insert((pin, bit), span) {
            earlier = Some(first);
        }
    }
    earlier
}

fn selected_bits(bus: &Bus, pin: &Pin) -> Checked<Range<u8>> {
    let Some(Subscript { first, last }) = bus.subscript else {
        return Ok(0..pin.width);
    };
    let name = &bus.name.text;
    if first > last {
        let message = format!("the bits of {} are in the wrong order", quoted(&bus.text()));
        let help = format!("the lower one comes first: '{name}[{last}..{first}]'");
        return fail(Diagnostic::error(bus.span, message).with_help(help));
    }
    if last >= u32::from(pin.width) {
        let message = format!("{} has no bit {last}", quoted(name));
        let help = format!(
            "it has {}: '{name}{}'",
            counted(pin.width, "bit"),
            subscript_text(0..pin.width.into())
        );
        return fail(Diagnostic::error(bus.span, message).with_help(help));
    }
    Ok(first as u8..last as u8 + 1)
}

fn check_special_wire(written: &syntax::Connection, wire: Wire, bits: &Range<u8>) -> Checked<Wire> {
    let span = written.wire.span;
    if written.wire.subscript.is_some() {
        let message = format!("'{}' cannot have a subscript", written.wire.name.text);
        let error = Diagnostic::error(span, message);
        return fail(error.with_help("'true' and 'false' fill any width"));
    }
    if matches!(wire, Wire::Clock) && bits.len() > 1 {
        let message = format!(
            "'clk' has 1 bit, but {} has {}",
            quoted(&written.pin.text()),
            bits.len()
        );
        return fail(Diagnostic::error(span, message));
    }
    Ok(wire)
}

fn unknown_pin(part: &syntax::Part, written: &syntax::Connection, chip: &Chip) -> Diagnostic {
    let name = &written.pin.name;
    let message = format!("{} has no pin {}", quoted(&chip.name), quoted(&name.text));
    let error = Diagnostic::error(name.span, message);
    let used: FxHashSet<&str> = part
        .connections
        .iter()
        .map(|other| &*other.pin.name.text)
        .collect();
    let names = || chip.pins.ports().map(|pin| &*pin.name);
    let unused: Vec<_> = names().filter(|pin| !used.contains(pin)).collect();
    let meant = match unused[..] {
        [only] => closest(&name.text, names()).or(Some(only)),
        _ => closest(&name.text, names()),
    };
    let pins = chip.pins.describe();
    error.with_help(match meant {
        Some(meant) => format!("did you mean {}? Its pins are {pins}", quoted(meant)),
        None => format!("its pins are {pins}"),
    })
}
