//! What is known of each function that the file calls, and which of the file's own are needed at all.

use quad_base::{IdVec, Loc, Session};
use quad_ir::{Definition, Effects, Function, GlobalId, Linkage, Module, Op};
use quad_runtime::contracts;
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::{Options, inline};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Callee {
    /// It may be checked or not, which shows only when it is called.
    #[default]
    Unknown,
    /// It is checked, and only this file's own checked code calls it, by name and rightly.
    Private,
    /// It is checked, and may have any caller.
    Checked,
    /// It is declared in a system header.
    Library,
    /// The row of its contract.
    Contract(usize),
    /// It is a question for the optimiser, or a library function that touches no memory.
    Builtin,
}

/// The runtime usually stands in for these, and acts as checked code.
const ALLOCATOR: &[&str] = &["malloc", "calloc", "realloc", "free", "malloc_usable_size"];

pub struct Callees {
    kinds: IdVec<GlobalId, Callee>,
    /// Whether a call may end the life of an object.
    may_free: IdVec<GlobalId, bool>,
    /// Whether the output will hold the global.
    pub is_live: IdVec<GlobalId, bool>,
}

/// The dynamic linker runs resolvers before the runtime has started, so they and what they call cannot be checked.
pub fn set_resolvers_aside(
    functions: Vec<Function>,
    module: &Module,
) -> (Vec<Function>, Vec<Function>) {
    let mut is_early = IdVec::filled(false, module.globals.len());
    let mut pending = Vec::new();
    for global in module.globals.as_slice() {
        if let Definition::Resolved(resolver) = global.definition {
            pending.push(resolver);
        }
    }
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_early[id], true)
            && let Some(function) = functions.iter().find(|function| function.global == id)
        {
            pending.extend(
                function
                    .all_insts()
                    .filter_map(|value| function.callee(value)),
            );
        }
    }
    let (mut resolvers, others): (Vec<_>, Vec<_>) = functions
        .into_iter()
        .partition(|function| is_early[function.global]);
    for resolver in &mut resolvers {
        crate::rewrite::strip_marks(resolver);
    }
    (others, resolvers)
}

impl Callees {
    /// Drops the bodies that nothing needs.
    pub fn new(
        bodies: &mut Vec<Body>,
        unchecked: &[Function],
        module: &mut Module,
        options: &Options,
        session: &Session,
    ) -> Callees {
        // What could not be inlined is called in the library that defines it.
        bodies.retain(|body| !body.function.is_inline_only);
        let functions = || bodies.iter().map(|body| &body.function);
        let (is_live, is_exposed) = trace_references(functions(), unchecked, module);
        bodies.retain(|body| is_live[body.function.global]);
        for id in module.globals.ids() {
            let global = &mut module.globals[id];
            if !is_live[id] && global.definition == Definition::Function {
                global.definition = Definition::Imported;
            }
        }

        let known: FxHashMap<&str, usize> = contracts::all().collect();
        let mut kinds = IdVec::filled(Callee::Unknown, module.globals.len());
        let mut may_free = IdVec::filled(true, module.globals.len());
        for (id, global) in module
            .globals
            .iter()
            .filter(|(_, global)| global.definition == Definition::Imported)
        {
            let name = global.name.as_str();
            // The compiler's own calls have no declaration.
            let is_library = global.loc == Loc::NONE || session.sources.is_system(global.loc);
            kinds[id] = match known.get(name) {
                _ if name.starts_with("__builtin_") => Callee::Builtin,
                Some(&row) if is_library || !options.ignores_builtins && is_reserved(name) => {
                    Callee::Contract(row)
                }
                _ if is_library && !ALLOCATOR.contains(&name) => Callee::Library,
                _ => Callee::Unknown,
            };
            let is_on_bytes = matches!(kinds[id], Callee::Contract(_))
                && (name.starts_with("mem") || name.starts_with("str"));
            let only_allocates = is_library && matches!(name, "malloc" | "calloc");
            may_free[id] = global.effects == Effects::Any
                && !is_on_bytes
                && !only_allocates
                && kinds[id] != Callee::Builtin;
        }
        for body in bodies.iter() {
            let id = body.function.global;
            if inline::is_final(id, module, options) {
                kinds[id] = if is_exposed[id] {
                    Callee::Checked
                } else {
                    Callee::Private
                };
                may_free[id] = false;
            }
        }
        spread_to_callers(&mut may_free, bodies);
        // A checked call reads and writes its caller's frame, whatever the callee's declaration promises.
        for id in module.globals.ids() {
            let global = &mut module.globals[id];
            if kinds[id] == Callee::Library && global.effects == Effects::None {
                kinds[id] = Callee::Builtin;
            } else if kinds[id] != Callee::Builtin && options.needs_runtime() {
                global.effects = Effects::Any;
            }
        }
        Callees {
            kinds,
            may_free,
            is_live,
        }
    }

    pub fn kind(&self, callee: Option<GlobalId>) -> Callee {
        callee
            .and_then(|id| self.kinds.get(id).copied())
            .unwrap_or_default()
    }

    pub fn may_free(&self, callee: Option<GlobalId>) -> bool {
        callee
            .and_then(|id| self.may_free.get(id).copied())
            .unwrap_or(true)
    }
}

/// Whether standard C keeps this name, which has a contract, for its library. Old programs declare such functions themselves.
fn is_reserved(name: &str) -> bool {
    let is_format = matches!(
        name.trim_start_matches(['v', 'f', 's', 'n']),
        "printf" | "canf"
    );
    let is_stream = matches!(
        name,
        "fclose" | "fgets" | "fopen" | "fputs" | "fread" | "fwrite" | "puts"
    );
    name.starts_with("mem") || name.starts_with("str") || is_format || is_stream
}

fn spread_to_callers(may_free: &mut IdVec<GlobalId, bool>, bodies: &[Body]) {
    let mut callers: IdVec<GlobalId, Vec<GlobalId>> = IdVec::filled(Vec::new(), may_free.len());
    for Body { function, .. } in bodies {
        for value in function
            .all_insts()
            .filter(|&value| matches!(function.op(value), Op::Call { .. }))
        {
            match function.callee(value) {
                Some(callee) => callers[callee].push(function.global),
                None => may_free[function.global] = true,
            }
        }
    }
    let mut pending: Vec<GlobalId> = may_free.ids().filter(|&id| may_free[id]).collect();
    while let Some(id) = pending.pop() {
        for &caller in &callers[id] {
            if !std::mem::replace(&mut may_free[caller], true) {
                pending.push(caller);
            }
        }
    }
}

/// Finds the globals that are needed, and those that can be reached in some other way than by a right call from checked code.
fn trace_references<'a>(
    checked: impl Iterator<Item = &'a Function>,
    unchecked: &'a [Function],
    module: &Module,
) -> (IdVec<GlobalId, bool>, IdVec<GlobalId, bool>) {
    let count = module.globals.len();
    let mut functions = IdVec::filled(None, count);
    for (function, is_checked) in checked
        .map(|function| (function, true))
        .chain(unchecked.iter().map(|function| (function, false)))
    {
        functions[function.global] = Some((function, is_checked));
    }
    let mut is_live = IdVec::filled(false, count);
    let mut is_exposed = IdVec::filled(false, count);
    // Each is a global, and whether the reference to it exposes it.
    let mut pending = Vec::new();
    for (id, global) in module.globals.iter() {
        let is_alias = matches!(
            global.definition,
            Definition::Alias(_) | Definition::Resolved(_)
        );
        if global.linkage != Linkage::Internal
            || global.is_kept
            || is_alias
            || !module.asm.is_empty()
        {
            pending.push((id, true));
        }
    }
    pending.extend(
        module
            .constructors
            .iter()
            .chain(&module.destructors)
            .map(|initializer| (initializer.function, true)),
    );
    pending.extend(unchecked.iter().map(|function| (function.global, true)));

    while let Some((id, exposes)) = pending.pop() {
        is_exposed[id] |= exposes;
        if std::mem::replace(&mut is_live[id], true) {
            continue;
        }
        match &module.globals[id].definition {
            Definition::Data(data) => pending.extend(
                data.relocations
                    .iter()
                    .map(|relocation| (relocation.target, true)),
            ),
            &(Definition::Alias(target)
            | Definition::Resolved(target)
            | Definition::Label(target)) => pending.push((target, true)),
            Definition::Function | Definition::Imported => {}
        }
        let Some((function, is_checked)) = functions[id] else {
            continue;
        };
        let mut refer = |operand, exposes: bool| {
            if let Op::GlobalAddress { global, .. } = function.op(operand) {
                pending.push((global.id, exposes));
            }
        };
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                let is_right_call = match (
                    function.op(value),
                    function.callee(value).and_then(|id| functions[id]),
                ) {
                    (Op::Call { signature, .. }, Some((callee, _))) => {
                        function.signatures[signature].agrees_with(&callee.signature)
                    }
                    _ => false,
                };
                let mut is_callee = is_right_call && is_checked;
                function.for_each_operand(value, |operand| {
                    refer(operand, !std::mem::take(&mut is_callee))
                });
            }
            for argument in function.outgoing_args(block) {
                refer(argument, true);
            }
        }
    }
    (is_live, is_exposed)
}
