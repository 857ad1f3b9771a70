//! Starting a program: finding its imports, filling its data segment, and calling `main`.

use std::io;
use std::os::unix::ffi::OsStrExt;

use quad_base::{IdVec, Loc};
use quad_host::{Libraries, Stubs};
use quad_ir::{Definition, GlobalId, Linkage, Op, Signature, Type};

use super::threads::{MAIN, Thread};
use super::{Cpu, Machine, Process, Unwind};
use crate::image::{FunctionId, Image, ImportId, Symbol, VariableId};
use crate::library::{self, Linked};
use crate::memory::objects::{Flag, Origin};
use crate::memory::{Contents, Datum, Memory, Pointer, REGION, shadow};
use crate::native::Native;
use crate::report::{Kind, Place, Report};
use crate::{Ending, Settings, Supervisor};

/// Runs a program that has linked. It takes over the process, which the supervisor ends.
pub fn run(
    image: Image,
    libraries: Libraries,
    settings: Settings,
    supervisor: Box<dyn Supervisor>,
) -> ! {
    let imports = Linked::find_all(image.imports.as_slice(), &libraries).collect();
    let prepared = check_complete(&image, &imports).and_then(|main| {
        match prepare(&image, &imports, &settings) {
            Ok((stubs, machine)) => Ok((main, stubs, machine)),
            Err(error) => {
                let report = Report::error(
                    Place::NONE,
                    format!("cannot set aside memory for the VM: {error}"),
                );
                Err(report
                    .with_help("it needs much address space, though little memory; see 'ulimit -v'")
                    .into())
            }
        }
    });
    let (main, stubs, machine) =
        prepared.unwrap_or_else(|report| supervisor.finish(Ending::Refused(*report), &image));
    let process = Process {
        image,
        settings,
        libraries,
        supervisor,
        imports,
        stubs,
        turns: Default::default(),
        is_over: false.into(),
    };
    let process: &'static Process = Box::leak(Box::new(process));
    process.turns.start(machine);
    quad_host::admit(process, || {
        let mut cpu = process.take_turn();
        let status = cpu.start(main);
        library::end_main_thread(&mut cpu, status.ok())
    });
    let report = Report::error(Place::NONE, "this process already runs a program");
    process
        .supervisor
        .finish(Ending::Refused(report), &process.image)
}

/// Finds `main`, and makes sure that all the names that the program uses have definitions.
fn check_complete(
    image: &Image,
    imports: &IdVec<ImportId, Linked>,
) -> Result<FunctionId, Box<Report>> {
    let is_missing = |symbol| matches!(symbol, Symbol::Import(import) if imports[import].is_missing() && image.imports[import].resolver.is_none());
    for (id, unit) in image.units.iter().filter(|(_, unit)| {
        unit.symbols
            .as_slice()
            .iter()
            .any(|&symbol| is_missing(symbol))
    }) {
        let is_needed = |global: GlobalId| {
            is_missing(unit.symbols[global]) && unit.module.globals[global].linkage != Linkage::Weak
        };
        let mut uses = Vec::new();
        for function in image
            .functions
            .as_slice()
            .iter()
            .filter(|routine| routine.unit == id)
            .map(|routine| &routine.ir)
        {
            for &value in function
                .layout
                .iter()
                .flat_map(|&block| function.insts_of(block))
            {
                function.for_each_operand(value, |operand| match function.op(operand) {
                    Op::GlobalAddress { global, .. } if is_needed(global.id) => {
                        uses.push((global.id, function.insts[value].loc))
                    }
                    _ => {}
                });
            }
        }
        for global in unit.module.globals.as_slice() {
            let Definition::Data(data) = &global.definition else {
                continue;
            };
            uses.extend(
                data.relocations
                    .iter()
                    .filter(|it| is_needed(it.target))
                    .map(|it| (it.target, global.loc)),
            );
        }
        if let Some(&(global, loc)) = uses.first() {
            return Err(undefined(
                &unit.module.globals[global].name,
                Place::new(id, loc),
                &unit.module.asm,
            )
            .into());
        }
    }
    if image.data_size.max(image.thread_local_size) > REGION / 2 {
        return Err(Report::unsupported(Place::NONE, "a program with so much static data").into());
    }
    let no_main = || Report::error(Place::NONE, "the program has no function called 'main'").into();
    image.main.ok_or_else(no_main)
}

fn undefined(name: &str, place: Place, asm: &[(String, Loc)]) -> Report {
    let report = Report::error(place, format!("undefined reference to '{name}'"));
    let mut with_math = Libraries::default();
    if asm.iter().any(|(text, _)| text.contains(name)) {
        report.with_help("the VM cannot run asm outside functions; run the program with '--native'")
    } else if with_math.load_maths().is_ok() && with_math.symbol(name).is_some() {
        report.with_help("the mathematical functions are in a library of their own: add '-lm'")
    } else {
        report.with_help("add the file that defines it, or its library with '-l'")
    }
}

fn prepare(
    image: &Image,
    imports: &IdVec<ImportId, Linked>,
    settings: &Settings,
) -> io::Result<(Stubs, Machine)> {
    let stubs = Stubs::new(image.functions.len() + imports.len())?;
    let mut memory = Memory::new(if settings.allowed.contains(&Kind::Uninitialized) {
        0
    } else {
        shadow::UNDEFINED
    })?;
    let thread = Thread::new(MAIN, &mut memory, None).ok_or(io::ErrorKind::OutOfMemory)?;
    let import_addresses = imports
        .iter()
        .map(|(id, linked)| match linked.is_built_in() {
            true => stubs.address(image.functions.len() + id.index()),
            false => linked.address,
        });
    let machine = Machine {
        native: Native::new(image)?,
        memory,
        thread,
        others: Vec::new(),
        variables: IdVec::new(),
        import_addresses: import_addresses.collect(),
        library: Default::default(),
        chains: Default::default(),
        asm_stubs: Default::default(),
        watch: super::watch::Watch::new(settings.watched_lines),
        fuel: 0,
        reserve: settings
            .max_steps
            .unwrap_or(u64::MAX)
            .min(i64::MAX as u64 / 2) as i64,
    };
    Ok((stubs, machine))
}

impl Cpu {
    fn start(&mut self, main: FunctionId) -> Result<Datum, Unwind> {
        self.create_variables();
        self.create_thread_locals();
        self.initialize_variables();
        let image = self.image;
        for (import, resolver) in image
            .imports
            .iter()
            .filter_map(|(id, import)| Some((id, import.resolver?)))
        {
            let address = self.call_function(Symbol::Function(resolver), &[])?;
            self.import_addresses[import] = address.bits as u64;
            self.initialize_variables();
        }
        library::prepare(self);
        let arguments = [
            (self.process.settings.arguments.len() as u64).into(),
            self.argv().into(),
            quad_host::process::environment().into(),
        ];
        for constructor in image.initializers(|module| &module.constructors) {
            self.call_function(constructor, &arguments)?;
        }
        quad_host::process::set_errno(0);
        let returns_int = image.functions[main].ir.signature.result_type() == Type::I32;
        let status = self.call_function(Symbol::Function(main), &arguments)?;
        Ok(if returns_int {
            status
        } else {
            Datum::default()
        })
    }

    /// Calls a function that takes some of `main`'s arguments.
    fn call_function(&mut self, function: Symbol, arguments: &[Datum]) -> Result<Datum, Unwind> {
        let signature = Signature::scalar(
            &[Type::I32, Type::Ptr, Type::Ptr][..arguments.len()],
            Type::I64,
        );
        self.call_pointer(
            self.address_of(function, self.process).into(),
            &signature,
            arguments,
        )
    }

    fn create_variables(&mut self) {
        let (
            image,
            Machine {
                memory, variables, ..
            },
        ) = (self.image, &mut **self);
        for (id, variable) in image.variables.iter() {
            if variable.is_thread_local {
                variables.push(Pointer::default());
                continue;
            }
            let origin = memory.objects.intern(Origin::Variable(id));
            let object = memory.objects.create(
                memory.data_segment() + variable.offset,
                variable.size,
                origin,
            );
            if variable.is_read_only {
                memory.objects.set(object.with(Flag::ReadOnly));
            }
            memory.variables.push(object.id);
            variables.push(object.pointer());
        }
    }

    fn initialize_variables(&mut self) {
        for (id, _) in self
            .image
            .variables
            .iter()
            .filter(|(_, variable)| !variable.is_thread_local)
        {
            self.initialize(id);
        }
    }

    pub(super) fn create_thread_locals(&mut self) {
        let image = self.image;
        let all = || {
            image
                .variables
                .iter()
                .filter(|(_, variable)| variable.is_thread_local)
        };
        for (id, variable) in all() {
            let (origin, align) = (
                self.memory.objects.intern(Origin::Variable(id)),
                image.global_of(variable).align.into(),
            );
            let Some(object) = self
                .memory
                .allocate(variable.size, align, Contents::Zeros, origin)
            else {
                self.refuse("a thread with so much thread-local data")
            };
            self.memory.objects.set(object.with(Flag::Kept));
            self.thread.variables.insert(id, object.pointer());
        }
        all().for_each(|(id, _)| self.initialize(id));
    }

    fn initialize(&mut self, id: VariableId) {
        let (variable, process) = (&self.image.variables[id], self.process);
        let Definition::Data(data) = &self.image.global_of(variable).definition else {
            return;
        };
        let (start, symbols) = (
            self.address_of(Symbol::Variable(id), process).address,
            &self.image.units[variable.unit].symbols,
        );
        self.memory.initialize(start, &data.bytes);
        for relocation in &data.relocations {
            let target = self
                .address_of(symbols[relocation.target], process)
                .plus(relocation.addend as u64);
            let base = relocation
                .minus
                .map(|minus| self.address_of(symbols[minus], process).address);
            let value = base.map_or(target.into(), |base| {
                target.address.wrapping_sub(base).into()
            });
            self.memory
                .write(start + relocation.offset, relocation.size.into(), value);
        }
    }

    fn argv(&mut self) -> Pointer {
        let arguments = &self.process.settings.arguments;
        let array = self
            .memory
            .provide(8 * (arguments.len() as u64 + 1), 8, "argv")
            .pointer();
        for (index, argument) in arguments.iter().enumerate() {
            let text = self
                .memory
                .provide(argument.len() as u64 + 1, 1, "a command-line argument")
                .pointer();
            self.memory.write_bytes(text.address, argument.as_bytes());
            self.memory
                .write(array.address + 8 * index as u64, 8, text.into());
        }
        array
    }
}
