//! Links a program: finds what each name stands for, starting from the user's definitions and following references.
//!
//! A name that the program does not define is looked up in the C library, and only then is the file that has it compiled.

use quad_base::{IdVec, Loc, Session};
use quad_fault::Checks;
use quad_ir::{Definition, GlobalId, Initializer, Inlining, Linkage, Op, Program};
use rustc_hash::FxHashMap;

use super::{Function, FunctionId, Image, Target, Unit, UnitId, Variable};
use crate::memory::{DATA, MOST_MEMORY, TEXT, TEXT_STRIDE};
use crate::system::SystemCall;
use crate::{Place, Report, libc, translate};

/// Makes IR of a file of the C library, given its name and text.
pub type Compile<'a> = &'a dyn Fn(&str, &str) -> (Session, Option<Program>);

type Definer = (UnitId, GlobalId);
type Failure = Box<Report>;

/// The library uses the program's versions of these, as glibc does. Of all else it keeps its own.
const REPLACEABLE: &[&str] = &["malloc", "calloc", "realloc", "free"];

struct Linker<'a> {
    image: &'a mut Image,
    compile: Compile<'a>,
    /// The program's external definitions, and the library's.
    names: [FxHashMap<String, Definer>; 2],
    unreached: FxHashMap<Definer, quad_ir::Function>,
    bodies: IdVec<FunctionId, quad_ir::Function>,
    /// What has been reached, but not yet searched for references.
    pending: Vec<Target>,
}

impl Image {
    /// Gives an image even beside an error, since only that can explain the error's places. With `marks_lines`, a
    /// machine can pause at each line.
    pub fn link(
        files: Vec<(Session, Program)>,
        compile: Compile,
        marks_lines: bool,
    ) -> (Image, Option<Report>) {
        let mut image = Image {
            marks_lines,
            end_of_data: DATA,
            ..Image::default()
        };
        let linker = Linker {
            image: &mut image,
            compile,
            names: Default::default(),
            unreached: FxHashMap::default(),
            bodies: IdVec::new(),
            pending: Vec::new(),
        };
        let error = linker.link(files).err().map(|report| *report);
        (image, error)
    }
}

impl Linker<'_> {
    fn link(mut self, files: Vec<(Session, Program)>) -> Result<(), Failure> {
        for (session, program) in files {
            self.add_unit(session, program, false)?;
        }
        let own = Vec::from_iter(self.image.units.ids());
        for &unit in &own {
            for id in self.image.units[unit].module.globals.ids() {
                let global = &self.image.units[unit].module.globals[id];
                let is_inline_only = self
                    .unreached
                    .get(&(unit, id))
                    .is_some_and(|body| body.is_inline_only);
                if matches!(
                    global.definition,
                    Definition::Function | Definition::Data(_)
                ) && !is_inline_only
                {
                    self.resolve((unit, id), global.loc)?;
                }
            }
        }
        let Some(&main) = self.names[0].get("main") else {
            return Err(Report::error(Place::NONE, "the program has no function 'main'").into());
        };
        let exit = self.in_library("exit")?.expect("the library has 'exit'");
        self.image.agenda = self.initializers(&own, |unit| &unit.module.constructors)?;
        for definer in [main, exit] {
            let function = self.function(definer)?;
            self.image.agenda.push(function);
        }
        self.image.destructors = self.initializers(&own, |unit| &unit.module.destructors)?;

        while let Some(target) = self.pending.pop() {
            self.follow_references(target)?;
        }
        if self.image.functions.len() + self.image.labels.len()
            > ((DATA - TEXT) / TEXT_STRIDE) as usize
        {
            return Err(
                Report::unsupported(Place::NONE, "a program with so many functions").into(),
            );
        }
        self.image.has_fenv = self.names[1].contains_key("fesetround");
        translate::all(self.image, self.bodies)
    }

    fn initializers(
        &mut self,
        units: &[UnitId],
        list: fn(&Unit) -> &[Initializer],
    ) -> Result<Vec<FunctionId>, Failure> {
        let mut all = Vec::new();
        for &unit in units {
            all.extend(
                list(&self.image.units[unit])
                    .iter()
                    .map(|&initializer| (unit, initializer)),
            );
        }
        all.sort_by_key(|(_, initializer)| initializer.priority.map_or(u32::MAX, u32::from));
        all.into_iter()
            .map(|(unit, initializer)| self.function((unit, initializer.function)))
            .collect()
    }

    fn function(&mut self, definer: Definer) -> Result<FunctionId, Failure> {
        let place = self.place(definer);
        match self.resolve(definer, place.loc)? {
            Target::Function(function) => Ok(function),
            _ => Err(Report::error(
                place,
                format!("'{}' is no function", self.global(definer).name),
            )
            .into()),
        }
    }

    fn global(&self, (unit, id): Definer) -> &quad_ir::Global {
        &self.image.units[unit].module.globals[id]
    }

    fn place(&self, definer: Definer) -> Place {
        Place::new(definer.0, self.global(definer).loc)
    }

    fn add_unit(
        &mut self,
        session: Session,
        program: Program,
        is_library: bool,
    ) -> Result<(), Failure> {
        let Program { module, functions } = program;
        let targets = IdVec::filled(None, module.globals.len());
        let unit = self.image.units.push(Unit {
            session,
            module,
            is_library,
            targets,
        });
        for function in functions {
            self.unreached.insert((unit, function.global), function);
        }
        let module = &self.image.units[unit].module;
        if let Some((_, loc)) = module.asm.iter().find(|(text, _)| !text.trim().is_empty()) {
            return Err(Report::unsupported(Place::new(unit, *loc), "assembly").into());
        }
        for (id, global) in module.globals.iter() {
            let is_inline_only = self
                .unreached
                .get(&(unit, id))
                .is_some_and(|body| body.is_inline_only);
            if global.linkage == Linkage::Internal
                || global.definition == Definition::Imported
                || is_inline_only
            {
                continue;
            }
            if let Some(&earlier) = self.names[usize::from(is_library)].get(&global.name) {
                let other = self.global(earlier);
                if global.linkage == Linkage::External && other.linkage == Linkage::External {
                    let report = Report::error(
                        Place::new(unit, global.loc),
                        format!("'{}' is defined twice", global.name),
                    );
                    return Err(report
                        .with_note(self.place(earlier), "it was first defined here")
                        .into());
                }
                if strength(global) <= strength(other) {
                    continue;
                }
            }
            self.names[usize::from(is_library)].insert(global.name.clone(), (unit, id));
        }
        Ok(())
    }

    fn in_library(&mut self, name: &str) -> Result<Option<Definer>, Failure> {
        if !self.names[1].contains_key(name)
            && let Some((file, text)) = libc::file_defining(name)
        {
            let (session, program) = (self.compile)(file, text);
            let Some(program) = program else {
                let errors = session.render_diagnostics(quad_base::Style::Plain);
                return Err(Report::error(
                    Place::NONE,
                    format!("the VM's C library does not compile:\n{errors}"),
                )
                .into());
            };
            self.add_unit(session, program, true)?;
        }
        Ok(self.names[1].get(name).copied())
    }

    /// What a global stands for. `loc` is where it is mentioned.
    fn resolve(&mut self, mention: Definer, loc: Loc) -> Result<Target, Failure> {
        let (unit, id) = mention;
        if let Some(target) = self.image.units[unit].targets[id] {
            return Ok(target);
        }
        let target = match self.definer(mention)? {
            Some(definer) if definer == mention => self.define(definer)?,
            Some(definer) => self.resolve(definer, loc)?,
            None => self.undefined(mention, loc)?,
        };
        self.image.units[unit].targets[id] = Some(target);
        Ok(target)
    }

    fn definer(&mut self, mention: Definer) -> Result<Option<Definer>, Failure> {
        let global = self.global(mention);
        let body = self.unreached.get(&mention);
        let is_defined = global.definition != Definition::Imported;
        if is_defined
            && (global.linkage == Linkage::Internal
                || body
                    .is_some_and(|body| body.is_inline_only && body.inlining == Inlining::Always))
        {
            return Ok(Some(mention));
        }
        let own = body.map(|_| mention);
        let name = global.name.clone();
        if (!self.image.units[mention.0].is_library || REPLACEABLE.contains(&&*name))
            && let Some(&definer) = self.names[0].get(&name)
        {
            return Ok(Some(definer));
        }
        if SystemCall::named(&name).is_some() {
            return Ok(None);
        }
        Ok(self.in_library(&name)?.or(own))
    }

    fn undefined(&self, mention: Definer, loc: Loc) -> Result<Target, Failure> {
        let global = self.global(mention);
        if let Some(call) = SystemCall::named(&global.name)
            && (call.is_public() || self.image.units[mention.0].is_library)
        {
            return Ok(Target::System(call));
        }
        if global.linkage == Linkage::Weak {
            return Ok(Target::Null);
        }
        let report = Report::error(
            Place::new(mention.0, loc),
            format!("undefined reference to '{}'", global.name),
        );
        Err(report
            .with_help("the VM's C library does not have it; plain 'quad run' links the system's")
            .into())
    }

    fn define(&mut self, definer: Definer) -> Result<Target, Failure> {
        let (unit, id) = definer;
        let global = &self.image.units[unit].module.globals[id];
        let place = Place::new(unit, global.loc);
        let target = match (&global.definition, self.unreached.remove(&definer)) {
            (_, Some(body)) => {
                let function = self.image.functions.push(Function {
                    // A nested function has a suffix that makes it unique.
                    name: global.name.split('.').next().unwrap_or_default().into(),
                    unit,
                    global: id,
                    loc: body.loc,
                    signature: body.signature.clone(),
                    unchecked: Checks(body.rules.unchecked),
                    body: Default::default(),
                });
                self.bodies.push(body);
                Target::Function(function)
            }
            (Definition::Data(data), _) => {
                // The gap keeps an address just past one variable from being that of the next.
                let address = (u64::from(self.image.end_of_data) + 1)
                    .next_multiple_of(global.align.max(8).into());
                if address.saturating_add(data.size) > MOST_MEMORY {
                    return Err(Report::unsupported(
                        place,
                        "a program with more than 1 GB of variables",
                    )
                    .into());
                }
                self.image.end_of_data = (address + data.size) as u32;
                Target::Variable(self.image.variables.push(Variable {
                    unit,
                    global: id,
                    address: address as u32,
                    size: data.size as u32,
                    is_read_only: data.is_read_only,
                }))
            }
            (&Definition::Alias(other), _) => return self.resolve((unit, other), place.loc),
            (Definition::Label(_), _) => {
                self.image.labels.push(0);
                Target::Label(self.image.labels.len() as u32 - 1)
            }
            (Definition::Resolved(_), _) => {
                return Err(Report::unsupported(place, "a function that has a resolver").into());
            }
            _ => return self.undefined(definer, place.loc),
        };
        self.pending.push(target);
        Ok(target)
    }

    fn follow_references(&mut self, target: Target) -> Result<(), Failure> {
        let mut references = Vec::new();
        let unit = match target {
            Target::Function(id) => {
                let body = &self.bodies[id];
                let is_beyond = |inst: &&quad_ir::Inst| match inst.op {
                    Op::Machine { .. } | Op::Indexed { .. } => true,
                    Op::Vector { op, lane, .. } if op.basic(lane).is_none() => true,
                    Op::Vector { .. } => inst.ty != quad_ir::Type::V128,
                    _ => inst.ty.size() > 16 || inst.ty == quad_ir::Type::Mask,
                };
                if let Some(inst) = body.insts.as_slice().iter().find(is_beyond) {
                    let place = Place::new(self.image.functions[id].unit, inst.loc);
                    return Err(
                        Report::unsupported(place, "the processor's vector instructions").into(),
                    );
                }
                let mut note = |value, loc| {
                    if let Op::GlobalAddress { global, .. } = body.op(value) {
                        references.push((global.id, loc));
                    }
                };
                for value in body.all_insts() {
                    body.for_each_operand(value, |operand| note(operand, body.insts[value].loc));
                }
                for argument in body
                    .layout
                    .iter()
                    .flat_map(|&block| body.outgoing_args(block))
                {
                    note(argument, body.loc);
                }
                self.image.functions[id].unit
            }
            Target::Variable(id) => {
                let variable = &self.image.variables[id];
                let global = self.image.global_of(variable);
                if let Definition::Data(data) = &global.definition {
                    let targets = data
                        .relocations
                        .iter()
                        .flat_map(|relocation| [Some(relocation.target), relocation.minus]);
                    references.extend(targets.flatten().map(|target| (target, global.loc)));
                }
                variable.unit
            }
            _ => return Ok(()),
        };
        for (global, loc) in references {
            self.resolve((unit, global), loc)?;
        }
        Ok(())
    }
}

/// Of several definitions of a name, the strongest counts, and of common ones the largest.
fn strength(global: &quad_ir::Global) -> u64 {
    match (global.linkage, &global.definition) {
        (Linkage::Weak, _) => 0,
        (Linkage::Common, Definition::Data(data)) => data.size.saturating_add(1),
        _ => u64::MAX,
    }
}
