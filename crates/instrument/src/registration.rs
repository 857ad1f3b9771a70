//! The runtime's symbols, and the constructor with which a file tells the runtime of its tables and its globals.

use std::sync::Arc;

use quad_base::{IdVec, Loc};
use quad_ir::{
    Binding, Builder, Data, Definition, Function, Global, GlobalId, GlobalRef, Initializer,
    Linkage, Module, Op, Program, Relocation, Signature, Type, Visibility,
};
use quad_runtime::interface;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Options;
use crate::callees::Callees;
use crate::tables::{self, Tables, VariableRef};

pub struct Registration {
    pub perform: GlobalRef,
    pub guard: GlobalRef,
    pub innermost: GlobalRef,
    pub innermost_distance: GlobalRef,
    /// A word for each global whose identity the code needs, which holds that once it has been looked up.
    pub cells: GlobalRef,
    cell_numbers: IdVec<GlobalId, Option<u32>>,
    cell_count: u32,
    variables: IdVec<GlobalId, Option<VariableRef>>,
    /// The functions whose frames are huge, each with its largest variable.
    pub huge_frames: Vec<(GlobalId, VariableRef)>,
    /// Those of the calls of the runtime, by their result and then their parameters.
    signatures: FxHashMap<SmallVec<[Type; 12]>, Arc<Signature>>,
}

fn import(module: &mut Module, name: &str) -> GlobalRef {
    let global = Global {
        visibility: Visibility::Hidden,
        ..Global::new(name.to_owned(), Linkage::External, Definition::Imported)
    };
    GlobalRef {
        id: module.globals.push(global),
        binding: Binding::Local,
    }
}

/// The contents of a global whose bounds are its own. One in a section may be part of an array that the linker puts together,
/// and a weak one may give way to a larger.
pub fn bounded_data(global: &Global) -> Option<&Data> {
    match &global.definition {
        Definition::Data(data) if global.section.is_none() && global.linkage != Linkage::Weak => {
            (1..=u32::MAX.into()).contains(&data.size).then_some(data)
        }
        _ => None,
    }
}

impl Registration {
    pub fn new(module: &mut Module, options: &Options) -> Registration {
        // Each must have an entry of its own, which its address gives.
        for global in module.globals.as_mut_slice() {
            if global.is_thread_local
                && options.tracks_identities()
                && bounded_data(global).is_some()
            {
                global.align = global.align.max(interface::GRANULE);
            }
        }
        let mut innermost = import(module, interface::INNERMOST);
        module.globals[innermost.id].is_thread_local = true;
        module.globals[innermost.id].visibility = Visibility::Default;
        innermost.binding = if options.is_position_independent {
            Binding::InitialExec
        } else {
            Binding::LocalExec
        };
        Registration {
            perform: import(module, interface::PERFORM),
            guard: import(module, quad_ir::GUARD),
            innermost,
            innermost_distance: import(module, interface::INNERMOST_DISTANCE),
            cells: tables::add_private(module, "identities", Definition::Data(Data::default())),
            cell_numbers: IdVec::new(),
            cell_count: 0,
            variables: IdVec::new(),
            huge_frames: Vec::new(),
            signatures: FxHashMap::default(),
        }
    }

    pub fn signature(&mut self, params: &[Type], result: Type) -> Arc<Signature> {
        let key = std::iter::once(result)
            .chain(params.iter().copied())
            .collect();
        self.signatures
            .entry(key)
            .or_insert_with(|| Arc::new(Signature::scalar(params, result)))
            .clone()
    }

    /// The offset of a global's cell.
    pub fn cell(&mut self, global: GlobalId) -> i32 {
        let number = self.cell_numbers.grow_to(global).get_or_insert_with(|| {
            self.cell_count += 1;
            self.cell_count - 1
        });
        8 * *number as i32
    }

    pub fn variable(
        &mut self,
        id: GlobalId,
        module: &Module,
        tables: &mut Tables,
    ) -> Option<VariableRef> {
        let global = &module.globals[id];
        let data = bounded_data(global)?;
        Some(
            *self
                .variables
                .grow_to(id)
                .get_or_insert_with(|| tables.global_variable(global, data, module)),
        )
    }

    pub fn finish(
        mut self,
        program: &mut Program,
        mut tables: Tables,
        callees: &Callees,
        options: &Options,
    ) {
        let module = &mut program.module;
        let cells = Data {
            size: 8 * u64::from(self.cell_count),
            ..Data::default()
        };
        module.globals[self.cells.id].definition = Definition::Data(cells);
        if !options.needs_runtime() {
            return;
        }

        let mut is_pointed_to = IdVec::filled(false, module.globals.len());
        let mut pointers = Vec::new();
        let live = || {
            callees
                .is_live
                .ids()
                .filter(|&id| callees.is_live[id] && options.tracks_identities())
        };
        for id in live().filter(|&id| !module.globals[id].is_thread_local) {
            let Definition::Data(data) = &module.globals[id].definition else {
                continue;
            };
            for relocation in &data.relocations {
                let target = &module.globals[relocation.target];
                let is_code = matches!(
                    target.definition,
                    Definition::Function | Definition::Label(_) | Definition::Resolved(_)
                );
                if relocation.minus.is_none()
                    && !is_code
                    && module.globals[id].linkage != Linkage::Weak
                {
                    is_pointed_to[relocation.target] = true;
                    pointers.push([(id, relocation.offset as i64), (relocation.target, 0)]);
                }
            }
        }
        let mut addresses = Vec::new();
        let mut variables = Vec::new();
        for id in live() {
            let global = &module.globals[id];
            let has_cell = self.cell_numbers.get(id).is_some_and(Option::is_some);
            if (global.linkage != Linkage::Internal || has_cell || is_pointed_to[id])
                && !global.is_thread_local
                && let Some(variable) = self.variable(id, module, &mut tables)
            {
                addresses.push((id, 0));
                variables.push(variable);
            }
        }
        for &(function, variable) in &self.huge_frames {
            addresses.push((function, 0));
            variables.push(variable);
        }
        addresses.extend(pointers.as_flattened());

        let contents = tables.global.id;
        module.globals[contents].definition = Definition::Data(tables.finish(&variables));
        let pointer = |word: usize, (target, addend)| Relocation {
            offset: 8 * word as u64,
            target,
            addend,
            minus: None,
            size: 8,
        };
        let mut relocations = vec![pointer(0, (contents, 0))];
        relocations.extend(
            (2..)
                .zip(addresses)
                .map(|(word, address)| pointer(word, address)),
        );
        let unit = Data {
            size: 8 * (relocations.len() as u64 + 1),
            bytes: [0, pointers.len() as u64].map(u64::to_le_bytes).concat(),
            relocations,
            is_read_only: true,
        };
        let unit = tables::add_private(module, "unit", Definition::Data(unit));
        let constructor = add_initializer(program, interface::REGISTER, unit);
        let destructor = add_initializer(program, interface::UNREGISTER, unit);
        program.module.constructors.insert(0, constructor);
        program.module.destructors.insert(0, destructor);
    }
}

/// Adds a function that passes the unit to the runtime's `routine`, outside all the program's own constructors.
fn add_initializer(program: &mut Program, routine: &str, unit: GlobalRef) -> Initializer {
    let routine = import(&mut program.module, routine);
    Initializer {
        function: add_caller(program, routine, &[unit]),
        priority: Some(1),
    }
}

/// Adds a function that only passes these addresses to `routine`.
pub fn add_caller(
    program: &mut Program,
    routine: GlobalRef,
    arguments: &[GlobalRef],
) -> quad_ir::GlobalId {
    let own = tables::add_private(&mut program.module, "registration", Definition::Function);
    let mut builder = Builder::new(Function::new(
        own.id,
        Arc::new(Signature::scalar(&[], Type::Void)),
        Loc::NONE,
    ));
    builder.function.rules.is_unprofiled = true;
    let operands = Vec::from_iter(
        [routine]
            .iter()
            .chain(arguments)
            .map(|&global| builder.global_address(global)),
    );
    let operands = builder.list(&operands);
    let signature = builder.function.signatures.push(Arc::new(Signature::scalar(
        &vec![Type::Ptr; arguments.len()],
        Type::Void,
    )));
    builder.effect(Op::Call {
        signature,
        operands,
    });
    builder.return_values(&[]);
    let mut function = builder.finish();
    if program.functions.iter().any(|other| other.trail.is_some()) {
        function.trail = Some(Box::default());
    }
    program.functions.push(function);
    own.id
}
