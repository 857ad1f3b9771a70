//! What the two machines of the Hack platform share, and the CPU.

use quad_base::{Loc, Session, Style};
use quad_hack::asm::Rom;
use quad_hack::emulator::{Cpu, Machine};
use quad_hack::memory::{KEYBOARD, STATICS};
use quad_hack::run::{End, Replay};
use quad_ir::{SourceType, Typed};
use quad_vm::Datum;
use quad_vm::report::{Block, Pointee};

use crate::jack::Names;
use crate::subject::{Culprit, Event, Location, Subject, Variable};
use crate::value::{Place, Value};

/// A copy of either emulator takes about this much.
const WEIGHT: usize = 1 << 20;

/// What differs between the two: how a machine's state relates to the source.
pub trait Source {
    type Machine: Machine + Clone;

    /// Where the instruction that comes next stands in the user's code. It is `None` in the OS.
    fn point(&self, machine: &Self::Machine) -> Option<(Event, u32)>;
    fn depth(&self, machine: &Self::Machine) -> usize;
    fn frame(&self, machine: &Self::Machine, frame: usize) -> Option<(String, Loc)>;
    fn lines(&self) -> Vec<(String, Loc)>;
    fn locals<'a>(
        &'a self,
        names: &'a Names,
        machine: &Self::Machine,
        frame: usize,
    ) -> Vec<Variable<'a>>;
    fn lookup<'a>(
        &'a self,
        names: &'a Names,
        machine: &Self::Machine,
        name: &str,
        frame: usize,
    ) -> Option<Value<'a>>;
    fn registers(&self, machine: &Self::Machine) -> Vec<(&'static str, u64)>;
    fn globals<'a>(&'a self, names: &'a Names, machine: &Self::Machine) -> Vec<Variable<'a>>;

    // Only the VM emulator knows of calls and of the heap.
    fn segments<'a>(&'a self, _: &'a Names, _: &Self::Machine, _frame: usize) -> Vec<Variable<'a>> {
        Vec::new()
    }
    fn blocks(&self, _: &Self::Machine) -> Vec<Block> {
        Vec::new()
    }
    fn block_named_at(&self, _: &Self::Machine, _address: u16) -> Option<Block> {
        None
    }
    fn allocation(&self, _: &Block) -> Option<Loc> {
        None
    }
    /// The block that the machine's last fault found freed, and whether a block is in use.
    fn freed_block(&self, _: &Replay<Self::Machine>) -> Option<u64> {
        None
    }
    fn is_alive(&self, _: &Self::Machine, _: u64) -> bool {
        false
    }
}

pub struct Hack<'a, S: Source> {
    pub(crate) session: &'a Session,
    pub replay: Replay<'a, S::Machine>,
    pub(crate) source: S,
    pub(crate) names: Names,
    /// Whether the debugger has seen the machine as it was before its first step.
    pub(crate) has_begun: bool,
}

impl<S: Source> Subject for Hack<'_, S> {
    type Checkpoint = S::Machine;
    const UNIT_BITS: u32 = 16;

    /// A step that fails counts too, so that the end has a time of its own.
    fn clock(&self) -> u64 {
        self.replay.machine().steps() + u64::from(self.replay.has_ended())
    }

    fn advance(&mut self, until: u64) -> Event {
        loop {
            if std::mem::replace(&mut self.has_begun, true) && !self.replay.run(1) {
                return Event::Ended;
            }
            if let Some((event, _)) = self.source.point(self.replay.machine()) {
                return event;
            }
            if self.clock() >= until {
                return Event::Between;
            }
        }
    }

    fn hurry(&mut self, until: u64) -> Event {
        let steps = until.saturating_sub(self.clock()).max(1);
        if self.replay.run(steps) {
            Event::Between
        } else {
            Event::Ended
        }
    }

    fn checkpoint(&self, _: Option<&S::Machine>) -> S::Machine {
        self.replay.machine().clone()
    }

    fn restore(&mut self, checkpoint: &S::Machine) {
        self.replay.restore(checkpoint.clone());
    }

    fn weight(_: &S::Machine) -> usize {
        WEIGHT
    }

    fn flush(&mut self) -> String {
        self.replay
            .flush()
            .err()
            .map(|error| format!("The program's text cannot be written: {error}\n"))
            .unwrap_or_default()
    }

    fn ending(&self) -> Option<String> {
        Some(match self.replay.end()? {
            End::Fault(diagnostic) => diagnostic.render(self.session, Style::Plain),
            _ => "The program has ended.\n".into(),
        })
    }

    fn has_failed(&self) -> bool {
        self.replay.fault().is_some()
    }

    fn culprit(&self) -> Option<Culprit> {
        self.source.freed_block(&self.replay).map(Culprit::Object)
    }

    fn is_alive(&self, object: u64) -> bool {
        self.source.is_alive(self.replay.machine(), object)
    }

    fn depth(&self) -> usize {
        self.source.depth(self.replay.machine())
    }

    fn line(&self) -> u32 {
        self.source
            .point(self.replay.machine())
            .map_or(0, |(_, line)| line)
    }

    fn frame(&self, frame: usize) -> Option<(String, String, Location<'_>)> {
        let (name, loc) = self.source.frame(self.replay.machine(), frame)?;
        let parameters = self
            .locals(frame)
            .into_iter()
            .filter(|variable| variable.is_parameter);
        let arguments = Vec::from_iter(
            parameters.map(|variable| format!("{}={}", variable.name, self.show(variable.place))),
        );
        let arguments = if self.depth() > 0 {
            format!("({})", arguments.join(", "))
        } else {
            String::new()
        };
        Some((
            name,
            arguments,
            Location {
                session: self.session,
                loc,
            },
        ))
    }

    fn lines(&self) -> Vec<(String, Location<'_>)> {
        self.source
            .lines()
            .into_iter()
            .map(|(name, loc)| {
                (
                    name,
                    Location {
                        session: self.session,
                        loc,
                    },
                )
            })
            .collect()
    }

    fn locals(&self, frame: usize) -> Vec<Variable<'_>> {
        self.source
            .locals(&self.names, self.replay.machine(), frame)
    }

    fn lookup(&self, name: &str, frame: usize) -> Option<Value<'_>> {
        let word = self.names.word();
        let own = self
            .source
            .lookup(&self.names, self.replay.machine(), name, frame);
        own.or_else(|| match name {
            "RAM" => Some(Value::Pointer(0, word)),
            "true" => Some(Value::Integer(-1)),
            "false" | "null" => Some(Value::Integer(0)),
            _ => {
                let pointer = ["SP", "LCL", "ARG", "THIS", "THAT"]
                    .iter()
                    .position(|&own| own == name)
                    .map(|address| address as u64);
                let address = pointer.or_else(|| {
                    name.strip_prefix('R')?
                        .parse()
                        .ok()
                        .filter(|&address| address < 16)
                })?;
                Some(Value::Place(Place::new(address, word)))
            }
        })
    }

    fn registers(&self) -> Vec<(&'static str, u64)> {
        self.source.registers(self.replay.machine())
    }

    fn read(&self, address: u64, size: u64) -> Option<Datum> {
        (size == 1 && address <= KEYBOARD.into())
            .then(|| Datum::defined(self.replay.machine().ram().pointer(address as u16).into()))
    }

    fn size_of(&self, ty: Typed) -> u64 {
        if let SourceType::Pointer(_) = ty.kind() {
            1
        } else {
            ty.size().unwrap_or(1)
        }
    }

    fn show(&self, place: Place) -> String {
        let Some(word) = self.read(place.address, 1).map(|datum| datum.bits as i16) else {
            return "<no memory>".into();
        };
        match (place.ty.kind(), word) {
            (SourceType::Pointer(_), 0) => "null".into(),
            (SourceType::Base { name, .. }, 0 | -1) if name == "boolean" => (word != 0).to_string(),
            (SourceType::Base { name, .. }, 32..127) if name == "char" => {
                format!("{:?}", word as u8 as char)
            }
            _ => word.to_string(),
        }
    }

    fn globals(&self) -> Vec<Variable<'_>> {
        let mut globals = self.source.globals(&self.names, self.replay.machine());
        globals.push(self.names.words("RAM", 0..KEYBOARD + 1));
        globals
    }

    fn segments(&self, frame: usize) -> Vec<Variable<'_>> {
        self.source
            .segments(&self.names, self.replay.machine(), frame)
    }

    fn blocks(&self) -> Vec<Block> {
        self.source.blocks(self.replay.machine())
    }

    fn allocation(&self, block: &Block) -> Option<(Location<'_>, Option<Typed<'_>>)> {
        let location = Location {
            session: self.session,
            loc: self.source.allocation(block)?,
        };
        Some((location, Some(self.names.word())))
    }

    /// Jack's types are only hints, so any word may hold an object.
    fn pointee(&self, place: Place) -> Option<Pointee> {
        let address = self.read(place.address, 1)?.bits as u64;
        let block = self
            .source
            .block_named_at(self.replay.machine(), place.address as u16)?;
        let is_inside = (block.address..block.address + block.size).contains(&address);
        is_inside.then_some(Pointee {
            address,
            block: Some(block),
        })
    }
}

/// Hack assembly or machine code. Each instruction is a line.
pub struct Instructions {
    /// For each address: its place, its line, and the label that it is under.
    places: Vec<(Loc, u32, String, bool)>,
    /// What each `@name` stands for.
    symbols: Vec<(String, u16)>,
    /// The names that the assembler gave the words from [`STATICS`] on.
    variables: Vec<String>,
}

impl<'a> Hack<'a, Instructions> {
    pub fn of_cpu(session: &'a Session, rom: &Rom, replay: Replay<'a, Cpu>) -> Self {
        let mut source = Instructions {
            places: Vec::new(),
            symbols: Vec::new(),
            variables: Vec::new(),
        };
        for (address, span) in rom.spans.iter().enumerate() {
            let line = session
                .sources
                .file_and_line(span.start)
                .map_or(0, |(_, line)| line);
            let region = rom.region_at(address);
            let is_first = region.is_some_and(|region| region.addresses.start == address);
            source.places.push((
                span.start,
                line,
                region.map_or("ROM".into(), |region| region.name.clone()),
                is_first,
            ));
            if let Some((_, [b'@', rest @ ..])) = session.sources.line_around(span.start) {
                let name: String = String::from_utf8_lossy(rest)
                    .split([' ', '\t', '/', '\r'])
                    .next()
                    .unwrap_or_default()
                    .into();
                let next = usize::from(STATICS) + source.variables.len();
                if usize::from(rom.words[address]) == next
                    && is_variable(&name, span.start, session)
                {
                    source.variables.push(name.clone());
                }
                source.symbols.push((name, rom.words[address]));
            }
        }
        Hack {
            session,
            replay,
            source,
            names: Names::default(),
            has_begun: false,
        }
    }
}

/// Whether `@name` at `loc` is neither a number nor a label.
fn is_variable(name: &str, loc: Loc, session: &Session) -> bool {
    let Some((file, _)) = session.sources.file_and_offset(loc) else {
        return false;
    };
    let text = String::from_utf8_lossy(&session.sources.file(file).text);
    let label = format!("({name})");
    name.parse::<u16>().is_err()
        && !text
            .lines()
            .any(|line| line.trim_start().starts_with(&label))
}

impl Source for Instructions {
    type Machine = Cpu;

    fn point(&self, cpu: &Cpu) -> Option<(Event, u32)> {
        self.places
            .get(cpu.registers.pc)
            .map(|&(_, line, _, is_first)| (Event::Line { is_first }, line))
    }

    fn depth(&self, _: &Cpu) -> usize {
        0
    }

    fn frame(&self, cpu: &Cpu, frame: usize) -> Option<(String, Loc)> {
        self.places
            .get(cpu.registers.pc)
            .filter(|_| frame == 0)
            .map(|(loc, _, name, _)| (name.clone(), *loc))
    }

    fn lines(&self) -> Vec<(String, Loc)> {
        self.places
            .iter()
            .map(|(loc, _, name, _)| (name.clone(), *loc))
            .collect()
    }

    fn locals<'a>(&'a self, _: &'a Names, _: &Cpu, _: usize) -> Vec<Variable<'a>> {
        Vec::new()
    }

    fn lookup<'a>(
        &'a self,
        names: &'a Names,
        cpu: &Cpu,
        name: &str,
        _: usize,
    ) -> Option<Value<'a>> {
        let address = match name {
            "A" => return Some(Value::Integer(cpu.registers.a.into())),
            "D" => return Some(Value::Integer(cpu.registers.d.into())),
            "PC" => return Some(Value::Integer(cpu.registers.pc as i128)),
            "M" => cpu.registers.a as u16,
            _ => self.symbols.iter().find(|(own, _)| own == name)?.1,
        };
        Some(Value::Place(Place::new(address.into(), names.word())))
    }

    fn globals<'a>(&'a self, names: &'a Names, _: &Cpu) -> Vec<Variable<'a>> {
        let mut globals = vec![names.words("R", 0..STATICS)];
        for (name, address) in self.variables.iter().zip(STATICS..) {
            globals.push(Variable::new(
                name,
                Place::new(address.into(), names.word()),
            ));
        }
        globals
    }

    fn registers(&self, cpu: &Cpu) -> Vec<(&'static str, u64)> {
        vec![
            ("PC", cpu.registers.pc as u64),
            ("A", cpu.registers.a as u64),
            ("D", cpu.registers.d as u64),
        ]
    }
}
