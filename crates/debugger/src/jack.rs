//! Jack and VM code, on the VM emulator. Jack's types are described as C's are, with a word in place of a byte.

use std::collections::HashMap;
use std::ops::Range;

use quad_base::{IdVec, Loc, Session, Symbol};
use quad_hack::emulator::{self, Fault, Machine, Vm};
use quad_hack::memory::{ARG, FRAME_WORDS, LCL, SP, STACK, TEMP, THAT, THIS};
use quad_hack::run::Replay;
use quad_hack::vm::{Command, Origin, Segment};
use quad_ir::{Encoding, Member, RecordKind, SourceType, SourceTypeId, Typed};
use quad_jack::Project;
use quad_jack::ast::{SubroutineKind, Type, VariableKind};
use quad_vm::report::Block;

use crate::hack::{Hack, Source};
use crate::subject::{Event, Variable};
use crate::value::{Place, Value};

const WORD: SourceTypeId = SourceTypeId::new(0);
const WORDS: SourceTypeId = SourceTypeId::new(4);

#[derive(Clone)]
struct Declared {
    name: String,
    kind: VariableKind,
    index: u16,
    ty: SourceTypeId,
}

/// The variables that each of the user's Jack functions can see, and their types.
pub struct Names {
    types: IdVec<SourceTypeId, SourceType>,
    scopes: HashMap<String, Vec<Declared>>,
    /// The type of `this` in each constructor, where it is no argument.
    constructed: HashMap<String, SourceTypeId>,
}

impl Default for Names {
    fn default() -> Names {
        let mut types = IdVec::new();
        for name in ["int", "char", "boolean"] {
            types.push(SourceType::Base {
                name: name.into(),
                size: 1,
                encoding: Encoding::Signed,
            });
        }
        // The type of an `Array`, and of any object whose class is not known.
        types.push(SourceType::Pointer(WORD));
        types.push(SourceType::Array {
            element: WORD,
            length: None,
        });
        Names {
            types,
            scopes: HashMap::new(),
            constructed: HashMap::new(),
        }
    }
}

impl Names {
    pub fn of(project: &Project, session: &Session) -> Names {
        let mut names = Names::default();
        let text = |symbol: Symbol| session.names.text(symbol).into_owned();
        let classes = Vec::from_iter(
            project
                .units
                .iter()
                .filter_map(|unit| Some((unit.syntax.class.as_ref()?, unit.symbols.as_ref()?))),
        );
        // Each class will have a record, and then a pointer to that.
        let first = names.types.len();
        let type_of = |ty: Type| {
            SourceTypeId::new(match ty {
                Type::Int | Type::Void => 0,
                Type::Char => 1,
                Type::Boolean => 2,
                Type::Class(name) => classes
                    .iter()
                    .position(|(class, _)| class.name.symbol == name)
                    .map_or(3, |position| first + 2 * position + 1),
            })
        };
        let declared = |variable: &quad_jack::symbols::Variable| Declared {
            name: text(variable.name.symbol),
            kind: variable.kind,
            index: variable.index as u16,
            ty: type_of(variable.ty),
        };
        for (class, symbols) in &classes {
            let shared = Vec::from_iter(symbols.class.variables.iter().map(declared));
            let fields = shared
                .iter()
                .filter(|variable| variable.kind == VariableKind::Field);
            let members = Vec::from_iter(fields.map(|field| Member {
                name: Some(field.name.clone()),
                ty: field.ty,
                bit_offset: 8 * u64::from(field.index),
                bit_width: None,
            }));
            let size = Some(members.len() as u64);
            let record = names.types.push(SourceType::Record {
                kind: RecordKind::Struct,
                tag: Some(text(class.name.symbol)),
                size,
                members,
                loc: Loc::NONE,
            });
            let object = names.types.push(SourceType::Pointer(record));
            for (subroutine, table) in class.subroutines.iter().zip(&symbols.subroutines) {
                let variables = table
                    .variables
                    .iter()
                    .map(declared)
                    .chain(shared.iter().cloned());
                let name = format!(
                    "{}.{}",
                    text(class.name.symbol),
                    text(subroutine.name.symbol)
                );
                if subroutine.kind == SubroutineKind::Constructor {
                    names.constructed.insert(name.clone(), object);
                }
                names.scopes.insert(name, variables.collect());
            }
        }
        names
    }

    fn typed(&self, id: SourceTypeId) -> Typed<'_> {
        Typed::new(&self.types, Some(id)).expect("the type has an id")
    }

    pub(crate) fn word(&self) -> Typed<'_> {
        self.typed(WORD)
    }

    /// A stretch of RAM, as an array.
    pub(crate) fn words(&self, name: &str, addresses: Range<u16>) -> Variable<'_> {
        let ty = self
            .typed(WORDS)
            .with_lengths(|_| Some(addresses.len() as u32));
        Variable::new(name, Place::new(addresses.start.into(), ty))
    }
}

/// A line of the linked VM code.
struct Line {
    loc: Loc,
    function: String,
    is_users: bool,
    point: Option<(Event, u32)>,
}

pub struct Commands(Vec<Line>);

pub type Jack<'a> = Hack<'a, Commands>;

impl<'a> Jack<'a> {
    pub fn of_vm(session: &'a Session, names: Names, replay: Replay<'a, Vm>) -> Self {
        let program = replay.machine().program();
        let mut lines = Vec::new();
        for function in program.functions.as_slice() {
            let is_users = function.origin != Origin::Os;
            let mut previous = None;
            let header = program.lines[function.lines.start].span;
            for line in &program.lines[function.lines.clone()] {
                let number = session
                    .sources
                    .file_and_line(line.span.start)
                    .map(|(_, number)| number);
                // Before `function` has run, a call has no locals. A label takes no step, but may be jumped to.
                let event = match line.command {
                    _ if !is_users || line.command.defined_function().is_some() => None,
                    // This sets `this`.
                    _ if function.origin == Origin::Jack && line.span == header => None,
                    Command::Label(_) => {
                        previous = previous.map(|_| 0);
                        None
                    }
                    Command::Goto(_) if function.origin == Origin::Jack => Some(Event::Within),
                    _ if previous == number => Some(Event::Within),
                    _ => Some(Event::Line {
                        is_first: std::mem::replace(&mut previous, number).is_none(),
                    }),
                };
                lines.push(Line {
                    loc: line.span.start,
                    function: session.names.text(function.name).into(),
                    is_users,
                    point: event.zip(number),
                });
            }
        }
        Hack {
            session,
            replay,
            source: Commands(lines),
            names,
            has_begun: false,
        }
    }
}

/// A call of the user's, with the bases of its segments.
struct Call {
    line: usize,
    bases: [u16; 5],
    /// Where its working stack ends.
    top: u16,
}

/// The OS's own blocks are not the program's business.
fn block((tag, block): (u16, &emulator::Block)) -> Option<Block> {
    let line = block.allocated_at?.line as u32;
    Some(Block {
        id: tag.into(),
        rank: tag.into(),
        address: block.start.into(),
        size: block.size.into(),
        is_freed: block.is_freed,
        has_contents: !block.is_freed,
        site: [line, 0],
    })
}

impl Commands {
    fn call(&self, vm: &Vm, frame: usize) -> Option<Call> {
        let ram = vm.ram();
        // A frame holds its caller's bases just as the first words of RAM hold the current ones.
        let homes = std::iter::once(0).chain(ram.frames());
        let calls = vm.line().into_iter().chain(vm.callers()).zip(homes);
        let mut top = ram.pointer(SP);
        let mut inner = 0;
        for (line, home) in calls {
            let bases = [SP, LCL, ARG, THIS, THAT].map(|pointer| ram.pointer(home + pointer));
            if self.0[line].is_users {
                if inner == frame {
                    return Some(Call { line, bases, top });
                }
                inner += 1;
            }
            top = bases[usize::from(ARG)];
        }
        None
    }

    fn variables<'a>(
        &self,
        names: &'a Names,
        vm: &Vm,
        frame: usize,
    ) -> Vec<(VariableKind, Variable<'a>)> {
        let Some(call) = self.call(vm, frame) else {
            return Vec::new();
        };
        let variable = |declared: &Declared| {
            let base = match declared.kind {
                VariableKind::Local => call.bases[usize::from(LCL)],
                VariableKind::Argument => call.bases[usize::from(ARG)],
                VariableKind::Field => call.bases[usize::from(THIS)],
                VariableKind::Static => vm.static_address(call.line, declared.index)?,
            };
            let index = if declared.kind == VariableKind::Static {
                0
            } else {
                declared.index
            };
            let place = Place::new(base.wrapping_add(index).into(), names.typed(declared.ty));
            Some((
                declared.kind,
                Variable {
                    is_parameter: declared.kind == VariableKind::Argument,
                    ..Variable::new(&declared.name, place)
                },
            ))
        };
        names
            .scopes
            .get(&self.0[call.line].function)
            .into_iter()
            .flatten()
            .filter_map(variable)
            .collect()
    }
}

impl Source for Commands {
    type Machine = Vm;

    fn point(&self, vm: &Vm) -> Option<(Event, u32)> {
        self.0[vm.line()?].point
    }

    fn depth(&self, vm: &Vm) -> usize {
        vm.line()
            .into_iter()
            .chain(vm.callers())
            .filter(|&line| self.0[line].is_users)
            .count()
    }

    fn frame(&self, vm: &Vm, frame: usize) -> Option<(String, Loc)> {
        let line = &self.0[self.call(vm, frame)?.line];
        Some((line.function.clone(), line.loc))
    }

    fn lines(&self) -> Vec<(String, Loc)> {
        let starts = self
            .0
            .iter()
            .filter(|line| matches!(line.point, Some((Event::Line { .. }, _))));
        starts
            .map(|line| (line.function.clone(), line.loc))
            .collect()
    }

    fn locals<'a>(&'a self, names: &'a Names, vm: &Vm, frame: usize) -> Vec<Variable<'a>> {
        let own = self
            .variables(names, vm, frame)
            .into_iter()
            .filter(|(kind, _)| matches!(kind, VariableKind::Local | VariableKind::Argument));
        own.map(|(_, variable)| variable).collect()
    }

    fn lookup<'a>(
        &'a self,
        names: &'a Names,
        vm: &Vm,
        name: &str,
        frame: usize,
    ) -> Option<Value<'a>> {
        if let Some((_, variable)) = self
            .variables(names, vm, frame)
            .into_iter()
            .find(|(_, variable)| variable.name == name)
        {
            return Some(Value::Place(variable.place));
        }
        let call = self.call(vm, frame)?;
        let base = match name {
            "temp" => TEMP,
            "static" => vm.static_address(call.line, 0)?,
            _ => {
                call.bases[1 + ["local", "argument", "this", "that"]
                    .iter()
                    .position(|&segment| segment == name)?]
            }
        };
        Some(Value::Pointer(base.into(), names.word()))
    }

    fn registers(&self, vm: &Vm) -> Vec<(&'static str, u64)> {
        ["SP", "LCL", "ARG", "THIS", "THAT"]
            .into_iter()
            .zip(SP..)
            .map(|(name, address)| (name, vm.ram().pointer(address).into()))
            .collect()
    }

    /// The static variables. Those of VM code are as many as its commands use.
    fn globals<'a>(&'a self, names: &'a Names, vm: &Vm) -> Vec<Variable<'a>> {
        let mut globals: Vec<Variable> = Vec::new();
        for (position, line) in vm.program().lines.iter().enumerate() {
            let (Command::Push(Segment::Static, index) | Command::Pop(Segment::Static, index)) =
                line.command
            else {
                continue;
            };
            let Line {
                function, is_users, ..
            } = &self.0[position];
            let Some(address) = vm.static_address(position, index).map(u64::from) else {
                continue;
            };
            if !is_users || globals.iter().any(|known| known.place.address == address) {
                continue;
            }
            let mut scope = names.scopes.get(function).into_iter().flatten();
            let declared = scope.find(|own| own.kind == VariableKind::Static && own.index == index);
            let mut variable = match declared {
                Some(declared) => Variable::new(
                    &declared.name,
                    Place::new(address, names.typed(declared.ty)),
                ),
                None => Variable::new(format!("static {index}"), Place::new(address, names.word())),
            };
            variable.owner = function.split_once('.').map(|(class, _)| class.into());
            globals.push(variable);
        }
        globals.sort_by_key(|variable| variable.place.address);
        globals
    }

    fn segments<'a>(&'a self, names: &'a Names, vm: &Vm, frame: usize) -> Vec<Variable<'a>> {
        let Some(call) = self.call(vm, frame) else {
            return Vec::new();
        };
        let function = &self.0[call.line].function;
        if let Some(&object) = names.constructed.get(function)
            && frame == 0
            && vm.line() == Some(call.line)
        {
            return vec![Variable::new(
                "this",
                Place::new(THIS.into(), names.typed(object)),
            )];
        }
        if names.scopes.contains_key(function) {
            return Vec::new();
        }
        let program = vm.program();
        let first = program.lines[program.function_at(call.line).lines.start];
        let Command::Function { locals: count, .. } = first.command else {
            return vec![names.words("stack", STACK..call.top)];
        };
        let locals = call.bases[usize::from(LCL)];
        let stack = locals.saturating_add(count);
        vec![
            names.words(
                "argument",
                call.bases[usize::from(ARG)]..locals.saturating_sub(FRAME_WORDS),
            ),
            names.words("local", locals..stack),
            names.words("stack", stack..call.top),
        ]
    }

    fn blocks(&self, vm: &Vm) -> Vec<Block> {
        vm.blocks().filter_map(block).collect()
    }

    fn block_named_at(&self, vm: &Vm, address: u16) -> Option<Block> {
        block(vm.block_named_at(address)?)
    }

    fn allocation(&self, block: &Block) -> Option<Loc> {
        Some(self.0.get(block.site[0] as usize)?.loc)
    }

    fn freed_block(&self, replay: &Replay<Vm>) -> Option<u64> {
        let Fault::Heap(fault) = replay.fault()? else {
            return None;
        };
        (!replay.machine().is_block_in_use(fault.block())).then_some(fault.block().into())
    }

    fn is_alive(&self, vm: &Vm, block: u64) -> bool {
        vm.is_block_in_use(block as u16)
    }
}
