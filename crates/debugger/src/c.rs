//! C, on the VM.

use quad_base::Style;
use quad_ir::{Encoding, SourceType, Type, Typed, eval};
use quad_vm::host::{Journal, Request};
use quad_vm::report::{Block, Pointee};
use quad_vm::{Checkpoint, Datum, Ending, Host, Machine, Pause, Word};

use crate::subject::{Culprit, Event, Location, Subject, Variable};
use crate::value::{Place, Value};

pub struct C<H> {
    pub machine: Machine,
    pub journal: Journal<H>,
    /// The furthest that the machine has run, and so how far its warnings have been given.
    frontier: u64,
    warnings: String,
}

impl<H: Host> C<H> {
    /// The machine's image must mark its lines.
    pub fn new(machine: Machine, host: H) -> Self {
        C {
            machine,
            journal: Journal::new(host),
            frontier: 0,
            warnings: String::new(),
        }
    }

    fn location(&self, place: quad_vm::Place) -> Location<'_> {
        Location {
            session: self.machine.image().session(place),
            loc: place.loc,
        }
    }

    /// Notes what the steps up to `pause` have to tell.
    fn arrive(&mut self, pause: Pause) -> Event {
        for warning in self.machine.take_warnings() {
            if self.clock() > self.frontier {
                self.warnings += &warning.render(self.machine.image(), Style::Plain);
            }
        }
        self.frontier = self.frontier.max(self.clock());
        match pause {
            Pause::Line {
                is_new: true,
                is_first,
            } => Event::Line { is_first },
            Pause::Line { .. } => Event::Within,
            Pause::Steps => Event::Between,
            Pause::Waiting => Event::Waiting,
            Pause::Ended => Event::Ended,
        }
    }

    fn function_name(&self, pointer: Place) -> Option<&str> {
        let SourceType::Function { .. } = pointer.ty.pointee()?.kind() else {
            return None;
        };
        let address = Value::Place(pointer).integer(self).ok()?;
        self.machine.narrator().function_at(address as u64)
    }

    fn complex(&self, address: u64, size: u64) -> Option<String> {
        let float = [Type::F32, Type::F64, Type::F80]
            .into_iter()
            .find(|float| 2 * u64::from(float.size()) == size)?;
        let half = |address| {
            let datum = self.read(address, (float.bits() / 8).into())?;
            datum
                .is_defined()
                .then(|| eval::format_float(float, datum.bits))
        };
        let (Some(real), Some(imaginary)) = (half(address), half(address + size / 2)) else {
            return Some("<uninitialized>".into());
        };
        Some(format!("{real} + {imaginary}i"))
    }
}

fn variable(variable: quad_vm::report::Variable) -> Variable {
    Variable {
        place: Place::new(variable.address, variable.ty),
        name: variable.name.into(),
        is_parameter: variable.is_parameter,
        is_hidden: variable.is_hidden,
        owner: variable.function.map(String::from),
    }
}

impl<H: Host> Subject for C<H> {
    type Checkpoint = Checkpoint;
    const UNIT_BITS: u32 = 8;

    fn clock(&self) -> u64 {
        self.machine.steps()
    }

    fn advance(&mut self, until: u64) -> Event {
        let pause = self.machine.run(&mut self.journal, until);
        self.arrive(pause)
    }

    fn hurry(&mut self, until: u64) -> Event {
        loop {
            match self.machine.run(&mut self.journal, until) {
                Pause::Line { .. } if !self.journal.host.wants_pause() => {}
                pause => return self.arrive(pause),
            }
        }
    }

    fn checkpoint(&self, earlier: Option<&Checkpoint>) -> Checkpoint {
        self.machine.checkpoint(earlier)
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        self.machine.restore(checkpoint);
    }

    fn weight(checkpoint: &Checkpoint) -> usize {
        checkpoint.weight()
    }

    fn flush(&mut self) -> String {
        self.journal.host.serve(u64::MAX, Request::Flush);
        std::mem::take(&mut self.warnings)
    }

    fn ending(&self) -> Option<String> {
        let ending = self.machine.ending()?;
        let reports: String = ending
            .reports()
            .iter()
            .map(|report| report.render(self.machine.image(), Style::Plain))
            .collect();
        Some(match ending {
            Ending::Exited { status, .. } => {
                format!("{reports}The program has ended with status {status}.\n")
            }
            _ => reports,
        })
    }

    fn has_failed(&self) -> bool {
        !matches!(self.machine.ending(), None | Some(Ending::Exited { .. }))
    }

    fn culprit(&self) -> Option<Culprit> {
        Some(match self.machine.culprit()? {
            (pointer, 0) => Culprit::Object(pointer.shadow),
            (pointer, size) => Culprit::Value(pointer.bits, size.into()),
        })
    }

    fn is_alive(&self, object: u64) -> bool {
        self.machine.narrator().is_live(Word {
            bits: 0,
            shadow: object,
        })
    }

    fn depth(&self) -> usize {
        self.machine.own_depth()
    }

    fn line(&self) -> u32 {
        self.machine.line_and_call().0
    }

    fn frame(&self, frame: usize) -> Option<(String, String, Location<'_>)> {
        let frame = self.machine.narrator().frame(frame)?;
        let arguments = Vec::from_iter(
            frame
                .arguments
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );
        Some((
            frame.function,
            format!("({})", arguments.join(", ")),
            self.location(frame.place),
        ))
    }

    fn lines(&self) -> Vec<(String, Location<'_>)> {
        let lines = self.machine.image().lines();
        lines
            .flat_map(|(function, places)| {
                places.map(move |place| (function.into(), self.location(place)))
            })
            .collect()
    }

    fn locals(&self, frame: usize) -> Vec<Variable<'_>> {
        self.machine
            .narrator()
            .locals(frame)
            .into_iter()
            .map(variable)
            .collect()
    }

    fn lookup(&self, name: &str, frame: usize) -> Option<Value<'_>> {
        let narrator = self.machine.narrator();
        match narrator.global(name, frame).map(variable) {
            Some(global) => Some(Value::Place(global.place)),
            None if name == "NULL" => Some(Value::Integer(0)),
            None => narrator.enumerator(name).map(Value::Integer),
        }
    }

    fn registers(&self) -> Vec<(&'static str, u64)> {
        ["pc", "sp", "bp"]
            .into_iter()
            .zip(self.machine.pc_sp_bp().map(u64::from))
            .collect()
    }

    fn read(&self, address: u64, size: u64) -> Option<Datum> {
        self.machine.narrator().read(address, size)
    }

    fn size_of(&self, ty: Typed) -> u64 {
        ty.size().unwrap_or(0)
    }

    fn show(&self, place: Place) -> String {
        let size = self.size_of(place.ty);
        if let Some(name) = self.function_name(place) {
            return name.into();
        }
        if let SourceType::Base {
            encoding: Encoding::Complex | Encoding::Decimal,
            ..
        } = place.ty.kind()
            && let Some(text) = self.complex(place.address, size)
        {
            return text;
        }
        self.machine
            .narrator()
            .value(place.address, size, Some(place.ty))
    }

    fn globals(&self) -> Vec<Variable<'_>> {
        let globals = self.machine.narrator().globals();
        globals.into_iter().map(variable).collect()
    }

    fn blocks(&self) -> Vec<Block> {
        self.machine.narrator().blocks()
    }

    fn allocation(&self, block: &Block) -> Option<(Location<'_>, Option<Typed<'_>>)> {
        let (place, ty) = self.machine.narrator().allocation(block.site[0])?;
        Some((self.location(place), ty))
    }

    fn pointee(&self, place: Place) -> Option<Pointee> {
        place.ty.pointee()?;
        self.machine.narrator().pointee(place.address)
    }
}
