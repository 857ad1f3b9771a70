//! What the optimiser may assume about the globals of a translation unit.

use std::sync::OnceLock;

use quad_base::IdVec;
use quad_ir::{
    Binding, Data, Definition, Effects, Function, GlobalId, GlobalRef, Linkage, Module, Op,
    Passing, Type, Value, Visibility,
};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::passes::library::Routine;
use crate::support::alias::{self, Object, Region};

pub struct Unit<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    routines: IdVec<GlobalId, Option<Routine>>,
    /// The imported globals by name, once someone has asked.
    imports: OnceLock<FxHashMap<String, GlobalId>>,
    guard: Option<GlobalId>,
    /// Empty until [`Unit::with_private_data`].
    usage: IdVec<GlobalId, Usage>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Read,
    Written,
    /// Code that this unit does not show, or a pointer, may reach it.
    Exposed,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a Module, options: &'a Options) -> Self {
        let is_enabled =
            |name: &String| !options.ignores_builtins && !options.disabled_builtins.contains(name);
        let routines = module.globals.as_slice().iter().map(|global| {
            let routine = Routine::named(&global.name)?;
            let is_meant = routine.is_reserved() || is_enabled(&global.name);
            (global.definition == Definition::Imported && is_meant).then_some(routine)
        });
        Unit {
            module,
            options,
            routines: routines.collect(),
            imports: OnceLock::new(),
            guard: module
                .globals
                .ids()
                .rev()
                .find(|&id| module.globals[id].name == quad_ir::GUARD),
            usage: IdVec::new(),
        }
    }

    /// Finds the static data that is only ever loaded and stored by name.
    pub fn with_private_data(mut self, functions: &[Function]) -> Self {
        let globals = self.module.globals.as_slice();
        let is_hidden = |global: &quad_ir::Global| {
            global.linkage == Linkage::Internal
                && !global.is_kept
                && global.section.is_none()
                && self.module.asm.is_empty()
        };
        self.usage = globals
            .iter()
            .map(|global| {
                if is_hidden(global) {
                    Usage::Read
                } else {
                    Usage::Exposed
                }
            })
            .collect();
        let mut note = |object, usage| {
            if let Object::Global(global) = object {
                self.usage[global] = self.usage[global].max(usage);
            }
        };
        for (id, global) in self.module.globals.iter() {
            match &global.definition {
                Definition::Data(data) => {
                    for relocation in &data.relocations {
                        note(Object::Global(relocation.target), Usage::Exposed);
                    }
                }
                &Definition::Alias(target) => {
                    note(Object::Global(id), Usage::Exposed);
                    note(Object::Global(target), Usage::Exposed);
                }
                _ => {}
            }
        }
        for function in functions {
            alias::for_each_escape(function, |object| note(object, Usage::Exposed));
            for value in function.all_insts() {
                if let Some(region) = Region::written_by(function, value) {
                    note(region.object, Usage::Written);
                }
            }
        }
        self
    }

    /// Whether only a load or store that names the global can touch it.
    pub fn is_private(&self, global: GlobalId) -> bool {
        self.usage
            .get(global)
            .is_some_and(|&usage| usage != Usage::Exposed)
    }

    /// Whether the definition here is the one that the program will use.
    pub fn is_final(&self, global: GlobalId) -> bool {
        self.module.globals[global].is_final(self.options.is_interposable)
    }

    /// The global of this name, if another unit defines it.
    pub fn imported(&self, name: &str) -> Option<GlobalId> {
        let imports = self.imports.get_or_init(|| {
            let mut imports = FxHashMap::default();
            for (id, global) in self.module.globals.iter() {
                if global.definition == Definition::Imported && global.linkage != Linkage::Internal
                {
                    imports.insert(global.name.clone(), id);
                }
            }
            imports
        });
        imports.get(name).copied()
    }

    pub fn surely_exists(&self, global: GlobalId) -> bool {
        self.module.globals[global].linkage != Linkage::Weak
    }

    /// The contents of a global that never changes.
    pub fn constant_data(&self, global: GlobalId) -> Option<&'a Data> {
        let Definition::Data(data) = &self.module.globals[global].definition else {
            return None;
        };
        let is_never_written = self.usage.get(global) == Some(&Usage::Read);
        let is_constant = data.is_read_only && self.is_final(global);
        (is_constant || is_never_written).then_some(data)
    }

    /// The fastest way to reach a global. A reference made before the definition was seen may not have known it.
    pub fn rebound(&self, global: GlobalRef) -> GlobalRef {
        let target = &self.module.globals[global.id];
        let is_local = self.is_final(global.id)
            && matches!(
                target.definition,
                Definition::Function | Definition::Data(_) | Definition::Label(_)
            )
            && target.visibility != Visibility::Protected;
        if is_local && !target.is_thread_local {
            GlobalRef {
                binding: Binding::Local,
                ..global
            }
        } else {
            global
        }
    }

    /// A reference to a global whose address is in constant data, unless it is a label or a thread-local.
    pub fn reference(&self, id: GlobalId) -> Option<GlobalRef> {
        let global = &self.module.globals[id];
        if global.is_thread_local || matches!(global.definition, Definition::Label(_)) {
            return None;
        }
        let binding = Binding::Preemptible;
        Some(self.rebound(GlobalRef { id, binding }))
    }

    pub fn effects_of_call(&self, function: &Function, call: Value) -> Effects {
        let Op::Call { signature, .. } = function.op(call) else {
            return Effects::Any;
        };
        let signature = &function.signatures[signature];
        let Some(global) = function.callee(call) else {
            return Effects::Any;
        };
        if Some(global) == self.guard {
            return Effects::ReadsMemory;
        }
        // An aggregate result is written to memory, and an aggregate argument is read from there.
        if signature.has_aggregate_result() {
            return Effects::Any;
        }
        if let Some(effects) = self.routines[global].and_then(Routine::effects) {
            return effects;
        }
        let declared = self.module.globals[global].effects;
        let is_aggregate = |param: &Passing| matches!(param, Passing::Aggregate(_));
        if signature.params.iter().any(is_aggregate) {
            return declared.max(Effects::ReadsMemory);
        }
        declared
    }

    /// Whether an instruction may test or change the floating-point environment, as a call of `fetestexcept` does.
    pub fn may_watch_floats(&self, function: &Function, value: Value) -> bool {
        match function.op(value) {
            Op::Call { .. } => self.routine(function, value).is_none(),
            Op::Asm { .. } | Op::AsmGoto { .. } | Op::Trap => true,
            _ => false,
        }
    }

    /// If the instruction is a [guard](quad_ir::GUARD): its condition, and what it gives when that does not hold.
    #[inline]
    pub fn guard(&self, function: &Function, value: Value) -> Option<(Value, Value)> {
        let guard = self.guard?;
        let Op::Call { operands, .. } = function.op(value) else {
            return None;
        };
        match function.operands[operands] {
            [_, condition, otherwise, ..] if function.callee(value) == Some(guard) => {
                Some((condition, otherwise))
            }
            _ => None,
        }
    }

    /// Whether a call must be made even if nothing uses its result.
    pub fn is_call_needed(&self, function: &Function, call: Value) -> bool {
        // A guard that gives a value only finds something out.
        let may_report = function.ty(call) == Type::Void && self.guard(function, call).is_some();
        may_report || self.effects_of_call(function, call) == Effects::Any
    }

    pub fn routine_of(&self, global: GlobalId) -> Option<Routine> {
        self.routines[global]
    }

    /// The function of the C library that an instruction calls.
    pub fn routine(&self, function: &Function, value: Value) -> Option<Routine> {
        self.routines[function.callee(value)?]
    }
}
