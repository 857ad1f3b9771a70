//! Does a linker's work: chooses a definition for each name, and lays out the data.

use std::sync::OnceLock;

use quad_base::{IdVec, Session};
use quad_ir::{Data, Definition, Global, GlobalId, Inlining, Linkage, Op, Program};
use rustc_hash::FxHashMap;

use super::{FunctionId, Image, Import, Routine, Symbol, Unit, UnitId, Variable};
use crate::report::{Place, Report};

/// Variables lie at least this far apart, so that a library that overruns one slightly spoils no other.
const GAP: u64 = 8;

/// The number that stands for the first label. It is in the first page, as no real address is.
const FIRST_LABEL: u32 = 256;

/// Of two definitions of a name, the stronger wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common(u64),
    Strong,
}

fn strength(global: &Global) -> Strength {
    match (global.linkage, &global.definition) {
        (Linkage::Weak, _) => Strength::Weak,
        (Linkage::Common, Definition::Data(data)) => Strength::Common(data.size),
        _ => Strength::Strong,
    }
}

impl Image {
    /// Links the files. An error comes with the image, which knows the source that it points to.
    pub fn link(files: Vec<(Session, Program)>) -> (Image, Option<Report>) {
        let mut image = Image::default();
        for (session, Program { module, functions }) in files {
            let symbols = IdVec::filled(Symbol::Absolute(0), module.globals.len());
            let unit = image.units.push(Unit {
                session,
                module,
                symbols,
            });
            image.functions.push_all(functions.into_iter().map(|ir| {
                let starts_list = |inst: &quad_ir::Inst| matches!(inst.op, Op::VaStart(_));
                let reads_variable_arguments = ir.signature.fixed_params.is_some()
                    && ir.insts.as_slice().iter().any(starts_list);
                Routine {
                    unit,
                    ir,
                    reads_variable_arguments,
                    body: OnceLock::new(),
                }
            }));
        }
        let error = image
            .export()
            .and_then(|()| image.refuse_what_needs_a_linker())
            .and_then(|()| image.refuse_machine_instructions())
            .err();
        image.define_functions();
        image.lay_out_variables();
        image.resolve();
        image.main = image.exported_function("main");
        (image, error.map(|report| *report))
    }

    fn globals(&self) -> impl Iterator<Item = (UnitId, GlobalId, &Global)> {
        self.units.iter().flat_map(|(id, unit)| {
            unit.module
                .globals
                .iter()
                .map(move |(global, it)| (id, global, it))
        })
    }

    /// Chooses one definition for each external name.
    fn export(&mut self) -> Result<(), Box<Report>> {
        let mut exported: FxHashMap<String, (UnitId, GlobalId)> = FxHashMap::default();
        for (unit, id, global) in self.globals() {
            if global.linkage == Linkage::Internal || global.definition == Definition::Imported {
                continue;
            }
            let chosen = exported.entry(global.name.clone()).or_insert((unit, id));
            let rival = &self.units[chosen.0].module.globals[chosen.1];
            if strength(global) > strength(rival) {
                *chosen = (unit, id);
            } else if *chosen != (unit, id) && strength(global) == Strength::Strong {
                let report = Report::error(
                    Place::new(unit, global.loc),
                    format!("'{}' is defined twice", global.name),
                );
                return Err(report
                    .with_note(
                        Place::new(chosen.0, rival.loc),
                        "the other definition is here",
                    )
                    .into());
            }
        }
        self.exported = exported;
        Ok(())
    }

    fn refuse_machine_instructions(&self) -> Result<(), Box<Report>> {
        for Routine { unit, ir, .. } in self.functions.as_slice() {
            for inst in ir.insts.as_slice() {
                if matches!(inst.op, quad_ir::Op::Machine { .. }) || inst.ty.size() > 16 {
                    let what = "the processor's vector instructions";
                    return Err(Report::unsupported(Place::new(*unit, inst.loc), what).into());
                }
            }
        }
        Ok(())
    }

    fn refuse_what_needs_a_linker(&self) -> Result<(), Box<Report>> {
        let is_run = |name: &str| {
            [".init", ".fini", ".preinit", ".ctors", ".dtors"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        match self
            .globals()
            .find(|(.., global)| global.section.as_deref().is_some_and(is_run))
        {
            Some((unit, _, global)) => {
                let what = format!(
                    "what is in the section '{}'",
                    global.section.as_deref().unwrap_or_default()
                );
                Err(Report::unsupported(Place::new(unit, global.loc), &what).into())
            }
            None => Ok(()),
        }
    }

    fn define_functions(&mut self) {
        let mut next_label = FIRST_LABEL;
        for (id, Routine { unit, ir, .. }) in self.functions.iter() {
            let unit = &mut self.units[*unit];
            // A library's own copy is better than one from its header, because a contract may describe it.
            if !ir.is_inline_only
                || ir.inlining == Inlining::Always
                || !unit.session.sources.is_system(ir.loc)
            {
                unit.symbols[ir.global] = Symbol::Function(id);
            }
            for &(label, _) in &ir.labels {
                unit.symbols[label] = Symbol::Absolute(next_label);
                next_label += 1;
            }
        }
    }

    /// The variables of a section stand together, with no gaps.
    fn lay_out_variables(&mut self) {
        let mut all: Vec<_> = self
            .globals()
            .filter_map(|(unit, id, global)| match &global.definition {
                Definition::Data(data) => Some((unit, id, global, data)),
                _ => None,
            })
            .collect();
        all.sort_by_key(|&(.., global, data)| {
            (
                global.is_thread_local,
                global.section.is_none(),
                &global.section,
                data.bytes.is_empty(),
            )
        });
        let mut sizes = [0_u64; 2];
        let mut variables = IdVec::new();
        for (
            unit,
            id,
            global,
            &Data {
                size, is_read_only, ..
            },
        ) in all
        {
            let gap = if global.section.is_some() { 0 } else { GAP };
            let used = &mut sizes[usize::from(global.is_thread_local)];
            let offset = used
                .saturating_add(gap)
                .checked_next_multiple_of(gap.max(global.align.into()))
                .unwrap_or(u64::MAX);
            *used = offset.saturating_add(size);
            let is_thread_local = global.is_thread_local;
            variables.push(Variable {
                unit,
                global: id,
                offset,
                size,
                is_thread_local,
                is_read_only,
            });
        }
        for (id, variable) in variables.iter() {
            self.units[variable.unit].symbols[variable.global] = Symbol::Variable(id);
        }
        (self.variables, [self.data_size, self.thread_local_size]) = (variables, sizes);
    }

    /// Gives every name that is not defined in place the symbol that it leads to.
    fn resolve(&mut self) {
        let (mut imports, mut by_name) = (IdVec::new(), FxHashMap::default());
        let mut resolved = Vec::new();
        for (unit, id, global) in self.globals() {
            let (home, target) = self.definition_of(unit, id);
            let Unit {
                module, symbols, ..
            } = &self.units[home];
            let Global {
                name, definition, ..
            } = &module.globals[target];
            let mut import = |resolver| {
                let new = || {
                    imports.push(Import {
                        name: name.clone(),
                        is_thread_local: global.is_thread_local,
                        resolver,
                    })
                };
                Symbol::Import(*by_name.entry((name.as_str(), resolver)).or_insert_with(new))
            };
            let symbol = match (definition, symbols[target]) {
                (Definition::Resolved(resolver), _) => match symbols[*resolver] {
                    Symbol::Function(resolver) => import(Some(resolver)),
                    _ => import(None),
                },
                (Definition::Imported, Symbol::Absolute(_)) => {
                    self.boundary(name).unwrap_or_else(|| import(None))
                }
                (_, symbol) => symbol,
            };
            resolved.push((unit, id, symbol));
        }
        for name in crate::library::ALWAYS_IMPORTED {
            if !by_name.contains_key(&(name, None)) {
                imports.push(Import {
                    name: name.into(),
                    is_thread_local: false,
                    resolver: None,
                });
            }
        }
        self.imports = imports;
        for (unit, id, symbol) in resolved {
            self.units[unit].symbols[id] = symbol;
        }
    }

    fn definition_of(&self, mut unit: UnitId, mut id: GlobalId) -> (UnitId, GlobalId) {
        if self.units[unit].module.globals[id].linkage != Linkage::Internal {
            (unit, id) = self
                .exported
                .get(&self.units[unit].module.globals[id].name)
                .copied()
                .unwrap_or((unit, id));
        }
        let globals = &self.units[unit].module.globals;
        let aliases = std::iter::successors(Some(id), |&id| match globals[id].definition {
            Definition::Alias(target) => Some(target),
            _ => None,
        });
        (unit, aliases.take(globals.len()).last().unwrap_or(id))
    }

    /// The linker defines `__start_NAME` and `__stop_NAME` for each section.
    fn boundary(&self, name: &str) -> Option<Symbol> {
        let section = name
            .strip_prefix("__start_")
            .or(name.strip_prefix("__stop_"))?;
        let mut members = self
            .variables
            .as_slice()
            .iter()
            .filter(|it| self.global_of(it).section.as_deref() == Some(section));
        let offset = match name.starts_with("__start_") {
            true => members.next()?.offset,
            false => members.next_back().map(|last| last.offset + last.size)?,
        };
        Some(Symbol::Boundary(offset.try_into().ok()?))
    }

    fn exported_function(&self, name: &str) -> Option<FunctionId> {
        let &(unit, global) = self.exported.get(name)?;
        if let Symbol::Function(function) = self.units[unit].symbols[global] {
            Some(function)
        } else {
            None
        }
    }
}
