//! Checks that IR keeps the rules that its consumers rely on.

mod function;
#[cfg(test)]
mod tests;
mod types;

pub use function::verify_function;
use quad_base::{Diagnostic, IdVec, limits};

use crate::{Data, Definition, Function, Global, GlobalId, Linkage, Module, Op, Program};

pub type Verified = Result<(), Box<Diagnostic>>;

/// The rule that is broken, if any.
type Rule = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Rule {
    if holds { Ok(()) } else { Err(rule) }
}

pub(crate) fn verify(program: &Program) -> Verified {
    let module = &program.module;
    let blame = |id: GlobalId, rule: &str| {
        let global = &module.globals[id];
        Box::new(Diagnostic::error(
            global.loc,
            format!("invalid IR in '{}': {rule}", global.name),
        ))
    };
    let mut is_placed = IdVec::filled(false, module.globals.len());
    for function in &program.functions {
        verify_function(function)?;
        check_links(function, module, &mut is_placed)
            .map_err(|rule| blame(function.global, rule))?;
    }
    let mut stored = 0;
    for (id, global) in module.globals.iter() {
        check_global(global, module, is_placed[id]).map_err(|rule| blame(id, rule))?;
        if let Definition::Data(data) = &global.definition
            && (global.section.is_some() || !data.bytes.is_empty() || !data.relocations.is_empty())
        {
            stored += data.size.max(global.align.into());
        }
        require(
            stored <= limits::INITIALIZED_DATA,
            "all the initialized data must be within its limit",
        )
        .map_err(|rule| blame(id, rule))?;
    }
    Ok(())
}

/// Checks what a function says of globals against the module, and marks those that it defines.
fn check_links(
    function: &Function,
    module: &Module,
    is_placed: &mut IdVec<GlobalId, bool>,
) -> Rule {
    let is_function = module.globals[function.global].definition == Definition::Function;
    require(
        is_function || function.is_inline_only,
        "a body must belong to a function",
    )?;
    if !function.is_inline_only {
        require(
            !std::mem::replace(&mut is_placed[function.global], true),
            "a function must have only one body",
        )?;
    }
    for &(label, _) in &function.labels {
        require(
            module.globals[label].definition == Definition::Label(function.global),
            "a label must name its function",
        )?;
        require(
            !std::mem::replace(&mut is_placed[label], true),
            "a label must stand at only one block",
        )?;
    }
    for inst in function.insts.as_slice() {
        if let Op::GlobalAddress { global, .. } = inst.op {
            let target = module.globals.get(global.id);
            let agrees = target
                .is_some_and(|target| target.is_thread_local == global.binding.is_thread_local());
            require(
                agrees,
                "a reference must be thread-local exactly if its global is",
            )?;
        }
    }
    Ok(())
}

fn check_global(global: &Global, module: &Module, is_placed: bool) -> Rule {
    require(
        global.align.is_power_of_two(),
        "an alignment must be a power of two",
    )?;
    require(
        !global.name.is_empty() && !global.name.contains('\0'),
        "a name must have characters, and no null",
    )?;
    let may_be_common = matches!(&global.definition, Definition::Data(data) if data.is_zero());
    require(
        global.linkage != Linkage::Common || may_be_common,
        "only zeroed data may be common",
    )?;
    match &global.definition {
        Definition::Imported => Ok(()),
        Definition::Function | Definition::Label(_) => {
            require(is_placed, "a function or label must have code")
        }
        Definition::Data(data) => check_data(data, module),
        Definition::Alias(target) | Definition::Resolved(target) => {
            let follow = |&id: &GlobalId| {
                if let Definition::Alias(next) = module.globals[id].definition {
                    Some(next)
                } else {
                    None
                }
            };
            let last = std::iter::successors(Some(*target), follow)
                .take(limits::NESTING as usize)
                .last()
                .unwrap_or(*target);
            let is_defined = !matches!(
                module.globals[last].definition,
                Definition::Imported | Definition::Alias(_)
            );
            require(is_defined, "an alias or resolver must lead to a definition")
        }
    }
}

fn check_data(data: &Data, module: &Module) -> Rule {
    require(
        data.size <= limits::OBJECT_SIZE,
        "data must be within the limit on an object's size",
    )?;
    require(
        data.bytes.len() as u64 <= data.size,
        "the bytes must fit in the size",
    )?;
    let mut free = 0;
    for relocation in &data.relocations {
        require(
            relocation.offset >= free,
            "relocations must be sorted and disjoint",
        )?;
        free = relocation.offset.saturating_add(relocation.size.into());
        require(free <= data.size, "a relocation must lie within its data")?;
        let target = &module.globals[relocation.target].definition;
        match relocation.minus {
            None => require(relocation.size == 8, "an address takes eight bytes")?,
            Some(minus) => require(
                matches!(relocation.size, 1 | 2 | 4 | 8)
                    && matches!(target, Definition::Label(_))
                    && module.globals[minus].definition == *target,
                "a difference must be between labels of one function, in an integer of at most eight bytes",
            )?,
        }
    }
    Ok(())
}
